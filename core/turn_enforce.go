package core

import (
	"context"
	"slices"
	"strings"

	"hone/core/loop"
	"hone/data/search"
	"hone/llm"
	"hone/reflection"
	"hone/reflection/check"
)

// enforce has a model too small for tools rewrite an answer, once, if it breaks a rule that code
// can test. The rewrite stands only if it breaks fewer. Larger models have their reasons when they differ.
func (a *AgentCore) enforce(ctx context.Context, t *turn) {
	if t.native || t.guidelines == "" || t.Mode == Kept && t.routing.redo == "" || strings.HasSuffix(t.Output, "?") {
		return
	}
	// Asked to change the units, such a model keeps the numbers.
	demands := slices.DeleteFunc(reflection.Demands(t.guidelines), func(c check.Check) bool { return c.OfNumbers })
	broken := check.Broken(demands, t.Output)
	if len(broken) == 0 {
		return
	}
	if t.routing.redo == "" { // the request outranks the skill
		asked := check.Read(t.text)
		overruled := func(c check.Check) bool { return slices.ContainsFunc(asked, c.Contradicts) }
		demands, broken = slices.DeleteFunc(demands, overruled), slices.DeleteFunc(broken, overruled)
	}
	text := check.Recase(broken, t.Output)
	if still := check.Broken(broken, text); len(still) > 0 {
		again := check.Recase(demands, a.rewrite(ctx, t, check.Rules(still)))
		kin := search.Shares(search.Terms(again), search.Terms(text)) || check.Language(again) != check.Language(text) // and not the rule's words alone
		if again != "" && kin && len(check.Broken(demands, again)) < len(still) {
			text = again
		}
	}
	if text != t.Output {
		t.void()
		t.Output, t.routing.rewritten = text, check.Rules(broken)
		t.emit(Event{Kind: Delta, Text: a.redact(text)})
	}
}

// rewrite returns the turn's answer as the model writes it again under some rules, or "".
func (a *AgentCore) rewrite(ctx context.Context, t *turn, rules string) string {
	request := llm.Request{MaxTokens: loop.ReplyRoom(t.models.Chat.Window), Messages: []llm.Message{
		{Role: llm.System, Text: systemPrompt},
		{Role: llm.User, Text: t.Output + "\n\nRewrite the text above. " + rules + " Reply with the new text only."},
	}}
	if loop.Cost(request.Messages...)+request.MaxTokens > t.models.Chat.Window {
		return ""
	}
	reply, err := llm.Collect(ctx, t.models.Chat.Model, request, nil)
	for _, attempt := range reply.Attempts {
		a.noteCall(t, "rewrite", attempt)
	}
	if err != nil || reply.Truncated {
		return "" // the first answer stands
	}
	return strings.TrimSpace(reply.Text)
}

// restate puts a correction that code can read to a small model as the request again, with
// the new rules among its guidelines. Such a model answers a bare correction with an apology or a promise.
func (a *AgentCore) restate(t *turn) {
	t.recalled.Messages = nil // they match the correction's words, and would be taken for the answer to correct
	if !standsAlone(t.previous) || t.previous.Material != "" || t.previous.OutputOrigin.Outside() || len(check.Read(t.text)) == 0 {
		return
	}
	t.history = t.history[:max(len(t.history)-2, 0)] // for this prompt only, or it repeats its answer
	skill, _, _ := a.Skills.Load(t.Skill)            // a direct answer has none
	taught := append([]string{reflection.Teach(skill.Body, reflection.Exchange{Correction: t.text})}, check.Rest(t.text)...)
	t.routing.redo, t.guidelines = t.previous.Input, a.guidelinesOf(t.Skill, strings.Join(taught, "\n- "))
}
