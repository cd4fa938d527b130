package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hone/core"
	"hone/data"
	"hone/facades/command"
)

// eachQuery answers the arguments as one query or, without any, each line of standard input.
func (c *CLI) eachQuery(cmd *cobra.Command, args []string, answer func(query string) (command.Reply, error)) error {
	one := func(query string) error {
		reply, err := answer(query)
		if err != nil {
			return err
		}
		return c.Show(cmd, reply)
	}
	if len(args) > 0 {
		return one(strings.Join(args, " "))
	}
	lines := bufio.NewScanner(data.Decode(c.In))
	lines.Buffer(nil, core.MaxMessage)
	for lines.Scan() {
		if err := one(lines.Text()); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is %w", data.TooLarge(core.MaxMessage))
	}
	return lines.Err()
}

func (c *CLI) route() *cobra.Command {
	cmd := &cobra.Command{Use: "route [TEXT...]", Short: "Show which skill a request would get; without TEXT, one for each line of input"}
	JSONFlag(cmd)
	cmd.RunE = c.withChat(func(cmd *cobra.Command, chat *command.Chat, args []string) error {
		catalog, err := chat.Agent.Skills.Scan(cmd.Context())
		if err != nil {
			return err
		}
		for _, problem := range catalog.Problems {
			c.Note(problem.Error())
		}
		return c.eachQuery(cmd, args, func(query string) (command.Reply, error) {
			route := chat.Agent.Route(cmd.Context(), catalog, query)
			result := struct {
				Skill     *string  `json:"skill"`
				Shortlist []string `json:"shortlist"`
			}{Shortlist: []string{}}
			line := "direct"
			if route.Skill != "" {
				result.Skill, line = &route.Skill, route.Skill
			}
			for _, candidate := range route.Shortlist {
				result.Shortlist = append(result.Shortlist, candidate.Name)
				line += fmt.Sprintf("  [%s %.2f]", candidate.Name, candidate.Score)
			}
			return command.Reply{Data: result, Blocks: []command.Block{{Text: line}}}, nil
		})
	})
	return cmd
}

func (c *CLI) search() *cobra.Command {
	cmd := &cobra.Command{Use: "search [TEXT...]", Short: "Search facts and past messages; without TEXT, for each line of input"}
	JSONFlag(cmd)
	limit := cmd.Flags().Int("limit", 10, "the most results for each query")
	cmd.RunE = c.withChat(func(cmd *cobra.Command, chat *command.Chat, args []string) error {
		if *limit < 1 {
			return fmt.Errorf("%w: --limit must be at least 1", command.ErrUsage)
		}
		return c.eachQuery(cmd, args, func(query string) (command.Reply, error) { return chat.Search(cmd.Context(), query, *limit) })
	})
	return cmd
}
