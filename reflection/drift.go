package reflection

import (
	"slices"
	"strings"
	"unicode"

	"hone/data"
	"hone/data/search"
	"hone/reflection/check"
)

// drift finds harm that shows only in the new text beside all of its cases.
func (r *Replay) drift(cases []Case, guidelines string) (found []string) {
	if r.Old == "" {
		return nil
	}
	cases = slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return c.Verdict == Inconclusive })
	said := append(each(r.Suite.Cases, func(use data.Turn) string { return use.Reason }), r.Suite.wish)
	for line := range strings.Lines(guidelines) {
		for _, asked := range check.Read(unmarked(line)) {
			if at := slices.IndexFunc(r.Suite.checks, func(c liveCheck) bool { return c.corrects && c.Contradicts(asked) }); at >= 0 && !strings.Contains(r.Old, line) {
				found = append(found, "it goes against your correction: "+r.Suite.checks[at].Rule)
			}
		}
	}
	known := r.Old + "\n" + strings.Join(said, "\n")
	if slices.ContainsFunc(r.Suite.Cases, func(use data.Turn) bool {
		return count(particulars(use.Input), func(word string) bool { return search.Contains(guidelines, word) && !search.Contains(known, word) }) > 2
	}) {
		found = append(found, "it writes the details of one request into the skill")
	}
	if words := r.unasked(cases, guidelines, said); len(words) > 0 {
		found = append(found, "it adds what you did not ask for: "+strings.Join(words[:min(len(words), 5)], ", "))
	}
	if words := r.dropped(cases, guidelines, said); len(words) > 0 {
		found = append(found, "its answers no longer have: "+strings.Join(words[:min(len(words), 5)], ", "))
	}
	return found
}

// unasked returns the new words that half of the answers take from a line which speaks to no complaint.
// Where a complaint is answered in other words, there is no telling which line that is.
func (r *Replay) unasked(cases []Case, guidelines string, said []string) (words []string) {
	if len(cases) < 2 || !slices.ContainsFunc(cases, func(c Case) bool { return c.faulty }) {
		return nil
	}
	var complaints []string
	for _, complaint := range said {
		terms := search.Telling(search.Terms(complaint + " " + rulesOf(complaint)))
		if len(terms) > 0 && !search.Shares(terms, search.Terms(guidelines)) {
			return nil
		}
		complaints = append(complaints, terms...)
	}
	usual := slices.Concat(search.Terms(r.Old), complaints)
	for _, use := range r.Suite.Cases {
		usual = append(usual, search.Terms(use.Input+" "+use.Output)...)
	}
	for _, c := range cases {
		usual = append(usual, search.Terms(c.Before)...)
	}
	for line := range strings.Lines(guidelines) {
		if search.Shares(complaints, search.Terms(line)) {
			continue
		}
		for _, word := range search.Words(line) {
			if term := search.Telling(search.Terms(word)); len(term) == 1 && !slices.Contains(usual, term[0]) && 2*holding(cases, term[0], after) >= len(cases) {
				words = append(words, word)
			}
		}
	}
	return search.Unique(words)
}

// dropped returns the words that only the old text asks for, that every old answer had, and that no new one has.
func (r *Replay) dropped(cases []Case, guidelines string, said []string) (words []string) {
	if len(cases) < 2 || r.Suite.changes("size", "language", "shape") || len(r.Suite.Retired) > 0 {
		return nil
	}
	excused := search.Terms(guidelines + " " + strings.Join(said, " "))
	for _, word := range search.Words(r.Old) {
		term := search.Telling(search.Terms(word))
		if len(term) != 1 || slices.Contains(excused, term[0]) || holding(cases, term[0], before) < len(cases) || holding(cases, term[0], after) > 0 {
			continue
		}
		// Unless the real answers had it too, it is only an echo of the guidelines.
		if !slices.ContainsFunc(r.Suite.Cases, func(use data.Turn) bool { return !slices.Contains(search.Terms(use.Output), term[0]) }) {
			words = append(words, word)
		}
	}
	return search.Unique(words)
}

func before(c Case) string { return c.Before }
func after(c Case) string  { return c.After }

// holding counts the cases whose old or new answer has a term.
func holding(cases []Case, term string, answer func(Case) string) int {
	return count(cases, func(c Case) bool { return slices.Contains(search.Terms(answer(c)), term) })
}

// particulars returns the names and numbers of a request.
func particulars(request string) (words []string) {
	fields := strings.Fields(request)
	for i, word := range fields {
		named := i > 0 && !strings.ContainsAny(fields[i-1][len(fields[i-1])-1:], ".?!") && unicode.IsUpper([]rune(word)[0]) && len(search.Telling(search.Terms(word))) > 0
		if named || strings.ContainsFunc(word, unicode.IsDigit) {
			words = append(words, word)
		}
	}
	return words
}
