package importer

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"hone/data"
)

// settings is the little that an import needs from the other assistant's own. They come as
// JSON, JSON5, YAML and .env, so patterns pick it out, and nothing else of them is kept.
type settings struct {
	secrets data.Secrets
	zone    *time.Location
	me      []string // patterns for the owner's chats
}

// assigned is what stands between a setting's name and its value.
const assigned = `["']?\s*[:=][\s\["'-]*`

func (r *run) readSettings(ctx context.Context, me []string) {
	zone := regexp.MustCompile(`(?i)timezone` + assigned + `(\w+/[\w/+-]+|UTC)`)
	remarked := regexp.MustCompile(`(?m)^\s*(#|//).*`)
	s := settings{secrets: slices.Clone(r.agent.Models().Secrets), zone: r.agent.Now().Location(), me: me}
	for _, name := range r.find(r.product.settings...) {
		text, err := r.text(name)
		if r.broken(name, err) {
			continue
		}
		r.leave(name, "settings and keys are not copied; `hone model` sets up a model")
		s.secrets = append(s.secrets, keysIn(text)...) // one that is commented out may still work
		text = remarked.ReplaceAllString(text, "")
		if m := zone.FindStringSubmatch(text); m != nil {
			if place, err := time.LoadLocation(m[1]); err == nil {
				s.zone = place
			}
		}
		s.me = append(s.me, ownersIn(text)...)
	}
	for _, vault := range r.product.vaults {
		for _, name := range r.find(vault.pattern) {
			_ = r.rows(ctx, name, vault.queries, func(_ string, record []byte) error { // an older version has no such table
				s.secrets = append(s.secrets, keysIn(string(record))...)
				return nil
			})
		}
	}
	r.settings = s
}

// keysIn finds keys by the name of their setting, by their place in an address, and by their look.
func keysIn(text string) (keys []string) {
	const digits = "0123456789"
	named := regexp.MustCompile(`(?i)(?:keys?|token|secret|(pass(?:word|wd|phrase)|_pass))` + assigned + `((?:[a-z]{4} ){3}[a-z]{4}\b|[^\s"',\]]{8,})`)
	reference := regexp.MustCompile(`:$|^\$[{A-Z]|^[A-Z]+(_[A-Z0-9]+)+$`) // the next setting, or a variable that holds the key
	for _, m := range named.FindAllStringSubmatch(text, -1) {
		if !reference.MatchString(m[2]) && (m[1] != "" || strings.ContainsAny(m[2], digits) || len(m[2]) >= 16) {
			keys = append(keys, m[2])
		}
	}
	for _, m := range regexp.MustCompile(`://[^\s:/@]*:([^\s/@]+)@|Bearer ([\w.~+/=-]+)`).FindAllStringSubmatch(text, -1) {
		if key := m[1] + m[2]; !reference.MatchString(key) {
			keys = append(keys, key)
		}
	}
	for _, word := range regexp.MustCompile(`[\w:.-]*[A-Za-z0-9]{24,}[\w.-]*`).FindAllString(text, -1) {
		if strings.ContainsAny(word, digits) {
			keys = append(keys, word)
		}
	}
	return keys
}

// ownersIn returns patterns for the private chats of whoever alone is let in on a messenger. That says
// nothing of the same name on another messenger, nor does it count to be the only one heard in some group.
func ownersIn(text string) (chats []string) {
	own := func(messenger, id string) {
		id = id[strings.LastIndex(id, ":")+1:]
		chats = append(chats, messenger+":"+id, messenger+":*:"+id)
	}
	const id = `["']?([\w@+.:-]+)`
	lines := regexp.MustCompile(`(?m)^(?:export )?([A-Z]+)_ALLOWED_USERS=` + id + `["']?\s*$|^adminUsers:\s+(\w+):\s+- ` + id + `["']?\s*(?:\z|^\w)`)
	for _, m := range lines.FindAllStringSubmatch(text, -1) {
		own(m[1]+m[3], m[2]+m[4])
	}
	var within []string // the keys of the objects that are open
	tokens := regexp.MustCompile(`(?i)["']?\ballow_?from["']?\s*:\s*\[\s*` + id + `[^,\]]*\]|(?:["']?([\w*@.-]+)["']?\s*:\s*)?\{|\}|"(?:[^"\\]|\\.)*"`)
	for _, m := range tokens.FindAllStringSubmatch(text, -1) {
		switch depth := len(within); {
		case strings.HasSuffix(m[0], "{"):
			within = append(within, m[2])
		case m[0] == "}":
			within = within[:max(depth-1, 0)]
		case m[1] != "" && depth >= 3 && (depth == 3 || within[depth-1] == "dm" && depth == 4 || within[3] == "accounts" && depth == 5):
			own(within[2], m[1])
			own("sender", m[1]) // OpenClaw's, where it does not tell the messenger
		}
	}
	return chats
}

// redact takes out the keys of both assistants, and whatever is shaped like one.
func (r *run) redact(text string) string { return data.RedactKeys(r.settings.secrets.Redact(text)) }
