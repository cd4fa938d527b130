package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"hone/llm"
	"hone/llm/internal/wire"
)

// event is one event of a stream, or a whole message from a gateway that does not stream.
type event struct {
	Type    string `json:"type"`
	Message struct {
		Usage usage `json:"usage"`
	} `json:"message"`
	Index int   `json:"index"`
	Block block `json:"content_block"`
	Delta struct {
		Text       string `json:"text"`
		JSON       string `json:"partial_json"`
		Thinking   string `json:"thinking"`
		Signature  string `json:"signature"`
		StopReason string `json:"stop_reason"`
	} `json:"delta"`
	Usage      usage   `json:"usage"`
	Content    []block `json:"content"`
	StopReason string  `json:"stop_reason"`
}

// usage is a running total, and an event may leave any count out.
type usage struct {
	Uncached *int `json:"input_tokens"`
	Read     *int `json:"cache_read_input_tokens"`
	Write    *int `json:"cache_creation_input_tokens"`
	Output   *int `json:"output_tokens"`
}

// update makes Input the whole prompt, of which input_tokens is only the uncached part.
func (u usage) update(old llm.Usage) llm.Usage {
	uncached := old.Input - old.CacheRead - old.CacheWrite
	read, write := *cmp.Or(u.Read, &old.CacheRead), *cmp.Or(u.Write, &old.CacheWrite)
	return llm.Usage{Input: *cmp.Or(u.Uncached, &uncached) + read + write, Output: *cmp.Or(u.Output, &old.Output), CacheRead: read, CacheWrite: write}
}

// reply gathers what a stream spreads over its events.
type reply struct {
	blocks []*partialBlock
	held   int // bytes in the blocks
	usage  llm.Usage
	reason string
	spoke  bool
}

type partialBlock struct {
	block
	index int
	body  []byte // a call's arguments, or the thinking
}

// read emits the reply in a response, and stops when emit returns false.
func (c *Client) read(ctx context.Context, resp *http.Response, emit func(llm.Chunk) bool) (err error) {
	var r reply
	defer func() {
		if failure, ok := errors.AsType[*llm.Error](err); ok {
			failure.Usage = r.usage
		}
	}()
	for e, err := range wire.Events[event](ctx, c.endpoint, resp) {
		if err = wire.Ended(err, r.reason != ""); err != nil {
			return err
		}
		text, alive := r.add(e)
		r.spoke = r.spoke || text != ""
		if alive && !emit(llm.Chunk{Text: text}) {
			return nil
		}
		if err := wire.Overfull(c.endpoint, len(r.blocks), r.held); err != nil {
			return err
		}
		if e.Type == "message_stop" && r.reason != "" {
			break
		}
	}
	return c.conclude(&r, emit)
}

// add returns the event's text, and whether it shows the model at work. A ping
// does not. Events and blocks of unknown types are to be expected.
func (r *reply) add(e event) (text string, alive bool) {
	r.usage = e.Usage.update(e.Message.Usage.update(r.usage))
	r.reason = cmp.Or(e.Delta.StopReason, e.StopReason, r.reason)
	switch e.Type {
	case "message":
		for _, b := range e.Content {
			r.blocks, text = append(r.blocks, &partialBlock{block: b}), text+b.Text
		}
		return text, text != ""
	case "content_block_start":
		r.blocks = append(r.blocks, &partialBlock{block: e.Block, index: e.Index})
		return e.Block.Text, e.Block.Text != "" || e.Block.Type != "text"
	case "content_block_delta":
		if i := slices.IndexFunc(r.blocks, func(b *partialBlock) bool { return b.index == e.Index }); i >= 0 {
			b := r.blocks[i]
			b.body = append(b.body, e.Delta.JSON+e.Delta.Thinking...)
			b.Signature += e.Delta.Signature
			r.held += len(e.Delta.JSON) + len(e.Delta.Thinking) + len(e.Delta.Signature)
		}
		return e.Delta.Text, e.Delta.Text+e.Delta.JSON+e.Delta.Thinking != ""
	}
	return "", false
}

func (c *Client) conclude(r *reply, emit func(llm.Chunk) bool) error {
	calls, truncated := r.calls(), r.reason == "max_tokens"
	switch r.reason {
	case "refusal":
		return wire.Filtered(c.endpoint, "the model declined to answer")
	case "model_context_window_exceeded":
		// Part of an answer is worth showing, but a step needs room made for it.
		if truncated = true; len(calls) > 0 || !r.spoke {
			return c.endpoint.Fail(llm.Overflow, "the window filled up before the reply was whole")
		}
	}
	for i := range calls {
		// After the limit, the arguments may stop anywhere.
		if !truncated && !emit(llm.Chunk{Call: &calls[i]}) {
			return nil
		}
	}
	emit(llm.Chunk{Finish: &llm.Finish{Usage: r.usage, Truncated: truncated}})
	return nil
}

// calls gives each call the thinking that came before it.
func (r *reply) calls() []llm.ToolCall {
	var calls []llm.ToolCall
	var thinking []block
	for _, b := range r.blocks {
		if b.Type == "thinking" && (len(b.body) > 0 || b.Thinking == nil) {
			b.Thinking = new(string(b.body))
		}
		switch {
		case b.thinks():
			thinking = append(thinking, b.block)
		case b.Type == "tool_use":
			call := llm.ToolCall{ID: b.ID, Name: b.Name, Args: cmp.Or(string(b.body), string(b.Input))}
			if len(thinking) > 0 {
				call.Thinking, _ = json.Marshal(thinking) // it was decoded from JSON
			}
			calls, thinking = append(calls, call), nil
		}
	}
	return calls
}
