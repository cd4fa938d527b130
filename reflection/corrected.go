package reflection

import (
	"slices"
	"strings"
	"time"

	"hone/data"
	"hone/data/search"
	"hone/memory/claim"
	"hone/reflection/check"
	"hone/skills"
)

// recentCorrections is how far back the same correction is looked for.
const recentCorrections = 50

// Corrected returns the skill to draft after a direct answer was corrected, or nil. The owner
// need not ask a third time: a lasting rule about the task is enough, and so is the same correction twice.
func Corrected(s data.Store, turn data.Turn, now time.Time) (*data.Proposal, error) {
	earlier, err := s.CorrectedDirect(turn.ID, recentCorrections)
	if err != nil {
		return nil, err
	}
	idea := &data.Proposal{Kind: data.Create, State: data.Drafting, Updated: now, Reason: "you made the same correction twice"}
	subject := Subject(turn.Input)
	task := subject
	for _, other := range slices.Backward(earlier) {
		if shared := search.Shared(task, Subject(other.Input)); len(shared) > 0 && sameWish(turn.Reason, other.Reason) {
			idea.Turns, task = append(idea.Turns, other.ID), shared
		}
	}
	if StatesRule(turn.Reason) && aboutKind(turn.Reason, turn.Input) {
		idea.Reason = "you gave a lasting rule"
		if search.Shares(task, search.Terms(turn.Reason)) {
			task = search.Shared(task, search.Terms(turn.Reason))
		}
	} else if len(idea.Turns) == 0 {
		return nil, nil
	}
	idea.Turns, idea.Gist = append(idea.Turns, turn.ID), strings.Join(task, " ")
	ideas, err := s.Ideas(data.Create)
	if len(task) == 0 || slices.ContainsFunc(ideas, func(p data.Proposal) bool {
		gist := search.Telling(strings.Fields(p.Gist))
		return !lapsed(p, now) && p.State != data.Approved && p.State != data.Withdrawn && len(gist) > 0 && len(search.Shared(gist, subject)) >= min(len(gist), 2)
	}) {
		return nil, err // it is before the owner, or they have said no
	}
	return idea, err
}

// Subject returns the telling terms of all that the owner typed in a short request, and of its instruction in a long one.
func Subject(request string) []string { return search.Telling(search.Read(request, false).AllTerms()) }

// General reports whether a correction's lasting rules are all for every answer, which makes them lessons and no skill.
func General(correction, request string) bool {
	rules := slices.DeleteFunc(claim.Stated(correction), func(words string) bool { return !StatesRule(words) })
	return len(rules) > 0 && !slices.ContainsFunc(rules, func(rule string) bool { return !isLesson(rule, request) })
}

// isLesson reports whether some words are a rule for every answer. What people say of themselves is a fact instead.
func isLesson(words, request string) bool {
	return StatesRule(words) && !search.LineOf(words).Has("^i|^im|^ive|^my|^we|^our") && claim.General(words, request)
}

// aboutKind reports whether a lasting rule that is not general says enough to make a skill of.
func aboutKind(rule, request string) bool {
	return search.Shares(Subject(request), search.Terms(rule)) ||
		(search.LineOf(rule).Has("these|those|them|such|like this|like that|this kind|this sort") || rulesOf(rule) != "") && !claim.General(rule, request)
}

func sameWish(a, b string) bool {
	if checks, rules := check.Read(a), rulesOf(b); len(checks) > 0 || rules != "" {
		return slices.ContainsFunc(checks, func(c check.Check) bool { return strings.Contains(rules, c.Rule) })
	}
	termsA, termsB := search.Telling(search.Terms(a)), search.Telling(search.Terms(b))
	shared := search.Lacking(search.Shared(termsA, termsB), []string{"wrong", "forgot"})
	return len(shared) > 0 && 2*len(shared) >= min(len(termsA), len(termsB))
}

// Meant reports whether the correction of a direct answer shows that its request was for a skill: it
// asks for what the skill says already, or gives a lasting rule for the task that the skill is named after.
func Meant(skill skills.Skill, turn data.Turn) bool {
	named := search.Shared(Subject(turn.Input), search.Terms(turn.Reason)) // "commit messages" are not "team messages"
	if StatesRule(turn.Reason) && search.Shares(named, search.Terms(skill.Name)) && knows(skill, named) {
		return true
	}
	return slices.ContainsFunc(strings.Split(skill.Body, "\n"), func(line string) bool { return sameWish(turn.Reason, unmarked(line)) })
}

// Rivals reports whether the corrections of some requests would change a skill that is not known to be for their task.
func Rivals(skill skills.Skill, evidence []Exchange) bool {
	task := namingOf(evidence).task
	return Widen(skill, evidence).Body != skill.Body && (len(task) == 0 || !knows(skill, task))
}

func knows(skill skills.Skill, terms []string) bool {
	known := search.Terms(skill.Name + " " + skill.Description + " " + strings.Join(skill.Triggers, " "))
	return len(search.Lacking(terms, known)) == 0
}

// Teach adds to some guidelines the rules that code can make of the correction of one answer.
// What it demands of that request's own content, such as a name, is no rule.
func Teach(guidelines string, corrected Exchange) string {
	for _, wanted := range check.Read(corrected.Correction) {
		if !ofContent(wanted, corrected.Request) {
			guidelines = apply(guidelines, wanted.Rule, "")
		}
	}
	return guidelines
}

// ofContent reports whether a check only demands something that one request gave.
func ofContent(c check.Check, request string) bool {
	return c.Topic == "" && !c.Forbids && search.Contains(request, c.Phrase)
}

// Demands returns the checks of those guidelines that are nothing but a rule which code can test.
func Demands(guidelines string) (checks []check.Check) {
	for line := range strings.Lines(guidelines) {
		line = unmarked(line)
		// Looking at the words first spares most skills the cost of reading them.
		if len(line) > 100 || !search.LineOf(line).Has("^start with|^end with|^include|^never write|^write in|^use|^do not use") || !strings.Contains(line, `"`) && len(search.Words(line)) > 8 {
			continue
		}
		if found := check.Read(line); slices.Equal(search.Words(rulesOf(line)), search.Words(line)) {
			checks = append(checks, slices.DeleteFunc(found, hasBlank)...)
		}
	}
	return checks
}

// hasBlank reports whether a check quotes a form to fill in, such as "Dear [name]", and no text to copy, such as "[BUG]".
func hasBlank(c check.Check) bool { return !c.Forbids && patterns().blank.MatchString(c.Phrase) }
