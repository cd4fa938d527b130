package voice

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hone/core"
	"hone/data"
	"hone/llm/realtime"
)

// maxHeld is how long a note waits for an exchange in which nothing more happens.
const maxHeld = 20 * time.Second

// The notes that a model is given.
const (
	taskEnded = "A task has ended. Tell the owner briefly what came of it."
	taskAsks  = " waits for the owner's approval. Say that the question is on the screen."
	typedNote = "The owner typed this to you: "
)

// reports are what the model has to tell the owner about the tasks.
type reports struct {
	untold, told []note // told ones are with the model, which has yet to speak
	lastResult   int64  // a turn
	lastQuestion int64  // a step
}

type note struct {
	text    string
	outside bool
	unread  int64 // its place in the inbox, where it stays until it is spoken
}

// notice wakes the call for the events that may be news of its tasks.
func (c *Call) notice(e core.Event) {
	if e.Kind == core.Asking || e.Kind == core.Answered && e.Session == c.session {
		select {
		case c.news <- struct{}{}:
		default: // it will look
		}
	}
}

// collect makes notes of new results and questions. As a call opens, only unread results are new.
func (c *Call) collect(opening bool) error {
	results, err := c.agent.ResultsAfter(c.session, c.lastResult)
	for _, r := range results {
		if c.lastResult = r.ID; r.Cancelled() {
			err = errors.Join(err, c.markRead(r.Unread))
		} else if !opening || r.Unread != 0 {
			text := core.AsData(taskEnded, shorten(r.Output))
			c.untold = append(c.untold, note{text, r.OutputOrigin.Outside(), r.Unread})
		}
	}
	tasks, readErr := c.agent.SpokenTasks(c.session)
	asked := c.lastQuestion
	for _, task := range tasks {
		if step := question(task); step > asked {
			c.lastQuestion = max(c.lastQuestion, step)
			c.untold = append(c.untold, note{text: fmt.Sprint("Task ", task.ID, taskAsks)})
		}
	}
	return errors.Join(err, readErr)
}

// report gives the model its notes once nobody is talking.
func (c *Call) report() {
	if len(c.untold) == 0 || (len(c.open) > 0 || c.speaking || len(c.told) > 0) && c.agent.Now().Sub(c.stirred) < maxHeld {
		return
	}
	var texts []string
	for _, n := range c.untold {
		texts, c.outside = append(texts, n.text), c.outside || n.outside
	}
	if c.with(func(s realtime.Session) error { return s.Tell(strings.Join(texts, "\n\n")) }) {
		c.told, c.untold = append(c.told, c.untold...), nil
		c.reporting, c.active, c.stirred = true, c.agent.Now(), c.agent.Now()
	}
}

func (c *Call) markTold() (err error) {
	for _, n := range c.told {
		err = errors.Join(err, c.markRead(n.unread))
	}
	c.told = nil
	return err
}

func (c *Call) markRead(unread int64) error {
	if err := c.agent.MarkRead(unread); !errors.Is(err, data.ErrNotFound) {
		return err
	}
	return nil
}

func open(task core.SpokenTask) bool { return task.State == data.TurnAccepted }

// question returns the step at which a task waits for approval, or 0.
func question(task core.SpokenTask) int64 {
	if at := slices.IndexFunc(task.Steps, func(s data.ToolCall) bool { return s.Decision == "asking" }); at >= 0 && open(task) {
		return task.Steps[at].ID
	}
	return 0
}

// State says in a word or two how far a task is.
func State(task core.SpokenTask) string {
	if question(task) != 0 {
		return "needs approval"
	}
	return map[data.TurnState]string{data.TurnAccepted: "working", data.TurnAnswered: "done", data.TurnStopped: "cancelled", data.TurnErrored: "failed"}[task.State]
}
