package voice

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"hone/core"
	"hone/llm/realtime"
)

// conversation is where the talk stands.
type conversation struct {
	open    []*exchange // those that are not yet stored whole
	current *exchange   // the one that the model is answering, if any
	lines   int

	speaking  bool      // the owner has begun, and nothing has come of it yet
	reporting bool      // the model speaks about a note, and the owner has said nothing since
	outside   bool      // the model has been given outside text
	given     []string  // the owner's own words
	active    time.Time // when the owner last spoke, or was told something
	stirred   time.Time // when the provider last did anything
}

// exchange is one turn: what the owner said, and all that the model says and does about it.
type exchange struct {
	*core.Aloud
	line    int
	said    string
	unasked bool
	replies []*reply
	calls   int
	pending bool // the model has yet to go on from a call
	done    bool // it has stopped generating
}

type reply struct {
	*utterance
	line  int
	shown string
}

// follow keeps the transcript, and answers calls. u is the utterance that the event is of, if any.
func (c *Call) follow(session realtime.Session, e realtime.Event, u *utterance) error {
	c.stirred = c.agent.Now()
	switch e.Kind {
	case realtime.SpeechStarted:
		if c.speaking = true; c.current != nil && !c.current.listens() {
			c.current = nil
		}
	case realtime.Heard:
		return c.hear(e.Text)
	case realtime.Audio, realtime.Said:
		return c.reply(u)
	case realtime.Called:
		return c.call(session, e)
	case realtime.TurnEnded:
		if c.current != nil && len(c.current.replies)+c.current.calls > 0 {
			c.current.done = !c.current.pending
		}
	case realtime.Used:
		return c.agent.Spend(c.model.Name, e.Attempt)
	case realtime.Resumable:
		c.resume = e.Text
	case realtime.Trouble:
		c.notify(e.Text)
		c.forgetTurn()
	}
	return nil
}

// forgetTurn stops waiting for an answer that will not come.
func (c *Call) forgetTurn() {
	if c.speaking = false; c.current != nil {
		c.current.done = true
	}
}

// listens reports whether more of the owner's words would belong to this exchange, as nothing has come of it.
func (e *exchange) listens() bool { return !e.unasked && len(e.replies)+e.calls == 0 }

func (c *Call) hear(words string) error {
	if words = strings.TrimSpace(words); words == "" {
		c.speaking = false
		return nil
	}
	c.active, c.reporting, c.given = c.agent.Now(), false, append(c.given, words)
	e := c.current
	if e == nil || e.unasked || e.said != "" && !e.listens() {
		return c.begin(words)
	}
	e.said, c.speaking = strings.TrimSpace(e.said+" "+words), false
	c.showLine(e.line, true, e.said)
	return e.Hear(words)
}

func (c *Call) typed(text string) error {
	c.current = nil
	if err := c.hear(text); err != nil {
		return err
	}
	if !c.with(func(s realtime.Session) error { return s.Tell(typedNote + c.redact(text)) }) {
		c.notify("The voice model was out of reach, so that is not answered.")
	}
	return nil
}

// begin stores a new exchange. Without words, it is one whose transcript is still to come, or that a note prompted.
func (c *Call) begin(words string) (err error) {
	c.lines++
	c.reporting = c.reporting && !c.speaking
	e := &exchange{line: c.lines, said: words, unasked: c.reporting}
	if e.unasked {
		words = core.Reporting
	} else {
		c.showLine(e.line, true, words) // even an empty one, to keep its place
	}
	if e.Aloud, err = c.agent.BeginAloud(c.session, c.model.Name, words, e.unasked, c.notify); err == nil {
		c.open, c.current, c.speaking = append(c.open, e), e, false
	}
	return err
}

// answering returns the exchange that the model's next words or calls belong to.
func (c *Call) answering() (*exchange, error) {
	if c.current == nil || c.current.done && c.reporting { // a note does not prolong an answer that is still playing
		if err := c.begin(""); err != nil {
			return nil, err
		}
	}
	c.current.done, c.speaking = false, false
	return c.current, c.markTold()
}

func (c *Call) reply(u *utterance) error {
	for _, e := range c.open {
		if slices.ContainsFunc(e.replies, func(r *reply) bool { return r.utterance == u }) {
			e.pending = false
			return nil
		}
	}
	if u.claimed { // it was cut, and its exchange is stored
		return nil
	}
	e, err := c.answering()
	if e != nil {
		c.lines++
		e.replies, e.pending, u.claimed = append(e.replies, &reply{utterance: u, line: c.lines}), false, true
	}
	return err
}

func (c *Call) call(session realtime.Session, called realtime.Event) error {
	if c.ctx.Err() != nil {
		return nil
	}
	e, err := c.answering()
	if err != nil {
		return err
	}
	e.calls++
	e.pending = true
	result, outside := e.Call(c.ctx, c.catalogue(), called.Call)
	if c.outside = c.outside || outside; e.calls > 2*maxCalls {
		return errors.New("the voice model kept calling tools after it was told to stop")
	}
	_ = session.Answer(called.Call.ID, result) // Next reports a failure
	return nil
}

// heard shows an exchange's replies as they stand, and returns their words and whether those are final.
func (c *Call) heard(e *exchange) (all string, final bool) {
	final = true
	for _, r := range e.replies {
		words, settled := c.speaker.words(r.utterance)
		if words != r.shown {
			r.shown = words
			c.showLine(r.line, false, words)
		}
		all, final = strings.TrimSpace(all+" "+words), final && settled
	}
	return all, final
}

// sweep stores the answer of each exchange that is over.
func (c *Call) sweep() (err error) {
	c.open = slices.DeleteFunc(c.open, func(e *exchange) bool {
		words, final := c.heard(e)
		if !final || e == c.current && !e.done {
			return false
		}
		if e == c.current {
			c.current = nil
		}
		err = errors.Join(err, e.End(context.WithoutCancel(c.ctx), words, c.outside))
		return true
	})
	return err
}

func (c *Call) showLine(id int, owner bool, text string) {
	c.client.Show(Update{Type: "line", ID: id, Owner: owner, Text: c.redact(text)})
}

func (c *Call) notify(text string) { c.client.Show(Update{Type: "notice", Text: c.redact(text)}) }
