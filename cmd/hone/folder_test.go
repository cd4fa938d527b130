package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestFolderIsPrivate(t *testing.T) {
	h := scriptedHone(t)
	h.run("ask", "My name is Ada.")
	h.run("reflect")
	h.walk(func(path string, info fs.FileInfo) error {
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %v", path, info.Mode())
		}
		return nil
	})
	if ignored := h.read(".gitignore"); !strings.Contains(ignored, "secrets.yaml") || !strings.Contains(ignored, "sessions.db") {
		t.Errorf(".gitignore holds %q", ignored)
	}
}

func TestProcessesShareANewFolder(t *testing.T) {
	h := scriptedHone(t)
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			for _, args := range [][]string{{"memory", "add", fmt.Sprint("profile: Locker ", i)}, {"ask", "--session", "shared", "hi"}} {
				if out, err := h.command(args...).CombinedOutput(); err != nil {
					t.Errorf("%v: %v: %s", args, err, out)
				}
			}
		})
	}
	wg.Wait()
	facts, turns := strings.Count(h.read("memory/user_profile.md"), "- Locker"), strings.Count(h.run("sessions", "show", "shared"), "Nice to meet")
	if facts != 8 || turns != 8 {
		t.Fatalf("%d facts and %d answers of 8", facts, turns)
	}
}

// unprivileged makes later commands run as a user whom permissions bind.
func (h *hone) unprivileged() {
	if os.Geteuid() != 0 {
		return
	}
	binary, _ := exec.LookPath("hone")
	content, err := os.ReadFile(binary)
	h.path, h.user = filepath.Join(h.home, "..", "hone"), &syscall.Credential{Uid: 65534, Gid: 65534}
	must(h.t, errors.Join(err, os.WriteFile(h.path, content, 0o755), os.Chmod(filepath.Dir(h.path), 0o755), os.Chmod(filepath.Join(h.path, "..", ".."), 0o755)))
}

func TestReadOnlyFolderCanBeReadAndSaysWhyItCannotChat(t *testing.T) {
	h := scriptedHone(t)
	h.run("memory", "add", "I like tea")
	h.run("ask", "Name a river")
	chmod := func(mode fs.FileMode) {
		h.walk(func(path string, _ fs.FileInfo) error { return os.Chmod(path, mode) })
	}
	chmod(0o555)
	defer chmod(0o700)
	h.unprivileged()
	for command, want := range map[string]string{"skills list": "proofread", "skills history proofread": "v1", "memory show": "I like tea", "sessions": "Name a river"} {
		if out := h.run(strings.Fields(command)...); !strings.Contains(out, want) {
			t.Errorf("%s printed %q", command, out)
		}
	}
	for _, command := range []string{"ask hi", "memory add something", "skills archive proofread", "doctor"} {
		if out, err := h.command(strings.Fields(command)...).CombinedOutput(); err == nil || !strings.Contains(string(out), "set HONE_HOME to a folder that you can write") {
			t.Errorf("%s: %v: %s", command, err, out)
		}
	}
}
