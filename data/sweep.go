package data

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// table is one of the database's own tables, as far as erasing must know it.
type table struct {
	name, key     string
	texts, others []string // its columns
}

func (t table) has(column string) bool {
	return slices.Contains(slices.Concat(t.texts, t.others), column)
}

// outbound names the column whose JSON may be a message for a channel, if the table has one.
func (t table) outbound() string {
	return map[string]string{"tasks": "payload", "kept": "value"}[t.name]
}

// turnIn is the SQL for the turn that such a message ends.
func turnIn(column string) string {
	return fmt.Sprintf(`iif(json_valid(%s), %[1]s ->> '$.turn', NULL)`, column)
}

// tables reads the schema, so that a table that is added later is erased from without anyone having to think of it.
func (s Store) tables(except ...string) (tables []table, err error) {
	type column struct {
		table, name, kind string
		key               bool
	}
	columns, err := All(s, func(c *column) []any { return []any{&c.table, &c.name, &c.kind, &c.key} },
		`SELECT t.name, c.name, c.type, c.pk = 1 FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND t.name NOT IN (SELECT value FROM json_each(?)) ORDER BY t.name`, JSON(except))
	for _, c := range columns {
		if len(tables) == 0 || tables[len(tables)-1].name != c.table {
			tables = append(tables, table{name: c.table, key: "rowid"})
		}
		t := &tables[len(tables)-1]
		if c.key {
			t.key = c.name
		}
		if c.kind == "TEXT" && !c.key {
			t.texts = append(t.texts, c.name)
		} else {
			t.others = append(t.others, c.name)
		}
	}
	return tables, err
}

// Sweep passes every text that the scope's turns have left in any table through erase, inside JSON
// too. It leaves the messages, what mirrors the files, what the owner has set up, and the single
// words that name a state, a channel or the like.
func (s Store) Sweep(erase func(string) string) error {
	tables, err := s.tables("messages", "facts", "memory_files", "memory_changes", "skill_index", "rules", "schedules", "accounts", "posts")
	for _, t := range tables {
		rows := `?1 = ''`
		switch {
		case t.has("scope"):
			rows = `scope = ?1`
		case t.outbound() != "": // a reply that waits to be sent is its turn's
			rows = `coalesce((SELECT scope FROM turns WHERE id = ` + turnIn(t.outbound()) + `), '') = ?1`
		case t.has("turn"):
			rows = `coalesce((SELECT scope FROM turns WHERE id = turn), '') = ?1`
		}
		for _, column := range t.texts {
			if !slices.Contains([]string{"session", "scope", "line", "space", "model", "kind", "key"}, column) {
				err = errors.Join(err, s.sweepColumn(t, column, rows, erase))
			}
		}
	}
	return err
}

func (s Store) sweepColumn(t table, column, where string, erase func(string) string) error {
	prose := slices.Contains([]string{"text", "material", "title", "gist", "label", "heads", "reason", "summary", "result", "error", "prompt"}, column)
	inField := func(field, text string) string {
		// "I use Telegram" is forgotten, and the reply must still go there.
		if column == t.outbound() && field != "text" && !strings.Contains(text, " ") && isASCII(text) {
			return text
		}
		return erase(text)
	}
	rows, err := s.q.Query(fmt.Sprintf(`SELECT %q, %q FROM %q WHERE %[2]q <> '' AND %[4]s`, t.key, column, t.name, where), s.scope)
	if err != nil {
		return s.explain(err)
	}
	var updates [][]any
	for rows.Next() {
		var key any
		var text string
		if err := rows.Scan(&key, &text); err != nil {
			return errors.Join(err, rows.Close())
		}
		if erased := eraseIn("", text, inField); erased != text && (prose || strings.ContainsAny(text, " \n{[") || !isASCII(text)) {
			updates = append(updates, []any{erased, key, text})
		}
	}
	err = s.explain(rows.Err())
	for _, update := range updates {
		err = errors.Join(err, s.Exec(fmt.Sprintf(`UPDATE %q SET %q = ? WHERE %q = ? AND %[2]q = ?`, t.name, column, t.key), update...))
	}
	return err
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 127 })
}

// eraseIn keeps JSON valid, by erasing in its strings. erase is told the field that holds each.
func eraseIn(field, text string, erase func(field, text string) string) string {
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.UseNumber(); !strings.ContainsAny(text[:min(len(text), 1)], `{["`) || !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
		return erase(field, text)
	}
	changed := false
	var walk func(string, any) any
	walk = func(field string, value any) any {
		switch v := value.(type) {
		case string:
			if _, err := time.Parse(time.RFC3339, v); err != nil {
				erased := eraseIn(field, v, erase)
				changed = changed || erased != v
				return erased
			}
		case []any:
			for i := range v {
				v[i] = walk(field, v[i])
			}
		case map[string]any:
			for key := range v {
				v[key] = walk(key, v[key])
			}
		}
		return value
	}
	if value = walk(field, value); !changed {
		return text
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return string(encoded)
}

// ErrLingers reports that erased words are out of every table, and not yet out of the file.
var ErrLingers = errors.New("the words are erased, but their bytes may linger in sessions.db")

// Purge takes what was deleted out of the bytes on disk: the segments of the full-text
// indexes, the free pages and the log. It rewrites the database, so its cost grows with that.
func (db *DB) Purge() error {
	err := errors.Join(db.Home.noteErasure(), db.Write(Store.ScrubIndexes))
	db.writer.Lock()
	defer db.writer.Unlock()
	if err == nil {
		err = db.Exec(`VACUUM`)
	}
	if err == nil {
		var busy, frames, moved int
		_, err = db.Row([]any{&busy, &frames, &moved}, `PRAGMA wal_checkpoint(TRUNCATE)`)
		if busy != 0 {
			err = errors.New("another program is reading it")
		}
	}
	if err != nil {
		return fmt.Errorf("%w (%w); the next forgetting clears them", ErrLingers, err)
	}
	return nil
}

// LastErasure changes whenever any process has erased words, so that another can drop what it holds of them in memory.
func (h Home) LastErasure() string {
	mark, _ := os.ReadFile(h.Path("run", "erased")) // there is none before the first
	return string(mark)
}

func (h Home) noteErasure() error { return WriteFile(h.Path("run", "erased"), []byte(rand.Text())) }
