package repl

import (
	"slices"
	"strings"
	"unicode"

	"hone/core"
	"hone/facades/cli/term"
)

// answer is the text of a turn, as far as it has streamed.
type answer struct {
	live    term.Live
	text    strings.Builder
	printed bool // some of it is in scrollback
	// follows is true after void text that was left in scrollback without a mark.
	follows bool
}

// event renders an event of the running job.
func (m *model) event(j *job, e core.Event) {
	switch e.Kind {
	case core.Routed:
		if j.label = "Thinking"; e.Text != "" {
			j.label = "Using " + term.OneLine(e.Text)
		}
	case core.Delta:
		m.stream(&j.answer, e.Text)
	case core.Restarted:
		m.restart(&j.answer, e.Text)
	case core.Planned, core.Stepping, core.Stepped, core.Asking:
		m.step(j, e)
	case core.Joined:
		m.hint("Taken into the turn above.")
	case core.Answered:
		m.complete(&j.answer, e.Answer.Text)
		m.outbox = append(m.outbox, m.layout.Wrap(term.Faint, "", term.Footer(e.Answer))...)
	default:
		m.background(e)
	}
}

// step renders an event of the turn's work with tools, after the text that led up to it.
func (m *model) step(j *job, e core.Event) {
	m.endAnswer(&j.answer)
	switch e.Kind {
	case core.Planned:
		m.say(m.layout.Rows(term.Progress(e)...))
	case core.Asking:
		if j.parked = append(j.parked, e.Step.ID); !j.stopping {
			j.questions = append(j.questions, &question{step: e.Step})
		}
	case core.Stepping:
		j.settle(e.Step)
		j.steps = append(j.steps, e.Step)
	case core.Stepped:
		j.settle(e.Step)
		j.steps = slices.DeleteFunc(j.steps, func(s *core.Step) bool { return s.ID == e.Step.ID })
		m.list(m.layout.Rows(term.Progress(e)...))
	}
}

// restart voids the text so far. With no reason given it most likely led up to
// a tool call, which is no mistake, so it is marked only if more text comes first.
func (m *model) restart(a *answer, reason string) {
	switch {
	case reason != "":
		m.discard(a)
		m.hint(reason)
	case a.printed:
		m.endAnswer(a)
		a.follows = true
	default:
		*a = answer{follows: a.follows}
	}
}

// background renders an event that may come at any time.
func (m *model) background(e core.Event) {
	switch e.Kind {
	case core.Notice:
		m.between(func() { m.say(m.layout.Wrap(0, m.layout.Paint(term.Magenta, "* "), e.Text)) })
	case core.Learning:
		m.learning = term.OneLine(e.Text)
	case core.Proposed:
		m.wantNews = true
	case core.Asking:
		m.errands = append(m.errands, &question{step: e.Step, turn: e.Turn})
	case core.Joined:
		m.withdraw(e.Turn)
	}
}

// between runs output now, or after the answer that it would otherwise split.
func (m *model) between(output func()) {
	if m.job != nil && m.job.answer.text.Len() > 0 {
		m.held = append(m.held, output)
		return
	}
	output()
}

func (m *model) stream(a *answer, delta string) {
	if a.follows {
		m.discard(a)
	}
	a.text.WriteString(delta)
	m.printAnswer(a, a.live.Write(m.layout, delta))
}

func (m *model) printAnswer(a *answer, rows []string) {
	if len(rows) > 0 && !a.printed {
		m.outbox, m.listing, a.printed = append(m.outbox, ""), false, true
	}
	m.outbox = append(m.outbox, rows...)
}

// complete makes the screen agree with the stored answer, since deltas may have been dropped.
func (m *model) complete(a *answer, whole string) {
	streamed := strings.TrimLeftFunc(a.text.String(), unicode.IsSpace)
	if rest, ok := strings.CutPrefix(whole, a.text.String()); ok {
		m.stream(a, rest)
	} else if rest, ok := strings.CutPrefix(whole, streamed); ok {
		m.stream(a, rest)
	} else if strings.TrimSpace(whole) != strings.TrimSpace(streamed) {
		m.discard(a)
		m.stream(a, whole)
	}
	m.endAnswer(a)
}

func (m *model) endAnswer(a *answer) {
	m.printAnswer(a, a.live.Close(m.layout))
	*a = answer{}
}

func (m *model) discard(a *answer) {
	if a.printed || a.follows {
		m.hint(term.Discarded)
	}
	*a = answer{}
}
