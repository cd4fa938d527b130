package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"hone/data"
)

// packer writes a folder's files into an archive.
type packer struct {
	*Saved
	ctx  context.Context
	home data.Home
	tar  *tar.Writer
	work string // the folder in which the archive is written
	// others are the backups that were written outside backups/, perhaps within the folder.
	others  []string
	noKeys  bool
	secrets data.Secrets
	piece   []byte // of a file that is being redacted
}

func (p *packer) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// leaves reports whether something is left out: what can be made again, and other backups.
// The files of a memory reset stay in, or it could not be undone.
func (p *packer) leaves(name string) bool {
	folder, base := path.Split(name)
	switch folder {
	case "":
		return base == "cache" || base == manifestName || strings.HasPrefix(base, data.Database) || slices.Contains(keyFiles, base) && !slices.Contains(p.Keys, base)
	case "run/":
		return base != "outbox"
	case data.Backups + "/":
		info, err := os.Stat(p.home.Path(name))
		return err != nil || !info.IsDir() || SetAside(p.home.Path(name))
	default:
		return false
	}
}

// addFolder adds those entries of a folder that wanted accepts, with all that is in them.
func (p *packer) addFolder(folder string, wanted func(name string) bool) error {
	entries, err := os.ReadDir(p.home.Path(folder))
	if err != nil {
		return p.unread(folder, err)
	}
	for _, entry := range entries {
		if name := path.Join(folder, entry.Name()); wanted(name) && !p.leaves(name) {
			if err := p.add(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *packer) add(name string) error {
	at := p.home.Path(name)
	info, err := os.Lstat(at)
	if err == nil && info.Mode().Type() == fs.ModeSymlink {
		if target, follow := p.link(name); !follow {
			return p.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o700, ModTime: info.ModTime()})
		}
		info, err = os.Stat(at)
	}
	switch work, _ := os.Stat(p.work); {
	case err != nil:
		return p.unread(name, err)
	case p.ctx.Err() != nil:
		return errors.New("the backup was interrupted, and nothing was saved")
	case p.withheld(name, info):
		p.note("%s is left out, as it may hold keys.", name)
		return nil
	case info.Mode().IsRegular() && (strings.HasSuffix(name, suffix) || slices.Contains(p.others, at)) && isArchive(at):
		p.note("%s is left out, as it is another backup.", name)
		return nil
	case info.Mode().IsRegular():
		return p.addFile(name, at)
	case !info.IsDir() || os.SameFile(info, work): // pipes and sockets hold nothing
		return nil
	}
	if err := p.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}); err != nil {
		return err
	}
	return p.addFolder(name, func(string) bool { return true })
}

func isArchive(file string) bool {
	a, err := openArchive(file)
	return err == nil && a.file.Close() == nil
}

// link says what becomes of a link. Skills, memory and settings are often kept elsewhere, and a backup
// that held only the link would not save them. Any other stays a link, relative if it leads into the folder.
func (p *packer) link(name string) (target string, follow bool) {
	target, _ = os.Readlink(p.home.Path(name))
	top, _, _ := strings.Cut(name, "/")
	working := slices.Contains(workingFiles, top)
	home, _ := filepath.EvalSymlinks(string(p.home))
	end, err := filepath.EvalSymlinks(p.home.Path(name))
	if inside, _ := filepath.Rel(home, end); err == nil && filepath.IsLocal(inside) {
		if filepath.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(name), target)) {
			target, _ = filepath.Rel(path.Dir(name), inside)
		}
		return target, false
	}
	around, _ := filepath.Rel(end, home)
	follow = err == nil && !working && !filepath.IsLocal(around) && worthCopying(name, end)
	if follow && top != data.Backups {
		p.note("%s is a link to %s. What is there was saved, and a restore brings it back as a copy.", name, end)
	} else if !follow && (!working || name == top) {
		p.note("%s is a link to %s. Only the link was saved.", name, target)
	}
	return target, follow
}

// worthCopying takes any file but the Python of a virtual environment, which works only in its own place,
// and folders down to those within an agent's skill. That depth ends a circle of links.
func worthCopying(name, end string) bool {
	if info, err := os.Stat(end); err == nil && !info.IsDir() {
		return !strings.Contains(name, "/bin/python")
	}
	return strings.Count(strings.TrimPrefix(name, "agents/"), "/") <= 3
}

func (p *packer) addFile(name, at string) error {
	file, err := os.OpenFile(at, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe
	if err != nil {
		return p.unread(name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
	if p.noKeys && name != data.Database {
		if file, err = p.redacted(name, file); err != nil {
			return err
		}
		defer file.Close()
		if info, err = file.Stat(); err != nil {
			return err
		}
	}
	header.Size = info.Size()
	if err := p.tar.WriteHeader(header); err != nil {
		return err
	}
	p.Files++
	if _, err = io.CopyN(p.tar, file, header.Size); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s shrank while it was read; run the backup again", at)
	}
	return err
}

// unread passes over a file that has just gone. One that cannot be read fails the backup, unless it is not Hone's own.
func (p *packer) unread(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case name == "lost+found" || strings.HasPrefix(name, "workspace/"):
		p.note("%s is left out: %v", name, err)
		return nil
	default:
		return fmt.Errorf("%w; nothing was saved", err)
	}
}
