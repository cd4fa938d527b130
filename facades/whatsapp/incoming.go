package whatsapp

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"hone/core"
	"hone/data"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

type contact struct {
	Phone   string `json:"wa_id"`
	User    string `json:"user_id"`
	Profile struct{ Name string }
}

type media struct {
	ID, Caption, Filename string
	Type                  string `json:"mime_type"`
	Voice                 bool
}

type message struct {
	ID, Type, Timestamp string
	// From is a phone number. Meta may leave it out for a person with a user name, who then has only an id.
	From    string
	User    string `json:"from_user_id"`
	Group   string `json:"group_id"`
	Context struct {
		ID        string
		Forwarded bool
		Often     bool `json:"frequently_forwarded"`
	}

	Text                   struct{ Body string }
	Image, Audio, Document *media
	Interactive            struct {
		Button struct{ ID string } `json:"button_reply"`
	}
	Reaction struct {
		To    string `json:"message_id"`
		Emoji string
	}
	Location struct {
		Latitude, Longitude float64
		Name, Address       string
	}
	Contacts []struct {
		Name struct {
			Whole string `json:"formatted_name"`
		}
		Phones []struct{ Phone string }
	}
}

// hear opens the sender's window, and takes their message.
func (n *Number) hear(m message, contacts []contact, take func(chat.Incoming) error) error {
	from := cmp.Or(m.From, m.User)
	if from == "" || m.Group != "" || m.Type == "system" || m.Type == "request_welcome" {
		return nil
	}
	in := chat.Incoming{At: core.Address{Channel: Name, Chat: from}, Key: m.ID, Ref: m.ID, From: from, Name: "someone", Written: n.Agent.Now()}
	if seconds, err := strconv.ParseInt(m.Timestamp, 10, 64); err == nil {
		in.Written = time.Unix(seconds, 0)
	}
	for _, c := range contacts {
		if c.Phone == from || c.User == from {
			in.Name = cmp.Or(c.Profile.Name, in.Name)
		}
	}
	n.taking.Lock() // Meta posts in parallel
	defer n.taking.Unlock()
	if err := n.open(in); err != nil {
		return err
	}
	switch m.Type {
	case "button": // of the template, which has done its job
		return nil
	case "reaction":
		return n.react(in, m, take)
	}
	m.fill(&in)
	return take(in)
}

func (m message) fill(in *chat.Incoming) {
	if m.Context.Forwarded || m.Context.Often {
		in.Forwarded = "someone" // WhatsApp does not say who
	}
	switch file := cmp.Or(m.Image, m.Audio, m.Document); {
	case m.Interactive.Button.ID != "":
		in.Press, in.Ref, in.Text = m.ID, m.Context.ID, m.Interactive.Button.ID
		return
	case m.Type == "text":
		in.Text = strings.ReplaceAll(m.Text.Body, "`"+rich.Apart, "`")
	case file != nil:
		kind, _, _ := strings.Cut(file.Type, ";")
		_, format, _ := strings.Cut(kind, "/")
		name := cmp.Or(file.Filename, m.Type+"."+strings.Replace(format, "mpeg", "mp3", 1))
		in.Text, in.Files = file.Caption, []chat.File{{ID: file.ID, Name: name, Type: kind, Spoken: file.Voice && in.Forwarded == ""}}
	case m.Type == "location":
		at := m.Location
		in.Text = strings.TrimSpace(fmt.Sprintf("A place: latitude %.5f, longitude %.5f\n%s\n%s", at.Latitude, at.Longitude, at.Name, at.Address))
	case m.Type == "contacts":
		for _, c := range m.Contacts {
			in.Text += "A contact: " + c.Name.Whole
			for _, p := range c.Phones {
				in.Text += ", " + p.Phone
			}
			in.Text += "\n"
		}
	default:
		in.Unreadable = cmp.Or(map[string]string{"video": "videos", "sticker": "stickers"}[m.Type], "that kind of message")
	}
	if m.Context.ID != "" { // its text does not come with it
		in.Quoted = &chat.Quote{Ref: m.Context.ID}
	}
}

// react remembers the emoji, as WhatsApp does not say which one a person has replaced or taken away.
func (n *Number) react(in chat.Incoming, m message, take func(chat.Incoming) error) error {
	var before struct {
		Emoji string
		At    time.Time
	}
	key := "reaction " + in.From + " " + m.Reaction.To
	if _, err := n.Agent.DB.Kept(Name, key, &before); err != nil || in.Written.Before(before.At) { // or else it is posted late
		return err
	}
	in.Ref, in.Reaction = m.Reaction.To, &chat.Reaction{Before: []string{before.Emoji}, After: []string{m.Reaction.Emoji}}
	if err := take(in); err != nil {
		return err
	}
	before.Emoji, before.At = m.Reaction.Emoji, in.Written
	return n.Agent.DB.Write(func(s data.Store) error { return s.Keep(Name, key, before, n.Agent.Now(), keptFor) })
}
