package core

import (
	"context"
	"errors"
	"slices"
	"time"

	"hone/data"
	"hone/data/search"
	"hone/llm"
)

const (
	// A call may take long enough to load a small model, and a little more for each text.
	embedWait, embedWaitPerText = 3 * time.Second, 150 * time.Millisecond
	embedBatch                  = 32
	// embedRest is how long a model that failed is left alone.
	embedRest = 5 * time.Minute
	// maxEmbedded, in characters, fits the shortest common window even at a token for each.
	maxEmbedded = 240
)

// embedded is what some calls to the embedding model left to be stored.
type embedded struct {
	model   string
	vectors map[string][]float32
	calls   []data.Call
	down    time.Time // until when, if the model failed
}

// embed returns a vector of length 1 for each text, or nil when there is no embedding
// model, or it is down or over the daily cap. No text is sent twice. It writes, so it cannot run inside a transaction.
func (a *AgentCore) embed(ctx context.Context, texts []string) [][]float32 {
	vectors, fresh := a.fetchVectors(ctx, 0, texts)
	if len(fresh.calls) > 0 {
		_ = a.DB.Write(fresh.store) // the cache only saves work, and a read-only folder still routes
	}
	return vectors
}

// fetchVectors is embed for a caller that has a transaction coming, in which to store what is fresh.
func (a *AgentCore) fetchVectors(ctx context.Context, turn int64, texts []string) ([][]float32, embedded) {
	model := a.Models().Embedding
	if model.Embedder == nil || len(texts) == 0 {
		return nil, embedded{}
	}
	texts = slices.Clone(texts)
	for i, text := range texts {
		if texts[i] = search.Clip(a.redact(text), maxEmbedded); texts[i] == "" {
			texts[i] = "." // servers refuse an empty text
		}
	}
	vectors, _ := a.DB.Embeddings(model.Name, texts) // what cannot be read is asked for
	var missing []string
	for i, text := range texts {
		if vectors[i] == nil {
			missing = append(missing, text)
		}
	}
	if len(missing) == 0 {
		return vectors, embedded{}
	}
	fresh := a.callEmbedder(ctx, turn, model, search.Unique(missing), embedWait)
	for i, text := range texts {
		if vectors[i] == nil {
			if vectors[i] = fresh.vectors[text]; vectors[i] == nil {
				return nil, fresh
			}
		}
	}
	return vectors, fresh
}

// callEmbedder embeds texts until a call fails or the daily cap is reached. What it has by then is kept, so long work resumes.
func (a *AgentCore) callEmbedder(ctx context.Context, turn int64, model Embedding, texts []string, wait time.Duration) embedded {
	fresh := embedded{model: model.Name, vectors: map[string][]float32{}}
	if down, _ := a.DB.EmbeddingDown(model.Name, a.Now()); down { // not knowing, it is tried
		return fresh
	}
	for batch := range slices.Chunk(texts, embedBatch) {
		if a.Budget.allow(model.Name, fresh.calls...) != nil {
			break
		}
		limited, cancel := context.WithTimeout(ctx, wait+time.Duration(len(batch))*embedWaitPerText)
		start := time.Now()
		vectors, usage, err := model.Embed(limited, batch)
		cancel()
		if err != nil && ctx.Err() != nil {
			break // the caller gave up, which is no fault of the model's
		}
		fresh.calls = append(fresh.calls, a.callOf(turn, "embed", llm.Attempt{Model: model.Name, Usage: usage, Duration: time.Since(start), Err: err}))
		if err != nil {
			fresh.down = a.Now().Add(embedRest)
			break
		}
		for i, vector := range vectors {
			fresh.vectors[batch[i]] = search.Unit(vector)
		}
	}
	return fresh
}

func (e embedded) store(s data.Store) error {
	errs := []error{addCalls(s, e.calls)}
	for text, vector := range e.vectors {
		errs = append(errs, s.SaveEmbedding(e.model, text, vector))
	}
	if !e.down.IsZero() {
		errs = append(errs, s.MarkEmbeddingDown(e.model, e.down))
	}
	return errors.Join(errs...)
}

func (a *AgentCore) vectorOf(ctx context.Context, request search.Request) []float32 {
	if vectors := a.embed(ctx, []string{request.Wording}); vectors != nil {
		return vectors[0]
	}
	return nil
}
