package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"hone/core"
	"hone/facades/cli/term"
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
