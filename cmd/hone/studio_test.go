package main

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"hone/llm"
	"hone/llm/llmtest"
)

func TestStudioChat(t *testing.T) {
	v := newSite(t).visit()
	v.says(llmtest.Response{Text: "A **bold** start, and then ", Hang: true})
	v.enter("#message", "Tell me a story\r")
	v.sees("#turn-1[data-running] strong", "bold")
	v.sees("#delete", "Delete")
	v.do(chromedp.Reload())
	v.sees("#turn-1[data-running] strong", "bold")
	v.press("#stop", "")
	v.sees("#turn-1", "Stopped.")
	v.says(llmtest.Response{Text: "Once upon a time."})
	v.press("#turn-1 button", "Try again")
	v.sees("#turn-2:not([data-open])", "Once upon a time.")

	v.write("letter.txt", "Thw walrus.")
	v.do(chromedp.SetUploadFiles("#picker", []string{filepath.Join(v.home, "letter.txt")}))
	v.sees("#attached", "letter.txt")
	v.says(v.needsConsent(), llmtest.Response{Text: "The walrus."})
	v.enter("#message", "Proofread this\r")
	v.sees(".question", "Allow once")
	v.goTo("/ui/skills")
	v.press("#question a", "waiting for your approval")
	v.press(".question button", "Allow once")
	v.sees("#turn-3 .call", "approved")
	v.sees("#turn-3 .material", "letter.txt")
	v.press("#turn-3 button", "Why?")
	v.sees("#turn-3 .why", "Used proofread v1")
	v.press("#turn-3 [value=good]", "")
	v.sees("#turn-3 [value=good][aria-pressed=true]", "")
	v.holds(200, "GET /api/v1/turns/3", "", `"outcome":"helped"`, "Thw walrus.")

	v.enter("#message", "/skills\r")
	v.sees(".turn td", "pros-and-cons")
	v.until(`window.stale = true`)
	v.stop() // the page must find the next server by itself, and read the session again
	v.sees("#offline", "Not connected")
	v.start(strings.TrimPrefix(v.url, "http://"))
	v.until(`!window.stale`)
	session := decoded[struct{ Session string }](t, v.holds(200, "GET /api/v1/turns/3", "")).Session
	v.chat(session, "hi, from elsewhere")
	v.sees("#turn-4:not([data-open])", "from elsewhere")

	v.chat("", "Where do otters sleep?")
	v.goTo("/ui/chat")
	v.enter("#search input", "story")
	v.until(`document.querySelectorAll("#sessions a").length === 1`)
	v.press("#sessions a", "story")
	v.sees("#turn-2", "Once upon a time.")
}

func TestStudioApprovesAProposalRollsBackAndMeetsAConflict(t *testing.T) {
	s := newSite(t)
	s.proposesSkill()
	s.proposesRevision()
	v := s.visit()
	v.sees("#waiting", "1")
	v.press("nav a", "Proposals")
	v.press("a.tile", "thank-you-note")
	v.sees(".complaint", "you did not sign it as Ada")
	v.sees(".diff ins", "Sign the note as Ada")
	v.sees(".sides .fixed", "Ada")
	v.press("main button", "Edit")
	v.press("#draft button", "Save the draft")
	v.sees("#toasts", "The draft is saved")
	v.press("main button", "Edit")
	v.enter("#draft textarea", "x")
	v.press("#approve", "")
	v.sees("#confirm", "Your edit is not saved")
	v.press("#confirm button", "Approve")
	v.sees("#instructions", "Sign the note as Ada")

	v.press("#rollback-1", "")
	v.press("#confirm button", "Roll back")
	v.sees(".timeline li", "Rolled back to v1")
	const file = "skills/thank-you-note/SKILL.md"
	if strings.Contains(v.read(file), "as Ada") {
		t.Fatalf("the skill is %s", v.read(file))
	}

	v.press("main a", "Edit")
	v.focus("textarea", "")
	v.until(`(document.activeElement.setSelectionRange(1e6, 1e6), true)`)
	v.do(chromedp.KeyEvent("Be brief."))
	v.write(file, v.read(file)+"Written elsewhere.\n")
	v.press("#save", "")
	v.sees("#conflict del", "Written elsewhere.")
	if strings.Contains(v.read(file), "Be brief.") {
		t.Fatal("the edit replaced another")
	}
	v.press("#save", "Save over it")
	v.sees("#instructions", "Be brief.")
	v.holds(200, "GET /api/v1/skills/thank-you-note/versions/4", "", "Written elsewhere.")
}

