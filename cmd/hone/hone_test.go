package main

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"hone/data"
)

// hone is the binary with a data folder of its own.
type hone struct {
	t    *testing.T
	home string
	env  []string
	user *syscall.Credential
	path string

	server *exec.Cmd // while one runs
	log    logbook   // of all its servers
}

func newHone(t *testing.T, env ...string) *hone {
	home := filepath.Join(t.TempDir(), "home")
	return &hone{t: t, home: home, path: "hone", env: append(env, "HONE_HOME="+home, "GORACE=atexit_sleep_ms=0")}
}

func scriptedHone(t *testing.T) *hone {
	m, err := startModel()
	must(t, err)
	t.Cleanup(m.Close)
	return newHone(t, "HONE_MODEL=ollama/scripted", "HONE_BASE_URL="+m.URL)
}

func (h *hone) command(args ...string) *exec.Cmd {
	cmd := exec.Command(h.path, args...)
	cmd.Env, cmd.SysProcAttr = h.env, &syscall.SysProcAttr{Credential: h.user}
	return cmd
}

// run returns the standard output of a command that must succeed.
func (h *hone) run(args ...string) string {
	h.t.Helper()
	var stderr strings.Builder
	cmd := h.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		h.t.Fatalf("hone %q: %v\n%s", args, err, stderr.String())
	}
	return string(out)
}

func (h *hone) read(name string) string {
	h.t.Helper()
	text, err := os.ReadFile(filepath.Join(h.home, name))
	must(h.t, err)
	return string(text)
}

func (h *hone) write(name, text string) {
	h.t.Helper()
	must(h.t, data.WriteFile(filepath.Join(h.home, name), []byte(text)))
}

// prints runs a command, and requires some texts in its output.
func (h *hone) prints(args []string, wanted ...string) string {
	h.t.Helper()
	out, _ := h.command(args...).CombinedOutput()
	for _, want := range wanted {
		if !strings.Contains(string(out), want) {
			h.t.Fatalf("%q lacks %q:\n%s", args, want, out)
		}
	}
	return string(out)
}

func (h *hone) walk(visit func(path string, info fs.FileInfo) error) {
	err := filepath.Walk(h.home, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return visit(path, info)
	})
	must(h.t, err)
}

func request(t *testing.T, method, url, token, body string) (status int, reply map[string]any) {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(req)
	must(t, err)
	defer response.Body.Close()
	must(t, json.NewDecoder(response.Body).Decode(&reply))
	return response.StatusCode, reply
}

// logbook collects what processes write while a test reads it.
type logbook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logbook) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(text)
}

func (h *hone) logged() string {
	h.log.mu.Lock()
	defer h.log.mu.Unlock()
	return h.log.text.String()
}

// launch starts the server, and returns its address and the link that logs in.
func (h *hone) launch(address string) (url, link string) {
	h.t.Helper()
	before, cmd := len(h.logged()), h.command("serve", "--listen", address)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &h.log, &h.log, 10*time.Second // a killed server may leave a child with the pipe
	must(h.t, cmd.Start())
	h.server = cmd
	var found []string
	if eventually(func() bool {
		found = regexp.MustCompile(`((http://[\d.:]+)/ui/login\S+)\n`).FindStringSubmatch(h.logged()[before:])
		return found != nil
	}) != nil {
		h.t.Fatalf("the server gave no link:\n%s", h.logged())
	}
	return found[2], found[1]
}

func (h *hone) end(how syscall.Signal) error {
	server := h.server
	h.server = nil
	_ = server.Process.Signal(how)
	return server.Wait()
}

// stop ends the server, if one runs. It must exit in good order.
func (h *hone) stop() {
	if h.server != nil {
		if err := h.end(syscall.SIGTERM); err != nil {
			h.t.Errorf("the server ended with %v:\n%s", err, h.logged())
		}
	}
}

// serve runs the server until the test ends, and returns its address.
func (h *hone) serve() string {
	h.t.Cleanup(h.stop)
	url, _ := h.launch("127.0.0.1:0")
	return url
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}

// says runs a command that must end with an exit code, and print each of some texts on either stream.
func (h *hone) says(code int, command string, wants ...string) string {
	h.t.Helper()
	return h.saysTo("", code, command, wants...)
}

// saysTo is says with standard input.
func (h *hone) saysTo(input string, code int, command string, wants ...string) string {
	h.t.Helper()
	cmd := h.command(strings.Fields(command)...)
	cmd.Stdin = strings.NewReader(input)
	out, _ := cmd.CombinedOutput()
	for _, want := range append(wants, "") {
		if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), want) {
			h.t.Fatalf("hone %.100s: %v, want exit %d and %q, in\n%.3000s", command, cmd.ProcessState, code, want, out)
		}
	}
	return string(out)
}

func (h *hone) at(name string) string { return filepath.Join(h.home, name) }

func (h *hone) inDatabase(change func(data.Store) error) {
	h.t.Helper()
	db, err := data.Open(data.Home(h.home))
	must(h.t, err)
	must(h.t, db.Write(change), db.Close())
}
