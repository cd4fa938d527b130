package voice

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hone/core"
	"hone/core/tools"
	"hone/data"
	"hone/data/search"
)

const (
	// maxCalls is how many calls the model may make for one thing that is said.
	maxCalls = 10
	maxTask  = 8 << 10
)

var errUnasked = errors.New("denied: the owner has not spoken since the last result; ask them first")

type (
	delegateArgs struct {
		Task string `json:"task" jsonschema:"the whole task, as the core hears nothing of this conversation"`
	}
	statusArgs struct {
		Task int64 `json:"task,omitempty" jsonschema:"its number; leave it out for all tasks"`
	}
	taskArgs struct {
		Task int64 `json:"task" jsonschema:"its number"`
	}
	padArgs struct {
		Action string `json:"action" jsonschema:"read, append or replace"`
		Text   string `json:"text,omitempty" jsonschema:"the Markdown to append, or to put in the place of old"`
		Old    string `json:"old,omitempty" jsonschema:"for replace: the exact passage that is to go"`
	}
)

// catalogue is all that the voice model can do.
func (c *Call) catalogue() []tools.Tool {
	return []tools.Tool{
		tool(c, "delegate", "Hand a task to Hone's core, which has the tools, skills and memory. It runs in the background, and its result comes to you by itself.", c.delegate),
		tool(c, "task_status", "See how far the tasks of this conversation are.", c.status),
		tool(c, "task_log", "Read the steps that a task has taken, and its result.", c.log),
		tool(c, "cancel_task", "Stop a task of this conversation, when the owner asks for that.", c.cancel),
		tool(c, "scratchpad", "Read or edit the Markdown document that you share with the owner.", c.scratchpad),
	}
}

func tool[A any](c *Call, name, description string, prepare func(A) (tools.Call, error)) tools.Tool {
	return tools.New(name, description, tools.Undeclared, func(_ tools.Env, args A) (tools.Call, error) {
		if c.current.calls > maxCalls {
			return tools.Call{}, errors.New("denied: that is too many calls at once; answer the owner")
		}
		return prepare(args)
	})
}

// doing is a call whose result is Hone's own words.
func doing(effect tools.Effect, summary string, do func(context.Context) (string, error)) tools.Call {
	return tools.Call{Action: tools.Action{Effect: effect, Summary: summary}, Run: func(ctx context.Context) (tools.Result, error) {
		text, err := do(ctx)
		return tools.Result{Text: text, Own: true}, err
	}}
}

// reading is a call whose result may hold anybody's words.
func reading(summary, text string) tools.Call {
	return tools.Call{Action: tools.Action{Effect: tools.Reads, Summary: summary}, Run: func(context.Context) (tools.Result, error) {
		return tools.Result{Text: text}, nil
	}}
}

func (c *Call) delegate(args delegateArgs) (tools.Call, error) {
	origin := data.FromModel
	switch {
	case c.current.unasked:
		return tools.Call{}, errUnasked
	case strings.TrimSpace(args.Task) == "" || len(args.Task) > maxTask:
		return tools.Call{}, fmt.Errorf("a task is some text, of at most %d KiB", maxTask>>10)
	case c.outside:
		origin = data.FromOutside
	}
	return doing(tools.Writes, "delegate: "+args.Task, func(context.Context) (string, error) {
		id, err := c.agent.DelegateAloud(c.session, args.Task, origin, c.given)
		if err != nil {
			return "", err
		}
		c.client.Show(Update{Type: "tasks"})
		return fmt.Sprintf("Task %d is under way. Its result will come to you by itself.", id), nil
	}), nil
}

// task finds one of this conversation's. The model can reach no other.
func (c *Call) task(id int64) (core.SpokenTask, error) {
	tasks, err := c.agent.SpokenTasks(c.session)
	if at := slices.IndexFunc(tasks, func(t core.SpokenTask) bool { return t.ID == id }); at >= 0 {
		return tasks[at], nil
	}
	return core.SpokenTask{}, errors.Join(err, fmt.Errorf("denied: task %d is not of this conversation; task_status lists those that are", id))
}

