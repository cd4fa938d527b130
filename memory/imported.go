package memory

import (
	"context"
	"errors"
	"strings"
	"time"
)

// Passage is a bullet, a row of a table or a piece of prose, with the headings that it stands under.
type Passage struct {
	Headings []string
	Text     string
}

// Passages reads a text as recall reads a memory file.
func Passages(text string) (passages []Passage) {
	text = strings.ReplaceAll(text, "# Preferences\n", "# preferences\n") // or it is dropped, as a title of Hone's own
	for _, p := range passagesOf(text) {
		passages = append(passages, Passage{strings.Split(p.heading, ", "), p.fact().Text})
	}
	return passages
}

// NotesOf names the file with the notes of a day.
func NotesOf(day time.Time) File { return File(contextFile(day)) }

// Import adds facts and notes that another assistant kept, with one write to each file.
// Unlike Save it compares nothing, so it replaces nothing.
func (m *Memory) Import(ctx context.Context, facts []Fact) error {
	byFile := map[File][]Fact{}
	for _, fact := range facts {
		byFile[fact.File] = append(byFile[fact.File], fact)
	}
	return m.locked(ctx, func() (err error) {
		for file, facts := range byFile {
			var more strings.Builder
			title := file.heading()
			if isNote(string(file)) {
				title = facts[0].Date.Format(dayTitle)
				more.WriteString("## Imported\n\n")
			}
			for _, fact := range facts {
				more.WriteString(fact.bullet() + "\n")
			}
			err = errors.Join(err, m.extend(string(file), title, more.String()))
		}
		return err
	})
}
