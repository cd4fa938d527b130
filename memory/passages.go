package memory

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"hone/data/search"
)

// passage is the unit of recall in a file: a bullet, a row of a table, or a piece of prose.
type passage struct {
	heading string // all that it stands under, outermost first
	line    string
}

// label is a heading, or a line that serves as one for the list below it.
type label struct {
	depth int
	text  string
	used  bool // it is a passage, or stands over one
}

// The depths of labels that are not Markdown headings, which have 1 to 6.
const boldDepth, colonDepth, bulletDepth = 7, 8, 9

// outline reads a file as people write one, which is often not Markdown.
type outline struct {
	passages []passage
	labels   []label
	columns  []string // of the table being read
	open     bool     // the next line may go on with the last passage
	fenced   bool
}

func passagesOf(text string) []passage {
	var o outline
	lines := strings.Split(uncommented(strings.ReplaceAll(text, "\u00a0", " ")), "\n")
	for i, line := range lines {
		next := ""
		if i+1 < len(lines) {
			next = strings.TrimSpace(lines[i+1])
		}
		o.read(line, next)
	}
	o.close(0)
	var cut []passage
	for _, p := range o.passages {
		if len(p.line) <= MaxFact || !parseFact(p.line).Date.IsZero() {
			cut = append(cut, p)
			continue
		}
		for _, piece := range search.Pieces(p.line, MaxFact) {
			cut = append(cut, passage{p.heading, piece})
		}
	}
	return cut
}

func uncommented(text string) string {
	var kept strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "<!--")
		_, after, closed := strings.Cut(rest, "-->")
		if !closed {
			return kept.String() + text
		}
		kept.WriteString(before)
		text = after
	}
}

func (o *outline) read(raw, next string) {
	line := strings.TrimSpace(raw)
	hashes := len(line) - len(strings.TrimLeft(line, "#"))
	_, listed := unmarked(line)
	open, inTable := o.open, strings.Contains(line, "|")
	o.open = false
	if !inTable {
		o.columns = nil
	}
	switch {
	case strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"):
		o.fenced = !o.fenced
	case !strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
	case o.fenced:
		o.add(line)
	case 0 < hashes && hashes <= 6 && (hashes > 1 || line[1] == ' ' || line[1] == '\t'):
		o.push(label{depth: hashes, text: strings.Trim(line, "# \t")})
	case !listed && !open && len(next) >= 3 && strings.Trim(next, "=") == "":
		o.push(label{depth: 1, text: line})
	case !listed && !open && len(next) >= 3 && strings.Trim(next, "-") == "" && !strings.Contains(line, ": "):
		o.push(label{depth: 2, text: line})
	case inTable && strings.Contains(next, "-") && strings.Contains(next, "|") && strings.Trim(next, "|-: ") == "":
		o.close(bulletDepth)
		o.columns = cells(line)
		for i, name := range o.columns {
			o.columns[i] = brief(name)
		}
	case o.columns != nil:
		o.add(o.row(line))
	case listed:
		o.bullet(raw, line)
	default:
		o.prose(raw, line, open)
	}
}

func (o *outline) bullet(raw, line string) {
	indent := raw[:len(raw)-len(strings.TrimLeft(raw, " \t"))]
	depth := bulletDepth + len(indent) + 3*strings.Count(indent, "\t")
	o.close(depth)
	o.add(line)
	text, _ := unmarked(line)
	o.labels, o.open = append(o.labels, label{depth, strings.TrimSuffix(text, ":"), true}), true
}

func (o *outline) prose(raw, line string, open bool) {
	bare := strings.Trim(line, "*_:： ")
	first, _ := utf8.DecodeRuneInString(line)
	switch short := len(line) <= 80; {
	case short && strings.HasPrefix(line, "**") && strings.HasSuffix(strings.TrimSuffix(line, ":"), "**") && !strings.Contains(bare, "*"):
		o.push(label{depth: boldDepth, text: bare})
	case short && (strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：")):
		o.push(label{depth: colonDepth, text: bare})
	case open && wraps(o.passages[len(o.passages)-1].line, unicode.IsLower(first), raw[0] == ' '):
		o.passages[len(o.passages)-1].line += " " + line
		o.open = true
	default:
		if last := len(o.labels) - 1; last >= 0 && o.labels[last].used {
			o.close(colonDepth)
		}
		o.add(line)
		o.open = true
	}
}

// wraps reports whether a line was broken in the middle of a sentence.
func wraps(line string, nextIsLower, nextIsIndented bool) bool {
	const column = 60
	last, _ := utf8.DecodeLastRuneInString(line)
	return len(line) < 4*MaxFact && !strings.ContainsRune(".!?)。！？", last) && (len(line) >= column || nextIsLower && nextIsIndented)
}

func cells(row string) []string {
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(row, `\|`, "¦"), "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// row names each cell by its column.
func (o *outline) row(line string) string {
	var named []string
	for i, cell := range cells(line) {
		if cell != "" && i < len(o.columns) && o.columns[i] != "" {
			named = append(named, o.columns[i]+": "+cell)
		} else if cell != "" {
			named = append(named, cell)
		}
	}
	return strings.Join(named, "; ")
}

func (o *outline) push(l label) {
	o.close(l.depth)
	o.labels = append(o.labels, l)
}

// close ends the labels from some depth on. One with nothing under it is a passage itself.
func (o *outline) close(depth int) {
	for last := len(o.labels) - 1; last >= 0 && o.labels[last].depth >= depth; last-- {
		l := o.labels[last]
		o.labels = o.labels[:last]
		if !l.used && !isTitle(l.text) {
			o.add(l.text)
		}
	}
}

func (o *outline) add(line string) {
	var path []string
	for i, l := range slices.Backward(o.labels) {
		o.labels[i].used = true
		if len(path) < 3 && !isTitle(l.text) {
			path = append(path, brief(l.text))
		}
	}
	slices.Reverse(path)
	o.passages = append(o.passages, passage{strings.Join(path, ", "), line})
}

// brief shortens a label, which is repeated in every passage under it.
func brief(label string) string {
	return search.Clip(strings.ToValidUTF8(label[:min(len(label), 1000)], ""), 80)
}

// isTitle reports whether a heading is one with which Hone begins a file.
func isTitle(heading string) bool { return slices.Contains(titles(), heading) }

var titles = sync.OnceValue(func() (titles []string) {
	for _, file := range Files() {
		titles = append(titles, file.heading())
	}
	return titles
})

// unmarked takes a bullet, a number or a quotation mark off a line, and reports whether it had one.
func unmarked(line string) (text string, listed bool) {
	if text = strings.TrimLeft(line, "•◦▪▫‣·●○■□►▶→➤✓✔・\uf0b7"); text != line {
		return strings.TrimSpace(text), true
	}
	end := strings.IndexAny(line, " \t")
	if end < 1 || end > 4 {
		return line, false
	}
	number := strings.TrimRight(line[:end], ".)")
	if strings.Trim(line[:end], "-*+–—>") != "" && (len(number) == end || strings.Trim(number, "0123456789") != "") {
		return line, false
	}
	return strings.TrimSpace(line[end:]), true
}

// fact reads what a passage says, and when and where it was said if Hone wrote it.
func (p passage) fact() Fact {
	text, _ := unmarked(p.line)
	return parseFact(text)
}
