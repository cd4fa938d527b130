package data

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"

	"github.com/mattn/go-sqlite3"
)

// Transient opens an empty database that lives in this process's memory, and ends with
// Close. Only the owner's rules for tools show through from the disk, and cannot be changed.
func (db *DB) Transient() (*DB, error) {
	pool := sql.OpenDB(transient{
		name: "file:" + rand.Text() + "?mode=memory&cache=shared&_foreign_keys=on",
		disk: (&url.URL{Scheme: "file", Path: db.path, RawQuery: "mode=ro&cache=private"}).String(),
	})
	memory := newDB(pool, db.path)
	memory.Home, memory.scope = db.Home, db.scope
	if err := memory.upgrade(formats(), 0); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return memory, nil
}

type transient struct{ name, disk string }

func (t transient) Connect(context.Context) (driver.Conn, error) { return t.Driver().Open(t.name) }

func (t transient) Driver() driver.Driver {
	return &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		// The connections share one cache, in which a reader would otherwise fail while another writes.
		_, err := conn.Exec(`PRAGMA read_uncommitted = on; PRAGMA temp_store = memory; ATTACH ? AS disk;
			CREATE TEMP VIEW rules AS SELECT * FROM disk.rules`, []driver.Value{t.disk})
		return err
	}}
}
