package command

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"hone/core"
	"hone/core/agents"
	"hone/data"
	"hone/data/search"
	"hone/data/wording"
)

func agentCommands() []Command {
	return []Command{
		{Name: "agent", Args: "[AGENT]", Help: "Talk to another agent, or to default again", Place: InChat, Run: switchAgent},
		{Name: "agents list", Help: "List the agents, and name the broken ones", Lists: true, Run: listAgents},
		{Name: "agents show", Args: "AGENT", Help: "Print an agent's AGENT.md", Lists: true, Run: showAgent},
		{Name: "agents draft", Args: "SENTENCE...", Help: "Say what an agent is for, and get a draft to confirm", Lists: true, Confirms: true, Run: draftAgent},
		{Name: "agents new", Args: "NAME", Help: "Write an agent", Run: newAgent},
		{Name: "agents edit", Args: "AGENT", Help: "Edit an agent, or with default the assistant's own persona", Run: editAgent},
		{Name: "agents delete", Args: "AGENT", Help: "Archive an agent's folder, and remove its schedules", Lists: true, Run: deleteAgent},
		{Name: "agents restore", Args: "NAME", Help: "Bring a deleted agent back", Run: restoreAgent},
		{Name: "agents check", Help: "Name each fault in the agents' files, with its line", Run: checkAgents},
		{Name: "delegate", Args: "AGENT TASK...", Help: "Hand a task to an agent, to self or to strong, and go on", Lists: true, Run: delegate},
	}
}

// Current returns the chat as it is with the agent of its session: Agent and Scope are that agent's, and the session is shared.
func (c *Chat) Current() *Chat {
	agent := data.AgentOf(c.Session())
	if c.Agent == nil || agent == c.Agent.Name() {
		return c
	}
	current := &Chat{Agent: c.Agent.For(agent), Models: c.Models, Facade: c.Facade, Scope: data.Scope{Person: c.Scope.Person, Agent: agent}, Place: c.Place, Address: c.Address, Group: c.Group, of: c}
	current.attended.Store(c.attended.Load())
	return current
}

// Switch puts the chat before an agent. Coming back to one goes on with the conversation that it had.
func (c *Chat) Switch(typed string) error {
	agent, err := c.Agent.FindAgent(typed)
	if err != nil || agent == data.AgentOf(c.Session()) {
		return err
	}
	c.Agent.EndIncognito(c.Session())
	c.Continue(data.SessionWith(agent, cmp.Or(c.Session(), core.NewSession(""))))
	return nil
}

// fresh names a new session with the same agent.
func (c *Chat) fresh() string {
	if agent := data.AgentOf(c.Session()); agent != "" {
		return core.NewSession(agent)
	}
	return ""
}

func switchAgent(_ context.Context, c *Chat, args []string) (Reply, error) {
	if args[0] != "" {
		if err := c.Switch(args[0]); err != nil {
			return Reply{}, err
		}
	}
	name := data.AgentOf(c.Session())
	if name == "" {
		return Reply{Blocks: []Block{{Text: "You are talking to the default agent."}, hint("/agents lists the others.")}}, nil
	}
	agent, err := c.Agent.Agents.Load(name)
	return Reply{Blocks: []Block{{Text: strings.TrimSpace("You are talking to " + name + ". " + agent.Description)}, hint("/agent default goes back.")}}, err
}

func listAgents(ctx context.Context, c *Chat, _ []string) (Reply, error) {
	list, problems := c.Agent.ListAgents(ctx)
	reply := listing(list, "", []string{"Agent", "Model", "Channels", "Schedules", "Description"}, func(a agents.Agent) []string {
		schedules := ""
		if len(a.Schedules) > 0 {
			schedules = wording.Count(len(a.Schedules), "schedule")
		}
		return []string{a.Name, cmp.Or(a.Model, "the default"), strings.Join(a.Channels, ", "), schedules, search.Clip(a.Description, 100)}
	})
	if reply.Warnings = problems; len(list) == 1 {
		reply.Blocks = append(reply.Blocks, hint("To add one: %s", c.spell("agents draft a running coach who plans my week")))
	}
	return reply, nil
}

