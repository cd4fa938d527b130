package core

import (
	"encoding/json"

	"hone/data"
	"hone/data/search"
	"hone/memory"
	"hone/skills"
)

// Why is the record of what shaped a turn's prompt.
type Why struct {
	Instruction string             `json:"instruction,omitempty"` // the part of the message that was routed
	Candidates  []skills.Candidate `json:"candidates,omitempty"`
	Threshold   float64            `json:"threshold,omitempty"` // the score that a match took
	Embedded    bool               `json:"embedded,omitempty"`  // embeddings took part
	Matched     string             `json:"matched,omitempty"`   // the router's match, which it learns from if that was declined
	Rewritten   string             `json:"rewritten,omitempty"` // the rules that the first answer broke
	Recalled    memory.Recalled    `json:"recalled,omitzero"`
}

func (t *turn) why() Why {
	return Why{
		Instruction: search.Clip(t.request.Wording, 200), Candidates: t.route.Shortlist, Threshold: t.route.Threshold,
		Embedded: t.route.Embedded, Matched: t.route.Skill, Rewritten: t.routing.rewritten, Recalled: t.recalled,
	}
}

// Explain returns a turn and what shaped its prompt.
func (a *AgentCore) Explain(scope data.Scope, id int64) (data.Turn, Why, error) {
	var why Why
	turn, err := a.DB.For(scope).Turn(id)
	if err == nil && turn.Why != "" {
		err = json.Unmarshal([]byte(turn.Why), &why)
	}
	return turn, why, err
}
