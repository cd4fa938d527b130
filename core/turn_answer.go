package core

import (
	"context"
	"errors"
	"strings"

	"hone/core/loop"
	"hone/llm"
)

// answer runs the loop.
func (a *AgentCore) answer(ctx context.Context, t *turn) (err error) {
	task := t.task(t.models.Chat.Model, a.Tools.Limits)
	task.Spill, task.Void = a.spill, func(kept string) { t.void(); t.kept = kept }
	if !t.Scope.Owner() {
		task.Spill = func(string) string { return "" }
	}
	task.Begin = func(ctx context.Context, call llm.ToolCall) loop.Job { return a.begin(ctx, t, call) }
	task.Watch = func(chunk llm.Chunk) { a.watch(ctx, t, chunk) }
	task.Between = func() []string {
		t.distrust()
		return a.steer(t)
	}
	if t.corrects() && !t.native {
		a.restate(t)
	}
	if task.Messages, err = t.prompt(task.Tools); err != nil {
		return err
	}
	t.withImages(task.Messages)
	task.Done = t.pastSteps()
	t.trust()
	result, err := loop.Run(ctx, task)
	if result.Dropped > 0 {
		t.dropHistory(result.Dropped - len(t.recap()))
	}
	if result.Truncated {
		t.emit(Event{Kind: Notice, Text: `The answer reached the model's length limit. Say "continue" for more.`})
	}
	if result.Stuck {
		t.stuck = result.Halted
	}
	t.Output, t.halted = result.Text, result.Halted
	if result.Halted != "" {
		t.Output = strings.TrimSpace(t.Output + "\n\n(Stopped: " + result.Halted + ".)")
	} else if err == nil && !result.Truncated {
		a.enforce(ctx, t)
	}
	if err == nil {
		err = a.disown(t)
	}
	return err
}

// task is the part of a loop's task that a real turn and a replayed one share.
func (t *turn) task(model llm.Model, limits loop.Limits) loop.Task {
	return loop.Task{
		Model: t.guide(model), Tools: t.specs(), Window: t.models.Chat.Window, Local: t.models.Chat.Local, Limits: limits,
		Knows: func(name string) bool { _, known := t.tools.lookup(name); return known },
		Independent: func(call llm.ToolCall) bool {
			tool, _ := t.tools.lookup(unwrap(call).Name)
			return tool.Usual.ReadOnly()
		},
	}
}

// guidelinesOf words a skill's instructions for the prompt.
func (a *AgentCore) guidelinesOf(name, body string) string {
	text := "Follow these guidelines:\n" + a.redact(body)
	if folder, has := a.Skills.Resources(name); has && name != "" {
		text += "\n\n(The files that these guidelines name are in " + folder + ")"
	}
	return text
}

// watch turns the model's chunks into events, and notes each call for the log.
func (a *AgentCore) watch(ctx context.Context, t *turn, chunk llm.Chunk) {
	if t.failure != nil && (chunk.Text != "" || chunk.Call != nil) { // told only now: the last failure is the turn's error
		reason := t.failure.Error()
		if known, ok := errors.AsType[*llm.Error](t.failure); ok {
			reason = known.Cause()
		}
		t.emit(Event{Kind: Notice, Text: "Asked again after: " + a.redact(reason), Log: "asked again after: " + reason})
		t.failure = nil
	}
	switch attempt := chunk.Attempt; {
	case chunk.Text != "":
		if !t.shown {
			t.shown, t.unsent = true, t.kept
		}
		var safe string
		if safe, t.unsent = t.models.Secrets.Hold(t.unsent + chunk.Text); safe != "" {
			t.emit(Event{Kind: Delta, Text: safe})
		}
	case chunk.Finish != nil && t.shown && t.unsent != "":
		t.emit(Event{Kind: Delta, Text: t.unsent})
		t.unsent = ""
	case attempt != nil && errors.Is(attempt.Err, llm.ErrReasoning):
		t.void()
	case attempt != nil:
		a.noteCall(t, "chat", *attempt)
		t.Model = attempt.Model
		if attempt.Err != nil && ctx.Err() == nil {
			t.void()
			t.failure = attempt.Err
		}
	}
}

// void takes back the text streamed so far.
func (t *turn) void() {
	if t.shown {
		t.emit(Event{Kind: Restarted})
	}
	t.shown = false
}
