package data

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/mattn/go-sqlite3"
)

// The faults of storage. Their errors name the file and the next step.
var (
	ErrUnwritable = errors.New("cannot write")
	ErrDamaged    = errors.New("is damaged")
)

// Unwritable adds the next step to a failed write. It returns nil for nil.
func Unwritable(path string, err error) error {
	if err == nil || errors.Is(err, ErrUnwritable) {
		return err
	}
	step := "check its permissions, or set HONE_HOME to a folder that you can write"
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		step = "free some disk space"
	case errors.Is(err, syscall.EFBIG):
		step = "raise the limit on file size (ulimit -f), or use a disk that takes larger files"
	case errors.Is(err, syscall.EIO):
		step = "check the disk"
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	} else if inner, ok := errors.AsType[*os.LinkError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("%w %s: %w; %s", ErrUnwritable, path, err, step)
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s %w (%w). Skills and memory are not in it. Run `hone doctor --repair` to keep all that can be read, or `hone restore FILE`", path, ErrDamaged, cause)
}

// explain words an error of SQLite's for a person, and ends the transaction if storage is at fault.
func (s Store) explain(err error) error {
	failure, raw := err.(sqlite3.Error) //nolint:errorlint // a wrapped one has been explained
	if !raw {
		return err
	}
	switch failure.Code {
	case sqlite3.ErrCorrupt, sqlite3.ErrNotADB:
		err = damaged(s.path, err)
	case sqlite3.ErrFull:
		err = Unwritable(s.path, syscall.ENOSPC)
	case sqlite3.ErrIoErr:
		err = Unwritable(s.path, cmp.Or(failure.SystemErrno, syscall.EIO))
	case sqlite3.ErrReadonly, sqlite3.ErrCantOpen, sqlite3.ErrPerm:
		err = Unwritable(s.path, err)
	default:
		return fmt.Errorf("%s: %w", s.path, err)
	}
	if s.sequel != nil {
		s.sequel.fault = err
	}
	return err
}
