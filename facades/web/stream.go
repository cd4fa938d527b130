package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"hone/core"
)

const (
	eventStream = "text/event-stream"
	// heartbeat keeps proxies from closing a quiet stream, and finds the clients that have gone.
	heartbeat  = 25 * time.Second
	writeLimit = time.Minute
)

// following says which events a stream has.
type following struct {
	Session string `query:"session" doc:"only this session's events, and those of background work"`
	After   int64  `query:"after" doc:"the last id seen; without one, the stream begins with the running turns"`
	LastID  int64  `header:"Last-Event-ID" doc:"the same, as a browser sends it"`
}

// follow passes on the events until ctx ends, or send or beat fails. Ready comes once it has caught up.
func (s *Server) follow(ctx context.Context, f following, send func(Event) error, beat func() error) error {
	pulse := time.NewTicker(heartbeat)
	defer pulse.Stop()
	s.events.forget()
	events, after, grown := s.events.since(cmp.Or(f.LastID, f.After))
	events = append(events, Event{after, core.Event{Kind: Ready}})
	for {
		for _, e := range events {
			if f.Session == "" || e.Session == "" || e.Session == f.Session {
				if err := send(e); err != nil {
					return err
				}
			}
		}
		select {
		case <-grown:
		case <-pulse.C:
			if err := beat(); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
		events, after, grown = s.events.since(after)
	}
}

// sse writes server-sent events.
type sse struct{ w *echo.Response }

func (s sse) write(format string, args ...any) error {
	if !s.w.Committed {
		s.w.Header().Set(echo.HeaderContentType, eventStream)
		s.w.Header().Set("X-Accel-Buffering", "no")
	}
	control := http.NewResponseController(s.w.Writer)
	_ = control.SetWriteDeadline(time.Now().Add(writeLimit)) // the write fails in the same way
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	if _, err := fmt.Fprintf(s.w, format, args...); err != nil {
		return err
	}
	return control.Flush()
}

func (s sse) beat() error { return s.write(":\n\n") }

// data writes one event. JSON has no line breaks, so no text can end it early.
func (s sse) data(head string, value any) error {
	text, err := json.Marshal(value)
	return cmp.Or(err, s.write("%sdata: %s\n\n", head, text))
}

func (s sse) event(e Event) error { return s.data(fmt.Sprintf("id: %d\n", e.ID), e) }

// whileWelcome ends a stream that would otherwise hold up the shutdown, or outlast the log-in that opened it.
func (s *Server) whileWelcome(ctx context.Context, c echo.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(s.closing, cancel)
	s.streams.Store(&cancel, CSRF(c))
	return ctx, func() { s.streams.Delete(&cancel); detach(); cancel() }
}

// endStreams ends those of a request's log-in.
func (s *Server) endStreams(c echo.Context) {
	for cancel, login := range s.streams.Range {
		if login != "" && login == CSRF(c) {
			(*cancel.(*context.CancelFunc))()
		}
	}
}

func (s *Server) streamEvents(c echo.Context, f following) error {
	ctx, cancel := s.whileWelcome(c.Request().Context(), c)
	defer cancel()
	out := sse{c.Response()}
	_ = s.follow(ctx, f, out.event, out.beat) // it fails when the client has gone
	return nil
}

var errEnded = errors.New("the turn has ended")

func (s *Server) streamChat(c echo.Context, in chatRequest) error {
	from, out := s.events.newest(), sse{c.Response()}
	turn, err := s.begin(in.Body, s.events.pin)
	if err != nil {
		return err
	}
	defer s.events.unpin(turn.Turn)
	_ = s.follow(c.Request().Context(), following{Session: turn.Session, After: from}, func(e Event) error {
		if e.Turn != turn.Turn {
			return nil
		}
		if err := out.event(e); err != nil || !e.ends() {
			return err
		}
		return errEnded
	}, out.beat)
	return nil
}
