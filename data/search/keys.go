package search

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Keys returns what a text is indexed and searched by, each key once. They are its terms, with
// irregular English forms made regular, and in scripts without spaces each pair of characters too.
func Keys(text string) []string { return keysOf(Words(unpossessed(text))) }

// unpossessed drops "'s", which the stemmer would leave on a name such as "Lulu's".
func unpossessed(text string) string {
	parts := strings.Split(strings.ReplaceAll(text, "’s", "'s"), "'s")
	for i := 1; i < len(parts); i++ {
		if next, _ := utf8.DecodeRuneInString(parts[i]); unicode.IsLetter(next) { // a quotation begins
			parts[i] = "'s" + parts[i]
		}
	}
	return strings.Join(parts, "")
}

func keysOf(words []string) []string {
	var keys []string
	last := ""
	for _, word := range words {
		if is(word, stop) || word == "何" || word == "哪" {
			last = ""
			continue
		}
		if base, ok := irregular()[word]; ok {
			word = base
		}
		key := stem(word)
		if root, ok := strings.CutSuffix(key, "en"); ok && len(root) >= 4 { // so that "Katzen" meets "Katze"
			key = root
		}
		keys = append(keys, key)
		if !unspacedWord(word) {
			word = ""
		} else if last != "" {
			keys = append(keys, last+word)
		}
		last = word
	}
	return Unique(keys)
}

// irregular leaves out the forms that are common words of their own, such as "left" and "saw".
var irregular = sync.OnceValue(func() map[string]string {
	bases := make(map[string]string, 128)
	for family := range strings.FieldsSeq(`become,became begin,began,begun break,broke,broken bring,brought build,built buy,bought
		catch,caught child,children,kid,kids choose,chose,chosen come,came draw,drew,drawn drink,drank drive,drove,driven eat,ate,eaten
		feed,fed feel,felt find,found fly,flew,flown foot,feet forget,forgot,forgotten get,got,gotten give,gave,given go,went,gone,going,goes
		grow,grew,grown hear,heard hold,held keep,kept know,knew,known learn,learnt lend,lent lose,lost make,made man,men meet,met
		mother,mom,mum father,dad pay,paid ride,rode run,ran say,said see,seen sell,sold send,sent sing,sang,sung sleep,slept speak,spoke,spoken
		spend,spent steal,stole,stolen swim,swam take,took,taken teach,taught tell,told think,thought throw,threw,thrown tooth,teeth
		wear,wore,worn win,won woman,women write,wrote,written`) {
		forms := strings.Split(family, ",")
		for _, form := range forms[1:] {
			bases[form] = forms[0]
		}
	}
	return bases
})

// MaxKeys is the most keys that a search weighs.
const MaxKeys = 31

// Query is a text, read for recall.
type Query struct {
	Keys []string
	// Subject counts the first of Keys that say what is sought. The rest are the words of
	// a date or of remembering, which a text may hold and need not.
	Subject int
	Period  Period
	// LooksBack says that it may ask about an earlier conversation.
	LooksBack bool
	// AsksWhen says that the answer is a time.
	AsksWhen bool
}

// remembering holds the words with which people point back at a conversation.
var remembering = sync.OnceValue(func() []string {
	return Keys(`ask chat conversation discuss earlier happen mention previous recall remember remind say speak talk tell
		говорил говорили обсуждали помнишь раньше спрашивал чём besprochen erinnerst gesagt gesprochen geredet worüber
		antes dije dijiste hablamos recuerdas 聊 说 讨论 记得 之前 話 言 覚`)
})

// Bare reports whether a query asks for nothing but what was said in its period.
func (q Query) Bare() bool { return len(q.Period) > 0 && len(Telling(q.Keys[:q.Subject])) == 0 }

func newQuery(words, dateWords []string, period Period) Query {
	keys := keysOf(words)
	cues := Shared(keys, remembering())
	subject := slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(cues, key) })
	subject = subject[:min(len(subject), MaxKeys-8)]
	keys = Unique(slices.Concat(subject, cues, keysOf(dateWords)))
	return Query{
		Keys: keys[:min(len(keys), MaxKeys)], Subject: len(subject), Period: period, LooksBack: len(cues) > 0,
		AsksWhen: Join(lead(words)).Opens("when|how long|what day|когда|как давно|wann|seit wann|cuándo") ||
			HasPiece(strings.Join(words, ""), "什么时候|いつ"),
	}
}

// Excerpt returns at most limit characters of a text, from where it holds most of the keys.
func Excerpt(text string, keys []string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	const mostRead = 64 << 10
	parts := Pieces(strings.ToValidUTF8(text[:min(len(text), mostRead)], ""), limit/2)
	best, most := 0, 0
	for i, part := range parts {
		if held := len(Shared(keys, Keys(part))); held > most {
			best, most = i, held
		}
	}
	if best == 0 {
		return Clip(text, limit)
	}
	return Clip("…"+strings.Join(parts[best:min(len(parts), best+3)], " "), limit)
}

// Pieces cuts a text into parts of at most limit characters, between sentences where it can.
func Pieces(text string, limit int) (parts []string) {
	for text = strings.TrimSpace(text); text != ""; {
		end, count, sentence, space := len(text), 0, 0, 0
		var last rune
		for at, r := range text {
			if strings.ContainsRune("。！？\n", last) || r == ' ' && strings.ContainsRune(".!?", last) {
				sentence = at
			} else if r == ' ' {
				space = at
			}
			if count++; count > limit {
				end = at
				if sentence > at/3 {
					end = sentence
				} else if space > at/3 {
					end = space
				}
				break
			}
			last = r
		}
		parts, text = append(parts, strings.TrimSpace(text[:end])), strings.TrimSpace(text[end:])
	}
	return parts
}
