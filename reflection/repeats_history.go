package reflection

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"hone/data"
	"hone/data/search"
)

// request is one that counts towards a repeat.
type request struct {
	turn          int64
	gist, label   string
	interrogative string
	heads         []string
	print         search.Print
	space         string
	embedding     []float32
	proposal      int64 // the one that cites it, if any
	settledBy     int64 // the one that kept it from making a new proposal, if any

	// What follows depends on the rest of the history.
	roots  []string
	marks  []mark    // of length 1
	vector []float32 // of length 1; nil unless it is in the history's space
}

type mark struct {
	hash   uint16
	weight float64
}

// history is the owner's recent requests, against which likeness is calibrated:
// a word counts by its rarity among them, and a vector by how it differs from their mean.
type history struct {
	index
	store  data.Store
	centre centre
}

// centre is the running mean of the vectors in one space. With it taken away,
// unrelated requests have a cosine near 0, whatever the scale of the model.
type centre struct {
	space string
	count int
	mean  []float32
}

// spaceOf names the vectors that may be compared. To a model that knows only
// English, all Russian is alike, so each script is calibrated by itself.
func spaceOf(model, text string, vector []float32) string {
	if vector == nil {
		return ""
	}
	letters, script := map[string]int{}, "Latin"
	for _, r := range text {
		for _, name := range []string{"Latin", "Cyrillic", "Greek", "Arabic", "Hebrew", "Devanagari", "Thai", "Hangul", "Han"} {
			if unicode.Is(unicode.Scripts[name], r) || name == "Han" && unicode.IsLetter(r) {
				letters[name] += len(string(r)) // a character that is a word counts for more
				if letters[name] > letters[script] {
					script = name
				}
				break
			}
		}
	}
	return model + " " + strconv.Itoa(len(vector)) + " " + script
}

func loadHistory(s data.Store, space string) (*history, error) {
	h := &history{store: s}
	return h, errors.Join(h.load(s), h.enter(space))
}

// enter makes vectors of one space the ones that count.
func (h *history) enter(space string) error {
	h.centre = centre{space: space}
	if space == "" {
		return nil
	}
	var mean []byte
	_, err := h.store.Row([]any{&h.centre.count, &mean}, `SELECT count, mean FROM request_centres WHERE scope = ? AND space = ?`, h.store.Scope(), space)
	h.centre.mean = data.Floats(mean)
	return err
}

// add stores a new request and makes it comparable.
func (h *history) add(r *request) error {
	const memory = 1000 // requests, so that the mean follows the owner's interests
	var err error
	if c := &h.centre; r.embedding != nil {
		c.count++
		if len(c.mean) != len(r.embedding) {
			c.count, c.mean = 1, make([]float32, len(r.embedding))
		}
		for i, x := range r.embedding {
			c.mean[i] += (x - c.mean[i]) / float32(min(c.count, memory))
		}
		err = h.store.Exec(`REPLACE INTO request_centres VALUES (?, ?, ?, ?)`, h.store.Scope(), c.space, c.count, data.AppendFloats(nil, c.mean))
	}
	h.count(newEntry(r))
	h.calibrate(r)
	return errors.Join(err, h.put(h.store, newEntry(r)),
		h.store.Exec(`REPLACE INTO requests (turn, print, interrogative, heads, space, vector) VALUES (?, ?, ?, ?, ?, ?)`,
			r.turn, []byte(r.print), r.interrogative, strings.Join(r.heads, " "), r.space, data.AppendFloats(nil, r.embedding)))
}

// near returns the requests that may be like r, or none if there are fewer than needed.
func (h *history) near(r *request, needed int) ([]*request, error) {
	turns := h.shortlist(r)
	if h.size <= youngHistory { // one word in common is enough then, and the shortlist may pass over it
		var known []int64 // the table holds other agents' requests too
		h.each(func(k entry) { known = append(known, k.turn()) })
		sharing, err := data.Column[int64](h.store, `SELECT r.turn FROM requests r CROSS JOIN turns t ON t.id = r.turn
			WHERE r.turn IN (SELECT value FROM json_each(?)) AND r.turn <> ? AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(t.gist, value))`,
			data.JSON(known), r.turn, data.JSON(r.topics()))
		turns = append(turns, sharing...)
		if err != nil {
			return nil, err
		}
	}
	if len(turns) < needed {
		return nil, nil
	}
	return h.requests(`r.turn IN (SELECT value FROM json_each(?))`, data.JSON(turns))
}

// requests reads those that meet a condition on r, their row, and t, their turn.
func (h *history) requests(where string, args ...any) ([]*request, error) {
	type row struct {
		request
		named string
		blob  []byte
	}
	rows, err := data.All(h.store, func(r *row) []any {
		return []any{&r.turn, &r.gist, &r.label, &r.interrogative, &r.named, (*[]byte)(&r.print), &r.space, &r.blob, &r.proposal, &r.settledBy}
	}, `SELECT r.turn, t.gist, r.label, r.interrogative, r.heads, r.print, r.space, r.vector, coalesce(t.proposal, 0), r.settled_by
		FROM requests r CROSS JOIN turns t ON t.id = r.turn WHERE +t.scope = ? AND `+where, append([]any{h.store.Scope()}, args...)...)
	requests := make([]*request, len(rows))
	for i := range rows {
		requests[i] = &rows[i].request
		requests[i].heads, requests[i].embedding = strings.Fields(rows[i].named), data.Floats(rows[i].blob)
		h.calibrate(requests[i])
	}
	return requests, err
}

func (h *history) calibrate(r *request) {
	r.marks, r.vector = make([]mark, r.print.Len()), nil
	var squares float64
	for i := range r.marks {
		hash, weight := r.print.Mark(i)
		// The history is padded, or in a short one the very words that repeat would seem common.
		weight *= math.Log(1 + float64(h.size+40)/(float64(h.holders[hash%slots])+1))
		r.marks[i], squares = mark{hash, weight}, squares+weight*weight
	}
	for i := range r.marks {
		r.marks[i].weight /= math.Sqrt(squares)
	}
	if r.embedding != nil && r.space == h.centre.space && len(r.embedding) == len(h.centre.mean) {
		r.vector = make([]float32, len(r.embedding))
		for i, x := range r.embedding {
			r.vector[i] = x - h.centre.mean[i]
		}
		search.Unit(r.vector)
	}
}

// topics returns the roots of the words that say what a request asks for.
func (r *request) topics() []string {
	if r.roots == nil {
		r.roots = search.Roots(strings.Fields(r.gist))
	}
	return r.roots
}

// DropRequests takes some turns out of the history in which repeats are looked for.
func DropRequests(s data.Store, turns []int64) error {
	var all index
	err := all.load(s)
	for _, p := range all.pages {
		kept := []byte{}
		(&index{pages: []page{p}}).each(func(k entry) {
			if !slices.Contains(turns, k.turn()) {
				kept = append(kept, k[:k.size()]...)
			}
		})
		err = errors.Join(err, s.Exec(`UPDATE request_keys SET keys = ? WHERE scope = ? AND page = ?`, kept, s.Scope(), p.number))
	}
	const few = 100 // the mean of fewer vectors may give one away
	return errors.Join(err, s.Exec(`DELETE FROM requests WHERE turn IN (SELECT value FROM json_each(?))`, data.JSON(turns)),
		s.Exec(`DELETE FROM request_centres WHERE count < ?`, few))
}
