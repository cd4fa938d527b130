package tasks

import (
	"cmp"
	"time"

	"hone/data"
)

// Held counts what Hold kept from running.
type Held struct {
	Tasks     int `json:"held_tasks"`
	Schedules int `json:"paused_schedules"`
}

// Hold readies a queue from an earlier time, whose work may have been done since. Messages and
// replies wait to be retried by the owner. An overdue one-off is paused, and a repeating schedule skips to its next run.
func Hold(s data.Store, now time.Time) (held Held, err error) {
	waiting, err := data.Column[int64](s, `UPDATE tasks SET state = 'failed', due = ?, error = 'held back after a restore or repair, as it may have been done already'
		WHERE state = 'waiting' AND priority > ? AND kind <> ? RETURNING id`, now.UnixMilli(), Background, ScheduleKind)
	held.Tasks, err = len(waiting), cmp.Or(err, s.Rewind(now))
	overdue, listErr := schedules(s, `c.state = ? AND coalesce(t.due, 0) <= ?`, Active, now.UnixMilli())
	for _, c := range overdue {
		if !c.Timing.Repeats() {
			held.Schedules, err = held.Schedules+1, cmp.Or(err, c.Pause(s, now))
		} else {
			err = cmp.Or(err, c.Advance(s, now))
		}
	}
	return held, cmp.Or(err, listErr)
}
