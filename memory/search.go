package memory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"hone/data"
	"hone/data/search"
)

// Item is something remembered: a fact, a passage of a file, a day's note or a past message.
type Item struct {
	ID     string    `json:"id"`
	Text   string    `json:"text"`
	Source string    `json:"source"` // a file of the memory folder, or "session <id>"
	Time   time.Time `json:"time,omitzero"`
	// Heading is what a passage stands under in its file.
	Heading string `json:"heading,omitempty"`
	// Speaker is set for a message.
	Speaker string `json:"speaker,omitempty"`
	// Outdated says that a message stated a fact that has since been replaced.
	Outdated bool `json:"outdated,omitempty"`
	// Why says what brought it into a prompt.
	Why string `json:"why,omitempty"`

	origin data.Origin
	hit    search.Hit // with the final score
	timely float64    // its weight in the query's period
}

// Outside reports whether the item may be someone else's words.
func (i Item) Outside() bool { return i.Speaker != "" && i.origin.Outside() }

func (i Item) isFact() bool { return File(i.Source).OfFacts() }

// Headed is the text with its heading, without which a bullet may mean nothing.
func (i Item) Headed() string {
	if i.Heading == "" {
		return i.Text
	}
	return i.Heading + ": " + i.Text
}

// Marked is Headed, with a mark if it is outdated.
func (i Item) Marked() string {
	if i.Outdated {
		return "(outdated) " + i.Headed()
	}
	return i.Headed()
}

// Query is what to search or recall for.
type Query struct {
	Text string
	// Vector is its embedding by Model. Without one, recall goes by words alone.
	Vector []float32
	Model  string
	// The messages of Session from the id Since on are in the prompt already.
	Session string
	Since   int64
	// Stored says that the text is one of the messages.
	Stored bool
}

func (q Query) holds(m data.Message) bool { return m.Session == q.Session && m.ID >= q.Since }

// finder runs one query.
type finder struct {
	*Memory
	query  Query
	search data.Search
}

func (m *Memory) finder(q Query) (f finder, err error) {
	f = finder{m, q, data.Search{Query: search.ReadQuery(q.Text, m.now()), Vector: q.Vector}}
	if q.Vector != nil {
		f.search.Space, err = m.store().Space(q.Model)
	}
	return f, err
}

// Search finds the facts, notes and past messages that best match a query. A turn's recall draws on the same ranking.
func (m *Memory) Search(q Query, limit int) (items []Item, problems []error, err error) {
	problems = m.refresh()
	f, err := m.finder(q)
	facts, factErr := f.facts(limit)
	messages, messageErr := f.messages(limit, 0, 0)
	// Scores from two indexes do not compare, but how much of the query each holds does.
	items = make([]Item, 0, len(facts)+len(messages))
	for len(facts) > 0 && len(messages) > 0 {
		if f.fit(facts[0]) >= min(f.fit(messages[0]), closeFit) {
			items, facts = append(items, facts[0]), facts[1:]
		} else {
			items, messages = append(items, messages[0]), messages[1:]
		}
	}
	items = append(append(items, facts...), messages...)
	return items[:min(len(items), limit)], problems, errors.Join(err, factErr, messageErr)
}

// closeFit is the fit from which a text is about the query, and does not merely share a word with it.
const closeFit = 0.5

// fit says from 0 to 1 how much of the query an item answers: by words, by meaning or by date.
func (f finder) fit(item Item) float64 {
	if f.search.Bare() {
		return item.timely
	}
	return max(item.hit.Share, 1.25*item.hit.Nearness)
}

// hits searches an index for more than are wanted, as reading a row may change its rank.
func (f finder) hits(index data.Index, limit int, need search.Slot) ([]search.Hit, error) {
	if len(f.search.Keys)+len(f.search.Period)+len(f.search.Vector) == 0 {
		return nil, nil
	}
	f.search.Limit, f.search.Need, f.search.Indexed = min(limit, 1<<20), need, f.query.Stored && index == data.MessageIndex
	return index.Search(f.store(), f.search)
}

