package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hone/core/loop"
	"hone/data"
	"hone/data/search"
	"hone/llm"
	"hone/reflection"
	"hone/skills"
)

const (
	casesRead = 60 // the uses whose corrections make up a skill's checks
	// replayReply bounds a replayed answer of a local model, in tokens.
	replayReply = 512
)

// replayOf prepares the replay of a skill's cases. old is its present guidelines.
func (a *AgentCore) replayOf(name, old string, cited []int64, wish string) (*reflection.Replay, error) {
	uses, err := a.DB.Cases(name, cited, casesRead)
	judge := a.learner("judge")
	return &reflection.Replay{Suite: reflection.NewSuite(uses, cited, old, wish), Old: old, Runner: rerunner{a, name}, Judge: judge}, err
}

// TestSkill replays a skill's cases under its present text, against an earlier
// version. With against 0 that is the one before, or else a direct answer.
func (a *AgentCore) TestSkill(ctx context.Context, name string, against int) (proof reflection.Proof, compared int, err error) {
	current, _, err := a.Skills.Load(name)
	if err := cmp.Or(err, a.Models().Err); err != nil {
		return proof, 0, err
	}
	history, err := a.Skills.History(ctx, name)
	if err != nil {
		return proof, 0, err
	}
	var old skills.Skill
	for _, v := range history[:len(history)-1] {
		if parsed, err := skills.Parse(v.Text); err == nil && (against == 0 || v.Number == against) {
			old, compared = parsed, v.Number
		}
	}
	if against != 0 && compared == 0 {
		return proof, 0, invalidf("%s has no valid earlier version %d", name, against)
	}
	replay, err := a.replayOf(name, old.Body, nil, "")
	if err != nil {
		return proof, 0, err
	}
	proof, err = replay.Try(ctx, current.Body)
	return proof, compared, err
}

// rerunner answers past requests with the real prompt builder and loop.
type rerunner struct {
	*AgentCore
	skill string
}

// Rerun implements reflection.Runner.
func (r rerunner) Rerun(ctx context.Context, use data.Turn, guidelines string, budget int) (answer string, calls int, err error) {
	t, err := r.past(ctx, use, guidelines)
	if err != nil {
		return "", 0, err
	}
	recorded, err := r.DB.ToolCallsOf([]int64{use.ID})
	if err != nil {
		return "", 0, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	model := backgroundModel{core: r.AgentCore, model: t.models.Chat, purpose: "replay", adjust: func(req *llm.Request) {
		if calls++; calls > budget {
			stop(fmt.Errorf("%w: the budget of %d calls is spent", reflection.ErrInconclusive, reflection.ReplayBudget))
		}
		req.Temperature = new(0.0)
		if t.models.Chat.Local { // so that a difference comes from the text, not from chance
			req.MaxTokens = min(req.MaxTokens, replayReply)
		}
	}}
	task := t.task(model, r.Tools.Limits)
	task.Spill, task.Between, task.Void = func(string) string { return "" }, func() []string { return nil }, func(string) {}
	task.Begin = func(_ context.Context, call llm.ToolCall) loop.Job {
		output, err := t.recording(recorded, unwrap(call))
		if err != nil {
			stop(err)
		}
		return loop.Job{ReadOnly: true, Run: func(context.Context) loop.Output { return output }}
	}
	var result loop.Result
	if task.Messages, err = t.prompt(task.Tools); err == nil {
		result, err = loop.Run(ctx, task)
	}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, reflection.ErrInconclusive):
		err = cause
	case errors.Is(err, data.ErrTooLarge), llm.KindOf(err) == llm.Overflow, llm.KindOf(err) == llm.Empty:
		err = fmt.Errorf("%w: the model could not answer it", reflection.ErrInconclusive)
	}
	return r.redact(result.Text), min(calls, budget), err
}

// past rebuilds a turn as it was, with its clock and what it recalled, under other guidelines.
func (r rerunner) past(ctx context.Context, use data.Turn, guidelines string) (*turn, error) {
	var why Why
	if err := json.Unmarshal([]byte(cmp.Or(use.Why, "{}")), &why); err != nil {
		return nil, err
	}
	t := &turn{Turn: use, models: r.Models(), emit: unheard, text: use.Input, recalled: why.Recalled}
	t.Time = use.Time.In(r.Now().Location())
	if use.Mode == Forced {
		t.text = strings.TrimSpace(strings.TrimPrefix(use.Input, "/"+use.Skill))
	}
	t.request, t.Skill = search.Read(t.text, false), ""
	if guidelines != "" {
		t.Skill, t.guidelines = r.skill, r.guidelinesOf(r.skill, guidelines)
	}
	if err := r.brief(t); err != nil {
		return nil, err
	}
	return t, r.equip(ctx, t)
}

// recording returns what a tool gave when the turn really ran. Nothing runs now.
func (t *turn) recording(recorded []data.ToolCall, call llm.ToolCall) (loop.Output, error) {
	at := slices.IndexFunc(recorded, func(c data.ToolCall) bool {
		return c.Tool == call.Name && c.Finished && loop.Canonical(c.Arguments) == loop.Canonical(call.Args)
	})
	switch {
	case at >= 0:
		return loop.Output{Text: strings.TrimSpace(recorded[at].Error + "\n" + recorded[at].Result), Failed: recorded[at].Error != ""}, nil
	case call.Name == "plan" || call.Name == "use_skill":
		return loop.Output{Text: "Go on."}, nil
	default:
		return loop.Output{}, fmt.Errorf("%w: it called %s in a way that has no recording", reflection.ErrInconclusive, search.Clip(call.Name, 60))
	}
}
