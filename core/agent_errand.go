package core

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"hone/core/tasks"
	"hone/data"
	"hone/data/search"
	"hone/llm"
)

// Delegated is the mode of a turn that brings a delegated task's result into the conversation that asked.
const Delegated = "delegated"

// Delegating is the mode of a turn that code answered by handing its request over.
const Delegating = "delegating"

// returnErrand sends an errand's result to the chat that asked, and puts it into that conversation as
// an exchange, so that the user can go on from it. It takes no model, and stays outside text if it read any.
func (a *AgentCore) returnErrand(s data.Store, t *turn, out Outbound) error {
	e := t.in.Errand
	if len(t.denied) > 0 && !out.Failed {
		out.Text += "\n\n(Not allowed: " + strings.TrimRight(search.Clip(strings.Join(t.denied, "; "), 600), ".") + ".)"
	}
	out.Text = a.redact(fmt.Sprintf("Task %d, from %s: %s\n\n%s", t.queued.task.ID, e.Taker, search.Clip(t.Input, 60), out.Text))
	out.headline = fmt.Sprintf("Task %d has ended.", t.queued.task.ID)
	asked := s.For(data.Scope{Agent: data.AgentOf(e.Session)})
	// A session that is gone was deleted, unless the owner began it with this very task.
	gone := e.Origin != data.FromSchedule || errors.Is(a.In(e.Session).usable(), data.ErrNotFound)
	if first, err := asked.FirstMessage(e.Session); err != nil || first == 0 && gone {
		return errors.Join(err, a.QueueOutbound(s, out))
	}
	back := data.Turn{
		Session: e.Session, Time: a.Now(), Origin: data.FromModel, Input: "(" + out.headline + ")",
		State: data.TurnAnswered, Mode: Delegated, Model: t.Model, Output: out.Text, OutputOrigin: data.FromModel,
	}
	if t.untrusted || e.Origin == data.FromOutside || t.readOutside || out.Failed && t.State != data.TurnStopped {
		back.OutputOrigin = data.FromOutside
	}
	if out.Failed {
		back.Error = t.apology()
	}
	if err := asked.Accept(t.in.Facade, &back); err != nil {
		return err
	}
	reply, err := asked.AddMessage(t.in.Facade, data.Message{Session: e.Session, Turn: back.ID, Time: back.Time, Role: string(llm.Assistant), Origin: back.OutputOrigin, Text: out.Text})
	s.After(func() {
		a.publish(Event{Kind: Answered, Session: back.Session, Turn: back.ID, Scope: back.Scope, Answer: new(answerOf(back))})
	})
	if out.To.Channel == terminal {
		out.Turn = back.ID
	}
	return errors.Join(err, asked.Finish(back, reply), s.MarkReflected([]int64{back.ID}), a.QueueOutbound(s, out))
}

// onlyQuestions shows a chat nothing of an errand but the calls that wait for consent.
func onlyQuestions(show func(Event)) func(Event) {
	var asking int64 // the step
	return func(e Event) {
		bare := Event{Session: e.Session, Turn: e.Turn, Scope: e.Scope}
		if e.Kind == Asking {
			bare.Kind, asking = Accepted, e.Step.ID
			show(bare)
			show(e)
		} else if asking != 0 && (e.Step == nil || e.Step.ID == asking) { // calls that run beside it do not end the question
			bare.Kind, asking = Joined, 0
			show(bare)
		}
	}
}

// errandOf returns the turn of a delegated task, or nil for any other.
func (a *AgentCore) errandOf(task tasks.Task) *turn {
	if !isErrand(task) {
		return nil
	}
	t, err := loadTurn(a.DB.Store, task)
	if err != nil || t.in.Errand == nil {
		return nil
	}
	return t
}

// Result is what a delegated task came to.
type Result struct {
	Turn   int64  `json:"turn"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// AwaitErrands runs the tasks that a turn has delegated, or waits for the process that does, and returns
// their results, which then wait for nobody else. If ctx ends first, the tasks stay in the queue.
// Their questions go to emit, if this process is their Host.
func (a *AgentCore) AwaitErrands(ctx context.Context, asked Answer, emit func(Event)) (results []Result, err error) {
	a.Register(terminal, nearby(emit))
	runner := a.root.runner(unheard, false)
	runner.Takes = func(task tasks.Task) bool {
		t := a.errandOf(task)
		return t != nil && t.in.Errand.Session == asked.Session && t.in.Address.Channel == terminal
	}
	if err := runner.Drain(ctx, true); err != nil {
		return nil, err
	}
	later, err := a.In(asked.Session).DB.TurnsAfter(asked.Session, asked.Turn, 1000)
	unread, unreadErr := a.unreadByTurn()
	for _, t := range later {
		if t.Mode != Delegated {
			continue
		}
		if message, waits := unread[t.ID]; waits {
			t.Output = message.Text
			_ = a.CancelTask(message.ID) // at worst it is shown twice
		}
		results = append(results, Result{t.ID, t.Output, t.Error != ""})
	}
	return results, errors.Join(err, unreadErr)
}
