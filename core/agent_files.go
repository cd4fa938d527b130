package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"hone/core/agents"
	"hone/core/tasks"
	"hone/data"
	"hone/data/search"
	"hone/skills"
)

// Agents as an owner makes, changes and deletes them.

const maxAgentWish = 2000

// AgentText is an agent with its file. Problem says why a broken one cannot be used.
type AgentText struct {
	agents.Agent
	Text    string `json:"text"`
	Hash    string `json:"hash"` // what an edit names as its base
	Problem string `json:"problem,omitempty"`
}

// ListAgents returns the usable agents, the default one first, and what is wrong in the folder.
func (a *AgentCore) ListAgents(ctx context.Context) ([]agents.Agent, []error) {
	list, problems := a.Agents.Scan()
	problems = append(problems, a.syncAgents(ctx, list)...)
	for i, agent := range list {
		for _, note := range agent.Ignored {
			problems = append(problems, fmt.Errorf("%s, %s", a.Agents.Path(agent.Name), note))
		}
		if err := a.checkModel(agent); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", a.Agents.Path(agent.Name), err))
		}
		if i == 0 {
			list[i].Description = cmp.Or(agent.Description, "Your personal assistant.")
		}
	}
	return list, problems
}

func (a *AgentCore) checkModel(agent agents.Agent) (err error) {
	if connect := a.Models().Connect; agent.Model != "" && connect != nil {
		_, err = connect(agent.Model)
	}
	return err
}

// AgentText reads an agent, broken or not. The default one has the built-in persona until the owner writes another.
func (a *AgentCore) AgentText(ctx context.Context, typed string) (found AgentText, err error) {
	name, err := a.Agents.Find(typed)
	if err != nil {
		return found, err
	}
	if found.Agent, err = a.Agents.Load(name); err != nil {
		found.Problem = err.Error()
	}
	if found.Text, err = a.Agents.Read(name); found.Text == "" && name == agents.Default {
		found.Text, found.Instructions = systemPrompt, strings.TrimSpace(systemPrompt)
	}
	found.Hash, found.Ignored = skills.Hash(found.Text+"\n"), slices.Concat(found.Ignored, a.unmatched(ctx, found.Agent))
	return found, err
}

// unmatched names the tools, servers and channels in an agent's file that there are not, as after a slip in typing.
func (a *AgentCore) unmatched(ctx context.Context, agent agents.Agent) (notes []string) {
	if len(agent.Tools)+len(agent.MCP) > 0 {
		all, _ := a.AllTools(ctx) // `hone tools` tells of a broken server
		for _, entry := range agent.Unknown(all) {
			notes = append(notes, fmt.Sprintf("%q matches no tool or server; `hone tools` lists them", entry))
		}
	}
	for _, place := range agent.Channels {
		channel, _, _ := strings.Cut(place, ":")
		if known, err := data.One[bool](a.DB.Store, `SELECT true FROM accounts WHERE channel = ? LIMIT 1`, channel); !known && err == nil {
			notes = append(notes, fmt.Sprintf("nobody is paired on a channel named %q; `hone pair list` shows the channels in use", channel))
		}
	}
	return notes
}

// AgentTemplate is the text that a new agent begins with.
const AgentTemplate = `---
description: What this agent is for.
# model: ollama/qwen3:4b
# tools: [web_search, web_fetch, "*_file"]
# mcp: [calendar]
# channels: [telegram]
# schedules:
#   - every weekday at 8 sum up the news
---
Who this agent is, and how it works.
`

// CheckNewAgent says why a new agent cannot have this name.
func (a *AgentCore) CheckNewAgent(name string) error {
	if err := agents.CheckName(name); err != nil {
		return invalid{err}
	}
	if taken, err := a.Agents.Find(name); err == nil {
		return data.Conflictf("there is already an agent %s; choose another name", taken)
	}
	return nil
}

