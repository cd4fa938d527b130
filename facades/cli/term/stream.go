package term

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Discarded marks the end of text that was printed and then became void.
const Discarded = "(the text above is discarded)"

// Stream prints one Markdown text as it arrives, and redraws the unfinished
// block in place. It is for a terminal, as a pipe cannot take a fragment back.
type Stream struct {
	p       *Printer
	live    Live
	shown   []string // the preview now on the screen
	printed bool     // some rows are beyond recall
}

// Stream starts a streamed text.
func (p *Printer) Stream() *Stream {
	return &Stream{p: p}
}

// Write adds the next piece of the text.
func (s *Stream) Write(delta string) {
	l, height := s.p.screen()
	final := s.live.Write(l, delta)
	tail := s.live.Tail(l)
	// The cursor cannot go back to a row that has left the screen.
	s.draw(final, tail[max(len(tail)-max(height-2, 1), 0):])
}

// Hide erases the preview until the next Write. Call it before anything else
// is printed to the same terminal in mid-stream.
func (s *Stream) Hide() {
	s.draw(nil, nil)
}

// SetAside ends text that only led up to a tool call. It was no mistake, so
// nothing marks it: it is erased if all of it can be, and else finished.
func (s *Stream) SetAside() {
	var rest []string
	if s.printed {
		rest = append(s.live.Close(s.p.Layout()), "")
	}
	s.draw(rest, nil)
	*s = Stream{p: s.p}
}

// Close prints the rest of the text, ending with a newline. A second Close does nothing.
func (s *Stream) Close() {
	if s.p.IsTerminal() { // or a one-shot would make a parser for nothing
		s.draw(s.live.Close(s.p.Layout()), nil)
	}
	*s = Stream{p: s.p}
}

// draw replaces the preview with final rows and a new preview, rewriting only
// from the first row that differs.
func (s *Stream) draw(final, tail []string) {
	rows := slices.Concat(final, tail)
	same := 0
	for same < len(rows) && same < len(s.shown) && rows[same] == s.shown[same] {
		same++
	}
	erase := ""
	if stale := len(s.shown) - same; stale > 0 {
		// Row by row: some terminals copy the screen to scrollback when it is all erased at once.
		erase = "\r" + strings.Repeat(ansi.CursorUp(1)+ansi.EraseEntireLine, stale)
	}
	s.p.write(erase + joinRows(rows[same:]))
	s.shown = tail
	s.printed = s.printed || len(final) > 0
}
