package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hone/core"
	"hone/core/tools"
	"hone/data/search"
)

func toolCommands() []Command {
	return []Command{
		{Name: "tools", Help: "List the tools", Lists: true, Run: listTools},
		{Name: "allow list", Help: "List the standing rules for tools", Lists: true, Run: listRules},
		{Name: "allow folder", Args: "PATH...", Help: "Let the file and shell tools work in a folder", Run: addRule(tools.FolderRule, "The file and shell tools may now read and write %s.")},
		{Name: "allow command", Args: "WORDS...", Help: "Run commands that begin with these words without asking", Run: addRule(tools.CommandRule, "Commands that begin with `%s` now run without asking, where there is a sandbox.")},
		{Name: "allow site", Args: "HOST", Help: "Fetch from a site without asking", Run: addRule(tools.SiteRule, "Hone may now fetch from %s without asking.")},
		{Name: "allow send", Args: "HOST", Help: "Send to a site without asking", Run: addRule(tools.SendRule, "Hone may now send to %s without asking.")},
		{Name: "allow target", Args: "TARGET", Help: "Notify a target without asking", Run: addRule(tools.TargetRule, "Hone may now notify %s without asking.")},
		{Name: "allow host", Args: "HOST", Help: "Fetch from a host even at a private address", Run: addRule(tools.HostRule, "Hone may now fetch from %s without asking, even at a private address.")},
		{Name: "allow tool", Args: "TOOL", Help: "Run a tool without asking; a trailing * matches several", Run: addRule(tools.ToolRule, "%s now runs without asking. Plugins and MCP servers run unconfined, with all your rights.")},
		{Name: "allow revoke", Args: "RULE", Help: "Remove a standing rule, by its id", Run: revokeRule},
		{Name: "deny tool", Args: "TOOL", Help: "Switch a tool off", Run: addRule(tools.DenyRule, "%s is switched off.")},
	}
}

func listTools(ctx context.Context, c *Chat, _ []string) (Reply, error) {
	rows, problems, err := c.Agent.ListTools(ctx)
	reply := listing(rows, "There are no tools.", []string{"Tool", "Does"}, func(r core.ToolSummary) []string {
		if r.Denied {
			r.Description = "(denied) " + r.Description
		}
		return []string{r.Name, search.Clip(r.Description, 100)}
	})
	reply.Warnings = problems
	return reply, err
}

func listRules(_ context.Context, c *Chat, _ []string) (Reply, error) {
	rules, err := tools.LoadRules(c.Agent.DB.Store)
	reply := listing(rules, "There are no standing rules.", []string{"ID", "Kind", "Value"}, func(r tools.Rule) []string {
		return []string{fmt.Sprint(r.ID), string(r.Kind), r.Value}
	})
	if len(rules) > 0 {
		reply.Blocks = append(reply.Blocks, hint("%s removes one.", c.spell("allow revoke ID")))
	}
	return reply, err
}

// addRule makes the command that stores a rule of one kind, and says what follows from it.
func addRule(kind tools.RuleKind, consequence string) func(context.Context, *Chat, []string) (Reply, error) {
	return func(ctx context.Context, c *Chat, args []string) (Reply, error) {
		rule, err := tools.NewRule(kind, args[0])
		if err != nil {
			return Reply{}, err
		}
		reply := say(consequence, rule.Value)
		if kind == tools.ToolRule || kind == tools.DenyRule {
			all, _ := c.Agent.AllTools(ctx) // what is broken has no tools
			if !slices.ContainsFunc(all, func(tool tools.Tool) bool { return rule.Names(tool.Name) }) {
				reply = say("No tool is named %s now; %s lists them. The rule is kept, in case one comes.", rule.Value, c.spell("tools"))
			}
		}
		return reply, c.Agent.Allow(rule)
	}
}

func revokeRule(_ context.Context, c *Chat, args []string) (Reply, error) {
	id, err := number(args[0], "rule")
	if err != nil {
		return Reply{}, err
	}
	rule, err := c.Agent.RevokeRule(id)
	return say("Revoked: %s", rule), err
}

func safeMode(_ context.Context, c *Chat, args []string) (Reply, error) {
	var err error
	switch rule := (tools.Rule{Kind: tools.SafeRule}); strings.ToLower(args[0]) {
	case "on":
		err = c.Agent.Allow(rule)
	case "off":
		err = c.Agent.Revoke(rule)
	case "":
	default:
		err = fmt.Errorf("%w: %s", ErrUsage, c.spell("safe [on|off]"))
	}
	rules, loadErr := tools.LoadRules(c.Agent.DB.Store)
	switch err = cmp.Or(err, loadErr); {
	case c.Agent.Tools.Safe:
		return say("Safe mode is on, and stays on while config.yaml has safe_mode: true."), err
	case len(rules.Values(tools.SafeRule)) > 0:
		return say("Safe mode is on: Hone reads and fetches, and writes, sends and runs nothing."), err
	default:
		return say("Safe mode is off."), err
	}
}
