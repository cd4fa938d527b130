package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hone/facades/telegram/telegramtest"
	"hone/llm/llmtest"
)

func TestTelegramScenarios(t *testing.T) {
	t.Parallel()
	runMessengerScenarios(t, func(t *testing.T) fakeMessenger { return startTelegram(t) })
}

func TestTelegramAloneTellsTheLearningStory(t *testing.T) {
	t.Parallel()
	api := startTelegram(t)
	w := newChatWorld(t, api, false)
	w.env = slices.DeleteFunc(w.env, func(v string) bool { return strings.HasPrefix(v, "HONE_TELEGRAM_TOKEN") })
	setUp := w.command("telegram")
	setUp.Stdin = strings.NewReader("\uFEFF" + telegramtest.Token + "\r\n")
	link, err := setUp.Output()
	_, code, _ := strings.Cut(strings.Fields(string(link) + " -")[0], "https://t.me/"+telegramtest.BotName+"?start=")
	if err != nil || code == "" {
		t.Fatalf("set-up printed %q: %v", link, err)
	}
	w.start()
	w.tell(theOwner, "/start "+code, "paired as my owner")
	w.until("the owner has the menu", func() bool { return slices.Contains(api.Menu(int64(theOwner)), "skills") })

	w.tell(theOwner, "My name is Ada. I prefer short answers. My sister Clara lives in Porto.", "Nice to meet you")
	w.tell(theOwner, "Write a thank-you note to Clara for the flowers", "Dear Clara")
	w.tell(theOwner, "Draft a thank you note for Bob, who fixed my bike", "Dear Bob")
	w.tell(theOwner, "I need a thank-you note to my neighbour for watering the plants", "Dear neighbour")
	card := w.expect(theOwner, "a new skill, thank-you-note", "Bob, who fixed my bike", "+name: thank-you-note")
	w.settled()
	w.kill() // buttons outlive the process
	w.start()
	w.press(theOwner, card, "Approve")
	w.expect(theOwner, "Saved thank-you-note v1")
	w.press(theOwner, card, "Reject")
	w.expect(theOwner, "is approved")

	first := w.tell(theOwner, "Write a thank-you note to Dana for dinner", "Dear Dana")
	w.press(theOwner, first, "thank-you-note v1")
	w.expect(theOwner, "thank-you-note")
	second := w.tell(theOwner, "thank-you note for Eli, who lent me a tent", "Dear Eli")
	api.Say(tgPost{From: int64(theOwner), ReplyTo: tgMessage(first).ID, Text: "/bad you did not sign it as Ada"})
	w.expect(theOwner, "After one more failure")
	api.React(int64(theOwner), tgMessage(second), "👎")
	card = w.expect(theOwner, "a revision of thank-you-note", "you did not sign it as Ada", "Sign the note as Ada", "Replay:", "before:")
	if !strings.Contains(tgMessage(card).Source, `<pre><code class="language-diff">`) {
		t.Errorf("the card has no diff: %s", tgMessage(card).Source)
	}
	w.press(theOwner, card, "Approve")
	w.expect(theOwner, "Saved thank-you-note v2")
	w.press(theOwner, w.tell(theOwner, "Write a thank-you note to Fay for the book", "Dear Fay", "\nAda"), "👍")
	w.expect(theOwner, "Noted")
	w.tell(theOwner, "/skills history thank-you-note", "v1", "v2", "100%")

	w.tell(theOwner, "/skills rollback thank-you-note", "back to the text of v1")
	if note := w.tell(theOwner, "Write a thank-you note to Dana for the lift", "Dear Dana"); strings.Contains(note.text, "Ada") {
		t.Errorf("after the rollback the note is %q", note.text)
	}
	w.tell(theOwner, "/reflect")
	w.tell(theOwner, "/memory", "Porto")
	if n := w.count(theOwner, "a revision of thank-you-note"); n != 1 || slices.Contains(api.Menu(0), "skills") || !slices.Contains(api.Menu(0), "stop") {
		t.Errorf("the revision was offered %d times, and everybody's menu is %q", n, api.Menu(0))
	}
}

