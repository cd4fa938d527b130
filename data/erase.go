package data

import (
	"encoding/json"
	"errors"
)

// EachMessage visits every message of the scope, oldest first, a page at a time.
func (s Store) EachMessage(visit func(Message)) error {
	for after := int64(0); ; {
		page, err := All(s, (*Message).fields, `SELECT `+messageColumns+` FROM messages m WHERE m.id > ? AND +m.scope = ? ORDER BY m.id LIMIT 500`, after, s.scope)
		if len(page) == 0 {
			return err
		}
		for _, m := range page {
			visit(m)
		}
		after = page[len(page)-1].ID
	}
}

// TurnsRecalling returns the turns whose prompt held a text.
func (s Store) TurnsRecalling(text string) ([]int64, error) {
	quoted, _ := json.Marshal(text) // a string always has a JSON form
	return Column[int64](s, `SELECT id FROM turns WHERE scope = ? AND instr(why, ?)`, s.scope, string(quoted))
}

// TurnsIn returns the turns of a session, those that joined another included.
func (s Store) TurnsIn(session string) ([]int64, error) {
	return Column[int64](s, `SELECT t.id FROM turns t JOIN messages m ON m.id = t.request WHERE m.session = ? AND m.scope = ?`, session, s.scope)
}

// Rewrite stores new texts for some messages, and drops the summaries that were made of the old ones.
func (s Store) Rewrite(messages []Message) (err error) {
	var ids []int64
	for _, m := range messages {
		ids, err = append(ids, m.ID), errors.Join(err,
			s.Exec(`UPDATE messages SET text = ?, material = ? WHERE id = ? AND scope = ?`, m.Text, m.Material, m.ID, s.scope),
			s.Exec(`DELETE FROM summaries WHERE session = ? AND through >= ?`, m.Session, m.ID))
	}
	if len(ids) == 0 {
		return nil
	}
	return errors.Join(err, s.Reindex(ids))
}

// DropDerived deletes what was computed from some turns, and ends the proposals that rest on them.
func (s Store) DropDerived(turns []int64) error {
	const listed = ` IN (SELECT value FROM json_each(?1))`
	const citing = `EXISTS (SELECT 1 FROM json_each(proposals.turns) cited WHERE cited.value` + listed + `)`
	return errors.Join(
		s.Exec(`UPDATE turns SET gist = '' WHERE id`+listed, JSON(turns)),
		s.Exec(`UPDATE turns SET why = json_remove(why, '$.recalled.context')
			WHERE id >= (SELECT min(value) FROM json_each(?1)) AND scope = ?2 AND instr(why, '"context":') AND json_valid(why)`, JSON(turns), s.scope),
		s.Exec(`UPDATE tool_calls SET result = '' WHERE tool = 'search_memory' AND turn IN (SELECT id FROM turns WHERE id >= (SELECT min(value) FROM json_each(?1)) AND scope = ?2)`, JSON(turns), s.scope),
		s.Exec(`UPDATE proposals SET state = iif(state IN ('drafting', 'live'), 'stale', state), proof = '', draft = iif(state = 'approved', draft, '') WHERE `+citing, JSON(turns)),
		s.Exec(`DELETE FROM embeddings`)) // a cache whose keys are hashes, so no row can be traced to its text
}

// DeleteSession deletes a session with its turns and their undelivered replies, and returns how many messages it had. What they cost stays on record.
func (s Store) DeleteSession(session string, turns []int64) (int, error) {
	const listed = ` IN (SELECT value FROM json_each(?))`
	messages, err := Column[int64](s, `SELECT id FROM messages WHERE session = ? AND scope = ?`, session, s.scope)
	if len(messages) == 0 {
		return 0, err
	}
	source, _ := json.Marshal("session " + session) // as recall cites it
	return len(messages), errors.Join(
		s.Exec(`DELETE FROM tool_calls WHERE turn`+listed, JSON(turns)),
		s.Exec(`DELETE FROM tasks WHERE kind GLOB 'send *' AND `+turnIn("payload")+listed, JSON(turns)),
		s.Exec(`DELETE FROM kept WHERE `+turnIn("value")+listed, JSON(turns)),
		s.Exec(`UPDATE turns SET why = json_remove(why, '$.recalled') WHERE scope = ? AND instr(why, ?) AND json_valid(why)`, s.scope, string(source)),
		s.Exec(`UPDATE calls SET turn = NULL, error = '' WHERE turn`+listed, JSON(turns)),
		s.Exec(`DELETE FROM turns WHERE id`+listed, JSON(turns)),
		s.Exec(`DELETE FROM summaries WHERE session = ?`, session),
		s.Exec(`DELETE FROM mail_threads WHERE session = ?`, session),
		s.Exec(`DELETE FROM messages WHERE session = ?`, session),
		s.Exec(`DELETE FROM sessions WHERE id = ?`, session))
}
