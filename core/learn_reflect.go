package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hone/data"
	"hone/llm"
	"hone/memory"
	"hone/reflection"
)

// maxReflectTries is how often a model may fail to read a turn before it is left unread.
const maxReflectTries = 3

// minNotes is how many notes a day must have to be summed up.
const minNotes = 4

// reflect reads the unreflected turns of each scope. One that fails does not hold up the others.
func (a *AgentCore) reflect(ctx context.Context, asked bool, emit func(Event)) error {
	scopes, err := a.DB.UnreflectedScopes()
	for _, scope := range scopes {
		scoped := emit
		if !scope.Owner() { // whoever watches background work is the owner
			scoped = unheard
		}
		err = errors.Join(err, a.For(scope.Agent).reflectOn(ctx, scope, asked && scope.Owner(), scoped))
	}
	return err
}

// reflectOn reads one scope's turns, a pass at a time. Every step can be repeated,
// and the turns are marked last, so a kill at any point loses nothing.
func (a *AgentCore) reflectOn(ctx context.Context, scope data.Scope, asked bool, emit func(Event)) error {
	store, notes := a.DB.For(scope), a.Memory.For(scope)
	turns, err := store.Unreflected(maxBacklog)
	if problem := a.usable(); problem != nil && err == nil {
		return a.postpone(reflection.Findings{Turns: turns}, false, problem)
	}
	for len(turns) > 0 && err == nil {
		emit(Event{Kind: Learning, Text: "reflecting"})
		var found reflection.Findings
		found, err = a.learner("reflection").Review(ctx, turns[:min(len(turns), reflection.MaxReviewed)], notes, a.Now().Location())
		if errors.Is(err, llm.ErrMalformed) {
			return a.postpone(found, asked, err)
		} else if err != nil {
			return err
		}
		if found.Summary != "" {
			a.sumUpDay(ctx, notes, found.Turns[len(found.Turns)-1].Time)
		}
		var kept bool
		kept, err = a.unlessErased(ctx, func() (bool, error) { return stillUnreflected(store, found.Turns) }, func() error { return a.keep(ctx, notes, found, asked, emit) })
		turns = turns[len(found.Turns):]
		if !kept && err == nil {
			turns, err = store.Unreflected(maxBacklog)
		}
	}
	if err != nil || !scope.Owner() {
		return err
	}
	return a.upkeep(ctx, emit)
}

// stillUnreflected reports whether some turns still wait for reflection, with the words that it was given.
func stillUnreflected(s data.Store, turns []data.Turn) (bool, error) {
	waiting, err := s.Unreflected(maxBacklog)
	return !slices.ContainsFunc(turns, func(read data.Turn) bool {
		return !slices.ContainsFunc(waiting, func(t data.Turn) bool { return t.ID == read.ID && t.Input == read.Input })
	}), err
}

// sumUpDay closes the latest day's notes with one that covers them, as a later day gets its first.
// If that fails, the day's own notes serve.
func (a *AgentCore) sumUpDay(ctx context.Context, notes *memory.Memory, next time.Time) {
	name, date, _ := notes.LatestContext()
	if name == "" || date.Format(time.DateOnly) >= next.In(a.Now().Location()).Format(time.DateOnly) {
		return
	}
	day, err := notes.Day(date)
	if err != nil || day.Summed || len(day.Notes) < minNotes {
		return
	}
	if summary, err := a.learner("summary").SumUpDay(ctx, day.Notes); err == nil {
		_, _ = a.unlessErased(ctx, func() (bool, error) {
			now, err := notes.Day(date)
			return slices.Equal(now.Notes, day.Notes), err
		}, func() error { return notes.SumUp(ctx, day, a.redact(summary)) })
	}
}

// maxBacklog bounds one task. The thresholds start another for the rest.
const maxBacklog = 1000

// postpone leaves turns that the model could not read for the next reflection.
func (a *AgentCore) postpone(found reflection.Findings, asked bool, cause error) error {
	err := a.DB.Write(func(s data.Store) error { return s.MarkTried(ids(found.Turns), maxReflectTries) })
	if asked {
		err = errors.Join(err, fmt.Errorf("%s could not reflect on %s: %w; try again, or set reflection_model in config.yaml", a.Models().Reflection.Name, found.Span(), cause))
	}
	return err
}

// keep stores what a pass found. Unless the owner is waiting for it, the scope's next turn tells of its facts.
func (a *AgentCore) keep(ctx context.Context, notes *memory.Memory, found reflection.Findings, asked bool, emit func(Event)) error {
	saved, err := notes.Save(ctx, asked, found.Facts...)
	for i := 0; asked && i < len(saved.Changes); i++ {
		emit(Event{Kind: Notice, Text: saved.Changes[i].String()})
	}
	if found.Summary != "" && err == nil {
		err = notes.AddContext(ctx, found.Turns[len(found.Turns)-1].Time, found.Title(), found.Summary)
	}
	if err != nil {
		return err
	}
	learn := func(data.Store) error { return nil }
	var waiting []data.Proposal
	if found.Turns[0].Scope.Owner() { // skills learn from nobody else
		catalog, open, err := a.settle(ctx)
		if err != nil {
			return err
		}
		if len(found.Corrections) > 0 {
			a.readyToJudge(catalog)
		}
		waiting = slices.DeleteFunc(open, func(p data.Proposal) bool { return p.State != data.Live })
		learn = func(s data.Store) error { return a.judgeFindings(s, catalog, found) }
	}
	path, err := notes.WriteReport(ctx, found.Report(saved, waiting))
	if err != nil {
		return err
	}
	if err := a.DB.Write(func(s data.Store) error { return errors.Join(learn(s), s.MarkReflected(ids(found.Turns))) }); err != nil {
		return err
	}
	emit(Event{Kind: Reflected, Text: fmt.Sprintf("Reflected on %s. The report is %s", found.Span(), path)})
	return nil
}

func ids(turns []data.Turn) []int64 {
	ids := make([]int64, len(turns))
	for i, turn := range turns {
		ids[i] = turn.ID
	}
	return ids
}
