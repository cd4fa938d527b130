package search

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"sort"
)

// KeySet is a set of a query's keys, by their places in it.
type KeySet uint32

// Posting says that a text holds some keys.
type Posting struct {
	Slot Slot
	Keys KeySet
}

// Hit is a text that bears on a query.
type Hit struct {
	Slot  Slot
	Score float64 // before the slot's Prior
	// Share is how much of the query's subject the text itself holds, from 0 to 1.
	Share float64
	// Nearness is the cosine of its embedding to the query's, where that is among the highest.
	Nearness float64
}

// The parts of a key's weight that a text gets when it lacks the key and its context has it.
// An answer follows its question, so the text before counts most.
const (
	fromPrevious, fromNext, fromNearby = 0.7, 0.4, 0.3
	fromEpisode                        = 0.3
)

// Ranking scores texts against one query.
type Ranking struct {
	Weights []float64 // of each key
	Subject int       // as in Query
	// Context lets a text gain from those around it, as a message does and a fact does not.
	Context bool
	// Apart gives the texts that are Told a limit of their own, so that the others cannot crowd them out.
	Apart bool
	// Need holds the traits without which a text is of no use.
	Need Slot
	// Timely gives the weight in the query's period of each episode that lies in it.
	Timely map[int64]float64
}

// Weights weighs each key by how few of all texts hold it, as BM25 does. One more weight
// follows, for lying in the period, as if that were a key.
func (q Query) Weights(holders []int, texts int) []float64 {
	rarity := func(held int) float64 { return math.Log(1 + (float64(max(texts-held, 0))+0.5)/(float64(held)+0.5)) }
	// A key that no text holds is most often another word for something, so it counts less than a rare one.
	unheld := 0.6 * rarity(1)
	weights := make([]float64, len(q.Keys), len(q.Keys)+1)
	for i, key := range q.Keys {
		weights[i] = unheld
		if holders[i] > 0 {
			weights[i] = rarity(holders[i])
		}
		weights[i] *= 0.3 + 0.7*Weight(key)
		if i >= q.Subject {
			weights[i] /= 3
		}
	}
	return append(weights, 1)
}

// Timeliness is the factor for a text that has some weight in the query's period.
func Timeliness(weight float64) float64 { return 1 + 2*weight }

func (r Ranking) weigh(keys KeySet) (sum float64) {
	for ; keys != 0; keys &= keys - 1 {
		sum += r.Weights[bits.TrailingZeros32(uint32(keys))]
	}
	return sum
}

// Rank returns the best texts, the newer first among equals. It reorders postings.
func (r Ranking) Rank(postings []Posting, limit int) []Hit {
	slices.SortFunc(postings, func(a, b Posting) int { return cmp.Compare(b.Slot, a.Slot) })
	best := r.podium(limit)
	for len(postings) > 0 {
		end := 1
		for end < len(postings) && postings[end].Slot.Episode() == postings[0].Slot.Episode() {
			end++
		}
		r.rankEpisode(postings[:end], &best)
		postings = postings[end:]
	}
	return append(best.told.items, best.rest.items...)
}

