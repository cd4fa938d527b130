package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"hone/cmd/hone/config"
	"hone/llm"
	"hone/llm/ollama/manage"
)

const (
	probeLimit = 5 * time.Second
	startLimit = 90 * time.Second // the first start looks for GPUs
)

func (s *Setup) ollama(ctx context.Context) (*manage.Server, error) {
	endpoint, err := s.Config.Server("ollama")
	if err != nil {
		return nil, err
	}
	return s.ensure(ctx, endpoint, false)
}

// managed reports a server that holds models of its own, which Ollama's cloud does not.
func (s *Setup) managed(endpoint llm.Endpoint) bool {
	return s.Config.Protocol(endpoint.Provider) == config.Ollama && endpoint.Provider != "ollama-cloud" && !endpoint.OllamaCloud()
}

func running(ctx context.Context, endpoint llm.Endpoint) bool {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	server, err := manage.New(endpoint)
	return err == nil && server.Running(ctx)
}

// ensure returns a running server; agreed says that installing needs no question.
func (s *Setup) ensure(ctx context.Context, endpoint llm.Endpoint, agreed bool) (*manage.Server, error) {
	if running(ctx, endpoint) {
		return manage.New(endpoint)
	}
	address, err := url.Parse(endpoint.BaseURL)
	if err != nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	// Any other provider's port is likely to be the near end of a tunnel.
	if endpoint.Provider != "ollama" || !endpoint.Local() || address.Scheme != "http" || address.Path != "" {
		return nil, fmt.Errorf("no Ollama answers at %s: start it there, or correct the address", endpoint.BaseURL)
	}
	if s.findOllama() == "" {
		if err := s.install(ctx, agreed); err != nil {
			return nil, err
		}
	}
	// Ollama's own installer starts it as a service.
	if !running(ctx, endpoint) {
		if err := s.start(ctx, endpoint, net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "80"))); err != nil {
			return nil, err
		}
	}
	return manage.New(endpoint)
}

// start runs the server in a session of its own, so that it outlives Hone and
// does not get the terminal's Ctrl-C.
func (s *Setup) start(ctx context.Context, endpoint llm.Endpoint, listen string) error {
	log, err := s.openLog("ollama.log")
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.CommandContext(context.WithoutCancel(ctx), s.findOllama(), "serve")
	cmd.Env = append(s.childEnv(), "OLLAMA_HOST="+listen)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Dir(log.Name()), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot start Ollama: %w; install it again", err)
	}
	s.say("Starting Ollama at %s (process %d, log in %s).", listen, cmd.Process.Pid, log.Name())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for deadline := time.After(startLimit); !running(ctx, endpoint); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline:
			return fmt.Errorf("the Ollama server does not answer yet: see %s, then try again", log.Name())
		case <-exited:
			if running(ctx, endpoint) { // another took the port first
				return nil
			}
			return fmt.Errorf("the Ollama server stopped at once (%s): see %s", lastLine(log.Name()), log.Name())
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

// findOllama returns the program's path, or "".
func (s *Setup) findOllama() string {
	places := slices.Clone(s.machine().Ollamas)
	if prefix, err := s.condaPrefix(); err == nil {
		places = append(places, filepath.Join(prefix, "bin", "ollama"))
	}
	return s.find("ollama", places...)
}

// find looks for a program on PATH, and then at the given paths.
func (s *Setup) find(name string, elsewhere ...string) string {
	var paths []string
	for _, dir := range filepath.SplitList(s.Getenv("PATH")) {
		paths = append(paths, filepath.Join(dir, name))
	}
	for _, path := range append(paths, elsewhere...) {
		// A relative entry would run a file of whatever folder Hone is started in.
		if _, err := exec.LookPath(path); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// childEnv leaves out every variable that names or holds a secret.
func (s *Setup) childEnv() []string {
	environ := slices.Clone(s.Environ)
	if environ == nil {
		environ = os.Environ()
	}
	names, secrets := config.SecretVariables(), s.Config.Secrets()
	return slices.DeleteFunc(environ, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name) || slices.Contains(secrets, value)
	})
}

// userDir returns Hone's folder in one of the user's XDG folders. Programs and
// downloads stay out of the data folder, which people back up and keep in git.
// macOS gets the same paths, as conda cannot install below "Application Support".
func (s *Setup) userDir(variable, below string) (string, error) {
	if dir := s.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "hone"), nil
	}
	if home := s.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, below, "hone"), nil
	}
	return "", fmt.Errorf("no folder for downloads: set HOME or %s", variable)
}

func (s *Setup) cacheDir() (string, error) { return s.userDir("XDG_CACHE_HOME", ".cache") }

func (s *Setup) condaPrefix() (string, error) {
	dir, err := s.userDir("XDG_DATA_HOME", ".local/share")
	return filepath.Join(dir, "ollama"), err
}

// openLog starts a log afresh. It appends, in case two servers race for it.
func (s *Setup) openLog(name string) (*os.File, error) {
	dir, err := s.cacheDir()
	if err != nil {
		return nil, err
	}
	mkdirErr := os.MkdirAll(dir, 0o700)
	log, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%w; set XDG_CACHE_HOME to a folder that you can write", errors.Join(mkdirErr, err))
	}
	return log, nil
}

func lastLine(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	trimmed := strings.TrimSpace(string(text))
	return fmt.Sprintf("%.200s", trimmed[strings.LastIndex(trimmed, "\n")+1:])
}
