package data

// MemoryMode is the mode of a turn that asked to remember or forget, and that no model answered.
const MemoryMode = "memory"

// Summary stands in the prompt for the start of a long session.
type Summary struct {
	Through int64  `json:"-"` // the last message that it covers
	Origin  Origin `json:"origin"`
	Text    string `json:"text"`
}

// Summary returns a session's summary, or the zero Summary.
func (s Store) Summary(session string) (v Summary, err error) {
	_, err = s.Row([]any{&v.Through, &v.Origin, &v.Text},
		`SELECT through, origin, text FROM summaries WHERE session = ? AND scope = ?`, session, s.scope)
	return v, err
}

// SaveSummary stores a summary, and drops what it covers from the session's later prompts.
func (s Store) SaveSummary(session string, v Summary) error {
	if err := s.Exec(`REPLACE INTO summaries VALUES (?, ?, ?, ?, ?)`, session, s.scope, v.Through, v.Origin, v.Text); err != nil {
		return err
	}
	return s.Exec(`UPDATE sessions SET window_start = max(window_start, ?) WHERE id = ? AND scope = ?`, v.Through+1, session, s.scope)
}

// Exchanges returns a session's finished exchanges after a message.
func (s Store) Exchanges(session string, after int64) ([]Message, error) {
	return All(s, (*Message).fields, `SELECT `+messageColumns+` FROM messages m LEFT JOIN turns t ON t.id = m.turn
		WHERE m.session = ? AND m.scope = ? AND m.id > ? AND (m.turn IS NULL OR t.state = 'answered') ORDER BY m.turn, m.id`, session, s.scope, after)
}

// SessionOf returns the session of a message of any scope, or "" if it is gone.
func (s Store) SessionOf(message int64) (session string, scope Scope, err error) {
	_, err = s.Row([]any{&session, &scope}, `SELECT session, scope FROM messages WHERE id = ?`, message)
	return session, scope, err
}

// FirstMessage returns the id of the message that began a session, or 0 if there is no such session.
func (s Store) FirstMessage(session string) (int64, error) {
	return One[int64](s, `SELECT id FROM messages WHERE session = ? AND scope = ? ORDER BY id LIMIT 1`, session, s.scope)
}

// SkipReflection marks every turn of the scope as read.
func (s Store) SkipReflection() error {
	return s.Exec(`UPDATE turns SET reflected = 1 WHERE reflected = 0 AND scope = ?`, s.scope)
}
