package whatsapptest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"golang.org/x/time/rate"
)

const pairLimit, outsideWindow = 131056, 131047

// Message is one that has reached a person.
type Message struct {
	ID, To, Type string
	Body, Text   string // as sent, and as shown; of a template, its name
	Buttons      []Button
	File         *File
}

// Button is a reply button.
type Button struct{ ID, Title string }

type medium struct{ ID, Filename string }

type draft struct {
	Product             string `json:"messaging_product"`
	To, Recipient, Type string
	Status              string
	Read                string `json:"message_id"`

	Text struct {
		Body    string
		Preview bool `json:"preview_url"`
	}
	Interactive struct {
		Type   string
		Body   struct{ Text string }
		Action struct {
			Buttons []struct {
				Type  string
				Reply Button
			}
		}
	}
	Template struct {
		Name     string
		Language struct{ Code string }
	}
	Document, Image, Audio, Video medium
}

// within counts in the stricter of the ways that "characters" can be read.
func within(text string, limit int) bool {
	return strings.TrimSpace(text) != "" && len(utf16.Encode([]rune(text))) <= limit
}

// Sent returns what has reached a person.
func (s *Server) Sent(to string) (all []Message) {
	s.locked(func() { all = slices.DeleteFunc(slices.Clone(s.sent), func(m Message) bool { return m.To != to }) })
	return all
}

// Read lists the messages that were marked as read.
func (s *Server) Read() (ids []string) {
	s.locked(func() { ids = slices.Clone(s.read) })
	return ids
}

// FailNext has the next message accepted, and then reported failed with a code.
func (s *Server) FailNext(code int) { s.locked(func() { s.failNext = code }) }

// WithholdStatuses has no status come for any further message.
func (s *Server) WithholdStatuses() { s.locked(func() { s.withheld = true }) }

// Shut ends a person's window.
func (s *Server) Shut(person string) { s.locked(func() { delete(s.heard, person) }) }

func (s *Server) send(r *http.Request) (object, *refusal) {
	var d draft
	if err := json.NewDecoder(r.Body).Decode(&d); err != nil || d.Product != "whatsapp" || r.Header.Get("Content-Type") != "application/json" {
		return nil, invalid("the body is no message: %v", err)
	}
	if d.Status == "read" && strings.HasPrefix(d.Read, incoming) {
		s.read = append(s.read, d.Read)
		return object{"success": true}, nil
	}
	m, refused := s.compose(d)
	if refused != nil {
		return nil, refused
	}
	if s.pairs[m.To] == nil {
		s.pairs[m.To] = rate.NewLimiter(rate.Every(6*s.second), 45)
	}
	if !s.pairs[m.To].Allow() {
		return nil, &refusal{pairLimit, "Too many messages to this recipient"}
	}
	m.ID = s.newID("wamid.out")
	failure := s.failNext
	if s.failNext = 0; m.Type != "template" && time.Since(s.heard[m.To]) > 24*time.Hour {
		failure = outsideWindow
	}
	status := object{"id": m.ID, "status": "sent", "recipient_id": m.To}
	if failure != 0 {
		status["status"], status["errors"] = "failed", []object{refusal{failure, "It failed after it was accepted"}.object()}
	} else {
		s.sent = append(s.sent, m)
	}
	if !s.withheld {
		s.notify(NumberID, object{"statuses": []object{status}})
	}
	return object{"messaging_product": "whatsapp", "messages": []object{{"id": m.ID}}}, nil
}

var phone, userID = regexp.MustCompile(`^\+\d+$`), regexp.MustCompile(`^[A-Z]{2}\.\w+$`)

func (s *Server) compose(d draft) (Message, *refusal) {
	m := Message{To: cmp.Or(strings.TrimPrefix(d.To, "+"), d.Recipient), Type: d.Type}
	valid := false
	switch d.Type {
	case "text":
		m.Body, valid = d.Text.Body, within(d.Text.Body, 4096) && !d.Text.Preview
	case "interactive":
		buttons := d.Interactive.Action.Buttons
		m.Body, valid = d.Interactive.Body.Text, d.Interactive.Type == "button" && within(d.Interactive.Body.Text, 1024) && len(buttons) > 0 && len(buttons) <= 3
		for _, b := range buttons {
			taken := slices.ContainsFunc(m.Buttons, func(other Button) bool { return other.ID == b.Reply.ID || other.Title == b.Reply.Title })
			valid = valid && b.Type == "reply" && within(b.Reply.ID, 256) && within(b.Reply.Title, 20) && !taken
			m.Buttons = append(m.Buttons, b.Reply)
		}
	case "template":
		m.Body, valid = d.Template.Name, d.Template.Name == Template && d.Template.Language.Code == "en_GB"
	default:
		sent := cmp.Or(d.Document, d.Image, d.Audio, d.Video)
		f := s.media[sent.ID]
		f.Name, m.File, valid = sent.Filename, &f, slices.Contains(mediaTypes[d.Type], f.Type)
	}
	if !valid || !phone.MatchString(d.To) && !userID.MatchString(d.Recipient) {
		return m, invalid("the message %+v", d)
	}
	m.Text = Render(m.Body)
	return m, nil
}

// Meta documents the marks, and not their grammar. Here a style needs its marks on one line, at the edges of words.
var (
	literal = regexp.MustCompile("(?s)```(.+?)\n?```|`([^`\n]+)`|(https?://\\S+)")
	styles  = regexp.MustCompile(`(^|[^\pL\pN])(?:\*([^\s*](?:[^\n*]*[^\s*])?)\*|_([^\s_](?:[^\n_]*[^\s_])?)_|~([^\s~](?:[^\n~]*[^\s~])?)~)($|[^\pL\pN])`)
	quote   = regexp.MustCompile(`(?m)^> `)
)

// Render returns a message's body as people see it.
func Render(body string) string {
	var kept []string
	body = literal.ReplaceAllStringFunc(body, func(found string) string {
		kept = append(kept, literal.ReplaceAllString(found, "$1$2$3"))
		return "\x00"
	})
	for body = quote.ReplaceAllString(body, ""); styles.MatchString(body); {
		body = styles.ReplaceAllString(body, "$1$2$3$4$5")
	}
	for _, text := range kept {
		body = strings.Replace(body, "\x00", text, 1)
	}
	return body
}
