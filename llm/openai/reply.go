package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"hone/llm"
	"hone/llm/internal/wire"
)

// event is a chunk of a stream, or a whole completion.
type event struct {
	Choices []struct {
		Delta        delta  `json:"delta"`
		Message      *delta `json:"message"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage usage `json:"usage"`
}

type usage struct {
	Input   int `json:"prompt_tokens"`
	Output  int `json:"completion_tokens"`
	Details struct {
		Read  int `json:"cached_tokens"`
		Write int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	Hits int `json:"prompt_cache_hit_tokens"` // DeepSeek's name for cached_tokens
}

// counted keeps the parts within the whole, or a cost could come out negative.
func (u usage) counted() llm.Usage {
	read := min(max(u.Details.Read, u.Hits), u.Input)
	return llm.Usage{Input: u.Input, Output: u.Output, CacheRead: read, CacheWrite: min(u.Details.Write, u.Input-read)}
}

type delta struct {
	Content content    `json:"content"`
	Refusal string     `json:"refusal"`
	Calls   []toolCall `json:"tool_calls"`
	// Reasoning is only ever a sign of life.
	Reasoning        any `json:"reasoning"`
	ReasoningContent any `json:"reasoning_content"`
}

func (d delta) reasons() bool {
	return (d.Reasoning != nil && d.Reasoning != "") || (d.ReasoningContent != nil && d.ReasoningContent != "") || d.Content.reasons
}

// content is a string or, from Mistral, an array of text and thinking parts.
type content struct {
	text    string
	reasons bool
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		if part.Type == "text" {
			c.text += part.Text
		} else {
			c.reasons = true
		}
	}
	return err
}

// arguments is JSON inside a string, though some servers send the object.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}

// read emits the reply in a response, and stops when emit returns false.
func (c *Client) read(ctx context.Context, resp *http.Response, emit func(llm.Chunk) bool) error {
	var r reply
	for e, err := range wire.Events[event](ctx, c.endpoint, resp) {
		if err = wire.Ended(err, r.reason != ""); err != nil {
			return err
		}
		if text, alive := r.add(e); alive && !emit(llm.Chunk{Text: text}) {
			return nil
		}
		if err := wire.Overfull(c.endpoint, len(r.calls), r.held); err != nil {
			return err
		}
	}
	switch r.reason {
	case "error":
		return c.endpoint.Fail(llm.Server, "it failed in mid-reply")
	case "content_filter":
		return wire.Filtered(c.endpoint, "its content filter stopped the reply")
	}
	r.conclude(emit)
	return nil
}

// reply gathers what a stream spreads over its events.
type reply struct {
	calls  []*partialCall
	held   int // bytes in the calls
	usage  usage
	reason string
}

type partialCall struct {
	llm.ToolCall
	index *int
	args  []byte
}

// add returns the event's text, and whether it shows the model at work.
func (r *reply) add(e event) (text string, alive bool) {
	if e.Usage != (usage{}) {
		r.usage = e.Usage // a running total, not an increment
	}
	if len(e.Choices) == 0 {
		return "", false
	}
	choice := e.Choices[0]
	d := choice.Delta
	r.reason = cmp.Or(choice.FinishReason, r.reason)
	if choice.Message != nil {
		d, r.reason = *choice.Message, cmp.Or(r.reason, "stop")
	}
	for _, fragment := range d.Calls {
		call := r.callFor(fragment)
		call.ID, call.Name = cmp.Or(call.ID, fragment.ID), cmp.Or(call.Name, fragment.Function.Name)
		r.held += len(fragment.Function.Arguments)
		call.args = append(call.args, fragment.Function.Arguments...)
		if len(fragment.Extra) > 0 && string(fragment.Extra) != "null" {
			call.Extra = fragment.Extra
		}
	}
	text = d.Content.text + d.Refusal
	return text, text != "" || len(d.Calls) > 0 || d.reasons()
}

// callFor finds the call that a fragment continues, or starts one. The index
// alone will not do: Gemini omits it, and others give every call index 0.
func (r *reply) callFor(f toolCall) *partialCall {
	for _, call := range slices.Backward(r.calls) {
		if f.Index != nil && call.index != nil && *f.Index != *call.index {
			continue
		}
		named := f.Function.Name != "" && call.Name != ""
		otherID := f.ID != "" && call.ID != "" && f.ID != call.ID
		if otherID && (named || f.Index == nil) {
			continue
		}
		// A name after whole arguments begins the next call.
		if named && json.Valid(call.args) && (f.Function.Arguments != "" || f.Function.Name != call.Name) {
			break
		}
		return call
	}
	call := &partialCall{index: f.Index}
	r.calls = append(r.calls, call)
	return call
}

// conclude emits the calls whatever the finish reason says, since many servers
// say "stop", but not after the token limit, which may have cut the arguments.
func (r *reply) conclude(emit func(llm.Chunk) bool) {
	truncated := r.reason == "length"
	for _, call := range r.calls {
		call.Args = string(call.args)
		if !truncated && (call.Name != "" || call.Args != "") && !emit(llm.Chunk{Call: &call.ToolCall}) {
			return
		}
	}
	emit(llm.Chunk{Finish: &llm.Finish{Usage: r.usage.counted(), Truncated: truncated}})
}
