package voice

import (
	"slices"
	"strings"
	"sync"
	"time"

	"hone/llm/realtime"
)

// utterance is one stretch of the model's speech. The speaker's lock guards it.
type utterance struct {
	name       string
	from       realtime.Session
	text       string
	start, end int64 // positions in the client's audio
	whole      bool  // no more of it is generated
	cut        bool  // the owner spoke over it
	settled    bool  // it is known how much was heard, and text is that

	claimed bool // an exchange has it; only the call's goroutine uses this
}

// speaker passes the model's audio on, and keeps count of what was heard. It never waits for the disk.
type speaker struct {
	client  Client
	settled func() // must not block

	mu           sync.Mutex
	sent, played int64
	queue        []*utterance   // those that are neither settled nor cut
	cuts         [][]*utterance // for each clear that the client has yet to answer
}

func (s *speaker) begin(name string, from realtime.Session) *utterance {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := &utterance{name: name, from: from, start: s.sent, end: s.sent}
	s.queue = append(s.queue, u)
	return u
}

// add takes the next piece of an utterance, unless that has been cut.
func (s *speaker) add(u *utterance, pcm []byte, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if u.cut {
		return
	}
	if u.text += text; len(pcm) == 0 {
		return
	} else if u.start == u.end {
		u.start = s.sent
	}
	s.sent += int64(len(pcm) / 2)
	u.end = s.sent
	s.client.Play(pcm)
}

// finish says that all utterances so far are whole.
func (s *speaker) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.queue {
		u.whole = true
	}
	s.client.Show(Update{Type: "end"})
	s.settlePlayed()
}

func (s *speaker) reached(position int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.played = min(max(s.played, position), s.sent)
	s.settlePlayed()
}

func (s *speaker) settlePlayed() {
	for len(s.queue) > 0 && s.queue[0].whole && (s.queue[0].end <= s.played || s.queue[0].start == s.queue[0].end) {
		s.queue[0].settled, s.queue = true, s.queue[1:]
		s.settled()
	}
}

// stop has the client drop what it has not played.
func (s *speaker) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		return
	}
	for _, u := range s.queue {
		u.cut = true
	}
	s.cuts, s.queue = append(s.cuts, s.queue), nil
	s.client.Show(Update{Type: "clear"})
}

// cleared takes the answer to the oldest clear, and tells the provider how much was heard.
func (s *speaker) cleared(position int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.cuts) == 0 {
		return
	}
	for _, u := range s.cuts[0] {
		if heard := u.settle(position); heard < u.end-u.start || !u.whole {
			_ = u.from.Interrupted(u.name, lasting(heard)) // Next reports a failure
		}
	}
	s.cuts = s.cuts[1:]
	s.settled()
}

// abandon settles all by the last position that the client reported, as it has gone.
func (s *speaker) abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range slices.Concat(append(s.cuts, s.queue)...) {
		u.settle(s.played)
	}
	s.cuts, s.queue = nil, nil
}

func (s *speaker) words(u *utterance) (text string, settled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.TrimSpace(u.text), u.settled
}

// settle cuts the text to what was heard by a position, and returns how many samples that was.
func (u *utterance) settle(position int64) (heard int64) {
	length := u.end - u.start
	heard, u.settled = min(max(position-u.start, 0), length), true
	whole := lasting(length)
	if !u.whole {
		whole = max(whole, realtime.Shortest(u.text))
	} else if heard == length {
		return heard
	}
	if u.text = realtime.Portion(u.text, lasting(heard), whole); u.text != "" {
		u.text += "…"
	}
	return heard
}

func lasting(samples int64) time.Duration { return realtime.Duration(2 * int(samples)) }
