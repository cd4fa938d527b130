package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// courses are the measured conditions, by name.
type courses map[string]course

// score counts first tries. Each miss costs the user a correction.
func (c *course) score(keep func(attempt) bool) (t share) {
	for _, a := range c.Attempts {
		if keep(a) {
			t.add(a.Passed)
		}
	}
	return t
}

// span scores the rounds from first to last of a condition.
func (all courses) span(name, half string, first, last int) share {
	c := all[name]
	return c.score(func(a attempt) bool { return inHalf(a.Half, half) && a.Round >= first && a.Round <= last })
}

// baseline scores a flat condition on the preferences from before the change.
func (all courses) baseline(name, half string) share {
	c := all[name]
	return c.score(func(a attempt) bool { return inHalf(a.Half, half) && !a.Changed })
}

// measurable reports whether the model follows these preferences well enough, when told, to show learning.
func (all courses) measurable(half string) bool {
	off, ceiling := all.baseline(learningOff, half), all.baseline(toldOutright, half)
	return off.of > 0 && ceiling.percent() >= 70 && ceiling.percent()-off.percent() >= 30
}

func halvesOf(half string) []string {
	if half != "" {
		return []string{half}
	}
	return []string{"", tuningHalf, heldOutHalf}
}

func (all courses) rows(only string) (rows []row) {
	for _, half := range halvesOf(only) {
		for _, name := range learningConditions() {
			if all.span(name, half, 1, 1).of == 0 {
				continue
			}
			for _, r := range all.figures(name, half) {
				r.ID = fmt.Sprintf("learning.%s.%s.%s", cmp.Or(half, "all"), name, r.ID)
				r.Name = fmt.Sprintf("Learning, %s tasks, %s: %s", cmp.Or(half, "all"), name, r.Name)
				if name == memoryOnly || name == peerEvolving {
					r.Target, r.Met = "", nil // these are baselines
				} else if (r.Target != "" || name == toldOutright) && !all.measurable(half) {
					r.Target, r.Met = "not measurable", nil
				}
				rows = append(rows, r)
			}
		}
	}
	return rows
}

func (all courses) figures(name, half string) []row {
	if isFlat(name) {
		return []row{newRow("success", "first-try success", "%", all.baseline(name, half).percent())}
	}
	round := min(all[name].Rounds, lastRoundBeforeChange)
	reached := all.span(name, half, round, round).percent()
	rows := []row{newRow("success", fmt.Sprint("first-try success in round ", round), "%", reached), all.corrections(name, half)}
	off, ceiling := all.baseline(learningOff, half), all.baseline(toldOutright, half)
	if distance := ceiling.percent() - off.percent(); off.of > 0 && distance > 0 && round == lastRoundBeforeChange {
		r := newRow("closed", "distance closed by round 5", "%", 100*(reached-off.percent())/distance)
		r.Target, r.Met = "≥ 90 %", new(r.Hone >= 90)
		rows = append(rows, r)
	}
	if last := lastRoundBeforeChange + 3; all[name].Rounds >= last {
		c := all[name]
		changed := c.score(func(a attempt) bool { return inHalf(a.Half, half) && a.Changed && a.Round == last })
		r := newRow("recovered", "changed tasks right in the third round after", "%", changed.percent())
		r.Target, r.Met = "all", new(changed.misses() == 0)
		rows = append(rows, r)
	}
	if off.of > 0 && all[name].Rounds > 1 {
		rows = append(rows, newRow("worse", "worse than with learning off", "tasks", all.worse(name, half)).atMost(0))
	}
	return rows
}

// corrections compares with the peer over the rounds that both have finished.
func (all courses) corrections(name, half string) row {
	rounds := all[name].Rounds
	compared := name != peerEvolving && all[peerEvolving].Rounds > 0 && all[peerEvolving].Half == all[name].Half
	if compared {
		rounds = min(rounds, all[peerEvolving].Rounds)
	}
	figures := []float64{float64(all.span(name, half, 1, rounds).misses())}
	if compared {
		figures = append(figures, float64(all.span(peerEvolving, half, 1, rounds).misses()))
	}
	r := newRow("corrections", fmt.Sprintf("corrections in %d rounds", rounds), "times", figures...)
	if compared {
		r.Target, r.Met = "half of PicoClaw's", new(2*figures[0] <= figures[1])
	}
	return r
}

