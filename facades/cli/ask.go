package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"hone/core"
	"hone/data"
	"hone/facades/cli/repl"
	"hone/facades/cli/term"
	"hone/facades/command"
)

func (c *CLI) ask() *cobra.Command {
	cmd := &cobra.Command{
		Use: "ask [TEXT...]", Short: "Ask one thing and exit",
		Example: "  hone ask \"pros and cons of renting\"\n  hone ask \"proofread this\" < letter.txt",
	}
	JSONFlag(cmd)
	session := cmd.Flags().StringP("session", "s", "", "go on in this session, or start it (default: a new one)")
	_ = cmd.RegisterFlagCompletionFunc("session", c.completing("SESSION")) // it fails only for a flag that is missing
	incognito := IncognitoFlag(cmd)
	cmd.Flags().Bool("no-wait", false, "do not wait for the tasks that the answer delegates")
	cmd.MarkFlagsMutuallyExclusive("session", "incognito")
	cmd.RunE = c.withChat(func(cmd *cobra.Command, chat *command.Chat, args []string) error {
		material, err := c.piped(core.MaxMessage)
		if err != nil {
			return err
		}
		in := core.Input{Session: *session, Facade: chat.Facade, Scope: chat.Scope, Text: strings.Join(args, " "), Material: material, OneShot: *session == "", Incognito: *incognito}
		if in.Text == "" || in.Text == "-" {
			in.Text, in.Material, in.Piped = material, "", true
		}
		if strings.TrimSpace(in.Text) == "" {
			return fmt.Errorf("%w: hone ask TEXT, or pipe the text in", command.ErrUsage)
		}
		if err := c.answer(cmd, chat.Agent, in); err != nil {
			return err
		}
		if err := chat.Agent.Unread(cmd.Context(), func(e core.Event) { c.Note(e.Text) }); err != nil {
			return err
		}
		p, err := chat.Agent.Announce(data.Mentioned)
		if p != nil {
			c.Note(chat.Mention(*p))
		}
		return err
	})
	return cmd
}

// answer streams to a terminal. A pipe gets the answer whole or not at all, as a fragment cannot be taken back.
func (c *CLI) answer(cmd *cobra.Command, agent *core.AgentCore, in core.Input) error {
	out := term.New(c.Out, c.Getenv)
	stream, streaming := out.Stream(), out.IsTerminal() && !wantsJSON(cmd)
	ctx, stop := untilSignal(cmd)
	defer stop()
	var shown strings.Builder
	aside := term.New(c.Err, c.Getenv)
	in.Attended = term.IsTerminal(c.In) && aside.IsTerminal()
	if in.Attended && !noWait(cmd) {
		leave, err := agent.Host()
		if err != nil {
			return err
		}
		defer leave()
	}
	answer, err := agent.Handle(ctx, in, func(e core.Event) {
		switch e.Kind {
		case core.Delta:
			if streaming {
				stream.Write(e.Text)
				shown.WriteString(e.Text)
			}
		case core.Restarted:
			stream.SetAside()
			shown.Reset()
		case core.Notice:
			stream.Hide()
			c.Note(e.Text)
		case core.Planned, core.Stepped:
			stream.Hide()
			aside.Print(term.Progress(e)...)
		case core.Asking:
			stream.Hide()
			c.consent(ctx, agent, e.Step)
		}
	})
	stream.Close()
	if errors.Is(err, context.Canceled) {
		err = errors.New("stopped")
	}
	switch {
	case err != nil && answer.Turn != 0:
		return fmt.Errorf("%w\nThe message is kept in session %s", err, answer.Session)
	case err != nil:
		return err
	case wantsJSON(cmd):
		return c.conclude(ctx, cmd, agent, answer)
	}
	if rest := strings.TrimPrefix(answer.Text, strings.TrimSpace(shown.String())); rest != "" {
		out.Print(command.Block{Kind: command.Markdown, Text: rest})
	}
	if term.IsTerminal(c.Err) {
		c.Note(term.Footer(&answer))
	}
	return cmp.Or(out.Err(), c.conclude(ctx, cmd, agent, answer))
}

// consent puts a call to the owner, and waits for the answer.
func (c *CLI) consent(ctx context.Context, agent *core.AgentCore, step *core.Step) {
	ctx, cancel := context.WithTimeout(ctx, core.ConsentLife)
	defer cancel()
	agent.Consent(step.ID, term.Consent(ctx, step, c.In, term.New(c.Err, c.Getenv)))
}

// REPL runs a conversation, and makes reflection due when it ends.
func (c *CLI) REPL(cmd *cobra.Command, _ []string) error {
	agent, err := c.Open()
	if err != nil {
		return err
	}
	chat := &command.Chat{Agent: agent, Models: c.Models, Facade: "repl", Place: command.InChat}
	if err := switchAgent(cmd, chat); err != nil {
		return err
	}
	if incognito, _ := cmd.Flags().GetBool("incognito"); incognito { // a command without the flag keeps its conversation
		chat.Incognito()
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGHUP) // the REPL has its own use for Ctrl-C
	defer stop()
	return errors.Join(repl.Run(ctx, chat, c.In, c.Out, c.Err, c.Getenv), agent.EndChat())
}

// IncognitoFlag gives a command --incognito.
func IncognitoFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("incognito", false, "keep nothing of the conversation, and learn nothing from it")
}

// conclude prints the results of the tasks that an answer has delegated and, with --json, the answer itself.
func (c *CLI) conclude(ctx context.Context, cmd *cobra.Command, agent *core.AgentCore, answer core.Answer) error {
	results, err := c.awaitErrands(ctx, cmd, agent, answer)
	out := term.New(c.Out, c.Getenv)
	for _, result := range results {
		if !wantsJSON(cmd) {
			out.Print(command.Block{Kind: command.Markdown, Text: result.Text})
		}
		if result.Failed {
			err = cmp.Or(err, errors.New("a delegated task has no result"))
		}
	}
	if !wantsJSON(cmd) {
		return errors.Join(err, out.Err())
	}
	return errors.Join(err, c.printJSON(struct {
		core.Answer
		Results []core.Result `json:"results,omitempty"`
	}{answer, results}))
}

// awaitErrands waits for the tasks that an answer has delegated, as a one-shot has no later in which to show them.
func (c *CLI) awaitErrands(ctx context.Context, cmd *cobra.Command, agent *core.AgentCore, answer core.Answer) ([]core.Result, error) {
	if noWait(cmd) || len(answer.Tasks) == 0 {
		return nil, nil
	}
	c.Note("Waiting for the result. Ctrl-C leaves the task running.")
	results, err := agent.AwaitErrands(ctx, answer, func(e core.Event) {
		if e.Kind == core.Asking {
			c.consent(ctx, agent, e.Step)
		}
	})
	if errors.Is(err, context.Canceled) {
		c.Note("The result comes with your next `hone` or `hone ask`.")
		return nil, nil
	}
	return results, err
}

func noWait(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("no-wait") // a command without the flag waits
	return wanted
}
