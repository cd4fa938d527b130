// Package check turns an owner's words about an answer into tests that code can
// make, such as a word limit or a sign-off. It reads English; what it cannot read
// is left to a judge. It may import data.
package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"hone/data/search"
)

// Check is one thing that an answer must do.
type Check struct {
	// Rule says it as an instruction. Two checks with the same Rule are the same check.
	Rule string
	// Topic is what it is about. Of two different checks on one topic, only one can hold.
	Topic string
	// Phrase is the text that it demands or forbids, if there is one.
	Phrase  string
	Forbids bool
	Passes  func(answer string) bool

	// OfNumbers says that it is about how quantities are written, and nothing of an answer that has none.
	OfNumbers bool
}

// Among is Passes for one check of several. An opening or ending that another demands does not count towards a length.
func (c Check) Among(all []Check, answer string) bool {
	if c.Topic != "size" || c.Passes(answer) {
		return c.Passes(answer)
	}
	for _, other := range all {
		if other.Topic == "opening" || other.Topic == "ending" {
			answer = strings.Replace(answer, other.Phrase, "", 1)
		}
	}
	return c.Passes(answer)
}

// Broken returns the checks that an answer plainly fails.
func Broken(checks []Check, answer string) []Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c Check) bool {
		return c.Among(checks, answer) || c.OfNumbers && !strings.ContainsAny(answer, "0123456789")
	})
}

// Rules words some checks as instructions.
func Rules(checks []Check) string {
	rules := make([]string, len(checks))
	for i, c := range checks {
		rules[i] = c.Rule
	}
	return strings.Join(rules, " ")
}

// Contradicts reports whether no answer could be expected to pass both.
func (c Check) Contradicts(o Check) bool {
	samePhrase := c.Phrase != "" && o.Phrase != "" && (search.Contains(c.Phrase, o.Phrase) || search.Contains(o.Phrase, c.Phrase))
	return c.Rule != o.Rule && (c.Topic == o.Topic && (!c.Forbids || !o.Forbids) && c.Topic != "" || samePhrase && c.Forbids != o.Forbids)
}

// clause is a part of a sentence, with its quotations taken out.
type clause struct {
	text    string // lower case, each quotation replaced by ¤
	cased   string
	before  string // the clause before, if that has no quotation of its own
	quotes  []string
	forbids bool
	lacks   bool // it says that the answer had no such thing
}

func (c clause) has(pattern string) bool { return c.find(pattern) != nil }

func (c clause) find(pattern string) []string { return compiled(pattern).FindStringSubmatch(c.text) }

var patterns sync.Map

