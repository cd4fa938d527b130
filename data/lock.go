package data

import (
	"context"
	"errors"
	"hash/fnv"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A lock is one byte of the empty file run/locks, chosen by hashing its name, and
// held through an open file description. So it excludes goroutines and processes
// alike, the kernel frees it when its holder dies, and any number of names costs
// no file. (Making a file for each took a quarter of a turn's time.)

// Lock waits for the named lock.
func (h Home) Lock(ctx context.Context, name string) (unlock func(), err error) {
	for wait := time.Millisecond; ; wait = min(2*wait, 50*time.Millisecond) {
		unlock, err := h.TryLock(name)
		if unlock != nil || err != nil {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
	}
}

// Locked runs work while it holds the named lock.
func (h Home) Locked(ctx context.Context, name string, work func() error) error {
	unlock, err := h.Lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

// TryLock takes the named lock if it is free; unlock is nil when it is not.
func (h Home) TryLock(name string) (unlock func(), err error) { return h.take(name, unix.F_WRLCK) }

// Raise holds up the named flag, which any number of holders may do at once.
func (h Home) Raise(name string) (lower func(), err error) { return h.take(name, unix.F_RDLCK) }

// Held reports whether anyone holds the named lock or flag.
func (h Home) Held(name string) bool {
	file, err := os.Open(h.Path("run", "locks"))
	if err != nil {
		return false
	}
	defer file.Close()
	lock := region(name, unix.F_WRLCK)
	return unix.FcntlFlock(file.Fd(), testLock, lock) == nil && lock.Type != unix.F_UNLCK
}

func (h Home) take(name string, kind int16) (release func(), err error) {
	open := func() (int, error) {
		return unix.Open(h.Path("run", "locks"), unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	}
	fd, err := open()
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(h.Path("run"), 0o700); err == nil {
			fd, err = open()
		}
	}
	if err != nil {
		return nil, Unwritable(string(h), err)
	}
	release = sync.OnceFunc(func() { _ = unix.Close(fd) }) // closing cannot fail to unlock
	if err = unix.FcntlFlock(uintptr(fd), setLock, region(name, kind)); err == nil {
		return release, nil
	}
	release()
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return nil, nil
	}
	return nil, Unwritable(string(h), err)
}

func region(name string, kind int16) *unix.Flock_t {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return &unix.Flock_t{Type: kind, Start: int64(hash.Sum64() % (1 << 62)), Len: 1}
}
