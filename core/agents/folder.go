package agents

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/unicode/norm"

	"hone/data"
	"hone/skills"
)

const (
	fileName = "AGENT.md"
	archive  = ".archive"
)

// Folder is the agents folder. The files are the truth: every Load sees hand edits.
type Folder struct {
	Home data.Home
	Now  func() time.Time

	parsed sync.Map // by name
}

type parsed struct {
	stamp string
	agent Agent
	err   error
}

// Path is where an agent's AGENT.md is.
func (f *Folder) Path(name string) string { return f.Home.Path("agents", name, fileName) }

// Names lists the agents' folders, usable or not, and reads no file.
func (f *Folder) Names() (names []string) {
	names, _ = f.list("")
	return slices.DeleteFunc(names, func(name string) bool { return name == Default })
}

// Empty reports whether there is neither an agent, nor a persona, nor anything that was meant to be one.
func (f *Folder) Empty() bool {
	names, problems := f.list("")
	return len(names)+len(problems) == 0
}

// Archived lists the agents that were deleted.
func (f *Folder) Archived() []string {
	names, _ := f.list(archive)
	return names
}

func (f *Folder) list(under string) (names []string, problems []error) {
	entries, err := os.ReadDir(f.Home.Path("agents", under))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		problems = append(problems, err)
	}
	for _, entry := range entries {
		name, path := entry.Name(), f.Home.Path("agents", under, entry.Name())
		stem, isText := strings.CutSuffix(name, ".md")
		switch {
		case strings.HasPrefix(name, ".") || name == "__MACOSX" || entry.Type().IsRegular() && (!isText || strings.EqualFold(stem, "README")):
		case entry.Type().IsRegular():
			problems = append(problems, fmt.Errorf("%s is not loaded; move it to %s", path, f.Path(strings.Replace(stem, "AGENT", "NAME", 1))))
		case CheckName(name) != nil && name != Default:
			problems = append(problems, fmt.Errorf("%s is not loaded: %w", path, CheckName(name)))
		default:
			names = append(names, name)
		}
	}
	return names, problems
}

// CheckName says why a further agent cannot have this name.
func CheckName(name string) error {
	if slices.Contains([]string{Default, Self, Strong}, strings.ToLower(name)) {
		return fmt.Errorf("the name %q has a meaning of its own; choose another", name)
	} else if !data.NamesAgent(name) {
		return fmt.Errorf("%q cannot name an agent; use one short word of letters, digits and hyphens, such as travel-planner", name)
	}
	return nil
}

// Find returns the name of the folder that someone means, in whatever letter case, and however its words are joined.
func (f *Folder) Find(typed string) (string, error) {
	if strings.EqualFold(typed, Default) {
		return Default, nil
	}
	names := f.Names()
	if slices.Contains(names, typed) {
		return typed, nil
	} else if at := slices.IndexFunc(names, sameAs(typed)); at >= 0 {
		return names[at], nil
	}
	return "", missing(typed)
}

// sameAs also passes over how accents are encoded, as macOS's Finder and file systems do.
func sameAs(typed string) func(name string) bool {
	plain := func(name string) string {
		return norm.NFC.String(strings.NewReplacer("_", "-", " ", "-").Replace(name))
	}
	return func(name string) bool { return strings.EqualFold(plain(name), plain(typed)) }
}

func missing(name string) error {
	return fmt.Errorf("agent %q %w; `hone agents` lists those you have", name, data.ErrNotFound)
}

// Load returns an agent, and parses its file only if that has changed. The default agent needs no file.
func (f *Folder) Load(name string) (Agent, error) {
	if !data.NamesAgent(name) {
		return Agent{}, missing(name)
	}
	stamp, err := data.Stamp(f.Path(name))
	switch {
	case errors.Is(err, fs.ErrNotExist) && name == Default:
		return Agent{Name: name}, nil
	case errors.Is(err, fs.ErrNotExist):
		return Agent{Name: name}, f.absent(name)
	case err != nil:
		return Agent{Name: name}, err
	}
	if known, found := f.parsed.Load(name); found && known.(parsed).stamp == stamp {
		return known.(parsed).agent, known.(parsed).err
	}
	text, err := f.Read(name)
	if err != nil {
		return Agent{Name: name}, err
	}
	agent, err := Parse(name, text, f.Now())
	if syntax, ok := errors.AsType[*skills.SyntaxError](err); ok {
		agent, err = Agent{Name: name}, fmt.Errorf("%s:%d: %s", f.Path(name), syntax.Line, syntax.Problem)
	}
	f.parsed.Store(name, parsed{stamp, agent, err})
	return agent, err
}

// absent explains a name that has no AGENT.md.
func (f *Folder) absent(name string) error {
	inside, err := os.ReadDir(f.Home.Path("agents", name))
	if err != nil {
		return missing(name)
	}
	for _, other := range inside {
		if lower := strings.ToLower(other.Name()); strings.HasPrefix(lower, "agent") || strings.HasSuffix(lower, ".md") {
			return fmt.Errorf("%s is not loaded; name it %s", f.Home.Path("agents", name, other.Name()), fileName)
		}
	}
	return fmt.Errorf("%s is missing", f.Path(name))
}

// Scan returns the usable agents, the default one first, and a problem for each that is broken.
func (f *Folder) Scan() (usable []Agent, problems []error) {
	names, problems := f.list("")
	if _, err := os.Stat(f.Path(Default)); err != nil && slices.Contains(names, Default) {
		problems = append(problems, f.absent(Default))
	}
	for _, name := range append([]string{Default}, slices.DeleteFunc(names, func(name string) bool { return name == Default })...) {
		agent, err := f.Load(name)
		if err != nil {
			problems = append(problems, err)
		}
		if err == nil || name == Default {
			usable = append(usable, agent)
		}
	}
	return usable, problems
}

// Read returns the text of an AGENT.md, valid or not. It is empty if there is none.
func (f *Folder) Read(name string) (string, error) {
	return data.ReadOptional(f.Path(name), MaxSize)
}

// Change runs a change to the folder, one at a time across processes.
func (f *Folder) Change(ctx context.Context, change func() error) error {
	return f.Home.Locked(ctx, "agents", change)
}

// Archive moves an agent's folder out of use, and returns its name in the archive.
func (f *Folder) Archive(name string) (string, error) {
	stored := name
	for n, taken := 2, f.Archived(); slices.ContainsFunc(taken, sameAs(stored)); n++ { // one of this name was deleted before
		stored = fmt.Sprintf("%s-%d", name, n)
	}
	return stored, data.Move(f.Home.Path("agents", name), f.ArchivePath(stored))
}

// ArchivePath is where a deleted agent's folder is.
func (f *Folder) ArchivePath(name string) string { return f.Home.Path("agents", archive, name) }

// Restore brings a deleted agent's folder back.
func (f *Folder) Restore(name string) error {
	if !slices.Contains(f.Archived(), name) {
		return fmt.Errorf("agent %q %w in %s", name, data.ErrNotFound, f.ArchivePath(""))
	} else if _, err := os.Lstat(f.Home.Path("agents", name)); err == nil {
		return data.Conflictf("%s is in the way; delete or rename it first", f.Home.Path("agents", name))
	}
	return data.Move(f.ArchivePath(name), f.Home.Path("agents", name))
}

// Broken lists the agents that cannot be used.
func (f *Folder) Broken() []string {
	return slices.DeleteFunc(f.Names(), func(name string) bool {
		_, err := f.Load(name)
		return err == nil
	})
}
