package command

import (
	"context"
	"fmt"
	"strings"

	"hone/core"
	"hone/core/targets"
)

func targetCommands() []Command {
	return []Command{
		{Name: "targets list", Help: "List the places that notifications can go to", Lists: true, Run: listTargets},
		{Name: "targets add", Args: "NAME KIND [ADDRESS] [SECRET]", Help: "Add a webhook, a feishu, wecom or dingtalk robot, or a paired chat", Lists: true, Run: addTarget},
		{Name: "targets test", Args: "TARGET", Help: "Send a target a test message", Run: testTarget},
		{Name: "targets remove", Args: "TARGET", Help: "Remove a target", Run: removeTarget},
	}
}

func listTargets(_ context.Context, c *Chat, _ []string) (Reply, error) {
	list, err := c.Agent.Targets()
	return listing(list, "There are no targets. "+c.spell("targets add NAME KIND ADDRESS")+" adds one.", []string{"Name", "Kind"}, func(t core.TargetSummary) []string {
		if t.Signed {
			t.Kind += ", signed"
		}
		return []string{t.Name, strings.TrimSpace(t.Kind + " " + t.Account)}
	}), err
}

func addTarget(ctx context.Context, c *Chat, args []string) (Reply, error) {
	add := func(address, secret string) (Reply, error) {
		t, err := c.Agent.AddTarget(ctx, targets.Target{Name: args[0], Kind: args[1], Address: address, Secret: secret})
		reply := Reply{Data: t, Blocks: []Block{{Text: "The target " + t.Name + " is added."}, hint("%s tries it.", c.spell("targets test %s", t.Name))}}
		if c.Address.Channel != "" && t.Kind != targets.Chat {
			reply.Blocks = append(reply.Blocks, hint("I have not stored your message, but %s has. Delete it, as the address is a secret.", c.Address.Channel))
		}
		return reply, err
	}
	if args[2] != "" || c.Place != InShell {
		return add(args[2], args[3])
	}
	// From a pipe or an editor, they stay out of the shell's history.
	const prompt = "# Below, put the address, and on the next line the secret, if there is one.\n"
	return Reply{Edit: &Edit{Name: "target.txt", Text: prompt, Save: func(text string) (Reply, error) {
		words := strings.Fields(strings.Replace(text, strings.TrimSpace(prompt), "", 1))
		if len(words) == 0 || len(words) > 2 {
			return Reply{}, fmt.Errorf("%w: give an address, and at most a secret besides", ErrUsage)
		}
		return add(words[0], append(words, "")[1])
	}}}, nil
}

func testTarget(ctx context.Context, c *Chat, args []string) (Reply, error) {
	outcome, err := c.Agent.TestTarget(ctx, args[0])
	return say("%s", outcome), err
}

func removeTarget(ctx context.Context, c *Chat, args []string) (Reply, error) {
	return say("The target %s is removed. What is scheduled for it comes to you.", args[0]), c.Agent.RemoveTarget(ctx, args[0])
}
