package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"hone/core/tasks"
	"hone/core/tasks/when"
	"hone/data"
	"hone/data/search"
	"hone/skills"
)

// job is a schedule as any of the products writes it.
type job struct {
	ID       label
	Schedule jobTime
	Payload  struct {
		Kind, Message, Text, Command string
		Channel                      string
		To                           label
		OriginChannel                string
		OriginChatID                 label
	}
	Delivery       struct{ Channel, To string } // OpenClaw's, like the next
	DeclarationKey string

	Prompt, Script, Deliver string // Hermes Agent's, like the next three
	Skills                  []string
	Repeat                  struct{ Times int }
	NextRunAt               stamp `json:"next_run_at"`

	Task, ScheduledFor string // OrcBot's

	State json.RawMessage
}

// jobTime is when a job runs. OrcBot gives only a cron expression.
type jobTime struct {
	Expr, TZ           string
	At, AtMs, AnchorMs stamp
	EveryMs            float64
	Minutes            float64
	// nanobot spells them so until its gateway has filed the job, and Hermes Agent the last.
	AtSnake    stamp   `json:"at_ms"`
	EverySnake float64 `json:"every_ms"`
	RunAt      stamp   `json:"run_at"`
}

func (t *jobTime) UnmarshalJSON(raw []byte) error {
	type plain jobTime
	if raw[0] == '"' {
		return json.Unmarshal(raw, &t.Expr)
	}
	return json.Unmarshal(raw, (*plain)(t))
}

func (r *run) importSchedules(ctx context.Context) error {
	var jobs []job
	// A job replaces an earlier one with its id, and a bare id deletes it.
	add := func(_ string, record []byte) error {
		var action struct {
			Action string
			Params json.RawMessage
		}
		var j job
		if json.Unmarshal(record, &action) == nil && action.Action != "" {
			record = action.Params
		}
		var deleted struct {
			ID label `json:"job_id"`
		}
		if err := cmp.Or(json.Unmarshal(record, &j), json.Unmarshal(record, &deleted)); err != nil {
			return err
		}
		if action.Action != "" {
			jobs = slices.DeleteFunc(jobs, func(old job) bool { return old.ID == cmp.Or(j.ID, deleted.ID) })
		}
		if action.Action != "del" {
			jobs = append(jobs, j)
		}
		return nil
	}
	for _, s := range r.product.schedules {
		for _, name := range r.find(s.pattern) {
			r.broken(name, r.records(ctx, name, s, add))
		}
	}
	for _, j := range jobs {
		if err := r.importJob(ctx, j); err != nil {
			return err
		}
	}
	return nil
}

// records visits what an archive holds: rows, lines, or the list in a JSON file. It goes on past a bad record.
func (r *run) records(ctx context.Context, name string, s archive, visit func(chat string, record []byte) error) error {
	if s.queries != nil {
		return r.rows(ctx, name, s.queries, visit)
	} else if path.Ext(name) == ".jsonl" {
		return r.lines(ctx, name, func(line []byte) error { return visit("", line) })
	}
	text, err := r.text(name)
	var lists struct{ Jobs, Memories []json.RawMessage }
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "[") {
		err = json.Unmarshal([]byte(text), &lists.Jobs)
	} else if text != "" {
		err = json.Unmarshal([]byte(text), &lists)
	}
	for i, record := range append(lists.Jobs, lists.Memories...) {
		if bad := visit("", record); bad != nil {
			err = cmp.Or(err, fmt.Errorf("entry %d: %w", i+1, bad))
		}
	}
	return err
}

