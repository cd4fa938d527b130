package repl

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"hone/facades/cli/term"
	"hone/facades/command"
)

const (
	tickEvery  = 100 * time.Millisecond
	spinner    = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
	queuedRows = 3
)

// View draws what may still change. Everything else is already in scrollback.
func (m *model) View() tea.View {
	if m.gone {
		return tea.NewView("")
	}
	field := strings.Split(m.input.area.View(), "\n")
	above := slices.Concat([]string{""}, m.activity())
	room := m.height - len(field) - len(above)
	menu := m.menu.rows(m.layout, max(min(menuRows, room-2), 0))
	below := slices.Concat(menu, []string{m.layout.Paint(term.Faint, m.status(len(menu)))})
	above = slices.Concat(m.tail(), above)
	// A row that scrolled off the top could not be erased, and would be there twice in the end.
	above = above[min(max(len(above)-(m.height-1-len(field)-len(below)), 0), len(above)):]

	rows := slices.Concat(above, field, below)
	for i, row := range rows {
		rows[i] = ansi.Truncate(strings.TrimRight(row, " "), m.layout.Width, "…")
	}
	view := tea.NewView(strings.Join(rows, "\n"))
	if view.Cursor = m.input.area.Cursor(); view.Cursor != nil {
		view.Cursor.Y += len(above)
	}
	return view
}

func (m *model) tail() []string {
	if m.job == nil || m.job.answer.text.Len() == 0 {
		return nil
	}
	rows := m.job.answer.live.Tail(m.layout)
	if len(rows) > 0 && !m.job.answer.printed {
		return append([]string{""}, rows...)
	}
	return rows
}

// activity shows what is running, what waits, and what the owner is being asked.
func (m *model) activity() []string {
	var rows []string
	if m.spinning() && m.job.ticks > 0 { // a quick command shows no spinner
		rows = append(rows, m.job.spinner(m.layout))
	}
	rows = append(rows, m.pending()...)
	if q := m.question(); q != nil {
		rows = append(rows, q.prompt(m.layout, !m.input.empty())...)
	} else if m.offer != nil {
		rows = append(rows, letters(m.layout, m.offer.choices)...)
	}
	return rows
}

// spinning reports whether the owner waits for Hone, and not the other way round.
func (m *model) spinning() bool {
	return m.waiting() && m.question() == nil
}

// spinner names the oldest running step, or else the job. Only the name is cut to fit.
func (j *job) spinner(l term.Layout) string {
	name, rest := j.label, "…"
	switch n := len(j.steps); {
	case j.stopping:
		name = "Stopping"
	case n > 1:
		name, rest = term.StepName(j.steps[0]), fmt.Sprintf(" and %d more…", n-1)
	case n == 1:
		name = term.StepName(j.steps[0])
	}
	if seconds := time.Duration(j.ticks) * tickEvery / time.Second; seconds > 1 {
		rest += fmt.Sprintf(" %d s", seconds)
	}
	frames := []rune(spinner)
	name = ansi.Truncate(name, max(l.Width-2-term.Width(rest), 0), "")
	return l.Paint(term.Cyan, string(frames[j.ticks%len(frames)])) + " " + l.Paint(term.Faint, name+rest)
}

// pending lists the lines that the owner has entered and that are not yet in scrollback.
func (m *model) pending() []string {
	var rows []string
	for _, j := range m.behind {
		if !j.echoed {
			rows = append(rows, "  sent: "+term.OneLine(j.line.shown))
		}
	}
	for _, line := range m.queue {
		rows = append(rows, "  queued: "+term.OneLine(line.shown))
	}
	if more := len(rows) - queuedRows; more > 0 {
		rows = append(rows[:queuedRows], fmt.Sprintf("  and %d more", more))
	}
	for i, row := range rows {
		rows[i] = m.layout.Paint(term.Faint, row)
	}
	return rows
}

// status is the one quiet line under the input.
func (m *model) status(menuShown int) string {
	var parts []string
	switch n := len(m.menu.items); {
	case m.warned:
		parts = append(parts, "Press Ctrl-C again to exit")
	case n > menuShown:
		parts = append(parts, fmt.Sprintf("Tab steps through all %d", n))
	case n > 0:
		parts = append(parts, "Tab completes")
	case m.question() != nil && m.job == nil:
		parts = append(parts, "Esc denies")
	case m.question() != nil:
		parts = append(parts, "Esc denies · Ctrl-C stops the turn")
	case m.waiting() && m.job.ticks > 0:
		parts = append(parts, "Esc stops")
	case len(m.input.history) == 0 && m.input.empty() && m.offer == nil:
		parts = append(parts, "/ for commands · Alt-Enter for a new line")
	}
	if m.learning != "" {
		parts = append(parts, "learning: "+m.learning)
	}
	return "  " + strings.Join(parts, " · ")
}

// tick turns the spinner. Nothing ticks while the REPL is idle.
func (m *model) tick() tea.Cmd {
	if m.ticking || !m.spinning() {
		return nil
	}
	m.ticking = true
	return tea.Tick(tickEvery, func(time.Time) tea.Msg { return tickMsg{} })
}

// say sends a paragraph to scrollback.
func (m *model) say(rows []string) {
	if len(rows) > 0 {
		m.outbox, m.listing = append(append(m.outbox, ""), rows...), false
	}
}

// list is say for the lines of steps, which stand together.
func (m *model) list(rows []string) {
	if !m.listing {
		m.outbox = append(m.outbox, "")
	}
	m.outbox, m.listing = append(m.outbox, rows...), true
}

func (m *model) echo(line entry) {
	m.say(m.layout.Wrap(term.Bold, m.layout.Paint(term.Bold|term.Cyan, prompt), line.shown))
}

func (m *model) hint(text string) {
	m.say(m.layout.Wrap(term.Faint, "", text))
}

// fail leaves long lines whole, since an error often holds a path or a command to copy.
func (m *model) fail(err error) {
	rows := m.layout.Rows(command.Block{Text: "error: " + err.Error()})
	rows[0] = m.layout.Paint(term.Bold|term.Red, "error:") + strings.TrimPrefix(rows[0], "error:")
	m.say(rows)
}