func (r Ranking) rankEpisode(postings []Posting, best *podium) {
	const margin = 2
	var held [Positions + 2*margin]KeySet
	var slots [Positions]Slot
	var all KeySet
	var places uint64
	for _, p := range postings {
		at := p.Slot.Position()
		held[at+margin] |= p.Keys
		all, places, slots[at] = all|p.Keys, places|1<<at, p.Slot
	}
	episode, shared := postings[0].Slot.Episode(), 0.0
	if r.Context {
		places, shared = places|places<<1|places>>1, fromEpisode*r.weigh(all)
	}
	timely := Timeliness(r.Timely[episode])
	if most := highestPrior * timely * (shared + r.weigh(all)); !best.rest.admits(most) && !(r.Apart && best.told.admits(most)) {
		return
	}
	subject := KeySet(1)<<r.Subject - 1
	for places != 0 {
		at := bits.Len64(places) - 1
		places &^= 1 << at
		hit := Hit{Slot: cmp.Or(slots[at], SlotAt(episode, at)|unread), Score: shared}
		if hit.Slot&r.Need != r.Need {
			continue
		}
		own, previous, next, nearby := held[at+margin], held[at+margin-1], held[at+margin+1], held[at]|held[at+2*margin]
		hit.Score += r.weigh(own) + fromPrevious*r.weigh(previous&^own) + fromNext*r.weigh(next&^(own|previous)) + fromNearby*r.weigh(nearby&^(own|previous|next))
		if at > 0 && slots[at-1]&Question != 0 {
			own |= previous // an answer need not repeat its question
		}
		if own&subject != 0 {
			hit.Share = r.weigh(own&subject) / r.weigh(subject)
		}
		best.add(hit, hit.Score*hit.Slot.Prior()*timely)
	}
}

// Blend joins the hits by words with those by meaning, which come nearest first, into the best of both.
func (r Ranking) Blend(worded, near []Hit, limit int) []Hit {
	const meaning, leastSpread, toNext, toPrevious = 0.6, 0.2, 0.3, 0.15
	const unrelated = 0.15 // the nearness that texts reach by chance
	byPlace, highest, floor := map[Slot]Hit{}, 0.0, unrelated
	for _, hit := range worded {
		highest = max(highest, hit.Score)
	}
	for _, hit := range worded {
		hit.Score /= highest
		byPlace[hit.Slot.Place()] = hit
	}
	if len(near) == NearLimit {
		floor = max(near[len(near)-1].Nearness, floor)
	}
	raise := func(place Slot, gain float64) {
		hit := byPlace[place]
		hit.Slot, hit.Score = cmp.Or(hit.Slot, place|unread), hit.Score+gain
		byPlace[place] = hit
	}
	for _, n := range near {
		if n.Nearness <= floor {
			break
		}
		gain, place := meaning*(n.Nearness-floor)/max(near[0].Nearness-floor, leastSpread), n.Slot.Place()
		hit := byPlace[place]
		hit.Slot, hit.Nearness, hit.Score = n.Slot, n.Nearness, hit.Score+gain
		byPlace[place] = hit
		if r.Context && place.Position() < Positions-1 {
			raise(place+1<<traitBits, toNext*gain)
		}
		if r.Context && place.Position() > 0 {
			raise(place-1<<traitBits, toPrevious*gain)
		}
	}
	best := r.podium(limit)
	for _, place := range slices.Backward(slices.Sorted(maps.Keys(byPlace))) {
		hit := byPlace[place]
		best.add(hit, hit.Score*hit.Slot.Prior()*Timeliness(r.Timely[place.Episode()]))
	}
	return append(best.told.items, best.rest.items...)
}

// podium keeps the best hits.
type podium struct {
	apart      bool
	told, rest top[Hit]
}

func (r Ranking) podium(limit int) podium {
	return podium{r.Apart, top[Hit]{limit: limit}, top[Hit]{limit: limit}}
}

func (p *podium) add(hit Hit, score float64) {
	if p.apart && hit.Slot&Told != 0 {
		p.told.add(hit, score)
	} else {
		p.rest.add(hit, score)
	}
}

// top keeps the highest of many, the first added among equals.
type top[T any] struct {
	limit  int
	items  []T
	scores []float64
}

func (t *top[T]) admits(score float64) bool {
	return len(t.items) < t.limit || score > t.scores[len(t.scores)-1]
}

func (t *top[T]) add(item T, score float64) {
	if !t.admits(score) {
		return
	}
	at := sort.Search(len(t.scores), func(i int) bool { return t.scores[i] < score })
	keep := min(len(t.items), t.limit-1)
	t.items, t.scores = slices.Insert(t.items[:keep], at, item), slices.Insert(t.scores[:keep], at, score)
}
