package skills

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"hone/data"
	"hone/data/search"
)

// ErrChanged reports that a skill is no longer the text that a change was made for.
var ErrChanged = errors.New("has changed meanwhile")

// Owner is the author of whatever the owner wrote or did by hand.
const Owner = "owner"

// A version's file is the whole SKILL.md and then this note, which Markdown viewers hide.
const notePrefix = "\n<!-- hone-version\n"

const rolledBack = "rolled back to v%d"

// Version is one state of a skill.
type Version struct {
	Number int       `json:"version"`
	Date   time.Time `json:"date"`
	Author string    `json:"author"`
	Reason string    `json:"reason"`
	Text   string    `json:"-"`
}

// Change says who changes a skill and why, and the Hash of the text that they saw.
type Change struct {
	Author, Reason string
	Base           string
}

// Hash identifies the text of a SKILL.md. No text, for a skill that does not exist, gives "".
func Hash(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}

// Save makes skill the current version and returns its number. It fails with
// ErrChanged unless the file is still the one that the change was made for.
func (l *Library) Save(ctx context.Context, skill Skill, change Change) (int, error) {
	if err := skill.Check(); err != nil {
		return 0, err
	}
	if !inFolder(skill.Name) {
		return 0, CheckName(skill.Name)
	}
	unlock, err := l.db.Home.Lock(ctx, folderLock)
	if err != nil {
		return 0, err
	}
	defer unlock()
	// Keep first: the text that is about to be replaced may be a hand edit.
	latest, current, err := l.keep(skill.Name)
	if err != nil {
		return 0, err
	}
	if Hash(current) != change.Base {
		return 0, fmt.Errorf("%s %w", l.Path(skill.Name), ErrChanged)
	}
	skill.Version = latest + 1
	text, err := skill.Render()
	if err != nil {
		return 0, err
	}
	if len(text) > MaxSize {
		return 0, fmt.Errorf("the skill is %w of %d KiB", data.ErrTooLarge, MaxSize>>10)
	}
	// A crash between these writes loses only the note: the next scan keeps the text.
	if err := data.WriteFile(l.Path(skill.Name), []byte(text)); err != nil {
		return 0, err
	}
	return skill.Version, l.writeVersion(skill.Name, Version{Number: skill.Version, Author: change.Author, Reason: change.Reason, Text: text})
}

// Keep stores the file as a version unless it is the latest one, and returns its number.
func (l *Library) Keep(ctx context.Context, name string) (int, error) {
	unlock, err := l.db.Home.Lock(ctx, folderLock)
	if err != nil {
		return 0, err
	}
	defer unlock()
	number, _, err := l.keep(name)
	return number, err
}

func (l *Library) keep(name string) (latest int, current string, err error) {
	numbers, err := l.numbers(name)
	if err != nil {
		return 0, "", err
	}
	if len(numbers) > 0 {
		latest = numbers[len(numbers)-1]
	}
	if current, err = l.Read(name); errors.Is(err, data.ErrNotFound) {
		return latest, "", nil
	} else if err != nil {
		return 0, "", err
	}
	next := Version{Number: latest + 1, Author: Owner, Reason: "edited by hand", Text: current}
	if latest == 0 {
		parsed, _ := Parse(current) // a broken file is kept too
		next.Number, next.Reason = min(max(parsed.Version, 1), 1_000_000), "found in the skills folder"
	} else if last, err := l.Version(name, latest); err != nil || last.Text == current {
		return latest, current, err
	}
	return next.Number, current, l.writeVersion(name, next)
}

func (l *Library) versionPath(name string, number int) string {
	return l.in(name, "versions", fmt.Sprintf("v%d.md", number))
}

func (l *Library) writeVersion(name string, v Version) error {
	reason := strings.ReplaceAll(search.Clip(v.Reason, 500), "-->", "→")
	note := fmt.Sprintf("%sdate: %s\nauthor: %s\nreason: %s\n-->\n", notePrefix, l.now().Format(time.RFC3339), v.Author, reason)
	return data.WriteFile(l.versionPath(name, v.Number), []byte(v.Text+note))
}

// numbers lists a skill's versions in ascending order.
func (l *Library) numbers(name string) ([]int, error) {
	if !inFolder(name) {
		return nil, missing(name)
	}
	files, err := os.ReadDir(l.in(name, "versions"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var numbers []int
	for _, file := range files {
		var number int
		if _, err := fmt.Sscanf(file.Name(), "v%d.md", &number); err == nil && number > 0 && file.Name() == fmt.Sprintf("v%d.md", number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// Version returns one version of a skill.
func (l *Library) Version(name string, number int) (Version, error) {
	if !inFolder(name) {
		return Version{}, missing(name)
	}
	text, err := data.ReadText(l.versionPath(name, number), 2*MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return Version{}, fmt.Errorf("version %d of %s %w; `hone skills history %s` lists them", number, name, data.ErrNotFound, name)
	}
	v := Version{Number: number, Text: text}
	if at := strings.LastIndex(text, notePrefix); at >= 0 {
		v.Text = text[:at]
		for line := range strings.Lines(text[at:]) {
			switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
			case "date":
				v.Date, _ = time.Parse(time.RFC3339, value) // a date spoilt by hand stays zero
			case "author":
				v.Author = value
			case "reason":
				v.Reason = value
			}
		}
	}
	return v, err
}

// History returns every version of a skill, oldest first, a fresh hand edit included.
func (l *Library) History(ctx context.Context, name string) ([]Version, error) {
	_, keepErr := l.Keep(ctx, name) // a read-only folder still has its history
	numbers, err := l.numbers(name)
	if len(numbers) == 0 {
		return nil, cmp.Or(err, keepErr, missing(name))
	}
	versions := make([]Version, len(numbers))
	for i, number := range numbers {
		if versions[i], err = l.Version(name, number); err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// Rollback brings back an earlier version as a new one, so that it can be
// undone in turn. Target 0 means the latest valid version before the current one.
func (l *Library) Rollback(ctx context.Context, name string, target int) (from, to int, err error) {
	history, err := l.History(ctx, name)
	if err != nil {
		return 0, 0, err
	}
	current, _ := l.Read(name) // a deleted file can be brought back too; Save reports other failures
	below := math.MaxInt
	for _, v := range slices.Backward(history) {
		if target != 0 || v.Number > below {
			continue
		}
		if _, err := Parse(v.Text); err == nil && v.Text != current && v.Number < below {
			target = v.Number
		}
		_, _ = fmt.Sscanf(v.Reason, rolledBack, &below) // going back again goes further back, not to what was undone
	}
	if target == 0 {
		return 0, 0, data.Conflictf("%s has no earlier version; `hone skills archive %s` puts it away", name, name)
	}
	old, err := l.Version(name, target)
	if err != nil {
		return 0, 0, err
	}
	skill, err := Parse(old.Text)
	if err != nil {
		return 0, 0, data.Conflictf("version %d of %s is not a valid skill (%w); choose another", target, name, err)
	}
	skill.Name = name
	to, err = l.Save(ctx, skill, Change{Author: Owner, Reason: fmt.Sprintf(rolledBack, target), Base: Hash(current)})
	return target, to, err
}
