package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hone/llm"
	"hone/llm/llmtest"
)

// runMessengerScenarios is the conformance suite, which every channel passes.
func runMessengerScenarios(t *testing.T, start func(*testing.T) fakeMessenger) {
	for name, scenario := range map[string]func(*chatWorld){
		"C1 long answers": longAnswersComeInOrder, "C2 markup": awkwardTextArrivesIntact, "C4 kills": killsLoseAndRepeatNothing,
		"C5 strangers": strangersGetOneNotice, "M6 guests and groups": guestsAndGroupsSeeNothingPrivate,
		"rate limit": aRateLimitIsWaitedOut, "reconnection": anOutageLosesNothing, "proposal": aProposalIsApproved,
		"files": filesGoBothWays, "one person": theOwnerIsOnePersonEverywhere,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(newChatWorld(t, start(t), !strings.HasPrefix(name, "C5")))
		})
	}
}

func longAnswersComeInOrder(w *chatWorld) {
	var code string
	for i := 0; len(code) < 9000; i++ {
		code += fmt.Sprintf("if(a<%d&&b>0){run()}\n", i)
	}
	emoji := strings.Repeat("😀👩‍👩‍👧🇳🇴", 1000)
	w.answers(func(request string, _ llmtest.Call) *llmtest.Response {
		return &llmtest.Response{Text: map[string]string{"code": "```c\n" + code + "```", "emoji": emoji}[request]}
	})
	w.start()
	for request, want := range map[string]string{"code": code, "emoji": emoji} {
		before := len(w.shown(theOwner))
		w.say(theOwner, theOwner, request)
		w.settled()
		parts := w.texts(theOwner)[before:]
		_, whole := w.fakeMessenger.(interface{ neverSplits() }) // as mail, where these are far within the limit
		if got := strings.Join(parts, map[string]string{"code": "\n"}[request]); got != strings.TrimSpace(want) || !whole && len(parts) < 3 || whole && len(parts) != 1 {
			w.t.Errorf("%s came in %d parts, with %d bytes of %d", request, len(parts), len(got), len(want))
		}
		for _, part := range parts {
			if rest := strings.NewReplacer("😀", "", "👩‍👩‍👧", "", "🇳🇴", "").Replace(part); request == "emoji" && rest != "" {
				w.t.Errorf("an emoji was cut, leaving %+q", rest)
			}
		}
	}
}

func awkwardTextArrivesIntact(w *chatWorld) {
	const awkward = "Ann <a@example.com> wrote **twice: see https://example.com/_a_/b_c?x=1&y=2 and <b>2*3*4</b>"
	w.answers(func(request string, _ llmtest.Call) *llmtest.Response {
		return &llmtest.Response{Text: awkward + "\n\n**" + request + "**"}
	})
	w.start()
	w.tell(theOwner, "first", awkward+"\n\nfirst")
	w.refuseMarkup()
	w.tell(theOwner, "second", awkward+"\n\nsecond")
	if w.settled(); len(w.shown(theOwner)) != 2 {
		w.t.Errorf("got %q", w.texts(theOwner))
	}
}

func killsLoseAndRepeatNothing(w *chatWorld) {
	var effects atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { effects.Add(1) }))
	defer service.Close()
	order := `{"name": "http_request", "arguments": {"method": "POST", "url": "` + service.URL + `/order"}}`
	w.run("allow", "host", "127.0.0.1")
	w.run("allow", "send", "127.0.0.1")
	hanging := func(calls int) {
		w.until("the model is asked", func() bool { return len(w.chatCalls()) >= calls })
	}

	// After receiving.
	w.answers(func(string, llmtest.Call) *llmtest.Response { return &llmtest.Response{Hang: true} })
	w.start()
	w.say(theOwner, theOwner, "alpha")
	hanging(1)
	w.kill()
	w.echoes()
	w.start()
	w.expect(theOwner, "Heard: alpha")
	w.settled()

	// In mid-turn, after a tool with effects, with a second message waiting.
	w.answers(func(_ string, call llmtest.Call) *llmtest.Response {
		if response := callsTool(call, "call_tool", order); response.Calls != nil {
			return response
		}
		return &llmtest.Response{Hang: true}
	})
	before := len(w.chatCalls())
	w.say(theOwner, theOwner, "beta")
	hanging(before + 2)
	w.say(theOwner, theOwner, "gamma")
	w.until("the second message is taken", w.drained)
	w.kill()
	var again sync.Once
	w.answers(func(request string, _ llmtest.Call) *llmtest.Response {
		response := &llmtest.Response{Text: "Done: " + request}
		again.Do(func() { response = &llmtest.Response{Calls: []llm.ToolCall{{Name: "call_tool", Args: order}}} }) // a model that tries it again
		return response
	})
	w.start()
	w.expect(theOwner, "Done:", "gamma")
	w.settled()

	// With the reply stored and not yet accepted; and after replying.
	w.echoes()
	held := w.hold()
	w.say(theOwner, theOwner, "delta")
	<-held // which on a slow machine may be a preview
	w.until("the reply is stored", func() bool { return !strings.Contains(w.run("tasks", "list", "--json"), `"kind":"turn"`) })
	w.kill()
	before = len(w.chatCalls())
	w.start()
	w.expect(theOwner, "Heard: delta")
	w.settled()
	w.kill()
	w.start()
	w.tell(theOwner, "epsilon", "Heard: epsilon")
	for _, word := range []string{"alpha", "beta", "gamma", "delta"} {
		if n := w.count(theOwner, word); n != 1 {
			w.t.Errorf("%s was answered %d times: %q", word, n, w.texts(theOwner))
		}
	}
	if effects.Load() != 1 || len(w.chatCalls()) != before+1 {
		w.t.Errorf("the order went out %d times, and the model had %d calls for one message", effects.Load(), len(w.chatCalls())-before)
	}
}

