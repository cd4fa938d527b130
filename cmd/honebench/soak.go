package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// usage is what a server holds on to at rest, and its median memory and turn since it last rested.
type usage struct{ private, goroutines, files, turn float64 }

// measureSoak gives one server 10,000 turns in conversations of 20, with learning on, and looks at it after each fifth.
func measureSoak(ctx context.Context, b *bench) ([]row, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("this reads /proc, and so needs Linux")
	}
	h, err := b.installHone(ctx)
	if err != nil {
		return nil, err
	}
	running, err := h.serve(ctx)
	if err != nil {
		return nil, err
	}
	const fifths = 5
	var used [fifths]usage
	texts, share := generateMessages(b.scaled(10_000)), b.scaled(10_000)/fifths
	for fifth := range used {
		var times []time.Duration
		var sizes []float64 // many, as a single one depends on when the collector last ran
		for turn := fifth * share; turn < (fifth+1)*share; turn++ {
			body := fmt.Sprintf(`{"session": "soak-%d", "message": %q}`, turn/20, requests()[turn%len(requests())]+" "+texts[turn].Text)
			start := time.Now()
			answer, err := h.fetch(ctx, http.MethodPost, running.url+"/api/v1/chat", body)
			if times = append(times, time.Since(start)); err != nil || !strings.Contains(answer, h.model.reply()) {
				return nil, errors.Join(err, fmt.Errorf("turn %d was answered with %.200s", turn, answer))
			}
			private, err := running.mebibytes("RssAnon")
			if sizes = append(sizes, private); err != nil {
				return nil, err
			}
		}
		if used[fifth], err = h.usageAtRest(ctx, running); err != nil {
			return nil, err
		}
		slices.Sort(sizes)
		used[fifth].private, used[fifth].turn = sizes[len(sizes)/2], medianMillis(times)
	}
	var rows []row
	for _, m := range []struct {
		id, name, unit string
		of             func(usage) float64
	}{
		{"private", "private memory", mib, func(u usage) float64 { return u.private }},
		{"goroutines", "goroutines", counted, func(u usage) float64 { return u.goroutines }},
		{"files", "open files", counted, func(u usage) float64 { return u.files }},
		{"turn", "median turn", millis, func(u usage) float64 { return u.turn }},
	} {
		for fifth, u := range used {
			rows = append(rows, newRow(fmt.Sprintf("soak.%s.%d", m.id, fifth+1), fmt.Sprintf("After %s turns: %s", commas((fifth+1)*share), m.name), m.unit, m.of(u)))
		}
	}
	return rows, nil
}

func (h *hone) usageAtRest(ctx context.Context, s *server) (u usage, err error) {
	_, err = h.fetch(ctx, http.MethodPost, s.url+"/api/v1/reflections", "")
	if err = errors.Join(err, sleep(ctx, idleTime)); err != nil {
		return u, err
	}
	metrics, err := h.fetch(ctx, http.MethodGet, s.url+"/metrics", "")
	count := regexp.MustCompile(`(?m)^hone_goroutines (\d+)`).FindStringSubmatch(metrics)
	if count == nil {
		return u, errors.Join(err, errors.New("the metrics do not count goroutines"))
	}
	u.goroutines, _ = strconv.ParseFloat(count[1], 64) // digits only
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.pid))
	u.files = float64(len(open))
	return u, err
}
