package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat/rich"
)

// maxParts is how many messages a command's reply may fill. A longer one comes as a file.
const maxParts = 8

// delivery is one attempt at a queued message.
type delivery struct {
	*channel
	*core.Delivery
	note note
	who  data.Account
	room *room
	refs []string
}

// Deliver sends a message's parts and then its files, from where the last attempt stopped.
func (c *channel) Deliver(ctx context.Context, queued *core.Delivery) error {
	c.endPreview(queued.Turn)
	d := &delivery{channel: c, Delivery: queued}
	if err := d.prepare(); err != nil {
		return err
	}
	if d.note.Asks != nil && !c.isOpen(*d.note.Asks) {
		return nil
	}
	steps := d.steps()
	if n := d.note.Only; n > 0 && n <= len(steps) {
		steps = steps[n-1 : n]
	}
	ctx = context.WithValue(ctx, delivering{}, d)
	for d.Sent < len(steps) {
		if err := c.pace.wait(ctx, d.room); err != nil {
			return err
		}
		if err := d.take(ctx, steps[d.Sent]); err != nil {
			return err
		}
	}
	return nil
}

// prepare reads the message, and refuses it if it is not for whoever now is at its address.
func (d *delivery) prepare() (err error) {
	if d.who, err = d.Agent.DB.AccountAt(d.To.Channel, d.To.Chat); err != nil {
		return err
	}
	d.room = d.pace.room(d.To.Chat, d.who.Group)
	if len(d.Extra) > 0 {
		if err := json.Unmarshal(d.Extra, &d.note); err != nil {
			return tasks.Permanent(err)
		}
	}
	if d.Text != "" {
		d.note.Text = rich.Markdown(d.Text)
	}
	for i, s := range d.note.Text {
		if d.rules.Slash != "" && d.Turn == 0 { // a newcomer must be able to type the command that tells of the others
			d.note.Text[i].Text = strings.Replace(s.Text, "; /help lists", "; "+d.rules.Slash+"help lists", 1)
		}
	}
	barred := d.who.Role == data.Stranger && !d.Open
	if d.Turn != 0 && d.who.Admitted() && !d.who.Group {
		turn, err := d.Agent.DB.For(d.who.Scope()).Turn(d.Turn)
		barred = errors.Is(err, data.ErrNotFound) && d.who.Role == data.Guest
		if d.who.Role == data.Owner && !d.Failed {
			d.note.Buttons = ratingButtons(turn)
		}
	}
	if barred && !d.who.Group {
		return tasks.Permanent(fmt.Errorf("%s has been revoked", d.who.Handle()))
	}
	return nil
}

// A step sends one thing, and returns what to store along with the progress, if anything.
type step func(context.Context) (record func(data.Store) error, err error)

func (d *delivery) steps() (steps []step) {
	text, buttons := d.note.Text, d.note.Buttons
	if _, able := d.Messenger.(Presser); !able && d.Turn == 0 {
		for _, b := range buttons {
			text = rich.Join("\n", text, rich.Plain(b.Label+": "+b.Line))
		}
	}
	parts, files := rich.Split(text, d.rules.Limit), d.Files
	carrier, carries := d.Messenger.(Carrier)
	if carries && len(parts) > maxParts && d.Text == "" && len(buttons) == 0 && d.note.Edit == nil {
		return []step{func(ctx context.Context) (func(data.Store) error, error) {
			return nil, carrier.Upload(ctx, d.To, "reply.txt", strings.NewReader(text.String()))
		}}
	}
	if last := len(parts) - 1; d.rules.Buttoned > 0 && len(buttons) > 0 && last >= 0 && rich.Length(d.rules.Limit.Written(parts[last])) > d.rules.Buttoned {
		parts = append(parts, rich.Plain("About the message above:"))
	}
	for i, part := range parts {
		post := Post{Text: part, Quiet: d.note.Quiet}
		if i == len(parts)-1 {
			post.Buttons = buttons
		}
		if i == 0 && d.who.Group {
			post.ReplyTo = d.ReplyTo
		}
		steps = append(steps, func(ctx context.Context) (func(data.Store) error, error) { return d.post(ctx, post, i == 0) })
	}
	for _, file := range files {
		steps = append(steps, func(ctx context.Context) (func(data.Store) error, error) { return nil, d.upload(ctx, file) })
	}
	if _, speaks := d.Messenger.(Speaker); speaks && d.Aloud {
		steps = append(steps, d.speak)
	}
	return steps
}

// take does a step and records it. Only a kill between the two sends anything twice.
func (d *delivery) take(ctx context.Context, s step) error {
	d.room.posting.Lock()
	defer d.room.posting.Unlock()
	if wait := time.Until(d.room.closed); wait > 0 {
		return tasks.RetryAfter(wait, errors.New("the service has asked for a pause"))
	}
	record, err := s(ctx)
	if err != nil {
		return err
	}
	return d.Progress(d.Sent+1, record)
}

// post sends a part. The first part of an answer takes the place of its preview, if that is a message.
func (d *delivery) post(ctx context.Context, p Post, first bool) (record func(data.Store) error, err error) {
	var ref string
	editor, edits := d.Messenger.(Editor)
	if edits && first && d.Turn != 0 {
		if _, err := d.Agent.DB.Post(d.To.Channel, d.To.Chat, previewRef(d.To), &ref); err != nil {
			return nil, err
		}
	}
	replaces := ref != ""
	if replaces {
		err = editor.Edit(ctx, d.To, ref, p)
	}
	if !replaces || tasks.IsPermanent(err) { // somebody has deleted the preview
		ref, err = d.Send(ctx, d.To, p)
	}
	d.refs = append(d.refs, ref)
	if d.Turn != 0 && err == nil {
		d.latest.Store(d.To, d.refs)
	}
	m := meaning{Buttons: p.Buttons, Edit: d.note.Edit}
	if !d.Failed {
		m.Turn = d.Turn
	}
	return func(s data.Store) (err error) {
		if replaces || d.note.Asks != nil { // the answer belongs below a question
			err = s.SavePost(d.To.Channel, d.To.Chat, previewRef(d.To), nil)
		}
		if d.who.Role == data.Owner && (m.Turn != 0 || m.Buttons != nil || m.Edit != nil) {
			err = errors.Join(err, s.SavePost(d.To.Channel, d.To.Chat, ref, m))
		}
		return err
	}, err
}

// upload sends a file, or else says why that cannot be done.
func (d *delivery) upload(ctx context.Context, file core.File) error {
	content, err := os.ReadFile(file.Path)
	if carrier, able := d.Messenger.(Carrier); !able {
		err = errors.New("files cannot be sent here")
	} else if err != nil {
		err = errors.New("it can no longer be read")
	} else if err = carrier.Upload(ctx, d.To, file.Name, bytes.NewReader(content)); !tasks.IsPermanent(err) {
		return err
	}
	_, err = d.Send(ctx, d.To, Post{Text: warning("I could not send %s: %v", file.Name, err).Text})
	return err
}
