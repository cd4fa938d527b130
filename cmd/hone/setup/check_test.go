package setup_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"hone/llm/llmtest"
)

// hosted starts an OpenAI-compatible server with one model, and returns its base URL.
func hosted(t *testing.T, key, model string) string {
	t.Helper()
	server, err := llmtest.Start(func(llmtest.Call) llmtest.Response { return llmtest.Response{Text: "OK"} })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	server.SetKey(key)
	server.SetModels(model)
	return server.URL + "/v1"
}

func (w *world) report() string {
	var lines []string
	for _, f := range w.setup().Check(w.t.Context()) {
		if f.OK == (f.Fix != "") {
			w.t.Errorf("a fix goes with a failure, and only with one: %+v", f)
		}
		lines = append(lines, fmt.Sprintf("%s %v: %s | %s", f.Name, f.OK, f.Detail, f.Fix))
	}
	return strings.Join(lines, "\n")
}

func TestDoctorNamesEachFaultAndItsFix(t *testing.T) {
	w := newWorld(t).running("here:latest")
	url := hosted(t, "right-key", "m")
	w.write("hone/config.yaml", fmt.Sprintf(`model: ollama/here
fallback: [good/m, good/typo, bad/m, lmstudio/m, gemini/m]
reflection_model: ollama/gone
strong_model: good/absent
embed_model: good/m
providers:
  good: {base_url: %q}
  bad: {base_url: %q}
`, url, url))
	w.write("hone/secrets.yaml", "api_keys: {good: right-key, bad: wrong-key}")
	w.must(os.Chmod(w.path("hone/secrets.yaml"), 0o644))
	report := w.report()
	contains(t, report,
		"chat model true: ollama/here", "fallback model true: good/m", "embedding model true: good/m",
		"fallback model false: good/typo", "was not found", "| Check the model's name",
		"fallback model false: bad/m", "refused access", "| Check the key",
		"fallback model false: lmstudio/m", "fallback model false: gemini/m", "set GEMINI_API_KEY",
		"reflection model false: ollama/gone", "`hone model pull gone`",
		"strong model false: good/absent",
		"time zone false", "timezone: Europe/Lisbon", "secrets.yaml false", "chmod 600")
	if strings.Contains(report, "-key") {
		t.Errorf("a key is shown:\n%s", report)
	}
}

func TestDoctorOnANewAndOnAHealthyMachine(t *testing.T) {
	w := newWorld(t).running("m:latest")
	contains(t, w.report(), "chat model false: none is set | Run `hone init`")
	w.must(w.yes().Init(t.Context()))
	if report := w.report(); strings.Contains(report, "false") {
		t.Error(report)
	}
}

func TestUseSavesOnlyAModelThatCanServe(t *testing.T) {
	w := newWorld(t).running("m:latest")
	w.ollama.models["vectors:latest"] = fakeModel{can: []string{"embedding"}}
	settings := "providers:\n  box:\n    base_url: " + hosted(t, "", "big") + "\n"
	w.write("hone/config.yaml", settings)
	for _, tc := range []struct{ role, name, want string }{
		{"judge", "ollama/m", "chat, reflection or embedding"},
		{"chat", "m", "provider/model"},
		{"chat", "ollama/typo", "hone model pull typo"},
		{"chat", "ollama/vectors", "embedding model"},
		{"chat", "box/typo", "was not found"},
		{"chat", "openai/m", "OPENAI_API_KEY"},
	} {
		contains(t, w.setup().Use(t.Context(), tc.role, tc.name), tc.want)
	}
	w.must(w.setup().Use(t.Context(), "embedding", "ollama/vectors"))
	w.must(w.setup().Use(t.Context(), "reflection", "box/big"))
	w.must(w.setup().Use(t.Context(), "chat", "lmstudio/later"))
	w.said("Warning: lmstudio/later")
	if got := w.read("hone/config.yaml"); got != settings+"embed_model: ollama/vectors\nreflection_model: box/big\nmodel: lmstudio/later\n" {
		t.Errorf("saved:\n%s", got)
	}
	w.must(w.setup().Use(t.Context(), "embedding", "none"))
	if got := w.setup().Config.EmbedModel; got != "" {
		t.Errorf("still embedding with %s", got)
	}
}

func TestUseMindsTheEnvironment(t *testing.T) {
	w := newWorld(t).running("m:latest")
	w.write("hone/config.yaml", "model: lmstudio/x\n")
	w.env["HONE_API_KEY"] = "for-lm-studio"
	contains(t, w.setup().Use(t.Context(), "chat", "ollama/m"), "unset it first")
	w.env["HONE_MODEL"] = "lmstudio/x"
	w.must(w.setup().Use(t.Context(), "chat", "ollama/m"))
	w.said("HONE_MODEL is set, and wins")
}

func TestFirstModelIsCheckedAtTheBaseURLThatItWillUse(t *testing.T) {
	w := newWorld(t)
	w.env["HONE_BASE_URL"], w.env["HONE_API_KEY"] = hosted(t, "given", "m"), "given"
	s := w.setup()
	w.must(s.Use(t.Context(), "chat", "openai/m"))
	if got, err := s.Config.Endpoint("openai/m"); err != nil || got.BaseURL != w.env["HONE_BASE_URL"] || w.out.Len() > 0 {
		t.Errorf("goes to %s (%v), and said %q", got.BaseURL, err, &w.out)
	}
}

func TestAnthropicIsOfferedAndChecked(t *testing.T) {
	w := newWorld(t).running("m:latest")
	w.env["ANTHROPIC_API_KEY"] = "sk-ambient"
	w.must(w.yes().Init(t.Context()))
	w.said("Not chosen without asking: anthropic/", "ANTHROPIC_API_KEY")

	url := hosted(t, "right-key", "claude")
	w.write("hone/config.yaml", fmt.Sprintf(`model: anthropic/claude
fallback: [anthropic/typo, proxy/claude]
embed_model: anthropic/claude
providers:
  anthropic: {base_url: %q}
  proxy: {base_url: %q, protocol: anthropic}
`, strings.TrimSuffix(url, "/v1"), url))
	w.write("hone/secrets.yaml", "api_keys: {anthropic: right-key}")
	contains(t, w.report(), "chat model true: anthropic/claude", "false: anthropic/typo", "was not found",
		"false: proxy/claude", "refused access", "embedding model false", "| Choose an embedding model of another provider")
	contains(t, w.setup().Available(t.Context()), "anthropic/claude")
}
