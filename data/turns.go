package data

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Outcome says whether an answer did its job. It never comes from the model's own opinion.
type Outcome int

// The outcomes of a turn.
const (
	Unknown Outcome = iota // silence is not success
	Helped
	Failed
)

// Source says where an outcome came from.
type Source string

// The sources of an outcome. A rating outranks the others.
const (
	ByRating     Source = "rating"
	ByCorrection Source = "correction"
	ByRetry      Source = "retry"
	ByTools      Source = "tools"
)

// TurnState says how far a turn got.
type TurnState string

// The states of a turn. One whose process was killed stays TurnAccepted.
const (
	TurnAccepted TurnState = "accepted"
	TurnAnswered TurnState = "answered"
	TurnJoined   TurnState = "joined" // its message steered another turn
	TurnStopped  TurnState = "stopped"
	TurnErrored  TurnState = "errored"
)

// Turn is one request and what came of it.
type Turn struct {
	ID       int64
	Scope    Scope
	Session  string
	Time     time.Time
	Origin   Origin
	Speaker  string // in a group
	Input    string
	Material string
	Output   string
	// OutputOrigin says what the answer was written from.
	OutputOrigin Origin

	State        TurnState
	Error        string
	Mode         string
	Skill        string
	SkillVersion int
	RouteScore   float64
	Why          string
	Model        string
	InputTokens  int
	OutputTokens int
	Millis       int64

	Outcome  Outcome
	Reason   string
	JudgedBy Source
	Reaction int // a reflection.Reaction
	Outage   bool
	Gist     string
	Proposal int64
}

// turns reads turns of the store's scope, which is parameter 1. A bare parameter in a LIMIT, or beside a
// column that a partial index compares, makes SQLite compile the statement anew each time; hence +? and ? + 0.
func (s Store) turns(where string, args ...any) ([]Turn, error) {
	return All(s, func(t *Turn) []any {
		return []any{
			&t.ID, &t.Scope, &t.Session, Millis(&t.Time), &t.Origin, &t.Speaker, &t.Input, &t.Material, &t.Output, &t.OutputOrigin,
			&t.State, &t.Error, &t.Mode, &t.Skill, &t.SkillVersion, &t.RouteScore, &t.Why,
			&t.Model, &t.InputTokens, &t.OutputTokens, &t.Millis, &t.Outcome, &t.Reason, &t.JudgedBy, &t.Reaction, &t.Outage, &t.Gist, &t.Proposal,
		}
	}, `SELECT t.id, t.scope, q.session, q.time, q.origin, q.name, q.text, q.material, coalesce(a.text, ''), coalesce(a.origin, ''),
			t.state, t.error, t.mode, t.skill, t.skill_version, t.route_score, t.why,
			t.model, t.input_tokens, t.output_tokens, t.ms, t.outcome, t.reason, t.judged_by, t.reaction, t.outage, t.gist, coalesce(t.proposal, 0)
		FROM turns t JOIN messages q ON q.id = t.request LEFT JOIN messages a ON a.id = t.reply WHERE t.scope = +? AND `+where, append([]any{s.scope}, args...)...)
}

// Accept stores a request as a new turn of the store's scope, and sets t.ID.
func (s Store) Accept(facade string, t *Turn) (err error) {
	t.Scope = s.scope
	if t.ID, err = s.Insert(`INSERT INTO turns (scope, request) VALUES (?, 0)`, s.scope); err != nil {
		return err
	}
	request, err := s.AddMessage(facade, Message{Session: t.Session, Turn: t.ID, Time: t.Time, Role: "user", Name: t.Speaker, Origin: t.Origin, Text: t.Input, Material: t.Material})
	if err != nil {
		return err
	}
	return s.Exec(`UPDATE turns SET request = ? WHERE id = ?`, request, t.ID)
}

// Finish stores how a turn ended. reply is the id of its answer, or 0.
func (s Store) Finish(t Turn, reply int64) error {
	return s.Exec(`UPDATE turns SET reply = nullif(?, 0), state = ?, error = ?, mode = ?, skill = ?, skill_version = ?, route_score = ?,
		why = ?, model = ?, input_tokens = ?, output_tokens = ?, ms = ?, reaction = ?, outage = ?, gist = ? WHERE id = ?`,
		reply, t.State, t.Error, t.Mode, t.Skill, t.SkillVersion, t.RouteScore, t.Why, t.Model, t.InputTokens, t.OutputTokens, t.Millis, t.Reaction, t.Outage, t.Gist, t.ID)
}

// Join makes a waiting turn's message part of the turn that took it in.
func (s Store) Join(turn, host int64) error {
	return errors.Join(
		s.Exec(`UPDATE messages SET turn = ? WHERE id = (SELECT request FROM turns WHERE id = ?)`, host, turn),
		s.Exec(`UPDATE turns SET state = ? WHERE id = ?`, TurnJoined, turn))
}

// HostOf returns the turn that a turn's message is part of: itself, unless it joined another.
func (s Store) HostOf(turn int64) (int64, error) {
	return One[int64](s, `SELECT m.turn FROM turns t JOIN messages m ON m.id = t.request WHERE t.id = ?`, turn)
}

// Judge stores a turn's outcome and mode, replacing earlier ones.
func (s Store) Judge(t Turn) error {
	return s.Exec(`UPDATE turns SET outcome = ?, reason = ?, judged_by = ?, mode = ? WHERE id = ?`, t.Outcome, t.Reason, t.JudgedBy, t.Mode, t.ID)
}

