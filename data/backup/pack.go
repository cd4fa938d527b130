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

// link says what becomes of a link. Skills, memory and settings are often kept elsewhere, and a backup
// that held only the link would not save them. Any other stays a link, relative if it leads into the folder.
func (p *packer) link(name string) (target string, follow bool) {
	target, _ = os.Readlink(p.home.Path(name))
	home, _ := filepath.EvalSymlinks(string(p.home))
	end, err := filepath.EvalSymlinks(p.home.Path(name))
	if err != nil {
		return target, false
	}
	if inside, _ := filepath.Rel(home, end); filepath.IsLocal(inside) {
		if filepath.IsAbs(target) {
			target, _ = filepath.Rel(path.Dir(name), inside)
		}
		return target, false
	}
	top, _, _ := strings.Cut(name, "/")
	around, _ := filepath.Rel(end, home)
	follow = !slices.Contains(workingFiles, top) && !filepath.IsLocal(around) && (path.Ext(name) == ".md" ||
		slices.ContainsFunc([]string{"*", "*/*", "agents/*/*", "agents/*/skills/*"}, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		}))
	if follow && top != data.Backups {
		p.Notes = append(p.Notes, fmt.Sprintf("%s is a link to %s. What is there was saved, and a restore brings it back as a copy.", name, end))
	} else if !follow && name == top {
		p.Notes = append(p.Notes, fmt.Sprintf("%s is a link to %s. Only the link was saved.", name, end))
	}
	return target, follow
}

func (p *packer) addFile(name, at string) error {
	file, err := os.OpenFile(at, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe
	if err != nil {
		return p.unread(name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		err = p.tar.WriteHeader(&tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Size: info.Size(), ModTime: info.ModTime()})
	}
	if err != nil {
		return err
	}
	p.Files++
	if _, err = io.CopyN(p.tar, file, info.Size()); errors.Is(err, io.EOF) {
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
		p.Notes = append(p.Notes, fmt.Sprintf("%s is left out: %v", name, err))
		return nil
	default:
		return fmt.Errorf("%w; nothing was saved", err)
	}
}
