package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hone/core/tasks"
	"hone/core/tasks/when"
	"hone/core/tools"
	"hone/data"
	"hone/data/search"
)

const (
	maxSchedules    = 500
	maxScheduleText = 4000
	// A guest's jobs are paid for by the owner.
	maxGuestSchedules = 20
	guestJobGap       = time.Hour
)

// Schedules returns those of a scope, the next to run first.
func (a *AgentCore) Schedules(scope data.Scope) ([]tasks.Schedule, error) {
	return tasks.Schedules(a.DB.For(scope))
}

// ScheduleRuns returns a schedule with its latest runs, the newest first.
func (a *AgentCore) ScheduleRuns(scope data.Scope, id int64) (tasks.Schedule, []tasks.Run, error) {
	c, err := tasks.GetSchedule(a.DB.For(scope), id)
	if err != nil {
		return c, nil, err
	}
	runs, err := c.Runs(a.DB.Store)
	return c, runs, err
}

// ParseTiming reads a time in English, as a date or as cron, in the owner's zone unless it names another.
func (a *AgentCore) ParseTiming(text string) (when.Timing, error) {
	timing, err := when.Parse(text, a.Now())
	return timing, asInvalid(err)
}

// ReadSchedule reads a sentence such as "every weekday at 8 run my briefing skill". Its result is for AddSchedule.
func (a *AgentCore) ReadSchedule(sentence string) (tasks.Schedule, error) {
	request, err := when.ReadOrder(sentence, a.Now())
	return scheduleOf(request), asInvalid(err)
}

func scheduleOf(r when.Request) tasks.Schedule {
	if r.Remind {
		return tasks.Schedule{Action: tasks.Remind, Text: r.Text, Timing: r.Timing}
	}
	return tasks.Schedule{Action: tasks.Ask, Text: r.Text, Timing: r.Timing}
}

// AddSchedule stores a schedule, of which the caller gives Scope, Action, Text, Timing, and
// To and Grants if it has any, and the State of one that begins paused. A heartbeat replaces the one before it.
func (a *AgentCore) AddSchedule(ctx context.Context, c tasks.Schedule) (tasks.Schedule, error) {
	return a.addSchedule(ctx, c, false)
}

// addSchedule makes the same schedule once for a turn. With again, one with the same text is the same, as "in an hour" has moved meanwhile.
func (a *AgentCore) addSchedule(ctx context.Context, c tasks.Schedule, again bool) (_ tasks.Schedule, err error) {
	if a.incognito {
		return c, invalidf("a schedule would outlast this incognito conversation")
	}
	if c, err = a.vetSchedule(ctx, c); err != nil {
		return c, err
	}
	err = a.DB.WriteFor(c.Scope, func(s data.Store) error {
		others, err := tasks.Schedules(s)
		for _, other := range others {
			if c.Turn != 0 && other.Turn == c.Turn && other.Text == c.Text && (other.Timing.Words == c.Timing.Words || again) {
				c = other // the turn was interrupted, and is being run again
				return nil
			} else if c.Action == tasks.Heartbeat && other.Action == c.Action {
				err = errors.Join(err, other.Delete(s))
			}
		}
		limit := maxGuestSchedules
		if c.Scope.Owner() {
			limit = maxSchedules
		}
		if len(slices.DeleteFunc(others, func(other tasks.Schedule) bool { return other.State == tasks.Finished })) >= limit {
			return invalidf("there are already %d schedules, which is the limit; delete one first", limit)
		}
		paused := c.State == tasks.Paused
		if err = errors.Join(err, c.Create(s, a.Now())); err == nil && paused {
			err = c.Pause(s, a.Now())
		}
		return err
	})
	return c, err
}

