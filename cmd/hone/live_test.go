//go:build live

package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"hone/core"
)

// TestLiveLoop tells the whole story to a real model, over both protocols.
func TestLiveLoop(t *testing.T) {
	env, gguf := liveOllama(t)
	t.Run("ollama", func(t *testing.T) { liveStory(newHone(t, env...)) })
	t.Run("llama.cpp", func(t *testing.T) { liveStory(newHone(t, liveLlamaCpp(t, gguf)...)) })
}

func (h *hone) decode(into any, args ...string) {
	h.t.Helper()
	must(h.t, json.Unmarshal([]byte(h.run(append(args, "--json")...)), into))
}

func (h *hone) ask(text string) (answer core.Answer) {
	h.t.Helper()
	h.decode(&answer, "ask", text)
	h.t.Logf("> %s\n%s", text, answer.Text)
	if answer.InputTokens == 0 || answer.OutputTokens == 0 {
		h.t.Errorf("no tokens were recorded: %+v", answer)
	}
	return answer
}

// approve accepts the one proposal that must be waiting.
func (h *hone) approve(kind string, requests int) (skill string) {
	h.t.Helper()
	h.t.Log(h.run("reflect"))
	var live []core.Proposal
	if h.decode(&live, "proposals", "list"); len(live) != 1 || string(live[0].Kind) != kind || len(live[0].Requests) != requests {
		h.t.Fatalf("want one proposal to %s, citing %d requests; got %+v", kind, requests, live)
	}
	h.run("proposals", "approve", fmt.Sprint(live[0].ID))
	h.t.Log(h.read("skills/" + live[0].Skill + "/SKILL.md"))
	return live[0].Skill
}

func liveStory(h *hone) {
	t := h.t
	h.ask("My name is Ada and I live in Lisbon.")
	h.ask("Write a thank-you note to Anna for the flowers")
	h.ask("Draft a thank you note for Bob, who fixed my bike")
	h.ask("I need a short thank-you note to my neighbour for watering the plants")
	skill := h.approve("create", 3)
	use := func(request string, version int) core.Answer {
		answer := h.ask(request)
		if answer.Skill == nil || *answer.Skill != skill || answer.SkillVersion != version {
			t.Fatalf("%q did not use %s v%d", request, skill, version)
		}
		return answer
	}
	h.run("feedback", fmt.Sprint(use("Write a thank-you note to Dana for dinner", 1).Turn), "bad", "too long, keep it under 30 words")
	h.run("feedback", fmt.Sprint(use("thank-you note for Eli, who lent me a tent", 1).Turn), "bad", `always end with "Love, Ada"`)
	h.approve("revise", 2)
	if text := h.read("skills/" + skill + "/SKILL.md"); !strings.Contains(text, "30") || !strings.Contains(text, "Love, Ada") {
		t.Errorf("the revision misses a complaint")
	}
	use("Write a thank-you note to Fay for the book", 2)
	if !strings.Contains(h.read("memory/user_profile.md"), "Lisbon") {
		t.Error("the profile does not say where Ada lives")
	}
	for _, folder := range []string{"context", "reflections"} {
		if files, _ := filepath.Glob(filepath.Join(h.home, "memory", folder, "*.md")); len(files) == 0 {
			t.Errorf("memory/%s is empty", folder)
		}
	}
	if answer := h.ask("Which city do I live in?"); !strings.Contains(answer.Text, "Lisbon") {
		t.Error("a new session did not know the city")
	}
	t.Log(h.run("memory", "show"))
}
