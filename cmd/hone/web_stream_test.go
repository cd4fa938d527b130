package main

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"hone/core"
	"hone/facades/web"
	"hone/llm/llmtest"
)

type webEvent = web.Event

// stream reads server-sent events.
type stream struct {
	t     *testing.T
	lines *bufio.Scanner
	close func() error
}

func (s *site) follow(spec, body string, headers ...string) stream {
	s.t.Helper()
	response := s.open(spec, body, headers...)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	if response.Header.Get("Content-Type") != "text/event-stream" {
		s.t.Fatalf("%s answered %s", spec, response.Status)
	}
	return stream{s.t, bufio.NewScanner(response.Body), response.Body.Close}
}

// until returns the events up to the next of a kind.
func (s stream) until(kind core.EventKind) (events []webEvent) {
	s.t.Helper()
	for s.lines.Scan() {
		if text, isData := strings.CutPrefix(s.lines.Text(), "data: "); isData {
			if events = append(events, decoded[webEvent](s.t, text)); events[len(events)-1].Kind == kind {
				return events
			}
		}
	}
	s.t.Fatalf("the stream ended without %s: %+v", kind, events)
	return nil
}

func lastOf[T any](list []T) T { return list[len(list)-1] }

func TestStreamThatBreaksGoesOnWithNothingMissed(t *testing.T) {
	s := newSite(t)
	s.says(s.needsConsent(), llmtest.Response{Text: "One two three four."})
	first := s.follow("POST /api/v1/chat/stream", `{"message": "Post my note", "session": "a", "attended": true}`)
	seen := first.until(core.Asking)
	_ = first.close()

	question := lastOf(seen).Step
	s.holds(200, "GET /api/v1/approvals", "", question.Summary)
	if late := s.follow("GET /api/v1/events?session=a", "").until(web.Ready); fmt.Sprint(late[0], late[len(late)-2].Step) != fmt.Sprint(seen[0], question) {
		t.Errorf("a newcomer got %+v", late)
	}
	s.holds(204, fmt.Sprint("POST /api/v1/approvals/", question.ID), `{"answer": "deny"}`)
	s.holds(404, fmt.Sprint("POST /api/v1/approvals/", question.ID), `{"answer": "once"}`)
	s.awaits("GET /api/v1/turns/1", `"state":"answered"`)

	text, id := "", lastOf(seen).ID
	for _, e := range s.follow("GET /api/v1/events", "", "Last-Event-ID", fmt.Sprint(id)).until(core.Answered) {
		if e.Kind != web.Ready && e.ID != id+1 {
			t.Fatalf("after %d came %+v", id, e)
		} else if id = e.ID; e.Kind == core.Delta {
			text += e.Text
		}
	}
	if text != "One two three four." {
		t.Errorf("the deltas make %q", text)
	}

	s.stop() // with streams open
	s.start("127.0.0.1:0")
	if events := s.follow(fmt.Sprint("GET /api/v1/events?after=", id), "").until(web.Ready); events[0].Kind != web.Reset {
		t.Errorf("after a restart came %+v", events)
	}
}

func TestWebSocketSendsApprovesAndStops(t *testing.T) {
	s := newSite(t)
	conn, _, err := websocket.Dial(t.Context(), s.url+"/api/v1/ws?session=w", &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + siteToken}}}) //nolint:bodyclose // it is the connection
	must(t, err)
	defer func() { _ = conn.CloseNow() }()
	exchange := func(order string, kind core.EventKind) (e webEvent) {
		t.Helper()
		err := conn.Write(t.Context(), websocket.MessageText, []byte(order))
		for err == nil && e.Kind != kind {
			e = webEvent{}
			err = wsjson.Read(t.Context(), conn, &e)
		}
		must(t, err)
		return e
	}
	exchange(`{"type": "dance"}`, "problem")
	s.says(s.needsConsent(), llmtest.Response{Text: "Posting and ", Hang: true})
	file := base64.StdEncoding.EncodeToString([]byte("Buy saffron."))
	question := exchange(`{"type": "message", "message": "Post this", "attended": true, "attachments": [{"name": "list.txt", "data": "`+file+`"}]}`, core.Asking)
	exchange(jsonOf("type", "approval", "step", question.Step.ID, "answer", "once"), core.Delta)
	exchange(`{"type": "stop"}`, core.Failed)
	s.holds(200, "GET /api/v1/sessions/w", "", `"state":"stopped"`, `"decision":"approved"`, "Buy saffron.")
}

func TestUnattendedCallIsDeniedAndIncognitoLeavesNoEvents(t *testing.T) {
	s := newSite(t)
	s.says(s.needsConsent())
	s.holds(200, "POST /api/v1/chat", `{"message": "Post my note"}`, "nobody is here to ask")
	s.says(llmtest.Response{Text: "Whispered."})
	s.holds(200, "POST /api/v1/chat", `{"message": "hi", "incognito": true}`, "Whispered.")
	if events := s.follow("GET /api/v1/events?after=1", "").until(web.Ready); slices.ContainsFunc(events, func(e webEvent) bool { return strings.Contains(e.Text, "Whisper") }) {
		t.Errorf("got %+v", events)
	}
}

func TestEventsLoseWhatIsErasedFromAnywhere(t *testing.T) {
	s := newSite(t)
	for place, erase := range map[string]func(){
		"a terminal":      func() { s.run("memory", "forget", "--yes", "Clara") },
		"a slash command": func() { s.holds(200, "POST /ui/chat/command", `{"line": "/sessions delete --yes a"}`) },
	} {
		s.chat("a", "Remember that my sister Clara lives in Porto")
		replayed := func() bool {
			return strings.Contains(fmt.Sprint(s.follow("GET /api/v1/events?after=1", "").until(web.Ready)), "Porto")
		}
		if !replayed() {
			t.Fatal("there is nothing to erase")
		}
		if erase(); replayed() {
			t.Errorf("what %s erased is replayed", place)
		}
	}
}
