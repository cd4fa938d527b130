package realtime

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"hone/llm"
)

const (
	maxFrame  = 16 << 20
	patience  = 20 * time.Second // for the setup, a write or a pong
	pingEvery = 15 * time.Second
)

// object is JSON on its way out.
type object = map[string]any

// socket is what the WebSocket adapters share. Next does the reading, so a slow caller slows the provider down.
type socket struct {
	endpoint llm.Endpoint
	conn     *websocket.Conn
	ctx      context.Context
	end      context.CancelCauseFunc
	handle   func(frame []byte) error // runs under mu; an error ends the session

	mu      sync.Mutex // guards the adapter's state, and keeps its frames in order
	ready   bool       // the provider has accepted the setup
	pending []Event    // touched only by the goroutine that reads
}

// open connects, sends the setup, and reads until handle finds it accepted.
func (s *socket) open(ctx context.Context, path string, query url.Values, setup object) (err error) {
	s.ctx, s.end = context.WithCancelCause(ctx)
	defer time.AfterFunc(patience, func() { _ = s.fail(s.endpoint.Fail(llm.Stalled, "")) }).Stop()
	if s.conn, err = s.endpoint.Dial(s.ctx, path, query); err != nil {
		return s.fail(err)
	}
	context.AfterFunc(s.ctx, func() { _ = s.conn.CloseNow() })
	s.conn.SetReadLimit(maxFrame)
	_ = s.send(setup) // reading tells why it failed
	for !s.ready && err == nil {
		err = s.read()
	}
	go s.ping()
	return err
}

// ping notices a connection that has died without a word, as when a laptop changes networks.
func (s *socket) ping() {
	for tick := time.Tick(pingEvery); ; {
		select {
		case <-s.ctx.Done():
			return
		case <-tick:
			ctx, cancel := context.WithTimeout(s.ctx, patience)
			if err := s.conn.Ping(ctx); errors.Is(err, context.DeadlineExceeded) {
				_ = s.fail(s.endpoint.Fail(llm.Stalled, ""))
			}
			cancel()
		}
	}
}

// fail ends the session, and returns the first reason that it was given.
func (s *socket) fail(err error) error {
	s.end(Advise(err, "voice_model and voice_name"))
	return context.Cause(s.ctx)
}

func (s *socket) read() error {
	_, frame, err := s.conn.Read(s.ctx)
	if err != nil {
		return s.fail(s.closed(err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.handle(frame); err != nil {
		return s.fail(err)
	}
	return nil
}

// closed explains the end of a connection. Gemini reports every error this way, in words alone.
func (s *socket) closed(err error) error {
	closing, _ := errors.AsType[websocket.CloseError](err)
	kind, reason := llm.Cut, strings.ToLower(closing.Reason)
	switch refused := !s.ready && closing.Code == websocket.StatusPolicyViolation; {
	case strings.Contains(reason, "api key"):
		kind = llm.Auth
	case strings.Contains(reason, "quota"):
		kind = llm.RateLimited
	case refused && strings.Contains(reason, "is not found"):
		kind = llm.NotFound
	case refused, closing.Code == websocket.StatusInvalidFramePayloadData:
		kind = llm.BadRequest
	}
	return s.endpoint.Fail(kind, closing.Reason)
}

func (s *socket) send(frame object) error {
	data, err := json.Marshal(frame)
	if err != nil {
		return s.fail(s.endpoint.Fail(llm.BadRequest, err.Error()))
	}
	ctx, cancel := context.WithTimeout(s.ctx, patience) // running out closes the connection
	defer cancel()
	return s.conn.Write(ctx, websocket.MessageText, data)
}

func (s *socket) emit(e Event) { s.pending = append(s.pending, e) }

func (s *socket) used(model string, usage llm.Usage) {
	if usage != (llm.Usage{}) {
		s.emit(Event{Kind: Used, Attempt: llm.Attempt{Model: s.endpoint.Provider + "/" + model, Usage: usage}})
	}
}

// Next implements Session.
func (s *socket) Next() (Event, error) {
	for len(s.pending) == 0 {
		if s.ctx.Err() != nil {
			return Event{}, context.Cause(s.ctx)
		}
		_ = s.read() // a failure ends s.ctx, and comes after the events of its frame
	}
	event := s.pending[0]
	s.pending = s.pending[1:]
	return event, nil
}

// Close implements Session.
func (s *socket) Close() error {
	s.end(nil)
	return nil
}
