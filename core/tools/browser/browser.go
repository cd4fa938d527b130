// Package browser holds the tools that drive Chromium, for pages that need
// scripts, clicks or forms. All its traffic passes the web package's Guard. It
// may import tools, web, llm and data.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"hone/core/tools"
	"hone/core/tools/web"
)

const (
	callTimeout = time.Minute      // starting Chromium included
	defaultIdle = 10 * time.Minute // long enough for the owner to answer a question about the page
)

var (
	errClosed = errors.New("the browser has been shut down")
	errNoPage = errors.New("no page is open; call browser_open first")
)

// Options configures a Browser. The zero value works.
type Options struct {
	Guard web.Guard
	// Chromium is the program. When empty, it is looked for on PATH and in the usual macOS places.
	Chromium string
	// Idle is how long an unused session keeps its page and cookies; ten minutes when zero.
	Idle time.Duration
}

// Browser is a tools.Source. It runs one Chromium, from the first page that is
// opened until the last session falls idle.
type Browser struct {
	options Options
	program func() (string, error)
	life    context.Context
	end     context.CancelFunc
	work    sync.WaitGroup // calls and expiries

	mu       sync.Mutex
	sessions map[string]*session

	starting sync.Mutex // guards running, and is held while Chromium starts or stops
	running  *chromium
}

// New starts nothing and touches no file.
func New(o Options) *Browser {
	b := &Browser{options: o, sessions: map[string]*session{}}
	b.program = sync.OnceValues(func() (string, error) { return findChromium(o.Chromium) })
	b.life, b.end = context.WithCancel(context.Background())
	return b
}

// Tools returns nothing when Chromium is absent, which is a problem only if Options named it.
func (b *Browser) Tools(context.Context) ([]tools.Tool, []error) {
	program, err := b.program()
	if err != nil {
		return nil, []error{err}
	}
	if program == "" {
		return nil, nil
	}
	return b.tools(), nil
}

func findChromium(named string) (string, error) {
	if named != "" {
		program, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("the browser tools are off: %w; correct the path of Chromium", err)
		}
		return program, nil
	}
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	} {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", nil
}

// Close ends all calls, stops Chromium and deletes its profile.
func (b *Browser) Close() error {
	b.mu.Lock()
	b.end()
	b.mu.Unlock()
	b.work.Wait()
	b.mu.Lock()
	for name, s := range b.sessions {
		s.idle.Stop()
		s.close()
		delete(b.sessions, name)
	}
	b.mu.Unlock()
	return b.stopIfUnused()
}

// run gives work the caller's session, after the calls before it. It returns as
// soon as ctx ends, and leaves the clearing up to go on behind it.
func (b *Browser) run(ctx context.Context, env tools.Env, work func(context.Context, *session) (tools.Result, error)) (tools.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("the page did not answer within %v and was closed", callTimeout))
	defer cancel()
	defer context.AfterFunc(b.life, cancel)()
	s, err := b.enter(env.Session)
	if err != nil {
		return tools.Result{}, err
	}
	var result tools.Result
	done := make(chan error, 1)
	go func() {
		defer b.leave(s)
		done <- s.do(ctx, env.Hosts, func(ctx context.Context) (err error) {
			result, err = work(ctx, s)
			return err
		})
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return tools.Result{}, context.Cause(ctx)
	}
}

func (b *Browser) enter(name string) (*session, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.life.Err() != nil {
		return nil, errClosed
	}
	s := b.sessions[name]
	if s == nil {
		s = &session{browser: b, turn: make(chan struct{}, 1)}
		s.idle = time.AfterFunc(defaultIdle, func() { b.expire(name, s) })
		b.sessions[name] = s
	}
	s.idle.Stop()
	s.calls++
	b.work.Add(1)
	return s, nil
}

func (b *Browser) leave(s *session) {
	defer b.work.Done()
	b.mu.Lock()
	defer b.mu.Unlock()
	s.calls--
	s.idle.Reset(cmp.Or(b.options.Idle, defaultIdle))
}

func (b *Browser) expire(name string, s *session) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.calls > 0 || b.sessions[name] != s || b.life.Err() != nil {
		return
	}
	delete(b.sessions, name)
	b.work.Go(func() {
		s.close()
		_ = b.stopIfUnused() // nobody is there to be told, and at worst a temporary folder stays
	})
}

// shown returns what a session last showed the model, without waiting for a call in progress.
func (b *Browser) shown(name string) (*view, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := b.sessions[name]; s != nil {
		if v := s.view.Load(); v != nil {
			return v, nil
		}
	}
	return nil, errNoPage
}

// chromium returns the running Chromium, starting one if there is none or it has crashed.
func (b *Browser) chromium(ctx context.Context) (*chromium, error) {
	b.starting.Lock()
	defer b.starting.Unlock()
	if b.running != nil && b.running.alive(ctx) {
		return b.running, nil
	}
	if ctx.Err() != nil { // then it may be alive after all, and others may be using it
		return nil, ctx.Err()
	}
	if err := b.stop(); err != nil {
		return nil, err
	}
	program, err := b.program()
	if err == nil {
		b.running, err = start(ctx, b.life, program)
	}
	return b.running, err
}

func (b *Browser) stopIfUnused() error {
	b.starting.Lock()
	defer b.starting.Unlock()
	b.mu.Lock()
	used := len(b.sessions) > 0
	b.mu.Unlock()
	if used {
		return nil
	}
	return b.stop()
}

func (b *Browser) stop() error {
	c := b.running
	b.running = nil
	if c == nil {
		return nil
	}
	return c.stop()
}
