package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hone/data"
	"hone/facades/whatsapp/whatsapptest"
	"hone/llm/llmtest"
)

type (
	waPost   = whatsapptest.Post
	waFile   = whatsapptest.File
	waObject = map[string]any
)

const waVerifyToken = "a-verify-token-of-mine"

// fakeWhatsApp is the strict Cloud API. A test fails if Hone breaks one of its rules.
type fakeWhatsApp struct {
	*whatsapptest.Server
	t      *testing.T
	socket string
}

func startWhatsApp(t *testing.T) fakeWhatsApp {
	folder, err := os.MkdirTemp("", "hook") // a socket's path must be short
	must(t, err)
	f := fakeWhatsApp{t: t, socket: filepath.Join(folder, "socket")}
	f.Server = whatsapptest.Start(testBeat, f.socket)
	t.Cleanup(func() {
		f.Close()
		_ = os.RemoveAll(folder)
		for _, breach := range f.Breaches() {
			t.Error("WhatsApp refused", breach)
		}
	})
	return f
}

func (f fakeWhatsApp) settings(withOwner bool) []string {
	env := []string{
		"HONE_WHATSAPP_API=" + f.URL, "HONE_WHATSAPP_LISTEN=" + f.socket, "HONE_WHATSAPP_TOKEN=" + whatsapptest.Token,
		"HONE_WHATSAPP_NUMBER_ID=" + whatsapptest.NumberID, "HONE_WHATSAPP_APP_SECRET=" + whatsapptest.AppSecret, "HONE_WHATSAPP_VERIFY_TOKEN=" + waVerifyToken,
	}
	if withOwner {
		env = append(env, "HONE_WHATSAPP_OWNER="+f.id(theOwner))
	}
	return env
}

func (fakeWhatsApp) id(of member) string { return fmt.Sprint("155501", of) }

func (fakeWhatsApp) hasGroups() bool { return false }

func (f fakeWhatsApp) drained() bool { return f.Drained() }

// refuseMarkup does nothing: WhatsApp has no markup that it refuses.
func (fakeWhatsApp) refuseMarkup() {}

func (f fakeWhatsApp) say(from, _ member, text string) { f.Say(waPost{From: f.id(from), Text: text}) }

func (f fakeWhatsApp) attach(from member, text, name, content string) {
	f.Say(waPost{From: f.id(from), Type: "document", Content: waObject{"caption": text, "filename": name}, File: &waFile{Type: "text/plain", Data: []byte(content)}})
}

func waMessage(m shown) whatsapptest.Message { return m.native.(whatsapptest.Message) }

// press looks for the button under a message or after it, where a long one has them.
func (f fakeWhatsApp) press(from member, under shown, label string) {
	f.t.Helper()
	err := eventually(func() bool {
		return slices.ContainsFunc(f.Sent(waMessage(under).To), func(m whatsapptest.Message) bool {
			i := slices.IndexFunc(m.Buttons, func(b whatsapptest.Button) bool { return b.Title == label })
			if i < 0 || m.ID < waMessage(under).ID {
				return false
			}
			pressed := waObject{"type": "button_reply", "button_reply": waObject{"id": m.Buttons[i].ID, "title": label}}
			f.Say(waPost{From: f.id(from), Type: "interactive", Content: pressed, Context: waObject{"id": m.ID}})
			return true
		})
	})
	if err != nil {
		f.t.Fatalf("%q has no button %q", under.text, label)
	}
}

func (f fakeWhatsApp) shown(in member) (all []shown) {
	for _, m := range f.Sent(f.id(in)) {
		s := shown{text: m.Text, native: m}
		if m.File != nil {
			s.fileName, s.file = m.File.Name, string(m.File.Data)
		}
		for _, b := range m.Buttons {
			s.buttons = append(s.buttons, b.Title)
		}
		all = append(all, s)
	}
	return all
}

// onMessage sees each message of Hone's first, and may give an error code.
func (f fakeWhatsApp) onMessage(see func(*http.Request) int) {
	f.Intercept(func(body string, r *http.Request) int {
		if strings.Contains(body, `"recipient_type"`) {
			return see(r)
		}
		return 0
	})
}

func (f fakeWhatsApp) hold() <-chan struct{} {
	held := make(chan struct{})
	var taken atomic.Bool
	f.onMessage(func(r *http.Request) int {
		if taken.Swap(true) {
			return 0
		}
		close(held)
		<-r.Context().Done()
		return 1
	})
	return held
}

