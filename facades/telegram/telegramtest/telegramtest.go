// Package telegramtest is a strict Bot API on loopback. It keeps Telegram's
// rules for offsets, lengths, tags, buttons and pace, and notes each call that
// breaks one. It shares no code with the client that it checks. The benchmarks
// ship it, so it does not import testing.
package telegramtest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The one bot that a server knows.
const (
	Token   = "7000000001:AAF-dummy-token-for-tests-0123456789"
	BotID   = 7000000001
	BotName = "hone_test_bot"
)

type object = map[string]any

// Call is one request from the bot.
type Call struct {
	Method string
	Params map[string]string // what is not a string is kept as JSON
	At     time.Time
	Status int // of the answer; 0 until there is one

	file *File
}

func (c Call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.Params[name], 10, 64) // Telegram too reads a bad number as none
	return n
}

// Chat is the chat that the call is for, or 0.
func (c Call) Chat() int64 { return c.number("chat_id") }

// Fault is an answer other than success.
type Fault struct {
	Status      int // 502 comes as a proxy's page, not as JSON; Dropped closes the connection
	Description string
	RetryAfter  int
}

// Dropped is the Status of a connection that closes with no answer.
const Dropped = -1

func badRequest(format string, args ...any) *Fault {
	return &Fault{Status: http.StatusBadRequest, Description: "Bad Request: " + fmt.Sprintf(format, args...)}
}

// Server is a running Bot API. Its methods are safe for concurrent use.
type Server struct {
	URL string

	second time.Duration
	http   *http.Server

	mu        sync.Mutex
	changed   chan struct{} // closed and replaced at each change to the updates or the poller
	intercept func(Call) *Fault
	calls     []Call
	breaches  []string
	updates   []object
	nextID    int64 // of an update
	allowed   []string
	poller    int // the latest getUpdates
	chats     map[int64]*chat
	sent      []*Message
	files     map[string][]byte
	presses   map[string]*string // the answer to each callback query
	menus     map[string][]string
	reactions map[[3]int64][]object // by person, chat and message
	overall   bucket
}

// Start serves on a free port. second is how long Telegram's second lasts, so that a test can hurry it.
func Start(second time.Duration) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the Bot API: %w", err)
	}
	s := &Server{
		URL: "http://" + listener.Addr().String(), second: second, changed: make(chan struct{}), nextID: 500_000_000,
		chats: map[int64]*chat{}, files: map[string][]byte{}, presses: map[string]*string{}, menus: map[string][]string{},
		reactions: map[[3]int64][]object{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/{bot}/{method}", s.serve)
	mux.HandleFunc("GET /file/bot"+Token+"/files/{id}", s.download)
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // ends at Close
	return s, nil
}

// Close stops the server and drops its connections.
func (s *Server) Close() { _ = s.http.Close() }

// Intercept shows each call to a function, which may fail it or make it wait.
func (s *Server) Intercept(f func(Call) *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// Calls returns the calls of a method so far.
func (s *Server) Calls(method string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Method != method })
}

// Breaches describes the calls that were refused for breaking a rule.
func (s *Server) Breaches() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.breaches)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("bot") != "bot"+Token {
		answer(w, nil, &Fault{Status: http.StatusUnauthorized, Description: "Unauthorized"})
		return
	}
	call, err := read(r)
	if err != nil { // the bot left in the middle of its request
		answer(w, nil, badRequest("%v", err))
		return
	}
	s.mu.Lock()
	index, intercept := len(s.calls), s.intercept
	s.calls = append(s.calls, call)
	s.mu.Unlock()
	var result any
	var fault *Fault
	if intercept != nil {
		fault = intercept(call)
	}
	s.mu.Lock()
	if fault == nil {
		if result, fault = s.run(r.Context(), call); fault != nil && fault.Status != http.StatusConflict {
			s.breaches = append(s.breaches, fmt.Sprintf("%s: %d %s", call.Method, fault.Status, fault.Description))
		}
	}
	if s.calls[index].Status = http.StatusOK; fault != nil {
		s.calls[index].Status = fault.Status
	}
	s.mu.Unlock()
	answer(w, result, fault)
}

func (s *Server) run(ctx context.Context, c Call) (any, *Fault) {
	switch c.Method {
	case "getMe":
		return bot(), nil
	case "getWebhookInfo":
		return object{"url": "", "pending_update_count": len(s.updates)}, nil
	case "getUpdates":
		return s.getUpdates(ctx, c)
	case "getFile":
		return s.getFile(c)
	case "setMyCommands", "deleteMyCommands":
		return true, s.setMenu(c)
	case "answerCallbackQuery":
		return true, s.answerPress(c)
	case "sendMessage", "sendDocument", "sendVoice", "sendMessageDraft", "sendChatAction", "editMessageText", "editMessageReplyMarkup":
		return s.inChat(c)
	}
	return nil, &Fault{Status: http.StatusNotFound, Description: "Not Found: method not found"}
}

func read(r *http.Request) (Call, error) {
	call := Call{Method: r.PathValue("method"), Params: map[string]string{}, At: time.Now()}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		kind := strings.ToLower(strings.TrimPrefix(call.Method, "send"))
		file, header, err := r.FormFile(kind)
		if err != nil {
			return call, err
		}
		defer file.Close()
		for name := range r.Form {
			call.Params[name] = r.FormValue(name)
		}
		call.file = &File{Kind: kind, Name: header.Filename}
		call.file.Data, err = io.ReadAll(file)
		return call, err
	}
	var params map[string]json.RawMessage
	body, err := io.ReadAll(r.Body)
	if err == nil && len(body) > 0 {
		err = json.Unmarshal(body, &params)
	}
	for name, raw := range params {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // what is not a string stays as JSON
		call.Params[name] = text
	}
	return call, err
}

func answer(w http.ResponseWriter, result any, fault *Fault) {
	body := object{"ok": true, "result": result}
	w.Header().Set("Content-Type", "application/json")
	switch {
	case fault == nil:
	case fault.Status == Dropped:
		panic(http.ErrAbortHandler)
	case fault.Status == http.StatusBadGateway:
		http.Error(w, "<html><h1>502 Bad Gateway</h1></html>", fault.Status)
		return
	default:
		body = object{"ok": false, "error_code": fault.Status, "description": fault.Description}
		if fault.RetryAfter > 0 {
			body["parameters"] = object{"retry_after": fault.RetryAfter}
		}
		w.WriteHeader(fault.Status)
	}
	_ = json.NewEncoder(w).Encode(body) // the bot may have left
}

func bot() object {
	return object{"id": BotID, "is_bot": true, "first_name": "Hone", "username": BotName}
}
