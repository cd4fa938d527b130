// Package tasks is the durable queue, and the schedules that feed it. A task is
// a row, written in the same transaction as its cause, and is run under a lease
// that ends with its holder's process. The package knows no agents; it may import data.
//
// To queue work, call Push or Add inside DB.Write: every process that runs a
// Runner wakes when the transaction is on disk.
package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"hone/data"
)

// maxAttempts is how often a failing task without an expiry is tried.
const maxAttempts = 8

// Priority orders the tasks that are ready. The highest starts first.
type Priority int

// The priorities.
const (
	Background   Priority = iota // one at a time, and patient after a failure
	Scheduled                    // the owner expects it at about its time
	Conversation                 // someone is waiting
	Delivery                     // the work is done and only has to be sent, so it runs even during shutdown
)

// State says what is to become of a task. One that has succeeded is deleted.
type State string

// The states.
const (
	Waiting   State = "waiting"   // or running, which its lease tells
	Failed    State = "failed"    // it gave up or expired, and stays for a month, to be retried
	Cancelled State = "cancelled" // its holder has yet to let go
)

// Task is one piece of work.
type Task struct {
	ID   int64  `json:"id"`
	Kind string `json:"kind"`
	// Subject is what it is about, such as a turn. There is at most one task for a kind and subject.
	Subject  int64    `json:"subject"`
	Priority Priority `json:"priority"`
	State    State    `json:"state"`
	// Line keeps order: the tasks of one line run one at a time, the oldest first, while
	// other lines go on. One that is backing off holds its line up; one that has failed does not.
	Line string `json:"line,omitempty"`
	// After is a task that must succeed first. If that one fails or is cancelled, this one fails.
	After int64     `json:"after,omitempty"`
	Due   time.Time `json:"due,omitzero"` // zero is at once
	// Expires is when it is no longer worth starting. Until then it is retried without limit.
	Expires  time.Time `json:"expires,omitzero"`
	Attempts int       `json:"attempts"`
	Error    string    `json:"error,omitempty"` // of the last attempt

	generation int
}

// GaveUp reports whether the task will not be tried again by itself.
func (t Task) GaveUp() bool { return t.State == Failed }

// Push adds a task with a payload, which is stored as JSON, and returns its id.
// A task with no Subject is always new.
func Push(s data.Store, t Task, payload any) (int64, error) {
	s.Ring()
	return s.Insert(`INSERT INTO tasks (kind, subject, priority, line, after, due, expires, payload) VALUES (?, nullif(?, 0), ?, ?, ?, ?, ?, ?)`,
		t.Kind, t.Subject, t.Priority, t.Line, t.After, millis(t.Due), millis(t.Expires), data.JSON(payload))
}

// Add asks for background work at due. Asking for a task that is waiting moves it,
// unless it is due already or is backing off. Asking for one that is due or running
// makes it run once more, at the time asked for. One that gave up gets one more try.
func Add(s data.Store, kind string, subject int64, now, due time.Time) error {
	// Every message puts reflection off, and that need wake nobody.
	if noSooner, _ := data.One[bool](s, `SELECT due <= ? AND state = 'waiting' FROM tasks WHERE kind = ? AND subject = ?`, due.UnixMilli(), kind, subject); !noSooner {
		s.Ring()
	}
	return s.Exec(`INSERT INTO tasks (kind, subject, due) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET
		generation = generation + 1, again = ?3, state = iif(state = 'failed', 'waiting', state),
		due = CASE WHEN attempts > 0 OR due <= ?4 THEN due ELSE ?3 END`, kind, subject, due.UnixMilli(), now.UnixMilli())
}

// Ensure is Add for now, except that a task that is due or running is left alone.
func Ensure(s data.Store, kind string, subject int64, now time.Time) error {
	due, err := list(s, `kind = ? AND subject = ? AND due <= ? AND state = 'waiting'`, kind, subject, now.UnixMilli())
	if len(due) > 0 || err != nil {
		return err
	}
	return Add(s, kind, subject, now, now)
}

// Hurry makes all background work due now, that which gave up included.
func Hurry(s data.Store, now time.Time) error {
	return s.Exec(`UPDATE tasks SET due = min(due, ?), attempts = 0, state = 'waiting' WHERE priority = ? AND state <> 'cancelled'`, now.UnixMilli(), Background)
}

