package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"hone/core/tasks"
	"hone/data"
	"hone/facades/email/emailtest"
)

// elsewhere is the same set-up with a data folder that does not exist yet.
func (h *hone) elsewhere() *hone { return newHone(h.t, h.env[:len(h.env):len(h.env)]...) }

// contents describes every file and link but for the database and what is rebuilt.
func (h *hone) contents() map[string]string {
	found := map[string]string{}
	h.walk(func(path string, info fs.FileInfo) error {
		name, _ := filepath.Rel(h.home, path)
		if name == "run" || name == "cache" || name == "backups" {
			return fs.SkipDir
		} else if target, err := os.Readlink(path); err == nil {
			found[name] = "-> " + target
		} else if !info.IsDir() && !strings.HasPrefix(name, data.Database) {
			found[name] = info.Mode().String() + h.read(name)
		}
		return nil
	})
	return found
}

func TestRestoreBringsBackEverythingAndKeepsWhatItReplaces(t *testing.T) {
	t.Parallel()
	h, outside := scriptedHone(t), t.TempDir()
	h.run("memory", "add", "The bicycle is blue")
	h.run("memory", "reset", "--yes")
	h.run("ask", "--session", "rivers", "Name a river")
	for _, name := range []string{"agents/scout/AGENT.md", "plugins/dice/run", "workspace/a b/ü.txt", "secrets.yaml", "scratchpad.md", "VOICE.md", "HEARTBEAT.md"} {
		h.write(name, "# "+name+"\n")
	}
	must(t, os.Chmod(h.at("plugins/dice/run"), 0o750), os.Symlink("a b/ü.txt", h.at("workspace/near")), os.Symlink(outside, h.at("workspace/far")),
		os.Symlink(h.at("skills/proofread"), h.at("workspace/own")), os.WriteFile(outside+"/notes.md", []byte("- The shed is green\n"), 0o600), os.Symlink(outside+"/notes.md", h.at("memory/notes.md")))
	h.write("targets.json", "[]")
	must(t, data.WriteFile(outside+"/lib/roll.py", []byte("4")), os.Symlink(outside+"/lib/roll.py", h.at("plugins/dice/roll.py")), os.Symlink(outside+"/lib", h.at("skills/proofread/scripts")),
		os.Symlink("../home/VOICE.md", h.at("round.md")), os.Symlink(outside+"/unplugged", h.at("skills/away")))
	file := filepath.Join(t.TempDir(), "saved.tar.gz")
	h.says(0, "backup "+file, "It holds your keys (secrets.yaml, targets.json)", "memory/notes.md is a link", "/unplugged. Only the link was saved")
	h.says(1, "backup "+file, "exists already")
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 {
		t.Fatal(info, err)
	}

	other := h.elsewhere()
	other.says(0, "restore "+file, "Restored")
	want := h.contents()
	want["memory/notes.md"], want["workspace/own"] = "-rw-------- The shed is green\n", "-> ../skills/proofread"
	want["plugins/dice/roll.py"], want["skills/proofread/scripts/roll.py"], want["round.md"] = "-rw-------4", "-rw-------4", "-> VOICE.md"
	delete(want, "skills/proofread/scripts")
	if got := other.contents(); !maps.Equal(got, want) {
		t.Fatalf("got %q\nwant %q", got, want)
	}
	other.says(0, "sessions show rivers", "Name a river")
	other.says(0, "memory undo")
	other.says(0, "memory search bicycle", "The bicycle is blue")

	h.run("ask", "--session", "later", "Name a lake")
	h.write("skills/later/SKILL.md", "later")
	h.write("unrelated.txt", "not Hone's")
	h.says(0, "restore "+file, "What it replaced is in")
	h.says(1, "sessions show later")
	kept, _ := filepath.Glob(h.at("backups/before-restore-*"))
	if want["unrelated.txt"] = "-rw-------not Hone's"; len(kept) != 1 || !maps.Equal(h.contents(), want) {
		t.Fatalf("kept %v, and got %q", kept, h.contents())
	}
	before := &hone{t: t, home: kept[0], path: h.path, env: append(h.env, "HONE_HOME="+kept[0])}
	before.says(0, "sessions show later", "Name a lake")
	before.read("skills/later/SKILL.md")
}

