package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hone/core/tasks"
	"hone/core/tools"
	"hone/data"
	"hone/data/search"
	"hone/memory"
)

// ToolSummary is a tool as a list shows it.
type ToolSummary struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Denied      bool   `json:"denied"`
}

// ListTools is AllTools, with what the owner has switched off.
func (a *AgentCore) ListTools(ctx context.Context) (list []ToolSummary, problems []error, err error) {
	rules, err := tools.LoadRules(a.DB.Store)
	all, problems := a.AllTools(ctx)
	for _, tool := range all {
		list = append(list, ToolSummary{tool.Name, tool.Description, rules.Denies(tool.Name)})
	}
	return list, problems, err
}

// RevokeRule removes a standing rule by its id, and returns it.
func (a *AgentCore) RevokeRule(id int64) (tools.Rule, error) {
	rules, err := tools.LoadRules(a.DB.Store)
	at := slices.IndexFunc(rules, func(r tools.Rule) bool { return r.ID == id })
	if at < 0 {
		return tools.Rule{}, cmp.Or(err, fmt.Errorf("rule %d %w; `hone allow list` shows them", id, data.ErrNotFound))
	}
	return rules[at], a.Revoke(rules[at])
}

// TaskSummary is a task, and whether some process is running it.
type TaskSummary struct {
	tasks.Task
	Running bool `json:"running"`
	// For a delegated task: who has it, what it is, and the session in which it can be followed.
	Taker   string `json:"taker,omitempty"`
	Text    string `json:"text,omitempty"`
	Session string `json:"session,omitempty"`
}

// Tasks lists the queue, in the order in which its tasks would start.
func (a *AgentCore) Tasks(p data.Paging) (data.Page[TaskSummary], error) {
	all, err := tasks.List(a.DB.Store)
	return data.Convert(data.Slice(all, p), a.taskSummary), err
}

// SourcedFact is a fact with the words of the message that it came from, if that is still there.
type SourcedFact struct {
	memory.Fact
	Said string `json:"said,omitempty"`
}

// Facts is memory's FactPage, with the sources.
func (a *AgentCore) Facts(scope data.Scope, file memory.File, filter string, p data.Paging) (_ data.Page[SourcedFact], problems []error, err error) {
	facts, problems := a.Memory.For(scope).FactPage(file, filter, p)
	turns, err := a.DB.For(scope).Turns(data.Convert(facts, func(f memory.Fact) int64 { return f.Turn }).Items)
	return data.Convert(facts, func(f memory.Fact) SourcedFact {
		if at := slices.IndexFunc(turns, func(t data.Turn) bool { return t.ID == f.Turn }); at >= 0 {
			return SourcedFact{f, search.Excerpt(turns[at].Input, search.Keys(f.Text), 300)}
		}
		return SourcedFact{Fact: f}
	}), problems, err
}

// taskSummary says whether a task is running and, if it is a delegated one, who has it and what it is.
func (a *AgentCore) taskSummary(task tasks.Task) TaskSummary {
	summary := TaskSummary{Task: task, Running: task.Leased(a.DB.Home)}
	if t := a.errandOf(task); t != nil {
		summary.Taker, summary.Text, summary.Session = t.in.Errand.Taker, search.Clip(t.Input, 200), t.Session
	}
	return summary
}

// AllTasks is Tasks without pages.
func (a *AgentCore) AllTasks() ([]TaskSummary, error) {
	all, err := tasks.List(a.DB.Store)
	return data.Convert(data.Page[tasks.Task]{Items: all}, a.taskSummary).Items, err
}

// Task returns one task.
func (a *AgentCore) Task(id int64) (TaskSummary, error) {
	task, err := tasks.Get(a.DB.Store, id)
	if err != nil {
		return TaskSummary{}, err
	}
	return a.taskSummary(task), nil
}
