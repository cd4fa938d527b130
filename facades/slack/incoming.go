package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"hone/core"
	"hone/facades/chat"
)

const (
	// slash stands for all of Hone's commands, as Slack's apps keep to themselves a message that begins with a slash.
	slash = "/hone"
	// lookupTime leaves room to acknowledge an envelope within Slack's three seconds.
	lookupTime = 2 * time.Second
	maxQuoted  = 30 // messages of a thread
)

// payload has the fields of an event, a press and a slash command.
type payload struct {
	Event struct {
		message
		Changed  message `json:"message"`
		Previous message `json:"previous_message"`
		Time     string  `json:"event_ts"`
		Reaction string
		Item     message
		ItemUser string `json:"item_user"`
	}

	User, Channel struct{ ID string }
	Message       message
	Actions       []struct {
		Value string
		Time  string `json:"action_ts"`
	}

	Text      string
	UserID    string `json:"user_id"`
	ChannelID string `json:"channel_id"`
	Trigger   string `json:"trigger_id"`
}

type message struct {
	Type, Subtype, Channel, User, Text, TS string

	Bot         string `json:"bot_id"`
	Thread      string `json:"thread_ts"`
	Parent      string `json:"parent_user_id"`
	LatestReply string `json:"latest_reply"`
	Blocks      []json.RawMessage
	Files       []struct {
		ID, Name, Mimetype, Subtype, User string
		Size                              int64
	}
	Attachments []struct {
		Text   string
		Author string `json:"author_name"`
		Shared bool   `json:"is_share"`
	}
}

func direct(channel string) bool { return strings.HasPrefix(channel, "D") }

// inThread tells a reply from the message that began its thread.
func (m message) inThread() bool { return m.Thread != "" && m.Thread != m.TS }

// translate reads an envelope. It reports false for one that is not for Hone.
func (l *listener) translate(ctx context.Context, e envelope) (in chat.Incoming, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	switch p, event := e.Payload, e.Payload.Event; {
	case e.Type == "slash_commands" && p.UserID != "": // Slack allows none in a thread, so it is about no channel's conversation
		in = l.about(ctx, message{Channel: "D"}, p.UserID)
		in.Key, in.Text = "command "+p.Trigger, "/"+cmp.Or(strings.TrimPrefix(l.read(ctx, p.Text), "/"), "help")
		return in, true
	case e.Type == "interactive" && len(p.Actions) > 0 && p.User.ID != "" && p.Message.TS != "":
		p.Message.Channel = p.Channel.ID
		in = l.about(ctx, p.Message, p.User.ID)
		in.Key, in.Text = "press "+p.User.ID+" "+p.Actions[0].Time, p.Actions[0].Value
		in.Press = strings.Join([]string{p.Channel.ID, p.User.ID, in.At.Thread}, " ")
		return in, true
	case strings.HasPrefix(event.Type, "reaction_") && event.ItemUser == l.me.ID && direct(event.Item.Channel):
		in = l.about(ctx, event.Item, event.User)
		in.Key, in.Reaction = "reaction "+event.Time, &chat.Reaction{After: emoji(event.Reaction)}
		if event.Type == "reaction_removed" {
			in.Reaction = &chat.Reaction{Before: in.Reaction.After}
		}
		return in, true
	case event.Subtype == "message_changed" && event.Changed.Text != event.Previous.Text: // one comes for a link's preview too
		event.Changed.Channel, event.Changed.Files = event.Channel, nil
		in, ok = l.message(ctx, event.Changed)
		in.Edited, in.Written = true, timeOf(event.Time)
		return in, ok
	case event.Type == "message", event.Type == "app_mention":
		return l.message(ctx, event.message)
	}
	return in, false
}

// about says where a message is, and who did something with it. In a channel, each message begins a thread.
func (l *listener) about(ctx context.Context, m message, who string) chat.Incoming {
	in := chat.Incoming{At: core.Address{Channel: Name, Chat: who}, Ref: m.TS, From: who, Name: l.nameOf(ctx, who)}
	if !direct(m.Channel) {
		in.At.Chat, in.At.Thread, in.Group = m.Channel, cmp.Or(m.Thread, m.TS), "#"+l.nameOf(ctx, m.Channel)
	} else if m.inThread() {
		in.At.Thread = m.Thread
	}
	return in
}

// addressed reports whether a person wrote a message to Hone. Two bots could talk for ever.
func (l *listener) addressed(m message) bool {
	person := m.Bot == "" && !slices.Contains([]string{"", l.me.ID, "USLACKBOT"}, m.User)
	written := slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, m.Subtype)
	called := strings.Contains(m.Text, "<@"+l.me.ID+">") || strings.Contains(m.Text, "<@"+l.me.ID+"|")
	return person && written && (direct(m.Channel) || called || m.Parent == l.me.ID)
}

