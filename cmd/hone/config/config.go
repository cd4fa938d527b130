// Package config reads and edits config.yaml and secrets.yaml, lays the
// environment over them, and turns a provider/model name into a client. It
// decides which key may go to which address. It imports data and llm, and uses
// no network: Load is on the path of every command.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hone/data"
)

// The two files, within the data folder.
const (
	File        = "config.yaml"
	SecretsFile = "secrets.yaml"
)

// DefaultListen is where the web server listens unless told otherwise.
const DefaultListen = "127.0.0.1:4663"

// Config is the settings in effect. Models are named provider/model.
type Config struct {
	Model           string
	ReflectionModel string // empty means Model
	StrongModel     string // for a hard question that is delegated; empty means none
	EmbedModel      string // empty means none
	TranscribeModel string // empty means none
	Voice           Voice
	Fallback        []string
	Timezone        string // empty means the system's
	Listen          string
	WebToken        string
	Web             Web
	Providers       map[string]Provider
	Learning        Learning
	Tools           Tools
	SafeMode        bool             // nothing with an effect runs
	Prices          map[string]Price // by provider/model
	DailyCap        float64          // in the currency of Prices; 0 means none

	getenv   func(string) string
	location *time.Location
	bound    string            // the provider that HONE_BASE_URL and HONE_API_KEY belong to
	keys     map[string]string // saved keys, by provider
	channels map[string]string // the messengers' settings, by Channel.Key
	capAt    Problem           // where daily_cap is set
	saved    []string          // every value in secrets.yaml, used or not
}

// Provider is the owner's changes to a preset, or a provider of their own.
type Provider struct {
	BaseURL             string
	Protocol            string
	Headers             map[string]string
	ContextWindow       int
	MaxCompletionTokens bool   // the server wants max_completion_tokens, not max_tokens
	Region              string // Bedrock
	Folder              string // Yandex
	NoTools             bool   // native_tools: false
	NoVision            bool   // vision: false
}

// Tools holds the limits of one turn, and what the web tools need.
type Tools struct {
	MaxSteps, MaxMinutes, MaxTokens int

	SearXNG  string // the address of an instance; empty means none
	Chromium string // the browser's program; empty means look for one
	// The keys come from secrets.yaml alone. One that lies in the environment
	// is not consent to send searches there.
	BraveKey, SerperKey string
}

// Learning holds the thresholds of the learning loop.
type Learning struct {
	Enabled              bool
	CreationThreshold    int
	ImprovementThreshold float64
	EvaluationWindow     int
	ReflectEvery         int
	IdleMinutes          int
}

func defaults() *Config {
	return &Config{
		Listen:    DefaultListen,
		Providers: map[string]Provider{},
		Learning: Learning{
			Enabled:              true,
			CreationThreshold:    3,
			ImprovementThreshold: 0.6,
			EvaluationWindow:     5,
			ReflectEvery:         10,
			IdleMinutes:          30,
		},
		Tools:  Tools{MaxSteps: 25, MaxMinutes: 15, MaxTokens: 500_000},
		Prices: map[string]Price{},
		keys:   map[string]string{}, channels: map[string]string{},
	}
}

// Load reads both files, which are optional, and then the environment. The
// Config is usable even with an error: a broken file counts as absent.
func Load(home data.Home, getenv func(string) string) (*Config, error) {
	c := defaults()
	fileErr := load(home.Path(File), c.readSettings)
	if fileErr != nil {
		c = defaults()
	}
	secretsErr := load(home.Path(SecretsFile), c.readSecrets)
	if fileErr != nil || secretsErr != nil {
		// A saved key belongs to the address in config.yaml. Without that
		// address it would go to the preset's, which may be someone else's.
		clear(c.keys)
	}
	c.getenv = getenv
	envErr := c.readEnvironment()
	return c, errors.Join(fileErr, secretsErr, envErr, c.settlePrices())
}

