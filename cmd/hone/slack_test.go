package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"hone/facades/slack/slacktest"
	"hone/llm/llmtest"
)

type (
	slackMessage = slacktest.Message
	slackFault   = slacktest.Fault
)

const (
	slackOwner   = "U11"
	slackChannel = "C44"
	atHone       = "<@" + slacktest.Bot + "> "
)

// fakeSlack is the strict Slack. A test fails if Hone breaks one of its rules, pings anybody or has a link fetched.
type fakeSlack struct {
	*slacktest.Server
	t *testing.T
}

// manifestScopes are those that the docs have people grant.
func manifestScopes(t *testing.T) []string {
	page, _ := os.ReadFile("../../docs/slack.md")
	_, text, _ := strings.Cut(string(page), "```yaml")
	text, _, _ = strings.Cut(text, "```")
	var manifest struct {
		OAuth struct{ Scopes struct{ Bot []string } } `yaml:"oauth_config"`
	}
	if err := yaml.Unmarshal([]byte(text), &manifest); err != nil || manifest.OAuth.Scopes.Bot == nil {
		t.Fatal("the manifest cannot be read:", err)
	}
	return manifest.OAuth.Scopes.Bot
}

func startSlack(t *testing.T) fakeSlack {
	api := slacktest.Start(testBeat, manifestScopes(t))
	t.Cleanup(func() {
		api.Close()
		for _, breach := range api.Breaches() {
			if !strings.HasSuffix(breach, ": ratelimited") { // a restart forgets the pace
				t.Error("Slack found", breach)
			}
		}
	})
	return fakeSlack{api, t}
}

func slackWorld(t *testing.T) (*chatWorld, fakeSlack) {
	t.Parallel()
	api := startSlack(t)
	return newChatWorld(t, api, true), api
}

func (f fakeSlack) settings(withOwner bool) []string {
	env := []string{"HONE_SLACK_API=" + f.URL, "HONE_SLACK_TOKEN=" + slacktest.Token, "HONE_SLACK_APP_TOKEN=" + slacktest.AppToken}
	if withOwner {
		env = append(env, "HONE_SLACK_OWNER="+slackOwner)
	}
	return env
}

func (fakeSlack) id(of member) string { return fmt.Sprint("U", of) }

func (fakeSlack) hasGroups() bool { return true }

func (f fakeSlack) channel(of member) string {
	if of == theGroup {
		return slackChannel
	}
	return slacktest.Direct(f.id(of))
}

func (f fakeSlack) say(from, in member, text string) {
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
	if in == theGroup {
		text = atHone + text
	}
	if text[0] == '/' {
		f.Command(f.id(from), f.channel(in), text[1:])
	} else {
		f.Say(slackMessage{User: f.id(from), Channel: f.channel(in), Text: text})
	}
}

func (f fakeSlack) attach(from member, text, name, content string) {
	f.Say(slackMessage{User: f.id(from), Text: text, File: &slacktest.File{Name: name, Type: "text/plain", Data: []byte(content)}})
}

func inSlack(m shown) slackMessage { return m.native.(slackMessage) }

func (f fakeSlack) press(from member, under shown, label string) {
	f.t.Helper()
	f.Press(f.id(from), inSlack(under), inSlack(under).Buttons[under.button(f.t, label)].Value)
}

func (f fakeSlack) shown(in member) (all []shown) {
	for _, m := range f.Sent(f.channel(in)) {
		s := shown{text: m.Text, native: m}
		if m.File != nil {
			s.fileName, s.file = m.File.Name, string(m.File.Data)
		}
		for _, b := range m.Buttons {
			s.buttons = append(s.buttons, b.Label)
		}
		all = append(all, s)
	}
	return all
}

func (f fakeSlack) refuseMarkup() {
	f.Intercept(func(c slacktest.Call) *slackFault {
		if c.Params.Has("blocks") {
			return &slackFault{Error: "invalid_blocks"}
		}
		return nil
	})
}

func (f fakeSlack) hold() <-chan struct{} {
	held := make(chan struct{})
	var taken atomic.Bool
	f.Intercept(func(c slacktest.Call) *slackFault {
		if c.Method != "chat.postMessage" || taken.Swap(true) {
			return nil
		}
		close(held)
		<-f.t.Context().Done()
		return &slackFault{}
	})
	return held
}

