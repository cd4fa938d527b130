package search_test

import (
	"testing"

	"hone/data/search"
)

func TestPhrasesAreFoundAsWholeWords(t *testing.T) {
	line := search.LineOf("Well, I DON'T eat nuts on Mondays!")
	for phrases, want := range map[string]bool{
		"dont eat": true, "fish|nuts": true, "nut": false, "eat on": false, "monday*": true, "onday*": false, "^well i": true, "^i dont": false,
	} {
		if line.Has(phrases) != want {
			t.Errorf("Has(%q) is not %v", phrases, want)
		}
	}
	if before, after, _ := line.Cut("fish|nut*|eat"); before != " well i dont eat " || after != " on mondays " {
		t.Errorf("cut into %q and %q", before, after)
	}
	if rest, _ := line.After("i|well"); rest.First() != "i" || line.Opens("dont|nuts") {
		t.Errorf("after the opening comes %q", rest)
	}
}
