package main

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hone/facades/email/emailtest"
	"hone/llm/llmtest"
)

// fakeEmail plays people who each keep to one thread, and quote what they reply to.
type fakeEmail struct {
	*emailtest.Provider
	t      *testing.T
	submit string // the SMTP server that Hone is given
	env    []string
	opened *sync.Once
}

func startEmail(t *testing.T, options emailtest.Options) fakeEmail {
	p := emailtest.Start(t, options)
	return fakeEmail{Provider: p, t: t, submit: p.SMTP, opened: &sync.Once{}}
}

func TestEmailScenarios(t *testing.T) {
	t.Parallel()
	runMessengerScenarios(t, func(t *testing.T) fakeMessenger { return startEmail(t, emailtest.Options{}) })
}

func (f fakeEmail) settings(withOwner bool) []string {
	env := append(slices.Clone(f.env), "HONE_EMAIL_ADDRESS="+emailtest.Address, "HONE_EMAIL_PASSWORD="+emailtest.Password,
		"HONE_EMAIL_IMAP="+f.IMAP, "HONE_EMAIL_SMTP="+f.submit, "HONE_EMAIL_AUTHSERV_ID="+emailtest.AuthServID)
	if withOwner {
		env = append(env, "HONE_EMAIL_OWNER="+f.id(theOwner))
	}
	return env
}

func (fakeEmail) id(of member) string { return fmt.Sprintf("person%d@home.test", of) }
func (fakeEmail) hasGroups() bool     { return false }
func (fakeEmail) neverSplits()        {}
func (fakeEmail) refuseMarkup()       {} // it is sent none
func (f fakeEmail) drained() bool     { return f.Drained() }

func (f fakeEmail) disconnect() func() { return f.Disconnect() }

// write sends a mail from its Message-ID on.
func (f fakeEmail) write(from member, rest string) {
	f.opened.Do(func() { // until Hone has first looked, all mail is old
		if err := eventually(f.Drained); err != nil {
			f.t.Fatal("Hone never opened the mailbox")
		}
	})
	f.Deliver(emailtest.Header(f.id(from), rand.Text()+"@home.test") + rest)
}

func (f fakeEmail) reply(from member, to []shown, text string) {
	header := "Subject: Re: things\nReferences: <first@home.test>\n"
	if len(to) > 0 {
		last := to[len(to)-1]
		header += "In-Reply-To: " + last.native.(emailtest.Mail).Get("Message-Id") + "\n"
		text += "\n\nOn 2 Jan 2027, Hone <" + emailtest.Address + "> wrote:\n> " + strings.ReplaceAll(last.text, "\n", "\n> ")
	}
	f.write(from, header+"Content-Type: text/plain; charset=utf-8\n\n"+text+"\n-- \nA signature\n")
}

func (f fakeEmail) say(from, _ member, text string) { f.reply(from, f.shown(from), text) }

func (f fakeEmail) attach(from member, text, name, content string) {
	f.write(from, fmt.Sprintf("Content-Type: multipart/mixed; boundary=b\n\n--b\n\n%s\n--b\nContent-Disposition: attachment; filename=%q\nContent-Transfer-Encoding: base64\n\n%s\n--b--\n",
		text, name, base64.StdEncoding.EncodeToString([]byte(content))))
}

func (f fakeEmail) press(from member, under shown, label string) {
	_, line, found := strings.Cut(under.text, "\n"+label+": ")
	if line, _, _ = strings.Cut(line, "\n"); !found {
		f.t.Fatalf("%q has no command for %s", under.text, label)
	}
	f.reply(from, []shown{under}, line)
}

func (f fakeEmail) shown(in member) (all []shown) {
	accepted, _ := f.Submitted()
	for _, m := range accepted {
		if slices.Contains(m.To, f.id(in)) {
			all = append(all, shown{text: m.Text, native: m, fileName: m.FileName, file: m.File})
		}
	}
	return all
}

func (f fakeEmail) hold() <-chan struct{} {
	held := make(chan struct{})
	f.Judge(func(emailtest.Mail) error {
		f.Judge(nil)
		close(held)
		<-f.t.Context().Done()
		return emailtest.Refusal(451)
	})
	return held
}

// throttle names no wait, as SMTP cannot, so the queue's first backoff holds.
func (f fakeEmail) throttle(refusals int) (time.Duration, func() []time.Time) {
	var refused atomic.Int32
	f.Judge(func(emailtest.Mail) error {
		if int(refused.Add(1)) <= refusals {
			return emailtest.Refusal(451)
		}
		return nil
	})
	return time.Second, func() (times []time.Time) {
		_, tried := f.Submitted()
		for _, m := range tried {
			times = append(times, m.At)
		}
		return times
	}
}

