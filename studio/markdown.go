package studio

import (
	"bytes"
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"hone/facades/markup"
)

var (
	markdownParser   = sync.OnceValue(markup.NewParser)
	markdownRenderer = sync.OnceValue(func() renderer.Renderer {
		return renderer.NewRenderer(html.WithHardWraps(), renderer.WithNodeRenderers(
			util.Prioritized(html.NewRenderer(), 1000), util.Prioritized(inert{}, 0),
			util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 500),
			util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 500), util.Prioritized(extension.NewTaskCheckBoxHTMLRenderer(), 500),
		))
	})
)

// markdown renders text that anyone may have written. Nothing in the result runs or loads.
func markdown(source string) template.HTML {
	var out bytes.Buffer
	raw := []byte(source)
	if len(raw) > markup.MaxText || markdownRenderer().Render(&out, raw, markdownParser().Parse(text.NewReader(raw))) != nil {
		return template.HTML(`<p class="verbatim">` + template.HTMLEscapeString(source) + `</p>`)
	}
	return template.HTML(out.String())
}

// inert renders the nodes that could run or load something: HTML as its text, an image as a link, and a link only to the web or to mail.
type inert struct{}

func (inert) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindHTMLBlock, ast.KindRawHTML, ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		r.Register(kind, renderInert)
	}
}

func renderInert(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if link, isLink := node.(*ast.Link); isLink {
		if start, end := anchor(node, markup.Decode(link.Destination)); entering {
			fmt.Fprint(w, start)
		} else {
			fmt.Fprint(w, end)
		}
		return ast.WalkContinue, nil
	}
	if !entering {
		return ast.WalkContinue, nil
	}
	escape := template.HTMLEscapeString
	switch n := node.(type) {
	case *ast.HTMLBlock:
		content := string(n.Lines().Value(source))
		if n.HasClosure() {
			content += string(n.ClosureLine.Value(source))
		}
		fmt.Fprint(w, `<p class="verbatim">`, escape(strings.TrimRight(content, "\n")), "</p>\n")
	case *ast.RawHTML:
		fmt.Fprint(w, escape(string(n.Segments.Value(source))))
	case *ast.Image:
		address := markup.Decode(n.Destination)
		start, end := anchor(node, address)
		fmt.Fprint(w, start, "[Image: ", escape(cmp.Or(wordsOf(n, source), address)), "]", end)
	case *ast.AutoLink:
		address := string(n.URL(source))
		if n.AutoLinkType == ast.AutoLinkEmail {
			address = "mailto:" + address
		}
		start, end := anchor(node, address)
		fmt.Fprint(w, start, escape(string(n.Label(source))), end)
	}
	return ast.WalkSkipChildren, nil
}

// anchor returns the tags around a link. An address without a scheme would lead into Studio, so it gets none.
func anchor(node ast.Node, address string) (start, end string) {
	u, err := url.Parse(address)
	for outer := node.Parent(); outer != nil; outer = outer.Parent() {
		if outer.Kind() == ast.KindLink {
			return "", ""
		}
	}
	if err != nil || u.Scheme != "mailto" && (u.Scheme != "http" && u.Scheme != "https" || u.Host == "") {
		return "", ""
	}
	address = template.HTMLEscapeString(u.String())
	return `<a href="` + address + `" title="` + address + `" target="_blank" rel="noopener noreferrer nofollow">`, "</a>"
}

func wordsOf(node ast.Node, source []byte) string {
	var words strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if piece, isText := child.(*ast.Text); isText {
			words.WriteString(markup.Decode(piece.Value(source)))
		}
		words.WriteString(wordsOf(child, source))
	}
	return words.String()
}
