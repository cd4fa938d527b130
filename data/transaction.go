package data

import (
	"cmp"
	"context"
	"database/sql"
)

// transaction runs statements on one connection. A sql.Tx would start a goroutine for
// itself and another for each query, and waking a thread costs more than most queries do.
type transaction struct {
	conn *sql.Conn
	then *sequel
}

// SQLite may roll back by itself after a fault. Each further statement would then be committed alone, so none is run.

func (t transaction) Exec(query string, args ...any) (sql.Result, error) {
	if t.then.fault != nil {
		return nil, t.then.fault
	}
	return t.conn.ExecContext(context.Background(), query, args...)
}

func (t transaction) Query(query string, args ...any) (*sql.Rows, error) {
	if t.then.fault != nil {
		return nil, t.then.fault
	}
	return t.conn.QueryContext(context.Background(), query, args...)
}

// run gives the connection back with no transaction open, even after a panic.
func (t transaction) run(change func(Store) error, s Store) error {
	s.q = t
	committed := false
	defer func() {
		if !committed {
			_, _ = t.conn.ExecContext(context.Background(), `ROLLBACK`) // SQLite has already rolled back after some errors
		}
		_ = t.conn.Close() // it fails only when it is closed already
	}()
	err := s.Exec(`BEGIN IMMEDIATE`)
	if err == nil {
		err = change(s)
	}
	if err == nil {
		err = s.Exec(`COMMIT`)
	}
	committed = err == nil
	return cmp.Or(t.then.fault, err)
}