// C3, and X2.
func TestTelegramOutagesAreNamedAndOutlasted(t *testing.T) {
	w, api := telegramWorld(t)
	w.echoes()
	var conflicts atomic.Int32
	api.Intercept(func(c tgCall) *telegramtest.Fault {
		if c.Method == "getUpdates" && conflicts.Add(1) <= 5 { // pauses of 1, 2, 4, 8 and 16 seconds
			return telegramtest.Conflict()
		}
		return nil
	})
	w.start()
	w.tell(theOwner, "first", "Heard: first")
	if polls := api.Calls("getUpdates"); polls[5].At.Sub(polls[0].At) < 30*testBeat || strings.Count(w.logged(), "Another program takes this bot's messages") != 1 {
		t.Errorf("five conflicts took %v, with the log %s", polls[5].At.Sub(polls[0].At), w.logged())
	}

	w.tell(theGuest, strings.TrimSpace(w.run("pair", "guest")), "paired as a guest")
	var flooded atomic.Bool
	flooded.Store(true)
	api.Intercept(func(c tgCall) *telegramtest.Fault {
		if c.Method == "sendMessage" && c.Chat() == int64(theOwner) && flooded.Load() {
			return telegramtest.Flood(7)
		}
		return nil
	})
	before := len(api.Calls("sendMessage"))
	w.say(theOwner, theOwner, "second")
	w.until("the reply is refused", func() bool { return strings.Contains(w.logged(), "Too Many Requests") })
	w.tell(theGuest, "meanwhile", "Heard: meanwhile")
	flooded.Store(false)
	w.expect(theOwner, "Heard: second")
	tries := slices.DeleteFunc(api.Calls("sendMessage")[before:], func(c tgCall) bool { return c.Chat() != int64(theOwner) })
	if waited := tries[1].At.Sub(tries[0].At); waited < 7*testBeat-time.Millisecond {
		t.Errorf("it waited %v of the 7 seconds", waited)
	}

	var failed sync.Map // each method fails once; a proxy's page must not pass for a delivery
	api.Intercept(func(c tgCall) *telegramtest.Fault {
		if _, again := failed.LoadOrStore(c.Method, true); again {
			return nil
		}
		if c.Method == "sendMessage" {
			return &telegramtest.Fault{Status: http.StatusBadGateway}
		}
		return &telegramtest.Fault{Status: telegramtest.Dropped}
	})
	api.Say(tgPost{From: int64(theOwner), Text: "third, with " + telegramtest.Token, File: &tgFile{Kind: "document", Name: "a.txt", Data: []byte("quince")}})
	w.expect(theOwner, "Heard:", "third, with [redacted]", "quince")
	w.settled()
	secret := strings.Split(telegramtest.Token, ":")[1]
	if names := w.holders(secret); names != nil || strings.Contains(w.logged(), secret) || w.count(theOwner, secret) > 0 {
		t.Errorf("the token is in %v, the log or a reply", names)
	}
	if w.count(theOwner, "second") != 1 || w.count(theOwner, "third") != 1 || !strings.Contains(w.logged(), "cannot reach Telegram") {
		t.Errorf("got %q", w.texts(theOwner))
	}
}

func TestTelegramStreamsAndStops(t *testing.T) {
	w, api := telegramWorld(t)
	w.answers(func(string, llmtest.Call) *llmtest.Response {
		return &llmtest.Response{Text: "So **far** so good ", Hang: true}
	})
	w.start()
	w.tell(theOwner, "/stop", "Nothing is running")
	w.say(theOwner, theOwner, "go on")
	w.until("there are typing and a draft", func() bool {
		return len(api.Calls("sendChatAction")) > 0 && slices.ContainsFunc(api.Calls("sendMessageDraft"), func(c tgCall) bool {
			return strings.Contains(c.Params["text"], "So <b>far</b> so")
		})
	})
	w.tell(theOwner, "/stop", "Stopped.")

	// In a group the preview is a message, which becomes the answer even after a kill.
	w.say(theOwner, theGroup, "go on")
	preview := tgMessage(w.expect(theGroup, "So"))
	w.until("typing goes on, so the preview is on disk", func() bool {
		return slices.ContainsFunc(api.Calls("sendChatAction"), func(c tgCall) bool { return c.Chat() == int64(theGroup) && c.At.After(preview.At) })
	})
	w.kill()
	w.echoes()
	w.start()
	w.settled()
	if got := api.Sent(int64(theGroup)); len(got) != 1 || got[0].ID != preview.ID || got[0].Text != "Heard: User11: go on" || len(w.shown(theOwner)) != 2 {
		t.Errorf("the group has %+v, and the owner %q", got, w.texts(theOwner))
	}
}

