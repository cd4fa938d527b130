package web

import (
	"context"

	"hone/core"
	"hone/data"
	"hone/memory"
)

type (
	newFact struct {
		Text string      `json:"text"`
		File memory.File `json:"file,omitempty" enum:"user_profile.md,preferences.md,entities.md,lessons.md" doc:"without it, the wording chooses"`
	}
	topic struct {
		Topic string `json:"topic" doc:"some words, or the id of a fact"`
		Erase bool   `json:"erase,omitempty" doc:"without it, nothing is erased and the answer is a preview"`
	}
)

func (s *Server) memoryRoutes() []route {
	notes := func(folder string) func(context.Context, data.Paging) (data.Page[memory.Note], error) {
		return func(ctx context.Context, p data.Paging) (data.Page[memory.Note], error) {
			return s.AgentIn(ctx).Memory.Notes(folder, p)
		}
	}
	return append([]route{
		op("GET /memory/search", "Search facts and past messages, as a turn does", func(ctx context.Context, in searching) (data.Page[memory.Item], error) {
			items, _, err := s.AgentIn(ctx).Search(ctx, s.scopeIn(ctx), in.Query, data.MaxPage)
			return data.Slice(items, in.Paging), err
		}),
		op("GET /memory/changes", "List the changes to memory, the latest first", func(ctx context.Context, p data.Paging) (data.Page[memory.Change], error) {
			return s.AgentIn(ctx).Memory.ChangePage(p)
		}),
		op("POST /memory/changes/{id}/undo", "Take a change back; 0 is the latest that stands", func(ctx context.Context, in byID) (memory.Change, error) {
			return s.AgentIn(ctx).Memory.Undo(ctx, in.ID)
		}),
		op("POST /memory/forget", "Preview, or erase for good, a topic and all that was derived from it", func(ctx context.Context, in struct{ Body topic }) (core.Forgetting, error) {
			if !in.Body.Erase {
				return s.AgentIn(ctx).PreviewForget(s.scopeIn(ctx), in.Body.Topic)
			}
			return s.AgentIn(ctx).Forget(ctx, s.scopeIn(ctx), in.Body.Topic)
		}),
		op("GET /memory/context", "Read the daily context, the latest day first", notes("context")),
		op("GET /reflections", "Read the reports of reflections, the latest first", notes("reflections")),
		act("POST /reflections", "Run all pending learning now, and wait for it", func(ctx context.Context, _ none) error { return s.Agent.Reflect(ctx, func(core.Event) {}) }),
	}, s.factRoutes()...)
}

func (s *Server) factRoutes() []route {
	return []route{
		op("GET /memory/facts", "List the facts, each with the message that it came from", func(ctx context.Context, in struct {
			searching
			File memory.File `query:"file" enum:"user_profile.md,preferences.md,entities.md,lessons.md"`
		}) (data.Page[core.SourcedFact], error) {
			facts, _, err := s.AgentIn(ctx).Facts(s.scopeIn(ctx), in.File, in.Query, in.Paging)
			return facts, err
		}),
		op("POST /memory/facts", "Remember a fact", func(ctx context.Context, in struct{ Body newFact }) (memory.Saved, error) {
			return s.AgentIn(ctx).Remember(ctx, s.scopeIn(ctx), in.Body.File, in.Body.Text)
		}),
		op("PUT /memory/facts/{fact}", "Give a fact new words", func(ctx context.Context, in struct {
			Fact string `path:"fact"`
			Body text
		}) (memory.Change, error) {
			return s.AgentIn(ctx).EditFact(ctx, s.scopeIn(ctx), in.Fact, in.Body.Text)
		}),
	}
}
