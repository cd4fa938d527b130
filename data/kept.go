package data

import (
	"errors"
	"time"
)

// Keep stores a value of a channel's own, for at least as long as life. Nil forgets it.
func (s Store) Keep(channel, key string, value any, now time.Time, life time.Duration) error {
	if value == nil {
		return s.Exec(`DELETE FROM kept WHERE channel = ? AND key = ?`, channel, key)
	}
	return errors.Join(
		s.Exec(`DELETE FROM kept WHERE expires < ?`, now.UnixMilli()),
		s.Exec(`INSERT OR REPLACE INTO kept VALUES (?, ?, ?, ?)`, channel, key, JSON(value), now.Add(life).UnixMilli()))
}

// Kept reads what Keep stored.
func (s Store) Kept(channel, key string, value any) (found bool, err error) {
	rows, err := All(s, func(*struct{}) []any { return []any{JSON(value)} }, `SELECT value FROM kept WHERE channel = ? AND key = ?`, channel, key)
	return len(rows) > 0, err
}
