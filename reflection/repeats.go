package reflection

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hone/data"
	"hone/data/search"
)

// restAfterRefusal keeps a model that cannot write one skill from being asked for it over and over.
const restAfterRefusal = 24 * time.Hour

// Gist returns the terms by which a directly answered request counts towards a
// repeat, or "" if it does not. earlier holds the session's last messages from the user.
func Gist(request search.Request, input string, previous data.Turn, earlier []string) string {
	task := request.Task()
	telling := search.Telling(task)
	if request.Kind != search.Task && !wish(request) || len(telling) == 0 || search.Debugging(input) {
		return ""
	}
	if previous.Outcome == data.Failed && search.Overlap(opening(input), opening(previous.Input)) >= 0.7 {
		return "" // a retry
	}
	for _, message := range earlier {
		if search.Shares(telling, opening(message)) && search.Debugging(message) {
			return "" // one more step of a debugging job
		}
	}
	return strings.Join(task, " ")
}

// wish reports whether a remark asks for something all the same.
func wish(request search.Request) bool {
	return request.Kind == search.Remark && !search.Lasting(request.Instruction) &&
		search.LineOf(request.Instruction).Opens("i want|i wonder|i was wondering|im looking for|i am looking for")
}

func opening(text string) []string { return search.Terms(text[:min(len(text), 300)]) }

// Repeats finds the kinds of request that the owner keeps making.
type Repeats struct {
	Threshold int // how many requests make a repeat
	Now       time.Time
	Archived  func(name string) bool
}

// Embedding is the vector of a request and the model that made it. It is zero without a model.
type Embedding struct {
	Model  string
	Vector []float32
}

// Check stores a turn that has a gist, and returns the proposal to draft if it completes
// a repeat, else nil. It calls no model, and reads a bounded part of the history.
func (c Repeats) Check(s data.Store, turn data.Turn, asked search.Request, meaning Embedding) (*data.Proposal, error) {
	if turn.Gist == "" {
		return nil, nil
	}
	r := &request{
		turn: turn.ID, gist: turn.Gist, interrogative: asked.Interrogative(), heads: asked.Heads(), print: asked.Print(),
		space: spaceOf(meaning.Model, asked.Instruction, meaning.Vector), embedding: meaning.Vector,
	}
	h, err := loadHistory(s, r.space)
	if err != nil {
		return nil, err
	}
	if err := h.add(r); err != nil {
		return nil, err
	}
	near, err := h.near(r, c.Threshold-1)
	if err != nil {
		return nil, err
	}
	if members := h.repeat(r, near, h.size, 1, c.Threshold); members != nil {
		return c.idea(h, members, near)
	}
	return nil, nil
}

// idea returns the proposal for a repeat, or nil if it has been put to the owner before.
// near holds other requests that are like it.
func (c Repeats) idea(h *history, members, near []*request) (*data.Proposal, error) {
	earlier, err := c.earlier(h, members, near)
	if err != nil {
		return nil, err
	}
	if earlier != 0 {
		return nil, h.store.Exec(`UPDATE requests SET settled_by = ? WHERE turn = ?`, earlier, members[0].turn)
	}
	var texts [][]string
	var turns []int64
	for _, member := range members {
		texts, turns = append(texts, strings.Fields(member.gist)), append(turns, member.turn)
	}
	slices.Sort(turns)
	return &data.Proposal{
		Kind: data.Create, State: data.Drafting, Turns: turns, Gist: strings.Join(search.Common(texts), " "), Updated: c.Now,
		Reason: fmt.Sprintf("asked for %d times", len(turns)),
	}, nil
}

// earlier returns the proposal that was for the same as members, or 0. It first tries those
// that answered for like requests, so that a habit which goes on does not search them all each time.
func (c Repeats) earlier(h *history, members, near []*request) (int64, error) {
	tried := []int64{0}
	for _, r := range slices.Concat(members, near) {
		if id := cmp.Or(r.settledBy, r.proposal); !slices.Contains(tried, id) {
			tried = append(tried, id)
			p, err := h.store.Proposal(id)
			if err != nil {
				return 0, err
			}
			if p.Kind != data.Create {
				continue
			}
			if id, err := c.settling(h, members, []data.Proposal{p}); id != 0 || err != nil {
				return id, err
			}
		}
	}
	ideas, err := h.store.Ideas(data.Create)
	if err != nil {
		return 0, err
	}
	return c.settling(h, members, ideas)
}

// settling returns the one of some proposals that was for the same as members, or 0.
// One that has lapsed does not count. Nor does an approved one, unless its skill is archived:
// requests that still go direct show that the skill is gone, or needs more triggers.
func (c Repeats) settling(h *history, members []*request, ideas []data.Proposal) (int64, error) {
	for _, p := range ideas {
		if lapsed(p, c.Now) {
			continue
		}
		cited, err := h.requests(`r.turn IN (SELECT j.value FROM proposals p, json_each(p.turns) j WHERE p.id = ?)`, p.ID)
		if err != nil {
			return 0, err
		}
		if len(cited) == 0 { // the owner described it
			cited = []*request{{gist: p.Gist, print: search.Request{Instruction: p.Gist, Terms: strings.Fields(p.Gist)}.Print()}}
			h.calibrate(cited[0])
		}
		if h.oneIdea(members, cited) && (p.State != data.Approved || c.Archived(p.Skill)) {
			return p.ID, nil
		}
	}
	return 0, nil
}

// lapsed reports whether a proposal ended without the owner's verdict, so that its idea may return.
func lapsed(p data.Proposal, now time.Time) bool {
	return p.State == data.Expired || p.State == data.Stale || p.State == data.Refused && now.Sub(p.Updated) > restAfterRefusal
}
