package realtime

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// maxSentence is the bytes after which text without a full stop is spoken anyway.
const maxSentence = 400

// sentence returns the length of the first whole sentence of a growing text, or 0.
func sentence(text string) int {
	word := 0 // where the last one began
	for i, r := range text {
		end := i + utf8.RuneLen(r)
		switch {
		case r == utf8.RuneError:
		case strings.ContainsRune("\n。！？", r), i >= 2*maxSentence:
			return end
		case unicode.IsSpace(r) && (i >= maxSentence || closes(text[word:i], word == 0)):
			return end
		case unicode.IsSpace(r):
			word = end
		}
	}
	return 0
}

// closes reports whether a word ends a sentence, and is no initial, title or number of a list's item.
func closes(word string, first bool) bool {
	word = strings.TrimRight(word, `"'”’»)*`)
	stem, stop := strings.CutSuffix(word, ".")
	if !stop {
		return strings.TrimRight(word, "!?…") != word
	}
	short := utf8.RuneCountInString(stem) == 1 && wordy(stem) && !unicode.IsDigit(rune(stem[0]))
	return !short && !slices.Contains([]string{"Mr", "Mrs", "Ms", "Dr", "St", "vs", "e.g", "i.e"}, stem) && (!first || strings.Trim(stem, "0123456789") != "")
}

// plain drops the marks of Markdown, which a speech model would read out.
func plain(text string) string {
	return strings.NewReplacer("*", "", "`", "").Replace(strings.TrimPrefix(strings.TrimLeft(strings.TrimSpace(text), "#> "), "- "))
}

func wordy(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// noise reports whether a transcript only describes a sound, as Whisper's "[BLANK_AUDIO]" or "(coughs)" does.
// "you" is what Whisper makes of no speech at all.
func noise(text string) bool {
	return !wordy(text) || text == "you" || strings.IndexAny(text, "[(*") == 0 && strings.IndexAny(text[1:], "])*") == len(text)-2
}

// Portion estimates the words of a text that fall in the first part of its audio. No provider
// times its words, so they are taken to be spread evenly.
func Portion(text string, part, whole time.Duration) string {
	if part >= whole {
		return strings.TrimSpace(text)
	}
	letters := []rune(text)
	kept := int(time.Duration(len(letters)) * max(part, 0) / whole)
	for kept > 0 && !unicode.In(letters[kept], unicode.Space, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
		kept--
	}
	return strings.TrimSpace(string(letters[:kept]))
}

// Shortest is the least time that a text takes to say, for one that has run ahead of its audio.
func Shortest(text string) time.Duration {
	const fastest = 17 // characters a second
	return time.Duration(utf8.RuneCountInString(text)) * time.Second / fastest
}
