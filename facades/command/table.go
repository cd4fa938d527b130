// Package command is the one table of commands. A chat runs them with a slash
// and the command line as subcommands; each gives a Reply for the facade to
// render. It holds no business logic, and may import core and what core may.
package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ErrUsage marks a command that was written wrongly.
var ErrUsage = errors.New("usage")

// Yes is the word that confirms a command.
const Yes = "--yes"

// Place says where a command is offered.
type Place int

// The places of a command.
const (
	Anywhere Place = iota
	InChat
	InShell
)

// Command is one row of the table.
type Command struct {
	// Name is a word, or a group and a word. A group's first row is what its bare name runs.
	Name string
	// Args names the arguments. Brackets make one optional; "..." gives it the rest of the line.
	Args  string
	Help  string
	Place Place
	For   Audience
	Lists bool // its Reply has Data
	// Confirms says that it only previews unless Yes is among its words. Run gets that, or "", as one more argument.
	Confirms bool
	Run      func(ctx context.Context, c *Chat, args []string) (Reply, error)
}

// All returns every command, in the order that help shows them.
func All() []Command {
	opening := []Command{
		{Name: "help", For: Everyone, Help: "Show the commands", Place: InChat, Run: help},
		{Name: "new", For: Everyone, Help: "Start a new conversation", Place: InChat, Run: newSession},
		{Name: "incognito", Help: "Start a conversation of which nothing is kept", Place: InChat, Run: incognito},
		{Name: "resume", For: Guests, Args: "[SESSION]", Help: "Go back to the last conversation, or a named one", Place: InChat, Run: resume},
	}
	closing := []Command{
		{Name: "safe", Args: "[on|off]", Help: "Switch off everything with effects", Run: safeMode},
		{Name: "model", Args: "[MODEL]", Help: "Show the model, or change it", Place: InChat, Run: model},
		{Name: "stats", Args: "[DAYS]", Help: "Count answers and ratings, and the cost by day, model, skill and turn", Lists: true, Run: stats},
		{Name: "stop", For: Everyone, Help: "Stop the answer", Place: InChat, Run: func(context.Context, *Chat, []string) (Reply, error) { return Reply{Stop: true}, nil }},
		{Name: "exit", Help: "Leave", Place: InChat, Run: func(context.Context, *Chat, []string) (Reply, error) { return Reply{Exit: true}, nil }},
	}
	return slices.Concat(opening, turnCommands(), skillCommands(), proposalCommands(), memoryCommands(), sessionCommands(),
		agentCommands(), scheduleCommands(), targetCommands(), taskCommands(), toolCommands(), pairCommands(), closing)
}

// Call checks the words against Args and runs the command. Run always gets one
// string for each argument, empty for one that was left out.
func (cmd Command) Call(ctx context.Context, c *Chat, words []string) (Reply, error) {
	if !c.May(cmd) {
		return Reply{}, ErrForbidden
	}
	names, confirmed := strings.Fields(cmd.Args), ""
	if at := slices.IndexFunc(words, func(w string) bool { return w == Yes || w == "—yes" }); at >= 0 && cmd.Confirms { // a phone makes one dash of two
		words, confirmed = slices.Delete(slices.Clone(words), at, at+1), Yes
	}
	if last := len(names) - 1; last >= 0 && len(words) > last && strings.Contains(names[last], "...") {
		words = append(words[:last:last], strings.Join(words[last:], " "))
	}
	if len(words) > len(names) || len(words) < len(names)-strings.Count(cmd.Args, "[") {
		return Reply{}, fmt.Errorf("%w: %s", ErrUsage, c.spell("%s %s", cmd.Name, cmd.Args))
	}
	args := make([]string, len(names))
	if copy(args, words); cmd.Confirms {
		args = append(args, confirmed)
	}
	reply, err := cmd.Run(ctx, c.Current(), args)
	return settled(reply, err)
}

// settled drops the words of a reply that failed, as they were written for success.
func settled(reply Reply, err error) (Reply, error) {
	if err != nil {
		return Reply{Warnings: reply.Warnings}, err
	}
	if edit := reply.Edit; edit != nil {
		save := edit.Save
		edit.Save = func(text string) (Reply, error) { return settled(save(text)) }
	}
	return reply, nil
}

// number reads an id or a version, which people also write as #3 or v3. An empty word gives 0.
func number(word, what string) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimLeft(word, "#vV"), 10, 64)
	if word != "" && (err != nil || n < 1) {
		return 0, fmt.Errorf("%w: %q is not the number of a %s", ErrUsage, word, what)
	}
	return n, nil
}

func say(format string, args ...any) Reply {
	return Reply{Blocks: []Block{{Text: fmt.Sprintf(format, args...)}}}
}

func hint(format string, args ...any) Block {
	return Block{Kind: Hint, Text: fmt.Sprintf(format, args...)}
}

func title(format string, args ...any) Block {
	return Block{Kind: Title, Text: fmt.Sprintf(format, args...)}
}

// listing shows items as a table, or says that there are none.
func listing[T any](items []T, none string, header []string, row func(T) []string) Reply {
	if len(items) == 0 {
		return Reply{Data: []T{}, Blocks: []Block{{Kind: Hint, Text: none}}}
	}
	rows := [][]string{header}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return Reply{Data: items, Blocks: []Block{{Kind: Table, Rows: rows}}}
}

// byID makes a command of an action on something numbered. done has a verb for the number.
func byID(what, done string, act func(c *Chat, id int64) error) func(context.Context, *Chat, []string) (Reply, error) {
	return func(_ context.Context, c *Chat, args []string) (Reply, error) {
		id, err := number(args[0], what)
		if err != nil {
			return Reply{}, err
		}
		return say(done, id), act(c, id)
	}
}
