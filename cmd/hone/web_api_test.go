package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"hone/core"
	"hone/data"
	"hone/llm"
	"hone/llm/llmtest"
)

func TestAPICarriesTheLearningLoop(t *testing.T) {
	s := newSite(t)
	s.proposesSkill()
	s.proposesRevision()
	s.holds(409, "POST /api/v1/proposals/1/approve", "", "is approved")
	s.holds(200, "GET /api/v1/proposals/2", "", `"verdict":"fixed"`, "you did not sign it as Ada")
	opened := decoded[struct{ Draft, Hash string }](t, s.holds(200, "GET /api/v1/proposals/2", ""))
	s.holds(400, "PUT /api/v1/proposals/2", jsonOf("text", "no front matter", "base", opened.Hash), "line 1")
	s.holds(200, "PUT /api/v1/proposals/2", jsonOf("text", opened.Draft+"Be warm.", "base", opened.Hash), "Be warm.")
	s.holds(409, "PUT /api/v1/proposals/2", jsonOf("text", opened.Draft+"Be cold.", "base", opened.Hash), "has changed since")
	s.holds(200, "POST /api/v1/proposals/2/approve", "", `"version":2`)
	s.holds(200, "GET /api/v1/proposals?state=decided&limit=1", "", `"id":2`, `"next":"2"`)

	const skill = "/api/v1/skills/thank-you-note"
	s.holds(200, "GET "+skill+"/diff", "", "Sign the note as Ada")
	s.holds(200, "GET "+skill+"/versions", "", `"failed":2`, `"success_rate":0`)
	s.holds(200, "POST /api/v1/route", `{"text": "write a thank-you note to Gus"}`, `"skill":"thank-you-note"`)
	s.holds(200, "GET /api/v1/turns/4", "", `"mode":"matched"`, `"outcome":"failed"`, `"purpose":"chat"`)
	s.holds(200, "GET /api/v1/stats/daily?days=3", "", `"failed":2`)
	s.holds(200, "GET /metrics", "", `hone_turns_total{result="skill"} 2`, `hone_answer_seconds_bucket{le="+Inf"} 5`, `hone_skills{state="usable"} 5`)

	seen := decoded[core.SkillText](t, s.holds(200, "GET "+skill, ""))
	s.write("skills/thank-you-note/SKILL.md", seen.Text+"By hand.\n")
	s.holds(409, "PUT "+skill, jsonOf("text", seen.Text+"From the web.\n", "base", seen.Hash))
	seen = decoded[core.SkillText](t, s.holds(200, "GET "+skill, "", "By hand."))
	s.holds(200, "PUT "+skill, jsonOf("text", "\uFEFF"+strings.ReplaceAll(seen.Text+"From the web.\n", "\n", "\r\n"), "base", seen.Hash), `"version":4`, `By hand.\nFrom the web.`)
	s.holds(409, "POST /api/v1/skills", jsonOf("name", "thank-you-note", "text", seen.Text))
	s.holds(200, "POST "+skill+"/rollback", `{"version": 1}`, `"version":5`)
	s.holds(200, "POST "+skill+"/archive", "")
	s.holds(404, "GET "+skill, "")
	s.holds(204, "POST "+skill+"/restore", "")
}

