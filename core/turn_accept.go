package core

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"
	"unicode"

	"hone/data"
	"hone/data/search"
)

// noComment stands for the text of a message that has only attachments or forwarded text.
const noComment = "(I am sending this without a comment.)"

func (in Input) check() error {
	switch {
	case len(in.Text)+len(in.Material) > MaxMessage:
		return invalidf("the message is %w of %d KiB; send it in parts", data.ErrTooLarge, MaxMessage>>10)
	case strings.TrimSpace(in.Text) == "" && len(in.Attachments) == 0 && (in.Material == "" || in.Address == Address{}):
		return invalidf("the message is empty")
	case (in.Incognito || IsIncognito(in.Session)) && in.Address != Address{}:
		return ErrQueued
	case strings.ContainsRune(in.Text+in.Material, 0):
		return invalidf("the message is not text; convert it first, such as with pdftotext")
	}
	return cmp.Or(checkAttachments(in.Attachments), CheckSession(in.Session))
}

// CheckSession says why a session cannot have this name.
func CheckSession(name string) error {
	if len(name) > maxSessionName || strings.ContainsFunc(name, unicode.IsControl) {
		return invalidf("a session's name is one line of at most %d bytes", maxSessionName)
	}
	return nil
}

func newSession() string { return strings.ToLower(rand.Text()[:10]) }

func (a *AgentCore) clean(text string) string {
	return a.redact(strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD"))
}

// turnOf makes the record of a message.
func (a *AgentCore) turnOf(in Input) data.Turn {
	a.learnTargets()
	t := data.Turn{Session: in.Session, Time: a.Now(), Origin: data.FromUser, Input: cmp.Or(a.clean(in.Text), noComment), Material: a.clean(in.Material)}
	t.Speaker = search.Clip(a.clean(strings.ReplaceAll(in.Speaker, ":", " ")), 40)
	if in.Session == "" {
		t.Session = NewSession(in.Scope.Agent)
	}
	switch {
	case in.Piped:
		t.Origin = data.FromPipe
	case in.Errand != nil:
		t.Origin = in.Errand.Origin
	case in.Firing != nil:
		t.Origin = data.FromSchedule
	case in.Relayed.unlearned():
		t.Origin = data.FromClient
	}
	return t
}

// accept stores a message as a new turn.
func (a *AgentCore) accept(s data.Store, in Input, t *data.Turn) error {
	if err := s.For(in.Scope).Accept(in.Facade, t); err != nil {
		return err
	}
	if in.Relayed.unlearned() {
		return s.MarkReflected([]int64{t.ID})
	}
	return a.reflectWhenIdle(s, in) // now, so that a turn that is killed is reflected on too
}

// start makes an accepted turn a running one, which Stop can reach, until end is called.
func (a *AgentCore) start(ctx context.Context, t *turn, emit func(Event)) (_ context.Context, end func(), err error) {
	if t.stopWaiting, err = a.DB.Home.Lock(context.WithoutCancel(ctx), waitingLock(t.ID)); err != nil {
		return nil, nil, err
	}
	t.models, t.started, t.leave = a.Models(), cmp.Or(t.started, time.Now()), func() {}
	t.Time = t.Time.In(a.Now().Location())
	var emitting sync.Mutex
	emit = a.published(t.discreet(emit))
	t.emit = func(e Event) {
		emitting.Lock()
		defer emitting.Unlock()
		e.Session, e.Turn, e.Scope = t.Session, t.ID, t.Scope
		emit(e)
	}
	ctx, t.stop = context.WithCancel(ctx)
	a.running.Store(t, nil)
	t.emit(Event{Kind: Accepted})
	return ctx, func() {
		a.running.Delete(t)
		t.stop()
		t.leave()
	}, nil
}
