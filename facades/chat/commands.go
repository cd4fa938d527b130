package chat

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"hone/core"
	"hone/data"
	"hone/facades/chat/rich"
	"hone/facades/command"
)

// find returns the command that a message names: one that messengers have for themselves, or else the table's.
func (in Incoming) find() (cmd command.Command, words []string, found bool) {
	consents := map[string]core.Consent{"yes": core.AllowOnce, "always": core.AllowAlways, "no": core.Deny}
	name := in.name()
	consent, consenting := consents[name]
	switch {
	case name == "":
		return cmd, nil, false
	case consenting:
		return command.Command{Name: name, Args: "STEP", Run: answer(consent)}, strings.Fields(in.Text)[1:], true
	case name == "help", name == "start":
		return command.Command{Name: name, For: command.Everyone, Run: help(name == "start")}, nil, true
	case name == "exit", name == "quit":
		return cmd, nil, false
	}
	return command.Find(in.Text)
}

// urgent reports whether a command must not wait behind others. Each of these is quick, and safe to repeat.
func (c *channel) urgent(in Incoming) bool {
	name := in.name()
	_, _, found := in.find()
	return found && (name == "yes" || name == "always" || name == "no" || c.chat(in.At, data.Account{}).Immediate(in.Text))
}

var errStopped = errors.New("stopped")

// command runs one, and queues its reply.
func (c *channel) command(ctx context.Context, in Incoming, who data.Account) error {
	cmd, words, found := in.find()
	switch {
	case who.Group && !found: // it may be another bot's
		return nil
	case !found && who.Role == data.Owner:
		return c.say(in.At, in.Key+" reply", warning("there is no command or skill /%s; /help lists them", in.name()))
	case !c.chat(in.At, who).May(cmd): // a guest cannot tell a skill's name from any other word
		return c.say(in.At, in.Key+" reply", failure(command.ErrForbidden))
	case cmd.Name == "stop":
		return c.stop(in)
	case cmd.Name == "reflect":
		c.reflecting.Add(1)
		defer c.reflecting.Add(-1)
	}
	return c.run(ctx, in, who, readsOnly(cmd) || c.urgent(in), func(ctx context.Context, chat *command.Chat) (command.Reply, error) {
		reply, err := cmd.Call(ctx, chat, words)
		if err == nil && cmd.Name == "feedback" && len(words) == 2 && words[1] == "bad" { // a reason makes for a better revision
			reply.Blocks = append(reply.Blocks, command.Block{Kind: command.Hint, Text: "To say what was wrong, reply to the answer with /bad and the reason."})
		} else if cmd.Name == "help" && c.rules.Slash != "" {
			reply.Blocks = append(reply.Blocks, command.Block{Kind: command.Hint, Text: "Here, type “" + c.rules.Slash + "stop” for /stop. In a thread, mention me and then write /stop."})
		}
		return reply, err
	})
}

// readsOnly knows the commands that change nothing by their last word. Any other is taken to change something.
func readsOnly(cmd command.Command) bool {
	word := cmd.Name[strings.LastIndex(cmd.Name, " ")+1:]
	return slices.Contains(strings.Fields("start help why list show search history diff check stats tools"), word)
}

type work func(context.Context, *command.Chat) (command.Reply, error)

// run does a command's work and queues one reply. After a kill in between, it does the work again only if that is harmless.
func (c *channel) run(ctx context.Context, in Incoming, who data.Account, harmless bool, do work) error {
	if done, err := c.Agent.Seen(in.At, in.Key+" reply"); done || err != nil {
		return err
	}
	first, err := c.Agent.Once(in.At, in.Key+" begun", func(s data.Store) error {
		if who.Role != data.Owner {
			return nil
		}
		return core.NoteOwnerAt(s, in.At)
	})
	if err != nil {
		return err
	} else if !first && !harmless {
		line, _, _ := strings.Cut(in.Text, "\n")
		return c.say(in.At, in.Key+" reply", warning("I was restarted in the middle of “%s”, so it may or may not be done. Check, and send it again if need be", line))
	}
	reply, err := c.inSession(ctx, in, who, do)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	said := render(reply)
	switch {
	case err != nil:
		said.Text = rich.Join("\n\n", said.Text, failure(err).Text)
	case reply.Edit != nil:
		said = invitation(in.Text, *reply.Edit)
	case in.Press != "" && (!harmless || c.urgent(in)):
		go c.settle(in)
	}
	if err := c.say(in.At, in.Key+" reply", said); err != nil || who.Role != data.Owner {
		return err
	}
	c.announce()
	return nil
}

