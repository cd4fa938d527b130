package rich

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"hone/facades/markup"
)

// maxLink is the longest address that hides behind a label.
const maxLink = 500

// Markdown reads a model's answer. HTML in it stays text, and an image becomes a link.
func Markdown(source string) Text {
	if len(source) > markup.MaxText {
		return Plain(source)
	}
	d := document{[]byte(markup.Clean(source))}
	read := d.blocks(markup.NewParser().Parse(text.NewReader(d.source)), "\n\n", "")
	if strings.TrimSpace(read.String()) == "" {
		return Plain(source) // such as an empty code fence
	}
	return read
}

type document struct{ source []byte }

func (d document) blocks(parent ast.Node, gap, indent string) Text {
	var blocks []Text
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		blocks = append(blocks, d.block(n, indent))
	}
	return Join(gap, blocks...)
}

func (d document) block(n ast.Node, indent string) Text {
	switch n := n.(type) {
	case *ast.Heading:
		return d.prose(n, Bold)
	case *ast.List:
		if n.IsTight {
			return d.blocks(n, "\n", indent)
		}
		return d.blocks(n, "\n\n", indent)
	case *ast.ListItem:
		mark := "•"
		if list, ok := n.Parent().(*ast.List); ok && list.IsOrdered() {
			mark = fmt.Sprintf("%d%c", markup.ItemNumber(n, d.source), list.Marker)
		}
		return Plain(indent + mark + " ").add(d.blocks(n, "\n", indent+"    ")...)
	case *ast.Blockquote:
		quoted := d.blocks(n, "\n\n", indent)
		for i := range quoted {
			quoted[i].Style |= Quote
		}
		return quoted[:0].add(quoted...)
	case *ast.FencedCodeBlock:
		return Listing(string(n.Lines().Value(d.source)), language(n.Language(d.source)))
	case *ast.CodeBlock:
		return Listing(string(n.Lines().Value(d.source)), "")
	case *ast.HTMLBlock:
		lines := string(n.Lines().Value(d.source))
		if n.HasClosure() {
			lines += string(n.ClosureLine.Value(d.source))
		}
		return Plain(strings.TrimSuffix(lines, "\n"))
	case *ast.ThematicBreak:
		return Plain("———")
	case *gfm.Table:
		var rows [][]Text
		for row := n.FirstChild(); row != nil; row = row.NextSibling() {
			var cells []Text
			for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
				cells = append(cells, d.prose(cell, 0))
			}
			rows = append(rows, cells)
		}
		return Table(rows)
	}
	return d.prose(n, 0)
}

// language keeps a fence's first word, if it can be the name of a language.
func language(word []byte) string {
	for _, c := range word {
		if !util.IsAlphaNumeric(c) && !strings.ContainsRune("+#-_", rune(c)) || len(word) > 20 {
			return ""
		}
	}
	return string(word)
}

// prose joins the spans of a paragraph all at once, as joining them one by one would copy the text for each.
func (d document) prose(n ast.Node, style Style) Text {
	return Text{}.add(d.inlines(nil, n, Span{Style: style})...)
}

// inlines appends the children of parent, in the style and with the link of like.
func (d document) inlines(to Text, parent ast.Node, like Span) Text {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		to = d.inline(to, n, like)
	}
	return to
}

func (d document) inline(to Text, n ast.Node, s Span) Text {
	switch n := n.(type) {
	case *ast.Text:
		if s.Text = string(n.Segment.Value(d.source)); !n.IsRaw() {
			s.Text = markup.Decode([]byte(s.Text))
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			s.Text += "\n"
		}
	case *ast.Emphasis:
		if d.multiplies(n) {
			s.Text = strings.Repeat("*", n.Level)
			return append(d.inlines(append(to, s), n, s), s)
		}
		s.Style |= []Style{Bold, Italic}[n.Level%2]
		return d.inlines(to, n, s)
	case *gfm.Strikethrough:
		s.Style |= Struck
		return d.inlines(to, n, s)
	case *ast.CodeSpan:
		if s.Link == "" {
			s.Style = Code
		}
		return d.inlines(to, n, s)
	case *ast.Link:
		return d.link(to, n, s, markup.Decode(n.Destination))
	case *ast.Image:
		return d.link(append(to, Span{Text: "image: "}), n, s, markup.Decode(n.Destination))
	case *ast.AutoLink: // messengers find bare addresses themselves
		if s.Text = string(n.Label(d.source)); n.Pos() >= 0 && d.source[n.Pos()] == '<' {
			s.Text = "<" + s.Text + ">"
		}
	case *ast.RawHTML:
		s.Text = string(n.Segments.Value(d.source))
	case *gfm.TaskCheckBox:
		s.Text = map[bool]string{true: "☑ ", false: "☐ "}[n.IsChecked]
	default:
		return d.inlines(to, n, s)
	}
	return append(to, s)
}

// multiplies reports stars that follow a digit, as in 2*3*4, which would read as 234 without them.
func (d document) multiplies(n *ast.Emphasis) bool {
	first, ok := n.FirstChild().(*ast.Text)
	return ok && first.Segment.Start > n.Level && util.IsNumeric(d.source[first.Segment.Start-n.Level-1])
}

func (d document) link(to Text, n ast.Node, s Span, address string) Text {
	parsed, err := url.Parse(address)
	if err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "" && len(address) <= maxLink && n.HasChildren() {
		s.Link = address
		return d.inlines(to, n, s)
	}
	if to = d.inlines(to, n, s); address == "" {
		return to
	}
	return append(to, Span{Text: " (" + address + ")"})
}