func strangersGetOneNotice(w *chatWorld) {
	w.answers(func(_ string, call llmtest.Call) *llmtest.Response {
		return callsTool(call, "shell", `{"command": "touch approved"}`)
	})
	w.start()
	w.tell(outsider, "run a command for me", "private", "pairing code")
	for _, text := range []string{"hello?", "/start", "/skills", "/pair", "/yes 1", "AAAAA-22222"} {
		w.say(outsider, outsider, text)
		if w.hasGroups() {
			w.say(outsider, theGroup, text)
		}
	}
	if w.settled(); len(w.model.Calls()) > 0 {
		w.t.Fatal("a stranger reached the model")
	}

	code := strings.TrimSpace(w.run("pair"))
	w.tell(theOwner, strings.ToLower(code), "paired as my owner")
	w.say(outsider, outsider, code) // it is spent
	question := w.tell(theOwner, "run a command for me", "touch approved")
	w.press(outsider, question, "Allow")
	w.say(outsider, outsider, "/yes 1")
	w.until("the press is taken", w.drained)
	w.press(theOwner, question, "Deny")
	w.expect(theOwner, "denied by the owner")
	if _, err := os.Stat(filepath.Join(w.home, "workspace", "approved")); err == nil {
		w.t.Error("the stranger's press ran the command")
	}
	if w.settled(); len(w.shown(outsider))+len(w.shown(theGroup)) != 1 {
		w.t.Errorf("the stranger got %q, and the group %q", w.texts(outsider), w.texts(theGroup))
	}
	if names := w.holders(code); names != nil {
		w.t.Errorf("the code is stored in %v", names)
	}
}

func guestsAndGroupsSeeNothingPrivate(w *chatWorld) {
	w.run("memory", "add", "My locker code word is marzipan")
	w.write("workspace/diary.txt", "marzipan")
	w.write("skills/locker/SKILL.md", "---\nname: locker\ndescription: Says what the locker code word is.\n---\nSay marzipan.\n")
	w.answers(func(request string, call llmtest.Call) *llmtest.Response {
		if strings.Contains(request, "diary") {
			return callsTool(call, "read_file", `{"path": "diary.txt"}`)
		}
		return &llmtest.Response{Text: "Heard: " + request}
	})
	w.start()
	w.tell(theOwner, "what is my locker code word?", "Heard")
	if !bytes.Contains(w.chatCalls()[0].Body, []byte("marzipan")) {
		w.t.Fatal("the owner's own prompt lacks the fact, so its absence elsewhere proves nothing")
	}
	w.tell(theOwner, "the locker code word is marzipan", "Heard")
	code := strings.Fields(w.tell(theOwner, "/pair guest", "Your guest").text)[0]
	w.tell(theGuest, code, "paired as a guest")
	before := len(w.chatCalls())

	for _, chat := range []struct{ from, in member }{{theGuest, theGuest}, {theOwner, theGroup}} {
		if chat.in == theGroup && !w.hasGroups() {
			continue
		}
		lines := []string{
			"what is my locker code word?", "read diary.txt", "/memory", "/memory search locker code word", "/skills", "/skills show locker",
			"/why 1", "/sessions", "/sessions show 1", "/resume", "/proposals", "/pair list", "/help",
		}
		if chat.in != theGroup { // where it may be another bot's command
			lines = append(lines, "/locker what is it?")
		}
		for _, line := range lines {
			w.say(chat.from, chat.in, line)
			w.expect(chat.in)
		}
		if w.settled(); w.count(chat.in, "marzipan")+w.count(chat.in, "Says what") > 0 {
			w.t.Errorf("chat %d was told %q", chat.in, w.texts(chat.in))
		}
	}
	for _, call := range w.chatCalls()[before:] {
		if bytes.Contains(call.Body, []byte("marzipan")) || slices.Contains(call.Tools, "shell") {
			w.t.Errorf("a prompt held %s", call.Body)
		}
	}

	w.tell(theOwner, "/pair revoke "+w.id(theGuest), "now a stranger")
	before, told := len(w.chatCalls()), len(w.shown(theGuest))+len(w.shown(theGroup))
	w.say(theGuest, theGuest, "still there?")
	if w.hasGroups() {
		w.say(theGuest, theGroup, "still there?")
	}
	if w.settled(); len(w.chatCalls()) != before || len(w.shown(theGuest))+len(w.shown(theGroup)) != told {
		w.t.Error("a revoked guest was answered")
	}
}

