package email

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hone/core"
	"hone/core/tasks"
	"hone/core/tools/web"
	"hone/data"
	"hone/facades/chat"
	"hone/facades/chat/rich"
	"hone/facades/email/emailtest"
)

// office is a mailbox at a provider, with an owner, and all that it has handed over.
type office struct {
	*Mailbox
	*emailtest.Provider
	t       *testing.T
	log     string
	failing atomic.Int32 // how many more times nothing can be stored

	mu    sync.Mutex
	taken []chat.Incoming
}

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func newOffice(t *testing.T, options emailtest.Options) *office {
	t.Parallel()
	db, err := data.Open(data.Home(t.TempDir()))
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	o := &office{Provider: emailtest.Start(t, options), t: t, log: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(o.log)
	must(t, err)
	t.Cleanup(func() { _ = log.Close() })
	o.Mailbox = &Mailbox{
		Address: emailtest.Address, Password: emailtest.Password, IMAP: o.Provider.IMAP, SMTP: o.Provider.SMTP, AuthServID: emailtest.AuthServID,
		Agent: core.New(core.Options{DB: db, Now: time.Now}), Markdown: web.Markdown, Log: slog.New(slog.NewTextHandler(log, nil)), Second: 200 * time.Millisecond,
	}
	must(t, o.Agent.ConfigureOwner(data.Account{Channel: Name, ID: owner, Chat: owner}))
	return o
}

func (o *office) listen() {
	var running sync.WaitGroup
	o.t.Cleanup(running.Wait)
	running.Go(func() {
		o.Listen(o.t.Context(), func(in chat.Incoming) error {
			if o.failing.Load() > 0 {
				return errors.New("the disk is full")
			}
			o.mu.Lock()
			defer o.mu.Unlock()
			o.taken = append(o.taken, in)
			return nil
		})
	})
	o.until(o.Drained)
}

// until gives up before an IDLE is renewed, so mail must have been announced.
func (o *office) until(done func() bool) {
	o.t.Helper()
	for deadline := time.Now().Add(50 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			o.t.Fatalf("it never happened:\n%s", o.logged())
		}
	}
}

func (o *office) logged() string {
	text, _ := os.ReadFile(o.log)
	return string(text)
}

func (o *office) expect(texts ...string) []chat.Incoming {
	o.t.Helper()
	o.until(o.Drained)
	o.mu.Lock()
	defer o.mu.Unlock()
	if !slices.EqualFunc(o.taken, texts, func(in chat.Incoming, text string) bool { return in.Text == text }) {
		o.t.Fatalf("got %+v, not %q\n%s", o.taken, texts, o.logged())
	}
	return slices.Clone(o.taken)
}

func note(word string) string { return emailtest.Header(owner, word+"@home.test") + "\n" + word }

func TestOldAndIgnoredMailIsLeftAsItWas(t *testing.T) {
	o := newOffice(t, emailtest.Options{})
	o.Deliver(note("old"))
	_, err := o.Check(t.Context())
	must(t, err)
	o.Deliver(note("early")) // after set-up, before the server runs
	o.listen()
	o.Deliver(letterHead + "\nforged")
	o.Deliver("Auto-Submitted: auto-replied\n" + note("away"))
	o.DeliverAt(time.Now().Add(-3*time.Hour), note("unarchived"))
	o.Deliver("References: <another@thread.test>\n" + note("early"))
	o.Deliver(note("new"))
	o.expect("early", "new")
	if _, tried := o.Submitted(); o.Unread() != 5 || len(tried) > 0 || o.queued() != "" {
		t.Errorf("%d are unread, %d went out, and %q waits", o.Unread(), len(tried), o.queued())
	}
	for _, cause := range []string{"gave it no Authentication-Results", "by its Auto-Submitted", "it is old", "come before"} {
		if !strings.Contains(o.logged(), cause) {
			t.Errorf("the log lacks %q:\n%s", cause, o.logged())
		}
	}
}

func (o *office) queued() string {
	payloads, err := data.Column[string](o.Agent.DB.Store, `SELECT payload FROM tasks`)
	must(o.t, err)
	return strings.Join(payloads, "\n")
}

