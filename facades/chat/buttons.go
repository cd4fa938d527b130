package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hone/core"
	"hone/data"
	"hone/facades/chat/rich"
	"hone/facades/command"
	"hone/skills"
)

// meaning is what one of Hone's messages stands for. It is stored, so buttons and reactions outlive a restart.
type meaning struct {
	Turn    int64    `json:"turn,omitempty"` // the answer that it is a part of
	Buttons []Button `json:"buttons,omitempty"`
	Edit    *edit    `json:"edit,omitempty"`
}

// edit is a text that the owner may replace by replying to it.
type edit struct {
	Line string `json:"line"` // the command that gave it
	Hash string `json:"hash"`
}

// meaningOf looks a message up. One that has only just been sent may not be on disk yet.
func (c *channel) meaningOf(at core.Address, ref string) (m meaning, err error) {
	if found, err := c.Agent.DB.Post(at.Channel, at.Chat, ref, &m); found || err != nil {
		return m, err
	}
	room := c.pace.room(at.Chat, false)
	room.posting.Lock()
	defer room.posting.Unlock()
	_, err = c.Agent.DB.Post(at.Channel, at.Chat, ref, &m)
	return m, err
}

// press answers a press, and reports whether it stands. Its data can be forged,
// so it must come from the owner, and be a button that Hone put on that message.
func (c *channel) press(in Incoming, who data.Account) (valid bool, err error) {
	notice := "Only the owner can decide this."
	if who.Role == data.Owner {
		m, err := c.meaningOf(in.At, in.Ref)
		if err != nil {
			return false, err
		}
		notice, valid = "That button no longer works.", slices.ContainsFunc(m.Buttons, func(b Button) bool { return b.Line == in.Text })
		if valid {
			notice = ""
		}
	}
	if presser, able := c.Messenger.(Presser); able {
		go func() { _ = presser.Pressed(c.life, in.Press, notice) }() // a spinner ends by itself too
	}
	return valid, nil
}

// settle leaves in place of a message's buttons the one that was chosen. It is only for show.
func (c *channel) settle(in Incoming) {
	m, _ := c.meaningOf(in.At, in.Ref)
	i := slices.IndexFunc(m.Buttons, func(b Button) bool { return b.Line == in.Text })
	if presser, able := c.Messenger.(Presser); able && i >= 0 && c.pace.wait(c.life, c.pace.room(in.At.Chat, false)) == nil {
		_ = presser.SetButtons(c.life, in.At, in.Ref, []Button{{Label: "✓ " + m.Buttons[i].Label, Line: "chosen"}})
	}
}

// asked names a question.
type asked struct{ Turn, Step int64 }

// question asks for consent to a tool's call, and shows all that the call would do.
func question(turn int64, step core.Step) note {
	n := note{
		Asks:    &asked{turn, step.ID},
		Text:    rich.Join("\n", rich.Styled("May I? "+step.Summary, rich.Bold), rich.Exact(step.Detail, ""), rich.Plain(step.Reason)),
		Buttons: []Button{{"Allow", fmt.Sprint("/yes ", step.ID)}, {"Deny", fmt.Sprint("/no ", step.ID)}},
	}
	if step.Always != "" {
		n.Text = rich.Join("\n", n.Text, rich.Plain("Always allows:"), rich.Exact(step.Always, ""))
		n.Buttons = slices.Insert(n.Buttons, 1, Button{"Always", fmt.Sprint("/always ", step.ID)})
	}
	return n
}

// ratingButtons go under an answer by a skill, whose record they feed.
func ratingButtons(t data.Turn) []Button {
	if t.Skill == "" {
		return nil
	}
	return []Button{
		{"👍", fmt.Sprintf("/feedback %d good", t.ID)}, {"👎", fmt.Sprintf("/feedback %d bad", t.ID)},
		{fmt.Sprintf("%s v%d", t.Skill, t.SkillVersion), fmt.Sprint("/why ", t.ID)},
	}
}

// verdict reads emoji. Those that could be about the news and not the answer, such as 😢, say nothing.
func verdict(emoji []string) data.Outcome {
	for _, e := range emoji {
		if e = strings.TrimRight(e, "\ufe0f🏻🏼🏽🏾🏿"); slices.Contains([]string{"👎", "💩", "🤮"}, e) {
			return data.Failed
		} else if slices.Contains([]string{"👍", "❤", "🔥", "👏", "💯", "👌", "🙏", "🏆", "😍", "🥰", "🤩"}, e) {
			return data.Helped
		}
	}
	return data.Unknown
}

