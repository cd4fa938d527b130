package claim

import (
	"slices"
	"strings"

	"hone/data/search"
)

// Weight says how much the form of a sentence speaks for keeping it. It rests on what statements
// are made of, a subject and then a verb, as the verbs that can open a request have no end.
type Weight int

// The weights, lightest first.
const (
	NoStatement  Weight = iota // "Thank Luis for the lift", "Just one title"
	Incident                   // "Tom fixed my bike": it matters only if it changes a fact
	Circumstance               // "I fly to Lima in May": it may matter, unless it only leads in to a request
	State                      // "I keep bees"
)

const (
	// speaking are the words for the user that can be a subject, beyond those of self and mine.
	speaking = "je|j|jai|nous|mon|ma|mes|io|sono|mio|mia|eu|sou|moro|meu|minha|ik|mijn|estoy|somos|vivimos|tenemos|mir|живу|работаю|люблю|僕|俺"
	// settings open a phrase that may stand before the subject.
	settings = "in|on|at|as|for|since|after|before|during|from|with|by|until|when|whenever|because|although|every|each|most|these|this|last|next|" +
		"now|nowadays|today|tomorrow|yesterday|sometimes|often|always|never|anyway|no|one|two|three|a|an|теперь|сейчас|вообще|jetzt|seit|ahora|desde"
	auxiliaries = copulas + "|has|have|had|does|doesnt|dont|isnt|arent|cant|cannot|can|will|wont"
	habits      = "live|work|teach|study|speak|own|run|drive|use|play|take|smoke|eat|drink|keep|wear|manage|coach|collect|ride|rent|commute|volunteer|practise|practice|" +
		"grow|sing|support|suffer|avoid|follow|like|love|hate|dislike|enjoy|prefer|stand|studie|goe|teache|coache|attend"
	often = "always|never|usually|often|every|daily|weekly|a day|a week|years|since|anymore|no longer|these days|nowadays|favourite|favorite|" +
		"mondays|tuesdays|wednesdays|thursdays|fridays|saturdays|sundays|weekdays|weekends|training for|learning|studying"
	milestones = "born|grew up|married|engaged|divorced|widowed|retired|graduated|diagnosed|adopted|promoted|hired|laid off|died|passed away|emigrated|relocated|" +
		"quit|gave up|given up|became|new job|surgery|studied|used to"
	changeovers = "moved|bought|sold|started|joined|switched|left|stopped|dropped|got|lived|worked|founded|opened"
	irregular   = "was|were|had|did|didnt|went|came|got|made|took|gave|saw|met|wrote|read|sent|found|lost|broke|bought|sold|left|told|said|heard|ran|ate|drank|spent|paid|" +
		"built|won|forgot|fell|put|brought|caught|drew|drove|flew|lent|spoke|threw|woke|began|quit|became|grew|been|done|written|seen|taken|given|broken"
	adverbs = "just|also|still|really|now|finally|recently|actually|only|already|both|all|mostly|currently|always|never|usually|often|do|dont|doesnt|does|not|cant|cannot|no|longer"
)

// Weigh reads the form of one of the parts that Stated returns.
func Weigh(statement string) Weight {
	c := Read(statement)
	subject, predicate := c.parts()
	switch subject {
	case "":
		return NoStatement
	case foreign:
		return State // its tense cannot be read
	}
	for len(predicate) > 1 && search.Among(predicate[0], adverbs) {
		predicate = predicate[1:]
	}
	rest := search.LineOf(strings.Replace(strings.Join(predicate, " "), "have got", "have", 1))
	_, done, perfect := rest.Cut("^have|^has")
	bygone := past(rest.First()) || perfect && past(done.First()) && done.First() != "been"
	_, doing, _ := rest.Cut("^am|^is|^are")
	busy := strings.HasSuffix(doing.First(), "ing") && !search.Among(doing.First(), "learning|studying|training|taking|breastfeeding|getting")
	own := subject == "i" || subject == "my"
	told, _, _ := c.line.Cut("about") // what follows is a topic
	switch {
	case len(c.slots) > 0, told.Has(milestones) && own && (subject == "i" || c.other()), told.Has("birthday is|anniversary is"):
		return State
	case len(predicate) == 0:
		return Incident
	case bygone && (rest.Has(changeovers+"|"+milestones) && (subject == "i" || c.other()) || subject == "i" && numeric(statement)):
		return Circumstance
	case bygone:
		return Incident
	case !busy && (own || c.other()) && (search.Constraint(string(told)) > 0 || told.Has(often)), !c.line.Has(passing+"|tomorrow") && c.abides(subject, rest):
		return State
	case !own && !search.Personal(statement) && !numeric(statement) && !c.line.Has(weekdays+"|"+months+"|"+often) && len(names(statement)) == 0:
		return Incident // "Shorter is better"
	}
	return Circumstance
}

