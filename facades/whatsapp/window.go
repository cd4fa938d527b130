package whatsapp

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat"
)

// A business may write freely only for 24 hours after the person's last message. Outside that
// window it may send only a template, and anything else is accepted, and reported failed later.

const (
	// openFor leaves a margin for clocks that differ.
	openFor = 24*time.Hour - 5*time.Minute
	keptFor = 30 * 24 * time.Hour
	// heldSeconds is how often a held message looks at its window, should it have missed the opening.
	heldSeconds = 600
)

var errHeld = errors.New("held until they write again, as WhatsApp's 24-hour window is shut")

// window is a chat's. One that was never opened is shut.
type window struct {
	Opened  time.Time `json:"opened"`
	By      string    `json:"by"`                // the person's last message
	Shut    bool      `json:"shut,omitempty"`    // WhatsApp has said so, whatever the time
	Knocked bool      `json:"knocked,omitempty"` // the template has gone out
}

func windowAt(s data.Store, at core.Address) (w window, err error) {
	_, err = s.Kept(Name, "window "+at.Chat, &w)
	return w, err
}

func (n *Number) isOpen(w window) bool { return !w.Shut && n.Agent.Now().Sub(w.Opened) < openFor }

// change changes a window in a transaction.
func (n *Number) change(at core.Address, edit func(data.Store, *window) error) error {
	return n.Agent.DB.Write(func(s data.Store) error {
		w, err := windowAt(s, at)
		if err != nil {
			return err
		}
		return errors.Join(edit(s, &w), s.Keep(Name, "window "+at.Chat, w, n.Agent.Now(), keptFor))
	})
}

// open counts the window from a message, unless that is posted late or again, and lets go what was held.
func (n *Number) open(in chat.Incoming) error {
	return n.change(in.At, func(s data.Store, w *window) error {
		if in.Ref == w.By || in.Written.Before(w.Opened) || !n.isOpen(window{Opened: in.Written}) {
			return nil
		}
		wasOpen := n.isOpen(*w)
		*w = window{Opened: in.Written, By: in.Ref}
		if wasOpen {
			return nil
		}
		return core.DeliverAt(s, in.At, n.Agent.Now())
	})
}

// admit returns an open window. If it is shut, the message stays in the queue, and Hone knocks once.
func (n *Number) admit(ctx context.Context, to core.Address) (window, error) {
	w, err := windowAt(n.Agent.DB.Store, to)
	if err != nil || n.isOpen(w) {
		return w, err
	}
	if who, err := n.Agent.DB.AccountAt(Name, to.Chat); err != nil {
		return w, err
	} else if !who.Admitted() {
		return w, tasks.Permanent(errors.New("WhatsApp's 24-hour window is shut, and they are not paired"))
	}
	knocks := n.Template != "" && !w.Knocked
	if knocks {
		name, language, _ := strings.Cut(n.Template, ":")
		_, err := n.post(ctx, addressed(to, "template", params{"name": name, "language": params{"code": cmp.Or(language, "en_US")}}))
		if tasks.IsPermanent(err) {
			n.Log.Warn("the template of whatsapp.template was refused", "cause", err)
		} else if err != nil {
			return w, err
		}
	}
	wait := n.seconds(heldSeconds)
	err = n.change(to, func(s data.Store, now *window) error {
		now.Knocked = now.Knocked || knocks && now.By == w.By
		if n.isOpen(*now) { // they have written meanwhile
			wait = 0
		}
		return n.Agent.Hold(s, to)
	})
	return w, cmp.Or(err, tasks.RetryAfter(wait, errHeld))
}

// unsettled is a message whose status has not come yet.
type unsettled struct {
	core.Outbound
	Window string `json:"window"` // the message that had opened it
}

// send posts a message, and keeps a copy until its status says that it has gone out.
func (n *Number) send(ctx context.Context, to core.Address, w window, kind string, content params) (string, error) {
	n.sending.RLock()
	defer n.sending.RUnlock()
	id, err := n.post(ctx, addressed(to, kind, content))
	if r, _ := errors.AsType[refusal](err); r.Code == outsideWindow {
		return "", cmp.Or(n.shut(to, w.By), tasks.RetryAfter(0, r))
	}
	again, queued := chat.Again(ctx)
	if err != nil || !queued {
		return id, err
	}
	return id, n.Agent.DB.Write(func(s data.Store) error {
		return s.Keep(Name, "sent "+id, unsettled{again, w.By}, n.Agent.Now(), 7*24*time.Hour)
	})
}

// shut closes a window, unless the person has since opened another.
func (n *Number) shut(at core.Address, by string) error {
	return n.change(at, func(_ data.Store, w *window) error {
		w.Shut = w.Shut || w.By == by
		return nil
	})
}

type status struct {
	ID, Status string
	Errors     [1]refusal
}

// settle drops a message's copy. If it has failed for a cause that will pass, the copy goes back into the queue.
func (n *Number) settle(st status) error {
	n.sending.Lock()
	defer n.sending.Unlock()
	var sent unsettled
	found, err := n.Agent.DB.Kept(Name, "sent "+st.ID, &sent)
	cause := st.Errors[0]
	again := found && (cause.Code == outsideWindow || n.wait(cause) > 0)
	if st.Status == "failed" && !again {
		n.Log.Warn("a message did not arrive", "channel", Name, "cause", cause)
	}
	if found && cause.Code == outsideWindow {
		err = n.shut(sent.To, sent.Window)
	}
	if !found || err != nil {
		return err
	}
	return n.Agent.DB.Write(func(s data.Store) (err error) {
		if again {
			err = errors.Join(n.Agent.QueueOutbound(s, sent.Outbound), core.DeliverAt(s, sent.To, n.Agent.Now().Add(n.wait(cause))))
		}
		return errors.Join(err, s.Keep(Name, "sent "+st.ID, nil, time.Time{}, 0))
	})
}
