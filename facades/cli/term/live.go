package term

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"

	"hone/facades/markup"
)

// Live renders Markdown as it arrives. It hands out each row once, when no
// later text can change it, and previews the rest. Those rows do not depend on
// how the text was cut into deltas. The zero value is ready to use.
type Live struct {
	parser  parser.Parser
	open    []byte // whole, clean lines whose rows are not final
	partial []byte // the line being received; not yet clean, as it may end inside a character
	gap     bool   // an empty row goes above open
	inCode  bool   // open begins with a code fence that has been handed out
	tried   int    // the length of open when it was last searched for final rows
	wasted  int    // bytes that were searched and stayed open, less those received since

	drawn         int // bytes that were rendered for previews
	preview       []string
	previewed     int // the length of the text that preview shows
	previewLayout Layout
}

// Unfinished text is read again and again. These bound that for one reply, in bytes.
const (
	maxWasted = 256 << 10
	maxDrawn  = 2 << 20 // then a preview is the end of the text, as it was written
	rawTail   = 1024
)

// due spaces out the work on one very long block. Waiting until it has grown by
// a fixed share keeps the total cost linear.
func due(size, last int) bool {
	const small, share = 2048, 32
	return size < small || size-last >= size/share
}

// Write takes the next piece of text and returns the rows that became final.
func (v *Live) Write(l Layout, delta string) []string {
	var rows []string
	for piece := range strings.Lines(delta) {
		v.partial = append(v.partial, piece...)
		if !strings.HasSuffix(piece, "\n") {
			break
		}
		v.open = append(v.open, Clean(string(v.partial))...)
		v.wasted, v.partial = max(v.wasted-len(v.partial), 0), v.partial[:0]
		if due(len(v.open), v.tried) && v.wasted <= maxWasted {
			rows = append(rows, v.settle(l)...)
			v.tried, v.wasted = len(v.open), v.wasted+len(v.open)
		}
	}
	return rows
}

// Tail previews the rows that are not final. The caller must not change them.
func (v *Live) Tail(l Layout) []string {
	size := len(v.open) + len(v.partial)
	var rows []string
	switch stale := l != v.previewLayout; {
	case v.drawn <= maxDrawn && (stale || size != v.previewed && due(size, v.previewed)):
		rows, v.drawn = v.rest(l, wholeRunes(v.partial)), v.drawn+size
	case v.drawn > maxDrawn && (stale || size-v.previewed >= rawTail/16):
		text := slices.Concat(v.open[max(len(v.open)-rawTail, 0):], v.partial[max(len(v.partial)-rawTail, 0):])
		rows = l.verbatim(0, strings.ToValidUTF8(string(text[max(len(text)-rawTail, 0):]), ""))
	default:
		return v.preview
	}
	v.preview, v.previewed, v.previewLayout = l.Fold(rows), size, l
	return v.preview
}

// Close returns the remaining rows, and leaves v ready for another text.
func (v *Live) Close(l Layout) []string {
	rows := v.rest(l, v.partial)
	*v = Live{parser: v.parser}
	return rows
}

// wholeRunes leaves out a last character that has only begun to arrive.
func wholeRunes(text []byte) []byte {
	for i := max(len(text)-utf8.UTFMax+1, 0); i < len(text); i++ {
		if !utf8.FullRune(text[i:]) {
			return text[:i]
		}
	}
	return text
}

func (v *Live) rest(l Layout, partial []byte) []string {
	m := v.parse(l, slices.Concat(v.open, []byte(Clean(string(partial)))))
	return v.continued(m.blocks(m.root.FirstChild(), nil, l.Width))
}

func (v *Live) parse(l Layout, source []byte) markdown {
	if v.parser == nil {
		v.parser = markup.NewParser()
	}
	return parse(l, v.parser, source)
}

// continued fits the rows of open to those that went before.
func (v *Live) continued(rows []string) []string {
	switch {
	case v.inCode && len(rows) > 0:
		return rows[1:]
	case v.gap && len(rows) > 0:
		return append([]string{""}, rows...)
	}
	return rows
}

// settle takes from open every block but the last, every list item but the
// last, and the lines of an unfinished code block.
func (v *Live) settle(l Layout) []string {
	m := v.parse(l, v.open)
	first, last := m.root.FirstChild(), m.root.LastChild()
	switch {
	case last == nil:
		return nil
	case first != last && last.Pos() > last.PreviousSibling().Pos(): // a table shares the position of a paragraph that it touches
		return v.cut(m, first, last)
	case first == last && last.Kind() == ast.KindList && last.ChildCount() > 1:
		return v.cut(m, last.FirstChild(), last.LastChild())
	case first == last && last.Kind() == ast.KindFencedCodeBlock && last.Lines().Len() > 0:
		return v.cutCode(m, last)
	}
	return nil
}

func (v *Live) cut(m markdown, first, keep ast.Node) []string {
	start := m.lineStart(keep.Pos())
	if start == 0 {
		return nil
	}
	rows := v.continued(m.blocks(first, keep, m.Width))
	v.gap, v.inCode = m.spaced(keep), false
	v.keep(v.open[start:])
	return rows
}

// cutCode leaves the opening fence in place, so that what follows is still read as code.
func (v *Live) cutCode(m markdown, code ast.Node) []string {
	rows := v.continued(m.block(code, m.Width))
	lines := code.Lines()
	start := m.lineStart(lines.At(0).Start)
	end := m.lineStart(lines.At(lines.Len() - 1).Start)
	end += bytes.IndexByte(v.open[end:], '\n') + 1
	v.gap, v.inCode = false, true
	v.keep(slices.Concat(v.open[:start], v.open[end:]))
	return rows[:len(rows)-1]
}

func (v *Live) keep(open []byte) {
	v.open, v.previewLayout = open, Layout{}
}
