package data

// routed is the condition of the index turns_routed. A match that nobody rated confirms nothing.
const routed = `scope = ?1 AND (mode IN ('forced', 'declined', 'misrouted') OR mode IN ('matched', 'loaded') AND outcome = 1)`

// maxVerdicts is how many of the latest verdicts the router remembers.
const maxVerdicts = 300

// Verdict says whether a skill fitted a past request.
type Verdict struct {
	Skill, Request string
	Fits           bool
	Forced         bool // the request opens with the skill's name
}

// Verdicts returns the requests that approved skills were made from, and then
// the latest confirmed and declined matches, oldest first.
func (s Store) Verdicts() ([]Verdict, error) {
	return All(s, func(v *Verdict) []any { return []any{&v.Skill, &v.Request, &v.Fits, &v.Forced} }, `
		SELECT skill, text, fits, forced FROM (
			SELECT 0 AS id, p.skill, m.text, 1 AS fits, 0 AS forced
			FROM proposals p, json_each(p.turns) j JOIN turns t ON t.id = j.value JOIN messages m ON m.id = t.request
			WHERE p.scope = ?1 AND p.kind = 'create' AND p.state = 'approved' AND t.mode = 'direct'
			UNION ALL
			SELECT t.id, coalesce(nullif(t.skill, ''), iif(json_valid(t.why), t.why ->> 'matched', NULL), ''), m.text,
				t.mode NOT IN ('declined', 'misrouted'), t.mode = 'forced'
			FROM (SELECT * FROM turns WHERE `+routed+` ORDER BY id DESC LIMIT ?) t JOIN messages m ON m.id = t.request
		) ORDER BY id`, s.scope, maxVerdicts)
}

// RoutingStamp tells cheaply how far history has come: the latest message, and a number that changes with Verdicts.
func (s Store) RoutingStamp() (message, verdicts int64, err error) {
	_, err = s.Row([]any{&message, &verdicts}, `
		SELECT (SELECT coalesce(max(id), 0) FROM messages), coalesce(sum(id * (unicode(mode) + 16 * length(mode) + 512 * outcome)), 0)
		FROM (SELECT id, mode, outcome FROM turns WHERE `+routed+` ORDER BY id DESC LIMIT ? + 0)`, s.scope, maxVerdicts)
	return message, verdicts, err
}

// UnskilledRequests returns the latest of the owner's messages, imported ones included,
// that no skill answered, newest first. It leaves out the turns in except.
func (s Store) UnskilledRequests(limit int, except []int64) ([]string, error) {
	return Column[string](s, `SELECT m.text FROM messages m LEFT JOIN turns t ON t.id = m.turn
		WHERE +m.scope = ? AND m.role = 'user' AND (m.turn IS NULL OR m.origin = 'user' AND t.mode = 'direct')
			AND coalesce(m.turn, -1) NOT IN (SELECT value FROM json_each(?))
		ORDER BY m.id DESC LIMIT ?`, s.scope, JSON(append([]int64{0}, except...)), limit)
}
