package data

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func withNext(statements string) []fs.FS {
	return append(formats(), fstest.MapFS{"next.sql": {Data: []byte(statements)}})
}

func TestUpgradeSavesTheOldDatabaseAndIsWholeOrNothing(t *testing.T) {
	home := Home(t.TempDir())
	db, err := Open(home)
	if err != nil {
		t.Fatal(err)
	}
	if err := cmp.Or(db.Exec(`INSERT INTO seen (key) VALUES ('a')`), db.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := open(home, withNext(`DELETE FROM seen; SELECT nonsense`)); err == nil || !strings.Contains(err.Error(), "next.sql") {
		t.Fatalf("got %v", err)
	}
	holds := func(home Home, steps []fs.FS, want string) {
		t.Helper()
		db, err := open(home, steps)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := One[string](db.Store, `SELECT key FROM seen`); cmp.Or(err, db.Close()) != nil || got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
	holds(home, formats(), "a")
	for range 2 {
		holds(home, withNext(`UPDATE seen SET key = key || 'b'`), "ab")
	}
	copies, _ := fs.Glob(os.DirFS(string(home)), "backups/format-*")
	holds(Home(home.Path(copies[0])), formats(), "a")
	if _, err := Open(home); err == nil || !strings.Contains(err.Error(), "upgrade Hone") {
		t.Fatalf("got %v", err)
	}
}

func TestNoUpgradeWithoutItsCopy(t *testing.T) {
	home := Home(t.TempDir())
	db, err := Open(home)
	if err != nil {
		t.Fatal(err)
	}
	if err := cmp.Or(db.Close(), WriteFile(home.Path(Backups), nil)); err != nil {
		t.Fatal(err)
	}
	if _, err := open(home, withNext(`DROP TABLE seen`)); !errors.Is(err, ErrUnwritable) {
		t.Fatalf("got %v", err)
	}
}

func TestNothingIsCommittedOnceTheDiskIsFull(t *testing.T) {
	db, err := Open(Home(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	err = db.Write(func(s Store) error {
		_ = s.Exec(`PRAGMA max_page_count = 1; INSERT INTO embeddings VALUES (1, zeroblob(1e6))`)
		return s.Exec(`INSERT INTO seen (key) VALUES ('the second half')`)
	})
	if rows, _ := One[int](db.Store, `SELECT count(*) FROM seen`); rows > 0 || !errors.Is(err, ErrUnwritable) {
		t.Fatalf("%d rows, %v", rows, err)
	}
}