// react rates the answer that the owner reacts to. Taking the emoji away takes the rating back.
func (c *channel) react(ctx context.Context, in Incoming, who data.Account) error {
	before, after := verdict(in.Reaction.Before), verdict(in.Reaction.After)
	if who.Role != data.Owner || before == after {
		return nil
	}
	m, err := c.meaningOf(in.At, in.Ref)
	if m.Turn == 0 {
		return err
	}
	turn, err := c.Agent.DB.Turn(m.Turn)
	switch {
	case errors.Is(err, data.ErrNotFound), err == nil && (turn.Outcome == after || after == data.Unknown && turn.Outcome != before):
		return nil // and a reason that was given stays
	case err == nil && after == data.Failed:
		in.Text, in.Reaction = fmt.Sprintf("/feedback %d bad", m.Turn), nil
		return c.command(ctx, in, who)
	case err == nil:
		_, err = c.Agent.Rate(ctx, m.Turn, after, "")
	}
	if err != nil { // asking for the reaction again would hold up every chat
		c.Log.Warn("a reaction was not recorded", "turn", m.Turn, "cause", err)
	}
	return nil
}

// aboutAnswer makes /good, /bad and /why apply to the answer that they reply to.
func (c *channel) aboutAnswer(in Incoming) Incoming {
	name := in.name()
	if name != "good" && name != "bad" && name != "why" {
		return in
	}
	m, _ := c.meaningOf(in.At, in.Quoted.Ref) // without it, the command is about the last answer, and names the turn
	if m.Turn != 0 && name == "why" {
		in.Text = fmt.Sprint("/why ", m.Turn)
	} else if m.Turn != 0 {
		in.Text = fmt.Sprintf("/feedback %d %s", m.Turn, strings.TrimSpace(in.Text)[1:])
	}
	return in
}

// invitation stands in for an editor.
func invitation(line string, e command.Edit) note {
	return note{
		Text: rich.Join("\n", rich.Plain("Reply to this message with the new text of "+e.Name+", or with a file that holds it."), rich.Listing(e.Text, "markdown")),
		Edit: &edit{Line: line, Hash: skills.Hash(e.Text)},
	}
}

// editing returns the invitation that a message replies to, if it does.
func (c *channel) editing(in Incoming, who data.Account) (*edit, error) {
	if in.Quoted == nil || who.Role != data.Owner || in.name() != "" || in.Forwarded != "" {
		return nil, nil
	}
	m, err := c.meaningOf(in.At, in.Quoted.Ref)
	return m.Edit, err
}

// saveEdit runs the invitation's command again, and gives it the new text.
func (c *channel) saveEdit(ctx context.Context, in Incoming, who data.Account, e edit) error {
	text := in.Text
	if opening, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(opening, "```") { // copied with its block
		text = strings.TrimSuffix(rest, "```")
	}
	in.Text = e.Line
	return c.run(ctx, in, who, false, func(ctx context.Context, chat *command.Chat) (command.Reply, error) {
		files, err := c.download(ctx, in.Files)
		if len(files) > 0 {
			if text, err = data.Text(strings.NewReader(string(files[0].Data)), skills.MaxSize); err != nil {
				err = fmt.Errorf("%s is %w", files[0].Name, err)
			}
		}
		cmd, words, _ := command.Find(e.Line)
		reply, callErr := cmd.Call(ctx, chat, words)
		if err = errors.Join(err, callErr); err != nil {
			return command.Reply{}, err
		} else if reply.Edit == nil || skills.Hash(reply.Edit.Text) != e.Hash {
			return command.Reply{}, fmt.Errorf("the text has changed since I showed it, so nothing was saved; %s shows it again", e.Line)
		} else if len(files) == 0 && rich.Length(text) > c.rules.Limit.Length*3/4 {
			return command.Reply{}, errors.New("your app may have cut so long a text into several messages, so nothing was saved; reply with it as a file")
		}
		return reply.Edit.Save(strings.TrimSpace(text) + "\n")
	})
}
