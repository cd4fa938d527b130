package claim

import (
	"slices"
	"strings"

	"hone/data/search"
)

// Relation says how a new claim bears on an old one.
type Relation int

// The relations.
const (
	Unrelated Relation = iota
	Unsure             // it may replace the old one; only a reader can tell
	Repeats            // it adds nothing
	Extends            // it says the same and more
	Replaces
)

// To says how c bears on an older claim.
func (c Claim) To(old Claim) Relation {
	if c.speaker != old.speaker {
		return Unrelated
	}
	if relation := c.likeness(old); relation != Unrelated {
		return relation
	}
	shared := search.Telling(search.Shared(c.terms, old.terms))
	filled := search.Shared(c.slots, old.slots)
	if search.Constraint(old.Text) == search.Allergy && search.Constraint(c.Text) != search.Allergy {
		return Unrelated // only a word about the allergy ends it
	}
	if len(shared)+len(filled) == 0 || c.line.Has(additions) || old.line.Has(bygone) && len(old.slots) == 0 {
		return Unrelated
	}
	same := c.sameSubject(old)
	switch {
	case same && c.ends(old):
		return Replaces
	case same && len(filled) > 0:
		return c.refills(old, filled)
	case c.resets(old), c.shifts(old):
		return Replaces
	case len(search.Lacking(shared, old.person())) == 0 && !c.line.Has("switched|changed"):
		return Unrelated // two things about one person
	case c.line.Has(changes) && (same || !c.other() && old.name == "") && c.sameMatter(old):
		return Unsure
	}
	return Unrelated
}

// sameMatter reports whether c speaks of what old is about, and does not merely share a word with it.
func (c Claim) sameMatter(old Claim) bool {
	matter := func(x Claim) []string {
		if len(x.head) > 0 && !x.other() {
			return search.Terms(x.head[len(x.head)-1])
		}
		terms := x.predicate.Without(incidental + "|" + changes)
		return terms[:min(len(terms), 1)]
	}
	return within(matter(old), c.terms) && (len(c.head) == 0 || c.other() || within(matter(c), old.terms))
}

// likeness finds a repeat. Anything less than the same words may differ in meaning: "from 9" and "until 9" share their terms.
func (c Claim) likeness(old Claim) Relation {
	const connectives = "called|named|in|at|on|every|with|for|since|as|and|because|who"
	now, then := c.gist(), old.gist()
	if more, ok := strings.CutPrefix(then, now); ok && (more == "" || search.LineOf(more).Opens(connectives) && !c.line.Has(denials)) {
		return Repeats
	}
	if more, ok := strings.CutPrefix(now, then); ok && len(old.terms) > 0 && search.LineOf(more).Opens(connectives) && !c.line.Has(denials) {
		return Extends
	}
	return Unrelated
}

func (c Claim) gist() string {
	var gist strings.Builder
	for _, word := range c.line.Words() {
		switch word {
		case "a", "an", "the", "really", "very", "still", "actually", "also", "too", "am":
		case "im":
			gist.WriteString("i ")
		default:
			gist.WriteString(word + " ")
		}
	}
	return gist.String()
}

func (c Claim) sameSubject(old Claim) bool {
	switch {
	case !c.other() || !old.other():
		return c.other() == old.other()
	case c.name != "" && old.name != "":
		return c.name == old.name
	default: // "my sister" may be another one
		return slices.Equal(c.head, old.head) && (c.name == old.name || c.line.Has(changes))
	}
}

// ends reports whether c denies or ends what old affirms, or affirms what it denies.
func (c Claim) ends(old Claim) bool {
	denied := func(x Claim) (terms []string) {
		for clause := range strings.SplitSeq(strings.NewReplacer(" and ", ",", " but ", ",", ";", ",").Replace(x.Text), ",") {
			if _, object, found := search.LineOf(clause).Cut(endings + "|" + denials); found {
				if search.LineOf(clause).Has("left my|left the|dropped my|dropped the|stopped the") {
					continue // as one leaves keys
				}
				object, _, _ = object.Cut("because|since|so")
				if search.LineOf(clause).Has("moved from|switched from") {
					object, _, _ = object.Cut("to")
				}
				return object.Without(incidental)
			}
		}
		return nil
	}
	now, then := denied(c), denied(old)
	if c.line.Has(feelings) && !old.line.Has(feelings+"|favourite|favorite|prefer") || then != nil && old.line.Has(feelings) && !c.line.Has(feelings) {
		return false // one can hate the town that one lives in
	}
	if then != nil {
		return now == nil && within(then, c.terms) && len(c.terms) <= len(old.terms) && !old.line.Has("instead of|rather than")
	}
	return within(now, old.terms) && (len(search.Telling(now)) > 0 || numeric(now[0]))
}

