package data

import (
	"cmp"
	"errors"
	"slices"

	"hone/data/search"
)

// pageBits is how far a slot is shifted to give its page of sketches. The schema repeats it.
const pageBits = search.EpisodeBits + 8

// resketch brings the pages that are out of date up to it.
func (x Index) resketch(s Store, space Space) error {
	type page struct {
		row, number int64
		scope       Scope
	}
	pages, err := All(s, func(p *page) []any { return []any{&p.row, &p.number, &p.scope} },
		`SELECT rowid, page, scope FROM sketches WHERE kind = ? AND space = ? AND stamp = 0`, x, space.ID)
	for _, p := range pages {
		signs, readErr := x.sketch(s.For(p.scope), space, p.number)
		err = errors.Join(err, readErr, s.Exec(`UPDATE sketches SET stamp = random() | 1, signs = ? WHERE rowid = ?`, signs, p.row))
	}
	return err
}

type storedVector struct {
	slot   search.Slot
	vector []byte
}

func (v *storedVector) fields() []any { return []any{&v.slot, &v.vector} }

func (x Index) sketch(s Store, space Space, page int64) (signs []byte, err error) {
	vectors, err := All(s, (*storedVector).fields, `SELECT slot, vector FROM vectors WHERE kind = ? AND slot >= ? AND slot < ? AND space = ? AND scope = ?`,
		x, page<<pageBits, (page+1)<<pageBits, space.ID, s.scope)
	for _, v := range vectors {
		signs = search.AppendSketch(signs, v.slot, v.vector)
	}
	return signs, err
}

// nearest streams the sketches through a sieve, and reads the vectors of only what stays in it.
func (x Index) nearest(s Store, q Search) ([]search.Hit, error) {
	query := search.Pack(q.Vector, q.Space.Centre)
	sieve := search.NewSieve(query, q.Need)
	err := x.sift(s, q.Space, sieve)
	vectors, readErr := All(s, (*storedVector).fields, `SELECT v.slot, v.vector FROM json_each(?) j
		CROSS JOIN vectors v ON v.kind = ? AND v.slot = j.value AND v.space = ? WHERE v.scope = ?`, JSON(sieve.Slots()), x, q.Space.ID, s.scope)
	hits := make([]search.Hit, len(vectors))
	for i, v := range vectors {
		hits[i] = search.Hit{Slot: v.slot, Nearness: query.Cosine(v.vector)}
	}
	slices.SortStableFunc(hits, func(a, b search.Hit) int { return cmp.Compare(b.Nearness, a.Nearness) })
	return hits[:min(len(hits), search.NearLimit)], errors.Join(err, readErr)
}

// sift reads the pages that have changed since the last search. Reading one takes ten times as long as sifting
// it, so a process that searches twice keeps them, at 56 bytes for each text.
func (x Index) sift(s Store, space Space, sieve *search.Sieve) error {
	type page struct{ number, stamp int64 }
	type shelf struct {
		Index
		Scope
	}
	pages, err := All(s, func(p *page) []any { return []any{&p.number, &p.stamp} },
		`SELECT page, stamp FROM sketches WHERE kind = ? AND scope = ? AND space = ? ORDER BY page DESC`, x, s.scope, space.ID)
	last, again := s.sketches.Load(shelf{x, s.scope})
	kept, _ := last.(map[page][]byte)
	keep := map[page][]byte{}
	for _, p := range pages {
		signs, readErr := kept[p], error(nil)
		if signs == nil && p.stamp != 0 {
			signs, readErr = One[[]byte](s, `SELECT signs FROM sketches WHERE kind = ? AND scope = ? AND page = ? AND space = ? AND stamp = ?`, x, s.scope, p.number, space.ID, p.stamp)
		}
		if signs == nil && readErr == nil { // it is out of date
			signs, readErr = x.sketch(s, space, p.number)
		} else if again {
			keep[p] = signs
		}
		sieve.Sift(signs)
		err = errors.Join(err, readErr)
	}
	s.sketches.Store(shelf{x, s.scope}, keep)
	return err
}