// Turn returns one turn of the store's person, with whichever agent.
func (s Store) Turn(id int64) (Turn, error) {
	found, err := s.turns(`t.id = ?`, id)
	if len(found) == 0 && err == nil {
		found, err = s.Beside(id).turns(`t.id = ?`, id)
	}
	if len(found) == 0 {
		return Turn{}, cmp.Or(err, fmt.Errorf("turn %d %w; an answer's footer gives its number", id, ErrNotFound))
	}
	return found[0], nil
}

// Turns returns the turns with the given ids, oldest first.
func (s Store) Turns(ids []int64) ([]Turn, error) {
	return s.turns(`t.id IN (SELECT value FROM json_each(?)) ORDER BY t.id`, JSON(ids))
}

// TurnBefore returns the latest turn of a session below the given id, or the zero Turn.
func (s Store) TurnBefore(session string, id int64) (Turn, error) {
	return first(s.turns(`t.id = (SELECT turn FROM messages WHERE session = ? AND role = 'user' AND turn < ? ORDER BY id DESC LIMIT 1)`, session, id))
}

// LastTurn returns the latest turn of any session, or the zero Turn.
func (s Store) LastTurn() (Turn, error) {
	return first(s.turns(`t.id = (SELECT id FROM turns WHERE state <> 'joined' AND scope = ?1 ORDER BY id DESC LIMIT 1)`))
}

// TurnsAfter returns the next turns of a session.
func (s Store) TurnsAfter(session string, id int64, limit int) ([]Turn, error) {
	return s.turns(`t.id IN (SELECT turn FROM messages WHERE session = ? AND role = 'user' AND turn > ? ORDER BY id LIMIT ?) ORDER BY t.id`, session, id, limit)
}

// Uses returns the latest answers given with one version of a skill, newest first.
func (s Store) Uses(skill string, version, limit int) ([]Turn, error) {
	return s.turns(`t.skill <> '' AND t.skill = ? AND t.skill_version = ? AND t.state = 'answered' AND t.mode <> 'misrouted' ORDER BY t.id DESC LIMIT ?`, skill, version, limit)
}

// Cases returns the latest requests that a skill answered, in any version, or that
// it was made from, newest first. Follow-ups, misroutes and outages are none of its doing.
func (s Store) Cases(skill string, also []int64, limit int) ([]Turn, error) {
	return s.turns(`t.id IN (SELECT id FROM (SELECT id FROM turns WHERE skill <> '' AND skill = ?2 AND scope = ?1 ORDER BY id DESC LIMIT 200)
			UNION SELECT j.value FROM proposals p, json_each(p.turns) j WHERE p.scope = ?1 AND p.skill = ?2 AND p.kind = 'create' AND p.state = 'approved'
			UNION SELECT value FROM json_each(?3))
		AND t.state = 'answered' AND t.mode NOT IN ('kept', 'misrouted') AND NOT t.outage ORDER BY t.id DESC LIMIT ?4`, skill, JSON(append([]int64{0}, also...)), limit)
}

// LastUses returns when each skill was last used.
func (s Store) LastUses() (map[string]time.Time, error) {
	rows, err := All(s, func(t *Turn) []any { return []any{&t.Skill, Millis(&t.Time)} },
		`SELECT u.skill, m.time FROM (SELECT skill, max(id) AS id FROM turns WHERE skill <> '' AND +scope = ? GROUP BY skill) u JOIN turns t USING (id) JOIN messages m ON m.id = t.request`, s.scope)
	last := map[string]time.Time{}
	for _, row := range rows {
		last[row.Skill] = row.Time
	}
	return last, err
}

// Unreflected returns the oldest turns that reflection has yet to read, those it has failed on last.
func (s Store) Unreflected(limit int) ([]Turn, error) {
	return s.turns(`t.reflected = 0 ORDER BY t.reflect_tries, t.id LIMIT ?`, limit)
}

// UnreflectedScopes returns the scopes, of all there are, with turns that reflection has yet to read.
func (s Store) UnreflectedScopes() ([]Scope, error) {
	return Column[Scope](s, `SELECT DISTINCT scope FROM turns WHERE reflected = 0`)
}

// MarkReflected records that reflection has read some turns.
func (s Store) MarkReflected(ids []int64) error {
	return s.Exec(`UPDATE turns SET reflected = 1 WHERE id IN (SELECT value FROM json_each(?))`, JSON(ids))
}

// MarkTried records that reflection failed on some turns, and gives up on those tried too often.
func (s Store) MarkTried(ids []int64, maxTries int) error {
	return s.Exec(`UPDATE turns SET reflect_tries = reflect_tries + 1, reflected = reflect_tries + 1 >= ? WHERE id IN (SELECT value FROM json_each(?))`, maxTries, JSON(ids))
}

// Untried counts, up to limit, the turns of any scope that reflection has not looked at.
func (s Store) Untried(limit int) (int, error) {
	return One[int](s, `SELECT count(*) FROM (SELECT 1 FROM turns WHERE reflected = 0 AND reflect_tries = 0 LIMIT ? + 0)`, limit)
}

// Reword replaces the text and material of a turn's message, once its attachments have been read.
func (s Store) Reword(t Turn) error {
	id, err := One[int64](s, `SELECT request FROM turns WHERE id = ? AND scope = ?`, t.ID, s.scope)
	if id == 0 {
		return err
	}
	return errors.Join(
		s.Exec(`UPDATE messages SET text = ?, material = ? WHERE id = ?`, t.Input, t.Material, id),
		s.Reindex([]int64{id}))
}
