package main

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// studioPages are those that an empty folder has.
func studioPages() []string {
	return strings.Fields(`/ui /ui/chat /ui/chat/sessions /ui/status /ui/proposals /ui/skills /ui/skills?try=proofread+this /ui/skills/proofread /ui/skills/proofread/edit
		/ui/new-skill /ui/memory /ui/memory/history /ui/memory/context /ui/memory/reflections /ui/overview /ui/schedules /ui/tasks /ui/audit /ui/files /ui/tools /ui/settings
		/ui/agents /ui/agents/default /ui/new-agent /ui/voice /ui/voice/tasks /ui/voice/preview`)
}

// operations lists every route of the OpenAPI document, with 1 for each parameter.
func (s *site) operations() (specs []string) {
	document := decoded[struct{ Paths map[string]map[string]any }](s.t, s.holds(200, "GET /api/v1/openapi.json", ""))
	for path, methods := range document.Paths {
		for method := range methods {
			specs = append(specs, strings.ToUpper(method)+" "+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1"))
		}
	}
	return specs
}

func TestX1EveryRouteRefusesNoTokenAForeignOriginAndAForeignHost(t *testing.T) {
	s := newSite(t)
	specs := append(s.operations(), "POST /ui/chat/command", "POST /ui/logout", "GET /nowhere")
	if len(specs) < 60 {
		t.Fatalf("the document has only %d operations", len(specs))
	}
	for _, page := range studioPages() {
		s.holds(200, "GET "+page, "")
		specs = append(specs, "GET "+page)
	}
	for _, spec := range specs {
		if spec != "GET /api/v1/health" {
			s.expect(401, spec, "{}", "Authorization", "")
			s.expect(401, spec, "{}", "Authorization", "Bearer wrong", "Accept", "text/html")
		}
		s.expect(403, spec, "{}", "Origin", "https://other.example")
		s.expect(403, spec, "{}", "Host", "other.example")
	}
	for _, origin := range []string{"null", "http://127.0.0.1:1", s.url + ".other.example", "http://localhost"} {
		s.expect(403, "GET /api/v1/info", "", "Origin", origin)
	}
	for _, host := range []string{"localhost.other.example", "127.0.0.1.other.example", "203.0.113.9"} {
		s.expect(403, "GET /api/v1/info", "", "Host", host)
	}
	for _, host := range []string{"localhost:8080", "LOCALHOST.", "[::1]:4663"} {
		s.expect(200, "GET /api/v1/info", "", "Host", host, "Origin", "http://"+host)
	}
	s.expect(200, "GET /api/v1/health", "", "Authorization", "")
	if len(s.model.Calls()) > 0 {
		t.Error("a refused request reached the model")
	}
}

func TestListedNameWorksBehindAProxy(t *testing.T) {
	s := idleSite(t)
	s.write("config.yaml", "\uFEFFweb:\r\n  hosts: https://Hone.example.com/, box:4663\r\n")
	s.start("127.0.0.1:0")
	s.expect(200, "GET /api/v1/info", "", "Host", "hone.example.com")
	s.expect(200, "GET /api/v1/info", "", "Host", "box:4663")
	s.expect(200, "GET /api/v1/info", "", "Origin", "https://hone.example.com")
	s.expect(403, "GET /api/v1/info", "", "Origin", "https://hone.example.com:8443")
}

func TestLinkLogsInOnceAndTheCookieAloneChangesNothing(t *testing.T) {
	s := newSite(t)
	link := "GET " + strings.TrimPrefix(s.link, s.url)
	s.expect(401, link+"X", "", "Authorization", "")
	_, header := s.expect(303, link, "", "Authorization", "")
	s.expect(401, link, "", "Authorization", "")
	cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || strings.Contains(s.link+cookie.Value, siteToken) {
		t.Fatalf("got the cookie %v, %v", cookie, err)
	}
	browser := func(status int, spec, body string, headers ...string) (string, http.Header) {
		t.Helper()
		return s.expect(status, spec, body, append([]string{"Authorization", "", "Cookie", cookie.Name + "=" + cookie.Value}, headers...)...)
	}
	page, header := browser(200, "GET /ui", "")
	if policy := header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	csrf := regexp.MustCompile(`name="csrf" content="(\w+)"`).FindStringSubmatch(page)[1]
	browser(403, "POST /api/v1/chat", `{"message": "hi"}`)
	browser(403, "POST /api/v1/chat", `{"message": "hi"}`, "X-CSRF-Token", "0"+csrf)
	browser(200, "POST /api/v1/chat", `{"message": "hi"}`, "X-CSRF-Token", csrf)
	browser(403, "GET /api/v1/ws", "", "Upgrade", "websocket", "Connection", "upgrade")
	browser(403, "GET /api/v1/sessions", "", "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script")
	browser(200, "GET /ui/skills", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")

	s.stop()
	s.start(strings.TrimPrefix(s.url, "http://"))
	browser(200, "GET /ui", "")
	own, other := s.follow("GET /api/v1/events", "", "Authorization", "", "Cookie", cookie.Name+"="+cookie.Value), s.follow("GET /api/v1/events", "")
	browser(204, "POST /ui/logout", "", "X-CSRF-Token", csrf)
	s.chat("after-the-log-out", "hi")
	other.until("answered")
	for own.lines.Scan() {
		if strings.Contains(own.lines.Text(), "after-the-log-out") {
			t.Fatal("a stream outlasts its log-in")
		}
	}
	browser(401, "GET /ui", "")
}

func TestLogInFormReturnsOnlyToStudioAndGuessingIsLimited(t *testing.T) {
	s := newSite(t)
	logIn := func(status int, token, next string) http.Header {
		t.Helper()
		_, header := s.expect(status, "POST /ui/login", url.Values{"token": {token}, "next": {next}}.Encode(), "Content-Type", "application/x-www-form-urlencoded")
		return header
	}
	for next, want := range map[string]string{"/ui/skills?q=a": "/ui/skills?q=a", "//other.example/ui/": "/ui", "https://other.example": "/ui", "/ui/..//other.example": "/ui"} {
		if got := logIn(303, siteToken+"\n", next).Get("Location"); got != want {
			t.Errorf("after %q came %q", next, got)
		}
	}
	logIn(413, strings.Repeat("x", 5000), "")
	for range 30 {
		s.expect(401, "GET /api/v1/info", "", "Authorization", "Bearer an-old-token")
	}
	for i := range 19 {
		logIn(401, fmt.Sprint("guess-", i), "")
	}
	if logIn(429, siteToken, "").Get("Retry-After") == "" {
		t.Error("it does not say how long to wait")
	}
	s.expect(429, "GET /api/v1/info", "")
}
