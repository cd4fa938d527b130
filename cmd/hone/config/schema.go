package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readSettings reads config.yaml.
func (c *Config) readSettings(d *document) {
	// A model may come above the provider that it names.
	for pair := range slices.Chunk(d.root().Content, 2) {
		if len(pair) == 2 && pair[0].Value == "providers" {
			c.readProviders(d, resolve(pair[1]))
		}
	}
	d.section(d.root(), "", c.fields(d))
}

func (c *Config) fields(d *document) []field {
	return append([]field{
		{"model", text(&c.Model, c.checkModel)},
		{"reflection_model", text(&c.ReflectionModel, c.checkModel)},
		{"strong_model", text(&c.StrongModel, c.checkModel)},
		{"embed_model", text(&c.EmbedModel, c.checkModel)},
		{"transcribe_model", text(&c.TranscribeModel, c.checkModel)},
		{"speech_model", text(&c.Voice.SpeechModel, c.checkModel)},
		{"speech_voice", text(&c.Voice.SpeechVoice, nil)},
		{"voice_model", text(&c.Voice.Model, c.checkModel)},
		{"voice_name", text(&c.Voice.Name, nil)},
		{"fallback", func(value *yaml.Node, path string) error {
			c.readFallback(d, value, path)
			return nil
		}},
		{"timezone", text(&c.Timezone, func(name string) (err error) {
			c.location, err = Zone(name)
			return err
		})},
		{"listen", text(&c.Listen, checkListen)},
		{"web", d.nested(c.Web.fields())},
		{"learning", d.nested(c.Learning.fields())},
		{"tools", d.nested(c.Tools.fields())},
		{"safe_mode", boolean(&c.SafeMode)},
		{"prices", func(value *yaml.Node, path string) error {
			c.readPrices(d, value, path)
			return nil
		}},
		{"daily_cap", func(value *yaml.Node, path string) error {
			c.capAt = Problem{Path: d.path, Line: value.Line}
			return amount(&c.DailyCap)(value, path)
		}},
		{"providers", func(*yaml.Node, string) error { return nil }},
	}, c.channelSections(d)...)
}

func (l *Learning) fields() []field {
	return []field{
		{"enabled", boolean(&l.Enabled)},
		{"creation_threshold", whole(&l.CreationThreshold, 1, 1000)},
		{"improvement_threshold", fraction(&l.ImprovementThreshold)},
		{"evaluation_window", whole(&l.EvaluationWindow, 2, 1000)}, // a revision takes two failures
		{"reflect_every", whole(&l.ReflectEvery, 1, 100000)},
		{"idle_minutes", whole(&l.IdleMinutes, 1, 100000)},
	}
}

func (t *Tools) fields() []field {
	return []field{
		{"max_steps", whole(&t.MaxSteps, 1, 1000)},
		{"max_minutes", whole(&t.MaxMinutes, 1, 1440)},
		{"max_tokens", whole(&t.MaxTokens, 1000, 1_000_000_000)},
		{"searxng_url", text(&t.SearXNG, checkSearXNG)},
		{"chromium", text(&t.Chromium, nil)},
	}
}

func (t *Tools) searchKeys() []field {
	return []field{{"brave", text(&t.BraveKey, nil)}, {"serper", text(&t.SerperKey, nil)}}
}

func (p *Provider) fields(d *document) []field {
	return []field{
		{"base_url", text(&p.BaseURL, checkURL)},
		{"protocol", text(&p.Protocol, func(name string) error {
			if name != Ollama && name != OpenAI && name != Anthropic {
				return fmt.Errorf("unknown protocol %q; use %s, %s or %s", name, Anthropic, OpenAI, Ollama)
			}
			return nil
		})},
		{"headers", func(value *yaml.Node, path string) error {
			p.readHeaders(d, value, path)
			return nil
		}},
		{"context_window", whole(&p.ContextWindow, 1024, 100_000_000)},
		{"max_completion_tokens", boolean(&p.MaxCompletionTokens)},
		{"native_tools", negated(&p.NoTools)},
		{"vision", negated(&p.NoVision)},
		{"region", text(&p.Region, checkWord)},
		{"folder", text(&p.Folder, checkWord)},
	}
}

