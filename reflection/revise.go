package reflection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"hone/data/search"
	"hone/llm"
	"hone/reflection/check"
	"hone/skills"
)

const noReason = "a bad answer, with no reason given"

type revisionDraft struct {
	Fixes map[string]struct {
		Text     string `json:"text"`
		Rule     string `json:"rule"`
		Replaces string `json:"replaces"`
	} `json:"fixes"`
}

// Revise drafts a small edit aimed at the failures. The model writes one rule
// for each complaint and code applies it, so a revision can never be a rewrite.
func (l Learner) Revise(ctx context.Context, skill skills.Skill, failures []Exchange, findings string) (skills.Skill, error) {
	input := []string{"Instructions:\n" + head(skill.Body, l.share(1, len(skill.Body))) + "\n"}
	limit := l.share(6*len(failures), 300)
	complaints := make([]string, len(failures))
	for i, failure := range failures {
		failure.Correction = cmp.Or(failure.Correction, noReason)
		complaints[i] = search.Clip(failure.Correction, limit)
		input = append(input, failure.describe("Feedback "+key(i), limit))
	}
	format := llm.FormatFor[revisionDraft]("revision", func(s *jsonschema.Schema) { numbered(s.Properties["fixes"], complaints) })
	revised := skill
	err := draft(ctx, l, format, strings.Join(input, "\n")+retrial(findings), func(d revisionDraft) error {
		revised.Body = skill.Body
		for i, complaint := range complaints {
			fix := d.Fixes[key(i)]
			if rule := unmarked(search.Clip(fix.Rule, 300)); prose(rule) {
				if search.LineOf(rule).Has("^i will|^ill|^we should|^the skill should be|the instructions should|update the skill|update the instructions|revise the skill|add a rule|add a step|add a line") {
					return errors.New("it is a plan for a change; write the rule itself")
				}
				rule = faithful(rule, complaint)
				if l.Secrets.FoundIn(rule) {
					return errors.New("it holds a key or password")
				}
				revised.Body = apply(revised.Body, rule, fix.Replaces)
			}
		}
		if revised.Body == skill.Body {
			return errors.New("it changes nothing; write rules that the instructions lack")
		}
		return nil
	})
	return revised, err
}

// faithful keeps a rule true to the complaint. A small model drops numbers and
// names, and turns "always end with X" into "avoid X". The owner's own words then stand.
func faithful(rule, complaint string) string {
	if wanted, rest := rulesOf(complaint), check.Rest(complaint); wanted != "" && (rulesOf(rule) != wanted || len(rest) > 0) {
		return strings.Join(append([]string{wanted}, each(rest, sentence)...), " ")
	}
	order := search.Order(complaint)
	kept := order == "" || search.Negates(order) == search.Negates(rule)
	for i, word := range strings.Fields(complaint) {
		particular := strings.ContainsFunc(word, unicode.IsDigit) || i > 0 && strings.ContainsFunc(word, unicode.IsUpper) && len(search.Terms(word)) > 0
		kept = kept && (!particular || search.Contains(rule, word))
	}
	switch {
	case kept:
		return rule
	case order != "":
		return sentence(order)
	default:
		return fmt.Sprintf("%s The user said: %s", rule, complaint)
	}
}

func sentence(order string) string {
	first, size := utf8.DecodeRuneInString(order)
	return string(unicode.ToUpper(first)) + strings.TrimRight(order[size:], ".") + "."
}

// rulesOf words the checks that code can make of a text.
func rulesOf(words string) string { return check.Rules(check.Read(words)) }

// apply puts a rule in place of the line that it contradicts, or else at the
// end. A line on another subject is never removed, whatever the model says.
func apply(body, rule, replaces string) string {
	lines := strings.Split(body, "\n")
	wanted := check.Read(rule)
	// A line that asks for nothing but what the rule contradicts has been overruled.
	lines = slices.DeleteFunc(lines, func(line string) bool {
		asked := check.Read(unmarked(line))
		return len(asked) > 0 && len(search.Telling(search.Terms(line))) <= 8 && !slices.ContainsFunc(asked, func(old check.Check) bool {
			return !slices.ContainsFunc(wanted, old.Contradicts)
		})
	})
	body = strings.Join(lines, "\n")
	if slices.ContainsFunc(lines, func(line string) bool {
		return search.Contains(line, rule) || len(wanted) > 0 && rulesOf(rule) == rule && strings.Contains(rulesOf(unmarked(line)), rule)
	}) {
		return body
	}
	for i, line := range lines {
		old := unmarked(line)
		related := slices.ContainsFunc(search.Shared(search.Terms(old), search.Terms(rule)), func(term string) bool { return term != "use" && term != "write" })
		if related && slices.Equal(search.Words(old), search.Words(unmarked(replaces))) {
			lines[i] = strings.Replace(line, old, rule, 1)
			return strings.Join(lines, "\n")
		}
	}
	if len(lines) > 0 && !strings.HasPrefix(lines[len(lines)-1], "- ") {
		body += "\n"
	}
	return strings.TrimLeft(body+"\n- "+rule, "\n")
}
