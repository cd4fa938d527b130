package data

import (
	"errors"
	"time"
)

// Keep stores a value of a channel's own, for at least as long as life. Nil forgets it.
// One that holds a reply must name its "turn" at the top, so that it is erased with that.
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
	return s.Row([]any{JSON(value)}, `SELECT value FROM kept WHERE channel = ? AND key = ?`, channel, key)
}

// Rewind records that the database has just been put back to an earlier state. What arrived until now may have
// been answered already, so mail is read from its next start on, and other channels from Rewound.
func (s Store) Rewind(now time.Time) error {
	return errors.Join(s.Exec(`DELETE FROM mailboxes`), s.Keep("", "rewound", now, now, 365*24*time.Hour))
}

// Rewound returns the time of the last Rewind, or else the start of 1970.
func (s Store) Rewound() time.Time {
	at := time.Unix(0, 0)
	_, _ = s.Kept("", "rewound", &at) // the caller's own query reports a fault
	return at
}
