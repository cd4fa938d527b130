package search

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A request stands at the start or the end of a long paste, so the middle is not read.
const readEdge = 2000

// split returns the user's own sentences, and whether material came with them.
func split(message string) (own []string, material bool) {
	if len(message) > 2*readEdge {
		message = strings.ToValidUTF8(message[:readEdge]+"\n"+message[len(message)-readEdge:], "")
	}
	lines, material := dropBlocks(message)
	if last := len(lines) - 1; last > 0 && !handsOver(lines[0]) && pointsUp(lines[last]) {
		return sentences(lines[last]), true
	}
	for i, line := range lines {
		parts := sentences(line)
		for j, sentence := range parts {
			own = append(own, sentence)
			endsLine := j == len(parts)-1
			if (!endsLine || i < len(lines)-1) && introduces(sentence, endsLine, len(lines)-1-i) {
				return own, true
			}
		}
	}
	return own, material
}

// headingOf returns the short first line of a long message, which in any language says what to do with
// the rest. There is none if the message opens with a greeting or closes with a request of its own.
func headingOf(message string) string {
	const short, long = 200, 400
	first, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
	first, last := strings.TrimSpace(first), rest[strings.LastIndexByte(rest, '\n')+1:]
	if len(first) > short || len(rest) < long || chatter(first) && !Asks(first) || strings.HasSuffix(first, ",") ||
		len(last) <= short && len(sentences(last)) == 1 && Asks(last) {
		return ""
	}
	return first
}

// introduces reports whether what follows a sentence is material for it.
func introduces(sentence string, endsLine bool, linesLeft int) bool {
	if Lasting(sentence) || chatter(sentence) && !Asks(sentence) {
		return false
	}
	if strings.HasSuffix(sentence, ":") || strings.HasSuffix(sentence, "：") {
		return Asks(sentence) || len(Telling(Terms(sentence))) > 0 && (!Personal(sentence) || endsLine || LineOf(sentence).Has("wrote|said"))
	}
	words := lead(Words(sentence))
	for i, word := range words {
		if word == "following" || word == "below" || (word == "this" || word == "these") && (i+1 == len(words) || !is(words[i+1], moment)) {
			return Asks(sentence)
		}
	}
	return Asks(sentence) && endsLine && (linesLeft > 2 || has(words[:min(len(words), 3)], reworks))
}

func handsOver(line string) bool {
	parts := sentences(line)
	return len(parts) <= 2 && slices.ContainsFunc(parts, func(s string) bool { return Asks(s) && !chatter(s) })
}

// pointsUp reports whether a closing line is a request about the text above it.
func pointsUp(line string) bool {
	words := Words(line)
	return len(words) <= 25 && Asks(line) && has(words, pointer)
}

// Sentences cuts a text into its sentences.
func Sentences(text string) []string { return sentences(strings.Join(strings.Fields(text), " ")) }

// sentences cuts a line after each full stop, question mark and colon outside quotations.
func sentences(line string) []string {
	var parts []string
	start, previous, quoted := 0, ' ', quotations(line)
	for i, r := range line + " " {
		for len(quoted) > 0 && quoted[0][1] <= i {
			quoted = quoted[1:]
		}
		ends := unicode.IsSpace(r) && strings.ContainsRune(".!?:", previous) || strings.ContainsRune("。！？：", previous)
		if i == len(line) || ends && !abbreviated(line[start:i]) && (len(quoted) == 0 || i <= quoted[0][0]) {
			if part := strings.TrimSpace(line[start:i]); part != "" {
				parts = append(parts, part)
			}
			start = i
		}
		previous = r
	}
	return parts
}

// abbreviated reports whether a text ends in an initial, or a word such as "Dr.".
func abbreviated(text string) bool {
	word, stopped := strings.CutSuffix(text[strings.LastIndexByte(text, ' ')+1:], ".")
	initial := len(word) == 1 && word != "I" && unicode.IsUpper(rune(word[0]))
	return stopped && (initial || is(strings.ToLower(strings.ReplaceAll(word, ".", "")), abbreviation))
}

// dropBlocks removes fenced code and quoted lines.
func dropBlocks(message string) (lines []string, found bool) {
	fenced := false
	for line := range strings.SplitSeq(message, "\n") {
		line = strings.TrimSpace(line)
		fence := strings.HasPrefix(line, "```")
		if fence || fenced || strings.HasPrefix(line, ">") {
			found = true
		} else if line != "" {
			lines = append(lines, line)
		}
		fenced = fenced != fence
	}
	return lines, found
}

// quotations returns where each quoted phrase starts and ends, marks included.
func quotations(line string) (spans [][2]int) {
	closers := map[rune]string{'"': `"`, '“': "”", '„': "“", '«': "»", '「': "」", '\'': "'", '‘': "’"}
	end := 0
	for i, r := range line {
		closer, opens := closers[r]
		single := r == '\'' || r == '‘'
		if !opens || i < end || single && i > 0 && line[i-1] != ' ' {
			continue
		}
		inside := i + utf8.RuneLen(r)
		length := strings.Index(line[inside:], closer)
		if single {
			length = strings.LastIndex(line[inside:], closer) // past any apostrophe inside
		}
		if length >= 0 {
			end = inside + length + len(closer)
			spans = append(spans, [2]int{i, end})
		}
	}
	return spans
}

func dropQuotes(line string) string {
	for _, span := range slices.Backward(quotations(line)) {
		line = line[:span[0]] + " " + line[span[1]:]
	}
	return line
}
