package data

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"hone/data/search"
)

// Index is the search index of a table: by keys and, where there are vectors, by meaning.
// Deleting a row of the table takes it out of the index.
type Index string

// The indexes.
const (
	MessageIndex Index = "messages"
	FactIndex    Index = "facts"
)

// sql puts the index's table in the place of each @.
func (x Index) sql(query string) string { return strings.ReplaceAll(query, "@", string(x)) }

const (
	// scanLimit bounds the postings that a search ranks, so that its cost stays flat
	// as history grows. It is spent on the rarest keys, which decide a ranking.
	scanLimit = 1000
	// maxCommon is how many keys past that limit are looked for, in the texts that hold a rarer one.
	maxCommon = 2
	// episodeSpan is the part of the clock in which an episode lies.
	episodeSpan = 6 * time.Hour
)

// Entry is a row as an index takes it.
type Entry struct {
	ID   int64
	Slot search.Slot
	Keys []string
}

// Add indexes new rows of the store's scope. Give it many at once: FTS4
// writes a segment whenever another statement comes between.
func (x Index) Add(s Store, entries ...Entry) error {
	if len(entries) == 0 {
		return nil
	}
	err := s.Exec(x.sql(`INSERT INTO scopes (scope, @) VALUES (?, ?) ON CONFLICT DO UPDATE SET @ = @ + excluded.@`), s.scope, len(entries))
	if err != nil {
		return err
	}
	return x.insert(s, entries)
}

func (x Index) insert(s Store, entries []Entry) error {
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Slot, b.Slot) }) // and whenever a docid falls
	query := x.sql(`INSERT INTO @_index (docid, keys, id, scope) VALUES (?, ?, ?, (SELECT id FROM scopes WHERE scope = ?))`)
	for _, e := range entries {
		if err := s.Exec(query, e.Slot, strings.Join(e.Keys, " "), e.ID, s.scope); err != nil {
			return err
		}
	}
	return nil
}

// Reindex makes messages of the store's scope searchable by their words
// again, after a change to their text took them out of the index.
func (s Store) Reindex(ids []int64) error {
	messages, err := s.Messages(ids)
	entries := make([]Entry, len(messages))
	for i, m := range messages {
		keys := m.keys()
		entries[i] = Entry{m.ID, m.Slot.Place() | search.Traits(m.Text, len(keys), m.tells()), keys}
		err = errors.Join(err, s.Exec(`DELETE FROM messages_index WHERE docid = ?`, m.Slot),
			s.Exec(`UPDATE messages SET traits = ? WHERE id = ?`, entries[i].Slot%(1<<search.EpisodeBits), m.ID))
	}
	return errors.Join(err, MessageIndex.insert(s, entries))
}

// ScrubIndexes rewrites the indexes, which until then keep the keys of deleted rows, though no search finds them.
func (s Store) ScrubIndexes() error {
	const optimize = `INSERT INTO @_index (@_index) VALUES ('optimize')`
	return errors.Join(s.Exec(MessageIndex.sql(optimize)), s.Exec(FactIndex.sql(optimize)))
}

// Search is what to look for in an index.
type Search struct {
	search.Query
	Space  Space
	Vector []float32   // of the query in that space; nil searches by keys alone
	Need   search.Slot // the traits that a row must have
	Limit  int
	// Indexed says that the query is itself a row, whose keys prove nothing.
	Indexed bool
}

// Search returns the places that bear most on a query, in the store's scope. The neighbour
// of a match comes back without its own traits, and may not exist.
func (x Index) Search(s Store, q Search) ([]search.Hit, error) {
	lookup := lookup{Index: x, s: s, keys: q.Keys, last: math.MaxInt64}
	if err := lookup.count(); err != nil || lookup.rows == 0 {
		return nil, err
	}
	for i := 0; q.Indexed && i < len(lookup.holders); i++ {
		lookup.holders[i]--
	}
	timely, err := lookup.during(q.Period, q.Bare() || x == FactIndex)
	if err = errors.Join(err, lookup.read(q.Need)); err != nil {
		return nil, err
	}
	ranking := search.Ranking{
		Weights: q.Weights(lookup.holders, lookup.rows), Subject: q.Subject,
		Context: x == MessageIndex, Apart: x == FactIndex, Need: q.Need, Timely: timely,
	}
	if q.Vector == nil || len(q.Vector) != len(q.Space.Centre) || q.Bare() {
		return ranking.Rank(lookup.postings, q.Limit), nil
	}
	near, err := x.nearest(s, q)
	return ranking.Blend(ranking.Rank(lookup.postings, max(q.Limit, search.NearLimit)), near, q.Limit), err
}

// lookup gathers the postings of a query's keys.
type lookup struct {
	Index
	s           Store
	keys        []string
	scope, rows int
	holders     []int       // of each key
	first, last search.Slot // where to look for a key that too many rows hold
	postings    []search.Posting
}

func (l *lookup) count() error {
	var holders string
	_, err := l.s.Row([]any{&l.scope, &l.rows, &holders}, l.sql(`
		SELECT s.id, s.@, (SELECT coalesce(group_concat(coalesce((SELECT documents FROM @_keys WHERE term = j.value AND languageid = s.id LIMIT 1), 0)), '') FROM json_each(?) j)
		FROM scopes s WHERE s.scope = ? AND s.@ > 0`), JSON(append([]string{}, l.keys...)), l.s.scope)
	eachNumber(holders, func(n int64) { l.holders = append(l.holders, int(n)) })
	return err
}

