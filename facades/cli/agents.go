package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"hone/facades/command"
)

// AgentFlag gives a command, and those below it, --agent.
func (c *CLI) AgentFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().StringP("agent", "a", "", "talk to this agent, or work on its skills, memory and schedules")
	_ = cmd.RegisterFlagCompletionFunc("agent", c.completing("AGENT")) // it fails only for a flag that is missing
}

// RefuseAgent makes commands that work on no single agent say so, and not answer for the default one.
func RefuseAgent(commands ...*cobra.Command) {
	for _, cmd := range commands {
		cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("agent") {
				return fmt.Errorf("%w: `%s` takes no --agent", command.ErrUsage, cmd.CommandPath())
			}
			return nil
		}
		RefuseAgent(cmd.Commands()...)
	}
}

// switchAgent puts a chat before the agent that --agent names.
func switchAgent(cmd *cobra.Command, chat *command.Chat) error {
	if name, _ := cmd.Flags().GetString("agent"); name != "" { // a command without the flag has the default agent
		return chat.Switch(name)
	}
	return nil
}
