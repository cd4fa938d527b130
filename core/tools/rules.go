package tools

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"hone/data"
)

// RuleKind says what a standing rule is about.
type RuleKind string

// The kinds of rule.
const (
	FolderRule  RuleKind = "folder"        // the file and shell tools may read and write it
	CommandRule RuleKind = "command"       // commands that begin with these words run without asking
	ExactRule   RuleKind = "exact-command" // this very command does
	SiteRule    RuleKind = "site"          // it may be fetched from without asking
	SendRule    RuleKind = "send"          // it may be sent to without asking
	TargetRule  RuleKind = "target"        // the notification target may be sent to without asking
	HostRule    RuleKind = "host"          // it may be fetched from without asking, even at a private address
	ToolRule    RuleKind = "tool"          // it runs without asking; a trailing * matches any ending
	DenyRule    RuleKind = "deny"          // the tool is not offered and never runs
	SafeRule    RuleKind = "safe-mode"     // nothing with effects runs
)

// Rule is a standing decision of the owner.
type Rule struct {
	ID    int64    `json:"id"`
	Kind  RuleKind `json:"kind"`
	Value string   `json:"value"`
}

func (r Rule) String() string { return strings.TrimSpace(string(r.Kind) + " " + r.Value) }

// Rules are all the standing decisions. They live in the database, which no tool can reach.
type Rules []Rule

// LoadRules reads the rules as they are now.
func LoadRules(s data.Store) (Rules, error) {
	return data.All(s, func(r *Rule) []any { return []any{&r.ID, &r.Kind, &r.Value} }, `SELECT id, kind, value FROM rules ORDER BY id`)
}

// Save stores a rule, unless it is there.
func (r Rule) Save(s data.Store) error {
	return s.Exec(`INSERT INTO rules (kind, value) VALUES (?, ?) ON CONFLICT DO NOTHING`, r.Kind, r.Value)
}

// Revoke removes a rule.
func (r Rule) Revoke(s data.Store) error {
	return s.Exec(`DELETE FROM rules WHERE kind = ? AND value = ?`, r.Kind, r.Value)
}

// Values returns the values of the rules of one kind.
func (rules Rules) Values(kind RuleKind) (values []string) {
	for _, r := range rules {
		if r.Kind == kind {
			values = append(values, r.Value)
		}
	}
	return values
}

// Denies reports whether the owner has switched a tool off.
func (rules Rules) Denies(tool string) bool { return rules.name(DenyRule, tool) }

func (rules Rules) name(kind RuleKind, tool string) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.Kind == kind && r.Names(tool) })
}

// Names reports whether a rule about tools covers this one.
func (r Rule) Names(tool string) bool {
	start, wild := strings.CutSuffix(r.Value, "*")
	return r.Value == tool || wild && strings.HasPrefix(tool, start)
}

func (rules Rules) host(address string, kinds ...RuleKind) bool {
	u, err := url.Parse(address)
	return err == nil && slices.ContainsFunc(rules, func(r Rule) bool {
		return slices.Contains(kinds, r.Kind) && (strings.EqualFold(r.Value, u.Host) || strings.EqualFold(r.Value, u.Hostname()))
	})
}

func (rules Rules) command(words []string) bool {
	line := spell(words)
	return slices.ContainsFunc(rules, func(r Rule) bool {
		return r.Kind == ExactRule && line == r.Value || r.Kind == CommandRule && strings.HasPrefix(line+" ", r.Value+" ")
	})
}

// spell joins words so that no two lists of words look the same.
func spell(words []string) string {
	spelt := make([]string, len(words))
	for i, word := range words {
		spelt[i] = word
		if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r == '"' || r == ' ' || !unicode.IsPrint(r) }) {
			spelt[i] = strconv.Quote(word)
		}
	}
	return strings.Join(spelt, " ")
}

// NewRule checks what the owner typed, and puts it in the form that is matched.
func NewRule(kind RuleKind, value string) (rule Rule, err error) {
	value = strings.TrimSpace(value)
	switch kind {
	case FolderRule:
		value, err = folder(value)
	case HostRule, SiteRule, SendRule:
		value, err = hostOf(value)
	case TargetRule:
		value = strings.ToLower(value)
	case CommandRule:
		if strings.ContainsAny(value, "*;|&$`<>'\"") {
			err = fmt.Errorf("a command rule is the plain words that a command begins with, such as git status; %q is not", value)
		}
		value = spell(strings.Fields(value))
	}
	if value == "" && err == nil {
		err = fmt.Errorf("a %s rule needs a value", kind)
	}
	return Rule{Kind: kind, Value: value}, err
}

func folder(path string) (string, error) {
	path = strings.Trim(path, `"'`)
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = home + path[1:]
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path) // so that changing a link later cannot move the rule
}

func hostOf(address string) (string, error) {
	if net.ParseIP(address) != nil {
		return address, nil
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || strings.Contains(u.Host, "*") {
		return "", fmt.Errorf("%q names no single host; write it as example.com or localhost:8080", address)
	}
	return strings.ToLower(u.Host), nil
}
