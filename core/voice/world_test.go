package voice_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hone/core"
	"hone/core/loop"
	"hone/core/tools"
	"hone/core/voice"
	"hone/data"
	"hone/llm"
	"hone/llm/llmtest"
	"hone/llm/openai"
	"hone/llm/realtime"
	"hone/reflection"
)

const (
	session = "talk"
	secret  = "sk-a-key-of-the-owners"
)

// world is a serving core on a real folder. The test plays the voice model and the browser.
type world struct {
	*voice.Line
	t       *testing.T
	dialled chan *provider
	skipped atomic.Int64 // how far the clock is ahead

	*provider
	call    *voice.Call
	screen  *screen
	hangUp  func() error
	ended   chan error
	replies int
}

// work is the chat model: what it does depends on a task's first word.
func work(call llmtest.Call) llmtest.Response {
	last := call.Messages[len(call.Messages)-1]
	for word, tool := range map[string]llm.ToolCall{
		"Read": {Name: "read_page"}, "Pay": {Name: "pay"}, "Memorise": {Name: "memory", Args: `{"action": "save", "text": "I live in Oslo"}`},
		"Remind": {Name: "schedule", Args: `{"when": "tomorrow at 9", "remind": "ring the bank"}`},
	} {
		if strings.Contains(last.Text, word+" ") && last.Role == llm.User {
			return llmtest.Response{Reasoning: "private thoughts", Calls: []llm.ToolCall{tool}}
		}
	}
	return llmtest.Response{Reasoning: "private thoughts", Text: "The answer is 42.", Hang: strings.Contains(last.Text, "Dawdle")}
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	server := must(llmtest.Start(work))
	t.Cleanup(server.Close)
	db := must(data.Open(data.Home(t.TempDir())))
	t.Cleanup(func() { _ = db.Close() })
	client := openai.New(llm.Endpoint{Provider: "openai", Model: "scripted", BaseURL: server.URL + "/v1"})
	model := core.Model{Model: llm.NewChain(llm.Link{Name: "openai/scripted", Model: client}), Name: "openai/scripted", Window: 8192}
	tool := func(name string, effect tools.Effect) tools.Tool {
		return tools.New(name, "A tool.", effect, func(tools.Env, struct{}) (tools.Call, error) {
			return tools.Call{Action: tools.Action{Effect: effect}, Run: func(context.Context) (tools.Result, error) { return tools.Result{Text: "a page with " + secret}, nil }}, nil
		})
	}
	w := &world{t: t, dialled: make(chan *provider, 10)}
	agent := core.New(core.Options{
		DB: db, Now: w.now, Models: core.Models{Chat: model, Reflection: model, Secrets: data.Secrets{secret}},
		Budget:   core.Budget{DB: db, Now: time.Now, DailyCap: 1, Prices: map[string]core.Price{"test/voice": {Input: 1}}},
		Tools:    core.Tools{Core: []tools.Tool{tool("read_page", tools.Reads), tool("pay", tools.Undeclared)}, Limits: loop.Limits{Steps: 5, Time: time.Hour, Tokens: 1e6}},
		Learning: reflection.Settings{Enabled: true, CreationThreshold: 3, ReflectEvery: 1000, Idle: time.Hour},
	})
	agent.Grace = 0
	w.Line = &voice.Line{Agent: agent, Model: func() (voice.Model, error) { return voice.Model{Provider: w, Name: "test/voice"}, nil }}
	served := make(chan error)
	go func() { served <- agent.Serve(t.Context(), slog.New(slog.DiscardHandler)) }()
	t.Cleanup(func() { <-served })
	w.connect()
	return w
}

func (w *world) now() time.Time { return time.Now().Add(time.Duration(w.skipped.Load())) }

// waits lets time pass, once the call has dealt with all that the provider has sent.
func (w *world) waits(d time.Duration) {
	w.t.Helper()
	mark := fmt.Sprint("mark ", w.skipped.Load())
	w.events <- realtime.Event{Kind: realtime.Trouble, Text: mark}
	w.until("the call is idle", func() bool { return w.screen.has("notice " + mark) })
	w.skipped.Add(int64(d))
}

func (w *world) connect() {
	w.t.Helper()
	ctx, cancel := context.WithCancel(w.t.Context())
	w.screen = &screen{}
	call, ended := w.Call(ctx, session, w.screen), make(chan error, 1)
	go func() { ended <- call.Run(); close(ended) }()
	hangUp := func() error { cancel(); return <-ended }
	w.t.Cleanup(func() { _ = hangUp() })
	w.call, w.ended, w.hangUp, w.provider = call, ended, hangUp, next(w.t, w.dialled)
	w.until("it connects", func() bool { return w.screen.has("connected") })
}

