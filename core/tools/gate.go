package tools

import (
	"slices"
	"strings"
)

// Verdict is what the gate says of a call.
type Verdict int

// The verdicts.
const (
	Deny Verdict = iota
	Ask
	Allow
)

// Decision is a verdict and what lies behind it.
type Decision struct {
	Verdict Verdict
	Reason  string // for Deny and Ask
	Always  Rules  // for Ask: the rules that would spare the question next time, if any can
}

// Gate decides on every call of every tool.
type Gate struct {
	Rules Rules
	Safe  bool // safe mode is on by configuration, whatever the rules say
	// Untrusted says that text from a page, file, pipe or tool is in the prompt,
	// so the model may be acting on someone else's words.
	Untrusted bool
	// Given holds the texts whose addresses the model did not compose: the owner's words and search results.
	Given []string
	// RuleFor returns the words that "always" would allow for a command.
	RuleFor func(words []string) (rule []string, ok bool)
}

// SafeMode reports whether everything with effects is switched off.
func (g Gate) SafeMode() bool { return g.Safe || len(g.Rules.Values(SafeRule)) > 0 }

// Judge allows a call, denies it, or leaves it to the owner.
func (g Gate) Judge(tool string, action Action) Decision {
	switch {
	case g.Rules.Denies(tool):
		return Decision{Deny, "the owner has switched this tool off", nil}
	case g.SafeMode() && (!action.Effect.ReadOnly() || action.Unconfined):
		return Decision{Deny, "safe mode is on, and it switches off everything with effects", nil}
	case action.AlwaysAsk:
		return Decision{Ask, "no standing rule can cover this call", nil}
	case g.Rules.name(ToolRule, tool):
		return Decision{Verdict: Allow}
	case action.Unconfined:
		return Decision{Ask, "this tool is not on your allow list", Rules{{Kind: ToolRule, Value: tool}}}
	}
	switch action.Effect {
	case Reads:
		return Decision{Verdict: Allow}
	case Fetches:
		allowed := action.URL == "" || !g.Untrusted || g.given(action.URL) || g.Rules.host(action.URL, SiteRule, HostRule, SendRule)
		return allowIf(allowed, "you did not give this address yourself, and after outside text it could carry your data away", hostRule(SiteRule, action.URL))
	case Writes:
		return allowIf(!action.Outside || !g.Untrusted, "it changes a file outside the workspace, after reading outside text", Rules{{Kind: ToolRule, Value: tool}})
	case Sends:
		if action.Target != "" {
			return allowIf(g.Rules.name(TargetRule, action.Target), "it sends a message to "+action.Target, Rules{{Kind: TargetRule, Value: action.Target}})
		}
		return allowIf(g.Rules.host(action.URL, SendRule), "it may change something at that site", hostRule(SendRule, action.URL))
	case Runs:
		return g.judgeCommands(action.Commands)
	default:
		return Decision{Ask, "this tool does not say what it does", Rules{{Kind: ToolRule, Value: tool}}}
	}
}

func allowIf(allowed bool, reason string, always Rules) Decision {
	if allowed {
		return Decision{Verdict: Allow}
	}
	return Decision{Ask, reason, always}
}

func hostRule(kind RuleKind, address string) Rules {
	if rule, err := NewRule(kind, address); err == nil {
		return Rules{rule}
	}
	return nil
}

// judgeCommands wants a rule for every command of a line, so that none can be chained past one.
func (g Gate) judgeCommands(commands [][]string) Decision {
	const reason = "it runs a command that is not on your allow list"
	var missing Rules
	for _, words := range commands {
		if g.Rules.command(words) {
			continue
		}
		start, ok := g.RuleFor(words)
		if !ok {
			return Decision{Ask, reason, nil}
		}
		rule := Rule{Kind: CommandRule, Value: spell(start)}
		// Where one more word would call for another rule, this one must not cover it.
		if longer, _ := g.RuleFor(append(slices.Clone(words), "x")); !slices.Equal(longer, start) {
			rule = Rule{Kind: ExactRule, Value: spell(words)}
		}
		if !slices.Contains(missing, rule) {
			missing = append(missing, rule)
		}
	}
	return allowIf(len(commands) > 0 && len(missing) == 0, reason, missing)
}

// GivenIn returns the addresses in a text that stand whole in one of the trusted texts.
func (g Gate) GivenIn(text string) (addresses []string) {
	const most = 20
	for word := range strings.FieldsSeq(text[:min(len(text), 8<<10)]) {
		if word = strings.Trim(word, "(<[\"'`.,;:!?)>]"); len(addresses) < most && strings.Contains(word, ".") && g.given(word) {
			addresses = append(addresses, word)
		}
	}
	return addresses
}

// given reports whether an address stands whole in one of the trusted texts.
func (g Gate) given(address string) bool {
	bare := func(s string) string {
		return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(s, "https://"), "http://"), "/")
	}
	for _, text := range g.Given {
		for word := range strings.FieldsSeq(strings.ReplaceAll(text, "](", " ")) {
			word = strings.TrimLeft(word, "(<[\"'`")
			if bare(word) == bare(address) || bare(strings.TrimRight(word, ".,;:!?)>]\"'`")) == bare(address) {
				return true
			}
		}
	}
	return false
}
