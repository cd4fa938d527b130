package config_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"hone/cmd/hone/config"
)

func TestAKeyGoesOnlyToItsOwnProvider(t *testing.T) {
	const (
		official  = "https://api.openai.com/v1"
		elsewhere = "https://proxy.example.com/v1"
		moved     = "model: openai/x\nproviders:\n  openai:\n    base_url: " + elsewhere + "\n"
		saved     = "api_keys:\n  openai: saved\n"
	)
	for _, tc := range []struct {
		name, settings, secrets string
		env                     env
		flag, model, url, key   string
	}{
		{name: "variable at its own address", settings: "model: openai/x", secrets: saved, model: "openai/x", url: official, key: "ambient"},
		{name: "own address spelt out", env: env{"HONE_MODEL": "openai/x", "HONE_BASE_URL": official + "/"}, model: "openai/x", url: official, key: "ambient"},
		{name: "own host without TLS", env: env{"HONE_MODEL": "openai/x", "HONE_BASE_URL": "http://api.openai.com/v1"}, model: "openai/x", url: "http://api.openai.com/v1"},
		{name: "nothing follows HONE_BASE_URL", settings: "model: openai/x", secrets: saved, env: env{"HONE_BASE_URL": elsewhere}, model: "openai/x", url: elsewhere},
		{name: "variable does not follow base_url", settings: moved, model: "openai/x", url: elsewhere},
		{name: "saved key belongs to base_url", settings: moved, secrets: saved, model: "openai/x", url: elsewhere, key: "saved"},
		{name: "HONE_API_KEY wins", settings: "model: openai/x", env: env{"HONE_API_KEY": "given"}, model: "openai/x", url: official, key: "given"},
		{name: "the strong model is a choice too", settings: "model: ollama/y\nstrong_model: openai/x", model: "openai/x", url: official, key: "ambient"},
		{
			name: "fallback gets its own", settings: "fallback: [openai/x]",
			env:   env{"HONE_MODEL": "acme/y", "HONE_BASE_URL": elsewhere, "HONE_API_KEY": "given"},
			model: "openai/x", url: official, key: "ambient",
		},
		{
			name: "flag does not take the variables", settings: "model: vllm/y", flag: "openai/x",
			env:   env{"HONE_BASE_URL": elsewhere, "HONE_API_KEY": "given"},
			model: "openai/x", url: official, key: "ambient",
		},
		{
			name: "flag takes them when it is the only model", flag: "openai/x",
			env:   env{"HONE_BASE_URL": elsewhere, "HONE_API_KEY": "given"},
			model: "openai/x", url: elsewhere, key: "given",
		},
		{
			name: "saved key does not follow OLLAMA_HOST", secrets: "api_keys: {ollama: saved}",
			env: env{"OLLAMA_HOST": "box"}, model: "ollama/x", url: "http://box:11434",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			e := env{"OPENAI_API_KEY": "ambient", "OLLAMA_API_KEY": "cloud"}
			maps.Copy(e, tc.env)
			c := load(t, folder(t, tc.settings, tc.secrets), e)
			c.Override(tc.flag)
			got, err := c.Endpoint(tc.model)
			if err != nil || got.BaseURL != tc.url || got.APIKey != tc.key {
				t.Errorf("key %q goes to %s (%v); want %q to %s", got.APIKey, got.BaseURL, err, tc.key, tc.url)
			}
		})
	}
}

func TestProxyKeyStaysHomeWhenTheConfigIsBroken(t *testing.T) {
	home := folder(t, "oops: 1\nproviders:\n  openai:\n    base_url: https://proxy.example.com\n", "api_keys: {openai: for-the-proxy}")
	c, loadErr := config.Load(home, env{"HONE_MODEL": "openai/x"}.get)
	if got, err := c.Endpoint("openai/x"); loadErr == nil || err == nil {
		t.Errorf("key %q goes to %s", got.APIKey, got.BaseURL)
	}
}