func checkAgents(ctx context.Context, c *Chat, _ []string) (Reply, error) {
	list, problems := c.Agent.ListAgents(ctx)
	for _, agent := range list {
		text, _ := c.Agent.AgentText(ctx, agent.Name) // it has just been read
		text.Ignored = text.Ignored[min(len(agent.Ignored), len(text.Ignored)):]
		problems = append(problems, faultsOf(text)...)
	}
	return say("%s, none broken.", wording.Count(len(list), "agent")), errors.Join(problems...)
}

func faultsOf(agent core.AgentText) (faults []error) {
	if agent.Problem != "" {
		faults = append(faults, errors.New(agent.Problem))
	}
	for _, note := range agent.Ignored {
		faults = append(faults, errors.New(agent.Name+": "+note))
	}
	return faults
}

func showAgent(ctx context.Context, c *Chat, args []string) (Reply, error) {
	agent, err := c.Agent.AgentText(ctx, args[0])
	return Reply{Blocks: []Block{{Text: agent.Text}}, Data: agent, Warnings: faultsOf(agent)}, err
}

func draftAgent(ctx context.Context, c *Chat, args []string) (Reply, error) {
	if args[1] == Yes {
		return c.savedAgent(c.Agent.ConfirmAgent(ctx, args[0]))
	}
	draft, err := c.Agent.DraftAgent(ctx, args[0])
	return c.unconfirmed(draft, "This would be the agent "+draft.Name+":\n\n"+strings.TrimSpace(draft.Text), "agents draft", args[0]), err
}

func newAgent(ctx context.Context, c *Chat, args []string) (Reply, error) {
	return c.agentEditor(ctx, core.AgentText{Agent: agents.Agent{Name: args[0]}, Text: core.AgentTemplate}), c.Agent.CheckNewAgent(args[0])
}

func editAgent(ctx context.Context, c *Chat, args []string) (Reply, error) {
	agent, err := c.Agent.AgentText(ctx, args[0])
	return c.agentEditor(ctx, agent), err
}

func (c *Chat) agentEditor(ctx context.Context, agent core.AgentText) Reply {
	return Reply{Edit: &Edit{Name: agent.Name + ".md", Text: agent.Text, Save: func(edited string) (Reply, error) {
		if edited == agent.Text {
			return say("Nothing changed."), nil
		}
		return c.savedAgent(c.Agent.SaveAgent(context.WithoutCancel(ctx), agent.Name, edited, agent.Hash))
	}}}
}

func (c *Chat) savedAgent(agent core.AgentText, err error) (Reply, error) {
	reply := say("Saved %s in %s", agent.Name, c.Agent.Agents.Path(agent.Name))
	if reply.Data, reply.Warnings = agent, faultsOf(agent); agent.Name == agents.Default {
		return reply, err
	}
	talk := "/agent " + agent.Name
	if c.Place == InShell {
		talk = "hone --agent " + agent.Name
	}
	reply.Blocks = append(reply.Blocks, hint("To talk to it: %s", talk))
	return reply, err
}

func deleteAgent(ctx context.Context, c *Chat, args []string) (Reply, error) {
	deleted, err := c.Agent.DeleteAgent(ctx, args[0])
	reply := say("Moved to %s, and removed %s. %s brings it back.", deleted.Path, wording.Count(deleted.Schedules, "schedule"), c.spell("agents restore %s", deleted.Name))
	if reply.Data = deleted; err == nil && strings.EqualFold(args[0], c.Agent.Name()) {
		err = c.Switch(agents.Default)
	}
	return reply, err
}

func restoreAgent(ctx context.Context, c *Chat, args []string) (Reply, error) {
	return say("%s is in use again.", args[0]), c.Agent.RestoreAgent(ctx, args[0])
}

func delegate(_ context.Context, c *Chat, args []string) (Reply, error) {
	d, err := c.Agent.Delegate(core.Input{Session: c.Session(), Text: args[1], Address: c.Address, Attended: c.attended.Load() || c.Address != core.Address{}}, args[0])
	if err != nil {
		return Reply{}, err
	}
	c.Continue(d.Session)
	where := "here"
	if c.Place == InShell {
		where = "with your next `hone` or `hone ask`"
	}
	reply := say("Task %d is with %s. Its result comes %s.", d.Task, d.Taker, where)
	reply.Data, reply.Blocks = d, append(reply.Blocks, hint("%s follows it, and %s stops it.", c.spell("tasks show %d", d.Task), c.spell("tasks cancel %d", d.Task)))
	return reply, nil
}
