package tasks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hone/data"
)

// Why a task ended without succeeding. The first two are also the causes with which its context ends.
var (
	ErrCancelled = errors.New("cancelled")
	ErrShutdown  = errors.New("shutting down")
	ErrExpired   = errors.New("expired")
)

func leaseName(id int64) string { return fmt.Sprintf("task %d", id) }

// Leased reports whether a living process is running the task.
func (t Task) Leased(home data.Home) bool { return home.Held(leaseName(t.ID)) }

// Await returns once no process is running the task.
func (t Task) Await(ctx context.Context, home data.Home) error {
	release, err := home.Lock(ctx, leaseName(t.ID))
	if err == nil {
		release()
	}
	return err
}

// attempt runs a task whose lease is held, unless its last holder has dealt with it.
// With insist it runs one that is backing off too.
func (r Runner) attempt(ctx context.Context, id int64, insist bool) (ran bool, err error) {
	now := r.Now()
	current, err := list(r.DB.Store, `id = ?2 AND (`+ready+` OR ?3 AND attempts > 0)`, now.UnixMilli(), id, insist)
	if len(current) == 0 {
		return false, err
	}
	t, failure := current[0], ErrCancelled
	switch {
	case t.State == Cancelled:
	case !t.Expires.IsZero() && !now.Before(t.Expires):
		failure = Permanent(ErrExpired)
		if t.Error != "" {
			failure = Permanent(fmt.Errorf("%w, after: %s", ErrExpired, t.Error))
		}
	default:
		failure = r.do(ctx, t)
	}
	if failure != nil && ctx.Err() != nil && !errors.Is(context.Cause(ctx), ErrCancelled) {
		return true, failure // cut short, which is no failure of the task
	}
	err = r.DB.Write(func(s data.Store) error {
		latest, err := list(s, `id = ?`, id)
		switch {
		case len(latest) == 0: // Done
			return err
		case failure == nil:
			return succeed(s, t)
		case latest[0].State == Cancelled:
			failure = nil
			return r.remove(s, t)
		default:
			return r.fail(s, t, failure)
		}
	})
	if err != nil {
		return true, errors.Join(failure, errUnrecorded, err)
	}
	return true, failure
}

var errUnrecorded = errors.New("the task's end could not be recorded")

// do keeps a task that panics from ending the process, at every start.
func (r Runner) do(ctx context.Context, t Task) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = Permanent(fmt.Errorf("crashed: %v", cause))
		}
	}()
	return r.Do(ctx, t)
}

func succeed(s data.Store, t Task) error {
	s.Ring() // another process may be waiting to run what depends on it
	return errors.Join(
		s.Exec(`DELETE FROM tasks WHERE id = ? AND (generation = ? OR state = 'cancelled')`, t.ID, t.generation),
		s.Exec(`UPDATE tasks SET attempts = 0, error = '', due = again, state = 'waiting' WHERE id = ?`, t.ID))
}

func (r Runner) fail(s data.Store, t Task, failure error) error {
	v, _ := errors.AsType[verdict](failure)
	if v.wait == 0 {
		v.wait = backoff(t)
		t.Attempts++
	}
	text := failure.Error()
	if r.Redact != nil {
		text = r.Redact(text)
	}
	err := s.Exec(`UPDATE tasks SET attempts = ?, due = ?, error = ? WHERE id = ?`, t.Attempts, r.Now().Add(v.wait).UnixMilli(), text, t.ID)
	if err != nil || !v.final && (t.Attempts < maxAttempts || !t.Expires.IsZero()) {
		return err
	}
	return errors.Join(
		s.Exec(`DELETE FROM tasks WHERE state = 'failed' AND due < ?`, r.Now().Add(-doneLife).UnixMilli()),
		s.Exec(`UPDATE tasks SET state = 'failed' WHERE id = ?`, t.ID), r.abandon(s, t, failure))
}

func backoff(t Task) time.Duration {
	if t.Priority == Background {
		return min(time.Minute<<min(t.Attempts, 10), time.Hour)
	}
	return min(time.Second<<min(t.Attempts, 10), 5*time.Minute)
}

func (r Runner) remove(s data.Store, t Task) error {
	return errors.Join(r.abandon(s, t, ErrCancelled), s.Exec(`DELETE FROM tasks WHERE id = ?`, t.ID))
}

// abandon settles what was waiting for a task that will not succeed.
func (r Runner) abandon(s data.Store, t Task, cause error) error {
	s.Ring()
	dependents, err := list(s, `after = ? AND state = 'waiting'`, t.ID)
	for _, dependent := range dependents {
		err = errors.Join(err, r.fail(s, dependent, Permanent(fmt.Errorf("task %d, which had to come first, did not succeed", t.ID))))
	}
	if r.Abandon == nil || err != nil {
		return err
	}
	return r.Abandon(s, t, cause)
}

// Cancel removes a task. If it is running, in any process, its context ends with the cause ErrCancelled.
func (r Runner) Cancel(id int64) error {
	release, err := r.DB.Home.TryLock(leaseName(id))
	if err != nil {
		return err
	} else if release != nil {
		defer release()
	}
	return r.DB.Write(func(s data.Store) error {
		t, err := Get(s, id)
		if err != nil {
			return err
		} else if release != nil {
			return r.remove(s, t)
		}
		s.Ring()
		return s.Exec(`UPDATE tasks SET state = 'cancelled' WHERE id = ?`, id)
	})
}
