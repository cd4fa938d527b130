package reflection

import (
	"maps"
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
)

// labelledLookBack is how many labelled requests are grouped, from this reflection and earlier ones.
const labelledLookBack = 300

// Group stores the name that reflection gave to the task of each turn, and passes begin
// the repeats that the cheap check missed. A small model's names are noisy, so a name only
// narrows the search and lowers the bar: the requests themselves must still be alike.
func (c Repeats) Group(s data.Store, labels map[int64]string, begin func(*data.Proposal) error) error {
	if len(labels) == 0 {
		return nil
	}
	for turn, label := range labels {
		roots := search.Roots(search.Terms(search.Clip(label, 80)))
		if err := s.Exec(`UPDATE requests SET label = ? WHERE turn = ?`, strings.Join(roots, " "), turn); err != nil {
			return err
		}
	}
	h, err := loadHistory(s, "")
	if err != nil {
		return err
	}
	all, err := h.requests(`r.label <> '' AND r.turn > ? ORDER BY r.turn DESC LIMIT ?`, slices.Max(slices.Collect(maps.Keys(labels)))-10*labelledLookBack, labelledLookBack)
	for _, r := range all {
		if _, fresh := labels[r.turn]; fresh && r.proposal == 0 && err == nil {
			err = c.groupOne(h, r, all, begin)
		}
	}
	return err
}

func (c Repeats) groupOne(h *history, r *request, all []*request, begin func(*data.Proposal) error) error {
	if r.space != h.centre.space {
		if err := h.enter(r.space); err != nil {
			return err
		}
		for _, other := range all {
			h.calibrate(other)
		}
	}
	members := h.namedAlike(r, all, c.Threshold)
	if members == nil {
		return nil
	}
	idea, err := c.idea(h, members, nil)
	if idea == nil {
		return err
	}
	err = begin(idea)
	for _, member := range members {
		member.proposal = idea.ID
	}
	return err
}

// namedAlike looks for a repeat among the requests whose label is like r's.
func (h *history) namedAlike(r *request, all []*request, threshold int) []*request {
	label := strings.Fields(r.label)
	peers := slices.DeleteFunc(slices.Clone(all), func(other *request) bool {
		theirs := strings.Fields(other.label)
		return other == r || 2*len(search.Shared(label, theirs)) < max(len(label), len(theirs))
	})
	share := float64(len(peers)+1) / float64(len(all))
	strictness := 1.0
	if share <= 0.34 {
		strictness = 0.65
	}
	// Only the label's share of the history can be alike by chance, so a name given to everything changes nothing.
	if members := h.repeat(r, peers, int(share*float64(h.size)), strictness, threshold); members != nil {
		return members
	}
	// A name is borne out by a request that names its task with one of its words, even if each uses another.
	stray := func(other *request) bool { return other.proposal != 0 || !search.Shares(label, other.heads) }
	if stray(r) {
		return nil
	}
	return measure{likeness: byWording, least: 0.02}.repeat(r, slices.DeleteFunc(peers, stray), threshold)
}