func TestBackupWithoutKeysLeavesThoseThatAreThere(t *testing.T) {
	t.Parallel()
	h := scriptedHone(t)
	h.says(1, "backup", "nothing to save")
	h.write("secrets.yaml", "web_token: dummy-token-0123456789\n")
	h.says(0, "backup --no-keys", "It holds no keys")
	files, _ := filepath.Glob(h.at("backups/hone-*.tar.gz"))
	other := h.elsewhere()
	other.says(0, "restore "+files[0], "no keys")
	h.says(0, "restore "+files[0])
	if _, err := os.Stat(other.at("secrets.yaml")); err == nil || !strings.Contains(h.read("secrets.yaml"), "dummy") {
		t.Fatal("the keys went with the backup, or were lost")
	}
}

func TestBackupWithoutKeysHoldsNoneInAnyFile(t *testing.T) {
	t.Parallel()
	const own, server, hook, unknown = "zq1own0123456789", "zq2server0123456789", "zq3hook0123456789abcdef", "ghp_zq4unknown0123456789"
	all := strings.Join([]string{own, server, hook, unknown}, " ")
	h := scriptedHone(t)
	h.run("ask", "--session", "early", "Before they were set up: "+all)
	h.saysTo(own, 0, "ask Look at this")
	h.write("memory/notes.md", "- The shed is green: "+all+"\n")
	h.run("memory", "search", "shed")
	h.write("private/keys", "web_token: "+own+"\napi_keys: {short: zq5}\n")
	must(t, os.Symlink("private/keys", h.at("secrets.yaml")))
	h.write("mcp.json", `{"mcpServers": {"s": {"command": "true", "disabled": true, "env": {"TOKEN": "`+server+`"}}}}`)
	h.run("targets", "add", "team", "webhook", "https://example.invalid/"+hook)
	for _, name := range []string{"secrets.yaml~", ".secrets.yaml.swp", "backups/by-hand/mcp.json", "plugins/dice/.env", ".git/objects/a"} {
		h.write(name, "zq6 is a key that Hone never knew")
	}
	h.write("plugins/dice/run", "curl "+all)
	h.write("workspace/large", strings.Repeat("\xff", 4<<20-5)+own+"end")
	h.run("backup", h.at("workspace/with-keys"))

	file := filepath.Join(t.TempDir(), "saved")
	h.says(0, "backup --no-keys "+file, "A key in plugins/dice/run is redacted", "plugins/dice/.env is left out", "with-keys is left out")
	packed, _ := os.ReadFile(file)
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	content, _ := io.ReadAll(unzipped)
	if found := regexp.MustCompile(`[ -~]{0,40}zq\d[ -~]{0,40}`).FindAll(content, 10); found != nil {
		t.Errorf("%q", found)
	}
	other := h.elsewhere()
	other.run("restore", file)
	other.says(0, "memory search shed", "The shed is green: [redacted]")
	other.says(0, "memory search before set up", "Before they were set up: [redacted]")
	if !strings.HasSuffix(other.read("workspace/large"), "\xff[redacted]end") {
		t.Error("the large file is not whole")
	}
}

func TestFactThatCannotBeLoggedIsNotSaved(t *testing.T) {
	t.Parallel()
	h := scriptedHone(t)
	h.run("memory", "add", "I live in Porto")
	h.inDatabase(func(s data.Store) error { // as a disk that fills up between the file and the database
		return s.Exec(`CREATE TRIGGER full BEFORE INSERT ON memory_changes BEGIN SELECT raise(FAIL, 'no room'); END`)
	})
	h.says(1, "memory add I live in Braga", "no room")
	h.says(1, "memory add The shed is green", "no room")
	if all := fmt.Sprint(h.contents()); strings.Contains(all, "Braga") || strings.Contains(all, "shed is") || strings.Count(all, "Porto") != 1 {
		t.Fatal(textsIn(h.contents(), "memory/"))
	}
}

