package email

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"golang.org/x/time/rate"

	"hone/core"
	"hone/data"
	"hone/facades/chat"
	"hone/facades/command"
)

// A sender may write so many mails at once, and then one in each gap. That ends a loop with a program that does not say it is one.
const (
	allowance    = 60
	allowanceGap = 10 * 60 // seconds
)

// receive hands over a mail whose sender is proven, and then marks it as read.
func (m *Mailbox) receive(ctx context.Context, box *inbox, uid imap.UID, l letter, take func(chat.Incoming) error) error {
	sender, key := core.Address{Channel: Name, Chat: l.from}, "mail "+digest(l.key())
	if seen, err := m.Agent.Seen(sender, key); err != nil {
		return err
	} else if seen {
		return ignored{errors.New("it has come before")}
	}
	who, err := m.Agent.DB.Account(Name, l.from)
	if err == nil && who.Role != data.Stranger { // who is told nothing more
		err = m.noteThread(m.place(l), l, who)
	}
	if err == nil {
		err = m.handOver(ctx, box, uid, l, who, take)
	}
	if err == nil {
		who, err = m.Agent.DB.Account(Name, l.from) // they may just have paired
	}
	if err == nil && who.Admitted() {
		err = box.markSeen(uid)
	}
	if err == nil {
		_, err = m.Agent.Once(sender, key, nil)
	}
	if err == nil && !who.Admitted() {
		return ignored{errors.New("its sender is not paired")}
	}
	return err
}

func (m *Mailbox) handOver(ctx context.Context, box *inbox, uid imap.UID, l letter, who data.Account, take func(chat.Incoming) error) error {
	refuse := func(key string, why error) error {
		if who.Admitted() {
			if err := m.Agent.Send(core.Outbound{To: m.place(l), Key: key, Text: fmt.Sprintf("⚠ I did not read your mail: %v.", why)}); err != nil {
				return err
			}
		}
		return ignored{why}
	}
	if who.Admitted() && !m.allow(l.from) {
		why := fmt.Errorf("so many have come that it may be a loop, and I now take one in %d minutes", allowanceGap/60)
		if first, err := m.Agent.Once(core.Address{Channel: Name, Chat: l.from}, "loop "+m.Agent.Now().Format(time.DateOnly), nil); !first || err != nil {
			return cmp.Or(err, error(ignored{why}))
		}
		return refuse("", why)
	}
	if l.size > maxMail {
		return refuse(digest(l.key()), fmt.Errorf("it is over %d MB", maxMail>>20))
	}
	whole, err := box.fetch(uid, imap.PartSpecifierNone, maxMail)
	if err != nil {
		return err
	}
	c, err := m.read(ctx, whole.raw)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return refuse(digest(l.key()), err)
	}
	in := m.translate(l, c, who.Admitted())
	for i, f := range c.files {
		id := fmt.Sprint(box.selected.UIDValidity, uid, i)
		in.Files = append(in.Files, chat.File{ID: id, Name: f.Name, Size: int64(len(f.Data))})
	}
	if in.Text+in.Material == "" && len(in.Files) == 0 {
		return refuse(in.Key, errors.New("it has no new words"))
	}
	return take(in)
}

func (m *Mailbox) allow(sender string) bool {
	if m.allowances == nil {
		m.allowances = map[string]*rate.Limiter{}
	}
	if m.allowances[sender] == nil {
		m.allowances[sender] = rate.NewLimiter(rate.Every(m.seconds(allowanceGap)), allowance)
	}
	return m.allowances[sender].Allow()
}

// translate parts a mail into its sender's words and other people's.
func (m *Mailbox) translate(l letter, c content, admitted bool) chat.Incoming {
	in := chat.Incoming{At: m.place(l), Key: digest(l.key()), Ref: l.id, From: l.from, Name: l.name, Written: cmp.Or(l.written, l.arrived)}
	forward, reply := kindOf(l.subject)
	w := divide(c.text, forward)
	if forward && w.quoted+w.below == "" && len(c.enclosed) == 0 { // there is no telling where it begins
		w.own, w.below = "", w.own
	}
	parent := append([]string{""}, l.ancestors...)[len(l.ancestors)]
	_, answers := m.threadIn(parent)
	if answers && !forward {
		// The conversation has the history already, but not which lines of it a reply goes between.
		in.Quoted = &chat.Quote{Ref: parent, Author: "you"}
		if w.interleaved {
			in.Quoted.Text, in.Quoted.Partial = clip(w.quoted), true
		}
		w.quoted = ""
		if opensWith(w.below, m.address()) {
			w.below = ""
		}
	}
	theirs := join(slices.Concat([]string{w.quoted, w.below}, c.enclosed)...)
	switch own := !forward && !reply && parent == ""; {
	case !own && !answers && l.subject != "" && (theirs != "" || forward):
		theirs = join("Subject: "+l.subject, theirs)
	case !own, strings.HasPrefix(w.own, "/"), strings.HasPrefix(w.own, l.subject), !admitted && w.own != "": // a command or a pairing code must come first
	default:
		w.own = join(l.subject, w.own)
	}
	in.Text = trimCommand(w.own)
	if theirs != "" {
		in.Material = "Quoted or forwarded in the mail:\n" + clip(theirs)
	}
	return in
}

// join puts a blank line between the texts that are not blank.
func join(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }), "\n\n")
}

// clip leaves room in a message for its sender's own words.
func clip(text string) string {
	if len(text) <= core.MaxMessage/4 {
		return text
	}
	return strings.ToValidUTF8(text[:core.MaxMessage/4], "") + "\n[It goes on.]"
}

// trimCommand drops the greeting or name below a command. One that takes free text keeps its paragraph, which may have been wrapped.
func trimCommand(text string) string {
	cmd, _, found := command.Find(text)
	if strings.Contains(cmd.Args, "...") {
		text, _, _ = strings.Cut(text, "\n\n")
	} else if found || slices.Contains([]string{"yes", "no", "always"}, strings.ToLower(command.Slashed(text))) {
		text, _, _ = strings.Cut(text, "\n")
	}
	return text
}

// opened holds the attachments of a mail between the downloads of its first and its last.
type opened struct {
	validity uint32
	uid      imap.UID
	files    []core.Attachment
}

// Download reads an attachment from the mailbox.
func (m *Mailbox) Download(ctx context.Context, id string) (content []byte, err error) {
	var want opened
	var index int
	if _, err := fmt.Sscan(id, &want.validity, &want.uid, &index); err != nil {
		return nil, err
	}
	m.downloading.Lock()
	defer m.downloading.Unlock()
	want.files = m.opened.files
	if want.validity != m.opened.validity || want.uid != m.opened.uid {
		if want.files, err = m.attachments(ctx, want.validity, want.uid); err != nil {
			return nil, err
		}
	}
	m.opened = opened{}
	if index >= len(want.files) {
		return nil, errGone
	} else if index < len(want.files)-1 {
		m.opened = want
	}
	return want.files[index].Data, nil
}

func (m *Mailbox) attachments(ctx context.Context, validity uint32, uid imap.UID) ([]core.Attachment, error) {
	box, err := m.openInbox(ctx)
	if err != nil {
		return nil, err
	}
	defer box.hangUp()
	if box.selected.UIDValidity != validity { // the number is now another mail's
		return nil, errGone
	}
	whole, err := box.fetch(uid, imap.PartSpecifierNone, maxMail)
	if err != nil {
		return nil, err
	}
	c, err := m.read(ctx, whole.raw)
	return c.files, err
}