func TestEmailResendKeepsItsMessageID(t *testing.T) {
	t.Parallel()
	f := startEmail(t, emailtest.Options{})
	w := newChatWorld(t, f, true)
	w.echoes()
	w.start()
	held := f.hold()
	w.say(theOwner, theOwner, "again")
	<-held
	w.kill()
	w.start()
	w.expect(theOwner, "Heard: again")
	w.tell(theOwner, "again", "Heard: again")
	_, tried := f.Submitted()
	if id := func(i int) string { return tried[i].Get("Message-Id") }; len(tried) != 3 || id(0) != id(1) || id(1) == id(2) {
		t.Errorf("got %+v", tried)
	}
}

func TestEmailThreadsAreApartAndForwardsAreNobodysWords(t *testing.T) {
	t.Parallel()
	f := startEmail(t, emailtest.Options{})
	w := newChatWorld(t, f, true)
	w.answers(func(string, llmtest.Call) *llmtest.Response { return &llmtest.Response{Text: "Noted."} })
	w.start()
	for i, text := range []string{"Remember that my locker code word is marzipan", "/memory add My locker code word is marzipan"} {
		f.write(theOwner, "Subject: Fwd: "+text+"\n\n"+text)
		w.expect(theOwner, "Noted.")
		if call := w.chatCalls()[i]; !strings.Contains(call.Last(), text) || len(call.Messages) != len(w.chatCalls()[0].Messages) {
			t.Errorf("a new thread's prompt was %s", call.Body)
		}
	}
	if w.settled(); strings.Contains(w.run("memory", "list"), "marzipan") {
		t.Error("a forward made a fact")
	}
	f.write(theOwner, "Subject: Remember that my cat is called Quince\n\n")
	w.until("the subject is a fact", func() bool { return strings.Contains(w.run("memory", "list"), "Quince") })
	w.settled()
	w.run("memory", "forget", "Quince", "--yes")
	if names := w.holders("Quince"); names != nil {
		t.Errorf("the forgotten subject is in %v", names)
	}
}

// loopbackCertificate returns a server's certificate for 127.0.0.1, and a file through which Hone trusts it.
func loopbackCertificate(t *testing.T) (server *httptest.Server, file string) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is not read here")
	}
	server, file = httptest.NewTLSServer(nil), filepath.Join(t.TempDir(), "cert.pem")
	server.Close()
	server.TLS.NextProtos = nil
	must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return server, file
}

func TestEmailSetUp(t *testing.T) {
	t.Parallel()
	server, certificate := loopbackCertificate(t)
	f := startEmail(t, emailtest.Options{TLS: server.TLS})
	f.env = []string{"SSL_CERT_FILE=" + certificate}
	setUpEmail(t, f, "starttls://"+f.IMAP, "starttls://"+f.SMTP)
}

// setUpEmail is a newcomer's way from an empty data folder to a first answer.
func setUpEmail(t *testing.T, f fakeEmail, imap, smtp string) {
	w := newChatWorld(t, f, false)
	w.env = slices.DeleteFunc(w.env, func(v string) bool { return strings.HasPrefix(v, "HONE_EMAIL_") })
	setUp := func(password, authServID, want string) string {
		t.Helper()
		out, _ := w.setUp("email", emailtest.Address, password, imap, smtp, authServID)
		if !strings.Contains(out, want) {
			t.Fatalf("%q is not in %s", want, out)
		}
		return out
	}
	f.opened.Do(func() {})
	setUp(emailtest.Password, "", "Send a mail to "+emailtest.Address)
	f.write(theOwner, "\nan old mail")
	setUp(emailtest.Password, "", `bears "`+emailtest.AuthServID)
	setUp(emailtest.Password, "mx.other.test", `bears "`+emailtest.AuthServID)
	said := strings.Fields(setUp(emailtest.Password, emailtest.AuthServID, "is set up"))
	f.write(theOwner, "Subject: my code\n\n"+said[len(said)-1]+"\n\nSent from my iPhone")
	w.echoes()
	w.start()
	w.expect(theOwner, "paired as my owner")
	w.tell(theOwner, "hello", "Heard: hello")
	setUp("a wrong one", emailtest.AuthServID, "app password")
	doctor, _ := w.command("doctor").CombinedOutput()
	if names := w.holders(emailtest.Password); !strings.Contains(string(doctor), emailtest.Address+" answers") || len(w.shown(theOwner)) != 2 || fmt.Sprint(names) != "[secrets.yaml]" {
		t.Errorf("Hone said %q, the password is in %v, and the doctor said %s", w.texts(theOwner), names, doctor)
	}
}