func (f fakeWhatsApp) throttle(refusals int) (time.Duration, func() []time.Time) {
	var mu sync.Mutex
	var at []time.Time
	f.onMessage(func(*http.Request) int {
		mu.Lock()
		defer mu.Unlock()
		at = append(at, time.Now())
		return map[bool]int{true: 131056}[len(at) <= refusals]
	})
	return 6 * testBeat, func() []time.Time {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(at)
	}
}

func (f fakeWhatsApp) disconnect() (restore func()) {
	f.Cut(true)
	return func() { f.Cut(false) }
}

func whatsAppWorld(t *testing.T) (*chatWorld, fakeWhatsApp) {
	t.Parallel()
	api := startWhatsApp(t)
	w := newChatWorld(t, api, true)
	w.echoes()
	return w, api
}

func waHeld(w *chatWorld) {
	w.t.Helper()
	w.until("a message is held", func() bool { return strings.Contains(w.run("tasks", "list", "--json"), "held until they write again") })
}

// alter runs a statement on the server's database, and has it look at its queue.
func alter(w *chatWorld, statement string, args ...any) {
	db, err := data.Open(data.Home(w.home))
	if err == nil {
		defer func() { _ = db.Close() }()
		err = db.Write(func(s data.Store) error { s.Ring(); return s.Exec(statement, args...) })
	}
	must(w.t, err)
}

func TestWhatsAppScenarios(t *testing.T) {
	t.Parallel()
	runMessengerScenarios(t, func(t *testing.T) fakeMessenger { return startWhatsApp(t) })
}

func TestWhatsAppIsSetUp(t *testing.T) {
	t.Parallel()
	api := startWhatsApp(t)
	w := newChatWorld(t, api, false)
	w.env = slices.DeleteFunc(w.env, func(v string) bool { return slices.Contains(api.settings(false)[2:], v) })
	for want, given := range map[string][3]string{
		"has expired":           {"EAAexpired", whatsapptest.NumberID, whatsapptest.AppSecret},
		"not the number itself": {whatsapptest.Token, "15550100", whatsapptest.AppSecret},
		"the app's secret":      {whatsapptest.Token, whatsapptest.NumberID, "another-secret"},
	} {
		if out, err := w.setUp("whatsapp", given[0], given[1], given[2], waVerifyToken); err == nil || !strings.Contains(out, want) || w.holders(given[0]) != nil {
			t.Errorf("%q gave %q", given, out)
		}
	}
	out, err := w.setUp("whatsapp", whatsapptest.Token, whatsapptest.NumberID, whatsapptest.AppSecret, waVerifyToken)
	_, code, linked := strings.Cut(out, "https://wa.me/15550100?text=")
	if err != nil || !linked {
		t.Fatalf("set-up printed %q: %v", out, err)
	}
	w.start()
	api.Say(waPost{From: "US.1349", Text: strings.Fields(code)[0]}) // somebody who shows no phone number
	w.until("they are paired", func() bool {
		sent := api.Sent("US.1349")
		return len(sent) > 0 && strings.Contains(sent[0].Text, "paired as my owner")
	})
	for _, secret := range []string{whatsapptest.Token, whatsapptest.AppSecret, waVerifyToken} {
		if names := w.holders(secret); !slices.Equal(names, []string{"secrets.yaml"}) || strings.Contains(w.logged(), secret) {
			t.Errorf("%s is in %v, or in the log", secret, names)
		}
	}
}

func TestWhatsAppWebhookTakesOnlyWhatMetaSigned(t *testing.T) {
	w, api := whatsAppWorld(t)
	w.start()
	w.tell(theOwner, "one", "Heard: one")
	body := fmt.Appendf(nil, `{"entry": [{"changes": [{"field": "messages", "value": {"metadata": {"phone_number_id": %q},
		"messages": [{"id": "wamid.in9", "from": %q, "type": "text", "text": {"body": "two"}}]}}]}]}`, whatsapptest.NumberID, api.id(theOwner))
	large := bytes.Repeat([]byte(" "), 3<<20+1)
	const challenge = "?hub.mode=subscribe&hub.challenge=1158&hub.verify_token="
	for _, c := range []struct {
		method, query, signature string
		body                     []byte
		status                   int
	}{
		{"GET", challenge + waVerifyToken, "", nil, 200}, {"GET", challenge + "wrong", "", nil, 403}, {"GET", challenge, "", nil, 403},
		{"GET", "/ui/login", "", nil, 403}, {"POST", "", "", body, 403}, {"POST", "", "sha256=" + whatsapptest.Sign(body[1:]), body, 403},
		{"POST", "", "sha256=" + whatsapptest.Sign(large), large, 413}, {"POST", "", "sha256=" + whatsapptest.Sign([]byte("{")), []byte("{"), 200},
	} {
		if status, answer := api.Call(c.method, c.query, c.signature, c.body); status != c.status || (answer == "1158") != (c.method == "GET" && status == 200) {
			t.Errorf("%s %s of %d bytes: %d %s", c.method, c.query, len(c.body), status, answer)
		}
	}
	api.Say(waPost{From: api.id(theOwner), Text: "to another number", Number: "2000"})
	api.Repeat()
	if w.settled(); len(w.shown(theOwner)) != 1 {
		t.Errorf("got %q", w.texts(theOwner))
	}
	api.Call("POST", "", "sha256="+whatsapptest.Sign(body), body)
	w.expect(theOwner, "Heard: two")
}

