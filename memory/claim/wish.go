package claim

import (
	"slices"
	"strings"

	"hone/data/search"
)

// Wish is what a message asks of memory, in plain words.
type Wish struct {
	Remember, Forget bool
	// Text is what to remember or forget. Without it, the message before is meant.
	Text string
	// More says that the message also asks for something else.
	More bool
	// Vague says that the words may only mean "never mind".
	Vague bool
	// All says that they name no topic, as "forget everything" does not.
	All bool
}

const (
	maxWish    = 1500 // bytes; more is material to work on
	courtesies = "please|pls|hone|can you|could you|would you|will you|i want you to|id like you to|i need you to|now|just|пожалуйста|bitte|por favor|请|帮 我"
	// cues are looked for first, as almost no message has one.
	cues = "remember|forget|memori|memory|a note|запомни|забудь|merk|vergiss|recuerda|olvid|记住|忘|覚えて"
)

// ReadWish reads "remember…" and "forget…". A reminder, a question about the past and "forget it" are neither.
func ReadWish(message string) Wish {
	lower := strings.ToLower(message[:min(len(message), maxWish)])
	if len(message) > maxWish || !search.HasPiece(lower, cues) {
		return Wish{}
	}
	text, polite := strip(strings.TrimLeft(message, "¿¡")), false
	for rest, found := behind(text, courtesies); found; rest, found = behind(text, courtesies) {
		text, polite = rest, polite || search.LineOf(text).Opens("can|could|would|will")
	}
	sentences := search.Sentences(text)
	if len(sentences) == 0 || !polite && strings.ContainsAny(sentences[0], "?？") && !strings.Contains(sentences[0], ",") || search.LineOf(text).Has("怎 么|方 法") {
		return Wish{}
	}
	if wish := remembering(text, polite); wish.Remember {
		return wish
	}
	if len(sentences) > 1 && len(search.Telling(search.Terms(strings.Join(sentences[1:], " ")))) > 1 && !strings.HasSuffix(sentences[0], ":") || !polite && strings.Contains(text, "?") {
		return Wish{}
	}
	if !strings.HasSuffix(sentences[0], ":") {
		text = sentences[0]
	}
	return forgetting(strings.TrimRight(text, ".!?。！ "))
}

func remembering(text string, polite bool) Wish {
	const openings = "remember that|remember this|remember|dont forget that|do not forget that|make a note that|memorize that|memorise that|memorize|memorise|save to memory|" +
		"запомни что|запомни|merk dir dass|merke dir dass|merk dir|merke dir|recuerda que|recuerda esto|记 住"
	rest, found := behind(text, openings)
	if !found {
		rest, found = ahead(text, "please remember that|please remember this|remember that|remember this|запомни это|merk dir das|ことを覚えておいて|と覚えておいて|を覚えておいて|覚えておいて|覚えて")
		return Wish{Remember: found && search.Personal(rest) && !search.Asks(rest), Text: rest}
	}
	if rule, ok := behind(rest, "to"); ok && search.LineOf(rule).Opens("always|never") {
		rest = rule
	}
	whole, l := search.LineOf(text), search.LineOf(rest)
	if words := l.Words(); l.Opens("to|when|how|what|where|who|why|if|whether|me|the time|time") || len(words) > 1 && search.Among(words[1], "i|we|you") && !search.Personal(words[0]) && !search.Lasting(rest) {
		return Wish{}
	}
	if len(l.Without("please|thanks|later|future|next|time")) == 0 {
		return Wish{Remember: whole.Opens("remember that|remember this|запомни") && !strings.Contains(text, "?") || polite && whole.Opens("remember that|remember this")}
	}
	wish := Wish{Remember: true}
	for i, sentence := range search.Sentences(rest) {
		if polite && i == 0 {
			sentence = strings.TrimSuffix(sentence, "?")
		}
		told, asked := splitRequest(sentence, i == 0)
		wish.Text, wish.More = strings.TrimSpace(wish.Text+" "+told), wish.More || asked
		if strings.HasSuffix(sentence, ":") && asked {
			break
		}
	}
	marked := whole.Opens("remember that") || !whole.Opens("remember") || strings.ContainsAny(text[:len(text)-len(rest)], ":,")
	if whole.Opens("memorize|memorise") && !whole.Opens("memorize that|memorise that") {
		marked = strings.Contains(text, ":")
	}
	wish.Remember = wish.Text != "" && (marked || states(wish.Text)) && !forTheTask(wish)
	return wish
}

// states reports whether a text says that something is so, and does not only name a thing, as in "remember the Alamo".
func states(text string) bool {
	l := search.LineOf(text)
	if l.Opens(self) || l.Has(verbs) || search.Lasting(text) {
		return true
	}
	predicated := slices.ContainsFunc(l.Words(), func(w string) bool { return finite(w) || numeric(w) })
	return Weigh(text) != NoStatement && (predicated || !l.Opens("the|my|our"))
}

// forTheTask reports whether "remember" only stresses something about the work at hand, as in "remember, keep it short".
func forTheTask(wish Wish) bool {
	l := search.LineOf(wish.Text)
	switch {
	case search.Lasting(wish.Text), search.Personal(wish.Text):
		return false
	case l.Opens("you are|youre|it|its|this|es para"), l.Has("it|this") && search.Order(wish.Text) != "":
		return true
	}
	return wish.More && Weigh(wish.Text) != State && !numeric(wish.Text)
}