func TestBackupOfABusyServerAgreesWithItself(t *testing.T) {
	t.Parallel()
	h := scriptedHone(t)
	h.env = append(h.env, "HONE_WEB_TOKEN=dummy-token-0123456789")
	url := h.serve()
	var writers sync.WaitGroup
	var stop atomic.Bool
	var saved atomic.Int64
	for w := range 3 {
		writers.Go(func() {
			for i := 0; !stop.Load(); i++ {
				body := fmt.Sprintf(`{"message": "Remember that parcel%dx%d is on shelf%dx%d"}`, w, i, w, i)
				if status, reply := request(t, http.MethodPost, url+"/api/v1/chat", "dummy-token-0123456789", body); status != http.StatusOK {
					t.Errorf("%d %v", status, reply)
				}
				saved.Add(1)
			}
		})
	}
	stopWriters := func() { stop.Store(true); writers.Wait() }
	defer stopWriters()
	must(t, eventually(func() bool { return saved.Load() > 5 }))
	var files []string
	for range 4 {
		files = append(files, strings.TrimSpace(h.run("backup")))
	}
	stopWriters()
	h.says(1, "restore "+files[0], "Hone is running")
	for _, file := range files {
		other := h.elsewhere()
		other.run("restore", file)
		facts := strings.Count(strings.Join(textsIn(other.contents(), "memory/"), ""), "is on shelf")
		other.inDatabase(func(s data.Store) error {
			logged, err := data.One[int](s, `SELECT count(*) FROM memory_changes c JOIN turns t ON t.id = c.turn`)
			if facts == 0 || logged != facts {
				t.Errorf("%d facts in the files, and %d in the database", facts, logged)
			}
			return err
		})
	}
}

func textsIn(contents map[string]string, folder string) (texts []string) {
	for name, text := range contents {
		if filepath.Dir(name)+"/" == folder {
			texts = append(texts, text)
		}
	}
	return texts
}

// repacked is an archive with other entries after its manifest.
func repacked(t *testing.T, original []byte, format int, extra ...tar.Header) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	add := func(h tar.Header, content []byte) {
		h.Size = int64(len(content))
		must(t, archive.WriteHeader(&h))
		_, _ = archive.Write(content)
	}
	add(tar.Header{Name: "hone-backup.json"}, fmt.Appendf(nil, `{"format": %d}`, format))
	for _, h := range extra {
		add(h, nil)
	}
	unzipped, _ := gzip.NewReader(bytes.NewReader(original))
	for entries := tar.NewReader(unzipped); ; {
		h, err := entries.Next()
		if err != nil {
			break
		} else if content, _ := io.ReadAll(entries); h.Name == data.Database {
			add(*h, content)
		}
	}
	must(t, archive.Close(), zipped.Close())
	return out.Bytes()
}

func TestBadArchiveChangesNothing(t *testing.T) {
	t.Parallel()
	h, outside := scriptedHone(t), t.TempDir()
	h.run("memory", "add", "The bicycle is blue")
	good, err := os.ReadFile(strings.TrimSpace(h.run("backup")))
	must(t, err)
	flipped := bytes.Clone(good)
	flipped[len(good)*2/3] ^= 1
	link := func(name, target string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
	}
	before := h.contents()
	for _, c := range []struct {
		archive []byte
		want    string
	}{
		{nil, "not a file that `hone backup` wrote"},
		{[]byte("some text"), "not a file that `hone backup` wrote"},
		{good[:len(good)/2], "is damaged"},
		{good[:len(good)-1], "is damaged"},
		{flipped, "is damaged"},
		{repacked(t, good, data.Format()+1), "upgrade Hone"},
		{repacked(t, good, 1, tar.Header{Name: "../../../../escaped"}), "no backup holds"},
		{repacked(t, good, 1, tar.Header{Name: outside + "/escaped"}), "no backup holds"},
		{repacked(t, good, 1, tar.Header{Name: "run/locks"}), "no backup holds"},
		{repacked(t, good, 1, tar.Header{Name: "hard", Typeflag: tar.TypeLink, Linkname: outside}), "no backup holds"},
		{repacked(t, good, 1, link("sessions.db-wal", outside+"/escaped")), "no backup holds"},
		{repacked(t, good, 1, link("skills", outside), tar.Header{Name: "skills/escaped"}), "is damaged"},
		{repacked(t, good, 1, link("here", "."), link("here/run", outside)), "is damaged"},
	} {
		file := filepath.Join(t.TempDir(), "bad")
		must(t, os.WriteFile(file, c.archive, 0o600))
		h.says(1, "restore "+file, c.want)
	}
	escaped, _ := os.ReadDir(outside)
	left, _ := filepath.Glob(h.at("*/[bs][et][fa][og]*")) // before-restore-…, staged
	if len(escaped)+len(left) > 0 || !maps.Equal(h.contents(), before) {
		t.Fatalf("%v outside, %v left, and %q", escaped, left, h.contents())
	}
}

