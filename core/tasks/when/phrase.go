package when

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// phrase is what a run of words says about time. Each part may be said once.
type phrase struct {
	cursor
	source string

	wait         time.Duration // "in 20 minutes"
	days, months int           // "tomorrow", "in two weeks"
	dated        bool          // the day is given by those two
	weekdays     []time.Weekday
	following    bool // "next Friday" is never today
	weekend      bool // either of its days will do
	nextWeek     bool // with a weekday, that of the next calendar week
	year         int
	month        time.Month
	day          int // -1 is the month's last
	clocks       []clock
	daytime      int // the usual hour of "morning" or "evening"
	every        unit
	count        int
	zone         *time.Location
}

// read takes as many clauses as follow, and reports whether there were any.
func (p *phrase) read() bool {
	start := p.at
	clauses := []func(*phrase) bool{
		(*phrase).repeat, (*phrase).relative, (*phrase).date, (*phrase).namedDay, (*phrase).weekdayList, (*phrase).partOfDay, (*phrase).time, (*phrase).timeZone,
	}
	for slices.ContainsFunc(clauses, func(clause func(*phrase) bool) bool { return p.try(clause) }) {
		continue
	}
	return p.at > start
}

func (p *phrase) try(clause func(*phrase) bool) bool {
	before := *p
	if clause(p) {
		return true
	}
	*p = before
	return false
}

func (p *phrase) hasDay() bool {
	return p.dated || p.wait != 0 || len(p.weekdays) > 0 || p.day != 0
}

// exact reports whether the phrase gives more than a day.
func (p *phrase) exact() bool {
	return len(p.clocks) > 0 || p.wait != 0 || p.every == minute || p.every == hour
}

func (p *phrase) repeat() bool {
	if p.every != noUnit {
		return false
	}
	p.count = 1
	if i := p.which("hourly|daily|weekly|monthly|yearly|annually|everyday"); i >= 0 {
		p.every = []unit{hour, day, week, month, year, year, day}[i]
		return true
	}
	if !p.take("every|each|of every|of each|once a|once an") {
		return false
	}
	if p.take("half hour|half an hour") {
		p.every, p.count = minute, 30
		return true
	}
	if p.take("other") {
		p.count = 2
	} else if n, ok := p.number(); ok {
		p.count = n
	}
	if p.every = p.unit(); p.every == noUnit && p.try((*phrase).weekdayList) {
		p.every = week
	} else if p.every == noUnit && p.try((*phrase).partOfDay) {
		p.every = day
	}
	return p.every != noUnit && p.count > 0
}

// relative takes "in an hour and a half" or "two days from now".
func (p *phrase) relative() bool {
	led := p.take("in about|in|after")
	if p.hasDay() || !p.span() {
		return false
	}
	for p.try(func(p *phrase) bool { p.take("and"); return p.span() }) {
		continue
	}
	return p.take("from now|from today") || led
}

func (p *phrase) span() bool {
	n, err := strconv.ParseFloat(p.peek(), 64)
	if err == nil && digit(p.peek()[0]) && n < 100_000 {
		p.at++
	} else if i := p.which("half an|half a|a couple of|a quarter of an|an|a"); i >= 0 {
		n = []float64{0.5, 0.5, 2, 0.25, 1, 1}[i]
	} else if whole, ok := p.number(); ok {
		n = float64(whole)
	} else {
		return false
	}
	half, u := p.take("and a half"), p.unit()
	if half || p.take("and a half") {
		n += 0.5
	}
	switch {
	case u < day || u <= week && n != float64(int(n)):
		p.wait += time.Duration(n * float64(u.length()))
	case n != float64(int(n)):
		return false
	case u <= week:
		p.days, p.dated = p.days+int(n)*int(u.length()/day.length()), true
	case u == month:
		p.months, p.dated = p.months+int(n), true
	default:
		p.months, p.dated = p.months+12*int(n), true
	}
	return u != noUnit && n > 0
}

// date takes "on the 5th of March", "March 5 2031", "2031-03-05" or "on the last day".
func (p *phrase) date() bool {
	if p.day != 0 || p.dated || p.wait != 0 {
		return false
	}
	led := p.take("on the|on|the")
	if iso, err := time.Parse(time.DateOnly, p.peek()); err == nil {
		p.year, p.month, p.day = iso.Date()
		p.at++
		return true
	}
	marked := true
	if p.take("last day") {
		p.day = -1
	} else if p.month = p.cursor.month(); p.month != 0 {
		p.take("the")
		p.day, _ = p.ordinal()
	} else if p.day, marked = p.ordinal(); p.day != 0 {
		p.take("day")
	}
	if p.month == 0 && !p.take("of the month") {
		p.try(func(p *phrase) bool { p.take("of"); p.month = p.cursor.month(); return p.month != 0 })
	}
	if p.month != 0 {
		p.try(func(p *phrase) bool { p.year, _ = p.number(); return p.year >= 2000 && p.year <= 9999 })
	}
	return p.day != 0 && p.day <= 31 && (p.month != 0 || marked && led)
}

func (p *phrase) namedDay() bool {
	if p.hasDay() {
		p.nextWeek = len(p.weekdays) == 1 && p.day == 0 && p.every == noUnit && !p.dated && p.take("next week|of next week")
		p.dated = p.nextWeek
		return p.nextWeek
	}
	i := p.which("today|tomorrow|the day after tomorrow|day after tomorrow|next week|next month|tonight")
	if i < 0 {
		return false
	}
	p.dated, p.days = true, []int{0, 1, 2, 2, 7, 0, 0}[i]
	switch p.words[p.at-1].text {
	case "week":
		p.nextWeek = true
	case "month":
		p.months = 1
	case "tonight":
		p.daytime = night
	}
	return true
}

