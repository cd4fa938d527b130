package plugin

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"hone/core/tools"
	"hone/data"
)

const simple = "description: Does it\ncommand: ./run\n"

type fixture struct {
	t      *testing.T
	home   data.Home
	source tools.Source
}

func newFixture(t *testing.T) fixture {
	home := data.Home(t.TempDir())
	return fixture{t, home, New(home)}
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) add(name, manifest, script string) {
	f.must(data.WriteFile(f.home.Path("plugins", name, manifestFile), []byte(manifest)))
	f.must(os.WriteFile(f.home.Path("plugins", name, "run"), []byte("#!/bin/sh\n"+script), 0o700))
}

func (f fixture) prepare(args string) (tools.Tool, tools.Call) {
	f.t.Helper()
	offered, problems := f.source.Tools(f.t.Context())
	if len(offered) != 1 {
		f.t.Fatalf("%d tools: %v", len(offered), problems)
	}
	call, err := offered[0].Prepare(tools.Env{Scope: tools.Scope{Home: f.home}, Secrets: data.Secrets{"hunter2-hunter2"}}, []byte(args))
	f.must(err)
	return offered[0], call
}

func (f fixture) run() (string, error) {
	_, call := f.prepare("{}")
	result, err := call.Run(f.t.Context())
	return result.Text, err
}

func says(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v; want it to say %q", err, part)
		}
	}
}

func TestPluginComesChangesAndGoesWithoutARestart(t *testing.T) {
	t.Setenv("HONE_API_KEY", "not-for-children")
	f := newFixture(t)
	if offered, problems := f.source.Tools(t.Context()); offered != nil || problems != nil {
		t.Fatalf("with no folder: %v, %v", offered, problems)
	}
	f.add("greet", "\ufeff"+strings.ReplaceAll(simple+`effect: reads
triggers: [say hello]
arguments:
  properties:
    who: {type: string}
  required: [who]
`, "\n", "\r\n"), `cat; echo "key=$HONE_API_KEY in $(basename "$PWD")"; echo noise >&2`)
	tool, call := f.prepare(`{ "who": "Ada" }`)
	if tool.Name != "greet" || !slices.Equal(tool.Triggers, []string{"say hello"}) ||
		string(tool.Schema()) != `{"properties":{"who":{"type":"string"}},"required":["who"],"type":"object"}` {
		t.Errorf("got %+v with %s", tool, tool.Schema())
	}
	if call.Effect != tools.Reads || !call.Unconfined || !strings.Contains(call.Warning, "unconfined") || !strings.Contains(call.Detail, "Ada") {
		t.Errorf("the gate is told %+v", call.Action)
	}
	if result, err := call.Run(t.Context()); err != nil || result.Text != "{\"who\":\"Ada\"}\nkey= in workspace" || result.Own {
		t.Errorf("got %+v, %v", result, err)
	}
	first := f.source.(*source).parsed["greet"].manifest
	if f.prepare("{}"); f.source.(*source).parsed["greet"].manifest != first {
		t.Error("an unchanged manifest was parsed again")
	}

	f.add("greet", simple, "")
	if _, call := f.prepare("{}"); call.Effect != tools.Undeclared {
		t.Errorf("the effect is still %v", call.Effect)
	}
	f.must(os.RemoveAll(f.home.Path("plugins", "greet")))
	if offered, problems := f.source.Tools(t.Context()); offered != nil || problems != nil {
		t.Errorf("after removal: %v, %v", offered, problems)
	}
}

