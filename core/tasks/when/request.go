package when

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// maxRequest is the longest text that is read, in bytes.
const maxRequest = 2000

var (
	// ErrNoRequest reports a text that does not ask for a schedule, as far as code can tell.
	ErrNoRequest = errors.New(`say when and what, like "every weekday at 8 run my briefing skill" or "remind me on Friday at nine to call the bank"`)
	// ErrNoTime reports a request for a reminder whose time could not be read.
	ErrNoTime = errors.New(`say it again with all of the time first, like "remind me tomorrow at 9 to call the bank" or "remind me in 20 minutes to stretch"`)
)

// Parse reads a text that is only a time: English, a date such as 2031-03-05T14:30, or five cron
// fields. It is in the zone of now, unless it ends with another.
func Parse(text string, now time.Time) (Timing, error) {
	if text = strings.TrimSpace(text); len(text) > maxRequest {
		return Timing{}, errUnclear
	}
	if t, rest, found, err := leadingCron(text, now); found && (rest == "" || err != nil) {
		return t, err
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return (&phrase{wait: at.Sub(now)}).timing(now)
		}
	}
	p := newPhrase(text)
	if !p.read() || !p.done() {
		return Timing{}, errUnclear
	}
	return p.timing(now)
}

func newPhrase(text string) *phrase { return &phrase{cursor: cursor{words: split(text)}, source: text} }

// leadingCron reads five fields, and a zone if one follows.
func leadingCron(text string, now time.Time) (t Timing, rest string, found bool, err error) {
	fields := strings.Fields(strings.TrimPrefix(text, "cron "))
	if len(fields) < 5 || strings.Trim(strings.Join(fields[:2], ""), `"0123456789*/,-`) != "" {
		return t, "", false, nil
	}
	t.Cron, t.Zone, fields = strings.Trim(strings.Join(fields[:5], " "), `"`), zoneName(now), fields[5:]
	if len(fields) > 0 && (fields[0] == "UTC" || strings.Index(fields[0], "/") > 0) {
		t.Zone, fields = fields[0], fields[1:]
	}
	t.Words = "by cron " + t.Cron
	return t, strings.Join(fields, " "), true, t.check(now)
}

// Request is a wish for a schedule.
type Request struct {
	Timing Timing
	Remind bool   // Text is to be sent as it is, and may be empty; else it is a job to be done
	Text   string // in the user's own words
}

const (
	politeness = "please|hey|hi|ok|okay|hone|also|and|can you|could you|will you|would you|i need you to|i want you to|i'd like you to|edited"
	reminders  = "remind me|remind us|ping me|nudge me|alert me|notify me|wake me up|wake me|set a reminder for|set a reminder|set me a reminder for|set me a reminder|" +
		"send me a reminder|create a reminder for|add a reminder for|set an alarm for|set an alarm|don't let me forget"
	// A job in conversation begins with one of these. With its time at the end, it takes one of the plainer. Verbs
	// that also begin a note to oneself, as in "Friday at 5 run with Bob" or "Monday at 9 review with Ann", are left out.
	plainVerbs = "run my|run the|send me|check|summarise|summarize|fetch"
	verbs      = plainVerbs + "|use my|use the|give me|tell me|show me|ask me|message me|brief me|write me|write a|draft a|make me|prepare a|look up|search for|search the|find me|get me|list my|list the"
)

// Read finds a request for a reminder or a job in a message, when it has one of the common forms.
// Anything else is ErrNoRequest or ErrNoTime, and is a model's to understand.
func Read(text string, now time.Time) (Request, error) { return read(text, now, false) }

// ReadOrder is Read for a text that is known to be meant as a schedule. Its time may be cron, and its job anything.
func ReadOrder(text string, now time.Time) (Request, error) {
	if len(text) > maxRequest {
		return Request{}, fmt.Errorf("a schedule is at most %d bytes; put longer instructions in a skill", maxRequest)
	}
	t, rest, found, err := leadingCron(strings.TrimSpace(text), now)
	if !found {
		return read(strings.Join(strings.Fields(text), " "), now, true)
	}
	p := newPhrase(rest)
	r := Request{Timing: t, Remind: p.take("remind me|remind us")}
	if r.Remind {
		p.take("to|that")
	}
	if r.Text = p.text(len(p.words)); r.Text == "" && !r.Remind {
		return r, ErrNoRequest
	}
	return r, err
}

