package data

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/mattn/go-sqlite3"
	"golang.org/x/sys/unix"
)

// Database is the name of the database in the data folder.
const Database = "sessions.db"

// InUse is the flag that is up while any process has the database open.
const InUse = "in use"

// ErrNotFound reports that something named by the user does not exist.
var ErrNotFound = errors.New("not found")

// DB is the folder's database. Its methods take no context: each is a short
// local operation, and a write that has begun should finish.
type DB struct {
	Store
	Home Home
	pool *sql.DB
	// writer queues this process's transactions, which SQLite would make sleep and retry.
	writer *sync.Mutex
	leave  func() // lowers InUse
}

// Store runs queries, inside a transaction or outside one.
type Store struct {
	path   string // of the database, for errors
	scope  Scope
	sequel *sequel // nil outside a transaction
	// sketches are the pages that the last searches by meaning read.
	sketches *sync.Map
	q        interface {
		Exec(query string, args ...any) (sql.Result, error)
		Query(query string, args ...any) (*sql.Rows, error)
	}
}

// Open opens the data folder, creating or upgrading it as needed. A folder that
// cannot be written opens for reading, and each write then says what is wrong.
func Open(home Home) (*DB, error) { return open(home, formats()) }

// OpenToRead is Open, except that it works on a full disk too, where SQLite cannot make its index of the log.
func OpenToRead(home Home) (*DB, error) {
	db, err := Open(home)
	if errors.Is(err, unix.ENOSPC) && exists(home.Path(Database+"-shm")) {
		return open(home, formats(), "&mode=ro&readonly_shm=1")
	}
	return db, err
}

func open(home Home, steps []fs.FS, moreOptions ...string) (*DB, error) {
	leave, err := home.Raise(InUse)
	if leave == nil && err == nil {
		return nil, Conflictf("%s is being restored or repaired; try again when that is done", home)
	}
	// The marker tells a database that has lost its contents from one that is yet to be made.
	marker := home.Path("run", "begun")
	begun := exists(marker)
	if begun && !exists(home.Path(Database)) { // it was moved aside, for a new history
		begun = os.Remove(marker) != nil
	}
	options, err := prepareFile(home, begun)
	db := connect(home.Path(Database), options+strings.Join(moreOptions, ""))
	if db.Home, db.leave = home, leave; err == nil {
		err = db.migrate(steps, begun)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if !begun {
		_ = createEmpty(marker) // a read-only folder goes without
	}
	return db, nil
}

// connect touches no file before the first statement.
func connect(path, options string) *DB {
	pool := sql.OpenDB(connector((&url.URL{Scheme: "file", Path: path, RawQuery: options}).String()))
	pool.SetMaxOpenConns(4)
	pool.SetMaxIdleConns(4)
	return newDB(pool, path)
}

func newDB(pool *sql.DB, path string) *DB {
	return &DB{Store: Store{q: pool, path: path, sketches: new(sync.Map)}, pool: pool, writer: new(sync.Mutex)}
}

// connector opens connections to the database at a URL.
type connector string

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.Driver().Open(string(c)) }

func (connector) Driver() driver.Driver {
	return &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		// A short log is soon written over in place, which syncs faster than appending does.
		// On macOS a plain fsync leaves a commit in the drive's cache. Elsewhere fullfsync means nothing.
		_, err := conn.Exec(`PRAGMA wal_autocheckpoint = 200; PRAGMA journal_size_limit = 1048576; PRAGMA fullfsync = ON`, nil)
		return err
	}}
}

// prepareFile makes the database file, privately, and returns the options to open it with.
func prepareFile(home Home, begun bool) (string, error) {
	const options = "_busy_timeout=30000&_synchronous=FULL&_foreign_keys=on&_stmt_cache_size=128&_mutex=no"
	path := home.Path(Database)
	switch info, err := os.Stat(path); {
	case err != nil:
		if err := cmp.Or(os.MkdirAll(string(home), 0o700), createEmpty(path)); err != nil {
			return "", Unwritable(string(home), err)
		}
	case begun && info.Size() == 0: // SQLite would take it for a new one, and delete its log
		return "", damaged(path, errors.New("it is empty"))
	case exists(path+"-shm") && !exists(path+"-wal") && exists(path+"-shm"): // SQLite makes -shm last, and deletes it first
		return "", damaged(path, errors.New(Database+"-wal, which held its latest changes, is missing; put that back if you can"))
	}
	if unix.Access(string(home), unix.W_OK) == nil {
		return options, nil
	}
	if exists(path + "-wal") {
		return options + "&mode=ro", nil
	}
	return options + "&immutable=1", nil // reading in WAL mode would have to create files
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func createEmpty(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// Close closes the database.
func (db *DB) Close() error {
	if db.leave != nil {
		defer db.leave()
	}
	return db.pool.Close()
}

// Write runs change in one transaction, which is on disk when Write returns.
func (db *DB) Write(change func(Store) error) error {
	db.writer.Lock()
	defer db.writer.Unlock()
	conn, err := db.pool.Conn(context.Background())
	if err != nil {
		return db.explain(err)
	}
	var then sequel
	if err = (transaction{conn, &then}).run(change, Store{path: db.path, scope: db.scope, sequel: &then, sketches: db.sketches}); err == nil {
		then.run(db.Home)
	}
	return err
}
