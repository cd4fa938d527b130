package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hone/data"
)

// awkward has every character in its paths that the two formats give a meaning to.
func awkward(t *testing.T, system string) Service {
	dir := filepath.Join(t.TempDir(), "100% <mine> & more")
	env := map[string]string{"HOME": dir, "HONE_MODEL": `ollama/a"b\c`, "HONE_API_KEY": "dummy-key"}
	s := Service{OS: system, Executable: filepath.Join(dir, "hone"), Home: data.Home(filepath.Join(dir, "data")), Getenv: func(name string) string { return env[name] }}
	if err := s.Write(); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(s.Path()); strings.Contains(string(text), "dummy-key") {
		t.Errorf("a key is in %s", text)
	}
	return s
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("there is no systemd here")
	}
	s := awkward(t, "linux")
	verify := func() (string, error) {
		cmd := exec.Command("systemd-analyze", "verify", "--man=no", s.Path())
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	if output, _ := verify(); !strings.Contains(output, s.Executable) {
		t.Fatalf("systemd did not miss the program by its path: %s", output)
	}
	if err := os.WriteFile(s.Executable, []byte("#!/bin/sh\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if output, err := verify(); err != nil || strings.Contains(output, "hone.service") {
		t.Errorf("%v: %s", err, output)
	}
}

func TestPlistHoldsPathsAsText(t *testing.T) {
	s := awkward(t, "darwin")
	text, _ := os.ReadFile(s.Path())
	var plist struct {
		Program []string `xml:"dict>array>string"`
		Values  []string `xml:"dict>dict>string"`
	}
	if err := xml.Unmarshal(text, &plist); err != nil || !slices.Equal(plist.Program, []string{s.Executable, "serve"}) || !slices.Equal(plist.Values, []string{string(s.Home), `ollama/a"b\c`}) {
		t.Errorf("got %+v, %v", plist, err)
	}
}

func TestLaunchdRestartWaitsForTheOldServer(t *testing.T) {
	s, bin := awkward(t, "darwin"), t.TempDir()
	// This launchctl has the old server for two looks after its bootout, and refuses a bootstrap meanwhile.
	const launchctl = `#!/bin/sh
case $1 in
print) [ "$(cat "$0.looks")" != .. ] && printf . >>"$0.looks" ;;
bootstrap) [ "$(cat "$0.looks")" = .. ] ;;
esac
`
	if err := os.WriteFile(filepath.Join(bin, "launchctl"), []byte(launchctl), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":/usr/bin:/bin")
	if err := s.Start(t.Context()); err != nil {
		t.Error(err)
	}
}
