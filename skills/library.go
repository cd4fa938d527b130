package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hone/data"
	"hone/data/search"
)

// folderLock is held for every change to the folder.
const folderLock = "skills"

const (
	// manySkills is how many are worth a watch, a further core to stamp them, and a patch to the router.
	manySkills = 200
	// shortLived is the most scans of a single command, which a watch would only slow.
	shortLived = 2
)

// Library is the skills folder. The files are the truth: every Scan sees hand edits.
type Library struct {
	db  *data.DB
	now func() time.Time

	mu      sync.Mutex
	entries map[string]Entry // nil until the stored index is read
	catalog *Catalog
	scans   int
	watch   watch

	training sync.Mutex // many sessions may find the router stale at once
	trained  atomic.Pointer[model]
	patch    atomic.Pointer[patch]
}

// Entry is what listing and routing need of a skill, without its body.
type Entry struct {
	Name        string
	Description string
	Version     int
	stamp       string
	phrases     string      // see phrasesOf
	forms       search.Form // of its triggers
}

// Catalog is the state of the folder at one moment.
type Catalog struct {
	Entries []Entry // by name
	// Problems names each file that could not be used, with its line.
	Problems []error
	phrases  func() *phrasebook
	key      func() uint64 // changes with any of the files
}

// NewLibrary opens the skills of the agent in whose scope the database starts.
func NewLibrary(db *data.DB, now func() time.Time) *Library {
	return &Library{db: db, now: now}
}

// in joins parts onto the skills folder.
func (l *Library) in(parts ...string) string {
	return l.db.Home.Path(data.AgentFolder(l.db.Scope().Agent), "skills", filepath.Join(parts...))
}

// Path is where a skill's SKILL.md is.
func (l *Library) Path(name string) string { return l.in(name, "SKILL.md") }

// Scan brings the catalog up to date. It parses only the files that changed,
// and keeps each hand edit as a version.
func (l *Library) Scan(ctx context.Context) (*Catalog, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.watch.unchanged(l.in()) && l.catalog != nil && len(l.catalog.Problems) == 0 {
		return l.catalog, nil
	}
	if l.scans++; l.scans > shortLived && len(l.entries) >= manySkills {
		l.watch.renew(l.in())
	}
	files, err := os.ReadDir(l.in())
	stamps := l.stampAll(files)
	if err := l.readIndex(); err != nil {
		return nil, err
	}
	var problems []error
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		problems = append(problems, err)
	}
	visited, failures := l.visitAll(ctx, files, stamps)
	entries, changed := visited[:0], false
	for i, entry := range visited {
		if failures[i] != nil && !slices.Contains(problems, failures[i]) { // all may have failed on one lock
			problems = append(problems, failures[i])
		}
		if entry.Name != "" {
			entries = append(entries, entry)
			changed = changed || entry != l.entries[entry.Name]
		}
	}
	if changed = changed || len(entries) != len(l.entries); changed {
		l.writeIndex(entries)
	}
	catalog := catalogOf(entries)
	catalog.Problems = problems
	if !changed && l.catalog != nil {
		catalog.phrases, catalog.key = l.catalog.phrases, l.catalog.key
	}
	l.catalog = catalog
	return catalog, nil
}

// stampAll starts to stamp each item's SKILL.md, which is most of a scan of many skills.
// The function that it returns joins in, and has the results when all are done.
func (l *Library) stampAll(files []fs.DirEntry) func() ([]string, []error) {
	stamps, failures := make([]string, len(files)), make([]error, len(files))
	folder := l.in() + "/"
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < len(files); i = int(next.Add(1)) - 1 {
			stamps[i], failures[i] = data.Stamp(folder + files[i].Name() + "/SKILL.md")
		}
	}
	var helpers sync.WaitGroup
	for range min(len(files)/manySkills, runtime.GOMAXPROCS(0)-1) {
		helpers.Go(work)
	}
	return func() ([]string, []error) {
		work()
		helpers.Wait()
		return stamps, failures
	}
}

// parallelReads is how many changed files are read and kept at once, so that their syncs share the disk's commits.
const parallelReads = 32

// visitAll returns, for each item of the folder, an entry, a problem, both or neither.
func (l *Library) visitAll(ctx context.Context, files []fs.DirEntry, stamped func() ([]string, []error)) ([]Entry, []error) {
	entries, problems := make([]Entry, len(files)), make([]error, len(files))
	stamps, failures := stamped()
	var changed []int
	for i, file := range files {
		name := file.Name()
		if strings.HasPrefix(name, ".") {
			continue
		}
		if stamp := stamps[i]; failures[i] != nil {
			problems[i] = l.misplaced(file, failures[i])
		} else if entries[i] = l.entries[name]; entries[i].stamp != stamp {
			entries[i], changed = Entry{Name: name, stamp: stamp}, append(changed, i)
		}
	}
	if len(changed) == 0 {
		return entries, problems
	}
	unlock, lockErr := l.db.Home.Lock(ctx, folderLock)
	if lockErr == nil {
		defer unlock()
	}
	var readers sync.WaitGroup
	for part := range slices.Chunk(changed, len(changed)/parallelReads+1) {
		readers.Go(func() {
			for _, i := range part {
				entries[i], problems[i] = l.reread(entries[i].Name, entries[i].stamp, lockErr)
			}
		})
	}
	readers.Wait()
	return entries, problems
}

