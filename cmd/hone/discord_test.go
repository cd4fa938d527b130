package main

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hone/facades/discord/discordtest"
	"hone/llm/llmtest"
)

type (
	dcPost  = discordtest.Post
	dcFault = discordtest.Fault
)

const dcMention = "<@" + discordtest.BotID + "> "

// fakeDiscord is the strict Discord. A test fails if Hone breaks one of its rules.
type fakeDiscord struct {
	*discordtest.Server
	t *testing.T
}

func startDiscord(t *testing.T) fakeDiscord {
	api := discordtest.Start(testBeat)
	t.Cleanup(func() {
		api.Close()
		for _, breach := range api.Breaches() {
			t.Error("Discord refused", breach)
		}
	})
	return fakeDiscord{api, t}
}

func (f fakeDiscord) settings(withOwner bool) []string {
	env := []string{"HONE_DISCORD_API=" + f.URL, "HONE_DISCORD_TOKEN=" + discordtest.Token}
	if withOwner {
		env = append(env, "HONE_DISCORD_OWNER="+f.id(theOwner))
	}
	return env
}

func (fakeDiscord) id(of member) string { return fmt.Sprint(of) }

func (fakeDiscord) hasGroups() bool { return true }

func (f fakeDiscord) drained() bool { return f.Drained() }

// refuseMarkup does nothing: Discord has no markup that it refuses.
func (fakeDiscord) refuseMarkup() {}

func (f fakeDiscord) channel(in member) string {
	if in == theGroup {
		return discordtest.General
	}
	return discordtest.With(f.id(in))
}

// online waits for the bot, which no history can tell of a press, or of a stranger's first message.
func (f fakeDiscord) online() {
	if eventually(f.Connected) != nil {
		f.t.Fatal("the bot never connected")
	}
}

func (f fakeDiscord) say(from, in member, text string) {
	if from == outsider {
		f.online()
	}
	if in == theGroup {
		text = dcMention + text
	}
	f.Say(dcPost{From: f.id(from), Channel: f.channel(in), Text: text})
}

func (f fakeDiscord) attach(from member, text, name, content string) {
	f.Say(dcPost{From: f.id(from), Text: text, File: &discordtest.File{Name: name, Type: "text/plain", Data: []byte(content)}})
}

func dcMessage(m shown) discordtest.Message { return m.native.(discordtest.Message) }

// press looks for the button on the last part of a message, which may come later.
func (f fakeDiscord) press(from member, under shown, label string) {
	f.t.Helper()
	f.online()
	for _, m := range f.Sent(dcMessage(under).Channel) {
		if i := slices.IndexFunc(m.Buttons, func(b discordtest.Button) bool { return b.Label == label }); i >= 0 && m.ID >= dcMessage(under).ID {
			f.Press(f.id(from), m.ID, m.Buttons[i].ID)
			return
		}
	}
	f.t.Fatalf("%q has the buttons %q, and not %q", under.text, under.buttons, label)
}

func (f fakeDiscord) shown(in member) (all []shown) {
	for _, m := range f.Sent(f.channel(in)) {
		s := shown{text: m.Text, native: m}
		if m.File != nil {
			s.fileName, s.file = m.File.Name, string(m.File.Data)
		}
		for _, b := range m.Buttons {
			s.buttons = append(s.buttons, b.Label)
		}
		if all = append(all, s); m.Previews || m.MayPing {
			f.t.Errorf("Discord would fetch the links of %q, or ping", m.Content)
		}
	}
	return all
}

// writes reports whether a request makes or changes a message.
func (fakeDiscord) writes(r *http.Request) bool {
	return r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/messages")
}

func (f fakeDiscord) hold() <-chan struct{} {
	held := make(chan struct{})
	var taken atomic.Bool
	f.Intercept(func(r *http.Request) *dcFault {
		if !f.writes(r) || taken.Load() {
			return nil
		} else if !f.queued(r) { // the answer would go into the preview
			return &dcFault{Status: http.StatusServiceUnavailable}
		}
		taken.Store(true)
		close(held)
		<-r.Context().Done()
		return &dcFault{}
	})
	return held
}

