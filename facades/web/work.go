package web

import (
	"context"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
)

type newSchedule struct {
	Sentence string   `json:"sentence" doc:"such as: every weekday at 8 run my briefing skill"`
	Grants   []string `json:"grants,omitempty" doc:"what its runs may do without asking, such as: command git pull"`
}

func (s *Server) workRoutes() []route {
	on := func(change func(data.Scope, int64) (tasks.Schedule, error)) func(context.Context, byID) (tasks.Schedule, error) {
		return func(_ context.Context, in byID) (tasks.Schedule, error) { return change(owner, in.ID) }
	}
	return []route{
		op("GET /schedules", "List the schedules, the next to run first", func(_ context.Context, p data.Paging) (data.Page[tasks.Schedule], error) {
			all, err := s.Agent.Schedules(owner)
			return data.Slice(all, p), err
		}),
		s.perAgent(op("POST /schedules", "Schedule a reminder or a job", s.addSchedule)),
		op("GET /schedules/{id}/runs", "List a schedule's latest runs", func(_ context.Context, in struct {
			byID
			data.Paging
		}) (data.Page[tasks.Run], error) {
			_, runs, err := s.Agent.ScheduleRuns(owner, in.ID)
			return data.Slice(runs, in.Paging), err
		}),
		op("POST /schedules/{id}/pause", "Keep a schedule from running", on(s.Agent.PauseSchedule)),
		op("POST /schedules/{id}/resume", "Let a paused schedule run again", on(s.Agent.ResumeSchedule)),
		op("POST /schedules/{id}/run", "Queue an extra run now", on(s.Agent.RunSchedule)),
		op("DELETE /schedules/{id}", "Remove a schedule and its history", on(s.Agent.DeleteSchedule)),
		op("GET /inbox", "List the reminders and scheduled answers that wait for an owner without a messenger", func(_ context.Context, p data.Paging) (data.Page[core.Unread], error) {
			return s.Agent.Inbox(p)
		}),
		act("DELETE /inbox/{id}", "Dismiss one as read", func(_ context.Context, in byID) error { return s.Agent.MarkRead(in.ID) }),
		op("GET /tasks", "List the work that waits, runs or has failed", func(_ context.Context, p data.Paging) (data.Page[core.TaskSummary], error) { return s.Agent.Tasks(p) }),
		act("POST /tasks/{id}/retry", "Make a task due now", func(_ context.Context, in byID) error { return s.Agent.RetryTask(in.ID) }),
		act("DELETE /tasks/{id}", "Remove a task, and end it if it is running", func(_ context.Context, in byID) error { return s.Agent.CancelTask(in.ID) }),
	}
}

func (s *Server) addSchedule(ctx context.Context, in struct{ Body newSchedule }) (tasks.Schedule, error) {
	schedule, err := s.Agent.ReadSchedule(in.Body.Sentence)
	if err != nil {
		return schedule, err
	}
	if schedule.Grants, err = s.Agent.ParseGrants(in.Body.Grants); err != nil {
		return schedule, err
	}
	schedule.Scope = s.scopeIn(ctx)
	return s.AgentIn(ctx).AddSchedule(ctx, schedule)
}
