package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hone/core"
	"hone/data/wording"
)

func stats(_ context.Context, c *Chat, args []string) (Reply, error) {
	days, err := number(args[0], "days")
	if err != nil {
		return Reply{}, err
	}
	s, err := c.Agent.Stats(int(min(cmp.Or(days, 30), 36500)))
	reply := Reply{Data: s, Blocks: []Block{{Kind: Table, Rows: [][]string{
		{"Answers", "Count", "Record"},
		{"direct", strconv.Itoa(s.Direct.Total()), record(s.Direct)},
		{"with a skill", strconv.Itoa(s.WithSkill.Total()), record(s.WithSkill)},
	}}}}
	if len(s.ByModel) == 0 {
		return reply, err
	}
	total := fmt.Sprintf("The last %s cost %s, which is %s a turn. Today: %s", wording.Count(s.Days, "day"), money(s.Cost), money(s.CostPerTurn), money(s.Today))
	if s.DailyCap > 0 {
		total += " of a cap of " + money(s.DailyCap)
	}
	reply.Blocks = append(reply.Blocks, spending("Day", s.ByDay), spending("Model", s.ByModel), spending("Skill", s.BySkill), spending("Turn", s.ByTurn), Block{Text: total + "."})
	if slices.ContainsFunc(s.ByModel, func(m core.Spend) bool { return m.Estimated > 0 }) {
		reply.Blocks = append(reply.Blocks, hint("Where a provider gave no token counts, Hone estimated them."))
	}
	if len(s.Unpriced) > 0 {
		reply.Blocks = append(reply.Blocks, hint("Counted as free: %s. Set prices in config.yaml.", strings.Join(s.Unpriced, ", ")))
	}
	return reply, err
}

func money(amount float64) string { return strconv.FormatFloat(amount, 'f', 4, 64) }

func spending(by string, groups []core.Spend) Block {
	return listing(groups, "", []string{by, "Calls", "Errors", "Tokens in", "Tokens out", "Time", "Cost"}, func(s core.Spend) []string {
		return []string{
			s.Name, strconv.Itoa(s.Calls), strconv.Itoa(s.Errors), strconv.Itoa(s.Input), strconv.Itoa(s.Output),
			fmt.Sprintf("%.1f s", float64(s.Millis)/1000), money(s.Cost),
		}
	}).Blocks[0]
}

func model(ctx context.Context, c *Chat, args []string) (Reply, error) {
	if name := c.Agent.Name(); args[0] != "" && name != "" {
		return Reply{}, fmt.Errorf("an agent's model is set in its file; %s opens it", c.spell("agents edit %s", name))
	} else if args[0] != "" {
		err := c.Models.Use(ctx, args[0])
		return say("The model is now %s.", c.Agent.Models().Chat.Name), err
	}
	models := c.Agent.Models()
	reply := say("Chat: %s\nReflection: %s", models.Chat.Name, models.Reflection.Name)
	if models.Err != nil {
		reply = say("%v", models.Err)
	}
	if available := c.Models.Available(ctx); len(available) > 0 {
		reply.Blocks = append(reply.Blocks, hint("On your own servers:\n  %s", strings.Join(available, "\n  ")))
	}
	reply.Blocks = append(reply.Blocks, hint("/model PROVIDER/MODEL changes it."))
	return reply, nil
}
