package core

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"hone/data"
)

// Spend adds up some calls to models.
type Spend struct {
	Name      string `json:"name"`
	Calls     int    `json:"calls"`
	Errors    int    `json:"errors"`
	Estimated int    `json:"estimated_calls,omitempty"` // their provider gave no counts
	data.Tokens
	Millis int64   `json:"ms"`
	Cost   float64 `json:"cost"`
}

// Stats is the record of answers, and what the last days' calls cost, latest first.
type Stats struct {
	Turns     int        `json:"turns"`
	Direct    data.Tally `json:"direct"`
	WithSkill data.Tally `json:"with_skill"`

	Days        int      `json:"days"`
	Cost        float64  `json:"cost"`
	CostPerTurn float64  `json:"cost_per_turn"`
	Today       float64  `json:"cost_today"`
	DailyCap    float64  `json:"daily_cap,omitempty"`
	Unpriced    []string `json:"unpriced_models,omitempty"`
	ByDay       []Spend  `json:"by_day"`
	ByModel     []Spend  `json:"by_model"`
	BySkill     []Spend  `json:"by_skill"` // with "(direct)", and each kind of learning in brackets too
	ByTurn      []Spend  `json:"by_turn"`  // the latest ten
}

// Stats counts every answer, and prices the calls of the last days.
func (a *AgentCore) Stats(days int) (Stats, error) {
	tallies, err := a.DB.Tallies()
	if err != nil {
		return Stats{}, err
	}
	s := Stats{Direct: tallies.Of(""), Days: days, DailyCap: a.Budget.DailyCap}
	for skill := range tallies {
		if skill != "" {
			s.WithSkill = s.WithSkill.Plus(tallies.Of(skill))
		}
	}
	s.Turns = s.Direct.Total() + s.WithSkill.Total()
	now := a.Now()
	calls, err := a.DB.CallsSince(midnight(now).AddDate(0, 0, 1-days))
	s.ByDay = a.spend(calls, func(c data.Call) string { return c.Time.In(now.Location()).Format(time.DateOnly) })
	s.ByModel = a.spend(calls, func(c data.Call) string { return c.Model })
	s.BySkill = a.spend(calls, func(c data.Call) string {
		if c.Turn == 0 {
			return "(" + c.Purpose + ")"
		}
		return cmp.Or(c.Skill, "(direct)")
	})
	turns := a.spend(slices.DeleteFunc(calls, func(c data.Call) bool { return c.Turn == 0 }), func(c data.Call) string { return strconv.FormatInt(c.Turn, 10) })
	s.ByTurn = turns[:min(len(turns), 10)]
	for _, model := range s.ByModel {
		s.Cost += model.Cost
		if _, priced := a.Budget.Prices[model.Name]; !priced {
			s.Unpriced = append(s.Unpriced, model.Name)
		}
	}
	if len(s.ByDay) > 0 && s.ByDay[0].Name == now.Format(time.DateOnly) {
		s.Today = s.ByDay[0].Cost
	}
	s.CostPerTurn = s.Cost / float64(max(len(turns), 1))
	return s, err
}

func (a *AgentCore) spend(calls []data.Call, name func(data.Call) string) []Spend {
	groups, at := []Spend{}, map[string]int{}
	for _, call := range slices.Backward(calls) {
		key := name(call)
		if _, seen := at[key]; !seen {
			at[key], groups = len(groups), append(groups, Spend{Name: key})
		}
		g := &groups[at[key]]
		g.Calls++
		g.Millis += call.Millis
		g.Cost += a.Budget.Cost(call)
		g.Input += call.Input
		g.Output += call.Output
		g.CacheRead += call.CacheRead
		g.CacheWrite += call.CacheWrite
		if call.Estimated {
			g.Estimated++
		}
		if call.Error != "" {
			g.Errors++
		}
	}
	return groups
}

// Day is the owner's answers of one day, and all that was spent on it.
type Day struct {
	Date      string     `json:"date"`
	Direct    data.Tally `json:"direct"`
	WithSkill data.Tally `json:"with_skill"`
	Tokens    int        `json:"tokens"`
	Cost      float64    `json:"cost"`
}

// Progress is the record of the last days.
type Progress struct {
	Days    []Day   `json:"days"` // the oldest first, those without a turn included
	ByModel []Spend `json:"by_model"`
}

// Progress reads only the days asked for, so its cost does not grow with the years before them.
func (a *AgentCore) Progress(days int) (Progress, error) {
	zone, first := a.Now().Location(), midnight(a.Now()).AddDate(0, 0, 1-days)
	date := func(t time.Time) string { return t.In(zone).Format(time.DateOnly) }
	p, byDate := Progress{Days: make([]Day, days)}, map[string]*Day{}
	for i := range p.Days {
		// From noon, as some zones skip a midnight.
		p.Days[i].Date = date(first.Add(12*time.Hour).AddDate(0, 0, i))
		byDate[p.Days[i].Date] = &p.Days[i]
	}
	answers, err := a.DB.AnswersSince(first)
	for _, some := range answers {
		if day := byDate[date(some.Time)]; day != nil && some.WithSkill {
			day.WithSkill = day.WithSkill.Plus(some.Tally)
		} else if day != nil {
			day.Direct = day.Direct.Plus(some.Tally)
		}
	}
	calls, callErr := a.DB.CallsSince(first)
	for _, spent := range a.spend(calls, func(c data.Call) string { return date(c.Time) }) {
		if day := byDate[spent.Name]; day != nil {
			day.Tokens, day.Cost = spent.Input+spent.Output, spent.Cost
		}
	}
	p.ByModel = a.spend(calls, func(c data.Call) string { return c.Model })
	return p, errors.Join(err, callErr)
}
