package core

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hone/core/tasks"
	"hone/data"
	"hone/data/search"
)

// Firing is the run of a schedule that a turn carries out.
type Firing struct {
	Schedule tasks.Schedule
	Run      tasks.Run
}

// scheduleLine keeps a schedule's runs from overlapping. They do not wait for the conversation that they go to, nor it for them.
func scheduleLine(id int64) string { return fmt.Sprintf("schedule %d", id) }

// lane names what a turn holds while it runs.
func (in Input) lane(session string) string {
	if in.Firing != nil {
		return scheduleLine(in.Firing.Schedule.ID)
	}
	return turnLine(session)
}

// fire starts a schedule's run and plans the next in one transaction, so that it happens exactly once.
func (a *AgentCore) fire(task tasks.Task) error {
	return a.DB.Write(func(s data.Store) error {
		c, err := task.Schedule(s)
		if c.ID == 0 {
			return err
		}
		// Whoever is at its address may have been revoked, or have another role by now.
		who, err := s.AccountAt(c.To.Channel, c.To.Chat)
		if err != nil {
			return err
		} else if who.Role != "" && !who.Group && (!who.Admitted() || who.Scope().Person != c.Scope.Person) {
			return c.Pause(s, a.Now())
		}
		return errors.Join(a.launch(s, &c, task.Due), c.Advance(s, a.Now()))
	})
}

// launch queues what a schedule does.
func (a *AgentCore) launch(s data.Store, c *tasks.Schedule, due time.Time) (err error) {
	run := tasks.Run{Due: due, Started: a.Now(), Outcome: tasks.Sent}
	in := Input{Facade: "schedule", Session: fmt.Sprint("schedule-", c.ID), Scope: c.Scope, Text: c.Text, OneShot: true, Firing: &Firing{*c, run}}
	if in.Address, err = a.destination(s, c.To); err != nil {
		return err
	}
	switch busy, err := tasks.InLine(s, scheduleLine(c.ID)); {
	case err != nil:
		return err
	case len(busy) > 0:
		run.Outcome = tasks.Skipped
		return c.Record(s, run)
	case c.Action == tasks.Remind:
		text := strings.TrimSuffix("Reminder: "+c.Text, ": ") + in.Firing.lateness()
		return errors.Join(a.QueueOutbound(s, Outbound{To: in.Address, Text: text, Owed: c.Scope.Owner(), Schedule: c.ID}), c.Record(s, run))
	case c.Action == tasks.Heartbeat:
		if due, err := a.beat(s, c, &in); !due {
			return err
		}
	case in.Address.Channel != terminal && in.Address.Channel != TargetChannel: // so that "tell me more" has something to refer to
		if in.Session, err = sessionAt(s, in.Address); err != nil {
			return err
		}
		in.Attended = true
	}
	in.Session = data.SessionWith(c.Scope.Agent, in.Session)
	if run.Turn, err = a.queueTurn(s, Inbound{Input: in}, tasks.Scheduled); err != nil {
		return err
	}
	run.Outcome = tasks.Running
	return errors.Join(s.MarkReflected([]int64{run.Turn}), c.Record(s, run)) // there is nothing in it to learn about the user
}

// destination is the address that a schedule names, or else the owner's latest private chat, or else the terminal.
func (a *AgentCore) destination(s data.Store, to Address) (_ Address, err error) {
	if to != (Address{}) {
		return to, nil
	}
	if to, err = ownerAddress(s); !a.reaches(to.Channel) {
		to = Address{Channel: terminal}
	}
	return to, err
}

// lostSkill reports a job whose skill has gone since it was scheduled, which a model would only guess at.
func (t *turn) lostSkill() error {
	if name, _, _ := strings.Cut(t.Input, " "); t.in.Firing != nil && t.Mode != Forced && namesSkill(name) {
		return invalidf("the skill %s is gone or broken; restore it, or delete this schedule", name[1:])
	}
	return nil
}

// namesSkill tells "/briefing" from a path.
func namesSkill(word string) bool {
	return strings.HasPrefix(word, "/") && !strings.ContainsAny(word[1:], "/.")
}

func (f *Firing) lateness() string {
	if !f.Run.Late() {
		return ""
	}
	return "\n\n(This is late. It was due on " + f.Schedule.Timing.Show(f.Run.Due) + ".)"
}

// report records the end of a scheduled turn, and queues its reply unless the heartbeat has nothing new to say.
func (a *AgentCore) report(s data.Store, t *turn, out Outbound) error {
	c, outcome := t.in.Firing.Schedule, tasks.Sent
	out.Owed, out.Schedule = c.Scope.Owner(), c.ID
	if out.Failed {
		outcome = tasks.Broke
	}
	if c.Action != tasks.Heartbeat {
		out.Text = fmt.Sprintf("Schedule %d, %s\n\n%s%s", c.ID, search.Clip(c.Text, 60), out.Text, t.in.Firing.lateness())
		return errors.Join(c.Conclude(s, t.ID, outcome), a.QueueOutbound(s, out))
	}
	runs, err := c.Runs(s)
	if !out.Failed && (saysNothing(t.Output) || t.Output == a.lastReport(runs)) {
		return errors.Join(err, c.Conclude(s, t.ID, tasks.Quiet))
	}
	before := slices.IndexFunc(runs, func(r tasks.Run) bool { return r.Turn < t.ID && r.Outcome != tasks.Skipped })
	out.Text = "Heartbeat: " + out.Text
	if !out.Failed || before < 0 || runs[before].Outcome != tasks.Broke { // an outage is told once
		err = errors.Join(err, a.QueueOutbound(s, out))
	}
	return errors.Join(err, c.Conclude(s, t.ID, outcome))
}
