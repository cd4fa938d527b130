package web

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"hone/core"
)

// Two kinds of event that only a stream has.
const (
	// Ready says that the stream has caught up.
	Ready core.EventKind = "ready"
	// Reset says that events were missed, all of turns that have ended, so the sessions have what they told.
	Reset core.EventKind = "reset"
)

// keptBytes is about how much of the events of ended turns is kept for clients that reconnect.
const keptBytes = 256 << 10

// Event is an event with its place in the server's one sequence.
type Event struct {
	ID int64 `json:"id"`
	core.Event
}

func (e Event) ends() bool {
	return e.Kind == core.Answered || e.Kind == core.Failed || e.Kind == core.Joined
}

func (e Event) weight() int {
	const itself = 160
	if e.Answer != nil {
		return 2*itself + len(e.Answer.Text)
	} else if e.Step != nil {
		return 2*itself + len(e.Step.Detail)
	}
	return itself + len(e.Text)
}

// hub is the log of the owner's events. A reader keeps only its place in it, so a slow one holds up no turn.
// The events of a running turn are never dropped.
type hub struct {
	mu      sync.Mutex
	log     []Event
	last    int64          // the newest id
	lost    int64          // the newest id that was dropped
	running map[int64]bool // by turn
	pinned  map[int64]bool // the turns that a stream is bound to see to their end
	weight  int
	grown   chan struct{} // closed at the next event; nil while nobody waits

	erasure func() string // changes when words are erased
	mark    string        // its last value
	erased  int64         // the newest id that may hold such words
}

// newHub counts from the clock, so that an id of an earlier process lies before all that is kept.
func newHub(now time.Time, erasure func() string) *hub {
	return &hub{last: now.UnixMicro(), lost: now.UnixMicro(), running: map[int64]bool{}, pinned: map[int64]bool{}, erasure: erasure}
}

func (h *hub) add(event core.Event) {
	if !event.Scope.Owner() || core.IsIncognito(event.Session) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if event.Kind == core.Accepted || event.Turn == 0 { // first, as what begins now holds nothing that is erased
		h.dropErased()
	}
	h.last++
	e := Event{h.last, event}
	h.log, h.weight = append(h.log, e), h.weight+e.weight()
	if e.Kind == core.Accepted {
		h.running[e.Turn] = true
	} else if e.ends() {
		delete(h.running, e.Turn)
	}
	if (e.ends() || e.Turn == 0) && h.weight > 2*keptBytes {
		h.trim(e.Turn)
	}
	if h.grown != nil {
		close(h.grown)
		h.grown = nil
	}
}

// trim drops the oldest events, but none of a running turn or of the turn spared, whose readers may be a little behind.
func (h *hub) trim(spared int64) {
	var kept []Event
	for _, e := range h.log {
		if h.weight <= keptBytes || h.running[e.Turn] || h.pinned[e.Turn] || e.Turn == spared && spared != 0 {
			kept = append(kept, e)
		} else {
			h.weight, h.lost = h.weight-e.weight(), max(h.lost, e.ID)
		}
	}
	h.log = kept
}

// dropErased drops the events of each turn that began before words were last erased, once it has ended.
func (h *hub) dropErased() {
	if mark := h.erasure(); mark != h.mark {
		h.mark, h.erased = mark, h.last
	}
	if len(h.log) == 0 || h.log[0].ID > h.erased {
		return
	}
	stale := map[int64]bool{}
	h.log = slices.DeleteFunc(h.log, func(e Event) bool {
		if e.ID > h.erased && !stale[e.Turn] || h.running[e.Turn] || h.pinned[e.Turn] {
			return false
		}
		stale[e.Turn], h.weight, h.lost = e.Turn != 0, h.weight-e.weight(), max(h.lost, e.ID)
		return true
	})
}

// forget comes before the past is read.
func (h *hub) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.dropErased()
}

func (h *hub) pin(turn int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pinned[turn] = true
}

func (h *hub) unpin(turn int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.pinned, turn)
}

func (h *hub) newest() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.last
}

// since returns the events after an id, the id to go on from, and a channel that closes when
// there are more. After 0 come only those of the running turns.
func (h *hub) since(after int64) (events []Event, next int64, grown <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if after > h.last { // from a process whose clock was ahead
		after = 1
	}
	if after != 0 && after < h.lost {
		events = append(events, Event{after, core.Event{Kind: Reset}})
	}
	from, _ := slices.BinarySearchFunc(h.log, after+1, func(e Event, id int64) int { return cmp.Compare(e.ID, id) })
	for _, e := range h.log[from:] {
		if after != 0 || h.running[e.Turn] {
			events = append(events, e)
		}
	}
	if h.grown == nil {
		h.grown = make(chan struct{})
	}
	return events, h.last, h.grown
}

// Live is what the events of a turn add up to. It is empty for a turn that ended long ago, or ran in another process.
type Live struct {
	Running   bool
	Skill     string
	Text      string // of the answer so far
	Plan      []string
	Notices   []string
	Questions []core.Step // that wait for the owner
}

// Live returns the state of a turn.
func (s *Server) Live(turn int64) Live {
	h := s.events
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.running[turn] {
		h.dropErased()
	}
	live, text := Live{Running: h.running[turn]}, []byte(nil)
	for i := range h.log {
		switch e := &h.log[i]; {
		case e.Turn != turn || turn == 0:
		case e.Kind == core.Delta:
			text = append(text, e.Text...)
		case e.Kind == core.Restarted:
			text = nil
		case e.Kind == core.Routed:
			live.Skill = e.Text
		case e.Kind == core.Planned:
			live.Plan = e.Plan
		case e.Kind == core.Notice:
			live.Notices = append(live.Notices, e.Text)
		case e.Kind == core.Asking && live.Running:
			live.Questions = append(live.Questions, *e.Step)
		case e.Step != nil:
			live.Questions = slices.DeleteFunc(live.Questions, func(q core.Step) bool { return q.ID == e.Step.ID })
		}
	}
	live.Text = string(text)
	return live
}

// questions returns the Asking events that wait for the owner.
func (s *Server) questions() (open []Event) {
	events, _, _ := s.events.since(0)
	for _, e := range events {
		if e.Kind == core.Asking {
			open = append(open, e)
		} else if e.Step != nil {
			open = slices.DeleteFunc(open, func(q Event) bool { return q.Step.ID == e.Step.ID })
		}
	}
	return open
}
