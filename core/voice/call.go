package voice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hone/core"
	"hone/llm/realtime"
)

const (
	// maxRedials is how often in a row a dropped provider is dialled again. A connection that has lasted for steady starts the count afresh.
	maxRedials = 6
	steady     = 30 * time.Second
	// maxSilence ends a call that was left open, as a provider charges for listening.
	maxSilence = 10 * time.Minute
)

// Call is one connection of the owner's to a conversation. Audio passes straight through it. All that
// touches the disk is posted to Run's goroutine, which alone uses the conversation's state.
type Call struct {
	line    *Line
	agent   *core.AgentCore
	session string
	client  Client
	speaker speaker

	ctx    context.Context
	hangUp context.CancelCauseFunc
	inbox  chan func() error
	news   chan struct{}
	ended  chan struct{}

	provider atomic.Pointer[realtime.Session] // nil while there is no connection
	model    Model
	resume   string
	redials  int
	pumping  sync.WaitGroup

	conversation
	reports
}

// Run holds the call until its context ends, and else returns why it cannot go on.
func (c *Call) Run() (err error) {
	defer close(c.ended)
	defer func() { err = cmp.Or(err, c.close()) }()
	if c.model, err = c.line.Model(); err != nil {
		return err
	}
	defer c.agent.Subscribe(c.notice)()
	if err := cmp.Or(CheckSession(c.session), c.agent.Spend(c.model.Name), c.collect(true)); err != nil {
		return err
	}
	c.active, err = c.agent.Now(), c.dial()
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for err == nil {
		c.report()
		select {
		case do := <-c.inbox:
			err = do()
		case <-c.news:
			err = c.collect(false)
		case <-tick.C:
			err = c.checkSilence()
		case <-c.ctx.Done():
			err = c.ctx.Err()
		}
		err = cmp.Or(err, c.sweep())
	}
	return c.reason(err)
}

// reason is nil for a call that the client or the server ended.
func (c *Call) reason(err error) error {
	if cause := context.Cause(c.ctx); errors.Is(cause, ErrMoved) {
		return cause
	} else if cause != nil {
		return nil
	}
	return err
}

// close keeps what was said up to the end.
func (c *Call) close() (err error) {
	c.hangUp(nil)
	c.pumping.Wait()
	for len(c.inbox) > 0 {
		_ = (<-c.inbox)() // the call is over, whatever they say
	}
	c.speaker.abandon()
	c.current = nil
	return c.sweep()
}

func (c *Call) checkSilence() error {
	if c.agent.Now().Sub(c.active) < maxSilence {
		return nil
	}
	tasks, err := c.agent.SpokenTasks(c.session)
	if slices.ContainsFunc(tasks, func(t core.SpokenTask) bool { return open(t) && question(t) == 0 }) { // a question may wait for hours
		c.active = c.agent.Now()
		return nil
	}
	return cmp.Or(err, fmt.Errorf("the call ended after %.0f minutes of silence", maxSilence.Minutes()))
}

func (c *Call) dial() error {
	setup, err := c.setup()
	if err != nil {
		return err
	}
	session, err := c.model.Dial(c.ctx, setup)
	if err != nil {
		return err
	}
	c.provider.Store(&session)
	c.pumping.Go(func() {
		began, err := time.Now(), c.pump(session)
		c.provider.Store(nil)
		_ = session.Close() // it has failed already
		c.speaker.finish()
		c.post(func() error { return c.redial(err, time.Since(began)) })
	})
	c.client.Show(Update{Type: "connected"})
	return nil
}

// redial resumes after a drop. What the client has been sent plays on meanwhile.
func (c *Call) redial(err error, lasted time.Duration) error {
	if lasted > steady {
		c.redials = 0
	}
	for ; err != nil && realtime.Reconnect(err) && c.redials < maxRedials && c.ctx.Err() == nil; c.redials++ {
		c.client.Show(Update{Type: "reconnecting"})
		select {
		case <-time.After(250 * time.Millisecond * (1<<c.redials - 1)):
			err = c.dial()
		case <-c.ctx.Done():
		}
	}
	c.forgetTurn()
	c.untold, c.told = append(c.told, c.untold...), nil
	return err
}

// pump reads a session until it fails.
func (c *Call) pump(session realtime.Session) error {
	defer context.AfterFunc(c.ctx, func() { _ = session.Close() })()
	utterances := map[string]*utterance{}
	for {
		e, err := session.Next()
		if err != nil {
			return err
		}
		u, known := utterances[e.Utterance]
		switch e.Kind {
		case realtime.Audio, realtime.Said:
			if !known {
				u = c.speaker.begin(e.Utterance, session)
				utterances[e.Utterance] = u
			}
			if c.speaker.add(u, e.PCM, e.Text); known && e.Kind == realtime.Audio {
				continue
			}
		case realtime.SpeechStarted:
			c.speaker.stop()
		case realtime.TurnEnded:
			c.speaker.finish()
			clear(utterances)
		}
		e.PCM = nil
		c.post(func() error { return c.follow(session, e, u) })
	}
}

// post drops nothing that there is room for, even as the call ends.
func (c *Call) post(do func() error) {
	if c.offer(do) {
		return
	}
	select {
	case c.inbox <- do:
	case <-c.ctx.Done():
	}
}

func (c *Call) offer(do func() error) (taken bool) {
	select {
	case c.inbox <- do:
		return true
	default:
		return false
	}
}

// wake has Run sweep, which a busy one does anyway.
func (c *Call) wake() { c.offer(func() error { return nil }) }

// with uses the provider, unless that is being dialled. A failure is for Next to report.
func (c *Call) with(use func(realtime.Session) error) (done bool) {
	session := c.provider.Load()
	return session != nil && use(*session) == nil
}

// Hear takes the microphone's audio.
func (c *Call) Hear(pcm []byte) { c.with(func(s realtime.Session) error { return s.Hear(pcm) }) }

// Mute says that the microphone is off until the next Hear.
func (c *Call) Mute() { c.with(realtime.Session.Pause) }

// Played takes the position up to which the client has played.
func (c *Call) Played(position int64) { c.speaker.reached(position) }

// Cleared takes the client's answer to a clear: the position up to which it had played.
func (c *Call) Cleared(position int64) { c.speaker.cleared(position) }

// Interrupt stops the answer, as speaking over it does.
func (c *Call) Interrupt() { c.speaker.stop() }

// Type takes a message that the owner wrote.
func (c *Call) Type(text string) {
	if text = strings.TrimSpace(text); text != "" {
		c.speaker.stop()
		c.post(func() error { return c.typed(text) })
	}
}
