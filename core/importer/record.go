package importer

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// record is an entry of a transcript as any of the products writes it.
type record struct {
	Role      string
	Content   content
	Timestamp stamp
	CreatedAt stamp `json:"created_at"`
	// Conversation parts a chat's messages further.
	Conversation string

	// nanobot opens a file with its chat's name, numbers its summaries, and marks what no person typed.
	Type        string `json:"_type"`
	Key         string
	Cursor      *int
	SessionKey  string `json:"session_key"`
	Hidden      any    `json:"_hidden_history"`
	Automatic   any    `json:"_automation_turn"`
	Scheduled   any    `json:"_cron_turn"`
	Interrupted any    `json:"_recovery_interrupted"`
	Injected    any    `json:"injected_event"`

	// OpenClaw wraps a message in an event.
	Message    *record
	Provenance struct{ Kind string }
	Sender     struct {
		SenderID      string
		SenderIsOwner bool
	} `json:"__openclaw"`

	// OrcBot mixes all chats with its own steps.
	Metadata struct {
		Role, Source, ChatType              string
		ChannelID, ChatID, SourceID, UserID label
	}
}

// content is a text, or the text among some blocks.
type content string

func (c *content) UnmarshalJSON(raw []byte) error {
	if raw[0] != '[' {
		return json.Unmarshal(raw, (*string)(c))
	}
	var blocks []struct{ Type, Text string }
	err := json.Unmarshal(raw, &blocks)
	for _, block := range blocks {
		if block.Type == "text" {
			*c += content(block.Text + "\n")
		}
	}
	return err
}

// stamp is a time in ISO 8601, or in seconds or milliseconds since 1970.
type stamp string

func (s *stamp) UnmarshalJSON(raw []byte) error { return (*label)(s).UnmarshalJSON(raw) }

// in returns the time, or zero. One that names no zone is in the given one.
func (s stamp) in(zone *time.Location) time.Time {
	if n, err := strconv.ParseFloat(string(s), 64); err == nil && n > 0 && n < 1e14 {
		if n < 1e11 {
			n *= 1000
		}
		return time.UnixMilli(int64(n))
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(string(s), " ", "T", 1), zone); err == nil {
			return at
		}
	}
	return time.Time{}
}

// orcBotWrapping matches what OrcBot puts around a message. Quotations and the reading of attachments follow the closing mark.
var orcBotWrapping = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^\w+ message from .*?: "(.*?)"(?:$| \[| \(Files: )|^(?:User \(.*?\)|Assistant sent .*?): (.*)`)
})

// openClawEnvelope matches the sender that an older OpenClaw names only in the text, though all private chats share one conversation.
var openClawEnvelope = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\[\w+ (?:[^\]\n]* id:([^\s\]]+)|(\+\d{7,}))|^Conversation info[^{]*\{[^}]*?"sender_id": *"([^"]+)"`)
})

// unwrap leaves the role and the bare words in the record, and returns the chat that it names, if any.
func (m *record) unwrap() (chat string) {
	switch meta := m.Metadata; {
	case m.Message != nil:
		at := m.Timestamp
		*m = *m.Message
		if from := openClawEnvelope().FindStringSubmatch(string(m.Content)); from != nil && m.Role == "user" {
			m.Sender.SenderID = cmp.Or(m.Sender.SenderID, from[1]+from[2]+from[3])
		}
		if m.Timestamp = cmp.Or(at, m.Timestamp); m.Sender.SenderID != "" && !m.Sender.SenderIsOwner {
			chat = "sender:" + m.Sender.SenderID
		}
	case m.Cursor != nil:
		m.Role, m.Conversation, chat = "assistant", "summaries", cmp.Or(m.SessionKey, "cli")
	case meta.Role != "":
		m.Role, chat = meta.Role, meta.Source+":"+meta.ChatType+":"+string(cmp.Or(meta.ChannelID, meta.ChatID, meta.SourceID, meta.UserID))
		if parts := orcBotWrapping().FindStringSubmatch(string(m.Content)); parts != nil {
			m.Content = content(parts[1] + parts[2])
		}
	}
	text := string(m.Content)
	if before, rest, found := strings.Cut(text, "[Runtime Context"); found { // nanobot's
		_, after, _ := strings.Cut(rest, "[/Runtime Context]")
		text = before + after
	}
	m.Content = content(strings.TrimSpace(text))
	return chat
}

// machineMade reports whether the program wrote a message, under the user's role or the assistant's.
func (m *record) machineMade() bool {
	openings := []string{
		"[CONTEXT COMPACTION", "[CONTEXT SUMMARY", "[SYSTEM", "[System", "[IMPORTANT:", "[RAW]", "[cron:", "[Scheduled Task]", "[Subagent",
		"[OpenClaw heartbeat", "Read HEARTBEAT.md", "System: [", "HEARTBEAT_OK", "NO_REPLY",
	}
	return slices.ContainsFunc([]any{m.Hidden, m.Automatic, m.Scheduled, m.Interrupted, m.Injected}, func(mark any) bool { return mark != nil && mark != false }) ||
		m.Provenance.Kind != "" && m.Provenance.Kind != "external_user" ||
		slices.ContainsFunc(openings, func(opening string) bool { return strings.HasPrefix(string(m.Content), opening) })
}
