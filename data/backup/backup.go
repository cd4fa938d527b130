// Package backup saves a data folder as one archive, brings it back, and puts a salvaged
// database in the place of a damaged one. It may import data.
//
// An archive is a gzipped tar: the manifest, the Markdown and settings, the database, and then the working files.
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
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hone/data"
)

const (
	manifestName = "hone-backup.json"
	suffix       = ".tar.gz"
)

// Manifest is the first entry of an archive.
type Manifest struct {
	Format int       `json:"format"`
	Made   time.Time `json:"made"`
	// Keys names the files in the archive that hold keys.
	Keys []string `json:"keys"`
}

// Options says what to save, and where.
type Options struct {
	// File is a new file, or a folder for one. Empty is backups/.
	File string
	// NoKeys leaves out the files of keys, and redacts Secrets and whatever is shaped like a key in all the others.
	NoKeys  bool
	Secrets data.Secrets
}

// Saved is what came of a backup.
type Saved struct {
	Manifest
	File  string `json:"file"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
	// Notes tells of links and of files that are not in the archive as they are in the folder.
	Notes []string `json:"notes,omitempty"`
}

var (
	// workingFiles may be large, and no row depends on their contents, so no writer waits while they are read.
	workingFiles = []string{"workspace", "replaced", ".git"}
	// writers are the locks under which files and rows change together.
	writers = []string{"import", "erasing", "proposals", "agents", "skills", "memory"}
)

// Write saves the folder as an archive. Other processes may go on,
// but for changes to skills and memory, which wait until the database is copied.
func Write(ctx context.Context, db *data.DB, o Options, now time.Time) (saved Saved, err error) {
	file, err := destination(db.Home, o.File, now)
	if err != nil {
		return saved, err
	}
	saved = Saved{File: file, Manifest: Manifest{Format: data.Format(), Made: now.Truncate(time.Second), Keys: []string{}}}
	for _, name := range keyFiles {
		if _, err := os.Stat(db.Home.Path(name)); !o.NoKeys && err == nil {
			saved.Keys = append(saved.Keys, name)
		}
	}
	work := file + ".partial"
	if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.Mkdir(work, 0o700)); errors.Is(err, fs.ErrExist) {
		return saved, fmt.Errorf("%s is in the way; delete it, unless another backup is running", work)
	} else if err != nil {
		return saved, unsaved(file, err)
	}
	defer func() { _ = os.RemoveAll(work) }()
	out, err := os.OpenFile(filepath.Join(work, "archive"), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return saved, unsaved(file, err)
	}
	buffer := bufio.NewWriterSize(out, 1<<20)
	zipped, _ := gzip.NewWriterLevel(buffer, gzip.BestSpeed) // a valid level
	p := &packer{ctx: ctx, home: db.Home, Saved: &saved, noKeys: o.NoKeys, secrets: o.Secrets, others: elsewhere(db.Home), tar: tar.NewWriter(zipped), work: work}
	packErr := p.pack(db)
	// The buffer remembers a failed write, which tells that from a failed read.
	ended := cmp.Or(p.tar.Close(), zipped.Close())
	if err := cmp.Or(buffer.Flush(), out.Sync(), out.Close()); err != nil {
		return saved, unsaved(file, err)
	} else if err := cmp.Or(packErr, ended); err != nil {
		return saved, err
	}
	if info, err := os.Stat(out.Name()); err == nil {
		saved.Bytes = info.Size()
	}
	if err := cmp.Or(os.Rename(out.Name(), file), syncPath(filepath.Dir(file))); err != nil {
		return saved, unsaved(file, err)
	}
	if err := track(ctx, db.Home, file); err != nil {
		saved.Notes = append(saved.Notes, "Forgetting will not know of this backup: "+err.Error())
	}
	return saved, nil
}

func unsaved(file string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("%w %s: %w; name another place, as in `hone backup FILE`", data.ErrUnwritable, file, err)
}

func destination(home data.Home, file string, now time.Time) (string, error) {
	if info, err := os.Stat(file); file == "" || os.IsPathSeparator(file[len(file)-1]) || err == nil && info.IsDir() {
		file = unused(filepath.Join(cmp.Or(file, home.Path(data.Backups)), "hone-"), now, suffix)
	} else if _, err := os.Lstat(file); err == nil {
		return "", data.Conflictf("%s exists already; delete it or name another file", file)
	}
	return filepath.Abs(file)
}

// unused makes a path of a prefix and the time, at which nothing is yet.
func unused(prefix string, now time.Time, suffix string) string {
	stem := prefix + now.Format("2006-01-02T150405")
	for n, path := 2, stem+suffix; ; n, path = n+1, fmt.Sprintf("%s-%d%s", stem, n, suffix) {
		if !exists(path) && !exists(path+".partial") {
			return path
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(file.Sync(), file.Close())
}

func (p *packer) pack(db *data.DB) error {
	manifest, _ := json.Marshal(p.Manifest) // plain values
	err := p.tar.WriteHeader(&tar.Header{Name: manifestName, Mode: 0o600, Size: int64(len(manifest)), ModTime: p.Made})
	if err == nil {
		_, err = p.tar.Write(manifest)
	}
	if err != nil {
		return err
	}
	release, err := holdAll(p.ctx, p.home, writers)
	if err != nil {
		return err
	}
	defer release()
	snapshot := filepath.Join(p.work, data.Database)
	if err := db.Snapshot(snapshot); err != nil {
		return err
	}
	err = p.addFolder("", func(name string) bool { return !slices.Contains(workingFiles, name) })
	if release(); err == nil && p.noKeys {
		err = data.RedactSnapshot(snapshot, p.secrets)
	}
	if err == nil {
		err = p.addFile(data.Database, snapshot)
	}
	if err == nil {
		err = p.addFolder("", func(name string) bool { return slices.Contains(workingFiles, name) })
	}
	return err
}

// holdAll takes several locks. It waits for one only while it holds no other, so their order elsewhere does not matter.
func holdAll(ctx context.Context, home data.Home, names []string) (release func(), err error) {
	var held []func()
	release = func() {
		for _, unlock := range held {
			unlock()
		}
	}
	for awaited := names[0]; awaited != ""; {
		release()
		unlock, err := home.Lock(ctx, awaited)
		if errors.Is(err, data.ErrUnwritable) { // a read-only folder has no writers
			return release, nil
		} else if err != nil {
			return nil, err
		}
		others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == awaited })
		held, awaited = []func(){unlock}, ""
		for _, name := range others {
			if unlock, _ := home.TryLock(name); unlock != nil {
				held = append(held, unlock)
			} else {
				awaited = name
			}
		}
	}
	return release, nil
}
