package when

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

var errUnclear = errors.New(`that time is not clear to me; say it like "tomorrow at 9", "in 20 minutes", "every weekday at 8", "2031-03-05 14:30" or "0 8 * * 1-5"`)

// timing works out what a phrase means at the time now.
func (p *phrase) timing(now time.Time) (t Timing, err error) {
	if p.zone != nil {
		now = now.In(p.zone)
	}
	t.Zone = zoneName(now)
	if p.every != noUnit {
		return p.repeating(t, now)
	}
	if len(p.clocks) > 1 || len(p.weekdays) > 1 && !p.weekend {
		return t, errors.New("a schedule that runs once has one time; make one for each")
	}
	if t.At, err = p.first(now); err == nil && !t.At.After(now) {
		err = fmt.Errorf("%s has passed; it is now %s (%s)", t.Show(t.At), t.Show(now), t.Zone)
		if len(p.clocks) == 0 && p.wait == 0 && p.year == 0 { // "today" or "this morning", and the hour was only our guess
			err = errUnclear
		}
	}
	t.Words = "on " + t.Show(t.At)
	return t, err
}

// hours returns the times of day that a clock may mean, the likelier first. An hour may be 24.
func (p *phrase) hours(k clock) []int {
	switch {
	case p.daytime == night && (k.hour < 5 || k.hour == 12 && !k.sure):
		return []int{k.hour%12 + 24}
	case k.hour+k.minute == 0 && k.sure && p.dated && p.days+p.months == 0: // "today at 12am"
		return []int{24}
	case k.sure:
		return []int{k.hour}
	case p.daytime == morning:
		return []int{k.hour % 12}
	case p.daytime != 0 || k.hour%12 < 7:
		return []int{k.hour%12 + 12}
	default:
		return []int{k.hour, k.hour + 12}
	}
}

// first returns the next moment that fits the phrase, or else the last one that has passed.
func (p *phrase) first(now time.Time) (time.Time, error) {
	today := wall(now).Truncate(day.length())
	start := addMonths(today, p.months).AddDate(0, 0, p.days)
	if p.wait != 0 {
		return now.AddDate(0, p.months, p.days).Add(p.wait), nil
	}
	k := append(p.clocks, clock{cmp.Or(p.daytime, morning), 0, true})[0]
	if p.nextWeek && len(p.weekdays) > 0 {
		start = today.AddDate(0, 0, 7-(int(today.Weekday())+6)%7)
	}
	if p.year != 0 {
		start = time.Date(p.year, p.month, 1, 0, 0, 0, 0, time.UTC)
	}
	var moment time.Time
	for date := start; date.Before(start.AddDate(8, 0, 0)); date = date.AddDate(0, 0, 1) { // as long as leap years can be apart
		if !p.fits(date) || p.following && date.Equal(today) {
			continue
		}
		if len(p.weekdays) > 0 && !slices.Contains(p.weekdays, date.Weekday()) {
			if p.day != 0 {
				return moment, fmt.Errorf("%s is a %s", date.Format("2 January 2006"), date.Weekday())
			}
			continue
		}
		hours := p.hours(k)
		if len(p.weekdays) > 0 || p.every != noUnit {
			hours = hours[:1]
		} else if hours[0] >= 24 && date.Equal(today) && p.day == 0 { // after midnight, "tonight" is the night that goes on
			hours = []int{hours[0] - 24, hours[0]}
		}
		for _, h := range hours {
			if moment = place(date.Add(time.Duration(60*h+k.minute)*time.Minute), now.Location()); moment.After(now) {
				return moment, nil
			}
		}
		if p.dated || p.year != 0 {
			return moment, nil
		}
	}
	return moment, errors.New("there is no such date")
}

func (p *phrase) fits(date time.Time) bool {
	return (p.year == 0 || p.year == date.Year()) && (p.month == 0 || p.month == date.Month()) &&
		(p.day == 0 || p.day == date.Day() || p.day == -1 && date.AddDate(0, 0, 1).Day() == 1)
}

// addMonths makes a month after 31 January the end of February.
func addMonths(date time.Time, months int) time.Time {
	later := date.AddDate(0, months, 0)
	if later.Day() != date.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}

