package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"hone/cmd/hone/demo"
	"hone/llm"
	"hone/llm/llmtest"
)

// testBeat is a messenger's second, for the binary and the fakes alike.
const testBeat = 25 * time.Millisecond

// member is a person, and names their private chat too.
type member int64

const (
	theOwner  member = 11
	theGuest  member = 22
	outsider  member = 33
	theGroup  member = -44
	groupMate member = 55
)

// fakeMessenger is what the scenarios need of a messenger's strict fake. A new channel passes runMessengerScenarios.
type fakeMessenger interface {
	// settings are the variables that switch the channel on, with or without naming theOwner.
	settings(withOwner bool) []string
	// say writes to Hone in the sender's own chat, or in theGroup.
	say(from, in member, text string)
	// attach sends a text file in private.
	attach(from member, text, name, content string)
	// press presses a button, or where there are none, writes the command that stands for it.
	press(from member, under shown, label string)
	// id is a person's account, as `hone pair list` shows it.
	id(of member) string
	// hasGroups is false for a service where theGroup cannot exist; nothing is shown there.
	hasGroups() bool
	shown(in member) []shown
	// refuseMarkup makes the service refuse all but plain text.
	refuseMarkup()
	// hold keeps the next message of Hone's from arriving. The channel closes when Hone tries.
	hold() <-chan struct{}
	// throttle refuses Hone's next messages for their rate. It returns the least that Hone must then wait, and the times of all tries.
	throttle(refusals int) (wait time.Duration, tries func() []time.Time)
	// disconnect cuts Hone's connections, and lets none through until restore.
	disconnect() (restore func())
	// drained reports whether Hone has acknowledged all that was said.
	drained() bool
}

// shown is a message of Hone's, as a person sees it.
type shown struct {
	text    string
	buttons []string
	native  any

	fileName, file string
}

// button returns the place of a button that the message must have.
func (m shown) button(t *testing.T, label string) int {
	t.Helper()
	i := slices.Index(m.buttons, label)
	if i < 0 {
		t.Fatalf("%q has the buttons %q, and not %q", m.text, m.buttons, label)
	}
	return i
}

// chatWorld is the server, with a messenger and a model that plays the demo's part unless script answers.
type chatWorld struct {
	*hone
	fakeMessenger
	model  *llmtest.Server
	passed map[member]int // how many messages the test has seen in each chat

	hangs atomic.Bool // on all but chat

	mu     sync.Mutex
	script func(request string, call llmtest.Call) *llmtest.Response
}

func newChatWorld(t *testing.T, m fakeMessenger, withOwner bool) *chatWorld {
	w := &chatWorld{fakeMessenger: m, passed: map[member]int{}}
	var err error
	w.model, err = llmtest.Start(func(call llmtest.Call) llmtest.Response {
		w.mu.Lock()
		script := w.script
		w.mu.Unlock()
		if script != nil && kindOf(call) == "chat" {
			if response := script(requestIn(call), call); response != nil {
				return *response
			}
		}
		if w.hangs.Load() {
			return llmtest.Response{Hang: true}
		}
		return demo.Script(call)
	})
	must(t, err)
	t.Cleanup(w.model.Close)
	w.hone = newHone(t, append(m.settings(withOwner), "HONE_MODEL=openai/scripted", "HONE_BASE_URL="+w.model.URL+"/v1", "TZ=UTC", "PATH=/usr/bin:/bin")...)
	t.Cleanup(func() {
		w.stop()
		if t.Failed() {
			t.Log(w.logged())
		}
	})
	return w
}

// requestIn is the last message, without the notes before it.
func requestIn(call llmtest.Call) string {
	last := call.Last()
	if _, request, found := strings.Cut(last, "]\n\n"); found {
		return request
	}
	return last
}

func (w *chatWorld) answers(script func(request string, call llmtest.Call) *llmtest.Response) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.script = script
}

