package data

import (
	"crypto/sha256"
	"errors"
	"time"
)

// Role says what an account may do.
type Role string

// The roles. All of the owner's accounts are one person.
const (
	Stranger Role = "stranger"
	Guest    Role = "guest"
	Owner    Role = "owner"
)

// The newest so many are kept.
const (
	keptStrangers = 1000
	keptPosts     = 20_000
)

// Account is a person in a messenger, or a group. In a group that is a Guest, every member may speak to Hone.
type Account struct {
	Channel string `json:"channel"`
	ID      string `json:"id"`
	Name    string `json:"name"` // as they call themselves, so it proves nothing
	Role    Role   `json:"role"`
	Chat    string `json:"chat"`
	Group   bool   `json:"group"`
	// Configured says that a setting names this owner.
	Configured bool      `json:"configured"`
	Since      time.Time `json:"since"`
	// Guessed is when the account's wrong pairing codes will all have been forgiven.
	Guessed time.Time `json:"-"`
}

// Handle is how commands name the account.
func (a Account) Handle() string { return a.Channel + ":" + a.ID }

// Admitted reports whether the account is the owner's or a guest's.
func (a Account) Admitted() bool { return a.Role == Owner || a.Role == Guest }

// Scope is whose memory and history the account's chat has.
func (a Account) Scope() Scope {
	if a.Role == Owner && !a.Group {
		return Scope{}
	}
	return Scope{Person: a.Channel + "_" + a.ID}
}

func (s Store) accounts(where string, args ...any) ([]Account, error) {
	return All(s, func(a *Account) []any {
		return []any{&a.Channel, &a.ID, &a.Name, &a.Role, &a.Chat, &a.Group, &a.Configured, Millis(&a.Since), Millis(&a.Guessed)}
	}, `SELECT channel, id, name, role, chat, is_group, configured, since, guessed FROM accounts WHERE `+where, args...)
}

// Accounts returns the owner's, then the guests, then the latest strangers.
func (s Store) Accounts() ([]Account, error) {
	return s.accounts(`true ORDER BY role <> 'owner', role, since DESC`)
}

// Account returns one account. It has no Role if it was never seen.
func (s Store) Account(channel, id string) (Account, error) {
	return first(s.accounts(`channel = ? AND id = ?`, channel, id))
}

// AccountAt is Account for whoever is at the other end of a chat.
func (s Store) AccountAt(channel, chat string) (Account, error) {
	return first(s.accounts(`channel = ? AND chat = ?`, channel, chat))
}

// SaveAccount stores an account.
func (s Store) SaveAccount(a Account) error {
	return errors.Join(
		s.Exec(`INSERT OR REPLACE INTO accounts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			a.Channel, a.ID, a.Name, a.Role, a.Chat, a.Group, a.Configured, a.Since.UnixMilli(), max(a.Guessed.UnixMilli(), 0)),
		s.Exec(`DELETE FROM accounts WHERE role = 'stranger' AND NOT is_group
			AND since < (SELECT since FROM accounts WHERE role = 'stranger' ORDER BY since DESC LIMIT 1 OFFSET ?)`, keptStrangers))
}

func codeHash(code string) []byte {
	sum := sha256.Sum256([]byte(code))
	return sum[:]
}

// SaveCode stores the hash of a pairing code.
func (s Store) SaveCode(code string, role Role, expires time.Time) error {
	return s.Exec(`INSERT INTO pairing_codes VALUES (?, ?, ?)`, codeHash(code), role, expires.UnixMilli())
}

// SpendCode uses a pairing code up. It returns no role for one that is wrong or has expired.
func (s Store) SpendCode(code string, now time.Time) (Role, error) {
	role, err := One[Role](s, `SELECT role FROM pairing_codes WHERE hash = ? AND expires > ?`, codeHash(code), now.UnixMilli())
	return role, errors.Join(err, s.Exec(`DELETE FROM pairing_codes WHERE hash = ? OR expires <= ?`, codeHash(code), now.UnixMilli()))
}

// VoidCodes ends the pairing codes that are not yet used.
func (s Store) VoidCodes() error { return s.Exec(`DELETE FROM pairing_codes`) }

// SavePost notes what one of Hone's messages means. Nil forgets it.
func (s Store) SavePost(channel, chat, ref string, meaning any) error {
	if meaning == nil {
		return s.Exec(`DELETE FROM posts WHERE channel = ? AND chat = ? AND ref = ?`, channel, chat, ref)
	}
	id, err := s.Insert(`INSERT OR REPLACE INTO posts (channel, chat, ref, meaning) VALUES (?, ?, ?, ?)`, channel, chat, ref, JSON(meaning))
	return errors.Join(err, s.Exec(`DELETE FROM posts WHERE id <= ?`, id-keptPosts))
}

// Post reads what SavePost noted.
func (s Store) Post(channel, chat, ref string, meaning any) (found bool, err error) {
	return s.Row([]any{JSON(meaning)}, `SELECT meaning FROM posts WHERE channel = ? AND chat = ? AND ref = ?`, channel, chat, ref)
}
