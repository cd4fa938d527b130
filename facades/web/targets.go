package web

import (
	"context"

	"hone/core"
	"hone/core/targets"
	"hone/core/tasks"
	"hone/data"
)

type (
	newTarget struct {
		Name    string `json:"name" max:"40"`
		Kind    string `json:"kind" enum:"webhook,feishu,wecom,dingtalk,chat"`
		Address string `json:"address" max:"2048" doc:"a URL, which is never given out; or for a chat an account, such as telegram:123"`
		Secret  string `json:"secret,omitempty" max:"2048" doc:"to sign messages with"`
	}
	tested struct {
		Outcome string `json:"outcome"`
	}
	aimed struct {
		Target string `json:"target" max:"40" doc:"a target's name, or me"`
	}
)

func (s *Server) targetRoutes() []route {
	return []route{
		op("GET /targets", "List the notification targets", func(_ context.Context, p data.Paging) (data.Page[core.TargetSummary], error) {
			all, err := s.Agent.Targets()
			return data.Slice(all, p), err
		}),
		op("POST /targets", "Add a notification target", func(ctx context.Context, in struct{ Body newTarget }) (core.TargetSummary, error) {
			return s.Agent.AddTarget(ctx, targets.Target(in.Body))
		}),
		op("POST /targets/{name}/test", "Send a target a test message", func(ctx context.Context, in named) (tested, error) {
			outcome, err := s.Agent.TestTarget(ctx, in.Name)
			return tested{outcome}, err
		}),
		act("DELETE /targets/{name}", "Remove a target", func(ctx context.Context, in named) error { return s.Agent.RemoveTarget(ctx, in.Name) }),
		op("PUT /schedules/{id}/target", "Say where a schedule's results go", func(_ context.Context, in struct {
			byID
			Body aimed
		}) (tasks.Schedule, error) {
			return s.Agent.AimSchedule(in.ID, in.Body.Target)
		}),
	}
}
