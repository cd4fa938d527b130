package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hone/core"
	"hone/data"
	"hone/data/search"
	"hone/memory"
	"hone/skills"
)

func why(_ context.Context, c *Chat, args []string) (Reply, error) {
	id, err := c.turn(args[0], false)
	if err != nil {
		return Reply{}, err
	}
	turn, trace, err := c.Agent.Explain(c.Scope, id)
	reply := Reply{Blocks: []Block{title("Turn %d: %s", id, search.Clip(turn.Input, 70)), {Text: Verdict(turn, trace)}}}
	if len(trace.Candidates) > 0 {
		reply.Blocks = append(reply.Blocks, listing(trace.Candidates, "", []string{"Skill", "Score", "Words in common"}, func(s skills.Candidate) []string {
			return []string{s.Name, fmt.Sprintf("%.2f", s.Score), s.Terms}
		}).Blocks...)
	}
	recalled := slices.Concat(trace.Recalled.Facts, trace.Recalled.Context, trace.Recalled.Messages)
	reply.Blocks = append(reply.Blocks, listing(recalled, "Nothing was recalled.", []string{"Recalled from", "For", "Text"}, func(item memory.Item) []string {
		return []string{item.Source, item.Why, search.Clip(item.Marked(), 120)}
	}).Blocks...)
	reply.Data = map[string]any{"turn": id, "state": turn.State, "mode": turn.Mode, "skill": turn.Skill, "skill_version": turn.SkillVersion, "why": trace}
	return reply, err
}

// Verdict says in a few sentences how a turn came to its skill, or to none.
func Verdict(turn data.Turn, trace core.Why) string {
	switch {
	case turn.State == data.TurnStopped:
		return "It has no answer: " + cmp.Or(turn.Error, "it was stopped") + "."
	case turn.State != data.TurnAnswered:
		return "It has no answer: " + cmp.Or(turn.Error, "it has not finished") + "."
	case turn.Mode == data.MemoryMode:
		return "It asked to remember or forget, so Hone did that itself, with no model."
	case turn.Mode == core.Scheduling:
		return "Hone read this as a request for a schedule, and asked no model."
	}
	skill := fmt.Sprintf("%s v%d", turn.Skill, turn.SkillVersion)
	text := map[string]string{
		core.Matched:    fmt.Sprintf("Used %s: %q matched its triggers with a score of %.2f, and %.2f is enough.", skill, trace.Instruction, turn.RouteScore, trace.Threshold),
		core.Forced:     fmt.Sprintf("Used %s, because you named it.", skill),
		core.Kept:       fmt.Sprintf("Kept %s, because this followed up on its answer.", skill),
		core.Loaded:     fmt.Sprintf("Used %s: no match was certain, and the model chose it.", skill),
		core.Declined:   "Answered directly: a skill matched, and the model found that it did not fit.",
		core.TooLong:    "Answered directly: the skill did not fit in the model's window.",
		core.Direct:     "Answered directly: no skill was a clear match.",
		core.Delegating: "Handed over, because you named an agent.",
		core.Delegated:  "This is the result of a delegated task; `hone sessions` lists the one that holds its steps.",
		core.Spoken:     "The voice model answered, and this is as much of it as was heard.",
		core.Misrouted:  fmt.Sprintf("Used %s, and you said that it was the wrong skill. Requests like this one no longer get it.", skill),
	}[turn.Mode]
	if trace.Rewritten != "" {
		text += "\nThe model wrote its answer again, as the first broke this: " + trace.Rewritten
	}
	if trace.Threshold > 0 {
		by := "by words alone, without embeddings"
		if trace.Embedded {
			by = "by words and by embeddings"
		}
		text += fmt.Sprintf("\nSkills were scored %s; the threshold for this request was %.2f.", by, trace.Threshold)
	}
	return fmt.Sprintf("%s\n%s answered in %d ms, with %d tokens in and %d out.", text, turn.Model, turn.Millis, turn.InputTokens, turn.OutputTokens)
}