// queued reports whether a request sends a stored message. A preview has no nonce.
func (f fakeDiscord) queued(r *http.Request) bool {
	return f.writes(r) && strings.Contains(discordtest.Body(r), `"nonce"`)
}

func (f fakeDiscord) throttle(refusals int) (time.Duration, func() []time.Time) {
	var mu sync.Mutex
	var at []time.Time
	f.Intercept(func(r *http.Request) *dcFault {
		mu.Lock()
		defer mu.Unlock()
		if f.queued(r) {
			at = append(at, time.Now())
		}
		if f.writes(r) && len(at) <= refusals {
			return &dcFault{Status: http.StatusTooManyRequests, RetryAfter: 7 * testBeat}
		}
		return nil
	})
	return 7 * testBeat, func() []time.Time {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(at)
	}
}

func (f fakeDiscord) disconnect() (restore func()) {
	f.Intercept(func(*http.Request) *dcFault { return &dcFault{} })
	f.Cut(0)
	return func() { f.Intercept(nil) }
}

func discordWorld(t *testing.T) (*chatWorld, fakeDiscord) {
	t.Parallel()
	api := startDiscord(t)
	w := newChatWorld(t, api, true)
	w.echoes()
	return w, api
}

// dcExpect waits for a message in a server's channel or thread.
func dcExpect(w *chatWorld, api fakeDiscord, channel, text string) (found discordtest.Message) {
	w.t.Helper()
	w.until(text+" is said in "+channel, func() bool {
		return slices.ContainsFunc(api.Sent(channel), func(m discordtest.Message) bool { found = m; return strings.Contains(m.Text, text) })
	})
	return found
}

func TestDiscordScenarios(t *testing.T) {
	t.Parallel()
	runMessengerScenarios(t, func(t *testing.T) fakeMessenger { return startDiscord(t) })
}

func TestDiscordIsSetUpAndPairedBeforeTheFirstStart(t *testing.T) {
	t.Parallel()
	api := startDiscord(t)
	w := newChatWorld(t, api, false)
	w.env = slices.DeleteFunc(w.env, func(v string) bool { return strings.HasPrefix(v, "HONE_DISCORD_TOKEN") })
	for token, want := range map[string]string{"the-client-secret": "three parts", "a.revoked.token": "wrong or revoked"} {
		if out, err := w.setUp("discord", token); err == nil || !strings.Contains(out, want) || w.holders(token) != nil {
			t.Errorf("%s gave %q", token, out)
		}
	}
	out, err := w.setUp("discord", discordtest.Token)
	if err != nil || !strings.Contains(out, "/oauth2/authorize?client_id="+discordtest.BotID) {
		t.Fatalf("set-up printed %q: %v", out, err)
	}
	w.say(theOwner, theOwner, out[strings.LastIndex(out, "\n")+1:])
	w.start()
	w.expect(theOwner, "paired as my owner")
	w.until("the owner's commands are registered", func() bool { return slices.Contains(api.Commands(), "skills") })
	picked := api.Slash(api.id(theOwner), api.channel(theOwner), "memory", "add I keep bees")
	w.expect(theOwner, "bees")
	w.until("the command is acknowledged", func() bool { notice, _ := api.Answer(picked); return notice == "/memory" })
	api.Slash(api.id(theOwner), api.channel(theGuest), "memory", "list") // in their chat with somebody else
	w.expect(theOwner, "bees")
	if names := w.holders(discordtest.Token); !slices.Equal(names, []string{"secrets.yaml"}) || strings.Contains(w.logged(), discordtest.Token) {
		t.Errorf("the token is in %v, or in the log", names)
	}
}

