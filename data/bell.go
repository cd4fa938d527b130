package data

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// The bell wakes every process that waits for work. Each listener keeps a named
// pipe in run/bell, and ringing writes a byte to each, so that nobody polls.

// sequel is what follows a transaction once it is on disk.
type sequel struct {
	fault error // of the disk or the file, which has ended the transaction
	ring  bool
	calls []func()
}

func (then *sequel) run(home Home) {
	if then.ring {
		home.Ring()
	}
	for _, call := range then.calls {
		call()
	}
}

// Ring makes the transaction ring the bell once it is on disk.
func (s Store) Ring() {
	if s.sequel != nil {
		s.sequel.ring = true
	}
}

// After has the transaction call announce once it is on disk. announce must not write.
func (s Store) After(announce func()) { s.sequel.calls = append(s.sequel.calls, announce) }

// Ring wakes every listener. It cannot fail: one that misses it looks again by itself.
func (h Home) Ring() {
	pipes, _ := os.ReadDir(h.Path("run", "bell"))
	for _, pipe := range pipes {
		path := h.Path("run", "bell", pipe.Name())
		fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if errors.Is(err, unix.ENXIO) && filepath.Ext(path) == "" { // its listener was killed
			_ = os.Remove(path)
		} else if err == nil {
			_, _ = unix.Write(fd, []byte{0}) // a full pipe has been rung enough
			_ = unix.Close(fd)
		}
	}
}

// Listen returns a channel that is ready whenever the bell has rung since it was last read.
// It fails on a file system without named pipes.
func (h Home) Listen() (rung <-chan struct{}, stop func(), err error) {
	path := h.Path("run", "bell", rand.Text())
	unheard := path + ".new" // or a ringer would take it for a dead process's
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), unix.Mkfifo(unheard, 0o600)); err != nil {
		return nil, func() {}, err
	}
	pipe, err := os.OpenFile(unheard, os.O_RDWR, 0)
	if err = errors.Join(err, os.Rename(unheard, path)); err != nil {
		_ = pipe.Close()
		return nil, func() {}, err
	}
	var stopped atomic.Bool
	ready := make(chan struct{}, 1)
	go func() {
		defer pipe.Close()
		for rings := make([]byte, 512); ; {
			if _, err := pipe.Read(rings); err != nil || stopped.Load() {
				return
			}
			select {
			case ready <- struct{}{}:
			default:
			}
		}
	}()
	return ready, func() {
		stopped.Store(true)
		_ = os.Remove(path)
		_, _ = pipe.Write([]byte{0}) // on macOS, closing a pipe does not end a read
	}, nil
}
