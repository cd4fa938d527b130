package when

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// word is a piece of the text in lower case, without the punctuation around it.
type word struct {
	text       string
	start, end int // in the text
}

// split also parts a number from its unit, as in "9am", "5th" and "1h30m".
func split(text string) (words []word) {
	at := 0
	for field := range strings.FieldsSeq(text) {
		at += strings.Index(text[at:], field)
		bare := strings.TrimLeft(field, `("`)
		start, end := at+len(field)-len(bare), at+len(field)
		bare = strings.TrimRight(bare, `,.;:!?)"`)
		if days := dayList(bare, at, end); days != nil {
			words, at = append(words, days...), end
			continue
		}
		from := 0
		for i := 1; i < len(bare) && digit(bare[0]); i++ {
			if letter(bare[i]) && digit(bare[i-1]) || digit(bare[i]) && letter(bare[i-1]) {
				words, from = append(words, word{strings.ToLower(bare[from:i]), start + from, start + i}), i
			}
		}
		if from > 0 {
			at = start + from
		}
		words, at = append(words, word{respell(bare[from:]), at, end}), end
	}
	return words
}

func respell(text string) string {
	switch text = strings.ToLower(strings.ReplaceAll(text, "’", "'")); text {
	case "tmr", "tmrw", "tmw", "tomorow", "tommorow", "tommorrow", "tomoro", "tomorro": //nolint:misspell // as people type it
		return "tomorrow"
	case "tonite":
		return "tonight"
	case "pls", "plz":
		return "please"
	}
	return text
}

// dayList spells out "Mon-Fri" and "mon/wed/fri". It returns nil for any other text.
func dayList(text string, start, end int) (words []word) {
	names := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune("-–/,", r) })
	if len(names) < 2 {
		return nil
	}
	for i, name := range names {
		c := cursor{words: []word{{name, start, end}}}
		if _, _, ok := c.weekday(); !ok {
			return nil
		} else if i == 1 && len(names) == 2 && strings.ContainsAny(text, "-–") {
			words = append(words, word{"to", start, end})
		}
		words = append(words, c.words...)
	}
	return words
}

func digit(b byte) bool  { return '0' <= b && b <= '9' }
func letter(b byte) bool { return b < 0x80 && unicode.IsLetter(rune(b)) }

// cursor reads words. Each method takes what it recognises, or else nothing.
type cursor struct {
	words []word
	at    int
}

func (c *cursor) done() bool { return c.at >= len(c.words) }

func (c *cursor) peek() string {
	if c.done() {
		return ""
	}
	return c.words[c.at].text
}

// take takes the first of some phrases, which are parted by "|".
func (c *cursor) take(phrases string) bool { return c.which(phrases) >= 0 }

// which is take, and returns the phrase's place, or -1.
func (c *cursor) which(phrases string) int {
	place := 0
	for phrase := range strings.SplitSeq(phrases, "|") {
		at := c.at
		for wanted := ""; phrase != ""; at++ {
			if wanted, phrase, _ = strings.Cut(phrase, " "); at >= len(c.words) || c.words[at].text != wanted {
				at = -1
				break
			}
		}
		if at >= 0 {
			c.at = at
			return place
		}
		place++
	}
	return -1
}

func (c *cursor) number() (int, bool) {
	if n, err := strconv.Atoi(c.peek()); err == nil && digit(c.peek()[0]) && n < 100_000 {
		c.at++
		return n, true
	}
	const ones, tens = "one|two|three|four|five|six|seven|eight|nine", "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
	if ten, one, joined := strings.Cut(c.peek(), "-"); joined {
		t, o := slices.Index(strings.Split(tens, "|"), ten), slices.Index(strings.Split(ones, "|"), one)
		if t >= 0 && o >= 0 {
			c.at++
		}
		return 21 + 10*t + o, t >= 0 && o >= 0
	}
	if t := c.which(tens); t >= 0 {
		return 21 + 10*t + c.which(ones), true
	}
	n := 1 + c.which(ones+"|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen")
	return n, n > 0
}

