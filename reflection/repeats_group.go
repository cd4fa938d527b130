package reflection

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"hone/data/search"
)

const (
	// youngHistory is how many requests are so few that one word in common is seldom chance.
	youngHistory = 64
	// The mean of the vectors is of use from roughCentre requests, and is trusted alone from settledCentre.
	roughCentre, settledCentre = 12, 60
	// supporters is how many requests beyond those cited may speak for a repeat.
	supporters = 3
	// ofWeakest is the part of a group's closeness that its two least alike requests decide. The rest is the mean.
	ofWeakest = 0.7
	// ofWording is the part of the wording in a likeness by meaning.
	ofWording = 0.25
)

// measure is one way to tell whether requests are of a kind.
type measure struct {
	likeness func(a, b *request) float64
	// bar is the closeness that the cited requests must have. Each further request
	// lowers it by support times its likeness beyond floor, so five loose paraphrases convince where three would not.
	bar, support, floor float64
	// least is the likeness that every two of them must have, or a stranger could join a crowd of twins.
	least float64
	// same is the mean likeness from which two groups are one idea.
	same float64
	// topical asks for a telling word in most of the group, as "what is the best way to" begins requests of every kind.
	topical bool
}

// chance grows with the number of requests searched: among hundreds, some three are always alike.
func chance(among int) float64 { return math.Log2(float64(min(max(among, 40), 640)) / 40) }

func lexical(among int) measure {
	return measure{likeness: byWording, bar: 0.42 + 0.045*chance(among), support: 0.65, floor: 0.085, least: 0.17, same: 0.2, topical: true}
}

func semantic(among int) measure {
	return measure{likeness: byMeaning, bar: 0.6 + 0.032*chance(among), support: 0.85, floor: 0.23, least: 0.38, same: 0.3}
}

// measures returns the ways in which r can be compared with a number of others.
func (h *history) measures(r *request, among int) []measure {
	switch {
	case r.vector == nil || h.centre.count < roughCentre:
		return []measure{lexical(among)}
	case h.centre.count < settledCentre:
		return []measure{lexical(among), semantic(among)}
	default:
		return []measure{semantic(among)}
	}
}

// repeat returns the requests to cite if r completes a repeat with others, which were picked
// from among a number of requests. strictness is 1 unless something else speaks for them.
func (h *history) repeat(r *request, others []*request, among int, strictness float64, threshold int) []*request {
	others = slices.DeleteFunc(slices.Clone(others), func(other *request) bool { return other.proposal != 0 })
	for _, m := range h.measures(r, among) {
		m.bar, m.least = strictness*m.bar, strictness*m.least
		if members := m.repeat(r, others, threshold); members != nil {
			return members
		}
	}
	if among > youngHistory {
		return nil
	}
	return h.headed(r, others, threshold)
}

// byWording is the cosine between two prints.
func byWording(a, b *request) (sum float64) {
	for i, j := 0, 0; i < len(a.marks) && j < len(b.marks); {
		switch x, y := a.marks[i], b.marks[j]; {
		case x.hash < y.hash:
			i++
		case x.hash > y.hash:
			j++
		default:
			sum += x.weight * y.weight
			i, j = i+1, j+1
		}
	}
	return sum
}

// byMeaning adds the embeddings, where both requests have one. Alone, they take a shared subject for a shared task.
func byMeaning(a, b *request) float64 {
	if a.vector == nil || b.vector == nil {
		return 1.3 * byWording(a, b) // which brings it to this measure's scale
	}
	return ofWording*byWording(a, b) + (1-ofWording)*search.Cosine(a.vector, b.vector)
}

// repeat returns the requests to cite if newest completes a repeat among others.
// It grows a group from newest, each time by the request that is most like all of it.
func (m measure) repeat(newest *request, others []*request, threshold int) []*request {
	group, bar := []*request{newest}, m.bar
	others, pull := slices.Clone(others), make([]float64, len(others))
	for len(others) > 0 && len(group) < threshold+supporters {
		for i, other := range others {
			pull[i] += m.likeness(group[len(group)-1], other)
		}
		best := slices.Index(pull, slices.Max(pull))
		if len(group) >= threshold {
			bar -= m.support * max(pull[best]/float64(len(group))-m.floor, 0)
		}
		group = append(group, others[best])
		others, pull = slices.Delete(others, best, best+1), slices.Delete(pull, best, best+1)
	}
	if len(group) < threshold {
		return nil
	}
	group = group[:threshold]
	least := weakest(group, m.likeness)
	if least < m.least || ofWeakest*least+(1-ofWeakest)*average(group, m.likeness) < bar || oneTopic(group) || m.topical && len(usualTopics(group)) == 0 {
		return nil
	}
	return group
}

