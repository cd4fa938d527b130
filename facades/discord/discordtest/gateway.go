package discordtest

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	heartbeatSeconds = 41

	guildsIntent, guildMessagesIntent, directIntent, directReactionsIntent, contentIntent = 1 << 0, 1 << 9, 1 << 12, 1 << 13, 1 << 15
)

// gateway has one session at a time.
type gateway struct {
	conn    *websocket.Conn
	session string
	intents int
	events  []object // of the session, for a resume
	mayRead bool     // the app has the Message Content intent
	deaf    bool     // the connection carries nothing any more
	refusal websocket.StatusCode
	greeted []string

	said, read int            // how much people have done, and how much of it the bot has dealt with
	probed     int            // what the session's last probe stands for
	probes     map[string]int // by channel
}

func (s *Server) socket(path string) string {
	return "ws" + strings.TrimPrefix(s.URL, "http") + path
}

// AllowContent switches the app's Message Content intent on.
func (s *Server) AllowContent() { s.locked(func() { s.mayRead = true }) }

// Refuse closes with a code whenever the bot identifies.
func (s *Server) Refuse(code int) { s.locked(func() { s.refusal = websocket.StatusCode(code) }) }

// Deafen makes the connection one of those that die without closing.
func (s *Server) Deafen() { s.locked(func() { s.deaf = true }) }

// Cut ends the connection with a close code, or with none for 0. After 4009 its session is gone.
func (s *Server) Cut(code int) {
	var conn *websocket.Conn
	s.locked(func() {
		if conn, s.conn = s.conn, nil; code == 4009 {
			s.session = ""
		}
	})
	if conn != nil && code == 0 {
		_ = conn.CloseNow()
	} else if conn != nil {
		_ = conn.Close(websocket.StatusCode(code), "")
	}
}

// Expire forgets the session without a word.
func (s *Server) Expire() { s.locked(func() { s.session = "" }) }

// Connected reports whether events reach the bot.
func (s *Server) Connected() (is bool) {
	s.locked(func() { is = s.conn != nil })
	return is
}

// Greetings lists how the bot began each connection: "identify", or "resume" and the path.
func (s *Server) Greetings() (all []string) {
	s.locked(func() { all = slices.Clone(s.greeted) })
	return all
}

// Drained reports whether the bot has dealt with all that people did. The gateway has no acknowledgement,
// so the bot is put into another server, whose history it reads once it has come that far.
func (s *Server) Drained() (is bool) {
	s.locked(func() {
		if is = s.read == s.said; is || s.conn == nil || s.probed == s.said {
			return
		}
		id := s.newID()
		s.probed, s.probes[id] = s.said, s.said
		s.dispatch(guildsIntent, "GUILD_CREATE", object{"id": id, "channels": []object{{"id": id, "type": 0, "last_message_id": id}}})
	})
	return is
}

func (s *Server) connect(w http.ResponseWriter, r *http.Request) {
	if s.fault(r) != nil {
		panic(http.ErrAbortHandler)
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(4096)
	write(conn, object{"op": 10, "d": object{"heartbeat_interval": (heartbeatSeconds * s.second).Milliseconds()}})
	var code websocket.StatusCode
	if r.FormValue("v") != "10" || r.FormValue("encoding") != "json" {
		code = 4012
	}
	for code == 0 && err == nil {
		var sent struct {
			Op int
			D  json.RawMessage
		}
		if err = wsjson.Read(r.Context(), conn, &sent); err == nil {
			s.locked(func() { code = s.receive(conn, r.URL.Path, sent.Op, sent.D) })
		}
	}
	s.locked(func() {
		if s.conn == conn {
			s.conn = nil
		}
		if closed := websocket.CloseStatus(err); closed == 1000 || closed == 1001 {
			s.session = ""
		}
	})
	if code != 0 {
		_ = conn.Close(code, "")
	}
}

func write(conn *websocket.Conn, payload object) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_ = wsjson.Write(ctx, conn, payload)
}

