package email

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxSignature is the most lines that a signature has below a bare "--", which people also use as a rule.
const maxSignature = 8

// signs are how mail programs mark what their user did not just write. No standard says, so these are the usual ones.
var signs = sync.OnceValue(func() (s struct {
	forward, reply, label, from, banner, rule, year, wrote, footer *regexp.Regexp
}) {
	s.forward = regexp.MustCompile(`(?i)^\[?(fwd?|wg|tr|rv|enc|i|doorst|vb|vl|pd|ilt|转发|轉寄|転送|전달|пересл\pL*) ?[:：]`)
	s.reply = regexp.MustCompile(`(?i)^(re|aw|sv|vs|antw|r|res|odp|ynt|回复|回覆|答复|ответ)(\[\d+\])? ?[:：]`)
	s.label = regexp.MustCompile(`^\**\pL[\pL -]{0,20}\**[:：]`)
	s.from = regexp.MustCompile(`(?i)^\**(from|von|de|da|van|fra|från|od|от|lähettäjä|kimden|发件人|寄件者|差出人|보낸 사람) ?\**[:：]`)
	s.banner = regexp.MustCompile(`^-{2,}.*\pL.*-{2,}$`)
	s.rule = regexp.MustCompile(`^(_{8,}|-{8,}|\* \* \*)$`)
	s.year = regexp.MustCompile(`20\d\d|\d[/.]\d\d?[/.]\d\d`)
	s.wrote = regexp.MustCompile(`(?i)wrote|writes|schrieb|écrit|escribió|escreveu|scritto|schreef|skrev|napisał|пишет|писал|写道|寫道`)
	s.footer = regexp.MustCompile(`(?i)^(sent from (my (iphone|ipad|android|galaxy|samsung|phone|mobile)|\[?(outlook|mail|yahoo mail|gmail|proton mail))|sent with \[?proton|get \[?outlook for|von meinem i\w+ gesendet|envoyé de mon i|enviado desde mi i)[^,!?]*$`)
	return s
})

// kindOf reads a subject's prefix.
func kindOf(subject string) (forward, reply bool) {
	return signs().forward.MatchString(subject), signs().reply.MatchString(subject)
}

// words is a mail's text, by who wrote it.
type words struct {
	own    string // without the signature
	quoted string // the lines that begin with >, and who is said to have written them
	below  string // a forwarded or earlier mail that has no such marks, to the end
	// interleaved says that the sender wrote below a quote.
	interleaved bool
}

// divide finds the sender's own words. In a forward, they end at the first sign of anybody else's.
func divide(text string, forward bool) (w words) {
	var own, quoted []string
	lines, signing := strings.Split(text, "\n"), false
	for i := 0; i < len(lines); i++ {
		line, rest := strings.TrimSpace(lines[i]), lines[i+1:]
		switch n, addressed := attribution(lines[i:]); {
		case line == "":
			own = append(own, "")
		case !forward && isQuote(line):
			quoted, signing = append(quoted, line), false
		case !forward && n > 0 && isQuote(nextLine(lines[i+n:])):
			quoted, i = append(quoted, lines[i:i+n]...), i+n-1
		case addressed, opensMail(line, nextLine(rest)), forward && (n > 0 || mayOpenMail(line)):
			w.below, i = strings.TrimSpace(strings.Join(lines[i:], "\n")), len(lines)
		case signing, signs().footer.MatchString(line):
		case lines[i] == "-- ", line == "--" && endsSoon(rest):
			signing = true
		default:
			own, w.interleaved = append(own, strings.TrimRight(lines[i], " \t")), len(quoted) > 0
		}
	}
	w.own, w.quoted = strings.TrimSpace(strings.Join(slices.CompactFunc(own, func(a, b string) bool { return a+b == "" }), "\n")), strings.Join(quoted, "\n")
	return w
}

func isQuote(line string) bool { return strings.HasPrefix(line, ">") }

// nextLine returns the first line that is not blank, if that is near.
func nextLine(lines []string) string {
	for _, line := range lines[:min(len(lines), 4)] {
		if line = strings.TrimSpace(line); line != "" {
			return line
		}
	}
	return ""
}

// attribution counts the lines of an "On DATE, NAME wrote:", which may be wrapped. addressed says that it has both a date and an address.
func attribution(lines []string) (n int, addressed bool) {
	ends := func(line string) bool { return strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：") }
	text, n := strings.TrimSpace(lines[0]), 1
	if !ends(text) && len(lines) > 1 && ends(strings.TrimSpace(lines[1])) && !isQuote(lines[1]) && signs().year.MatchString(text) && !signs().year.MatchString(lines[1]) {
		text, n = text+" "+strings.TrimSpace(lines[1]), 2
	}
	if !ends(text) {
		return 0, false
	}
	addressed = strings.Contains(text, "@") && strings.Contains(text, "<") && signs().year.MatchString(text)
	if addressed || signs().wrote.MatchString(text) {
		return n, addressed
	}
	return 0, false
}

// opensMail reports whether two lines begin the header of another mail.
func opensMail(line, next string) bool {
	s := signs()
	return strings.EqualFold(line, "Begin forwarded message:") ||
		s.banner.MatchString(line) && (s.label.MatchString(next) || strings.Contains(line, "@")) ||
		s.from.MatchString(line) && s.label.MatchString(next) && (strings.Contains(line, "@") || s.year.MatchString(next)) ||
		s.rule.MatchString(line) && (s.from.MatchString(next) || s.label.MatchString(next) && strings.Contains(next, "@"))
}

func mayOpenMail(line string) bool {
	s := signs()
	return isQuote(line) || s.banner.MatchString(line) || s.rule.MatchString(line) || s.from.MatchString(line) || s.label.MatchString(line) && strings.Contains(line, "@")
}

// endsSoon reports whether the sender's text ends within the length of a signature.
func endsSoon(lines []string) bool {
	count := 0
	for i, line := range lines {
		if line = strings.TrimSpace(line); isQuote(line) || opensMail(line, nextLine(lines[i+1:])) {
			break
		} else if line != "" {
			count++
		}
		if count > maxSignature || i > 3*maxSignature {
			return false
		}
	}
	return true
}

// opensWith reports whether an earlier mail is from an address.
func opensWith(mail, address string) bool {
	for line := range strings.Lines(strings.ToLower(mail[:min(len(mail), 500)])) {
		if strings.Contains(line, "@") {
			return strings.Contains(line, address)
		}
	}
	return false
}
