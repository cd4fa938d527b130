package search

import (
	"slices"
	"strings"
)

// Statements returns what a message states, in its own words: the sentences and
// clauses that could be a fact. Questions, requests, small talk and pasted or
// quoted material state nothing.
func Statements(message string) []string {
	own, _ := split(message)
	if len(own) > 1 && strings.HasPrefix(own[0], "Dear ") && !Contains(own[0], "Hone") {
		return nil // a letter to someone else
	}
	var statements []string
	for i, sentence := range own {
		if strings.HasSuffix(sentence, ":") && i+1 < len(own) && !Lasting(sentence) {
			own[i+1] = sentence + " " + own[i+1] // a label belongs with its value
			continue
		}
		statement := stated(sentence)
		words := Words(statement)
		if len(words) < 2 || chatter(statement) || thanks(statement) || strings.HasSuffix(statement, ":") {
			continue
		}
		if last := len(statements) - 1; last >= 0 && is(words[0], subject) && !is(words[0], personal) && words[0] != "the" {
			statements[last] += " " + statement // "She is five" says nothing alone
			continue
		}
		statements = append(statements, statement)
	}
	return statements
}

// Asserted returns the user's own sentences that are no questions, and what the questions state.
func Asserted(message string) []string {
	own, _ := split(message)
	return append(slices.DeleteFunc(own, endsAsking), Statements(message)...)
}

// stated returns the part of a sentence that asks for nothing.
func stated(sentence string) string {
	for _, cue := range []string{"remember that ", "remember, ", "note that ", "keep in mind that "} {
		for _, spelt := range []string{cue, strings.ToUpper(cue[:1]) + cue[1:]} {
			if before, told, found := strings.Cut(sentence, spelt); found && chatter(before) && !Personal(before) {
				return strings.TrimSuffix(told, "?")
			}
		}
	}
	if !Asks(sentence) || Lasting(sentence) && !strings.HasSuffix(sentence, "?") {
		return sentence
	}
	clauses := strings.Split(sentence, ",")
	told := clauses[:slices.IndexFunc(append(clauses, "?"), Asks)]
	if opening := strings.TrimSpace(strings.Join(told, ",")); Personal(opening) && is(lead(Words(opening))[0], subject|personal) {
		return opening
	}
	if _, reason, _ := strings.Cut(sentence, " because "); Personal(reason) {
		return strings.TrimSuffix(reason, "?")
	}
	return ""
}

// Order returns the part of some feedback that says outright what to do, such as
// "keep it under 30 words" in "too long, keep it under 30 words", or "".
func Order(feedback string) string {
	for start := 0; start < len(feedback) && !strings.HasSuffix(feedback, "?"); {
		rest := strings.TrimSpace(feedback[start:])
		if words := lead(Words(rest)); len(words) > 1 && is(words[0], order|opener) && (is(words[0], order) || !is(words[0], stop)) {
			return rest
		}
		next := strings.IndexAny(feedback[start:], ",;.:")
		if next < 0 {
			break
		}
		start += next + 1
	}
	return ""
}

// Negates reports whether a sentence forbids or denies something. Its terms alone do not show that.
func Negates(sentence string) bool { return has(Words(sentence), negative) }
