package web

import (
	"context"
	"net/http"

	"hone/core"
	"hone/data"
)

type attachment struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

type message struct {
	Message     string       `json:"message,omitempty" doc:"may be empty only with an attachment; /<skill-name> before it forces a skill"`
	Session     string       `json:"session,omitempty" doc:"empty starts a new one"`
	Agent       string       `json:"agent,omitempty" doc:"who answers; the session's, or else the default one, unless given"`
	Attachments []attachment `json:"attachments,omitempty"`
	Attended    bool         `json:"attended,omitempty" doc:"the client will answer asking events; otherwise a call that needs consent is denied"`
	Incognito   bool         `json:"incognito,omitempty" doc:"keep nothing of the conversation; for POST /chat only"`
}

func (message) upload() {}

func (m message) input() core.Input {
	in := core.Input{Session: m.Session, Facade: "web", Scope: data.Scope{Agent: m.Agent}, Text: m.Message, Incognito: m.Incognito}
	in.Attended = m.Attended && !m.Incognito && !core.IsIncognito(m.Session)
	for _, file := range m.Attachments {
		in.Attachments = append(in.Attachments, core.Attachment{Name: file.Name, Data: file.Data})
	}
	return in
}

type receipt struct {
	Session string `json:"session"`
	Turn    int64  `json:"turn"`
}

type (
	chatRequest struct{ Body message }
	inSession   struct {
		Session string `path:"session"`
	}
	byID struct {
		ID int64 `path:"id"`
	}
	stopped struct {
		Stopped bool `json:"stopped" doc:"false if nothing was running"`
	}
	consent struct {
		Answer string `json:"answer" enum:"deny,once,always"`
	}
)

func (s *Server) chatRoutes() []route {
	return []route{
		op("POST /chat", "Send a message and wait for the answer; leaving stops the turn", func(ctx context.Context, in chatRequest) (core.Answer, error) {
			return s.Agent.Handle(ctx, in.Body.input(), func(core.Event) {})
		}),
		raw("POST /chat/stream", "Send a message and follow its turn as server-sent events; leaving does not stop it", eventStream, s.streamChat),
		op("POST /messages", "Send a message, and return as soon as it is stored", func(_ context.Context, in chatRequest) (receipt, error) {
			return s.begin(in.Body, func(int64) {})
		}),
		raw("GET /events", "Follow events as server-sent events, from where an earlier stream broke off", eventStream, s.streamEvents),
		socketRoute("GET /ws", "Follow events and send messages, stops and approvals over a WebSocket", s.socket),
		op("POST /sessions/{session}/stop", "Stop a session's turns", func(_ context.Context, in inSession) (result stopped, err error) {
			result.Stopped, err = s.Agent.Stop(in.Session)
			return result, err
		}),
		op("GET /approvals", "List the calls that wait for consent", func(_ context.Context, p data.Paging) (data.Page[Event], error) {
			return data.Slice(s.questions(), p), nil
		}),
		act("POST /approvals/{id}", "Allow or deny a call, by the id of its step", func(_ context.Context, in struct {
			byID
			Body consent
		}) error {
			return s.consent(in.ID, in.Body.Answer)
		}),
	}
}

// ErrIncognito says why an incognito conversation has no events.
var ErrIncognito = failf(http.StatusBadRequest, "events are kept for reconnecting, so for incognito use the terminal or POST /api/v1/chat")

// begin starts a turn that outlives its request, and returns once the message is on disk. Its events tell the rest.
func (s *Server) begin(m message, onAccept func(turn int64)) (receipt, error) {
	if m.Incognito || core.IsIncognito(m.Session) {
		return receipt{}, ErrIncognito
	}
	accepted, failed := make(chan receipt, 1), make(chan error, 1)
	s.busy.Go(func() {
		began := false
		_, err := s.Agent.Handle(s.life, m.input(), func(e core.Event) {
			if !began {
				began = true
				onAccept(e.Turn)
				accepted <- receipt{e.Session, e.Turn}
			}
		})
		if !began {
			failed <- err
		}
	})
	select {
	case r := <-accepted:
		return r, nil
	case err := <-failed:
		return receipt{}, err
	}
}

func (s *Server) consent(step int64, answer string) error {
	if !s.Agent.Consent(step, map[string]core.Consent{"once": core.AllowOnce, "always": core.AllowAlways}[answer]) {
		return failf(http.StatusNotFound, "step %d is not waiting: it has been answered, has expired or was stopped", step)
	}
	return nil
}
