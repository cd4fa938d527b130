package claim

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"hone/data/search"
)

// Gone stands where a word was erased, and GoneSentence where a sentence was.
const (
	Gone         = "[forgotten]"
	GoneSentence = Gone + "."
)

const speakers = mine + "|" + self + "|you|youre|your|youve|user|users|ты|тебя|твой|твоя|вы|вас|du|dein*|tu|tus|你"

// Eraser finds the words that repeat something to be forgotten. It is not safe for concurrent use.
type Eraser struct {
	topic    []string
	personal bool // the topic is the user's own, as in "my name", and not every use of its words
	slot     string
	claim    Claim // the topic, in case it is a fact in other words
	facts    [][]string
	values   []string // the last telling term of each fact, which is mostly its point
	marks    []string // the terms of names and numbers, which are erased wherever they stand
	stems    map[string][]string
}

// NewEraser returns an eraser for a topic, such as "Oslo", "my allergy" or a whole fact.
func NewEraser(topic string) *Eraser {
	l := search.LineOf(topic)
	e := &Eraser{personal: l.Has(mine + "|" + self), stems: map[string][]string{}}
	e.topic, e.claim = search.Unique(e.terms(topic)), Read(topic)
	if plain := l.Without("called|named"); len(plain) > 1 {
		e.topic = search.Shared(e.topic, plain)
	}
	for slot, phrases := range map[string]string{"home": "where i live|где я живу|wo ich wohne|dónde vivo", "employer": "where i work|my employer", "age": "my age|how old i am", "job": "my job"} {
		if l.Opens(phrases) && len(e.topic) == 1 {
			e.slot = slot
		}
	}
	return e
}

// Empty reports whether there is nothing to look for.
func (e *Eraser) Empty() bool { return len(e.topic)+len(e.facts) == 0 }

// terms stems each word once, as a whole history goes through here.
func (e *Eraser) terms(text string) (terms []string) {
	words := search.Words(text)
	terms = make([]string, 0, len(words))
	for _, word := range words {
		stems, known := e.stems[word]
		if !known {
			stems = search.Terms(word)
			e.stems[word] = stems
		}
		terms = append(terms, stems...)
	}
	return terms
}

// Covers reports whether a fact is about the topic.
func (e *Eraser) Covers(fact string) bool {
	if e.slot != "" {
		c := Read(fact)
		return slices.Contains(c.slots, e.slot) && !c.other()
	}
	if len(e.claim.slots) > 0 && search.Shares(e.topic, e.terms(fact)) && e.claim.To(Read(fact)) == Repeats {
		return true
	}
	return slices.ContainsFunc(search.Sentences(fact), func(sentence string) bool { return e.onTopic(sentence, e.terms(sentence)) })
}

func (e *Eraser) onTopic(sentence string, terms []string) bool {
	if !within(e.topic, terms) || e.anothers(sentence) {
		return false
	}
	if !e.personal || len(e.topic) > 1 {
		return true
	}
	words := search.Words(sentence)
	at := slices.IndexFunc(words, func(w string) bool { return slices.Contains(e.terms(w), e.topic[0]) })
	near := search.Join(words[max(at-3, 0):max(at, 0)])
	return near.Has(speakers) && !near.Has(kin+"|do i|can i|should i|can you|could you") && e.slot == ""
}

// anothers reports whether a sentence says of someone else what the topic says of the user, as "my wife plays chess" does for "I play chess".
func (e *Eraser) anothers(sentence string) bool {
	if !e.personal || e.claim.name != "" || slices.ContainsFunc(e.claim.line.Words(), isKin) {
		return false
	}
	words := search.Words(sentence)
	at := slices.IndexFunc(words, func(w string) bool { return search.Shares(e.topic, e.terms(w)) })
	if at < 1 || search.LineOf(sentence).Has(self+"|you|youre") || slices.ContainsFunc(words[at-1:], func(w string) bool { return search.Among(w, mine+"|your") }) {
		return false // it may speak of the user too
	}
	return slices.ContainsFunc(words[max(at-3, 0):at], isKin) || at == 1 && Read(sentence).name != "" && !search.Among(words[0], speakers+"|owner")
}