// compiled keeps every pattern out of start-up.
func compiled(pattern string) *regexp.Regexp {
	re, ok := patterns.Load(pattern)
	if !ok {
		re, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return re.(*regexp.Regexp)
}

// Read returns the checks that some words ask for.
func Read(words string) (checks []Check) {
	for _, c := range clauses(words) {
		for _, found := range c.checks() {
			if !slices.ContainsFunc(checks, func(o Check) bool { return o.Rule == found.Rule || o.Contradicts(found) }) {
				checks = append(checks, found)
			}
		}
	}
	if slices.ContainsFunc(checks, func(c Check) bool { return c.Phrase == commaLine && !c.Forbids }) { // it says these too
		checks = slices.DeleteFunc(checks, func(c Check) bool {
			return c.Rule == "Use exactly 1 line." || c.Forbids && c.Phrase == "a numbered list"
		})
	}
	return checks
}

// Recase gives an answer the letter case that a check asks for. That takes no judgement, unless it holds code or an address.
func Recase(checks []Check, answer string) string {
	for _, c := range checks {
		if to := map[string]func(string) string{capitals: strings.ToUpper, lowerCase: strings.ToLower}[c.Phrase]; to != nil && c.Topic == "case" && !strings.ContainsAny(answer, "`/@\\_") {
			return to(answer)
		}
	}
	return answer
}

// Rest returns the orders among some words of which no check can be made.
func Rest(words string) (orders []string) {
	for _, c := range clauses(words) {
		subject := search.Telling(search.Terms(compiled(`\b(always|never|in future|from now on)\b`).ReplaceAllString(c.text, "")))
		if len(c.quotes) == 0 && len(subject) >= 2 && search.Order(c.cased) != "" && len(c.checks()) == 0 {
			orders = append(orders, c.cased)
		}
	}
	return orders
}

// checks reads a clause that says outright what it wants. A wrong check would
// be worse than none, as replay could not see past it.
func (c clause) checks() []Check {
	asks := c.forbids || c.lacks || len(strings.Fields(c.text)) <= 3 && (len(c.quotes) == 0 || edgeOf(c.before) != "" || strings.Contains(c.before, "forgot")) ||
		c.has(`\b(use|in|as|with|want|wanted|like|should|must|please|always|make|give|put|write|include|add|mention|say|said|asked|keep|list|prefer|needs?|reply|answer|only|by|under|most|least|max|exactly|be|sign|just|or fewer|or less)\b`)
	if !asks || c.has(`\b(too (many|much|few)|fewer|less|enough|why)\b`) && len(sizes(c)) == 0 {
		return nil
	}
	return slices.Concat(phrases(c), sizes(c), shape(c), style(c), notation(c), language(c))
}

func clauses(words string) (all []clause) {
	var quotes []string
	words = words[:min(len(words), 2000)]
	quoted := compiled("\"[^\"]+\"|“[^”]+”|«[^»]+»|`[^`]+`|(?:^|\\s)['‘][^'’]+['’](?:$|[\\s.,;!])")
	if !strings.ContainsAny(words, "\"“«`") {
		words = quoteBare(words)
	}
	words = quoted.ReplaceAllStringFunc(strings.ReplaceAll(words, "¤", ""), func(q string) string {
		inside := []rune(strings.TrimSpace(strings.TrimRight(q, ".,;! ")))
		quotes = append(quotes, string(inside[1:len(inside)-1]))
		return " ¤" + q[len(strings.TrimRight(q, ".,;! ")):] + " "
	})
	words = compiled(`(?i)\b(instead of|rather than|but not|and not)\b|,\s*not\b`).ReplaceAllString(strings.ReplaceAll(words, "’", "'"), "; without")
	words = compiled(`(?i)\S+ not\b`).ReplaceAllStringFunc(words, func(pair string) string { // "Fahrenheit not Celsius"
		if before := pair[:len(pair)-len(" not")]; len(search.Terms(before)) > 0 || before == "¤" {
			return before + "; without"
		}
		return pair
	})
	words = compiled(`(?i)^\s*(no|nope)\b[,.! -]+(use|give|write|put|keep|make|always|never|i|it|that|in|please)\b`).ReplaceAllString(words, "$2")
	before := ""
	for _, part := range compiled(`[.;!?,](\s|$)|\n| - | — | and | but `).Split(words, -1) {
		c := clause{cased: strings.TrimSpace(part), text: strings.ToLower(strings.TrimSpace(part))}
		n := strings.Count(part, "¤")
		c.quotes, quotes = quotes[:n], quotes[n:]
		c.before, before = before, ""
		if n == 0 {
			before = c.text
		}
		c.lacks = c.has(`\b(didn't|did not|forgot|missed|missing|isn't|is not|wasn't|aren't|are not|(that's|it's) not|(has|there's|there is) no|where('s| is| are)|left (out|off))\b`)
		c.forbids = !c.lacks && c.has(`^not\b|\b(don't|do not|never|without|avoid|stop|drop|remove|skip|omit|leave out|no|hate|shouldn't|should not)\b`)
		// "You used miles" and "if it is long, use bullets" ask for nothing outright.
		if c.has(`^(if|when|unless|for example|e\.g)\b`) && !c.has(`^when(ever)? (i|you)\b`) {
			break
		}
		if c.lacks || !c.has(`^(you (used|gave|wrote|put|added|answered)|(that's|that is|this is|it's) in|why)\b`) {
			all = append(all, c)
		}
	}
	return all
}

// quoteBare puts in the quotation marks that people leave off a sign-off, a line or a hashtag: "end with Love, Ada".
func quoteBare(words string) string {
	words = compiled(`\b((?i:(?:start|begin|end|finish)s?(?: it| them)?|sign(?: it| them)? off) with):? (\p{Lu}\pL+(?:(?: \pL+)?,? \p{Lu}\pL+)?)([.!]|$)`).ReplaceAllString(words, `$1 "$2"$3`)
	words = compiled(`\b(line (?:saying|reading|that says)) (\p{Lu}[^.!"]{1,30})([.!]|$)`).ReplaceAllString(words, `$1 "$2"$3`)
	words = compiled(`(^|\s)(#\pL[\pL\pN_]+)`).ReplaceAllString(words, `$1"$2"`)
	return words
}

// plain takes Markdown's emphasis and surrounding quotes off an answer.
func plain(answer string) string {
	return strings.Trim(strings.NewReplacer("**", "", "__", "", "`", "").Replace(answer), "\"“” \n")
}