// vetSchedule checks a new schedule, and names the skill that it speaks of.
func (a *AgentCore) vetSchedule(ctx context.Context, c tasks.Schedule) (_ tasks.Schedule, err error) {
	if c, err = a.aim(c); err != nil {
		return c, err
	}
	next, err := c.Timing.Next(a.Now())
	if err != nil || next.IsZero() {
		return c, invalidf("that time never comes")
	}
	switch {
	case !slices.Contains([]tasks.Action{tasks.Remind, tasks.Ask, tasks.Heartbeat}, c.Action) || c.Action == tasks.Ask && c.Text == "":
		return c, invalidf("a schedule needs something to remind you of, or to do")
	case len(c.Text) > maxScheduleText || strings.ContainsRune(c.Text, 0):
		return c, invalidf("a schedule's text is at most %d bytes; put longer instructions in a skill", maxScheduleText)
	case c.Action == tasks.Heartbeat && !c.Timing.Repeats():
		return c, invalidf(`a heartbeat repeats, like "every 30 minutes"`)
	case c.Scope.Owner() && c.Action == tasks.Ask:
		c.Text, err = a.nameSkill(ctx, c.Text)
	case c.Scope.Owner():
	case c.To == Address{} || len(c.Grants) > 0 || c.Action == tasks.Heartbeat:
		return c, invalidf("only the owner can make that schedule")
	case c.Action == tasks.Ask && crowded(c.Timing, next):
		return c, invalidf("here a job can run at most once an hour")
	}
	return c, err
}

// crowded reports whether runs come less than guestJobGap apart. Of any three that cron gives, two are then so close.
func crowded(timing when.Timing, run time.Time) bool {
	for range 2 {
		next, _ := timing.Next(run) // it has just been read
		if next.IsZero() {
			return false
		} else if next.Sub(run) < guestJobGap {
			return true
		}
		run = next
	}
	return false
}

// nameSkill turns "run my morning briefing skill" into "/morning-briefing", so that no router decides at each run.
func (a *AgentCore) nameSkill(ctx context.Context, text string) (string, error) {
	words := strings.Fields(text)
	start, end := 1, slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(strings.TrimRight(word, ",.:"), "skill") })
	if len(words) > 1 && slices.Contains([]string{"my", "the"}, strings.ToLower(words[1])) {
		start++
	}
	rest := strings.Join(words[end+1:], " ")
	switch {
	case namesSkill(words[0]):
		start, end, rest = 0, 1, strings.Join(words[1:], " ")
	case end < start || end > start+4 || !slices.Contains([]string{"run", "use"}, strings.ToLower(words[0])):
		return text, nil
	case end == start && rest != "": // "run the skill briefing"
		start, end, rest = end+1, end+2, strings.Join(words[end+2:], " ")
	}
	name := strings.Trim(strings.ToLower(strings.Join(words[start:end], "-")), "/\"'`")
	catalog, err := a.Skills.Scan(ctx)
	if err != nil {
		return text, err
	}
	var near []string
	for _, entry := range catalog.Entries {
		if strings.Contains("-"+entry.Name+"-", "-"+name+"-") {
			near = append(near, entry.Name)
		}
	}
	if len(near) == 1 {
		name = near[0]
	} else if !slices.Contains(near, name) {
		return text, invalidf("there is no skill named %q; /skills lists them, and /skills new makes one", name)
	}
	return strings.TrimSpace("/" + name + " " + rest), nil
}

// changeSchedule changes a schedule of a scope, and returns it as it then is.
func (a *AgentCore) changeSchedule(scope data.Scope, id int64, change func(s data.Store, c *tasks.Schedule) error) (c tasks.Schedule, err error) {
	err = a.DB.WriteFor(scope, func(s data.Store) error {
		if c, err = tasks.GetSchedule(s, id); err != nil {
			return err
		}
		return change(s, &c)
	})
	return c, err
}

// PauseSchedule keeps a schedule from running until it is resumed.
func (a *AgentCore) PauseSchedule(scope data.Scope, id int64) (tasks.Schedule, error) {
	return a.changeSchedule(scope, id, func(s data.Store, c *tasks.Schedule) error {
		if c.State == tasks.Finished {
			return invalidf("schedule %d has already run", id)
		}
		return c.Pause(s, a.Now())
	})
}

// ResumeSchedule plans a paused schedule's next run. A one-off whose time has passed runs at once.
func (a *AgentCore) ResumeSchedule(scope data.Scope, id int64) (tasks.Schedule, error) {
	return a.changeSchedule(scope, id, func(s data.Store, c *tasks.Schedule) error {
		if c.State != tasks.Paused {
			return invalidf("schedule %d is %s, not paused", id, c.State)
		}
		return c.Resume(s, a.Now())
	})
}

