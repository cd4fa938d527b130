package backup

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hone/data"
)

const (
	// register lists the archives that were written to other places than backups/, a path to a line.
	register = data.Backups + "/elsewhere.txt"
	// An archive is named unsearched once searchTime is used up, or if its database is larger than maxDatabase.
	searchTime  = 2 * time.Second
	maxDatabase = 64 << 20
	maxText     = 4 << 20
)

// Tracked reports whether Holding answers for a file of the data folder.
func Tracked(name string) bool {
	return name == register || path.Dir(name) == data.Backups && strings.HasSuffix(name, suffix)
}

// SetAside reports whether a folder holds a database: from before a restore, repair or upgrade, or of a backup that was killed.
func SetAside(folder string) bool {
	return exists(filepath.Join(folder, data.Database)) || strings.HasSuffix(folder, ".partial") || strings.HasPrefix(filepath.Base(folder), "before-restore-")
}

func elsewhere(home data.Home) []string {
	text, _ := data.ReadText(home.Path(register), maxText) // there is none before the first
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// gone reports whether a file was deleted. If its folder is missing too, it may be on a disk that is not plugged in.
func gone(file string) bool { return !exists(file) && exists(filepath.Dir(file)) }

func track(ctx context.Context, home data.Home, file string) error {
	file, _ = filepath.Abs(file)
	if name, _ := filepath.Rel(string(home), file); Tracked(name) {
		return nil
	}
	unlock, err := home.Lock(ctx, register)
	if err != nil {
		return err
	}
	defer unlock()
	others := slices.DeleteFunc(elsewhere(home), func(other string) bool { return other == file || gone(other) })
	return data.WriteFile(home.Path(register), []byte(strings.Join(append(others, file), "\n")+"\n"))
}

// Holding names the folder's archives, wherever they were written, in which some text passes a test or that cannot be searched.
func Holding(home data.Home, test func(text string) bool) (files []string) {
	for _, folder := range []string{data.Backups, "run"} {
		entries, _ := os.ReadDir(home.Path(folder)) // there may be none
		for _, entry := range entries {
			if name := folder + "/" + entry.Name(); name != register && Tracked(name) || folder == "run" && SetAside(home.Path(name)) {
				files = append(files, home.Path(name))
			}
		}
	}
	deadline := time.Now().Add(searchTime)
	return slices.DeleteFunc(append(files, elsewhere(home)...), func(file string) bool {
		return gone(file) || clean(file, func(text string) bool { return time.Now().After(deadline) || test(text) })
	})
}

// clean reports whether an archive was read to its end, and no text in it passed the test.
func clean(file string, test func(string) bool) bool {
	a, err := openArchive(file)
	if err != nil {
		return false
	}
	defer a.file.Close()
	for !test("") {
		h, err := a.Next()
		if err != nil {
			return errors.Is(err, io.EOF)
		} else if a.mayHold(h, test) {
			return false
		}
	}
	return false
}

// mayHold searches the current entry. What is no text counts only if it is the database or memory.
func (a *archive) mayHold(h *tar.Header, test func(string) bool) bool {
	if h.Name != data.Database {
		text, err := data.Text(a, maxText)
		return err == nil && test(text) || err != nil && strings.Contains("/"+h.Name, "/memory/")
	} else if h.Size > maxDatabase {
		return true
	}
	snapshot := make([]byte, h.Size)
	if _, err := io.ReadFull(a, snapshot); err != nil {
		return true
	}
	found, err := data.AnyText(snapshot, test)
	return found || err != nil
}
