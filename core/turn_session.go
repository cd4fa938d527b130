package core

import (
	"context"
	"fmt"
	"slices"

	"hone/core/loop"
	"hone/data"
	"hone/data/search"
	"hone/llm"
)

// maxJoined bounds the waiting messages that one step takes in.
const maxJoined = 20

// waitingLock is held by a turn from its acceptance until it has its session.
func waitingLock(turn int64) string { return fmt.Sprintf("waiting %d", turn) }

// enter waits for the session's earlier turns, in any process, and loads the conversation so far.
func (a *AgentCore) enter(ctx context.Context, t *turn) (err error) {
	defer t.stopWaiting()
	for {
		if err := a.hold(ctx, t); err != nil || t.in.Session == "" || t.in.Firing != nil { // a scheduled run starts afresh
			return err
		}
		if t.previous, err = a.DB.For(t.Scope).TurnBefore(t.Session, t.ID); err != nil {
			return err
		}
		ahead := waitingLock(t.previous.ID)
		if t.previous.State != data.TurnAccepted || !a.DB.Home.Held(ahead) {
			t.history, err = a.DB.For(t.Scope).Window(t.Session)
			return err
		}
		t.leave() // a message that came first is still waiting
		unlock, err := a.DB.Home.Lock(ctx, ahead)
		if err != nil {
			return err
		}
		unlock()
	}
}

// hold takes the session, and tells background work that a turn is running.
func (a *AgentCore) hold(ctx context.Context, t *turn) error {
	lower, err := a.DB.Home.Raise(answeringFlag)
	if err != nil {
		return err
	}
	unlock, err := a.DB.Home.Lock(ctx, t.in.lane(t.Session))
	if err != nil {
		lower()
		return err
	}
	t.leave = func() { unlock(); lower() }
	return nil
}

// steer takes in the messages that have arrived since the turn began.
func (a *AgentCore) steer(t *turn) (texts []string) {
	if t.in.Firing != nil {
		return nil
	}
	later, _ := a.DB.For(t.Scope).TurnsAfter(t.Session, t.ID, maxJoined) // what is not read here starts the next turn
	for _, next := range later {
		if next.State != data.TurnAccepted || slices.Contains(t.joined, next.ID) {
			continue
		}
		waiting, inQueue := a.waiting(t, next.ID)
		if waiting == nil && (inQueue || !a.DB.Home.Held(waitingLock(next.ID))) {
			continue
		}
		attached := waiting != nil && len(waiting.in.Attachments) > 0 || next.Material != ""
		if attached || next.Origin != data.FromUser || needsOwnTurn(next) || llm.EstimateTokens(next.Input) > loop.ResultRoom(t.models.Chat.Window) {
			break // a task of its own, and those behind it keep their order
		}
		t.joined = append(t.joined, next.ID)
		t.given = append(t.given, next.Input)
		texts = append(texts, said(next.Speaker, next.Input))
	}
	return texts
}

// hosted returns the answer of the turn that took this one's message in, if one did.
func (a *AgentCore) hosted(t *turn) (*Answer, error) {
	if t.in.Session == "" {
		return nil, nil
	}
	host, err := a.DB.HostOf(t.ID)
	if host == t.ID || err != nil {
		return nil, err
	}
	turn, err := a.DB.For(t.Scope).Turn(host)
	return new(answerOf(turn)), err
}

// resume settles what the turn is to answer. After a turn that got no answer,
// "try again" stands for that turn's whole message, piped text included.
func (a *AgentCore) resume(t *turn) (err error) {
	t.text = t.Input
	var unanswered []int64
	last := t.previous
	for last.ID != 0 && last.State != data.TurnAnswered {
		unanswered = append(unanswered, last.ID)
		if !search.Retries(last.Input) {
			break
		}
		if last, err = a.DB.For(t.Scope).TurnBefore(t.Session, last.ID); err != nil {
			return err
		}
	}
	if len(unanswered) == 0 {
		return a.noteSteps(t, last)
	}
	if last.ID != 0 && last.State != data.TurnAnswered && search.Retries(t.Input) {
		t.text, t.Material, t.Origin, t.joined = last.Input, last.Material, last.Origin, unanswered
	}
	calls, err := a.DB.ToolCallsOf(unanswered)
	for _, call := range calls {
		if hasEffects(call) {
			t.done, t.untrusted = append(t.done, quote(call.Summary)), true
		}
	}
	return err
}

// noteSteps tells a follow-up which files and pages the last answer was written from.
func (a *AgentCore) noteSteps(t *turn, last data.Turn) error {
	if last.OutputOrigin != data.FromOutside {
		return nil
	}
	calls, err := a.DB.ToolCallsOf([]int64{last.ID})
	for _, call := range calls[max(len(calls)-10, 0):] {
		if call.Error == "" {
			t.done = append(t.done, quote(call.Summary))
		}
	}
	return err
}
