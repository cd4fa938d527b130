package command

import (
	"context"

	"hone/data"
	"hone/data/search"
)

func pairCommands() []Command {
	return []Command{
		{Name: "pair owner", Help: "Make a code that pairs a chat account of your own", Lists: true, Run: pairingCode(data.Owner, "Send it to your bot. Whoever sends it first can do all that you can.")},
		{Name: "pair guest", Help: "Make a code that lets a guest in", Lists: true, Run: pairingCode(data.Guest, "Your guest sends it to your bot.")},
		{Name: "pair list", Help: "List your accounts, your guests, groups, and the strangers who have written", Lists: true, Run: listAccounts},
		{Name: "pair admit", Args: "ACCOUNT", Help: "Let a stranger in as a guest, or all members of a group", Run: admit},
		{Name: "pair revoke", Args: "ACCOUNT", Help: "Make a stranger of an account", Run: dismiss},
	}
}

func pairingCode(role data.Role, who string) func(context.Context, *Chat, []string) (Reply, error) {
	return func(_ context.Context, c *Chat, _ []string) (Reply, error) {
		code, err := c.Agent.NewPairingCode(role)
		return Reply{Data: code, Blocks: []Block{{Text: code.Code}, hint("%s It works once, until %s.", who, c.when(code.Expires))}}, err
	}
}

func listAccounts(_ context.Context, c *Chat, _ []string) (Reply, error) {
	accounts, err := c.Agent.DB.Accounts()
	return listing(accounts, "Nobody is paired. "+c.spell("pair")+" makes a code for you.", []string{"Account", "Is", "Since", "Name"}, func(a data.Account) []string {
		role := string(a.Role)
		switch {
		case a.Group && a.Admitted():
			role = "group, open to its members"
		case a.Group:
			role = "group"
		}
		return []string{a.Handle(), role, c.when(a.Since), search.Clip(a.Name, 40)}
	}), err
}

func admit(_ context.Context, c *Chat, args []string) (Reply, error) {
	account, err := c.Agent.Admit(args[0])
	if account.Group {
		return say("Every member of %s may now speak to Hone there.", account.Handle()), err
	}
	return say("%s is now a guest.", account.Handle()), err
}

func dismiss(_ context.Context, c *Chat, args []string) (Reply, error) {
	account, err := c.Agent.Dismiss(args[0])
	if account.Group {
		return say("In %s, Hone now answers only you and your guests. Unused codes are void.", account.Handle()), err
	}
	return say("%s is now a stranger. Unused codes are void.", account.Handle()), err
}