func TestAPIWordsBadRequests(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct {
		status           int
		spec, body, want string
	}{
		{400, "POST /api/v1/chat", `{"mesage": "hi"}`, `unknown field \"mesage\"`},
		{400, "POST /api/v1/chat", `{"message": 7}`, "message cannot be a JSON number"},
		{400, "POST /api/v1/chat", `{"message": "a"} {"message": "b"}`, "goes on"},
		{400, "POST /api/v1/chat/stream", `{"message": ""}`, "empty"},
		{400, "POST /api/v1/messages", `{"message": "hi", "incognito": true}`, "incognito"},
		{400, "POST /api/v1/turns/1/feedback", `{"rating": "fine"}`, "one of good, bad"},
		{400, "POST /api/v1/turns/1/feedback", `{}`, "rating is required"},
		{404, "POST /api/v1/turns/1/feedback", `{"rating": "good"}`, "turn 1 not found"},
		{400, "GET /api/v1/sessions?limit=201", "", "from 0 to 200"},
		{400, "GET /api/v1/turns/x", "", "whole number"},
		{404, "GET /api/v1/skills/..%2Fmemory", "", "not found"},
		{400, "POST /api/v1/skills", `{"name": "../x", "text": "x"}`, "cannot name a skill"},
		{413, "POST /api/v1/skills", jsonOf("name", "big", "text", strings.Repeat("x", 300<<10)), "256 KiB"},
		{409, "POST /api/v1/skills/proofread/rollback", "", "no earlier version"},
		{405, "PATCH /api/v1/chat", "", "Method Not Allowed"},
		{400, "POST /api/v1/chat", "{\"message\": \"caf\xe9\"}", "not UTF-8"},
		{413, "POST /api/v1/rules", jsonOf("kind", "command", "value", strings.Repeat("x", 5000)), "4096 characters"},
		{413, "PUT /api/v1/providers/ollama", jsonOf("key", strings.Repeat("x", 9000)), "8192 characters"},
		{400, "PUT /api/v1/providers/ollama", jsonOf("base_url", s.model.URL+"/other"), "HONE_BASE_URL"},
		{426, "GET /api/v1/ws", "", "WebSocket"},
	} {
		if text, header := s.expect(c.status, c.spec, c.body); !strings.Contains(text, c.want) || header.Get("Content-Type") != "application/problem+json" {
			t.Errorf("%s: got %s as %s", c.spec, text, header.Get("Content-Type"))
		}
	}
	if text, header := s.expect(400, "GET /api/v1/ws", "", "Upgrade", "websocket", "Connection", "upgrade"); header.Get("Content-Type") != "application/problem+json" {
		t.Errorf("half a handshake got %s", text)
	}
	// With Expect, the body is not even sent.
	s.expect(413, "POST /api/v1/route", strings.Repeat(" ", 3<<20), "Expect", "100-continue")
}

// pages follows a list to its end.
func pages[T any](s *site, path string) (all []T) {
	for cursor := ""; ; {
		page := decoded[data.Page[T]](s.t, s.holds(200, "GET "+path+"?limit=7&cursor="+url.QueryEscape(cursor), ""))
		if all, cursor = append(all, page.Items...), page.Next; len(page.Items) > 7 {
			s.t.Fatalf("a page has %d items", len(page.Items))
		} else if cursor == "" {
			return all
		}
	}
}

func TestPagesOfSessionsMissAndRepeatNothing(t *testing.T) {
	s := newSite(t)
	var lines, want []string
	for i := range 30 { // all at one time, which a cursor must get past
		session := fmt.Sprintf("ü/%02d.50%%", i)
		lines = append(lines, jsonOf("id", "a", "session", session, "time", "2020-01-01T00:00:00Z", "role", "user", "text", fmt.Sprint("note ", i)),
			jsonOf("id", fmt.Sprint(i), "session", "long", "time", "2019-01-01T00:00:00Z", "role", "assistant", "text", fmt.Sprint("line ", i)))
		want = slices.Insert(want, 0, session)
	}
	s.write("chat.jsonl", strings.Join(lines, "\n"))
	s.run("import", "chat", filepath.Join(s.home, "chat.jsonl"))
	s.chat("long", "Where do the walruses sleep?")
	var got []string
	for _, session := range pages[data.SessionHead](s, "/api/v1/sessions") {
		got = append(got, session.ID)
	}
	if !slices.Equal(got, append([]string{"long"}, want...)) {
		t.Errorf("got %q", got)
	}
	if all := pages[core.Exchange](s, "/api/v1/sessions/long"); len(all) != 31 || all[0].Turn != 1 || all[0].Answer == "" || all[30].Answer != "line 0" {
		t.Errorf("got %+v", all)
	}
	s.holds(200, "GET /api/v1/sessions/"+url.PathEscape(want[0]), "", "note 29")
	if found := decoded[data.Page[data.SessionHead]](t, s.holds(200, "GET /api/v1/sessions?q=walrus", "")).Items; len(found) != 1 || !strings.Contains(found[0].Title, "walruses") {
		t.Errorf("found %+v", found)
	}
	s.holds(200, "DELETE /api/v1/sessions/long", "")
	s.holds(404, "GET /api/v1/sessions/long", "")
}

