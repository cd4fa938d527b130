package reflection

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
	"hone/memory"
)

// Span names the turns that were read, such as "turns 3 to 7".
func (f Findings) Span() string {
	first, last := f.Turns[0].ID, f.Turns[0].ID
	for _, turn := range f.Turns {
		first, last = min(first, turn.ID), max(last, turn.ID)
	}
	return memory.Span(first, last)
}

// Title names the turns that were read and, if it was just one, their session.
func (f Findings) Title() string {
	if sessions := search.Unique(each(f.Turns, func(t data.Turn) string { return t.Session })); len(sessions) == 1 {
		return "session " + sessions[0] + ", " + f.Span()
	}
	return f.Span()
}

// Report writes the findings as Markdown. saved is what came of their facts.
func (f Findings) Report(saved memory.Saved, waiting []data.Proposal) string {
	var report strings.Builder
	fmt.Fprintf(&report, "## Read %s\n", f.Span())
	if f.Summary != "" {
		fmt.Fprintf(&report, "\n%s\n", f.Summary)
	}
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&report, "\n### %s\n\n- %s\n", title, strings.Join(lines, "\n- "))
		}
	}
	section("Answers", answers(f.Turns))
	section("Memory", each(saved.Changes, memory.Change.String))
	section("Not kept", each(slices.Concat(f.Passing, saved.Refused), func(fact memory.Fact) string { return fact.Text }))
	section("Waiting for you", each(waiting, func(p data.Proposal) string {
		return fmt.Sprintf("Proposal %d: %s %s, %s", p.ID, p.Kind, p.Skill, p.Reason)
	}))
	return report.String()
}

func answers(turns []data.Turn) []string {
	var tally data.Tally
	var failures []string
	withSkill := 0
	for _, turn := range turns {
		if turn.State != data.TurnAnswered {
			continue
		}
		tally.Count(turn.Outcome)
		if turn.Skill != "" {
			withSkill++
		}
		if turn.Outcome == data.Failed {
			failures = append(failures, fmt.Sprintf("Turn %d failed: %s", turn.ID, cmp.Or(search.Clip(turn.Reason, 200), "no reason given")))
		}
	}
	return append([]string{
		fmt.Sprintf("%d direct, %d with a skill, %d unanswered", tally.Total()-withSkill, withSkill, len(turns)-tally.Total()),
		tally.String(),
	}, failures...)
}