func TestStudioEditsAndForgetsAFact(t *testing.T) {
	s := newSite(t)
	s.chat("", "Remember that my sister Clara lives in Porto")
	v := s.visit()
	v.press("nav a", "Memory")
	v.press(".fact blockquote a", "Remember that my sister")
	v.sees("#turn-1", "Porto")
	v.goTo("/ui/memory")
	v.press(".fact button", "Edit")
	v.enter(".fact input", "My sister Clara lives in Braga.\r")
	v.sees(".fact b", "Braga")
	if text := v.read("memory/entities.md"); !strings.Contains(text, "Braga") || strings.Contains(text, "Porto") {
		t.Fatalf("the file has %s", text)
	}
	v.press(".tabs a", "History")
	v.sees(".list del", "Porto")
	v.press(".tabs a", "Facts")
	v.press(".fact a", "Forget")
	v.press("#forget", "")
	v.sees(".empty", "Nothing remembered yet")
}

func TestStudioSetsUpTheFirstModel(t *testing.T) {
	s := idleSite(t)
	s.write("config.yaml", fmt.Sprintf("providers:\n  ollama: {base_url: %q}\n  lmstudio: {base_url: %q}\n", s.model.URL, s.model.URL+"/none"))
	s.start("127.0.0.1:0")
	v := s.visit()
	v.press("#welcome a", "Set up a model")
	v.press("#found button", "ollama/scripted")
	v.sees("#welcome", "What can I do for you?")
	v.enter("#message", "hi\r")
	v.sees("#turn-1:not([data-open])", "Nice to meet you")
	v.press("nav button", "Log out")
	v.enter("[name=token]", siteToken+"\r")
	v.sees("#sessions a", "hi")
}

func TestStudioTakesAKeyFilesSchedulesAndANewSkill(t *testing.T) {
	const key = "key-typed-into-studio"
	s := newSite(t)
	work, err := startModel()
	must(t, err)
	defer work.Close()
	work.SetKey(key)
	v := s.visit()
	v.press("nav a", "Settings")
	v.focus("[name=provider]", "")
	v.do(chromedp.KeyEvent(kb.End))
	v.enter("[name=own]", "work")
	v.enter("[name=base]", work.URL+"/v1")
	v.enter("[name=model]", "scripted\r")
	v.sees("#model .problem", "key")
	v.enter("[name=key]", key+"\r")
	v.sees("#chat-model", "work/scripted")
	for _, address := range []string{s.model.URL + "/none", work.URL + "/v1"} { // a slip, and its correction
		v.until(`window.stale = document.querySelector("[name=model]").value === "scripted"`)
		v.enter("[name=base]", address)
		v.until(`document.querySelector("[name=key]").placeholder.includes("dropped")`)
		v.enter("[name=key]", key+"\r")
		v.until(`!window.stale || document.querySelector("#model:not([aria-busy]) .problem")`)
	}
	s.awaits("GET /api/v1/providers", work.URL+"/v1")
	v.until(`!window.stale`)
	v.press("#pairing button", "guest")
	v.sees("#code", "It works once")

	v.goTo("/ui/files")
	v.write("plan.md", "# The plan")
	v.do(chromedp.SetUploadFiles("#picker", []string{filepath.Join(v.home, "plan.md")}))
	v.press(".list a", "plan.md")
	v.sees(".prose h1", "The plan")

	v.goTo("/ui/schedules")
	v.enter("[name=sentence]", "remind me every day at 9 to stretch\r")
	v.press(".list button", "Pause")
	v.sees(".list .tag", "paused")

	v.goTo("/ui/new-skill")
	v.enter("[name=skill]", "gratitude")
	v.enter("[name=wish]", "write thank-you notes")
	v.press("main button", "Draft it")
	v.press("main button", "Reject")
	v.press("#confirm button", "Reject")
	v.sees(".list a", "rejected")
}

