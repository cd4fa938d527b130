package core

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"hone/core/tasks"
	"hone/data"
)

// Grace is how long running turns and deliveries get to finish when Serve ends.
const Grace = 5 * time.Second

const servingFlag = "serving"

// Serve runs the whole queue until ctx ends: submitted messages, deliveries to the registered channels,
// schedules and background work. The channels must be able to deliver until it returns. A turn that
// outlasts Grace goes on from its recorded steps in the next process.
func (a *AgentCore) Serve(ctx context.Context, log *slog.Logger) error {
	lower, err := a.hostAs(servingFlag)
	if err != nil {
		return err
	}
	defer lower()
	lowerChannels, err := a.raiseChannels()
	defer lowerChannels()
	if err != nil {
		return err
	}
	takes := func(t tasks.Task) bool {
		if hosted, here := a.hosting(t); hosted {
			return here
		}
		_, channel, named := strings.Cut(t.Kind, " ")
		return !named || a.channel(channel) != nil
	}
	return a.attend(ctx, unheard, takes, func(t tasks.Task, err error) {
		log.Warn("task failed", "task", t.ID, "kind", t.Kind, "attempt", t.Attempts+1, "error", a.redact(err.Error()))
	})
}

// Serving reports whether some process runs Serve on the data folder.
func (a *AgentCore) Serving() bool { return a.DB.Home.Held(servingFlag) }

// concernsTerminal reports whether a task is a REPL's to run.
func (a *AgentCore) concernsTerminal(t tasks.Task) bool {
	if hosted, here := a.hosting(t); hosted {
		return here
	} else if t.Priority != tasks.Scheduled || a.Serving() {
		return t.Kind == sendTask+terminal
	}
	if t.Kind == turnTask {
		queued, err := loadTurn(a.DB.Store, t)
		return err == nil && (queued.in.Address.Channel == terminal || queued.in.Address.Channel == TargetChannel)
	}
	c, err := t.Schedule(a.DB.Store)
	return err == nil && (c.To == Address{} || c.To.Channel == TargetChannel)
}

// attend runs background work, and those other tasks that takes accepts, until ctx ends.
func (a *AgentCore) attend(ctx context.Context, emit func(Event), takes func(tasks.Task) bool, report func(tasks.Task, error)) error {
	lower, err := a.DB.Home.Raise(learningFlag)
	if err != nil {
		return err
	}
	defer lower()
	runner := a.runner(emit, false)
	learn, learns := runner.Do, runner.Takes
	runner.Report, runner.Grace = report, a.Grace
	runner.Takes = func(t tasks.Task) bool { return learns(t) || !background(t) && takes(t) }
	runner.Do = func(ctx context.Context, t tasks.Task) error {
		if background(t) {
			return learn(ctx, t)
		}
		return a.do(ctx, t)
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	woke := make(chan struct{}, 1)
	runner.Woke = woke
	watching.Go(func() { a.watchAgents(ctx, woke, a.published(emit)) })
	runner.Run(ctx)
	return nil
}

// abandon settles what a task leaves undone when it gives up or is cancelled.
func (a *AgentCore) abandon(s data.Store, t tasks.Task, cause error) error {
	switch {
	case t.Kind == turnTask:
		return a.abandonTurn(s, t, cause)
	case t.Kind == tasks.ScheduleKind:
		c, err := t.Schedule(s)
		if c.ID == 0 {
			return err
		}
		return c.Pause(s, a.Now())
	case strings.HasPrefix(t.Kind, sendTask) && !errors.Is(cause, tasks.ErrCancelled):
		return a.bounce(s, t, cause)
	case t.Kind == draftTask && errors.Is(cause, tasks.ErrCancelled):
		return s.EndProposal(t.Subject, data.Withdrawn)
	default:
		return nil
	}
}

// CancelTask removes a task, and ends it if it is running in any process.
func (a *AgentCore) CancelTask(id int64) error { return a.runner(unheard, false).Cancel(id) }

// RetryTask makes a task due now, even one that has given up or expired.
func (a *AgentCore) RetryTask(id int64) error {
	return a.DB.Write(func(s data.Store) error { return tasks.Retry(s, id) })
}
