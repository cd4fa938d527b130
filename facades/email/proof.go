package email

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-message/mail"
)

const authResults = "Authentication-Results"

// report is an Authentication-Results header (RFC 8601), in lower case.
type report struct {
	server  string // empty where it is left out, as Microsoft does
	results []result
}

type result struct {
	method, verdict string
	properties      map[string]string
}

// by reports whether the server is the trusted one, or in that domain.
func (r report) by(trusted string) bool {
	return trusted != "" && strings.HasSuffix("."+r.server, "."+trusted)
}

func (r report) of(methods ...string) []result {
	return slices.DeleteFunc(slices.Clone(r.results), func(res result) bool { return !slices.Contains(methods, res.method) })
}

// authenticate says why the receiving server does not vouch for a sender's domain.
func authenticate(header mail.Header, trusted, domain string) error {
	r, err := ownReport(header, trusted)
	if err != nil {
		return err
	}
	dmarc := r.of("dmarc")
	switch {
	case len(dmarc) > 1:
		return errors.New("its Authentication-Results hold several DMARC results")
	case len(dmarc) == 1 && dmarc[0].verdict == "fail":
		return errors.New("it failed DMARC")
	}
	var found []string
	for _, res := range r.of("dmarc", "dkim", "spf") {
		// Domains must be equal. A looser alignment is for DMARC to find, which knows the domain's policy.
		proven := domainOf(map[string]string{
			"dmarc": res.properties["header.from"],
			"dkim":  cmp.Or(res.properties["header.d"], res.properties["header.i"]),
			"spf":   res.properties["smtp.mailfrom"],
		}[res.method])
		if res.verdict == "pass" && proven == domain {
			return nil
		}
		found = append(found, strings.TrimSpace(res.method+"="+res.verdict+" "+proven))
	}
	return fmt.Errorf("no DMARC, DKIM or SPF check passed for %s (%s)", domain, cmp.Or(strings.Join(found, ", "), "none was made"))
}

// ownReport returns the topmost report, as any below it may have come with the mail.
// Fastmail alone writes several, one after another, with the verdicts in a later one.
func ownReport(header mail.Header, trusted string) (top report, err error) {
	for fields := header.Fields(); fields.Next(); {
		if !strings.EqualFold(fields.Key(), authResults) {
			if top.server != "" {
				break
			}
			continue
		}
		r, err := parseReport(fields.Value())
		switch {
		case err != nil:
			return r, err
		case !r.by(trusted):
			return r, fmt.Errorf("its topmost Authentication-Results are by %q, and email.authserv_id is %q", r.server, trusted)
		case !r.by(fastmail) || len(r.of("dmarc", "dkim", "spf")) > 0:
			return r, nil
		}
		top = r
	}
	if top.server == "" {
		err = errors.New("the receiving server gave it no Authentication-Results")
	}
	return top, err
}

var errDoubtful = errors.New("its Authentication-Results can be read in more than one way")

func parseReport(value string) (r report, err error) {
	clauses, err := clausesOf(value)
	for i, words := range clauses {
		if len(words) == 0 {
			continue
		}
		method, verdict, isResult := strings.Cut(words[0], "=")
		if !isResult {
			if i == 0 {
				r.server = words[0]
			}
			continue
		}
		method, _, _ = strings.Cut(method, "/") // its version
		res := result{method, verdict, map[string]string{}}
		for _, word := range words[1:] {
			name, value, _ := strings.Cut(word, "=")
			if _, twice := res.properties[name]; twice {
				return report{}, errDoubtful
			}
			res.properties[name] = value
		}
		r.results = append(r.results, res)
	}
	return r, err
}

// clausesOf splits a report at its semicolons and spaces, without its comments and quotes. Servers
// echo a sender's words in both, not always escaped, so it refuses the marks that could break out of one.
func clausesOf(value string) (clauses [][]string, err error) {
	var bare []byte
	depth, quoted := 0, false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\', quoted && (c == ';' || depth > 0 && (c == '(' || c == ')')), !quoted && depth == 0 && c == ')':
			return nil, errDoubtful
		case c == '"':
			quoted = !quoted
		case c == '(' && !quoted:
			depth++
		case c == ')' && !quoted:
			depth, bare = depth-1, append(bare, ' ')
		case depth > 0:
		case quoted && (c <= ' ' || c == '='):
			bare = append(bare, '_')
		case c > '~': // which could be a space to Fields, or a letter to ToLower
			bare = append(bare, '?')
		default:
			bare = append(bare, c)
		}
	}
	if depth > 0 || quoted {
		return nil, errDoubtful
	}
	for clause := range strings.SplitSeq(strings.ToLower(string(bare)), ";") {
		clauses = append(clauses, strings.Fields(clause))
	}
	return clauses, nil
}
