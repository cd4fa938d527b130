package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"hone/core/tasks"
	"hone/data"
)

// How a messenger uses the core. The wiring passes it to Register and runs Serve. Then:
//
//   - For a message it calls Submit, and may acknowledge it once that returns.
//   - The turn's events come to its Show, and the stored reply to its Deliver.
//   - Whatever else it has to say, it queues with Send.
//   - Work that is too slow to do before acknowledging, such as a command or a download, it queues with Defer.

// Address is a place in a messenger: a Channel, and a Chat and Thread that mean something only to it.
type Address = tasks.Address

// Channel is a messenger. Its methods are called from many goroutines.
type Channel interface {
	// Deliver sends a queued message. Those to one address come one at a time, in order.
	// A failure is retried with backoff for a week, unless it is a tasks.RetryAfter or a tasks.Permanent.
	Deliver(ctx context.Context, d *Delivery) error
	// Show renders an event of a running turn: typing, a draft, a question. It must not block.
	// A turn ends with Answered, Joined or Failed, which may come after Deliver has begun; the
	// reply itself is Deliver's to send. A turn that starts over, after a kill or to take in
	// a burst, emits Accepted again.
	Show(to Address, e Event)
}

// Performer is a Channel that uses Defer.
type Performer interface {
	// Perform does a deferred job. Those of one address come one at a time, in order. After a kill
	// it is called again, so what it Submits and Sends needs a Key. Failures are as for Deliver.
	Perform(ctx context.Context, at Address, job json.RawMessage) error
}

// File is a file for the user.
type File struct {
	Name string `json:"name"`
	Path string `json:"path"` // absolute
}

