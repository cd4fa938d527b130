package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"hone/data/search"
	"hone/data/wording"
)

// phrases reads words that an answer must begin with, end with, hold or lack.
func phrases(c clause) (checks []Check) {
	quotes := c.quotes
	if signed := compiled(`(?i:\bsign\w*\b.{0,20}?\b(?:as|with|name))\s+(\p{Lu}\pL+)`).FindStringSubmatch(c.cased); signed != nil && len(quotes) == 0 {
		quotes = signed[1:]
	}
	if c.has(`\b(like|such as|example)\b`) {
		return nil
	}
	for _, phrase := range quotes {
		check := Check{Rule: fmt.Sprintf("Include %q.", phrase), Phrase: phrase, Passes: func(a string) bool { return holds(a, phrase) }}
		edge := func(words []string, fromEnd bool) string {
			n := min(len(words), len(strings.Fields(phrase))+1)
			if fromEnd {
				return strings.Join(words[len(words)-n:], " ")
			}
			return strings.Join(words[:n], " ")
		}
		switch place := cmp.Or(edgeOf(c.text), edgeOf(c.before)); {
		case c.forbids:
			check.Rule, check.Forbids, check.Passes = fmt.Sprintf("Never write %q.", phrase), true, func(a string) bool { return !holds(a, phrase) }
		case place == "ending":
			check.Rule, check.Topic = fmt.Sprintf("End with %q.", phrase), "ending"
			check.Passes = func(a string) bool { return holds(edge(strings.Fields(plain(a)), true), phrase) }
		case place == "opening":
			check.Rule, check.Topic = fmt.Sprintf("Start with %q.", phrase), "opening"
			check.Passes = func(a string) bool { return holds(edge(strings.Fields(plain(a)), false), phrase) }
		}
		checks = append(checks, check)
	}
	return checks
}

// edgeOf says whether some words speak of an answer's ending or of its opening.
func edgeOf(text string) string {
	switch {
	case matches(`\b(ends?|ending|finish|close|closing|sign|signs|signed|signature|at the bottom)\b`)(text):
		return "ending"
	case matches(`\b(starts?|starting|begins?|beginning|open|opening|prefix|lead|at the top|in front)\b`)(text):
		return "opening"
	default:
		return ""
	}
}

func holds(text, phrase string) bool {
	return search.Contains(text, phrase) || len(search.Words(phrase)) == 0 && strings.Contains(text, phrase)
}

func items(answer string) int {
	return len(compiled(`(?m)^\s*([-*•+]|\d+[.)])\s`).FindAllString(answer, -1))
}

// sizes reads a limit on words, sentences, lines, items or characters.
func sizes(c clause) []Check {
	numbers := strings.Fields("single one two three four five six seven eight nine ten")
	m := c.find(`\b(\d+|` + strings.Join(numbers, "|") + `)[ -](?:short |brief )?(word|sentence|line|bullet|item|point|step|character)s?\b`)
	if m == nil || c.has(`\b(each|per|first|last|start|begin|end)\b|\d(-| to )\d`) {
		return nil
	}
	n, err := strconv.Atoi(m[1])
	if err != nil {
		n = max(slices.Index(numbers, m[1]), 1)
	}
	unit, count := m[2], map[string]func(string) int{
		"word":      func(a string) int { return len(compiled(`\S*[\pL\pN]\S*`).FindAllString(a, -1)) },
		"sentence":  func(a string) int { return len(compiled(`\pL[^.!?]*([.!?]+(\s|$)|$)`).FindAllString(plain(a), -1)) },
		"line":      func(a string) int { return len(compiled(`(?m)^\s*\S`).FindAllString(a, -1)) },
		"character": utf8.RuneCountInString,
	}[m[2]]
	if count == nil {
		unit, count = "item", items
	}
	bound, passes := "exactly", func(a string) bool { return count(a) == n }
	switch {
	case c.has(`\b(at least|minimum|or more)\b`):
		bound, passes = "at least", func(a string) bool { return count(a) >= n }
	case c.forbids || c.has(`\b(under|at most|max|maximum|fewer|less|within|up to|limit|below|tops)\b`) || unit == "word" || unit == "character":
		bound, passes = "at most", func(a string) bool { return count(a) <= n }
	}
	return []Check{{Rule: fmt.Sprintf("Use %s %s.", bound, wording.Count(n, unit)), Topic: "size", Passes: passes}}
}

// option is a form that a clause may ask for or forbid.
type option struct {
	named, name string
	shows       func(answer string) bool
}

func matches(pattern string) func(string) bool {
	return func(answer string) bool { return compiled(pattern).MatchString(answer) }
}

// choose makes a check of the first option that a clause names.
func choose(c clause, topic string, options ...option) []Check {
	for _, o := range options {
		if !c.has(o.named) {
			continue
		}
		if c.forbids {
			return []Check{{Rule: "Do not use " + o.name + ".", Phrase: o.name, Forbids: true, Passes: func(a string) bool { return !o.shows(a) }}}
		}
		return []Check{{Rule: "Use " + o.name + ".", Topic: topic, Phrase: o.name, Passes: o.shows}}
	}
	return nil
}

