// Package cli is the command line: it turns arguments into calls on the core and
// prints what comes back. Data goes to stdout and everything else to stderr. It
// holds no business logic, and may import core and the other facades' shared parts.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"hone/core"
	"hone/data"
	"hone/facades/cli/term"
	"hone/facades/command"
	"hone/skills"
)

// CLI is the terminal, and the way to the assistant.
type CLI struct {
	In, Out, Err *os.File
	Getenv       func(string) string
	// Open returns the assistant. It is called only by commands that need one.
	Open   func() (*core.AgentCore, error)
	Models command.Models
}

// Commands returns the subcommands that work on the assistant.
func (c *CLI) Commands() []*cobra.Command {
	top := []*cobra.Command{c.ask()}
	groups := map[string]*cobra.Command{}
	for _, row := range command.All() {
		if row.Place == command.InChat {
			continue
		}
		name, word, grouped := strings.Cut(row.Name, " ")
		if !grouped {
			top = append(top, c.fromTable(name, row))
			continue
		}
		if groups[name] == nil { // its bare name runs its first row
			groups[name] = c.fromTable(name, row)
			groups[name].Args = cobra.NoArgs
			top = append(top, groups[name])
		}
		groups[name].AddCommand(c.fromTable(word, row))
	}
	groups["skills"].AddCommand(c.route(), c.addSkills())
	groups["memory"].AddCommand(c.search())
	return append(top, c.imports())
}

// withChat opens the assistant for a command.
func (c *CLI) withChat(run func(cmd *cobra.Command, chat *command.Chat, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		agent, err := c.Open()
		if err != nil {
			return err
		}
		chat := &command.Chat{Agent: agent, Models: c.Models, Facade: "cli", Place: command.InShell}
		if err := switchAgent(cmd, chat); err != nil {
			return err
		}
		return run(cmd, chat.Current(), args)
	}
}

func (c *CLI) fromTable(name string, row command.Command) *cobra.Command {
	cmd := &cobra.Command{Use: strings.TrimSpace(name + " " + row.Args), Short: row.Help}
	if row.Lists {
		JSONFlag(cmd)
	}
	if row.Confirms {
		cmd.Flags().BoolP("yes", "y", false, "do it without asking")
	}
	cmd.RunE = c.withChat(func(cmd *cobra.Command, chat *command.Chat, args []string) error {
		reply, err := c.confirmed(cmd, row, chat, args)
		if err == nil && reply.Edit != nil {
			reply, err = c.edit(reply.Edit)
		}
		if err != nil {
			return err
		}
		if err = c.Show(cmd, reply); err == nil && reply.Failed {
			err = errors.New("the test failed")
		}
		return err
	})
	first, _, _ := strings.Cut(row.Args, " ")
	cmd.ValidArgsFunction = c.completingFirst(first)
	return cmd
}

// edit takes the new text from a pipe if there is one, and else opens the editor.
func (c *CLI) edit(e *command.Edit) (command.Reply, error) {
	text, err := c.piped(skills.MaxSize)
	switch {
	case err != nil:
		return command.Reply{}, err
	case text != "":
		return e.Save(text)
	case !term.IsTerminal(c.In) && c.Getenv("VISUAL")+c.Getenv("EDITOR") == "":
		return command.Reply{}, errors.New("there is no terminal for an editor; pipe the text in instead")
	}
	return term.Edit(e, c.Getenv)
}

// piped reads standard input, unless that is a terminal or /dev/null.
func (c *CLI) piped(limit int64) (string, error) {
	if info, err := c.In.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return "", nil
	}
	slow := time.AfterFunc(3*time.Second, func() { c.Note("Reading standard input until it ends. If there is none, add </dev/null.") })
	defer slow.Stop()
	text, err := data.Text(c.In, limit)
	if errors.Is(err, data.ErrTooLarge) {
		err = fmt.Errorf("%w; send it in parts", err)
	}
	if err != nil {
		return "", fmt.Errorf("the piped text is %w", err)
	}
	return text, nil
}

// untilSignal ends a command's context at Ctrl-C, a kill or a closed terminal, so that it can clear up.
func untilSignal(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// confirmed runs a command. One that previews first is carried out with --yes, or on a yes at the terminal.
func (c *CLI) confirmed(cmd *cobra.Command, row command.Command, chat *command.Chat, args []string) (command.Reply, error) {
	if yes, _ := cmd.Flags().GetBool("yes"); !yes { // a command without the flag asks nothing
		preview, err := row.Call(cmd.Context(), chat, args)
		if err != nil || !preview.Unconfirmed {
			return preview, err
		}
		if err := c.Show(cmd, preview); err != nil {
			return command.Reply{}, err
		}
		if !term.IsTerminal(c.In) || !term.IsTerminal(c.Err) || wantsJSON(cmd) {
			return command.Reply{}, fmt.Errorf("nothing was changed; add %s to go ahead", command.Yes)
		}
		step := &core.Step{Summary: strings.Join(append([]string{row.Name}, args...), " ")}
		if term.Consent(cmd.Context(), step, c.In, term.New(c.Err, c.Getenv)) == core.Deny {
			return command.Reply{}, errors.New("nothing was changed")
		}
	}
	return row.Call(cmd.Context(), chat, append(args, command.Yes))
}
