package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hone/data"
)

// History holds the facts that were replaced, each with the day on which that happened.
const History File = "history/facts.md"

// ChangeKind says what a change did.
type ChangeKind string

// The kinds of change. Forgetting is none: it leaves no trace.
const (
	Added    ChangeKind = "added"
	Replaced ChangeKind = "replaced" // the fact contradicts those removed
	Merged   ChangeKind = "merged"   // it says the same as those removed, and more
	Edited   ChangeKind = "edited"
	Reset    ChangeKind = "reset"
)

// Change is one thing that Hone did to the memory files.
type Change struct {
	ID      int64      `json:"id"`
	Time    time.Time  `json:"time"`
	Kind    ChangeKind `json:"kind"`
	Turn    int64      `json:"turn,omitempty"`
	Added   Fact       `json:"added,omitzero"`
	Removed []Fact     `json:"removed,omitempty"`
	Backup  string     `json:"backup,omitempty"` // of a reset, inside the data folder
	Undone  bool       `json:"undone,omitempty"`
	// Differs holds the lines written by hand that the new fact contradicts. They were left as they are.
	Differs []Fact `json:"differs,omitempty"`
}

// String tells of a change in one line.
func (c Change) String() string {
	if c.Kind == Reset {
		return "Reset memory. The files are in the data folder, under " + c.Backup
	}
	text := fmt.Sprintf("Remembered in %s: %s", c.Added.File, c.Added.Text)
	if c.Added.File == Lessons {
		text = "Learned a lesson: " + c.Added.Text
	}
	if c.Kind != Merged {
		text += aside("in place of", c.Removed)
	}
	if len(c.Differs) > 0 {
		text += aside(fmt.Sprintf("your own line in %s still says", c.Differs[0].File), c.Differs)
	}
	return text
}

// Reversal tells in one line what undoing a change did.
func (c Change) Reversal() string {
	if c.Kind == Reset {
		return "Undone. Memory is back from " + c.Backup
	}
	return "Undone. No longer kept: " + c.Added.Text + aside("back again", c.Removed)
}

func aside(label string, facts []Fact) string {
	var text strings.Builder
	for _, fact := range facts {
		fmt.Fprintf(&text, " (%s: %s)", label, fact.Text)
	}
	return text.String()
}

const until = "Until "

// past is a fact as history holds it.
func (m *Memory) past(fact Fact, ended time.Time) Fact {
	prefix := "- " + until + ended.In(m.now().Location()).Format(time.DateOnly) + ": "
	_, source, _ := strings.Cut(fact.Line, fact.Text)
	return factIn(History, prefix+fact.Text+source)
}

func (m *Memory) retire(facts []Fact, ended time.Time) error {
	for _, fact := range facts {
		if err := m.extend(string(History), "No longer so", m.past(fact, ended).Line+"\n"); err != nil {
			return err
		}
	}
	return nil
}

// apply makes a change to the files and logs it. The caller holds the lock.
func (m *Memory) apply(c *Change, told bool) error {
	c.Time = m.now()
	if c.Kind != Merged {
		if err := m.retire(c.Removed, c.Time); err != nil {
			return err
		}
	}
	if err := m.swap(c.Removed, []Fact{c.Added}); err != nil {
		return err
	}
	err := m.log(c, told)
	if err != nil && m.takeBack(*c) != nil { // or an error would be told of a fact that is saved
		return fmt.Errorf("the fact is in %s, but undo will not know of it: %w", c.Added.File, err)
	}
	return err
}