// eachNumber reads a group_concat, which is much cheaper than a row for each number.
func eachNumber(list string, visit func(int64)) {
	for text := range strings.SplitSeq(list, ",") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			visit(n)
		}
	}
}

// during returns the weight of each episode in a period. With seed, the latest are hits whatever their keys.
func (l *lookup) during(period search.Period, seed bool) (timely map[int64]float64, err error) {
	const most, seeds = 4000, 20
	query := `SELECT coalesce(group_concat(slot), '') FROM (SELECT id << 11 | traits AS slot FROM @ WHERE scope = ? AND time >= ? AND time < ? %s ORDER BY time DESC LIMIT ?)`
	query = l.sql(fmt.Sprintf(query, map[Index]string{MessageIndex: "AND episode IS NULL"}[l.Index]))
	timely = map[int64]float64{}
	var likely []search.Slot
	for _, span := range period {
		list, err := One[string](l.s, query, l.s.scope, span.From.Truncate(episodeSpan).UnixMilli(), span.To.UnixMilli(), most)
		if err != nil {
			return nil, err
		}
		eachNumber(list, func(n int64) {
			slot := search.Slot(n)
			if timely[slot.Episode()] = max(timely[slot.Episode()], span.Weight); span.Weight > 0.5 {
				likely = append(likely, slot)
			}
		})
	}
	if len(likely) > 0 {
		l.first, l.last = slices.Min(likely).Place(), search.SlotAt(slices.Max(likely).Episode()+1, 0)
	}
	for i := 0; seed && i < min(len(likely), seeds); i++ {
		l.postings = append(l.postings, search.Posting{Slot: likely[i], Keys: 1 << len(l.keys)})
	}
	return timely, nil
}

// read takes all the postings of the rarest keys, and those of the next where they meet a rare one.
// A LIMIT that is a bare parameter would make SQLite compile the statement anew each time.
func (l *lookup) read(need search.Slot) error {
	var order []int
	for i, holders := range l.holders {
		if holders > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return l.holders[a] - l.holders[b] })
	var rare []string // keys are lower-case letters and digits, so none is an operator of MATCH
	scanned := 0
	for n, i := range order {
		match, keys, first, last := l.keys[i], search.KeySet(1)<<i, search.Slot(0), search.Slot(math.MaxInt64)
		switch scanned += l.holders[i]; {
		case n == 0 && scanned > scanLimit:
			rare, first, last = append(rare, match), l.first, l.last
		case scanned <= scanLimit:
			rare = append(rare, match)
		case n >= len(rare)+maxCommon:
			return nil
		case len(rare) == 1:
			match, keys = match+" "+rare[0], keys|1<<order[0]
		default:
			match += " (" + strings.Join(rare, " OR ") + ")"
		}
		list, err := One[string](l.s, l.sql(`SELECT coalesce(group_concat(docid), '') FROM (SELECT docid FROM @_index
			WHERE keys MATCH ? AND scope = ? AND docid BETWEEN ? AND ? ORDER BY docid DESC LIMIT ? + 0)`), match, l.scope, first, last, scanLimit)
		if err != nil {
			return err
		}
		usable := 0
		eachNumber(list, func(n int64) {
			if l.postings = append(l.postings, search.Posting{Slot: search.Slot(n), Keys: keys}); search.Slot(n)&need == need {
				usable++
			}
		})
		if scanned <= scanLimit { // or asking a question twice would change what it recalls
			l.holders[i] = min(l.holders[i], usable)
		}
	}
	return nil
}

// Places gives the places of some hits, as a query's parameter.
func Places(hits []search.Hit) any {
	places := make([]search.Slot, len(hits))
	for i, hit := range hits {
		places[i] = hit.Slot.Place()
	}
	return JSON(places)
}

// Found is a message that a search found.
type Found struct {
	Message
	// Outdated says that it stated a fact that has since been replaced.
	Outdated bool
}

func (s Store) found(from string, args ...any) ([]Found, error) {
	return All(s, func(f *Found) []any { return append(f.fields(), &f.Outdated) },
		`SELECT `+strings.Replace(messageColumns, "m.material", "''", 1)+`, EXISTS (SELECT 1 FROM outdated_turns o WHERE o.turn = m.turn) FROM `+from, args...)
}

// MessagesAt returns the messages of some hits, without their material.
func (s Store) MessagesAt(hits []search.Hit) ([]Found, error) {
	return s.found(`json_each(?) j CROSS JOIN messages_index_content x ON x.docid BETWEEN j.value AND j.value | ?
		CROSS JOIN messages m ON m.id = x.c1id WHERE m.scope = ?`, Places(hits), search.TraitMask, s.scope)
}

// LatelyTold returns, newest first, the latest messages that tell something and that reflection has yet to read.
func (s Store) LatelyTold(limit int) ([]Found, error) {
	return s.found(`(SELECT request FROM turns WHERE scope = ?1 AND reflected = 0 AND reflect_tries = 0 ORDER BY id DESC LIMIT ?2 + 0) t
		CROSS JOIN messages m ON m.id = t.request WHERE m.traits & ?3 ORDER BY m.id DESC`, s.scope, limit, search.Told)
}
