package main

import (
	"context"
	"errors"
	"os"
	"time"
)

// measureFsync times what a durable commit asks of the disk that holds the data
// folders. Hone pays it in every turn, so it sets the floor of the other times.
func measureFsync(_ context.Context, b *bench) ([]row, error) {
	file, err := os.CreateTemp(b.dir, "fsync-")
	if err != nil {
		return nil, err
	}
	b.later(file.Close)
	page := make([]byte, 4096)
	times, err := interleave(b.runs, []*os.File{file}, func(file *os.File, _ int) (sample, error) {
		_, writeErr := file.Write(page)
		start := time.Now()
		err := file.Sync()
		return sample{took: time.Since(start)}, errors.Join(writeErr, err)
	})
	if err != nil {
		return nil, err
	}
	return []row{newRow("fsync.time", "One fsync of 4 KiB in "+os.TempDir(), millis, times...)}, nil
}
