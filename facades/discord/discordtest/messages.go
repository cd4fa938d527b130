package discordtest

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"
)

const (
	suppressEmbeds, suppressNotifications = 1 << 2, 1 << 12

	// MaxUpload is the largest file that a bot may send.
	MaxUpload = 10 << 20
)

// Message is one of the bot's, as people see it.
type Message struct {
	ID, Channel, ReplyTo string
	Content, Text        string // as sent, and as shown
	Buttons              []Button
	File                 *File
	Edits                int
	// MayPing says that a mention would notify, and Previews that Discord would fetch a link.
	MayPing, Previews, Quiet bool

	nonce string
}

// Button is one under a message.
type Button struct {
	Type, Style int
	Label       string
	ID          string `json:"custom_id"`
	Disabled    bool
}

// draft is the body of a request that writes a message.
type draft struct {
	Content    *string
	Flags      int
	Nonce      string
	Enforce    bool `json:"enforce_nonce"`
	Components *[]struct {
		Type       int
		Components []Button
	}
	Mentions *struct {
		Parse, Users, Roles []string
		Replied             bool `json:"replied_user"`
	} `json:"allowed_mentions"`
	Reference struct {
		ID string `json:"message_id"`
	} `json:"message_reference"`
	Attachments []struct{ Filename string }
}

// length counts in the stricter of the ways that "characters" can be read.
func length(text string) int { return len(utf16.Encode([]rune(text))) }

// Sent returns the bot's messages in a channel.
func (s *Server) Sent(channel string) (all []Message) {
	s.locked(func() {
		for _, m := range s.sent {
			if m.Channel == channel {
				all = append(all, *m)
			}
		}
	})
	return all
}

func read(r *http.Request) (d draft, file *File, refused *refusal) {
	body := io.Reader(r.Body)
	if part, header, err := r.FormFile("files[0]"); err == nil {
		defer part.Close()
		file, body = &File{Name: header.Filename}, strings.NewReader(r.FormValue("payload_json"))
		if file.Data, _ = io.ReadAll(part); len(file.Data) > MaxUpload {
			return d, nil, &refusal{http.StatusRequestEntityTooLarge, 40005, "Request entity too large"}
		}
	} else if r.Header.Get("Content-Type") != "application/json" {
		return d, nil, invalid("the Content-Type")
	}
	if err := json.NewDecoder(body).Decode(&d); err != nil {
		return d, nil, invalid("%v", err)
	}
	if file != nil && len(d.Attachments) > 0 {
		file.Name = d.Attachments[0].Filename
	}
	return d, file, nil
}

// apply changes a message, unless the result would break a limit.
func (d draft) apply(m *Message) *refusal {
	changed := *m
	if d.Content != nil {
		changed.Content = strings.TrimSpace(*d.Content)
		changed.Text, _ = Render(changed.Content)
		changed.Previews = d.Flags&suppressEmbeds == 0
		changed.MayPing = d.Mentions == nil || len(d.Mentions.Parse)+len(d.Mentions.Users)+len(d.Mentions.Roles) > 0 || d.Mentions.Replied
	}
	if d.Components != nil {
		changed.Buttons = nil
		for i, row := range *d.Components {
			for _, b := range row.Components {
				taken := slices.ContainsFunc(changed.Buttons, func(other Button) bool { return other.ID == b.ID })
				if i >= 5 || row.Type != 1 || len(row.Components) > 5 || b.Type != 2 || b.Style < 1 || b.Style > 4 || length(b.Label) > 80 || b.ID == "" || length(b.ID) > 100 || taken {
					return invalid("the button %+v", b)
				}
				changed.Buttons = append(changed.Buttons, b)
			}
		}
	}
	switch {
	case length(changed.Content) > 2000:
		return invalid("content of %d characters", length(changed.Content))
	case changed.Content == "" && changed.File == nil && changed.Buttons == nil:
		return &refusal{http.StatusBadRequest, 50006, "Cannot send an empty message"}
	}
	*m = changed
	return nil
}

func (s *Server) create(r *http.Request) (any, *refusal) {
	channel := r.PathValue("channel")
	d, file, refused := read(r)
	switch {
	case refused != nil:
		return nil, refused
	case !isPrivate(channel) && !slices.Contains([]string{General, Thread, PrivateThread}, channel):
		return nil, &refusal{http.StatusNotFound, 10003, "Unknown Channel"}
	case len(d.Nonce) > 25 || d.Flags&^(suppressEmbeds|suppressNotifications) != 0:
		return nil, invalid("the nonce or the flags")
	}
	if i := slices.IndexFunc(s.sent, func(m *Message) bool { return m.nonce == d.Nonce }); d.Enforce && d.Nonce != "" && i >= 0 {
		return s.find(s.sent[i].Channel, s.sent[i].ID), nil
	}
	m := &Message{Channel: channel, ReplyTo: d.Reference.ID, File: file, Quiet: d.Flags&suppressNotifications != 0, nonce: d.Nonce}
	if refused := d.apply(m); refused != nil {
		return nil, refused
	}
	stored := s.store(channel, BotID, m.Content)
	m.ID, s.sent = stored["id"].(string), append(s.sent, m)
	s.announce("MESSAGE_CREATE", stored)
	return stored, nil
}

func (s *Server) edit(r *http.Request) (any, *refusal) {
	stored := s.find(r.PathValue("channel"), r.PathValue("id"))
	i := slices.IndexFunc(s.sent, func(m *Message) bool { return m.ID == r.PathValue("id") })
	d, _, refused := read(r)
	switch {
	case stored == nil || i < 0:
		return nil, &refusal{http.StatusNotFound, 10008, "Unknown Message"}
	case refused == nil:
		refused = d.apply(s.sent[i])
	}
	s.sent[i].Edits++
	stored["content"] = s.sent[i].Content
	return stored, refused
}
