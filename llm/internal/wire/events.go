package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"hone/llm"
)

// Events decodes each server-sent event of a response, or a body that is one
// JSON value. Its last item is always an error, since only the reader knows
// whether the reply was whole by then: Ended tells the end from a failure.
func Events[T any](ctx context.Context, e llm.Endpoint, resp *http.Response) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		events := newDecoder(resp)
		for events.Next() {
			data := bytes.TrimSpace(events.Event().Data)
			if string(data) == "[DONE]" {
				break
			}
			if len(data) == 0 {
				continue
			}
			var event T
			err := e.Unmarshal(data, &event)
			if llm.KindOf(err) == llm.Cut {
				if !events.Next() {
					break // half an event is where the stream broke off
				}
				err = e.Fail(llm.Cut, "a garbled event")
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
		yield(none, ended{e.Broken(ctx, events.Err())})
	}
}

type ended struct{ error }

// Ended takes the last item of Events. Once the reply is whole, a break costs
// only what follows it, and the result is nil.
func Ended(err error, whole bool) error {
	end, ok := errors.AsType[ended](err)
	switch {
	case !ok:
		return err
	case whole:
		return nil
	}
	return end.error
}

// Overfull fails a reply once its parts, which are kept until it ends, are too many or hold too many bytes.
func Overfull(e llm.Endpoint, parts, bytes int) error {
	if parts <= llm.MaxReplyParts && bytes <= 2*llm.MaxReplyBytes { // thinking is kept too
		return nil
	}
	return e.Fail(llm.TooLong, fmt.Sprintf("over %d calls or %d MiB", llm.MaxReplyParts, llm.MaxReplyBytes>>20))
}

// Filtered is the failure of a reply that the provider stopped for its content.
func Filtered(e llm.Endpoint, message string) *llm.Error {
	failure := e.Fail(llm.BadRequest, message)
	failure.Advice = "Reword the request, or choose another model with `hone model`"
	return failure
}

// newDecoder goes by the body's first byte, since servers that ignore
// stream:true cannot be trusted with the content type either.
func newDecoder(resp *http.Response) ssestream.Decoder {
	body := bufio.NewReader(resp.Body)
	for {
		first, err := body.Peek(1)
		switch {
		case err != nil:
			return &wholeBody{err: err}
		case bytes.ContainsAny(first, "{[<"):
			return &wholeBody{body: body}
		case bytes.ContainsAny(first, " \t\r\n"):
			_, _ = body.Discard(1) // cannot fail after Peek
		default:
			// The decoder drops a last event that no blank line follows.
			padded := io.MultiReader(body, strings.NewReader("\n\n"))
			return ssestream.NewDecoder(&http.Response{Body: io.NopCloser(padded)})
		}
	}
}

// wholeBody presents a response that is not a stream as a single event.
type wholeBody struct {
	body io.Reader
	data []byte
	err  error
}

func (w *wholeBody) Next() bool {
	if w.body == nil {
		return false
	}
	w.data, w.err = io.ReadAll(w.body)
	w.body = nil
	return w.err == nil
}

func (w *wholeBody) Event() ssestream.Event { return ssestream.Event{Data: w.data} }
func (w *wholeBody) Err() error             { return w.err }
func (w *wholeBody) Close() error           { return nil }
