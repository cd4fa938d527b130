package core

import (
	"errors"
	"strings"
	"time"

	"hone/core/loop"
	"hone/core/tasks"
	"hone/core/tasks/when"
	"hone/data"
	"hone/llm"
)

// Messages that come in a burst get one answer.

// burstGap is how soon after a message the next must come for the answer to start over with both.
const burstGap = 1500 * time.Millisecond

// startOverFor interrupts a queued turn for a message that is part of its burst.
func (t *turn) startOverFor(id int64, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queued != nil && id > t.burstEnd && now.Before(t.burstUntil) {
		t.suspended.Store(true)
		t.stop()
	}
}

// endBurst keeps later messages from interrupting the turn.
func (t *turn) endBurst() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.burstUntil = time.Time{}
}

// waiting returns a later turn of the session if it waits in the queue for an answer to the same address.
// inQueue tells one that has a task from one that came through Handle.
func (a *AgentCore) waiting(t *turn, id int64) (next *turn, inQueue bool) {
	task, err := tasks.Find(a.DB.Store, turnTask, id)
	if task.ID == 0 || t.queued == nil || task.State != tasks.Waiting || task.Priority != tasks.Conversation {
		return nil, task.ID != 0 || err != nil
	}
	// Only the head of a line can be sure that those behind it have not begun. A turn that has stepped aside keeps just its followers.
	if own := t.queued.task; task.After != own.ID && (task.Line == "" || own.Line == "") {
		return nil, true
	}
	if next, err = loadTurn(a.DB.Store, task); err != nil || next.in.Address != t.in.Address || task.Leased(a.DB.Home) {
		return nil, true
	}
	return next, true
}

// needsOwnTurn reports whether a message is one that code acts on, which it could not if the message were part of another.
func needsOwnTurn(m data.Turn) bool {
	_, err := when.Read(m.Input, m.Time)
	return forMemory(m.Input) || !errors.Is(err, when.ErrNoRequest) && !errors.Is(err, when.ErrNoTime)
}

// gather takes in the messages that wait behind a queued one. A resumed
// turn does too, as its recorded calls may have been made for any of them.
func (a *AgentCore) gather(t *turn) error {
	if t.queued == nil || t.queued.task.Priority != tasks.Conversation || needsOwnTurn(t.Turn) {
		return nil
	}
	last, size := t.Turn, llm.EstimateTokens(t.Input+t.Material)
	t.mu.Lock() // so that a message is either read here or finds the burst open
	defer t.mu.Unlock()
	later, err := a.DB.For(t.Scope).TurnsAfter(t.Session, t.ID, maxJoined)
	for _, record := range later {
		if record.State != data.TurnAccepted {
			continue
		}
		next, _ := a.waiting(t, record.ID)
		if next == nil && t.queued.task.Line == "" {
			continue
		}
		size += llm.EstimateTokens(record.Input + record.Material)
		if next == nil || next.Origin != t.Origin || strings.HasPrefix(next.Input, "/") || needsOwnTurn(record) || size > 2*loop.ResultRoom(t.models.Chat.Window) {
			return err // a task of its own, and those behind it keep their order
		}
		t.burst = append(t.burst, next)
		t.joined = append(t.joined, next.ID)
		t.queued.ref = next.queued.ref
		last = record
	}
	if len(later) < maxJoined && len(t.steps) == 0 {
		t.burstEnd, t.burstUntil = last.ID, last.Time.Add(burstGap)
	}
	return err
}
