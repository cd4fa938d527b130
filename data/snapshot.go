package data

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/mattn/go-sqlite3"
)

// Snapshot writes the database, as it is at one moment, to a private file that needs no log. Writers go on meanwhile.
func (db *DB) Snapshot(path string) error {
	partial := path + ".partial"
	_ = os.Remove(partial) // left by a kill
	defer func() { _ = os.Remove(partial) }()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), createEmpty(partial)); err != nil {
		return Unwritable(path, err)
	}
	copied := connect(partial, "_synchronous=FULL")
	if _, err := db.q.Exec(`VACUUM INTO ?`, partial); errors.Is(db.explain(err), ErrDamaged) {
		return errors.Join(db.explain(err), copied.Close())
	} else if err != nil {
		return errors.Join(Store{path: path}.explain(err), copied.Close())
	}
	if err := cmp.Or(copied.Exec(`PRAGMA journal_mode = WAL`), copied.Close()); err != nil {
		return err
	}
	return Move(partial, path)
}

// RedactSnapshot takes keys out of a Snapshot. Its texts were redacted as they were stored, but only of the keys known then.
func RedactSnapshot(path string, secrets Secrets) error {
	db, found := connect(path, ""), false
	redact := func(text string) string {
		clean := RedactKeys(secrets.Redact(text))
		found = found || clean != text
		return clean
	}
	err := db.Write(func(s Store) error {
		tables, err := s.tables("scopes")
		for _, t := range tables {
			for _, column := range t.texts {
				err = cmp.Or(err, s.sweepColumn(t, column, `?1 = ''`, redact))
			}
		}
		return err
	})
	if err == nil && found {
		err = cmp.Or(db.Rebuild(), db.Exec(`VACUUM`))
	}
	return cmp.Or(err, db.Close())
}

// AnyText reports whether a message or a tool's call or result, in the bytes of a Snapshot, passes a test.
func AnyText(snapshot []byte, test func(string) bool) (found bool, err error) {
	if len(snapshot) < headerSize {
		return false, ErrDamaged
	}
	snapshot[18], snapshot[19] = 1, 1 // a database in memory has no log
	db := connect("/snapshot", "mode=memory")
	defer func() { _ = db.Close() }()
	conn, err := db.pool.Conn(context.Background())
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close() }()
	if err := conn.Raw(func(raw any) error { return raw.(*sqlite3.SQLiteConn).Deserialize(snapshot, "") }); err != nil {
		return false, err
	}
	rows, err := conn.QueryContext(context.Background(), `SELECT text || char(10) || material FROM messages UNION ALL SELECT arguments || char(10) || result FROM tool_calls`)
	if err != nil {
		return false, err
	}
	for text := ""; !found && err == nil && rows.Next(); found = test(text) {
		err = rows.Scan(&text)
	}
	return found, cmp.Or(err, rows.Err(), rows.Close())
}
