package core

import (
	"errors"

	"hone/data"
)

// What goes on at each address: its session, and whether the owner is there.

// SessionAt returns the session that goes on at an address.
func (a *AgentCore) SessionAt(at Address) (string, error) { return sessionAt(a.DB.Store, at) }

func sessionAt(s data.Store, at Address) (string, error) {
	session, err := data.One[string](s, `SELECT coalesce((SELECT session FROM chats WHERE channel = ? AND chat = ? AND thread = ?), ?)`, at.Channel, at.Chat, at.Thread, at.String())
	agent, agentErr := agentAt(s, at, true)
	return data.SessionWith(agent, session), errors.Join(err, agentErr)
}

// SetSessionAt changes the session at an address, and with it the agent, as /resume and /agent do. An empty one is new, as for /new.
func (a *AgentCore) SetSessionAt(at Address, session string) error {
	if session == "" {
		session = newSession()
	}
	return a.DB.Write(func(s data.Store) error {
		return errors.Join(noteChat(s, at, session, 0), chooseAgent(s, at, data.AgentOf(session)))
	})
}

// noteChat stores the session at an address, and the owner's latest turn there.
func noteChat(s data.Store, at Address, session string, ownersTurn int64) error {
	return s.Exec(`INSERT INTO chats VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET session = excluded.session, owner = max(owner, excluded.owner)`,
		at.Channel, at.Chat, at.Thread, session, ownersTurn)
}

// OwnerAddress returns the private chat in which the owner last wrote, or the zero Address.
func (a *AgentCore) OwnerAddress() (Address, error) { return ownerAddress(a.DB.Store) }

func ownerAddress(s data.Store) (Address, error) {
	found, err := data.All(s, func(at *Address) []any { return []any{&at.Channel, &at.Chat, &at.Thread} },
		`SELECT channel, chat, thread FROM chats WHERE owner > 0 ORDER BY owner DESC LIMIT 1`)
	return append(found, Address{})[0], err
}

// NoteOwnerAt records that the owner is using a private chat, for what is not a message, such as a command.
func NoteOwnerAt(s data.Store, at Address) error {
	session, err := sessionAt(s, at)
	latest, latestErr := data.One[int64](s, `SELECT coalesce(max(id), 1) FROM turns`)
	return errors.Join(err, latestErr, s.Exec(`UPDATE chats SET owner = 0 WHERE owner > 0`), noteChat(s, at, session, latest))
}

// OwnerChat is OwnerAddress, unless the owner has since written somewhere else, such as in the REPL.
func (a *AgentCore) OwnerChat() (Address, error) {
	moved, err := data.One[bool](a.DB.Store, `SELECT true FROM turns t JOIN messages m ON m.id = t.request
		WHERE t.id > (SELECT max(owner) FROM chats WHERE owner > 0) AND (+t.scope = '' OR +t.scope GLOB '/*') AND m.origin = 'user' LIMIT 1`)
	if moved || err != nil {
		return Address{}, err
	}
	return a.OwnerAddress()
}
