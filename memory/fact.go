package memory

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
	"unicode"

	"hone/data/search"
)

// Fact is one bullet of a memory file:
//
//   - I moved to Lisbon. (2027-01-02, turn 12)
type Fact struct {
	// ID names the fact for as long as its line is unchanged.
	ID   string    `json:"id,omitempty"`
	File File      `json:"file"`
	Text string    `json:"text"`
	Date time.Time `json:"date,omitzero"` // zero for a line written by hand without one
	// Turn is where the owner said it. Without one, the owner added it directly.
	Turn int64 `json:"turn,omitempty"`
	// From names the assistant that it was imported from.
	From string `json:"from,omitempty"`
	// Line is the fact as its file has it.
	Line string `json:"line,omitempty"`
}

// ByHand reports whether the owner wrote the line. Hone changes such a line only when told to.
func (f Fact) ByHand() bool { return f.Date.IsZero() }

func factIn(file File, line string) Fact {
	fact := parseFact(line)
	sum := sha256.Sum256([]byte(string(file) + line))
	fact.ID, fact.File, fact.Line = fmt.Sprintf("f%x", sum[:4]), file, line
	return fact
}

// written returns a fact as it will read back from its file.
func (f Fact) written() Fact { return factIn(f.File, plainLine(f.bullet())) }

func plainLine(line string) string { return strings.TrimSpace(strings.ReplaceAll(line, "\u00a0", " ")) }

const byOwner, byImport = "added by the owner", "imported from "

func (f Fact) bullet() string {
	source := byOwner
	if f.Turn != 0 {
		source = fmt.Sprintf("turn %d", f.Turn)
	} else if f.From != "" {
		source = byImport + f.From
	}
	return fmt.Sprintf("- %s (%s, %s)", search.Clip(f.Text, MaxFact), f.Date.Format(time.DateOnly), source)
}

// factLines returns the lines that state something: bullets of any mark, and prose.
func factLines(text string) []string {
	var lines []string
	commented := false
	for line := range strings.Lines(text) {
		line = plainLine(line)
		if commented = commented || strings.HasPrefix(line, "<!--"); commented {
			commented = !strings.Contains(line, "-->")
			continue
		}
		heading := strings.HasPrefix(strings.TrimLeft(line, "#"), " ")
		if !heading && strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
			lines = append(lines, line)
		}
	}
	return lines
}

func parseFact(line string) Fact {
	if mark, rest, _ := strings.Cut(line, " "); len(mark) <= 3 && strings.Trim(mark, "-*+•–") == "" {
		line = strings.TrimSpace(rest)
	}
	open := strings.LastIndex(line, " (")
	if open < 0 {
		return Fact{Text: line}
	}
	day, source, _ := strings.Cut(line[open+2:], ", ")
	date, err := time.Parse(time.DateOnly, day)
	fact := Fact{Text: line[:open], Date: date}
	_, turnErr := fmt.Sscanf(source, "turn %d)", &fact.Turn)
	if from, imported := strings.CutPrefix(source, byImport); imported {
		fact.From = strings.TrimSuffix(from, ")")
	}
	if err != nil || !strings.HasSuffix(source, ")") || turnErr != nil && source != byOwner+")" && fact.From == "" {
		return Fact{Text: line}
	}
	return fact
}

// Facts returns the facts of one file, in its order.
func (m *Memory) Facts(file File) ([]Fact, error) {
	text, err := m.Read(string(file))
	var facts []Fact
	for _, line := range factLines(text) {
		facts = append(facts, factIn(file, line))
	}
	return facts, err
}

// All returns the facts of the four files, and a problem for each file that cannot be read.
func (m *Memory) All() (facts []Fact, problems []error) {
	facts = []Fact{}
	for _, file := range Files() {
		found, err := m.Facts(file)
		facts = append(facts, found...)
		if err != nil {
			problems = append(problems, err)
		}
	}
	return facts, problems
}
