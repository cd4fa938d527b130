package search

import (
	"slices"
	"strings"
	"unicode"
)

// Kind says what a message is for.
type Kind int

// The kinds of message.
const (
	SmallTalk Kind = iota
	Remark         // tells something and asks nothing
	FollowUp       // makes sense only after an earlier turn
	Task
)

// Request is a message, read without a model.
type Request struct {
	Kind Kind
	Form Form
	// Instruction is the part that says what to do, without pasted or quoted material.
	Instruction string
	Terms       []string // of the instruction
	// Wording is what requests are compared by: the instruction or, where that
	// says little ("My card is gone. What now?"), all of the user's own sentences.
	Wording string

	aside string // the user's other sentences in a short message, such as "It is Leo's birthday."
}

// AllTerms returns the terms of the instruction, and of the user's other sentences in a short message.
func (r Request) AllTerms() []string { return Unique(slices.Concat(r.Terms, Terms(r.aside))) }

// Commands reports whether a term is a verb that opens requests of every kind, such as "write".
func Commands(term string) bool { return is(term, opener) }

const (
	maxInstructionTerms = 24
	maxWording          = 240
)

// Read finds the instruction in a message and tells what kind it is. inChat
// says that an earlier turn exists for it to refer to.
func Read(message string, inChat bool) Request {
	own, material := split(message)
	if heading := headingOf(message); heading != "" && len(own) > 1 && len(sentences(heading)) < len(own) && own[0] == sentences(heading)[0] {
		own, material = sentences(heading), true
	}
	for i, sentence := range own {
		if bare := dropQuotes(sentence); len(Terms(bare)) > 0 { // a message that is one quotation is still the message
			own[i], material = bare, material || bare != sentence
		}
	}
	var r Request
	asking := slices.DeleteFunc(slices.Clone(own), func(s string) bool { return !Asks(s) || chatter(s) })
	if len(asking) > 0 {
		r.Instruction = strings.Join(asking[:min(len(asking), 2)], " ")
	} else if i := slices.IndexFunc(own, func(s string) bool { return !chatter(s) }); i >= 0 {
		r.Instruction = own[i]
	}
	r.Instruction = strings.TrimRight(r.Instruction, ":： ")
	if len(own) > 1 && !material && len(message) <= maxWording {
		r.aside = strings.Join(own, " ")
	}
	r.Terms = Terms(r.Instruction)
	r.Terms = r.Terms[:min(len(r.Terms), maxInstructionTerms)]
	words, telling := lead(Words(r.Instruction)), len(Telling(r.Terms))
	r.Wording = r.Instruction
	if telling == 0 {
		r.Wording = Clip(strings.Join(own, " "), maxWording)
	}
	switch {
	case inChat && !material && refersBack(lead(Words(strings.Join(own, " "))), words, telling):
		r.Kind = FollowUp
	case len(r.Terms) == 0 || len(words) == 0 || chitChat(words, telling):
		r.Kind = SmallTalk
	case len(asking) == 0 && (is(words[0], subject) && !material || is(words[0], lasting) || thanks(r.Instruction)):
		r.Kind = Remark
	default:
		r.Kind = Task
	}
	r.Form = formOf(r.Kind, words)
	return r
}

// Asks reports whether a sentence is a request or a question.
func Asks(sentence string) bool {
	if endsAsking(sentence) {
		return true
	}
	if strings.HasSuffix(strings.TrimRight(sentence, ".!"), ", please") && !Lasting(sentence) { // "One title, please."
		return true
	}
	for clause := range strings.SplitSeq(strings.ReplaceAll(sentence, " and need a", ", need a"), ",") {
		words := lead(Words(clause))
		wishes := Join(words).Opens("i need|i want a|i want an|i want you|id like|i would like|we need|need|" +
			"мне нужен|мне нужна|мне нужно|я хочу|ich brauche|ich möchte|ich hätte gern|kannst du|necesito|quiero")
		named := len(words) > 1 && words[1] == "is" && !strings.HasPrefix(words[0], "wh") && words[0] != "how" // "Will is my brother"
		if len(words) > 0 && is(words[0], opener) && !named || wishes {
			return true
		}
	}
	return false
}

