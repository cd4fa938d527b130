package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hone/core"
	"hone/data"
	"hone/data/wording"
)

// Models lets a chat change its model. The wiring provides it, as only that knows the providers.
type Models interface {
	Available(ctx context.Context) []string
	Use(ctx context.Context, name string) error
}

// Chat is one person's line to the assistant: where they are, and in which session.
type Chat struct {
	Agent  *core.AgentCore
	Models Models
	Facade string
	Scope  data.Scope
	Place  Place // InChat or InShell
	// In a messenger: where the chat is, and whether it is a group, whose Scope is the group's own.
	Address core.Address
	Group   bool

	of        *Chat // whose session this one has, if Current made it
	mu        sync.Mutex
	session   string
	previewed string // the command whose preview was the last reply
	attended  atomic.Bool
}

// Session names the conversation. It is empty until the first message.
func (c *Chat) Session() string {
	c = cmp.Or(c.of, c)
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

// Continue puts the chat in a session.
func (c *Chat) Continue(id string) {
	c = cmp.Or(c.of, c)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session = id
}

// spell writes a command as it is typed in this place.
func (c *Chat) spell(format string, args ...any) string {
	prefix := "/"
	if c.Place == InShell {
		if prefix = "hone "; c.Scope.Agent != "" {
			prefix += "--agent " + c.Scope.Agent + " "
		}
	}
	return prefix + strings.TrimSpace(fmt.Sprintf(format, args...))
}

func (c *Chat) when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(c.Agent.Now().Location()).Format("2006-01-02 15:04")
}

// Send handles one input: a slash command, or else a message for the assistant.
func (c *Chat) Send(ctx context.Context, line string, emit func(core.Event)) (Reply, error) {
	line, declined := c.answering(line)
	if declined {
		return say("Nothing was changed."), nil
	}
	if cmd, args, found := Find(line); found {
		reply, err := cmd.Call(ctx, c, args)
		if reply.Unconfirmed && err == nil && c.takesYes() {
			c.swapPreviewed(line)
		}
		for _, warning := range reply.Warnings {
			emit(core.Event{Kind: core.Notice, Text: warning.Error()})
		}
		return reply, err
	}
	if name := Slashed(line); name != "" {
		if !c.Scope.Owner() {
			return Reply{}, ErrForbidden
		}
		if _, _, err := c.Current().Agent.Skills.Load(name); errors.Is(err, data.ErrNotFound) {
			return Reply{}, fmt.Errorf("there is no command or skill /%s; /help lists them", name)
		} else if err != nil {
			return Reply{}, err
		}
	}
	_, err := c.Agent.Handle(ctx, core.Input{Session: c.Session(), Facade: c.Facade, Scope: c.Scope, Text: line, Attended: c.attended.Load()}, func(e core.Event) {
		if e.Kind == core.Accepted {
			c.Continue(e.Session)
		}
		emit(e)
	})
	return Reply{}, err
}

// Slashed returns the word after a leading slash. A path, such as /etc/hosts, is not one.
func Slashed(line string) string {
	words := strings.Fields(line)
	if len(words) == 0 || !strings.HasPrefix(words[0], "/") || strings.ContainsAny(words[0][1:], "/.*") {
		return ""
	}
	return words[0][1:]
}

func chatTable() []Command {
	return slices.DeleteFunc(All(), func(cmd Command) bool { return cmd.Place == InShell })
}

// Find returns the command that a line names, and its words.
func Find(line string) (cmd Command, args []string, found bool) {
	name := strings.ToLower(Slashed(line))
	if name == "quit" {
		name = "exit"
	}
	group := slices.DeleteFunc(chatTable(), func(cmd Command) bool { return strings.Fields(cmd.Name)[0] != name })
	if len(group) == 0 {
		return Command{}, nil, false
	}
	args = strings.Fields(line)[1:]
	if group[0].Name == name || len(args) == 0 {
		return group[0], args, true
	}
	var words []string
	for _, cmd := range group {
		if cmd.Name == name+" "+strings.ToLower(args[0]) {
			return cmd, args[1:], true
		}
		words = append(words, strings.Fields(cmd.Name)[1])
	}
	return Command{For: group[0].For, Run: func(context.Context, *Chat, []string) (Reply, error) {
		return Reply{}, fmt.Errorf("%w: /%s %s", ErrUsage, name, strings.Join(words, "|"))
	}}, nil, true
}

// SetAttended says whether someone is there to answer Asking events.
func (c *Chat) SetAttended(attended bool) { c.attended.Store(attended) }

// Consent answers an Asking event, and reports whether it was still open.
func (c *Chat) Consent(step int64, answer core.Consent) bool {
	return c.Scope.Owner() && c.Agent.Consent(step, answer)
}

// Immediate reports whether a line may run while a turn is streaming. A messenger stores all others first, which a target's address must not be.
func (c *Chat) Immediate(line string) bool {
	cmd, _, _ := Find(line)
	return slices.Contains([]string{"stop", "exit", "safe", "allow revoke", "deny tool", "targets add"}, cmd.Name)
}

// Greeting opens a chat.
func (c *Chat) Greeting(ctx context.Context) (Reply, error) {
	if !c.Scope.Owner() {
		return Reply{Blocks: []Block{title("Hone"), hint("/help lists the commands")}}, nil
	}
	c = c.Current()
	list, problems, err := c.Agent.ListSkills(ctx)
	if err != nil {
		return Reply{}, err
	}
	models := c.Agent.Models()
	reply := Reply{Blocks: []Block{title("%s", strings.TrimSuffix("Hone · "+c.Agent.Name(), " · ")), hint("%s · %s · /help lists the commands", cmp.Or(models.Chat.Name, "no model"), wording.Count(len(list), "skill"))}}
	if core.IsIncognito(c.Session()) {
		reply.Blocks = append(reply.Blocks, hint(incognitoNote))
	}
	for _, problem := range append(problems, models.Err) {
		if problem != nil {
			reply.Blocks = append(reply.Blocks, Block{Text: problem.Error()})
		}
	}
	waiting, err := c.Agent.Proposals(ctx)
	if len(waiting) > 0 {
		reply.Blocks = append(reply.Blocks, hint("Waiting for you: %s. See /proposals.", wording.Count(len(waiting), "proposal")))
	}
	return reply, err
}

// News returns the next proposal that the owner has not been shown, or an empty Reply.
func (c *Chat) News(context.Context) (Reply, error) {
	if !c.Scope.Owner() {
		return Reply{}, nil
	}
	p, err := c.Agent.Announce(data.Offered)
	if p == nil {
		return Reply{}, err
	}
	return c.Card(*p), err
}

// History returns what the user typed before, oldest first.
func (c *Chat) History(context.Context) ([]string, error) { return c.Agent.DB.For(c.Scope).Typed(200) }

// Learn runs background learning until ctx ends. If someone is there, the questions of this chat's delegated tasks come to emit too.
func (c *Chat) Learn(ctx context.Context, emit func(core.Event)) error {
	if c.attended.Load() {
		leave, err := c.Agent.Host()
		if err != nil {
			return err
		}
		defer leave()
	}
	return c.Agent.Learn(ctx, emit)
}