// inSession does work in the address's session, where /stop can end it, and keeps a change of session.
func (c *channel) inSession(ctx context.Context, in Incoming, who data.Account, do work) (command.Reply, error) {
	session, err := c.Agent.SessionAt(in.At)
	if err != nil {
		return command.Reply{}, err
	}
	chat := c.chat(in.At, who)
	chat.Continue(session)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if !c.urgent(in) {
		c.running.Store(in.At, cancel)
		defer c.running.Delete(in.At)
		go c.animate(ctx, &preview{at: in.At})
	}
	reply, err := do(ctx, chat)
	if err != nil && errors.Is(context.Cause(ctx), errStopped) {
		return command.Reply{Blocks: []command.Block{{Text: "Stopped."}}}, nil
	} else if chat.Session() != session {
		c.latest.Delete(in.At)
		err = errors.Join(err, c.Agent.SetSessionAt(in.At, chat.Session()))
	}
	return reply, err
}

// stop ends the running answer and the running command. Each then says so itself.
func (c *channel) stop(in Incoming) error {
	session, err := c.Agent.SessionAt(in.At)
	if err != nil {
		return err
	}
	stopped, err := c.Agent.Stop(session)
	if cancel, running := c.running.Load(in.At); running {
		cancel.(context.CancelCauseFunc)(errStopped)
		stopped = true
	}
	if err == nil && stopped {
		_, err = c.Agent.Once(in.At, in.Key, nil)
	} else if err == nil {
		err = c.say(in.At, in.Key, note{Text: rich.Plain("Nothing is running.")})
	}
	return err
}

func answer(consent core.Consent) func(context.Context, *command.Chat, []string) (command.Reply, error) {
	return func(_ context.Context, chat *command.Chat, args []string) (command.Reply, error) {
		step, _ := strconv.ParseInt(args[0], 10, 64) // no question has the step 0
		if !chat.Consent(step, consent) {
			return command.Reply{}, errors.New("that question is no longer open. If I was restarted meanwhile, I ask again")
		}
		return command.Reply{}, nil // the turn's own answer follows
	}
}

func offered(chat *command.Chat) []command.Command {
	return slices.DeleteFunc(chat.Menu(), func(cmd command.Command) bool { return cmd.Name == "exit" || cmd.Name == "incognito" })
}

// help lists the commands that somebody has, one to a line, as a table would not fit a phone.
func help(greet bool) func(context.Context, *command.Chat, []string) (command.Reply, error) {
	return func(ctx context.Context, chat *command.Chat, _ []string) (command.Reply, error) {
		if greet {
			return chat.Greeting(ctx)
		}
		lines := []string{"Just write to me. The commands are:"}
		if chat.Group {
			lines = []string{"Mention me, or reply to me. The commands are:"}
		}
		for _, cmd := range offered(chat) {
			lines = append(lines, strings.TrimSpace("/"+cmd.Name+" "+cmd.Args)+" · "+cmd.Help)
		}
		if chat.Scope.Owner() {
			lines = append(lines, "", "/<skill-name> TEXT answers with that skill. React to an answer with 👍 or 👎 to rate it.")
		}
		return command.Reply{Blocks: []command.Block{{Text: strings.Join(lines, "\n")}}}, nil
	}
}

// setMenu gives an owner's chat its menu, once. With no account it sets everybody else's.
func (c *channel) setMenu(who data.Account) {
	menu, able := c.Messenger.(Menu)
	if _, set := c.menus.LoadOrStore(who.Chat, true); set || !able {
		return
	}
	var entries []Button
	for _, cmd := range offered(c.chat(core.Address{}, who)) {
		entry := Button{Label: cmd.Help, Line: "/" + strings.Fields(cmd.Name)[0]}
		// Picking one sends it at once, so it must do something without arguments.
		if !slices.ContainsFunc(entries, func(b Button) bool { return b.Line == entry.Line }) && (cmd.Args == "" || cmd.Args[0] == '[') {
			entries = append(entries, entry)
		}
	}
	if menu.SetMenu(c.life, who.Chat, entries) != nil {
		c.menus.Delete(who.Chat) // the owner's next message tries again
	} else if who.Chat != "" {
		c.setMenu(data.Account{})
	}
}
