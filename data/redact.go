package data

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Redacted stands in for a secret.
const Redacted = "[redacted]"

// Secrets are the keys and tokens that must not be stored, logged or shown.
type Secrets []string

// shortestSecret keeps a placeholder key, such as "ollama" or "x", from blanking ordinary words.
const shortestSecret = 8

// Redact replaces every known secret in text.
func (s Secrets) Redact(text string) string {
	longestFirst := slices.SortedFunc(slices.Values(s), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range longestFirst {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, Redacted)
		}
	}
	return text
}

// Hold redacts a text that is still arriving. It holds back an ending that may be the start of a secret.
func (s Secrets) Hold(text string) (safe, held string) {
	text = s.Redact(text)
	cut := len(text)
	for _, secret := range s {
		for n := min(len(secret)-1, len(text)); n > 0 && len(secret) >= shortestSecret; n-- {
			if strings.HasSuffix(text, secret[:n]) {
				cut = min(cut, len(text)-n)
				break
			}
		}
	}
	return text[:cut], text[cut:]
}

// FoundIn reports whether text holds a known secret, or something shaped like a key or password.
func (s Secrets) FoundIn(text string) bool {
	return strings.Contains(s.Redact(text), Redacted) || secretShape().MatchString(text)
}

// RedactKeys replaces what is surely a key, whether or not it is known.
func RedactKeys(text string) string {
	// The pattern is slow, and most texts have no word that is long enough for it.
	long := strings.Contains(text, "PRIVATE KEY")
	for i, run := 0, 0; i < len(text) && !long; i++ {
		if run++; text[i] <= ' ' || text[i] > '~' {
			run = 0
		}
		long = run > 16
	}
	if !long {
		return text
	}
	return keyShape().ReplaceAllStringFunc(text, func(match string) string {
		if !strings.ContainsAny(match, "0123456789") && (match == strings.ToLower(match) || match == strings.ToUpper(match)) {
			return match // a name in code, or a placeholder
		}
		return Redacted
	})
}

// IsEnvFile reports whether a file's name is one under which programs keep their keys.
func IsEnvFile(name string) bool {
	return strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env.") && name != ".env.example"
}

const keyPattern = `\b(sk-|[sr]k_live_|gsk_|xai-|pplx-|tvly-|glpat-|xapp-|GOCSPX-|ya29\.|gh[pousr]_|github_pat_|xox[abprs]-|AKIA|AIza|hf_|nvapi-)[\w-]{16,}` +
	`|-----BEGIN [A-Z ]*PRIVATE KEY(-----[\s\w+/=\\:,-]*?-----END [A-Z ]*-----)?|\b\d{8,}:[\w-]{30,}|\beyJ[\w-]{16,}\.[\w-]{16,}(\.[\w-]+)?`

var keyShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(keyPattern) })

var secretShape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(keyPattern +
		`|\b(\d{4}[ -]?){3}\d{3,4}\b|(?i:\b(password|passphrase|passcode|api[ _-]?key|pin)\b[^.?!\n]{0,40}?( is |: ?|= ?)\S{4,})` +
		`|(?i:\b(secret|token|password|passcode|pin)( is |: ?|= ?| )\S*\d\S{3,})`)
})
