package data

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
)

// Backups is the folder, inside the data folder, of all that is set aside or saved.
const Backups = "backups"

// Each folder makes one format from the one before. Its files run in the order of their names.
//
//go:embed migrations
var migrations embed.FS

func formats() (steps []fs.FS) {
	folders, _ := fs.Glob(migrations, "migrations/*") // fails only on a bad pattern
	for _, folder := range folders {
		step, _ := fs.Sub(migrations, folder) // likewise
		steps = append(steps, step)
	}
	return steps
}

// Format is the newest format of data folder that this Hone reads, and the one that it writes.
func Format() int { return len(formats()) }

// TooNew refuses something of a later format.
func TooNew(path string, format, newest int) error {
	if format <= newest {
		return nil
	}
	return fmt.Errorf("%s has format %d, and this Hone reads up to format %d; upgrade Hone", path, format, newest)
}

// migrate brings the database to the last of the formats. An older one is copied first.
func (db *DB) migrate(steps []fs.FS, begun bool) error {
	if version, err := db.format(len(steps)); err != nil || version == len(steps) {
		return err
	}
	unlock, err := db.Home.Lock(context.Background(), "migrate")
	if err != nil {
		return err
	}
	defer unlock()
	version, err := db.format(len(steps)) // another process may have gone first
	switch {
	case err != nil || version == len(steps):
		return err
	case version == 0 && begun:
		return damaged(db.path, errors.New("it has no tables"))
	case version == 0:
		err = cmp.Or(db.Home.plant(), db.Exec(`PRAGMA journal_mode = WAL`))
	default:
		err = db.Snapshot(db.Home.Path(Backups, fmt.Sprint("format-", version), Database))
	}
	if err != nil {
		return err
	}
	return db.upgrade(steps, version)
}

func (db *DB) format(newest int) (int, error) {
	version, err := One[int](db.Store, `PRAGMA user_version`)
	return max(version, 0), cmp.Or(err, TooNew(string(db.Home), version, newest))
}

// upgrade takes every step after a version, or none.
func (db *DB) upgrade(steps []fs.FS, version int) error {
	return db.Write(func(s Store) error {
		for i, step := range steps[version:] {
			names, _ := fs.Glob(step, "*.sql")
			for _, name := range names {
				statements, _ := fs.ReadFile(step, name) // embedded, so it is there
				if err := s.Exec(string(statements)); err != nil {
					return fmt.Errorf("format %d, %s: %w", version+i+1, name, err)
				}
			}
		}
		return s.Exec(fmt.Sprintf(`PRAGMA user_version = %d`, len(steps)))
	})
}