func TestTelegramGroupsAndTopicsHaveTheirOwnSessions(t *testing.T) {
	w, api := telegramWorld(t)
	w.answers(func(request string, call llmtest.Call) *llmtest.Response {
		return &llmtest.Response{Text: fmt.Sprintf("%s after %d", request, (len(call.Messages)-2)/2)}
	})
	w.start()
	post := func(from member, topic, replyTo int64, text string) {
		api.Say(tgPost{From: int64(from), Chat: int64(theGroup), Topic: topic, ReplyTo: replyTo, Text: text})
	}
	const mention = " @Hone_Test_Bot"
	post(theOwner, 43, 0, "not for the bot")
	post(theOwner, 43, 0, "/new@another_bot")
	post(groupMate, 43, 0, "a stranger"+mention)
	post(theOwner, 43, 0, "😀 one"+mention)
	first := tgMessage(w.expect(theGroup, "User11: 😀 one after 0"))
	post(theOwner, 0, 0, "two"+mention)
	general := tgMessage(w.expect(theGroup, "two after 0"))
	post(theOwner, 0, general.ID, "three") // its thread id is that of a chain of replies
	chained := tgMessage(w.expect(theGroup, "three after 1"))
	w.tell(theOwner, "four", "four after 0")
	w.tell(theOwner, "/new", "new conversation")
	w.tell(theOwner, fmt.Sprint("/pair admit ", theGroup), "Every member")
	w.settled()
	w.kill()
	w.start()
	post(groupMate, 43, 0, "five"+mention)
	last := tgMessage(w.expect(theGroup, "User55: five after 1"))
	w.tell(theOwner, "six", "six after 0")
	w.tell(groupMate, "and in private?", "private")
	if first.Topic != 43 || last.Topic != 43 || general.Topic+chained.Topic != 0 || len(w.chatCalls()) != 6 {
		t.Errorf("%d calls gave %+v", len(w.chatCalls()), api.Sent(int64(theGroup)))
	}
}

func TestTelegramTakesWhatPeopleSend(t *testing.T) {
	w, api := telegramWorld(t)
	w.hears("spoken words")
	w.echoes()
	w.start()
	send := func(p tgPost, want ...string) (int64, shown) {
		t.Helper()
		p.From = int64(theOwner)
		return api.Say(p), w.expect(theOwner, want...)
	}
	images := func() int {
		calls := w.chatCalls()
		messages := calls[len(calls)-1].Messages
		return len(messages[len(messages)-1].Images)
	}
	var photo bytes.Buffer
	_ = png.Encode(&photo, image.NewGray(image.Rect(0, 0, 8, 8)))
	picture := &tgFile{Kind: "photo", Data: photo.Bytes()}

	id, old := send(tgPost{Text: "thw typo"}, "Heard: thw typo")
	api.Edit(id, tgPost{From: int64(theOwner), Text: "thw typo"}) // as when a link's preview arrives
	api.Edit(id, tgPost{From: int64(theOwner), Text: "the typo"})
	if got := w.expect(theOwner).text; got != "Heard: (edited) the typo" {
		t.Errorf("the edits gave %q", got)
	}
	send(tgPost{Text: "about this", ReplyTo: tgMessage(old).ID}, "about this", "from Hone: Heard: thw typo")
	send(tgPost{Text: "this word", ReplyTo: id, Fields: map[string]any{"quote": map[string]any{"text": "typo"}}}, "from User11: typo")
	send(tgPost{Text: "/skills archive proofread", Fields: map[string]any{"forward_origin": map[string]any{"type": "hidden_user", "sender_user_name": "Sam"}}},
		"Forwarded from Sam: /skills archive proofread")
	send(tgPost{File: &tgFile{Kind: "voice", Type: "audio/ogg", Data: []byte("OggS")}}, "Heard: spoken words")
	send(tgPost{Text: "sum it", File: &tgFile{Kind: "document", Name: "../notes.txt", Data: []byte("\uFEFFplums\r\n")}}, "sum it", "notes.txt", "plums")
	if send(tgPost{Text: "what is it", File: picture}, "what is it"); images() != 1 {
		t.Errorf("the model saw %d images", images())
	}
	send(tgPost{File: &tgFile{Kind: "document", Name: "big.zip", Data: make([]byte, 20<<20+1)}}, "big.zip is too large", "20 MB")
	send(tgPost{File: &tgFile{Kind: "video"}}, "cannot read videos")
	api.Push("message", map[string]any{"message_id": "of a shape that nobody knows"})
	api.Renumber(7)
	send(tgPost{Text: "after a quiet week"}, "after a quiet week")
}