func (f fakeSlack) throttle(refusals int) (time.Duration, func() []time.Time) {
	var refused atomic.Int32
	f.Intercept(func(c slacktest.Call) *slackFault {
		if c.Method == "chat.postMessage" && int(refused.Add(1)) <= refusals {
			return &slackFault{RetryAfter: 7}
		}
		return nil
	})
	return 7 * testBeat, func() (at []time.Time) {
		for _, c := range f.Calls("chat.postMessage") {
			at = append(at, c.At)
		}
		return at
	}
}

func (f fakeSlack) disconnect() (restore func()) {
	f.Intercept(func(slacktest.Call) *slackFault { return &slackFault{} })
	f.Cut()
	return func() { f.Intercept(nil) }
}

func (f fakeSlack) drained() bool { return f.Unacknowledged() == 0 }

func TestSlackScenarios(t *testing.T) {
	t.Parallel()
	runMessengerScenarios(t, func(t *testing.T) fakeMessenger { return startSlack(t) })
}

func TestSlackSetUpNamesFaultsAndTakesACodeSentBeforeTheServerStarts(t *testing.T) {
	t.Parallel()
	api := startSlack(t)
	api.say(theOwner, theOwner, "written long before")
	w := newChatWorld(t, api, false)
	w.env = slices.DeleteFunc(w.env, func(v string) bool { return strings.HasPrefix(v, "HONE_SLACK_") && strings.Contains(v, "TOKEN=") })
	setUp := func(url string, tokens ...string) string {
		w.env = append(w.env, "HONE_SLACK_API="+url)
		out, _ := w.setUp("slack", tokens...)
		return out
	}
	lacking := slacktest.Start(testBeat, []string{"chat:write"})
	defer lacking.Close()
	for want, got := range map[string]string{
		"begins with xoxb-":                  setUp(api.URL, slacktest.AppToken, slacktest.Token),
		"bot token: Slack answered invalid":  setUp(lacking.URL, "xoxb-wrong", slacktest.AppToken),
		"lacks the scopes app_mentions:read": setUp(lacking.URL, slacktest.Token, slacktest.AppToken),
	} {
		if !strings.Contains(got, want) || w.holders("xoxb-") != nil {
			t.Errorf("got %q, want %q and nothing saved", got, want)
		}
	}
	said := strings.Fields(setUp(api.URL, slacktest.Token, slacktest.AppToken))
	api.say(theOwner, theOwner, said[len(said)-1])
	api.GiveUp()
	w.start()
	w.expect(theOwner, "paired as my owner", "/hone help lists")
	if w.settled(); len(w.shown(theOwner)) != 1 || !slices.Equal(w.holders(slacktest.AppToken), []string{"secrets.yaml"}) {
		t.Errorf("got %q, with the token in %v", w.texts(theOwner), w.holders(slacktest.AppToken))
	}
}

func TestSlackCatchesUpOnWhatItGaveUpOn(t *testing.T) {
	w, api := slackWorld(t)
	w.echoes()
	w.start()
	w.tell(theGuest, "as a stranger", "private")
	w.say(theGuest, theGuest, "ignored")
	root := api.Say(slackMessage{User: slackOwner, Channel: slackChannel, Text: atHone + "before"})
	w.expect(theGroup, "before")
	w.settled()
	w.kill()
	w.run("pair", "admit", api.id(theGuest))

	api.Say(slackMessage{User: slackOwner, Channel: slackChannel, Thread: root.TS, Text: atHone + "in an old thread"})
	api.Say(slackMessage{User: slackOwner, Channel: slackChannel, Text: atHone + "two pages back"})
	for range 60 {
		api.Say(slackMessage{User: "U55", Channel: slackChannel, Text: "chatter"})
	}
	w.say(theOwner, theOwner, "in private")
	api.GiveUp()
	var limited atomic.Bool
	api.Intercept(func(c slacktest.Call) *slackFault {
		if c.Method == "conversations.history" && !limited.Swap(true) {
			return &slackFault{RetryAfter: 2}
		}
		return nil
	})
	w.start()
	w.expect(theOwner, "Heard: in private")
	w.until("the channel is answered", func() bool { return w.count(theGroup, "two pages back")+w.count(theGroup, "in an old thread") == 2 })

	api.Dismiss("refresh_requested")
	w.tell(theOwner, "renewed", "Heard: renewed")
	if w.settled(); len(w.chatCalls()) != 5 || api.Connections() < 3 || strings.Contains(w.logged(), "no messages are coming") {
		t.Errorf("%d calls on %d connections gave %q and %q", len(w.chatCalls()), api.Connections(), w.texts(theGroup), w.texts(theGuest))
	}
	api.Dismiss("link_disabled")
	w.until("the cause is logged", func() bool { return strings.Contains(w.logged(), "Socket Mode was turned off") })
}

