package main

import (
	"context"
	"fmt"
)

// The targets for a request's size, in bytes.
const (
	emptyRequest = 5_000
	fullRequest  = 10_000
)

// measureOneShot greets a new installation.
func measureOneShot(ctx context.Context, b *bench) ([]row, error) {
	products, err := b.field(ctx)
	if err != nil {
		return nil, err
	}
	sizes, times, err := greet(ctx, b, products)
	if err != nil {
		return nil, err
	}
	return []row{
		b.row("oneshot.time", `One-shot "hi"`, millis, times...).faster(3),
		b.row("oneshot.request", `Request for "hi"`, size, sizes...).atMost(emptyRequest),
	}, nil
}

// measureSkills greets an installation with many skills, and then with many facts too.
func measureSkills(ctx context.Context, b *bench) ([]row, error) {
	products, err := b.field(ctx)
	if err != nil {
		return nil, err
	}
	skills, facts := generateSkills(b.skills()), generateFacts(b.facts())
	for _, p := range products {
		if err := p.addSkills(ctx, skills); err != nil {
			return nil, err
		}
	}
	sizes, times, err := greet(ctx, b, products)
	if err != nil {
		return nil, err
	}
	for _, p := range products {
		if err := p.addFacts(ctx, facts); err != nil {
			return nil, err
		}
	}
	greeting, err := largestRequest(ctx, products, "hi")
	if err != nil {
		return nil, err
	}
	// A greeting matches no skill and recalls nothing, so alone it would flatter Hone.
	questions, err := largestRequest(ctx, products, append(requests()[:4], skills[0].trigger)...)
	if err != nil {
		return nil, err
	}
	some := commas(len(skills)) + " skills"
	both := fmt.Sprintf("%s, %s facts", some, commas(len(facts)))
	return []row{
		b.row("skills.time", `One-shot "hi", `+some, millis, times...).faster(8),
		b.row("skills.request", `Request for "hi", `+some, size, sizes...).atMost(fullRequest),
		b.row("skills.facts_request", `Request for "hi", `+both, size, greeting...).atMost(fullRequest),
		b.row("skills.largest_request", "Largest of 5 real requests, "+both, size, questions...).atMost(fullRequest),
	}, nil
}

// greet returns the size of each product's first request for "hi", and its median time.
func greet(ctx context.Context, b *bench, products []product) (sizes, times []float64, err error) {
	if sizes, err = largestRequest(ctx, products, "hi"); err != nil {
		return nil, nil, err
	}
	times, err = interleave(b.runs, products, func(p product, _ int) (sample, error) { return p.ask(ctx, "hi") })
	return sizes, times, err
}

// largestRequest asks each text in a fresh session, and returns each product's largest request.
func largestRequest(ctx context.Context, products []product, texts ...string) ([]float64, error) {
	return each(products, func(p product) (float64, error) {
		largest := 0
		for _, text := range texts {
			s, err := p.ask(ctx, text)
			if err != nil {
				return 0, err
			}
			largest = max(largest, len(s.request))
		}
		return float64(largest), nil
	})
}
