package skills

import (
	"cmp"
	"math"
	"slices"

	"hone/data/search"
)

const (
	marginShare  = 0.65 // of a skill's weights; the rest is the centroid of its examples
	meaningShare = 0.7  // of a score, when there are embeddings
	// The costs of a misjudged example, against the size of the weights.
	costOwn, costOther, costRefused = 2, 1, 8
	epochs                          = 8
	// heldOut is how much of its own pull an example's score would lose had it been left out.
	heldOut = 0.8
	// A past request this close to a skill's examples probably asked for it, so it is not held against it.
	kinByWords, kinByMeaning = 0.36, 0.58
	// Every skill is set against its nearest other examples: these many in all, within limits for each.
	allRivals, leastRivals, mostRivals = 40_000, 40, 200
	// minWeight is the size below which a weight is not worth storing.
	minWeight = 0.002
)

// trainer fits one skill after another.
type trainer struct {
	examples       []example
	own            [][]int // the examples of each skill
	past           []int
	features       []search.Feature // by position in the view of words
	holders        [][]int          // by position: the skills' examples that have a content feature
	words, meaning *view            // meaning is nil without embeddings

	postings []posting
	dense    []float32
	// For each past request, its best score for any skill, and whether it is kin to one.
	byWords, byBoth []float32
	kin             []bool
}

// train returns the file of a model. vectors are the examples' embeddings, or nil.
func train(h header, prints []uint64, examples []example, vectors [][]float32) []byte {
	n := len(examples)
	t := &trainer{examples: examples, own: make([][]int, h.Skills), byWords: make([]float32, n), byBoth: make([]float32, n), kin: make([]bool, n)}
	for i, e := range examples {
		if e.skill < 0 {
			t.past = append(t.past, i)
		} else {
			t.own[e.skill] = append(t.own[e.skill], i)
		}
	}
	t.readWords()
	if vectors != nil && !slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) != len(vectors[0]) }) {
		t.readMeaning(vectors)
		h.Width = uint32(len(vectors[0]))
	}
	for skill := range t.own {
		t.fit(skill)
	}
	t.past = slices.DeleteFunc(t.past, func(i int) bool { return t.kin[i] && !examples[i].refused })
	h.Texts = uint32(n)
	h.ByWords, h.ByBoth = t.thresholds()
	h.Past = uint32(len(t.past))
	judged := t.postRequests(h.Skills)
	return encode(h, prints, judged, t.postings, t.dense)
}

func (t *trainer) readWords() {
	rows, all := make([]row, len(t.examples)), make([][]search.Feature, len(t.examples))
	positions := map[search.Feature]int32{}
	var counts []int
	for i, e := range t.examples {
		all[i] = search.Features(e.text)
		rows[i].index = make([]int32, len(all[i]))
		for k, f := range all[i] {
			at, known := positions[f]
			if !known {
				at = int32(len(t.features))
				positions[f] = at
				t.features = append(t.features, f)
				counts = append(counts, 0)
				t.holders = append(t.holders, nil)
			}
			rows[i].index[k] = at
			counts[at]++
			if e.skill >= 0 && f.Content() {
				t.holders[at] = append(t.holders[at], i)
			}
		}
	}
	for at, f := range t.features {
		t.postings = append(t.postings, posting{f, rarityColumn, search.Rarity(counts[at], len(rows))})
	}
	for i := range rows {
		rows[i].values = search.Weigh(all[i], func(f search.Feature) float32 { return t.postings[positions[f]].weight }).Weights
	}
	t.words = newView(rows, len(t.features))
}

func (t *trainer) readMeaning(vectors [][]float32) {
	mean, rows := make([]float32, len(vectors[0])), make([]row, len(vectors))
	for _, vector := range vectors {
		row{values: vector}.addTo(mean, 1/float32(len(vectors)))
	}
	for i, vector := range vectors {
		rows[i].values = centred(vector, mean)
	}
	t.dense, t.meaning = mean, newView(rows, len(mean))
}

