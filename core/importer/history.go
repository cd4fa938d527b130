package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"hone/core"
	"hone/data"
	"hone/data/search"
)

// transcript is the state of reading the history.
type transcript struct {
	*run
	batch []data.Message
	held  int
	stop  context.CancelCauseFunc // ends the reading when Hone cannot store

	chat    string
	written time.Time // the time of messages that have none
	// unheard says why the last request was left out. The answers to it go with it.
	unheard string
	index   map[string]string // OpenClaw's chats, by the names of their files
}

func (r *run) importHistory(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t := &transcript{run: r, stop: stop}
	for _, s := range r.product.history {
		for _, name := range r.find(s.pattern) {
			t.chat, t.written, t.unheard = t.chatOf(name), r.modified(name), ""
			r.broken(name, r.records(ctx, name, s, t.read))
		}
	}
	for _, name := range r.find(r.product.journals...) {
		for _, s := range r.statements(name, false) {
			t.add(data.Message{Session: "journal", Role: "assistant", Time: s.date, Text: s.String()}, r.nthKey("journal", s.text))
		}
	}
	return cmp.Or(context.Cause(ctx), t.flush())
}

// chatOf names the chat in a file of lines, from what PicoClaw or OpenClaw keeps beside it, or else from its name.
func (t *transcript) chatOf(name string) string {
	stem := strings.TrimSuffix(name, ".jsonl")
	var meta struct {
		Key   string
		Scope struct {
			Channel string
			Values  struct{ Chat, Sender string }
		}
	}
	if text, err := t.text(stem + ".meta.json"); err == nil && !t.broken(stem+".meta.json", json.Unmarshal([]byte(text), &meta)) {
		if scope := meta.Scope; scope.Channel != "" && !strings.HasPrefix(meta.Key, "agent:cron") && meta.Key != "heartbeat" {
			return scope.Channel + ":" + cmp.Or(scope.Values.Chat, scope.Values.Sender, "shared")
		}
	}
	if t.index == nil && stem != name {
		t.index = map[string]string{}
		var chats map[string]struct{ SessionID string }
		text, _ := t.text(path.Join(path.Dir(name), "sessions.json"))
		_ = json.Unmarshal([]byte(text), &chats) // without it, the owner is asked whose the chats are
		for chat, entry := range chats {
			t.index[entry.SessionID] = chat
		}
	}
	named := strings.ReplaceAll(path.Base(stem), "_", ":")
	if !strings.Contains(named, ":") && named != "heartbeat" {
		named = "file:" + named
	}
	return cmp.Or(meta.Key, t.index[path.Base(stem)], named)
}

func (t *transcript) read(chat string, raw []byte) error {
	var m record
	if err := json.Unmarshal(raw, &m); err != nil {
		return err
	}
	if m.Type == "metadata" {
		t.chat = cmp.Or(m.Key, t.chat)
	}
	if chat != "" && chat != t.chat {
		t.chat, t.unheard = chat, ""
	}
	wrapped := m.Message != nil
	chat = cmp.Or(m.unwrap(), t.chat)
	why := t.whyNotMine(chat)
	if wrapped { // the owner's own words in a group stay out too
		why, chat = cmp.Or(t.whyNotMine(t.chat), why), t.chat
	}
	if why == "" && m.machineMade() {
		why = "no person wrote them, or they answer such a message"
	}
	if m.Role == "user" || m.Metadata.Role != "" || m.Cursor != nil {
		t.unheard = why
	}
	switch why = cmp.Or(why, t.unheard); {
	case m.Role != "user" && m.Role != "assistant":
		if m.Content != "" {
			t.leave("tool results and the program's own steps", "they are nobody's words")
		}
	case m.Content == "":
	case why != "":
		t.leave("messages", why)
	default:
		at := cmp.Or(m.Timestamp, m.CreatedAt)
		session := cmp.Or(m.Conversation, nameOf(chat))
		key := t.key("message", session, string(at), m.Role, string(m.Content))
		if at == "" {
			key = t.nthKey("message", session, m.Role, string(m.Content))
		}
		if at.in(time.Local).IsZero() && !t.taken[key] {
			t.changed("messages", "they have no time that can be read, and are dated by their file")
		}
		t.add(data.Message{Session: session, Role: m.Role, Time: cmp.Or(at.in(time.Local), t.written), Text: string(m.Content)}, key)
	}
	return nil
}

// partsOf splits a chat's name, without the words that do not tell one chat from another.
func partsOf(chat string) []string {
	parts := strings.Split(strings.ToLower(chat), ":")
	if len(parts) > 2 && parts[0] == "agent" {
		parts = parts[2:]
	}
	return append(parts[:1], slices.DeleteFunc(parts[1:], func(part string) bool { return part == "" || part == "direct" || part == "dm" || part == "private" })...)
}

func nameOf(chat string) string { return strings.Join(partsOf(chat), ":") }

// whyNotMine says why a chat is not the owner's alone, or is "". A chat on a messenger is someone else's until it is known to be theirs.
func (r *run) whyNotMine(chat string) string {
	parts, name := partsOf(chat), nameOf(chat)
	has := func(words string) bool { return len(search.Shared(strings.Fields(words), parts)) > 0 }
	switch {
	case has("cron heartbeat dream subagent hook webhook tool system") || strings.HasPrefix(chat, "agent:cron"):
		return "they are from runs that nobody typed"
	case has("group supergroup channel room forum") || strings.Contains(name, ":-") || strings.Contains(name, "@g.us"):
		return "they are from groups"
	case slices.Contains(strings.Fields("cli tui desktop acp web webui webchat websocket dashboard explicit pico gateway-chat main"), parts[0]),
		!strings.Contains(strings.TrimPrefix(chat, "agent:main:"), ":"), // a name that the owner chose
		slices.ContainsFunc(r.settings.me, func(pattern string) bool {
			matched, _ := path.Match(strings.ToLower(pattern), name) // a bad pattern matches nothing
			return matched
		}):
		return ""
	}
	return fmt.Sprintf("they are from the chat %[1]s; if that is you, add --me %[1]s", name)
}

func (t *transcript) add(m data.Message, key int64) {
	if t.known(&t.Messages, key) {
		return
	}
	if len(m.Text) > core.MaxMessage {
		t.leave("messages", fmt.Sprintf("they are over the limit of %d KiB", core.MaxMessage>>10))
		return
	}
	if clean := t.redact(m.Text); clean != m.Text {
		m.Text = clean
		t.changed("messages", "a key in them is redacted")
	}
	m.Session, m.Origin, m.ExternalID = t.Product+":"+search.Clip(strings.Join(words(m.Session), "-"), 40), data.FromImport, fmt.Sprintf("%016x", uint64(key))
	t.take(&t.Messages.Imported, key)
	if t.batch, t.held = append(t.batch, m), t.held+len(m.Text); len(t.batch) == batchSize || t.held > batchBytes {
		if err := t.flush(); err != nil {
			t.stop(err)
		}
	}
}

func (t *transcript) flush() error {
	batch := t.batch
	t.batch, t.held = nil, 0
	return t.commit(func(s data.Store) error {
		_, err := s.AddMessages("import", batch...)
		return errors.Join(err, t.agent.EmbedSoon(s, 0))
	})
}
