package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"hone/core/tools"
	"hone/data"
)

const (
	learnTimeout = 20 * time.Second // a turn waits for this
	startTimeout = 2 * time.Minute  // the first npx or uvx downloads its package
	callTimeout  = 10 * time.Minute
)

// server is one configured server, running or not.
type server struct {
	name  string
	entry Entry
	cache *cache

	life   context.Context // ends when the entry changes, or on Close
	end    context.CancelFunc
	turn   chan struct{} // held to use or change link
	link   *link
	chores sync.WaitGroup // following links, and closing them
}

func newServer(home data.Home, name string, e Entry) *server {
	s := &server{name: name, entry: e, cache: &cache{path: cachePath(home, name), key: e.key()}, turn: make(chan struct{}, 1)}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

func (s *server) close() {
	s.end()
	s.turn <- struct{}{}
	s.drop()
	<-s.turn
	s.chores.Wait()
}

// drop gives up the link without waiting for it. The caller has the turn.
func (s *server) drop() {
	if s.link != nil {
		s.chores.Go(s.link.close)
		s.link = nil
	}
}

// within bounds work by a time, and by the life of the server.
func (s *server) within(ctx context.Context, limit time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	release := context.AfterFunc(s.life, cancel)
	return ctx, func() { release(); cancel() }
}

// connect returns a working link, and starts the server if there is none.
func (s *server) connect(caller context.Context, limit time.Duration) (*link, error) {
	ctx, cancel := s.within(caller, limit)
	defer cancel()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, s.interrupted(caller, fmt.Errorf("MCP server %q is still starting", s.name))
	}
	if s.link != nil && s.life.Err() == nil && s.link.usable(ctx) {
		return s.link, nil
	}
	if err := s.interrupted(caller, nil); err != nil {
		return nil, err
	}
	// The older greeting goes first, as some servers hang or quit on any other first message.
	err := s.start(ctx, handshake)
	if refusal(err) != nil {
		err = s.start(ctx, "")
	}
	if err == nil {
		return s.link, nil
	}
	defer s.drop()
	if err := s.interrupted(caller, nil); err != nil {
		return nil, err
	}
	reason := err.Error()
	if s.link != nil {
		reason = s.link.explain(err)
	}
	err = fmt.Errorf("MCP server %q is not working: %s", s.name, reason)
	s.cache.failed(err)
	return nil, err
}

// interrupted says that the caller or the owner called the work off, or else returns otherwise.
func (s *server) interrupted(caller context.Context, otherwise error) error {
	if caller.Err() == nil && s.life.Err() != nil {
		return fmt.Errorf("MCP server %q was changed, removed or closed meanwhile", s.name)
	}
	return cmp.Or(caller.Err(), otherwise)
}

// start makes a new link and learns its tools. After a failure, s.link can say why, if it is set.
func (s *server) start(ctx context.Context, version string) error {
	s.drop()
	l, err := newLink(s.entry)
	if err != nil {
		return err
	}
	s.link = l
	changed := make(chan struct{}, 1)
	err = l.open(ctx, version, func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	if err == nil {
		err = s.relist(ctx, l)
	}
	if err == nil {
		s.chores.Go(func() { s.follow(l, changed) })
	}
	return err
}

func (s *server) relist(ctx context.Context, l *link) error {
	list, err := l.list(ctx)
	if err == nil {
		s.cache.learned(list)
	}
	return err
}

// follow learns the tools again whenever the server announces a change.
func (s *server) follow(l *link, changed <-chan struct{}) {
	for {
		select {
		case <-l.ended:
			return
		case <-changed:
			ctx, cancel := s.within(context.Background(), learnTimeout)
			_ = s.relist(ctx, l) // the old list stands until the next start
			cancel()
		}
	}
}

// call sends a call once. Whatever goes wrong after that, it may have had its effect.
func (s *server) call(caller context.Context, tool string, args json.RawMessage) (tools.Result, error) {
	l, err := s.connect(caller, startTimeout)
	if err != nil {
		return tools.Result{}, err
	}
	ctx, cancel := s.within(caller, callTimeout)
	defer cancel()
	answer, err := l.call(ctx, tool, args)
	// The core knows only the secrets that the file held when Hone started.
	secrets := s.entry.secrets()
	switch {
	case err == nil:
		result := convert(answer)
		result.Text = secrets.Redact(result.Text)
		if answer.IsError {
			return result, errors.New(cmp.Or(result.Text, "the tool failed, and gave no reason"))
		}
		return result, nil
	case caller.Err() != nil:
		return tools.Result{}, caller.Err()
	case refusal(err) != nil:
		return tools.Result{}, fmt.Errorf("MCP server %q answered: %s", s.name, secrets.Redact(refusal(err).Message))
	}
	return tools.Result{}, fmt.Errorf("the call may or may not have taken effect, so check before repeating it. MCP server %q gave no result: %s", s.name, l.explain(err))
}
