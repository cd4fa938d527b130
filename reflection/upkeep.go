package reflection

import (
	"fmt"
	"slices"
	"strings"

	"hone/data/search"
	"hone/skills"
)

const alikeDescriptions = 0.3

// Copies reports whether two skills say much the same.
func Copies(a, b skills.Skill) bool {
	return Twins(a, b) || search.Overlap(search.Terms(a.Description), search.Terms(b.Description)) >= nearCopy
}

// Twins reports whether two skills with alike descriptions do their job in one way, so that one is enough.
func Twins(a, b skills.Skill) bool {
	onlyRules := len(Demands(a.Body)) > strings.Count(strings.TrimSpace(a.Body), "\n") // two tasks may well share a sign-off or a language
	return !onlyRules && search.Overlap(search.Terms(a.Body), search.Terms(b.Body)) >= nearCopy
}

// Merge gives a skill the triggers of its twin, and the lines that only the twin has.
func Merge(kept, twin skills.Skill) skills.Skill {
	kept.Triggers = search.Unique(slices.Concat(kept.Triggers, twin.Triggers, []string{strings.ReplaceAll(twin.Name, "-", " ")}))
	for line := range strings.Lines(twin.Body) {
		if len(search.Lacking(search.Terms(line), search.Terms(kept.Body))) > 0 {
			kept.Body = apply(kept.Body, unmarked(line), "")
		}
	}
	return kept
}

// Widen gives a skill the wordings of requests that were meant for it and missed it, and the rules of their corrections.
func Widen(skill skills.Skill, missed []Exchange) skills.Skill {
	skill.Triggers = search.Unique(slices.Concat(skill.Triggers, triggers(missed, nil)))
	for _, exchange := range missed {
		skill.Body = Teach(skill.Body, exchange)
	}
	return skill
}

// Caution says what is unusual about a change, or "".
func Caution(old, revised skills.Skill) string {
	before := search.Unique(search.Terms(old.Body))
	if gone := len(search.Lacking(before, search.Terms(revised.Body))); 2*gone > len(before) && len(before) > 5 {
		return fmt.Sprintf("This removes %d%% of what the skill says.", 100*gone/len(before))
	}
	return ""
}

// AlikePairs returns the pairs of skills whose descriptions are alike enough to be worth comparing whole.
func AlikePairs(entries []skills.Entry) (pairs [][2]string) {
	const most, common = 50, 20 // a word that many skills use points to no pair
	terms, holders := make([][]string, len(entries)), map[string][]int{}
	for i, entry := range entries {
		terms[i] = search.Unique(search.Terms(entry.Description))
		var seen []int
		for _, term := range terms[i] {
			for _, j := range holders[term] {
				if len(holders[term]) < common && len(pairs) < most && !slices.Contains(seen, j) && search.Overlap(terms[i], terms[j]) >= alikeDescriptions {
					pairs = append(pairs, [2]string{entries[j].Name, entry.Name})
				}
				seen = append(seen, j)
			}
			holders[term] = append(holders[term], i)[:min(len(holders[term])+1, common)]
		}
	}
	return pairs
}
