package importer

import (
	"crypto/md5"
	"database/sql"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"hone/core"
	"hone/data"
)

// world is an empty Hone, and a product's folder made from testdata/PRODUCT.txtar.
type world struct {
	*testing.T
	*core.AgentCore
	product Product
	dir     string
}

func newWorld(t *testing.T, name string) *world {
	w := &world{T: t, dir: t.TempDir()}
	db, err := data.Open(data.Home(t.TempDir()))
	w.must(err)
	t.Cleanup(func() { _ = db.Close() })
	w.AgentCore = core.New(core.Options{DB: db, Now: func() time.Time { return time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC) }})
	w.product = Products()[slices.IndexFunc(Products(), func(p Product) bool { return p.Name == name })]
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	w.must(err)
	for _, f := range archive.Files {
		if database, isScript := strings.CutSuffix(f.Name, ".sql"); isScript {
			w.sql(database, string(f.Data))
		} else {
			w.add(f.Name, string(f.Data))
		}
	}
	return w
}

func (w *world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

// add appends to a file of the source.
func (w *world) add(name, text string) {
	old, _ := os.ReadFile(filepath.Join(w.dir, name))
	w.must(data.WriteFile(filepath.Join(w.dir, name), append(old, text...)))
}

// sql leaves its database open, as a running program does, so that the rows are only in the log.
func (w *world) sql(name, script string) {
	w.must(os.MkdirAll(filepath.Dir(filepath.Join(w.dir, name)), 0o700))
	db, err := sql.Open("sqlite3", filepath.Join(w.dir, name)+"?_journal_mode=WAL&_synchronous=OFF")
	w.must(err)
	w.Cleanup(func() { _ = db.Close() })
	_, err = db.ExecContext(w.Context(), script)
	w.must(err)
}

func (w *world) run(o Options) Report {
	w.Helper()
	o.Dir = w.dir
	report, err := Import(w.Context(), w.AgentCore, w.product, o)
	w.must(err)
	return report
}

// stamps changes with any write to a file of the source.
func (w *world) stamps() map[string]string {
	stamps := map[string]string{}
	w.must(filepath.WalkDir(w.dir, func(name string, _ fs.DirEntry, err error) error {
		stamps[name], _ = data.Stamp(name)
		return err
	}))
	return stamps
}

// holdings is all that Hone has, as text.
func (w *world) holdings() string {
	var all strings.Builder
	for _, top := range []string{"memory", "agents", "skills"} {
		_ = fs.WalkDir(os.DirFS(string(w.DB.Home)), top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.Contains(name, "/versions/") {
				text, _ := os.ReadFile(w.DB.Home.Path(name))
				for line := range strings.Lines(string(text)) {
					fmt.Fprintf(&all, "%s| %s\n", name, strings.TrimSpace(line))
				}
			}
			return nil
		})
	}
	w.must(w.DB.EachMessage(func(m data.Message) {
		fmt.Fprintf(&all, "%s %s %s| %s\n", m.Session, m.Time.UTC().Format(time.DateOnly), m.Role, m.Text)
	}))
	schedules, err := w.Schedules(data.Scope{})
	w.must(err)
	for _, c := range schedules {
		fmt.Fprintf(&all, "%s %s %s %s| %s\n", c.State, c.Timing.Words, c.Timing.Zone, c.Action, c.Text)
	}
	return all.String()
}

// expect checks a text for each of some lines. One that begins with "!" must be absent.
func (w *world) expect(text string, wants ...string) {
	w.Helper()
	for _, want := range wants {
		if want, absent := strings.CutPrefix(want, "!"); strings.Contains(text, want) == absent {
			w.Errorf("%q should be absent: %v, in\n%s", want, absent, text)
		}
	}
}

func remarks(r Report) (text string) {
	for _, remark := range slices.Concat(r.LeftOut, r.Changed) {
		text += fmt.Sprintf("%s%s: %s\n", map[bool]string{true: "broken "}[remark.Broken], remark.What, remark.Why)
	}
	return text
}

func tallies(r Report) [6]Tally {
	return [...]Tally{r.Skills, r.Facts, r.Notes, r.Persona, r.Messages, r.Schedules}
}