// readFallback takes a list, or names parted by commas.
func (c *Config) readFallback(d *document, value *yaml.Node, path string) {
	for _, item := range items(value) {
		names, err := scalar(resolve(item))
		for name := range strings.SplitSeq(names, ",") {
			if name = strings.TrimSpace(name); name != "" && err == nil {
				c.Fallback, err = append(c.Fallback, name), c.checkModel(name)
			}
		}
		if err != nil {
			d.fail(item, fmt.Errorf("%s: %w", path, err))
		}
	}
}

func (c *Config) readProviders(d *document, node *yaml.Node) {
	d.entries(node, "providers", func(key, value *yaml.Node) {
		var provider Provider
		name, before := key.Value, len(d.problems)
		d.section(value, "providers."+name, provider.fields(d))
		c.Providers[name] = provider
		if err := checkWord(name); err != nil {
			d.fail(key, fmt.Errorf("providers: %w", err))
		}
		if _, known := presetNamed(name); !known && provider.BaseURL == "" && len(d.problems) == before {
			err := fmt.Errorf("provider %q is not built in; give it a base_url", name)
			if near := nearest(name, presetNames()); near != "" {
				err = fmt.Errorf("%w, or did you mean %q?", err, near)
			}
			d.fail(key, err)
		}
	})
}

func (p *Provider) readHeaders(d *document, node *yaml.Node, path string) {
	p.Headers = map[string]string{}
	d.entries(node, path, func(key, value *yaml.Node) {
		content, err := scalar(value)
		switch {
		case secretName(key.Value):
			d.fail(key, misplacedSecret(join(path, key.Value)))
		case err != nil || checkWord(key.Value) != nil:
			d.fail(key, fmt.Errorf("%s: expected a header on one line, like `X-Title: Hone`", path))
		default:
			p.Headers[key.Value] = content
		}
	})
}

// readSecrets reads secrets.yaml. No message may quote a value.
func (c *Config) readSecrets(d *document) {
	c.remember(d.root())
	d.section(d.root(), "", append([]field{
		{"web_token", text(&c.WebToken, nil)},
		{"search_keys", d.nested(c.Tools.searchKeys())},
		{"api_keys", func(node *yaml.Node, path string) error {
			d.entries(node, path, func(key, value *yaml.Node) {
				secret, err := scalar(value)
				if err != nil {
					d.fail(key, fmt.Errorf("%s: %w", join(path, key.Value), err))
				}
				c.keys[key.Value] = secret
			})
			return nil
		}},
	}, c.channelSecrets()...))
}

// remember notes values for redaction: one under a misspelt key is still a secret.
func (c *Config) remember(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && !empty(node) {
		c.saved = append(c.saved, strings.TrimSpace(node.Value))
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			c.remember(child)
		}
	}
}

// placeOf says where a key goes that is right but wrongly indented.
func (d *document) placeOf(key string) string {
	if filepath.Base(d.path) == SecretsFile {
		name, _, _ := strings.Cut(strings.ToLower(key), "_")
		if _, known := presetNamed(name); known {
			return fmt.Sprintf("under `api_keys:`, as `%s: KEY`", name)
		}
		if hasKey(new(Tools).searchKeys(), name) {
			return fmt.Sprintf("under `search_keys:`, as `%s: KEY`", name)
		}
		return ""
	}
	key = key[strings.LastIndex(key, ".")+1:]
	switch {
	case hasKey(new(Config).fields(d), key):
		return "at the top level, with no indentation"
	case hasKey(new(Learning).fields(), key):
		return "under `learning:`, indented"
	case hasKey(new(Web).fields(), key):
		return "under `web:`, indented"
	case hasKey(new(Tools).fields(), key):
		return "under `tools:`, indented"
	case hasKey(new(Price).fields(), key):
		return "under `prices:` and the model's name, indented"
	case hasKey(new(Provider).fields(d), key):
		return "under `providers:` and the provider's name, indented"
	}
	return ""
}

func hasKey(fields []field, key string) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return f.key == key })
}

func secretName(key string) bool {
	key = strings.ToLower(key)
	return slices.ContainsFunc([]string{"key", "keys", "token", "secret", "password", "authorization"},
		func(ending string) bool { return strings.HasSuffix(key, ending) })
}

func misplacedSecret(name string) error {
	return fmt.Errorf("%q is a secret, and this file may be kept in git; move it to %s, under a name such as `web_token` or `telegram_token`, or by provider under `api_keys:` or `search_keys:`",
		name, SecretsFile)
}