// foreign stands for the subject of a statement that is not in English.
const foreign = "?"

// parts finds a statement's subject, which is "i" for the user, and the words from its verb on.
func (c Claim) parts() (subject string, predicate []string) {
	words := c.line.Words()
	if len(words) < 2 {
		return "", nil
	}
	if first := words[0]; search.Among(first, settings) || strings.HasSuffix(first, "ly") && !strings.HasSuffix(first, "ply") {
		at := slices.IndexFunc(words[:min(len(words)-1, 7)], func(w string) bool { return search.Among(w, self+"|"+mine) && w != "me" })
		if at > 0 && (!search.Among(words[at], mine) || slices.ContainsFunc(words[at:], finite) && !c.line.Has("who|that|which")) {
			return Read(strings.Join(words[at:], " ")).parts()
		}
	}
	first, verb := words[0], slices.IndexFunc(words[1:], finite)+1
	switch implied := map[string]string{"im": "am", "ive": "have", "weve": "have", "were": "am", "ill": "will"}[first]; {
	case implied != "":
		return "i", append([]string{implied}, words[1:]...)
	case first == "i" || first == "we":
		return "i", words[1:]
	case search.Among(first, "my|our"):
		return c.ownedParts(verb)
	case search.Among(first, self+"|"+mine+"|"+speaking), len(c.slots) > 0 && first[0] > 0x7F:
		return foreign, nil
	case search.Among(first, "the|they|theyre|it|its|there|theres"):
		return first, words[max(verb, 1):]
	case past(first) && first != "read" && first != "put", search.Among(first, "allergic|born"), len(c.slots) > 0 && search.Among(first, "living|working|vegan|vegetarian"), first == "just" && past(words[1]):
		return "i", words // "Got a new number"
	}
	return c.namedParts()
}

// ownedParts is parts for a sentence that opens with "my". verb is where its first known verb stands, or 0.
func (c Claim) ownedParts(verb int) (subject string, predicate []string) {
	words := c.line.Words()
	plainVerb := slices.ContainsFunc(words[2:], func(w string) bool { return strings.HasSuffix(w, "s") }) && (c.other() || c.line.Has(often))
	switch and := slices.Index(words, "i"); {
	case and > 1 && words[and-1] == "and":
		return "i", words[and+1:]
	case len(c.head) > 0 && finite(c.predicate.First()):
		return "my", c.predicate.Words()
	case verb > 1:
		return "my", words[verb:]
	case plainVerb || strings.Contains(c.Text, ":"):
		return "my", words[2:]
	}
	return "my", nil
}

// namedParts is parts for a sentence that opens with a name, which looks like a request's verb until its own verb follows.
func (c Claim) namedParts() (subject string, predicate []string) {
	typed := strings.Fields(c.Text)
	end := 1
	for end < len(typed)-1 && capital(typed[end]) {
		end++
	}
	rest := search.LineOf(strings.Join(typed[end:], " "))
	predicate = rest.Words()
	for len(predicate) > 1 && search.Among(predicate[0], "now|just|also|still|really|never|always") {
		predicate = predicate[1:]
	}
	owns := strings.HasSuffix(typed[0], "'s") || strings.HasSuffix(typed[0], "’s")
	switch at := slices.IndexFunc(predicate, finite); {
	case at < 0, search.Among(bare(typed[0]), "lets|whats|heres|thats"):
	case owns:
		return bare(typed[0]), predicate[at:]
	case at == 0 && (end == 1 || search.Among(bare(typed[0]), "dr|mr|mrs|ms|aunt|uncle") || rest.Opens("is my|is our")):
		return bare(typed[0]), predicate
	}
	return "", nil
}

