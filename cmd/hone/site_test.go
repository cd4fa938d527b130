package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"hone/llm"
	"hone/llm/llmtest"
)

const siteToken = "token-of-the-tests-4711"

// site is a running server with a scripted model.
type site struct {
	*hone
	model     *model
	url, link string
}

func newSite(t *testing.T) *site {
	s := idleSite(t)
	s.env = append(s.env, "HONE_MODEL=ollama/scripted", "HONE_BASE_URL="+s.model.URL)
	s.start("127.0.0.1:0")
	return s
}

// idleSite is a site that has no model set up, and has not started.
func idleSite(t *testing.T) *site {
	t.Parallel()
	m, err := startModel()
	must(t, err)
	t.Cleanup(m.Close)
	s := &site{hone: newHone(t, "HONE_WEB_TOKEN="+siteToken, "TZ=UTC", "PATH=/usr/bin:/bin"), model: m}
	t.Cleanup(func() {
		s.stop()
		if log := s.logged(); strings.Contains(log, siteToken) || strings.Contains(log, "a request failed") {
			t.Errorf("the server logged:\n%s", log)
		}
	})
	return s
}

func (s *site) start(address string) { s.url, s.link = s.launch(address) }

// says queues the model's next chat replies.
func (s *site) says(replies ...llmtest.Response) {
	s.model.mu.Lock()
	defer s.model.mu.Unlock()
	s.model.queued["chat"] = append(s.model.queued["chat"], replies...)
}

// needsConsent is a reply that the gate must ask about. It goes to the scripted model's own address.
func (s *site) needsConsent() llmtest.Response {
	return llmtest.Response{Calls: []llm.ToolCall{{Name: "http_request", Args: `{"method": "POST", "url": "` + s.model.URL + `/notes", "body": "hello"}`}}}
}

// open sends "METHOD /path" with the token. headers are names and values, which may replace it.
func (s *site) open(spec, body string, headers ...string) *http.Response {
	s.t.Helper()
	method, path, _ := strings.Cut(spec, " ")
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	req.Header.Set("Authorization", "Bearer "+siteToken)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	response, err := (&http.Transport{DisableKeepAlives: true, ExpectContinueTimeout: time.Minute}).RoundTrip(req)
	must(s.t, err)
	return response
}

// expect returns the body and the header of an answer that must have a status.
func (s *site) expect(status int, spec, body string, headers ...string) (string, http.Header) {
	s.t.Helper()
	response := s.open(spec, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		s.t.Fatalf("%s %v: got %d, want %d: %.600s %v", spec, headers, response.StatusCode, status, text, err)
	}
	return string(text), response.Header
}

// holds requires some text in the body of an answer.
func (s *site) holds(status int, spec, body string, wanted ...string) string {
	s.t.Helper()
	text, _ := s.expect(status, spec, body)
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			s.t.Fatalf("%s lacks %q: %.3000s", spec, want, text)
		}
	}
	return text
}

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %.300s", err, text)
	}
	return value
}

func jsonOf(pairs ...any) string {
	fields := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		fields[fmt.Sprint(pairs[i])] = pairs[i+1]
	}
	text, _ := json.Marshal(fields)
	return string(text)
}

func (s *site) chat(session, message string) (turn int64) {
	s.t.Helper()
	return decoded[struct{ Turn int64 }](s.t, s.holds(200, "POST /api/v1/chat", jsonOf("session", session, "message", message))).Turn
}

// awaits asks until a route's answer holds some text.
func (s *site) awaits(spec, want string) (text string) {
	s.t.Helper()
	if eventually(func() bool { text = s.holds(200, spec, ""); return strings.Contains(text, want) }) != nil {
		s.t.Fatalf("%s never had %q: %.2000s", spec, want, text)
	}
	return text
}

// proposesSkill plays the demo up to its first proposal, and proposesRevision from there to its second.
func (s *site) proposesSkill() {
	for _, request := range []string{"Write a thank-you note to Clara for the flowers", "Draft a thank you note for Bob, who fixed my bike", "I need a thank-you note to my neighbour for watering the plants"} {
		s.chat("", request)
	}
	s.awaits("GET /api/v1/proposals", `"kind":"create"`)
}

func (s *site) proposesRevision() {
	s.holds(200, "POST /api/v1/proposals/1/approve", "", `"version":1`)
	for _, use := range [][2]string{{"Write a thank-you note to Dana for dinner", "you did not sign it as Ada"}, {"thank-you note for Eli, who lent me a tent", "it still has no signature"}} {
		s.holds(200, fmt.Sprintf("POST /api/v1/turns/%d/feedback", s.chat("", use[0])), jsonOf("rating", "bad", "reason", use[1]))
	}
	s.awaits("GET /api/v1/proposals", `"kind":"revise"`)
}
