package check

import (
	"strings"
	"unicode"

	"hone/data/search"
)

func language(c clause) []Check {
	const names = "english|french|german|spanish|italian|portuguese|russian|chinese|japanese"
	m := c.find(`(?:^|\b(?:in|into|to|use|want|wanted|prefer|said|for) )(` + names + `)(?: (?:please|only|from|in|next|for|always|again|instead|when)\b|$)`)
	if m == nil {
		m = c.find(`\b(?:in|into) (` + names + `)\b`)
	}
	if m == nil || c.forbids {
		return nil
	}
	name := strings.ToUpper(m[1][:1]) + m[1][1:]
	return []Check{{Rule: "Write in " + name + ".", Topic: "language", Passes: func(a string) bool { return Language(a) == name }}}
}

// Language names the language of a text by its script or its commonest words, or is "" if that is unclear.
func Language(text string) string {
	latin := len(compiled(`\p{Latin}+`).FindAllString(text, -1))
	borrowed := len(compiled(`[\p{Hiragana}\p{Katakana}\p{Han}]|\p{Cyrillic}+`).FindAllString(text, -1))*2 < latin // a name or a quotation
	for _, script := range []struct {
		name  string
		table *unicode.RangeTable
	}{{"Japanese", unicode.Hiragana}, {"Chinese", unicode.Han}, {"Russian", unicode.Cyrillic}} {
		if !borrowed && strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(script.table, r) }) {
			return script.name
		}
	}
	words, best, most, tied := search.Words(text), "", 0, false
	for name, common := range map[string]string{
		"English":    "the and is are you your for with of to this that have it we at thank happy my",
		"French":     "le la les et est vous votre pour avec de des du un une je nous au merci bonjour à ton joyeux bon bonne ma mon",
		"German":     "der die das und ist sie ihr für mit von zu ein eine ich wir nicht danke dir zum alles gute guten liebe",
		"Spanish":    "el la los las y es usted para con de del un una que por gracias hola tu feliz mi muy",
		"Italian":    "il la gli e è per con di del un una che non grazie ciao sono buon",
		"Portuguese": "o os e é você para com de da um uma que não obrigado olá seu",
	} {
		switch n := len(words) - len(search.Lacking(words, strings.Fields(common))); {
		case n > most:
			best, most, tied = name, n, false
		case n == most:
			tied = true
		}
	}
	if tied {
		return ""
	}
	return best
}