func TestTelegramAnswersABurstOrAnAlbumOnce(t *testing.T) {
	w, api := telegramWorld(t)
	w.answers(func(request string, _ llmtest.Call) *llmtest.Response { // it is still writing when the last one comes
		return &llmtest.Response{Text: "Heard: " + request, Hang: !strings.Contains(request, "three") && !strings.Contains(request, "plums")}
	})
	w.start()
	for _, text := range []string{"one", "two", "three"} {
		w.say(theOwner, theOwner, text)
	}
	for i, fruit := range []string{"apples", "plums"} {
		api.Say(tgPost{
			From: int64(theOwner), Chat: int64(theGroup), Text: []string{"@" + telegramtest.BotName + " compare", ""}[i],
			File: &tgFile{Kind: "document", Name: "list.txt", Data: []byte(fruit)}, Fields: map[string]any{"media_group_id": "9"},
		})
	}
	w.expect(theOwner, "one\ntwo\nthree")
	w.expect(theGroup, "compare", "apples", "plums")
	if w.settled(); len(api.Sent(0)) != 2 {
		t.Errorf("got %+v", api.Sent(0))
	}
}

func TestTelegramAsksSendsFilesAndEdits(t *testing.T) {
	w, api := telegramWorld(t)
	w.answers(func(request string, call llmtest.Call) *llmtest.Response {
		if strings.Contains(request, "send me") {
			return callsTool(call, "call_tool", `{"name": "send_file", "arguments": {"path": "made.txt"}}`)
		}
		return callsTool(call, "shell", `{"command": "echo '<b>' > made.txt # \u202e"}`)
	})
	w.start()
	question := w.tell(theOwner, "make a file", "echo '<b>' > made.txt # ⟨U+202E⟩")
	forged := api.Press(int64(theOwner), tgMessage(question), "/allow tool shell")
	w.press(theOwner, question, "Allow")
	w.expect(theOwner, "The tool said")
	w.until("the buttons show the choice", func() bool { return slices.Equal(w.shown(theOwner)[0].buttons, []string{"✓ Allow"}) })
	w.until("the forgery is refused", func() bool { notice, _ := api.Answered(forged); return strings.Contains(notice, "no longer works") })
	w.press(theOwner, question, "Deny")
	w.expect(theOwner, "no longer open")
	w.tell(theOwner, "send me the file made.txt", "The tool said")
	if file := tgMessage(w.expect(theOwner)).File; file == nil || file.Name != "made.txt" || string(file.Data) != "<b>\n" || strings.Contains(w.run("allow", "list"), "shell") {
		t.Errorf("got the file %+v, and the rules %s", file, w.run("allow", "list"))
	}

	invitation := tgMessage(w.tell(theOwner, "/skills new haiku", "Reply to this message", "name: haiku"))
	reply := tgPost{From: int64(theOwner), ReplyTo: invitation.ID, Text: "no front matter"}
	api.Say(reply)
	w.expect(theOwner, "⚠")
	reply.Text = "---\nname: haiku\ndescription: Writes a haiku.\n---\nThree lines."
	api.Say(reply)
	w.expect(theOwner, "Saved haiku v1")
	reply.ReplyTo = tgMessage(w.tell(theOwner, "/skills edit haiku", "Three lines.")).ID
	w.write("skills/haiku/SKILL.md", reply.Text+" By hand.\n")
	api.Say(reply)
	w.expect(theOwner, "has changed since")
	w.tell(theOwner, "/nonsense", "no command or skill /nonsense")
}

func TestTelegramReactionsRateAndTakeBack(t *testing.T) {
	w, api := telegramWorld(t)
	w.echoes()
	w.start()
	answer := tgMessage(w.tell(theOwner, "name a colour", "Heard"))
	for _, c := range []struct{ emoji, want string }{{"👍", `"helped":1`}, {"", `"unrated":1`}, {"😢", `"unrated":1`}, {"👎", `"failed":1`}} {
		api.React(int64(theOwner), answer, c.emoji)
		if w.settled(); !strings.Contains(w.run("stats", "--json"), c.want) {
			t.Errorf("after %q the stats are %s", c.emoji, w.run("stats", "--json"))
		}
	}
}