// receive answers a payload, or returns the code to close with.
func (s *Server) receive(conn *websocket.Conn, path string, op int, data json.RawMessage) websocket.StatusCode {
	var d struct {
		Token        string
		Session      string `json:"session_id"`
		Intents, Seq int
		Properties   struct{ OS string }
	}
	if op == 1 {
		if !s.deaf || s.conn != conn {
			write(conn, object{"op": 11})
		}
		return 0
	}
	s.greeted = append(s.greeted, map[int]string{2: "identify", 6: "resume " + path}[op])
	switch err := json.Unmarshal(data, &d); {
	case op != 2 && op != 6:
		return 4001
	case err != nil, op == 2 && d.Properties.OS == "":
		return 4002
	case d.Token != Token:
		return 4004
	case s.conn == conn:
		return 4005
	case s.refusal != 0:
		return s.refusal
	case d.Intents&contentIntent != 0 && !s.mayRead:
		return 4014
	case op == 2:
		s.identify(conn, d.Intents)
	case d.Session != s.session:
		write(conn, object{"op": 9, "d": false})
	case d.Seq > len(s.events):
		return 4007
	default:
		s.conn, s.deaf = conn, false
		for _, missed := range s.events[d.Seq:] {
			write(conn, missed)
		}
		s.dispatch(0, "RESUMED", nil)
	}
	return 0
}

func (s *Server) identify(conn *websocket.Conn, intents int) {
	s.conn, s.deaf, s.session, s.intents, s.events, s.probed, s.probes = conn, false, s.newID(), intents, nil, -1, map[string]int{}
	s.dispatch(0, "READY", object{"session_id": s.session, "resume_gateway_url": s.socket("/resume"), "user": userOf(BotID)})
	s.dispatch(guildsIntent, "GUILD_CREATE", object{
		"id": guild, "channels": []object{s.channel(General)}, "threads": []object{s.channel(Thread), s.channel(PrivateThread)},
		"roles": []object{{"id": guild}, {"id": BotRole, "tags": object{"bot_id": BotID}}},
	})
}

// dispatch sends an event, if there is a session with the intent for it.
func (s *Server) dispatch(intent int, kind string, data object) {
	if s.session == "" || s.intents&intent != intent {
		return
	}
	event := object{"op": 0, "t": kind, "s": len(s.events) + 1, "d": raw(data)}
	if s.events = append(s.events, event); s.conn != nil && !s.deaf {
		write(s.conn, event)
	}
}

// announce sends a message's event.
func (s *Server) announce(kind string, m object) {
	m, intent := s.visible(m, s.intents&contentIntent != 0), directIntent
	if !isPrivate(m["channel_id"].(string)) {
		m["guild_id"], intent = guild, guildMessagesIntent
	}
	s.dispatch(intent, kind, m)
}

// visible copies a message, without what takes the Message Content intent to see.
func (s *Server) visible(m object, mayRead bool) object {
	m = maps.Clone(m)
	isBot := func(user object) bool { return user["id"] == BotID }
	mentions, _ := m["mentions"].([]object)
	if !mayRead && !isPrivate(m["channel_id"].(string)) && !isBot(m["author"].(object)) && !slices.ContainsFunc(mentions, isBot) {
		m["content"], m["attachments"] = "", []object{}
	}
	if replied, has := m["referenced_message"].(object); has {
		m["referenced_message"] = s.visible(replied, mayRead)
	}
	return m
}

// list gives the messages that follow one, the newest first.
func (s *Server) list(r *http.Request) (any, *refusal) {
	s.read = max(s.read, s.probes[r.PathValue("channel")])
	after, err := strconv.ParseUint(r.FormValue("after"), 10, 64)
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	if err != nil || limit < 1 || limit > 100 {
		return nil, invalid("after or limit")
	}
	page := []object{}
	for _, m := range s.history[r.PathValue("channel")] {
		if id, _ := strconv.ParseUint(m["id"].(string), 10, 64); id > after && len(page) < limit {
			page = append(page, s.visible(m, s.mayRead))
		}
	}
	slices.Reverse(page)
	return page, nil
}
