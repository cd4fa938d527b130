package main

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"hone/data"
	"hone/facades/email/emailtest"
	"hone/llm"
	"hone/llm/llmtest"
	"hone/llm/realtime/realtimetest"
)

const fixtureToken = "not-a-real-token-0123456789"

var freeze = flag.Bool("freeze", false, "keep the folder of TestNewFixture as the fixture of the current format")

// TestNewFixture has the binary write a folder with every table and kind of file, and reads that back.
func TestNewFixture(t *testing.T) {
	t.Parallel()
	fixture := t.TempDir() + "/fixture"
	if _, err := os.Stat(fixtureOf(data.Format())); *freeze && err == nil {
		t.Fatalf("%s exists. If its format was never released, delete it first; otherwise add a migration", fixtureOf(data.Format()))
	}
	w := newChatWorld(t, startTelegram(t), true)
	model, err := llmtest.Start(fixtureScript)
	must(t, err)
	t.Cleanup(model.Close)
	w.env = append(w.env, "HONE_BASE_URL="+model.URL+"/v1", "HONE_EMBED_MODEL=openai/embedder")
	model.SetModels("scripted", "embedder")
	w.write("config.yaml", "timezone: UTC\n")
	w.write("secrets.yaml", "web_token: "+fixtureToken+"\n")
	fillSkills(w.hone)
	fillTools(w.hone)
	fillMemory(w.hone)
	fillChats(w)
	w.run("reflect")
	outage := w.command("skills", "route", "Is this a packing list?")
	outage.Env = append(outage.Env, "HONE_EMBED_MODEL=openai/absent")
	must(t, outage.Run())
	w.run("backup")
	must(t, eventually(func() bool { return !data.Home(w.home).Held(data.InUse) }))
	for table, rows := range rowCounts(t, w.home) {
		if rows == "0" {
			t.Errorf("nothing wrote to the table %s; add a step that does", table)
		}
	}
	must(t, os.RemoveAll(w.at("run/bell")), os.Rename(w.at(".gitignore"), w.at("_gitignore")))
	w.walk(func(path string, _ fs.FileInfo) error {
		content, _ := os.ReadFile(path)
		if unzipped, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
			content, _ = io.ReadAll(unzipped)
		}
		if found := regexp.MustCompile(`[ -~]{0,80}` + t.Name() + `[ -~]*`).Find(content); found != nil {
			t.Errorf("%s holds a path of this machine: %s", path, found)
		}
		return nil
	})
	must(t, os.CopyFS(fixture, os.DirFS(w.home)))
	if readFixture(t, fixture); *freeze && !t.Failed() {
		must(t, os.CopyFS(fixtureOf(data.Format()), os.DirFS(fixture)))
	}
}

func fixtureScript(call llmtest.Call) llmtest.Response {
	if text, structured := map[string]string{
		"skill":      `{"name": "packing-list", "description": "Writes a packing list.", "triggers": ["write a packing list"], "guidelines": ["Group the items by bag."]}`,
		"agent":      `{"name": "sorter", "description": "Sorts things.", "instructions": ["Sort what you are given."], "schedule": ""}`,
		"reflection": `{"summary": "Some sample requests were made."}`,
		"summary":    `{"summary": "Several parts of a sample text were read."}`,
		"judge":      `{"better": "same"}`,
	}[call.Format]; structured {
		return llmtest.Response{Text: text}
	}
	if _, order, given := strings.Cut(requestIn(call), "Call "); given {
		tool, args, _ := strings.Cut(order, " ")
		if response := callsTool(call, tool, args); response != nil {
			return *response
		}
	}
	return llmtest.Response{Text: "A list."}
}

func fillMemory(h *hone) {
	h.run("memory", "add", "This is for the reset")
	h.run("memory", "reset", "--yes")
	for _, fact := range []string{"profile: The test profile is a sample", "preference: Sample answers are short", "lesson: Say when a figure is a guess"} {
		h.run("memory", "add", fact)
	}
	h.run("ask", "Remember that my favourite sample is blue")
	h.run("ask", "Remember that my favourite sample is green")
	h.write("memory/notes.md", "# Garden\n\nThe ladder is in the shed.\n")
	h.write("workspace/chat.jsonl", `{"id": "1", "session": "imported", "time": "2026-01-02T10:00:00Z", "role": "user", "text": "The gate opens at dawn"}`+"\n")
	h.run("import", "chat", h.at("workspace/chat.jsonl"))
	source := h.t.TempDir()
	must(h.t, data.WriteFile(source+"/workspace/memory/MEMORY.md", []byte("- The kettle is in the attic\n")), data.WriteFile(source+"/config.json", []byte("{}")))
	h.run("import", "picoclaw", source)
	for i := range 8 {
		h.saysTo(strings.Repeat("sample text ", 250), 0, fmt.Sprint("ask --session long Part ", i, " follows"))
	}
}

