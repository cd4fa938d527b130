package term

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"hone/core"
)

// pty is a real terminal: the owner has one end and Hone the other.
type pty struct {
	*testing.T
	owner, hone *os.File
	screen      *bufio.Reader
}

func openPTY(t *testing.T) pty {
	owner, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	t.Cleanup(func() { owner.Close() })
	if err := unix.IoctlSetPointerInt(int(owner.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	n, err := unix.IoctlGetUint32(int(owner.Fd()), unix.TIOCGPTN)
	if err != nil {
		t.Fatal(err)
	}
	hone, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { hone.Close() })
	return pty{t, owner, hone, bufio.NewReader(owner)}
}

func (p pty) press(keys string) {
	if _, err := io.WriteString(p.owner, keys); err != nil {
		p.Fatal(err)
	}
}

func (p pty) readTo(end string) string {
	var shown []byte
	for !strings.HasSuffix(string(shown), end) {
		b, err := p.screen.ReadByte()
		if err != nil {
			p.Fatal(err)
		}
		shown = append(shown, b)
	}
	return string(shown)
}

// ask returns once the prompt is on the screen.
func (p pty) ask(ctx context.Context, always string) (shown string, answer <-chan core.Consent) {
	done := make(chan core.Consent, 1)
	step := &core.Step{Summary: "Run", Detail: "ls -l", Reason: "it is new", Always: always}
	go func() { done <- Consent(ctx, step, p.hone, New(p.hone, env(map[string]string{"NO_COLOR": "1"}))) }()
	return p.readTo("n deny: "), done
}

func TestConsentIsGivenOnlyOnPurpose(t *testing.T) {
	for _, c := range []struct {
		before, always, after string
		want                  core.Consent
	}{
		{"", "", "y\n", core.AllowOnce},
		{"", "ls *", " A\n", core.AllowAlways},
		{"", "", "a\n", core.Deny},
		{"", "", "yes please\n", core.Deny},
		{"", "", "y\x04\x04", core.Deny},
		{"y\ny", "", "\n", core.Deny},
		{"y", "", "\n", core.Deny},
		{"n\nno", "", "y\n", core.AllowOnce},
	} {
		p := openPTY(t)
		p.press(c.before)
		p.readTo(strings.ReplaceAll(c.before, "\n", "\r\n")) // the echo shows that the keys have arrived
		shown, answer := p.ask(t.Context(), c.always)
		if !strings.Contains(shown, "Allow? Run\r\n  Why: it is new\r\n  │ ls -l\r\n") || strings.Contains(shown, "│ ls *\r\ny once · a always") != (c.always != "") {
			t.Errorf("%+v showed %q", c, shown)
		}
		if p.press(c.after); <-answer != c.want {
			t.Errorf("%+v was answered otherwise", c)
		}
	}
}

func TestOnlyAYesAfterTheQuestionConfirms(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          bool
	}{
		{"", "y\n", true},
		{"", " Yes\n", true},
		{"", "\n", false},
		{"", "yesterday\n", false},
		{"y\n", "\n", false},
	} {
		p := openPTY(t)
		p.press(c.before)
		p.readTo(strings.ReplaceAll(c.before, "\n", "\r\n"))
		answer := make(chan bool, 1)
		go func() { answer <- Confirm(t.Context(), "Go on?", p.hone, NewPlain(p.hone)) }()
		p.readTo("Go on? [y/N] ")
		if p.press(c.after); <-answer != c.want {
			t.Errorf("%+v was answered otherwise", c)
		}
	}
}

func TestExpiredQuestionDeniesAndLeavesTheNextItsAnswer(t *testing.T) {
	p := openPTY(t)
	ctx, cancel := context.WithCancel(t.Context())
	_, first := p.ask(ctx, "")
	if cancel(); <-first != core.Deny {
		t.Error("an expired question was allowed")
	}
	_, second := p.ask(t.Context(), "")
	if p.press("y\n"); <-second != core.AllowOnce {
		t.Error("the next answer was lost")
	}
}

func TestNobodyIsAskedWithoutTwoTerminals(t *testing.T) {
	p := openPTY(t)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	fmt.Fprintln(w, "y")
	step := &core.Step{Summary: "Run"}
	if Consent(t.Context(), step, r, NewPlain(p.hone)) != core.Deny || Consent(t.Context(), step, p.hone, NewPlain(w)) != core.Deny {
		t.Error("a pipe gave consent")
	}
}
