package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"time"
)

// wholeDay opens the heading of the note that sums up a day's other notes.
const wholeDay = "The whole day"

const dayTitle = "Monday, 2 January 2006"

func contextFile(day time.Time) string { return notesFolder + day.Format(time.DateOnly) + ".md" }

// AddContext notes what a stretch of conversation was about, in the file of its day. The
// title ends with its turns, as Span words them. A note under the same title is not written twice.
func (m *Memory) AddContext(ctx context.Context, at time.Time, title, summary string) error {
	at = at.In(m.now().Location())
	return m.addNote(ctx, at, at.Format("15:04")+", "+title, summary)
}

func (m *Memory) addNote(ctx context.Context, day time.Time, heading, summary string) error {
	return m.locked(ctx, func() error {
		text, err := m.Read(contextFile(day))
		if err != nil || strings.Contains(text, "## "+heading+"\n") {
			return err
		}
		return m.extend(contextFile(day), day.Format(dayTitle), "## "+heading+"\n\n"+summary+"\n")
	})
}

// Span words a range of turns, such as "turns 3 to 7".
func Span(first, last int64) string {
	if first == last {
		return fmt.Sprintf("turn %d", first)
	}
	return fmt.Sprintf("turns %d to %d", first, last)
}

// spanOf reads the turns that a heading ends with.
func spanOf(heading string) (first, last int64, ok bool) {
	at := strings.LastIndex(heading, " turn")
	if at < 0 || !strings.HasPrefix(heading, "## ") {
		return 0, 0, false
	}
	if n, _ := fmt.Sscanf(heading[at:], " turn %d", &first); n == 1 {
		return first, first, true
	}
	n, _ := fmt.Sscanf(heading[at:], " turns %d to %d", &first, &last)
	return first, last, n == 2
}

// Day is the notes of one day.
type Day struct {
	Date  time.Time
	Notes []string
	// Summed says that one of them sums up the others.
	Summed      bool
	first, last int64
}

// Day returns the notes of a day.
func (m *Memory) Day(date time.Time) (Day, error) {
	text, err := m.Read(contextFile(date))
	day := Day{Date: date, Notes: factLines(text), Summed: strings.Contains(text, "## "+wholeDay), first: math.MaxInt64}
	for line := range strings.Lines(text) {
		if first, last, ok := spanOf(line); ok {
			day.first, day.last = min(day.first, first), max(day.last, last)
		}
	}
	return day, err
}

// SumUp closes a day's notes with a summary of them.
func (m *Memory) SumUp(ctx context.Context, day Day, summary string) error {
	return m.addNote(ctx, day.Date, wholeDay+", "+Span(min(day.first, day.last), day.last), summary)
}

// WriteReport stores a reflection's report and returns its path.
func (m *Memory) WriteReport(ctx context.Context, text string) (string, error) {
	title := "Reflection, " + m.now().Format("2 January 2006, 15:04")
	name := fmt.Sprintf("reflections/%s.md", m.now().Format("2006-01-02T150405"))
	return m.Path(name), m.locked(ctx, func() error { return m.extend(name, title, text) })
}

// LatestContext names the file of the last day that has notes, or is "" if none has.
func (m *Memory) LatestContext() (name string, day time.Time, err error) {
	folder, err := os.Open(m.Path("context"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", day, nil
	} else if err != nil {
		return "", day, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	slices.Sort(names)
	for _, name := range slices.Backward(names) {
		if day, err := time.Parse(time.DateOnly+".md", name); err == nil {
			return notesFolder + name, day, nil
		}
	}
	return "", day, err
}