// weakest returns the likeness of the two requests that are least alike.
func weakest(group []*request, likeness func(a, b *request) float64) float64 {
	return slices.Min(pairs(group, likeness))
}

func average(group []*request, likeness func(a, b *request) float64) (mean float64) {
	all := pairs(group, likeness)
	for _, like := range all {
		mean += like / float64(len(all))
	}
	return mean
}

// pairs returns the likeness of every two requests. One alone is wholly like itself.
func pairs(group []*request, likeness func(a, b *request) float64) (all []float64) {
	if len(group) < 2 {
		return []float64{1}
	}
	for i, a := range group {
		for _, b := range group[:i] {
			all = append(all, likeness(a, b))
		}
	}
	return all
}

// headed returns the requests to cite if newest and others name one task, however their
// particulars differ: haikus about rain, a cat and winter have just one word in common.
// That is evidence only among few requests, and only if the word heads most of those that have it.
func (h *history) headed(newest *request, others []*request, threshold int) []*request {
	for _, root := range newest.topics() {
		group := slices.DeleteFunc(slices.Clone(others), func(r *request) bool { return !slices.Contains(r.topics(), root) })
		if len(group) < threshold-1 || openEnded(root) {
			continue
		}
		slices.SortStableFunc(group, func(a, b *request) int { return cmp.Compare(byWording(newest, b), byWording(newest, a)) })
		if group = slices.Insert(group, 0, newest); !headedBy(root, group) {
			continue
		}
		if group = group[:threshold]; headedBy(root, group) && !oneTopic(group) && !h.apart(group) {
			return group
		}
	}
	return nil
}

// openEnded reports whether a root leaves the task to the word after it: to check a balance is
// not to check spelling. The characters are those of "today" and "afternoon", and the mark of a long vowel.
func openEnded(root string) bool {
	const roots = " list check chang last списо прове измен liste prüf änder lista revis cambi 今 明 日 天 午 ー "
	return strings.Contains(roots, " "+root+" ")
}

// headedBy reports whether most of a group name their task with a root or with one other word, or each says little but what all say.
func headedBy(root string, group []*request) bool {
	common := len(commonTopics(group))
	heads := count(group, func(r *request) bool {
		return slices.Contains(r.heads, root) || count(group, func(other *request) bool { return search.Shares(r.heads, other.heads) }) > 1
	})
	early := count(group, func(r *request) bool { return slices.Index(r.topics(), root) < 3 })
	return 3*heads >= 2*len(group) && (early == len(group) || common > 1) ||
		count(group, func(r *request) bool { return 3*common >= 2*len(r.topics()) }) == len(group)
}

// apart reports whether the embeddings show that a word in common has different senses, as "call" may.
func (h *history) apart(group []*request) bool {
	return h.centre.count >= 2*roughCentre && count(group, func(r *request) bool { return r.vector == nil }) == 0 &&
		weakest(group, func(a, b *request) float64 { return search.Cosine(a.vector, b.vector) }) < 0.2
}

// oneTopic reports whether requests are different questions, as "who", "when" and "where" are, about one thing.
func oneTopic(group []*request) bool {
	words := each(group, func(r *request) string { return r.interrogative })
	return !slices.Contains(words, "") && 2*len(search.Unique(words)) > len(words)+1 && len(commonTopics(group)) < 2
}

func commonTopics(group []*request) []string {
	common := group[0].topics()
	for _, r := range group[1:] {
		common = search.Shared(common, r.topics())
	}
	return common
}

// oneIdea reports whether two groups ask for the same.
func (h *history) oneIdea(these, those []*request) bool {
	m := lexical(0)
	if h.centre.count >= roughCentre && these[0].vector != nil {
		m = semantic(0)
	}
	var sum float64
	for _, a := range these {
		for _, b := range those {
			sum += m.likeness(a, b)
		}
	}
	if sum >= m.same*float64(len(these)*len(those)) {
		return true
	}
	// Requests that are hardly like each other are known again by the words that they do share.
	ours, theirs := usualTopics(these), usualTopics(those)
	return 2*len(search.Shared(ours, theirs)) > min(len(ours), len(theirs)) &&
		(len(those) == 1 || min(weakest(these, m.likeness), weakest(those, m.likeness)) < m.least)
}

func usualTopics(group []*request) []string {
	var texts [][]string
	for _, r := range group {
		texts = append(texts, r.topics())
	}
	return search.Common(texts)
}
