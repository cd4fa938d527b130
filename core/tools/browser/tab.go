package browser

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// A page has settled when it has been quiet for a moment. Some never are.
const (
	quietTime  = 300 * time.Millisecond
	scriptWait = 3 * time.Second  // for what its scripts ask for
	loadWait   = 15 * time.Second // for the page itself
	maxNotes   = 5
)

// tab is one page, and what its events have told us.
type tab struct {
	id    target.ID
	ctx   context.Context // ends when the page does
	close context.CancelFunc
	conn  *chromedp.Target

	mu        sync.Mutex
	loading   bool
	pending   map[network.RequestID]bool
	stirred   time.Time
	requested string // the latest document, redirects followed
	approved  bool   // a click or typing is under way
	notes     []string
}

func attach(ctx context.Context, c *chromium, id target.ID) (*tab, error) {
	t := &tab{id: id, pending: map[network.RequestID]bool{}}
	t.ctx, t.close = chromedp.NewContext(c.ctx, chromedp.WithTargetID(id), chromedp.WithListener(t.notice))
	defer context.AfterFunc(ctx, t.close)()
	if err := chromedp.Do(t.ctx); err != nil {
		t.close()
		return nil, err
	}
	detached, err := chromedp.Detached(t.ctx)
	if err != nil {
		t.close()
		return nil, err
	}
	go func() {
		select {
		case <-detached:
			t.close()
		case <-t.ctx.Done():
		}
	}()
	t.conn = chromedp.FromContext(t.ctx).Target
	return t, nil
}

// notice runs on chromedp's event loop, so it must not wait for Chromium.
func (t *tab) notice(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	main := cdp.FrameID(t.id) // a page's main frame has its id
	switch e := event.(type) {
	case *page.EventFrameStartedLoading:
		t.loading = t.loading || e.FrameID == main
	case *page.EventFrameStoppedLoading:
		t.loading = t.loading && e.FrameID != main
	case *network.EventRequestWillBeSent:
		if e.Type == network.ResourceTypeDocument && e.FrameID == main {
			t.requested = e.Request.URL
			clear(t.pending)
		} else if e.Type == network.ResourceTypeXHR || e.Type == network.ResourceTypeFetch || e.Type == network.ResourceTypeScript {
			t.pending[e.RequestID] = true
		}
	case *network.EventResponseReceived:
		if e.Type == network.ResourceTypeDocument && e.FrameID == main && e.Response.Status >= http.StatusBadRequest {
			t.note(fmt.Sprintf("The server answered HTTP %d.", e.Response.Status))
		}
	case *network.EventLoadingFinished:
		delete(t.pending, e.RequestID)
	case *network.EventLoadingFailed:
		delete(t.pending, e.RequestID)
	case *page.EventJavascriptDialogOpening:
		t.answer(e)
	case *inspector.EventTargetCrashed:
		go t.close()
	default:
		return
	}
	t.stirred = time.Now()
}

// answer closes a dialog, which would freeze the page. It agrees only to what an approved action raised.
func (t *tab) answer(dialog *page.EventJavascriptDialogOpening) {
	accept := dialog.Type == page.DialogTypeBeforeunload || t.approved && dialog.Type != page.DialogTypePrompt
	outcome := "dismissed"
	if accept {
		outcome = "accepted"
	}
	t.note(fmt.Sprintf("The page showed a dialog, which was %s: %s", outcome, dialog.Message))
	go func() {
		// If this fails the page stays frozen, and the call says so when its time is up.
		_, _ = chromedp.Call(t.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: accept})
	}()
}

func (t *tab) note(text string) {
	if len(t.notes) < maxNotes {
		t.notes = append(t.notes, text)
	}
}

func (t *tab) takeNotes() (notes []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	notes, t.notes = t.notes, nil
	if t.loading {
		notes = append(notes, "The page is still loading.")
	}
	return notes
}

func (t *tab) lastRequest() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.requested
}

func (t *tab) setApproved(approved bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.approved = approved
}

// settle waits for the page to come to rest, within reason.
func (t *tab) settle(ctx context.Context) error {
	began := time.Now()
	loaded := began
	for time.Since(began) < loadWait && time.Since(loaded) < scriptWait {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(quietTime / 10):
		}
		t.mu.Lock()
		loading, quiet := t.loading, len(t.pending) == 0 && time.Since(t.stirred) > quietTime
		t.mu.Unlock()
		if loading {
			loaded = time.Now()
		} else if quiet && time.Since(began) > quietTime {
			break
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.pending) // a request that never ends must not hold up every later call
	return nil
}
