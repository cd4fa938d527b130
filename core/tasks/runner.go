package tasks

import (
	"context"
	"errors"
	"slices"
	"time"

	"hone/data"
)

const (
	// width is how many tasks of one priority run side by side.
	width = 256
	// longestSleep bounds how late a task starts after a suspend or a change of
	// the clock, as a timer notices neither.
	longestSleep = 30 * time.Second
	// recheck is the sleep while something may change that rings no bell, such as the death of a lease's holder.
	recheck = 2 * time.Second
)

// Runner runs the tasks of one data folder. Any number may run side by side, in any processes.
type Runner struct {
	DB  *data.DB
	Now func() time.Time
	// Do performs a task. It must be safe to repeat, as a kill can come after the
	// work and before its record, unless it calls Done. A failure is retried with
	// backoff; RetryAfter and Permanent say otherwise.
	Do func(ctx context.Context, t Task) error

	// The rest is optional.

	// Takes says which tasks are this runner's.
	Takes func(Task) bool
	// Abandon is called in the transaction in which a task gives up, expires or is cancelled.
	Abandon func(s data.Store, t Task, cause error) error
	// Report is told of each failure in Run. The Task is zero for one of the queue itself.
	Report func(Task, error)
	// Redact cleans an error's text before it is stored.
	Redact func(string) string
	// Grace is how long running tasks get to finish when Run ends. Background work gets none.
	Grace time.Duration
	// Woke is sent to, if it has room, each time that Run looks at the queue.
	Woke chan<- struct{}
}

func (r Runner) due(now time.Time) ([]Task, error) {
	due, err := Due(r.DB.Store, now)
	return slices.DeleteFunc(due, func(t Task) bool { return r.Takes != nil && !r.Takes(t) }), err
}

// Drain runs due tasks, one at a time, until none is left. With wait it also waits for
// those that another runner holds. It returns the failures, each of which is retried later.
func (r Runner) Drain(ctx context.Context, wait bool) error {
	var failures []error
	passed := map[int64]bool{}
	for ctx.Err() == nil {
		due, err := r.due(r.Now())
		due = slices.DeleteFunc(due, func(t Task) bool { return passed[t.ID] })
		if len(due) == 0 {
			return errors.Join(append(failures, err)...)
		}
		ran, err := r.drainOne(ctx, due[0].ID, wait)
		passed[due[0].ID] = !ran || err != nil
		failures = append(failures, err)
	}
	return ctx.Err()
}

// drainOne runs a task under its lease. The kernel frees the lock of a killed
// process, so the next runner takes over at once and never runs it twice at a time.
func (r Runner) drainOne(ctx context.Context, id int64, wait bool) (ran bool, err error) {
	release, err := r.DB.Home.TryLock(leaseName(id))
	if release == nil && err == nil && wait {
		release, err = r.DB.Home.Lock(ctx, leaseName(id))
	}
	if release == nil {
		return false, err
	}
	defer release()
	rung, stop, _ := r.DB.Home.Listen() // without a bell, a cancelled task runs to its end
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-rung:
				if t, _ := Get(r.DB.Store, id); t.State == Cancelled {
					cancel(ErrCancelled)
				}
			}
		}
	}()
	return r.attempt(ctx, id, wait) // if the last holder failed, one who waits wants to see why
}

// Run starts tasks as they become ready, side by side, and sleeps in between. When ctx
// ends it starts only deliveries, and returns once nothing runs. What is still running
// after Grace is ended with the cause ErrShutdown, and stays in the queue for the next process.
func (r Runner) Run(ctx context.Context) {
	rung, stop, deaf := r.DB.Home.Listen()
	defer stop()
	p := &pool{Runner: r, running: map[int64]running{}, ended: make(chan int64, width)}
	closing, overdue := ctx.Done(), (<-chan time.Time)(nil)
	for {
		select {
		case r.Woke <- struct{}{}:
		default:
		}
		sleep, err := p.start(ctx)
		if err != nil {
			r.report(Task{}, err)
		}
		if err != nil || deaf != nil {
			sleep = min(sleep, recheck)
		}
		if p.floor > Background && len(p.running) == 0 {
			return
		}
		select {
		case <-rung:
		case <-time.After(sleep):
		case id := <-p.ended:
			for delete(p.running, id); len(p.ended) > 0; {
				delete(p.running, <-p.ended)
			}
		case <-closing:
			closing, overdue, p.floor = nil, time.After(r.Grace), Delivery
			p.interrupt(Background)
		case <-overdue:
			p.floor = Delivery + 1
			p.interrupt(Delivery)
		}
	}
}

func (r Runner) report(t Task, err error) {
	if r.Report != nil {
		r.Report(t, err)
	}
}

// pool is the state of one Run.
type pool struct {
	Runner
	running map[int64]running
	ended   chan int64
	floor   Priority // lower tasks are no longer started
}

type running struct {
	priority Priority
	cancel   context.CancelCauseFunc
}

func (p *pool) interrupt(upTo Priority) {
	for _, task := range p.running {
		if task.priority <= upTo {
			task.cancel(ErrShutdown)
		}
	}
}

// start starts what is ready and has room, and returns how long nothing more will be.
func (p *pool) start(ctx context.Context) (sleep time.Duration, err error) {
	now := p.Now()
	due, err := p.due(now)
	room := map[Priority]int{Background: 1, Scheduled: width, Conversation: width, Delivery: width}
	for _, task := range p.running {
		room[task.priority]--
	}
	sleep = longestSleep
	for _, t := range due {
		if task, mine := p.running[t.ID]; mine && t.State == Cancelled {
			task.cancel(ErrCancelled)
		} else if !mine && t.Priority >= p.floor && room[t.Priority] > 0 {
			release, lockErr := p.DB.Home.TryLock(leaseName(t.ID))
			err = errors.Join(err, lockErr)
			if release == nil {
				sleep = recheck
				continue
			}
			room[t.Priority]--
			p.launch(ctx, t, release)
		}
	}
	next, nextErr := data.One[int64](p.DB.Store, `SELECT coalesce(min(moment), 0) FROM (SELECT due AS moment FROM tasks WHERE state = 'waiting'
		UNION ALL SELECT expires FROM tasks WHERE state = 'waiting') WHERE moment > ?`, now.UnixMilli())
	if next != 0 {
		sleep = min(sleep, time.UnixMilli(next).Sub(p.Now()))
	}
	return sleep, errors.Join(err, nextErr)
}

func (p *pool) launch(ctx context.Context, t Task, release func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	p.running[t.ID] = running{t.Priority, cancel}
	go func() {
		ran, err := p.attempt(ctx, t.ID, false)
		if err != nil && ctx.Err() == nil {
			p.report(t, err)
		}
		if errors.Is(err, errUnrecorded) || !ran && err != nil { // the row is still ready, so a full disk would repeat the work without pause
			select {
			case <-ctx.Done():
			case <-time.After(longestSleep):
			}
		}
		cancel(nil)
		release()
		p.ended <- t.ID
	}()
}
