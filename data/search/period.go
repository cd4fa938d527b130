package search

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Span is a stretch of time. Weight, up to 1, says how likely a query is to mean it.
type Span struct {
	From, To time.Time
	Weight   float64
}

// Period is the time that a query names, the likeliest span first.
type Period []Span

// Weight says how well a moment fits the period, from 0 to 1.
func (p Period) Weight(at time.Time) (weight float64) {
	for _, span := range p {
		if !at.Before(span.From) && at.Before(span.To) {
			weight = max(weight, span.Weight)
		}
	}
	return weight
}

// ReadQuery reads a text for recall. now is in the zone in which its dates are meant.
func ReadQuery(text string, now time.Time) Query {
	words := Words(unpossessed(spellDates(text)))
	r := newDateReader(words, now)
	var period Period
	var rest, named []string
	for r.at < len(words) {
		start := r.at
		if spans := r.calendar(); spans != nil {
			period, named = append(period, spans...), append(named, words[start:r.at]...)
		} else if spans := r.relative(); spans != nil {
			period = append(period, spans...)
			if recurs(r.words[r.at-1]) {
				named = append(named, words[r.at-1]) // "I swim on Fridays"
			}
		} else {
			rest, r.at = append(rest, words[start]), start+1
		}
	}
	for _, span := range period {
		if span.Weight == 1 { // what happens is often told some days later
			period = append(period, Span{span.To, span.To.AddDate(0, 0, 7), 0.4})
		}
	}
	return newQuery(rest, named, period)
}

// NamesTime reports whether a text has a word that could say when something happened.
func NamesTime(text string) bool {
	return slices.ContainsFunc(Words(spellDates(text[:min(len(text), 2000)])), func(word string) bool {
		word = inEnglish(word)
		return word != "day" && isUnit(word) || recurs(word) || monthOf(word) > 0 && word != "may" ||
			slices.Contains([]string{"ereyesterday", "yesterday", "today", "tomorrow", "recently", "ago"}, word)
	})
}

// dateReader finds dates among words that have been put into English.
type dateReader struct {
	words, typed []string
	at           int
	today        time.Time
}

func newDateReader(typed []string, now time.Time) dateReader {
	r := dateReader{typed: typed, today: time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())}
	for _, word := range typed {
		r.words = append(r.words, inEnglish(word))
	}
	return r
}

func (r *dateReader) word(offset int) string {
	if i := r.at + offset; 0 <= i && i < len(r.words) {
		return r.words[i]
	}
	return ""
}

func (r *dateReader) number(offset, least, most int) (int, bool) {
	word := r.word(offset)
	if word == "" || word[0] > '9' {
		return 0, false
	}
	n, err := strconv.Atoi(strings.TrimRight(word, "stndrh")) // 1st, 2nd, 3rd, 4th
	return n, err == nil && least <= n && n <= most
}

func (r *dateReader) take(words int, spans ...Span) Period {
	r.at += words
	return spans
}

func shiftOf(word string) (shift int, ok bool) {
	at := slices.Index([]string{"last", "this", "next"}, word)
	return at - 1, at >= 0
}

// relative reads "yesterday", "last week", "two months ago" and "the last 3 days".
func (r *dateReader) relative() Period {
	first, second := r.word(0), r.word(1)
	if first == "day" && second == "before" && r.word(2) == "yesterday" {
		return r.take(3, r.unit("day", -2))
	}
	morning := (r.typed[r.at] == "morgen" || r.typed[r.at] == "mañana") && slices.Contains([]string{"guten", "la", "this", "today", "on", "yesterday"}, r.word(-1))
	if days := slices.Index([]string{"ereyesterday", "yesterday", "today", "tomorrow"}, first); days >= 0 && !morning {
		return r.take(1, r.unit("day", days-2))
	}
	if first == "recently" {
		return r.take(1, Span{r.today.AddDate(0, 0, -14), r.today.AddDate(0, 0, 1), 1})
	}
	if first == "a" && r.word(2) == "ago" && isUnit(second) {
		return r.take(3, r.ago(second, 1)...)
	}
	if n, ok := r.number(0, 1, 999); ok && isUnit(second) && r.word(2) == "ago" {
		return r.take(3, r.ago(second, n)...)
	}
	if isUnit(first) && second == "ago" { // "неделю назад"
		return r.take(2, r.ago(first, 1)...)
	}
	if n, ok := r.number(1, 1, 999); ok && isUnit(r.word(2)) && first == "ago" { // "vor zwei Wochen"
		return r.take(3, r.ago(r.word(2), n)...)
	} else if ok && isUnit(r.word(2)) && first == "last" {
		return r.take(3, Span{r.unit(r.word(2), -n).From, r.today.AddDate(0, 0, 1), 1})
	}
	if shift, ok := shiftOf(first); ok && (isUnit(second) || recurs(second)) {
		return r.take(2, r.unit(second, shift))
	}
	if shift, ok := shiftOf(second); ok && shift != 0 && (isUnit(first) || recurs(first)) && !isUnit(r.word(2)) && monthOf(r.word(2)) == 0 {
		return r.take(2, r.unit(first, shift)) // "la semana pasada"
	}
	if weekdayOf(first) >= 0 {
		last, next := r.unit(first, -1), r.unit(first, 1)
		next.Weight = 0.9
		return r.take(1, last, next)
	}
	return nil
}