// reread parses a changed file and, unless the folder could not be locked, keeps it as a version.
func (l *Library) reread(name, stamp string, lockErr error) (Entry, error) {
	skill, _, err := l.Load(name)
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Name: name, Description: skill.Description, Version: max(skill.Version, 1), phrases: phrasesOf(skill, true), forms: formsOf(skill)}
	if lockErr != nil {
		return entry, lockErr // usable, and with no stamp it is tried again
	}
	version, _, err := l.keep(name)
	if err == nil {
		entry.Version, entry.stamp = version, stamp
	}
	return entry, err
}

// misplaced explains an item that has no SKILL.md but looks meant as a skill.
func (l *Library) misplaced(file fs.DirEntry, cause error) error {
	path := l.in(file.Name())
	if file.Type().IsRegular() {
		if name, ok := strings.CutSuffix(file.Name(), ".md"); ok && !strings.EqualFold(name, "README") {
			return fmt.Errorf("%s is not loaded; move it to %s", path, l.Path(cmp.Or(Slug(name), "NAME")))
		}
		return nil
	}
	if !errors.Is(cause, fs.ErrNotExist) {
		return cause
	}
	inside, _ := os.ReadDir(path) // nothing readable, so nothing to point at
	for _, other := range inside {
		if lower := strings.ToLower(other.Name()); strings.HasPrefix(lower, "skill.") || strings.HasSuffix(lower, ".md") {
			return fmt.Errorf("%s is not loaded; name it SKILL.md", filepath.Join(path, other.Name()))
		}
	}
	return nil
}

func (l *Library) readIndex() error {
	if l.entries != nil {
		return nil
	}
	entries, err := data.All(l.db.Store, func(e *Entry) []any {
		return []any{&e.Name, &e.stamp, &e.Version, &e.Description, &e.phrases, &e.forms}
	},
		`SELECT name, stamp, version, description, phrases, forms FROM skill_index WHERE scope = ?`, l.db.Scope())
	if err == nil {
		l.entries = byName(entries)
	}
	return err
}

func (l *Library) writeIndex(entries []Entry) {
	old := l.entries
	l.entries = byName(entries)
	// The index only saves work: if it cannot be written, the next process parses the files.
	_ = l.db.Write(func(s data.Store) error {
		for _, e := range entries {
			if e == old[e.Name] {
				continue
			}
			if err := s.Exec(`REPLACE INTO skill_index VALUES (?, ?, ?, ?, ?, ?, ?)`, s.Scope(), e.Name, e.stamp, e.Version, e.Description, e.phrases, e.forms); err != nil {
				return err
			}
		}
		return s.Exec(`DELETE FROM skill_index WHERE scope = ? AND name NOT IN (SELECT value FROM json_each(?))`, s.Scope(), data.JSON(append([]string{""}, slices.Collect(maps.Keys(l.entries))...)))
	})
}

func byName(entries []Entry) map[string]Entry {
	named := make(map[string]Entry, len(entries))
	for _, e := range entries {
		named[e.Name] = e
	}
	return named
}

// Find returns the entry of a skill.
func (c *Catalog) Find(name string) (Entry, bool) {
	i, found := c.position(name)
	if !found {
		return Entry{}, false
	}
	return c.Entries[i], true
}

func (c *Catalog) position(name string) (int, bool) {
	return slices.BinarySearchFunc(c.Entries, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
}

// Resources returns a skill's folder, and whether it holds scripts or references.
func (l *Library) Resources(name string) (folder string, has bool) {
	folder = l.in(name)
	files, _ := os.ReadDir(folder) // what cannot be listed cannot be used
	return folder, inFolder(name) && slices.ContainsFunc(files, func(f fs.DirEntry) bool {
		return f.Name() != "SKILL.md" && f.Name() != "versions" && f.Name()[0] != '.'
	})
}

// Read returns the text of a skill's SKILL.md, valid or not.
func (l *Library) Read(name string) (string, error) {
	if !inFolder(name) {
		return "", missing(name)
	}
	text, err := data.ReadText(l.Path(name), MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return "", missing(name)
	}
	return text, err
}

// Load reads and parses a skill. The folder names it, whatever its front matter says.
func (l *Library) Load(name string) (skill Skill, text string, err error) {
	if text, err = l.Read(name); err != nil {
		return Skill{}, "", err
	}
	skill, err = Parse(text)
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		return Skill{}, text, fmt.Errorf("%s:%d: %s", l.Path(name), syntax.Line, syntax.Problem)
	}
	skill.Name = name
	return skill, text, err
}

func inFolder(name string) bool {
	return name != "" && name[0] != '.' && !strings.ContainsAny(name, "/\x00")
}

func missing(name string) error {
	return fmt.Errorf("skill %q %w; `hone skills list` shows those you have", name, data.ErrNotFound)
}
