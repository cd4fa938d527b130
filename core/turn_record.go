package core

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"hone/data"
	"hone/llm"
)

// record stores how a turn ended and, in the same transaction, the learning that it makes due.
func (a *AgentCore) record(t *turn, failure error) error {
	if err := a.conclude(t, failure); err != nil {
		return err
	}
	if t.corrects() && t.Skill == "" {
		a.readyToJudge(t.catalog)
	}
	err := a.DB.Write(func(s data.Store) error {
		reply, err := a.storeReply(s.For(t.Scope), t)
		if err != nil {
			return err
		}
		if err := errors.Join(s.Finish(t.Turn, reply), t.flushCalls(s), a.recordRoute(s, t), t.storeRead(s), a.queueReply(s, t)); err != nil {
			return err
		}
		if t.Scope.Owner() && !t.in.Relayed.unlearned() {
			err = a.judgeTurn(s, t)
		}
		return errors.Join(err, a.checkThresholds(s, t), a.checkLength(s, t), t.markTold(s), a.EmbedSoon(s, embedDelay))
	})
	t.recorded = err == nil
	return err
}

// conclude fills in the turn's record.
func (a *AgentCore) conclude(t *turn, failure error) error {
	t.Millis = time.Since(t.started).Milliseconds()
	if len(t.route.Shortlist) > 0 {
		t.RouteScore = t.route.Shortlist[0].Score
	}
	switch {
	case errors.Is(failure, context.Canceled):
		t.State = data.TurnStopped
	case failure != nil:
		t.State, t.Error, t.invalid = data.TurnErrored, a.redact(failure.Error()), errors.Is(failure, ErrInvalid)
	default:
		t.State, t.Output = data.TurnAnswered, a.redact(t.Output)
	}
	if t.Scope.Owner() {
		a.noteRequest(t)
	}
	why, err := json.Marshal(t.why())
	t.Why = a.redact(string(why))
	return err
}

func (a *AgentCore) storeReply(s data.Store, t *turn) (int64, error) {
	if t.State != data.TurnAnswered {
		return 0, nil // a fragment is never stored as the answer
	}
	if t.windowStart != 0 {
		if err := s.MoveWindow(t.Session, t.windowStart); err != nil {
			return 0, err
		}
	}
	for _, turn := range t.joined { // only now: had this turn failed, each would have its own
		if err := s.Join(turn, t.ID); err != nil {
			return 0, err
		}
	}
	reply := data.Message{Session: t.Session, Turn: t.ID, Time: a.Now(), Role: string(llm.Assistant), Origin: data.FromModel, Text: t.Output}
	if t.untrusted {
		reply.Origin = data.FromOutside
	}
	return s.AddMessage(t.in.Facade, reply)
}

func (t *turn) flushCalls(s data.Store) (err error) {
	for ; len(t.calls) > 0; t.calls = t.calls[1:] {
		if t.lastCall, err = s.AddCall(t.calls[0]); err != nil {
			return err
		}
	}
	return nil
}

func (a *AgentCore) callOf(turn int64, purpose string, attempt llm.Attempt) data.Call {
	call := data.Call{Turn: turn, Time: a.Now(), Purpose: purpose, Model: attempt.Model, Tokens: data.Tokens(attempt.Usage), Millis: attempt.Duration.Milliseconds()}
	if _, priced := a.Budget.Prices[call.Model]; priced {
		call.Cost = new(a.Budget.Cost(call))
	}
	call.Estimated = attempt.Estimated
	if attempt.Err != nil {
		call.Error = a.redact(attempt.Err.Error())
	}
	return call
}

// logCalls stores calls to models that no turn's record takes along.
func (a *AgentCore) logCalls(calls ...data.Call) error {
	if len(calls) == 0 {
		return nil
	}
	return a.DB.Write(func(s data.Store) error { return addCalls(s, calls) })
}

func addCalls(s data.Store, calls []data.Call) error {
	for _, call := range calls {
		if _, err := s.AddCall(call); err != nil {
			return err
		}
	}
	return nil
}

// noteCall keeps a call to a model for the turn's record.
func (a *AgentCore) noteCall(t *turn, purpose string, attempt llm.Attempt) {
	t.calls = append(t.calls, a.callOf(t.ID, purpose, attempt))
	t.InputTokens += attempt.Usage.Input
	t.OutputTokens += attempt.Usage.Output
}