func read(text string, now time.Time, ordered bool) (r Request, err error) {
	if text = strings.TrimSpace(text); len(text) > maxRequest || strings.Contains(text, "\n") {
		return r, ErrNoRequest
	}
	p := newPhrase(text)
	written := p.words
	for last := len(p.words) - 1; last > 0 && p.words[last].filler(); last-- {
		p.words = p.words[:last]
		if written[last].text == "please" || written[last].text == "thanks" {
			written = p.words
		}
	}
	p.skipPoliteness()
	led := p.read()
	p.skipPoliteness()
	var end int
	wakes := p.begins("wake me|set an alarm")
	r.Remind = true
	switch {
	case p.take("set a timer for"):
		end, err = p.reminder(p.try((*phrase).span))
	case p.take(reminders), led && p.begins("tell me to") && p.take("tell me"):
		p.take("please")
		end, err = p.reminder(p.read() || led)
	default:
		r.Remind = false
		end, err = p.job(led, ordered)
	}
	if err != nil {
		return r, err
	}
	if end == len(p.words) { // an emoji that ends the text is part of it
		p.words, end = written, len(written)
	}
	r.Text = p.text(end)
	if wakes && p.daytime == 0 && p.wait == 0 && p.every != minute && p.every != hour && !p.napping(now) {
		p.daytime = morning
	}
	if r.Timing, err = p.timing(now); errors.Is(err, errUnclear) && !ordered {
		err = unreadable(r.Remind)
	}
	return r, err
}

// unreadable is the error for a text that could not be read, and that surely asks for a reminder or may not.
func unreadable(surely bool) error {
	if surely {
		return ErrNoTime
	}
	return ErrNoRequest
}

// Asks reports whether a short message only asks which reminders there are, or to cancel one.
func Asks(text string) (list, cancel bool) {
	if len(text) > 80 {
		return false, false
	}
	p := newPhrase(text)
	p.skipPoliteness()
	cancel = p.begins("stop reminding me") || p.begins("cancel|delete|remove|stop") && p.namesReminder()
	list = p.take("what reminders do i have|which reminders do i have|do i have any reminders|what are my reminders|list my reminders|show my reminders|show me my reminders")
	p.skipPoliteness()
	return list && p.done(), cancel
}

func (p *phrase) skipPoliteness() {
	for !p.done() {
		if p.words[p.at].filler() {
			p.at++
		} else if !p.take(politeness) {
			return
		}
	}
}

