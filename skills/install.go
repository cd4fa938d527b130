package skills

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"hone/data"
)

// File is one file of a skill that comes from elsewhere.
type File struct {
	Path       string // inside the skill's folder, with slashes
	Content    []byte
	Executable bool
}

// Occupied reports whether installing under this name would meet a skill, an
// archived one, or the history of one whose SKILL.md was deleted.
func (l *Library) Occupied(name string) bool {
	return l.Taken(name) || exists(l.in(name))
}

// Install adds a new skill with its files unchanged, whole or not at all. Its
// SKILL.md becomes version 1, with the given reason.
func (l *Library) Install(ctx context.Context, name string, files []File, reason string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	main := slices.IndexFunc(files, func(f File) bool { return f.Path == "SKILL.md" })
	if main < 0 {
		return fmt.Errorf("%s has no SKILL.md", name)
	}
	text, err := data.Text(bytes.NewReader(files[main].Content), MaxSize)
	if err != nil {
		return err
	}
	unlock, err := l.db.Home.Lock(ctx, folderLock)
	if err != nil {
		return err
	}
	defer unlock()
	if l.Occupied(name) {
		return fmt.Errorf("there is already a skill %s, in use or archived", name)
	}
	// Scans pass over dot-folders. The lock allows one fixed name, so what a crash leaves goes next time.
	const hidden = ".adding"
	stage := l.in(hidden)
	if err := os.RemoveAll(stage); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	if err := writeFiles(stage, files); err != nil {
		return err
	}
	// This fails if the files brought a history, under any spelling that the disk takes for the same.
	if err := os.Mkdir(filepath.Join(stage, "versions"), 0o700); err != nil {
		return err
	}
	if err := l.writeVersion(hidden, Version{Number: 1, Author: Owner, Reason: reason, Text: text}); err != nil {
		return err
	}
	return data.Move(stage, l.in(name))
}

func writeFiles(folder string, files []File) error {
	for _, f := range files {
		if !filepath.IsLocal(f.Path) {
			return fmt.Errorf("the path %q leaves the skill's folder", f.Path)
		}
		path, mode := filepath.Join(folder, f.Path), fs.FileMode(0o600)
		if f.Executable {
			mode = 0o700
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		// Exclusive, or skill.md could replace the SKILL.md that was shown on a disk that ignores case.
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		_, err = file.Write(f.Content)
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
