package core

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"hone/core/tasks"
	"hone/data"
)

// turnTask runs a submitted message. Its subject is the turn.
const turnTask = "turn"

// Inbound is a message from a messenger. Its Input needs an Address. Session may be
// left empty for the one at that address, and Facade for the channel's name.
type Inbound struct {
	Input
	// Key is what the message has in common with a second delivery of itself, and with nothing else at its address.
	Key string `json:"-"`
	// Ref is the messenger's id of the message. It comes back as the reply's ReplyTo.
	Ref string
	// Written is when it was sent, if the messenger says. "Tomorrow" counts from then, even if Hone was off meanwhile.
	Written time.Time `json:"-"`
	// Linger holds the answer back when more is known to follow, such as the rest of an album.
	// Other bursts need none: an answer that has called no tool starts over when the next message is close behind.
	Linger time.Duration `json:"-"`
}

// Submit stores a message, its key and its task in one transaction, and returns its turn once
// they are on disk, or 0 if the key was seen before. Serve then answers it, and queues exactly one
// reply for it or for its burst, also if the turn fails or is stopped. An ErrInvalid is for the
// sender to read; after any other error the message must not be acknowledged.
func (a *AgentCore) Submit(in Inbound) (id int64, err error) {
	if in.Address.Channel == "" {
		return 0, errors.New("a submitted message needs an address")
	}
	if in.Facade == "" {
		in.Facade = in.Address.Channel
	}
	if err := in.check(); err != nil {
		return 0, err
	}
	a.noticeFirstAgent()
	err = a.once(in.Address, in.Key, func(s data.Store) (err error) {
		if in.Session == "" {
			if in.Session, err = sessionAt(s, in.Address); err != nil {
				return err
			}
		}
		in.Scope = in.Scope.In(in.Session)
		if id, err = a.queueTurn(s, in, tasks.Conversation); err != nil {
			return err
		}
		if in.Scope.Owner() {
			return noteChat(s, in.Address, in.Session, id)
		}
		return noteChat(s, in.Address, in.Session, 0)
	})
	if err != nil || id == 0 {
		return 0, err
	}
	for t := range a.turnsOf(in.Session) {
		t.startOverFor(id, a.Now())
	}
	return id, nil
}

func turnLine(session string) string { return "session " + session }

// queueTurn accepts a message, and adds the task that will answer it.
func (a *AgentCore) queueTurn(s data.Store, in Inbound, priority tasks.Priority) (int64, error) {
	record := a.turnOf(in.Input)
	if waited := record.Time.Sub(in.Written); waited > time.Minute && waited < deliveryLife { // or else it is the clocks that differ
		record.Time = in.Written
	}
	if err := a.accept(s, in.Input, &record); err != nil {
		return 0, err
	}
	in.Text, in.Material = "", "" // the transcript has them
	_, err := tasks.Push(s, tasks.Task{Kind: turnTask, Subject: record.ID, Priority: priority, Line: in.lane(record.Session)}, in)
	if err == nil && in.Linger > 0 {
		err = tasks.Delay(s, turnLine(record.Session), a.Now().Add(in.Linger))
	}
	return record.ID, err
}

// queued is what a turn that runs from the queue has besides.
type queued struct {
	task tasks.Task
	ref  string // of the last message that it answers
}

// loadTurn reads a queued turn back.
func loadTurn(s data.Store, task tasks.Task) (*turn, error) {
	var in Inbound
	if err := task.Payload(s, &in); err != nil {
		return nil, err
	}
	record, err := s.For(in.Scope).Turn(task.Subject)
	return &turn{Turn: record, in: in.Input, queued: &queued{task, in.Ref}}, err
}

// runTurn answers a submitted message. It fails only if it could not record the turn's end.
func (a *AgentCore) runTurn(ctx context.Context, task tasks.Task) error {
	for {
		t, err := loadTurn(a.DB.Store, task)
		if errors.Is(err, data.ErrNotFound) || err == nil && t.State != data.TurnAccepted {
			return nil // it was erased, or another turn answered it
		} else if err != nil {
			return err
		}
		show := unheard
		if channel := a.channel(t.in.Address.Channel); channel != nil && (t.in.Firing == nil || t.in.Attended) {
			show = func(e Event) { channel.Show(t.in.Address, e) }
		}
		if t.in.Errand != nil {
			show, t.in.Attended = onlyQuestions(show), t.in.Attended && !a.strayed(t.in.Errand)
		}
		// The cause stays here: a provider's client would give it as its own error.
		inner, cancel := context.WithCancel(context.WithoutCancel(ctx))
		detach := context.AfterFunc(ctx, func() {
			t.suspended.Store(!errors.Is(context.Cause(ctx), tasks.ErrCancelled))
			cancel()
		})
		_, err = a.conduct(inner, t, show)
		detach()
		cancel()
		if t.recorded {
			return nil
		} else if !errors.Is(err, errSuspended) || ctx.Err() != nil {
			return err
		}
	}
}

