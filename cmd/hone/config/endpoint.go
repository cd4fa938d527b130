package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"hone/llm"
	"hone/llm/anthropic"
	"hone/llm/ollama"
	"hone/llm/openai"
)

// ErrNoModel reports that nothing names a model.
var ErrNoModel = errors.New("no model is set up: run `hone init`, or set HONE_MODEL to provider/model")

// Client is a connection to one model.
type Client interface {
	llm.Model
	llm.Embedder
}

// Connect returns a client for a provider/model name. It makes no request.
func (c *Config) Connect(name string) (Client, llm.Endpoint, error) {
	endpoint, err := c.Endpoint(name)
	if err != nil {
		return nil, endpoint, err
	}
	switch c.Protocol(endpoint.Provider) {
	case Ollama:
		return ollama.New(endpoint), endpoint, nil
	case Anthropic:
		return anthropic.New(endpoint), endpoint, nil
	}
	return openai.New(endpoint), endpoint, nil
}

// Protocol returns the wire protocol of a provider: Ollama, OpenAI or Anthropic.
func (c *Config) Protocol(provider string) string {
	preset, _ := presetNamed(provider)
	return cmp.Or(c.Providers[provider].Protocol, preset.Protocol)
}

// Endpoint resolves a provider/model name to an address and its key.
// Under a daily cap it refuses a hosted model that has no price, since a flag
// can name one that Load never saw.
func (c *Config) Endpoint(name string) (llm.Endpoint, error) {
	endpoint, err := c.locate(name)
	if err != nil {
		return endpoint, err
	}
	if err := c.checkPriced(name, endpoint); err != nil {
		return llm.Endpoint{}, err
	}
	return endpoint, nil
}

func (c *Config) locate(name string) (llm.Endpoint, error) {
	if name == "" {
		return llm.Endpoint{}, ErrNoModel
	}
	if err := c.checkModel(name); err != nil {
		return llm.Endpoint{}, err
	}
	provider, model := Split(name)
	endpoint, err := c.Server(provider)
	if err != nil {
		return llm.Endpoint{}, err
	}
	endpoint.Model = model
	if provider == "yandex" {
		return c.inFolder(endpoint)
	}
	return endpoint, nil
}

// Server resolves a provider alone; the endpoint's Model is empty.
//
// Each credential is tied to an address: a provider's customary variable to the
// preset's, a saved key and headers to the one that config.yaml leads to, and
// HONE_API_KEY to that of the provider it was given for.
func (c *Config) Server(provider string) (llm.Endpoint, error) {
	preset, _ := presetNamed(provider)
	own := c.Providers[provider]
	official, err := c.officialURL(preset)
	if err != nil {
		return llm.Endpoint{}, err
	}
	filed := cmp.Or(own.BaseURL, official)
	base, err := c.baseURL(provider, filed)
	if err != nil {
		return llm.Endpoint{}, err
	}
	endpoint := llm.Endpoint{
		Provider:            provider,
		BaseURL:             base,
		ContextWindow:       cmp.Or(own.ContextWindow, localWindow),
		MaxCompletionTokens: own.MaxCompletionTokens,
		SingleEmbed:         preset.SingleEmbed,
		NoTools:             own.NoTools,
		NoVision:            own.NoVision,
	}
	if sameOrigin(base, filed) {
		endpoint.APIKey, endpoint.Headers = c.keys[provider], maps.Clone(own.Headers)
	}
	hosted := len(preset.KeyVariables) > 0 && sameOrigin(base, official)
	if hosted {
		endpoint.ContextWindow = cmp.Or(own.ContextWindow, preset.ContextWindow)
		endpoint.MaxCompletionTokens = own.MaxCompletionTokens || preset.MaxCompletionTokens
		if c.chosen(provider) {
			endpoint.APIKey = cmp.Or(c.env(preset.KeyVariables...), endpoint.APIKey)
		}
	}
	if provider == c.bound {
		endpoint.APIKey = cmp.Or(c.env("HONE_API_KEY"), endpoint.APIKey)
	}
	if hosted && endpoint.APIKey == "" {
		return llm.Endpoint{}, c.missingKey(preset)
	}
	return endpoint, nil
}

func (c *Config) officialURL(preset Preset) (string, error) {
	if !strings.Contains(preset.BaseURL, "{region}") {
		return preset.BaseURL, nil
	}
	region := cmp.Or(c.env("AWS_REGION"), c.Providers[preset.Name].Region, c.env("AWS_DEFAULT_REGION"), "us-east-1")
	// The region becomes part of the host that receives the key.
	if err := checkWord(region); err != nil {
		return "", fmt.Errorf("AWS_REGION: %w", err)
	}
	return strings.Replace(preset.BaseURL, "{region}", region, 1), nil
}

// baseURL lays the environment over the address that the file leads to.
func (c *Config) baseURL(provider, filed string) (string, error) {
	base, source := filed, "providers."+provider+".base_url in "+File
	if host := strings.Trim(c.env("OLLAMA_HOST"), `"'`); host != "" && provider == "ollama" {
		base, source = ollamaURL(host), "OLLAMA_HOST"
	}
	if given := c.env("HONE_BASE_URL"); given != "" && provider == c.bound {
		base, source = given, "HONE_BASE_URL"
	}
	if err := checkURL(base); err != nil {
		return "", fmt.Errorf("%s: %w", source, err)
	}
	base = strings.TrimRight(base, "/")
	if c.Protocol(provider) == Ollama {
		// Other programs' guides give these, and the native API is beside them.
		return strings.TrimSuffix(strings.TrimSuffix(base, "/v1"), "/api"), nil
	}
	return strings.TrimSuffix(base, "/chat/completions"), nil
}

