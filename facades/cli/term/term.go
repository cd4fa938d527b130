// Package term owns what Hone writes to a terminal: cleaning, Markdown, diffs,
// tables, streaming, steps, the question of consent and the hand-over to an
// editor. Every text that it is given is untrusted. It imports the types of core
// and command, and no TUI framework.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"

	tty "golang.org/x/term"

	"hone/core"
	"hone/data/wording"
	"hone/facades/command"
)

// The size assumed for a terminal that reports none.
const defaultWidth, defaultHeight = 80, 24

// Printer writes replies to one terminal, pipe or file. It is not safe for concurrent use.
type Printer struct {
	w      io.Writer
	layout Layout
	size   func() (width, height int)
	err    error
}

// New returns a Printer for w. NO_COLOR turns off all styles, and TERM=dumb is treated as a pipe.
func New(w io.Writer, getenv func(string) string) *Printer {
	f, ok := w.(*os.File)
	if !ok || getenv("TERM") == "dumb" || !IsTerminal(f) {
		return NewPlain(w)
	}
	p := &Printer{w: w, size: func() (int, int) { return size(f) }}
	p.layout.Width, _ = p.size()
	p.layout.Colour = getenv("NO_COLOR") == ""
	return p
}

// NewPlain returns a Printer that treats w as a pipe, whatever it is.
func NewPlain(w io.Writer) *Printer {
	return &Printer{w: w}
}

// IsTerminal reports whether f is a terminal of any kind.
func IsTerminal(f *os.File) bool {
	return tty.IsTerminal(int(f.Fd()))
}

func size(f *os.File) (width, height int) {
	width, height, err := tty.GetSize(int(f.Fd()))
	if err != nil || width <= 0 || height <= 0 {
		return defaultWidth, defaultHeight
	}
	return width, height
}

// IsTerminal reports whether the output is a terminal whose cursor can be moved.
func (p *Printer) IsTerminal() bool {
	return p.size != nil
}

// Layout returns the layout that suits the output now.
func (p *Printer) Layout() Layout {
	l, _ := p.screen()
	return l
}

func (p *Printer) screen() (l Layout, height int) {
	if p.IsTerminal() {
		p.layout.Width, height = p.size()
	}
	return p.layout, height
}

// Print renders blocks, with an empty line between them and a newline at the end.
func (p *Printer) Print(blocks ...command.Block) {
	p.write(joinRows(p.Layout().Rows(blocks...)))
}

// Err returns the first write error. Nothing is written after one.
func (p *Printer) Err() error {
	return p.err
}

func (p *Printer) write(s string) {
	if p.err == nil && s != "" {
		_, p.err = io.WriteString(p.w, s)
	}
}

func joinRows(rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	return strings.Join(rows, "\n") + "\n"
}

// Footer says in one unstyled line how an answer was made. It leaves out what is not known.
func Footer(a *core.Answer) string {
	parts := []string{"direct"}
	if a.Skill != nil {
		parts[0] = "skill " + *a.Skill
		if a.SkillVersion > 0 {
			parts[0] += fmt.Sprintf(" v%d", a.SkillVersion)
		}
	}
	if a.Model != "" {
		parts = append(parts, a.Model)
	}
	if a.InputTokens > 0 || a.OutputTokens > 0 {
		parts = append(parts, fmt.Sprintf("%d in, %d out", a.InputTokens, a.OutputTokens))
	}
	parts = append(parts, wording.Millis(a.Millis))
	if a.Turn > 0 {
		parts = append(parts, fmt.Sprintf("turn %d", a.Turn))
	}
	return OneLine(strings.Join(parts, " · "))
}
