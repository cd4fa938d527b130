package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"hone/cmd/hone/demo"
	"hone/core/tasks"
	"hone/core/tools/shell"
	"hone/data"
	"hone/llm"
	"hone/llm/llmtest"
)

func TestMain(m *testing.M) {
	messengerBeat = testBeat
	testscript.Main(m, map[string]func(){"hone": main, "many-tools": manyTools})
}

// TestScripts runs the stories in testdata against the binary, with a scripted model behind real HTTP.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Condition: func(name string) (bool, error) { ok, _ := shell.Sandbox(); return ok && name == "sandbox", nil },
		Dir:       "testdata", RequireExplicitExec: true, Setup: setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"reply": replyCmd, "call": callCmd, "calls": callsCmd, "prompt": promptCmd, "await": awaitCmd, "exits": exitsCmd, "windows": windowsCmd,
		},
	})
}

// model plays the demo's part, unless a script has queued other replies.
type model struct {
	*llmtest.Server
	mu     sync.Mutex
	queued map[string][]llmtest.Response
}

func kindOf(call llmtest.Call) string {
	if call.Format == "" && regexp.MustCompile(`"temperature":0[,}]`).Match(call.Body) {
		return "replay"
	}
	return cmp.Or(call.Format, "chat")
}

func startModel() (m *model, err error) {
	m = &model{queued: map[string][]llmtest.Response{}}
	m.Server, err = llmtest.Start(func(call llmtest.Call) llmtest.Response {
		m.mu.Lock()
		defer m.mu.Unlock()
		queue := m.queued[kindOf(call)]
		if len(queue) == 0 {
			return demo.Script(call)
		}
		m.queued[kindOf(call)] = queue[1:]
		return queue[0]
	})
	return m, err
}

func (m *model) calls(kind string) []llmtest.Call {
	return slices.DeleteFunc(m.Calls(), func(c llmtest.Call) bool { return kindOf(c) != kind })
}

func setUpScript(env *testscript.Env) error {
	m, err := startModel()
	if err != nil {
		return err
	}
	home := filepath.Join(env.WorkDir, "home")
	env.Values["model"] = m
	env.Vars = append(env.Vars, "HONE_HOME="+home, "HONE_MODEL=openai/scripted", "HONE_BASE_URL="+m.URL+"/v1", "URL="+m.URL, "TZ=UTC", "GORACE=atexit_sleep_ms=0")
	if binary := os.Getenv("HONE_UNDER_TEST"); binary != "" { // an installed one, for `make test-install`
		env.Setenv("PATH", filepath.Dir(binary)+":/usr/bin:/bin")
	}
	env.Defer(func() {
		_ = eventually(func() bool { return !working(data.Home(home)) }) // a worker would write into the folder as it is removed
		m.Close()
	})
	return nil
}

func working(home data.Home) bool {
	if _, err := os.Stat(home.Path("sessions.db")); err != nil {
		return false
	}
	db, err := data.Open(home)
	if err != nil {
		return false
	}
	defer func() { _ = db.Close() }()
	list, _ := tasks.List(db.Store)
	return slices.ContainsFunc(list, func(t tasks.Task) bool { return t.Leased(home) })
}

// eventually waits for another process. The deadline only ends a test that has failed.
func eventually(done func() bool) error {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("it never happened")
		}
	}
	return nil
}

func modelOf(ts *testscript.TestScript) *model { return ts.Value("model").(*model) }

// reply KIND RESPONSE...: queues llmtest.Responses, written as JSON. Other text is the reply's text.
func replyCmd(ts *testscript.TestScript, _ bool, args []string) {
	m := modelOf(ts)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, arg := range args[1:] {
		var response llmtest.Response
		decoder := json.NewDecoder(strings.NewReader(arg))
		if decoder.DisallowUnknownFields(); decoder.Decode(&response) != nil {
			response = llmtest.Response{Text: arg}
		}
		m.queued[args[0]] = append(m.queued[args[0]], response)
	}
}

// call TOOL ARGS [TOOL ARGS]...: the model's next chat reply calls these tools.
func callCmd(ts *testscript.TestScript, _ bool, args []string) {
	var response llmtest.Response
	for pair := range slices.Chunk(args, 2) {
		response.Calls = append(response.Calls, llm.ToolCall{Name: pair[0], Args: strings.ReplaceAll(pair[1], "@URL@", ts.Getenv("URL"))})
	}
	m := modelOf(ts)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queued["chat"] = append(m.queued["chat"], response)
}

// calls KIND N: the model has had exactly N calls of this kind.
func callsCmd(ts *testscript.TestScript, _ bool, args []string) {
	if got := strconv.Itoa(len(modelOf(ts).calls(args[0]))); got != args[1] {
		ts.Fatalf("%s calls: got %s, want %s", args[0], got, args[1])
	}
}

// prompt KIND PATTERN: the last call of this kind matches.
func promptCmd(ts *testscript.TestScript, negated bool, args []string) {
	calls := modelOf(ts).calls(args[0])
	var text strings.Builder
	for _, message := range calls[len(calls)-1].Messages {
		fmt.Fprintf(&text, "%s: %s\n", message.Role, message.Text)
	}
	if regexp.MustCompile(args[1]).MatchString(text.String()) == negated {
		ts.Fatalf("%q matched: %v, in\n%s", args[1], negated, text.String())
	}
}

// await KIND N: waits for the model's Nth call of a kind. await FILE PATTERN: waits for a file to match.
func awaitCmd(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(eventually(func() bool {
		if n, err := strconv.Atoi(args[1]); err == nil {
			return len(modelOf(ts).calls(args[0])) >= n
		}
		text, _ := os.ReadFile(ts.MkAbs(args[0]))
		return regexp.MustCompile(args[1]).Match(text)
	}))
}

// exits CODE COMMAND...: the command ends with this exit code.
func exitsCmd(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// windows FILE: saves a file again as Notepad does, with a byte-order mark and CRLF.
func windowsCmd(ts *testscript.TestScript, _ bool, args []string) {
	text := "\uFEFF" + strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n")
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}