func fillSkills(h *hone) {
	for _, trip := range []string{"picnic", "boat trip", "night away"} {
		h.run("ask", "--session", strings.Fields(trip)[0], "Write a packing list for a "+trip)
	}
	h.run("reflect")
	h.run("proposals", "approve", "1")
	h.write("skills/packing-list/SKILL.md", h.read("skills/packing-list/SKILL.md")+"- Put the heavy ones first.\n")
	h.write("skills/packing-list/references/bags.md", "There are two bags.\n")
	h.run("ask", "Write a packing list for a walk")
	h.run("feedback", "1", "good")
	h.run("skills", "archive", "polite-decline")
	h.write("agents/scout/AGENT.md", "---\ndescription: Looks at trails.\nchannels: [telegram:99]\nschedules:\n  - every sunday at 18:00 check the trail\n---\nBe brief.\n")
	h.run("--agent", "scout", "memory", "add", "The trail is dry")
	h.run("--agent", "scout", "ask", "Look at the trail")
	h.says(1, "agents draft someone who sorts things", "Sorts things")
}

func fillTools(h *hone) {
	h.write("plugins/dice/plugin.yaml", "description: Rolls a die.\ncommand: ./run\neffect: reads\n")
	h.write("plugins/dice/run", "#!/bin/sh\necho 4\n")
	must(h.t, os.Chmod(h.at("plugins/dice/run"), 0o700))
	h.write("mcp.json", `{"mcpServers": {"sample": {"command": "true", "disabled": true}}}`+"\n")
	h.run("allow", "tool", "dice")
	h.run("targets", "add", "sample", "webhook", "https://example.invalid/not-a-real-hook")
	h.run("ask", `Call write_file {"path": "list.txt", "content": "one"}`)
	h.run("ask", "--session", "edit", `Call edit_file {"path": "list.txt", "old": "one", "new": "two"}`)
	h.run("sessions", "delete", "edit", "--yes") // the tool's result names the folder
	h.run("schedules", "add", "remind me on 2099-01-02 at 9:00 to water the plants")
	h.run("schedules", "add", "remind me every day at 8:00 to stretch")
	h.run("schedules", "pause", "1")
	h.run("schedules", "checklist", "Look at the shelf")
}

func fillChats(w *chatWorld) {
	voice, err := realtimetest.Start(realtimetest.Script{Reply: func(cue realtimetest.Cue) realtimetest.Reply {
		if strings.Contains(cue.Text, "Count the shelves") {
			return realtimetest.Reply{Calls: []llm.ToolCall{{Name: "delegate", Args: `{"task": "Count them"}`}}}
		}
		return realtimetest.Reply{Say: "Done."}
	}})
	must(w.t, err)
	defer voice.Close()
	w.write("config.yaml", "voice_model: gemini/scripted\nproviders: {gemini: {base_url: "+voice.URL+"}}\n")
	defer w.write("config.yaml", "timezone: UTC\n")
	others := []fakeMessenger{startSlack(w.t), startEmail(w.t, emailtest.Options{})}
	w.env = slices.Concat(w.env, others[0].settings(true), others[1].settings(true))
	w.write("secrets.yaml", w.read("secrets.yaml")+"api_keys: {gemini: "+realtimetest.Key+"}\n")
	w.start()
	link := regexp.MustCompile(`http://\S+/ui/login\S+`)
	w.until("there is a link", func() bool { return link.MatchString(w.logged()) })
	login, _ := http.NewRequestWithContext(w.t.Context(), http.MethodGet, link.FindString(w.logged()), nil)
	response, err := http.DefaultTransport.RoundTrip(login)
	must(w.t, err)
	must(w.t, response.Body.Close())
	w.tell(theOwner, "Hello", "A list.")
	w.tell(theGuest, "Hello")
	w.run("pair", "admit", "telegram:"+w.id(theGuest))
	w.tell(theGuest, "Remember that the cup is red")
	w.run("schedules", "run", "2")
	w.expect(theOwner, "stretch")
	for _, other := range others {
		other.say(theOwner, theOwner, "Hello")
		w.until("it answers", func() bool { return len(other.shown(theOwner)) > 0 })
	}
	w.settled()
	call, _, err := websocket.Dial(w.t.Context(), "http://"+login.Host+"/api/v1/voice?session=spoken", &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + fixtureToken}}}) //nolint:bodyclose // the library does
	must(w.t, err)
	for heard := []byte{}; !bytes.Contains(heard, []byte("Done.")); {
		_, heard, err = call.Read(w.t.Context())
		if must(w.t, err); bytes.Contains(heard, []byte(`"connected"`)) {
			must(w.t, call.Write(w.t.Context(), websocket.MessageText, []byte(`{"type": "message", "text": "Count the shelves"}`)))
		}
	}
	w.until("the result waits in the inbox", func() bool { return strings.Contains(w.run("tasks", "--json"), `"kind":"send `) })
	_ = call.CloseNow()
	w.write("scratchpad.md", "A sample note.\n")
	w.write("VOICE.md", "Speak slowly.\n")
	w.run("pair")
	must(w.t, w.end(syscall.SIGTERM))
}
