package claim

import (
	"slices"
	"strings"

	"hone/data/search"
)

const (
	leadIns = "hi|hello|hey|oh|oops|sorry|ok|okay|so|well|also|and|but|btw|by the way|fyi|honestly|big news|good news|update|just so you know|for the record|yes|yeah|ugh|" +
		"привет|кстати|hallo|übrigens|hola|por cierto"
	// passing words tie a statement to its moment.
	passing = "today|tonight|right now|at the moment|this morning|this afternoon|this evening|this week|for now|just had|сейчас|сегодня|heute|gerade|hoy|今 天|今 日"
	// asides are suppositions and talk about the conversation.
	asides = "^remember|^forget|^dont forget|forgotten|^if|^maybe|^perhaps|^suppose|^imagine|^pretend|^lets say|^i think|^i thought|^i guess|^i wonder|^i wish|^i hope|^i bet|^i meant|^i mean|^i see|^i said|^i agree|" +
		"^i understand|^i know|^i dont know|^i dont understand|^ill try|^ill check|^ill let|^id|a question|^если|^может|^wenn|^vielleicht|^si|^quizás|^如 果|^も し"
	pointers = "it|its|that|thats|this|these|those|they|theyre|he|hes|his|she|shes|her|there|theres|он|она|они|это|er|sie|es|das|él|ella|eso|他|她|彼"
)

// strip drops the words that merely lead in.
func strip(text string) string {
	for {
		rest, found := behind(text, leadIns)
		if first, after, parted := strings.Cut(text, ", "); !found && parted && search.Among(bare(first), "no|nope|нет|nein") && len(search.Words(first)) == 1 {
			rest, found = after, true
		}
		if !found || rest == "" {
			return text
		}
		text = rest
	}
}

// unannounced drops an opening such as "Big news:", which would make the rest of its line read as pasted.
func unannounced(message string) string {
	if strings.Contains(message, "\n") {
		return message
	}
	return strip(message)
}

// Stated returns what a message states, each part in the user's words and able to stand
// alone a year later. "She" becomes whoever was named just before, in this message or in
// those before it, which come oldest first. What stays unclear is left out.
func Stated(message string, before ...string) (facts []string) {
	if search.LineOf(message[:min(len(message), 100)]).Has("^pretend|^imagine|^suppose|roleplay|role play|^act as|^lets play") {
		return nil
	}
	for _, statement := range search.Statements(unannounced(message)) {
		earlier, _, _ := strings.Cut(message, statement)
		parts := alone(statement, append(slices.Clone(before), earlier[max(len(earlier)-600, 0):]))
		facts = append(facts, slices.DeleteFunc(parts, func(part string) bool { return search.LineOf(part).Has(asides) })...)
	}
	return facts
}

// alone cuts a statement into the parts that can stand alone.
func alone(statement string, before []string) (parts []string) {
	for _, sentence := range search.Sentences(statement) {
		if last := len(parts) - 1; last >= 0 && strings.HasSuffix(parts[last], ":") {
			parts[last] += " " + sentence
			continue
		}
		for _, part := range clauses(strip(sentence)) {
			part = resolve(part, append(slices.Clone(before), parts...))
			if !dangles(part) {
				parts = append(parts, part)
			} else if last := len(parts) - 1; last >= 0 && search.LineOf(part).Opens(pointers) {
				parts[last] += " " + part
			}
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return len(search.Terms(part)) == 0 || len(search.Words(part)) < 2 })
}

// clauses parts "I'm Ada and I live in Oslo", so that each half can change by itself.
func clauses(sentence string) []string {
	for _, joint := range []string{", and that ", " and that ", ", and ", " and ", ", ", " и ", " und "} {
		for at := 0; ; {
			next := strings.Index(sentence[at:], joint)
			if next < 0 {
				break
			}
			left, right := sentence[:at+next], sentence[at+next+len(joint):]
			at += next + len(joint)
			if !search.LineOf(left).Opens(self+"|"+mine) || len(search.Terms(left)) == 0 || len(search.Words(left)) < 2 || search.LineOf(left).Has(endings+"|switched|changed|if|when|that") {
				continue
			}
			if search.LineOf(right).Opens("work|live|drive|teach|speak") && search.LineOf(left).Opens("i|im") {
				right = "I " + right
			}
			whole := func(c Claim) bool {
				return c.line.Opens(self) || len(c.slots) > 0 && c.line.Opens(mine) || len(c.head) > 0 && len(c.predicate.Words()) > 1
			}
			if whole(Read(left)) && whole(Read(right)) && !dangles(right) && !search.LineOf(right).Opens("me") {
				return append([]string{left}, clauses(right)...)
			}
		}
	}
	return []string{sentence}
}

// resolve puts a person in the place of an opening "he" or "she".
func resolve(sentence string, before []string) string {
	first, rest, _ := strings.Cut(sentence, " ")
	form, known := map[string][2]string{
		"she": {men, ""}, "shes": {men, " is"}, "her": {men, "'s"}, "he": {women, ""}, "hes": {women, " is"}, "his": {women, "'s"},
	}[bare(first)]
	for i := len(before) - 1; known && i >= max(len(before)-3, 0); i-- {
		switch people := peopleIn(before[i], form[0]); len(people) {
		case 0:
		case 1:
			return capitalise(people[0]) + form[1] + " " + rest
		default:
			return sentence
		}
	}
	return sentence
}