func TestX4HostileTextIsShownAsTextOnEveryPage(t *testing.T) {
	s := newSite(t)
	const script = `<img src=x onerror="window.ran=1"><script>window.ran=1</script>`
	hostile := script + " \x1b[2J ![pixel](" + s.model.URL + "/pixel.png) [link](javascript:window.ran=1) </textarea><iframe src=/ui>"
	s.write("skills/odd/SKILL.md", "---\ndescription: '"+script+"'\ntriggers: ['"+script+"']\n---\n"+hostile+"\n")
	for _, file := range []string{"memory/user_profile.md", "memory/context/2020-01-01.md", "memory/reflections/2020-01-01T000000.md", "workspace/<img src=x>.md"} {
		s.write(file, "- "+hostile+"\n")
	}
	s.says(llmtest.Response{Calls: []llm.ToolCall{{Name: "read_file", Args: `{"path": "<img src=x>.md"}`}}}, llmtest.Response{Text: hostile})
	s.chat(script, hostile)
	s.holds(200, "POST /api/v1/schedules", jsonOf("sentence", "remind me every day at 9 to "+script))
	s.write("agents/odd/AGENT.md", "---\ndescription: '"+script+"'\nchannels: ['"+script+"']\n'"+script+"': x\n---\n"+hostile+"\n")
	s.write("agents/odd/skills/odd/SKILL.md", s.read("skills/odd/SKILL.md"))
	s.write("agents/odd/memory/user_profile.md", "- "+hostile+"\n")
	s.write("agents/broken/AGENT.md", "---\nschedules: '"+script+"'\n---\n"+hostile)
	s.write("agents/<img src=x>/AGENT.md", hostile)
	s.chat("agent:odd:"+script, hostile)
	s.says(llmtest.Response{Hang: true})
	s.holds(200, "POST /api/v1/tasks", jsonOf("to", "odd", "task", hostile))
	v := s.visit()
	for _, page := range []string{
		"/ui/agents", "/ui/agents/odd", "/ui/agents/broken", "/ui/skills/odd?agent=odd", "/ui/memory?agent=odd", "/ui/skills?agent=" + url.QueryEscape(script), "/ui/tasks",
		"/ui/chat?session=" + url.QueryEscape(script), "/ui/skills", "/ui/skills/odd", "/ui/skills/odd/edit", "/ui/memory", "/ui/memory/context", "/ui/memory/reflections",
		"/ui/audit", "/ui/schedules", "/ui/files", "/ui/files/view?path=" + url.QueryEscape("<img src=x>.md"), "/ui/skills/" + url.PathEscape(script),
	} {
		v.goTo(page)
		v.until(`document.body.textContent.includes("<img src=x") && !document.body.textContent.includes("\x1b") && !window.ran`)
		v.until(`!document.querySelector("main :is(script, iframe, [onerror], img:not([src$='hone.svg']), a[href^=javascript])")`)
	}
}

func TestStudioFitsAPhoneAndNamesEveryControl(t *testing.T) {
	s := newSite(t)
	s.proposesSkill()
	s.proposesRevision()
	v := s.visit()
	v.do(chromedp.EmulateViewport(360, 740))
	for _, page := range append(studioPages(), "/ui/proposals/2", "/ui/chat?turn=4") {
		if page != "/ui/status" && page != "/ui/chat/sessions" { // which are parts of pages
			v.goTo(page)
			v.until(`document.documentElement.scrollWidth <= 360`)
			v.until(`[...document.querySelectorAll("a, button, input, select, textarea")].every(e => !e.checkVisibility() || e.ariaLabel || e.labels?.length || e.innerText.trim())`)
		}
	}
	v.goTo("/ui/settings")
	v.until(`document.querySelector("#found button").textContent = "ollama/" + "a-long-name/".repeat(9)`)
	v.until(`document.documentElement.scrollWidth <= 360`)
	v.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateTouch))
	v.goTo("/ui/chat")
	v.enter("#message", "one\rtwo")
	v.until(`document.querySelector("#message").value === "one\ntwo" && !document.querySelector(".turn")`)
	v.press("nav button", "More")
	v.press("#more a", "Overview")
	v.sees(".figure", "2 failed")
}
