package claim

import (
	"slices"
	"strings"

	"hone/data/search"
)

// Claim is a statement, read for comparing with others.
type Claim struct {
	Text    string
	line    line
	speaker string // who said it, in a group
	// A claim about the user has neither head nor name. "My sister Clara" has both.
	head      []string
	name      string
	terms     []string
	slots     []string
	predicate line // what is said of the subject
}

const (
	changes = "now|nowadays|these days|actually|instead|switched|changed|moved|pushed|rescheduled|new|became|promoted|anymore|any more|no longer|again|correction|" +
		"теперь|больше не|jetzt|inzwischen|nicht mehr|ahora|ya no|现 在|今 は"
	additions = "too|also|as well|another|second|тоже|также|auch|también|也"
	denials   = "no longer|dont|do not|doesnt|does not|am not|im not|is not|isnt|not|never|cant stand|hate|hates|dislike|dislikes|больше не|не|nicht mehr|nicht|kein*|ya no|不 再|不"
	endings   = "instead of|rather than|used to|gave up|given up|quit|stopped|sold|left|dropped|cancelled|canceled|got rid of|moved from|switched from|бросил*|dejé de"
	bygone    = "was|were|born|grew up|used to|met|lived|worked|studied|from"
	intended  = "will|ill|going to|want to|wants to|plan to|planning|moving|might|would|hope"
	feelings  = "like|likes|love|loves|enjoy|enjoys|hate|hates|dislike|dislikes|stand"
	// incidental words say how and when, and not what.
	incidental = feelings + "|anymore|longer|never|always|really|actually|finally|still|new|days|ago|last|year*|month*|week*|" +
		"one|two|three|four|five|six|recently|больше|mehr|ya|再|不|20*"
)

const saidBy = " told the group: "

// Attribute names who said something in a group, where "I" could be anyone. Without a speaker it adds nothing.
func Attribute(speaker, text string) string {
	if speaker == "" {
		return text
	}
	return search.Clip(speaker, 40) + saidBy + text
}

// Read reads a statement.
func Read(text string) Claim {
	var speaker string
	if name, words, attributed := strings.Cut(text, saidBy); attributed {
		speaker, text = name, words
	}
	c := Claim{Text: text, line: lineOf(text), speaker: speaker}
	c.terms = c.line.without(incidental)
	c.readSubject()
	for _, s := range slots() {
		if c.fills(s) {
			c.slots = append(c.slots, s.name)
		}
	}
	if _, age, found := c.line.cut("^im|^i am|^i turned|^i just turned"); found && len(age.without("now")) == 1 && numeric(string(age)) && len(age.words()[0]) <= 2 {
		c.slots = append(c.slots, "age")
	}
	if c.occupation() && !slices.Contains(c.slots, "job") {
		c.slots = append(c.slots, "job")
	}
	return c
}

func (c *Claim) readSubject() {
	typed, words := strings.Fields(c.Text), c.line.words()
	if c.predicate = c.line; len(typed) < 2 || len(words) < 2 || slices.Equal(words[2:min(len(words), 4)], []string{"and", "i"}) {
		return
	}
	if !among(words[0], mine) {
		third := among(words[1], verbs) || strings.HasSuffix(words[1], "s") || strings.HasSuffix(words[1], "ed")
		if isName(typed[0]) && third && !among(words[0], self+"|always|never") && len(search.Terms(words[0])) > 0 {
			c.name, c.predicate = words[0], lineOf(strings.Join(typed[1:], " "))
		}
		return
	}
	end := 1
	for ; end < min(len(typed), 6); end++ {
		word := bare(typed[end])
		person := len(c.head) > 0 && among(c.head[len(c.head)-1], kin)
		switch {
		case end > 1 && person && isName(typed[end]):
			if c.name == "" {
				c.name = word
			}
			continue
		case end > 1 && (among(word, verbs) || person && strings.HasSuffix(word, "s") || c.name != ""):
		case word == "new" || word == "current":
			continue
		default:
			c.head = append(c.head, word)
			continue
		}
		break
	}
	c.predicate = lineOf(strings.Join(typed[end:], " "))
}

// occupation reports whether a claim says what someone does, as "I'm a nurse" does.
func (c Claim) occupation() bool {
	before, rest, found := c.line.cut("im a|im an|am a|am an|is a|is an|im now a|am now a|is now a|became a|became an")
	rest, _, _ = rest.cut("at|in|on|for|with|now|and|who|of")
	words := rest.words()
	if !found || len(words) == 0 || len(words) > 3 || rest.opens("new|good|bad|big|keen|fast|slow|terrible") || before.has("who|that") || !c.other() && len(c.head) > 0 {
		return false
	}
	last := words[len(words)-1]
	return among(last, "nurse|pilot|chef|student|architect|analyst|midwife|mechanic|teacher|doctor|dentist|manager|accountant|consultant|assistant") ||
		!among(last, kin+"|beginner|volunteer|runner|smoker|owner|member|user|reader|swimmer|lover|vegetarian|pescatarian") &&
			slices.ContainsFunc([]string{"er", "or", "ist", "ian"}, func(ending string) bool { return strings.HasSuffix(last, ending) })
}