func (t *trainer) fit(skill int) {
	own := t.own[skill]
	t.words.centre(own)
	if t.meaning != nil {
		t.meaning.centre(own)
	}
	members := slices.Concat(own, t.rivals(skill))
	costs := make([]float32, len(members))
	for k, i := range members {
		switch {
		case k < len(own):
			costs[k] = costOwn
		case t.examples[i].refusedBy(skill):
			costs[k] = costRefused
		default:
			costs[k] = costOther
		}
	}
	byWords := t.words.fit(members, len(own), costs)
	for k, i := range members {
		t.byWords[i] = max(t.byWords[i], byWords[k])
		for _, at := range t.words.rows[i].index {
			if weight := t.words.take(at); math.Abs(float64(weight)) >= minWeight {
				t.postings = append(t.postings, posting{t.features[at], uint32(skill), weight})
			}
		}
	}
	if t.meaning == nil {
		return
	}
	for k, byMeaning := range t.meaning.fit(members, len(own), costs) {
		t.byBoth[members[k]] = max(t.byBoth[members[k]], blend(byWords[k], byMeaning))
	}
	for at := range t.meaning.weights {
		t.dense = append(t.dense, t.meaning.take(int32(at)))
	}
}

// rivals returns the examples that are nearest to a skill and do not ask for it.
func (t *trainer) rivals(skill int) []int {
	pool := slices.Concat(t.past, t.neighbours(skill))
	nearness := make([]float32, len(pool))
	for k, i := range pool {
		nearness[k] = t.words.rows[i].dot(t.words.centroid)
		kin := nearness[k] >= kinByWords
		if t.meaning != nil {
			byMeaning := t.meaning.rows[i].dot(t.meaning.centroid)
			kin, nearness[k] = kin || byMeaning >= kinByMeaning, blend(nearness[k], byMeaning)
		}
		switch e := t.examples[i]; {
		case e.refusedBy(skill):
			nearness[k] = 1
		case kin && e.skill < 0:
			nearness[k], t.kin[i] = -1, true
		}
	}
	var rivals []int
	for _, k := range highest(nearness, min(max(allRivals/len(t.own), leastRivals), mostRivals)) {
		if nearness[k] > -1 {
			rivals = append(rivals, pool[k])
		}
	}
	return rivals
}

// neighbours returns the other skills' examples or, if they are many, those that share a rare word with this one's.
func (t *trainer) neighbours(skill int) (found []int) {
	const most = 400
	if len(t.examples)-len(t.past) <= most {
		found = slices.Concat(t.own...)
	} else {
		var lists [][]int
		for _, i := range t.own[skill] {
			for _, at := range t.words.rows[i].index {
				if len(t.holders[at]) > 1 {
					lists = append(lists, t.holders[at])
				}
			}
		}
		slices.SortFunc(lists, func(a, b []int) int { return cmp.Or(len(a)-len(b), slices.Compare(a, b)) })
		for _, list := range slices.CompactFunc(lists, slices.Equal) {
			found = append(found, list[:min(len(list), most-len(found))]...)
		}
		slices.Sort(found)
	}
	return slices.DeleteFunc(slices.Compact(found), func(i int) bool { return t.examples[i].skill == skill })
}

// postRequests gives each past request, and then each confirmed one, a column by which one like
// it is known again. It returns the skill that each was refused or confirmed for.
func (t *trainer) postRequests(skills uint32) (judged []uint32) {
	post := func(i int, skill uint32) {
		r := t.words.rows[i]
		for k, at := range r.index {
			t.postings = append(t.postings, posting{t.features[at], skills + uint32(len(judged)), r.values[k]})
		}
		judged = append(judged, skill)
	}
	for _, i := range t.past {
		if t.examples[i].refused {
			post(i, uint32(t.examples[i].refuser))
		} else {
			post(i, nobody)
		}
		if t.meaning != nil {
			t.dense = append(t.dense, t.meaning.rows[i].values...)
		}
	}
	for i, e := range t.examples {
		if e.confirmed {
			post(i, uint32(e.skill))
		}
	}
	return judged
}
