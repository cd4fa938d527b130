package core

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"hone/core/tasks"
	"hone/data"
	"hone/data/search"
	"hone/llm"
)

// unrelated holds sentences with nothing in common, so their mean is what a model gives to every text.
//
//go:embed prompts/unrelated.txt
var unrelated string

const (
	embedTask = "embed"
	// embedDelay gathers the messages of a conversation into few calls. Until then they are found by their words.
	embedDelay = time.Minute
	// embedShift is how long the task runs before other learning has its turn.
	embedShift = time.Minute
	// smallBacklog is the most that a search waits for.
	smallBacklog = 2000

	// backlogWait is long, as no turn is waiting, and a slow machine would otherwise never finish a batch.
	backlogWait = 2 * time.Minute
)

var errNoVectors = errors.New("the embedding model is down, or over the daily cap")

// EmbedSoon has what is new embedded in the background, if there is a model for it.
func (a *AgentCore) EmbedSoon(s data.Store, wait time.Duration) error {
	if a.Models().Embedding.Embedder == nil {
		return nil
	}
	if messages, facts, err := s.Backlog(a.Models().Embedding.Name, embedBatch); err != nil {
		return err
	} else if facts > 0 || messages == embedBatch {
		wait = 0 // there is nothing to gain by waiting
	}
	if task, err := tasks.Find(s, embedTask, 0); err != nil || task.ID != 0 && task.Due.After(a.Now()) && wait > 0 {
		return err // asking again would put it off
	}
	return tasks.Add(s, embedTask, 0, a.Now(), a.Now().Add(wait))
}

// embedIfBehind makes the task due if files or the model have changed with no turn to notice.
func (a *AgentCore) embedIfBehind() error {
	model := a.Models().Embedding
	if model.Embedder == nil {
		return nil
	}
	_ = a.Memory.Refresh() // a turn tells of a broken file
	if messages, facts, err := a.DB.Backlog(model.Name, 1); messages+facts == 0 {
		return err
	}
	return a.DB.Write(func(s data.Store) error { return tasks.Ensure(s, embedTask, 0, a.Now()) })
}

// embedBacklog is the task. A change of model needs nothing more: all is backlog for the new one.
func (a *AgentCore) embedBacklog(ctx context.Context) error {
	_ = a.Memory.Refresh() // a turn tells of a broken file
	done, err := a.embedUntil(ctx, time.Now().Add(embedShift), true)
	if done || err != nil {
		return err
	}
	return a.DB.Write(func(s data.Store) error { return a.EmbedSoon(s, 0) })
}

// catchUp embeds a small backlog now, and leaves a large one to the task. It says what is still missing.
func (a *AgentCore) catchUp(ctx context.Context, scope data.Scope) error {
	_ = a.Memory.For(scope).Refresh() // the search tells of a broken file
	messages, facts, err := a.DB.Backlog(a.Models().Embedding.Name, smallBacklog+1)
	if backlog := messages + facts; err == nil && backlog > smallBacklog {
		err = errors.Join(errors.New("they are being embedded in the background"), a.embedIfBehind())
	} else if err == nil && backlog > 0 {
		_, err = a.embedUntil(ctx, time.Time{}, false)
	}
	if err != nil {
		return fmt.Errorf("some messages and facts were searched by their words alone: %w", err)
	}
	return nil
}

// embedUntil embeds batches until none is left, or until a deadline that is not zero. Each batch is kept, so it can be cut short anywhere.
func (a *AgentCore) embedUntil(ctx context.Context, deadline time.Time, yield bool) (done bool, err error) {
	model := a.Models().Embedding
	for model.Embedder != nil && !done && err == nil && (deadline.IsZero() || time.Now().Before(deadline)) {
		if yield && a.Models().Chat.Local {
			a.awaitSilence(ctx, 0)
		}
		done, err = a.embedNext(ctx, model)
	}
	return done || model.Embedder == nil, err
}

func (a *AgentCore) embedNext(ctx context.Context, model Embedding) (done bool, err error) {
	unlock, err := a.DB.Home.Lock(ctx, "embed") // so that no text is sent twice
	if err != nil {
		return false, err
	}
	defer unlock()
	space, err := a.DB.Space(model.Name)
	if err != nil {
		return false, err
	}
	for _, index := range []data.Index{data.FactIndex, data.MessageIndex} {
		passages, err := index.Unembedded(a.DB.Store, space, embedBatch)
		switch {
		case err != nil:
			return false, err
		case len(passages) == 0:
		case space.ID == 0:
			return false, a.openSpace(ctx, model)
		default:
			return false, a.embedPassages(ctx, model, space, index, passages)
		}
	}
	return true, nil
}

func (a *AgentCore) openSpace(ctx context.Context, model Embedding) error {
	vectors, err := a.embedUncached(ctx, model, strings.Split(strings.TrimSpace(unrelated), "\n"))
	if err != nil {
		return err
	}
	var centre []float32
	for _, vector := range vectors {
		centre = append(centre, make([]float32, max(len(vector)-len(centre), 0))...)
		for i, x := range vector {
			centre[i] += x / float32(len(vectors))
		}
	}
	return a.DB.Write(func(s data.Store) error { _, err := s.OpenSpace(model.Name, centre, a.Now()); return err })
}

func (a *AgentCore) embedPassages(ctx context.Context, model Embedding, space data.Space, index data.Index, passages []data.Passage) error {
	texts := map[int64]string{}
	var list []string
	for _, p := range passages {
		if text := embeddable(p.Text); len(search.Words(text)) > 0 && !a.Models().Secrets.FoundIn(p.Text) {
			texts[p.ID], list = text, append(list, text)
		}
	}
	byText, err := a.embedUncached(ctx, model, search.Unique(list))
	if err != nil {
		return err
	}
	vectors := map[int64][]float32{}
	for id, text := range texts {
		if vectors[id] = byText[text]; len(vectors[id]) != len(space.Centre) { // another model has taken the name
			return a.openSpace(ctx, model)
		}
	}
	return a.DB.Write(func(s data.Store) error { return index.SaveVectors(s, space, passages, vectors, a.Now()) })
}

// embeddable cuts a text to the shortest common window of an embedding model.
func embeddable(text string) string {
	for limit := 4 * maxEmbedded; ; limit -= maxEmbedded / 2 {
		if text = search.Clip(text, limit); limit <= maxEmbedded || llm.EstimateTokens(text) <= maxEmbedded {
			return text
		}
	}
}

// embedUncached logs its calls, and keeps no copy of the vectors.
func (a *AgentCore) embedUncached(ctx context.Context, model Embedding, texts []string) (map[string][]float32, error) {
	fresh := a.callEmbedder(ctx, 0, model, texts, backlogWait)
	vectors := fresh.vectors
	var err error
	fresh.vectors = nil
	if len(fresh.calls) > 0 {
		err = a.DB.Write(fresh.store)
	}
	if err == nil && len(vectors) < len(texts) {
		err = cmp.Or(ctx.Err(), errNoVectors)
	}
	return vectors, err
}
