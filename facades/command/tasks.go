package command

import (
	"context"
	"fmt"
	"strconv"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
	"hone/data/search"
)

func taskCommands() []Command {
	return []Command{
		{Name: "tasks list", Help: "List the work that is waiting, running or has failed", Lists: true, Run: listTasks},
		{Name: "tasks show", Args: "TASK", Help: "Show a task, and the steps of a delegated one so far", Lists: true, Run: showTask},
		{Name: "tasks retry", Args: "TASK", Help: "Try a task again now", Run: byID("task", "Task %d is due now.", retryTask)},
		{Name: "tasks cancel", Args: "TASK", Help: "Remove a task, and end it if it is running", Run: byID("task", "Task %d is cancelled.", cancelTask)},
	}
}

func listTasks(_ context.Context, c *Chat, _ []string) (Reply, error) {
	list, err := c.Agent.AllTasks()
	return listing(list, "No background work is waiting.", taskHeader(), c.taskRow), err
}

func taskHeader() []string { return []string{"ID", "Kind", "When", "Failures", "Last error"} }

func (c *Chat) taskRow(t core.TaskSummary) []string {
	kind, when := t.Kind, c.when(t.Due)
	if t.Taker != "" {
		kind = "with " + t.Taker + ": " + search.Clip(t.Text, 60)
	}
	switch {
	case t.State == tasks.Cancelled:
		when = "cancelled"
	case t.Running:
		when = "running"
	case t.GaveUp():
		when = "on " + c.spell("tasks retry %d", t.ID)
	case t.Due.IsZero():
		when = "next"
	}
	return []string{fmt.Sprint(t.ID), kind, when, strconv.Itoa(t.Attempts), t.Error}
}

func retryTask(c *Chat, id int64) error  { return c.Agent.RetryTask(id) }
func cancelTask(c *Chat, id int64) error { return c.Agent.CancelTask(id) }

func showTask(_ context.Context, c *Chat, args []string) (Reply, error) {
	id, err := number(args[0], "task")
	if err != nil {
		return Reply{}, err
	}
	task, err := c.Agent.Task(id)
	if err != nil {
		return Reply{}, err
	}
	reply := listing([]core.TaskSummary{task}, "", taskHeader(), c.taskRow)
	var entries []core.Entry
	if task.Session != "" {
		entries, err = c.Agent.Trace(data.Scope{}, task.Session)
	}
	for i := range entries {
		entries[i].Name = "The task"
	}
	reply.Blocks = append(reply.Blocks, c.show(entries)...)
	reply.Data = struct {
		core.TaskSummary
		Transcript []core.Entry `json:"transcript,omitempty"`
	}{task, entries}
	return reply, err
}