func TestTelegramKeepsThePace(t *testing.T) {
	w, api := telegramWorld(t)
	w.answers(func(string, llmtest.Call) *llmtest.Response {
		return &llmtest.Response{Text: strings.Repeat(strings.Repeat("x", 2100)+"\n\n", 9)}
	})
	w.start()
	w.say(theOwner, theOwner, "at length")
	w.say(theOwner, theGroup, "at length")
	if w.settled(); len(api.Sent(0)) != 18 || strings.Contains(fmt.Sprint(api.Breaches()), ": 429 ") {
		t.Errorf("%d parts came, with the refusals %q", len(api.Sent(0)), api.Breaches())
	}
}

func TestTelegramSetUpAndDoctorNameTheFault(t *testing.T) {
	t.Parallel()
	api := startTelegram(t)
	for _, c := range []struct{ setting, want string }{
		{"HONE_TELEGRAM_OWNER=11", "ok    telegram: @" + telegramtest.BotName},
		{"HONE_TELEGRAM_OWNER=", "run `hone pair`"},
		{"HONE_TELEGRAM_OWNER=@ada", "numeric user id"},
		{"HONE_TELEGRAM_TOKEN=1:revoked-token", "wrong or revoked"},
		{"HONE_TELEGRAM_TOKEN=half/revoked-token", "copy it whole"},
		{"HONE_TELEGRAM_API=" + api.URL + "/elsewhere", "404"},
	} {
		out, _ := newHone(t, append(api.settings(false), c.setting)...).command("doctor").CombinedOutput()
		if !strings.Contains(string(out), c.want) || strings.Contains(string(out), "revoked-token") || strings.Contains(string(out), telegramtest.Token) {
			t.Errorf("with %s, doctor said:\n%s", c.setting, out)
		}
	}
	h := newHone(t, "HONE_TELEGRAM_API="+api.URL)
	setUp := h.command("telegram")
	setUp.Stdin = strings.NewReader("1:revoked-token\n")
	if out, err := setUp.CombinedOutput(); err == nil || (&chatWorld{hone: h}).holders("revoked-token") != nil {
		t.Errorf("a wrong token was kept: %s", out)
	}
}

func TestTelegramNeverRepeatsACommandThatAKillCutShort(t *testing.T) {
	w, _ := telegramWorld(t)
	w.start()
	w.answers(func(string, llmtest.Call) *llmtest.Response { return &llmtest.Response{Text: "Hello."} })
	w.hangs.Store(true)
	waiting := func() {
		calls := len(w.model.Calls())
		w.say(theOwner, theOwner, "/skills new haiku write a haiku")
		w.until("the command runs", func() bool { return len(w.model.Calls()) > calls })
	}
	waiting()
	w.tell(theOwner, "/stop", "Stopped.")
	w.settled()
	waiting()
	w.say(theOwner, theOwner, "hello") // it must not overtake the command
	w.until("the message is taken", w.drained)
	w.kill()
	w.start()
	w.expect(theOwner, "restarted in the middle of “/skills new haiku write a haiku”")
	w.expect(theOwner, "Hello.")
}

// T1.
func TestTelegramReminderComesToItsTopicAfterARestart(t *testing.T) {
	w, api := telegramWorld(t)
	w.start()
	api.Say(tgPost{From: int64(theOwner), Chat: int64(theGroup), Topic: 43, Text: "@" + telegramtest.BotName + " remind me in 3 seconds to stretch"})
	w.expect(theGroup, "/schedules delete 1")
	w.kill()
	w.start()
	if reminder := tgMessage(w.expect(theGroup, "Reminder: stretch")); reminder.Topic != 43 || len(w.model.Calls()) > 0 {
		t.Errorf("got %+v", reminder)
	}
}

func TestTelegramAsksOnlyTheQuestionThatIsOpen(t *testing.T) {
	w, _ := telegramWorld(t)
	w.answers(func(_ string, call llmtest.Call) *llmtest.Response {
		return callsTool(call, "shell", `{"command": "touch it"}`)
	})
	w.start()
	held := w.hold()
	w.say(theOwner, theOwner, "run a command")
	<-held
	w.kill()
	w.start()
	w.press(theOwner, w.expect(theOwner, "May I?"), "Deny")
	if w.expect(theOwner, "denied by the owner"); w.count(theOwner, "May I?") != 1 {
		t.Errorf("got %q", w.texts(theOwner))
	}
}