// peopleIn returns those whom a text introduces, such as "my sister Clara", apart from some kinds.
func peopleIn(text, except string) (people []string) {
	words := strings.Fields(text)
	for i := 0; i+1 < len(words); i++ {
		if !search.Among(bare(words[i]), "my|our") || !search.Among(bare(words[i+1]), kin) || search.Among(bare(words[i+1]), except) {
			continue
		}
		person, rest := words[i:i+2:i+2], words[i+2:]
		for len(rest) > 0 && search.Among(rest[0], "is|called|named") {
			rest = rest[1:]
		}
		for ; len(rest) > 0 && isName(rest[0]) && !strings.ContainsAny(person[len(person)-1], ".?!"); rest = rest[1:] {
			person = append(person, rest[0])
		}
		people = append(people, strings.TrimRight(strings.Join(person, " "), ".,?!;"))
	}
	if c := Read(text); len(people) == 0 && c.name != "" && len(c.head) == 0 && len(search.Sentences(text)) == 1 && !search.Asks(text) {
		return words[:1]
	}
	return search.Unique(people)
}

// dangles reports whether a sentence leans on something outside it.
func dangles(sentence string) bool {
	l := search.LineOf(sentence)
	if _, rest, timed := l.Cut("^these days|^this year|^this month|^this spring|^this summer|^this autumn|^this winter"); timed {
		l = rest
	}
	if _, what, dummy := l.Cut("^its my|^it is my|^its our|^it is our"); dummy && (numeric(string(what)) || what.Has(weekdays+"|"+months+"|tomorrow")) {
		return false // "it's my birthday on 5 June"
	} else if l.Opens(pointers) {
		return !l.Has(mine) || l.Opens("he|hes|his|she|shes|her|that|thats|this|it|its")
	}
	if before, after, found := l.Cut("it|them|there|him|that|this|those|one"); found && len(search.Terms(string(before))) <= 1 {
		return len(after.Without("now|anymore|lot|much|really")) == 0 || l.Has("it|them|there|him") && !search.Lasting(sentence) && len(names(sentence)) == 0
	}
	words := slices.DeleteFunc(l.Words(), func(w string) bool { return search.Among(w, "too|as|well|either|also|now") })
	if last := len(words) - 1; last > 0 && search.Among(words[last], "allergic|intolerant|afraid|interested") {
		return len(search.Terms(words[last-1])) == 0 // "is allergic", and not "is lactose intolerant"
	}
	return len(words) == 0 || search.Among(words[len(words)-1], "is|am|are|do|does|did|dont|doesnt|has|have|same")
}

// Passing reports whether the form of a statement shows that it will not matter next month.
func Passing(statement string) bool {
	l := search.LineOf(statement)
	const moods = "tired|exhausted|sleepy|hungry|bored|stressed|annoyed|confused|sore|slept|feeling|waiting|stuck|busy|running late|устал*|müde|cansado|cansada"
	atHand := l.Opens("the") && !search.Personal(statement) && !numeric(statement) // "The query is slow"
	return (atHand || l.Has(moods) || search.Debugging(statement) && !numeric(statement)) && !l.Has("always|usually|every|often|never|chronic*") && len(names(statement)) == 0
}

// Supported reports whether the user's own messages hold all that a fact says. Dates
// are not checked against them, so the fact must be given before they are made absolute.
func Supported(fact string, messages ...string) bool {
	var own []string
	for _, message := range messages {
		own = slices.Concat(own, search.Asserted(message), search.Asserted(unannounced(message)), search.Sentences(ReadWish(message).Text))
	}
	terms := search.LineOf(fact).Without("user|users|owner|named|called|name")
	if !within(terms, search.Terms(strings.Join(own, " "))) {
		return false
	}
	// The sentence that makes its point must agree on whether it is so.
	return slices.ContainsFunc(own, func(sentence string) bool {
		before, _, quoted := search.LineOf(sentence).Cut(strings.TrimSpace(string(search.LineOf(fact))))
		if words := before.Words(); quoted {
			return !search.LineOf(strings.Join(words[max(len(words)-2, 0):], " ")).Has(denials)
		}
		return slices.Contains(search.Terms(sentence), terms[len(terms)-1]) && search.LineOf(sentence).Has(denials) == search.LineOf(fact).Has(denials)
	})
}

// General reports whether a rule holds for every request, and not for the kind of task that was asked for before it.
func General(rule, asked string) bool {
	const mannerOrTask = "reply|replies|response*|apolog*" // a task, if the request was for one
	const manner = "answer*|respond|talk|speak|call me|address me|emoji*|metric|imperial|units|celsius|fahrenheit|kilomet*|spelling|british english|american english|" +
		"24 hour|jargon|exclamation*|disclaimer*|follow up|small talk|in general|everything|anything|отвеча*|ответ*|antwort*|respond*|respuesta*|回 答|答 え"
	l, task := search.LineOf(rule), search.Read(asked, false)
	order := l
	if head, _, _ := strings.Cut(rule, ", I"); search.LineOf(head).Has(manner) { // in "never use emojis, I hate them", "them" is no task
		order = search.LineOf(head)
	}
	switch {
	case l.Has("in any answer|in all answers|in all your answers|for everything"):
		return true
	case l.Has("when i ask|whenever i ask|when you write|when writing|like that") || order.Has("it|them|these|those|this"):
		return false
	case len(search.Telling(search.Shared(l.Without(manner), task.AllTerms()))) > 0:
		return false
	}
	return l.Has(manner+"|"+mannerOrTask) || strings.HasSuffix(asked, "?") && search.LineOf(asked).Opens("what*|who|when|where|why|how|which|is|are|does|do") && !l.Has("start|end|begin|sign")
}
