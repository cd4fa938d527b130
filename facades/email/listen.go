package email

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/emersion/go-imap/v2"

	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat"
)

const (
	// loginPause is in seconds. Providers shut out a client that keeps trying a wrong password.
	loginPause = 120
	// maxRefusals is how often the server may refuse to hand over a mail before those behind it go ahead.
	maxRefusals = 8
	// clockSlack is how far the server's clock may be behind, and transitSlack how long a mail may have been on its way.
	clockSlack   = time.Hour
	transitSlack = 24 * time.Hour
)

// Listen reads the inbox until ctx ends.
func (m *Mailbox) Listen(ctx context.Context, take func(chat.Incoming) error) {
	chat.Reconnect(ctx, m.Log, "the mailbox", m.seconds(1), func(up func()) error { return m.follow(ctx, take, up) })
}

// follow reads over one connection until something fails.
func (m *Mailbox) follow(ctx context.Context, take func(chat.Incoming) error, up func()) error {
	box, err := m.openInbox(ctx)
	if errors.Is(err, errLogin) {
		return tasks.RetryAfter(m.seconds(loginPause), err)
	} else if err != nil {
		return err
	}
	defer box.hangUp()
	cursor, err := m.resume(box)
	if err != nil {
		return err
	}
	if m.provider().authServID == "" { // the mail waits until it can be judged
		return m.checkAuthServID(box)
	}
	m.Log.Info("connected to the mailbox", "address", m.Address)
	for {
		// SINCE counts whole days, in the server's zone.
		uids, err := box.after(cursor.UID, cursor.Floor.AddDate(0, 0, -2))
		for i := 0; i < len(uids) && err == nil; i++ {
			err = m.advance(ctx, box, &cursor, uids[i], take)
		}
		if len(uids) == 0 && err == nil {
			if err = box.wait(m.seconds(1)); err == nil {
				up() // and no sooner, or a server that drops each connection would get a login every second
			}
		}
		if err != nil {
			return err
		}
	}
}

// resume returns where to read on. A mailbox that is new to Hone is read from its end.
func (m *Mailbox) resume(box *inbox) (data.MailCursor, error) {
	cursor, err := m.Agent.DB.MailCursor(m.address())
	switch validity := box.selected.UIDValidity; {
	case err != nil, cursor.Validity == validity && !cursor.Floor.IsZero():
		return cursor, err
	case cursor.Floor.IsZero():
		cursor = data.MailCursor{Validity: validity, UID: uint32(box.selected.UIDNext) - 1, Floor: time.Now().Add(-clockSlack), Latest: time.Now()}
		if box.selected.UIDNext == 0 { // an old server
			uids, err := box.after(0, time.Time{})
			cursor.UID = uint32(append([]imap.UID{0}, uids...)[len(uids)])
			if err != nil {
				return cursor, err
			}
		}
	default: // what was taken is known by its Message-ID
		m.Log.Info("the server has renumbered the mailbox, so its latest mail is looked at again")
		cursor.Validity, cursor.UID, cursor.Floor = validity, 0, cursor.Latest.Truncate(time.Second)
	}
	return cursor, m.save(cursor)
}

func (m *Mailbox) save(cursor data.MailCursor) error {
	return m.Agent.DB.Write(func(s data.Store) error { return s.SaveMailCursor(m.address(), cursor) })
}

// ignored is why a mail gets no answer.
type ignored struct{ error }

// advance deals with one mail, and moves the cursor past it.
func (m *Mailbox) advance(ctx context.Context, box *inbox, cursor *data.MailCursor, uid imap.UID, take func(chat.Incoming) error) error {
	var l letter
	head, err := box.fetch(uid, imap.PartSpecifierHeader, maxHeader)
	if err == nil {
		if l, err = m.screen(head, cursor.Floor); err != nil {
			err = ignored{err}
		} else {
			err = m.receive(ctx, box, uid, l, take)
		}
	}
	if r := refusal(err); r != nil && r.Code != imap.ResponseCodeUnavailable {
		m.refusals++
	}
	if _, is := errors.AsType[ignored](err); is || errors.Is(err, errGone) || m.refusals == maxRefusals {
		m.Log.Info("a mail was ignored", "uid", uid, "from", cmp.Or(l.from, "unknown"), "cause", fmt.Sprintf("%.300s", err))
	} else if err != nil {
		return err
	}
	m.refusals, cursor.UID = 0, uint32(uid)
	if head.arrived.After(cursor.Latest) && head.arrived.Before(time.Now().Add(clockSlack)) {
		cursor.Latest = head.arrived
	}
	return m.save(*cursor)
}

// Check tries both servers and sends nothing. Mail that arrives from now on is new.
func (m *Mailbox) Check(ctx context.Context) (name string, err error) {
	box, err := m.openInbox(ctx)
	if err != nil {
		return "", err
	}
	defer box.hangUp()
	if err := m.checkAuthServID(box); err != nil {
		return "", err
	}
	out, err := m.openOutbox(ctx)
	if err != nil {
		return "", err
	}
	defer out.quit()
	cursor, err := m.Agent.DB.MailCursor(m.address())
	if err == nil && cursor.Floor.IsZero() {
		_, err = m.resume(box)
	}
	return m.Address, err
}

// checkAuthServID holds the setting against the newest mail. What it finds there it only suggests, as a sender may have written it.
func (m *Mailbox) checkAuthServID(box *inbox) error {
	const sampled = 10
	uids, err := box.after(0, time.Now().AddDate(0, 0, -30))
	if err != nil {
		return err
	}
	trusted, newest := m.provider().authServID, ""
	for _, uid := range uids[max(len(uids)-sampled, 0):] {
		head, err := box.fetch(uid, imap.PartSpecifierHeader, maxHeader)
		if err != nil && !errors.Is(err, errGone) && refusal(err) == nil {
			return err
		}
		header, _ := readHeader(head.raw) // one that is broken names no server
		top, _ := parseReport(header.Get(authResults))
		if top.by(trusted) {
			return nil
		}
		newest = cmp.Or(top.server, newest)
	}
	const setting = "email.authserv_id, the name that begins your provider's Authentication-Results headers,"
	switch {
	case newest != "":
		return fmt.Errorf("%s fits none of the newest mail, which bears %.100q. If that is your provider's own server, give that name or its domain", setting, newest)
	case trusted == "":
		return fmt.Errorf("%s is not set. Send a mail to %s from another provider and try again, and Hone shows the name that it bears", setting, m.Address)
	}
	return nil
}
