package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"hone/data"
	"hone/data/search"
	"hone/memory/claim"
)

// ErrUnsupported marks a fact that the user's own words do not hold.
var ErrUnsupported = errors.New("the user did not say that")

const (
	// MaxLessons is how many learned lessons are kept. One more moves the oldest to history.
	MaxLessons = 20
	// Reach is how many earlier messages of its session can support a fact, beside its own.
	Reach = 3
)

// Candidate is a fact that is yet to be checked and saved.
type Candidate struct {
	Fact
	// Words is the fact as it was said, before its dates were made absolute.
	Words string
	// Outdates holds the texts of facts that a reader found it to replace, where code was unsure.
	Outdates []string
	// Amends says that Words correct a part of an earlier fact, as "I meant Braga" does.
	Amends bool
}

// Said returns the candidate for some words that were said at a time, in a turn or else directly
// to memory. Without a file, it goes to the one that its wording suggests.
func Said(file File, words string, at time.Time, turn int64) Candidate {
	words = search.Clip(words, MaxFact)
	if file == "" {
		kind, _ := claim.Read(words).Kind()
		file = fileOf(kind)
	}
	return Candidate{Fact: Fact{File: file, Text: search.Absolute(words, at), Date: at, Turn: turn}, Words: words}
}

// fileOf is the file for a kind of fact.
func fileOf(kind claim.Kind) File {
	return [...]File{claim.Profile: Profile, claim.Preference: Preferences, claim.Entity: Entities}[kind]
}

// Saved is what came of saving some facts.
type Saved struct {
	Changes []Change `json:"changes"`
	// Known holds the facts that already said as much.
	Known []Fact `json:"known,omitempty"`
	// Refused holds those that the user's words do not support.
	Refused []Fact `json:"refused,omitempty"`
}

// entry is a current fact, read for comparing.
type entry struct {
	Fact
	claim *claim.Earlier
}

// saving is the state of one Save.
type saving struct {
	*Memory
	saved   Saved
	told    bool
	current []entry
	amended int64 // the last turn that amended a fact
}

// Save checks facts against the messages behind them and writes those that are new, in
// order. Each replaces those that it contradicts. told says that the user is about to hear of it.
func (m *Memory) Save(ctx context.Context, told bool, candidates ...Candidate) (Saved, error) {
	s := saving{Memory: m, told: told, saved: Saved{Changes: []Change{}}}
	if len(candidates) == 0 {
		return s.saved, nil
	}
	err := m.locked(ctx, func() error {
		facts, _ := m.All() // a file that cannot be read fails only the facts that belong in it
		for _, fact := range facts {
			s.current = append(s.current, entry{fact, &claim.Earlier{Text: fact.Text}})
		}
		for _, c := range candidates {
			if err := s.save(c); err != nil {
				return err
			}
		}
		return nil
	})
	return s.saved, err
}

// Before returns what the user typed before a turn in its session, as far back as Reach, oldest first.
func (m *Memory) Before(turn data.Turn) (messages []string, previous int64, err error) {
	speaker := turn.Speaker
	for range Reach {
		if turn, err = m.store().TurnBefore(turn.Session, turn.ID); turn.ID == 0 {
			break
		}
		previous = max(previous, turn.ID)
		if turn.Origin == data.FromUser && turn.Speaker == speaker {
			messages = append([]string{turn.Input}, messages...)
		}
	}
	return messages, previous, err
}

func (s *saving) save(c Candidate) error {
	if c.Turn == 0 {
		return s.place(c, nil)
	}
	turns, err := s.store().Turns([]int64{c.Turn})
	if len(turns) == 0 || c.Turn == s.amended {
		return err
	}
	before, previous, err := s.Before(turns[0])
	if err != nil {
		return err
	}
	later, err := s.changes(`(turn >= ? OR turn = 0 AND time > ?) AND id < ? ORDER BY id`, c.Turn, c.Date.UnixMilli(), s.firstChange())
	switch {
	case err != nil:
		return err
	case turns[0].Origin != data.FromUser || !claim.Supported(c.Words, append(before, turns[0].Input)...):
		if !c.Amends {
			s.saved.Refused = append(s.saved.Refused, c.Fact)
		}
		return nil
	case c.Amends:
		return s.amend(c, previous)
	}
	c.Text = claim.Attribute(turns[0].Speaker, c.Text)
	return s.place(c, later)
}