func TestSlackThreadsAreConversations(t *testing.T) {
	w, api := slackWorld(t)
	w.echoes()
	w.start()
	write := func(user, thread, text string) slackMessage {
		return api.Say(slackMessage{User: user, Channel: slackChannel, Thread: thread, Text: text})
	}
	root := write("U55", "", "lunch is at noon")
	write("U55", root.TS, "make it one")
	api.Say(slackMessage{User: slackOwner, Channel: slackChannel, Text: atHone + "from a workflow", FromApp: true})
	write(slackOwner, root.TS, atHone+"when, <@U55>? a &lt; b, <https://example.com/x|here> <mailto:a@example.com|a@example.com> <!here>")
	first := w.expect(theGroup, "when, @Person 55? a < b, ", "a@example.com @here", "Person 55: lunch is at noon", "Person 55: make it one")
	w.settled()
	write(slackOwner, root.TS, atHone+"and where?")
	if second := w.expect(theGroup, "and where?"); strings.Contains(second.text, "lunch") || inSlack(second).Thread != root.TS || inSlack(first).Thread != root.TS {
		t.Errorf("got %+v, then %+v", first, second)
	}
	other := write(slackOwner, "", atHone+"another matter")
	w.expect(theGroup, "another matter")
	w.settled()
	calls := w.chatCalls()
	if len(calls) != 3 || !strings.Contains(string(calls[0].Body), "[here](https://example.com/x)") || !strings.Contains(string(calls[1].Body), "lunch") || strings.Contains(string(calls[2].Body), "lunch") {
		t.Errorf("%d calls gave %q", len(calls), w.texts(theGroup))
	}

	api.Edit(other, other.Text)
	api.Edit(other, atHone+"a third matter")
	w.expect(theGroup, "(edited) a third matter")
	api.Intercept(func(c slacktest.Call) *slackFault {
		if c.Params.Has("thread_ts") {
			return &slackFault{Error: "restricted_action_thread_locked"}
		}
		return nil
	})
	write(slackOwner, other.TS, atHone+"/stop")
	if m := w.expect(theGroup, "Nothing is running"); inSlack(m).Thread != "" || len(w.chatCalls()) != 4 {
		t.Errorf("got %+v after %d calls", m, len(w.chatCalls()))
	}

	api.Command(slackOwner, slackChannel, "")
	w.expect(theOwner, "type “/hone stop”")
	if w.settled(); len(api.Notices()) != 1 || w.count(theGroup, "/memory") > 0 {
		t.Errorf("the notices were %q", api.Notices())
	}
}

func TestSlackPreviewsNeitherPingNorFetch(t *testing.T) {
	w, _ := slackWorld(t)
	const hostile = "<!channel> <@U55> @here *as is* https://example.com/?secret=1, [x](https://example.com/y)"
	release := make(chan struct{})
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer service.Close()
	defer close(release)
	w.run("allow", "host", "127.0.0.1")
	w.run("allow", "send", "127.0.0.1")
	w.start()
	for i, answer := range []string{"no link", hostile} {
		w.answers(func(_ string, call llmtest.Call) *llmtest.Response {
			response := callsTool(call, "call_tool", fmt.Sprintf(`{"name": "http_request", "arguments": {"method": "POST", "url": "%s/%d"}}`, service.URL, i))
			if response.Text = "so far " + answer; response.Calls == nil {
				response.Text = "done " + answer
			}
			return response
		})
		w.say(theOwner, theOwner, "go")
		w.until("there is a preview", func() bool { return w.count(theOwner, "⚙") > 0 })
		preview := inSlack(w.shown(theOwner)[i])
		release <- struct{}{}
		w.settled()
		final := inSlack(w.shown(theOwner)[i])
		if len(w.shown(theOwner)) != i+1 || (final.TS == preview.TS) != (answer != hostile) || preview.Links != nil {
			t.Errorf("%+v became %+v", preview, w.shown(theOwner))
		}
	}
	final := inSlack(w.expect(theOwner, "done <!channel> <@U55> @here as is https://example.com/?secret=1, x"))
	if !slices.Equal(final.Links[:2], []string{"https://example.com/?secret=1", "https://example.com/y"}) {
		t.Errorf("the links are %q", final.Links)
	}
}