// RunSchedule queues an extra run now. The next planned one stays as it is.
func (a *AgentCore) RunSchedule(scope data.Scope, id int64) (tasks.Schedule, error) {
	return a.changeSchedule(scope, id, func(s data.Store, c *tasks.Schedule) error {
		if busy, err := tasks.InLine(s, scheduleLine(id)); len(busy) > 0 || err != nil {
			return errors.Join(err, invalidf("schedule %d is already running, or waiting to", id))
		}
		if list, err := a.checklist(); c.Action == tasks.Heartbeat && list == "" && err == nil {
			return invalidf("there is nothing to check; add a line to %s", a.DB.Home.Path(ChecklistFile))
		}
		return a.launch(s, c, a.Now())
	})
}

// DeleteSchedule removes a schedule and its history. A run that has begun goes on.
func (a *AgentCore) DeleteSchedule(scope data.Scope, id int64) (tasks.Schedule, error) {
	return a.changeSchedule(scope, id, func(s data.Store, c *tasks.Schedule) error {
		if err := a.checkUnfiled(s, id); err != nil {
			return err
		}
		return c.Delete(s)
	})
}

// GrantSchedule lets one of the owner's schedules do something without asking, such as "command git pull".
func (a *AgentCore) GrantSchedule(id int64, grant string) (tasks.Schedule, error) {
	return a.changeSchedule(data.Scope{}, id, func(s data.Store, c *tasks.Schedule) error {
		rules, err := a.ParseGrants([]string{grant})
		c.Grants = append(c.Grants, rules...)
		return errors.Join(err, c.SaveGrants(s))
	})
}

// ParseGrants reads rules as `hone allow` takes them.
func (a *AgentCore) ParseGrants(grants []string) (rules tools.Rules, err error) {
	for _, grant := range grants {
		kind, value, _ := strings.Cut(a.clean(grant), " ")
		if !slices.Contains([]tools.RuleKind{tools.CommandRule, tools.SiteRule, tools.SendRule, tools.TargetRule, tools.HostRule, tools.ToolRule, tools.FolderRule}, tools.RuleKind(kind)) {
			return nil, invalidf("%q is no grant; begin it with command, site, send, target, host, tool or folder", grant)
		}
		rule, err := tools.NewRule(tools.RuleKind(kind), value)
		if err != nil {
			return nil, invalid{err}
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// What says in one line what a schedule does.
func What(c tasks.Schedule) string {
	switch target := c.To.Chat; {
	case c.To.Channel == TargetChannel:
		c.To = Address{}
		return strings.Replace(What(c), "remind you", "give a reminder", 1) + ", and send it to " + target
	case c.Action == tasks.Heartbeat:
		return "heartbeat"
	case c.Action == tasks.Remind && c.Text == "":
		return "remind you"
	case c.Action == tasks.Remind:
		return "remind you: " + search.Clip(c.Text, 200)
	case c.Scope.Agent != "":
		return "have " + c.Scope.Agent + " run: " + search.Clip(c.Text, 200)
	default:
		return "run: " + search.Clip(c.Text, 200)
	}
}

// Confirm words a schedule in its local time, with whatever it needs in order to reach the user.
func (a *AgentCore) Confirm(c tasks.Schedule) string {
	text := fmt.Sprintf("Schedule %d: %s (%s) I will %s.", c.ID, c.Timing.Words, c.Timing.Zone, strings.Replace(What(c), "heartbeat", "go through "+a.DB.Home.Path(ChecklistFile), 1))
	if c.Timing.Repeats() && !c.Next.IsZero() {
		text += " The next run is on " + c.Timing.Show(c.Next) + "."
	}
	if c.Scope.Owner() && c.Timing.Zone == "UTC" && a.Now().Location() == time.Local {
		text += " If you do not live by UTC, set timezone in config.yaml and make it again."
	}
	if !a.Serving() {
		text += " It needs `hone serve` or an open conversation then, and else comes late."
	}
	return text
}