// SaveAgent replaces the AGENT.md whose Hash was base, or with no base makes a new agent. It is live at once.
func (a *AgentCore) SaveAgent(ctx context.Context, name, text, base string) (AgentText, error) {
	text, err := data.Text(strings.NewReader(text), agents.MaxSize)
	if err != nil {
		return AgentText{}, invalidf("the agent's text is %w", err)
	}
	err = a.Agents.Change(ctx, func() (err error) {
		name, err = a.checkBase(ctx, name, base)
		if err != nil {
			return err
		}
		if err := a.vetAgent(ctx, name, text); err != nil {
			return err
		}
		return data.WriteFile(a.Agents.Path(name), []byte(text))
	})
	if err != nil {
		return AgentText{}, err
	}
	list, _ := a.Agents.Scan() // listing tells of the others
	_ = a.syncAgents(ctx, list)
	return a.AgentText(ctx, name)
}

// checkBase says why a text that was made from base cannot be saved, and gives the agent's name as its folder spells it.
func (a *AgentCore) checkBase(ctx context.Context, typed, base string) (name string, err error) {
	if base == "" {
		return typed, a.CheckNewAgent(typed)
	}
	current, err := a.AgentText(ctx, typed)
	if err == nil && current.Hash != base {
		err = data.Conflictf("%s has changed since you opened it, so your text was not saved", current.Name)
	}
	return current.Name, err
}

func (a *AgentCore) vetAgent(ctx context.Context, name, text string) error {
	agent, err := agents.Parse(name, text, a.Now())
	switch {
	case a.redact(text) != text:
		return invalidf("the agent's text holds one of your keys; take it out")
	case text == AgentTemplate:
		return invalidf("that is still the template; write the description and the instructions first")
	case err == nil:
		err = a.checkModel(agent)
	}
	for _, sentence := range agent.Schedules {
		if err == nil {
			_, err = a.filedSchedule(ctx, name, sentence)
		}
	}
	return asInvalid(err)
}

// AgentDraft is a preview. SaveAgent makes an agent of it.
type AgentDraft struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// DraftAgent has the model draft the agent that a sentence describes, and makes none.
func (a *AgentCore) DraftAgent(ctx context.Context, wish string) (AgentDraft, error) {
	if wish = a.clean(wish); wish == "" || utf8.RuneCountInString(wish) > maxAgentWish {
		return AgentDraft{}, invalidf("say in up to %d characters what the agent is for", maxAgentWish)
	} else if err := a.Models().Err; err != nil {
		return AgentDraft{}, err
	}
	idea, err := a.learner("agent").DraftAgent(ctx, wish)
	if err != nil {
		return AgentDraft{}, err
	}
	var schedules []string
	if search.Mentions(wish, "every|each|daily|weekly|monthly|hourly") && agents.CheckSchedule(idea.Schedule, a.Now()) == nil { // a small model invents one
		schedules = []string{idea.Schedule}
	}
	draft := AgentDraft{idea.Name, agents.Render(idea.Description, schedules, strings.Join(idea.Instructions, "\n"))}
	if !data.NamesAgent(idea.Name + "-999") {
		idea.Name = "agent"
	}
	for n := 2; a.CheckNewAgent(draft.Name) != nil; n++ {
		draft.Name = fmt.Sprintf("%s-%d", idea.Name, n)
	}
	return draft, a.DB.Write(func(s data.Store) error {
		id, err := s.Insert(`REPLACE INTO agent_drafts (wish, name, text) VALUES (?, ?, ?)`, skills.Hash(wish), draft.Name, draft.Text)
		return errors.Join(err, s.Exec(`DELETE FROM agent_drafts WHERE id <= ? - 10`, id))
	})
}

// ConfirmAgent saves the latest preview of a sentence, or else a new draft of it.
func (a *AgentCore) ConfirmAgent(ctx context.Context, wish string) (AgentText, error) {
	shown, err := data.All(a.DB.Store, func(d *AgentDraft) []any { return []any{&d.Name, &d.Text} }, `SELECT name, text FROM agent_drafts WHERE wish = ?`, skills.Hash(a.clean(wish)))
	draft := append(shown, AgentDraft{})[0]
	if len(shown) == 0 && err == nil {
		draft, err = a.DraftAgent(ctx, wish)
	}
	if err != nil {
		return AgentText{}, err
	}
	return a.SaveAgent(ctx, draft.Name, draft.Text, "")
}

