package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// atTerminal runs hone with some arguments at a real terminal, by util-linux's script.
func (w *chatWorld) atTerminal(args string) (keys io.Writer, sees func(string), wait func() error) {
	script, err := exec.LookPath("script")
	if err != nil {
		w.t.Skip("script is not installed")
	}
	cmd, screen := w.command(), filepath.Join(w.t.TempDir(), "screen")
	cmd.Args = []string{script, "-qefc", fmt.Sprintf("/bin/stty cols 200 rows 40; exec '%s' %s", cmd.Path, args), screen}
	cmd.Path, cmd.Env = script, append(cmd.Env, "TERM=xterm", "SHELL=/bin/sh")
	if keys, err = cmd.StdinPipe(); err != nil || cmd.Start() != nil {
		w.t.Fatal("the terminal did not open")
	}
	w.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	read := 0
	return keys, func(text string) { // after what was last seen
		w.t.Helper()
		var shown []byte
		if eventually(func() bool { shown, _ = os.ReadFile(screen); return strings.Contains(string(shown[read:]), text) }) != nil {
			w.t.Fatalf("%q never came in\n%q", text, shown)
		}
		read += strings.Index(string(shown[read:]), text) + len(text)
	}, cmd.Wait
}

// A server runs meanwhile, and would take the task to where no terminal can be asked.
func TestDelegatedCallAsksAtTheTerminal(t *testing.T) {
	w := agentsWorld(t)
	w.start()
	touch := func(name string) string { return `shell {"command":"touch ` + name + `"}` }
	made := func(name string) bool { _, err := os.Stat(filepath.Join(w.home, "workspace", name)); return err == nil }

	keys, sees, wait := w.atTerminal("ask '" + handTo("self", touch("one")) + "'")
	sees("which is with a subagent")
	sees("n deny: ")
	fmt.Fprint(keys, "y\r")
	if err := wait(); err != nil || !made("one") {
		t.Fatalf("the allowed call did not run: %v", err)
	}

	keys, sees, wait = w.atTerminal("")
	sees("/help lists")
	fmt.Fprint(keys, "/delegate self "+touch("two")+"\r")
	sees("allow once")
	fmt.Fprint(keys, "\x1b")
	sees("denied by the owner")

	// With the REPL gone, the server ends the task, and nobody is asked.
	fmt.Fprint(keys, "/delegate self "+touch("three")+"\r")
	sees("Allow? ")
	fmt.Fprint(keys, "\x04")
	must(t, wait())
	w.until("the task ends", func() bool { return strings.Contains(w.prints([]string{"ask", "hi"}), "touch three") })
	if made("two") || made("three") {
		t.Error("a call ran without consent")
	}
}
