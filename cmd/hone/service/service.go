// Package service has the system keep `hone serve` running for its user: a systemd
// user unit on Linux, and a launchd agent on macOS. Of Hone it imports only config and data.
package service

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"hone/cmd/hone/config"
	"hone/data"
)

// Service is the service of one user.
type Service struct {
	OS         string // as runtime.GOOS
	Executable string
	Home       data.Home
	Getenv     func(string) string
}

// carried are the variables that the service gets from the shell that installs it. None is a
// secret, as other programs can read a unit's environment.
const carried = "PATH TZ HONE_MODEL HONE_EMBED_MODEL HONE_TRANSCRIBE_MODEL HONE_SPEECH_MODEL HONE_VOICE_MODEL HONE_BASE_URL OLLAMA_HOST SEARXNG_URL"

const name = "hone"

// stopPatience is a little more than the ExitTimeOut after which launchd kills the server.
const stopPatience = 35 * time.Second

func (s Service) launchd() bool { return s.OS == "darwin" }

// Path is where the service's file belongs.
func (s Service) Path() string {
	if s.launchd() {
		return filepath.Join(s.Getenv("HOME"), "Library", "LaunchAgents", name+".plist")
	}
	return filepath.Join(cmp.Or(s.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.Getenv("HOME"), ".config")), "systemd", "user", name+".service")
}

// Log says where the server's log is.
func (s Service) Log() string {
	if s.launchd() {
		return s.Home.Path("run", "serve.log")
	}
	return "journalctl --user -u " + name
}

// Text returns the service's file.
func (s Service) Text() (string, error) {
	env := map[string]string{"HONE_HOME": string(s.Home)}
	for _, variable := range append(strings.Fields(carried), config.ChannelVariables(false)...) {
		if value := strings.TrimSpace(s.Getenv(variable)); value != "" {
			env[variable] = value
		}
	}
	for variable, value := range env {
		if strings.ContainsFunc(value, unicode.IsControl) {
			return "", fmt.Errorf("%s holds a control character, which a service's file cannot", variable)
		}
	}
	switch {
	case s.OS != "linux" && !s.launchd():
		return "", fmt.Errorf("there is no service for %s; have your system run `hone serve`", s.OS)
	case strings.Contains(s.Executable, "/go-build"):
		return "", errors.New("this is a temporary build; run `make install`, and then the installed `hone service install`")
	case strings.ContainsAny(s.Executable, `"'\$`) || strings.ContainsFunc(s.Executable, unicode.IsControl):
		return "", fmt.Errorf("a service cannot run %q; move it to a path without quotes, backslashes or dollars", s.Executable)
	case s.launchd():
		return s.plist(env), nil
	default:
		return s.unit(env), nil
	}
}

func (s Service) unit(env map[string]string) string {
	quote := func(text string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(text) + `"`
	}
	var settings strings.Builder
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		fmt.Fprintf(&settings, "Environment=%s\n", quote(variable+"="+env[variable]))
	}
	// With KillMode=mixed only Hone gets SIGTERM, so that a tool's command can finish during the grace.
	return fmt.Sprintf(`[Unit]
Description=Hone, a personal assistant
StartLimitIntervalSec=0

[Service]
ExecStart=%s serve
%sRestart=on-failure
RestartSec=5
KillMode=mixed
TimeoutStopSec=30

[Install]
WantedBy=default.target
`, quote(s.Executable), &settings)
}

func (s Service) plist(env map[string]string) string {
	escape := func(text string) string {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(text)) // a Builder cannot fail
		return escaped.String()
	}
	var settings strings.Builder
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		fmt.Fprintf(&settings, "\t\t<key>%s</key><string>%s</string>\n", variable, escape(env[variable]))
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key><array><string>%s</string><string>serve</string></array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ExitTimeOut</key><integer>30</integer>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`, name, escape(s.Executable), &settings, escape(s.Log()))
}

// Write puts the service's file in place.
func (s Service) Write() error {
	text, err := s.Text()
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(s.Home.Path("run"), 0o700), data.WriteFile(s.Path(), []byte(text)))
}

// Installed reports whether the service's file is there.
func (s Service) Installed() bool {
	_, err := os.Stat(s.Path())
	return err == nil
}

func domain() string { return fmt.Sprint("gui/", os.Getuid()) }

// Start starts the service, or restarts it with its new file, and has it start at each login.
func (s Service) Start(ctx context.Context) error {
	if s.launchd() {
		_ = s.Stop(ctx) // it may not be loaded
		return run(ctx, "launchctl", "bootstrap", domain(), s.Path())
	}
	for _, words := range [][]string{{"daemon-reload"}, {"enable", name}, {"restart", name}} {
		if err := run(ctx, "systemctl", append([]string{"--user"}, words...)...); err != nil {
			return err
		}
	}
	return nil
}

// Stop stops the service, and keeps it from starting again.
func (s Service) Stop(ctx context.Context) error {
	if s.launchd() {
		err := run(ctx, "launchctl", "bootout", domain()+"/"+name)
		// That may return while the server is still finishing its turns, and until then a bootstrap fails.
		for end := time.Now().Add(stopPatience); time.Now().Before(end) && run(ctx, "launchctl", "print", domain()+"/"+name) == nil; {
			time.Sleep(100 * time.Millisecond)
		}
		return err
	}
	return run(ctx, "systemctl", "--user", "disable", "--now", name)
}

// Remove deletes the service's file.
func (s Service) Remove() error {
	if err := os.Remove(s.Path()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func run(ctx context.Context, program string, args ...string) error {
	if output, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %s", program, strings.Join(args, " "), cmp.Or(strings.TrimSpace(string(output)), err.Error()))
	}
	return nil
}
