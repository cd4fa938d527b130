package search

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// Weight says how much a term tells about the kind of a request, from 0 to 1.
func Weight(term string) float64 {
	switch {
	case is(term, light):
		return 0.3
	case !strings.ContainsFunc(term, unicode.IsLetter):
		return 0.2
	default:
		return 1
	}
}

// Telling returns the terms of full weight.
func Telling(terms []string) []string {
	return slices.DeleteFunc(Unique(terms), func(term string) bool { return Weight(term) < 1 })
}

// Vector weighs the terms of a text. It has length 1, or is empty.
type Vector map[string]float64

// NewVector weighs the terms of a request. Early ones count for more, because
// people name the task before its particulars.
func NewVector(terms []string) Vector {
	v := Vector{}
	position := 0.0
	for _, term := range Unique(terms) {
		v[term] = Weight(term) / (1 + 0.15*position)
		position += Weight(term)
	}
	return v.Normalised()
}

// Normalised scales v to length 1, in place.
func (v Vector) Normalised() Vector {
	length := math.Sqrt(v.Dot(v))
	for term := range v {
		v[term] /= length
	}
	return v
}

// Dot is the cosine between two normalised vectors.
func (v Vector) Dot(o Vector) (sum float64) {
	for term, weight := range v {
		sum += weight * o[term]
	}
	return sum
}

// Common returns the terms that more than half of the texts hold, in order of first use.
func Common(texts [][]string) []string {
	holders := map[string]int{}
	for _, terms := range texts {
		for _, term := range Unique(terms) {
			holders[term]++
		}
	}
	return slices.DeleteFunc(Unique(slices.Concat(texts...)), func(term string) bool { return 2*holders[term] <= len(texts) })
}

// Shared returns the terms of a that b holds too.
func Shared(a, b []string) (shared []string) {
	for _, term := range a {
		if slices.Contains(b, term) && !slices.Contains(shared, term) {
			shared = append(shared, term)
		}
	}
	return shared
}

// Shares reports whether a and b have a term in common.
func Shares(a, b []string) bool {
	return slices.ContainsFunc(a, func(term string) bool { return slices.Contains(b, term) })
}

// Lacking returns the terms of a that b does not hold.
func Lacking(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(term string) bool { return slices.Contains(b, term) })
}

// Overlap is the share of all terms that two texts have in common.
func Overlap(a, b []string) float64 {
	all := len(Unique(slices.Concat(a, b)))
	return float64(len(Unique(a))+len(Unique(b))-all) / float64(max(all, 1))
}
