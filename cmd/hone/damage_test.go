package main

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hone/data"
)

const chatLines = 600

// withHistory has a fact, a turn, and a transcript that fills some dozens of pages.
func withHistory(t *testing.T) *hone {
	h := scriptedHone(t)
	h.write("config.yaml", "timezone: UTC\n")
	h.run("ask", "Remember that the bicycle is blue")
	var chat strings.Builder
	for i := range chatLines {
		fmt.Fprintf(&chat, `{"id": "%d", "session": "s%d", "time": "2026-01-02T10:00:00Z", "role": "user", "text": "Entry number%d %s"}`+"\n", i, i/20, i, strings.Repeat("of the log ", 20))
	}
	h.write("workspace/chat.jsonl", chat.String())
	h.run("import", "chat", h.at("workspace/chat.jsonl"))
	h.run("reflect")
	return h
}

func TestDamagedDatabaseIsNamedAndRepaired(t *testing.T) {
	t.Parallel()
	garble := func(part []byte) { _, _ = rand.NewChaCha8([32]byte{}).Read(part) }
	source := withHistory(t)
	for name, c := range map[string]struct {
		harm  func(file []byte) []byte
		chats bool // the damage is not in a turn's way
		least int  // messages that are saved
	}{
		"emptied":        {harm: func([]byte) []byte { return nil }},
		"all garbage":    {harm: func(file []byte) []byte { garble(file); return file }},
		"truncated":      {harm: func(file []byte) []byte { return bytes.Split(file, []byte("Entry number400 "))[0] }, least: 350},
		"garbage header": {harm: func(file []byte) []byte { garble(file[:100]); return file }, least: chatLines},
		"first page":     {harm: func(file []byte) []byte { garble(file[:4096]); return file }, least: chatLines},
		"garbage page": {harm: func(file []byte) []byte {
			garble(file[bytes.Index(file, []byte("Entry number300 "))/4096*4096:][:4096])
			return file
		}, chats: true, least: chatLines - 20},
	} {
		t.Run(name, func(t *testing.T) {
			h := source.elsewhere()
			h.t = t
			must(t, os.CopyFS(h.home, os.DirFS(source.home)))
			harmed, before := c.harm([]byte(h.read(data.Database))), h.contents()
			h.write(data.Database, string(harmed))
			commands := []string{"doctor", "backup", "memory forget bicycle --yes"}
			if !c.chats {
				commands = append(commands, "ask hi", "", "serve --listen 127.0.0.1:0", "memory add something")
			}
			h.env = append(h.env, "HONE_WEB_TOKEN=dummy-token-0123456789")
			for _, command := range commands {
				h.saysTo("hi\n", 1, command, "sessions.db is damaged", "hone doctor --repair")
			}
			out := h.says(0, "doctor --repair", "The damaged one is in")
			var saved int
			_, count, _ := strings.Cut(out, "with the ")
			_, _ = fmt.Sscanf(count, "%d", &saved)
			kept, _ := filepath.Glob(h.at("backups/damaged-*/sessions.db"))
			if saved < c.least || len(kept) != 1 || !maps.Equal(h.contents(), before) {
				t.Fatalf("kept %v, and %s", kept, out)
			}
			h.says(0, "doctor", "agree with their sources")
			h.says(0, "memory search bicycle", "bicycle is blue")
			if h.says(0, "ask --json hi", `"turn":2`); c.least > 0 {
				h.says(0, "memory search number123", "Entry number123")
			}
		})
	}
}

func TestLostLogIsNoticed(t *testing.T) {
	t.Parallel()
	h := withHistory(t)
	h.run("ask", "Remember that the shed is green") // it leaves its commits in the log
	must(t, os.Remove(h.at("sessions.db-wal")))
	h.says(1, "ask hi", "sessions.db-wal, which held its latest changes, is missing", "hone doctor --repair")
	h.says(0, "doctor --repair", fmt.Sprint(chatLines+2, " messages"), "memory cites turn 2")
	h.says(0, "memory search shed", "shed is green")
	h.says(0, "ask --json hi", `"turn":3`)
}

func TestDoctorRebuildsIndexes(t *testing.T) {
	t.Parallel()
	h := withHistory(t)
	search := func() string { return h.run("memory", "search", "number123 bicycle") }
	want := search()
	for _, harm := range []string{
		`DELETE FROM messages_index WHERE id = 126`, `DELETE FROM facts`, `DELETE FROM scopes`, `DROP TABLE facts_index`, `DROP INDEX messages_by_session`,
		`DELETE FROM messages_index_segdir`, `UPDATE messages_index_segdir SET root = x'00ffffffff'`, `DROP TABLE messages_index_segments`,
	} {
		h.inDatabase(func(s data.Store) error { return s.Exec(harm) })
		t.Log(harm)
		h.says(0, "doctor", "indexes: rebuilt, as")
		if h.says(0, "doctor", "agree with their sources"); search() != want {
			t.Fatalf("after %s: %s", harm, search())
		}
	}
	h.run("memory", "forget", "number124", "--yes")
	h.run("sessions", "delete", "s3", "--yes")
	h.says(0, "doctor", "agree with their sources")
	h.inDatabase(func(s data.Store) error {
		return s.Exec(`PRAGMA defer_foreign_keys = on; DELETE FROM sessions WHERE id = 's1'; PRAGMA defer_foreign_keys = off`)
	})
	h.says(1, "doctor", "a row of messages belongs to none in sessions")
	h.says(0, "doctor --repair")
	h.says(0, "sessions show s1", "number20 ")
}

// writers are commands that change the folder in each of the ways there are.
var writers = []string{"ask hi", "", "memory add The shed is green", "memory forget bicycle --yes", "memory reset --yes", "skills edit proofread", "schedules add remind me in 2 hours to stretch", "feedback 1 good"}

const editedSkill = "---\nname: proofread\ndescription: Edited.\n---\nEdited.\n"

// cannotWrite checks that each writing command fails with some words, and tears no file.
func (h *hone) cannotWrite(wants ...string) {
	h.t.Helper()
	before := h.contents()
	for _, command := range writers {
		input := map[string]string{"": "hi\n", "skills edit proofread": editedSkill + strings.Repeat("More.\n", 400)}[command]
		out, after := h.saysTo(input, 1, command, wants...), h.contents()
		for name, text := range after { // a line may fit in its file's last block
			after[name] = regexp.MustCompile(`(?m)^- The shed is green \(.*\)\n`).ReplaceAllString(text, "")
		}
		if strings.Count(out, "cannot write") > 3 || !maps.Equal(after, before) {
			h.t.Fatalf("%s: %s\n%q", command, out, after)
		}
	}
}

func TestReadOnlyFolderTearsNothingAndCanBeSaved(t *testing.T) {
	h := withHistory(t)
	h.walk(func(path string, _ os.FileInfo) error { return os.Chmod(path, 0o555) })
	defer h.walk(func(path string, _ os.FileInfo) error { return os.Chmod(path, 0o700) })
	h.unprivileged()
	const step = "set HONE_HOME to a folder that you can write"
	h.cannotWrite(step)
	h.says(1, "serve --listen 127.0.0.1:0", step)
	h.says(1, "backup", "name another place")
	open := t.TempDir()
	must(t, os.Chmod(open, 0o777))
	h.says(0, "backup "+open+"/saved")
	h.says(1, "restore "+open+"/saved", step)
}
