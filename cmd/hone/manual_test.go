package main

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// manualPage is what a Markdown file offers to link to, and what it links to.
type manualPage struct{ anchors, links []string }

// readManualPage names headings as GitHub does.
func readManualPage(source []byte) (page manualPage) {
	dropped, seen := regexp.MustCompile(`[^\pL\pN_ -]`), map[string]int{}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.Heading:
			anchor := strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), ""), " ", "-")
			if seen[anchor]++; seen[anchor] > 1 {
				anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
			}
			page.anchors = append(page.anchors, anchor)
		}
		return ast.WalkContinue, nil
	})
	return page
}

// manualFaults names each relative link that leads nowhere, and each page that the README does not link to.
func manualFaults(t *testing.T, tree fs.FS) (faults []string) {
	top, _ := fs.Glob(tree, "*.md") // fails only for a bad pattern
	docs, _ := fs.Glob(tree, "docs/*.md")
	names, pages := slices.Concat(top, docs), map[string]manualPage{}
	for _, name := range names {
		source, err := fs.ReadFile(tree, name)
		must(t, err)
		pages[name] = readManualPage(source)
	}
	for _, name := range names {
		for _, link := range pages[name].links {
			address, err := url.Parse(link)
			must(t, err)
			if address.IsAbs() {
				continue
			}
			target := name
			if address.Path != "" {
				target = path.Join(path.Dir(name), address.Path)
			}
			if _, err := fs.Stat(tree, target); err != nil || address.Fragment != "" && !slices.Contains(pages[target].anchors, address.Fragment) {
				faults = append(faults, name+" links to "+link)
			}
		}
	}
	for _, name := range docs {
		if !slices.Contains(pages["README.md"].links, name) {
			faults = append(faults, "README.md lacks "+name)
		}
	}
	return faults
}

func TestManualLinksResolve(t *testing.T) {
	for _, fault := range manualFaults(t, os.DirFS("../..")) {
		t.Error(fault)
	}
}

func TestManualCheckFindsBrokenLinks(t *testing.T) {
	got := manualFaults(t, fstest.MapFS{
		"README.md": {Data: []byte("[a](docs/a.md) ![gone](gone.png) [web](https://example.com/x.md) `[code](x.md)`")},
		"docs/a.md": {Data: []byte("# The `24-hour` window\n# Same\n# Same\n```\n# Comment\n```\n[1](#the-24-hour-window) [2](#same-1) [3](#comment) [4](../README.md#same)")},
		"docs/b.md": {Data: []byte("| Cell |\n|---|\n| [c](c.md) |\n")},
	})
	want := []string{"README.md links to gone.png", "docs/a.md links to #comment", "docs/a.md links to ../README.md#same", "docs/b.md links to c.md", "README.md lacks docs/b.md"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