func TestWhatsAppWebhookRefusesWhatItCannotStore(t *testing.T) {
	w, _ := whatsAppWorld(t)
	w.start()
	alter(w, `CREATE TRIGGER broken BEFORE INSERT ON seen BEGIN SELECT raise(ABORT, 'no room'); END`)
	w.say(theOwner, theOwner, "one")
	w.until("it fails", func() bool { return strings.Contains(w.logged(), "will come again") })
	alter(w, `DROP TRIGGER broken`)
	w.expect(theOwner, "Heard: one")
}

func TestWhatsAppHoldsMessagesOutsideTheWindow(t *testing.T) {
	w, api := whatsAppWorld(t)
	w.env = append(w.env, "HONE_WHATSAPP_TEMPLATE="+whatsapptest.Template+":en_GB")
	api.Say(waPost{From: api.id(theOwner), Text: "one", Ago: 25 * time.Hour})
	w.start()
	waHeld(w)
	soon := time.Now().Add(time.Hour).UnixMilli()
	alter(w, `UPDATE tasks SET due = 0, expires = ? WHERE kind = 'send whatsapp'`, soon)
	w.until("it gets another week", func() bool {
		db, err := data.OpenToRead(data.Home(w.home))
		if err != nil {
			return false
		}
		defer func() { _ = db.Close() }()
		later, _ := data.One[bool](db.Store, `SELECT expires > ? FROM tasks WHERE kind = 'send whatsapp'`, soon)
		return later
	})
	w.kill()
	w.start()
	api.Repeat() // which opens nothing
	api.Say(waPost{From: api.id(theOwner), Text: "two", Ago: 24 * time.Hour})
	w.until("both are answered", func() bool { return strings.Contains(w.logged(), "turn=2") && w.drained() })
	if got := w.texts(theOwner); !slices.Equal(got, []string{whatsapptest.Template}) {
		t.Fatalf("outside the window came %q", got)
	}
	api.Say(waPost{From: api.id(theOwner), Type: "button", Content: waObject{"text": "Show me"}})
	w.settled()
	if got := w.texts(theOwner)[1:]; !slices.Equal(got, []string{"Heard: one", "Heard: two"}) {
		t.Errorf("then came %q", got)
	}
	api.Say(waPost{From: api.id(outsider), Text: "hello", Ago: 25 * time.Hour})
	w.until("the notice is given up", func() bool { return strings.Contains(w.logged(), "they are not paired") })
	if got := w.texts(outsider); got != nil {
		t.Errorf("a stranger got %q, which may be charged for", got)
	}
}

func TestWhatsAppSendsAgainWhatFailsAfterItWasAccepted(t *testing.T) {
	w, api := whatsAppWorld(t)
	long := strings.Repeat("alpha ", 600) + "\n\n" + strings.Repeat("beta ", 600)
	w.answers(func(request string, _ llmtest.Call) *llmtest.Response {
		if request == "one" {
			api.Shut(api.id(theOwner)) // though by Hone's clock it is open
			return &llmtest.Response{Text: "Heard: one"}
		}
		return &llmtest.Response{Text: map[string]string{"two": "Heard: two", "long": long}[request]}
	})
	w.start()
	w.say(theOwner, theOwner, "one")
	waHeld(w)
	w.say(theOwner, theOwner, "two")
	w.expect(theOwner, "Heard: one")
	w.expect(theOwner, "Heard: two")

	api.FailNext(130429)
	w.say(theOwner, theOwner, "long")
	w.until("both parts arrive", func() bool { return w.count(theOwner, "alpha") > 0 && w.count(theOwner, "beta") > 0 })
	api.Repeat()
	if w.settled(); len(w.shown(theOwner)) != 4 {
		t.Errorf("%d messages came", len(w.shown(theOwner)))
	}
	api.FailNext(131026)
	w.say(theOwner, theOwner, "two")
	w.until("a failure for good is logged", func() bool { return strings.Contains(w.logged(), "131026") })
}

