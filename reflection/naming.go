package reflection

import (
	"slices"
	"strings"

	"hone/data/search"
	"hone/skills"
)

// naming tells the words that name a task from the particulars of its few requests, which a small model cannot.
type naming struct {
	task        []string // the terms that every request holds, or that a correction repeats
	particulars []string
	words       []string // the task's terms as the owner wrote them
}

func namingOf(evidence []Exchange) (n naming) {
	var requests [][]string
	for _, exchange := range evidence {
		terms := Subject(exchange.Request)
		requests = append(requests, terms)
		n.task = append(n.task, search.Shared(terms, search.Terms(exchange.Correction))...)
	}
	if len(requests) > 1 {
		n.task = append(n.task, search.Common(requests)...)
	}
	if len(n.task) == 0 {
		return naming{}
	}
	n.particulars = search.Lacking(slices.Concat(requests...), n.task)
	for _, exchange := range evidence {
		for _, word := range search.Words(exchange.Correction + " " + exchange.Request) {
			if terms := search.Terms(word); search.Shares(terms, n.task) && !search.Shares(terms, search.Terms(strings.Join(n.words, " "))) {
				n.words = append(n.words, word)
			}
		}
	}
	return n
}

func (n naming) misses(text string) bool {
	terms := search.Terms(text)
	return !search.Shares(terms, n.task) && search.Shares(terms, n.particulars)
}

// name replaces a name that does not name the task.
func (n naming) name(drafted string) string {
	if own := skills.Slug(strings.Join(n.words[:min(len(n.words), 3)], " ")); own != "" && len(search.Shared(search.Terms(drafted), n.task)) < min(len(n.words), 2) {
		return own
	}
	return drafted
}

// paraphrases keeps two of the model's triggers that name the task, and are no echo of a correction.
func (n naming) paraphrases(drafted []string) []string {
	kept := slices.DeleteFunc(drafted, func(phrase string) bool {
		return len(n.task) > 0 && !search.Shares(search.Terms(phrase), n.task) || rulesOf(phrase) != "" && StatesRule(phrase)
	})
	return kept[:min(len(kept), 2)]
}

// description ends each sentence before its first phrase of nothing but particulars, such as "about tomatoes".
func (n naming) description(drafted string) string {
	var sentences []string
	for sentence := range strings.SplitAfterSeq(drafted, ". ") {
		words, end := strings.Fields(sentence), len(strings.Fields(sentence))
		cut := end
		for i := end - 1; i > 1; i-- {
			if slices.Contains([]string{"about", "for", "from", "of", "on", "to", "with"}, words[i]) {
				if n.misses(strings.Join(words[i:end], " ")) {
					cut = i
				}
				end = i
			}
		}
		if cut < len(words) {
			sentence = strings.Join(words[:cut], " ") + ". "
		}
		sentences = append(sentences, sentence)
	}
	return strings.TrimSpace(strings.Join(sentences, ""))
}
