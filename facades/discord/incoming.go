package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"hone/core"
	"hone/core/tasks"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

// reader turns events into what people did, one at a time. After a failure it gets the same event again.
type reader struct {
	*Bot
	progress
	take func(chat.Incoming) error

	// These last for a session.
	me       discordgo.User
	session  string
	roles    map[string]string // by server, the role that has the bot's name
	channels map[string]place
	caught   map[string]uint64 // by channel, how far its history went
}

// message leaves out what discordgo's would fail on, such as a new kind of component, and has forwards.
type message struct {
	ID          string
	Type        discordgo.MessageType
	Channel     string `json:"channel_id"`
	Server      string `json:"guild_id"`
	Author      user
	Content     string
	Timestamp   time.Time
	Edited      time.Time `json:"edited_timestamp"`
	Flags       discordgo.MessageFlags
	Mentions    []user
	Roles       []string `json:"mention_roles"`
	Attachments []discordgo.MessageAttachment
	Stickers    []struct{ Name string }     `json:"sticker_items"`
	Replied     *message                    `json:"referenced_message"`
	Forwarded   []struct{ Message message } `json:"message_snapshots"`
}

type user struct{ discordgo.User }

func (u user) name() string { return cmp.Or(u.GlobalName, u.Username, "someone") }

// place is a server's channel or thread.
type place struct {
	at   core.Address
	name string
}

// placeOf makes a thread a topic of its channel. A private one is a group of its own, as its memory must not reach the channel.
func placeOf(c discordgo.Channel) place {
	p := place{core.Address{Channel: Name, Chat: inServer + c.ID}, "#" + c.Name}
	if c.IsThread() && c.Type != discordgo.ChannelTypeGuildPrivateThread {
		p.at.Chat, p.at.Thread = inServer+c.ParentID, c.ID
	}
	return p
}

// decoded hands an event's data to what deals with it.
func decoded[T any](ctx context.Context, e event, deal func(context.Context, event, T) error) error {
	var value T
	if err := json.Unmarshal(e.Data, &value); err != nil {
		return tasks.Permanent(err)
	}
	return deal(ctx, e, value)
}

func (r *reader) handle(ctx context.Context, e event) error {
	switch e.Type {
	case "READY":
		return decoded(ctx, e, r.ready)
	case "GUILD_CREATE":
		return decoded(ctx, e, r.joined)
	case "MESSAGE_CREATE", "MESSAGE_UPDATE":
		return decoded(ctx, e, r.written)
	case "MESSAGE_REACTION_ADD", "MESSAGE_REACTION_REMOVE":
		return decoded(ctx, e, r.reacted)
	case "INTERACTION_CREATE":
		return decoded(ctx, e, r.interacted)
	}
	return nil
}

type session struct {
	ID   string `json:"session_id"`
	User discordgo.User
}

func (r *reader) ready(ctx context.Context, e event, s session) error {
	if r.session != s.ID {
		r.me, r.session, r.roles, r.channels, r.caught = s.User, s.ID, map[string]string{}, map[string]place{}, map[string]uint64{}
		r.Log.Info("connected to Discord", "bot", "@"+r.me.Username)
	}
	return r.catchUpPrivately(ctx, e.creator)
}

type server struct {
	ID                string
	Channels, Threads []discordgo.Channel
	Roles             []struct {
		ID   string
		Tags struct {
			Bot string `json:"bot_id"`
		}
	}
}

func (r *reader) joined(ctx context.Context, _ event, s server) error {
	for _, role := range s.Roles {
		if role.Tags.Bot == r.me.ID {
			r.roles[s.ID] = role.ID
		}
	}
	return r.catchUpIn(ctx, s.ID, slices.Concat(s.Channels, s.Threads))
}

func (r *reader) written(ctx context.Context, e event, m message) (err error) {
	if e.Type == "MESSAGE_UPDATE" {
		if !m.Edited.IsZero() { // or else it was pinned, or its link got a preview
			_, err = r.message(ctx, m, true)
		}
		return err
	}
	if m.Server == "" && !m.Author.Bot { // a stranger's chat is known only now
		err = r.catchUp(ctx, m.Channel, "")
	}
	if err != nil || number(m.ID) <= r.caught[m.Channel] {
		return err
	}
	return r.hear(ctx, m)
}

// about says where a person did something.
func (r *reader) about(ctx context.Context, who user, channel string, shared bool) (chat.Incoming, error) {
	in := chat.Incoming{At: core.Address{Channel: Name, Chat: who.ID}, From: who.ID, Name: who.name()}
	if !shared {
		return in, nil
	}
	if _, known := r.channels[channel]; !known {
		var c discordgo.Channel
		if err := r.call(ctx, http.MethodGet, "/channels/"+channel, nil, &c); err != nil {
			return in, err
		}
		r.channels[channel] = placeOf(c)
	}
	in.At = r.channels[channel].at
	in.Group = cmp.Or(r.channels[strings.TrimPrefix(in.At.Chat, inServer)].name, r.channels[channel].name)
	return in, nil
}

