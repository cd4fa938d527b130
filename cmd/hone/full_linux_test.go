package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// limited makes later commands run under a shell's ulimit options.
func (h *hone) limited(options ...string) {
	binary, _ := exec.LookPath("hone")
	h.path = filepath.Join(h.t.TempDir(), "limited")
	must(h.t, os.WriteFile(h.path, []byte("#!/bin/sh\nulimit "+strings.Join(options, " && ulimit ")+" && exec '"+binary+"' \"$@\"\n"), 0o700))
}

func TestFileSizeLimitIsNamed(t *testing.T) {
	h := withHistory(t)
	h.limited("-f 0")
	h.cannotWrite("file too large", "ulimit -f")
	h.path = "hone"
	h.says(0, "doctor")
}

// smallDisk mounts a disk of 8 MB, once the test has been run again with mounts of its own. Until then it returns "".
func smallDisk(t *testing.T) string {
	const inside = "HONE_TEST_OWN_MOUNTS"
	if os.Getenv(inside) == "" {
		self, _ := os.Executable()
		cmd := exec.Command(self, "-test.run=^"+t.Name()+"$", "-test.v")
		cmd.Env = append(os.Environ(), inside+"=1")
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		if out, err := cmd.CombinedOutput(); cmd.ProcessState == nil || strings.Contains(string(out), "--- SKIP") {
			t.Skipf("no mounts of its own: %v %s", err, out)
		} else if err != nil {
			t.Fatalf("%s", out)
		}
		return ""
	}
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=8m"); err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	return disk
}

func TestFullDiskTearsNothingAndTheServerCarriesOn(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	const token, step = "dummy-token-0123456789", "free some disk space"
	h := withHistory(t)
	saved := strings.TrimSpace(h.run("backup"))
	h.home = disk + "/home"
	h.env = append(h.env, "HONE_HOME="+h.home, "HONE_WEB_TOKEN="+token)
	fill := func() { _ = os.WriteFile(disk+"/filler", make([]byte, 8<<20), 0o600) }
	free := func() { must(t, os.Remove(disk+"/filler")) }

	fill()
	h.says(1, "ask hi", step) // the first run
	h.says(1, "restore "+saved, step)
	free()
	h.run("restore", saved)
	h.run("doctor")
	fill()
	h.cannotWrite(step)
	for _, command := range []string{"doctor", "serve --listen 127.0.0.1:0", "restore " + saved} {
		h.says(1, command, step)
	}
	h.says(1, "backup", "no space left")
	h.says(0, "backup "+t.TempDir())
	free()

	url := h.serve()
	chat := func() (int, map[string]any) {
		return request(t, http.MethodPost, url+"/api/v1/chat", token, `{"message": "Name a river"}`)
	}
	fill()
	status, reply := chat()
	for i := 0; i < 20 && status == http.StatusOK; i++ { // until the log has to grow
		status, reply = chat()
	}
	if detail, _ := reply["detail"].(string); !strings.Contains(detail, step) {
		t.Fatalf("%d %v", status, reply)
	}
	h.says(1, "ask hi", step)
	h.says(1, "memory forget bicycle --yes", step)
	free()
	h.says(0, "memory forget bicycle --yes", "1 fact")
	if status, reply := chat(); status != http.StatusOK {
		t.Fatalf("%d %v", status, reply)
	}
	h.says(0, "doctor", "whole and writable")
}