func TestDiscordResumesOrReadsTheHistory(t *testing.T) {
	w, api := discordWorld(t)
	w.start()
	w.tell(theOwner, "one", "Heard: one")
	w.settled()
	api.Deafen()
	w.tell(theOwner, "two", "Heard: two")
	if got := api.Greetings(); got[0] != "identify" || got[1] != "resume /resume/" {
		t.Errorf("a dead connection led to %q", got)
	}
	w.settled()

	restore := api.disconnect()
	api.Expire()
	w.say(theOwner, theOwner, "three")
	for i := range 230 { // more than two pages
		api.Say(dcPost{From: "55", Channel: discordtest.General, Text: fmt.Sprint("chatter ", i)})
		if i == 150 {
			w.say(theOwner, theGroup, "four")
		}
	}
	api.Say(dcPost{From: api.id(theOwner), Channel: discordtest.Thread, Text: dcMention + "five"})
	restore()
	w.expect(theOwner, "Heard: three")
	w.expect(theGroup, "four")
	dcExpect(w, api, discordtest.Thread, "five")
	w.settled()
	api.Cut(4009)
	w.tell(theOwner, "six", "Heard: six")
	if w.settled(); len(w.chatCalls()) != 6 || w.holders("chatter") != nil {
		t.Errorf("six messages made %d calls, and chatter is in %v", len(w.chatCalls()), w.holders("chatter"))
	}
}

func TestDiscordDoesNotAnswerLaterWhatItIgnoredOnce(t *testing.T) {
	w, api := discordWorld(t)
	w.start()
	api.online()
	w.tell(theGuest, "before pairing", "pairing code")
	w.say(theGuest, theGroup, "before pairing")
	w.tell(theGuest, strings.TrimSpace(w.run("pair", "guest")), "paired as a guest")
	w.settled()
	w.kill()
	w.say(theGuest, theGuest, "while off")
	w.start()
	w.expect(theGuest, "Heard: while off")
	if w.settled(); len(w.chatCalls()) != 1 || len(w.shown(theGroup)) > 0 {
		t.Errorf("the guest got %q, and the group %q", w.texts(theGuest), w.texts(theGroup))
	}
}

func TestDiscordStopsAtAFatalCloseCode(t *testing.T) {
	t.Parallel()
	for code, advice := range map[int]string{4004: "hone discord", 4014: "Message Content Intent"} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			w, api := discordWorld(t)
			api.Refuse(code)
			w.start()
			w.until("the log says what to do", func() bool { return strings.Contains(w.logged(), advice) })
			if time.Sleep(10 * testBeat); len(api.Greetings()) != 1 {
				t.Errorf("it connected %d times", len(api.Greetings()))
			}
		})
	}
}

func TestDiscordSendsOnceWhenItsAnswerIsLost(t *testing.T) {
	w, api := discordWorld(t)
	var tries atomic.Int32
	api.Intercept(func(r *http.Request) *dcFault {
		if api.queued(r) && tries.Add(1) == 1 {
			return &dcFault{After: true}
		}
		return nil
	})
	w.start()
	w.tell(theOwner, "/help", "The commands are")
	if w.settled(); tries.Load() < 2 || w.count(theOwner, "The commands are") != 1 {
		t.Errorf("%d tries gave %q", tries.Load(), w.texts(theOwner))
	}
}

func TestDiscordInAServer(t *testing.T) {
	w, api := discordWorld(t)
	w.start()
	owner := api.id(theOwner)
	api.Say(dcPost{From: owner, Channel: discordtest.General, Text: "not for the bot"})
	api.Say(dcPost{From: owner, Channel: discordtest.General, Text: dcMention + "from a bot", Bot: true})
	w.say(theOwner, theGroup, "tell @everyone and <@55> about quinces")
	answer := dcExpect(w, api, discordtest.General, "tell @everyone and @Person 55 about quinces")
	if _, marks := discordtest.Render(answer.Content); marks != nil {
		t.Errorf("%q has %v", answer.Content, marks)
	}
	w.settled()
	api.Say(dcPost{From: owner, Channel: discordtest.General, Text: "hidden without the intent", ReplyTo: answer.ID})
	w.expect(theGroup, "a reply that does not mention me")

	api.Say(dcPost{From: owner, Channel: discordtest.PrivateThread, Text: dcMention + "Remember that the surprise is a kayak"})
	dcExpect(w, api, discordtest.PrivateThread, "kayak")
	api.Say(dcPost{From: owner, Channel: discordtest.Thread, Text: dcMention + "what is the surprise?"})
	dcExpect(w, api, discordtest.Thread, "what is the surprise?")
	w.settled()
	if calls := w.chatCalls(); len(calls) != 2 || bytes.Contains(calls[1].Body, []byte("quinces")) || bytes.Contains(calls[1].Body, []byte("kayak")) {
		t.Errorf("of %d calls, the thread's was %s", len(calls), calls[len(calls)-1].Body)
	}

	api.Intercept(func(r *http.Request) *dcFault {
		if r.PathValue("channel") == discordtest.Thread {
			return &dcFault{Status: http.StatusForbidden, Code: 160005}
		}
		return nil
	})
	api.Say(dcPost{From: owner, Channel: discordtest.Thread, Text: dcMention + "just before the lock"})
	w.expect(theGroup, "just before the lock")

	api.AllowContent()
	api.Cut(4009)
	api.Say(dcPost{From: owner, Channel: discordtest.General, Text: "a quiet reply", ReplyTo: answer.ID})
	w.expect(theGroup, "a quiet reply")
	w.settled()
	api.Say(dcPost{From: owner, Channel: discordtest.General, Text: "<@&" + discordtest.BotRole + "> by its role"})
	w.expect(theGroup, "by its role")
}

