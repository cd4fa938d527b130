// Package slacktest is a strict Slack for tests: the Web API and Socket Mode, as Slack's reference and
// its Node SDK describe them. It enforces their tokens, scopes, sizes and rates, and shares no code with the adapter.
package slacktest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// The app's tokens, and its bot's user id.
const (
	Token    = "xoxb-1-2-fakefakefakefake"
	AppToken = "xapp-1-A1-3-fakefakefakefake"
	Bot      = "UBOT"
)

type object = map[string]any

// Call is one request to the Web API.
type Call struct {
	Method string
	Params url.Values
	At     time.Time
}

// Fault replaces an answer: with an error in a 200, a 429, or else a cut connection.
type Fault struct {
	Error      string
	RetryAfter int
}

// Server is a workspace with one app.
type Server struct {
	URL string // of the Web API

	web    *httptest.Server
	second time.Duration

	mu        sync.Mutex
	scopes    []string
	intercept func(Call) *Fault
	calls     []Call
	breaches  []string
	rates     map[string]*rate.Limiter
	clock     int64 // the last stamp, in microseconds
	channels  map[string][]*Message
	files     map[string]*File
	socketState
}

// Start returns a server whose limits count in the given second, for an app with these scopes.
func Start(second time.Duration, scopes []string) *Server {
	s := &Server{second: second, scopes: scopes, rates: map[string]*rate.Limiter{}, channels: map[string][]*Message{}, files: map[string]*File{}}
	s.tickets = map[string]bool{}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /link", s.serveSocket)
	mux.HandleFunc("/files/{id}", s.serveFile)
	s.web = httptest.NewUnstartedServer(mux)
	defer s.web.Start() // once all that its handlers read is set
	s.URL = "http://" + s.web.Listener.Addr().String() + "/api"
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.Cut()
	s.web.CloseClientConnections()
	s.web.Close()
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// Intercept is asked before each call is served. It may block.
func (s *Server) Intercept(f func(Call) *Fault) {
	defer s.lock()()
	s.intercept = f
}

// Calls returns those of a method.
func (s *Server) Calls(method string) []Call {
	defer s.lock()()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Method != method })
}

// Breaches lists what the server refused, and what would have pinged people or fetched a link.
func (s *Server) Breaches() []string {
	defer s.lock()()
	return slices.Clone(s.breaches)
}

// method is what the reference says of one: its scope, the calls allowed in a minute, and its arguments.
type method struct {
	scope     string
	perMinute int
	args      string
	serve     func(url.Values) (object, string)
}

func (s *Server) methods() map[string]method {
	const writing, paging = "channel text blocks parse link_names ", "channel cursor limit oldest latest inclusive "
	return map[string]method{
		"auth.test":                    {"", 600, "", s.identify},
		"apps.connections.open":        {"", 50, "", s.openSocket},
		"chat.postMessage":             {"chat:write", 60, writing + "thread_ts mrkdwn unfurl_links unfurl_media", s.post},
		"chat.postEphemeral":           {"chat:write", 100, writing + "thread_ts user", s.postEphemeral},
		"chat.update":                  {"chat:write", 50, writing + "ts", s.update},
		"chat.delete":                  {"chat:write", 50, "channel ts", s.delete},
		"conversations.open":           {"im:write", 50, "users", s.openDirect},
		"conversations.info":           {"channels:read", 50, "channel", s.channelInfo},
		"conversations.history":        {"im:history", 50, paging, s.history},
		"conversations.replies":        {"im:history", 50, paging + "ts", s.replies},
		"users.conversations":          {"im:read", 50, "cursor limit types exclude_archived", s.conversations},
		"users.info":                   {"users:read", 100, "user", s.userInfo},
		"files.info":                   {"files:read", 100, "file", s.fileInfo},
		"files.getUploadURLExternal":   {"files:write", 100, "filename length", s.beginUpload},
		"files.completeUploadExternal": {"files:write", 100, "files channel_id thread_ts", s.completeUpload},
	}
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm() // a method then misses its arguments
	call := Call{r.PathValue("method"), r.Form, time.Now()}
	s.mu.Lock()
	s.calls = append(s.calls, call)
	intercept := s.intercept
	s.mu.Unlock()
	var answer object
	var fault *Fault
	if intercept != nil {
		fault = intercept(call)
	}
	if fault == nil {
		answer, fault = s.serve(call, r.Header.Get("Authorization"))
	}
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.scopes, ","))
	switch {
	case fault == nil:
		answer["ok"] = true
	case fault.RetryAfter > 0:
		w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
		w.WriteHeader(http.StatusTooManyRequests)
		answer = object{"ok": false, "error": "ratelimited"}
	case fault.Error != "":
		answer = object{"ok": false, "error": fault.Error, "needed": s.methods()[call.Method].scope}
	default:
		panic(http.ErrAbortHandler)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *Server) serve(call Call, authorization string) (answer object, _ *Fault) {
	defer s.lock()()
	m, known := s.methods()[call.Method]
	token, code := strings.TrimPrefix(authorization, "Bearer "), ""
	switch {
	case !known:
		code = "unknown_method"
	case token != Token && token != AppToken:
		code = "invalid_auth"
	case (token == AppToken) != (call.Method == "apps.connections.open"):
		code = "not_allowed_token_type"
	case m.scope != "" && !slices.Contains(s.scopes, m.scope):
		code = "missing_scope"
	case slices.ContainsFunc(slices.Collect(maps.Keys(call.Params)), func(name string) bool { return !slices.Contains(strings.Fields(m.args), name) }):
		code = "invalid_arguments"
	case !s.allows(call, m):
		s.breaches = append(s.breaches, call.Method+": ratelimited")
		return nil, &Fault{RetryAfter: 60/m.perMinute + 1}
	default:
		if answer, code = m.serve(call.Params); code == "" {
			return answer, nil
		}
	}
	s.breaches = append(s.breaches, call.Method+": "+code)
	return nil, &Fault{Error: code}
}

