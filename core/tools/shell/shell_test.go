package shell

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hone/core/tools"
	"hone/data"
)

const secret = "key-0123456789abcdef"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == ChildArg {
		Child(os.Args[2:])
	}
	os.Exit(m.Run())
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// world makes an owner's home with a data folder in it.
func world(t *testing.T) (user string, env tools.Env) {
	t.Helper()
	user = t.TempDir()
	t.Setenv("HOME", user)
	for name, content := range map[string]string{
		".hone/secrets.yaml": secret, ".hone/sessions.db": secret, ".hone/memory/lessons.md": secret, "diary.txt": secret,
		".hone/skills/greet/SKILL.md": "Greet.", ".hone/skills/greet/scripts/run": "#!/bin/sh\necho hello from the skill",
		".hone/workspace/note.txt": "a note\n", "docs/letter.txt": "a letter\n",
	} {
		must(t, data.WriteFile(filepath.Join(user, name), []byte(content)), os.Chmod(filepath.Join(user, name), 0o700))
	}
	return user, tools.Env{Scope: tools.Scope{Home: data.Home(filepath.Join(user, ".hone"))}}
}

func prepared(t *testing.T, tool tools.Tool, env tools.Env, args arguments) tools.Call {
	t.Helper()
	raw, err := json.Marshal(args)
	must(t, err)
	call, err := tool.Prepare(env, raw)
	must(t, err)
	return call
}

func sh(t *testing.T, env tools.Env, command string) string {
	t.Helper()
	result, err := prepared(t, Tool(), env, arguments{Command: command}).Run(t.Context())
	must(t, err)
	return result.Text
}

func TestCommandRunsInTheWorkspaceAndReportsItsStatus(t *testing.T) {
	_, env := world(t)
	t.Setenv("SOME_API_KEY", secret)
	if got := sh(t, env, `cat note.txt -; printf "key:$SOME_API_KEY\xff" >&2; exit 3`); got != "a note\nkey:\uFFFD\n[exit status 3]" {
		t.Errorf("got %q", got)
	}
	temp, _, _ := strings.Cut(sh(t, env, `mkdir $TMPDIR/d && touch $TMPDIR/d/f && chmod 500 $TMPDIR/d && echo $TMPDIR`), "\n")
	if _, err := os.Stat(temp); !filepath.IsAbs(temp) || err == nil {
		t.Errorf("the temporary folder %q is left", temp)
	}
}

func TestWorkspaceCannotShadowAProgram(t *testing.T) {
	_, env := world(t)
	t.Setenv("PATH", ".::"+os.Getenv("PATH"))
	must(t, os.WriteFile(filepath.Join(env.Scope.Workspace(), "cat"), []byte("#!/bin/sh\necho posing"), 0o700))
	if got := sh(t, env, "cat note.txt"); got != "a note\n[exit status 0]" {
		t.Errorf("got %q", got)
	}
}

func TestHugeOutputKeepsHeadAndTail(t *testing.T) {
	_, env := world(t)
	env.Secrets = data.Secrets{secret}
	got := sh(t, env, "echo first; yes "+secret+" | head -n 200000; echo last")
	if len(got) > 2*keptBytes || !strings.HasPrefix(got, "first\n") || !strings.HasSuffix(got, "last\n[exit status 0]") ||
		!strings.Contains(got, "bytes left out") || strings.Contains(got, "key-") || strings.Contains(got, "cdef") {
		t.Errorf("got %d bytes: %.60q", len(got), got)
	}
}

func TestTimeoutIsAResultAndCancellingAnError(t *testing.T) {
	_, env := world(t)
	result, err := prepared(t, Tool(), env, arguments{Command: "sleep 600", Timeout: 1}).Run(t.Context())
	if err != nil || !strings.HasPrefix(result.Text, "[killed after 1 s") {
		t.Errorf("got %q, %v", result.Text, err)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := prepared(t, Tool(), env, arguments{Command: "true"}).Run(stopped); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOwnerIsToldWhatIsNotConfined(t *testing.T) {
	_, env := world(t)
	for _, c := range []struct {
		version          abi
		network, asks    bool
		warning, without string
	}{
		{11, false, false, "", "sandbox"}, {11, true, true, "", "sandbox"}, {0, false, true, "no sandbox", "ABI"},
		{2, false, false, "emptying any file of yours; TCP", "no sandbox"}, {7, false, false, "UDP", "TCP"}, {7, true, true, "Docker", "UDP"},
	} {
		call := prepared(t, toolFor(func() abi { return c.version }), env, arguments{Command: "ls", Network: c.network})
		if call.AlwaysAsk != c.asks || !strings.Contains(call.Warning, c.warning) || strings.Contains(call.Warning, c.without) ||
			strings.Contains(call.Detail, "network") != c.network || call.Effect != tools.Runs {
			t.Errorf("%+v: got %+v", c, call.Action)
		}
	}
}

func TestUnusableCommandsAreRefused(t *testing.T) {
	for _, args := range []arguments{{Command: " "}, {Command: "a\x00"}, {Command: strings.Repeat("a", maxCommand+1)}, {Command: "ls", Timeout: -1}} {
		if _, err := prepare(tools.Env{}, args, 11); err == nil {
			t.Errorf("%.20q was accepted", args.Command)
		}
	}
}
