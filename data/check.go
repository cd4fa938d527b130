package data

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrStaleIndex reports a search index that no longer agrees with its source. Rebuild mends it.
var ErrStaleIndex = errors.New("a search index is out of step")

// derivedTables hold nothing that the files and the transcript cannot give again.
var derivedTables = []string{
	"messages_index", "facts_index", "messages_keys", "facts_keys", "scopes", "facts", "memory_files", "skill_index",
}

// Check reads the whole database, and tests that it can be written. Its error is ErrDamaged,
// ErrUnwritable or, if no more than that is wrong, ErrStaleIndex.
func (db *DB) Check() error {
	absent, err := db.absent()
	if err != nil {
		return err
	}
	verdicts, err := Column[string](db.Store, `PRAGMA integrity_check(20)`)
	var stale error
	for _, part := range absent {
		if !part.derived() {
			return damaged(db.path, fmt.Errorf("the table %s is missing", part.name))
		}
		stale = fmt.Errorf("%w: %s is missing", ErrStaleIndex, part.name)
	}
	for _, verdict := range verdicts {
		if strings.Contains(verdict, "FTS4") {
			stale = fmt.Errorf("%w: %s", ErrStaleIndex, verdict)
		} else if verdict != "ok" {
			first, _, _ := strings.Cut(strings.TrimPrefix(verdict, "*** in database main ***\n"), "\n")
			return damaged(db.path, errors.New(first))
		}
	}
	if err != nil && stale == nil {
		return err
	}
	orphan, err := One[string](db.Store, `SELECT 'a row of ' || "table" || ' belongs to none in ' || parent FROM pragma_foreign_key_check
		UNION ALL SELECT 'turn ' || id || ' has lost its message' FROM turns WHERE request NOT IN (SELECT id FROM messages) LIMIT 1`)
	if orphan != "" {
		return damaged(db.path, errors.New(orphan))
	}
	if err == nil && stale == nil {
		stale = cmp.Or(MessageIndex.check(db.Store), FactIndex.check(db.Store))
	}
	return cmp.Or(err, db.Write(func(s Store) error {
		return s.Exec(`REPLACE INTO embedding_outages VALUES ('', 0); DELETE FROM embedding_outages WHERE model = ''`)
	}), stale)
}

// check compares an index with its table, and the facts with what their files gave.
func (x Index) check(s Store) error {
	expected := map[Index]string{MessageIndex: `SELECT count(*) FROM messages`, FactIndex: `SELECT total(length(passages)) / 16 FROM memory_files`}[x]
	agrees, err := One[bool](s, x.sql(`SELECT min(n) = max(n) FROM (SELECT count(*) AS n FROM @ UNION ALL SELECT count(*) FROM @_index_content
		UNION ALL SELECT total(@) FROM scopes UNION ALL `+expected+` UNION ALL SELECT count(*) FROM @ r JOIN scopes s USING (scope)
		JOIN @_index_content x ON x.docid = r.slot AND x.c1id = r.id AND x.langid = s.id)`))
	if err != nil {
		return err
	}
	// SQLite's own check reads an index from end to end, and not by way of its tree as a search does.
	missed, err := One[bool](s, x.sql(`SELECT 1 FROM (SELECT docid, langid, substr(c0keys, 1, instr(c0keys || ' ', ' ') - 1) AS key FROM @_index_content
		WHERE c0keys <> '' ORDER BY random() LIMIT 20) c WHERE NOT EXISTS (SELECT 1 FROM @_index WHERE keys MATCH c.key AND scope = c.langid AND docid = c.docid)`))
	if !agrees || missed || err != nil {
		return fmt.Errorf("%w with the %s", ErrStaleIndex, x)
	}
	return nil
}

// schemaPart is a table, index or trigger.
type schemaPart struct{ kind, name, table, sql string }

func (p schemaPart) derived() bool {
	return p.kind != "table" || slices.Contains(derivedTables, p.name) || p.shadow()
}

// shadow reports whether FTS4 makes the table by itself.
func (p schemaPart) shadow() bool { return p.kind == "table" && strings.Contains(p.name, "_index_") }

func (s Store) schema() ([]schemaPart, error) {
	return All(s, func(p *schemaPart) []any { return []any{&p.kind, &p.name, &p.table, &p.sql} },
		`SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY rowid`)
}

// newSchema returns the parts of a new database, in the order of their making.
func newSchema() ([]schemaPart, error) {
	fresh := connect("/new", "mode=memory")
	defer func() { _ = fresh.Close() }()
	if err := fresh.upgrade(formats(), 0); err != nil {
		return nil, err
	}
	return fresh.schema()
}

// absent returns the parts that a new database has and this one lacks.
func (s Store) absent() ([]schemaPart, error) {
	want, err := newSchema()
	have, haveErr := s.schema()
	return slices.DeleteFunc(want, func(w schemaPart) bool {
		return slices.ContainsFunc(have, func(h schemaPart) bool { return h.name == w.name })
	}), cmp.Or(err, haveErr)
}

// Rebuild indexes the transcript anew, and empties the indexes of the files, which the next look at those fills.
func (db *DB) Rebuild() error {
	return db.Write(func(s Store) error {
		var err error
		for _, name := range derivedTables {
			err = cmp.Or(err, s.Exec(`DROP TABLE IF EXISTS `+name))
		}
		absent, absentErr := s.absent()
		for _, part := range slices.DeleteFunc(absent, schemaPart.shadow) {
			err = cmp.Or(err, s.Exec(part.sql))
		}
		// The facts get new ids, so their vectors are made again.
		err = cmp.Or(err, absentErr, s.Exec(`DELETE FROM vectors WHERE kind = 'facts'; DELETE FROM sketches WHERE kind = 'facts'; UPDATE spaces SET facts = 0`))
		scopes, scopesErr := Column[Scope](s, `SELECT DISTINCT scope FROM messages`)
		for _, scope := range scopes {
			err = cmp.Or(err, s.For(scope).indexMessages())
		}
		return cmp.Or(err, scopesErr)
	})
}

func (s Store) indexMessages() (err error) {
	var page []Entry
	readErr := s.EachMessage(func(m Message) {
		if page = append(page, Entry{m.ID, m.Slot, m.keys()}); len(page) == 5000 {
			err, page = cmp.Or(err, MessageIndex.Add(s, page...)), nil
		}
	})
	return cmp.Or(readErr, err, MessageIndex.Add(s, page...))
}

// PassTurn keeps the numbers up to a turn's from being given out, and reports whether any still could be.
func (s Store) PassTurn(turn int64) (behind bool, err error) {
	if behind, err = One[bool](s, `SELECT coalesce(max(seq), 0) < ? FROM sqlite_sequence WHERE name = 'turns'`, turn); !behind {
		return false, err
	}
	return true, s.Exec(`DELETE FROM sqlite_sequence WHERE name = 'turns'; INSERT INTO sqlite_sequence VALUES ('turns', ?)`, turn)
}