// other reports whether a claim is about someone other than the user.
func (c Claim) other() bool {
	return c.name != "" || slices.ContainsFunc(c.head, func(w string) bool { return among(w, kin) || among(strings.TrimSuffix(w, "s"), kin) })
}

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
	if len(shared)+len(filled) == 0 || c.line.has(additions) || old.line.has(bygone) && len(old.slots) == 0 {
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
	case len(slices.DeleteFunc(shared, func(term string) bool {
		return slices.Contains(search.Terms(strings.Join(old.head, " ")+" "+old.name), term) && old.other()
	})) == 0 && !c.line.has("switched|changed"):
		return Unrelated // two things about one person
	case c.line.has(changes) && (same || !c.other() && old.name == "") && c.sameMatter(old):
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
		terms := x.predicate.without(incidental + "|" + changes)
		return terms[:min(len(terms), 1)]
	}
	return within(matter(old), c.terms) && (len(c.head) == 0 || c.other() || within(matter(c), old.terms))
}

// likeness finds a repeat. Anything less than the same words may differ in meaning: "from 9" and "until 9" share their terms.
func (c Claim) likeness(old Claim) Relation {
	const connectives = "called|named|in|at|on|every|with|for|since|as|and|because|who"
	now, then := c.gist(), old.gist()
	if more, ok := strings.CutPrefix(then, now); ok && (more == "" || lineOf(more).opens(connectives) && !c.line.has(denials)) {
		return Repeats
	}
	if more, ok := strings.CutPrefix(now, then); ok && len(old.terms) > 0 && lineOf(more).opens(connectives) && !c.line.has(denials) {
		return Extends
	}
	return Unrelated
}

func (c Claim) gist() string {
	var gist strings.Builder
	for _, word := range c.line.words() {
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
		return slices.Equal(c.head, old.head) && (c.name == old.name || c.line.has(changes))
	}
}

