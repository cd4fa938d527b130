// Package discordtest is a strict Discord, on loopback, for tests: the part of API v10 that a
// chat bot uses, written from Discord's documentation. It shares no code with the adapter.
package discordtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// What the fake knows: one bot, whose app has a creator, in one server.
const (
	Token   = "NzAw.fake.not-a-real-bot-token"
	BotID   = "700"
	BotRole = "701"
	Creator = "11"

	General       = "801" // a channel
	Thread        = "802" // in General
	PrivateThread = "803" // in General
	guild         = "800"
)

// The documentation leaves a route's limit to its headers. This one is in each channel.
const routeRequests, routeSeconds = 5, 5

type object = map[string]any

// Server is the fake.
type Server struct {
	URL string // to use in place of https://discord.com/api

	http   *httptest.Server
	second time.Duration

	mu        sync.Mutex
	lastID    uint64
	history   map[string][]object // by channel
	sent      []*Message
	files     map[string][]byte
	answers   map[string]object // by interaction
	commands  []string
	windows   map[string]*window
	breaches  []string
	intercept func(*http.Request) *Fault
	gateway
}

type window struct {
	ends time.Time
	used int
}

// Fault is an answer in place of the usual one.
type Fault struct {
	Status, Code int // with no Status, the connection is cut
	RetryAfter   time.Duration
	// After has the request take effect first.
	After bool
}

// Start runs a fake whose limits count in seconds of this length.
func Start(second time.Duration) *Server {
	s := &Server{second: second, history: map[string][]object{}, files: map[string][]byte{}, answers: map[string]object{}, windows: map[string]*window{}}
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) (any, *refusal){
		"GET /gateway":                             s.findGateway,
		"GET /users/@me":                           always(userOf(BotID)),
		"GET /applications/@me":                    s.application,
		"PUT /applications/" + BotID + "/commands": s.setCommands,
		"POST /users/@me/channels":                 openChannel,
		"GET /channels/{channel}":                  s.getChannel,
		"POST /channels/{channel}/typing":          always(nil),
		"GET /channels/{channel}/messages":         s.list,
		"POST /channels/{channel}/messages":        s.create,
		"PATCH /channels/{channel}/messages/{id}":  s.edit,
		"POST /interactions/{id}/{token}/callback": s.callback,
	} {
		mux.Handle(strings.Replace(pattern, " ", " /v10", 1), s.route(answer))
	}
	mux.HandleFunc("GET /gateway/", s.connect)
	mux.HandleFunc("GET /resume/", s.connect)
	mux.HandleFunc("GET /attachments/{id}", s.download)
	s.http = httptest.NewUnstartedServer(mux)
	defer s.http.Start() // once all that its handlers read is set
	s.URL = "http://" + s.http.Listener.Addr().String()
	return s
}

// Close ends the fake.
func (s *Server) Close() {
	s.Cut(0)
	s.http.Close()
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Intercept sees each request first, the gateway's too, and may block. Nil lets all through.
func (s *Server) Intercept(see func(*http.Request) *Fault) { s.locked(func() { s.intercept = see }) }

func (s *Server) fault(r *http.Request) *Fault {
	s.mu.Lock()
	see := s.intercept
	s.mu.Unlock()
	if see == nil {
		return nil
	}
	return see(r)
}

// Breaches lists the rules that the bot has broken.
func (s *Server) Breaches() (all []string) {
	s.locked(func() { all = slices.Clone(s.breaches) })
	return all
}

type refusal struct {
	status, code int
	message      string
}

func invalid(format string, args ...any) *refusal {
	return &refusal{http.StatusBadRequest, 50035, "Invalid Form Body: " + fmt.Sprintf(format, args...)}
}

func (s *Server) route(answer func(*http.Request) (any, *refusal)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		Body(r) // so that a request that is held ends with its sender
		var result any
		var refused *refusal
		fault := s.fault(r)
		switch {
		case r.Header.Get("Authorization") != "Bot "+Token:
			refused = &refusal{http.StatusUnauthorized, 0, "401: Unauthorized"}
		case fault == nil || fault.After:
			s.locked(func() {
				if wait := s.count(w.Header(), r); wait > 0 {
					fault = &Fault{Status: http.StatusTooManyRequests, RetryAfter: wait}
				} else if result, refused = answer(r); !strings.HasPrefix(r.UserAgent(), "DiscordBot (") {
					refused = &refusal{http.StatusForbidden, 0, "no User-Agent of a bot"}
				}
				if refused != nil {
					s.breaches = append(s.breaches, r.Pattern+": "+refused.message)
				}
				result = raw(result)
			})
		}
		reply(w, result, refused, fault)
	}
}

