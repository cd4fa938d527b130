package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// buildDir holds the one binary that the tests share, as linking it is slow.
var buildDir string

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "honebench-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir) //nolint:errcheck // it is a temporary folder
	m.Run()
}

func builtHone(t *testing.T) string {
	t.Helper()
	binary := filepath.Join(buildDir, "hone") // go build leaves alone one that is up to date
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags", "-s -w", "-o", binary, "hone/cmd/hone").CombinedOutput(); err != nil {
		t.Fatalf("building hone: %v\n%s", err, out)
	}
	return binary
}

func TestTinyBenchmarkReportsEveryGroup(t *testing.T) {
	binary, file := builtHone(t), filepath.Join(t.TempDir(), "results.json")
	var table, log strings.Builder
	if code := run([]string{"-hone", binary, "-runs", "1", "-scale", "0.01", "-json", file}, &table, &log); code != 0 {
		t.Fatalf("exit %d:\n%s", code, &log)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var results report
	if err := json.Unmarshal(text, &results); err != nil {
		t.Fatal(err)
	}
	rows := map[string]row{}
	for _, r := range results.Rows {
		rows[r.ID] = r
		if !strings.Contains(table.String(), r.Name) || r.PicoClaw != nil {
			t.Errorf("%s should be in the table, with no peer: %+v", r.ID, r)
		}
	}
	// Only a background worker makes the extra calls, so they also show that it was waited for.
	for _, id := range []string{"oneshot.time", "skills.time", "server.turn", "server.binary", "growth.factor", "crowd.time", "interfaces.full.GET /ui/skills", "calls.late", "calls.oneshot"} {
		if rows[id].Hone <= 0 {
			t.Errorf("%s has no figure:\n%s", id, &table)
		}
	}
	if met := rows["crowd.errors"].Met; met == nil || !*met {
		t.Errorf("some of many sessions at once failed:\n%s", &table)
	}
	if r := rows["interfaces.missing"]; r.Met == nil || !*r.Met {
		t.Errorf("add these to interfaces.txt. %s", r.Name)
	}
	if _, found := rows["fsync.time"]; !found {
		t.Errorf("fsync has no row:\n%s", &table)
	}
	for _, id := range []string{"oneshot.request", "skills.request", "skills.facts_request", "skills.largest_request"} {
		if r := rows[id]; r.Hone <= 0 || r.Met == nil || !*r.Met {
			t.Errorf("%s is %v bytes, want %s", id, r.Hone, r.Target)
		}
	}
}

func TestBrokenProductFailsTheBenchmark(t *testing.T) {
	for want, onAsk := range map[string]string{
		"exit status 3":           "exit 3",
		"and the model said":      "echo Hello.",
		"never reached the model": "echo This is answer number 1.",
	} {
		binary := filepath.Join(t.TempDir(), "hone")
		script := "#!/bin/sh\nif [ \"$1\" = ask ]; then " + onAsk + "; else echo '[]'; fi\n"
		if err := os.WriteFile(binary, []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
		var table, log strings.Builder
		code := run([]string{"-hone", binary, "-only", "oneshot"}, &table, &log)
		if code != 1 || table.Len() > 0 || !strings.Contains(log.String(), want) {
			t.Errorf("%s: exit %d, want 1 with %q and no table:\n%s%s", onAsk, code, want, &table, &log)
		}
	}
}