// filler reports whether a word at either end of a request adds nothing, as an emoji does not.
func (w word) filler() bool {
	return w.text == "please" || w.text == "thanks" || w.text != "@" && !strings.ContainsFunc(w.text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// napping reports whether "wake me at 3", said in the daytime, is about this afternoon.
func (p *phrase) napping(now time.Time) bool {
	return len(p.clocks) == 1 && p.every == noUnit && (p.dated && p.days+p.months == 0 || !p.hasDay() && now.Hour() >= 12 && p.clocks[0].hour+12 > now.Hour() && p.clocks[0].hour < 6)
}

// namesReminder tells "the dentist reminder" from "the reminder line in my draft".
func (p *phrase) namesReminder() bool {
	for c := p.cursor; c.at < min(p.at+5, len(p.words)); c.at++ {
		if c.take("reminder|reminders") {
			_, numbered := c.number()
			return numbered || c.done() || c.take("about|for|to|at|on|that|i|please")
		}
	}
	return false
}

// text returns the words from the cursor up to end, as they were written.
func (p *phrase) text(end int) string {
	if p.at >= end {
		return ""
	}
	return strings.TrimRight(p.source[p.words[p.at].start:p.words[end-1].end], ",.;:?")
}

// reminder reads what follows "remind me" and its time, and returns where the reminder's text ends.
func (p *phrase) reminder(timed bool) (end int, err error) {
	const none, to, of = -1, 0, 3
	link := p.which("to|that|about|of")
	hazy := link == none && !p.done() && (digit(p.source[p.words[p.at].start]) || p.begins("at|in|on|every|next|after|before|later|soon|twice|a|an")) &&
		p.holds(len(p.words), "to") && !p.holds(len(p.words), "how|what|why|which|who") // "in a few minutes to call"
	unread := unreadable(timed || link == to || hazy)
	bare := timed && (p.done() || strings.HasSuffix(p.source[:p.words[p.at-1].end], ":") ||
		p.wait != 0 && letter(p.source[p.words[p.at].start]) && !p.holds(min(p.at+4, len(p.words)), "to|before|after|from|or|what|how")) // "in 10 min call Ann"
	if link == none && !bare || p.holds(len(p.words), "remind me|except|unless|until|starting") || p.asksMore() || !timed && p.begins("what|how|why|who|where|when") {
		return 0, unread
	}
	before := *p
	end = p.trailing()
	if !timed {
		if end == len(p.words) || p.mentionsTime(end) || p.qualified(end) || link == of && !p.exact() {
			return 0, unread
		}
		return end, nil
	}
	// What ends the text may be about the thing itself: "at 8 that the train leaves at 9", "at 8 to pack for the trip tomorrow".
	if link != to || p.every == before.every && (before.begins("book|reserve|schedule|arrange|set") || before.exact() && before.holds(end, "for|about|prepare")) {
		*p, end = before, len(p.words)
	}
	if p.limited(end) || link == to && p.goesOn(end) {
		return 0, unread
	}
	return end, nil
}

// job returns where a job's text ends. In conversation only the unmistakable forms count.
func (p *phrase) job(timed, ordered bool) (end int, err error) {
	known := p.begins(verbs) || strings.HasPrefix(p.peek(), "/") || p.begins("run") && p.holds(len(p.words), "skill")
	end = len(p.words)
	switch {
	case p.done(), !ordered && (p.begins("check in|check out|check this|run the numbers") || p.asksMore()):
		return 0, ErrNoRequest
	case timed && ordered:
		return end, nil
	case timed && (p.limited(end) || p.wait != 0 && p.begins("summarise|summarize")): // "in two minutes" may be how long it is to be
		return 0, ErrNoRequest
	case timed && known && (p.every != noUnit && (p.exact() || p.daytime != 0 || p.holds(end, "skill")) || p.exact() && p.hasDay() && p.wait == 0),
		timed && p.exact() && p.begins(plainVerbs):
		return end, nil
	case timed || !ordered && !p.begins(plainVerbs):
		return 0, ErrNoRequest
	}
	end = p.trailing()
	unsure := p.every == noUnit && !p.holds(end, "skill") || !p.exact() && p.daytime == 0 || strings.ContainsAny(p.text(end), `:"“`) && !strings.Contains(p.text(end), "://") ||
		p.holds(end, "i|we|you|he|she|they|that|which|who|why|how|if|whether|to|runs|ran|is|are|was|cron")
	if end == len(p.words) || !ordered && (unsure || p.mentionsTime(end) || p.qualified(end)) {
		return 0, ErrNoRequest
	}
	return end, nil
}

func (p *phrase) begins(phrases string) bool { c := p.cursor; return c.take(phrases) }

// holds reports whether one of the phrases comes between the cursor and end.
func (p *phrase) holds(end int, phrases string) bool {
	for c := p.cursor; c.at < end; c.at++ {
		if c.take(phrases) {
			return true
		}
	}
	return false
}

// trailing adds the time that ends the text to the phrase, and returns where it begins.
func (p *phrase) trailing() int {
	for start := max(p.at+1, len(p.words)-20); start < len(p.words); start++ {
		longer := *p
		longer.at = start
		if !longer.ordinaryWord() && longer.read() && longer.done() {
			if slices.Contains(strings.Fields("for by of from until before after about to the my last and or but not only"), p.words[start-1].text) {
				break // "a table for Friday"
			}
			longer.at = p.at
			*p = longer
			return start
		}
	}
	return len(p.words)
}
