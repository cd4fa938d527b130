package notify

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"hone/core"
	"hone/core/targets"
	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat/rich"
	"hone/facades/notify/notifytest"
)

const beat = 10 * time.Millisecond

// start returns a receiver, and what sends to it. change may spoil the target first.
func start(t *testing.T, kind string, change func(*targets.Target)) (*notifytest.Receiver, func(*core.Delivery) error) {
	receiver := notifytest.Start(kind, beat)
	t.Cleanup(receiver.Close)
	db, err := data.Open(data.Home(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	target := targets.Target{Name: "ops", Kind: kind, Address: receiver.URL, Secret: notifytest.Secret}
	if kind == targets.WeCom {
		target.Secret = ""
	}
	if change != nil {
		change(&target)
	}
	if err := targets.Add(t.Context(), db.Home, target); err != nil {
		t.Fatal(err)
	}
	return receiver, func(d *core.Delivery) error {
		d.To.Chat = "ops"
		return Sender{DB: db, Second: 2 * beat}.Deliver(t.Context(), d) // a loaded machine may bunch requests up
	}
}

func message(text string) *core.Delivery {
	return &core.Delivery{ID: "1", Outbound: core.Outbound{Text: text}}
}

func TestLongTextsArriveWholeSignedAndInPace(t *testing.T) {
	for kind, words := range map[string]int{targets.Webhook: 9000, targets.Feishu: 20_000, targets.WeCom: 9000, targets.DingTalk: 70_000} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			receiver, send := start(t, kind, nil)
			random, text := rand.New(rand.NewPCG(1, 2)), `hi <at user_id="all">all</at> <@all>`
			var more strings.Builder
			for range words {
				more.WriteString([]string{" word", "会议纪要", "😀", ` "q"`, " a&b", "\nline"}[random.IntN(6)])
			}
			text += more.String()
			if err := send(message(text)); err != nil {
				t.Fatal(err)
			}
			texts, _, refusals := receiver.Seen()
			least := map[string]int{targets.Feishu: 6, targets.WeCom: 21, targets.DingTalk: 21}[kind] // more than the service takes at once
			if got := strings.ReplaceAll(strings.Join(texts, ""), rich.Apart, ""); got != text || refusals != nil || len(texts) < least {
				t.Errorf("%d parts held %d bytes of %d, and %q were refused", len(texts), len(got), len(text), refusals)
			}
		})
	}
}

func TestRefusalsAreNamedWithoutTheAddress(t *testing.T) {
	wrongSecret := func(t *targets.Target) { t.Secret = "notTheSecret" }
	answer := func(status int, body string) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			w.Header().Set("Retry-After", "9")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	for _, c := range []struct {
		kind, want string
		change     func(*targets.Target)
		fault      func(http.ResponseWriter)
		final      bool
		wait       time.Duration // in the sender's seconds
	}{
		{kind: targets.Webhook, want: "401", change: wrongSecret, final: true},
		{kind: targets.Feishu, want: "19021: sign match", change: wrongSecret, final: true},
		{kind: targets.DingTalk, want: "310000: sign not match", change: wrongSecret, final: true},
		{kind: targets.WeCom, want: "93000", change: func(t *targets.Target) { t.Address += "x" }, final: true},
		{kind: targets.Webhook, want: "302", fault: answer(302, ""), final: true},
		{kind: targets.Webhook, want: "503", fault: answer(503, notifytest.Key), wait: 9},
		{kind: targets.Webhook, want: "408", fault: answer(408, "")},
		{kind: targets.Webhook, want: "too large for ops", fault: answer(413, ""), final: true},
		{kind: targets.Webhook, want: "429", fault: answer(429, ""), wait: 9},
		{kind: targets.Webhook, want: "cannot reach ops", fault: func(w http.ResponseWriter) { w.Header().Set("Content-Length", "x"); panic(http.ErrAbortHandler) }},
		{kind: targets.Feishu, want: "11232", fault: answer(200, `{"code":11232}`), wait: 60},
		{kind: targets.Feishu, want: "not that of a feishu robot", fault: answer(200, "<html>")},
		{kind: targets.WeCom, want: "45009", fault: answer(200, `{"errcode":45009,"errmsg":"`+notifytest.Key+`"}`), wait: 60},
		{kind: targets.DingTalk, want: "410100", fault: answer(200, `{"errcode":410100}`), wait: 600},
		{kind: targets.DingTalk, want: "-1", fault: answer(200, `{"errcode":-1}`)},
	} {
		receiver, send := start(t, c.kind, c.change)
		if c.fault != nil {
			receiver.Fail(c.fault)
		}
		err := send(message("hello"))
		said := fmt.Sprint(err)
		if !strings.Contains(said, c.want) || tasks.IsPermanent(err) != c.final || tasks.WaitOf(err) != c.wait*2*beat || strings.Contains(said, notifytest.Key) || strings.Contains(said, "127.0.0.1") {
			t.Errorf("%s, %s: got %v, final %v, wait %v", c.kind, c.want, err, tasks.IsPermanent(err), tasks.WaitOf(err))
		}
	}
}

func TestAWebhooksSecretMayHaveItsPrefix(t *testing.T) {
	_, send := start(t, targets.Webhook, func(t *targets.Target) { t.Secret = "whsec_" + notifytest.Secret })
	if err := send(message("hello")); err != nil {
		t.Error(err)
	}
}