// Outbound is a message on its way out.
type Outbound struct {
	To    Address `json:"to"`
	Text  string  `json:"text,omitempty"` // Markdown of any length; the channel splits it
	Files []File  `json:"files,omitempty"`
	// Turn is the turn that this ends, if any. Failed says that Text tells why there is no answer, so there is nothing to rate.
	Turn    int64  `json:"turn,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
	ReplyTo string `json:"reply_to,omitempty"` // the Ref of the last message answered
	// Aloud says that it answers a voice note, and that VoiceNote can speak it.
	Aloud bool `json:"aloud,omitempty"`
	// Extra is the channel's own, such as buttons.
	Extra json.RawMessage `json:"extra,omitempty"`
	// Open lets it go to a stranger.
	Open bool `json:"open,omitempty"`
	// Owed marks what the owner has scheduled. If the messenger refuses it for good, it goes to the terminal.
	Owed bool `json:"owed,omitempty"`
	// Schedule is the one that it comes from. If the messenger refuses it for good, and it is not Owed, that is paused.
	Schedule int64 `json:"schedule,omitempty"`
	// Key, if set, keeps the message from being queued twice.
	Key string `json:"-"`

	headline string // what subscribers are told in place of a Text for the terminal
}

// Delivery is an Outbound with how far its earlier attempts got.
type Delivery struct {
	Outbound
	Sent int `json:"sent,omitempty"` // the parts to skip; the channel numbers them, text and files alike

	// ID is the same at every attempt, and for no other message.
	ID string `json:"-"`

	save func(also func(data.Store) error) error
}

// Progress records that so many parts are out, together with whatever also, unless it is nil, stores.
// Call it after each part: a kill before that sends the part again.
func (d *Delivery) Progress(sent int, also func(data.Store) error) error {
	d.Sent = sent
	if d.save == nil {
		return nil
	}
	return d.save(also)
}

// The kinds of task that belong to a channel are followed by its name.
const (
	sendTask = "send "
	jobTask  = "job "
)

const (
	deliveryLife = 7 * 24 * time.Hour
	keptKeys     = 100_000
)

// Register makes a channel known by the name that its addresses have. Call it before Serve.
// Messages for a channel that is not registered wait in the queue.
func (a *AgentCore) Register(name string, channel Channel) {
	a.channels.Store(name, channel)
	a.DB.Home.Ring()
}

func (a *AgentCore) channel(name string) Channel {
	found, _ := a.channels.Load(name)
	channel, _ := found.(Channel)
	return channel
}

// Send queues a message, and returns once it is on disk.
func (a *AgentCore) Send(out Outbound) error {
	return a.once(out.To, out.Key, func(s data.Store) error { return a.QueueOutbound(s, out) })
}

// QueueOutbound is Send inside the caller's transaction. It ignores Key.
func (a *AgentCore) QueueOutbound(s data.Store, out Outbound) error {
	if err := a.redirect(s, &out); err != nil {
		return err
	}
	out.Text = a.redact(out.Text)
	expires := a.Now().Add(deliveryLife)
	if out.To.Channel == terminal {
		expires = time.Time{} // it is the last resort, and waits however long the owner is away
		notice := Event{Kind: Notice, Text: cmp.Or(out.headline, out.Text), Log: "a message waits for you in Studio, or with your next `hone`"}
		s.After(func() { a.publish(notice) })
	}
	_, err := tasks.Push(s, tasks.Task{
		Kind: sendTask + out.To.Channel, Priority: tasks.Delivery, Line: sendTask + out.To.String(), Expires: expires,
	}, Delivery{Outbound: out})
	return err
}

type deferred struct {
	At  Address
	Job json.RawMessage
}

// Defer queues a job for the channel's Perform, as JSON, and returns once it is on disk. A key
// that was seen before queues nothing. Jobs and submitted messages do not wait for each other.
func (a *AgentCore) Defer(at Address, key string, job any) error {
	text, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return a.once(at, key, func(s data.Store) error {
		_, err := tasks.Push(s, tasks.Task{Kind: jobTask + at.Channel, Priority: tasks.Conversation, Line: jobTask + at.String()}, deferred{at, json.RawMessage(a.redact(string(text)))})
		return err
	})
}

// Deferring reports whether jobs of an address are unfinished. A message that must not overtake them has to be deferred too.
func (a *AgentCore) Deferring(at Address) (bool, error) {
	jobs, err := tasks.InLine(a.DB.Store, jobTask+at.String())
	return len(jobs) > 0, err
}

// Seen reports whether Submit, Send or Defer has had this key at this address.
func (a *AgentCore) Seen(at Address, key string) (bool, error) {
	return data.One[bool](a.DB.Store, `SELECT true FROM seen WHERE key = ?`, at.String()+" "+key)
}

// Once runs change, which may be nil, in a transaction, unless it has had this key at this address. It reports whether it did.
func (a *AgentCore) Once(at Address, key string, change func(data.Store) error) (first bool, err error) {
	err = a.once(at, key, func(s data.Store) error {
		first = true
		if change == nil {
			return nil
		}
		return change(s)
	})
	return first, err
}

// once runs change in a transaction, unless the key has been seen. An empty key never has.
func (a *AgentCore) once(at Address, key string, change func(data.Store) error) error {
	return a.DB.Write(func(s data.Store) error {
		if key == "" {
			return change(s)
		}
		id, err := s.Insert(`INSERT INTO seen (key) VALUES (?) ON CONFLICT DO NOTHING`, at.String()+" "+key)
		if id == 0 {
			return err
		}
		return errors.Join(s.Exec(`DELETE FROM seen WHERE id <= ?`, id-keptKeys), change(s))
	})
}

func (a *AgentCore) deliver(ctx context.Context, task tasks.Task) error {
	d := &Delivery{ID: fmt.Sprint(task.ID, " ", task.Expires.UnixMilli())} // a restored backup gives out a number again
	d.save = func(also func(data.Store) error) error {
		return a.DB.Write(func(s data.Store) error {
			if also == nil {
				return task.Save(s, d)
			}
			return errors.Join(task.Save(s, d), also(s))
		})
	}
	if err := task.Payload(a.DB.Store, d); err != nil {
		return err
	}
	return a.channel(d.To.Channel).Deliver(ctx, d)
}

func (a *AgentCore) perform(ctx context.Context, task tasks.Task) error {
	var job deferred
	if err := task.Payload(a.DB.Store, &job); err != nil {
		return err
	}
	performer, ok := a.channel(job.At.Channel).(Performer)
	if !ok {
		return tasks.Permanent(fmt.Errorf("the channel %s performs no jobs", job.At.Channel))
	}
	return performer.Perform(ctx, job.At, job.Job)
}

// Hold keeps the messages that wait for an address from expiring, for another week.
func (a *AgentCore) Hold(s data.Store, at Address) error {
	return s.Exec(`UPDATE tasks SET expires = ? WHERE line = ? AND state = 'waiting'`, a.Now().Add(deliveryLife).UnixMilli(), sendTask+at.String())
}

// DeliverAt has the messages that wait for an address tried next at a time, be it sooner or later than they were due.
func DeliverAt(s data.Store, at Address, when time.Time) error {
	s.Ring()
	return s.Exec(`UPDATE tasks SET due = ? WHERE line = ? AND state = 'waiting'`, when.UnixMilli(), sendTask+at.String())
}
