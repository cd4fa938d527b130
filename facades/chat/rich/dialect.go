package rich

import (
	"strings"
	"unicode"
)

// Apart cannot be seen. It keeps two marks from reading as one.
const Apart = "\u200b"

// Dialect is a markup in the manner of Markdown. A link is written as its label and its address.
type Dialect struct {
	Bold, Italic, Struck string
	// Escape keeps one line of text from reading as markup.
	Escape func(line string) string
	// Code writes a span of Code or a Block.
	Code func(Span) string
}

// Write gives a text in the dialect. No style runs over the end of a line, or has a space inside its marks.
func (d Dialect) Write(t Text) string {
	var out []byte
	for _, s := range t.merged() {
		written := d.span(s)
		if s.Style&Quote != 0 {
			if written = strings.ReplaceAll(written, "\n", "\n> "); len(out) == 0 || out[len(out)-1] == '\n' {
				written = "> " + written
			}
		}
		if len(out) > 0 && written != "" && written[0] == out[len(out)-1] && strings.ContainsAny(written[:1], "*_~`") {
			out = append(out, Apart...)
		}
		out = append(out, written...)
	}
	return strings.TrimRightFunc(strings.TrimSuffix(string(out), "\n> "), unicode.IsSpace)
}

// merged joins neighbours that are alike, as markup may lie across two of them.
func (t Text) merged() (merged Text) {
	for _, s := range t {
		s.Text, s.Link = s.Text+s.address(), ""
		if last := len(merged) - 1; last >= 0 && merged[last].Style == s.Style && merged[last].Language == s.Language {
			merged[last].Text += s.Text
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func (d Dialect) span(s Span) string {
	if s.Style&(Code|Block) != 0 {
		if strings.TrimSpace(s.Text) == "" {
			return s.Text
		}
		for s.Text = strings.TrimSuffix(s.Text, "\n"); strings.Contains(s.Text, "```"); { // nothing is escaped in code
			s.Text = strings.ReplaceAll(s.Text, "```", "``"+Apart+"`")
		}
		return d.Code(s)
	}
	lines := strings.Split(s.Text, "\n")
	for i, line := range lines {
		words := strings.TrimSpace(line)
		if words == "" {
			continue
		}
		marked := d.Escape(words)
		for n, mark := range []string{d.Bold, d.Italic, d.Struck} {
			if s.Style&(Bold<<n) != 0 {
				marked = mark + marked + mark
			}
		}
		lines[i] = strings.Replace(line, words, marked, 1)
	}
	return strings.Join(lines, "\n")
}