func TestDiscordTakesEditsForwardsVoiceAndReactions(t *testing.T) {
	w, api := discordWorld(t)
	w.hears("buy oat milk")
	w.start()
	owner := api.id(theOwner)
	first := api.Say(dcPost{From: owner, Text: "tea at five"})
	answer := dcMessage(w.expect(theOwner, "Heard: tea at five"))
	w.settled()
	for _, add := range []bool{true, false} {
		api.React(owner, answer.ID, "👍🏽", add)
		if w.settled(); strings.Contains(w.run("stats", "--json"), `"helped":1`) != add {
			t.Errorf("with the emoji added %v: %s", add, w.run("stats", "--json"))
		}
	}
	api.Rewrite(api.channel(theOwner), first, "tea at six")
	w.expect(theOwner, "(edited) tea at six")
	w.settled()
	api.Say(dcPost{From: owner, Text: "/pair guest", Forward: true})
	w.expect(theOwner, "Forwarded from someone", "/pair guest")
	w.settled()
	api.Say(dcPost{From: owner, File: &discordtest.File{Name: "voice-message.ogg", Type: "audio/ogg", Data: []byte("OggS\x00voice"), Voice: true}})
	w.expect(theOwner, "Heard: buy oat milk")
	api.Say(dcPost{From: owner, File: &discordtest.File{Name: "clip.mp4", Type: "video/mp4"}})
	w.expect(theOwner, "cannot read videos")
}

func TestDiscordPreviewBecomesTheAnswer(t *testing.T) {
	w, api := discordWorld(t)
	w.answers(func(string, llmtest.Call) *llmtest.Response {
		return &llmtest.Response{Text: strings.Repeat("on ", 600), Delay: 2 * testBeat, Hang: true}
	})
	w.start()
	w.tell(theOwner, "go", "on")
	w.until("the preview grows", func() bool { return dcMessage(w.shown(theOwner)[0]).Edits > 0 })
	w.kill()
	w.echoes()
	w.start()
	w.settled()
	if sent := api.Sent(api.channel(theOwner)); len(sent) != 1 || sent[0].Text != "Heard: go" {
		t.Errorf("got %+v", sent)
	}
}

func TestDiscordGetsRoundWhatItMayNotSend(t *testing.T) {
	w, api := discordWorld(t)
	w.write("workspace/large.txt", "large")
	api.Intercept(func(r *http.Request) *dcFault {
		switch body := discordtest.Body(r); {
		case strings.Contains(body, `name="files[0]"`):
			return &dcFault{Status: http.StatusRequestEntityTooLarge, Code: 40005}
		case strings.Contains(body, "message_reference"):
			return &dcFault{Status: http.StatusForbidden, Code: 160002}
		}
		return nil
	})
	w.start()
	w.say(theOwner, theGroup, "with no right to reply")
	w.expect(theGroup, "with no right to reply")
	w.answers(func(_ string, call llmtest.Call) *llmtest.Response {
		return callsTool(call, "call_tool", `{"name": "send_file", "arguments": {"path": "large.txt"}}`)
	})
	w.tell(theOwner, "send me the file", "could not send large.txt", "too large")
}
