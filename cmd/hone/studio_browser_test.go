package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// visitor is the owner, in a real Chromium. A script's error, a breach of the
// content security policy and a request to any other address each fail the test.
type visitor struct {
	*site
	ctx context.Context
}

// oneChromium keeps the tests from starting several at once on a small machine.
var oneChromium sync.Mutex

func (s *site) visit(flags ...chromedp.ExecAllocatorOption) *visitor {
	program := ""
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil && program == "" {
			program = path
		}
	}
	if program == "" {
		s.t.Skip("Chromium is not installed, so Studio is not tested in a browser")
	}
	oneChromium.Lock()
	s.t.Cleanup(oneChromium.Unlock)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WindowSize(1280, 900), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	patience, giveUp := context.WithTimeout(context.Background(), 5*time.Minute) // it only ends a test that has failed
	allocator, kill := chromedp.NewExecAllocator(patience, append(options, flags...)...)
	url := s.url
	ctx, leave := chromedp.NewContext(allocator, chromedp.WithListener(func(event any) { watch(s.t, url, event) }))
	s.t.Cleanup(func() { leave(); kill(); giveUp() })
	v := &visitor{s, ctx}
	v.do(chromedp.Navigate(s.link))
	if _, err := chromedp.Call(ctx, log.Enable, cdp.Empty{}); err != nil {
		s.t.Fatal(err)
	}
	v.sees("#composer", "")
	return v
}

func watch(t *testing.T, own string, event any) {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		t.Errorf("a script failed: %+v", e.ExceptionDetails.Exception)
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			t.Errorf("the page broke its policy: %s", e.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, own+"/") && !strings.HasPrefix(e.Request.URL, "data:") { // the browser's own controls
			t.Errorf("the page asked for %s", e.Request.URL)
		}
	}
}

func (v *visitor) do(steps ...chromedp.Action[chromedp.Void]) {
	v.t.Helper()
	must(v.t, chromedp.Do(v.ctx, steps...))
}

func (v *visitor) goTo(path string) {
	v.t.Helper()
	v.do(chromedp.Navigate(v.url + path))
}

// until waits for an expression to be true in a page that has loaded, across any navigation.
func (v *visitor) until(format string, args ...any) {
	v.t.Helper()
	expression := fmt.Sprintf(format, args...)
	if eventually(func() bool {
		holds, _ := chromedp.Run(v.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+expression+`)`))
		return holds
	}) != nil {
		page, _ := chromedp.Run(v.ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
		v.t.Fatalf("never true: %s\non %s", expression, page)
	}
}

// visible is the script for the first element that matches, can be seen and holds a text.
func visible(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.innerText.includes(%q))`, selector, text)
}

func (v *visitor) sees(selector, text string) {
	v.t.Helper()
	v.until("%s", visible(selector, text))
}

// press puts the focus on a control and presses Enter, so each test also shows that the keyboard is enough.
func (v *visitor) press(selector, text string) {
	v.t.Helper()
	v.focus(selector, text)
	v.do(chromedp.KeyEvent("\r"))
}

func (v *visitor) focus(selector, text string) {
	v.t.Helper()
	v.until(`(e => (e.focus(), e === document.activeElement && !e.closest("[aria-busy]")))(%s)`, visible(selector, text))
}

// enter replaces a field's text. A "\r" in it presses Enter.
func (v *visitor) enter(selector, text string) {
	v.t.Helper()
	v.focus(selector, "")
	v.until(`(document.activeElement.select(), true)`)
	v.do(chromedp.KeyEvent(text))
}