// refills compares two claims that fill the same slots.
func (c Claim) refills(old Claim, filled []string) Relation {
	var phrases []string
	for _, s := range slots() {
		if slices.Contains(filled, s.name) && s.name != "diet" && s.name != "status" {
			phrases = append(phrases, strings.FieldsFunc(s.english+"|"+s.others, func(r rune) bool { return r == '|' || r == ' ' })...)
		}
	}
	switch value := c.line.Without(strings.Join(append(phrases, incidental), "|")); {
	case c.line.Has(denials + "|used to|" + intended), old.line.Has(denials):
		return Unrelated
	case within(value, old.terms):
		return Repeats
	case len(search.Shared(names(old.Text), names(c.Text))) > len(strings.Fields(c.name)) && !c.line.Has("from"):
		return Unsure // "I live in Oslo, near the park"
	case slices.ContainsFunc(c.line.Words(), func(w string) bool { return len(w) == 4 && w > "1900" && w < "2020" }) && filled[0] == "home":
		return Unsure // a move of long ago
	case filled[0] == "home" && !c.line.Has(changes+"|relocated") && c.line.Has(countries) != old.line.Has(countries):
		return Unsure // Oslo is in Norway
	case filled[0] == "employer" && !c.line.Has(changes+"|started") && c.line.Has("for") != old.line.Has("for"):
		return Unsure // one works at Acme for Maria
	case filled[0] == "job" && !c.line.Has(changes), len(filled) < len(old.slots) && !slices.Contains(old.slots, "job"):
		return Unsure // people have two jobs, and the old claim may say more
	}
	return Replaces
}

// resets reports whether c gives "my X is Y" another Y.
func (c Claim) resets(old Claim) bool {
	if len(old.head) == 0 || old.name != "" || !old.predicate.Opens(copulas) || c.line.Has(denials) {
		return false
	}
	noun := old.head[len(old.head)-1]
	single := numeric(string(old.predicate)) || old.predicate.Has(weekdays) || search.Among(old.head[0], "favourite|favorite|preferred|main") || noun == "email" || noun == "address"
	named := func(x Claim) bool { return len(names(x.Text)) > 0 && !x.predicate.Has("in|at|from|to|on|a|an") }
	if !single && !named(old) || search.Among(noun, several) && !c.line.Has(changes) {
		return false
	}
	if slices.Equal(c.head, old.head) && c.name == "" && c.predicate.Opens(copulas) {
		if numeric(string(old.predicate)) && noun != "email" && noun != "address" { // "at 9" and "3 hours" measure different things
			more := slices.DeleteFunc(c.predicate.Without(changes+"|am|pm|"+weekdays+"|"+months), numeric)
			return numeric(string(c.predicate)) && (len(more) == 0 || within(more, old.terms))
		}
		return single || named(old) && named(c) && nationality(names(c.Text)[0]) == nationality(names(old.Text)[0])
	}
	_, after, switched := c.line.Cut("switched|changed|a new|my new")
	return switched && len(c.head) == 0 && within(search.Terms(noun), search.Terms(strings.Join(after.Words()[:min(2, len(after.Words()))], " ")))
}

// shifts reports whether c gives another time or number to the same thing.
func (c Claim) shifts(old Claim) bool {
	value := func(word string) bool { return numeric(word) || search.Among(word, weekdays+"|"+months) }
	frame := func(x Claim) []string { return slices.DeleteFunc(strings.Fields(x.gist()), value) }
	if !slices.ContainsFunc(c.line.Words(), value) || !slices.ContainsFunc(old.line.Words(), value) || c.other() && old.other() && !c.sameSubject(old) {
		return false
	}
	if _, _, dated := strings.Cut(old.Text, " 20"); slices.Equal(frame(c), frame(old)) && !dated && !old.line.Has(weekdays+"|"+months) {
		words := c.line.Words() // a count, whereas two dates may be two occasions, and "bus 12" is a name
		at := slices.IndexFunc(words, value)
		return at > 0 && (search.Among(words[at-1], auxiliaries+"|at|im|about") || at < len(words)-1 && search.Among(strings.TrimSuffix(words[at-1], "s"), habits+"|weigh|earn|pay"))
	}
	topic := func(x Claim) []string {
		return search.Telling(search.Terms(strings.Join(slices.DeleteFunc(frame(x), func(w string) bool { return search.Among(w, changes+"|"+incidental) }), " ")))
	}
	return c.line.Has("moved|pushed|rescheduled|changed|now|instead|actually") && within(topic(c), topic(old))
}
