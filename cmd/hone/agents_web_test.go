package main

import (
	"os"
	"path/filepath"
	"testing"

	"hone/llm/llmtest"
)

func TestAgentsThroughTheAPI(t *testing.T) {
	s := newSite(t)
	s.write("agents/broken/AGENT.md", "---\n")
	s.holds(400, "POST /api/v1/agents", jsonOf("name", "coach", "text", "---\nschedules: sometimes\n---\nHi"), "line 2")
	made := s.holds(200, "POST /api/v1/agents", jsonOf("name", "coach", "text", "---\nschedules: every day at 6 plan my run\n---\nYou coach."))
	s.holds(409, "POST /api/v1/agents", jsonOf("name", "Coach", "text", "Another."))
	s.holds(200, "GET /api/v1/agents", "", `"name":"default"`, `"name":"coach"`, "broken/AGENT.md:1")
	s.holds(200, "GET /api/v1/schedules", "", `"agent":"coach"`)

	edit := jsonOf("text", "---\nschedules: every day at 7 plan my walk\n---\nYou walk.", "base", decoded[struct{ Hash string }](t, made).Hash)
	s.holds(200, "PUT /api/v1/agents/coach", edit)
	s.holds(409, "PUT /api/v1/agents/coach", edit)
	s.holds(404, "POST /api/v1/chat", jsonOf("agent", "nobody", "message", "hi"))
	s.holds(400, "POST /api/v1/chat", jsonOf("agent", "broken", "message", "hi"))
	s.holds(200, "POST /api/v1/chat", jsonOf("agent", "coach", "session", "s", "message", "hi"), `"session":"agent:coach:s"`)
	if system := s.model.calls("chat")[0].Messages[0].Text; system[:9] != "You walk." {
		t.Errorf("the edit did not hold: %s", system)
	}
	s.holds(200, "POST /api/v1/turns/1/feedback", jsonOf("rating", "good"))
	s.holds(200, "GET /api/v1/sessions?agent=coach", "", "agent:coach:s")
	s.holds(200, "GET /api/v1/skills?agent=coach", "", `"items":[]`)
	s.holds(404, "GET /api/v1/skills?agent=nobody", "")
	skill := s.holds(200, "POST /api/v1/skills?agent=coach", jsonOf("name", "warm-up", "text", "---\ndescription: Warms up.\n---\nJog."))
	s.holds(200, "PUT /api/v1/skills/warm-up?agent=coach", jsonOf("text", "---\ndescription: Warms up.\n---\nSkip.", "base", decoded[struct{ Hash string }](t, skill).Hash), `"version":2`)
	s.holds(200, "POST /api/v1/skills/warm-up/rollback?agent=coach", "{}", `"version":3`)
	s.holds(404, "GET /api/v1/skills/warm-up", "")
	s.holds(200, "POST /api/v1/memory/facts?agent=coach", jsonOf("text", "My knee is weak"))
	s.holds(200, "GET /api/v1/memory/facts?agent=coach", "", "knee")
	s.holds(200, "GET /api/v1/memory/facts", "", `"items":[]`)
	s.holds(200, "POST /api/v1/schedules?agent=coach", jsonOf("sentence", "every monday at 7 weigh me"), `"agent":"coach"`)

	s.says(llmtest.Response{Text: "Walk five miles."})
	s.holds(200, "POST /api/v1/tasks", jsonOf("to", "coach", "task", "plan it", "session", "mine"), `"taker":"coach"`)
	s.awaits("GET /api/v1/inbox", "Walk five miles.")
	s.holds(200, "GET /api/v1/sessions/mine", "", "Walk five miles.")

	s.holds(200, "DELETE /api/v1/agents/coach", "", `"schedules_removed":2`)
	s.holds(404, "GET /api/v1/agents/coach", "")
	s.holds(200, "GET /api/v1/schedules", "", `"items":[]`)
}

func TestStudioAgents(t *testing.T) {
	v := newSite(t).visit()
	v.model.mu.Lock()
	v.model.queued["agent"] = []llmtest.Response{{Text: `{"name":"chef","description":"Plans meals.","instructions":["You are a chef."],"schedule":""}`}}
	v.model.mu.Unlock()
	v.press("nav a", "Agents")
	v.press("main a", "New agent")
	v.enter("#wish textarea", "a chef")
	v.press("#wish button", "Draft it")
	v.until(`document.querySelector("#preview textarea").value.includes("You are a chef.")`)
	if _, err := os.Stat(filepath.Join(v.home, "agents")); err == nil {
		t.Error("a preview was saved")
	}
	v.press("#preview button", "Save")
	v.sees("h1", "chef")
	v.enter("#agent textarea", "You bake.")
	v.press("#agent button", "Save")
	v.sees("#toasts", "Saved. It holds")
	v.press("main a", "Talk to it")
	v.enter("#message", "Remember that I am allergic to nuts.\r")
	v.sees("#turn-1:not([data-open])", "nuts")

	v.says(llmtest.Response{Text: "Bake a loaf."})
	v.enter("#message", "/delegate self find a recipe\r")
	v.sees("#turn-3", "Bake a loaf.")
	v.says(v.needsConsent(), llmtest.Response{Text: "It is posted."})
	v.enter("#message", "/delegate self post it\r")
	v.press("#question a", "waiting for your approval")
	v.sees(".question", "which is with a subagent")
	v.press(".question button", "Allow once")
	v.sees(".call", "approved")

	v.press("h1 a", "chef")
	v.press("main a", "New skill")
	v.enter("[name=name]", "bread")
	v.press("main button", "Save")
	v.press("main a", "Edit")
	v.enter("#editor textarea", "---\rdescription: Bakes.\r---\rKnead well.")
	v.press("#save", "")
	v.sees("#instructions", "Knead well.")
	v.press("#rollback-1", "")
	v.press("#confirm button", "Roll back")
	v.sees(".timeline li", "Rolled back to v1")
	v.read("agents/chef/skills/bread/versions/v3.md")
	v.press("h1 a", "chef")
	v.press("main a", "All its memory")
	v.press(".fact button", "Edit")
	v.enter(".fact input", "I am allergic to sesame.\r")
	v.sees(".fact b", "sesame")
	v.press("h1 a", "chef")
	v.sees(".columns", "allergic to sesame")
	v.press("main button", "Delete")
	v.press("#confirm button", "Delete")
	v.sees("main form", "Restore")
	v.press("a.tile", "default")
	v.until(`document.querySelector("#agent textarea").value.includes("You are Hone")`)
}
