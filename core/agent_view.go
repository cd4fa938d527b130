package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"hone/core/agents"
	"hone/core/tools"
	"hone/data"
	"hone/llm"
	"hone/skills"
)

// belongings is what a further agent keeps between its turns.
type belongings struct {
	db        *data.DB
	skills    *skills.Library
	toolIndex toolIndex
}

// For returns the assistant as one agent, with that agent's skills, memory, model and learning.
// The queue, the channels and the rules are common to all. An empty name is the default agent.
func (a *AgentCore) For(agent string) *AgentCore {
	switch agent {
	case a.agent:
		return a
	case "":
		return a.root
	}
	kept, found := a.belongings.Load(agent)
	if !found {
		db := a.DB.As(agent)
		kept = &belongings{db: db, skills: skills.NewLibrary(db, a.Now)}
		if slices.Contains(a.Agents.Names(), agent) {
			kept, _ = a.belongings.LoadOrStore(agent, kept)
		}
	}
	view, own := *a.root, kept.(*belongings)
	view.agent, view.DB, view.Skills, view.toolIndex, view.Memory = agent, own.db, own.skills, &own.toolIndex, a.Memory.For(own.db.Scope())
	return &view
}

// In is For the agent that a session is with.
func (a *AgentCore) In(session string) *AgentCore { return a.For(data.AgentOf(session)) }

// Name is the agent's, or "" for the default one.
func (a *AgentCore) Name() string { return a.agent }

// FindAgent returns the name of a usable agent that someone typed, which is "" for the default one.
func (a *AgentCore) FindAgent(typed string) (string, error) {
	name, err := a.Agents.Find(cmp.Or(typed, agents.Default))
	if name == agents.Default || err != nil {
		return "", err
	}
	if _, err := a.Agents.Load(name); err != nil {
		return "", invalid{err}
	}
	return name, nil
}

// NewSession names a new session with an agent.
func NewSession(agent string) string { return data.SessionWith(agent, newSession()) }

// address makes a message's session and scope name the same agent. The scope's, if it has one, decides.
func (a *AgentCore) address(in *Input) (err error) {
	named := cmp.Or(in.Scope.Agent, data.AgentOf(in.Session))
	if named == "" {
		return nil
	}
	in.Scope.Agent, err = a.FindAgent(named)
	if in.Session != "" {
		in.Session = data.SessionWith(in.Scope.Agent, in.Session)
	}
	return err
}

// withModel puts a model in the chat model's place. It reflects too, unless the owner has chosen one for that.
func (m Models) withModel(name string) Models {
	if name == "" || m.Connect == nil {
		return m
	}
	shared := m.Reflection.Name == m.Chat.Name
	if m.Chat, m.Err = m.Connect(name); m.Err != nil {
		m.Chat = Model{Model: Unusable{Err: m.Err}, Name: name, Window: m.Reflection.Window}
	}
	if shared {
		m.Reflection = m.Chat
	}
	return m
}

// brief gives a turn its agent's instructions and tools. The default agent answers even when its file is broken.
func (a *AgentCore) brief(t *turn) (err error) {
	t.agent, err = a.Agents.Load(cmp.Or(a.agent, agents.Default))
	if most := t.models.Chat.Window / 2; err == nil && t.models.Err == nil && llm.EstimateTokens(t.agent.Instructions) > most {
		err = fmt.Errorf("the instructions in %s take over half the window of %s; move some into skills", a.Agents.Path(t.agent.Name), t.models.Chat.Name)
	}
	switch {
	case err != nil && a.agent == "":
		t.agent = agents.Agent{}
		a.warn([]error{fmt.Errorf("%w. The built-in persona answers meanwhile", err)}, t.emit)
	case errors.Is(err, data.ErrNotFound):
		return fmt.Errorf("the agent %s is gone; /agent default goes back", a.agent)
	case err != nil:
		return err
	}
	if t.in.Errand != nil && t.in.Errand.Model != "" {
		t.models = t.models.withModel(t.in.Errand.Model)
	}
	return nil
}

// persona opens the system prompt.
func (t *turn) persona() string {
	text := systemPrompt
	if t.agent.Instructions != "" {
		text = t.models.Secrets.Redact(t.agent.Instructions) + "\n"
	}
	if t.in.Errand != nil {
		text += errandPrompt
	}
	return text
}

// kits are the limits on a turn's tools: its agent's, and those of all who handed the task down to it.
func (t *turn) kits() []agents.Kit {
	if t.in.Errand == nil {
		return []agents.Kit{t.agent.Kit}
	}
	return append(slices.Clone(t.in.Errand.Kits), t.agent.Kit)
}

func (t *turn) mayUse(tool tools.Tool) bool {
	return !slices.ContainsFunc(t.kits(), func(kit agents.Kit) bool { return !kit.Has(tool) })
}

// usable says why the agent cannot work now.
func (a *AgentCore) usable() error {
	if a.agent == "" {
		return nil
	}
	_, err := a.Agents.Load(a.agent)
	return err
}