// echoes makes the model say back what it was asked, on one line.
func (w *chatWorld) echoes() {
	w.answers(func(request string, _ llmtest.Call) *llmtest.Response {
		return &llmtest.Response{Text: "Heard: " + strings.Join(strings.Fields(request), " ")}
	})
}

// hears sets up a model for speech, which finds these words in any voice note.
func (w *chatWorld) hears(words string) {
	speech := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if _, file, err := r.FormFile("file"); err == nil && r.URL.Path == "/v1/audio/transcriptions" && strings.HasSuffix(file.Filename, ".ogg") {
			fmt.Fprintf(rw, `{"text": %q}`, words)
		}
	}))
	w.t.Cleanup(speech.Close)
	w.write("config.yaml", "transcribe_model: ears/whisper\nproviders:\n  ears:\n    base_url: "+speech.URL+"/v1\n")
}

// callsTool is a model that makes one call, and then tells its result.
func callsTool(call llmtest.Call, tool, args string) *llmtest.Response {
	if last := call.Messages[len(call.Messages)-1]; last.Role != llm.User {
		return &llmtest.Response{Text: "The tool said: " + last.Text}
	}
	return &llmtest.Response{Calls: []llm.ToolCall{{Name: tool, Args: args}}}
}

// setUp runs a channel's set-up with these answers, and returns all that it printed.
func (w *chatWorld) setUp(channel string, answers ...string) (string, error) {
	cmd := w.command(channel)
	cmd.Stdin = strings.NewReader(strings.Join(answers, "\r\n"))
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (w *chatWorld) start() { w.launch("127.0.0.1:0") }

func (w *chatWorld) kill() { _ = w.end(syscall.SIGKILL) }

func (w *chatWorld) until(what string, done func() bool) {
	w.t.Helper()
	if eventually(done) != nil {
		w.t.Fatalf("it never happened that %s; Hone said: %+v", what, w.texts(theOwner))
	}
}

func (w *chatWorld) texts(in member) (texts []string) {
	for _, m := range w.shown(in) {
		texts = append(texts, m.text)
	}
	return texts
}

// expect waits for a new message that holds all of the texts, and passes over those before it.
func (w *chatWorld) expect(in member, texts ...string) (found shown) {
	w.t.Helper()
	err := eventually(func() bool {
		for i, m := range w.shown(in)[w.passed[in]:] {
			if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.text, text) }) {
				found, w.passed[in] = m, w.passed[in]+i+1
				return true
			}
		}
		return false
	})
	if err != nil {
		w.t.Fatalf("no message held %q; there are %q", texts, w.texts(in)[w.passed[in]:])
	}
	return found
}

// tell writes in private, and waits for a reply that holds the texts.
func (w *chatWorld) tell(from member, text string, texts ...string) shown {
	w.t.Helper()
	w.say(from, from, text)
	return w.expect(from, texts...)
}

// settled waits until all that was said is taken in and answered, and each answer's delivery is on disk.
func (w *chatWorld) settled() {
	w.t.Helper()
	w.until("all is delivered", func() bool {
		if !w.drained() {
			return false
		}
		waiting := w.run("tasks", "list", "--json")
		return !strings.Contains(waiting, `"kind":"send `) && !strings.Contains(waiting, `"kind":"job `) && !strings.Contains(waiting, `"kind":"turn"`)
	})
}

func (w *chatWorld) count(in member, text string) int {
	return strings.Count(strings.Join(w.texts(in), "\n"), text)
}

func (w *chatWorld) chatCalls() []llmtest.Call {
	return slices.DeleteFunc(w.model.Calls(), func(c llmtest.Call) bool { return kindOf(c) != "chat" })
}

// holders lists the files of the data folder that hold a text.
func (w *chatWorld) holders(text string) (names []string) {
	_ = filepath.WalkDir(w.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
				names = append(names, entry.Name())
			}
		}
		return nil
	})
	return names
}
