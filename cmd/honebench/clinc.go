package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
)

// clinc is the CLINC150 data set (Larson and others, 2019): requests by intent, in the file's order.
type clinc struct {
	intents     []string // sorted
	train, test map[string][]string
	outOfScope  []string // of every split
}

func (b *bench) loadClinc() (*clinc, error) {
	if b.clinc == "" {
		return nil, errors.New("give the path of CLINC150's data_full.json with -clinc")
	}
	text, err := os.ReadFile(b.clinc)
	if err != nil {
		return nil, err
	}
	var splits map[string][][2]string
	if err := json.Unmarshal(text, &splits); err != nil || len(splits["train"]) == 0 || len(splits["test"]) == 0 {
		return nil, fmt.Errorf("%s is not CLINC150's data_full.json", b.clinc)
	}
	byIntent := func(split string) map[string][]string {
		requests := map[string][]string{}
		for _, pair := range splits[split] {
			requests[pair[1]] = append(requests[pair[1]], pair[0])
		}
		return requests
	}
	c := &clinc{train: byIntent("train"), test: byIntent("test")}
	c.intents = slices.Sorted(maps.Keys(c.train))
	for _, pair := range slices.Concat(splits["oos_train"], splits["oos_val"], splits["oos_test"]) {
		c.outOfScope = append(c.outOfScope, pair[0])
	}
	return c, nil
}

// embedder stands between Hone and the real embedding model, and keeps each
// vector, so that a text is embedded once for all draws.
type embedder struct {
	model, upstream, url string

	mu      sync.Mutex
	vectors map[string]json.RawMessage
	failure error
}

// startEmbedder returns nil when no embedding model was given. As Hone goes on without
// a model that fails or is slow, any such call fails the group instead of skewing its figures.
func (b *bench) startEmbedder() (*embedder, error) {
	if b.embed == "" {
		return nil, nil
	}
	if b.embedURL == "" {
		return nil, errors.New("-embed needs -embed-url")
	}
	e := &embedder{model: b.embed, upstream: strings.TrimSuffix(b.embedURL, "/"), vectors: map[string]json.RawMessage{}}
	server := httptest.NewServer(e)
	e.url = server.URL
	b.later(func() error { server.Close(); return e.failure })
	return e, nil
}

// equip gives a Hone the embedding model. A nil embedder leaves it without one.
func (e *embedder) equip(h *hone) error {
	if e == nil {
		return nil
	}
	h.env = append(h.env, "HONE_EMBED_MODEL=embedder/"+e.model)
	return appendFile(h.path("config.yaml"), fmt.Sprintf("\nproviders:\n  embedder:\n    protocol: openai\n    base_url: %s/v1\n", e.url))
}

func (e *embedder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	var vectors []json.RawMessage
	err := json.NewDecoder(r.Body).Decode(&request)
	if err == nil {
		vectors, err = e.embed(r.Context(), request.Input)
	}
	if err != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.failure = fmt.Errorf("the embedding model failed, or Hone gave up on it: %w", err)
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	items := make([]string, len(vectors))
	for i, vector := range vectors {
		items[i] = fmt.Sprintf(`{"index":%d,"embedding":%s}`, i, vector)
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(items, ","))
}

// embed returns the vector of each text. Calling it ahead of Hone is quicker, as it asks in batches.
func (e *embedder) embed(ctx context.Context, texts []string) ([]json.RawMessage, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return e.vectors[text] != nil })
	for batch := range slices.Chunk(missing, 64) {
		if err := e.fetch(ctx, batch); err != nil {
			return nil, err
		}
	}
	vectors := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		vectors[i] = e.vectors[text]
	}
	return vectors, nil
}

func (e *embedder) fetch(ctx context.Context, texts []string) error {
	body, err := json.Marshal(map[string]any{"model": e.model, "input": texts})
	if err != nil {
		return err
	}
	resp, err := postJSON(ctx, e.upstream+"/embeddings", body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err != nil {
		return err
	}
	var reply struct {
		Data []struct{ Embedding json.RawMessage }
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Data) != len(texts) {
		return fmt.Errorf("%s answered %s: %.300s", e.upstream, resp.Status, body)
	}
	for i, item := range reply.Data {
		e.vectors[texts[i]] = item.Embedding
	}
	return nil
}