// ordinal takes a day of the month. marked says that it was written as one, like "5th".
func (c *cursor) ordinal() (day int, marked bool) {
	if i := c.which("first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth"); i >= 0 {
		return i + 1, true
	}
	day, _ = c.number()
	return day, day > 0 && c.take("st|nd|rd|th")
}

type unit int

const (
	noUnit unit = iota
	second
	minute
	hour
	day
	week
	month
	year
)

func (c *cursor) unit() unit {
	for i, names := range []string{"seconds|second|secs|sec|s", "minutes|minute|mins|min|m", "hours|hour|hrs|hr|h", "days|day|d", "weeks|week", "months|month", "years|year"} {
		if c.take(names) {
			return unit(i + 1)
		}
	}
	return noUnit
}

// length is that of a unit up to a week.
func (u unit) length() time.Duration {
	return [...]time.Duration{0, time.Second, time.Minute, time.Hour, 24 * time.Hour, 7 * 24 * time.Hour, 0, 0}[u]
}

// weekday takes a day's name. plural says that it was one, like "Mondays".
func (c *cursor) weekday() (_ time.Weekday, plural, ok bool) {
	for d := range time.Weekday(7) {
		name := strings.ToLower(d.String())
		if i := c.which(name + "s|" + name + "|" + name[:3] + "|" + name[:4] + "|" + name[:5]); i >= 0 {
			return d, i == 0, true
		}
	}
	return 0, false, false
}

func (c *cursor) month() time.Month {
	for m := time.January; m <= time.December; m++ {
		if name := strings.ToLower(m.String()); c.take(name + "|" + name[:3] + "|" + name[:min(len(name), 4)]) {
			return m
		}
	}
	return 0
}

// clock is a time of day, with midnight as the hour 24. One that is not sure could be twelve hours later.
type clock struct {
	hour, minute int
	sure         bool
}

// clock takes a time of day. plain says that it was only a number, which may be anything else.
func (c *cursor) clock() (k clock, plain, ok bool) {
	if i := c.which("midnight|noon|midday"); i >= 0 {
		return clock{24 - min(i, 1)*12, 0, true}, false, true
	}
	shift, text := c.shift(), c.peek()
	if h, m, parted := strings.Cut(strings.Replace(text, ".", ":", 1), ":"); parted && len(m) == 2 && digit(text[0]) && digit(m[0]) {
		var hourErr, minuteErr error
		k.hour, hourErr = strconv.Atoi(h)
		k.minute, minuteErr = strconv.Atoi(m)
		ok, plain = hourErr == nil && minuteErr == nil, strings.Contains(text, ".")
		c.at++
	} else if k.hour, ok = c.number(); ok {
		before := *c
		if m, more := c.number(); more && m >= 10 && m < 60 && !digit(text[0]) {
			k.minute = m
		} else {
			*c = before
		}
		plain = shift == 0 && !c.take("o'clock|oclock")
	}
	k.sure = k.hour > 12 || strings.HasPrefix(text, "0")
	if half := c.which("am|pm|a.m|p.m"); half >= 0 {
		ok = ok && (k.hour <= 12 || half%2 == 1)
		k.hour, k.sure, plain = k.hour%12+half%2*12, true, false
	}
	ok = ok && k.hour < 24 && k.minute < 60
	if shift != 0 {
		total := (60*k.hour + shift + minutesADay) % minutesADay
		k.hour, k.minute = total/60, total%60
	}
	return k, plain, ok
}

// shift takes the "quarter to" of a time, and returns its minutes.
func (c *cursor) shift() int {
	before := *c
	n, ok := 30, c.take("half")
	if !ok {
		n, ok = 15, c.take("a quarter|quarter")
	}
	if !ok {
		n, ok = c.number()
		ok = ok && n%5 == 0 && n < 30
	}
	way := c.which("to|past|after")
	// In "at 5 to call Ann" and "at 10 to take 2 pills", the first number is the hour.
	if after := *c; ok && way >= 0 {
		if hour, isHour := after.number(); isHour && hour <= 12 {
			return n * (2*min(way, 1) - 1)
		}
	}
	*c = before
	return 0
}
