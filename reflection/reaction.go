package reflection

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"hone/data/search"
	"hone/reflection/check"
)

// Reaction is what a message says of the answer before it.
type Reaction int

// The reactions. Only the last four need no judge.
const (
	NoReaction Reaction = iota
	Unclear             // it may be a correction; reflection decides
	Correction
	LastingRule // a correction that is to hold from now on
	Retry
	WrongSkill
)

// Fails reports whether the reaction shows that the answer failed.
func (r Reaction) Fails() bool { return r >= Correction }

// maxReaction is the length in bytes past which a message is a request of its own.
const maxReaction = 600

// React reads a message that follows a request and its answer.
func React(message, asked, answer string) Reaction {
	if len(message) > maxReaction {
		return NoReaction
	}
	message = patterns().sigh.ReplaceAllString(message, "")
	request, whole := search.Read(message, true), search.LineOf(message)
	// Only how it opens counts: a new request may quote any words at all.
	opening, _, _ := strings.Cut(message, ":")
	w := search.LineOf(opening)
	isNew := request.Kind == search.Task && search.Asks(request.Instruction) && !w.Has("from now on|in future|going forward") &&
		w.Has("^write|^draft|^translate|^summarise|^summarize|^what|^how|^who|^tell me|^explain")
	// After a question, "no" is an answer to it.
	refuses := !strings.HasSuffix(strings.TrimSpace(answer), "?") && patterns().no.MatchString(message)
	corrects := !w.Has("not bad|great|perfect|thanks|thank you") && (refuses || patterns().too.MatchString(string(w)) ||
		w.Has("^wrong|^incorrect|^not quite|^not what|^not like|^not in|^it is missing|^its missing|i want them|i need them|"+
			"thats wrong|that is wrong|this is wrong|thats incorrect|^thats not|^that is not|^that isnt|you forgot|you missed|^you didnt|^you did not|you left out|you left off|"+
			"^i told you|^i asked for|^i meant|it should be|it should start|it should end|they should be|неправильно|неверно|ты забыл|das ist falsch|está mal|不 对|違 う"))
	prescribes := complains(message, request, asked, answer)
	switch {
	case isNew || w.Has("^no thanks|^no thank|^no problem|^no worries|^no need|^no idea|^no thats all|^no thats it|^no thats fine|^no im good|^no im fine|"+
		"^never mind|^never give up|^never say never|^not in a hurry|^not in the mood"):
		return NoReaction
	case SaysWrongSkill(opening):
		return WrongSkill
	case search.Retries(message) && !whole.Has("continue"):
		return Retry
	case !strings.HasSuffix(message, "?") && lasting(message, corrects || prescribes):
		return LastingRule
	case corrects || prescribes && !strings.HasSuffix(message, "?"):
		return Correction
	case request.Kind == search.FollowUp || request.Kind != search.SmallTalk && (w.Has("^i said|i wanted|i prefer|i want|i like|id rather|should|^no") || search.Order(opening) != "" && !search.Asks(opening)):
		return Unclear
	default:
		return NoReaction
	}
}

// complains reports whether a message, in whatever words, wishes for something that code can see the answer lacks.
func complains(message string, request search.Request, asked, answer string) bool {
	w := search.LineOf(message)
	if w.Has("i want to|i wanted to|i need to|i have to|i should|i must|i dont know|i dont speak") || !w.Has("always|never|whenever|must|have to|has to|should|shouldnt|need|needs|cant|just|only|"+
		"not|dont|no|without|instead|wrong|missing|forgot|i want|i wanted|i said|i asked|prefer|rather|i use|from now on|in future|going forward|next time") {
		return false
	}
	if reports(w) {
		return false
	}
	onTask := search.Shares(Subject(asked), search.Terms(message))
	unmet := slices.DeleteFunc(check.Broken(check.Read(message), answer), func(c check.Check) bool {
		return strings.HasPrefix(c.Rule, "Include") && !onTask && !w.Has("it|that|them") // any remark may quote something
	})
	// A subject of its own makes it a new request.
	foreign := len(search.Lacking(search.Telling(search.Terms(message)), search.Terms(asked+" "+check.Rules(unmet))))
	switch {
	case len(unmet) == 0:
		return false
	case onTask:
		return foreign <= 3 || !search.Asks(message) || w.Has("always|never|whenever|from now on|in future|going forward")
	case request.Kind == search.Task && search.Asks(message):
		return foreign <= 1
	default:
		return foreign <= 3
	}
}

