package claim

import (
	"slices"
	"strings"

	"hone/data/search"
)

// slot is something of which a person has one at a time.
type slot struct {
	name, english, others string // its phrases
	named                 bool   // its value is a name, so "I live in a flat" does not fill it
}

func slots() []slot {
	return []slot{
		{"home", "live in|lives in|living in|moved to|moved back to|moved from|relocated to|based in|settled in",
			"живу в|живёт в|живет в|живём в|переехал*|wohne|wohnt|wohnen|lebe in|gezogen|umgezogen|vivo en|vive en|vivimos en|mudé a|mudó a|mudado a|住 在|搬 到|住 ん で|引 っ 越", true},
		{"employer", "work at|works at|work for|works for|working at|working for|job at", "работаю в|работает в|arbeite bei|arbeitet bei|trabajo en|trabaja en", true},
		{"job", "work as|works as|working as|my job is|my new job is", "arbeite als|trabajo como|trabajo de", false},
		{"name", "my name is|my names", "меня зовут|ich heiße|mein name ist|me llamo|我 叫|私 の 名 前", true},
		{"address", "call me", "зови меня|nenn mich|llámame", true},
		{"age", "years old", "jahre alt", false},
		{"car", "drive a|drive an|drives a|drives an", "fahre einen", true},
		{"diet", "vegetarian|vegan|pescatarian", "вегетариан*|веган*|vegetarier*|veganer*|vegetariano|vegetariana|vegano|vegana", false},
		{"status", "im married|am married|im single|am single|im divorced|am divorced|got married|got divorced|im engaged|got engaged", "bin verheiratet|bin geschieden", false},
		{"language", "answer in|reply in|respond in|answer me in", "отвечай на|antworte auf|responde en", true},
	}
}

// fills reports whether a claim gives a slot of its subject a value.
func (c Claim) fills(s slot) bool {
	cased := slices.ContainsFunc(strings.Fields(c.Text)[min(1, len(c.line.Words())):], func(w string) bool { return capital(w) && !search.Among(bare(w), self) })
	known := slices.DeleteFunc(names(c.Text), func(n string) bool { return n == c.name })
	l := c.line
	if c.other() {
		l = c.predicate
	}
	before, value, found := l.Cut(s.english)
	if !found {
		return c.line.Has(s.others) && (!s.named || len(known) > 0 || !cased)
	}
	value, _, _ = search.Line(strings.NewReplacer(" now ", " and ", " with ", " and ", " to ", " and ").Replace(string(value))).Cut("and|but|so|since|for|as|in|last|these|because|anymore|again|too")
	words := value.Words()
	switch {
	case !governs(before) && s.name != "address" && s.name != "language":
		return false
	case s.name == "diet": // and not "a vegan cookbook"
		return len(words) == 0 || c.line.Has("vegan i|vegetarian i|pescatarian i")
	case !s.named:
		return true
	case len(words) == 0, value.Opens("a|an|the|my|our|home|night*|on|at|later|back|when|if|hard|hour|" + weekdays), numeric(words[0]) && s.name != "car":
		return false
	case s.name == "home" && value.Has(software), s.name == "language" && !nationality(words[0]):
		return false
	case cased || s.name == "car":
		return search.Shares(known, words[:min(len(words), 2)])
	}
	return !value.Has("of")
}

// software is what people move to without leaving home.
const software = "linux|ubuntu|windows|mac|macos|android|iphone|ios|slack|teams|zoom|notion|obsidian|gmail|outlook|firefox|chrome|github|gitlab|aws|azure|" +
	"kubernetes|docker|postgres|python|rust|go|typescript|react|vim|neovim|emacs|excel|signal|telegram|mastodon|spotify"

// countries are the larger places that people give as their home, beside their town.
const countries = "argentina|australia|austria|belgium|brazil|bulgaria|canada|chile|china|colombia|croatia|czechia|czech republic|denmark|egypt|england|estonia|" +
	"finland|france|germany|greece|hungary|iceland|india|indonesia|iran|ireland|israel|italy|japan|kazakhstan|kenya|korea|latvia|lithuania|malaysia|mexico|" +
	"morocco|netherlands|holland|new zealand|nigeria|norway|pakistan|peru|philippines|poland|portugal|romania|russia|scotland|serbia|slovakia|slovenia|" +
	"spain|sweden|switzerland|taiwan|thailand|turkey|uk|united kingdom|britain|ukraine|usa|united states|vietnam|wales|" +
	"africa|america|asia|europe|scandinavia|california|texas|florida|ontario|bavaria|catalonia|росси*|deutschland|österreich|schweiz|españa|méxico"

// governs reports whether what follows some words is said of their subject, and is not part of something else, as in "I applied for a job at".
func governs(before search.Line) bool {
	const helpers = "am|is|are|have|has|been|got|went|gone|became|turned|started|took|a|an|new|strict|fully|full|time|used|to|will|would|might|may|going|please"
	for _, word := range slices.Backward(before.Words()) {
		switch {
		case search.Among(word, "i|im|ive|ill|we|weve|were"):
			return true
		case search.Among(word, "and|but"):
			return before.Opens(self) || !before.Opens(mine)
		case !search.Among(word, helpers+"|"+adverbs) && !numeric(word):
			return false
		}
	}
	return true
}

// nationality reports whether a word looks like the name of a people or their language.
func nationality(word string) bool {
	return search.Among(word, "french|dutch|czech|greek|swiss|thai|welsh|german|korean|arabic|hebrew|hindi|urdu|bengali|swahili") ||
		len(word) > 5 && slices.ContainsFunc([]string{"ish", "ese", "ian", "ican"}, func(ending string) bool { return strings.HasSuffix(word, ending) })
}