func (c *Call) status(args statusArgs) (tools.Call, error) {
	tasks, err := c.agent.SpokenTasks(c.session)
	if args.Task != 0 {
		tasks = make([]core.SpokenTask, 1)
		tasks[0], err = c.task(args.Task)
	}
	var text strings.Builder
	for _, task := range tasks {
		fmt.Fprintf(&text, "Task %d, %s, after %d steps: %s\n", task.ID, State(task), len(task.Steps), search.Clip(task.Request, 100))
	}
	if len(tasks) == 0 {
		text.WriteString("There are no tasks.")
	}
	if slices.ContainsFunc(tasks, func(t core.SpokenTask) bool { return t.Outside }) {
		return reading("see the tasks", text.String()), err
	}
	return doing(tools.Reads, "see the tasks", func(context.Context) (string, error) { return text.String(), nil }), err
}

// log gives what the owner can see of a task in Studio. A model's reasoning is stored nowhere.
func (c *Call) log(args taskArgs) (tools.Call, error) {
	const most = 12
	task, err := c.task(args.Task)
	var text strings.Builder
	for _, step := range task.Steps[max(len(task.Steps)-most, 0):] {
		fmt.Fprintf(&text, "- %s (%s): %s\n", step.Summary, step.Decision, search.Clip(step.Error+" "+step.Result, 200))
	}
	text.WriteString(shorten(task.Error + task.Answer))
	head := fmt.Sprintf("Task %d, %s, after %d steps.", task.ID, State(task), len(task.Steps))
	return reading(fmt.Sprint("read the log of task ", args.Task), core.AsData(head, text.String())), err
}

func (c *Call) cancel(args taskArgs) (tools.Call, error) {
	switch task, err := c.task(args.Task); {
	case err != nil:
		return tools.Call{}, err
	case c.current.unasked:
		return tools.Call{}, errUnasked
	case !open(task):
		return tools.Call{}, fmt.Errorf("task %d has ended already: %s", task.ID, State(task))
	}
	return doing(tools.Writes, fmt.Sprint("cancel task ", args.Task), func(context.Context) (string, error) {
		if err := c.agent.CancelTask(args.Task); err != nil {
			return "", err
		}
		return "It is cancelled.", nil
	}), nil
}

func (c *Call) scratchpad(args padArgs) (tools.Call, error) {
	pad, err := c.line.Pad()
	if args.Action == "read" && pad.Text == "" {
		return doing(tools.Reads, "read the scratchpad", func(context.Context) (string, error) { return "It is empty.", nil }), err
	} else if args.Action == "read" || err != nil {
		return reading("read the scratchpad", core.AsData("The scratchpad.", pad.Text)), err
	}
	if _, err := args.edit(pad.Text); err != nil {
		return tools.Call{}, err
	} else if args.Action == "replace" && c.current.unasked {
		return tools.Call{}, errUnasked
	}
	return doing(tools.Writes, args.Action+" in the scratchpad", func(ctx context.Context) (string, error) {
		if _, err := c.line.changePad(ctx, func(now Pad) (string, error) { return args.edit(now.Text) }); err != nil {
			return "", err
		}
		c.client.Show(Update{Type: "scratchpad"})
		return "It is done.", nil
	}), nil
}

// edit can remove only words that the model quotes, and so none that the owner has typed since it read them.
func (args padArgs) edit(text string) (string, error) {
	switch {
	case args.Action == "append" && strings.TrimSpace(args.Text) != "":
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		return text + strings.TrimRight(args.Text, "\n") + "\n", nil
	case args.Action != "replace":
		return "", errors.New("the action is read, replace, or append with some text")
	case args.Old == "" || strings.Count(text, args.Old) != 1:
		return "", errors.New("denied: old must stand in the scratchpad exactly once; the owner may have changed it, so read it again")
	}
	return strings.Replace(text, args.Old, args.Text, 1), nil
}
