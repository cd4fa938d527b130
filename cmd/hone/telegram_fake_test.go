package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hone/facades/telegram/telegramtest"
)

type (
	tgPost = telegramtest.Post
	tgCall = telegramtest.Call
	tgFile = telegramtest.File
)

// fakeTelegram is the strict Bot API. A test fails if Hone breaks one of its rules.
type fakeTelegram struct {
	*telegramtest.Server
	t *testing.T
}

func startTelegram(t *testing.T) fakeTelegram {
	api, err := telegramtest.Start(testBeat)
	must(t, err)
	t.Cleanup(func() {
		api.Close()
		for _, breach := range api.Breaches() {
			// A restart forgets the pace, which has a test of its own. A preview may already be the whole answer.
			if !strings.Contains(breach, ": 429 ") && !strings.Contains(breach, "editMessageText: 400 Bad Request: message is not modified") {
				t.Error("Telegram refused", breach)
			}
		}
	})
	api.Say(tgPost{From: int64(theOwner)}) // the chat exists, though nothing is said in it
	return fakeTelegram{api, t}
}

func (f fakeTelegram) settings(withOwner bool) []string {
	env := []string{"HONE_TELEGRAM_API=" + f.URL, "HONE_TELEGRAM_TOKEN=" + telegramtest.Token}
	if withOwner {
		env = append(env, fmt.Sprint("HONE_TELEGRAM_OWNER=", theOwner))
	}
	return env
}

func (f fakeTelegram) say(from, in member, text string) {
	if in == theGroup && text[0] != '/' {
		text = "@" + telegramtest.BotName + " " + text
	}
	f.Say(tgPost{From: int64(from), Chat: int64(in), Text: text})
}

func tgMessage(m shown) telegramtest.Message { return m.native.(telegramtest.Message) }

func (f fakeTelegram) press(from member, under shown, label string) {
	f.t.Helper()
	f.Press(int64(from), tgMessage(under), tgMessage(under).Buttons[under.button(f.t, label)].Data)
}

func (f fakeTelegram) shown(in member) (all []shown) {
	for _, m := range f.Sent(int64(in)) {
		s := shown{text: m.Text, native: m}
		if m.File != nil {
			s.fileName, s.file = m.File.Name, string(m.File.Data)
		}
		for _, b := range m.Buttons {
			s.buttons = append(s.buttons, b.Text)
		}
		if all = append(all, s); m.Previews {
			f.t.Errorf("Telegram would fetch the links of %q", m.Text)
		}
	}
	return all
}

func (f fakeTelegram) refuseMarkup() {
	f.Intercept(func(c tgCall) *telegramtest.Fault {
		if c.Method == "sendMessage" && c.Params["parse_mode"] != "" {
			return &telegramtest.Fault{Status: http.StatusBadRequest, Description: "Bad Request: can't parse entities"}
		}
		return nil
	})
}

func (f fakeTelegram) hold() <-chan struct{} {
	held := make(chan struct{})
	var taken atomic.Bool
	f.Intercept(func(c tgCall) *telegramtest.Fault {
		if c.Method != "sendMessage" || taken.Swap(true) {
			return nil
		}
		close(held)
		<-f.t.Context().Done()
		return &telegramtest.Fault{Status: telegramtest.Dropped}
	})
	return held
}

func (f fakeTelegram) throttle(refusals int) (time.Duration, func() []time.Time) {
	var refused atomic.Int32
	f.Intercept(func(c tgCall) *telegramtest.Fault {
		if c.Method == "sendMessage" && int(refused.Add(1)) <= refusals {
			return telegramtest.Flood(7)
		}
		return nil
	})
	return 7 * testBeat, func() (at []time.Time) {
		for _, c := range f.Calls("sendMessage") {
			at = append(at, c.At)
		}
		return at
	}
}

func (f fakeTelegram) disconnect() (restore func()) {
	f.Intercept(func(tgCall) *telegramtest.Fault { return &telegramtest.Fault{Status: telegramtest.Dropped} })
	f.Say(tgPost{From: int64(theOwner)}) // ends the poll that is open
	return func() { f.Intercept(func(tgCall) *telegramtest.Fault { return nil }) }
}

func (f fakeTelegram) attach(from member, text, name, content string) {
	f.Say(tgPost{From: int64(from), Text: text, File: &tgFile{Kind: "document", Name: name, Data: []byte(content)}})
}

func (fakeTelegram) id(of member) string { return fmt.Sprint(of) }

func (fakeTelegram) hasGroups() bool { return true }

func (f fakeTelegram) drained() bool { return f.Unconfirmed() == 0 }

func telegramWorld(t *testing.T) (*chatWorld, fakeTelegram) {
	t.Parallel()
	api := startTelegram(t)
	return newChatWorld(t, api, true), api
}