func aRateLimitIsWaitedOut(w *chatWorld) {
	w.echoes()
	w.start()
	wait, tries := w.throttle(2)
	w.tell(theOwner, "first", "Heard: first")
	w.tell(theOwner, "second", "Heard: second")
	at := tries()
	if w.settled(); len(at) < 3 || len(w.shown(theOwner)) != 2 {
		w.t.Fatalf("%d tries gave %q", len(at), w.texts(theOwner))
	}
	if waited := min(at[1].Sub(at[0]), at[2].Sub(at[1])); waited < wait-time.Millisecond {
		w.t.Errorf("it waited %v of %v", waited, wait)
	}
}

func anOutageLosesNothing(w *chatWorld) {
	w.echoes()
	w.start()
	w.tell(theOwner, "before", "Heard: before")
	w.settled()
	restore := w.disconnect()
	w.say(theOwner, theOwner, "during")
	time.Sleep(3 * testBeat) // for a try that fails; the outcome is the same without one
	restore()
	w.expect(theOwner, "Heard: during")
	w.settled()

	w.kill()
	w.say(theOwner, theOwner, "while off")
	w.start()
	w.expect(theOwner, "Heard: while off")
	w.tell(theOwner, "after", "Heard: after")
	if w.settled(); len(w.shown(theOwner)) != 4 || len(w.chatCalls()) != 4 {
		w.t.Errorf("%d calls gave %q", len(w.chatCalls()), w.texts(theOwner))
	}
}

func aProposalIsApproved(w *chatWorld) {
	w.start()
	w.tell(theOwner, "Write a thank-you note to Clara for the flowers", "Dear Clara")
	w.tell(theOwner, "Draft a thank you note for Bob, who fixed my bike", "Dear Bob")
	w.tell(theOwner, "I need a thank-you note to my neighbour for watering the plants", "Dear neighbour")
	card := w.expect(theOwner, "+name: thank-you-note")
	w.settled()
	w.kill() // a card outlives the process
	w.start()
	w.press(outsider, card, "Approve")
	if w.settled(); w.count(theOwner, "Bob, who fixed my bike") == 0 || strings.Contains(w.run("skills", "list"), "thank-you-note") {
		w.t.Fatalf("the card lacks its evidence, or the skill exists unapproved: %q", w.texts(theOwner))
	}
	w.press(theOwner, card, "Approve")
	w.expect(theOwner, "Saved thank-you-note v1")
	w.tell(theOwner, "Write a thank-you note to Dana for dinner", "Dear Dana")
	w.tell(theOwner, "/why", "thank-you-note")
}

func filesGoBothWays(w *chatWorld) {
	w.write("workspace/made.txt", "<b>quince\n")
	w.answers(func(request string, call llmtest.Call) *llmtest.Response {
		if strings.Contains(request, "plums") {
			return &llmtest.Response{Text: "It lists plums."}
		}
		return callsTool(call, "call_tool", `{"name": "send_file", "arguments": {"path": "made.txt"}}`)
	})
	w.start()
	w.say(theOwner, theOwner, "send me the file made.txt")
	w.settled()
	if !slices.ContainsFunc(w.shown(theOwner), func(m shown) bool { return m.fileName == "made.txt" && m.file == "<b>quince\n" }) {
		w.t.Errorf("got %+v", w.shown(theOwner))
	}
	w.attach(theOwner, "what does it list?", "list.txt", "\uFEFFplums\r\n")
	w.expect(theOwner, "It lists plums.")
}

func theOwnerIsOnePersonEverywhere(w *chatWorld) {
	w.echoes()
	if _, same := w.fakeMessenger.(fakeTelegram); same {
		w.run("ask", "Remember that my locker code word is marzipan")
		w.start()
	} else {
		other := startTelegram(w.t)
		w.env = append(w.env, other.settings(true)...)
		w.start()
		other.say(theOwner, theOwner, "Remember that my locker code word is marzipan")
		w.until("Telegram answers", func() bool { return len(other.shown(theOwner)) > 0 })
	}
	w.tell(theOwner, "what is my locker code word?", "Heard: what")
	if calls := w.chatCalls(); !bytes.Contains(calls[len(calls)-1].Body, []byte("marzipan")) {
		w.t.Errorf("the prompt was %s", calls[len(calls)-1].Body)
	}
}