// Add makes the eraser look for some facts too. What the kept facts name stays.
func (e *Eraser) Add(facts, kept []string) {
	held := map[string]bool{}
	for _, fact := range kept {
		for _, term := range e.terms(fact) {
			held[term] = true
		}
	}
	for _, fact := range facts {
		terms := search.Unique(e.terms(fact))
		e.facts = append(e.facts, terms)
		if telling := search.Telling(terms); len(telling) > 0 && !held[telling[len(telling)-1]] {
			e.values = append(e.values, telling[len(telling)-1])
		}
		marks := names(fact)
		if search.LineOf(fact).Has("ich|mein|meine") { // German nouns look like names
			marks = marks[max(len(marks)-1, 0):]
		}
		for _, word := range search.Words(fact) {
			if year := len(word) == 4 && (strings.HasPrefix(word, "20") || strings.HasPrefix(word, "19")); numeric(word) && len(word) > 2 && !year {
				marks = append(marks, word)
			}
		}
		e.marks = append(e.marks, slices.DeleteFunc(e.terms(strings.Join(marks, " ")), func(term string) bool { return held[term] })...)
	}
	e.marks = search.Unique(e.marks)
}

// Clues returns the terms of a text that are enough to have something erased, though the text repeats no fact.
func (e *Eraser) Clues(text string) []string {
	terms := e.terms(text)
	if within(e.topic, terms) || e.repeats(terms, false) {
		return nil
	}
	return search.Shared(slices.Concat(e.marks, e.values), terms)
}

// Spare makes a term no clue, as it is in everyday use.
func (e *Eraser) Spare(term string) {
	same := func(other string) bool { return other == term }
	e.marks, e.values = slices.DeleteFunc(e.marks, same), slices.DeleteFunc(e.values, same)
}

// Erase takes out each sentence that repeats the topic or a fact, and each mark. The rest stays
// byte for byte. near says that the text was written with a fact in view, so that less is enough.
func (e *Eraser) Erase(text string, near bool) string {
	if all := e.terms(text); !within(e.topic, all) && !e.repeats(all, near) && !search.Shares(e.marks, all) {
		return text
	}
	var kept strings.Builder
	for sentence := range pieces(text) {
		body := strings.TrimSpace(sentence)
		if terms := e.terms(body); e.onTopic(body, terms) || e.repeats(terms, near) && !e.anothers(body) {
			kept.WriteString(strings.Replace(sentence, body, GoneSentence, 1))
		} else {
			kept.WriteString(e.unmark(sentence))
		}
	}
	return kept.String()
}

// Finds reports whether Erase would take anything out of a text.
func (e *Eraser) Finds(text string) bool { return e.Erase(text, false) != text }

func (e *Eraser) repeats(terms []string, near bool) bool {
	return near && search.Shares(e.values, terms) || slices.ContainsFunc(e.facts, func(fact []string) bool {
		shared := len(search.Shared(fact, terms))
		return near && 2*shared > len(fact) || shared > 1 && 4*shared >= 3*len(fact)
	})
}

func (e *Eraser) unmark(sentence string) string {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }
	var kept strings.Builder
	for sentence != "" {
		word := sentence[:len(sentence)-len(strings.TrimLeftFunc(sentence, inWord))]
		rest := strings.TrimLeftFunc(sentence[len(word):], func(r rune) bool { return !inWord(r) })
		gap := sentence[len(word) : len(sentence)-len(rest)]
		if search.Shares(e.marks, e.terms(word)) {
			word = Gone
		}
		kept.WriteString(word + gap)
		sentence = rest
	}
	return kept.String()
}

// pieces cuts a text after each sentence and line, and loses no byte.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for row := range strings.Lines(text) {
			start, previous := 0, ' '
			for i, r := range row {
				ends := r == ' ' && strings.ContainsRune(".!?", previous) || strings.ContainsRune("。！？", previous)
				previous = r
				if !ends || len(search.Sentences(row[max(start, i-12):i]+" x")) < 2 { // "Dr." ends nothing
					continue
				}
				if !yield(row[start:i]) {
					return
				}
				start = i
			}
			if !yield(row[start:]) {
				return
			}
		}
	}
}
