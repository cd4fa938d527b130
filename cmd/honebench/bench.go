package main

import (
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"time"
)

// warmUps is how many unmeasured rounds fill caches and build indexes.
const warmUps = 3

// bench is what one group works with. Whatever it starts ends with the group.
type bench struct {
	options
	dir      string
	cleanups []func() error
}

// product is an assistant, installed in a home of its own.
type product interface {
	// ask runs one command that answers text in a fresh session.
	ask(ctx context.Context, text string) (sample, error)
	serve(ctx context.Context) (*server, error)
	addSkills(ctx context.Context, skills []skill) error
	addFacts(ctx context.Context, facts []string) error
}

// sample is one turn that was answered correctly.
type sample struct {
	took    time.Duration
	request []byte // the body that the model received
}

// products installs Hone and then, if there is one, the peer.
func (b *bench) products(ctx context.Context) ([]product, error) {
	h, err := b.installHone(ctx)
	if err != nil || b.picoclaw == "" {
		return []product{h}, err
	}
	p, err := b.installPicoClaw(ctx)
	return []product{h, p}, err
}

func (b *bench) later(cleanup func() error) { b.cleanups = append(b.cleanups, cleanup) }

// unwind runs the clean-ups, the latest first, until so many are left.
func (b *bench) unwind(left int) (err error) {
	for _, cleanup := range slices.Backward(b.cleanups[left:]) {
		err = errors.Join(err, cleanup())
	}
	b.cleanups = b.cleanups[:left]
	return err
}

func (b *bench) close() error { return errors.Join(b.unwind(0), os.RemoveAll(b.dir)) }

// The sizes of a full data folder.
func (b *bench) skills() int   { return b.scaled(1_000) }
func (b *bench) facts() int    { return b.scaled(10_000) }
func (b *bench) messages() int { return b.scaled(100_000) }

func (b *bench) scaled(n float64) int { return int(math.Round(n * b.scale)) }

// interleave gives the subjects a turn each in every round, so that a noisy
// moment falls on all of them, and returns the median of each in milliseconds.
func interleave[T any](runs int, subjects []T, turn func(subject T, round int) (sample, error)) ([]float64, error) {
	times := make([][]time.Duration, len(subjects))
	for round := range warmUps + runs {
		for i, subject := range subjects {
			s, err := turn(subject, round)
			if err != nil {
				return nil, err
			}
			if round >= warmUps {
				times[i] = append(times[i], s.took)
			}
		}
	}
	return each(times, func(t []time.Duration) (float64, error) { return medianMillis(t), nil })
}

// each takes one figure from every subject.
func each[T any](subjects []T, figure func(T) (float64, error)) ([]float64, error) {
	figures := make([]float64, len(subjects))
	for i, subject := range subjects {
		var err error
		if figures[i], err = figure(subject); err != nil {
			return nil, err
		}
	}
	return figures, nil
}

func medianMillis(times []time.Duration) float64 {
	sorted := slices.Sorted(slices.Values(times))
	middle := (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
	return float64(middle) / float64(time.Millisecond)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