// ends reports whether c denies or ends what old affirms, or affirms what it denies.
func (c Claim) ends(old Claim) bool {
	denied := func(x Claim) (terms []string) {
		for clause := range strings.SplitSeq(strings.NewReplacer(" and ", ",", " but ", ",", ";", ",").Replace(x.Text), ",") {
			if _, object, found := lineOf(clause).cut(endings + "|" + denials); found {
				if lineOf(clause).has("left my|left the|dropped my|dropped the|stopped the") {
					continue // as one leaves keys
				}
				object, _, _ = object.cut("because|since|so")
				if lineOf(clause).has("moved from|switched from") {
					object, _, _ = object.cut("to")
				}
				return object.without(incidental)
			}
		}
		return nil
	}
	now, then := denied(c), denied(old)
	if c.line.has(feelings) && !old.line.has(feelings+"|favourite|favorite|prefer") || then != nil && old.line.has(feelings) && !c.line.has(feelings) {
		return false // one can hate the town that one lives in
	}
	if then != nil {
		return now == nil && within(then, c.terms) && len(c.terms) <= len(old.terms) && !old.line.has("instead of|rather than")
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
	switch value := c.line.without(strings.Join(append(phrases, incidental), "|")); {
	case c.line.has(denials + "|used to|" + intended), old.line.has(denials):
		return Unrelated
	case within(value, old.terms):
		return Repeats
	case len(search.Shared(names(old.Text), names(c.Text))) > len(strings.Fields(c.name)) && !c.line.has("from"):
		return Unsure // "I live in Oslo, near the park"
	case slices.ContainsFunc(c.line.words(), func(w string) bool { return len(w) == 4 && w > "1900" && w < "2020" }) && filled[0] == "home":
		return Unsure // a move of long ago
	case filled[0] == "home" && !c.line.has(changes+"|relocated") && c.line.has(countries) != old.line.has(countries):
		return Unsure // Oslo is in Norway
	case filled[0] == "employer" && !c.line.has(changes+"|started") && c.line.has("for") != old.line.has("for"):
		return Unsure // one works at Acme for Maria
	case filled[0] == "job" && !c.line.has(changes), len(filled) < len(old.slots) && !slices.Contains(old.slots, "job"):
		return Unsure // people have two jobs, and the old claim may say more
	}
	return Replaces
}

// resets reports whether c gives "my X is Y" another Y.
func (c Claim) resets(old Claim) bool {
	if len(old.head) == 0 || old.name != "" || !old.predicate.opens(copulas) || c.line.has(denials) {
		return false
	}
	noun := old.head[len(old.head)-1]
	single := numeric(string(old.predicate)) || old.predicate.has(weekdays) || among(old.head[0], "favourite|favorite|preferred|main") || noun == "email" || noun == "address"
	named := func(x Claim) bool { return len(names(x.Text)) > 0 && !x.predicate.has("in|at|from|to|on|a|an") }
	if !single && !named(old) || among(noun, several) && !c.line.has(changes) {
		return false
	}
	if slices.Equal(c.head, old.head) && c.name == "" && c.predicate.opens(copulas) {
		if numeric(string(old.predicate)) && noun != "email" && noun != "address" { // "at 9" and "3 hours" measure different things
			more := slices.DeleteFunc(c.predicate.without(changes+"|am|pm|"+weekdays+"|"+months), numeric)
			return numeric(string(c.predicate)) && (len(more) == 0 || within(more, old.terms))
		}
		return single || named(old) && named(c) && nationality(names(c.Text)[0]) == nationality(names(old.Text)[0])
	}
	_, after, switched := c.line.cut("switched|changed|a new|my new")
	return switched && len(c.head) == 0 && within(search.Terms(noun), search.Terms(strings.Join(after.words()[:min(2, len(after.words()))], " ")))
}

// shifts reports whether c gives another time or number to the same thing.
func (c Claim) shifts(old Claim) bool {
	value := func(word string) bool { return numeric(word) || among(word, weekdays+"|"+months) }
	frame := func(x Claim) []string { return slices.DeleteFunc(strings.Fields(x.gist()), value) }
	if !slices.ContainsFunc(c.line.words(), value) || !slices.ContainsFunc(old.line.words(), value) || c.other() && old.other() && !c.sameSubject(old) {
		return false
	}
	if _, _, dated := strings.Cut(old.Text, " 20"); slices.Equal(frame(c), frame(old)) && !dated && !old.line.has(weekdays+"|"+months) {
		words := c.line.words() // a count, whereas two dates may be two occasions, and "bus 12" is a name
		at := slices.IndexFunc(words, value)
		return at > 0 && (among(words[at-1], auxiliaries+"|at|im|about") || at < len(words)-1 && among(strings.TrimSuffix(words[at-1], "s"), habits+"|weigh|earn|pay"))
	}
	topic := func(x Claim) []string {
		return search.Telling(search.Terms(strings.Join(slices.DeleteFunc(frame(x), func(w string) bool { return among(w, changes+"|"+incidental) }), " ")))
	}
	return c.line.has("moved|pushed|rescheduled|changed|now|instead|actually") && within(topic(c), topic(old))
}

// Amends reports whether a message has the form of a correction that Amend may apply.
func Amends(message string) bool {
	return len(message) < 120 && !strings.Contains(message, "?") && lineOf(message).has("not|i meant|i mean|make that|в виду|ich meinte|quise decir")
}

// Amend applies a correction that cannot stand alone, such as "I meant Braga" or "it's
// Klara, not Clara", to the fact that it corrects. latest says that the fact was said just before.
func Amend(correction, fact string, latest bool) (amended string, ok bool) {
	correction = strings.TrimRight(strip(correction), ".! ")
	kind := func(word string) int {
		return slices.Index([]bool{numeric(word), among(bare(word), weekdays), among(bare(word), months), isName(word)}, true)
	}
	if right, wrong, found := strings.Cut(correction, " not "); found {
		words, count := strings.Fields(strings.TrimSuffix(right, ",")), len(strings.Fields(wrong))
		if count == 0 || len(words) < count || kind(wrong) < 0 || kind(words[len(words)-count]) != kind(strings.Fields(wrong)[0]) || !search.Contains(fact, wrong) || !strings.Contains(fact, wrong) {
			return "", false
		}
		frame := lineOf(strings.Join(words[:len(words)-count], " ")).without("meant|mean|name|called|spelled|spelt")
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

// Kind is the sort of thing that a fact tells.
type Kind int

// The kinds of fact.
const (
	Profile Kind = iota
	Preference
	Entity
)

// Kind says what sort of fact a claim would be, and whether its form alone shows that it lasts.
func (c Claim) Kind() (kind Kind, lasts bool) {
	settled := !c.line.has(passing + "|" + intended)
	switch {
	case c.other():
		return Entity, settled && len(c.head) > 0 && (len(c.slots) > 0 || len(names(c.Text)) > 0 || c.line.has(conditions))
	case c.line.has("favourite|favorite|i prefer|call me") || search.Lasting(c.Text) && !search.Personal(c.Text):
		return Preference, settled && search.Personal(c.Text)
	case c.line.has("like|love|hate|dislike|enjoy|cant stand|люблю|нравится|mag|liebe|gusta|喜 欢|好 き") || search.Lasting(c.Text):
		return Preference, false
	case !search.Personal(c.Text) && len(c.slots) == 0:
		return Entity, false
	}
	return Profile, settled && search.Personal(c.Text) && (len(c.slots) > 0 || c.line.has(conditions))
}

const conditions = "allergic|allergy|intolerant|birthday|аллерги*|allergisc*|alérgic*|过 敏|ア レ ル ギ"

// Names returns the names that a claim holds, its subject's included.
func (c Claim) Names() []string {
	return search.Unique(append(names(c.Text), strings.Fields(c.name)...))
}