func TestBrokenPluginIsNamedAndTheRestWork(t *testing.T) {
	f := newFixture(t)
	f.add("good", simple, "")
	for manifest, want := range map[string]string{
		"":                                                    ":1: expected",
		"```yaml\n" + simple + "```":                          ":1: broken YAML; remove the ```",
		"description:\u00a0x\ncommand: ./run":                 ":1: broken YAML; this line holds a no-break space",
		"command: ./run":                                      ":1: add a `description:`",
		"description: x":                                      ":1: add a `command:`",
		"description: x\ncommand: ./gone":                     ":2: there is no file",
		"description: x\ncommand: no-such-tool":               ":2: there is no program",
		"description: x\ncommand: run | wc":                   ":2: `command` is not run by a shell",
		simple + "effect: read":                               ":3: `effect` must be reads",
		simple + "timeout: soon":                              ":3: `timeout` must be a time",
		simple + "timeout: 1h":                                ":3: `timeout` must be a time",
		simple + "efect: reads":                               ":3: `efect` is not a key",
		simple + "command: ./run":                             ":3: `command` is there twice",
		simple + "triggers: [a\neffect: reads":                ":3: broken YAML",
		simple + "arguments: [city]":                          ":3: `arguments` must be a JSON Schema",
		simple + "arguments: {city: string}":                  ":3: `arguments` must be a JSON Schema",
		simple + "arguments: {type: [a, b]}":                  ":3: `arguments` must be a JSON Schema",
		simple + "arguments: {required: [a]}":                 ":3: `arguments` requires a",
		simple + "arguments: {properties: {a: {type: text}}}": ":3: `arguments` has the type text",
		simple + "arguments: {properties: {a: }}":             ":3: `arguments` ",
	} {
		f.add("bad", manifest, "")
		offered, problems := f.source.Tools(t.Context())
		if len(offered) != 1 {
			t.Errorf("%q leaves %d tools", manifest, len(offered))
		}
		says(t, errors.Join(problems...), "bad/plugin.yaml"+want)
	}
	f.add("my tool", simple, "")
	f.must(os.Remove(f.home.Path("plugins", "bad", manifestFile)))
	_, problems := f.source.Tools(t.Context())
	says(t, errors.Join(problems...), "plugin.yaml is missing", "my tool: the folder names the tool")
}

func TestScriptThatCannotRunSaysHowToFixIt(t *testing.T) {
	f := newFixture(t)
	f.add("p", simple, "")
	script := f.home.Path("plugins", "p", "run")
	f.must(os.Chmod(script, 0o600))
	_, problems := f.source.Tools(t.Context())
	says(t, errors.Join(problems...), "chmod +x "+script)
	f.must(os.Chmod(script, 0o700))
	for _, text := range []string{"echo hi\n", "#!/bin/sh\r\necho hi\r\n"} {
		f.must(os.WriteFile(script, []byte(text), 0o700))
		_, err := f.run()
		says(t, err, "Unix line ends", "#!/bin/sh")
	}
}

func TestInterpreterGetsThePluginsScriptAndNotTheWorkspaces(t *testing.T) {
	f := newFixture(t)
	f.must(data.WriteFile(f.home.Path("workspace", "run"), []byte("echo workspace")))
	for _, command := range []string{"sh run two", `[sh, run, "two"]`} {
		f.add("p", "description: x\ncommand: "+command, "echo plugin $1")
		if text, err := f.run(); text != "plugin two" {
			t.Errorf("got %q, %v", text, err)
		}
	}
}

func TestFailureAndOutputAreBounded(t *testing.T) {
	f := newFixture(t)
	f.add("p", simple, "yes noise | head -c 100000 >&2; echo key hunter2-hunter2 refused >&2; exit 4")
	_, err := f.run()
	if says(t, err, "exit status 4", "key [redacted] refused"); len(err.Error()) > maxReason+100 {
		t.Errorf("the error has %d bytes", len(err.Error()))
	}
	f.add("p", simple, "yes | head -c 1048570; echo hunter2-hunter2; yes | head -c 1000000")
	text, err := f.run()
	if err != nil || len(text) > maxOutput+100 || strings.Contains(text, "hunter") || !strings.HasSuffix(text, "[cut: the output had 2048586 bytes]") {
		t.Errorf("got %d bytes, %v", len(text), err)
	}
	f.add("p", simple+"timeout: 0.1", "sleep 3600")
	_, err = f.run()
	says(t, err, "timeout of 100ms")
}

func TestNoChildSurvivesTheCall(t *testing.T) {
	for _, ending := range []string{"wait", "exit"} {
		f := newFixture(t)
		pipe := f.home.Path("pipe")
		f.must(syscall.Mkfifo(pipe, 0o600))
		f.add("p", simple, "exec 3>../pipe; sleep 3600 >/dev/null 2>&1 & "+ending)
		_, call := f.prepare("{}")
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { _, err := call.Run(ctx); done <- err }()
		held, err := os.Open(pipe)
		f.must(err)
		var want error
		if ending == "wait" {
			want = context.Canceled
			cancel()
		}
		if err := <-done; !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		_, err = io.ReadAll(held) // ends when the last child has
		f.must(errors.Join(err, held.Close()))
		cancel()
	}
}