// Body reads a request's body, and leaves it to be read again.
func Body(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	return string(body)
}

func raw(value any) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

func reply(w http.ResponseWriter, result any, refused *refusal, fault *Fault) {
	status := http.StatusOK
	switch {
	case fault != nil && fault.Status == 0:
		panic(http.ErrAbortHandler)
	case fault != nil:
		status, result = fault.Status, object{"code": fault.Code, "message": http.StatusText(fault.Status), "retry_after": fault.RetryAfter.Seconds()}
	case refused != nil:
		status, result = refused.status, object{"code": refused.code, "message": refused.message}
	case string(raw(result)) == "null":
		w.WriteHeader(http.StatusNoContent)
		return
	}
	w.WriteHeader(status)
	_, _ = w.Write(raw(result))
}

// count applies a route's limit, and returns the wait for a request that is over it.
func (s *Server) count(header http.Header, r *http.Request) time.Duration {
	if r.PathValue("channel") == "" {
		return 0
	}
	key, now := r.Pattern+r.PathValue("channel"), time.Now()
	if s.windows[key] == nil || now.After(s.windows[key].ends) {
		s.windows[key] = &window{ends: now.Add(routeSeconds * s.second)}
	}
	w := s.windows[key]
	w.used++
	wait := w.ends.Sub(now).Truncate(time.Millisecond) + 2*time.Millisecond
	header.Set("X-RateLimit-Remaining", strconv.Itoa(max(routeRequests-w.used, 0)))
	header.Set("X-RateLimit-Reset-After", fmt.Sprintf("%.3f", wait.Seconds()))
	if w.used <= routeRequests {
		return 0
	}
	return wait
}

// newID is a snowflake.
func (s *Server) newID() string {
	s.lastID = max(s.lastID+1, uint64(time.Now().UnixMilli()-1420070400000)<<22)
	return strconv.FormatUint(s.lastID, 10)
}

func userOf(id string) object {
	if id == BotID {
		return object{"id": id, "username": "hone", "global_name": nil, "bot": true}
	}
	return object{"id": id, "username": "user" + id, "global_name": "Person " + id}
}

// With names the private channel with a person. It is not their id.
func With(person string) string { return "9000" + person }

func isPrivate(channel string) bool { return strings.HasPrefix(channel, With("")) }

func always(result any) func(*http.Request) (any, *refusal) {
	return func(*http.Request) (any, *refusal) { return result, nil }
}

func (s *Server) findGateway(*http.Request) (any, *refusal) {
	return object{"url": s.socket("/gateway")}, nil
}

func (s *Server) getChannel(r *http.Request) (any, *refusal) {
	return s.channel(r.PathValue("channel")), nil
}

func (s *Server) application(*http.Request) (any, *refusal) {
	return object{"id": BotID, "owner": userOf(Creator), "flags": map[bool]int{true: 1 << 19}[s.mayRead]}, nil
}

func openChannel(r *http.Request) (any, *refusal) {
	var asked struct {
		Person string `json:"recipient_id"`
	}
	_ = json.NewDecoder(r.Body).Decode(&asked)
	if _, err := strconv.ParseUint(asked.Person, 10, 64); err != nil {
		return nil, invalid("recipient_id is no snowflake")
	}
	return object{"id": With(asked.Person), "type": 1}, nil
}

func (s *Server) channel(id string) object {
	c := object{"id": id, "guild_id": guild, "type": 0, "name": "general", "last_message_id": nil}
	if kind := map[string]int{Thread: 11, PrivateThread: 12}[id]; kind != 0 {
		c["type"], c["name"], c["parent_id"] = kind, "plans", General
	}
	if all := s.history[id]; len(all) > 0 {
		c["last_message_id"] = all[len(all)-1]["id"]
	}
	return c
}

func (s *Server) download(w http.ResponseWriter, r *http.Request) {
	s.locked(func() {
		if r.Header.Get("Authorization") != "" {
			s.breaches = append(s.breaches, "the token went to the host of attachments")
		}
		_, _ = w.Write(s.files[r.PathValue("id")])
	})
}
