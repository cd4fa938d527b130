package skills

import (
	"context"
	"fmt"
	"os"

	"hone/data"
)

// Archive moves a skill, with all its versions, out of use.
func (l *Library) Archive(ctx context.Context, name string) (path string, err error) {
	if _, err := l.Read(name); err != nil {
		return "", err
	}
	path = l.archivePath(name)
	for n := 2; exists(path); n++ { // one of this name was archived before
		path = l.archivePath(fmt.Sprintf("%s-%d", name, n))
	}
	return path, l.move(ctx, l.in(name), path)
}

// Restore brings an archived skill back.
func (l *Library) Restore(ctx context.Context, name string) error {
	folder := l.in(name)
	switch {
	case !inFolder(name) || !l.Archived(name):
		return fmt.Errorf("skill %q %w in %s", name, data.ErrNotFound, l.archivePath(""))
	case exists(folder):
		return data.Conflictf("%s is in the way; archive or rename it first", folder)
	}
	return l.move(ctx, l.archivePath(name), folder)
}

// Taken reports whether a skill, in use or archived, has this name.
func (l *Library) Taken(name string) bool { return exists(l.Path(name)) || l.Archived(name) }

// Archived reports whether the owner has put a skill away.
func (l *Library) Archived(name string) bool { return exists(l.archivePath(name)) }

// Shelved lists the archived skills.
func (l *Library) Shelved() (names []string) {
	folders, _ := os.ReadDir(l.archivePath("")) // no folder, none archived
	for _, folder := range folders {
		if inFolder(folder.Name()) {
			names = append(names, folder.Name())
		}
	}
	return names
}

func (l *Library) archivePath(name string) string { return l.in(".archive", name) }

func (l *Library) move(ctx context.Context, from, to string) error {
	return l.db.Home.Locked(ctx, folderLock, func() error { return data.Move(from, to) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
