package tasks

import (
	"errors"
	"time"
)

// verdict is a failure that says what to do next.
type verdict struct {
	error
	wait  time.Duration
	final bool
}

func (v verdict) Unwrap() error { return v.error }

// RetryAfter marks a failure after which the service has named a wait, such as a
// 429. The task is tried again after exactly that long, and no attempt is counted.
func RetryAfter(wait time.Duration, err error) error {
	return verdict{error: err, wait: max(wait, time.Millisecond)}
}

// Permanent marks a failure that trying again cannot mend. The task gives up at once.
func Permanent(err error) error { return verdict{error: err, final: true} }

// IsPermanent reports whether a failure was marked by Permanent.
func IsPermanent(err error) bool {
	v, _ := errors.AsType[verdict](err)
	return v.final
}

// WaitOf returns the wait that RetryAfter gave a failure, or 0.
func WaitOf(err error) time.Duration {
	v, _ := errors.AsType[verdict](err)
	return v.wait
}
