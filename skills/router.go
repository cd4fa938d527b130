package skills

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"hone/data/search"
)

const (
	maxOffers = 5
	// maxExamined is how many of the best-scored skills have their triggers compared word by word.
	maxExamined = 10
	// offered is the score from which a skill is offered to the model.
	offered, offeredByBoth = 0.012, 0.07
	// hint is the score that a skill with few triggers needs for that, if no word of the request is its own.
	hint = 0.12
	// evident is the score from which such a skill needs no two words in common to match.
	evident = 0.55
	// oneWordMargin is how far above the threshold it must be with embeddings, if one word is all that is in common.
	oneWordMargin = 1.15
	// leadShare is the part of the threshold by which a match must beat the runner-up.
	leadShare = 0.05
	// mentionFactor lowers the score of a message that talks about a subject and asks for nothing.
	mentionFactor = 0.62
	// unsure is the part of the threshold at which a score stops when something speaks against the match.
	unsure = 0.9
	// fewTriggers is the number up to which a skill leans on its phrases, having little to learn from.
	fewTriggers = 7
	// The cosines from which a request repeats one that a skill was wrong for, and one that it was right for.
	refusedAgain, confirmedAgain = 0.7, 0.5
	// firmlyHeld is the phrase score from which one trigger of a skill that has many decides.
	firmlyHeld = 0.65
)

// Candidate is a skill that may fit a request.
type Candidate struct {
	Name  string  `json:"name"`
	Score float64 `json:"score"`
	Terms string  `json:"terms"` // what it has in common with the request
}

// Route is the router's verdict on a request.
type Route struct {
	Skill     string      // set when the best candidate is a confident match
	Shortlist []Candidate // best first
	Threshold float64     // the score that a match takes; 0 when nothing was scored
	Embedded  bool        // embeddings took part
	Patched   bool        // the router is due to be trained
}

// Meaning is an embedding model. Its zero value is none.
type Meaning struct {
	Model string
	// Embed returns vectors of length 1, or nil if it cannot have them all.
	Embed func(ctx context.Context, texts []string) [][]float32
}

// Routable reports whether any skill could match a request. Small talk matches
// only a skill that has small talk among its triggers, and otherwise costs nothing.
func (c *Catalog) Routable(request search.Request) bool {
	return request.Wording != "" && slices.ContainsFunc(c.Entries, func(e Entry) bool {
		return request.Kind != search.SmallTalk || e.forms&search.Chatting != 0 || len(search.Telling(request.Terms)) > 0
	})
}

// Route matches a request to the skills, with no call to a chat model. vector is the embedding of
// its Wording, or nil. The router is trained first if skills or history have changed enough, unless the skills are many.
// With an error comes the verdict of the phrases alone.
func (l *Library) Route(ctx context.Context, catalog *Catalog, request search.Request, vector []float32, meaning Meaning) (Route, error) {
	if !catalog.Routable(request) {
		return Route{}, nil
	}
	if vector == nil {
		meaning.Embed = nil
	}
	now, err := l.basis(catalog, meaning)
	if err != nil {
		return catalog.Route(request), err
	}
	features := search.Features(request.Wording)
	if p := l.patched(ctx, now, catalog, meaning); p != nil {
		if scored, err := p.score(features, vector); err == nil {
			route := scored.route(catalog.Entries, request)
			route.Patched = true
			return route, nil
		}
	}
	m, err := l.model(ctx, now, catalog, meaning, false)
	if err != nil {
		return catalog.Route(request), err
	}
	scored, err := m.score(features, vector)
	if err != nil {
		return catalog.Route(request), err
	}
	return scored.route(catalog.Entries, request), nil
}

// scores is what the trained model makes of a request.
type scores struct {
	skills    []float32 // by entry
	refused   []int     // the entries that were wrong for a request like this one
	confirmed []int     // and those that were right
	threshold float64
	embedded  bool
}

