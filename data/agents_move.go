package data

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
)

// ofAgent selects the rows of everyone's scope with the agent whose escaped name is ?1.
const ofAgent = `scope GLOB '*/' || ?1`

// MoveAgent gives all that is stored of one agent to another name. Whatever that name had is put out of reach.
func (s Store) MoveAgent(from, to string) error {
	tables, err := s.tables("")
	tables = slices.DeleteFunc(tables, func(t table) bool { return !t.has("scope") })
	stored := slices.ContainsFunc(tables, func(t table) bool {
		found, findErr := One[bool](s, fmt.Sprintf(`SELECT true FROM %s WHERE %s LIMIT 1`, t.name, ofAgent), escape(from))
		err = errors.Join(err, findErr)
		return found
	})
	if !stored || err != nil {
		return err
	}
	return errors.Join(s.Exec(`PRAGMA defer_foreign_keys = ON`), s.rescope(tables, to, to+"@"+rand.Text()), s.rescope(tables, from, to))
}

func (s Store) rescope(tables []table, from, to string) (err error) {
	for _, t := range tables {
		set, args := `scope = substr(scope, 1, instr(scope, '/')) || ?2`, []any{escape(from), escape(to)}
		column := "session" // whose name holds its agent
		if t.name == "sessions" {
			column = "id"
		}
		if t.has(column) {
			set += fmt.Sprintf(`, %s = ?4 || substr(%[1]s, length(?3) + 1)`, column)
			args = append(args, agentMark+from+":", agentMark+to+":")
		}
		err = errors.Join(err, s.Exec(fmt.Sprintf(`UPDATE %s SET %s WHERE %s`, t.name, set, ofAgent), args...))
	}
	return err
}
