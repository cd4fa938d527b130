package slacktest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Message is one in a channel. The Text of the bot's is what people see, and of a person's what Slack would send.
type Message struct {
	Channel, Thread, TS, User, Text string

	File    *File
	Shared  string // the text of a message that it forwards
	FromApp bool
	Buttons []Button
	Links   []string
	Edits   int

	blocks, summary string
}

// Button is one under a message.
type Button struct{ Label, Value string }

// Sent returns the bot's messages in a channel and its threads.
func (s *Server) Sent(channel string) (sent []Message) {
	defer s.lock()()
	for _, m := range s.channels[channel] {
		if m.User == Bot {
			sent = append(sent, *m)
		}
	}
	return sent
}

func (s *Server) find(channel, ts string) *Message {
	if i := slices.IndexFunc(s.channels[channel], func(m *Message) bool { return m.TS == ts }); i >= 0 {
		return s.channels[channel][i]
	}
	return nil
}

// add posts a message, and tells the app, which hears of its own too.
func (s *Server) add(m *Message) {
	m.TS = s.stamp()
	s.channels[m.Channel] = append(s.channels[m.Channel], m)
	kinds := []string{"message"}
	if m.Channel[0] != 'D' && strings.Contains(m.Text, "<@"+Bot+">") {
		kinds = append(kinds, "app_mention")
	}
	for _, kind := range kinds {
		event := s.wire(m)
		event["type"], event["channel"] = kind, m.Channel
		s.announce(event)
	}
}

// wire is a message as history has it, which names no channel.
func (s *Server) wire(m *Message) object {
	w := object{"type": "message", "user": m.User, "text": cmp.Or(m.summary, m.Text), "ts": m.TS}
	if m.User == Bot || m.FromApp {
		w["bot_id"] = "B1"
	}
	if m.blocks != "" {
		w["blocks"] = json.RawMessage(m.blocks)
	}
	if m.File != nil {
		w["subtype"], w["files"] = "file_share", []object{m.File.wire()}
	}
	if m.Shared != "" {
		w["attachments"] = []object{{"is_share": true, "is_msg_unfurl": true, "author_name": "Ann", "text": m.Shared}}
	}
	if parent := s.find(m.Channel, m.Thread); parent != nil {
		w["thread_ts"], w["parent_user_id"] = parent.TS, parent.User
	}
	for _, reply := range s.channels[m.Channel] {
		if reply.Thread == m.TS {
			w["thread_ts"], w["latest_reply"] = m.TS, reply.TS
		}
	}
	return w
}

func (s *Server) post(p url.Values) (object, string) {
	m := &Message{Channel: p.Get("channel"), Thread: p.Get("thread_ts"), User: Bot}
	if code := cmp.Or(s.checkChannel(m.Channel), s.compose(m, p, 40_000)); code != "" {
		return nil, code
	} else if parent := s.find(m.Channel, m.Thread); m.Thread != "" && (parent == nil || parent.Thread != "") {
		return nil, "cannot_reply_to_message"
	}
	if (p.Get("unfurl_links") != "false" || p.Get("unfurl_media") != "false") && m.linked() {
		s.breaches = append(s.breaches, "unfurled: "+m.Text)
	}
	s.add(m)
	return object{"channel": m.Channel, "ts": m.TS, "message": s.wire(m)}, ""
}

func (m *Message) linked() bool { return len(m.Links) > 0 || strings.Contains(m.Text+m.summary, "://") }

func (s *Server) postEphemeral(p url.Values) (object, string) {
	if p.Get("user") == "" {
		return nil, "invalid_arguments"
	}
	return object{"message_ts": s.stamp()}, cmp.Or(s.checkChannel(p.Get("channel")), s.compose(&Message{}, p, 4000))
}

// update takes the worst case that the reference leaves open: that the links of an edit are unfurled.
func (s *Server) update(p url.Values) (object, string) {
	m := s.find(p.Get("channel"), p.Get("ts"))
	if m == nil || m.User != Bot {
		return nil, "message_not_found"
	}
	changed := Message{Channel: m.Channel, Thread: m.Thread, TS: m.TS, User: Bot, Edits: m.Edits + 1}
	if code := s.compose(&changed, p, 4000); code != "" {
		return nil, code
	} else if changed.linked() {
		s.breaches = append(s.breaches, "unfurled: "+changed.Text)
	}
	s.change(m, changed)
	return object{"ts": m.TS}, ""
}

func (s *Server) change(m *Message, to Message) {
	previous := s.wire(m)
	*m = to
	s.announce(object{"type": "message", "subtype": "message_changed", "channel": m.Channel, "ts": s.stamp(), "message": s.wire(m), "previous_message": previous})
}