// ranked gives each item its hit and its final score, and returns the best.
func ranked(items []Item, hits []search.Hit, limit int, boost func(Item) float64) []Item {
	byPlace := make(map[search.Slot]search.Hit, len(hits))
	for _, hit := range hits {
		byPlace[hit.Slot.Place()] = hit
	}
	for i, item := range items {
		hit := byPlace[item.hit.Slot.Place()]
		hit.Slot = item.hit.Slot
		hit.Score *= hit.Slot.Prior() * search.Timeliness(item.timely) * boost(item)
		items[i].hit = hit
	}
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(b.hit.Score, a.hit.Score) })
	return items[:min(len(items), limit)]
}

type factRow struct {
	slot     search.Slot
	file     File
	standing int
	passage
}

const factColumns = `f.slot, f.file, f.standing, f.heading, f.line`

func (r *factRow) fields() []any { return []any{&r.slot, &r.file, &r.standing, &r.heading, &r.line} }

func (r factRow) item() Item {
	fact := r.fact()
	if fact.Date.IsZero() {
		fact.Date = dateIn(string(r.file))
	}
	return Item{ID: factIn(r.file, r.line).ID, Text: fact.Text, Source: string(r.file), Time: fact.Date, Heading: r.heading, hit: search.Hit{Slot: r.slot}}
}

// facts returns up to a limit of facts, and as many passages of other files.
func (f finder) facts(limit int) ([]Item, error) {
	hits, err := f.hits(data.FactIndex, limit, 0)
	if len(hits) == 0 {
		return nil, err
	}
	rows, err := data.All(f.store(), (*factRow).fields, `SELECT `+factColumns+` FROM json_each(?) j CROSS JOIN facts f ON f.id = j.value >> ? WHERE f.scope = ?`,
		data.Places(hits), search.EpisodeBits, f.scope)
	items := make([]Item, len(rows))
	for i, row := range rows {
		items[i] = row.item()
		if len(f.search.Period) > 0 {
			items[i].timely = max(f.search.Period.Weight(f.noonOf(items[i].Time)), f.search.Period.Weight(f.noonOf(dateIn(items[i].Text))))
		}
	}
	return ranked(items, hits, len(items), func(item Item) float64 {
		if item.isFact() {
			return 1.3
		}
		return 1
	}), err
}

func messageItem(m data.Found) Item {
	return Item{
		ID: cmp.Or(m.ExternalID, fmt.Sprintf("message-%d", m.ID)), Text: m.Text, Source: "session " + m.Session, Time: m.Time,
		Speaker: cmp.Or(m.Name, m.Role), Outdated: m.Outdated, origin: m.Origin, hit: search.Hit{Slot: m.Slot},
	}
}

func (f finder) messages(limit int, need search.Slot, leastFit float64) ([]Item, error) {
	const longest = 2000
	hits, err := f.hits(data.MessageIndex, 4*min(limit, 1<<20)+4, need)
	hits = slices.DeleteFunc(hits, func(hit search.Hit) bool { return f.fit(Item{hit: hit, timely: 1}) < leastFit })
	if len(hits) == 0 {
		return nil, err
	}
	messages, err := f.store().MessagesAt(hits)
	var items []Item
	named := map[string]bool{}
	for _, message := range messages {
		if f.query.holds(message.Message) || message.Slot&need != need {
			continue
		}
		if _, seen := named[message.Name]; !seen {
			named[message.Name] = search.Shares(search.Keys(message.Name), f.search.Keys)
		}
		item := messageItem(message)
		item.timely = f.search.Period.Weight(message.Time)
		items = append(items, item)
	}
	items = ranked(items, hits, limit, func(item Item) float64 {
		boost := 1.0
		if named[item.Speaker] { // a question about someone is mostly answered by what they said
			boost = 2
		}
		if f.search.AsksWhen && search.NamesTime(item.Text) {
			boost *= 1.5
		}
		return boost
	})
	for i, item := range items {
		items[i].Text = search.Excerpt(item.Text, f.search.Keys, longest)
	}
	return items, err
}