func TestWhatsAppCopiesAreErasedWithTheirConversation(t *testing.T) {
	w, api := whatsAppWorld(t)
	api.WithholdStatuses()
	w.start()
	w.tell(theGuest, strings.TrimSpace(w.run("pair", "guest")), "paired as a guest")
	w.answers(func(string, llmtest.Call) *llmtest.Response { return &llmtest.Response{Text: "Marzipan"} })
	w.tell(theGuest, "my dog is called Marzipan", "Marzipan")
	w.echoes()
	w.tell(theOwner, "I always book a window", "Heard")
	w.tell(theOwner, "the quince is ripe", "Heard")
	if w.settled(); w.holders("Heard: the quince") == nil {
		t.Fatal("nothing holds the answer, so its absence proves nothing")
	}
	w.tell(theGuest, "/memory forget --yes Marzipan", "Forgot")
	w.settled()

	w.run("memory", "forget", "--yes", "window") // a word of the adapter's own keys
	w.run("targets", "add", "phone", "chat", "whatsapp:"+api.id(theOwner))
	w.run("targets", "test", "phone")
	w.expect(theOwner, "a test from Hone")

	alter(w, `UPDATE kept SET value = json_set(value, '$.opened', '2001-01-01T00:00:00Z') WHERE key GLOB 'window *'`)
	api.Say(waPost{From: api.id(theOwner), Text: "and so is the medlar", Ago: 25 * time.Hour})
	waHeld(w)
	w.run("sessions", "delete", "--yes", "whatsapp:"+api.id(theOwner))
	for _, word := range []string{"Marzipan", "quince", "medlar"} {
		if names := w.holders(word); names != nil {
			t.Errorf("%s is in %v", word, names)
		}
	}
}

func TestWhatsAppTakesWhatPeopleSend(t *testing.T) {
	w, api := whatsAppWorld(t)
	w.hears("buy oat milk")
	w.start()
	send := func(p waPost, want ...string) shown {
		t.Helper()
		p.From = api.id(theOwner)
		api.Say(p)
		return w.expect(theOwner, want...)
	}
	answer := waMessage(send(waPost{Text: "tea"}, "Heard: tea"))
	for _, c := range []struct{ emoji, want string }{{"👍", `"helped":1`}, {"", `"unrated":1`}} {
		api.Say(waPost{From: api.id(theOwner), Type: "reaction", Content: waObject{"message_id": answer.ID, "emoji": c.emoji}})
		if w.settled(); !strings.Contains(w.run("stats", "--json"), c.want) {
			t.Errorf("after %q the stats are %s", c.emoji, w.run("stats", "--json"))
		}
	}
	send(waPost{Type: "audio", Content: waObject{"voice": true}, File: &waFile{Type: "audio/ogg; codecs=opus", Data: []byte("OggS\x00voice")}}, "Heard: buy oat milk")
	send(waPost{Text: "/pair guest", Context: waObject{"forwarded": true}}, "Forwarded from someone", "/pair guest")
	send(waPost{Type: "location", Content: waObject{"latitude": 41.15, "longitude": -8.61, "name": "Porto"}}, "41.15000", "Porto")
	send(waPost{Type: "sticker"}, "cannot read stickers")
	send(waPost{Text: "/good", Context: waObject{"id": answer.ID}}, "turn 1")

	w.answers(func(string, llmtest.Call) *llmtest.Response { return &llmtest.Response{Hang: true} })
	slow := api.Say(waPost{From: api.id(theOwner), Text: "think"})
	w.until("it shows typing", func() bool { return slices.Contains(api.Read(), slow) })
	send(waPost{Text: "/stop"})
}

func TestWhatsAppSendsTheFilesThatItCan(t *testing.T) {
	w, _ := whatsAppWorld(t)
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)))
	w.write("workspace/chart.png", picture.String())
	w.write("workspace/all.zip", "PK\x03\x04\xff")
	w.answers(func(request string, call llmtest.Call) *llmtest.Response {
		return callsTool(call, "call_tool", `{"name": "send_file", "arguments": {"path": "`+request[strings.LastIndex(request, " ")+1:]+`"}}`)
	})
	w.start()
	w.tell(theOwner, "send me all.zip", "could not send all.zip", "PDF")
	w.say(theOwner, theOwner, "send me chart.png")
	w.until("the image arrives", func() bool {
		return slices.ContainsFunc(w.shown(theOwner), func(m shown) bool { return waMessage(m).Type == "image" && m.file == picture.String() })
	})
}
