package web

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// These keep a small page from becoming a huge text. The parser itself refuses more than 512 levels.
const (
	maxIndent = 10      // lists and quotations within each other
	maxSpan   = 30      // rows or columns of one cell
	maxCells  = 200_000 // of all tables, once they are filled out to rectangles
	maxLink   = 1000    // bytes
)

// markdown returns the content of a page under its title.
func markdown(ctx context.Context, source string, address *url.URL) (string, error) {
	// Without scripting, <noscript> is parsed as the markup that it is.
	page, err := html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		return "", fmt.Errorf("cannot read the page: %w", err)
	}
	title := textOf(find(page, is("title")))
	if n := find(page, is("base")); n != nil && len(attr(n, "href")) <= maxLink {
		if u, err := address.Parse(attr(n, "href")); err == nil {
			address = u
		}
	}
	(&tidier{base: address}).tidy(page, 0)
	dropFurniture(page)
	out, err := newConverter().ConvertNode(page, converter.WithContext(ctx))
	if err != nil {
		return "", fmt.Errorf("cannot read the page: %w", err)
	}
	text := string(out)
	if text == "" || title == "" || strings.HasPrefix(text, "# "+title) {
		return text, nil
	}
	return "Title: " + title + "\n\n" + text, nil
}

// Markdown converts all that a reader would see of some HTML, such as a mail's.
func Markdown(ctx context.Context, source string) (string, error) {
	page, err := html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		return "", err
	}
	(&tidier{base: &url.URL{}}).tidy(page, 0)
	out, err := newConverter().ConvertNode(page, converter.WithContext(ctx))
	return string(out), err
}

func newConverter() *converter.Converter {
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip), commonmark.WithListEndComment(false)),
		strikethrough.NewStrikethroughPlugin(), // an old price must not pass for the present one
		table.NewTablePlugin(
			table.WithHeaderPromotion(true),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
		),
	))
	// The converter escapes these for a renderer, and a model would copy the escapes.
	unescape := strings.NewReplacer("&lt;", "<", "&gt;", ">")
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return unescape.Replace(text) }, converter.PriorityLate)
	// The cells of a table that Markdown cannot express would otherwise run together.
	for _, tag := range []string{"td", "th"} {
		c.Register.RendererFor(tag, converter.TagTypeBlock, func(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
			fmt.Fprint(w, "\n\n")
			ctx.RenderChildNodes(ctx, w, n)
			return converter.RenderSuccess
		}, converter.PriorityEarly)
	}
	return c
}

// tidier removes what a reader would not see, and rewrites what would convert badly.
type tidier struct {
	base  *url.URL
	cells int
}

func (t *tidier) tidy(parent *html.Node, indent int) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		switch {
		case unseen(n):
			parent.RemoveChild(n)
		case is("ul", "ol", "blockquote")(n) && indent < maxIndent:
			t.tidy(n, indent+1)
		case n.Type == html.ElementNode:
			t.rewrite(n)
			t.tidy(n, indent)
		}
	}
}

func (t *tidier) rewrite(n *html.Node) {
	switch n.Data {
	case "ul", "ol", "blockquote", "noscript":
		rename(n, "div")
	case "option", "dt", "dd":
		rename(n, "p")
	case "img": // a model cannot see it, and its address is long
		if alt := attr(n, "alt"); alt != "" {
			n.AppendChild(&html.Node{Type: html.TextNode, Data: " " + alt + " "})
		}
		rename(n, "span")
	case "sup": // 19<sup>99</sup> is not 1999
		if text := textOf(n.FirstChild); text != "" && strings.Trim(text, "0123456789") == "" && n.FirstChild.Type == html.TextNode {
			n.FirstChild.Data = "^" + text
		}
	case "a":
		t.link(n)
	case "table":
		if t.cells += cellsOf(n); t.cells > maxCells || find(n, is("table")) != nil {
			rename(n, "div")
		}
	}
}

// link makes a link absolute, or leaves only its text if it leads nowhere useful.
func (t *tidier) link(n *html.Node) {
	href := strings.TrimSpace(attr(n, "href"))
	u, err := t.base.Parse(href)
	if err != nil || href == "" || href[0] == '#' || !slices.Contains([]string{"http", "https", "mailto", "tel"}, u.Scheme) || len(u.String()) > maxLink {
		rename(n, "span")
		return
	}
	n.Attr = []html.Attribute{{Key: "href", Val: u.String()}}
}

// cellsOf clamps the spans in a table and returns a bound on its size.
func cellsOf(table *html.Node) int {
	var rows, widest, carried int
	if find(table, is("table")) != nil {
		return 0 // it is for layout, and those inside are counted in their turn
	}
	for row := range table.Descendants() {
		if !is("tr")(row) {
			continue
		}
		width := 0
		for cell := range row.ChildNodes() {
			if across, down := span(cell, "colspan"), span(cell, "rowspan"); is("td", "th")(cell) {
				width += across
				carried += across * (down - 1)
			}
		}
		rows, widest = rows+1, max(widest, width)
	}
	return rows*widest + carried*maxSpan
}

func span(cell *html.Node, name string) int {
	for i, a := range cell.Attr {
		if a.Key == name {
			count, _ := strconv.Atoi(a.Val) // nonsense counts as one
			count = min(max(count, 1), maxSpan)
			cell.Attr[i].Val = strconv.Itoa(count)
			return count
		}
	}
	return 1
}

func unseen(n *html.Node) bool {
	if is("html", "body")(n) {
		return false // often hidden until a script has run
	}
	style := strings.ToLower(strings.ReplaceAll(attr(n, "style"), " ", ""))
	return is("head", "script", "style", "template", "svg", "iframe", "canvas")(n) || strings.Contains(style, "display:none") ||
		slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" && a.Val != "until-found" })
}
