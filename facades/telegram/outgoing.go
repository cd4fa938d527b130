package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	tele "gopkg.in/telebot.v4"

	"hone/core"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

// place begins the parameters of a call. Ids go as the numbers that they are.
func place(at core.Address) params {
	p := params{"chat_id": json.Number(at.Chat)}
	if at.Thread != "" {
		p["message_thread_id"] = json.Number(at.Thread)
	}
	return p
}

func keyboard(buttons []chat.Button) params {
	rows := [][]params{}
	for group := range slices.Chunk(buttons, 3) {
		var row []params
		for _, b := range group {
			row = append(row, params{"text": b.Label, "callback_data": b.Line})
		}
		rows = append(rows, row)
	}
	return params{"inline_keyboard": rows}
}

// write runs a method that takes text. If Telegram refuses, it mends what it can and tries again.
func (b *Bot) write(ctx context.Context, method string, p params, post chat.Post, result any) error {
	// With a preview, Telegram would fetch an address that the model wrote, with whatever it put in it.
	p["text"], p["parse_mode"], p["link_preview_options"] = markup(post.Text), tele.ModeHTML, params{"is_disabled": true}
	if len(post.Buttons) > 0 {
		p["reply_markup"] = keyboard(post.Buttons)
	}
	for {
		err := b.call(ctx, method, p, result)
		switch r := refused(err); {
		case r.Code != http.StatusBadRequest:
			return err
		case strings.Contains(r.Description, "message is not modified"):
			return nil
		case r.Parameters.MovedTo != 0 && p["chat_id"] != r.Parameters.MovedTo: // the group has become a supergroup
			p["chat_id"] = r.Parameters.MovedTo
		case (strings.Contains(r.Description, "thread not found") || strings.Contains(r.Description, "TOPIC_")) && p["message_thread_id"] != nil: // deleted or closed
			delete(p, "reply_parameters") // a reply would go to the topic again
			delete(p, "message_thread_id")
		case p["parse_mode"] != nil:
			p["text"] = post.Text.String()
			delete(p, "parse_mode")
		default:
			return err
		}
	}
}

// Send posts a message.
func (b *Bot) Send(ctx context.Context, to core.Address, post chat.Post) (string, error) {
	p := place(to)
	if post.Quiet {
		p["disable_notification"] = true
	}
	if post.ReplyTo != "" {
		p["reply_parameters"] = params{"message_id": json.Number(post.ReplyTo), "allow_sending_without_reply": true}
	}
	var sent struct {
		ID int `json:"message_id"`
	}
	err := b.write(ctx, "sendMessage", p, post, &sent)
	return strconv.Itoa(sent.ID), err
}

// Edit replaces a message's text and buttons.
func (b *Bot) Edit(ctx context.Context, at core.Address, ref string, post chat.Post) error {
	return b.write(ctx, "editMessageText", params{"chat_id": json.Number(at.Chat), "message_id": json.Number(ref)}, post, nil)
}

// Draft shows text for 30 seconds.
func (b *Bot) Draft(ctx context.Context, to core.Address, id int64, text rich.Text) error {
	p := place(to)
	p["draft_id"], p["text"], p["parse_mode"] = id, markup(text), tele.ModeHTML
	return b.call(ctx, "sendMessageDraft", p, nil)
}

// Typing shows the typing status.
func (b *Bot) Typing(ctx context.Context, to core.Address) error {
	p := place(to)
	p["action"] = tele.Typing
	return b.call(ctx, "sendChatAction", p, nil)
}

// Pressed ends a button's spinner.
func (b *Bot) Pressed(ctx context.Context, press, notice string) error {
	return b.call(ctx, "answerCallbackQuery", params{"callback_query_id": press, "text": notice}, nil)
}

// SetButtons replaces a message's buttons.
func (b *Bot) SetButtons(ctx context.Context, at core.Address, ref string, buttons []chat.Button) error {
	return b.call(ctx, "editMessageReplyMarkup", params{"chat_id": json.Number(at.Chat), "message_id": json.Number(ref), "reply_markup": keyboard(buttons)}, nil)
}

// SetMenu sets the list behind the Menu button.
func (b *Bot) SetMenu(ctx context.Context, in string, commands []chat.Button) error {
	var list []tele.Command
	for _, c := range commands {
		list = append(list, tele.Command{Text: strings.TrimPrefix(c.Line, "/"), Description: c.Label})
	}
	p := params{"commands": list}
	if in != "" {
		p["scope"] = params{"type": tele.CommandScopeChat, "chat_id": json.Number(in)}
	}
	return b.call(ctx, "setMyCommands", p, nil)
}

// Download reads a file that came with a message.
func (b *Bot) Download(ctx context.Context, id string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fileTime)
	defer cancel()
	body, err := b.client(ctx).File(&tele.File{FileID: id})
	if err != nil {
		return nil, b.explain(err)
	}
	defer body.Close()
	content, err := io.ReadAll(io.LimitReader(body, b.Rules().MaxDownload+1))
	return content, b.explain(err)
}

// Upload sends a file as a document, so that it arrives unchanged.
func (b *Bot) Upload(ctx context.Context, to core.Address, name string, content io.Reader) error {
	return b.upload(ctx, to, name, &tele.Document{File: tele.FromReader(content), FileName: name})
}

// SendVoice sends a voice note.
func (b *Bot) SendVoice(ctx context.Context, to core.Address, audio []byte) error {
	named := tele.Document{File: tele.FromReader(bytes.NewReader(audio)), FileName: "voice.ogg"} // a Voice has no way to name its file
	return b.upload(ctx, to, named.FileName, &tele.Voice{File: *named.MediaFile()})
}

func (b *Bot) upload(ctx context.Context, to core.Address, name string, file tele.Sendable) (err error) {
	ctx, cancel := context.WithTimeout(ctx, fileTime)
	defer cancel()
	defer func() { // telebot reads the answer's fields without looking whether they are there
		if recover() != nil {
			err = fmt.Errorf("the answer to the upload of %s is not the Bot API's", name)
		}
	}()
	id, _ := strconv.ParseInt(to.Chat, 10, 64) // Telegram refuses what is not a chat
	thread, _ := strconv.Atoi(to.Thread)
	_, err = b.client(ctx).Send(tele.ChatID(id), file, &tele.SendOptions{ThreadID: thread})
	return b.explain(err)
}

// markup writes text in the HTML that Telegram takes.
func markup(text rich.Text) string {
	var out strings.Builder
	escape, quoting := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;"), false
	for _, s := range text {
		quote := s.Style&rich.Quote != 0
		if quote && !quoting {
			out.WriteString("<blockquote>")
		} else if quoting && !quote {
			out.WriteString("</blockquote>")
		}
		quoting = quote
		out.WriteString(tagged(s, escape.Replace(s.Text)))
	}
	if quoting {
		out.WriteString("</blockquote>")
	}
	return out.String()
}

func tagged(s rich.Span, text string) string {
	switch {
	case s.Style&rich.Block != 0 && s.Language != "":
		return `<pre><code class="language-` + html.EscapeString(s.Language) + `">` + text + "</code></pre>"
	case s.Style&rich.Block != 0:
		return "<pre>" + text + "</pre>"
	case s.Style&rich.Code != 0:
		return "<code>" + text + "</code>"
	case s.Link != "":
		text = `<a href="` + html.EscapeString(s.Link) + `">` + text + "</a>"
	}
	for i, style := range []rich.Style{rich.Bold, rich.Italic, rich.Struck} {
		if s.Style&style != 0 {
			text = fmt.Sprintf("<%c>%s</%[1]c>", "bis"[i], text)
		}
	}
	return text
}
