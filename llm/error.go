package llm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Kind says why a call failed, in the terms that decide what to do next.
type Kind int

// The kinds of failure.
const (
	Unknown     Kind = iota // not a provider's error: a cancellation, say
	Unreachable             // no connection
	Auth                    // the key is missing, wrong or not allowed
	NoCredit                // the account has run out
	NotFound                // no such model, or no such path
	RateLimited             // too many requests
	Overflow                // the prompt does not fit the context window
	Server                  // the provider failed
	Cut                     // the stream ended before the reply did
	Empty                   // the reply held no answer and no call
	BadRequest              // the provider refused the request as it stands
	Stalled                 // the provider went silent
	TooLong                 // the reply passed the size limit
)

const (
	maxMessageRunes = 300

	adviceOther   = "choose another model with `hone model`"
	adviceBaseURL = "Check the base URL in config.yaml or HONE_BASE_URL"
)

// String describes the kind in words that follow a model's name.
func (k Kind) String() string {
	phrases := [...]string{
		Unknown:     "failed",
		Unreachable: "cannot be reached",
		Auth:        "refused access",
		NoCredit:    "has no credit left",
		NotFound:    "was not found",
		RateLimited: "is rate limited",
		Overflow:    "cannot fit the prompt in its context window",
		Server:      "had a server error",
		Cut:         "broke off before the end of its reply",
		Empty:       "gave no answer",
		BadRequest:  "rejected the request",
		Stalled:     "stopped responding",
		TooLong:     "gave a reply that is too long",
	}
	if k < 0 || int(k) >= len(phrases) {
		k = Unknown
	}
	return phrases[k]
}

// Error is the failure of one call to one provider. Its text is fit to show.
type Error struct {
	Kind       Kind
	Status     int           // the HTTP status, or 0
	RetryAfter time.Duration // how long the provider asked us to wait, or 0
	Message    string        // the provider's words, shortened and without the key
	Model      string        // provider/model
	Origin     string        // scheme and host of the endpoint
	Advice     string        // the next step; when empty, the usual one for the kind
	Usage      Usage         // what a reply that failed midway is billed for, where known

	labels string // the provider's code, type and param fields
}

// Error names the model, what happened and the next step.
func (e *Error) Error() string { return e.Cause() + ". " + cmp.Or(e.Advice, e.usualAdvice()) }

// Cause is the error without the next step.
func (e *Error) Cause() string {
	text := cmp.Or(e.Model, "the model")
	if e.Origin != "" {
		text += " at " + e.Origin
	}
	text += " " + e.Kind.String()
	detail := e.Message
	if e.Status != 0 {
		detail = strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", e.Status, detail), ": ")
	}
	if detail != "" {
		text += " (" + detail + ")"
	}
	return text
}

func (e *Error) usualAdvice() string {
	switch e.Kind {
	case Unreachable:
		return "Check the network and the base URL, or " + adviceOther
	case Auth:
		return "Check the key in secrets.yaml or HONE_API_KEY"
	case NoCredit:
		return "Add credit or raise the spend limit with the provider, or " + adviceOther
	case NotFound:
		return "Check the model's name and the base URL, or " + adviceOther
	case Overflow:
		return "Send less text, start afresh with /new, or " + adviceOther
	case TooLong:
		return "Ask for less at a time"
	case BadRequest:
		return "Run `hone doctor`, or " + adviceOther
	default:
		if e.RetryAfter > 0 {
			return fmt.Sprintf("Try again in %s, or %s", max(e.RetryAfter.Round(time.Second), time.Second), adviceOther)
		}
		return "Try again, or " + adviceOther
	}
}

// Mentions reports whether the provider's message, code, type or param holds
// any of the lower-case phrases. Providers share no error codes, so words are
// all there is to go by.
func (e *Error) Mentions(phrases ...string) bool {
	return containsAny(strings.ToLower(e.Message+" "+e.labels), phrases...)
}

// KindOf returns the kind of the first *Error in err, or Unknown.
func KindOf(err error) Kind {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Kind
	}
	return Unknown
}

// Fail returns an error of this endpoint. The message may come from outside:
// it is made safe to show.
func (e Endpoint) Fail(kind Kind, message string) *Error {
	failure := &Error{Kind: kind, Message: e.presentable(message), Model: e.Name(), Origin: e.origin()}
	ollama := strings.HasPrefix(e.Provider, "ollama") && !e.OllamaCloud()
	switch {
	case kind == Unreachable && ollama:
		failure.Advice = "Start Ollama with `ollama serve`, or " + adviceOther
	case kind == Unreachable && e.Local():
		failure.Advice = "Start the server, or " + adviceOther
	case kind == NotFound && ollama:
		failure.Advice = fmt.Sprintf("Download it with `hone model pull %s`, or %s", e.Model, adviceOther)
	}
	return failure
}

// OllamaCloud reports whether the base URL is that of Ollama's hosted service.
func (e Endpoint) OllamaCloud() bool {
	origin := e.origin()
	return origin == "https://ollama.com" || strings.HasSuffix(origin, ".ollama.com")
}

// presentable removes secrets, terminal escapes and excess length. Secrets go
// first, or the cut could leave half of one.
func (e Endpoint) presentable(text string) string {
	secrets := []string{e.APIKey}
	for name, value := range e.Headers {
		if containsAny(strings.ToLower(name), "auth", "key", "token", "secret") {
			secrets = append(secrets, strings.Fields(value)...)
		}
	}
	for _, secret := range secrets {
		// A placeholder key such as "x" would blot out ordinary words.
		if secret = strings.TrimSpace(secret); len(secret) >= 4 {
			text = strings.ReplaceAll(text, secret, "[key]")
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > maxMessageRunes {
		runes = append(runes[:maxMessageRunes], '…')
	}
	return string(runes)
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