// weekdayList takes "next Friday", "on Mondays and Thursdays", "Monday to Friday" or "on weekdays".
func (p *phrase) weekdayList() bool {
	if len(p.weekdays) > 0 || p.dated && !p.nextWeek || p.wait != 0 {
		return false
	}
	p.take("on|from")
	p.following = p.which("this coming|this|next") == 2
	plural := true
	switch i := p.which("weekdays|weekday|workdays|workday|working days|working day|weekends|weekend"); {
	case i >= 6:
		p.weekdays, p.weekend, plural = []time.Weekday{time.Saturday, time.Sunday}, true, i == 6
	case i >= 0:
		p.weekdays = []time.Weekday{1, 2, 3, 4, 5}
	default:
		for p.try(func(p *phrase) bool {
			through := len(p.weekdays) > 0 && p.which("and|to|through") > 0
			d, many, ok := p.weekday()
			for through && ok && (p.weekdays[len(p.weekdays)-1]+1)%7 != d {
				p.weekdays = append(p.weekdays, (p.weekdays[len(p.weekdays)-1]+1)%7)
			}
			if ok {
				p.weekdays, plural = append(p.weekdays, d), many || through // "Monday to Friday" is every week
			}
			return ok
		}) {
			continue
		}
	}
	if plural && p.every == noUnit {
		p.every, p.count = week, 1
	}
	return len(p.weekdays) > 0
}

// The usual hours of the parts of a day.
const morning, afternoon, evening, night = 9, 15, 18, 21

func (p *phrase) partOfDay() bool {
	lead := p.which("this|in the|at")
	i := p.which("morning|afternoon|evening|night|mornings|afternoons|evenings|nights")
	if i < 0 || p.daytime != 0 || lead == 0 && p.hasDay() {
		return false
	}
	p.daytime, p.dated = []int{morning, afternoon, evening, night}[i%4], p.dated || lead == 0
	if i >= 4 {
		p.every, p.count = cmp.Or(p.every, day), max(p.count, 1)
	}
	return lead >= 0 || p.count > 0 || p.hasDay()
}

func (p *phrase) time() bool {
	led := p.take("at about|at around|at|@|around")
	k, plain, ok := p.clock()
	if len(p.clocks) > 0 || p.wait != 0 || !ok || plain && !led {
		return false
	}
	for p.clocks = []clock{k}; p.try(func(p *phrase) bool {
		joined := p.take("and at|and")
		k, plain, ok := p.clock()
		p.clocks = append(p.clocks, k)
		return ok && (joined || !plain || p.peek() == "and")
	}); {
		continue
	}
	return true
}

// timeZone takes "Europe/Berlin", "in Tokyo time", "UTC" or "PST", after the time that it is for.
func (p *phrase) timeZone() bool {
	p.take("in")
	if p.zone != nil || p.done() || len(p.clocks) == 0 && p.daytime == 0 {
		return false
	}
	if p.take("my time|local time") {
		return true
	}
	if offset, ok := utcOffset(p.peek()); ok {
		p.zone = time.FixedZone("offset", offset)
		p.at++
		return true
	}
	names := []string{strings.Trim(p.source[p.words[p.at].start:p.words[p.at].end], `(",.;:!?)`)}
	if name := p.zoneByLetters(); name != "" {
		names = []string{name}
		p.take("time")
	} else if strings.Contains(p.peek(), "/") {
		p.at++
		p.take("time")
	} else {
		names = p.city()
	}
	for _, name := range names {
		if zone, err := time.LoadLocation(name); err == nil {
			p.zone = zone
		}
	}
	return p.zone != nil
}

// zoneByLetters takes an abbreviation such as "PST", and names its zone.
func (p *phrase) zoneByLetters() string {
	for _, zone := range [][2]string{
		{"utc|gmt", "UTC"}, {"cet|cest", "Europe/Berlin"}, {"bst", "Europe/London"},
		{"et|est|edt|eastern", "America/New_York"}, {"ct|cdt|central", "America/Chicago"},
		{"mt|mst|mdt", "America/Denver"}, {"pt|pst|pdt|pacific", "America/Los_Angeles"},
	} {
		if p.take(zone[0]) {
			return zone[1]
		}
	}
	return ""
}

// utcOffset reads "utc+3" or "gmt-03:30", in seconds.
func utcOffset(text string) (int, bool) {
	if len(text) < 5 || text[:3] != "utc" && text[:3] != "gmt" || text[3] != '+' && text[3] != '-' {
		return 0, false
	}
	hours, minutes, _ := strings.Cut(text[3:], ":")
	offset, err := time.ParseDuration(hours + "h" + cmp.Or(minutes, "0") + "m")
	return int(offset.Seconds()), err == nil && offset.Abs() <= 14*time.Hour
}

// city takes "New York time", and returns the names that its zone might have.
func (p *phrase) city() (names []string) {
	var parts []string
	for ; len(parts) < 3 && p.peek() != "" && p.peek() != "time"; p.at++ {
		parts = append(parts, strings.ToUpper(p.peek()[:1])+p.peek()[1:])
	}
	if len(parts) == 0 || !p.take("time") {
		return nil
	}
	for region := range strings.FieldsSeq("Europe America Asia Africa Australia Pacific") {
		names = append(names, region+"/"+strings.Join(parts, "_"))
	}
	return names
}
