package main

import (
	"math"
	"slices"
	"strings"
)

// repeatsNeeded is Hone's default creation threshold.
const repeatsNeeded = 3

// exactRepeats proposes when the same words come for the third time.
func exactRepeats(texts []string) (proposals [][]int) {
	same := map[string][]int{}
	for i, text := range texts {
		text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
		if same[text] = append(same[text], i); len(same[text]) == repeatsNeeded {
			proposals = append(proposals, same[text])
		}
	}
	return proposals
}

// clusterOnline puts each request in the cluster that is nearest on average, and proposes one
// that reaches three, unless it is near an earlier proposal.
func clusterOnline(texts []string) (proposals [][]int) {
	const join, silent = 0.40, 0.15
	vectors := wordVectors(texts)
	mean := func(these, those []int) (sum float64) {
		for _, a := range these {
			for _, b := range those {
				for word, weight := range vectors[a] {
					sum += weight * vectors[b][word]
				}
			}
		}
		return sum / float64(len(these)*len(those))
	}
	var clusters [][]int
	for i := range texts {
		best, nearest := len(clusters), join
		for j, cluster := range clusters {
			if cosine := mean([]int{i}, cluster); cosine >= nearest {
				best, nearest = j, cosine
			}
		}
		if best == len(clusters) {
			clusters = append(clusters, nil)
		}
		clusters[best] = append(clusters[best], i)
		if c := clusters[best]; len(c) == repeatsNeeded && !slices.ContainsFunc(proposals, func(p []int) bool { return mean(c, p) > silent }) {
			proposals = append(proposals, slices.Clone(c))
		}
	}
	return proposals
}

// wordVectors weighs words by TF-IDF. Rarity
// is taken from the whole stream, which favours the baseline: Hone knows only the past.
func wordVectors(texts []string) []bag {
	vectors, holders := make([]bag, len(texts)), bag{}
	for i, text := range texts {
		vectors[i] = bag{}
		for word := range strings.FieldsSeq(strings.ToLower(text)) {
			vectors[i][word]++
		}
		for word := range vectors[i] {
			holders[word]++
		}
	}
	for _, vector := range vectors {
		for word := range vector {
			vector[word] *= 1 + math.Log(float64(1+len(texts))/(1+holders[word]))
		}
		vector.unit()
	}
	return vectors
}
