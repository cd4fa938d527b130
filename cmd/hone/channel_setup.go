package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"hone/cmd/hone/config"
	"hone/core"
	"hone/data"
)

// maxAnswers is the most bytes that set-up reads from its input.
const maxAnswers = 16 << 10

func (a *app) channelCommands() (commands []*cobra.Command) {
	for _, ch := range config.Channels() {
		commands = append(commands, &cobra.Command{
			Use: ch.Name, Short: "Set up " + ch.Title + ", and get a pairing code", Args: cobra.NoArgs,
			Long: "Set up " + ch.Title + ". Each setting that no HONE_ variable gives is asked for, or read from a line of standard input.",
			RunE: func(cmd *cobra.Command, _ []string) error {
				ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
				defer stop()
				return a.setUpChannel(ctx, ch)
			},
		})
	}
	return commands
}

// setUpChannel saves nothing that the service has not accepted.
func (a *app) setUpChannel(ctx context.Context, ch config.Channel) error {
	agent, err := a.open()
	if err = cmp.Or(err, a.configErr); err != nil {
		return err
	}
	values := a.config.Values(ch)
	given, err := a.askForSettings(ctx, ch, values)
	if err != nil {
		return err
	}
	r, err := reach(ctx, ch, agent, values)
	if err != nil {
		return err
	}
	for _, s := range slices.Backward(given) { // the first switches the channel on
		set := config.Set
		if s.Secret {
			set = config.SetSecret
		}
		if err := set(ctx, a.home, ch.Key(s), values[s.Key]); err != nil {
			return err
		}
	}
	a.cli.Note(r.name + " is set up. Start `hone serve`, or restart it; `hone service install` keeps it running.")
	return a.invite(agent, r)
}

func (a *app) invite(agent *core.AgentCore, r reached) error {
	if r.paired {
		a.cli.Note("You are paired already. `hone pair` adds another account of yours.")
		return nil
	}
	code, err := agent.NewPairingCode(data.Owner)
	if err != nil {
		return err
	}
	a.cli.Note("Within an hour, send this code to " + r.name + " in private. Whoever does so first is its owner.")
	if linked, has := r.messenger.(inviter); has {
		fmt.Fprintln(a.cli.Out, linked.Invitation(code.Code))
	}
	fmt.Fprintln(a.cli.Out, code.Code)
	return nil
}

// askForSettings fills in values, and returns the settings that were given. An empty line keeps a saved one.
func (a *app) askForSettings(ctx context.Context, ch config.Channel, values config.Values) (given []config.Setting, err error) {
	var ask func(s config.Setting) (string, error)
	for _, s := range ch.Settings {
		if s.Ask == "" || a.getenv(ch.Variable(s)) != "" {
			continue
		}
		if ask == nil {
			ask = a.asker(ctx, ch, values)
		}
		answer, err := ask(s)
		if err != nil {
			return nil, err
		}
		if answer = strings.Trim(answer, " \t\r\n\"'`"); answer != "" {
			values[s.Key], given = answer, append(given, s)
		} else if values[s.Key] == "" && !s.Optional {
			return nil, fmt.Errorf("%s was not given. %s", s.Ask, ch.Intro)
		}
	}
	return given, nil
}

// asker returns what reads one answer: the next line of piped input, or at a terminal, where a secret is not shown.
func (a *app) asker(ctx context.Context, ch config.Channel, saved config.Values) func(config.Setting) (string, error) {
	fd := int(a.cli.In.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		text, err := unlessStopped(ctx, func() (string, error) { return data.Text(a.cli.In, maxAnswers) })
		return func(config.Setting) (line string, _ error) {
			line, text, _ = strings.Cut(text, "\n")
			return line, err
		}
	}
	a.cli.Note(ch.Intro)
	lines := bufio.NewReader(io.LimitReader(a.cli.In, maxAnswers))
	return func(s config.Setting) (string, error) {
		question := "Enter " + s.Ask
		if saved[s.Key] != "" {
			question += ", or nothing to keep the saved one"
		}
		fmt.Fprint(a.cli.Err, question, ": ")
		if !s.Secret {
			return unlessStopped(ctx, func() (string, error) { return lines.ReadString('\n') })
		}
		defer fmt.Fprintln(a.cli.Err)
		defer func() { _ = term.Restore(fd, state) }() // Ctrl-C would leave the echo off
		return unlessStopped(ctx, func() (string, error) { line, err := term.ReadPassword(fd); return string(line), err })
	}
}

func unlessStopped(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() { line, err := read(); text = line; done <- err }()
	select {
	case <-ctx.Done():
		return "", errors.New("stopped")
	case err := <-done:
		return text, err
	}
}