func TestWorkspaceRoutesStayInTheWorkspace(t *testing.T) {
	s := newSite(t)
	s.holds(204, "POST /api/v1/files/content?path=site/page.html", "<script>alert(1)</script>")
	s.holds(409, "POST /api/v1/files/content?path=site/page.html", "other")
	text, header := s.expect(200, "GET /api/v1/files/content?path=site/page.html", "")
	if text != "<script>alert(1)</script>" || header.Get("Content-Type") != "application/octet-stream" || header.Get("Content-Disposition") != "attachment; filename=page.html" {
		t.Errorf("got %q with %v", text, header)
	}
	workspace := filepath.Join(s.home, "workspace")
	if os.Symlink(s.home, filepath.Join(workspace, "up")) != nil || syscall.Mkfifo(filepath.Join(workspace, "pipe"), 0o600) != nil {
		t.Fatal("cannot prepare the workspace")
	}
	for _, path := range []string{"../sessions.db", filepath.Join(s.home, "sessions.db"), "up/sessions.db", "up/new", "a%00b"} {
		s.holds(400, "GET /api/v1/files/content?path="+path, "")
		s.holds(400, "POST /api/v1/files/content?path="+path, "x")
		s.holds(400, "DELETE /api/v1/files?path="+path, "")
	}
	s.holds(400, "GET /api/v1/files?path=up", "")
	s.holds(400, "GET /api/v1/files/content?path=pipe", "")
	s.holds(409, "DELETE /api/v1/files?path=site", "")

	s.says(llmtest.Response{Calls: []llm.ToolCall{{Name: "send_file", Args: `{"path": "site/page.html"}`}}})
	s.chat("", "Send me the page")
	s.holds(204, "DELETE /api/v1/files?path=site/page.html", "")
	s.holds(200, "GET /api/v1/steps/1/file", "", "alert(1)")
	s.holds(200, "GET /api/v1/audit", "", `"tool":"send_file"`)
}

func TestAPIKeepsMemorySchedulesRulesAndPairing(t *testing.T) {
	s := newSite(t)
	s.chat("", "Remember that my sister Clara lives in Porto")
	fact := decoded[data.Page[core.SourcedFact]](t, s.holds(200, "GET /api/v1/memory/facts?q=porto", "", `"said":"Remember that my sister`)).Items[0]
	s.holds(200, "PUT /api/v1/memory/facts/"+fact.ID, `{"text": "My sister Clara lives in Braga."}`)
	s.holds(404, "PUT /api/v1/memory/facts/"+fact.ID, `{"text": "Too late."}`)
	s.holds(200, "POST /api/v1/memory/changes/2/undo", "")
	s.holds(200, "POST /api/v1/memory/forget", `{"topic": "Clara"}`, `"erased":false`)
	s.holds(200, "GET /api/v1/memory/search?q=clara", "", "Porto")
	s.holds(200, "POST /api/v1/memory/forget", `{"topic": "Clara", "erase": true}`, `"erased":true`)
	events := s.follow("GET /api/v1/events?after=1", "")
	if past := fmt.Sprint(events.until("ready")); strings.Contains(past+s.holds(200, "GET /api/v1/memory/search?q=clara", ""), "Porto") {
		t.Errorf("it is not forgotten: %s", past)
	}

	s.holds(400, "POST /api/v1/schedules", `{"sentence": "whenever"}`)
	s.holds(200, "POST /api/v1/schedules", `{"sentence": "remind me every day at 9 to water the plants"}`, `"state":"active"`)
	s.holds(200, "POST /api/v1/schedules/1/pause", "", `"state":"paused"`)
	s.holds(200, "POST /api/v1/schedules/1/run", "")
	unread := decoded[data.Page[core.Unread]](t, s.awaits("GET /api/v1/inbox", "water the plants")).Items[0]
	s.holds(200, "GET /ui/overview", "", "water the plants")
	s.holds(200, "GET /ui/schedules/1", "", `class="tag sent"`)
	s.holds(204, fmt.Sprint("DELETE /api/v1/inbox/", unread.ID), "")
	s.holds(200, "GET /api/v1/inbox", "", `"items":[]`)

	s.holds(400, "POST /api/v1/rules", `{"kind": "site", "value": "*"}`, "no single host")
	s.holds(204, "POST /api/v1/rules", `{"kind": "deny", "value": "read_file"}`)
	s.holds(200, "GET /api/v1/tools", "", `"denied":true`)
	s.holds(204, "DELETE /api/v1/rules/1", "")
	s.holds(200, "POST /api/v1/pairing", `{"role": "guest"}`, `"role":"guest"`)
	s.holds(404, "POST /api/v1/accounts/telegram:7/admit", "")
}

