package llm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ErrReasoning is the Err of an Attempt that stands for no call. It voids
// streamed text that a closing tag has shown to be reasoning; the answer and
// the call's own Attempt follow. Leave it out of counts of calls and failures.
var ErrReasoning = errors.New("the text so far was the model's reasoning")

// MaxReplyParts bounds the calls and other blocks of one reply.
const MaxReplyParts = 1000

// call is one request to one link.
type call struct {
	link *link
	req  Request
	emit func(Chunk) error

	filter  reasoningFilter
	holding bool // text waits in the filter, in case it proves to be reasoning
	shown   bool // text has been emitted, and not voided
	unseen  bool // the provider kept something out of the text
	size    int
	calls   []ToolCall
	finish  Finish
}

func newCall(l *link, req Request, emit func(Chunk) error) *call {
	return &call{
		link: l, req: req, emit: emit,
		filter:  reasoningFilter{wantsJSON: req.Format != nil},
		holding: l.thinksUnseen.Load(),
	}
}

// run makes the call and reports it with an Attempt, however it ends.
func (c *call) run(ctx context.Context) error {
	start := time.Now()
	err := c.receive(ctx)
	if err == nil {
		err = c.conclude()
	}
	if errors.Is(err, errStopped) {
		return err
	}
	attempt := Attempt{Model: c.link.Name, Usage: c.finish.Usage, Duration: time.Since(start), Err: err}
	if attempt.Usage == (Usage{}) && c.size > 0 { // or the call would pass for free
		attempt.Estimated, attempt.Usage = true, Usage{Input: c.req.estimate(), Output: (c.size + 2) / 3}
	}
	if stopped := c.emit(Chunk{Attempt: &attempt}); stopped != nil {
		return stopped
	}
	if err != nil {
		return err
	}
	return c.emit(Chunk{Finish: &c.finish})
}

// receive reads the provider's stream up to its Finish.
func (c *call) receive(ctx context.Context) error {
	watched, cancel := context.WithCancel(ctx)
	defer cancel()
	stall := time.AfterFunc(StallTimeout, cancel)
	defer stall.Stop()

	var failure error = c.fail(Cut, "")
	for chunk, err := range c.link.Model.Stream(watched, c.req) {
		stall.Stop() // time spent by our reader is not the provider's silence
		if err != nil {
			if billed, ok := errors.AsType[*Error](err); ok {
				c.finish.Usage = billed.Usage
			}
			failure = c.named(err)
			break
		}
		if chunk.Finish != nil {
			c.finish = *chunk.Finish
			return nil
		}
		if err := c.take(chunk); err != nil {
			return err
		}
		if ctx.Err() != nil {
			break
		}
		stall.Reset(StallTimeout)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case watched.Err() != nil:
		return c.fail(Stalled, "silent for "+StallTimeout.String())
	}
	return failure
}

func (c *call) take(chunk Chunk) error {
	c.size += len(chunk.Text)
	if chunk.Call != nil {
		c.size += len(chunk.Call.Name) + len(chunk.Call.Args)
	}
	switch {
	case c.size > MaxReplyBytes:
		return c.fail(TooLong, fmt.Sprintf("over %d MiB", MaxReplyBytes>>20))
	case len(c.calls) > MaxReplyParts:
		return c.fail(TooLong, fmt.Sprintf("over %d calls", MaxReplyParts))
	case chunk.Call != nil:
		c.calls = append(c.calls, *chunk.Call)
		return nil
	case chunk.Text == "":
		// A server that sets reasoning apart leaves none in the text.
		c.unseen = true
		c.holding = c.holding && c.size > 0
		return nil
	}
	c.filter.write(chunk.Text)
	return c.show()
}

// show emits what the filter has cleared.
func (c *call) show() error {
	if c.filter.takeRetraction() {
		c.link.thinksUnseen.Store(true)
		if c.shown {
			c.shown = false
			if err := c.emit(Chunk{Attempt: &Attempt{Model: c.link.Name, Err: ErrReasoning}}); err != nil {
				return err
			}
		}
	}
	if c.holding && !c.filter.reasoned {
		return nil
	}
	text := c.filter.takeText()
	if text == "" {
		return nil
	}
	c.shown = true
	return c.emit(Chunk{Text: text})
}

// conclude emits the rest of a reply that arrived whole.
func (c *call) conclude() error {
	c.filter.close()
	if c.holding && !c.filter.reasoned {
		if c.finish.Truncated && c.req.MaxTokens > 0 {
			// The limit came before the closing tag that this model writes.
			c.unseen = true
			return c.fail(Empty, "it reached the token limit while reasoning")
		}
		c.link.thinksUnseen.Store(false)
	}
	c.holding = false
	if err := c.show(); err != nil {
		return err
	}
	if c.finish.Truncated {
		c.calls = nil // their arguments may stop anywhere
	}
	if !c.filter.answered && len(c.calls) == 0 {
		return c.fail(Empty, c.whyEmpty())
	}
	return c.emitCalls()
}

func (c *call) emitCalls() error {
	for i := range c.calls {
		tool := &c.calls[i]
		if tool.ID == "" || slices.ContainsFunc(c.calls[:i], func(t ToolCall) bool { return t.ID == tool.ID }) {
			tool.ID = rand.Text()[:9] // the one length that Mistral's templates take
		}
		if strings.TrimSpace(tool.Args) == "" {
			tool.Args = "{}"
		}
		if err := c.emit(Chunk{Call: tool}); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) whyEmpty() string {
	switch {
	case c.finish.Truncated:
		return "it reached the token limit first"
	case c.reasoned():
		return "it wrote only reasoning"
	}
	return ""
}

func (c *call) reasoned() bool { return c.unseen || c.filter.reasoned }

func (c *call) fail(kind Kind, message string) *Error {
	return &Error{Kind: kind, Model: c.link.Name, Message: message}
}

// named makes sure that an error says which link it came from.
func (c *call) named(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok && failure.Model != "" {
		return err
	}
	return fmt.Errorf("%s: %w", c.link.Name, err)
}