func (c *Config) readEnvironment() error {
	if token := c.env("HONE_WEB_TOKEN"); token != "" {
		c.WebToken = token
	}
	var errs []error
	if base := c.env("HONE_BASE_URL"); base != "" {
		if err := checkURL(base); err != nil {
			errs = append(errs, fmt.Errorf("HONE_BASE_URL: %w", err))
		}
	}
	if address := c.env("SEARXNG_URL"); address != "" {
		if err := checkSearXNG(address); err != nil {
			errs = append(errs, fmt.Errorf("SEARXNG_URL: %w", err))
		} else {
			c.Tools.SearXNG = address
		}
	}
	c.bound, _ = Split(cmp.Or(c.env("HONE_MODEL"), c.Model))
	take := func(variable string, target *string) {
		name := c.env(variable)
		if name == "" {
			return
		}
		// Even a wrong name replaces the file's: the owner did not ask for that model.
		*target = name
		if err := c.checkModel(name); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", variable, err))
		}
	}
	take("HONE_MODEL", &c.Model)
	take("HONE_EMBED_MODEL", &c.EmbedModel)
	take("HONE_TRANSCRIBE_MODEL", &c.TranscribeModel)
	take("HONE_SPEECH_MODEL", &c.Voice.SpeechModel)
	take("HONE_VOICE_MODEL", &c.Voice.Model)
	return errors.Join(errs...)
}

// env returns the first of the variables that is set. It trims, because a key
// read with $(cat file) from a Windows file ends in a carriage return.
func (c *Config) env(variables ...string) string {
	for _, variable := range variables {
		if c.getenv == nil {
			break
		}
		if value := strings.TrimSpace(c.getenv(variable)); value != "" {
			return value
		}
	}
	return ""
}

// Override makes model the chat model, as a flag does; an empty name changes
// nothing. HONE_BASE_URL and HONE_API_KEY stay with the provider that they were
// given for, and go to this one only when no other model was named.
func (c *Config) Override(model string) {
	if model = strings.TrimSpace(model); model == "" {
		return
	}
	if c.Model == "" {
		c.bound, _ = Split(model)
	}
	c.Model = model
}

// models returns the name of each configured model, once.
func (c *Config) models() []string {
	var names []string
	for _, name := range slices.Concat([]string{c.Model}, c.Fallback, []string{c.ReflectionModel, c.StrongModel, c.EmbedModel, c.TranscribeModel, c.Voice.Model, c.Voice.SpeechModel}) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Bound returns the provider that HONE_BASE_URL and HONE_API_KEY apply to.
func (c *Config) Bound() string { return c.bound }

// Location returns the owner's time zone, or the system's when none is set.
func (c *Config) Location() *time.Location {
	if c.location != nil && c.location.String() == c.Timezone {
		return c.location
	}
	if location, err := Zone(c.Timezone); err == nil {
		return location
	}
	return time.Local
}

// Zone looks up a time zone by its IANA name.
func Zone(name string) (*time.Location, error) {
	location, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("unknown time zone %q; use a name such as Europe/Berlin, America/New_York or UTC", name)
	}
	return location, nil
}

// Secrets returns every key and token that Hone knows of, in use or not. The
// longest come first, so that one which contains another is redacted whole.
func (c *Config) Secrets() []string {
	found := map[string]bool{c.WebToken: true}
	for _, value := range c.saved {
		found[value] = true
	}
	for _, variable := range SecretVariables() {
		found[c.env(variable)] = true
	}
	delete(found, "")
	secrets := slices.Sorted(maps.Keys(found))
	slices.SortStableFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}

// SecretVariables names the variables that a child process must not inherit.
func SecretVariables() []string {
	variables := append(ChannelVariables(true), "HONE_API_KEY", "HONE_WEB_TOKEN", "HF_TOKEN")
	for _, preset := range Presets() {
		variables = append(variables, preset.KeyVariables...)
	}
	return variables
}

// Split parts a name at its first slash; the model's own name may hold more.
func Split(name string) (provider, model string) {
	provider, model, _ = strings.Cut(name, "/")
	return provider, model
}

// Voice holds the models that listen and speak. Each may be empty.
type Voice struct {
	Model string // a realtime model; without one, transcription, chat and speech are chained
	Name  string // its voice
	// SpeechModel reads text out in SpeechVoice, for the chain and for voice notes.
	SpeechModel, SpeechVoice string
}