// errSuspended ends a queued turn without a record, so that it runs again.
var errSuspended = errors.New("the turn will go on later")

// suspend leaves a turn as it was accepted, and keeps the count of what it has cost.
func (a *AgentCore) suspend(t *turn) error {
	t.void()
	return errors.Join(errSuspended, a.DB.Write(t.flushCalls))
}

// queueReply ends a queued turn's task, and those of the messages that it took in, with one reply.
func (a *AgentCore) queueReply(s data.Store, t *turn) error {
	if t.queued == nil {
		return nil
	}
	for _, id := range t.joined {
		task, err := tasks.Find(s, turnTask, id)
		if task.ID != 0 && t.State != data.TurnAnswered {
			err = s.For(t.Scope).Finish(data.Turn{ID: id, State: t.State, Error: t.Error}, 0)
		}
		if err := errors.Join(err, tasks.Done(s, turnTask, id)); err != nil {
			return err
		}
	}
	out := Outbound{To: t.in.Address, Text: t.Output, Files: t.files, Turn: t.ID, ReplyTo: t.queued.ref, Aloud: t.wantsVoice()}
	if t.State != data.TurnAnswered {
		out.Text, out.Files, out.Failed = t.apology(), nil, true
	}
	switch err := tasks.Done(s, turnTask, t.ID); {
	case err != nil:
		return err
	case t.in.Firing != nil:
		return a.report(s, t, out)
	case t.in.Errand != nil:
		return a.returnErrand(s, t, out)
	default:
		return a.QueueOutbound(s, out)
	}
}

const stoppedReply = "Stopped."

// apology says why a turn has no answer. What is wrong with the owner's set-up is for the owner alone.
func (t *turn) apology() string {
	switch {
	case t.State == data.TurnStopped:
		return stoppedReply
	case t.Scope.Owner() || t.invalid:
		return fmt.Sprintf("I could not answer: %s.", strings.TrimRight(t.Error, "."))
	default:
		return "I could not answer, because of a fault on my side. My owner can see why in the log."
	}
}

// abandonTurn replies to a message whose task will not run again.
func (a *AgentCore) abandonTurn(s data.Store, task tasks.Task, cause error) error {
	t, err := loadTurn(s, task)
	if errors.Is(err, data.ErrNotFound) || err == nil && t.State != data.TurnAccepted {
		return nil
	} else if err != nil {
		return err
	}
	t.State = data.TurnStopped
	if !errors.Is(cause, tasks.ErrCancelled) {
		t.State, t.Error = data.TurnErrored, a.redact(cause.Error())
	}
	return errors.Join(s.For(t.Scope).Finish(t.Turn, 0), a.queueReply(s, t))
}

// stepAside lets the session's next messages be answered while a queued turn waits for the owner.
func (a *AgentCore) stepAside(t *turn) error {
	if t.queued == nil || t.in.Firing != nil || t.in.Errand != nil {
		return nil
	}
	return a.DB.Write(func(s data.Store) error {
		for _, id := range t.joined { // which are this turn's to answer
			task, err := tasks.Find(s, turnTask, id)
			if err := errors.Join(err, task.Follow(s, t.queued.task.ID)); err != nil {
				return err
			}
		}
		t.queued.task.Line = ""
		return t.queued.task.Follow(s, 0)
	})
}

// turnsOf yields the turns of a session that are running in this process.
func (a *AgentCore) turnsOf(session string) iter.Seq[*turn] {
	return func(yield func(*turn) bool) {
		a.running.Range(func(t, _ any) bool { return t.(*turn).Session != session || yield(t.(*turn)) })
	}
}

// Stop ends the turns of a session that are running in this process, and else its next queued one,
// wherever that runs. It reports whether there was any. A submitted message then gets the reply "Stopped."
func (a *AgentCore) Stop(session string) (stopped bool, err error) {
	for t := range a.turnsOf(session) {
		t.endBurst()
		t.suspended.Store(false)
		t.stop()
		stopped = true
	}
	if stopped {
		return true, nil
	}
	waiting, err := tasks.InLine(a.DB.Store, turnLine(session))
	if len(waiting) == 0 {
		return false, err
	}
	if err = a.CancelTask(waiting[0].ID); errors.Is(err, data.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
