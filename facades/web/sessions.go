package web

import (
	"cmp"
	"context"

	"hone/core"
	"hone/data"
)

// owner is whose sessions and memory the token opens.
var owner data.Scope

type (
	searching struct {
		data.Paging
		Query string `query:"q"`
	}
	trace struct {
		core.Exchange
		ModelCalls []data.Call `json:"model_calls"`
	}
	feedback struct {
		Rating string `json:"rating" enum:"good,bad"`
		Reason string `json:"reason,omitempty" doc:"what was wrong, from which a revision is drafted"`
	}
	rated struct {
		Revising bool   `json:"revising" doc:"a proposal is now being drafted"`
		Excused  string `json:"excused,omitempty" doc:"why the failure does not count against the skill"`
	}
	lastDays struct {
		Days int `query:"days" max:"3660" doc:"30 unless given"`
	}
)

func (s *Server) sessionRoutes() []route {
	return []route{
		s.perAgent(op("GET /sessions", "List conversations, the latest first, or search them", func(ctx context.Context, in searching) (data.Page[data.SessionHead], error) {
			return s.Agent.Conversations(s.scopeIn(ctx), in.Query, in.Paging)
		})),
		op("GET /sessions/{session}", "Read a conversation, the latest exchange first", func(_ context.Context, in struct {
			inSession
			data.Paging
		}) (data.Page[core.Exchange], error) {
			return s.Agent.Conversation(owner, in.Session, in.Paging)
		}),
		op("DELETE /sessions/{session}", "Erase a conversation; the facts learned from it stay", func(ctx context.Context, in inSession) (core.Deletion, error) {
			return s.Agent.DeleteSession(ctx, owner, in.Session)
		}),
		op("GET /turns/{id}", "Trace a turn: its route, what was recalled, and every call", func(_ context.Context, in byID) (t trace, err error) {
			if t.Exchange, err = s.Agent.Exchange(owner, in.ID); err == nil {
				t.ModelCalls, err = s.Agent.DB.CallsOf([]int64{in.ID})
			}
			return t, err
		}),
		op("POST /turns/{id}/feedback", "Rate an answer", func(ctx context.Context, in struct {
			byID
			Body feedback
		}) (rated, error) {
			rating, err := s.Agent.Rate(ctx, in.ID, map[string]data.Outcome{"good": data.Helped, "bad": data.Failed}[in.Body.Rating], in.Body.Reason)
			return rated{rating.Revising, rating.Excused}, err
		}),
		op("GET /stats", "Count all answers and ratings, and the cost of the last days", func(_ context.Context, in lastDays) (core.Stats, error) {
			return s.Agent.Stats(cmp.Or(in.Days, 30))
		}),
		op("GET /stats/daily", "Ratings, tokens and cost for each of the last days", func(_ context.Context, in lastDays) (core.Progress, error) {
			return s.Agent.Progress(cmp.Or(in.Days, 30))
		}),
	}
}