// reports tells how things are, as in "the menu is only in Italian", from how they should be.
func reports(w search.Line) bool {
	if w.Has("^my|^he|^she|^they") && w.Has("says|said|say") || w.Has("not parse|not work|not compile|not run|doesnt work|fails with") {
		return true
	}
	return (w.Has("^the|^my|^our|^it|^he|^she|^they") && w.Has("only|just") || w.Has("^i only have|^we only have") || w.Has("^my") && w.Has("is not")) &&
		!w.Has("always|never|whenever|must|have to|has to|should|shouldnt|need|needs|are|instead|wrong|missing|forgot|want|wanted|prefer|rather|please|from now on|in future|going forward|next time")
}

// wishes reports whether a message says how something is to be written.
func wishes(message string) bool {
	return search.LineOf(message).Has("want|wanted|like|prefer|need|use|write|sign|start|begin|open|end|close|finish|put|add|include|keep|mention|say|give|list|make|answer|reply") || rulesOf(message) != ""
}

// StatesRule reports whether the reason for a rating is to hold from now on.
func StatesRule(reason string) bool { return lasting(reason, true) }

func lasting(message string, corrects bool) bool {
	w := search.LineOf(message)
	if opened := patterns().rule.FindStringSubmatch(string(w)); opened != nil { // "always use…", but not "always wanted to…"
		return search.Order(opened[1]) != "" || search.LineOf(opened[1]).Has("^i want|^i need|^i prefer|^id like|^in")
	}
	ofLife := w.Has("i always|i never|we always|we never|ive always|ive never|i have always|i have never|i should always|i should never|i will|never heard|never been|going forward with")
	if ofLife && !wishes(message) {
		return false
	}
	return w.Has("should always|should never|i always want|i never want|^всегда|^никогда|^immer|^siempre|^nunca") ||
		w.Has("always|never|that|this|it|them|these") && w.Has("from now on|in future|going forward") ||
		w.Has("from now on|in future|going forward") && search.Order(message) != "" ||
		corrects && (w.Has("always|never|whenever|from now on|next time|in future|in the future|going forward|every time|^every") || w.Has("remember") && wishes(message))
}

var patterns = sync.OnceValue(func() (p struct{ sigh, no, too, rule, skill, blank *regexp.Regexp }) {
	p.sigh = regexp.MustCompile(`(?i)^((h+m+|u+g+h+|ar+gh|ah|oh|oops|um+|err?|sorry|well|wait|actually)[,.!…]+ *)+`)
	p.no = regexp.MustCompile(`(?i)^(no|nope|нет|nein)([,.!;]| -| —|$)`)
	p.too = regexp.MustCompile(`^ ((thats|that is|its|it is|this is) )?((way|much|far|a bit) )?too (long|short|formal|informal|casual|wordy|vague|verbose|many|much|few|detailed|technical|stiff) `)
	p.rule = regexp.MustCompile(`^ (?:please )?(?:always|never|from now on|next time|in future|in the future|going forward) (.*)`)
	p.skill = regexp.MustCompile(`^ (\S+ ){0,4}(make|turn|save|keep) (that|this|it) (into |as )?a skill (please |thanks )?$`)
	p.blank = regexp.MustCompile(`<.+>|\{.+\}|\S.*\[.+\]|\[.+\].*\w|(\.\.\.|…)$`)
	return p
})

// SaysWrongSkill reports whether some words blame the choice of skill, and not what the skill says.
func SaysWrongSkill(words string) bool {
	return search.LineOf(words).Has("wrong skill|not that skill|dont use that skill|dont use this skill|dont use the skill|no skill|without the skill|didnt ask you to|did not ask you to")
}

// AsksForSkill reports whether a message is "make that a skill" or the like.
func AsksForSkill(message string) bool {
	w := search.LineOf(message[:min(len(message), 200)])
	return w.Has("a skill") && patterns().skill.MatchString(string(w)) && !w.Has("how|what|why|dont|not|should")
}

// Outage reports whether a tool's error or result says that a service was down, which is nobody's failure.
func Outage(problem, result string) bool {
	firstLine, _, _ := strings.Cut(result[:min(len(result), 80)], "\n")
	if problem == "" {
		return strings.HasPrefix(firstLine, "HTTP") && search.LineOf(firstLine).Has("429|500|502|503|504")
	}
	return search.LineOf(problem + " " + result[max(len(result)-300, 0):]).Has("429|500|502|503|504|unavailable|timeout|timed out|deadline exceeded|" +
		"connection refused|connection reset|no such host|unreachable|could not resolve|rate limit")
}