// isForHone leaves out what bots write, as two could talk for ever.
func (r *reader) isForHone(m message) bool {
	called := slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == r.me.ID }) ||
		slices.Contains(m.Roles, r.roles[m.Server]) || m.Replied != nil && m.Replied.Author.ID == r.me.ID
	return !m.Author.Bot && !m.Author.System && (m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply) && (m.Server == "" || called)
}

func (r *reader) message(ctx context.Context, m message, edited bool) (taken bool, err error) {
	if !r.isForHone(m) {
		return false, nil
	}
	in, err := r.about(ctx, m.Author, m.Channel, m.Server != "")
	if err != nil {
		return false, err
	}
	if m.Server == "" { // only a message proves that a channel is the bot's own with them
		r.private.Store(m.Author.ID, m.Channel)
	}
	in.Key, in.Ref = fmt.Sprintf("%s %x", m.ID, crc32.ChecksumIEEE([]byte(m.Content))), m.ID
	in.Written, in.Edited = m.Timestamp, edited
	if edited {
		in.Written, m.Attachments = m.Edited, nil
	}
	if len(m.Forwarded) > 0 {
		m, in.Forwarded = m.Forwarded[0].Message, "someone" // Discord does not say who
	}
	in.Text = r.text(m)
	in.Files, in.Unreadable = attached(m, in.Forwarded == "")
	if to := m.Replied; to != nil {
		in.Quoted = &chat.Quote{Ref: to.ID, Author: to.Author.name(), Text: r.text(*to)}
		if to.Author.ID != r.me.ID && len(in.Files) == 0 && !edited { // "what is this?", in reply to a photo
			in.Files, _ = attached(*to, false)
		}
	}
	switch {
	case in.Text+in.Unreadable != "" || len(in.Files) > 0:
	case edited:
		return false, nil
	case m.Content != "":
		in.Text = "@" + r.me.Username // it had nothing else
	case m.Server != "":
		in.Unreadable = "a reply that does not mention me"
	default:
		in.Unreadable = "that kind of message"
	}
	return true, r.take(in)
}

// text gives a message's words, with names for mentions, and without the bot's own.
func (r *reader) text(m message) string {
	names := []string{"<@" + r.me.ID + ">", "", "<@!" + r.me.ID + ">", "", "<@&" + r.roles[m.Server] + ">", "", "`" + rich.Apart, "`"}
	for _, u := range m.Mentions {
		names = append(names, "<@"+u.ID+">", "@"+u.name(), "<@!"+u.ID+">", "@"+u.name())
	}
	lines := []string{strings.NewReplacer(names...).Replace(m.Content)}
	for _, sticker := range m.Stickers {
		lines = append(lines, "A sticker: "+sticker.Name)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// attached returns a message's files, or names what it holds instead. own says that a voice is the sender's.
func attached(m message, own bool) (files []chat.File, unreadable string) {
	for _, a := range m.Attachments {
		if strings.HasPrefix(a.ContentType, "video/") {
			return nil, "videos"
		}
		spoken := own && m.Flags&discordgo.MessageFlagsIsVoiceMessage != 0
		files = append(files, chat.File{ID: a.URL, Name: a.Filename, Type: a.ContentType, Size: int64(a.Size), Spoken: spoken})
	}
	return files, ""
}

// reacted gets only those in private chats, where Hone itself makes none.
func (r *reader) reacted(ctx context.Context, e event, reaction discordgo.MessageReaction) error {
	in, err := r.about(ctx, user{discordgo.User{ID: reaction.UserID}}, reaction.ChannelID, reaction.GuildID != "")
	if err != nil {
		return err
	}
	in.Key, in.Ref, in.Reaction = fmt.Sprint("reaction ", r.session, " ", e.Seq), reaction.MessageID, &chat.Reaction{After: []string{reaction.Emoji.Name}}
	if e.Type == "MESSAGE_REACTION_REMOVE" {
		in.Reaction = &chat.Reaction{Before: in.Reaction.After}
	}
	return r.take(in)
}

// interaction is a press or a slash command.
type interaction struct {
	ID, Token string
	Type      discordgo.InteractionType
	Channel   string `json:"channel_id"`
	Server    string `json:"guild_id"`
	User      user
	Member    struct{ User user }
	Message   struct{ ID string }
	Data      struct {
		Button  string `json:"custom_id"`
		Name    string
		Options []struct{ Value any }
	}
}

func (r *reader) interacted(ctx context.Context, _ event, i interaction) error {
	if i.Server != "" {
		i.User = i.Member.User
	}
	in, err := r.about(ctx, i.User, i.Channel, i.Server != "")
	if err != nil {
		return err
	}
	in.Key = "interaction " + i.ID
	switch handle := i.ID + "/" + i.Token; i.Type {
	case discordgo.InteractionMessageComponent:
		in.Press, in.Ref, in.Text = handle, i.Message.ID, i.Data.Button
		return r.take(in)
	case discordgo.InteractionApplicationCommand:
		in.Text = "/" + i.Data.Name
		for _, option := range i.Data.Options {
			in.Text += fmt.Sprint(" ", option.Value)
		}
		if err = r.take(in); err == nil { // the reply is a message like any other, as it may take longer than Discord waits
			go func() { _ = r.Pressed(ctx, handle, "/"+i.Data.Name) }()
		}
	}
	return err
}
