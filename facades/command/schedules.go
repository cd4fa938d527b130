package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
	"hone/data/search"
)

// Each chat sees the schedules of its own scope.
func scheduleCommands() []Command {
	return []Command{
		{Name: "schedules list", For: Everyone, Help: "List the reminders and scheduled jobs", Lists: true, Run: listSchedules},
		{Name: "schedules add", For: Everyone, Args: "SENTENCE...", Help: "Schedule something, like: every weekday at 8 run my briefing skill", Lists: true, Run: addSchedule},
		{Name: "schedules history", For: Everyone, Args: "SCHEDULE", Help: "List a schedule's latest runs", Lists: true, Run: scheduleHistory},
		{Name: "schedules run", For: Everyone, Args: "SCHEDULE", Help: "Run a schedule now", Run: runSchedule},
		{Name: "schedules pause", For: Everyone, Args: "SCHEDULE", Help: "Keep a schedule from running", Run: onSchedule("Schedule %d is paused.", (*core.AgentCore).PauseSchedule)},
		{Name: "schedules resume", For: Everyone, Args: "SCHEDULE", Help: "Let a paused schedule run again", Run: onSchedule("Schedule %d is active again.", (*core.AgentCore).ResumeSchedule)},
		{Name: "schedules delete", For: Everyone, Args: "SCHEDULE", Help: "Remove a schedule", Run: onSchedule("Schedule %d is deleted.", (*core.AgentCore).DeleteSchedule)},
		{Name: "schedules allow", Args: "SCHEDULE RULE...", Help: "Let one schedule do something without asking, like: command git pull", Run: grantSchedule},
		{Name: "schedules send", Args: "SCHEDULE TARGET", Help: "Send a schedule's results to a target, or to: me", Run: aimSchedule},
		{Name: "schedules heartbeat", Args: "[WHEN...]", Help: "Work through " + core.ChecklistFile + " regularly, by default every 30 minutes", Run: heartbeat},
		{Name: "schedules checklist", Args: "[ITEM...]", Help: "Show the heartbeat's checklist, or add to it", Run: checklist},
	}
}

func onSchedule(done string, change func(*core.AgentCore, data.Scope, int64) (tasks.Schedule, error)) func(context.Context, *Chat, []string) (Reply, error) {
	return byID("schedule", done, func(c *Chat, id int64) error {
		_, err := change(c.Agent, c.Scope, id)
		return err
	})
}

func listSchedules(_ context.Context, c *Chat, _ []string) (Reply, error) {
	list, err := c.Agent.Schedules(c.Scope)
	return listing(list, `Nothing is scheduled. Say "remind me on Friday at nine to call the bank".`, []string{"ID", "When", "Next", "To", "What"}, func(s tasks.Schedule) []string {
		next, what := string(s.State), core.What(s)
		if s.State == tasks.Active {
			next = c.when(s.Next)
		}
		for _, grant := range s.Grants {
			what += "; may use " + grant.String()
		}
		return []string{fmt.Sprint(s.ID), s.Timing.Words + " (" + s.Timing.Zone + ")", next, cmp.Or(s.To.Channel, "you"), what}
	}), err
}

func addSchedule(ctx context.Context, c *Chat, args []string) (Reply, error) {
	s, err := c.Agent.ReadSchedule(args[0])
	if err != nil {
		return Reply{}, err
	}
	return c.schedule(ctx, s)
}

func (c *Chat) schedule(ctx context.Context, s tasks.Schedule) (Reply, error) {
	s.Scope, s.To = c.Scope, c.Address
	s, err := c.Agent.AddSchedule(ctx, s)
	return Reply{Data: s, Blocks: []Block{{Text: c.Agent.Confirm(s)}}}, err
}

func heartbeat(ctx context.Context, c *Chat, args []string) (Reply, error) {
	if strings.EqualFold(args[0], "off") {
		list, err := c.Agent.Schedules(c.Scope)
		for _, s := range list {
			if s.Action == tasks.Heartbeat {
				_, err = c.Agent.DeleteSchedule(c.Scope, s.ID)
			}
		}
		return say("The heartbeat is off."), err
	}
	timing, err := c.Agent.ParseTiming(cmp.Or(args[0], "every 30 minutes"))
	if err != nil {
		return Reply{}, err
	}
	reply, err := c.schedule(ctx, tasks.Schedule{Action: tasks.Heartbeat, Timing: timing})
	reply.Blocks = append(reply.Blocks, hint("Edit that file, or add to it with: %s\nTo end the heartbeat: %s", c.spell("schedules checklist ITEM"), c.spell("schedules heartbeat off")))
	return reply, err
}

func checklist(ctx context.Context, c *Chat, args []string) (Reply, error) {
	list, err := c.Agent.Checklist(ctx, args[0])
	return say("%s", cmp.Or(list, "There is nothing to check.")), err
}

func runSchedule(ctx context.Context, c *Chat, args []string) (Reply, error) {
	reply, err := onSchedule("Schedule %d is queued to run now.", (*core.AgentCore).RunSchedule)(ctx, c, args)
	if c.Place == InShell && !c.Agent.Serving() {
		reply.Blocks = append(reply.Blocks, hint("No server is running, so it waits for `hone serve` or `hone`."))
	}
	return reply, err
}

func grantSchedule(ctx context.Context, c *Chat, args []string) (Reply, error) {
	return byID("schedule", "Schedule %d may now do that without asking.", func(c *Chat, id int64) error {
		_, err := c.Agent.GrantSchedule(id, args[1])
		return err
	})(ctx, c, args)
}

func scheduleHistory(_ context.Context, c *Chat, args []string) (Reply, error) {
	id, err := number(args[0], "schedule")
	if err != nil {
		return Reply{}, err
	}
	_, runs, err := c.Agent.ScheduleRuns(c.Scope, id)
	return listing(runs, "It has not run yet.", []string{"Started", "Outcome", "Answer"}, func(r tasks.Run) []string {
		outcome := string(r.Outcome)
		if r.Late() {
			outcome += ", late"
		}
		if r.Outcome == tasks.Broke && !c.Scope.Owner() {
			r.Text = "" // it may tell of the owner's set-up
		}
		return []string{c.when(r.Started), outcome, search.Clip(r.Text, 120)}
	}), err
}

func aimSchedule(ctx context.Context, c *Chat, args []string) (Reply, error) {
	return byID("schedule", "The results of schedule %d now go there.", func(c *Chat, id int64) error {
		_, err := c.Agent.AimSchedule(id, args[1])
		return err
	})(ctx, c, args)
}
