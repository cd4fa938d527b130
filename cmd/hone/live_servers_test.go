//go:build live

package main

import (
	"cmp"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// liveCache keeps the servers and models between runs.
func liveCache(t *testing.T, parts ...string) string {
	cache, err := os.UserCacheDir()
	must(t, err)
	return filepath.Join(append([]string{cache, "hone-live"}, parts...)...)
}

// program finds a server, or installs it. Each gets a prefix of its own, as
// Ollama crashes on llama.cpp's copy of their shared library.
func program(t *testing.T, name, pkg string) string {
	installed := liveCache(t, pkg, "bin", name)
	for _, manager := range []string{"", "micromamba", "mamba", "conda", "brew"} {
		if _, err := exec.LookPath(manager); err == nil {
			args := []string{"create", "-y", "-p", liveCache(t, pkg), "--override-channels", "-c", "conda-forge", pkg + "=*=cpu*"}
			if manager == "brew" {
				args = []string{"install", pkg}
			}
			if out, err := exec.Command(manager, args...).CombinedOutput(); err != nil {
				t.Logf("%s: %v\n%s", manager, err, out)
			}
		}
		for _, candidate := range []string{installed, name} {
			if path, err := exec.LookPath(candidate); err == nil {
				return path
			}
		}
	}
	t.Fatalf("cannot install %s; install it, or micromamba, conda or Homebrew", pkg)
	return ""
}

func freeAddress(t *testing.T) string { return freeAddresses(t, 1)[0] }

// start runs a server until the test ends, and waits for it to be ready.
func start(t *testing.T, cmd *exec.Cmd, readyURL string) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	err := eventually(func() bool {
		response, err := http.Get(readyURL)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	if err != nil {
		t.Fatalf("%s did not become ready", cmd.Path)
	}
}

// liveOllama starts Ollama with the best small model that `hone model pull` can
// get. It returns Hone's environment for it, and the model's GGUF file.
func liveOllama(t *testing.T) (env []string, gguf string) {
	binary, address := program(t, "ollama", "ollama"), freeAddress(t)
	ambient := append(os.Environ(), "OLLAMA_HOST="+address, "OLLAMA_MODELS="+liveCache(t, "models"), "HONE_MODEL=", "HONE_BASE_URL=")
	server := exec.Command(binary, "serve")
	server.Env = ambient
	start(t, server, "http://"+address+"/api/version")
	for name := range strings.FieldsSeq(cmp.Or(os.Getenv("LIVE_MODEL"), "Qwen/Qwen3-1.7B-GGUF HuggingFaceTB/SmolLM2-1.7B-Instruct")) {
		var problem strings.Builder
		pull := newHone(t, ambient...).command("model", "pull", name)
		pull.Stderr = &problem
		out, err := pull.Output()
		if err != nil {
			t.Logf("%s is not to be had: %s", name, problem.String())
			continue
		}
		model := strings.TrimSpace(string(out))
		show := exec.Command(binary, "show", "--modelfile", strings.TrimPrefix(model, "ollama/"))
		show.Env = ambient
		modelfile, err := show.Output()
		from := regexp.MustCompile(`(?m)^FROM (/.*)$`).FindSubmatch(modelfile)
		if from == nil {
			t.Fatalf("no file for %s: %v", model, err)
		}
		t.Logf("the model is %s", model)
		return []string{"HONE_MODEL=" + model, "HONE_BASE_URL=http://" + address}, string(from[1])
	}
	t.Fatal("no model could be downloaded")
	return nil, ""
}

// liveLlamaCpp serves a GGUF file and returns Hone's environment for it.
func liveLlamaCpp(t *testing.T, gguf string) []string {
	address := freeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	start(t, exec.Command(program(t, "llama-server", "llama.cpp"), "-m", gguf, "--host", host, "--port", port, "-c", "8192", "-np", "1"), "http://"+address+"/health")
	return []string{"HONE_MODEL=llamacpp/live", "HONE_BASE_URL=http://" + address + "/v1"}
}

func freeAddresses(t *testing.T, n int) (addresses []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer func() { _ = listener.Close() }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}
