package search

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxPrinted is how many words of an instruction go into its print.
const maxPrinted = 24

// Print is the wording of a request in a form so small that a turn can scan a thousand:
// three bytes for each mark, two of hash and one of weight, in order of hash.
type Print []byte

// Len returns the number of marks.
func (p Print) Len() int { return len(p) / 3 }

// Mark returns the hash of one mark, and its weight from 0 to 1.
func (p Print) Mark(i int) (hash uint16, weight float64) {
	return uint16(p[3*i])<<8 | uint16(p[3*i+1]), float64(p[3*i+2]) / 255
}

// Print marks the stems of a request's task and, more lightly, their roots, its
// function words and its pairs of words, which tell "how long to boil" from "how to boil".
func (r Request) Print() Print {
	const ofFrame, ofPair, ofRoot, leastOfStem = 0.45, 0.5, 0.3, 0.7
	weights := map[uint16]float64{}
	mark := func(weight float64, parts ...string) {
		hash := uint16(feature(wordGrams, parts...) >> 16)
		weights[hash] = max(weights[hash], weight)
	}
	task, words, previous := r.Task(), lead(Words(r.Instruction)), ""
	for _, term := range words[:min(len(words), maxPrinted)] {
		if frames(term) {
			mark(ofFrame, term)
		} else if term = stem(term); slices.Contains(task, term) {
			mark(max(Weight(term), leastOfStem), term)
			mark(ofRoot, rootOf(term), "")
		} else {
			continue
		}
		if previous != "" {
			mark(ofPair, previous, term)
		}
		previous = term
	}
	marks := make(Print, 0, 3*len(weights))
	for _, hash := range slices.Sorted(maps.Keys(weights)) {
		marks = append(marks, byte(hash>>8), byte(hash), byte(255*weights[hash]))
	}
	return marks
}

// Roots returns the first letters of each term that tells what a request is about.
// They join the forms of a word in the languages that have no stemmer here.
func Roots(terms []string) []string {
	var roots []string
	for _, term := range Telling(terms) {
		if !frames(term) {
			roots = append(roots, rootOf(term))
		}
	}
	return Unique(roots)
}

func rootOf(term string) string {
	letters := []rune(term)
	return string(letters[:min(len(letters), 5)])
}

// frames reports whether a word or its stem only frames a request, as "could you" does. Japanese writes its grammar in hiragana.
func frames(word string) bool {
	const more = " kann kannst könntest können über was gibt man sagt welche welcher wer wann wo warum puede puedes pued podrías podría" +
		" sobre cuál quiero es hay можешь можеш можно можн какой какая 写 書 作 做 用 说 什 么 怎 样 可 以 能 不 有 要 想 下 关 于 为 何 教 "
	first, _ := utf8.DecodeRuneInString(word)
	return is(word, stop) || unicode.Is(unicode.Hiragana, first) || strings.Contains(more, " "+word+" ")
}

// Interrogative returns the word with which a request asks for a fact, such as "when", or "".
func (r Request) Interrogative() string {
	const all = " who whos what whats when where why which how hows кто что когда где почему как какой какая сколько" +
		" wer was wann wo warum welche wie quién qué cuándo dónde cómo cuál cuánto cuánta cuántos cuántas " //nolint:misspell // Spanish
	if words := lead(Words(r.Instruction)); len(words) > 0 && strings.Contains(all, " "+words[0]+" ") {
		return words[0]
	}
	for _, word := range []string{"为什么", "什么时候", "什么", "谁", "哪", "なぜ", "いつ", "どこ", "誰", "何です", "por qué", "Por qué"} {
		if strings.Contains(r.Instruction, word) {
			return word
		}
	}
	return ""
}

// Heads returns the roots with which a request names its task, as "haiku" does in "write a haiku
// about rain". People name it first. What follows "my", and all that a question holds, is only a subject.
func (r Request) Heads() []string {
	words := lead(Words(r.Instruction))
	if r.Interrogative() != "" || len(words) > 0 && slices.Contains([]string{"is", "are", "does", "did"}, words[0]) {
		return nil
	}
	var terms []string
	most, owned := 2, 0
	for _, word := range words {
		owned--
		switch {
		case word == "my":
			owned = 3
		case is(word, stop):
			owned = 0
		case owned <= 0:
			terms = append(terms, stem(word))
		}
		if unspacedWord(word) {
			most = 8 // characters, and Japanese names the task last
		}
	}
	roots := Roots(terms)
	return roots[:min(len(roots), most)]
}
