package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hone/core/tasks"
	"hone/data"
)

// terminal is the owner's address when no messenger reaches them. A message for it waits
// in the queue until a REPL is open or `hone ask` runs.
const terminal = "terminal"

func channelFlag(name string) string { return "channel " + name }

// raiseChannels tells other processes which channels this one serves. lower is never nil.
func (a *AgentCore) raiseChannels() (lower func(), err error) {
	var raised []func()
	a.channels.Range(func(name, _ any) bool {
		var flag func()
		if flag, err = a.DB.Home.Raise(channelFlag(name.(string))); err == nil {
			raised = append(raised, flag)
		}
		return err == nil
	})
	return func() {
		for _, flag := range raised {
			flag()
		}
	}, err
}

// reaches reports whether this process or the server delivers to a channel.
func (a *AgentCore) reaches(name string) bool {
	return a.channel(name) != nil || a.DB.Home.Held(channelFlag(name))
}

// bounce brings to the terminal what the owner scheduled and their messenger will not take.
// Anyone else's schedule is paused, or it would go on for a guest who has blocked the bot.
func (a *AgentCore) bounce(s data.Store, t tasks.Task, cause error) error {
	var d Delivery
	if err := t.Payload(s, &d); err != nil || d.To.Channel == terminal {
		return err
	} else if !d.Owed {
		if active, err := data.One[bool](s, `SELECT true FROM schedules WHERE id = ? AND state = ?`, d.Schedule, tasks.Active); !active {
			return err
		}
		return (&tasks.Schedule{ID: d.Schedule}).Pause(s, a.Now())
	}
	whom := "you on " + d.To.Channel
	if d.To.Channel == TargetChannel {
		whom = d.To.Chat
	}
	text := fmt.Sprintf("%s\n\n(This could not be sent to %s: %v.)", d.Text, whom, cause)
	return a.QueueOutbound(s, Outbound{To: Address{Channel: terminal}, Text: text, Files: d.Files})
}

// nearby is the terminal's channel.
type nearby func(Event)

func (emit nearby) Deliver(_ context.Context, d *Delivery) error {
	emit(Event{Kind: Notice, Text: d.withPaths()})
	return nil
}

// Show gets only the questions of delegated tasks, as no other queued turn is attended at a terminal.
func (emit nearby) Show(_ Address, e Event) { emit(e) }

// withPaths is a message for a reader who is at this machine.
func (out Outbound) withPaths() string {
	for _, file := range out.Files {
		out.Text += "\nA file for you: " + file.Path
	}
	return out.Text
}

// Unread gives, as notices, the reminders and scheduled answers that wait for an owner who uses no
// messenger. With no server, that includes the reminders that have come due, which nothing else would send.
func (a *AgentCore) Unread(ctx context.Context, emit func(Event)) error {
	takes := func(t tasks.Task) bool {
		if t.Kind != tasks.ScheduleKind {
			return t.Kind == sendTask+terminal
		}
		c, _ := t.Schedule(a.DB.Store) // one that cannot be read is left to the server
		return c.Action == tasks.Remind && a.concernsTerminal(t)
	}
	if due, err := tasks.Due(a.DB.Store, a.Now()); !slices.ContainsFunc(due, takes) {
		return err
	}
	a.Register(terminal, nearby(emit))
	return tasks.Runner{DB: a.DB, Now: a.Now, Takes: takes, Do: a.do}.Drain(ctx, false)
}

// Unread is a message that waits for an owner who uses no messenger. Its ID is its task's.
type Unread struct {
	ID   int64  `json:"id"`
	Text string `json:"text"`
}

// inbox returns the deliveries that wait for the terminal.
func (a *AgentCore) inbox() ([]tasks.Task, error) {
	return tasks.InLine(a.DB.Store, sendTask+Address{Channel: terminal}.String())
}

// Inbox lists what AgentCore.Unread would give, the oldest first, and leaves it waiting.
func (a *AgentCore) Inbox(p data.Paging) (data.Page[Unread], error) {
	waiting, err := a.inbox()
	page := data.Convert(data.Slice(waiting, p), func(t tasks.Task) Unread {
		var d Delivery
		err = errors.Join(err, t.Payload(a.DB.Store, &d))
		return Unread{t.ID, d.withPaths()}
	})
	return page, err
}

// MarkRead takes a message out of the inbox.
func (a *AgentCore) MarkRead(id int64) error {
	waiting, err := a.inbox()
	if !slices.ContainsFunc(waiting, func(t tasks.Task) bool { return t.ID == id }) {
		return cmp.Or(err, fmt.Errorf("message %d %w; it may have been read elsewhere", id, data.ErrNotFound))
	}
	return a.CancelTask(id)
}

// unreadByTurn returns the messages of the inbox by the turn that each ends.
func (a *AgentCore) unreadByTurn() (map[int64]Unread, error) {
	waiting, err := a.inbox()
	byTurn := map[int64]Unread{}
	for _, task := range waiting {
		var d Delivery
		err = errors.Join(err, task.Payload(a.DB.Store, &d))
		byTurn[d.Turn] = Unread{task.ID, d.withPaths()}
	}
	return byTurn, err
}