// chosen reports whether the owner named the provider anywhere. A key that
// merely lies in the environment is not consent to send conversations there.
func (c *Config) chosen(provider string) bool {
	_, listed := c.Providers[provider]
	return listed || provider == c.bound || c.keys[provider] != "" ||
		slices.ContainsFunc(c.models(), func(name string) bool { return strings.HasPrefix(name, provider+"/") })
}

func (c *Config) missingKey(preset Preset) error {
	if c.env(preset.KeyVariables...) != "" {
		return fmt.Errorf("the environment has a key for %s, but you have not chosen that provider: run `hone model use %s/%s`",
			preset.Label, preset.Name, preset.Suggested)
	}
	return fmt.Errorf("no key for %s: set %s, or add `%s: KEY` under `api_keys:` in %s",
		preset.Label, preset.KeyVariables[0], preset.Name, SecretsFile)
}

// inFolder adds the cloud folder, which Yandex wants in the model and a header.
func (c *Config) inFolder(endpoint llm.Endpoint) (llm.Endpoint, error) {
	folder := cmp.Or(c.env("YANDEX_FOLDER_ID", "YANDEX_CLOUD_FOLDER"), c.Providers["yandex"].Folder)
	if _, path, whole := strings.Cut(endpoint.Model, "://"); whole {
		folder, _, _ = strings.Cut(path, "/")
	}
	if folder == "" {
		return llm.Endpoint{}, fmt.Errorf("no folder for YandexGPT: set YANDEX_FOLDER_ID, or providers.yandex.folder in %s", File)
	}
	headers := map[string]string{"OpenAI-Project": folder}
	maps.Copy(headers, endpoint.Headers)
	endpoint.Model, endpoint.Headers = yandexModel(folder, endpoint.Model), headers
	return endpoint, nil
}

func checkModelForm(name string) error {
	if provider, model := Split(name); provider == "" || model == "" {
		return fmt.Errorf("%q is not provider/model; write it like ollama/qwen3:4b or openai/gpt-5-mini", name)
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' }) {
		return fmt.Errorf("%q holds a space; name one model, as provider/model", name)
	}
	return nil
}

// checkModel accepts provider/model when the provider has an address.
func (c *Config) checkModel(name string) error {
	if err := checkModelForm(name); err != nil {
		return err
	}
	provider, _ := Split(name)
	known := presetNames()
	for _, own := range slices.Sorted(maps.Keys(c.Providers)) {
		if !slices.Contains(known, own) {
			known = append(known, own)
		}
	}
	if slices.Contains(known, provider) || provider == c.bound && c.env("HONE_BASE_URL") != "" {
		return nil
	}
	if near := nearest(provider, known); near != "" {
		return fmt.Errorf("unknown provider %q; did you mean %q?", provider, near)
	}
	return fmt.Errorf("unknown provider %q; use one of %s, or give it a base_url under providers in %s",
		provider, strings.Join(known, ", "), File)
}

func checkURL(address string) error {
	return checkAddress(address, "http://localhost:8080/v1", "remove it, and put a key in "+SecretsFile+" or HONE_API_KEY")
}

func checkSearXNG(address string) error {
	return checkAddress(address, "http://localhost:8888", "give only the address of the instance")
}

// checkAddress never quotes the address, which may hold a password.
func checkAddress(address, example, withoutLogin string) error {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return errors.New("not an http or https address; write it like " + example)
	case u.User != nil || u.RawQuery != "":
		return errors.New("the address holds a login or a query; " + withoutLogin)
	}
	return nil
}

func sameOrigin(a, b string) bool {
	origin := func(address string) string {
		u, err := url.Parse(address)
		if err != nil {
			return ""
		}
		port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
		return u.Scheme + " " + strings.ToLower(u.Hostname()) + " " + port
	}
	return origin(a) == origin(b)
}

// Address is where config.yaml, or else its preset, has a provider.
func (c *Config) Address(provider string) string {
	if own := c.Providers[provider].BaseURL; own != "" {
		return own
	}
	preset, _ := presetNamed(provider)
	official, _ := c.officialURL(preset) // using the provider says what is wrong with its region
	return official
}

// HasKey reports whether secrets.yaml has a key for a provider.
func (c *Config) HasKey(provider string) bool { return c.keys[provider] != "" }

// CheckProvider says why a provider cannot have this address and key. moves says that the address is
// another server's, which must not get the key that was given for the old one.
func (c *Config) CheckProvider(name, address, key string) (moves bool, err error) {
	_, builtIn := presetNamed(name)
	_, listed := c.Providers[name]
	moves = address != "" && !sameOrigin(address, c.Address(name))
	switch {
	case checkWord(name) != nil:
		return false, checkWord(name)
	case !builtIn && !listed && address == "":
		return false, fmt.Errorf("provider %q is not built in; give it a base_url", name)
	case address != "" && checkURL(address) != nil:
		return false, fmt.Errorf("base_url: %w", checkURL(address))
	case strings.ContainsFunc(strings.TrimSpace(key), func(r rune) bool { return r <= ' ' || r > '~' }):
		return false, fmt.Errorf("the key for %s holds a space or a character that no key has; copy it again", name)
	case address != "" && c.env("HONE_BASE_URL") != "" && name == c.bound:
		return false, fmt.Errorf("HONE_BASE_URL gives %s its address, and would overrule this one; unset it first", name)
	case address != "" && c.env("OLLAMA_HOST") != "" && name == "ollama":
		return false, errors.New("OLLAMA_HOST gives ollama its address, and would overrule this one; unset it first")
	case moves && name == c.bound && c.env("HONE_API_KEY") != "":
		return false, fmt.Errorf("HONE_API_KEY holds %s's key, and would go to the new address; unset it first", name)
	}
	return moves, nil
}
