package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
)

// Clear moves the files to a backup, and leaves nothing for reflection to learn again. It can be undone.
func (m *Memory) Clear(ctx context.Context) (change Change, err error) {
	err = m.locked(ctx, func() error {
		names, err := m.files()
		if err != nil {
			return err
		}
		change = Change{Kind: Reset, Time: m.now()}
		if change.Backup, err = m.newBackup(); err != nil {
			return err
		}
		for _, name := range names { // all are copied before any is removed
			if err := copyFile(m.Path(name), m.db.Home.Path(change.Backup, name)); err != nil {
				return err
			}
		}
		err = errors.Join(m.log(&change, true), m.db.Write(func(s data.Store) error {
			return errors.Join(s.For(m.scope).SkipReflection(), MarkTold(s.For(m.scope), change.ID))
		}))
		for i := 0; i < len(names) && err == nil; i++ {
			err = os.Remove(m.Path(names[i]))
		}
		return err
	})
	return change, err
}

// newBackup names a folder inside the data folder that does not exist yet.
func (m *Memory) newBackup() (string, error) {
	stamp := m.now().Format("2006-01-02T150405")
	for name, n := stamp, 2; ; name, n = fmt.Sprintf("%s-%d", stamp, n), n+1 {
		folder := filepath.Join(data.Backups, name, m.scope.Folder())
		if _, err := os.Lstat(m.db.Home.Path(folder)); errors.Is(err, fs.ErrNotExist) {
			return folder, nil
		} else if err != nil {
			return "", err
		}
	}
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return data.WriteFile(to, content)
}

// restore brings the files of a backup back. One that has been begun anew gets the lines that it lacks.
func (m *Memory) restore(backup string) error {
	err := fs.WalkDir(os.DirFS(m.db.Home.Path(backup)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		present, err := m.Read(name)
		if err != nil {
			return err
		} else if present == "" {
			return copyFile(m.db.Home.Path(backup, name), m.Path(name))
		}
		old, err := data.ReadText(m.db.Home.Path(backup, name), maxFileSize)
		missing := search.Lacking(strings.Split(old, "\n"), strings.Split(present, "\n"))
		if len(missing) == 0 {
			return err
		}
		return m.extend(name, "", strings.Join(missing, "\n")+"\n")
	})
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the backup %s is gone, or memory was empty then", m.db.Home.Path(backup))
	}
	return err
}

// sinceReset drops the messages that were said before memory was last reset. A search still finds them.
func (m *Memory) sinceReset(messages []Item) ([]Item, error) {
	reset, err := data.One[int64](m.store(), `SELECT coalesce(max(time), 0) FROM memory_changes WHERE scope = ? AND kind = 'reset' AND undone = 0`, m.scope)
	return slices.DeleteFunc(messages, func(i Item) bool { return i.origin != data.FromImport && i.Time.UnixMilli() <= reset }), err
}