func TestMailIsMarkedOnlyOnceItIsStored(t *testing.T) {
	o := newOffice(t, emailtest.Options{})
	o.listen()
	o.failing.Store(1)
	o.Deliver(note("one"))
	o.until(func() bool { return strings.Contains(o.logged(), "the disk is full") })
	if o.Unread() != 1 {
		t.Error("it was marked")
	}
	o.failing.Store(0)
	if o.expect("one"); o.Unread() != 0 {
		t.Error("it was not marked")
	}
}

func TestARenumberedMailboxLosesAndRepeatsNothing(t *testing.T) {
	o := newOffice(t, emailtest.Options{})
	before := time.Now().Add(-time.Minute)
	o.DeliverAt(before, note("old"))
	o.listen()
	o.Deliver(emailtest.Header(owner, "one@home.test") + mixed + "\none\n--b\nContent-Type: text/plain; name=a.txt\n\nA\n--b\nContent-Type: text/plain; name=b.txt\n\nB\n--b--")
	files := o.expect("one")[0].Files
	for i, want := range []string{"A", "B"} {
		if got, err := o.Download(t.Context(), files[i].ID); string(got) != want {
			t.Errorf("got %q, %v", got, err)
		}
	}
	restore := o.Disconnect()
	o.Renumber()
	o.Deliver(note("two"))
	o.Deliver(note("one"))
	o.DeliverAt(before, note("old"))
	restore()
	o.expect("one", "two")
	if got, err := o.Download(t.Context(), files[0].ID); !errors.Is(err, errGone) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAServerWithoutIdleIsAskedAndAMailThatItWithholdsIsPassed(t *testing.T) {
	var withholding atomic.Bool
	o := newOffice(t, emailtest.Options{Alter: func(line string) string {
		if strings.HasPrefix(line, "* 1 FETCH") {
			withholding.Store(true)
		} else if tag, _, done := strings.Cut(line, " OK UID FETCH"); done && withholding.Swap(false) {
			return tag + " NO Some messages could not be fetched"
		}
		return strings.Replace(line, " IDLE", "", 1)
	}})
	o.Second = time.Millisecond
	o.listen()
	o.Deliver(note("damaged"))
	o.Deliver(note("sound"))
	if o.expect("sound"); strings.Contains(o.Said(), "IDLE") || strings.Count(o.Said(), " LOGIN ") != maxRefusals {
		t.Errorf("Hone said %s", o.Said())
	}
}

func TestRepliesJoinTheirThreadAndGoToTheSenderAlone(t *testing.T) {
	o := newOffice(t, emailtest.Options{})
	o.listen()
	send := func(to core.Address) (string, emailtest.Mail) {
		id, err := o.Send(t.Context(), to, chat.Post{Text: rich.Plain("Fine\n.\n" + strings.Repeat("é", 2000))})
		must(t, err)
		sent, _ := o.Submitted()
		return id, sent[len(sent)-1]
	}
	o.Deliver("Reply-To: a@x.test\nCc: b@x.test\nSubject: =?utf-8?Q?Caf=C3=A9=0D=0ABcc:_c@x.test?=\n" + note("one"))
	o.Deliver(note("two"))
	first := "Café Bcc: c@x.test\n\none"
	at := o.expect(first, "two")[0].At
	id, reply := send(at)
	subject, _ := reply.Subject()
	got := fmt.Sprint(reply.To, reply.Has("Cc") || reply.Has("Bcc"), []string{subject, reply.Get("In-Reply-To"), reply.Get("References"), reply.Get("Auto-Submitted")})
	if got != "[owner@home.test] false [Re: Café Bcc: c@x.test <one@home.test> <one@home.test> auto-replied]" || reply.Text != "Fine\n.\n"+strings.Repeat("é", 2000) {
		t.Errorf("got %s with %.40q", got, reply.Text)
	}
	unasked := core.Address{Channel: Name, Chat: owner}
	otherID, notice := send(unasked)
	o.Deliver("In-Reply-To: <" + id + ">\n" + note("three"))
	o.Deliver("References: <one@home.test> <rewritten@provider.test>\n" + note("four"))
	o.Deliver("References: <" + otherID + ">\n" + note("five"))
	taken := o.expect(first, "two", "three", "four", "five")
	if taken[1].At == at || taken[2].At != at || taken[3].At != at || taken[4].At != unasked || notice.Get("Auto-Submitted") != "auto-generated" {
		t.Errorf("got %+v", taken)
	}
}

func TestOnlyA5xxForTheMailIsFinal(t *testing.T) {
	o := newOffice(t, emailtest.Options{})
	for _, c := range []struct {
		code     int
		password string
		final    bool
	}{{451, o.Password, false}, {552, o.Password, true}, {535, "changed", false}} {
		o.Password = c.password
		o.Judge(func(emailtest.Mail) error { return emailtest.Refusal(c.code) })
		err := o.Upload(t.Context(), core.Address{Channel: Name, Chat: owner}, "é.txt", strings.NewReader("x"))
		if !strings.Contains(fmt.Sprint(err), fmt.Sprint(c.code, " ")) || tasks.IsPermanent(err) != c.final {
			t.Errorf("%d gave %v", c.code, err)
		}
	}
}

func TestALoopEndsAndAnUnreadMailIsExplained(t *testing.T) {
	o := newOffice(t, emailtest.Options{})
	o.listen()
	o.Deliver("Content-Type: multipart/encrypted; boundary=b\n" + note("secret"))
	o.Deliver("Content-Type: multipart/encrypted; boundary=b\n" + emailtest.Header("a@x.test", "a@x.test") + "\n")
	var want []string
	for i := range allowance + 3 {
		want = append(want, fmt.Sprint("again", i))
		o.Deliver(note(want[i]))
	}
	o.expect(want[:allowance-1]...)
	if told := o.queued(); strings.Count(told, "may be a loop") != 1 || strings.Count(told, "encrypted") != 1 {
		t.Errorf("got %s", told)
	}
}

func TestNoPasswordGoesOutWithoutTLS(t *testing.T) {
	for setting, want := range map[string]security{
		"mail.provider.test": implicitTLS, "mail.provider.test:465": implicitTLS, "mail.provider.test:143": startTLS, "192.0.2.1:25": startTLS,
		"localhost.provider.test:143": startTLS, "localhost:143": plain, "[::1]:143": plain, "tls://127.0.0.1:1": implicitTLS, "starttls://localhost:993": startTLS,
	} {
		if s, err := parseServer(setting, "993"); err != nil || s.security != want {
			t.Errorf("%s gave %+v, %v", setting, s, err)
		}
	}
	for _, setting := range []string{"http://a.test", "a.test:x", "user:secret@a.test", "a.test/b", "starttls://a.test", ":1"} {
		if CheckServer(setting) == nil {
			t.Errorf("%s was taken", setting)
		}
	}
	selfSigned := httptest.NewTLSServer(nil)
	selfSigned.Close()
	selfSigned.TLS.NextProtos = nil
	for name, options := range map[string]emailtest.Options{"no STARTTLS": {}, "an unknown certificate": {TLS: selfSigned.TLS}} {
		t.Run(name, func(t *testing.T) {
			o := newOffice(t, options)
			o.Mailbox.IMAP, o.Mailbox.SMTP = "starttls://"+o.Provider.IMAP, "starttls://"+o.Provider.SMTP
			_, reading := o.Check(t.Context())
			_, sending := o.Send(t.Context(), core.Address{Chat: owner}, chat.Post{})
			if !strings.Contains(fmt.Sprint(reading), "no TLS") || !strings.Contains(fmt.Sprint(sending), "no TLS") || strings.Contains(o.Said(), "LOGIN") {
				t.Errorf("got %v and %v", reading, sending)
			}
		})
	}
}

func TestARefusedLoginIsNotSoonTriedAgain(t *testing.T) {
	o := newOffice(t, emailtest.Options{})
	o.Password = "a wrong one"
	if err := o.follow(t.Context(), nil, nil); tasks.WaitOf(err) != loginPause*o.Second {
		t.Errorf("%v has a wait of %v", err, tasks.WaitOf(err))
	}
}