func (l *listener) message(ctx context.Context, m message) (in chat.Incoming, ok bool) {
	if !l.addressed(m) {
		return in, false
	}
	in = l.about(ctx, m, m.User)
	// A message event, its app_mention, their retries and the copy in history have this in common.
	in.Key = fmt.Sprintf("%s %x", m.TS, crc32.ChecksumIEEE([]byte(m.Text)))
	in.Text, in.Written = l.read(ctx, m.Text), timeOf(m.TS)
	in.Files, in.Unreadable = attached(m)
	if m.inThread() {
		l.quoteThread(ctx, m, &in)
	}
	for _, shared := range m.Attachments {
		if author := cmp.Or(shared.Author, "someone"); shared.Shared && in.Text == "" {
			in.Text, in.Forwarded = l.read(ctx, shared.Text), author
		} else if shared.Shared {
			in.Quoted = &chat.Quote{Author: author, Text: l.read(ctx, shared.Text), Partial: true}
		}
	}
	if in.Text+in.Unreadable == "" && len(in.Files) == 0 && m.Text != "" {
		in.Text = "@" + l.me.User // nothing but the bot's name
	}
	return in, in.Text+in.Unreadable != "" || len(in.Files) > 0
}

// quoteThread makes a reply refer to Hone's last message in its thread, or else to the first, and quotes what Hone has not seen there.
func (l *listener) quoteThread(ctx context.Context, reply message, in *chat.Incoming) {
	in.Quoted = &chat.Quote{Ref: reply.Thread, Author: "its thread", Partial: true}
	thread, _ := l.list(ctx, "conversations.replies", params{"channel": reply.Channel, "ts": reply.Thread, "latest": reply.TS}, nil) // the reply matters more
	var unseen []message
	for _, m := range thread.Messages {
		m.Channel = reply.Channel
		switch {
		case m.TS >= reply.TS:
		case m.User == l.me.ID && m.inThread():
			in.Quoted.Ref, unseen = m.TS, nil
		case !l.addressed(m) || direct(m.Channel) && !m.inThread():
			unseen = append(unseen, m)
		}
	}
	var lines []string
	for _, m := range unseen[max(0, len(unseen)-maxQuoted):] {
		if m.User == l.me.ID {
			m.Text = cmp.Or(escape(textOf(m.Blocks)), m.Text) // which holds only the start
		}
		lines = append(lines, l.nameOf(ctx, cmp.Or(m.User, m.Bot))+": "+l.read(ctx, m.Text))
		if files, _ := attached(m); len(reply.Files) == 0 && m.TS == reply.Thread && m.User != l.me.ID { // "what is this?", under a photo
			for _, f := range files {
				f.Spoken = false // it may be somebody else's voice
				in.Files = append(in.Files, f)
			}
		}
	}
	in.Quoted.Text = strings.Join(lines, "\n")
}

// read turns a message's text into Markdown, without the bot's name.
func (l *listener) read(ctx context.Context, text string) string {
	var out strings.Builder
	for text != "" {
		before, rest, opened := strings.Cut(text, "<")
		inside, after, closed := strings.Cut(rest, ">")
		out.WriteString(before)
		switch target, label, _ := strings.Cut(inside, "|"); {
		case !opened:
		case !closed || strings.ContainsAny(target, " <") || !strings.ContainsAny(target, "@#!:"): // typed, in a command that came unescaped
			out.WriteString("<")
			after = rest
		case target == "@"+l.me.ID:
		case target[0] == '@', target[0] == '#':
			out.WriteString(target[:1] + l.nameOf(ctx, target[1:]))
		case target[0] == '!':
			out.WriteString(cmp.Or(label, "@"+target[1:]))
		case strings.HasSuffix(target, label): // Slack made a link of what was typed
			out.WriteString(cmp.Or(label, target))
		default:
			out.WriteString("[" + label + "](" + target + ")")
		}
		text = after
	}
	return strings.TrimSpace(strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(out.String()))
}

func attached(m message) (files []chat.File, unreadable string) {
	for _, f := range m.Files {
		clip := f.Subtype == "slack_audio"
		if strings.HasPrefix(f.Mimetype, "video/") && !clip {
			return nil, "videos"
		}
		files = append(files, chat.File{ID: f.ID, Name: cmp.Or(f.Name, "file"), Type: f.Mimetype, Size: f.Size, Spoken: clip && f.User == m.User}) // anybody's clip can be shared
	}
	return files, ""
}

func timeOf(stamp string) time.Time {
	seconds, err := strconv.ParseFloat(stamp, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0)
}

// emoji knows the names of those that rate an answer.
func emoji(name string) []string {
	name, _, _ = strings.Cut(name, "::") // a skin tone
	return []string{map[string]string{
		"+1": "👍", "thumbsup": "👍", "heart": "❤", "fire": "🔥", "clap": "👏", "100": "💯", "ok_hand": "👌", "pray": "🙏", "trophy": "🏆",
		"heart_eyes": "😍", "smiling_face_with_3_hearts": "🥰", "star-struck": "🤩",
		"-1": "👎", "thumbsdown": "👎", "hankey": "💩", "poop": "💩", "face_vomiting": "🤮",
	}[name]}
}
