package telegramtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"
)

// Message is one that the bot sent, as it stands now.
type Message struct {
	ID, Chat, Topic, ReplyTo int64
	Text                     string // as a person reads it
	Source                   string // as it was sent
	HTML                     bool
	Previews                 bool // Telegram would fetch its first link
	Buttons                  []Button
	File                     *File
	Edits                    int
	At                       time.Time // when it was accepted
}

// Button is one of an inline keyboard.
type Button struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

// Sent returns the bot's messages to a chat, or with 0 to all, in order.
func (s *Server) Sent(chat int64) (messages []Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.sent {
		if chat == 0 || m.Chat == chat {
			messages = append(messages, *m)
		}
	}
	return messages
}

type chat struct {
	id, lastID int64
	messages   map[int64]object
	topics     map[int64]bool
	pace       bucket
}

// open returns a chat, which a bot can write to only once a person has.
func (s *Server) open(id int64) *chat {
	if s.chats[id] == nil {
		s.chats[id] = &chat{id: id, lastID: 1000, messages: map[int64]object{}, topics: map[int64]bool{0: true}}
	}
	return s.chats[id]
}

func (c *chat) nextID() int64 { c.lastID++; return c.lastID }

func (c *chat) object() object {
	if c.id < 0 {
		return object{"id": c.id, "type": "supergroup", "title": fmt.Sprint("Group", -c.id)}
	}
	return object{"id": c.id, "type": "private"}
}

// bucket holds the moment at which all that was sent is paid for.
type bucket struct{ paid time.Time }

// owes says how much too soon a message comes, when one may go every so often, after a burst.
func (b *bucket) owes(every time.Duration, burst int) time.Duration {
	return max(time.Until(b.paid), 0) - time.Duration(burst-1)*every
}

func (b *bucket) take(every time.Duration) {
	b.paid = time.Now().Add(max(time.Until(b.paid), 0) + every)
}

// pace allows a message a second in a chat, 20 a minute in a group, and 30 a second
// in all. Telegram allows "short bursts" beyond that; here they are 5 in a chat and 40
// in all. It does not say whether edits and drafts count; here they do.
func (s *Server) pace(c *chat) *Fault {
	every := s.second
	if c.id < 0 {
		every *= 3
	}
	if early := max(c.pace.owes(every, 5), s.overall.owes(s.second/30, 40)); early > 0 {
		return Flood(int(math.Ceil(float64(early) / float64(s.second))))
	}
	c.pace.take(every)
	s.overall.take(s.second / 30)
	return nil
}

// Flood tells the bot to wait.
func Flood(seconds int) *Fault {
	return &Fault{Status: http.StatusTooManyRequests, Description: fmt.Sprint("Too Many Requests: retry after ", seconds), RetryAfter: seconds}
}

func (s *Server) inChat(call Call) (any, *Fault) {
	c := s.chats[call.Chat()]
	switch {
	case c == nil:
		return nil, badRequest("chat not found")
	case !c.topics[call.number("message_thread_id")]:
		return nil, badRequest("message thread not found")
	case call.Method == "sendChatAction" && !slices.Contains([]string{"typing", "upload_document"}, call.Params["action"]):
		return nil, badRequest("wrong parameter action in request")
	case call.Method == "sendChatAction":
		return true, nil
	}
	m, fault := readMessage(call)
	if fault = cmp.Or(fault, s.pace(c)); fault != nil {
		return nil, fault
	}
	switch call.Method {
	case "sendMessageDraft":
		if c.id < 0 || call.number("draft_id") == 0 {
			return nil, badRequest("TEXTDRAFT_PEER_INVALID")
		}
		return true, nil
	case "editMessageText", "editMessageReplyMarkup":
		return s.edit(c, call, m)
	}
	var reply struct {
		ID     int64 `json:"message_id"`
		Anyway bool  `json:"allow_sending_without_reply"`
	}
	if json.Unmarshal([]byte(cmp.Or(call.Params["reply_parameters"], "{}")), &reply) != nil || reply.ID != 0 && c.messages[reply.ID] == nil && !reply.Anyway {
		return nil, badRequest("message to be replied not found")
	}
	m.ID, m.Chat, m.Topic, m.ReplyTo, m.At = c.nextID(), c.id, call.number("message_thread_id"), reply.ID, time.Now()
	s.sent = append(s.sent, &m)
	return c.keep(m), nil
}

func (c *chat) keep(m Message) object {
	message := object{"message_id": m.ID, "date": m.At.Unix(), "chat": c.object(), "from": bot(), "text": m.Text}
	if m.Topic != 0 {
		message["message_thread_id"], message["is_topic_message"] = m.Topic, true
	}
	if m.File != nil {
		message[m.File.Kind] = object{"file_id": "sent"}
	}
	c.messages[m.ID] = message
	return message
}

func (s *Server) edit(c *chat, call Call, to Message) (any, *Fault) {
	i := slices.IndexFunc(s.sent, func(m *Message) bool { return m.Chat == c.id && m.ID == call.number("message_id") })
	if i < 0 {
		return nil, badRequest("message to edit not found")
	}
	m := s.sent[i]
	if call.Method == "editMessageReplyMarkup" {
		to.Text, to.Source, to.HTML, to.Previews = m.Text, m.Source, m.HTML, m.Previews
	}
	if to.Source == m.Source && slices.Equal(to.Buttons, m.Buttons) {
		return nil, badRequest("message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message")
	}
	m.Text, m.Source, m.HTML, m.Previews, m.Buttons, m.Edits = to.Text, to.Source, to.HTML, to.Previews, to.Buttons, m.Edits+1
	return c.keep(*m), nil
}

func readMessage(call Call) (m Message, fault *Fault) {
	var previews struct {
		Off bool `json:"is_disabled"`
	}
	_ = json.Unmarshal([]byte(call.Params["link_preview_options"]), &previews) // without it they are on
	m = Message{Source: call.Params["text"], HTML: call.Params["parse_mode"] == "HTML", File: call.file, Previews: !previews.Off && call.file == nil}
	limit := 4096
	if m.File != nil {
		if m.Source, limit = call.Params["caption"], 1024; len(m.File.Data) == 0 {
			return m, badRequest("file must be non-empty")
		} else if len(m.File.Data) > 50<<20 {
			return m, &Fault{Status: http.StatusRequestEntityTooLarge, Description: "Request Entity Too Large"}
		} else if m.File.Kind == "voice" && !bytes.Contains(m.File.Data, []byte("OpusHead")) { // Hone sends neither MP3 nor M4A
			m.File.Kind = "document"
		}
	}
	if m.Text, fault = parse(m.Source, call.Params["parse_mode"]); fault != nil {
		return m, fault
	}
	if m.Text == "" && (call.Method == "sendMessage" || call.Method == "editMessageText") {
		return m, badRequest("message text is empty")
	} else if units(m.Text) > limit {
		return m, badRequest("message is too long")
	}
	var markup struct {
		Rows [][]Button `json:"inline_keyboard"`
	}
	if json.Unmarshal([]byte(cmp.Or(call.Params["reply_markup"], "{}")), &markup) != nil {
		return m, badRequest("can't parse reply keyboard markup JSON object")
	}
	m.Buttons = slices.Concat(markup.Rows...)
	if slices.ContainsFunc(m.Buttons, func(b Button) bool { return b.Text == "" || b.Data == "" || len(b.Data) > 64 }) {
		return m, badRequest("BUTTON_DATA_INVALID")
	}
	return m, nil
}
