// Package markup is how the terminal and the messengers read Markdown, and text
// that may hold control characters. It imports nothing of Hone's.
package markup

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// NewParser reads GFM without link reference definitions. A definition would
// change text that a stream has already printed, so it is shown as written.
func NewParser() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(blockParsers()...),
		parser.WithInlineParsers(spared(append(parser.DefaultInlineParsers(), util.Prioritized(extension.NewStrikethroughParser(), 500))...)...),
		parser.WithInlineParsers(
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
			util.Prioritized(extension.NewLinkifyParser(), 999),
		),
		parser.WithParagraphTransformers(util.Prioritized(tables{}, 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	)
}

// tables leaves a paragraph as text if its table would have far more cells than it has bytes.
// Short rows are filled up, so a few kilobytes could ask for millions. Likewise each row may be padded to the longest, or repeat the header.
type tables struct{}

func (tables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	const spareCells = 256
	lines, size, columns, longest, pipes := paragraph.Lines(), 0, 0, 0, 0
	for _, segment := range lines.Sliced(0, lines.Len()) {
		line := segment.Value(reader.Source())
		pipes += bytes.Count(line, []byte(`\|`))
		if size, longest = size+len(line), max(longest, len(line)); len(bytes.Trim(line, "|-: \t\r\n")) == 0 {
			columns = max(columns, bytes.Count(line, []byte("|")))
		}
	}
	if e := effortOf(pc); columns*lines.Len() <= size+spareCells && longest*lines.Len() <= 32*size && e.escapedPipes+pipes <= maxEscapedPipes {
		e.escapedPipes += pipes
		extension.NewTableParagraphTransformer().Transform(paragraph, reader, pc)
	}
}

// ItemNumber is the number that the author gave an item of an ordered list.
func ItemNumber(item ast.Node, source []byte) int {
	number := 0
	for _, c := range bytes.TrimLeft(source[min(max(item.Pos(), 0), len(source)):], " \t") {
		if c < '0' || c > '9' {
			break
		}
		number = number*10 + int(c-'0')
	}
	return number
}

// Decode resolves backslash escapes and entities in one pass, so that \&amp;
// stays as written. It cleans the result, since &#27; is an escape character.
func Decode(source []byte) string {
	var b strings.Builder
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\' && i+1 < len(source) && util.IsPunct(source[i+1]):
			i++
			b.WriteByte(source[i])
		case c == '&':
			end := i + 1
			for end < len(source) && (util.IsAlphaNumeric(source[end]) || source[end] == '#') {
				end++
			}
			if end < len(source) && source[end] == ';' {
				end++
			}
			b.Write(resolve(source[i:end]))
			i = end - 1
		default:
			b.WriteByte(c)
		}
	}
	return Clean(b.String())
}

func resolve(entity []byte) []byte {
	if len(entity) > 1 && entity[1] == '#' {
		return util.ResolveNumericReferences(entity)
	}
	return util.ResolveEntityNames(entity)
}

// Clean makes text safe to show. Newlines and tabs stay.
// Carriage returns and bidirectional overrides are dropped. Any other control
// character, and any invalid byte, becomes a visible sign, so an escape
// sequence reads as ␛[2J.
//
// Each character is judged alone, so pieces cleaned apart are safe when joined.
func Clean(s string) string {
	return strings.Map(cleanRune, s)
}

func cleanRune(r rune) rune {
	switch {
	case r == '\n', r == '\t':
		return r
	case r == '\r', r >= '\u202a' && r <= '\u202e', r >= '\u2066' && r <= '\u2069':
		return -1
	case r < ' ':
		return '␀' + r // Unicode's pictures of the controls are in ASCII order
	case unicode.IsControl(r):
		return unicode.ReplacementChar
	}
	return r
}

// Unseen reports whether r draws nothing, draws as a space, or would be mistaken for a sign that names such a character.
func Unseen(r rune) bool {
	const blanks, signs = "\u2800\ufffc\U0001d159", "⟨⟩⇥\ufffd"
	return r != '\t' && (!unicode.IsPrint(r) || strings.ContainsRune(blanks+signs, r) ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector))
}
