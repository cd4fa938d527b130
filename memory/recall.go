package memory

import (
	"cmp"
	"errors"
	"slices"

	"hone/data"
	"hone/data/search"
	"hone/llm"
)

// Recalled is what goes into one prompt.
type Recalled struct {
	Facts    []Item `json:"facts,omitempty"`
	Context  []Item `json:"context,omitempty"`
	Messages []Item `json:"messages,omitempty"`
	// Problems names the files that could not be read.
	Problems []error `json:"-"`
}

// Outside reports whether any of it may be someone else's words.
func (r Recalled) Outside() bool { return slices.ContainsFunc(r.Messages, Item.Outside) }

// Constraints returns only what must have room, for a prompt that has little.
func (r Recalled) Constraints() Recalled {
	return Recalled{Facts: slices.DeleteFunc(slices.Clone(r.Facts), func(i Item) bool { return i.Why != AsConstraint })}
}

// The reasons for which an item is recalled.
const (
	AsConstraint = "constraint"
	AsLesson     = "lesson"
	AsProfile    = "profile"
	AsLatest     = "latest"
	ByWords      = "words"
	ByMeaning    = "meaning"
	ByDate       = "date"
)

const maxRelevant, maxMessages = 12, 3

// Recall gathers what bears on a request, within a budget of tokens.
func (m *Memory) Recall(q Query, budget int) (Recalled, error) {
	problems := m.update(false)
	r, err := m.recall(q, budget)
	if err == nil && slices.ContainsFunc(r.Context, m.edited) {
		problems = m.refresh()
		r, err = m.recall(q, budget)
	}
	r.Problems = problems
	return r, err
}

// edited reports whether a note's file has changed in place, which its folder does not show.
func (m *Memory) edited(note Item) bool {
	stamp, _ := data.Stamp(m.Path(note.Source)) // either failure leads to a refresh, which reports it
	known, _ := data.One[string](m.store(), `SELECT stamp FROM memory_files WHERE scope = ? AND file = ?`, m.scope, note.Source)
	return stamp != known
}

func (m *Memory) recall(q Query, budget int) (r Recalled, err error) {
	f, err := m.finder(q)
	facts, notes, factErr := f.relevantFacts()
	messages, messageErr := f.relevantMessages()
	standing, standingErr := m.standing()
	mentioned, mentionedErr := m.latelyConstrained(q)
	p := purse{left: budget, taken: map[string]bool{}}
	r.Facts = p.take(standing.own, budget/2, AsConstraint)
	r.Facts = append(r.Facts, p.take(mentioned, budget/4, AsConstraint)...)
	r.Facts = append(r.Facts, p.take(facts, budget/2, "")...)
	r.Facts = append(r.Facts, p.take(standing.others, budget/6, AsConstraint)...)
	r.Facts = append(r.Facts, p.take(standing.lessons, budget/5, AsLesson)...)
	r.Context = p.take(notes, budget/4, "")
	r.Messages = p.take(messages, budget/3, "")
	r.Facts = append(r.Facts, p.take(standing.rest, budget/2, AsProfile)...)
	r.Context = append(r.Context, p.take(standing.notes, budget/4, AsLatest)...)
	// In the order they were learned, so that a model reads the newer as the current one.
	for _, list := range [][]Item{r.Facts, r.Context, r.Messages} {
		slices.SortStableFunc(list, func(a, b Item) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.hit.Slot, b.hit.Slot)) })
	}
	return r, errors.Join(err, factErr, messageErr, standingErr, mentionedErr)
}

// relevantFacts asks less of a fact than of a note or a passage of another file, which are longer and many.
func (f finder) relevantFacts() (facts, notes []Item, err error) {
	const looseFit, faintFit, few = 0.3, 0.2, 4
	items, err := f.facts(maxRelevant)
	var passages []Item
	for _, item := range items {
		item.Why = f.reason(item)
		fit := f.fit(item)
		fits := fit >= looseFit || f.search.Period.Weight(f.noonOf(dateIn(item.Text))) > 0.5
		switch {
		case isNote(item.Source):
			if fit >= closeFit || fit >= looseFit && f.search.LooksBack {
				notes = append(notes, item)
			}
		case !item.isFact():
			if fits && len(passages) < few {
				passages = append(passages, item)
			}
		case len(facts) < few && (fits || item.hit.Share > 0),
			len(facts) >= few && (fits || fit >= faintFit) && item.hit.Score >= 0.6*facts[0].hit.Score: // any of them may be the one
			facts = append(facts, item)
		}
	}
	facts = append(facts, passages...)
	slices.SortStableFunc(facts, func(a, b Item) int { return cmp.Compare(b.hit.Score, a.hit.Score) })
	return facts, notes, err
}

// relevantMessages gives what the user told, and questions and answers too if the request looks back.
func (f finder) relevantMessages() ([]Item, error) {
	need := search.Told
	if f.search.LooksBack {
		need = 0
	}
	items, err := f.messages(2*maxMessages, need, closeFit)
	if len(items) > 0 && err == nil {
		items, err = f.sinceReset(items)
	}
	var chosen []Item
	for _, item := range items {
		if len(chosen) == maxMessages || f.fit(item) < closeFit || item.origin == data.FromPipe || item.origin == data.FromSchedule || item.origin == data.FromOutside {
			continue
		}
		item.Text, item.Why = search.Excerpt(item.Text, f.search.Keys, MaxFact), f.reason(item)
		if !(data.Secrets{}).FoundIn(item.Text) {
			chosen = append(chosen, item)
		}
	}
	return chosen, err
}

func (f finder) reason(item Item) string {
	switch {
	case item.timely > 0 && (f.search.Bare() || f.fit(item) == 0):
		return ByDate
	case f.fit(item) > item.hit.Share:
		return ByMeaning
	}
	return ByWords
}

// purse spends a token budget on items, each at most once.
type purse struct {
	left  int
	taken map[string]bool
}

// take spends up to an allowance. The first item may go past it, or a small window would never hold a long one.
func (p *purse) take(items []Item, allowance int, why string) (chosen []Item) {
	const overhead = 10 // its quotes and date
	for i, item := range items {
		item.Text, item.Why = search.Clip(item.Text, MaxFact), cmp.Or(why, item.Why)
		text := item.Headed()
		if cost := llm.EstimateTokens(text) + overhead; cost <= p.left && (cost <= allowance || i == 0) && !p.taken[text] {
			p.left, allowance, p.taken[text] = p.left-cost, allowance-cost, true
			chosen = append(chosen, item)
		}
	}
	return chosen
}
