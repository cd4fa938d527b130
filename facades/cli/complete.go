package cli

import (
	"github.com/spf13/cobra"

	"hone/facades/cli/term"
	"hone/facades/command"
)

// completing offers the values of a kind of argument, such as SKILL, as the agent of --agent has them.
func (c *CLI) completing(argument string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (values []string, _ cobra.ShellCompDirective) {
		if argument == "PATH..." {
			return nil, cobra.ShellCompDirectiveFilterDirs
		}
		if agent, err := c.Open(); err == nil {
			chat := &command.Chat{Agent: agent}
			_ = switchAgent(cmd, chat) // a name that is half typed leaves the default one
			for _, option := range chat.Values(argument, "") {
				values = append(values, term.OneLine(option.Line)+"\t"+term.OneLine(option.Help))
			}
		}
		return values, cobra.ShellCompDirectiveNoFileComp
	}
}

// completingFirst is completing for a command's first argument alone.
func (c *CLI) completingFirst(argument string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return c.completing(argument)(cmd, args, typed)
	}
}
