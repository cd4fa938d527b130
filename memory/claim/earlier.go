package claim

import (
	"slices"

	"hone/data/search"
)

// Earlier is a statement that new ones are compared with. There may be thousands,
// so it is read in full only once a claim shares a word or a slot's phrase with it.
type Earlier struct {
	Text  string
	line  search.Line
	claim *Claim
}

// Bearing returns what says how c bears on each earlier statement.
func (c Claim) Bearing() func(*Earlier) Relation {
	terms, phrases := search.Terms(c.Text), ""
	for _, s := range slots() {
		if slices.Contains(c.slots, s.name) {
			phrases += "|" + s.english + "|" + s.others
		}
	}
	// An age and a job need no phrase, and "I am" needs no term.
	always := slices.Contains(c.slots, "age") || slices.Contains(c.slots, "job") || len(terms) == 0
	sharing := map[string]bool{}
	shares := func(word string) bool {
		if _, known := sharing[word]; !known {
			sharing[word] = search.Shares(search.Terms(word), terms)
		}
		return sharing[word]
	}
	return func(e *Earlier) Relation {
		if e.line == "" {
			e.line = search.LineOf(e.Text)
		}
		if !always && !slices.ContainsFunc(e.line.Words(), shares) && (phrases == "" || !e.line.Has(phrases[1:])) {
			return Unrelated
		}
		if e.claim == nil {
			e.claim = new(Read(e.Text))
		}
		return c.To(*e.claim)
	}
}