func (m *Memory) log(c *Change, told bool) error {
	return m.db.Write(func(s data.Store) (err error) {
		c.ID, err = s.Insert(`INSERT INTO memory_changes (scope, time, kind, turn, added, removed, backup, told) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			m.scope, c.Time.UnixMilli(), c.Kind, c.Turn, data.JSON(c.Added), data.JSON(c.Removed), c.Backup, told)
		for _, old := range c.Removed {
			if old.Turn != 0 && (c.Kind == Replaced || c.Kind == Edited) {
				err = errors.Join(err, outdate(s, old.Turn, c.ID))
			}
		}
		return err
	})
}

func outdate(s data.Store, turn, change int64) error {
	return s.Exec(`INSERT OR IGNORE INTO outdated_turns VALUES (?, ?)`, turn, change)
}

// supersede files a fact that was replaced before it could be saved.
func (m *Memory) supersede(by Change, fact Fact) error {
	if slices.ContainsFunc(by.Removed, func(f Fact) bool { return f.ID == fact.ID }) {
		return nil
	}
	if err := m.retire([]Fact{fact}, by.Time); err != nil {
		return err
	}
	return m.db.Write(func(s data.Store) error {
		return errors.Join(outdate(s, fact.Turn, by.ID),
			s.Exec(`UPDATE memory_changes SET kind = ?, removed = ? WHERE id = ?`, Replaced, data.JSON(append(by.Removed, fact)), by.ID))
	})
}

func (m *Memory) changes(where string, args ...any) ([]Change, error) {
	return data.All(m.store(), func(c *Change) []any {
		return []any{&c.ID, data.Millis(&c.Time), &c.Kind, &c.Turn, data.JSON(&c.Added), data.JSON(&c.Removed), &c.Backup, &c.Undone}
	}, `SELECT id, time, kind, turn, added, removed, backup, undone FROM memory_changes WHERE scope = ? AND `+where, append([]any{m.scope}, args...)...)
}

// Changes returns the latest changes, newest first.
func (m *Memory) Changes(limit int) ([]Change, error) {
	return m.changes(`true ORDER BY id DESC LIMIT ?`, limit)
}

// Untold returns the changes that were made in the background and that the user has yet to hear of.
func (m *Memory) Untold() ([]Change, error) { return m.changes(`told = 0 ORDER BY id`) }

// MarkTold records that the user has heard of the changes up to one.
func MarkTold(s data.Store, change int64) error {
	return s.Exec(`UPDATE memory_changes SET told = 1 WHERE scope = ? AND told = 0 AND id <= ?`, s.Scope(), change)
}

// Undo takes back a change or, for 0, the latest that stands.
func (m *Memory) Undo(ctx context.Context, id int64) (change Change, err error) {
	err = m.locked(ctx, func() error {
		found, err := m.changes(`NOT undone AND ? IN (0, id) ORDER BY id DESC LIMIT 1`, id)
		if len(found) == 0 && id == 0 {
			return cmp.Or(err, data.Conflictf("there is no change to undo"))
		} else if len(found) == 0 {
			return cmp.Or(err, fmt.Errorf("change %d %w, or is undone already", id, data.ErrNotFound))
		}
		if change = found[0]; change.Kind == Reset {
			err = m.restore(change.Backup)
		} else {
			err = m.revert(change)
		}
		change.Undone = true
		if err != nil {
			return err
		}
		return m.db.Write(func(s data.Store) error {
			return errors.Join(s.Exec(`UPDATE memory_changes SET undone = 1, told = 1 WHERE id = ?`, change.ID), s.Exec(`DELETE FROM outdated_turns WHERE change = ?`, change.ID))
		})
	})
	return change, err
}

func (m *Memory) revert(c Change) error {
	later, err := m.changes(`id > ? AND NOT undone AND (kind = ? OR instr(removed, ?)) LIMIT 1`, c.ID, Reset, `"`+c.Added.ID+`"`)
	if len(later) > 0 {
		return fmt.Errorf("change %d came after it; undo that one first", later[0].ID)
	} else if err != nil {
		return err
	}
	return m.takeBack(c)
}

// takeBack makes the files as they were before a change.
func (m *Memory) takeBack(c Change) error {
	out, back := []Fact{}, slices.Clone(c.Removed)
	current, _ := m.All() // writing to a file that cannot be read says why
	for _, fact := range current {
		back = slices.DeleteFunc(back, func(f Fact) bool { return f.ID == fact.ID })
		if fact.ID == c.Added.ID && !slices.ContainsFunc(c.Removed, func(f Fact) bool { return f.ID == fact.ID }) { // an edit may change nothing
			out = append(out, fact)
		}
	}
	for _, fact := range c.Removed {
		out = append(out, m.past(fact, c.Time))
	}
	return m.swap(out, back)
}
