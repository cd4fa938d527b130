package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"hone/core"
	"hone/data"
	"hone/data/search"
	"hone/reflection"
)

func proposalCommands() []Command {
	return []Command{
		{Name: "proposals list", Help: "List the proposals that wait for you", Lists: true, Run: listProposals},
		{Name: "proposals show", Args: "ID", Help: "Show a proposal, with its diff and evidence", Lists: true, Run: showProposal},
		{Name: "proposals approve", Args: "ID", Help: "Accept a proposal", Run: approve},
		{Name: "proposals edit", Args: "ID", Help: "Change a proposal's draft before deciding", Run: editProposal},
		{Name: "proposals reject", Args: "ID", Help: "Turn a proposal down for good", Run: reject},
	}
}

// Card shows a proposal: what prompted it, what it changes, and how to decide.
func (c *Chat) Card(p core.Proposal) Reply {
	what := map[data.ProposalKind]string{
		data.Create: "a new skill, ", data.Revise: "a revision of ", data.Rollback: "a rollback of ", data.Merge: "a merge into ", data.Archive: "archive ",
	}[p.Kind] + skillOf(p)
	evidence := []string{"Why: " + p.Reason}
	for i, request := range p.Requests {
		evidence = append(evidence, "  • "+search.Clip(request, 160))
		if p.Complaints[i] != "" {
			evidence = append(evidence, "    you said: "+search.Clip(p.Complaints[i], 160))
		}
	}
	reply := Reply{Data: p, Blocks: []Block{title("Proposal %d: %s", p.ID, what), {Text: strings.Join(evidence, "\n")}, {Kind: Diff, Text: p.Diff}}}
	if p.Replay != nil {
		reply.Blocks = append(reply.Blocks, proof(*p.Replay)...)
	}
	if p.Caution != "" {
		reply.Blocks = append(reply.Blocks, title("%s", p.Caution))
	}
	if p.State != data.Live {
		reply.Blocks = append(reply.Blocks, hint("It is %s.", p.State))
		return reply
	}
	reply.Offer = &Offer{
		Approve: c.spell("proposals approve %d", p.ID), Edit: c.spell("proposals edit %d", p.ID), Reject: c.spell("proposals reject %d", p.ID),
	}
	return reply
}

func skillOf(p core.Proposal) string {
	if p.Agent == "" {
		return p.Skill
	}
	return p.Skill + " (of " + p.Agent + ")"
}

// proof shows a replay: its summary, and each case before and after.
func proof(p reflection.Proof) []Block {
	var lines []string
	for _, c := range p.Cases {
		lines = append(lines, fmt.Sprintf("  %s: %s", c.Verdict, search.Clip(c.Request, 100)))
		if c.Verdict != reflection.Inconclusive {
			lines = append(lines, "    before: "+search.Clip(c.Before, 200), "    after:  "+search.Clip(c.After, 200))
		}
		for _, note := range c.Notes {
			lines = append(lines, "    ("+note+")")
		}
	}
	for _, rule := range p.Retired {
		lines = append(lines, "Retired, as you have since asked otherwise: "+search.Clip(rule, 160))
	}
	for _, harm := range p.Breaks {
		lines = append(lines, "Careful: "+harm)
	}
	lines = append(lines, fmt.Sprintf("That took %d of at most %d calls.", p.Calls, reflection.ReplayBudget))
	return []Block{title("Replay: %s", p.Summary), {Text: strings.Join(lines, "\n")}}
}

func learn(ctx context.Context, c *Chat, args []string) (Reply, error) {
	p, err := c.Agent.ProposeFromChat(ctx, c.Session(), args[0])
	return c.Card(p), err
}

func testSkill(ctx context.Context, c *Chat, args []string) (Reply, error) {
	against, err := number(args[1], "version")
	if err != nil {
		return Reply{}, err
	}
	result, compared, err := c.Agent.TestSkill(ctx, args[0], int(against))
	before := "a direct answer"
	if compared > 0 {
		before = fmt.Sprintf("v%d", compared)
	}
	reply := Reply{Blocks: append([]Block{{Text: fmt.Sprintf("%s as it is now, against %s", args[0], before)}}, proof(result)...), Failed: !result.Passed}
	reply.Data = struct {
		Skill   string `json:"skill"`
		Against int    `json:"against"`
		reflection.Proof
	}{args[0], compared, result}
	return reply, err
}

