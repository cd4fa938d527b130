package reflection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"

	"hone/data/search"
	"hone/llm"
	"hone/reflection/check"
	"hone/skills"
)

const (
	maxGuidelines   = 6
	maxTriggers     = 10
	maxTriggerWords = 12
	// nearCopy is the share of words from which two skills are the same skill.
	nearCopy = 0.7
)

type skillDraft struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Triggers    []string `json:"triggers"`
	Guidelines  []string `json:"guidelines"`
}

// Create drafts a skill for a kind of request. The model names it unless name
// is given. rivals are the skills that it must not copy.
func (l Learner) Create(ctx context.Context, name string, evidence []Exchange, rivals []skills.Skill, findings string) (skills.Skill, error) {
	var input []string
	for _, exchange := range evidence {
		input = append(input, exchange.describe("Correction", l.share(3*len(evidence), 400)))
	}
	// From one or two requests a model can only guess at guidelines, and guesses drown the owner's rules.
	lean := (len(evidence) < 3 || findings != "") && !slices.ContainsFunc(evidence, func(e Exchange) bool { return e.Tools != "" }) &&
		slices.ContainsFunc(evidence, func(e Exchange) bool {
			return rulesOf(e.Correction) != "" || StatesRule(e.Correction) || len(evidence) > 1 && e.Correction != ""
		})
	most := maxGuidelines
	if lean {
		most = 3
	}
	format := llm.FormatFor[skillDraft]("skill", func(s *jsonschema.Schema) {
		s.Properties["triggers"].MaxItems = new(4)
		s.Properties["guidelines"].MaxItems = &most
	})
	var skill skills.Skill
	err := draft(ctx, l, format, strings.Join(input, "\n")+retrial(findings), func(d skillDraft) error {
		skill = skills.Skill{
			Name: cmp.Or(name, skills.Slug(d.Name)), Description: search.Clip(d.Description, 300),
			Triggers: triggers(evidence, d.Triggers), Body: bullets(d.Guidelines),
		}
		if lean {
			n := namingOf(evidence)
			skill.Name, skill.Description, skill.Body = cmp.Or(name, n.name(skill.Name)), n.description(skill.Description), owned(d.Guidelines, evidence)
			skill.Triggers = triggers(evidence, append(n.paraphrases(d.Triggers), strings.ReplaceAll(n.name(skills.Slug(d.Name)), "-", " ")))
		}
		for _, exchange := range evidence { // a small model leaves corrections out
			if skill.Body != "" || lean {
				skill.Body = Teach(skill.Body, exchange)
			}
		}
		return l.vet(skill, evidence, rivals)
	})
	return skill, err
}

// owned returns a guideline for each correction that code can make no rule of: the model's, or else the owner's words.
func owned(guidelines []string, evidence []Exchange) string {
	var kept []string
	for _, exchange := range evidence {
		said := exchange.Correction
		if rulesOf(said) != "" {
			kept = append(kept, each(check.Rest(said), sentence)...)
			continue
		}
		wish := search.Lacking(search.Telling(search.Terms(said)), Subject(exchange.Request))
		if at := slices.IndexFunc(guidelines, func(line string) bool { return search.Shares(wish, search.Terms(line)) }); at >= 0 {
			kept = append(kept, faithful(guidelines[at], said))
		} else if order := search.Order(said); order != "" {
			kept = append(kept, sentence(order))
		} else if len(wish) > 0 {
			kept = append(kept, "The user said: "+said)
		}
	}
	return bullets(kept)
}

func (l Learner) vet(skill skills.Skill, evidence []Exchange, rivals []skills.Skill) error {
	if skill.Name == "" || !prose(skill.Description) || skill.Body == "" {
		return errors.New("it needs a name, a description and guidelines")
	}
	if l.Secrets.FoundIn(skill.Description + "\n" + skill.Body + "\n" + strings.Join(skill.Triggers, "\n")) {
		return errors.New("it holds a key or password")
	}
	example, _ := llm.Decode[skillDraft](conversation("skill", "")[2].Text) // our own text
	if !slices.ContainsFunc(evidence, func(e Exchange) bool { return slices.Contains(search.Terms(e.Request), "pack") }) {
		rivals = append(slices.Clone(rivals), skills.Skill{Name: "the example", Description: example.Description, Body: bullets(example.Guidelines)})
	}
	for _, rival := range rivals {
		if Copies(skill, rival) {
			return fmt.Errorf("it is a near copy of %s", rival.Name)
		}
	}
	return nil
}

// prose reports whether a text is words, and not the stray JSON that small models leave in strings.
func prose(text string) bool {
	text = strings.TrimSpace(text)
	return strings.ContainsFunc(text, unicode.IsLetter) && !strings.ContainsAny(text[:1], "[]{},:") && !strings.Contains(text, "]}")
}

// bullets writes steps as a Markdown list, each once.
func bullets(steps []string) string {
	var lines []string
	for _, step := range steps {
		if line := "- " + unmarked(search.Clip(step, 500)); prose(step) && len(search.Words(step)) > 1 && len(step) > 5 && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[:min(len(lines), maxGuidelines)], "\n")
}

// unmarked takes the bullet or number off a line of a list.
func unmarked(line string) string {
	line = strings.TrimSpace(line)
	mark, rest, _ := strings.Cut(line, " ")
	if slices.Contains([]string{"-", "*", "+"}, mark) || slices.Contains([]string{".", ")"}, strings.TrimLeft(mark, "0123456789")) {
		return strings.TrimSpace(rest)
	}
	return line
}

// triggers are the owner's own ways of asking, then the model's paraphrases. A
// paraphrase is dropped if it is too vague, or names only the particulars of one request.
func triggers(evidence []Exchange, paraphrases []string) []string {
	var phrases []string
	var requests [][]string
	for _, exchange := range evidence {
		request := search.Read(exchange.Request, false)
		if len(request.AllTerms()) > len(search.Unique(request.Terms)) && len(strings.Fields(exchange.Request)) <= maxTriggerWords+3 && len(search.Telling(request.Terms)) < 2 {
			request.Instruction = exchange.Request // "Give it a title" says too little alone
		}
		phrases, requests = append(phrases, request.Instruction), append(requests, request.Terms)
	}
	common, used := search.Common(requests), slices.Concat(requests...)
	for _, phrase := range paraphrases {
		telling := search.Telling(search.Terms(phrase))
		onTask := search.Shares(telling, common)
		if prose(phrase) && len(strings.Fields(phrase)) <= maxTriggerWords && len(search.Terms(phrase)) >= 2 &&
			(onTask || len(telling) >= 2 && !search.Shares(telling, used)) {
			phrases = append(phrases, phrase)
		}
	}
	var kept []string
	for _, phrase := range phrases {
		words := strings.Fields(phrase)
		words = words[:min(len(words), maxTriggerWords+3)]
		for len(words) > 0 && len(search.Terms(words[len(words)-1])) == 0 {
			words = words[:len(words)-1]
		}
		phrase = strings.TrimRight(strings.Join(words, " "), ".,;:!?")
		if phrase != "" && !slices.ContainsFunc(kept, func(k string) bool { return slices.Equal(search.Terms(k), search.Terms(phrase)) }) {
			kept = append(kept, phrase)
		}
	}
	return kept[:min(len(kept), maxTriggers)]
}
