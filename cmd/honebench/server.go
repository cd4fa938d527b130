package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	// pace keeps turns under PicoClaw's limit of ten messages a second, which would count as slowness.
	pace     = 150 * time.Millisecond
	idleTime = time.Second
)

// server is a running product, with one conversation open.
type server struct {
	pid   int
	url   string // Hone's only
	model *model
	send  func(ctx context.Context, text string) (answer string, err error)
}

// measureServer measures a new installation as a long-lived process.
func measureServer(ctx context.Context, b *bench) ([]row, error) {
	products, err := b.field(ctx)
	if err != nil {
		return nil, err
	}
	servers, err := serveAll(ctx, products...)
	if err != nil {
		return nil, err
	}
	fresh, err := idleMemory(ctx, b.row, servers, "server.idle", "Idle server")
	if err != nil {
		return nil, err
	}
	times, err := timeTurns(ctx, b, servers)
	if err != nil {
		return nil, err
	}
	used, err := idleMemory(ctx, b.row, servers, "server.used", fmt.Sprintf("Idle server after %d turns", warmUps+b.runs))
	if err != nil {
		return nil, err
	}
	sizes, err := each([]string{b.hone, b.picoclaw}[:len(products)-len(b.peers())], fileSize)
	if err != nil {
		return nil, err
	}
	return slices.Concat(
		[]row{b.row("server.turn", "Server turn", millis, times...).faster(3)},
		fresh, used,
		[]row{newRow("server.binary", "Binary", size, sizes...).belowPeer()},
	), nil
}

func serveAll(ctx context.Context, products ...product) ([]*server, error) {
	servers := make([]*server, len(products))
	for i, p := range products {
		var err error
		if servers[i], err = p.serve(ctx); err != nil {
			return nil, err
		}
	}
	return servers, nil
}

// timeTurns holds the same conversation with each server, and returns their median turns.
func timeTurns(ctx context.Context, b *bench, servers []*server) ([]float64, error) {
	texts := requests()
	return interleave(b.runs, servers, func(s *server, round int) (sample, error) {
		if err := sleep(ctx, pace); err != nil {
			return sample{}, err
		}
		return s.turn(ctx, texts[round%len(texts)])
	})
}

func (s *server) turn(ctx context.Context, text string) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.model.turn(text, false, func() (string, time.Duration, error) {
		start := time.Now()
		answer, err := s.send(ctx, text)
		return answer, time.Since(start), err
	})
}

// idleMemory lets the servers rest and then reads their memory. Only Linux has these rows.
func idleMemory(ctx context.Context, rowOf func(id, name, unit string, figures ...float64) row, servers []*server, id, name string) ([]row, error) {
	if runtime.GOOS != "linux" {
		return nil, nil
	}
	if err := sleep(ctx, idleTime); err != nil {
		return nil, err
	}
	var rows []row
	// Private leaves out the pages of the binary, which the kernel can drop and share.
	for _, kind := range []struct{ name, field string }{{"resident", "VmRSS"}, {"private", "RssAnon"}} {
		figures, err := each(servers, func(s *server) (float64, error) { return s.mebibytes(kind.field) })
		if err != nil {
			return nil, err
		}
		rows = append(rows, rowOf(id+"_"+kind.name, name+", "+kind.name, mib, figures...).belowPeer())
	}
	return rows, nil
}

func (s *server) mebibytes(field string) (float64, error) {
	path := fmt.Sprintf("/proc/%d/status", s.pid)
	status, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var kibibytes float64
	_, value, _ := strings.Cut(string(status), "\n"+field+":")
	if _, err := fmt.Sscan(value, &kibibytes); err != nil {
		return 0, fmt.Errorf("reading %s from %s: %w", field, path, err)
	}
	return kibibytes / 1024, nil
}

func fileSize(path string) (float64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return float64(info.Size()), nil
}