// allows counts a method over a minute, and messages by channel with a short burst.
func (s *Server) allows(call Call, m method) bool {
	key, burst := call.Method, m.perMinute
	if key == "chat.postMessage" {
		key, burst = call.Params.Get("channel"), 4
	}
	if s.rates[key] == nil {
		s.rates[key] = rate.NewLimiter(rate.Every(60*s.second/time.Duration(m.perMinute)), burst)
	}
	return s.rates[key].Allow()
}

func (s *Server) stamp() string {
	s.clock = max(s.clock+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.clock/1e6, s.clock%1e6)
}

func (*Server) identify(url.Values) (object, string) {
	return object{"user_id": Bot, "user": "hone", "team": "Acme", "team_id": "T1", "bot_id": "B1"}, ""
}

func (*Server) userInfo(p url.Values) (object, string) {
	if !strings.HasPrefix(p.Get("user"), "U") {
		return nil, "user_not_found"
	}
	return object{"user": object{"id": p.Get("user"), "profile": object{"display_name": "", "real_name": "Person " + p.Get("user")[1:]}}}, ""
}

func (s *Server) channelInfo(p url.Values) (object, string) {
	return object{"channel": object{"id": p.Get("channel"), "name": "general"}}, s.checkChannel(p.Get("channel"))
}

// Direct is the channel of a person's direct messages with the bot.
func Direct(user string) string { return "D" + user[1:] }

func (s *Server) openDirect(p url.Values) (object, string) {
	if _, code := s.userInfo(url.Values{"user": p["users"]}); code != "" {
		return nil, code
	}
	id := Direct(p.Get("users"))
	s.channels[id] = append([]*Message{}, s.channels[id]...)
	return object{"channel": object{"id": id}}, ""
}

func (s *Server) checkChannel(id string) string {
	if _, joined := s.channels[id]; !joined {
		return "channel_not_found"
	}
	return ""
}

// File is an attachment. One with an External address is kept there.
type File struct {
	Name, Type, Subtype, External string
	User                          string // who made it, if not the one who shares it
	Data                          []byte

	id     string
	length int
}

func (s *Server) keep(f *File) {
	f.id = fmt.Sprint("F", len(s.files)+1)
	s.files[f.id] = f
}

func (f *File) wire() object {
	return object{"id": f.id, "name": f.Name, "mimetype": f.Type, "subtype": f.Subtype, "user": f.User, "size": len(f.Data), "is_external": f.External != ""}
}

func (s *Server) fileInfo(p url.Values) (object, string) {
	f := s.files[p.Get("file")]
	if f == nil {
		return nil, "file_not_found"
	}
	about := f.wire()
	if about["url_private"] = f.External; f.External == "" {
		about["url_private"] = s.web.URL + "/files/" + f.id
	}
	return object{"file": about}, ""
}

func (s *Server) beginUpload(p url.Values) (object, string) {
	f := &File{Name: p.Get("filename")}
	if f.length, _ = strconv.Atoi(p.Get("length")); f.length <= 0 || f.Name == "" {
		return nil, "missing_argument"
	}
	s.keep(f)
	return object{"file_id": f.id, "upload_url": s.web.URL + "/files/" + f.id}, ""
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short one fails the upload's last step
	defer s.lock()()
	switch f := s.files[r.PathValue("id")]; {
	case f == nil:
		http.NotFound(w, r)
	case r.Method == http.MethodPost:
		f.Data = body
	case r.Header.Get("Authorization") != "Bearer "+Token:
		fmt.Fprint(w, "<html>Sign in to Slack</html>") // with status 200
	default:
		_, _ = w.Write(f.Data)
	}
}

func (s *Server) completeUpload(p url.Values) (object, string) {
	var files []struct{ ID string }
	if json.Unmarshal([]byte(p.Get("files")), &files) != nil || len(files) != 1 {
		return nil, "invalid_arguments"
	}
	f := s.files[files[0].ID]
	if f == nil || len(f.Data) != f.length {
		return nil, "file_not_found"
	} else if code := s.checkChannel(p.Get("channel_id")); code != "" {
		return nil, code
	}
	s.add(&Message{Channel: p.Get("channel_id"), Thread: p.Get("thread_ts"), User: Bot, File: f})
	return object{}, ""
}
