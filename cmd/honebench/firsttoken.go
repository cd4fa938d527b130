package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"hone/llm/llmtest"
)

// measureFirstToken holds a conversation of ten turns with each product, one after the other. Each
// request first goes whole, tools included, to the real model, which is asked for one token. The
// scripted reply then comes at once, so a turn lasts as long as the wait for a first token would.
func measureFirstToken(ctx context.Context, b *bench) ([]row, error) {
	if b.model == "" || b.modelURL == "" {
		return nil, errors.New("this needs a real model that takes tools: give -model and -model-url")
	}
	products, err := b.products(ctx)
	if err != nil {
		return nil, err
	}
	servers, err := serveAll(ctx, products...)
	if err != nil {
		return nil, err
	}
	var turns [10][]float64
	for _, s := range servers {
		// This loads the model, and leaves nothing of use in its cache.
		if err := b.firstToken(ctx, []byte(`{"messages": [{"role": "user", "content": "."}]}`)); err != nil {
			return nil, err
		}
		s.model.before.Store(new(func(call llmtest.Call) error { return b.firstToken(ctx, call.Body) }))
		for i := range turns {
			if i == len(turns)-1 { // people take their time, and prompts hold the clock
				err = sleep(ctx, time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)))
			}
			turn, turnErr := s.turn(ctx, requests()[i])
			if err = errors.Join(err, turnErr); err != nil {
				return nil, err
			}
			turns[i] = append(turns[i], turn.took.Seconds())
		}
		s.model.before.Store(nil)
	}
	return []row{
		newRow("firsttoken.1", "First token, turn 1", "s", turns[0]...).faster(2),
		newRow("firsttoken.9", "First token, turn 9, sent at once", "s", turns[8]...),
		newRow("firsttoken.10", "First token, turn 10, sent in the next minute", "s", turns[9]...).faster(2),
	}, nil
}

func (b *bench) firstToken(ctx context.Context, sent []byte) error {
	var request struct {
		Model     string          `json:"model"`
		Messages  json.RawMessage `json:"messages"`
		Tools     json.RawMessage `json:"tools,omitempty"`
		MaxTokens int             `json:"max_tokens"`
	}
	if err := json.Unmarshal(sent, &request); err != nil {
		return err
	}
	request.Model, request.MaxTokens = b.model, 1
	body, _ := json.Marshal(request) // it came from JSON
	resp, err := postJSON(ctx, strings.TrimRight(b.modelURL, "/")+"/chat/completions", body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the real model answered %s: %.300s", resp.Status, reply)
	}
	return err
}
