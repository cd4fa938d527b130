package importer

import (
	"regexp"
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

func (r *run) readSettings(me []string) {
	const value = `["']?\s*[:=][\s\["'-]*`
	named := regexp.MustCompile(`(?i)(?:keys?|token|secret|(password))` + value + `([^\s"',\]]{8,})`)
	reference := regexp.MustCompile(`:$|^\$[{A-Z]|^[A-Z]+(_[A-Z0-9]+)+$`) // the next setting, or a variable that holds the key
	random := regexp.MustCompile(`[\w:.-]*[A-Za-z0-9]{24,}[\w.-]*`)
	zone := regexp.MustCompile(`(?i)timezone` + value + `(\w+/[\w/+-]+|UTC)`)
	// Whoever alone is let in on a messenger is the owner.
	alone := regexp.MustCompile(`(?im)allow_?from["']?\s*:\s*\[\s*["']?([\w@+.:-]+)[^,\]]*\]` +
		`|_ALLOWED_USERS=["']?([\w@+.-]+)["']?\s*$|^adminUsers:\s+\w+:\s+- ["']?([\w@+.-]+)["']?\s*(?:\z|^\w)`)

	s := settings{secrets: append(data.Secrets{}, r.agent.Models().Secrets...), zone: r.agent.Now().Location(), me: me}
	for _, name := range r.find(r.product.settings...) {
		text, err := r.text(name)
		if r.broken(name, err) {
			continue
		}
		r.leave(name, "settings and keys are not copied; `hone model` sets up a model")
		const digits = "0123456789"
		for _, m := range named.FindAllStringSubmatch(text, -1) {
			if !reference.MatchString(m[2]) && (m[1] != "" || strings.ContainsAny(m[2], digits) || len(m[2]) >= 16) {
				s.secrets = append(s.secrets, m[2])
			}
		}
		for _, word := range random.FindAllString(text, -1) {
			if strings.ContainsAny(word, digits) {
				s.secrets = append(s.secrets, word)
			}
		}
		if m := zone.FindStringSubmatch(text); m != nil {
			if place, err := time.LoadLocation(m[1]); err == nil {
				s.zone = place
			}
		}
		for _, m := range alone.FindAllStringSubmatch(text, -1) {
			id := m[1] + m[2] + m[3]
			s.me = append(s.me, "*:"+id[strings.LastIndex(id, ":")+1:])
		}
	}
	r.settings = s
}

// redact takes out the keys of both assistants, and whatever is shaped like one.
func (r *run) redact(text string) string { return data.RedactKeys(r.settings.secrets.Redact(text)) }