func (r *run) importJob(ctx context.Context, j job) error {
	c := tasks.Schedule{State: tasks.Paused, Action: tasks.Ask, Text: r.redact(cmp.Or(j.Payload.Message, j.Payload.Text, j.Prompt, j.Task))}
	what := fmt.Sprintf("schedule %q", search.Clip(cmp.Or(c.Text, string(j.ID)), 50))
	key := r.key("schedule", cmp.Or(string(j.ID), c.Text+j.Schedule.Expr))
	var err error
	switch {
	case r.known(&r.Schedules, key):
		return nil
	case j.DeclarationKey != "" || j.Payload.Kind == "system_event":
		r.leave("the schedules that "+r.product.Title+" made for itself", "Hone has its own upkeep")
		return nil
	case j.Payload.Command != "" || j.Script != "":
		err = errors.New("it runs a command; make it anew with `hone schedules add`, and grant that")
	case c.Text == "" && len(j.Skills) == 0:
		err = errors.New("it has no text")
	default:
		c.Timing, err = r.timing(j)
	}
	if j.Payload.Kind == "systemEvent" {
		c.Action = tasks.Remind
	}
	if len(j.Skills) > 0 {
		if name := skills.Slug(path.Base(j.Skills[0])); r.skills[name] {
			c.Text, j.Skills = strings.TrimSpace("/"+name+" "+c.Text), j.Skills[1:]
		}
	}
	if err == nil && !r.DryRun {
		_, err = r.agent.AddSchedule(ctx, c)
	}
	if errors.Is(err, data.ErrUnwritable) || errors.Is(err, data.ErrDamaged) {
		return err
	} else if err != nil {
		r.leave(what, err.Error())
		return nil
	}
	r.take(&r.Schedules.Imported, key)
	r.noteDifferences(what, j)
	return r.commit(nil) // at once, or after a kill each would be added again
}

func (r *run) noteDifferences(what string, j job) {
	to := cmp.Or(j.Payload.Channel, j.Payload.OriginChannel, j.Delivery.Channel) + ":" + cmp.Or(string(j.Payload.To), string(j.Payload.OriginChatID), j.Delivery.To)
	if strings.Contains(j.Deliver, ":") {
		to = j.Deliver
	}
	if !strings.HasSuffix(to, ":") && r.whyNotMine(to) != "" {
		r.changed(what, "it went to "+to+", and now comes to you")
	}
	if j.Repeat.Times > 1 {
		r.changed(what, fmt.Sprintf("it ended after %d runs, and now goes on", j.Repeat.Times))
	}
	if len(j.Skills) > 0 {
		r.changed(what, "it no longer loads "+strings.Join(j.Skills, ", "))
	}
}

// timing reads a job's time in its own zone, or else in that of the settings.
func (r *run) timing(j job) (t when.Timing, err error) {
	s, zone := j.Schedule, r.settings.zone
	if s.TZ != "" {
		if zone, err = time.LoadLocation(s.TZ); err != nil {
			return t, err
		}
	}
	now := r.agent.Now().In(zone)
	if at := cmp.Or(s.At, s.AtMs, s.AtSnake, s.RunAt, stamp(j.ScheduledFor)).in(zone); !at.IsZero() {
		return when.Parse(at.Format(time.RFC3339), now)
	}
	minutes := cmp.Or(s.Minutes, cmp.Or(s.EveryMs, s.EverySnake)/60_000)
	if minutes == 0 {
		expr := cmp.Or(s.Expr, j.ScheduledFor)
		named := map[string]string{"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *"}
		if expr = cmp.Or(named[expr], expr); len(strings.Fields(expr)) != 5 {
			return t, fmt.Errorf("%.40q is not a cron expression of five fields; make it anew with `hone schedules add`", expr)
		}
		return when.Parse(expr, now)
	}
	if minutes != float64(int(minutes)) || minutes < 1 || minutes > 1e7 {
		return t, errors.New("a schedule repeats in whole minutes")
	}
	var state struct{ NextRunAtMs stamp }
	_ = json.Unmarshal(j.State, &state)    // for Hermes Agent it is a word
	t, err = when.Parse("every hour", now) // for the zone's name
	t.Minutes, t.Words = int(minutes), fmt.Sprintf("every %d minutes", int(minutes))
	t.At = cmp.Or(cmp.Or(state.NextRunAtMs, j.NextRunAt, s.AnchorMs).in(zone), now.Add(time.Duration(minutes)*time.Minute))
	return t, err
}
