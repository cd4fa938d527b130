package claim

import (
	"slices"
	"strings"

	"hone/data/search"
)

// Amends reports whether a message has the form of a correction that Amend may apply.
func Amends(message string) bool {
	return len(message) < 120 && !strings.Contains(message, "?") && search.LineOf(message).Has("not|i meant|i mean|make that|в виду|ich meinte|quise decir")
}

// Amend applies a correction that cannot stand alone, such as "I meant Braga" or "it's
// Klara, not Clara", to the fact that it corrects. latest says that the fact was said just before.
func Amend(correction, fact string, latest bool) (amended string, ok bool) {
	correction = strings.TrimRight(strip(correction), ".! ")
	kind := func(word string) int {
		return slices.Index([]bool{numeric(word), search.Among(bare(word), weekdays), search.Among(bare(word), months), isName(word)}, true)
	}
	if right, wrong, found := strings.Cut(correction, " not "); found {
		words, count := strings.Fields(strings.TrimSuffix(right, ",")), len(strings.Fields(wrong))
		if count == 0 || len(words) < count || kind(wrong) < 0 || kind(words[len(words)-count]) != kind(strings.Fields(wrong)[0]) || !search.Contains(fact, wrong) || !strings.Contains(fact, wrong) {
			return "", false
		}
		frame := search.LineOf(strings.Join(words[:len(words)-count], " ")).Without("meant|mean|name|called|spelled|spelt")
		return strings.Replace(fact, wrong, strings.Join(words[len(words)-count:], " "), 1), within(frame, search.Terms(fact)) || latest && len(frame) == 0
	}
	right, found := behind(correction, "i meant|i mean|make that|я имел в виду|я имела в виду|ich meinte|quise decir")
	words := strings.Fields(fact)
	if !found || !latest || right == "" || len(strings.Fields(right)) > 2 || kind(right) < 0 {
		return "", false
	}
	for i := len(words) - 1; i > 0; i-- {
		if word := strings.TrimRight(words[i], ".,!"); kind(word) == kind(strings.Fields(right)[0]) {
			start := i
			for start > 1 && isName(word) && isName(words[start-1]) {
				start--
			}
			return strings.Join(slices.Replace(words, start, i+1, right+words[i][len(word):]), " "), true
		}
	}
	return "", false
}
