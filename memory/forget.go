package memory

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
	"hone/memory/claim"
)

// files lists the files of the folder, without those of other people and of git.
func (m *Memory) files() (names []string, err error) {
	err = fs.WalkDir(os.DirFS(m.Path("")), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err == nil && entry.IsDir() && (name == "people" || entry.Name() == ".git"):
			return fs.SkipDir
		case err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(name), ".md"):
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// derived reports whether Hone wrote a file about some turns.
func derived(name string) bool {
	return isNote(name) || strings.HasPrefix(name, "reflections/")
}

// Find returns the facts on a topic, in any file and in history, and an eraser for the
// words that repeat them. The topic may also be the ID of one fact.
func (m *Memory) Find(topic string) (found []Fact, eraser *claim.Eraser, err error) {
	names, err := m.files()
	var all []Fact
	names = slices.DeleteFunc(names, derived)
	for _, name := range names {
		facts, readErr := m.Facts(File(name))
		all, err = append(all, facts...), errors.Join(err, readErr) // a file that cannot be read may hold it
	}
	if at := slices.IndexFunc(all, func(f Fact) bool { return f.ID == topic }); at >= 0 {
		topic = all[at].Text
	}
	eraser = claim.NewEraser(topic)
	var erased, kept []string
	headed := m.headedBy(eraser, names)
	for _, fact := range all {
		if _, text, dated := strings.Cut(fact.Text, ": "); dated && fact.File == History {
			fact.Text = text
		}
		if !headed[fact.ID] && !eraser.Covers(fact.Text) {
			kept = append(kept, fact.Text)
			continue
		}
		found = append(found, fact)
		for _, sentence := range search.Sentences(fact.Text) { // of a paragraph, only a part may be meant
			if headed[fact.ID] || eraser.Covers(sentence) {
				erased = append(erased, sentence)
			} else if fact.ByHand() {
				kept = append(kept, sentence)
			}
		}
	}
	eraser.Add(erased, kept)
	return found, eraser, err
}

// headedBy returns the IDs of the lines that the owner wrote under a heading on the topic, as a birthday under "## Clara".
func (m *Memory) headedBy(eraser *claim.Eraser, names []string) map[string]bool {
	headed := map[string]bool{}
	for _, name := range names {
		text, _ := m.Read(name) // Find has reported it
		depth := 0              // of the heading on the topic
		for line := range strings.Lines(text) {
			marks, title, _ := strings.Cut(plainLine(line), " ")
			if level := len(marks); level == 0 || strings.Trim(marks, "#") != "" {
				if fact := factIn(File(name), plainLine(line)); depth > 0 && fact.ByHand() {
					headed[fact.ID] = true
				}
			} else if depth == 0 || level <= depth {
				depth = 0
				if title != File(name).heading() && eraser.Covers(title) {
					depth = level
				}
			}
		}
	}
	return headed
}

// Erase takes facts out of the files and the log of changes, with all that repeats them.
func (m *Memory) Erase(ctx context.Context, facts []Fact, eraser *claim.Eraser) error {
	return m.locked(ctx, func() error {
		if err := m.eraseChanges(facts, eraser); err != nil {
			return err
		}
		names, err := m.files()
		for _, name := range names {
			err = errors.Join(err, m.rewrite(name, func(line string) (string, bool) {
				fact := factIn(File(name), plainLine(line))
				listed := slices.ContainsFunc(facts, func(f Fact) bool { return f.ID == fact.ID })
				if !fact.ByHand() && !derived(name) {
					return line, !listed
				}
				if line == "# "+File(name).heading() {
					return line, true
				}
				text := strings.TrimLeft(line, " \t#-*+•") // its mark stays
				rest := line[:len(line)-len(text)] + eraser.Erase(text, listed || derived(name))
				if rest == line {
					return line, !listed
				}
				return rest, len(search.Words(strings.ReplaceAll(rest, claim.Gone, ""))) > 0
			}))
		}
		return errors.Join(m.Refresh(), err)
	})
}

func (m *Memory) eraseChanges(facts []Fact, eraser *claim.Eraser) error {
	changes, err := m.changes(`kind <> ?`, Reset)
	if err != nil {
		return err
	}
	holds := func(f Fact) bool {
		return eraser.Finds(f.Text) || slices.ContainsFunc(facts, func(erased Fact) bool { return erased.Text == f.Text })
	}
	return m.db.Write(func(s data.Store) (err error) {
		for _, c := range changes {
			if rest := slices.DeleteFunc(slices.Clone(c.Removed), holds); holds(c.Added) {
				err = errors.Join(err, s.Exec(`DELETE FROM memory_changes WHERE id = ?`, c.ID))
			} else if len(rest) < len(c.Removed) {
				err = errors.Join(err, s.Exec(`UPDATE memory_changes SET removed = ? WHERE id = ?`, data.JSON(rest), c.ID))
			}
		}
		return err
	})
}

// DropNotes removes the notes and reports that were written about any of some turns. They
// are in a model's words, so no search could tell what they repeat.
func (m *Memory) DropNotes(ctx context.Context, turns []int64) error {
	return m.locked(ctx, func() error {
		names, err := m.files()
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return !derived(name) }) {
			dropping, dropped, left := false, false, false
			// A note is one line. What the owner wrote below it stays.
			oneLine := isNote(name)
			err = errors.Join(err, m.rewrite(name, func(line string) (string, bool) {
				if first, last, ok := spanOf(line); strings.HasPrefix(line, "## ") {
					dropping = ok && slices.ContainsFunc(turns, func(turn int64) bool { return first <= turn && turn <= last })
				} else if dropping && oneLine && line != "" {
					dropping = false
					return "", false
				}
				dropped = dropped || dropping
				left = left || !dropping && line != "" && !strings.HasPrefix(line, "# ")
				return line, !dropping
			}))
			if dropped && !left {
				err = errors.Join(err, os.Remove(m.Path(name)))
			}
		}
		return errors.Join(m.Refresh(), err)
	})
}