// splitRequest parts "I'm vegan, so suggest a dinner". The first clause to be remembered may be an order.
func splitRequest(sentence string, first bool) (told string, asked bool) {
	parts := strings.SplitAfter(strings.ReplaceAll(sentence, " and ", " and\x00,"), ",")
	for i, part := range parts {
		if (i > 0 || !first || strings.ContainsAny(part, "?？")) && search.Asks(strings.TrimSuffix(part, ",")) {
			parts, asked = parts[:i], true
			break
		}
	}
	told = strings.TrimSuffix(strings.Join(parts, ""), " and\x00,")
	return strings.TrimRight(strings.ReplaceAll(told, "\x00,", " "), ", "), asked
}

// ahead returns what comes before the first listed of some endings.
func ahead(text, endings string) (rest string, found bool) {
	text = strings.TrimSuffix(strings.TrimRight(text, ".!。！ "), "ください")
	for ending := range strings.SplitSeq(endings, "|") {
		if at := len(text) - len(ending); at > 0 && strings.EqualFold(text[at:], ending) {
			rest = strings.TrimRight(text[:at], " ")
			return strings.TrimRight(rest, ",;-–—、 "), ending[0] > 0xE0 || strings.ContainsAny(rest[max(len(rest)-1, 0):], ",.;!-") || strings.HasSuffix(ending, "memory")
		}
	}
	return text, false
}

func forgetting(text string) Wish {
	const plain = "forget what i said about|forget what i told you about|forget what you know about|forget everything you know about|forget everything i said about|" +
		"forget everything i told you about|forget everything about|forget i said|forget i told you about|forget i told you|forget i mentioned|forget the fact that|forget that|" +
		"забудь что|забудь всё о|забудь все о|vergiss dass|vergiss alles über|olvida que|olvida todo sobre|olvida lo que dije sobre|忘 记|忘 掉"
	if search.LineOf(text).Opens("forget what i just said|forget what i just told you") {
		return Wish{Forget: len(search.Words(text)) <= 7, Vague: true}
	}
	if l := search.LineOf(text); l.Opens("forget everything|forget all") && len(l.Without("forget|everything|know|told|said")) == 0 && !l.Has("it|that") {
		return Wish{Forget: true, All: true}
	}
	rest, found := behind(text, plain)
	vague := strings.HasSuffix(text, "了") || found && search.LineOf(text).Opens("forget that") && !search.Personal(rest) && !search.LineOf(rest).Has(verbs) && len(names(" x "+rest)) == 0
	if !found {
		if rest, found = ahead(text, "from your memory|from memory|のことを忘れて|ことを忘れて|を忘れて|は忘れて"); found {
			var erases bool
			rest, erases = behind(rest, "forget|delete|erase|remove|wipe|clear|drop")
			found = erases || strings.Contains(text, "忘") // and not "recite it from memory"
			vague = erases && !strings.HasSuffix(strings.ToLower(text), "your memory") && !search.Personal(rest) && len(names("x "+rest)) == 0
		} else if rest, found = behind(text, "forget all about|forget about|forget|забудь про|забудь о|забудь|vergiss|olvida|olvídate de"); found {
			vague = !search.LineOf(rest).Opens(mine+"|where i|who my|when my|when i|how old|i|im|где я|wo ich|dónde") || search.LineOf(text).Opens("forget about")
		}
	}
	const chat = "last|previous|earlier|above|question|request|message|instruction*|prompt|rules|everything|said|asked|please|thanks|then|anything"
	const awhile = "for now|for today|for tonight|for a moment|for a second|for a minute|for a while|for a bit|for this|for once|this time|this once|just this|lets|" +
		"por hoy|por ahora|für heute|на сегодня|на минуту"
	_, asked := splitRequest(rest, true)
	if l := search.LineOf(rest); !found || asked || l.Opens("it|to") || l.Has(awhile) || len(l.Without(chat)) == 0 {
		return Wish{}
	}
	rest, _ = ahead(rest, "please")
	return Wish{Forget: true, Text: rest, Vague: vague || goesOn(rest)}
}

// goesOn reports whether a topic is followed by a clause of another kind, as in "my diet, I want cake" and "my job and talk to me".
func goesOn(topic string) bool {
	_, next, joined := search.LineOf(topic).Cut("and")
	return strings.Contains(topic, ", ") || joined && !next.Opens(mine+"|that|i") && len(next.Words()) > 1
}

// Facts returns what a wish would have remembered, in parts that can stand alone.
func (w Wish) Facts(before ...string) []string {
	if last := len(before) - 1; w.Text == "" && last >= 0 {
		return Stated(before[last], before[:last]...)
	}
	return alone(w.Text, before)
}

// Agrees reports whether a message is a plain yes.
func Agrees(message string) bool {
	l := search.LineOf(message[:min(len(message), 100)])
	return l.Opens("yes|y|yep|confirm|да|ja|sí|si|是|は い") && len(l.Without("yes|y|yep|confirm|please|forget|erase|go|ahead|да|ja|sí|si|是|は|い")) == 0 && !l.Has(denials+"|no|but")
}

// Retracts reports whether a message takes back the one before it.
func Retracts(message string) bool {
	l := search.LineOf(message[:min(len(message), 100)])
	return l.Has("undo|forget that|forget it|scratch that|take that back|отмени|rückgängig|deshacer|撤 销") && len(l.Words()) <= 4 && !l.Has("dont|not|how")
}
