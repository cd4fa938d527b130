package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"hone/cmd/hone/config"
	"hone/core"
)

// serverLock keeps a data folder to one server, as two would each take half of a messenger's updates.
const serverLock = "server"

// A part is something that the server runs until its context ends, such as the web server or a channel.
type part func(ctx context.Context) error

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Run Studio, the web API, chat channels, schedules and background work", Args: cobra.NoArgs}
	listen := cmd.Flags().String("listen", "", "the address to listen on (default "+config.DefaultListen+")")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // a second signal ends the process at once
		return a.serve(ctx, *listen)
	}
	return cmd
}

func (a *app) serve(ctx context.Context, address string) error {
	if err := cmp.Or(a.load(), a.configErr); err != nil {
		return err
	}
	release, err := a.home.TryLock(serverLock)
	if release == nil {
		return cmp.Or(err, fmt.Errorf("a server is already running on %s; `hone service status` says whether it is a service", a.home))
	}
	defer release()
	log := slog.New(slog.NewTextHandler(a.cli.Err, nil))
	if a.config.WebToken == "" {
		a.config.WebToken = rand.Text()
		if err := config.SetSecret(ctx, a.home, "web_token", a.config.WebToken); err != nil {
			return err
		}
		log.Info("made a web token", "file", a.home.Path(config.SecretsFile))
	}
	agent, err := a.open()
	if err != nil {
		return err
	}
	defer agent.Subscribe(func(e core.Event) { a.logEvent(log, e) })()
	parts, err := a.channels(agent, log)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cmp.Or(address, a.config.Listen))
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	if err := agent.Models().Err; err != nil {
		log.Warn("chat will fail", "reason", err)
	}
	parts = append(parts,
		func(ctx context.Context) error { return agent.Serve(ctx, log) },
		a.webPart(listener, cmp.Or(address, a.config.Listen), log),
	)
	log.Info("listening", "url", "http://"+listener.Addr().String())
	defer log.Info("stopped")
	return runAll(ctx, parts)
}

// runAll runs the parts side by side, and ends them all when one fails.
func runAll(ctx context.Context, parts []part) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error)
	for _, run := range parts {
		go func() { ended <- run(ctx) }()
	}
	for range parts {
		if err = errors.Join(err, <-ended); err != nil {
			stop()
		}
	}
	return err
}

// logEvent logs what happened, and nothing of what was said.
func (a *app) logEvent(log *slog.Logger, e core.Event) {
	switch e.Kind {
	case core.Notice:
		if e.Log != "" {
			log.Info(a.agent.Models().Secrets.Redact(e.Log))
		}
	case core.Reflected:
		log.Info(e.Text)
	case core.Proposed:
		log.Info("a proposal is waiting; see `hone proposals list`")
	case core.Answered:
		log.Info("answered", "session", e.Session, "turn", e.Turn, "ms", e.Answer.Millis)
	case core.Failed:
		log.Warn("no answer", "session", e.Session, "turn", e.Turn, "error", e.Text)
	}
}
