package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"hone/data"
)

func capped(t *testing.T) *hone {
	h := scriptedHone(t)
	h.cap()
	return h
}

// cap gives each command 3 GB of addresses and 10 seconds of CPU. The race detector needs far more of both.
func (h *hone) cap() {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		h.limited("-t 100")
	} else {
		h.limited("-v 3000000", "-t 10")
	}
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestFileJustUnderItsLimitIsReadAndOneFarOverIsNot(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, text    string
		limit         int
		command, want string
	}{
		{"skills/x/SKILL.md", "---\ndescription: Sample.\n---\nBody", 256 << 10, "skills list", "Sample."},
		{"agents/x/AGENT.md", "---\ndescription: Sample.\n---\nBody", 32 << 10, "agents", "Sample."},
		{"plugins/x/plugin.yaml", "description: Sample.\ncommand: /bin/sh\n", 64 << 10, "tools", "Sample."},
		{"memory/entities.md", "- Sample.\n", 16 << 20, "memory search sample", "Sample."},
		{"HEARTBEAT.md", "- Sample.\n", 16 << 10, "schedules checklist", "Sample."},
		{"config.yaml", "timezone: Asia/Tokyo\n", 64 << 10, "doctor", "Asia/Tokyo"},
		{"mcp.json", `{"mcpServers": {"sample": {"command": "true", "disabled": true}}}`, 8 << 20, "mcp list", "sample"},
	} {
		h := capped(t)
		h.write(c.file, c.text+strings.Repeat(" ", c.limit-len(c.text)))
		h.says(0, c.command, c.want)
		must(t, os.Truncate(h.at(c.file), 8<<30))
		if out, _ := h.command(strings.Fields(c.command)...).CombinedOutput(); !strings.Contains(string(out), c.file+" is "+data.TooLarge(int64(c.limit)).Error()) {
			t.Errorf("%s: %.500s", c.file, out)
		}
	}
}

func TestIntricateInputCostsLittle(t *testing.T) {
	t.Parallel()
	levels := []string{"a0: &a0 [x, x, x, x, x, x, x, x, x]\n"}
	for i := range 30 {
		levels = append(levels, fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9)))
	}
	aliases := strings.Join(levels, "")
	skill := func(front string) string { return "---\ndescription: Sample.\n" + front + "\n---\nBody" }
	for _, c := range []struct {
		file, text    string // without a file, it is standard input
		code          int
		command, want string
	}{
		{"", strings.Repeat("word ", 1<<20), 1, "ask hi", "over the limit of 1024 KiB"},
		{"", strings.Repeat("word ", 1<<20), 1, "", "longer than 4 MiB"},
		{"", strings.Repeat("word ", 1<<20), 1, "memory search", "over the limit of 1024 KiB"},
		{"", numbered("w%d ", 140_000), 0, "skills route", "direct"},
		{"", "", 0, "ask --session " + strings.Repeat("s", 200) + " hi", "Nice"},
		{"", "", 1, "ask --session " + strings.Repeat("s", 100_000) + " hi", "at most 200 bytes"},
		{"", "", 0, "memory add " + strings.Repeat("word ", 100), "Remembered"},
		{"", "", 1, "memory add " + strings.Repeat("word ", 20_000), "500 characters"},
		{"", "", 1, "schedules add remind me tomorrow to " + strings.Repeat("word ", 20_000), "2000 bytes"},
		{"", skill(aliases), 0, "skills edit proofread", "Saved"},
		{"", skill(numbered("k%d: v\n", 24_000)), 1, "skills edit proofread", "front matter is over the limit of 64 KiB"},
		{"", skill("k: " + strings.Repeat("[", 4000) + strings.Repeat("]", 4000)), 1, "skills edit proofread", "nested more than 32 deep"},
		{"skills/x/SKILL.md", skill("triggers:\n" + numbered("- t%d\n", 8000)), 0, "skills list", "Sample."},
		{"agents/x/AGENT.md", skill(aliases + "tools: *a30"), 0, "agents", "must be a list of names"},
		{"plugins/x/plugin.yaml", "description: Sample.\ncommand: /bin/sh\narguments:\n " + strings.ReplaceAll(aliases, "\n", "\n "), 0, "tools", "plugin.yaml:"},
		{"config.yaml", aliases + "fallback: *a30\n", 1, "ask hi", "unknown key"},
		{"mcp.json", strings.Repeat(`{"mcpServers":`, 100_000), 1, "mcp list", "mcp.json"},
		{"memory/entities.md", "# " + numbered("h%d ", 100_000) + "\n" + numbered("- w%d\n", 5000), 0, "memory search w7", "w7"},
		{"memory/entities.md", "|" + strings.Repeat("h", 1<<20) + "|b|\n|-|-|\n" + numbered("|w%d|2|\n", 5000), 0, "memory search w7", "w7"},
		{"memory/entities.md", strings.Repeat(" ", 16<<20-10), 1, "memory add entity: The shed is green", "would be over the limit of 16 MiB"},
	} {
		h, input := capped(t), c.text
		if c.file != "" {
			h.write(c.file, c.text)
			input = ""
		}
		h.saysTo(input, c.code, c.command, c.want)
	}
	h := capped(t)
	must(t, os.MkdirAll(h.at("skills/x"), 0o700), syscall.Mkfifo(h.at("skills/x/SKILL.md"), 0o600))
	h.says(0, "skills list", "skills/x/SKILL.md")
}

func TestEndlessReplyIsGivenUp(t *testing.T) {
	t.Parallel()
	for provider, events := range map[string][]string{
		"openai": {
			`data: {"choices": [{"delta": {"content": "%01000d"}}]}`,
			`data: {"choices": [{"delta": {"tool_calls": [{"index": %d}]}}]}`,
			`data: {"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"arguments": "%01000d"}}]}}]}`,
		},
		"anthropic": {`data: {"type": "content_block_start", "index": %d, "content_block": {"type": "tool_use"}}`},
		"ollama":    {`{"message": {"content": "%01000d"}}`, `{"message": {"tool_calls": [{"id": "%d"}]}}`},
	} {
		for _, event := range events {
			model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				var err error
				for i := 0; err == nil && !strings.HasSuffix(r.URL.Path, "/show"); i++ {
					_, err = fmt.Fprintf(w, event+"\n\n", i)
				}
			}))
			t.Cleanup(model.Close)
			h := capped(t)
			h.env = append(h.env, "HONE_MODEL="+provider+"/endless", "HONE_BASE_URL="+model.URL)
			h.says(1, "ask hi", "too long")
		}
	}
}

func TestServerOutlivesIntricateBodies(t *testing.T) {
	t.Parallel()
	h := capped(t)
	h.env = append(h.env, "HONE_WEB_TOKEN="+siteToken)
	url := h.serve()
	for body, want := range map[string]string{
		`{"message": "hi", "attachments": [` + strings.Repeat("{},", 10<<20) + `{}]}`: "100000 JSON values",
		`{"message": ` + strings.Repeat("[", 1<<20):                                   "exceeded max depth",
		`{"message": "\"` + strings.Repeat(",", 200_000) + `"}`:                       "context_window",
	} {
		if _, reply := request(t, http.MethodPost, url+"/api/v1/chat", siteToken, body); !strings.Contains(fmt.Sprint(reply["detail"]), want) {
			t.Errorf("%.40s: %v", body, reply)
		}
	}
}