// ago allows for people who count roughly.
func (r *dateReader) ago(unit string, n int) Period {
	return Period{r.unit(unit, -n), {r.unit(unit, -n-1).From, r.unit(unit, 1-n).To, 0.5}}
}

func isUnit(word string) bool {
	return slices.Contains([]string{"day", "night", "week", "weekend", "month", "year"}, word)
}

func recurs(word string) bool { return weekdayOf(word) >= 0 || seasonOf(word) > 0 }

// unit returns the day, week, month or the like that lies some of its kind from today.
func (r *dateReader) unit(name string, shift int) Span {
	year, month, _ := r.today.Date()
	weekday := (int(r.today.Weekday()) + 6) % 7
	days := func(from, count int) Span {
		return Span{r.today.AddDate(0, 0, from), r.today.AddDate(0, 0, from+count), 1}
	}
	switch {
	case name == "week":
		return days(7*shift-weekday, 7)
	case name == "weekend":
		return days(7*shift-weekday+5, 2)
	case name == "month":
		return r.months(year, int(month)+shift, 1)
	case name == "year":
		return r.months(year+shift, 1, 12)
	case seasonOf(name) > 0:
		begun := int(month) - (int(month)-seasonOf(name)+12)%12
		if over := int(month) >= begun+3; over && shift < 0 {
			shift++
		} else if over && shift == 0 && begun < 1 {
			shift = 1
		}
		return r.months(year, begun+12*shift, 3)
	case weekdayOf(name) >= 0:
		offset := weekdayOf(name) - weekday
		if shift*offset <= 0 {
			offset += 7 * shift
		}
		return days(offset, 1)
	default:
		return days(shift, 1)
	}
}

func (r *dateReader) months(year, month, count int) Span {
	from := time.Date(year, time.Month(month), 1, 0, 0, 0, 0, r.today.Location())
	return Span{from, from.AddDate(0, count, 0), 1}
}

func (r *dateReader) date(year, month, day int) Span {
	span := r.months(year, month, 1)
	if day > 0 {
		span.From, span.To = span.From.AddDate(0, 0, day-1), span.From.AddDate(0, 0, day)
	}
	return span
}

func (r *dateReader) year(offset int) (int, bool) { return r.number(offset, 1970, r.today.Year()+10) }

// calendar reads "in March", "5 May 2023", "May 5th", "2023-05-08", "8.5.2023" and "2023".
func (r *dateReader) calendar() Period {
	if month, ok := r.number(1, 1, 12); ok {
		for _, order := range [][2]int{{0, 2}, {2, 0}} {
			year, isYear := r.year(order[0])
			if day, isDay := r.number(order[1], 1, 31); isYear && isDay {
				return r.take(3, r.date(year, month, day))
			}
		}
	}
	start, years := r.at, 0
	if shift, ok := shiftOf(r.word(0)); ok && r.word(1) == "year" && r.word(2) == "in" { // "去年三月"
		r.at, years = r.at+3, r.today.Year()+shift
	}
	shift, shifted := shiftOf(r.word(0))
	introduced := shifted || slices.Contains([]string{"in", "on", "of"}, r.word(-1))
	if shifted {
		r.at++
	}
	year, day := max(r.part(r.year), years), r.part(r.day)
	if month := monthOf(r.word(0)); month > 0 {
		r.at++
		if day == 0 {
			day = r.part(r.day)
		}
		if year == 0 {
			year = r.part(r.year)
		}
		if shift, ok := shiftOf(r.word(0)); ok && r.word(1) == "year" && year == 0 {
			r.at, year = r.at+2, r.today.Year()+shift
		}
		if year > 0 {
			return Period{r.date(year, month, day)}
		} else if introduced || day > 0 { // alone, May and April may be a verb and a name
			return r.yearly(month, day, shift, shifted)
		}
	}
	r.at = start
	if year, ok := r.year(0); ok {
		return r.take(1, r.months(year, 1, 12))
	}
	return nil
}

func (r *dateReader) day(offset int) (int, bool) { return r.number(offset, 1, 31) }

// part takes a number of a date with the small words around it, or gives 0.
func (r *dateReader) part(read func(offset int) (int, bool)) int {
	skip := 0
	if r.word(0) == "of" && monthOf(r.word(-1)) > 0 {
		skip = 1
	}
	n, ok := read(skip)
	if !ok {
		return 0
	}
	for r.at += skip + 1; slices.Contains([]string{"of", "in", "年", "日", "号", "year"}, r.word(0)); {
		r.at++
	}
	return n
}

// yearly gives a date without a year: most likely the last one, and else the next or an earlier one.
func (r *dateReader) yearly(month, day, shift int, shifted bool) Period {
	year := r.today.Year()
	if shifted && shift == 0 {
		return Period{r.date(year, month, day)}
	}
	if span := r.date(year, month, day); span.From.After(r.today) || shift < 0 && span.To.After(r.today) {
		year--
	}
	if shifted {
		return Period{r.date(year+max(shift, 0), month, day)}
	}
	period := Period{r.date(year, month, day)}
	for _, other := range []int{1, -1, -2, -3, -4} {
		span := r.date(year+other, month, day)
		span.Weight = 0.6
		if other > 0 {
			span.Weight = 0.9
		}
		period = append(period, span)
	}
	return period
}
