package data

import (
	"cmp"
	"fmt"
	"time"

	"hone/data/search"
)

// Origin says where a text came from. Only the user's own words can support a fact.
type Origin string

// The origins of text.
const (
	FromUser     Origin = "user"
	FromPipe     Origin = "pipe"
	FromOutside  Origin = "outside"  // an answer written with text from a pipe, page, file or tool in the prompt
	FromSchedule Origin = "schedule" // the user asked for it or approved it, but is not saying it now
	FromModel    Origin = "model"
	FromImport   Origin = "import"
	FromClient   Origin = "client" // a chat client relayed it, and may have written it itself
)

// Outside reports whether a text may hold the words of someone other than the owner and the model.
func (o Origin) Outside() bool { return o != FromUser && o != FromModel && o != FromSchedule }

// Message is one entry of the transcript.
type Message struct {
	ID         int64       `json:"-"`
	Slot       search.Slot `json:"-"`
	ExternalID string      `json:"-"`
	Session    string      `json:"-"`
	Turn       int64       `json:"turn,omitempty"`
	Time       time.Time   `json:"time"`
	Role       string      `json:"role"` // user or assistant
	Name       string      `json:"name,omitempty"`
	Origin     Origin      `json:"origin"`
	Text       string      `json:"text"`
	Material   string      `json:"material,omitempty"`
}

const messageColumns = `m.id, m.slot, coalesce(m.external_id, ''), m.session, coalesce(m.turn, 0), m.time, m.role, m.name, m.origin, m.text, m.material`

func (m *Message) fields() []any {
	return []any{&m.ID, &m.Slot, &m.ExternalID, &m.Session, &m.Turn, Millis(&m.Time), &m.Role, &m.Name, &m.Origin, &m.Text, &m.Material}
}

// AddMessage stores and indexes a message, and starts its session if that is new.
func (s Store) AddMessage(facade string, m Message) (int64, error) {
	ids, err := s.AddMessages(facade, m)
	if err != nil {
		return 0, err
	}
	return ids[0], nil
}

// AddMessages is AddMessage for many. It skips imported messages that are
// already there, and returns the ids of the others.
func (s Store) AddMessages(facade string, messages ...Message) (ids []int64, err error) {
	var added []Entry
	for _, m := range messages {
		entry, err := s.insertMessage(facade, m)
		if err != nil {
			return nil, err
		}
		if entry.ID != 0 {
			added, ids = append(added, entry), append(ids, entry.ID)
		}
	}
	return ids, MessageIndex.Add(s, added...)
}

func (m Message) keys() []string { return search.Keys(m.Name + " " + m.Text) }

// tells reports whether a message may be recalled unasked.
func (m Message) tells() bool {
	return m.Origin == FromImport || m.Origin == FromUser && len(search.Statements(m.Text)) > 0 && search.Read(m.Text, true).Kind != search.FollowUp
}

// insertMessage gives a message the place after its session's last one, or else begins an episode.
func (s Store) insertMessage(facade string, m Message) (Entry, error) {
	if err := s.touchSession(facade, m); err != nil {
		return Entry{}, err
	}
	last, err := One[search.Slot](s, `SELECT iif(time / ?2 = ?3 / ?2, slot, 0) FROM messages WHERE session = ?1 ORDER BY id DESC LIMIT 1`,
		m.Session, episodeSpan.Milliseconds(), m.Time.UnixMilli())
	if err != nil {
		return Entry{}, err
	}
	episode, position := last.Episode(), last.Position()+1
	if last == 0 || position == search.Positions {
		episode, position = 0, 0
	}
	entry := Entry{Keys: m.keys()}
	traits := search.SlotAt(0, position) | search.Traits(m.Text, len(entry.Keys), m.tells())
	entry.ID, err = s.Insert(`INSERT INTO messages (scope, session, turn, external_id, time, episode, traits, role, name, origin, text, material)
		VALUES (?, ?, nullif(?, 0), nullif(?, ''), ?, nullif(?, 0), ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		s.scope, m.Session, m.Turn, m.ExternalID, m.Time.UnixMilli(), episode, traits, m.Role, m.Name, m.Origin, m.Text, m.Material)
	entry.Slot = search.SlotAt(cmp.Or(episode, entry.ID), 0) | traits
	return entry, err
}

// touchSession starts or updates a message's session, unless that is another scope's.
func (s Store) touchSession(facade string, m Message) error {
	result, err := s.q.Exec(`INSERT INTO sessions (id, scope, facade, updated) VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET updated = max(updated, excluded.updated) WHERE scope = excluded.scope`, m.Session, s.scope, facade, m.Time.UnixMilli())
	if err != nil {
		return s.explain(err)
	}
	if touched, err := result.RowsAffected(); touched == 0 {
		return cmp.Or(err, fmt.Errorf("session %q %w; start a new one", m.Session, ErrNotFound))
	}
	return nil
}

// Messages returns the messages with the given ids, in that order.
func (s Store) Messages(ids []int64) ([]Message, error) {
	return All(s, (*Message).fields, `SELECT `+messageColumns+` FROM json_each(?) j JOIN messages m ON m.id = j.value WHERE m.scope = ? ORDER BY j.key`, JSON(ids), s.scope)
}

// Transcript returns a whole session, in the order of its turns.
func (s Store) Transcript(session string) ([]Message, error) {
	return All(s, (*Message).fields, `SELECT `+messageColumns+` FROM messages m WHERE m.session = ? AND m.scope = ? ORDER BY m.turn, m.id`, session, s.scope)
}

// Window returns the finished exchanges of a session that the model still sees.
func (s Store) Window(session string) ([]Message, error) {
	return All(s, (*Message).fields, `SELECT `+messageColumns+` FROM messages m LEFT JOIN turns t ON t.id = m.turn
		WHERE m.session = ?1 AND m.scope = ?2 AND m.id >= (SELECT window_start FROM sessions WHERE id = ?1) AND (m.turn IS NULL OR t.state = 'answered')
		ORDER BY m.turn, m.id`, session, s.scope)
}

// MoveWindow drops the messages before start from a session's later prompts.
func (s Store) MoveWindow(session string, start int64) error {
	return s.Exec(`UPDATE sessions SET window_start = ? WHERE id = ? AND scope = ?`, start, session, s.scope)
}

// Typed returns the latest messages that the user typed, oldest first.
func (s Store) Typed(limit int) ([]string, error) {
	return Column[string](s, `SELECT text FROM (SELECT m.id, m.text FROM turns t JOIN messages m ON m.id = t.request
		WHERE m.origin = 'user' AND t.scope = ? ORDER BY t.id DESC LIMIT ?) ORDER BY id`, s.scope, limit)
}

// Session describes one conversation.
type Session struct {
	ID       string    `json:"id"`
	Facade   string    `json:"facade"`
	Updated  time.Time `json:"updated"`
	Messages int       `json:"messages"`
	Title    string    `json:"title"` // how it began
}

// Sessions returns the latest sessions, newest first.
func (s Store) Sessions(limit int) ([]Session, error) {
	return All(s, func(v *Session) []any { return []any{&v.ID, &v.Facade, Millis(&v.Updated), &v.Messages, &v.Title} },
		`SELECT id, facade, updated, (SELECT count(*) FROM messages WHERE session = s.id),
			(SELECT substr(text, 1, 200) FROM messages WHERE session = s.id ORDER BY id LIMIT 1)
		FROM (SELECT * FROM sessions WHERE scope = ? ORDER BY updated DESC LIMIT ?) s ORDER BY updated DESC`, s.scope, limit)
}