// finite reports whether a word is a verb that has a subject before it.
func finite(word string) bool {
	stem, third := strings.CutSuffix(word, "s")
	return search.Among(word, auxiliaries+"|живёт|живет|работает|переехал*|wohnt|arbeitet|hat|vive|trabaja|tiene") || past(word) ||
		third && search.Among(stem, habits+"|turn|start|want|need|get|come|leave|arrive|expire|end|open|close|meet")
}

func past(word string) bool {
	return search.Among(word, irregular) || len(word) > 4 && strings.HasSuffix(word, "ed") && !strings.HasSuffix(word, "eed") && word != "embed" && word != "shred"
}

// abides reports whether a predicate in the present tense says how things are, and not what is going on.
func (c Claim) abides(subject string, predicate search.Line) bool {
	verb := predicate.First()
	_, what, is := predicate.Cut("^am|^is|^are")
	_, owned, has := predicate.Cut("^have|^has")
	named := len(names(c.Text)) > 0
	switch {
	case subject != "i" && !c.other() && !predicate.Opens("is my|is our"): // "Our supplier is Hartley Mills", but not "My post is about bread"
		typed := strings.Fields(c.Text)
		at := slices.IndexFunc(typed, func(w string) bool { return search.Among(w, copulas) }) + 1
		return subject == "my" && is && at < len(typed) && (isName(typed[at]) || what.Opens("called|named"))
	case is:
		return what.Opens("a|an|the|my|our|called|named|from|afraid|scared|left handed|colour blind|color blind|dyslexic|autistic|disabled") && !what.Opens("a bit|a little") ||
			numeric(what.First()) || subject == "my" && named && !strings.HasSuffix(what.First(), "ing") ||
			len(what.Words()) <= 2 && len(what.Words()) > 0 && slices.Contains(names(c.Text), what.Words()[0])
	case has:
		return owned.Has(kin+"|kids|children|twins|sons|daughters|sisters|brothers|dogs|cats|called|named|chronic|adhd|dyslexia|arthritis|migraines|degree|bad knee|bad back") && !owned.Has("with|for|from|to")
	}
	if predicate.Has("this|these|your|into|error") || verb == "keep" && strings.HasSuffix(append(predicate.Words(), "")[1], "ing") {
		return false // "I love this song", "I keep getting a timeout"
	}
	return search.Among(verb, habits) || search.Among(strings.TrimSuffix(verb, "s"), habits) || subject == "my" && c.name != ""
}

// LeadsIn reports whether a message asks for something, so that what it states may be only the material for that.
func LeadsIn(message string) bool {
	return slices.ContainsFunc(search.Sentences(message), func(sentence string) bool {
		sentence = strip(sentence)
		l := search.LineOf(sentence)
		orders := (len(l.Words()) > 2 || l.Has("it|me|them|her|him|this")) && !l.Opens(pointers+"|thanks|thank you") && Weigh(sentence) == NoStatement
		return (orders || search.Asks(sentence)) && !search.Lasting(sentence)
	})
}

// Orders reports whether a sentence is a standing order, such as "Call me Sam" or "No emojis, ever".
func Orders(sentence string) bool {
	l := search.LineOf(sentence)
	_, order := behind(strings.TrimPrefix(strings.ToLower(sentence), "please "), "always|never|from now on|call me|address me|prefer|всегда|никогда|зови меня|immer|nie|nenn mich|siempre|nunca|llámame")
	return order && !l.Opens("never mind") || l.Has("from now on|going forward|in future|keep answers|keep replies|your answers|your replies|отвечай|antworte") || l.Opens("no|dont|do not") && l.Has("ever")
}
