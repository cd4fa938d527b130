// Package web is the HTTP API, and the door in front of it and of Studio. Its handlers
// only translate between HTTP and the core; it may import core and what core may.
package web

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"hone/core"
	"hone/core/voice"
)

// Options is what a Server is made of.
type Options struct {
	Agent    *core.AgentCore
	Voice    *voice.Line
	Settings Settings
	Token    string
	// Hosts are the names by which the server is reached, besides localhost and its addresses.
	Hosts   []string
	Version string
	Log     *slog.Logger
}

// UI is the pages under /ui. They change nothing themselves, but through the API.
type UI interface {
	Mount(*echo.Group)
	// Problem shows a failure as a page. For 401 and 429 that is the page to log in.
	Problem(c echo.Context, status int, detail string) error
}

// Server serves the API to whoever holds the token.
type Server struct {
	Options
	listener net.Listener
	started  time.Time
	ui       UI

	link    link
	guesses guesses
	events  *hub
	metrics metrics
	threads threads
	streams sync.Map // the cancel function of each open stream, and its log-in

	closing context.Context // ends when shutdown begins, and with it the streams of events
	life    context.Context // ends a grace later, and with it the turns
	busy    sync.WaitGroup  // the work that no request waits for
}

// New returns a server for a listener.
func New(o Options, listener net.Listener) *Server {
	now := time.Now()
	return &Server{Options: o, listener: listener, started: now, events: newHub(now, o.Agent.DB.Home.LastErasure), link: link{code: rand.Text(), expires: now.Add(linkLife)}}
}

// Run serves until ctx ends, and then gives the running turns core.Grace to finish.
func (s *Server) Run(ctx context.Context, ui UI) error {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	s.closing, s.life, s.ui = ctx, life, ui
	defer s.Agent.Subscribe(func(e core.Event) {
		s.metrics.count(e)
		s.events.add(e)
	})()
	server := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return life }, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	defer time.AfterFunc(core.Grace, end).Stop()
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*core.Grace)
	defer cancel()
	err := server.Shutdown(patience)
	if errors.Is(err, context.DeadlineExceeded) { // a client has stopped reading or writing
		err = server.Close()
	}
	s.busy.Wait()
	return err
}

// routes is the whole API, from which its OpenAPI document is made too.
func (s *Server) routes() []route {
	return slices.Concat(
		tagged("Server", s.serverRoutes()), tagged("Chat", s.chatRoutes()), tagged("Sessions", s.sessionRoutes()),
		tagged("Agents", s.agentRoutes()), tagged("Skills", s.allPerAgent(s.skillRoutes())), tagged("Proposals", s.proposalRoutes()), tagged("Memory", s.allPerAgent(s.memoryRoutes())),
		tagged("Schedules and tasks", s.workRoutes()), tagged("Notifications", s.targetRoutes()), tagged("Tools", s.toolRoutes()), tagged("Workspace", s.fileRoutes()),
		tagged("Voice", s.voiceRoutes()), tagged("Settings", s.settingsRoutes()), tagged("OpenAI", s.openAIRoutes()),
	)
}

func (s *Server) handler() http.Handler {
	e := echo.New()
	e.HTTPErrorHandler = s.problem
	e.Use(s.guard)
	for _, r := range s.routes() {
		e.Add(r.method, r.pattern(), r.handle)
	}
	e.GET("/", func(c echo.Context) error { return c.Redirect(http.StatusSeeOther, "/ui") })
	e.GET(loginPath, s.followLink)
	e.POST(loginPath, s.logIn)
	e.POST("/ui/logout", s.logOut)
	s.ui.Mount(e.Group("/ui"))
	return e
}