// DeletedAgent is what came of deleting an agent.
type DeletedAgent struct {
	Name      string `json:"name"` // by which it is restored
	Path      string `json:"path"`
	Schedules int    `json:"schedules_removed"`
}

// DeleteAgent archives an agent's folder, removes its schedules and stops its work. Its conversations are put away with it.
// For the default agent it archives the persona, and the built-in one returns.
func (a *AgentCore) DeleteAgent(ctx context.Context, typed string) (d DeletedAgent, err error) {
	name, err := a.Agents.Find(typed)
	if err != nil {
		return d, err
	} else if text, err := a.Agents.Read(name); name == agents.Default && text == "" && err == nil {
		return d, invalidf("the default agent cannot be deleted, and has no persona of yours to take away")
	}
	// Reflection stores under this lock, and would make the folder again.
	err = a.DB.Home.Locked(ctx, erasingLock, func() error {
		return a.Agents.Change(ctx, func() (err error) {
			if d.Name, err = a.Agents.Archive(name); err != nil {
				return err
			}
			return a.DB.Write(func(s data.Store) (err error) {
				d.Schedules, err = retire(s, name)
				return err
			})
		})
	})
	d.Path = a.Agents.ArchivePath(d.Name)
	if err != nil {
		return d, err
	}
	if err := a.stopAgent(ctx, name); err != nil {
		return d, err
	}
	return d, a.Agents.Change(ctx, func() error { return a.moveAgent(name, shelved(d.Name)) })
}

// shelved is the name under which the database keeps a deleted agent. No agent can have it, so none can recall its conversations.
func shelved(name string) string { return name + " (deleted)" }

func (a *AgentCore) moveAgent(from, to string) error {
	a.belongings.Delete(from)
	a.belongings.Delete(to)
	err := a.DB.Write(func(s data.Store) error { return s.MoveAgent(from, to) })
	return errors.Join(err, os.RemoveAll(a.DB.Home.Path("cache", data.AgentFolder(from)))) // its router is trained on its requests
}

// stopAgent ends an agent's queued turns, and waits until the running ones have recorded that.
func (a *AgentCore) stopAgent(ctx context.Context, name string) error {
	queue, err := tasks.List(a.DB.Store)
	for _, task := range queue {
		if task.Kind != turnTask {
			continue
		}
		if t, _ := loadTurn(a.DB.Store, task); t != nil && t.in.Scope.Agent == name { // one that cannot be read cannot run
			if cancelErr := a.CancelTask(task.ID); !errors.Is(cancelErr, data.ErrNotFound) {
				err = errors.Join(err, cancelErr, task.Await(ctx, a.DB.Home))
			}
		}
	}
	return err
}

// retire removes what the database holds in waiting for an agent, and returns how many schedules that was.
func retire(s data.Store, name string) (int, error) {
	scope := data.Scope{Agent: name}
	ids, err := data.Column[int64](s, `SELECT id FROM schedules WHERE scope GLOB '*' || ? UNION SELECT schedule FROM agent_schedules WHERE agent = ?`, scope, name)
	for _, id := range ids {
		err = errors.Join(err, (&tasks.Schedule{ID: id}).Delete(s))
	}
	return len(ids), errors.Join(err,
		s.Exec(`DELETE FROM agent_places WHERE agent = ?`, name),
		s.Exec(`UPDATE proposals SET state = 'stale' WHERE scope = ? AND state IN ('drafting', 'live')`, scope),
		s.Exec(`UPDATE turns SET reflected = 1 WHERE reflected = 0 AND scope GLOB '*' || ?`, scope))
}

// RestoreAgent brings a deleted agent back, with its skills, memory and conversations, and the schedules in its file.
func (a *AgentCore) RestoreAgent(ctx context.Context, name string) error {
	err := a.Agents.Change(ctx, func() error {
		if err := a.Agents.Restore(name); err != nil {
			return err
		}
		return a.moveAgent(shelved(name), name)
	})
	a.ListAgents(ctx)
	return err
}