func TestUnusableNamesSayWhatToDo(t *testing.T) {
	c := load(t, folder(t, "model: gemini/x", "api_keys: {yandex: k}"), env{"OPENAI_API_KEY": "ambient"})
	for name, want := range map[string]string{
		"gemini/x":         "set GEMINI_API_KEY, or add `gemini: KEY` under `api_keys:` in secrets.yaml",
		"openai/x":         "have not chosen that provider",
		"yandex/yandexgpt": "YANDEX_FOLDER_ID",
	} {
		if _, err := c.Endpoint(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	if _, err := c.Endpoint(""); !errors.Is(err, config.ErrNoModel) {
		t.Errorf("no name gave %v", err)
	}
}

func TestPresetsFillInWhatTheirServicesWant(t *testing.T) {
	c := load(t, folder(t, "providers:\n  yandex: {folder: b1g}\n  bedrock: {region: eu-west-1}\n",
		"api_keys: {yandex: k, bedrock: k, openrouter: k}"), nil)
	for name, want := range map[string]string{
		"yandex/yandexgpt":        "https://llm.api.cloud.yandex.net/v1 gpt://b1g/yandexgpt/latest 32000 map[OpenAI-Project:b1g]",
		"yandex/text-search-doc":  "https://llm.api.cloud.yandex.net/v1 emb://b1g/text-search-doc/latest 32000 map[OpenAI-Project:b1g]",
		"yandex/gpt://other/m/rc": "https://llm.api.cloud.yandex.net/v1 gpt://other/m/rc 32000 map[OpenAI-Project:other]",
		"bedrock/m":               "https://bedrock-runtime.eu-west-1.amazonaws.com/openai/v1 m 128000 map[]",
		"openrouter/vendor/m":     "https://openrouter.ai/api/v1 vendor/m 32768 map[]",
		"llamacpp/m":              "http://127.0.0.1:8080/v1 m 8192 map[]",
	} {
		e, err := c.Endpoint(name)
		if got := fmt.Sprint(e.BaseURL, " ", e.Model, " ", e.ContextWindow, " ", e.Headers); err != nil || got != want {
			t.Errorf("%s gave %s, %v", name, got, err)
		}
	}
}

func TestOllamaHostIsReadAsOllamaReadsIt(t *testing.T) {
	for host, want := range map[string]string{
		"":                     "http://127.0.0.1:11434",
		"0.0.0.0":              "http://127.0.0.1:11434",
		":9":                   "http://127.0.0.1:9",
		"[::1]":                "http://[::1]:11434",
		`"box:9"`:              "http://box:9",
		"http://box:9/v1":      "http://box:9",
		"https://box/ollama//": "https://box:443/ollama",
	} {
		if got, err := load(t, folder(t, "", ""), env{"OLLAMA_HOST": host}).Endpoint("ollama/x"); err != nil || got.BaseURL != want {
			t.Errorf("%q gave %q, %v", host, got.BaseURL, err)
		}
	}
}

func TestConnectSpeaksTheProvidersProtocol(t *testing.T) {
	for protocol, want := range map[string]string{"ollama": "/api/embed Bearer k", "openai": "/embeddings Bearer k"} {
		seen := make(chan string, 8)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "embed") {
				seen <- r.URL.Path + " " + r.Header.Get("Authorization")
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprint(w, `{"embeddings":[[1]],"data":[{"index":0,"embedding":[1]}]}`)
		}))
		t.Cleanup(server.Close)
		settings := fmt.Sprintf("providers:\n  box: {protocol: %s, base_url: %q}\n", protocol, server.URL)
		client, _, err := load(t, folder(t, settings, "api_keys: {box: k}"), nil).Connect("box/m")
		if err != nil {
			t.Fatal(err)
		}
		if _, _, err := client.Embed(t.Context(), []string{"x"}); err != nil {
			t.Fatal(err)
		}
		if got := <-seen; got != want {
			t.Errorf("%s asked %q", protocol, got)
		}
	}
}
