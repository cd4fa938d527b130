package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"hone/core/tools"
	"hone/data/wording"
)

var (
	errFolder  = errors.New("this is a folder; name a file, which list_files can show")
	errSpecial = errors.New("this is a pipe, socket or device, not a file")
	errChanged = errors.New("it changed while it was being opened; call again")
)

// folder is an open folder in scope. It is entered one name at a time and follows no
// link: os.Root alone would follow one into a data folder that lies inside the root.
type folder struct {
	*os.Root
	reach *tools.Reach
	need  tools.Access
}

// openParent opens the folder that holds the target, and returns the target's name in it.
func (t target) openParent(create bool) (folder, string, error) {
	dir, err := t.openRoot()
	if err != nil {
		return folder{}, "", err
	}
	names := strings.Split(t.relative(), "/")
	for _, name := range names[:len(names)-1] {
		if create {
			err = dir.Mkdir(name, t.newMode(0o777))
		}
		above := dir
		if err == nil || errors.Is(err, fs.ErrExist) {
			dir, err = above.enter(name)
		}
		above.close()
		if err != nil {
			return folder{}, "", err
		}
	}
	return dir, names[len(names)-1], nil
}

// openRoot checks afterwards that the path still has no link in it, and leads to what was opened.
func (t target) openRoot() (folder, error) {
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return folder{}, err
	}
	dir := folder{root, t.reach, t.need}
	resolved, err := filepath.EvalSymlinks(t.Root)
	if info, statErr := os.Lstat(t.Root); err != nil || statErr != nil || resolved != t.Root || !dir.is(info) {
		dir.close()
		return folder{}, errChanged
	}
	return dir, nil
}

// newMode keeps the workspace private, like all of the data folder. Elsewhere the umask decides.
func (t target) newMode(mode fs.FileMode) fs.FileMode {
	if t.Outside {
		return mode
	}
	return mode & 0o700
}

func (f folder) close() { _ = f.Close() } // nothing is written through the handle itself

func (f folder) is(info fs.FileInfo) bool {
	opened, err := f.Stat(".")
	return err == nil && os.SameFile(info, opened)
}

func (f folder) look(name string) (fs.FileInfo, error) {
	info, err := f.Lstat(name)
	if err == nil && f.reach.Bars(info, f.need) {
		return nil, fmt.Errorf("%w: it is private to Hone", tools.ErrOutOfScope)
	}
	return info, err
}

func (f folder) enter(name string) (folder, error) {
	info, err := f.look(name)
	if err != nil {
		return folder{}, err
	}
	if !info.IsDir() {
		return folder{}, fmt.Errorf("%s is not a folder", name)
	}
	inner := f
	if inner.Root, err = f.OpenRoot(name); err != nil {
		return folder{}, err
	}
	if !inner.is(info) {
		inner.close()
		return folder{}, errChanged
	}
	return inner, nil
}

// read returns a regular file whole. Nothing else is opened: a pipe would block, and a device may act.
func (f folder) read(name string) ([]byte, fs.FileInfo, error) {
	info, err := f.look(name)
	switch {
	case err != nil:
		return nil, nil, err
	case info.IsDir():
		return nil, nil, errFolder
	case !info.Mode().IsRegular():
		return nil, nil, errSpecial
	case info.Size() > maxFile:
		return nil, nil, fmt.Errorf("its %s are over the limit of %s; use shell", wording.Size(info.Size()), wording.Size(maxFile))
	}
	file, err := f.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil || !os.SameFile(info, opened) || !opened.Mode().IsRegular() {
		return nil, nil, errChanged
	}
	content := make([]byte, opened.Size())
	n, err := io.ReadFull(file, content)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	return content[:n], opened, nil
}

func (f folder) entries() ([]fs.DirEntry, error) { return fs.ReadDir(f.FS(), ".") }

func (t target) read() ([]byte, error) {
	dir, name, err := t.openParent(false)
	if err != nil {
		return nil, err
	}
	defer dir.close()
	content, _, err := dir.read(name)
	return content, err
}
