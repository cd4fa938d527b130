package slacktest

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// ackSeconds is how long Slack waits for an acknowledgement before it sends an event again.
const ackSeconds = 3

type socketState struct {
	tickets  map[string]bool
	socket   *websocket.Conn
	pending  []*envelope
	notices  []string
	connects int
}

// envelope waits for its acknowledgement. A press or command that has none is not sent again, except to a new connection, as its person would.
type envelope struct {
	id, kind string
	payload  object
	attempts int
	sent     time.Time
}

func (s *Server) openSocket(url.Values) (object, string) {
	ticket := s.stamp()
	s.tickets[ticket] = true
	return object{"url": "ws" + strings.TrimPrefix(s.web.URL, "http") + "/link?ticket=" + ticket}, ""
}

func write(socket *websocket.Conn, frame object) {
	text, _ := json.Marshal(frame)
	_ = socket.Write(context.Background(), websocket.MessageText, text) // the reader meets the same failure
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	valid := s.tickets[r.FormValue("ticket")]
	delete(s.tickets, r.FormValue("ticket"))
	s.mu.Unlock()
	if !valid {
		http.Error(w, "invalid ticket", http.StatusUnauthorized)
		return
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{OnPingReceived: func(context.Context, []byte) bool {
		defer s.lock()()
		return s.socket != nil
	}})
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	write(socket, object{"type": "hello", "num_connections": 1, "connection_info": object{"app_id": "A1"}})
	s.mu.Lock()
	s.socket, s.connects = socket, s.connects+1
	for _, e := range s.pending {
		e.sent = time.Time{}
	}
	s.mu.Unlock()
	ctx, closed := context.WithCancel(context.Background())
	go s.readAcks(socket, closed)
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		for _, frame := range s.due(socket) {
			write(socket, frame)
		}
	}
}

func (s *Server) due(socket *websocket.Conn) (frames []object) {
	defer s.lock()()
	for _, e := range s.pending {
		if again := e.kind == "events_api" && e.attempts <= 3 && time.Since(e.sent) > ackSeconds*s.second; socket == s.socket && (e.sent.IsZero() || again) {
			frames = append(frames, object{"envelope_id": e.id, "type": e.kind, "payload": e.payload, "retry_attempt": e.attempts, "accepts_response_payload": e.kind == "slash_commands"})
			e.attempts, e.sent = e.attempts+1, time.Now()
		}
	}
	return frames
}

func (s *Server) readAcks(socket *websocket.Conn, closed func()) {
	defer closed()
	for {
		_, frame, err := socket.Read(context.Background())
		var ack struct {
			ID      string `json:"envelope_id"`
			Payload struct{ Text string }
		}
		if err != nil || json.Unmarshal(frame, &ack) != nil {
			return
		}
		s.mu.Lock()
		if s.pending = slices.DeleteFunc(s.pending, func(e *envelope) bool { return e.id == ack.ID }); ack.Payload.Text != "" {
			s.notices = append(s.notices, ack.Payload.Text)
		}
		s.mu.Unlock()
	}
}

func (s *Server) queue(kind string, payload object) {
	s.pending = append(s.pending, &envelope{id: s.stamp(), kind: kind, payload: payload})
}

func (s *Server) announce(event object) {
	event["event_ts"] = s.stamp()
	s.queue("events_api", object{"type": "event_callback", "event_id": "Ev" + s.stamp(), "event": event})
}

// Say posts a person's message: in their direct messages, unless it has a Channel.
func (s *Server) Say(m Message) Message {
	defer s.lock()()
	if m.Channel == "" {
		m.Channel = Direct(m.User)
	}
	if m.File != nil {
		m.File.User = cmp.Or(m.File.User, m.User)
		s.keep(m.File)
	}
	s.add(&m)
	return m
}

// Edit changes a person's message. With the same text, it is Slack adding a link's preview.
func (s *Server) Edit(m Message, text string) {
	defer s.lock()()
	m.Text = text
	s.change(s.find(m.Channel, m.TS), m)
}

// Command types /hone and a text.
func (s *Server) Command(user, channel, text string) {
	defer s.lock()()
	s.queue("slash_commands", object{"command": "/hone", "text": text, "user_id": user, "channel_id": channel, "trigger_id": s.stamp()})
}

// Press presses a button of a message.
func (s *Server) Press(user string, under Message, value string) {
	defer s.lock()()
	s.queue("interactive", object{
		"type": "block_actions", "user": object{"id": user}, "channel": object{"id": under.Channel}, "message": s.wire(&under),
		"actions": []object{{"type": "button", "value": value, "action_ts": s.stamp()}},
	})
}

// React adds an emoji to a message, or takes it away.
func (s *Server) React(user string, to Message, name string, add bool) {
	defer s.lock()()
	s.announce(object{
		"type": map[bool]string{true: "reaction_added", false: "reaction_removed"}[add], "user": user, "reaction": name,
		"item_user": to.User, "item": object{"type": "message", "channel": to.Channel, "ts": to.TS},
	})
}

// Unacknowledged counts the envelopes that wait.
func (s *Server) Unacknowledged() int {
	defer s.lock()()
	return len(s.pending)
}

// Notices are the texts that came with acknowledgements.
func (s *Server) Notices() []string {
	defer s.lock()()
	return slices.Clone(s.notices)
}

// Connections counts those that there have been.
func (s *Server) Connections() int {
	defer s.lock()()
	return s.connects
}

// GiveUp drops the envelopes that wait, as Slack does after five minutes.
func (s *Server) GiveUp() {
	defer s.lock()()
	s.pending = nil
}

// Dismiss asks the app for a new connection, and sends nothing more on the old one.
func (s *Server) Dismiss(reason string) {
	defer s.lock()()
	write(s.socket, object{"type": "disconnect", "reason": reason})
	s.socket = nil
}

// Deafen leaves the connection open, and sends nothing more on it, not even a pong.
func (s *Server) Deafen() {
	defer s.lock()()
	s.socket = nil
}

// Cut ends the connection without a word.
func (s *Server) Cut() {
	defer s.lock()()
	if s.socket != nil {
		_ = s.socket.CloseNow()
		s.socket = nil
	}
}
