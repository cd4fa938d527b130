package data

import (
	"errors"
	"strings"
	"time"
)

const keptMailThreads = 10_000

// MailCursor is how far a mailbox has been read. Its Validity is 0 if it never was.
type MailCursor struct {
	Validity, UID uint32
	// What arrived before Floor is old. Latest is when the last mail that was read arrived.
	Floor, Latest time.Time
}

// MailCursor returns a mailbox's cursor.
func (s Store) MailCursor(mailbox string) (c MailCursor, err error) {
	_, err = s.Row([]any{&c.Validity, &c.UID, Millis(&c.Floor), Millis(&c.Latest)},
		`SELECT validity, uid, floor, latest FROM mailboxes WHERE name = ?`, mailbox)
	return c, err
}

// SaveMailCursor stores a mailbox's cursor.
func (s Store) SaveMailCursor(mailbox string, c MailCursor) error {
	return s.Exec(`INSERT OR REPLACE INTO mailboxes VALUES (?, ?, ?, ?, ?)`, mailbox, c.Validity, c.UID, c.Floor.UnixMilli(), c.Latest.UnixMilli())
}

// MailThread is what a reply needs to join a thread.
type MailThread struct {
	Subject    string
	References []string // ending with the mail to reply to
}

// MailThread returns what SaveMailThread stored, in any scope.
func (s Store) MailThread(key string) (t MailThread, err error) {
	var refs string
	_, err = s.Row([]any{&t.Subject, &refs}, `SELECT title, refs FROM mail_threads WHERE key = ?`, []byte(key))
	t.References = strings.Fields(refs)
	return t, err
}

// SaveMailThread stores a thread. It is erased along with its session.
func (s Store) SaveMailThread(key, session string, t MailThread) error {
	id, err := s.Insert(`INSERT OR REPLACE INTO mail_threads (key, scope, session, title, refs) VALUES (?, ?, ?, ?, ?)`,
		[]byte(key), s.scope, session, t.Subject, append([]byte{}, strings.Join(t.References, " ")...))
	return errors.Join(err, s.Exec(`DELETE FROM mail_threads WHERE id <= ?`, id-keptMailThreads))
}