// route weighs the best scores against the words of the triggers.
func (s scores) route(entries []Entry, request search.Request) Route {
	s.threshold = math.Round(s.threshold*100) / 100
	var best []int
	var examined []Entry
	var named []func() bool // asked only where it matters, and once
	for _, at := range highest(s.skills, maxExamined) {
		isNamed := sync.OnceValue(func() bool { return entries[at].namedBy(request) })
		if s.skills[at] > 0 || len(entries[at].shared(request)) > 0 || isNamed() {
			best = append(best, at)
			examined = append(examined, entries[at])
			named = append(named, isNamed)
		}
	}
	book, query := newPhrasebook(examined), search.NewVector(request.Terms)
	candidates := make([]Candidate, len(best))
	for i, entry := range examined {
		phrase := book.score(entry, request, query)
		if entry.sparse() && phrase.overall < Confident && named[i]() {
			phrase.overall = Confident
		}
		score := s.weigh(float64(s.skills[best[i]]), phrase, entry, request, slices.Contains(s.confirmed, best[i]))
		if slices.Contains(s.refused, best[i]) && !entry.quoted(request) {
			score = min(score, unsure*s.threshold)
		}
		candidates[i] = candidate(entry, request, score)
	}
	offer := offered
	if s.embedded {
		offer = offeredByBoth
	}
	route := decide(candidates, offer, s.threshold)
	route.Embedded = s.embedded
	return route
}

// weigh joins a skill's learned score and its phrase score.
func (s scores) weigh(learned float64, phrase fit, entry Entry, request search.Request, confirmed bool) float64 {
	few := entry.sparse() && !confirmed
	// With many triggers, the model has learned whether remarks and small talk ask for the skill.
	if entry.merelyMentioned(request) && (few || request.Form&(search.Stating|search.Chatting) == 0) {
		learned = min(learned*mentionFactor, unsure*s.threshold)
	}
	if few && !s.embedded && !entry.sharesTwo(request) && phrase.overall < Confident && learned < evident {
		learned = min(learned, unsure*s.threshold) // a word here and a word there are a hint and no more
	}
	if few && s.embedded && len(search.Telling(entry.shared(request))) == 1 && phrase.overall < Confident && learned < oneWordMargin*s.threshold {
		learned = min(learned, unsure*s.threshold) // one word draws the meaning along: a polite reminder is no polite refusal
	}
	switch {
	case entry.sparse() && phrase.overall >= Confident || phrase.held >= firmlyHeld:
		// A held trigger always fires. The learned score orders the skills that hold one.
		return min(1, max(learned, s.threshold)+(phrase.overall-Confident)*s.threshold)
	case few && learned < hint && len(search.Telling(entry.shared(request))) == 0:
		return 0 // with so little to go by, some letters in common are chance
	case few:
		return max(learned, phrase.overall/Confident*unsure*s.threshold)
	default:
		return learned
	}
}

// highest returns the positions of the n largest scores, best first.
func highest(scores []float32, n int) []int {
	best := make([]int, 0, n+1)
	for i, score := range scores {
		if len(best) == n && score <= scores[best[n-1]] {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, score, func(j int, score float32) int { return cmp.Or(cmp.Compare(score, scores[j]), -1) })
		best = slices.Insert(best, at, i)
		best = best[:min(len(best), n)]
	}
	return best
}

func candidate(entry Entry, request search.Request, score float64) Candidate {
	return Candidate{entry.Name, math.Round(score*1e4) / 1e4, strings.Join(entry.shared(request), " ")}
}

// decide offers the candidates from one score, and matches a clear winner from another.
func decide(candidates []Candidate, offer, threshold float64) Route {
	candidates = slices.DeleteFunc(candidates, func(c Candidate) bool { return c.Score < offer })
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.Score, a.Score) })
	list := candidates[:min(len(candidates), maxOffers)]
	route := Route{Shortlist: list, Threshold: threshold}
	if len(list) > 0 && list[0].Score >= threshold && (len(list) == 1 || list[0].Score-list[1].Score >= leadShare*threshold) {
		route.Skill = list[0].Name
	}
	return route
}
