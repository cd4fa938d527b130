package skills

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"hone/data/search"
)

// Matching by phrases needs no training. It is all that a catalog of tools is routed
// by, and it carries a skill that has too few triggers to learn from.
const (
	// Confident is the score from which a match by phrases decides.
	Confident = 0.6
	plausible = 0.15 // from here it is offered
)

// NewCatalog makes a router for anything that has a name, a description and triggers.
func NewCatalog(list []Skill) *Catalog {
	entries := make([]Entry, len(list))
	for i, s := range list {
		entries[i] = Entry{Name: s.Name, Description: s.Description, phrases: phrasesOf(s, false)}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return catalogOf(entries)
}

func catalogOf(entries []Entry) *Catalog {
	return &Catalog{
		Entries: entries,
		phrases: sync.OnceValue(func() *phrasebook { return newPhrasebook(entries) }),
		key:     sync.OnceValue(func() uint64 { return keyOf(entries) }),
	}
}

// Prepare does ahead the work of the first Route, which grows with the number of skills.
func (c *Catalog) Prepare() { c.phrases() }

// Route matches a request by phrases alone. Library.Route is the router for skills.
func (c *Catalog) Route(request search.Request) Route {
	if len(request.Terms) == 0 {
		return Route{}
	}
	book, query := c.phrases(), search.NewVector(request.Terms)
	var candidates []Candidate
	for _, i := range book.nearest(query) {
		candidates = append(candidates, candidate(c.Entries[i], request, book.score(c.Entries[i], request, query).overall))
	}
	return decide(candidates, plausible, Confident)
}

// phrasesOf stems what a skill is routed by, for the index: a line for the
// description, one for the name, then one for each trigger. The last line holds
// what most triggers share, which is the task without the particulars of any one request.
//
// With learned, a skill with many triggers keeps only the terse ones as phrases. The terms of "what
// is my name" are those of too many requests, and the trained model knows the difference.
func phrasesOf(s Skill, learned bool) string {
	lines := [][]string{search.Terms(s.Description), search.Terms(s.Name)}
	many := learned && len(s.Triggers) > fewTriggers
	for _, trigger := range s.Triggers {
		terms := search.Terms(trigger)
		if words := len(search.Words(trigger)); many && words > 2 && 3*len(terms) < 2*words {
			lines[0], terms = append(lines[0], terms...), nil
		}
		lines = append(lines, terms)
	}
	if core := search.Common(lines[2:]); !many && len(s.Triggers) > 2 && len(search.Telling(core)) > 0 {
		lines = append(lines, core)
	} else {
		lines = append(lines, nil)
	}
	var phrases strings.Builder
	for _, terms := range lines {
		phrases.WriteString(strings.Join(search.Unique(terms), " ") + "\n")
	}
	return phrases.String()
}

type phrasebook struct {
	entries []Entry
	holders map[string][]int // the entries that use each term
}

func newPhrasebook(entries []Entry) *phrasebook {
	r := &phrasebook{entries: entries, holders: make(map[string][]int, 4*len(entries))}
	for i, entry := range entries {
		for term := range strings.FieldsSeq(entry.phrases) {
			if held := r.holders[term]; len(held) == 0 || held[len(held)-1] != i {
				r.holders[term] = append(held, i)
			}
		}
	}
	return r
}

// weight is lower for a term that many skills share, as it cannot tell them apart.
func (r *phrasebook) weight(term string) float64 {
	return search.Weight(term) / (1 + 0.25*math.Log(float64(max(len(r.holders[term]), 1))))
}

// nearest picks the entries worth scoring, so that routing costs the same with any number of skills.
func (r *phrasebook) nearest(query search.Vector) []int {
	const limit = 40
	overlap := make([]float64, len(r.entries))
	var found []int
	for term, weight := range query {
		weight *= r.weight(term)
		for _, i := range r.holders[term] {
			if overlap[i] == 0 {
				found = append(found, i)
			}
			overlap[i] += weight
		}
	}
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(cmp.Compare(overlap[b], overlap[a]), a-b) })
	return found[:min(len(found), limit)]
}

// fit is how well a request matches a skill's phrases.
type fit struct {
	held    float64 // by one trigger
	overall float64
}

