package importer

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// stock holds a fingerprint of each line of the products' templates, and of each skill
// that they ship. TestWriteStock adds those of a folder that a product has just made.
//
//go:embed stock.txt
var stock string

// fingerprint ignores marks, case and spacing.
func fingerprint(product, text string) string {
	sum := sha256.Sum256([]byte(product + " " + strings.ToLower(strings.Join(words(text), " "))))
	return fmt.Sprintf("%x", sum[:6])
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (r *run) isStock(text string) bool { return strings.Contains(stock, fingerprint(r.Product, text)) }

// comment also takes the directive that an OpenClaw comment marks as superseded.
var comment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<!--[^>]*status: superseded[^>]*-->\s*[-*] .*|(?s:<!--.*?-->)`)
})

// unfilled reports whether a line is a blank to fill in, such as "Name: (your name)", in a template of any version.
func unfilled(line string) bool {
	const marks = "-*_ \t"
	if label, value, labelled := strings.Cut(line, ":"); labelled && !strings.Contains(label, "(") {
		line = value
	}
	line = strings.ToLower(strings.Trim(line, marks))
	return strings.HasPrefix(line, "(") && strings.Index(line, ")") == len(line)-1 ||
		slices.Contains([]string{"unknown", "tbd", "n/a", "...", "…"}, line)
}

// ownLines returns a file without what its template put there, and without the headings that are then
// empty. It is nil if nothing is left.
func (r *run) ownLines(text string) (lines []string) {
	type label struct {
		depth int
		line  string
	}
	var waiting []label // for something to stand under them
	fenced, said := false, false
	for line := range strings.SplitSeq(comment().ReplaceAllString(text, ""), "\n") {
		bare := strings.TrimSpace(line)
		depth := len(bare) - len(strings.TrimLeft(bare, "#"))
		if depth == 0 && strings.HasSuffix(strings.TrimRight(bare, "*_"), ":") {
			depth = 7 + len(line) - len(strings.TrimLeft(line, " \t"))
		}
		fence := strings.HasPrefix(bare, "```")
		switch fenced = fenced != fence; {
		case depth > 0 && !fenced && strings.Trim(strings.Fields(bare)[0], "#") == "" || depth >= 7 && !fenced:
			waiting = append(slices.DeleteFunc(waiting, func(l label) bool { return l.depth >= depth }), label{depth, line})
		case fence || len(words(bare)) == 0:
			lines = append(lines, line)
		case r.isStock(bare) || unfilled(bare):
			waiting = slices.DeleteFunc(waiting, func(l label) bool { return l.depth >= 7 && r.isStock(l.line) })
		default:
			for _, l := range waiting {
				if l.depth < 7 || !r.isStock(l.line) || line != bare { // a template's blank is filled by an indented line
					lines = append(lines, l.line)
				}
			}
			lines, waiting, said = append(lines, line), nil, true
		}
	}
	if !said {
		return nil
	}
	return lines
}