func (p *phrase) repeating(t Timing, now time.Time) (_ Timing, err error) {
	name := [...]string{"", "second", "minute", "hour", "day", "week", "month", "year"}[p.every]
	t.Words = "every " + name
	if p.count > 1 {
		t.Words = fmt.Sprintf("every %d %ss", p.count, name)
	}
	every := time.Duration(p.count) * p.every.length()
	switch {
	case p.every == second && len(p.weekdays) == 0:
		return t, errors.New("a schedule repeats in whole minutes")
	case p.every > hour && p.count == 1 && !p.dated && p.wait == 0 && p.year == 0:
		return p.calendar(t, now)
	case p.every == second || p.every > week || p.count > 1000 || p.dated || p.wait != 0 || p.day != 0 || len(p.clocks) > 1 || len(p.weekdays) > 1,
		p.every <= hour && (len(p.clocks) > 0 || p.hasDay() || p.daytime != 0):
		return t, errUnclear
	case p.every <= hour:
		t.At = now.Add(every)
	default:
		t.At, err = p.first(now)
		t.Words += t.At.Format(" at 15:04")
	}
	t.Minutes = int(every / time.Minute)
	return t, err
}

// calendar makes a cron expression. What the phrase leaves open is as today.
func (p *phrase) calendar(t Timing, now time.Time) (Timing, error) {
	date, inMonth, weekdays := "*", "*", "*"
	if len(p.clocks) == 1 && p.hours(p.clocks[0])[0] >= 24 { // Friday night's small hours are Saturday's
		for i, d := range p.weekdays {
			p.weekdays[i] = (d + 1) % 7
		}
	}
	switch {
	case p.every <= week && p.day != 0, p.every > week && len(p.weekdays) > 0, p.every == month && p.month != 0:
		return t, errUnclear
	case p.every == week || len(p.weekdays) > 0:
		var numbers, names []string
		for d := range time.Weekday(7) {
			if d = (d + 1) % 7; slices.Contains(p.weekdays, d) || len(p.weekdays) == 0 && d == now.Weekday() {
				numbers, names = append(numbers, fmt.Sprint(int(d))), append(names, d.String())
			}
		}
		weekdays, t.Words = strings.Join(numbers, ","), "every "+list(names)
		if weekdays == "1,2,3,4,5" {
			t.Words = "every weekday"
		}
	case p.every > week && p.day == -1:
		date, t.Words = "L", t.Words+" on the last day"
	case p.every > week:
		date = fmt.Sprint(cmp.Or(p.day, now.Day()))
		t.Words += " on day " + date
		if p.every == month && cmp.Or(p.day, now.Day()) > 28 {
			t.Words = strings.Replace(t.Words, "month", "month that is long enough,", 1)
		}
	}
	if m := cmp.Or(p.month, now.Month()); p.every == year {
		inMonth, t.Words = fmt.Sprint(int(m)), t.Words+" of "+m.String()
	}
	if len(p.clocks) == 0 {
		p.clocks = []clock{{cmp.Or(p.daytime, morning), 0, true}}
	}
	var hours, shown []string
	for _, k := range p.clocks {
		h := p.hours(k)[0] % 24
		if slices.Contains(hours, fmt.Sprint(h)) { // "at 8 and 8"
			h = (h + 12) % 24
		}
		hours = append(hours, fmt.Sprint(h))
		shown = append(shown, fmt.Sprintf("%02d:%02d", h, k.minute))
		if k.minute != p.clocks[0].minute {
			return t, errors.New("the times of one schedule must have the same minutes; make one for each")
		}
	}
	t.Cron = fmt.Sprintf("%d %s %s %s %s", p.clocks[0].minute, strings.Join(hours, ","), date, inMonth, weekdays)
	t.Words += " at " + list(shown)
	return t, t.check(now)
}

func (t Timing) check(now time.Time) error {
	next, err := t.Next(now)
	if err == nil && next.IsZero() {
		err = errors.New("that time never comes")
	}
	return err
}

func list(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return items[0]
}