// score is the better of two views: the request holds one trigger, or it
// resembles the skill as a whole.
func (r *phrasebook) score(entry Entry, request search.Request, query search.Vector) fit {
	lines := strings.Split(strings.TrimSuffix(entry.phrases, "\n"), "\n")
	whole, best, held := search.Vector{}, 0.0, 0.0
	for i, line := range lines {
		phrase := strings.Fields(line)
		for _, term := range phrase {
			whole[term] += r.weight(term)
		}
		if i > 0 && len(request.Terms) > 0 {
			holds := r.holds(request, query, phrase)
			if i == len(lines)-1 && len(search.Telling(phrase)) == 1 && !slices.Contains(phrase, request.Terms[0]) {
				holds *= 0.6 // nobody chose this word as a trigger, so it must come first
			}
			if i == len(lines)-1 && namesTask(lines[2:i], phrase, request) {
				holds = max(holds, Confident+0.1)
			}
			best = max(best, holds)
			if i > 1 { // the name is no trigger
				held = max(held, holds)
			}
		}
	}
	cosine := query.Dot(whole.Normalised())
	resemblance := cosine
	if len(search.Telling(entry.shared(request))) < 2 {
		resemblance = min(resemblance, 0.4) // one word in common is a hint and no more
	}
	score := min(1, max(best, 1.1*resemblance)+0.1*cosine)
	if entry.merelyMentioned(request) {
		return fit{held * mentionFactor, score * mentionFactor}
	}
	return fit{held, score}
}

// namesTask reports whether a short request holds the words that three or more triggers
// share, as "recipe" in a skill made from requests for recipes. They are then the task's name.
// A question may be about anything that it names.
func namesTask(triggers, core []string, request search.Request) bool {
	const shortRequest = 5
	name := search.Telling(core)
	holders := slices.DeleteFunc(slices.Clone(triggers), func(line string) bool { return len(search.Lacking(name, strings.Fields(line))) > 0 })
	return len(name) > 0 && len(holders) >= 3 && request.Kind == search.Task && request.Interrogative() == "" &&
		len(search.Telling(request.Terms)) <= shortRequest+len(name) && len(search.Lacking(name, request.Terms)) == 0
}

// holds measures how fully the request contains a phrase, and how much of the request that explains.
func (r *phrasebook) holds(request search.Request, query search.Vector, phrase []string) float64 {
	var total, matched, explained float64
	first, last, telling := len(request.Terms), -1, 0
	for _, term := range phrase {
		total += r.weight(term)
		if at := slices.Index(request.Terms, term); at >= 0 {
			matched += r.weight(term)
			explained += query[term] * query[term]
			first, last = min(first, at), max(last, at)
			if search.Weight(term) == 1 {
				telling++
			}
		}
	}
	if matched == 0 {
		return 0
	}
	coverage := matched / total
	if telling > 0 && telling == len(search.Telling(phrase)) {
		coverage = 0.6 + 0.4*coverage // only words such as "write" are missing
	}
	score := coverage * math.Sqrt(coverage) * (0.65 + 0.25*explained)
	if last-first >= 2*len(phrase)+1 {
		score *= 0.8 // the words are there, but far apart
	}
	// One word decides only when the request opens with it.
	opens := len(search.Telling(request.Terms[:first])) == 0
	if telling < 2 && explained < 0.99 && (!opens || telling < len(search.Telling(phrase)) || telling == 0 && coverage < 1 || telling == 0 && len(phrase) < 3) {
		score *= 0.6
	}
	return score
}

// shared returns the terms of a request that the skill has too.
func (e Entry) shared(request search.Request) []string { return sharedWith(e.phrases, request) }

// sharesTwo reports whether one trigger, or the description, has two telling terms of a request.
func (e Entry) sharesTwo(request search.Request) bool {
	return slices.ContainsFunc(strings.Split(e.phrases, "\n"), func(line string) bool { return len(search.Telling(sharedWith(line, request))) >= 2 })
}

// sharedWith returns the terms of a request that some phrases have. A long one may be the end of a compound.
func sharedWith(phrases string, request search.Request) []string {
	const long = 6
	terms := strings.Fields(phrases)
	return slices.DeleteFunc(search.Unique(request.Terms), func(asked string) bool {
		return !slices.ContainsFunc(terms, func(term string) bool {
			return term == asked || (strings.HasSuffix(term, asked) || strings.HasSuffix(asked, term)) &&
				min(utf8.RuneCountInString(asked), utf8.RuneCountInString(term)) >= long
		})
	})
}

// triggers returns the lines of phrasesOf from the name on.
func (e Entry) triggers() []string {
	return strings.Split(strings.TrimSuffix(e.phrases, "\n"), "\n")[1:]
}

// sparse reports whether a skill has few triggers. Its lines are those, the description, the name and the core.
func (e Entry) sparse() bool { return strings.Count(e.phrases, "\n") <= fewTriggers+3 }

// quoted reports whether a request is one of the triggers, function words aside.
func (e Entry) quoted(request search.Request) bool {
	return len(request.Terms) > 0 && slices.Contains(e.triggers(), strings.Join(search.Unique(request.Terms), " "))
}

// merelyMentioned reports whether a message talks about the skill's subject without asking for
// it. A remark does ask for a skill whose triggers are remarks, such as "I spent 20 on lunch".
func (e Entry) merelyMentioned(request search.Request) bool {
	form := request.Form
	return form != search.Asking && e.forms&form == 0 && (form == search.Denying || !e.quoted(request))
}

func formsOf(s Skill) (forms search.Form) {
	for _, trigger := range s.Triggers {
		forms |= search.Read(trigger, false).Form
	}
	return forms
}
