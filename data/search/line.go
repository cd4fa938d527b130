package search

import (
	"slices"
	"strings"
)

// Line is a text as lower-case words between spaces, for finding phrases in. A list of phrases is parted
// by "|". One that begins with "^" must open the line, and one that ends with "*" may end inside a word.
type Line string

// LineOf reads a text.
func LineOf(text string) Line { return Join(Words(text)) }

// Join makes a line of words that Words gave.
func Join(words []string) Line { return Line(" " + strings.Join(words, " ") + " ") }

// Cut parts the line around the first listed phrase that it holds.
func (l Line) Cut(phrases string) (before, after Line, found bool) { return l.cut(phrases, false) }

func (l Line) cut(phrases string, onlyOpening bool) (before, after Line, found bool) {
	for phrase := range strings.SplitSeq(phrases, "|") {
		phrase, opening := strings.CutPrefix(phrase, "^")
		phrase, partial := strings.CutSuffix(phrase, "*")
		if !strings.Contains(string(l), phrase) {
			continue
		}
		phrase = " " + phrase
		if !partial {
			phrase += " "
		}
		if at := strings.Index(string(l), phrase); at == 0 || at > 0 && !opening && !onlyOpening {
			rest := l[at+len(phrase)-1:]
			return l[:at+1], rest[strings.IndexByte(string(rest), ' '):], true
		}
	}
	return l, "", false
}

// Has reports whether the line holds one of the phrases.
func (l Line) Has(phrases string) bool {
	_, _, found := l.Cut(phrases)
	return found
}

// After returns what follows the first listed phrase that opens the line.
func (l Line) After(phrases string) (rest Line, found bool) {
	_, rest, found = l.cut(phrases, true)
	return rest, found
}

// Opens reports whether the line begins with one of the phrases.
func (l Line) Opens(phrases string) bool {
	_, found := l.After(phrases)
	return found
}

// Words returns the line's words.
func (l Line) Words() []string { return strings.Fields(string(l)) }

// First returns the first word, or "".
func (l Line) First() string { return append(l.Words(), "")[0] }

// Without returns the terms of the line, each once, apart from those of the listed words.
func (l Line) Without(list string) []string {
	kept := slices.DeleteFunc(l.Words(), func(word string) bool { return Among(word, list) })
	return Unique(Terms(strings.Join(kept, " ")))
}

// Among reports whether a word is in a list of phrases.
func Among(word, list string) bool { return Line(" " + word + " ").Has(list) }

// Mentions reports whether the start of a text, which may be long, holds one of the phrases.
func Mentions(text, phrases string) bool { return LineOf(text[:min(len(text), 4000)]).Has(phrases) }

// Contains reports whether text holds the words of quote in a row, whatever their case and punctuation.
func Contains(text, quote string) bool {
	words := Words(quote)
	return len(words) > 0 && strings.Contains(string(LineOf(text)), string(Join(words)))
}

// HasPiece reports whether a text holds one of some pieces, parted by "|", letter for letter and even inside a word.
func HasPiece(text, pieces string) bool {
	for piece := range strings.SplitSeq(pieces, "|") {
		if strings.Contains(text, piece) {
			return true
		}
	}
	return false
}
