package claim

import (
	"slices"
	"strings"

	"hone/data/search"
)

// Claim is a statement, read for comparing with others.
type Claim struct {
	Text    string
	line    search.Line
	speaker string // who said it, in a group
	// A claim about the user has neither head nor name. "My sister Clara" has both.
	head      []string
	name      string
	terms     []string
	slots     []string
	predicate search.Line // what is said of the subject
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
	c := Claim{Text: text, line: search.LineOf(text), speaker: speaker}
	c.terms = c.line.Without(incidental)
	c.readSubject()
	for _, s := range slots() {
		if c.fills(s) {
			c.slots = append(c.slots, s.name)
		}
	}
	if _, age, found := c.line.Cut("^im|^i am|^i turned|^i just turned"); found && len(age.Without("now")) == 1 && numeric(string(age)) && len(age.Words()[0]) <= 2 {
		c.slots = append(c.slots, "age")
	}
	if c.occupation() && !slices.Contains(c.slots, "job") {
		c.slots = append(c.slots, "job")
	}
	return c
}

func (c *Claim) readSubject() {
	typed, words := strings.Fields(c.Text), c.line.Words()
	c.predicate = c.line
	if len(typed) < 2 || len(words) < 2 || slices.Equal(words[2:min(len(words), 4)], []string{"and", "i"}) {
		return
	}
	if !search.Among(words[0], mine) {
		third := search.Among(words[1], verbs) || strings.HasSuffix(words[1], "s") || strings.HasSuffix(words[1], "ed")
		if isName(typed[0]) && third && !search.Among(words[0], self+"|always|never") && len(search.Terms(words[0])) > 0 {
			c.name, c.predicate = words[0], search.LineOf(strings.Join(typed[1:], " "))
		}
		return
	}
	end := 1
	for ; end < min(len(typed), 6); end++ {
		word := bare(typed[end])
		person := len(c.head) > 0 && search.Among(c.head[len(c.head)-1], kin)
		switch {
		case end > 1 && person && isName(typed[end]):
			if c.name == "" {
				c.name = word
			}
			continue
		case end > 1 && (search.Among(word, verbs) || person && strings.HasSuffix(word, "s") || c.name != ""):
		case word == "new" || word == "current":
			continue
		default:
			c.head = append(c.head, word)
			continue
		}
		break
	}
	c.predicate = search.LineOf(strings.Join(typed[end:], " "))
}

// occupation reports whether a claim says what someone does, as "I'm a nurse" does.
func (c Claim) occupation() bool {
	before, rest, found := c.line.Cut("im a|im an|am a|am an|is a|is an|im now a|am now a|is now a|became a|became an")
	rest, _, _ = rest.Cut("at|in|on|for|with|now|and|who|of")
	words := rest.Words()
	if !found || len(words) == 0 || len(words) > 3 || rest.Opens("new|good|bad|big|keen|fast|slow|terrible") || before.Has("who|that") || !c.other() && len(c.head) > 0 {
		return false
	}
	last := words[len(words)-1]
	return search.Among(last, "nurse|pilot|chef|student|architect|analyst|midwife|mechanic|teacher|doctor|dentist|manager|accountant|consultant|assistant") ||
		!search.Among(last, kin+"|beginner|volunteer|runner|smoker|owner|member|user|reader|swimmer|lover|vegetarian|pescatarian") &&
			slices.ContainsFunc([]string{"er", "or", "ist", "ian"}, func(ending string) bool { return strings.HasSuffix(last, ending) })
}

// other reports whether a claim is about someone other than the user.
func (c Claim) other() bool {
	return c.name != "" || slices.ContainsFunc(c.head, isKin)
}

// person returns the terms that name whom a claim is about, unless that is the user.
func (c Claim) person() []string {
	if !c.other() {
		return nil
	}
	return search.Terms(strings.Join(c.head, " ") + " " + c.name)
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
	settled := !c.line.Has(passing + "|" + intended)
	switch {
	case c.other():
		return Entity, settled && len(c.head) > 0 && (len(c.slots) > 0 || len(names(c.Text)) > 0 || c.line.Has(conditions))
	case c.line.Has("favourite|favorite|i prefer|call me") || search.Lasting(c.Text) && !search.Personal(c.Text):
		return Preference, settled && search.Personal(c.Text)
	case c.line.Has("like|love|hate|dislike|enjoy|cant stand|люблю|нравится|mag|liebe|gusta|喜 欢|好 き") || search.Lasting(c.Text):
		return Preference, false
	case !search.Personal(c.Text) && len(c.slots) == 0:
		return Entity, false
	}
	return Profile, settled && search.Personal(c.Text) && (len(c.slots) > 0 || c.line.Has(conditions))
}

const conditions = "allergic|allergy|intolerant|birthday|аллерги*|allergisc*|alérgic*|过 敏|ア レ ル ギ"

// Names returns the names that a claim holds, its subject's included.
func (c Claim) Names() []string {
	return search.Unique(append(names(c.Text), strings.Fields(c.name)...))
}
