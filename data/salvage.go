package data

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// The layout of an SQLite file.
const (
	headerSize = 100
	pageSize   = 4096
	pageCount  = 28 // the offset of the number of pages; with 0 there, the file's size counts
)

// Salvaged is what could be read of a damaged database.
type Salvaged struct {
	Messages, Turns, Schedules int
	// Torn names the tables that have lost rows.
	Torn []string
}

// Salvage makes a database in an empty folder, with every row that can be read of another's. It only reads that one.
func Salvage(from, to Home) (got Salvaged, err error) {
	wreck, version, err := openWreck(from, to.Path("run", "wreck"))
	if err != nil {
		return got, err
	}
	defer func() { _ = wreck.Close() }()
	if err := cmp.Or(TooNew(string(from), version, Format()), Unwritable(string(to), createEmpty(to.Path(Database)))); err != nil {
		return got, err
	}
	fresh := connect(to.Path(Database), "_journal_mode=WAL")
	err = cmp.Or(fresh.upgrade(formats()[:cmp.Or(max(version, 0), Format())], 0), fresh.Write(func(s Store) (err error) {
		got.Torn, err = s.copyTables(wreck.Store)
		return cmp.Or(err, s.settle())
	}), fresh.Close())
	if err != nil {
		return got, err
	}
	db, err := Open(to)
	if err != nil {
		return got, err
	}
	_, err = db.Row([]any{&got.Messages, &got.Turns, &got.Schedules},
		`SELECT (SELECT count(*) FROM messages), (SELECT count(*) FROM turns), (SELECT count(*) FROM schedules)`)
	return got, cmp.Or(err, db.Rebuild(), db.Close())
}

// openWreck opens a copy of a damaged database. Where its list of tables cannot be read, it lends
// it the header of a new database, and then the first page, as that is and as Purge would leave it.
func openWreck(from Home, folder string) (wreck *DB, version int, err error) {
	spare := connect(Home(folder).Path("new"), "")
	err = cmp.Or(Unwritable(folder, os.MkdirAll(folder, 0o700)), spare.upgrade(formats(), 0), spare.Snapshot(spare.path+"-purged"), spare.Close())
	plain, plainErr := os.ReadFile(spare.path)
	purged, purgedErr := os.ReadFile(spare.path + "-purged")
	if err := cmp.Or(err, plainErr, purgedErr); err != nil {
		return nil, 0, err
	}
	path := Home(folder).Path(Database)
	for _, graft := range [][]byte{nil, plain[:headerSize], plain[:pageSize], purged[:pageSize]} {
		if wreck != nil {
			_ = wreck.Close() // it is a copy
		}
		if err := cmp.Or(copyOver(from.Path(Database+"-wal"), path+"-wal"), copyOver(from.Path(Database), path), patch(path, graft)); err != nil {
			return nil, 0, Unwritable(path, err)
		}
		wreck = connect(path, "_writable_schema=on") // which makes SQLite bear with a file that is cut short
		if found, _ := One[bool](wreck.Store, `SELECT 1 FROM sqlite_schema WHERE name = 'messages'`); found {
			version, _ = One[int](wreck.Store, `PRAGMA user_version`)
			break
		}
	}
	return wreck, version, nil
}

// copyOver takes a missing file for an empty one.
func copyOver(from, to string) error {
	out, err := os.OpenFile(to, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	in, err := os.Open(from)
	if err == nil {
		defer in.Close()
		_, err = io.Copy(out, in)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return cmp.Or(err, out.Close())
}

func patch(path string, start []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(start)
	_, countErr := file.WriteAt(binary.BigEndian.AppendUint32(nil, 0), pageCount)
	return cmp.Or(err, countErr, file.Close())
}

// copyTables leaves out what is derived, vectors included, and returns the tables that could not be read whole.
func (s Store) copyTables(wreck Store) (torn []string, err error) {
	tables, err := s.tables(slices.Concat(derivedTables, []string{"vectors", "sketches", "spaces", "embeddings"})...)
	for _, t := range tables {
		columns := slices.Concat(t.texts, t.others)
		insert := fmt.Sprintf(`INSERT OR IGNORE INTO %q ("%s") VALUES (?%s)`, t.name, strings.Join(columns, `", "`), strings.Repeat(", ?", len(columns)-1))
		whole := wreck.eachReadable(t, columns, func(row []any) {
			if failure := s.Exec(insert, row...); errors.Is(failure, ErrUnwritable) { // any other says that the row is garbage
				err = failure
			}
		})
		if !whole {
			torn = append(torn, t.name)
		}
	}
	// So that no id is given out twice.
	last, _ := All(wreck, func(r *[2]any) []any { return []any{&r[0], &r[1]} }, `SELECT name, seq FROM sqlite_sequence WHERE typeof(seq) = 'integer'`)
	for _, r := range last {
		err = cmp.Or(err, s.Exec(`DELETE FROM sqlite_sequence WHERE name = ?`, r[0]), s.Exec(`INSERT INTO sqlite_sequence VALUES (?, ?)`, r[0], r[1]))
	}
	return torn, err
}

// eachReadable visits a table's rows, some perhaps twice, and reports whether it met no damage.
// Past a bad page it tries the following ids, in growing steps. A table without ids is read from both ends.
func (s Store) eachReadable(t table, columns []string, visit func(row []any)) (whole bool) {
	var last int64
	scan := func(id, rest string, args ...any) bool {
		rows, err := s.q.Query(fmt.Sprintf("SELECT %s, `%s` FROM %q %s", id, strings.Join(columns, "`, `"), t.name, rest), args...)
		if err != nil {
			return false
		}
		row, fields := make([]any, len(columns)), []any{&last}
		for i := range row {
			fields = append(fields, &row[i])
		}
		for rows.Next() && rows.Scan(fields...) == nil {
			visit(row)
		}
		return cmp.Or(rows.Err(), rows.Close()) == nil
	}
	if s.Exec(fmt.Sprintf(`SELECT rowid FROM %q WHERE false`, t.name)) != nil {
		whole = scan("0", "ORDER BY `"+t.key+"`")
		if !whole {
			scan("0", "ORDER BY `"+t.key+"` DESC")
		}
		return whole
	}
	for from := int64(0); from < 1<<40; from = max(from, last) + 1 + max(from-last, 0)/64 {
		if scan("rowid", `WHERE rowid >= ? ORDER BY rowid`, from) {
			return from == 0
		}
	}
	return false
}

// settle makes the rows that are left agree with each other.
func (s Store) settle() error {
	err := s.Exec(`DELETE FROM messages WHERE typeof(time) <> 'integer' OR typeof(traits) <> 'integer' OR typeof(scope) <> 'text';
		INSERT OR IGNORE INTO sessions (id, scope, facade, updated) SELECT session, scope, 'cli', max(time) FROM messages GROUP BY session;
		DELETE FROM sessions WHERE id NOT IN (SELECT session FROM messages);
		DELETE FROM turns WHERE request NOT IN (SELECT id FROM messages);
		UPDATE turns SET reply = NULL WHERE reply NOT IN (SELECT id FROM messages);
		UPDATE messages SET turn = NULL WHERE turn NOT IN (SELECT id FROM turns);
		DELETE FROM requests WHERE turn NOT IN (SELECT id FROM turns)`)
	orphans, listErr := Column[string](s, `SELECT format('DELETE FROM "%w" WHERE rowid = %d', "table", rowid) FROM pragma_foreign_key_check WHERE rowid IS NOT NULL`)
	for _, statement := range orphans {
		err = cmp.Or(err, s.Exec(statement))
	}
	return cmp.Or(err, listErr)
}