// worse counts the tasks that succeed less often after the first round than they do with learning off.
func (all courses) worse(name, half string) (tasks float64) {
	c, off := all[name], all[learningOff]
	for _, first := range c.Attempts {
		if first.Round == 1 && inHalf(first.Half, half) {
			with := c.score(func(a attempt) bool { return a.Task == first.Task && a.Round > 1 })
			if with.percent() < off.score(func(a attempt) bool { return a.Task == first.Task }).percent() {
				tasks++
			}
		}
	}
	return tasks
}

func (all courses) measured() (names []string, rounds int) {
	for _, c := range all {
		rounds = max(rounds, c.Rounds)
	}
	return slices.DeleteFunc(learningConditions(), func(name string) bool { return all[name].Rounds == 0 }), rounds
}

// tables is first-try success by round, in Markdown.
func (all courses) tables(only string) string {
	var text strings.Builder
	names, rounds := all.measured()
	for _, half := range halvesOf(only) {
		fmt.Fprintf(&text, "## First-try success, %s tasks\n\n", cmp.Or(half, "all"))
		if !all.measurable(half) {
			text.WriteString("Not measurable: the ceiling must reach 70% and beat learning off by 30 points.\n\n")
		}
		text.WriteString("| Round |")
		for round := 1; round <= rounds; round++ {
			fmt.Fprintf(&text, " %d |", round)
		}
		text.WriteString(" Misses |\n" + strings.Repeat("|---", rounds+2) + "|\n")
		for _, name := range names {
			fmt.Fprintf(&text, "| %s |", name)
			for round := 1; round <= rounds; round++ {
				if t := all.span(name, half, round, round); t.of > 0 {
					fmt.Fprintf(&text, " %d/%d", t.did, t.of)
				}
				text.WriteString(" |")
			}
			total := all.span(name, half, 1, rounds)
			fmt.Fprintf(&text, " %d of %d |\n", total.misses(), total.of)
		}
		text.WriteString("\n")
	}
	for _, name := range names {
		fmt.Fprintf(&text, "- %s: %s; %s\n", name, all[name].Spent, all[name].Terms)
	}
	return text.String()
}

// plot draws the curves as SVG. A flat condition is a dashed line at its mean.
func (all courses) plot(half string) string {
	names, rounds := all.measured()
	x := func(round float64) float64 { return 60 + 460*(round-1)/float64(max(rounds-1, 1)) }
	y := func(percent float64) float64 { return 300 - 2.5*percent }
	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 350" font-family="sans-serif" font-size="13" fill="#333">`)
	draw(`<rect width="740" height="350" fill="#fff"/><text x="60" y="26" font-size="16">First-try success, %s tasks</text>`, cmp.Or(half, "all"))
	for percent := 0.0; percent <= 100; percent += 25 {
		draw(`<path d="M60 %.1fH520" stroke="#e5e5e5"/><text x="50" y="%.1f" text-anchor="end">%.0f%%</text>`, y(percent), y(percent)+4, percent)
	}
	for round := 1; round <= rounds; round++ {
		draw(`<text x="%.1f" y="320" text-anchor="middle">%d</text>`, x(float64(round)), round)
	}
	draw(`<text x="290" y="340" text-anchor="middle">Round</text>`)
	if at := x(lastRoundBeforeChange + 0.5); rounds > lastRoundBeforeChange {
		draw(`<path d="M%.1f 46V300" stroke="#bbb"/><text x="%.1f" y="42" text-anchor="middle" font-size="11">preferences change</text>`, at, at)
	}
	looks := map[string][2]string{
		learningOff: {"Learning off", "#999"}, toldOutright: {"Told outright", "#222"}, memoryOnly: {"Hone, memory only", "#e69f00"},
		everythingOn: {"Hone", "#0072b2"}, withVectors: {"Hone, with embeddings", "#009e73"}, peerEvolving: {"PicoClaw, evolving", "#cc79a7"},
	}
	for i, name := range names {
		label, colour, dashes, points := looks[name][0], looks[name][1], "none", ""
		for round := 1; round <= all[name].Rounds && !isFlat(name); round++ {
			cx, cy := x(float64(round)), y(all.span(name, half, round, round).percent())
			points += fmt.Sprintf("%.1f,%.1f ", cx, cy)
			draw(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, cx, cy, colour)
		}
		if isFlat(name) {
			dashes, points = "6 4", fmt.Sprintf("60,%.1[1]f 520,%.1[1]f", y(all.span(name, half, 1, rounds).percent()))
		}
		draw(`<g fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"><polyline points="%s"/><path d="M540 %dh26"/></g>`, colour, dashes, points, 60+24*i)
		draw(`<text x="574" y="%d">%s</text>`, 64+24*i, label)
	}
	return svg.String() + "</svg>\n"
}