func (w *world) Dial(_ context.Context, setup realtime.Setup) (realtime.Session, error) {
	p := &provider{setup: setup, events: make(chan realtime.Event, 100), failure: make(chan error, 3), notes: make(chan string, 100), answers: make(chan string, 100), cuts: make(chan string, 100)}
	w.dialled <- p
	return p, nil
}

type provider struct {
	setup                realtime.Setup
	events               chan realtime.Event
	failure              chan error
	notes, answers, cuts chan string
}

func (p *provider) Next() (realtime.Event, error) {
	select {
	case e := <-p.events:
		return e, nil
	case err := <-p.failure:
		return realtime.Event{}, err
	}
}

func (p *provider) Hear([]byte) error             { return nil }
func (p *provider) Pause() error                  { return nil }
func (p *provider) Close() error                  { p.failure <- context.Canceled; return nil }
func (p *provider) Tell(note string) error        { p.notes <- note; return nil }
func (p *provider) Answer(_, result string) error { p.answers <- result; return nil }
func (p *provider) Interrupted(utterance string, heard time.Duration) error {
	p.cuts <- fmt.Sprint(utterance, " ", heard)
	return nil
}

type screen struct {
	mu      sync.Mutex
	samples int64
	shown   string
}

func (s *screen) Play(pcm []byte) { s.mu.Lock(); s.samples += int64(len(pcm) / 2); s.mu.Unlock() }

func (s *screen) Show(u voice.Update) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown += "\n" + u.Type + " " + u.Text
}

func (s *screen) text() string { s.mu.Lock(); defer s.mu.Unlock(); return s.shown }

func (s *screen) has(text string) bool { return strings.Contains(s.text(), "\n"+text) }

func (s *screen) received() int64 { s.mu.Lock(); defer s.mu.Unlock(); return s.samples }

func (w *world) ownerSays(words string) {
	w.events <- realtime.Event{Kind: realtime.SpeechStarted}
	w.events <- realtime.Event{Kind: realtime.Heard, Text: words}
}

// generates has the model say something, in so many seconds of audio, and returns once the browser has that.
func (w *world) generates(words string, seconds int) {
	w.t.Helper()
	w.replies++
	name, total := fmt.Sprint("u", w.replies), w.screen.received()+int64(seconds*realtime.Rate)
	w.events <- realtime.Event{Kind: realtime.Said, Utterance: name, Text: words}
	w.events <- realtime.Event{Kind: realtime.Audio, Utterance: name, PCM: make([]byte, 2*seconds*realtime.Rate)}
	w.until("the audio arrives", func() bool { return w.screen.received() == total })
}

// modelSays is a whole answer, heard to its end and stored.
func (w *world) modelSays(words string) {
	w.t.Helper()
	w.generates(words, 1)
	w.events <- realtime.Event{Kind: realtime.TurnEnded}
	w.call.Played(w.screen.received())
	w.stores(words)
}

// calls has the model call a tool, whose result must hold want.
func (w *world) calls(tool, args, want string) string {
	w.t.Helper()
	w.events <- realtime.Event{Kind: realtime.Called, Call: llm.ToolCall{ID: "c", Name: tool, Args: args}}
	result := next(w.t, w.answers)
	if !strings.Contains(result, want) {
		w.t.Fatalf("%s %s gave %q, want %q", tool, args, result, want)
	}
	return result
}

// delegates returns the arguments that name the new task.
func (w *world) delegates(task string) string {
	w.t.Helper()
	w.calls("delegate", fmt.Sprintf(`{"task": %q}`, task), "under way")
	return fmt.Sprintf(`{"task": %d}`, w.newestTask().ID)
}

func (w *world) newestTask() core.SpokenTask { return must(w.Agent.SpokenTasks(session))[0] }

// transcript has a line "role/origin: text" for each message.
func (w *world) transcript(session string) (text string) {
	for _, m := range must(w.Agent.DB.Transcript(session)) {
		text += fmt.Sprintf("%s/%s: %s\n", m.Role, m.Origin, m.Text)
	}
	return text
}

func (w *world) stores(text string) {
	w.t.Helper()
	w.until("it stores "+text, func() bool { return strings.Contains(w.transcript(session), text) })
}

func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(end) {
			w.t.Fatalf("never true: %s\n%s", what, w.transcript(session))
		}
	}
}

func (w *world) wants(text, part string) {
	w.t.Helper()
	if !strings.Contains(text, part) {
		w.t.Fatalf("%q is not in:\n%s", part, text)
	}
}

func next[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("it never came")
	}
	return value
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
