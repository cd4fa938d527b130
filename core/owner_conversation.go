package core

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"hone/data"
	"hone/data/search"
	"hone/llm"
)

// Exchange is a request and what came of it. An imported message has no Turn, and only a Request or only an Answer.
type Exchange struct {
	Turn     int64          `json:"turn,omitempty"`
	Session  string         `json:"session"`
	Time     time.Time      `json:"time"`
	Request  string         `json:"request"`
	Material string         `json:"material,omitempty"`
	Answer   string         `json:"answer"`
	State    data.TurnState `json:"state,omitempty"`
	Error    string         `json:"error,omitempty"`

	Mode         string  `json:"mode,omitempty"`
	Skill        string  `json:"skill,omitempty"`
	SkillVersion int     `json:"skill_version,omitempty"`
	RouteScore   float64 `json:"route_score,omitempty"`
	Why          Why     `json:"why,omitzero"`
	Model        string  `json:"model,omitempty"`
	InputTokens  int     `json:"input_tokens,omitempty"`
	OutputTokens int     `json:"output_tokens,omitempty"`
	Millis       int64   `json:"ms,omitempty"`

	Outcome string          `json:"outcome,omitempty"` // helped or failed; empty while it is unrated
	Reason  string          `json:"reason,omitempty"`
	Steps   []data.ToolCall `json:"steps,omitempty"`
}

func exchangeOf(t data.Turn, steps []data.ToolCall) Exchange {
	e := Exchange{
		Turn: t.ID, Session: t.Session, Time: t.Time, Request: t.Input, Material: t.Material, Answer: t.Output, State: t.State, Error: t.Error,
		Mode: t.Mode, Skill: t.Skill, SkillVersion: t.SkillVersion, RouteScore: t.RouteScore,
		Model: t.Model, InputTokens: t.InputTokens, OutputTokens: t.OutputTokens, Millis: t.Millis,
		Outcome: map[data.Outcome]string{data.Helped: "helped", data.Failed: "failed"}[t.Outcome], Reason: t.Reason,
	}
	_ = json.Unmarshal([]byte(t.Why), &e.Why) // a turn that has not ended has none
	for _, step := range steps {
		if step.Turn == t.ID {
			e.Steps = append(e.Steps, step)
		}
	}
	return e
}

// Exchange returns one turn, with its calls to tools.
func (a *AgentCore) Exchange(scope data.Scope, id int64) (Exchange, error) {
	turn, err := a.DB.For(scope).Turn(id)
	if err != nil {
		return Exchange{}, err
	}
	steps, err := a.DB.ToolCallsOf([]int64{id})
	return exchangeOf(turn, steps), err
}

// Conversation returns a page of a session, the latest exchange first.
func (a *AgentCore) Conversation(scope data.Scope, session string, p data.Paging) (page data.Page[Exchange], err error) {
	scope = scope.In(session)
	messages, err := a.DB.For(scope).Openings(session, p)
	if err != nil {
		return page, err
	}
	turns, err := a.DB.For(scope).TurnsOpenedBy(messages.Items)
	if err != nil {
		return page, err
	}
	ids := []int64{}
	for _, turn := range turns {
		ids = append(ids, turn.ID)
	}
	steps, err := a.DB.ToolCallsOf(ids)
	return data.Convert(messages, func(m data.Message) Exchange {
		if turn, opens := turns[m.ID]; opens {
			return exchangeOf(turn, steps)
		}
		e := Exchange{Session: m.Session, Time: m.Time, Request: m.Text, Material: m.Material}
		if m.Role != string(llm.User) {
			e.Request, e.Answer = "", m.Text
		} else if m.Turn != 0 {
			e.State = data.TurnJoined
		}
		return e
	}), err
}

// Conversations lists a scope's sessions: the latest first or, with a query, those whose messages match it best.
func (a *AgentCore) Conversations(scope data.Scope, query string, p data.Paging) (data.Page[data.SessionHead], error) {
	if strings.TrimSpace(query) == "" {
		return a.DB.For(scope).SessionPage(p)
	}
	const most = 100
	items, err := a.Memory.For(scope).SearchMessages(search.Clip(query, 400), most)
	var found []data.SessionHead
	listed := map[string]bool{}
	for _, item := range items {
		if id := strings.TrimPrefix(item.Source, "session "); !listed[id] {
			listed[id] = true
			found = append(found, data.SessionHead{ID: id, Updated: item.Time, Title: search.Excerpt(item.Text, search.Keys(query), 200)})
		}
	}
	return data.Slice(found, p), err
}

// Entry is a message and, on the one that began a turn, all that the turn did.
type Entry struct {
	data.Message
	Trace []TraceItem `json:"trace,omitempty"`
}

// TraceItem is one call, to a model or to a tool.
type TraceItem struct {
	Model *data.Call     `json:"model_call,omitempty"`
	Cost  float64        `json:"cost,omitempty"`
	Tool  *data.ToolCall `json:"tool_call,omitempty"`
}

// Trace returns a session's transcript with the audit log of each turn.
func (a *AgentCore) Trace(scope data.Scope, session string) ([]Entry, error) {
	messages, err := a.DB.For(scope.In(session)).Transcript(session)
	if err != nil {
		return nil, err
	}
	entries, opening := make([]Entry, len(messages)), map[int64]*Entry{}
	for i, m := range slices.Backward(messages) {
		entries[i].Message, opening[m.Turn] = m, &entries[i]
	}
	turns := slices.Collect(maps.Keys(opening))
	calls, callErr := a.DB.CallsOf(turns)
	toolCalls, toolErr := a.DB.ToolCallsOf(turns)
	asked := map[int64][]TraceItem{}
	for _, call := range toolCalls {
		asked[call.AfterCall] = append(asked[call.AfterCall], TraceItem{Tool: &call})
	}
	for _, call := range calls {
		entry := opening[call.Turn]
		entry.Trace = append(append(entry.Trace, TraceItem{Model: &call, Cost: a.Budget.Cost(call)}), asked[call.ID]...)
	}
	return entries, errors.Join(callErr, toolErr)
}
