package skills

import (
	"slices"
	"strings"

	"hone/data/search"
)

// maxNamed is the most telling terms of a request in which a task's name still stands out.
const maxNamed = 10

// namedBy reports whether a short request holds the words that recur in a skill's few triggers,
// in any of its sentences. Particulars occur once, so what recurs is the task's name. One such
// word is enough if it is all that every trigger has, and the request shares another word with them.
func (e Entry) namedBy(request search.Request) bool {
	lines := e.triggers()
	name, triggers, asked := strings.Fields(lines[0]), lines[1:len(lines)-1], request.AllTerms()
	if len(triggers) < 2 || request.Kind != search.Task || e.merelyMentioned(request) || len(search.Telling(asked)) > maxNamed {
		return false
	}
	holders := map[string]int{}
	for _, line := range triggers {
		for term := range strings.FieldsSeq(line) {
			holders[term]++
		}
	}
	held := func(terms []string, by int) []string {
		return slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return holders[term] < by || search.Commands(term) && search.Weight(term) < 1 })
	}
	recurring, universal := held(search.Telling(asked), 2), held(search.Telling(strings.Fields(triggers[0])), len(triggers))
	sole := len(universal) == 1 && slices.Contains(asked, universal[0]) && len(search.Telling(name)) <= 2
	return search.Shares(recurring, name) && (len(recurring) > 1 || sole && len(held(asked, 1)) > 1)
}
