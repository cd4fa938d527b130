//go:build live

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"hone/core/tools"
	"hone/core/tools/mcp"
	"hone/data"
)

const referenceVersion = "2026.8.31"

// npmPackage installs a package, and returns its node_modules folder.
func npmPackage(t *testing.T, name, version string) string {
	modules := liveCache(t, "npm-"+filepath.Base(name)+"-"+version, "node_modules")
	if _, err := os.Stat(filepath.Join(modules, name)); err != nil {
		install := exec.Command("npm", "install", "--prefix", filepath.Dir(modules), "--ignore-scripts", "--no-audit", "--no-fund", name+"@"+version)
		if out, err := install.CombinedOutput(); err != nil {
			t.Fatalf("this test needs Node.js and npm: %v\n%s", err, out)
		}
	}
	return modules
}

// referenceServer installs one of the protocol's own servers, and returns its script.
func referenceServer(t *testing.T, name string) string {
	return filepath.Join(npmPackage(t, "@modelcontextprotocol/server-"+name, referenceVersion), ".bin", "mcp-server-"+name)
}

type liveMCP struct {
	*mcp.Servers
	t *testing.T
}

// addLive adds a server, and returns the servers as the next run of Hone has them.
func addLive(t *testing.T, name string, entry mcp.Entry) liveMCP {
	home := data.Home(t.TempDir())
	text, err := json.Marshal(entry)
	must(t, err)
	first := mcp.New(home)
	defer first.Close()
	status, err := first.Add(t.Context(), mcp.Definition{Name: name, JSON: text})
	must(t, err)
	t.Logf("%d tools: %s", len(status.Tools), strings.Join(status.Tools, " "))
	m := liveMCP{mcp.New(home), t}
	t.Cleanup(m.Close)
	return m
}

func (m liveMCP) call(name, args string) (tools.Result, error) {
	offered, problems := m.Tools(m.t.Context())
	for _, tool := range offered {
		if tool.Name == name {
			call, err := tool.Prepare(tools.Env{}, json.RawMessage(args))
			if err != nil {
				return tools.Result{}, err
			}
			return call.Run(m.t.Context())
		}
	}
	return tools.Result{}, errors.Join(append(problems, errors.New("no tool "+name))...)
}

func (m liveMCP) expect(name, args, want string) tools.Result {
	m.t.Helper()
	result, err := m.call(name, args)
	if err != nil || strings.Count(result.Text, want) != 1 {
		m.t.Fatalf("%s gave %q, %v; want %q once", name, result.Text, err, want)
	}
	return result
}

func (m liveMCP) exerciseEverything() {
	m.t.Helper()
	m.expect("all_echo", `{"message": "olá"}`, "olá")
	m.expect("all_get-sum", `{"a": 19, "b": 23}`, "42")
	if result := m.expect("all_get-tiny-image", `{}`, "[image: image/png]"); len(result.Images) != 1 {
		m.t.Errorf("got %d images", len(result.Images))
	}
}

func TestLiveMCPOverStdio(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	m := addLive(t, "all", mcp.Entry{Command: "sh", Args: []string{"-c", `echo $$ >"$0"; exec "$1"`, pidFile, referenceServer(t, "everything")}})
	pid := func() int {
		text, err := os.ReadFile(pidFile)
		pid, parseErr := strconv.Atoi(strings.TrimSpace(string(text)))
		if err != nil || parseErr != nil {
			t.Fatal(err, parseErr)
		}
		return pid
	}
	gone := func() bool { return errors.Is(syscall.Kill(pid(), 0), syscall.ESRCH) }
	if offered, problems := m.Tools(t.Context()); len(offered) < 10 || !gone() {
		t.Fatalf("listing gave %d tools and %v; the server must not run for it", len(offered), problems)
	}
	m.exerciseEverything()

	crashed := pid()
	must(t, errors.Join(syscall.Kill(crashed, syscall.SIGKILL), eventually(gone)))
	m.exerciseEverything()
	if m.Close(); pid() == crashed || !gone() {
		t.Error("want a new server, which Close ends")
	}
}

func TestLiveMCPOverHTTP(t *testing.T) {
	// The server has no setting for its interface, and would listen on all of them.
	loopback := filepath.Join(t.TempDir(), "loopback.cjs")
	if err := os.WriteFile(loopback, []byte(`const {prototype} = require("net").Server, {listen} = prototype;
prototype.listen = function (port, ready) { return listen.call(this, port, "127.0.0.1", ready); };`), 0o600); err != nil {
		t.Fatal(err)
	}
	script, address := referenceServer(t, "everything"), freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	url := "http://" + address + "/mcp"
	launch := func() (kill func()) {
		server := exec.CommandContext(t.Context(), "node", "--require", loopback, script, "streamableHttp")
		server.Env = append(tools.Environ(), "PORT="+port)
		must(t, server.Start())
		kill = func() { _, _ = server.Process.Kill(), server.Wait() }
		t.Cleanup(kill)
		if err := eventually(func() bool { // no address of it answers 200, which start waits for
			response, err := http.Get(url)
			return err == nil && response.Body.Close() == nil
		}); err != nil {
			t.Fatal("the server did not become ready")
		}
		return kill
	}
	kill := launch()
	m := addLive(t, "all", mcp.Entry{URL: url})
	m.exerciseEverything()

	kill()
	kill = launch()
	m.exerciseEverything()

	kill()
	if _, err := m.call("all_echo", `{"message": "anyone?"}`); err == nil || !strings.Contains(err.Error(), "is not working") {
		t.Errorf("with the server down: %v", err)
	}
	launch()
	m.exerciseEverything()
}

func TestLiveMCPFilesystem(t *testing.T) {
	folder, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, "note.txt"), []byte("Buy oat milk."), 0o600)
	}
	must(t, err)
	m := addLive(t, "files", mcp.Entry{Command: referenceServer(t, "filesystem"), Args: []string{folder}})
	at := func(name string) string { return fmt.Sprintf(`{"path": %q}`, filepath.Join(folder, name)) }
	m.expect("files_list_directory", at(""), "note.txt")
	m.expect("files_read_text_file", at("note.txt"), "Buy oat milk.")
	if _, err := m.call("files_read_text_file", at("missing.txt")); err == nil || !strings.Contains(err.Error(), "ENOENT") {
		t.Errorf("a missing file gave %v", err)
	}
}