func TestRestoreSendsNothingAgain(t *testing.T) {
	t.Parallel()
	h := scriptedHone(t)
	h.run("schedules", "add", "remind me in 2 hours to water the plants")
	h.run("schedules", "add", "remind me every day at 8:00 to stretch")
	h.inDatabase(func(s data.Store) error {
		_, err := tasks.Push(s, tasks.Task{Kind: "send telegram", Priority: tasks.Delivery}, nil)
		return cmp.Or(err, s.Exec(`UPDATE tasks SET due = 1`))
	})
	h.says(0, "restore "+h.run("backup"), "held back, as they may have gone out since: 1", "paused, as their time has passed: 1")
	h.says(0, "tasks", "hone tasks retry")
	h.inDatabase(func(s data.Store) error {
		due, err := tasks.Due(s, time.Now().Add(-time.Minute))
		if coming, _ := tasks.Due(s, time.Now().Add(25*time.Hour)); len(due) > 0 || len(coming) != 1 {
			t.Errorf("due: %v; tomorrow: %v", due, coming)
		}
		return err
	})
}

func TestForgettingNamesTheBackupsThatHoldIt(t *testing.T) {
	t.Parallel()
	h := scriptedHone(t)
	h.run("memory", "add", "The bicycle is blue")
	early := strings.TrimSpace(h.run("backup"))
	h.run("ask", "Is quokka a word?")
	spoken, deleted := strings.TrimSpace(h.run("backup", t.TempDir())), strings.TrimSpace(h.run("backup", t.TempDir()))
	h.run("memory", "add", "The safe is behind the quokka")
	written := strings.TrimSpace(h.run("backup"))
	h.run("restore", written)
	must(t, os.Remove(deleted))
	out := h.says(0, "memory forget quokka --yes", spoken, written, "before-restore-")
	if strings.Contains(out, early) || strings.Contains(out, deleted) || strings.Count(out, "before-restore-") != 1 || strings.Contains(out, "elsewhere") {
		t.Fatal(out)
	}
}

func TestRestoreAnswersNoMessageTwice(t *testing.T) {
	for name, start := range map[string]func(*testing.T) fakeMessenger{
		"slack":   func(t *testing.T) fakeMessenger { return startSlack(t) },
		"discord": func(t *testing.T) fakeMessenger { return startDiscord(t) },
		"email":   func(t *testing.T) fakeMessenger { return startEmail(t, emailtest.Options{}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newChatWorld(t, start(t), true)
			w.echoes()
			w.start()
			w.tell(theOwner, "before", "Heard: before")
			w.settled()
			file := strings.TrimSpace(w.run("backup"))
			w.tell(theOwner, "between", "Heard: between")
			w.settled()
			must(t, w.end(syscall.SIGTERM))
			w.run("restore", file)
			w.start()
			w.until("it has looked", func() bool { return name != "email" || len(column(t, w.home, `SELECT name FROM mailboxes`)) > 0 })
			w.tell(theOwner, "after", "after")
			if w.settled(); w.count(theOwner, "Heard: between") != 1 {
				t.Fatalf("%q", w.texts(theOwner))
			}
		})
	}
}
