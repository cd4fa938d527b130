package web

import (
	"context"
	"net/http"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/labstack/echo/v4"
)

// order is what a client sends over a WebSocket.
type order struct {
	Type string `json:"type" enum:"message,stop,approval"`
	Ref  string `json:"ref,omitempty"` // comes back in the reply
	message
	Step   int64  `json:"step,omitempty"`
	Answer string `json:"answer,omitempty" enum:"deny,once,always"`
}

// reply answers one order. Its kind is "done" or "problem".
type reply struct {
	Kind    string   `json:"kind"`
	Ref     string   `json:"ref,omitempty"`
	Session string   `json:"session,omitempty"`
	Turn    int64    `json:"turn,omitempty"`
	Problem *problem `json:"problem,omitempty"`
}

// handshake holds back the library's own answer to a bad request, which is plain text.
type handshake struct{ *echo.Response }

func (handshake) Write(text []byte) (int, error) { return len(text), nil }

func (h handshake) WriteHeader(status int) {
	if status == http.StatusSwitchingProtocols {
		h.Response.WriteHeader(status)
	}
}

// socketRoute makes a route that becomes a WebSocket.
func socketRoute[In any](spec, summary string, handle func(echo.Context, In) error) route {
	r := raw(spec, summary, "", handle)
	r.status = http.StatusSwitchingProtocols
	return r
}

// accept opens a WebSocket for messages of up to limit bytes.
func accept(c echo.Context, limit int64) (*websocket.Conn, error) {
	conn, err := websocket.Accept(handshake{c.Response()}, c.Request(), &websocket.AcceptOptions{InsecureSkipVerify: true}) // guard has checked the Origin
	if err != nil {
		return nil, failf(http.StatusBadRequest, "%v", err)
	}
	conn.SetReadLimit(limit)
	return conn, nil
}

func (s *Server) socket(c echo.Context, f following) error {
	if !c.IsWebSocket() {
		return failf(http.StatusUpgradeRequired, "this route is for a WebSocket; /api/v1/events has the same events")
	}
	s.busy.Add(1) // as the HTTP server forgets a connection that it has given up
	defer s.busy.Done()
	conn, err := accept(c, maxUpload)
	if err != nil {
		return err
	}
	ctx, cancel := s.whileWelcome(s.life, c)
	defer cancel()
	within := func(write func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, writeLimit)
		defer cancel()
		return write(ctx)
	}
	send := func(value any) error {
		return within(func(ctx context.Context) error { return wsjson.Write(ctx, conn, value) })
	}
	s.busy.Go(func() {
		defer cancel()
		for {
			if _, text, err := conn.Read(ctx); err != nil || send(s.obey(text, f.Session)) != nil {
				return
			}
		}
	})
	_ = s.follow(ctx, f, func(e Event) error { return send(e) }, func() error { return within(conn.Ping) })
	_ = conn.CloseNow() // the client reconnects, whatever the reason
	return nil
}

// obey carries out an order. One that names no session is for the socket's.
func (s *Server) obey(text []byte, session string) reply {
	o := order{message: message{Session: session}}
	var began receipt
	err := decode(text, &o)
	switch {
	case err != nil:
	case o.Type == "message":
		began, err = s.begin(o.message, func(int64) {})
	case o.Type == "stop":
		_, err = s.Agent.Stop(o.Session)
	case o.Answer == "":
		err = failf(http.StatusBadRequest, "answer is required")
	default:
		err = s.consent(o.Step, o.Answer)
	}
	if err != nil {
		return reply{Kind: "problem", Ref: o.Ref, Problem: new(s.describe(err))}
	}
	return reply{Kind: "done", Ref: o.Ref, Session: began.Session, Turn: began.Turn}
}
