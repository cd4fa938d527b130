package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
	"hone/facades/command"
)

// downloadTries is how often a file is asked for before its sender is.
const downloadTries = 3

// take deals with what has arrived. When it returns nil, all that remains to do is on disk.
func (c *channel) take(ctx context.Context, in Incoming) error {
	in.Text = strings.ReplaceAll(in.Text, "\x00", "")
	if seen, err := c.Agent.Seen(in.At, in.Key); seen || err != nil {
		return err
	}
	who, admitted, err := c.admit(in)
	if !admitted || err != nil {
		return err
	}
	if who.Role == data.Owner {
		go c.setMenu(who)
	}
	switch {
	case in.Reaction != nil:
		return c.react(ctx, in, who)
	case in.Press != "":
		if valid, err := c.press(in, who); !valid || err != nil {
			return err
		}
	case in.Quoted != nil && who.Role == data.Owner:
		in = c.aboutAnswer(in)
	}
	if in.name() == "start" {
		in.Text = "/start" // it may bring a pairing code
	}
	if c.urgent(in) {
		return c.command(ctx, in, who)
	}
	behind, err := c.Agent.Deferring(in.At)
	if err != nil {
		return err
	}
	// A message that cannot be submitted is tried again as a job, where it holds up no other chat.
	if behind || in.name() != "" || len(in.Files) > 0 || in.Quoted != nil || c.submit(in, who, nil) != nil {
		return c.Agent.Defer(in.At, in.Key, in)
	}
	return nil
}

// name is the command or skill that the person calls for, if any. Forwarded words call for none.
func (in Incoming) name() string {
	if in.Forwarded != "" {
		return ""
	}
	return strings.ToLower(command.Slashed(in.Text))
}

// admit returns whose chat this is, and whether Hone listens. In a group it listens to
// the owner and to guests, and to everybody once the group itself is admitted.
func (c *channel) admit(in Incoming) (who data.Account, admitted bool, err error) {
	sender, err := c.Agent.DB.Account(c.rules.Name, in.From)
	written := in.Press == "" && in.Reaction == nil
	switch {
	case err != nil:
		return sender, false, err
	case in.Group != "":
		group, err := c.Agent.DB.Account(c.rules.Name, in.At.Chat)
		if err == nil && group.Role == "" && sender.Admitted() {
			group = data.Account{Channel: c.rules.Name, ID: in.At.Chat, Chat: in.At.Chat, Name: in.Group, Group: true, Role: data.Stranger, Since: c.Agent.Now()}
			err = c.Agent.DB.Write(func(s data.Store) error { return s.SaveAccount(group) })
		}
		return group, sender.Admitted() || group.Admitted(), err
	case sender.Role != data.Owner && written:
		from := data.Account{Channel: c.rules.Name, ID: in.From, Chat: in.At.Chat, Name: in.Name}
		sender, done, err := c.Agent.Knock(from, in.At, in.Key, in.Text)
		if sender.Role == data.Owner {
			go c.setMenu(sender)
		}
		return sender, !done, err
	}
	return sender, sender.Admitted(), nil
}

// Perform does what take left for later: a command, or a message with something to fetch or look up.
func (c *channel) Perform(ctx context.Context, _ core.Address, job json.RawMessage) error {
	var in Incoming
	if err := json.Unmarshal(job, &in); err != nil {
		return tasks.Permanent(err)
	}
	who, admitted, err := c.admit(in) // they may have been revoked meanwhile
	if !admitted || err != nil {
		return err
	}
	if editing, err := c.editing(in, who); err != nil {
		return err
	} else if editing != nil {
		return c.saveEdit(ctx, in, who, *editing)
	}
	if name := in.name(); name != "" && !c.isSkill(in, who) {
		return c.command(ctx, in, who)
	}
	in.Key += " turn"
	attachments, err := c.download(ctx, in.Files)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return c.say(in.At, in.Key, failure(err))
	}
	return c.submit(in, who, attachments)
}

func (c *channel) isSkill(in Incoming, who data.Account) bool {
	if _, _, found := in.find(); found || who.Role != data.Owner {
		return false
	}
	session, _ := c.Agent.SessionAt(in.At) // Submit meets the same failure
	_, _, err := c.Agent.In(session).Skills.Load(command.Slashed(in.Text))
	return !errors.Is(err, data.ErrNotFound)
}

// submit queues a message for an answer. Words that are not the sender's own go as material, which can support no fact.
func (c *channel) submit(in Incoming, who data.Account, attachments []core.Attachment) error {
	if in.Unreadable != "" {
		return c.say(in.At, in.Key, warning("I cannot read %s. Send text, a photo, a document or a voice note", in.Unreadable))
	}
	message := core.Inbound{Key: in.Key, Ref: in.Ref, Written: in.Written, Input: core.Input{
		Address: in.At, Scope: who.Scope(), Text: in.Text, Material: in.Material, Attachments: attachments, Attended: who.Role == data.Owner,
	}}
	if in.Forwarded != "" {
		message.Text, message.Material = "", fmt.Sprintf("Forwarded from %s:\n%s", in.Forwarded, in.Text)
	} else if in.Edited && in.name() == "" {
		message.Text = "(edited) " + in.Text
	}
	if q := in.Quoted; q != nil && q.Text != "" && (q.Partial || !c.isLatest(in.At, who, q.Ref)) {
		message.Material += fmt.Sprintf("\nThis replies to a message from %s:\n%s", q.Author, q.Text)
	}
	if who.Group {
		message.Speaker = in.Name
	}
	if in.More {
		message.Linger = c.rules.Private
	}
	_, err := c.Agent.Submit(message)
	if errors.Is(err, core.ErrInvalid) {
		return c.say(in.At, in.Key, failure(err))
	}
	return err
}

// isLatest reports whether a message is of the last answer, which the model has before it anyway.
func (c *channel) isLatest(at core.Address, who data.Account, ref string) bool {
	room := c.pace.room(at.Chat, who.Group)
	room.posting.Lock() // it may only just have been sent
	defer room.posting.Unlock()
	refs, _ := c.latest.Load(at)
	latest, _ := refs.([]string)
	return slices.Contains(latest, ref)
}

// download returns the files, or an error for their sender to read.
func (c *channel) download(ctx context.Context, files []File) (attachments []core.Attachment, err error) {
	for _, f := range files {
		carrier, able := c.Messenger.(Carrier)
		if !able {
			return nil, errors.New("files cannot be read here")
		}
		var content []byte
		for try := 1; f.Size <= c.rules.MaxDownload; try++ {
			if content, err = carrier.Download(ctx, f.ID); err == nil || try == downloadTries || !Pause(ctx, time.Duration(try)*c.rules.Private) {
				break
			}
		}
		if max(f.Size, int64(len(content))) > c.rules.MaxDownload {
			return nil, fmt.Errorf("%s is too large: I can take up to %d MB here", f.Name, c.rules.MaxDownload>>20)
		} else if err != nil {
			return nil, fmt.Errorf("%s could not be fetched (%w). Please send it again", f.Name, err)
		}
		attachments = append(attachments, core.Attachment{Name: f.Name, Data: content, Voice: f.Spoken})
	}
	return attachments, nil
}
