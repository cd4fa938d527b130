package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"hone/core/tools"
)

var errCrashed = errors.New("the page crashed or closed; call browser_open to start again")

// session is one conversation's share of Chromium: its own cookies, proxy and one tab.
type session struct {
	browser *Browser
	calls   int // running or waiting; guarded by browser.mu
	idle    *time.Timer
	view    atomic.Pointer[view]

	turn     chan struct{} // its holder owns the rest
	hosts    []string
	chromium *chromium
	proxy    *proxy
	id       cdp.BrowserContextID
	tab      *tab
	numbered int // elements so far; no number is used twice, so an old one cannot hit something else
}

// do runs work alone. An interrupted call costs the tab, as only closing it stops a page for sure.
func (s *session) do(ctx context.Context, hosts []string, work func(context.Context) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.hosts = hosts
	if s.proxy != nil {
		s.proxy.allow(hosts)
	}
	err := work(ctx)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		s.closeTab()
		return context.Cause(ctx)
	case s.tab != nil && (s.tab.ctx.Err() != nil || !s.chromium.alive(ctx)):
		s.closeTab()
		return errCrashed
	}
	return err
}

// join gives the session a private context in a running Chromium.
func (s *session) join(ctx context.Context) error {
	c, err := s.browser.chromium(ctx)
	if err != nil || c == s.chromium {
		return err
	}
	s.close()
	if s.proxy, err = newProxy(c.ctx, s.browser.options.Guard); err != nil {
		return err
	}
	s.proxy.allow(s.hosts)
	created, err := cdp.Call(ctx, c.conn, target.CreateBrowserContext, target.CreateBrowserContextParams{
		ProxyServer: "socks5://" + s.proxy.listener.Addr().String(), ProxyBypassList: noBypass,
	})
	if err != nil {
		return err
	}
	s.chromium, s.id = c, created.BrowserContextID
	_, err = cdp.Call(ctx, c.conn, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: s.id,
	})
	if err != nil {
		s.close()
	}
	return err
}

func (s *session) close() {
	if s.proxy != nil {
		s.proxy.close()
	}
	s.closeTab()
	if c := s.chromium; c != nil {
		ctx, cancel := context.WithTimeout(c.ctx, 5*time.Second)
		defer cancel()
		// If this fails, what is left has no network, and goes with the process.
		_, _ = cdp.Call(ctx, c.conn, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: s.id})
	}
	s.chromium, s.proxy = nil, nil
}

func (s *session) closeTab() {
	s.view.Store(nil)
	if s.tab != nil {
		s.tab.close()
		s.tab = nil
	}
}

// open loads address in a fresh tab, so that it works whatever state the last page is in.
func (s *session) open(ctx context.Context, address string) (tools.Result, error) {
	s.closeTab()
	if err := s.join(ctx); err != nil {
		return tools.Result{}, err
	}
	created, err := cdp.Call(ctx, s.chromium.conn, target.CreateTarget, target.CreateTargetParams{
		URL: "about:blank", BrowserContextID: s.id, NewWindow: new(true),
	})
	if err != nil {
		return tools.Result{}, err
	}
	if s.tab, err = attach(ctx, s.chromium, created.TargetID); err != nil {
		return tools.Result{}, err
	}
	return s.act(ctx, func(ctx context.Context, t *tab) error {
		loaded, err := cdp.Call(ctx, t.conn, page.Navigate, page.NavigateParams{URL: address})
		switch {
		case err != nil:
			return err
		case loaded.IsDownload:
			return errors.New("refused: the address is a download; web_fetch can read text and PDFs")
		case loaded.ErrorText != "":
			return s.loadError(cmp.Or(t.lastRequest(), address), loaded.ErrorText)
		}
		return nil
	})
}

// act does something to the tab, waits for what comes of it, and reads the page.
func (s *session) act(ctx context.Context, action func(context.Context, *tab) error) (tools.Result, error) {
	if err := s.withTab(ctx, func(ctx context.Context, t *tab) error {
		if err := action(ctx, t); err != nil {
			return err
		}
		return t.settle(ctx)
	}); err != nil {
		return tools.Result{}, err
	}
	if err := s.followPopup(ctx); err != nil {
		return tools.Result{}, err
	}
	return s.read(ctx)
}

// withTab ends work's context when the tab dies, since no answer would come.
func (s *session) withTab(ctx context.Context, work func(context.Context, *tab) error) error {
	if s.tab == nil {
		return errNoPage
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.tab.ctx, cancel)()
	return work(ctx, s.tab)
}

// followPopup moves to a tab that the page has opened, and closes the one before.
func (s *session) followPopup(ctx context.Context) error {
	all, err := cdp.Call(ctx, s.chromium.conn, target.GetTargets, target.GetTargetsParams{})
	if err != nil {
		return err
	}
	for _, info := range all.TargetInfos {
		if info.Type == "page" && info.OpenerID == s.tab.id {
			next, err := attach(ctx, s.chromium, info.TargetID)
			if err != nil {
				return err
			}
			s.closeTab()
			s.tab = next
			return s.withTab(ctx, func(ctx context.Context, t *tab) error { return t.settle(ctx) })
		}
	}
	return nil
}

// document returns the tab's main frame, provided that it shows a web page.
func (s *session) document(ctx context.Context) (*cdp.Frame, error) {
	tree, err := cdp.Call(ctx, s.tab.conn, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return nil, err
	}
	frame := tree.FrameTree.Frame
	switch {
	case frame.UnreachableURL != "":
		err = s.loadError(frame.UnreachableURL, "the browser could not load it")
	case !isWeb(frame.URL):
		err = fmt.Errorf("the browser is at %.80s, which is not a web page; call browser_open", frame.URL)
	}
	if err != nil {
		s.view.Store(nil)
	}
	return frame, err
}

func isWeb(address string) bool {
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

// loadError prefers the Guard's reason to Chromium's.
func (s *session) loadError(address, reason string) error {
	if u, err := url.Parse(address); err == nil {
		port := "80"
		if u.Scheme == "https" {
			port = "443"
		}
		if err := s.proxy.failure(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))); err != nil {
			return err
		}
	}
	return fmt.Errorf("cannot open %.200s: %s", address, reason)
}
