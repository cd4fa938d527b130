package discord

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"hone/core"
	"hone/core/tasks"
	"hone/data/search"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

const (
	buttonsInRow   = 5
	maxLabel       = 80
	maxDescription = 100
)

// content pings nobody, and has no link previewed: Discord would fetch an address that the model wrote, with whatever it put in it.
func content(p chat.Post) params {
	return params{
		"content": markup(p.Text), "components": rows(p.Buttons),
		"allowed_mentions": params{"parse": []string{}}, "flags": discordgo.MessageFlagsSuppressEmbeds,
	}
}

func rows(buttons []chat.Button) []discordgo.ActionsRow {
	all := []discordgo.ActionsRow{}
	for group := range slices.Chunk(buttons, buttonsInRow) {
		var row discordgo.ActionsRow
		for _, b := range group {
			row.Components = append(row.Components, discordgo.Button{
				Label: search.Clip(b.Label, maxLabel), CustomID: b.Line, Style: discordgo.SecondaryButton, Disabled: !strings.HasPrefix(b.Line, "/"),
			})
		}
		all = append(all, row)
	}
	return all
}

// unique has Discord drop a message that it has already taken, if that was within a few minutes.
func unique(ctx context.Context, p params) params {
	if name := chat.Attempted(ctx); name != "" {
		p["nonce"], p["enforce_nonce"] = fmt.Sprintf("%.12x", sha256.Sum256([]byte(name))), true
	}
	return p
}

// Send posts a message. If Discord refuses, it mends what it can and tries again.
func (b *Bot) Send(ctx context.Context, to core.Address, post chat.Post) (string, error) {
	p := unique(ctx, content(post))
	if post.Quiet {
		p["flags"] = discordgo.MessageFlagsSuppressEmbeds | discordgo.MessageFlagsSuppressNotifications
	}
	if post.ReplyTo != "" {
		p["message_reference"] = params{"message_id": post.ReplyTo, "fail_if_not_exists": false}
	}
	for {
		var sent struct{ ID string }
		err := b.callAt(ctx, http.MethodPost, to, "/messages", p, &sent)
		switch code := codeOf(err); {
		case code != 0 && p["message_reference"] != nil: // a reply needs the right to read the history
			delete(p, "message_reference")
		case to.Thread != "" && (code == discordgo.ErrCodeUnknownChannel || code == discordgo.ErrCodeThreadIsLocked):
			to.Thread = ""
		default:
			return sent.ID, err
		}
	}
}

func (b *Bot) callAt(ctx context.Context, method string, at core.Address, path string, body, result any) error {
	channel, err := b.channelAt(ctx, at)
	if err != nil {
		return err
	}
	return b.call(ctx, method, "/channels/"+channel+path, body, result)
}

// Edit replaces a message's text and buttons.
func (b *Bot) Edit(ctx context.Context, at core.Address, ref string, post chat.Post) error {
	return b.callAt(ctx, http.MethodPatch, at, "/messages/"+ref, content(post), nil)
}

// SetButtons replaces a message's buttons.
func (b *Bot) SetButtons(ctx context.Context, at core.Address, ref string, buttons []chat.Button) error {
	p := content(chat.Post{Buttons: buttons})
	delete(p, "content")
	return b.callAt(ctx, http.MethodPatch, at, "/messages/"+ref, p, nil)
}

// Typing shows the typing status.
func (b *Bot) Typing(ctx context.Context, to core.Address) error {
	return b.callAt(ctx, http.MethodPost, to, "/typing", nil, nil)
}

// Pressed answers an interaction. Only the person sees the notice.
func (b *Bot) Pressed(ctx context.Context, press, notice string) error {
	answer := params{"type": discordgo.InteractionResponseDeferredMessageUpdate}
	if notice != "" {
		said := content(chat.Post{Text: rich.Plain(notice)})
		said["flags"] = discordgo.MessageFlagsEphemeral
		answer = params{"type": discordgo.InteractionResponseChannelMessageWithSource, "data": said}
	}
	return b.call(ctx, http.MethodPost, "/interactions/"+press+"/callback", answer, nil)
}

// SetMenu registers slash commands. Discord has one list for everybody, so it is the owner's once there is one.
func (b *Bot) SetMenu(ctx context.Context, in string, commands []chat.Button) error {
	b.menu.Lock()
	defer b.menu.Unlock()
	if b.ownerMenu {
		return nil
	}
	app, err := b.application(ctx)
	if err != nil {
		return err
	}
	var list []params
	for _, c := range commands {
		list = append(list, params{
			"name": strings.TrimPrefix(c.Line, "/"), "description": search.Clip(c.Label, maxDescription),
			// By default, those who add the app to their account could use it in chats where the bot cannot reply.
			"integration_types": []int{0}, "contexts": []int{0, 1},
			"options": []params{{"type": discordgo.ApplicationCommandOptionString, "name": "text", "description": "What follows the command"}},
		})
	}
	err = b.call(ctx, http.MethodPut, "/applications/"+app.ID+"/commands", list, nil)
	b.ownerMenu = err == nil && in != ""
	return err
}

// Download reads an attachment. Its address is signed, so the token stays at home.
func (b *Bot) Download(ctx context.Context, address string) ([]byte, error) {
	return chat.Fetch(ctx, b, address, nil)
}

// Upload sends a file.
func (b *Bot) Upload(ctx context.Context, to core.Address, name string, file io.Reader) error {
	ctx, cancel := context.WithTimeout(ctx, chat.FileTime)
	defer cancel()
	channel, err := b.channelAt(ctx, to)
	if err != nil {
		return err
	}
	p := unique(ctx, params{"attachments": []params{{"id": 0, "filename": name}}})
	contentType, body, err := discordgo.MultipartBodyWithJSON(p, []*discordgo.File{{Name: "file", Reader: file}})
	if err != nil {
		return tasks.Permanent(err)
	}
	return b.request(ctx, http.MethodPost, "/channels/"+channel+"/messages", contentType, body, nil)
}
