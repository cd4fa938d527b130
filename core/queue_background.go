package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hone/core/tasks"
	"hone/data"
)

// Flags that every process on the data folder can see.
const (
	answeringFlag = "answering" // a user's turn is running
	learningFlag  = "learning"  // a long-lived process runs the tasks
)

// Learn runs background work as it comes due, until ctx ends. What is cut short then stays in
// the queue for the next process. It is for a terminal, so it gives the messages that wait for
// one as notices, and runs their schedules while no server does.
func (a *AgentCore) Learn(ctx context.Context, emit func(Event)) error {
	a.Register(terminal, nearby(emit))
	return a.attend(ctx, emit, a.concernsTerminal, func(_ tasks.Task, err error) {
		a.warn([]error{fmt.Errorf("background work will be tried again later: %w", err)}, emit)
	})
}

// Work runs the tasks that are due and that no other process is running.
func (a *AgentCore) Work(ctx context.Context, emit func(Event)) error {
	drain := func() error { return a.runner(emit, false).Drain(ctx, false) }
	return errors.Join(drain(), a.retryNotifications(ctx, drain))
}

// NeedsWorker reports whether learning, a delegated task or a notification is due, and no long-lived process will run it.
func (a *AgentCore) NeedsWorker() bool {
	due, _ := tasks.Due(a.DB.Store, a.Now()) // on an error, the next process looks again
	return slices.ContainsFunc(due, func(t tasks.Task) bool { return a.runsUnasked(t) && !t.Leased(a.DB.Home) }) && !a.DB.Home.Held(learningFlag)
}

// Reflect runs all pending learning now, and waits for what other processes are running.
func (a *AgentCore) Reflect(ctx context.Context, emit func(Event)) error {
	if err := a.embedIfBehind(); err != nil {
		return err
	}
	pending, err := tasks.List(a.DB.Store)
	if err != nil {
		return err
	}
	pending = slices.DeleteFunc(pending, func(t tasks.Task) bool { return !background(t) })
	unread, err := a.DB.UnreflectedScopes()
	if err != nil || len(pending)+len(unread) == 0 {
		return err
	}
	if err := a.Models().Err; err != nil {
		return err
	}
	err = a.DB.Write(func(s data.Store) error { return errors.Join(a.reflectAfter(s, 0), tasks.Hurry(s, a.Now())) })
	if err != nil {
		return err
	}
	return a.runner(emit, true).Drain(ctx, true)
}

func background(t tasks.Task) bool { return t.Priority == tasks.Background }

// runsUnasked reports whether a task may run by itself. Summaries and embedding are no learning, and embedding needs no chat model.
func (a *AgentCore) runsUnasked(t tasks.Task) bool {
	if isErrand(t) {
		return a.concernsTerminal(t)
	} else if t.Kind == embedTask {
		return a.Models().Embedding.Embedder != nil // or else it is left to a process that has the model
	}
	return t.Kind == sendTask+TargetChannel || background(t) && (a.Learning.Enabled || t.Kind == summaryTask || t.Kind == routerTask) && a.Models().Err == nil
}

// runner returns the runner of background work. asked says that the owner is waiting for it.
func (a *AgentCore) runner(emit func(Event), asked bool) tasks.Runner {
	emit = a.published(emit)
	runner := tasks.Runner{DB: a.DB, Now: a.Now, Takes: a.runsUnasked, Abandon: a.abandon, Redact: a.redact}
	if asked {
		runner.Takes = background
	}
	runner.Do = func(ctx context.Context, t tasks.Task) error {
		defer emit(Event{Kind: Learning})
		if background(t) {
			return a.doBackground(ctx, t, asked, emit)
		}
		return a.do(ctx, t)
	}
	return runner
}

// do performs a task that someone expects.
func (a *AgentCore) do(ctx context.Context, t tasks.Task) error {
	switch {
	case t.Kind == turnTask:
		return a.runTurn(ctx, t)
	case t.Kind == tasks.ScheduleKind:
		return a.fire(t)
	case strings.HasPrefix(t.Kind, sendTask):
		return a.deliver(ctx, t)
	case strings.HasPrefix(t.Kind, jobTask):
		return a.perform(ctx, t)
	default:
		return unknownTask(t)
	}
}

func (a *AgentCore) doBackground(ctx context.Context, t tasks.Task, asked bool, emit func(Event)) error {
	switch t.Kind {
	case draftTask:
		return a.draftIdea(ctx, t.Subject, emit)
	case reflectTask:
		return a.reflect(ctx, asked, emit)
	case embedTask:
		return a.embedBacklog(ctx)
	case summaryTask:
		return a.compact(ctx, t.Subject, emit)
	case routerTask:
		return a.trainRouters(ctx)
	default:
		return unknownTask(t)
	}
}

func unknownTask(t tasks.Task) error { return fmt.Errorf("unknown task %q; upgrade Hone", t.Kind) }