func (s *Server) delete(p url.Values) (object, string) {
	m := s.find(p.Get("channel"), p.Get("ts"))
	if m == nil || m.User != Bot {
		return nil, "message_not_found"
	}
	s.channels[m.Channel] = slices.DeleteFunc(s.channels[m.Channel], func(other *Message) bool { return other == m })
	return object{}, ""
}

// compose fills in what people would see of a call, or returns why it is refused.
func (s *Server) compose(m *Message, p url.Values, maxText int) string {
	m.summary, m.blocks = p.Get("text"), p.Get("blocks")
	if strings.Contains(m.summary, "<") || p.Get("parse") == "full" || p.Has("link_names") {
		s.breaches = append(s.breaches, "may ping: "+m.summary)
	}
	var blocks []node
	switch {
	case utf8.RuneCountInString(m.summary) > maxText:
		return "msg_too_long"
	case m.blocks == "" && m.summary == "":
		return "no_text"
	case m.blocks == "":
		m.Text = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(m.summary)
		return ""
	case json.Unmarshal([]byte(m.blocks), &blocks) != nil:
		return "invalid_blocks_format"
	case len(blocks) > 50 || !m.lay("", blocks):
		return "invalid_blocks"
	case utf8.RuneCountInString(m.Text) > 12_000:
		return "msg_blocks_too_long"
	}
	m.Text = strings.TrimPrefix(m.Text, "\n")
	return ""
}

type node struct {
	Type, URL, Value string
	ID               string `json:"action_id"`
	Text             any
	Style            map[string]bool
	Elements         []node
}

// lay reads blocks into a message, and reports whether they are valid. It knows no element that mentions anybody.
func (m *Message) lay(parent string, nodes []node) bool {
	allowed := cmp.Or(map[string]string{
		"": "rich_text actions", "actions": "button", "rich_text": "rich_text_section rich_text_quote rich_text_preformatted",
	}[parent], "text link")
	ids := map[string]bool{}
	for _, n := range nodes {
		text, _ := n.Text.(string)
		valid := slices.Contains(strings.Fields(allowed), n.Type)
		for style := range maps.Keys(n.Style) {
			valid = valid && slices.Contains([]string{"bold", "italic", "strike", "code"}, style)
		}
		switch n.Type {
		case "text":
			m.Text, valid = m.Text+text, valid && text != ""
		case "link":
			m.Text, m.Links, valid = m.Text+cmp.Or(text, n.URL), append(m.Links, n.URL), valid && n.URL != ""
		case "button":
			label, _ := n.Text.(object)
			text, _ = label["text"].(string)
			valid = valid && label["type"] == "plain_text" && text != "" && utf8.RuneCountInString(text) <= 75 && len(n.Value) <= 2000 && !ids[n.ID] && len(nodes) <= 25
			m.Buttons, ids[n.ID] = append(m.Buttons, Button{text, n.Value}), true
		default:
			if parent == "rich_text" {
				m.Text += "\n"
			}
			valid = valid && m.lay(n.Type, n.Elements)
		}
		if !valid {
			return false
		}
	}
	return len(nodes) > 0
}

// paged gives fewer items than were asked for, as Slack may.
func paged(name string, items []object, p url.Values) object {
	const size = 50
	start, _ := strconv.Atoi(p.Get("cursor"))
	end, next := min(start+size, len(items)), ""
	if end < len(items) {
		next = strconv.Itoa(end)
	}
	return object{name: items[min(start, end):end], "has_more": next != "", "response_metadata": object{"next_cursor": next}}
}

func (s *Server) conversations(p url.Values) (object, string) {
	var joined []object
	for _, id := range slices.Sorted(maps.Keys(s.channels)) {
		if kind := map[bool]string{true: "im", false: "public_channel"}[id[0] == 'D']; slices.Contains(strings.Split(cmp.Or(p.Get("types"), "public_channel"), ","), kind) {
			joined = append(joined, object{"id": id})
		}
	}
	return paged("channels", joined, p), ""
}

// within returns the messages of a thread, or with none of the channel itself, that are in a call's range.
func (s *Server) within(p url.Values, thread string) (found []object) {
	oldest, latest := p.Get("oldest"), cmp.Or(p.Get("latest"), "9")
	for _, m := range s.channels[p.Get("channel")] {
		between := m.TS > oldest && m.TS < latest || p.Get("inclusive") == "true" && (m.TS == oldest || m.TS == latest)
		if m.Thread == thread && between || m.TS == thread { // a thread's first message always comes
			found = append(found, s.wire(m))
		}
	}
	return found
}

func (s *Server) history(p url.Values) (object, string) {
	found := s.within(p, "")
	slices.Reverse(found)
	return paged("messages", found, p), s.checkChannel(p.Get("channel"))
}

func (s *Server) replies(p url.Values) (object, string) {
	if s.find(p.Get("channel"), p.Get("ts")) == nil {
		return nil, "thread_not_found"
	}
	return paged("messages", s.within(p, p.Get("ts")), p), ""
}