func listProposals(ctx context.Context, c *Chat, _ []string) (Reply, error) {
	proposals, err := c.Agent.Proposals(ctx)
	if len(proposals) == 1 && c.Place == InChat {
		return c.Card(proposals[0]), err
	}
	reply := listing(proposals, "No proposal is waiting.", []string{"ID", "Kind", "Skill", "Why"}, func(p core.Proposal) []string {
		return []string{fmt.Sprint(p.ID), string(p.Kind), skillOf(p), p.Reason}
	})
	if len(proposals) > 0 {
		reply.Blocks = append(reply.Blocks, hint("%s shows one, with its diff.", c.spell("proposals show ID")))
	}
	dropped, droppedErr := c.Agent.DB.RefusedSince(c.Agent.Now().AddDate(0, 0, -7))
	for _, p := range dropped { // the owner may be waiting for one of these
		reply.Blocks = append(reply.Blocks, hint("%s: no proposal for %s, as %s.", c.when(p.Updated), cmp.Or(p.Skill, "a new skill"), p.Reason))
	}
	return reply, cmp.Or(err, droppedErr)
}

func (c *Chat) proposal(word string) (core.Proposal, error) {
	id, err := number(word, "proposal")
	if err != nil {
		return core.Proposal{}, err
	}
	return c.Agent.Proposal(id)
}

func showProposal(_ context.Context, c *Chat, args []string) (Reply, error) {
	p, err := c.proposal(args[0])
	return c.Card(p), err
}

func approve(ctx context.Context, c *Chat, args []string) (Reply, error) {
	p, err := c.proposal(args[0])
	if err != nil {
		return Reply{}, err
	}
	version, err := c.Agent.Approve(ctx, p.ID)
	if p.Agent != c.Agent.Name() { // the commands that take it back are for a chat with that agent
		return say("Approved: %s.", skillOf(p)), err
	}
	if p.Kind == data.Archive {
		return say("Archived. %s brings it back.", c.spell("skills restore %s", p.Skill)), err
	}
	return c.saved(p.Skill, version), err
}

func reject(ctx context.Context, c *Chat, args []string) (Reply, error) {
	p, err := c.proposal(args[0])
	if err != nil {
		return Reply{}, err
	}
	return say("Rejected. Hone will not propose this again."), c.Agent.Reject(ctx, p.ID)
}

func editProposal(ctx context.Context, c *Chat, args []string) (Reply, error) {
	p, err := c.proposal(args[0])
	if err != nil {
		return Reply{}, err
	}
	if p.State != data.Live || p.Draft == "" {
		return Reply{}, fmt.Errorf("proposal %d has no live draft to edit", p.ID)
	}
	return Reply{Edit: &Edit{Name: p.Skill + ".md", Text: p.Draft, Save: func(edited string) (Reply, error) {
		p, err := c.Agent.EditProposal(context.WithoutCancel(ctx), p.ID, edited, p.Hash)
		return c.Card(p), err
	}}}, nil
}

func reflect(ctx context.Context, c *Chat, _ []string) (Reply, error) {
	var lines []string
	err := c.Agent.Reflect(ctx, func(e core.Event) {
		if e.Kind == core.Notice || e.Kind == core.Reflected {
			lines = append(lines, e.Text)
		}
	})
	waiting, listErr := c.Agent.Proposals(ctx)
	for _, p := range waiting {
		lines = append(lines, c.Mention(p))
	}
	if err != nil && len(lines) > 0 { // what was done before the failure still stands
		err = fmt.Errorf("%w\n%s", err, strings.Join(lines, "\n"))
	}
	return say("%s", cmp.Or(strings.Join(lines, "\n"), "Learning is up to date.")), errors.Join(err, listErr)
}

// Mention tells of a proposal in one line.
func (c *Chat) Mention(p core.Proposal) string {
	return fmt.Sprintf("Proposal %d is waiting: %s %s. See it with: %s", p.ID, p.Kind, p.Skill, c.spell("proposals show %d", p.ID))
}
