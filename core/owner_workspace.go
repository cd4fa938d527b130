package core

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"hone/core/tools"
	"hone/data"
)

// The workspace as the owner browses it. All goes through a root, as a command may have left links there.

var errTaken = data.Conflictf("is in the workspace already; delete it first, or choose another name")

// WorkspaceEntry is a file or folder of the workspace.
type WorkspaceEntry struct {
	Name     string    `json:"name"`
	Path     string    `json:"path"`
	Folder   bool      `json:"folder"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// openWorkspace makes the workspace if it is missing.
func (a *AgentCore) openWorkspace() (*os.Root, error) {
	workspace := tools.Scope{Home: a.DB.Home}.Workspace()
	if err := os.MkdirAll(workspace, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(workspace)
}

// inWorkspace runs use on a path, and words its failure without the data folder's place.
func (a *AgentCore) inWorkspace(name string, use func(root *os.Root, name string) error) error {
	if name = cmp.Or(strings.TrimSuffix(name, "/"), "."); !fs.ValidPath(name) || strings.ContainsRune(name, 0) {
		return invalidf("%q is not a path within the workspace; write it like notes/plan.md", name)
	}
	root, err := a.openWorkspace()
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	err = use(root, name)
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	_, onPath := errors.AsType[*fs.PathError](err)
	switch {
	case errno == syscall.ENOENT || errno == syscall.ENOTDIR || errno == syscall.ELOOP:
		return fmt.Errorf("%q %w in the workspace", name, data.ErrNotFound)
	case errno == syscall.ENAMETOOLONG:
		return invalidf("the file's name is too long")
	case errno == syscall.EEXIST || errno == syscall.ENOTEMPTY || errno == syscall.EISDIR:
		return data.Conflictf("%q: %w", name, errno)
	case onPath && !fromSystem:
		return invalidf("%q leads out of the workspace", name)
	}
	return err
}

// WorkspaceFiles lists a folder of the workspace, its folders first.
func (a *AgentCore) WorkspaceFiles(folder string, p data.Paging) (page data.Page[WorkspaceEntry], err error) {
	err = a.inWorkspace(folder, func(root *os.Root, folder string) error {
		dir, err := root.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if err != nil {
			return err
		}
		defer dir.Close()
		entries, err := dir.ReadDir(0)
		slices.SortFunc(entries, func(x, y fs.DirEntry) int {
			return cmp.Or(cmp.Compare(y.Type()&fs.ModeDir, x.Type()&fs.ModeDir), strings.Compare(x.Name(), y.Name()))
		})
		page = data.Convert(data.Slice(entries, p), func(entry fs.DirEntry) WorkspaceEntry {
			found := WorkspaceEntry{Name: entry.Name(), Path: path.Join(folder, entry.Name())}
			if info, err := root.Stat(found.Path); err == nil { // a link that leads out shows as an empty file
				found.Folder, found.Size, found.Modified = info.IsDir(), info.Size(), info.ModTime()
			}
			return found
		})
		return err
	})
	return page, err
}

// OpenWorkspaceFile opens an ordinary file of the workspace for reading.
func (a *AgentCore) OpenWorkspaceFile(name string) (file *os.File, err error) {
	err = a.inWorkspace(name, func(root *os.Root, name string) error {
		if file, err = root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0); err != nil { // or a named pipe would hang
			return err
		}
		if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
			return errors.Join(invalidf("%q is not a file", name), file.Close())
		}
		return nil
	})
	return file, err
}

// AddWorkspaceFile stores a new file, whole or not at all. It replaces none.
func (a *AgentCore) AddWorkspaceFile(name string, content []byte) error {
	return a.inWorkspace(name, func(root *os.Root, name string) error {
		if _, err := root.Lstat(name); err == nil {
			return fmt.Errorf("%q %w", name, errTaken)
		}
		return a.PutWorkspaceFile(name, content)
	})
}

// PutWorkspaceFile stores a file, whole or not at all, in place of any that is there.
func (a *AgentCore) PutWorkspaceFile(name string, content []byte) error {
	return a.inWorkspace(name, func(root *os.Root, name string) error {
		if name == "." {
			return invalidf("name the file")
		}
		partial := path.Join(path.Dir(name), "."+newSession()+".part")
		defer func() { _ = root.Remove(partial) }() // it is gone unless a step failed
		if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		if err := root.WriteFile(partial, content, 0o600); err != nil {
			return err
		}
		return root.Rename(partial, name)
	})
}

// DeleteWorkspaceFile removes a file or an empty folder.
func (a *AgentCore) DeleteWorkspaceFile(name string) error {
	return a.inWorkspace(name, func(root *os.Root, name string) error {
		if name == "." {
			return invalidf("name the file to delete")
		}
		return root.Remove(name)
	})
}

// SentFile returns the file that a call of a tool sent along with its answer, while its copy is kept.
func (a *AgentCore) SentFile(step int64) (File, error) {
	if files := a.enclosed(step); len(files) > 0 {
		return files[0], nil
	}
	return File{}, fmt.Errorf("a file of step %d %w; a sent file is kept for two weeks", step, data.ErrNotFound)
}
