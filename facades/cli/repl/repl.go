// Package repl owns the conversation in a terminal: an inline interface for a
// person, and a line-by-line one for a pipe. It knows the assistant only as a
// Chat, and imports term and the types of core and command.
package repl

import (
	"context"
	"errors"
	"os"
	"os/signal"

	"hone/core"
	"hone/facades/cli/term"
	"hone/facades/command"
)

// Chat is the assistant, as the REPL sees it.
type Chat interface {
	// Send handles one input, a message or a slash command. Events of a turn go
	// to emit; a command returns its Reply. It is safe to call concurrently.
	Send(ctx context.Context, line string, emit func(core.Event)) (command.Reply, error)
	// Complete lists commands, their arguments and skill names. It is called at
	// each keystroke of a line that begins with a slash.
	Complete(line string) []command.Completion
	// Immediate is true for commands that may run while a turn is streaming, such as /stop and /exit.
	Immediate(line string) bool
	// Greeting returns what is shown first.
	Greeting(ctx context.Context) (command.Reply, error)
	// News returns the next proposal not yet shown to the owner, or an empty Reply.
	News(ctx context.Context) (command.Reply, error)
	// History returns earlier messages, oldest first. The REPL keeps no history file.
	History(ctx context.Context) ([]string, error)
	// Learn runs background learning until ctx ends. It emits Learning, Notice and Proposed events,
	// and for a delegated task Asking, which stands until that turn's Joined.
	Learn(ctx context.Context, emit func(core.Event)) error
	// Consent answers an Asking event, without waiting for the step. It returns
	// false when the question has already been answered or has expired.
	Consent(step int64, answer core.Consent) bool
	// SetAttended says whether there is someone to answer an Asking event.
	SetAttended(attended bool)
}

// Run converses until the input or ctx ends, or the owner leaves. It returns
// once every call to chat has. SIGINT only stops an answer here, so the caller
// must not cancel ctx on it.
func Run(ctx context.Context, chat Chat, in, out, errOut *os.File, getenv func(string) string) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	screen := term.New(out, getenv)
	attended := screen.IsTerminal() && term.IsTerminal(in)
	chat.SetAttended(attended)
	if attended {
		return runTUI(ctx, newModel(ctx, chat, screen.Layout(), getenv), in, out, interrupts)
	}
	return newPipe(chat, out, errOut, interrupts).run(ctx, in)
}

// stopped reports whether err only says that ctx was cancelled.
func stopped(ctx context.Context, err error) bool {
	return ctx.Err() != nil && errors.Is(err, ctx.Err())
}
