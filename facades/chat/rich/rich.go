// Package rich is styled text that no messenger owns: Markdown is read into it,
// it is split to a messenger's limit, and each adapter writes it in its own
// markup. Splitting comes before markup, so no part can hold half a tag.
package rich

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"hone/facades/markup"
)

// Style is a set of ways to show text.
type Style uint8

// The styles. Code and Block take no other, except Quote.
const (
	Bold Style = 1 << iota
	Italic
	Struck
	Code
	Block // lines of code
	Quote
)

// Span is a run of text in one style.
type Span struct {
	Text     string `json:"text"`
	Style    Style  `json:"style,omitempty"`
	Link     string `json:"link,omitempty"`     // an http or https address
	Language string `json:"language,omitempty"` // of a Block
}

// Text is a message.
type Text []Span

// Styled is text shown as it is written.
func Styled(text string, style Style) Text { return Text{}.add(Span{Text: text, Style: style}) }

// Plain is text with no style.
func Plain(text string) Text { return Styled(text, 0) }

// Listing is a block of code.
func Listing(text, language string) Text {
	return Text{}.add(Span{Text: strings.TrimSuffix(text, "\n"), Style: Block, Language: language})
}

// Exact is a block for the owner to approve. What cannot be seen in it is named, as in ⟨U+200B⟩.
func Exact(text, language string) Text {
	var shown strings.Builder
	for _, r := range text {
		if r != '\n' && markup.Unseen(r) {
			fmt.Fprintf(&shown, "⟨%U⟩", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return Listing(shown.String(), language)
}

// Join puts gap between the texts that are not empty.
func Join(gap string, texts ...Text) (joined Text) {
	for _, text := range texts {
		if len(text) > 0 && len(joined) > 0 {
			joined = append(joined, Span{Text: gap})
		}
		joined = append(joined, text...)
	}
	return joined[:0].add(joined...)
}

// add appends spans, cleaned. Styled neighbours that are alike become one, as messengers count them.
func (t Text) add(spans ...Span) Text {
	var run strings.Builder // the text of the last span, once another has joined it
	for _, s := range spans {
		last := len(t) - 1
		switch s.Text = markup.Clean(s.Text); {
		case s.Text == "":
		case last >= 0 && s.marked() && s == (Span{s.Text, t[last].Style, t[last].Link, t[last].Language}):
			if run.Len() == 0 {
				run.WriteString(t[last].Text)
			}
			run.WriteString(s.Text)
			t[last].Text = run.String()
		default:
			t = append(t, s)
			run.Reset()
		}
	}
	return t
}

func (s Span) marked() bool { return s.Style != 0 || s.Link != "" }

// address is what follows a link's label where there is no markup.
func (s Span) address() string {
	if s.Link == "" || s.Link == s.Text {
		return ""
	}
	return " (" + s.Link + ")"
}

// String is the text without markup. Links keep their addresses.
func (t Text) String() string {
	var plain strings.Builder
	for _, s := range t {
		plain.WriteString(s.Text + s.address())
	}
	return plain.String()
}

// phoneWidth is about how many columns of code a phone shows.
const phoneWidth = 36

// Table lays out rows, of which the first is the header: as a grid if that fits a phone, else as a record for each row.
func Table(rows [][]Text) Text {
	if grid, width := grid(rows); width <= phoneWidth || len(rows) < 2 {
		return Listing(grid, "")
	}
	var records []Text
	for _, row := range rows[1:] {
		lines := []Text{Styled(row[0].String(), Bold)}
		for i, cell := range row[1:] {
			if len(cell) > 0 && len(row) > 2 {
				cell = Join(": ", rows[0][i+1], cell)
			}
			lines = append(lines, cell)
		}
		records = append(records, Join("\n", lines...))
	}
	return Join("\n\n", records...)
}

func grid(rows [][]Text) (text string, width int) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell.String()))
		}
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell.String() + strings.Repeat(" ", widths[i]+2-ansi.StringWidth(cell.String())))
		}
		lines[r] = strings.TrimRight(line.String(), " ")
		width = max(width, ansi.StringWidth(lines[r]))
	}
	return strings.Join(lines, "\n"), width
}