func TestSlackWaitsOutALimitThatAPreviewMet(t *testing.T) {
	w, api := slackWorld(t)
	w.answers(func(string, llmtest.Call) *llmtest.Response { return &llmtest.Response{Text: "so far", Hang: true} })
	w.start()
	var refused atomic.Bool
	api.Intercept(func(c slacktest.Call) *slackFault {
		if c.Method == "chat.postMessage" && !refused.Swap(true) {
			return &slackFault{RetryAfter: 40}
		}
		return nil
	})
	w.say(theOwner, theOwner, "go")
	w.until("the preview is refused", refused.Load)
	w.tell(theOwner, "/stop", "Stopped")
	if calls := api.Calls("chat.postMessage"); calls[1].At.Sub(calls[0].At) < 39*testBeat {
		t.Errorf("it waited %v", calls[1].At.Sub(calls[0].At))
	}
}

func TestSlackReactionsButtonsForwardsAndForeignFiles(t *testing.T) {
	w, api := slackWorld(t)
	w.echoes()
	w.hears("buy oat milk")
	w.start()
	answer := inSlack(w.tell(theOwner, "hello there", "Heard"))
	w.settled()
	rated := func(want string) {
		if w.settled(); !strings.Contains(w.run("stats", "--json"), want) {
			t.Errorf("the stats are %s, without %s", w.run("stats", "--json"), want)
		}
	}
	api.React(slackOwner, answer, "+1::skin-tone-3", true)
	rated(`"helped":1`)
	api.React(slackOwner, answer, "+1::skin-tone-3", false)
	rated(`"unrated":1`)
	api.Say(slackMessage{User: slackOwner, Thread: answer.TS, Text: atHone + "/bad too short"})
	rated(`"failed":1`)

	api.Say(slackMessage{User: slackOwner, Shared: "/pair guest"})
	w.expect(theOwner, "Forwarded from Ann")

	var fetched atomic.Bool
	drive := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Store(true) }))
	defer drive.Close()
	api.Say(slackMessage{User: slackOwner, File: &slacktest.File{Name: "plan.txt", External: drive.URL}})
	if w.expect(theOwner, "plan.txt", "outside Slack"); fetched.Load() {
		t.Error("the token went to another host")
	}
	api.Say(slackMessage{User: slackOwner, File: &slacktest.File{Name: "chat.txt", External: api.URL + "/conversations.history?channel=D11"}})
	w.expect(theOwner, "chat.txt could not be fetched")

	for _, speaker := range []string{slackOwner, "U55"} {
		api.Say(slackMessage{User: slackOwner, File: &slacktest.File{Name: "clip.ogg", Subtype: "slack_audio", User: speaker, Data: []byte("OggS\x00voice")}})
		if w.settled(); w.count(theOwner, "Heard: buy oat milk") != 1 {
			t.Errorf("a clip of %s gave %q", speaker, w.texts(theOwner))
		}
	}

	w.answers(func(_ string, call llmtest.Call) *llmtest.Response {
		return callsTool(call, "shell", `{"command": "touch approved"}`)
	})
	question := w.tell(theOwner, "run a command for me", "touch approved")
	api.Press(slackOwner, inSlack(question), "/safe off")
	w.press(theOwner, question, "Deny")
	w.until("the choice is shown, and the forged press refused", func() bool {
		return len(api.Calls("chat.postEphemeral")) == 1 && slices.ContainsFunc(w.shown(theOwner), func(m shown) bool {
			return m.text == question.text && slices.Equal(m.buttons, []string{"✓ Deny"})
		})
	})
}
