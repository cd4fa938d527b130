package data

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Exec runs a statement.
func (s Store) Exec(query string, args ...any) error {
	_, err := s.q.Exec(query, args...)
	return s.explain(err)
}

// Insert runs an INSERT and returns the new row's id, or 0 if it added none.
func (s Store) Insert(query string, args ...any) (int64, error) {
	result, err := s.q.Exec(query, args...)
	if err != nil {
		return 0, s.explain(err)
	}
	if added, err := result.RowsAffected(); added == 0 {
		return 0, err
	}
	return result.LastInsertId()
}

// All returns every row of a query; fields says where each column goes.
func All[T any](s Store, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := s.q.Query(query, args...)
	if err != nil {
		return nil, s.explain(err)
	}
	found := []T{}
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, errors.Join(err, rows.Close())
		}
		found = append(found, row)
	}
	return found, s.explain(rows.Err())
}

// Column returns every row of a query with one column.
func Column[T any](s Store, query string, args ...any) ([]T, error) {
	return All(s, func(v *T) []any { return []any{v} }, query, args...)
}

// One returns a query's first value, or the zero value if it has no rows.
func One[T any](s Store, query string, args ...any) (T, error) {
	return first(Column[T](s, query, args...))
}

// Row reads a query of at most one row into fields, which it leaves alone if there is none.
func (s Store) Row(fields []any, query string, args ...any) (found bool, err error) {
	rows, err := All(s, func(*struct{}) []any { return fields }, query, args...)
	return len(rows) > 0, err
}

// first is the first of some rows, or the zero value.
func first[T any](rows []T, err error) (T, error) {
	if len(rows) == 0 {
		var zero T
		return zero, err
	}
	return rows[0], nil
}

// Millis reads a column of Unix milliseconds into t.
func Millis(t *time.Time) any { return millis{t} }

type millis struct{ t *time.Time }

func (m millis) Scan(value any) error {
	ms, ok := value.(int64)
	if !ok {
		return fmt.Errorf("%v is not a time", value)
	}
	*m.t = time.UnixMilli(ms).UTC()
	return nil
}

// JSON stores a value in a text column, or reads one through a pointer.
func JSON(v any) any { return jsonColumn{v} }

type jsonColumn struct{ v any }

func (j jsonColumn) Value() (driver.Value, error) {
	text, err := json.Marshal(j.v)
	return string(text), err
}

func (j jsonColumn) Scan(value any) error {
	if text, _ := value.(string); text != "" {
		return json.Unmarshal([]byte(text), j.v)
	}
	return nil
}