// Each archive opens with what Hone must then hold and, after "report:", with what it must say. NEVER marks what must stay out.
func TestEachProductIsImportedOnce(t *testing.T) {
	for _, product := range Products() {
		t.Run(product.Name, func(t *testing.T) {
			w := newWorld(t, product.Name)
			archive, _ := txtar.ParseFile("testdata/" + product.Name + ".txtar")
			holds, says, _ := strings.Cut(strings.TrimSpace(string(archive.Comment)), "\nreport:\n")
			source, empty := w.stamps(), w.holdings()

			dry := w.run(Options{DryRun: true})
			if w.holdings() != empty {
				t.Error("the dry run changed Hone")
			}
			first := w.run(Options{})
			if tallies(dry) != tallies(first) || remarks(dry) != remarks(first) {
				t.Errorf("the dry run said %+v, and the import %+v", dry, first)
			}
			full := w.holdings()
			w.expect(full, append(strings.Split(holds, "\n"), "!NEVER")...)
			w.expect(remarks(first), append(strings.Split(says, "\n"), "!broken")...)

			for i, tally := range tallies(w.run(Options{})) {
				if want := (Tally{Known: tallies(first)[i].Imported + tallies(first)[i].Known}); tally != want || w.holdings() != full {
					t.Errorf("the second run counted %+v of kind %d, or changed Hone; want %+v", tally, i, want)
				}
			}
			if !maps.Equal(source, w.stamps()) {
				t.Error("the source changed")
			}
			if work, err := data.One[int](w.DB.Store, `SELECT count(*) FROM tasks`); work > 0 || err != nil {
				t.Errorf("%d tasks were queued: %v", work, err)
			}
		})
	}
}

func TestOnlyWhatIsNewIsTakenAndNothingComesBack(t *testing.T) {
	w := newWorld(t, "picoclaw")
	w.run(Options{})
	found, eraser, err := w.Memory.Find("bees")
	w.must(err)
	w.must(w.Memory.Erase(w.Context(), found, eraser))
	_, err = w.DeleteSession(w.Context(), data.Scope{}, "picoclaw:cli")
	w.must(err)
	_, err = w.DeleteSchedule(data.Scope{}, 1)
	w.must(err)
	_, err = w.Skills.Archive(w.Context(), "brew")
	w.must(err)
	w.must(os.RemoveAll(w.DB.Home.Path("skills", ".archive")))
	w.must(os.RemoveAll(w.DB.Home.Path("agents")))

	w.must(os.Remove(filepath.Join(w.dir, "workspace/memory/MEMORY.md")))
	w.add("workspace/memory/MEMORY.md", "## Hobbies\n- Keeps bees on the roof\n- Sails on Sundays\n")
	w.add("workspace/sessions/sk_v1_a.jsonl", `{"role":"user","content":"The mast is new.","created_at":"2026-05-02T08:00:00Z"}`)
	w.add("workspace/skills/brew/SKILL.md", "Warm the pot.\n")
	w.add("workspace/SOUL.md", "Hum a little.\n")
	report := w.run(Options{Me: []string{"telegram:77"}})
	w.expect(w.holdings(), "Hobbies: Sails on Sundays", "The mast is new.", "from a second phone", "!bees", "!Petunia", "!Water the ferns", "!skills/brew", "!agents/")
	w.expect(remarks(report), "workspace/skills/brew: it has changed since it was imported")
}

func TestWhatTheOwnerHasStays(t *testing.T) {
	w := newWorld(t, "picoclaw")
	own := map[string]string{
		"skills/brew/SKILL.md":    "---\nname: brew\ndescription: Mine.\n---\nMy way.\n",
		"agents/default/AGENT.md": "You are mine.\n",
		"memory/user_profile.md":  "* Name: Ada\r\n* I row.",
	}
	for name, text := range own {
		w.must(data.WriteFile(w.DB.Home.Path(name), []byte(text)))
	}
	report := w.run(Options{})
	for name, text := range own {
		if now, _ := os.ReadFile(w.DB.Home.Path(name)); !strings.HasPrefix(string(now), text) || name != "memory/user_profile.md" && string(now) != text {
			t.Errorf("%s is now %q", name, now)
		}
	}
	w.expect(w.holdings(), "Allergies: walnuts", "!Name: Ada (")
	w.expect(remarks(report), "you have a skill named brew", "you have a persona")
}

