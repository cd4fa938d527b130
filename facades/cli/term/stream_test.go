package term

import (
	"bytes"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

const screenHeight = 6

func fakeTerminal(width int) (*Printer, *bytes.Buffer) {
	var out bytes.Buffer
	return &Printer{w: &out, layout: Layout{Colour: true}, size: func() (int, int) { return width, screenHeight }}, &out
}

// replay returns what a terminal holds after out, scrollback included. As on a
// real one, the cursor cannot reach a row that has scrolled away.
func replay(out string) string {
	var rows []string
	top := 0
	for i, part := range strings.Split(strings.ReplaceAll(out, "\r", ""), ansi.CursorUp(1)+ansi.EraseEntireLine) {
		if i > 0 && len(rows) > top {
			rows = rows[:len(rows)-1]
		}
		for row := range strings.Lines(part) {
			rows = append(rows, row)
			top = max(top, len(rows)+1-screenHeight)
		}
	}
	return strings.Join(rows, "")
}

func streamInPieces(t *rapid.T, width int, text string) string {
	p, out := fakeTerminal(width)
	s := p.Stream()
	for text != "" {
		n := rapid.IntRange(1, min(len(text), 12)).Draw(t, "piece")
		s.Write(text[:n])
		text = text[n:]
	}
	s.Close()
	return replay(out.String())
}

func TestAnyChunkingGivesTheSameScreen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := hostile().Draw(t, "text"), rapid.IntRange(10, 40).Draw(t, "width")
		p, out := fakeTerminal(width)
		s := p.Stream()
		s.Write(text)
		s.Close()
		if got, want := streamInPieces(t, width, text), replay(out.String()); got != want {
			t.Fatalf("in pieces %q, at once %q", got, want)
		}
	})
}

func TestStreamedAnswerEndsAsIfPrintedWhole(t *testing.T) {
	lines := rapid.SampledFrom([]string{
		"", "", "some **bold** words that need a second row", "# Title", "===", "---", "- item", "  - nested", "  more",
		"1. first", "2. second", "   ```", "```", "```go", "~~~", "    indented", "\ttab", "> quote",
		"| a | b |\n|---|---|", "| 1 | 2 |", "<div>",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(lines, 0, 30).Draw(t, "lines"), "\n")
		p, out := fakeTerminal(30)
		p.Print(md(text))
		if got := streamInPieces(t, 30, text); got != out.String() {
			t.Fatalf("streamed\n%s\nprinted\n%s", got, out)
		}
	})
}

func TestWordsShowBeforeTheirLineEnds(t *testing.T) {
	p, out := fakeTerminal(30)
	p.Stream().Write("Hello wor\xe6\x97")
	if got := replay(out.String()); got != "Hello wor\n" {
		t.Errorf("the screen holds %q", got)
	}
}

// Allocations stand in for time, which a busy machine would distort.
func TestCostIsLinear(t *testing.T) {
	for name, c := range map[string]struct{ head, unit string }{
		"one line": {"", "twelve words and more "}, "paragraph": {"", "a line of a long poem\n"},
		"code": {"```\n", "a line of the program\n"}, "list": {"", "- an item of the list\n"},
		"table": {"a|b\n-|-\n", "one cell|another cell\n"},
	} {
		cost := func(units int) float64 {
			return testing.AllocsPerRun(1, func() {
				p, _ := fakeTerminal(60)
				s := p.Stream()
				s.Write(c.head)
				for range units {
					s.Write(c.unit)
				}
				s.Close()
			})
		}
		if short, long := cost(150), cost(600); long > 6*short {
			t.Errorf("%s: four times the text costs %.1f times as much", name, long/short)
		}
	}
}
