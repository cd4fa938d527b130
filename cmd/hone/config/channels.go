package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Channel describes the settings of a messenger.
type Channel struct {
	Name, Title string
	Intro       string // where to get what set-up asks for
	// Settings begin with the one without which the channel is off.
	Settings []Setting
}

// Setting is one value of a channel's. HONE_<CHANNEL>_<KEY> gives it, or else the files:
// a secret is <channel>_<key> in secrets.yaml, and any other is under <channel>: in config.yaml.
type Setting struct {
	Key              string
	Ask              string // what set-up calls it; empty if set-up does not ask
	Secret, Optional bool
	Check            func(string) error // may be nil, and must not quote a secret
}

// Values are a channel's settings, by key.
type Values map[string]string

// Channels lists the messengers.
func Channels() []Channel {
	return []Channel{telegram(), discord(), whatsapp(), slack(), mailbox()}
}

// Variable names the environment's value of a setting.
func (ch Channel) Variable(s Setting) string { return strings.ToUpper("HONE_" + ch.Name + "_" + s.Key) }

// Key names a setting for Set or SetSecret.
func (ch Channel) Key(s Setting) string {
	if s.Secret {
		return ch.Name + "_" + s.Key
	}
	return ch.Name + "." + s.Key
}

// On reports whether the channel is set up at all.
func (ch Channel) On(v Values) bool { return v[ch.Settings[0].Key] != "" }

// Check says what is missing or wrong.
func (ch Channel) Check(v Values) error {
	for _, s := range ch.Settings {
		if v[s.Key] == "" && !s.Optional {
			return fmt.Errorf("%s needs %s or %s; run `hone %s`", ch.Title, ch.Key(s), ch.Variable(s), ch.Name)
		}
		if err := s.check(v[s.Key]); err != nil {
			return fmt.Errorf("%s or %s: %w", ch.Key(s), ch.Variable(s), err)
		}
	}
	return nil
}

func (s Setting) check(value string) error {
	if s.Check == nil || value == "" {
		return nil
	}
	return s.Check(value)
}

// Values returns a channel's settings in effect.
func (c *Config) Values(ch Channel) Values {
	values := Values{}
	for _, s := range ch.Settings {
		values[s.Key] = cmp.Or(c.env(ch.Variable(s)), c.channels[ch.Key(s)])
	}
	return values
}

// channelFields reads the secrets of a channel, or its other settings. They are checked when it is used.
func (c *Config) channelFields(ch Channel, secret bool) (fields []field) {
	for _, s := range ch.Settings {
		if s.Secret == secret {
			name := s.Key
			if secret {
				name = ch.Key(s)
			}
			fields = append(fields, field{name, parsed(func(value string) error {
				c.channels[ch.Key(s)] = value
				return nil
			})})
		}
	}
	return fields
}

func (c *Config) channelSections(d *document) (fields []field) {
	for _, ch := range Channels() {
		fields = append(fields, field{ch.Name, d.nested(c.channelFields(ch, false))})
	}
	return fields
}

func (c *Config) channelSecrets() (fields []field) {
	for _, ch := range Channels() {
		fields = slices.Concat(fields, c.channelFields(ch, true))
	}
	return fields
}

// ChannelVariables names the variables that hold the channels' secrets, or their other settings.
func ChannelVariables(secret bool) (variables []string) {
	for _, ch := range Channels() {
		for _, s := range ch.Settings {
			if s.Secret == secret {
				variables = append(variables, ch.Variable(s))
			}
		}
	}
	return variables
}

// apiSetting is the address of another server that speaks a service's protocol.
func apiSetting() Setting { return Setting{Key: "api", Optional: true, Check: checkURL} }

// ownerSetting is the owner's account, in place of pairing.
func ownerSetting(check func(string) error) Setting {
	return Setting{Key: "owner", Optional: true, Check: check}
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func checkUserID(id string) error {
	if !isNumber(id) {
		return fmt.Errorf("expected a numeric user id, not %q; the bot tells a stranger theirs", id)
	}
	return nil
}
