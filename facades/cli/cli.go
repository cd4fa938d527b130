// Package cli is the command line: it turns arguments into calls on the core and
// prints what comes back. Data goes to stdout and everything else to stderr. It
// holds no business logic, and may import core and the other facades' shared parts.
package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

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

// JSONFlag gives a command --json.
func JSONFlag(cmd *cobra.Command) { cmd.Flags().Bool("json", false, "print JSON") }

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json") // a command without the flag prints text
	return wanted
}

// Show prints a reply, as JSON if the command was asked for that.
func (c *CLI) Show(cmd *cobra.Command, reply command.Reply) error {
	for _, warning := range reply.Warnings {
		c.Note(warning.Error())
	}
	if wantsJSON(cmd) {
		return c.printJSON(reply.Data)
	}
	out := term.New(c.Out, c.Getenv)
	isHint := func(b command.Block) bool { return b.Kind == command.Hint }
	// Closing hints are for the person, not for the program that reads the output.
	end := len(reply.Blocks)
	for end > 0 && isHint(reply.Blocks[end-1]) {
		end--
	}
	out.Print(reply.Blocks[:end]...)
	for _, block := range reply.Blocks[end:] {
		c.Note(block.Text)
	}
	if offer := reply.Offer; offer != nil {
		c.Note(fmt.Sprintf("Decide with one of:\n  %s\n  %s\n  %s", offer.Approve, offer.Edit, offer.Reject))
	}
	return out.Err()
}

// printJSON also escapes the control characters that JSON allows but a terminal would obey.
func (c *CLI) printJSON(value any) error {
	var raw, safe strings.Builder
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range raw.String() {
		if r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := c.Out.WriteString(safe.String())
	return err
}

// Note tells the person something, quietly, on stderr.
func (c *CLI) Note(text string) {
	term.New(c.Err, c.Getenv).Print(command.Block{Kind: command.Hint, Text: text})
}
