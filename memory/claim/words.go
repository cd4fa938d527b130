// Package claim reads what a user says about their life, with no model: which statements
// can stand as facts, how a new one bears on an old one, and which words repeat one. Its
// lists are fullest for English; what they miss is left to the model or left alone. It
// stores nothing, and may import data/search.
package claim

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hone/data/search"
)

// within reports whether there are some terms, and all are among the whole.
func within(part, whole []string) bool {
	return len(part) > 0 && !slices.ContainsFunc(part, func(term string) bool { return !slices.Contains(whole, term) })
}

// isKin reports whether a word names one or more of the people and animals that a user has.
func isKin(word string) bool {
	return search.Among(word, kin) || search.Among(strings.TrimSuffix(word, "s"), kin)
}

// bare is a word as it was typed, in the form that lines hold.
func bare(word string) string { return strings.Join(search.Words(word), " ") }

func capital(word string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(word, `"'“(`))
	return unicode.IsUpper(first)
}

func numeric(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }

func capitalise(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// isName reports whether a word inside a sentence names someone or somewhere.
func isName(word string) bool {
	return capital(word) && !search.Among(bare(word), "i|im|ive|ill|id|dr|mr|mrs|ms|"+weekdays+"|"+months)
}

// names returns the names in a sentence, apart from its first word.
func names(text string) (found []string) {
	words := strings.Fields(text)
	for i := 1; i < len(words); i++ {
		if isName(words[i]) && len(search.Terms(words[i])) > 0 {
			found = append(found, bare(strings.TrimSuffix(strings.TrimSuffix(words[i], "'s"), "’s")))
		}
	}
	return found
}

// behind returns what follows the first listed of some openings, as it was typed.
func behind(text, openings string) (rest string, found bool) {
	start := search.LineOf(text[:min(len(text), 120)])
	after, found := start.After(openings)
	if !found {
		return text, false
	}
	want := len(start.Words()) - len(after.Words())
	for i, r := range text {
		boundary := r > 0x2E7F || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '\'' && r != '’'
		if last, _ := utf8.DecodeLastRuneInString(text[:i]); (boundary || last > 0x2E7F) && len(search.Words(text[:i])) == want {
			return strings.TrimLeft(text[i:], " \n\t,:;.!-–—，：、"), true
		}
	}
	return "", true
}

const (
	weekdays = "monday*|tuesday*|wednesday*|thursday*|friday*|saturday*|sunday*"
	months   = "january|february|march|april|may|june|july|august|september|october|november|december"
	mine     = "my|our|мой|моя|моё|мои|мою|моего|наш|наша|mein|meine|unser|unsere|mi|mis|nuestro|nuestra"
	self     = "i|im|ive|ill|id|we|weve|were|я|мы|меня|мне|у|ich|wir|yo|soy|vivo|tengo|trabajo|me|我|私"
	women    = "wife|girlfriend|fiancee|mother|mum|mom|sister|daughter|aunt|niece|grandmother|grandma|granddaughter|жена|мама|сестра|дочь|frau|mutter|schwester|tochter|esposa|madre|hermana|hija"
	men      = "husband|boyfriend|fiance|father|dad|brother|son|uncle|nephew|grandfather|grandpa|grandson|муж|папа|брат|сын|mann|vater|bruder|sohn|esposo|marido|padre|hermano|hijo"
	// others are the rest of the people and animals that a user has.
	others = "partner|friend|cousin|colleague|coworker|neighbour|neighbor|flatmate|roommate|boss|manager|landlord|doctor|dentist|teacher|therapist|accountant|" +
		"client|kid|child|baby|parent|dog|cat|puppy|kitten|horse|друг|кот|кошка|собака|freund|freundin|hund|katze|kater|amigo|amiga|perro|gato"
	kin = women + "|" + men + "|" + others
	// several are those of which people often have more than one.
	several = "sister|brother|daughter|son|aunt|uncle|niece|nephew|cousin|friend|colleague|coworker|neighbour|neighbor|client|kid|child|dog|cat|project"
	copulas = "is|are|was|were|am|ist|sind|heißt|es|son|зовут|это"
	verbs   = copulas + "|has|have|had|does|do|did|doesnt|dont|isnt|cant|can|will|wont|got|went|left|quit|sold|took|met|no|now|just|also|still|never|always|" +
		"живёт|живет|работает|переехал*|wohnt|arbeitet|hat|vive|trabaja|tiene|se"
)
