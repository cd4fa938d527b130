package search

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Absolute rewrites the dates that depend on when a text was said, such as "tomorrow", "in two
// weeks" and "last March", so that it reads the same in a year. now is in the speaker's zone.
func Absolute(text string, now time.Time) string {
	const longest = 6 // words in a phrase of time
	all, spans := Words(text), wordSpans(text)
	var out strings.Builder
	copied := 0
	for i := 0; i < len(spans); i++ {
		before := append([]string{""}, Words(text[:spans[i][0]])...)
		for last := min(i+longest, len(spans)) - 1; last >= i; last-- {
			phrase := text[spans[i][0]:spans[last][1]]
			date, lead := dateOf(phrase, before[len(before)-1], all, now)
			if date == "" || strings.ContainsAny(phrase, ",.;") {
				continue
			}
			if !isEnglish(phrase) || Among(before[len(before)-1], "on|in|by|until|till|since|from|for|of|before|after|to") {
				lead = ""
			} else if i == 0 && lead != "" {
				lead = strings.ToUpper(lead[:1]) + lead[1:]
			}
			out.WriteString(text[copied:spans[i][0]] + lead + date)
			copied, i = spans[last][1], last
			break
		}
	}
	return out.String() + text[copied:]
}

// wordSpans returns where each word of a text starts and ends.
func wordSpans(text string) (spans [][2]int) {
	open := false
	for i, r := range text {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || open && (r == '\'' || r == '’')
		if inWord && (!open || unspaced(r)) {
			spans = append(spans, [2]int{i, i})
		}
		open = inWord && !unspaced(r)
		if inWord {
			spans[len(spans)-1][1] = i + utf8.RuneLen(r)
		}
	}
	return spans
}

func isEnglish(phrase string) bool {
	return LineOf(phrase).Has("today|tonight|tomorrow|yesterday|day|days|night|week|weeks|weekend|month|months|year|years|last|next|this")
}

// dateOf words the date that a whole phrase names, and the preposition that English puts before it.
// previous is the word before the phrase, and all holds the words of its text.
func dateOf(phrase, previous string, all []string, now time.Time) (date, lead string) {
	r := newDateReader(Words(spellDates(phrase)), now)
	const articles = "the|my|our|every|each|good|guten|jeden|am|la|cada|esta|heute"
	if len(r.words) == 0 || Among(previous, articles) && weekdayOf(r.words[0]) < 0 && !Join(r.words[1:]).Has("last|next") {
		return "", "" // "the last week of May", "am Morgen"
	}
	span, unit := r.whole(strings.Join(Words(phrase), " "))
	switch day := span.From.Format(time.DateOnly); {
	case span.From.IsZero():
		return "", ""
	case len(r.words) == 1 && weekdayOf(unit) >= 0:
		return r.weekday(phrase, previous, all), ""
	case unit == "week", unit == "weekend":
		if !isEnglish(phrase) {
			return day + "/" + span.To.AddDate(0, 0, -1).Format(time.DateOnly), ""
		}
		return "the " + unit + " of " + day, map[string]string{"week": "in ", "weekend": "on "}[unit]
	case unit == "year":
		return span.From.Format("2006"), "in "
	case seasonOf(unit) > 0:
		return phrase[strings.LastIndexByte(phrase, ' ')+1:] + span.From.Format(" 2006"), "in "
	case unit == "month" || monthOf(unit) > 0:
		if isEnglish(phrase) {
			return span.From.Format("January 2006"), "in "
		}
		return span.From.Format("2006-01"), ""
	default:
		return day, "on "
	}
}

// whole reads the words as one phrase of time, and names its unit. typed is the phrase in its own language.
func (r *dateReader) whole(typed string) (span Span, unit string) {
	if slices.Contains([]string{"the day after tomorrow", "day after tomorrow", "übermorgen", "послезавтра", "pasado mañana", "后 天", "明 後 日"}, typed) {
		return r.unit("day", 2), "day"
	}
	at := slices.IndexFunc(r.words, func(w string) bool { return isUnit(w) || recurs(w) || monthOf(w) > 0 })
	if at >= 0 {
		unit = r.words[at]
	}
	if n, counted := r.number(1, 1, 999); len(r.words) == 3 && at == 2 && isUnit(unit) && (counted || r.word(1) == "a") && slices.Contains([]string{"in", "en", "через"}, strings.Fields(typed)[0]) {
		return r.unit(unit, max(n, 1)), unit
	}
	_, shifted := shiftOf(r.word(0))
	period := r.relative()
	if period == nil && shifted && len(r.words) == 2 {
		period = r.calendar()
	}
	// "recently" and "the last 3 days" end on the date that a fact has anyway, and "next day" is no tomorrow.
	if len(period) == 0 || r.at < len(r.words) || r.words[0] == "recently" || shifted && (len(r.words) > 2 || unit == "day") {
		return Span{}, ""
	}
	return period[0], unit
}

// weekday adds its date to "on Friday", which stays, as it may be every Friday.
func (r *dateReader) weekday(phrase, previous string, all []string) string {
	habit := Join(all).Has("every|each|always|usually|weekly|каждый|каждую|jeden|immer|cada|siempre|每|毎")
	if habit || !Among(previous, "on|by|until|в|во|am|el") && !strings.ContainsFunc(phrase, unspaced) {
		return ""
	}
	shift := 1
	if slices.ContainsFunc(all, func(w string) bool {
		return len(w) > 4 && strings.HasSuffix(w, "ed") || Among(w, "was|were|had|went|got|flew|met|saw|left|bought|был|была|war|hatte|fui")
	}) {
		shift = -1
	}
	return phrase + r.unit(r.words[0], shift).From.Format(" (2006-01-02)")
}