// firstChange bounds the changes that were made before this Save.
func (s *saving) firstChange() int64 {
	if len(s.saved.Changes) == 0 {
		return math.MaxInt64
	}
	return s.saved.Changes[0].ID
}

func (s *saving) amend(c Candidate, previous int64) error {
	for _, old := range slices.Backward(s.current) {
		if text, ok := claim.Amend(c.Words, old.Text, old.Turn != 0 && old.Turn == previous); ok && !old.ByHand() && old.Turn < c.Turn && text != old.Text {
			c.File, c.Text, s.amended = old.File, text, c.Turn
			return s.commit(Change{Kind: Replaced, Turn: c.Turn, Added: c.written(), Removed: []Fact{old.Fact}})
		}
	}
	return nil
}

// place finds what a fact does to the others. Reflection comes late, so later
// holds the changes since it was said, which it must neither repeat nor overturn.
func (s *saving) place(c Candidate, later []Change) error {
	said := claim.Read(c.Text)
	change := Change{Kind: Added, Turn: c.Turn, Added: c.written()}
	for _, since := range later {
		other := claim.Read(since.Added.Text)
		if since.Turn == c.Turn && claim.Supported(other.Text, c.Text) || said.To(other) == claim.Repeats {
			s.saved.Known = append(s.saved.Known, since.Added)
			return nil
		}
		if !since.Undone && since.Turn != c.Turn && other.To(said) == claim.Replaces {
			return s.supersede(since, change.Added)
		}
	}
	var repeated []Fact
	bearing := said.Bearing()
	for _, old := range s.current {
		switch relation := bearing(old.claim); {
		case relation == claim.Repeats:
			repeated = append(repeated, old.Fact)
		case relation == claim.Extends && !old.ByHand():
			change.Removed = append(change.Removed, old.Fact)
		case relation != claim.Replaces && !slices.Contains(c.Outdates, old.Text), c.Turn != 0 && old.Turn > c.Turn:
		case old.ByHand():
			change.Differs = append(change.Differs, old.Fact)
		default:
			change.Kind, change.Removed = Replaced, append(change.Removed, old.Fact)
		}
	}
	switch {
	case len(repeated) > 0:
		s.saved.Known = append(s.saved.Known, repeated[0])
		return nil
	case change.Kind == Added && len(change.Removed) > 0:
		change.Kind = Merged
	case change.Kind == Added && c.File == Lessons:
		learned := slices.DeleteFunc(slices.Clone(s.current), func(e entry) bool { return e.File != Lessons || e.Turn == 0 })
		if len(learned) >= MaxLessons && c.Turn != 0 {
			change.Removed = []Fact{slices.MinFunc(learned, func(a, b entry) int { return cmp.Compare(a.Turn, b.Turn) }).Fact}
		}
	}
	return s.commit(change)
}

func (s *saving) commit(change Change) error {
	if err := s.apply(&change, s.told); err != nil {
		return err
	}
	s.current = slices.DeleteFunc(s.current, func(e entry) bool { return slices.Contains(change.Removed, e.Fact) })
	s.current = append(s.current, entry{change.Added, &claim.Earlier{Text: change.Added.Text}})
	s.saved.Changes = append(s.saved.Changes, change)
	return nil
}

// Edit gives a fact new words, and keeps the old ones as history. A line that was written by hand keeps its form.
func (m *Memory) Edit(ctx context.Context, id, text string) (change Change, err error) {
	err = m.locked(ctx, func() error {
		old, err := m.Fact(id)
		if err != nil {
			return err
		}
		change = Change{Kind: Edited, Added: Said(old.File, text, m.now(), 0).written(), Removed: []Fact{old}}
		if old.ByHand() {
			change.Added = factIn(old.File, old.Line[:len(old.Line)-len(old.Text)]+change.Added.Text)
		}
		return m.apply(&change, true)
	})
	return change, err
}

// Fact returns the current fact with an ID.
func (m *Memory) Fact(id string) (Fact, error) {
	facts, problems := m.All()
	if at := slices.IndexFunc(facts, func(f Fact) bool { return f.ID == id }); at >= 0 {
		return facts[at], nil
	}
	return Fact{}, errors.Join(append(problems, fmt.Errorf("fact %q %w; it may have changed since it was listed", id, data.ErrNotFound))...)
}
