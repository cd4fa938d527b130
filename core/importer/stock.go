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
// that they ship. Its heading names the versions, and says how to add one.
//
//go:embed stock.txt
var stock string

// fingerprint ignores marks, case and spacing, but tells a box that is not ticked from its word.
func fingerprint(product, text string) string {
	text = strings.ReplaceAll(text, "[ ]", "unticked")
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

const labelDepth = 7 // below every heading

// depthOf is the level of a heading, or of a short line that ends with a colon. For other lines it is 0.
func depthOf(line string) int {
	bare := strings.TrimSpace(line)
	if marks, _, _ := strings.Cut(bare, " "); strings.Trim(marks, "#") == "" {
		return len(marks)
	} else if isLabel(strings.TrimRight(bare, "*_")) {
		return labelDepth + strings.Index(line, bare)
	}
	return 0
}

func isLabel(text string) bool { return len(text) <= 80 && strings.HasSuffix(text, ":") }

// written returns the lines of a file that are not its template's, and reports the rest.
func (r *run) written(name string) []string {
	text, err := r.text(name)
	lines, dropped := r.ownLines(r.redact(text)) // a key may span lines
	switch {
	case r.broken(name, err) || dropped == 0:
	case lines == nil:
		r.leave(name, "it holds only its template")
	default:
		r.leave(name, fmt.Sprintf("%d of its lines are template text, or blanks to fill in", dropped))
	}
	return lines
}

// ownLines returns a text without front matter, comments and what its template put there, and without
// the headings that are then empty. It is nil if nothing is left.
func (r *run) ownLines(text string) (lines []string, dropped int) {
	if front, body, found := strings.Cut(text, "\n---\n"); found && strings.HasPrefix(front, "---\n") {
		text = body
	}
	type label struct {
		depth int
		line  string
	}
	var waiting []label // for something to stand under them
	fenced, said := false, false
	for line := range strings.SplitSeq(comment().ReplaceAllString(text, ""), "\n") {
		bare := strings.TrimSpace(line)
		depth, fence := depthOf(line), strings.HasPrefix(bare, "```")
		switch fenced = fenced != fence; {
		case depth > 0 && !fenced:
			waiting = append(slices.DeleteFunc(waiting, func(l label) bool { return l.depth >= depth }), label{depth, line})
		case bare == "" && len(lines) > 0 && lines[len(lines)-1] == line:
		case fence || len(words(bare)) == 0:
			lines = append(lines, line)
		case r.isStock(bare) || unfilled(bare):
			dropped++
			waiting = slices.DeleteFunc(waiting, func(l label) bool { return l.depth >= labelDepth && r.isStock(l.line) })
		default:
			for _, l := range waiting {
				if l.depth < labelDepth || !r.isStock(l.line) || line != bare { // a template's blank is filled by an indented line
					lines = append(lines, l.line)
				}
			}
			lines, waiting, said = append(lines, line), nil, true
		}
	}
	if !said {
		lines = nil
	}
	return lines, dropped
}