func TestProviderChangesWithoutARestartAndItsKeyGoesOnlyToItsAddress(t *testing.T) {
	const key = "key-of-the-first-server"
	s := idleSite(t)
	s.start("127.0.0.1:0")
	s.model.SetKey(key)
	s.holds(503, "POST /api/v1/chat", `{"message": "hi"}`, "no model")
	s.holds(400, "PUT /api/v1/providers/work", jsonOf("key", key), "base_url")
	s.holds(400, "PUT /api/v1/providers/a.b", jsonOf("base_url", s.model.URL), "only letters")
	s.holds(204, "PUT /api/v1/providers/work", jsonOf("base_url", s.model.URL+"/v1", "key", "a-wrong-key-1234"))
	s.holds(400, "PUT /api/v1/models/chat", `{"model": "work/scripted"}`)
	s.holds(204, "PUT /api/v1/providers/work", jsonOf("key", key+"\n"))
	s.holds(200, "PUT /api/v1/models/chat", `{"model": "work/scripted"}`)
	s.says(llmtest.Response{Text: "The key is " + key})
	shown := s.holds(200, "POST /api/v1/chat", `{"message": "hi"}`, "[redacted]") + s.holds(200, "GET /api/v1/providers", "", `"has_key":true`) + s.holds(200, "GET /ui/settings", "")
	if strings.Contains(shown+s.read("config.yaml"), key) {
		t.Errorf("the key is shown: %s", shown)
	}

	other, err := startModel()
	must(t, err)
	defer other.Close()
	s.holds(204, "PUT /api/v1/providers/work", jsonOf("base_url", other.URL+"/v1"))
	s.chat("", "hi")
	if calls := other.Calls(); len(calls) != 1 || calls[0].Header.Get("Authorization") != "" {
		t.Errorf("the second server got %+v", calls)
	}
}

func TestSettingsQuoteNoKeyFromABrokenFile(t *testing.T) {
	s := newSite(t)
	s.write("secrets.yaml", "sk-pasted-0123456789:\n")
	if page := s.holds(200, "GET /ui/settings", "", "secrets.yaml:1"); strings.Contains(page, "sk-pasted") {
		t.Errorf("the key is shown: %s", page)
	}
}

func TestManySessionsAtOnce(t *testing.T) {
	s := newSite(t)
	var clients sync.WaitGroup
	for i := range 40 {
		clients.Go(func() {
			session := fmt.Sprint("s", i)
			events := s.follow("POST /api/v1/chat/stream", jsonOf("session", session, "message", "hi")).until("answered")
			if slices.ContainsFunc(events, func(e webEvent) bool { return e.Session != session }) || events[0].Kind != core.Accepted {
				t.Errorf("%s got %+v", session, events)
			}
		})
	}
	clients.Wait()
}
