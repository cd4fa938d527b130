package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hone/core"
	"hone/data"
	"hone/data/search"
	"hone/data/wording"
)

func sessionCommands() []Command {
	return []Command{
		{Name: "sessions list", For: Guests, Help: "List the latest conversations", Lists: true, Run: listSessions},
		{Name: "sessions show", Args: "SESSION [TURN]", Help: "Print a conversation, with every call to a model or tool", Lists: true, Run: showSession},
		{Name: "sessions delete", For: Guests, Args: "SESSION", Help: "Erase a conversation for good", Lists: true, Confirms: true, Run: deleteSession},
	}
}

func newSession(_ context.Context, c *Chat, _ []string) (Reply, error) {
	c.Agent.EndIncognito(c.Session())
	c.Continue(c.fresh())
	return Reply{Blocks: []Block{hint("This is a new conversation.")}}, c.Agent.EndChat()
}

// Incognito moves the chat to a new conversation of which nothing is kept.
func (c *Chat) Incognito() {
	c.Agent.EndIncognito(c.Session())
	c.Continue(data.SessionWith(data.AgentOf(c.Session()), core.NewIncognito()))
}

const incognitoNote = "This conversation is incognito: Hone keeps none of it and learns nothing from it. /new ends it."

func incognito(_ context.Context, c *Chat, _ []string) (Reply, error) {
	if c.Address != (core.Address{}) {
		return Reply{}, core.ErrQueued
	}
	c.Incognito()
	return Reply{Blocks: []Block{hint(incognitoNote)}}, c.Agent.EndChat()
}

func deleteSession(ctx context.Context, c *Chat, args []string) (Reply, error) {
	messages, err := c.transcript(args[0])
	if err != nil || args[1] != Yes {
		return c.unconfirmed(core.Deletion{Messages: len(messages)}, fmt.Sprintf("This would erase session %s and its %s, for good.", args[0], wording.Count(len(messages), "message")), "sessions delete", args[0]), err
	}
	deleted, err := c.Agent.DeleteSession(ctx, data.Scope{Person: c.Scope.Person}, args[0])
	if errors.Is(err, data.ErrNotFound) {
		deleted, err = c.Agent.DeleteSession(ctx, c.Scope, args[0])
	}
	if c.Session() == args[0] && err == nil {
		c.Continue(c.fresh())
	}
	reply := say("Deleted session %s and its %s.", args[0], wording.Count(deleted.Messages, "message"))
	for _, fact := range deleted.Facts {
		reply.Blocks = append(reply.Blocks, hint("Still remembered from it: %s To erase that too: %s", fact.Text, c.spell("memory forget %s", fact.ID)))
	}
	reply.Data = deleted
	return reply, err
}

func resume(_ context.Context, c *Chat, args []string) (Reply, error) {
	id := args[0]
	if id == "" {
		latest, err := c.Agent.DB.For(c.Scope).Sessions(2)
		latest = slices.DeleteFunc(latest, func(s data.Session) bool { return s.ID == c.Session() })
		if len(latest) == 0 {
			return Reply{}, cmp.Or(err, errors.New("there is no earlier conversation"))
		}
		id = latest[0].ID
	}
	messages, err := c.transcript(id)
	if err != nil {
		return Reply{}, err
	}
	c.Continue(id)
	for i := range messages {
		messages[i].Trace = nil
	}
	blocks := append([]Block{hint("Back in %s, which has %s.", id, wording.Count(len(messages), "message"))}, c.show(messages[max(len(messages)-4, 0):])...)
	if messages[len(messages)-1].Role == "user" {
		blocks = append(blocks, hint(`That got no answer. Say "try again" to have one.`))
	}
	return Reply{Blocks: blocks}, nil
}

func (c *Chat) transcript(id string) ([]core.Entry, error) {
	messages, err := c.Agent.Trace(data.Scope{Person: c.Scope.Person}, id)
	if len(messages) == 0 && err == nil && c.Place == InShell { // an imported session does not name its agent
		messages, err = c.Agent.Trace(c.Scope, id)
	}
	if len(messages) == 0 && err == nil {
		err = fmt.Errorf("session %q %w; %s shows the latest", id, data.ErrNotFound, c.spell("sessions list"))
	}
	return messages, err
}

func (c *Chat) show(messages []core.Entry) (blocks []Block) {
	for _, m := range messages {
		speaker, text := "You", Block{Text: m.Text}
		if m.Role != "user" {
			speaker, text.Kind = "Hone", Markdown
		}
		heading := cmp.Or(m.Name, speaker) + " · " + c.when(m.Time)
		if m.Turn != 0 {
			heading += fmt.Sprintf(" · turn %d", m.Turn)
		}
		blocks = append(blocks, title("%s", heading), text)
		if m.Material != "" {
			blocks = append(blocks, Block{Kind: Hint, Text: m.Material})
		}
		if len(m.Trace) > 0 {
			blocks = append(blocks, Block{Text: trace(m.Trace)})
		}
	}
	return blocks
}

func trace(items []core.TraceItem) string {
	var lines []string
	for _, item := range items {
		if call := item.Model; call != nil {
			line := fmt.Sprintf("  model %s · %d in, %d out · %d ms", call.Model, call.Input, call.Output, call.Millis)
			if item.Cost > 0 {
				line += " · " + money(item.Cost)
			}
			lines = append(lines, strings.TrimSuffix(line+" · "+search.Clip(call.Error, 200), " · "))
			continue
		}
		call := item.Tool
		outcome := cmp.Or(call.Error, call.Result)
		if !call.Finished {
			outcome = "it has not finished, or Hone was stopped first"
		}
		lines = append(lines, fmt.Sprintf("  tool %s %s · %s · %d ms\n    → %s", call.Tool, search.Clip(call.Arguments, 200), call.Decision, call.Millis, search.Clip(outcome, 200)))
	}
	return strings.Join(lines, "\n")
}

func listSessions(_ context.Context, c *Chat, _ []string) (Reply, error) {
	sessions, err := c.Agent.DB.For(c.Scope).Sessions(100)
	return listing(sessions, "No conversation yet.", []string{"Session", "Last used", "Messages", "Began with"}, func(s data.Session) []string {
		return []string{s.ID, c.when(s.Updated), strconv.Itoa(s.Messages), search.Clip(s.Title, 70)}
	}), err
}

func showSession(_ context.Context, c *Chat, args []string) (Reply, error) {
	turn, err := number(args[1], "turn")
	if err != nil {
		return Reply{}, err
	}
	messages, err := c.transcript(args[0])
	if messages = slices.DeleteFunc(messages, func(m core.Entry) bool { return turn != 0 && m.Turn != turn }); len(messages) == 0 && err == nil {
		err = fmt.Errorf("turn %d %w in session %s", turn, data.ErrNotFound, args[0])
	}
	return Reply{Blocks: c.show(messages), Data: messages}, err
}
