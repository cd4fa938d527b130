package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hone/core/loop"
	"hone/core/tools"
	"hone/data"
	"hone/data/search"
	"hone/llm"
	"hone/reflection"
)

// maxLogged is how much of a result the audit log keeps, in bytes.
const maxLogged = 16 << 10

// What became of a call at the gate.
const (
	invalidCall = "invalid"
	allowed     = "allowed"
	denied      = "denied"
	asking      = "asking"
	approved    = "approved"
	refused     = "refused"
)

// step is one call of a tool, on its way through the gate.
type step struct {
	data.ToolCall
	call tools.Call
	own  bool
}

func (s *step) event(kind EventKind) Event {
	return Event{Kind: kind, Step: &Step{ID: s.ID, Tool: s.Tool, Summary: s.Summary, Problem: s.Error, Millis: s.Millis}}
}

// begin takes a call through validation and the gate. Every call of every tool
// comes this way, and is in the audit log before it runs.
func (a *AgentCore) begin(ctx context.Context, t *turn, written llm.ToolCall) loop.Job {
	t.endBurst()
	written = unwrap(written)
	s := &step{own: named(t.tools.own, written.Name) >= 0, ToolCall: data.ToolCall{
		Turn: t.ID, Time: a.Now(), Tool: search.Clip(a.redact(written.Name), 100), Arguments: a.redact(written.Args), Decision: invalidCall,
	}}
	s.Summary = s.Tool
	err := a.admit(ctx, t, s, written)
	if err == nil {
		err = a.log(t, s)
	}
	if err != nil {
		output := a.end(t, s, tools.Result{}, err)
		if s.Decision == denied || s.Decision == refused {
			t.denied = append(t.denied, s.Summary+": "+strings.TrimSuffix(s.Error, noOtherWay))
		}
		return loop.Job{Tool: s.Tool, ReadOnly: true, Run: func(context.Context) loop.Output { return output }}
	}
	return loop.Job{Tool: s.Tool, ReadOnly: s.call.Effect.ReadOnly(), Run: func(ctx context.Context) loop.Output { return a.run(ctx, t, s) }}
}

// admit returns why a call may not run.
func (a *AgentCore) admit(ctx context.Context, t *turn, s *step, written llm.ToolCall) error {
	tool, found := t.tools.lookup(written.Name)
	if !found {
		return fmt.Errorf("there is no tool %q; find_tools searches those there are", s.Tool)
	}
	args, err := tool.Check(written.Args)
	if err != nil {
		return err
	}
	gate, err := a.gate(t)
	if err != nil {
		return err
	}
	env := tools.Env{
		Session: t.Session, Room: loop.ResultRoom(t.models.Chat.Window), Secrets: a.models.Load().Secrets, Hosts: gate.Rules.Values(tools.HostRule),
		Scope: tools.Scope{Home: a.DB.Home, Agent: a.agent, Folders: gate.Rules.Values(tools.FolderRule)},
	}
	s.Decision = denied
	if s.call, err = tool.Prepare(env, args); err != nil {
		return err
	}
	s.Summary, s.Effect = search.Clip(a.redact(cmp.Or(s.call.Summary, s.Tool)), 200), s.call.Effect.String()
	if err := t.guardRepeat(s); err != nil {
		return err
	}
	switch decision := gate.Judge(tool.Name, s.call.Action); decision.Verdict {
	case tools.Allow:
		s.Decision = allowed
		return nil
	case tools.Ask:
		return a.ask(ctx, t, s, decision)
	default:
		return errors.New("denied: " + decision.Reason)
	}
}

func (a *AgentCore) gate(t *turn) (tools.Gate, error) {
	rules, err := a.rulesFor(t)
	return tools.Gate{Rules: rules, Safe: a.Tools.Safe, Untrusted: t.untrusted, Given: t.given, RuleFor: a.Tools.RuleFor}, err
}

// log stores a call, after the calls to the model that led to it.
func (a *AgentCore) log(t *turn, s *step) error {
	return a.DB.Write(func(store data.Store) error {
		err := t.flushCalls(store)
		s.AfterCall = t.lastCall
		return errors.Join(err, store.SaveToolCall(&s.ToolCall))
	})
}

func (a *AgentCore) run(ctx context.Context, t *turn, s *step) loop.Output {
	if s.Tool != "plan" { // which shows itself
		t.emit(s.event(Stepping))
	}
	start := time.Now()
	result, err := guarded(ctx, s.call)
	if err == nil && result.File != nil {
		if err = a.enclose(t, s.ID, result.File); err != nil {
			result.Text = ""
		}
	}
	s.Millis = time.Since(start).Milliseconds()
	t.mu.Lock()
	t.readOutside = t.readOutside || !s.own && (!result.Own || err != nil)
	t.Outage = t.Outage || !s.own && reflection.Outage(cmp.Or(result.Problem, errorText(err)), result.Text)
	t.found = append(t.found, result.Links...)
	t.mu.Unlock()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
		err = errors.New("the task's time ran out")
	} else if ctx.Err() != nil && err != nil {
		err = errors.New(stoppedCall)
	}
	return a.end(t, s, result, err)
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// guarded keeps a tool that panics on a strange file from ending every session.
func guarded(ctx context.Context, call tools.Call) (result tools.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the tool crashed: %v", cause)
		}
	}()
	if err := ctx.Err(); err != nil {
		return result, err
	}
	return call.Run(ctx)
}

// end records what came of a call, and words it for the model.
func (a *AgentCore) end(t *turn, s *step, result tools.Result, failure error) loop.Output {
	text := a.redact(strings.ToValidUTF8(result.Text, "\uFFFD"))
	s.Finished, s.Result = true, strings.ToValidUTF8(text[:min(len(text), maxLogged)], "")
	s.Error = result.Problem
	if failure != nil {
		problem := a.redact(strings.ToValidUTF8(failure.Error(), "\uFFFD"))
		s.Error, text = search.Clip(problem, 1000), strings.TrimSpace("Error: "+problem+"\n"+text)
	}
	if err := a.log(t, s); err != nil {
		a.warn([]error{err}, t.emit)
	}
	if s.Tool != "plan" || failure != nil {
		t.emit(s.event(Stepped))
	}
	return loop.Output{Text: cmp.Or(text, "(no output)"), Images: result.Images, Failed: s.Error != ""}
}

// distrust notes what the next calls are composed from. It runs between steps:
// the calls of one step were all written before any of their results.
func (t *turn) distrust() {
	t.untrusted = t.untrusted || t.readOutside
	t.given, t.found = append(t.given, append(t.found, t.guidelines)...), nil
}

// trust notes where the opening prompt came from.
func (t *turn) trust() {
	messages := append(slices.Clone(t.history), data.Message{Origin: t.Origin, Text: t.text, Material: t.Material})
	for _, m := range messages {
		if m.Origin == data.FromUser || m.Origin == data.FromSchedule {
			t.given = append(t.given, m.Text)
		}
		t.untrusted = t.untrusted || m.Origin.Outside() || m.Material != ""
	}
	t.untrusted = t.untrusted || t.recalled.Outside()
	if t.in.Errand != nil {
		t.given = append(t.given, t.in.Errand.Given...)
	}
	t.distrust()
}
