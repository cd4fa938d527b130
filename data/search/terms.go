// Package search is the one place where text is tokenised, stemmed and
// compared. It imports no other Hone package.
package search

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
	"golang.org/x/text/unicode/norm"
)

// maxWord is the length in bytes past which a run of letters is data, not a word.
const maxWord = 64

// Words splits text into lower-case words. An apostrophe joins ("don't" gives
// "dont"). Scripts that are written without spaces give a word per character.
func Words(text string) []string {
	text = strings.Map(func(r rune) rune {
		if r == '\'' || r == '’' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text))
	var words []string
	start := 0
	endAt := func(end int) {
		if 0 < end-start && end-start <= maxWord {
			words = append(slices.Grow(words, max(min(len(text)/5, 64)-len(words), 0)), text[start:end])
		}
	}
	for i, r := range text {
		switch {
		case 'a' <= r && r <= 'z':
		case unspaced(r):
			endAt(i)
			start = i + utf8.RuneLen(r)
			words = append(words, text[i:start])
		case r != ' ' && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && i > start):
		default:
			endAt(i)
			start = i + utf8.RuneLen(r)
		}
	}
	endAt(len(text))
	return words
}

func unspaced(r rune) bool {
	return r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// Terms returns the stems of the words that carry meaning, in order.
func Terms(text string) []string {
	var terms []string
	for _, word := range Words(text) {
		if !is(word, stop) {
			terms = append(terms, stem(word))
		}
	}
	return terms
}

func stem(word string) string {
	first, _ := utf8.DecodeRuneInString(word)
	switch {
	case unicode.Is(unicode.Cyrillic, first):
		env := snowballstem.NewEnv(strings.ReplaceAll(word, "ё", "е"))
		russian.Stem(env)
		return env.Current()
	case len(word) > 3 && unicode.Is(unicode.Latin, first):
		env := snowballstem.NewEnv(american(strings.Map(unaccented, word)))
		english.Stem(env)
		return trimEnding(env.Current())
	default:
		return word
	}
}

// trimEnding takes off the commonest German and Spanish endings. A request is too short to tell its
// language by, and a trigger must meet it all the same, so every Latin word is stemmed alike.
func trimEnding(root string) string {
	if len(root) > 6 {
		root = strings.TrimSuffix(root, "i") // so that "summary" meets "summarise"
	}
	for _, ending := range [...]string{"ungen", "ung", "en", "ar", "ir", "a", "o", "e"} {
		if rest, ok := strings.CutSuffix(root, ending); ok && len(rest) >= 5 {
			return rest
		}
	}
	return root
}

// unaccented drops the marks that come and go with inflection, and with hurried typing.
func unaccented(r rune) rune {
	const marked, plain = "áéíóúäöü", "aeiouaou"
	if at := strings.IndexRune(marked, r); at >= 0 {
		return rune(plain[at/2]) // each takes two bytes
	}
	return r
}

// american respells the British endings that the stemmer would keep apart.
func american(word string) string {
	for _, ending := range [][2]string{{"ise", "ize"}, {"ised", "ized"}, {"ises", "izes"}, {"ising", "izing"}, {"tre", "ter"}, {"tres", "ters"}, {"our", "or"}, {"ours", "ors"}} {
		if root, ok := strings.CutSuffix(word, ending[0]); ok && len(root) >= 2 && len(word) >= 6 {
			return root + ending[1]
		}
	}
	return word
}

// Unique drops repeated terms and keeps the order.
func Unique(terms []string) []string {
	seen := make(map[string]bool, len(terms))
	var unique []string
	for _, term := range terms {
		if !seen[term] {
			seen[term] = true
			unique = append(unique, term)
		}
	}
	return unique
}

// Clip puts text on one line of at most limit characters.
func Clip(text string, limit int) string {
	text = strings.Join(strings.Fields(text), " ")
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	head := string([]rune(text)[:limit-1])
	if space := strings.LastIndexByte(head, ' '); space > len(head)*2/3 {
		head = head[:space]
	}
	return head + "…"
}
