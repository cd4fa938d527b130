package data

import (
	"errors"
	"slices"
	"time"

	"hone/data/search"
)

// Space holds the vectors that one embedding model has made. No search compares those of two.
type Space struct {
	ID     int64
	Centre []float32 // what the model gives to every text
}

// Space returns a model's space, or the zero Space if it has none yet.
func (s Store) Space(model string) (space Space, err error) {
	var centre []byte
	_, err = s.Row([]any{&space.ID, &centre}, `SELECT id, centre FROM spaces WHERE model = ?`, model)
	space.Centre = Floats(centre)
	return space, err
}

// OpenSpace starts a model's space afresh. That of the model used last stays, so that going back costs nothing.
func (s Store) OpenSpace(model string, centre []float32, now time.Time) (space Space, err error) {
	err = errors.Join(
		s.Exec(`DELETE FROM spaces WHERE id IS NOT (SELECT id FROM spaces WHERE model <> ? ORDER BY used DESC, id DESC LIMIT 1)`, model),
		s.Exec(`DELETE FROM sketches WHERE space NOT IN (SELECT id FROM spaces)`),
		s.Exec(`DELETE FROM vectors WHERE space NOT IN (SELECT id FROM spaces)`))
	if err != nil {
		return space, err
	}
	id, err := s.Insert(`INSERT INTO spaces (model, used, centre) VALUES (?, ?, ?)`, model, now.UnixMilli(), AppendFloats(nil, centre))
	return Space{id, centre}, err
}

// Passage is a row of any scope, as it is embedded.
type Passage struct {
	ID    int64
	Slot  search.Slot
	Scope Scope
	Text  string
}

// Unembedded returns the next rows that a space lacks.
func (x Index) Unembedded(s Store, space Space, limit int) ([]Passage, error) {
	label := map[Index]string{MessageIndex: "name", FactIndex: "heading"}[x]
	return All(s, func(p *Passage) []any { return []any{&p.ID, &p.Slot, &p.Scope, &p.Text} },
		x.sql(`SELECT id, slot, scope, iif(`+label+` = '', '', `+label+` || ': ') || substr(text, 1, 2000) FROM @
		WHERE id > coalesce((SELECT @ FROM spaces WHERE id = ?), 0) ORDER BY id LIMIT ?`), space.ID, limit)
}

// Backlog counts, up to a limit for each, the messages and facts that a model has yet to embed.
func (s Store) Backlog(model string, limit int) (messages, facts int, err error) {
	const count = `SELECT count(*) FROM (SELECT 1 FROM @ WHERE id > coalesce((SELECT @ FROM spaces WHERE model = ?), 0) LIMIT ? + 0)`
	messages, err = One[int](s, MessageIndex.sql(count), model, limit)
	facts, factErr := One[int](s, FactIndex.sql(count), model, limit)
	return messages, facts, errors.Join(err, factErr)
}

// SaveVectors stores what a model made of the passages that Unembedded gave, by their ids. It leaves out
// those without a vector, and those that have been deleted or changed since. It needs a transaction.
func (x Index) SaveVectors(s Store, space Space, passages []Passage, vectors map[int64][]float32, now time.Time) error {
	if open, err := One[bool](s, `SELECT 1 FROM spaces WHERE id = ?`, space.ID); !open || len(passages) == 0 {
		return err
	}
	current, err := x.Unembedded(s, space, len(passages))
	for _, p := range current {
		if vector := vectors[p.ID]; len(vector) == len(space.Centre) && slices.Contains(passages, p) {
			err = errors.Join(err,
				s.Exec(`INSERT INTO vectors VALUES (?, ?, ?, ?, ?)`, x, p.Slot, space.ID, p.Scope, []byte(search.Pack(vector, space.Centre))),
				s.Exec(`REPLACE INTO sketches VALUES (?, ?, ?, ?, 0, NULL)`, x, p.Scope, p.Slot>>pageBits, space.ID))
		}
	}
	return errors.Join(err, x.resketch(s, space),
		s.Exec(x.sql(`UPDATE spaces SET @ = max(@, ?), used = ? WHERE id = ?`), passages[len(passages)-1].ID, now.UnixMilli(), space.ID))
}