func TestBrokenFilesAreNamedAndLinksLeadNowhere(t *testing.T) {
	w := newWorld(t, "picoclaw")
	outside := t.TempDir()
	w.must(data.WriteFile(filepath.Join(outside, "far", "SKILL.md"), []byte("---\ndescription: NEVER\n---\nNEVER\n")))
	for link, target := range map[string]string{
		"workspace/MEMORY.md": "far/SKILL.md", "workspace/skills/far": "far", "skills": ".", "workspace/memory/202601": "far", "workspace/skills/brew/notes.md": "far/SKILL.md",
	} {
		relative, _ := filepath.Rel(filepath.Dir(filepath.Join(w.dir, link)), filepath.Join(outside, target))
		w.must(os.Symlink(relative, filepath.Join(w.dir, link)))
	}
	w.must(syscall.Mkfifo(filepath.Join(w.dir, "workspace/IDENTITY.md"), 0o600))
	w.add("workspace/USER.md", "caf\xe9\n")
	w.add("workspace/skills/torn/SKILL.md", "no front matter")
	w.add("workspace/cron/jobs.json", "}")
	w.add("workspace/sessions/sk_v1_a.jsonl", "{\"role\":\"us\n"+`{"role":"user","content":"After the tear."}`)
	w.expect(remarks(w.run(Options{})), "workspace/MEMORY.md: it is a link", "workspace/skills/far: it is a link", "\nskills: it is a link", "202601: it is a link",
		`"notes.md" is a link`, "broken workspace/IDENTITY.md: it is not an ordinary file", "broken workspace/USER.md: not UTF-8", "broken workspace/skills/torn: SKILL.md: line 1",
		"broken workspace/cron/jobs.json", "broken workspace/sessions/sk_v1_a.jsonl: line 6")
	w.expect(w.holdings(), "After the tear.", "Keeps bees", "!NEVER")

	w = newWorld(t, "nanobot")
	w.add("sessions/bb/sessions.sqlite3", strings.Repeat("not a database", 100))
	w.expect(remarks(w.run(Options{})), "broken sessions/bb/sessions.sqlite3: file is not a database")
	w.expect(w.holdings(), "Petunia")
}

func TestWrongFolder(t *testing.T) {
	w := newWorld(t, "hermes")
	w.add(".nanobot/skills/x", "")
	for dir, want := range map[string]string{
		t.TempDir(): "holds nothing of Hermes Agent", w.dir + "/absent": "give the folder of Hermes Agent", w.dir + "/SOUL.md": "not a directory",
		w.dir + "/.nanobot": "run: hone import nanobot", string(w.DB.Home): "Hone's own folder",
	} {
		_, err := Import(w.Context(), w.AgentCore, w.product, Options{Dir: dir})
		w.expect(fmt.Sprint(err), want)
	}
}

func TestSourceThatHoneWritesToIsRefused(t *testing.T) {
	w := newWorld(t, "picoclaw")
	w.must(os.Symlink(w.dir+"/workspace/memory", w.DB.Home.Path("memory")))
	source := w.stamps()
	_, err := Import(t.Context(), w.AgentCore, w.product, Options{Dir: w.dir})
	if w.expect(fmt.Sprint(err), "must not change"); !maps.Equal(source, w.stamps()) {
		t.Error("the source changed")
	}
}

func TestWhatAProductShipsIsLeftOut(t *testing.T) {
	w := newWorld(t, "hermes")
	const shipped, line = "---\ndescription: NEVER\n---\nShipped.\n", "Write NEVER about yourself here."
	w.add("skills/media/tunes/SKILL.md", shipped)
	w.add("skills/.bundled_manifest", fmt.Sprintf("tunes:%x\nbrew:0123\n", md5.Sum([]byte("SKILL.md"+shipped))))
	defer func(was string) { stock = was }(stock)
	stock += fingerprint("hermes", line)
	w.add("SOUL.md", "## Empty\n- *"+line+"*\n")
	w.add("memories/USER.md", "§\n"+line)
	w.expect(remarks(w.run(Options{})), "the skills that Hermes Agent ships")
	w.expect(w.holdings(), "skills/brew/", "!NEVER", "!Empty")
}

func TestOlderHermesDatabase(t *testing.T) {
	w := newWorld(t, "hermes")
	w.sql("state.db", `DELETE FROM sessions WHERE chat_type = 'group'; ALTER TABLE sessions DROP COLUMN chat_type; ALTER TABLE messages DROP COLUMN compacted`)
	w.run(Options{})
	w.expect(w.holdings(), "Petunia")
}