const capitals, lowerCase, commaLine = "ALL CAPITAL LETTERS", "lower case only", "one comma-separated line"

func shape(c clause) []Check {
	if c.has(`\b(book|reserve) a table\b|\bneed a table (for|at)\b`) {
		return nil
	}
	return choose(c, "shape",
		option{`\bnumbered\b|\bnumber (them|it|the|each)\b`, "a numbered list", matches(`(?m)^\s*1[.)]\s`)},
		option{`\bbullet(s|ed| points?| list)\b|\bdashed list\b`, "bullet points", matches(`(?m)^\s*[-*•+]\s`)},
		option{`\b(a|markdown) table\b|\btables\b`, "a table", func(a string) bool { return len(Columns(a)) > 0 }},
		option{`\bjson\b`, "JSON", func(a string) bool { return json.Valid([]byte(strings.TrimPrefix(plain(a), "json"))) }},
		option{`\bcomma[ -]separated\b|\b(separated (by|with)|line with) commas\b|\bcommas between\b`, commaLine, func(a string) bool {
			return strings.Contains(a, ",") && items(a) == 0 && !strings.Contains(plain(a), "\n")
		}},
	)
}

func style(c clause) []Check {
	cased := func(like, unlike func(rune) bool) func(string) bool {
		return func(a string) bool { return strings.ContainsFunc(a, like) && !strings.ContainsFunc(a, unlike) }
	}
	return slices.Concat(
		choose(c, "case",
			option{`\b(all[ -]caps|all capitals|upper[ -]?case|capital letters|in (all )?capitals|in caps)\b`, capitals, cased(unicode.IsUpper, unicode.IsLower)},
			option{`\blower[ -]?case\b`, lowerCase, cased(unicode.IsLower, unicode.IsUpper)}),
		choose(c, "", option{`\bemojis?\b`, "emojis", matches(`[\x{1F300}-\x{1FAFF}\x{2600}-\x{27BF}]`)}),
		choose(c, "", option{`\bexclamation`, "exclamation marks", matches(`!`)}),
		choose(c, "", option{`\b(in|use|no|without) bold\b`, "bold text", matches(`\*\*\S`)}),
		choose(c, "", option{`\bquotation marks\b|\bquotes around\b`, "quotation marks", matches(`["“]`)}),
		choose(c, "", option{`\bhashtags?\b`, "hashtags", matches(`#\pL`)}),
	)
}

func notation(c clause) (checks []Check) {
	const number = `\d\s?°?\s?`
	metric := matches(`(?i)` + number + `(km|kilomet\w+|m|met(re|er)s?|cm|centimet\w+|mm|kg|kilo\w*|g|grams?|ml|lit(re|er)s?)\b`)
	imperial := matches(`(?i)` + number + `(miles?|mi|feet|ft|inch\w*|pounds?|lbs?|ounces?|oz|cups?|gallons?)\b`)
	checks = slices.Concat(
		choose(c, "currency",
			option{`\b(in|use) euros\b`, "euros", matches(`€|(?i)\beur(os?)?\b`)},
			option{`\b(in|use) dollars\b`, "dollars", matches(`\$|(?i)\b(usd|dollars?)\b`)}),
		choose(c, "units",
			option{`\b(metric|(in|use|want|wanted|prefer|without|me|just|only) (kilo\w+|km|kg|grams|met(re|er)s|centimet\w+))\b|^(kilo\w+|grams)\b`, "metric units", func(a string) bool { return metric(a) && !imperial(a) }},
			option{`\b(imperial|(in|use|want|wanted|prefer|without|me) (miles|feet|inches|ounces|lbs))\b|^(miles)\b`, "imperial units", imperial}),
		choose(c, "temperature",
			option{`\bcelsius\b`, "Celsius", matches(`°\s?C|(?i)celsius`)},
			option{`\bfahrenheit\b`, "Fahrenheit", matches(`°\s?F|(?i)fahrenheit`)}),
		choose(c, "dates",
			option{`\biso\b|yyyy-mm-dd`, "ISO dates (YYYY-MM-DD)", matches(`\d{4}-\d\d-\d\d`)},
			option{`dd[./]mm[./]yyyy`, "dates as DD/MM/YYYY", matches(`\b\d\d[./]\d\d[./]\d{4}`)}),
		choose(c, "clock", option{`\b24[ -]?(h|hour)\b`, "24-hour times", func(a string) bool { return matches(`\d:\d\d`)(a) && !matches(`(?i)\d\s?[ap]\.?m\b`)(a) }}),
	)
	for i := range checks {
		checks[i].OfNumbers = true
	}
	return checks
}

// Columns returns the headings of the first Markdown table in an answer.
func Columns(answer string) (headings []string) {
	if table := compiled(`(?m)^(.*\|.*)\n[\s|:]*-[\s|:-]*$`).FindStringSubmatch(answer); table != nil {
		for cell := range strings.SplitSeq(table[1], "|") {
			if cell = plain(cell); cell != "" {
				headings = append(headings, cell)
			}
		}
	}
	return headings
}
