package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"hone/facades/cli/term"
	"hone/facades/command"
)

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