// Retry makes a task due now, with its failures and its expiry forgotten.
func Retry(s data.Store, id int64) error {
	if _, err := Get(s, id); err != nil {
		return err
	}
	s.Ring()
	return s.Exec(`UPDATE tasks SET due = 0, expires = 0, attempts = 0, state = 'waiting' WHERE id = ? AND state <> 'cancelled'`, id)
}

// Delay holds the tasks of a line back until a time.
func Delay(s data.Store, line string, until time.Time) error {
	return s.Exec(`UPDATE tasks SET due = max(due, ?) WHERE line = ? AND state = 'waiting'`, until.UnixMilli(), line)
}

// Done deletes a task in the transaction that records its result, so that no kill can come between the two.
func Done(s data.Store, kind string, subject int64) error {
	return s.Exec(`DELETE FROM tasks WHERE kind = ? AND subject = ?`, kind, subject)
}

// Payload reads what the task was pushed with, or has saved since.
func (t Task) Payload(s data.Store, into any) error {
	_, err := s.Row([]any{data.JSON(into)}, `SELECT payload FROM tasks WHERE id = ?`, t.ID)
	return err
}

// Save replaces the payload, so that the next attempt can go on from there.
func (t Task) Save(s data.Store, payload any) error {
	return s.Exec(`UPDATE tasks SET payload = ? WHERE id = ?`, data.JSON(payload), t.ID)
}

// Follow takes a task out of its line, so that those behind it need not wait for it. It
// then waits only for the task after, if that is not 0.
func (t Task) Follow(s data.Store, after int64) error {
	s.Ring()
	return s.Exec(`UPDATE tasks SET line = '', after = ? WHERE id = ?`, after, t.ID)
}

// Get returns one task.
func Get(s data.Store, id int64) (Task, error) {
	found, err := list(s, `id = ?`, id)
	if len(found) == 0 {
		return Task{}, cmp.Or(err, fmt.Errorf("task %d %w; `hone tasks` lists them", id, data.ErrNotFound))
	}
	return found[0], nil
}

// Find returns the task of a kind and subject, or the zero Task.
func Find(s data.Store, kind string, subject int64) (Task, error) {
	found, err := list(s, `kind = ? AND subject = ?`, kind, subject)
	return append(found, Task{})[0], err
}

// List returns every task, in the order in which they would start.
func List(s data.Store) ([]Task, error) { return list(s, `true`) }

// InLine returns the tasks that wait or run in a line, the oldest first.
func InLine(s data.Store, line string) ([]Task, error) {
	return query(s, `line = ? AND state = 'waiting' ORDER BY id`, line)
}

// Due returns the tasks that a runner has to deal with now, running ones included.
func Due(s data.Store, now time.Time) ([]Task, error) { return list(s, ready, now.UnixMilli()) }

// ready holds for a task that is cancelled or expired, or whose time and turn have come.
const ready = `(state = 'cancelled' OR state = 'waiting' AND (expires BETWEEN 1 AND ?1 OR due <= ?1
	AND (line = '' OR NOT EXISTS (SELECT 1 FROM tasks WHERE line = t.line AND id < t.id AND state = 'waiting'))
	AND (after = 0 OR NOT EXISTS (SELECT 1 FROM tasks WHERE id = t.after))))`

func list(s data.Store, where string, args ...any) ([]Task, error) {
	return query(s, where+` ORDER BY priority DESC, due, id`, args...)
}

func query(s data.Store, where string, args ...any) ([]Task, error) {
	return data.All(s, func(t *Task) []any {
		return []any{&t.ID, &t.Kind, &t.Subject, &t.Priority, &t.State, &t.Line, &t.After, moment{&t.Due}, moment{&t.Expires}, &t.Attempts, &t.Error, &t.generation}
	}, `SELECT id, kind, coalesce(subject, 0), priority, state, line, after, due, expires, attempts, error, generation FROM tasks t WHERE `+where, args...)
}

// millis and moment store the zero time as 0.
func millis(t time.Time) int64 { return max(t.UnixMilli(), 0) }

type moment struct{ t *time.Time }

func (m moment) Scan(value any) error {
	ms, ok := value.(int64)
	if !ok {
		return errors.New("a time is not a number")
	}
	if ms != 0 {
		*m.t = time.UnixMilli(ms).UTC()
	}
	return nil
}
