package backup

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"hone/data"
)

// owned names what a restore sets aside even if the archive has none. The keys are not
// among it, nor is anything that Hone did not put in the folder.
var owned = []string{"config.yaml", "HEARTBEAT.md", "VOICE.md", "scratchpad.md", "skills", "memory", "agents", "plugins", "workspace", "replaced", "cache"}

// Restored is what came of a restore.
type Restored struct {
	Manifest
	// Kept is the folder that holds what was replaced, if anything was.
	Kept string `json:"kept,omitempty"`
}

// Restore replaces a folder's contents with an archive's, which is unpacked and checked first.
// prepare may change the database before it takes its place.
func Restore(ctx context.Context, home data.Home, file string, now time.Time, prepare func(data.Store) error) (r Restored, err error) {
	archive, err := openArchive(file)
	if err != nil {
		return r, err
	}
	defer archive.file.Close()
	r.Manifest = archive.Manifest
	r.Kept, err = replace(ctx, home, "before-restore-", now, func(stage data.Home) (in, out []string, err error) {
		if in, err = archive.unpack(ctx, stage); err != nil {
			return nil, nil, err
		}
		if err = amend(stage, prepare); errors.Is(err, data.ErrDamaged) {
			err = archive.damaged(errors.New("its database is not whole"))
		}
		return in, slices.Concat(in, owned), err
	})
	if err == nil {
		_ = track(ctx, home, archive.file.Name()) // only so that forgetting can name it
	}
	return r, err
}

// Repair replaces the database with one that holds all that can be read of it, and returns where the old one is kept.
func Repair(ctx context.Context, home data.Home, now time.Time, prepare func(data.Store) error) (got data.Salvaged, kept string, err error) {
	kept, err = replace(ctx, home, "damaged-", now, func(stage data.Home) (_, _ []string, err error) {
		if got, err = data.Salvage(home, stage); err == nil {
			err = amend(stage, prepare)
		}
		return nil, nil, err
	})
	return got, kept, err
}

// amend checks a staged database, brings it to this format, and changes it.
func amend(stage data.Home, change func(data.Store) error) error {
	db, err := data.Open(stage)
	if err != nil {
		return err
	}
	if err = db.Check(); errors.Is(err, data.ErrStaleIndex) {
		err = db.Rebuild()
	}
	if err == nil {
		err = db.Write(change)
	}
	return cmp.Or(err, db.Close())
}

// archive is a backup that is read from its start to its end.
type archive struct {
	Manifest
	*tar.Reader
	file   *os.File
	zipped *gzip.Reader
}

func openArchive(name string) (*archive, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	a := &archive{file: file}
	if a.zipped, err = gzip.NewReader(bufio.NewReader(file)); err == nil {
		a.Reader = tar.NewReader(a.zipped)
		if first, err := a.Next(); err == nil && first.Name == manifestName {
			_ = json.NewDecoder(io.LimitReader(a, 1<<16)).Decode(&a.Manifest) // a failure leaves no format
		}
	}
	if err = data.TooNew(name, a.Format, data.Format()); a.Format < 1 {
		err = fmt.Errorf("%s is not a file that `hone backup` wrote, or is damaged; nothing was changed", name)
	}
	if err != nil {
		return nil, cmp.Or(err, file.Close())
	}
	return a, nil
}

func (a *archive) damaged(cause error) error {
	return fmt.Errorf("%s is damaged (%w); nothing was changed. Try another backup", a.file.Name(), cause)
}

// unit is the file or folder that an entry is moved into place with, or "" if an archive may not hold it.
func unit(h *tar.Header) string {
	parts := strings.Split(h.Name, "/")
	switch {
	case path.Clean("/"+h.Name) != "/"+h.Name || h.Name == "":
		return ""
	case strings.HasPrefix(strings.ToLower(parts[0]), data.Database) && (h.Name != data.Database || h.Typeflag != tar.TypeReg):
		return ""
	case !strings.EqualFold(parts[0], "run") && !strings.EqualFold(parts[0], data.Backups):
		return parts[0]
	case len(parts) == 1:
		return "." // the folder stays, with its locks or its backups
	case parts[0] == data.Backups || parts[0] == "run" && parts[1] == "outbox":
		return parts[0] + "/" + parts[1]
	default:
		return ""
	}
}

// unpack reads the archive to its checksum, and returns the units that it held. Links are made last, so that no file is written through one.
func (a *archive) unpack(ctx context.Context, stage data.Home) (units []string, err error) {
	root, err := os.OpenRoot(string(stage))
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	var links []*tar.Header
	for ctx.Err() == nil {
		h, err := a.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, a.damaged(err)
		}
		h.Name = strings.TrimSuffix(h.Name, "/")
		switch unit := unit(h); {
		case unit == "" || !slices.Contains([]byte{tar.TypeReg, tar.TypeDir, tar.TypeSymlink}, h.Typeflag):
			return nil, a.damaged(fmt.Errorf("no backup holds an entry such as %q", h.Name))
		case unit == ".":
			continue
		case !slices.Contains(units, unit):
			units = append(units, unit)
		}
		if h.Typeflag == tar.TypeSymlink {
			links = append(links, h)
		}
		if err := a.blame(stage, a.extract(root, h)); err != nil {
			return nil, err
		}
	}
	if ctx.Err() != nil {
		return nil, errors.New("the restore was interrupted, and nothing was changed")
	} else if _, err := io.Copy(io.Discard, a.zipped); err != nil {
		return nil, a.damaged(err)
	} else if info, err := root.Stat(data.Database); err != nil || info.Size() == 0 {
		return nil, a.damaged(errors.New("it holds no database"))
	}
	for _, h := range links {
		if err := a.blame(stage, root.Symlink(h.Linkname, h.Name)); err != nil {
			return nil, err
		}
	}
	return units, nil
}

// blame tells a fault of the disk from one of the archive.
func (a *archive) blame(stage data.Home, err error) error {
	if err == nil {
		return nil
	} else if failure, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, fs.ErrExist) && failure.Path != a.file.Name() {
		return fmt.Errorf("%w. Nothing was changed", data.Unwritable(string(stage), err))
	}
	return a.damaged(err)
}

// extract makes only the folders around a link, so that none of those can be a link too.
func (a *archive) extract(root *os.Root, h *tar.Header) error {
	mode := h.FileInfo().Mode().Perm()
	if err := root.MkdirAll(path.Dir(h.Name), 0o700); err != nil || h.Typeflag == tar.TypeSymlink {
		return err
	} else if h.Typeflag == tar.TypeDir {
		return cmp.Or(root.MkdirAll(h.Name, 0o700), root.Chmod(h.Name, mode|0o700))
	}
	file, err := root.OpenFile(h.Name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, a.Reader)
	return cmp.Or(err, file.Chmod(mode), file.Close(), root.Chtimes(h.Name, h.ModTime, h.ModTime))
}
