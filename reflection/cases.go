package reflection

import (
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
	"hone/reflection/check"
)

const (
	// maxCases is the most cases that one replay runs.
	maxCases = 6
	// keptCases of them are uncorrected uses, where there are any.
	keptCases = 2
)

// Suite is what a skill's text is tested against. It is derived from the
// interaction log each time, so it holds nothing that the log has lost.
type Suite struct {
	Cases   []data.Turn
	Retired []string // the checks that a newer correction has overruled

	wish   string
	checks []liveCheck
	judged map[int64]string // by case, a correction that only a judge can check
}

type liveCheck struct {
	check.Check
	from int64 // the corrected case, or 0 for a line of the skill or a wish
	only bool  // it is about that case's own content
	// corrects says that it comes from the owner's words, and not from a line of the skill.
	corrects bool
}

// NewSuite takes a skill's uses, newest first, its present guidelines, and the
// owner's wish if there is one. cited turns are tested first.
func NewSuite(uses []data.Turn, cited []int64, guidelines, wish string) Suite {
	s := Suite{wish: wish, judged: map[int64]string{}}
	for line := range strings.Lines(guidelines) {
		s.learn(unmarked(line), data.Turn{}, false)
	}
	for _, use := range slices.Backward(uses) {
		if use.Outcome == data.Failed {
			s.correct(use, uses)
		}
	}
	s.learn(wish, data.Turn{}, true)
	var first, corrected, rest []data.Turn
	for _, use := range uses {
		switch {
		case slices.Contains(cited, use.ID):
			first = append(first, use)
		case use.Outcome == data.Failed:
			corrected = append(corrected, use)
		default:
			rest = append(rest, use)
		}
	}
	corrected = append(first, corrected...)
	s.Cases = slices.Concat(corrected[:min(len(corrected), maxCases-min(len(rest), keptCases))], rest)
	s.Cases = s.Cases[:min(len(s.Cases), maxCases)]
	return s
}

// correct takes in one correction, which overrules the older ones that it contradicts.
func (s *Suite) correct(use data.Turn, uses []data.Turn) {
	terms := search.Telling(search.Terms(use.Reason))
	for _, older := range uses {
		words, live := s.judged[older.ID]
		opposed := search.Negates(words) != search.Negates(use.Reason) && search.Overlap(terms, search.Telling(search.Terms(words))) >= 0.5
		if live && opposed {
			delete(s.judged, older.ID)
			s.Retired = append(s.Retired, words)
		}
	}
	if !s.learn(use.Reason, use, true) {
		s.judged[use.ID] = use.Reason
	} else if rest := check.Rest(use.Reason); len(rest) > 0 {
		s.judged[use.ID] = strings.Join(rest, "; ")
	}
}

// learn adds the checks that code can make of some words, and reports whether there are any.
func (s *Suite) learn(words string, from data.Turn, overrules bool) bool {
	found := check.Read(words)
	for _, c := range found {
		s.checks = slices.DeleteFunc(s.checks, func(old liveCheck) bool {
			retired := overrules && old.Contradicts(c)
			if retired && !slices.Contains(s.Retired, old.Rule) {
				s.Retired = append(s.Retired, old.Rule)
			}
			return retired
		})
		s.Retired = slices.DeleteFunc(s.Retired, func(rule string) bool { return rule == c.Rule })
		s.checks = append(s.checks, liveCheck{c, from.ID, ofContent(c, from.Input), overrules})
	}
	return len(found) > 0
}

// checksOf returns the live checks that bear on a case, each once.
func (s Suite) checksOf(turn int64) (checks []liveCheck) {
	for _, c := range s.checks {
		at := slices.IndexFunc(checks, func(o liveCheck) bool { return o.Rule == c.Rule })
		if at < 0 && (!c.only || c.from == turn) {
			checks = append(checks, c)
		} else if at >= 0 && c.from == turn {
			checks[at] = c
		}
	}
	return checks
}

// wishes is all that the owner is known to want.
func (s Suite) wishes() (wishes []string) {
	for _, c := range s.checks {
		wishes = append(wishes, c.Rule)
	}
	for _, use := range s.Cases {
		if words := s.judged[use.ID]; words != "" {
			wishes = append(wishes, search.Clip(words, 200))
		}
	}
	return search.Unique(wishes)
}

// changes reports whether the owner has asked for a change on one of some topics.
func (s Suite) changes(topics ...string) bool {
	return slices.ContainsFunc(s.checks, func(c liveCheck) bool { return c.corrects && slices.Contains(topics, c.Topic) })
}

func (s Suite) about(topics ...string) bool {
	return slices.ContainsFunc(s.checks, func(c liveCheck) bool { return slices.Contains(topics, c.Topic) })
}