func endsAsking(sentence string) bool {
	return strings.HasSuffix(sentence, "?") || strings.HasSuffix(sentence, "？")
}

// Personal reports whether a sentence speaks of the user.
func Personal(sentence string) bool { return has(Words(sentence), personal) }

// Lasting reports whether a sentence states a standing wish, such as "always answer in French".
func Lasting(sentence string) bool {
	all := Words(sentence)
	words := lead(all)
	return len(words) > 0 && is(words[0], lasting) || Join(all).Has("always|never|from now on|call me|answer in|reply in|make sure you")
}

// Debugging reports whether a message is about something that does not work.
// Asking for a piece of writing, such as a bug report, is not.
func Debugging(message string) bool {
	message = message[:min(len(message), 300)]
	words := lead(Words(message))
	if len(words) == 0 || has(words[:min(len(words), 3)], writing) {
		return false
	}
	return has(Terms(message), trouble) || words[0] == "why" && slices.Contains(words, "my") ||
		Join(words).Has("401|403|404|502|503|504|wont|not working|doesnt work|isnt working")
}

// Task returns the terms that say what kind of thing a request asks for. In a
// question, a name is only its subject: all that is asked about Napoleon is not one task.
func (r Request) Task() []string {
	words := lead(Words(r.Instruction))
	if len(words) < 2 || !is(words[0], stop) || !is(words[0], opener) || words[1] == "you" || Join(words).Opens("wie|warum") { // German nouns look like names
		return Unique(r.Terms)
	}
	var names []string
	for _, word := range strings.Fields(r.Instruction)[1:] {
		if letters := []rune(word); len(letters) > 1 && unicode.IsUpper(letters[0]) && unicode.IsLower(letters[1]) && !has(Words(word), language) {
			names = append(names, Terms(word)...)
		}
	}
	return Lacking(Unique(r.Terms), names)
}

// Form is the way in which a message brings up its subject. Forms combine into a set.
type Form uint8

// The forms of a message.
const (
	Asking   Form = 0
	Chatting Form = 1 << iota // "good morning"
	Stating                   // "I feel under the weather"
	Denying                   // "don't proofread this"
	Defining                  // "what does proofread mean?"
	Amending                  // "make it shorter", after an answer
)

func formOf(kind Kind, words []string) Form {
	switch {
	case kind == SmallTalk:
		return Chatting
	case kind == FollowUp:
		return Amending
	case denies(words):
		return Denying
	case defines(words):
		return Defining
	case kind == Remark:
		return Stating
	default:
		return Asking
	}
}

// denies reports whether a request opens by forbidding something.
func denies(words []string) bool {
	return !Join(words).Opens("dont forget|do not forget|не забудь") &&
		Join(words).Opens("dont|do not|no need|не|nicht|kein|keine|不 要|别|不 用") ||
		forbidsInSpanish(words) ||
		strings.Contains(strings.Join(words, ""), "しないで")
}

// forbidsInSpanish tells "no traduzcas" from the English "no, …".
func forbidsInSpanish(words []string) bool {
	return len(words) > 2 && words[0] == "no" && len(words[1]) > 5 && strings.HasSuffix(words[1], "as")
}

// defines reports whether a request asks what a word means.
func defines(words []string) bool {
	return len(words) > 0 && words[0] == "what" && words[len(words)-1] == "mean" ||
		Join(words).Opens("что значит|что означает|was bedeutet|qué significa") ||
		HasPiece(strings.Join(words, ""), "什么意思|どういう意味")
}

func has(words []string, c class) bool {
	return slices.ContainsFunc(words, func(w string) bool { return is(w, c) })
}

// lead drops the words that merely lead in.
func lead(words []string) []string {
	for len(words) > 0 && is(words[0], filler) {
		words = words[1:]
	}
	return words
}

func chatter(sentence string) bool {
	return !slices.ContainsFunc(Words(sentence), func(w string) bool { return !is(w, stop|pleasant) })
}

func thanks(sentence string) bool {
	return LineOf(sentence).Has("thanks for|thank you for")
}

// chitChat reports whether a question is about the assistant's own day.
func chitChat(words []string, telling int) bool {
	return telling <= 1 && is(words[0], stop) && !has(words, personal) && Join(words).Has("your|^did you|^are you|^were you|^have you")
}
