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

	"hone/core/tools"
	"hone/data"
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
	return slices.Concat([]Command{
		{Name: "help", For: Everyone, Help: "Show the commands", Place: InChat, Run: help},
		{Name: "new", For: Everyone, Help: "Start a new conversation", Place: InChat, Run: newSession},
		{Name: "incognito", Help: "Start a conversation of which nothing is kept", Place: InChat, Run: incognito},
		{Name: "resume", For: Guests, Args: "[SESSION]", Help: "Go back to the last conversation, or a named one", Place: InChat, Run: resume},
		{Name: "good", Args: "[REASON...]", Help: "Say that the last answer helped", Place: InChat, Run: good},
		{Name: "bad", Args: "[REASON...]", Help: "Say what was wrong with the last answer", Place: InChat, Run: bad},
		{Name: "feedback", Args: "TURN good|bad [REASON...]", Help: "Rate an answer", Run: feedback},
		{Name: "learn", Args: "[NAME]", Help: "Make a skill of the last request, with its steps and corrections", Place: InChat, Run: learn},
		{Name: "why", Args: "[TURN]", Help: "Explain how an answer came about", Lists: true, Run: why},
		{Name: "skills list", Help: "List the skills and their records", Lists: true, Run: listSkills},
		{Name: "skills show", Args: "SKILL [VERSION]", Help: "Print a skill", Lists: true, Run: showSkill},
		{Name: "skills new", Args: "NAME [WHAT...]", Help: "Write a skill, or say what it should do and get a draft", Run: newSkill},
		{Name: "skills improve", Args: "SKILL [WHAT...]", Help: "Get a revision, for your wish or for recent failures", Run: improveSkill},
		{Name: "skills edit", Args: "SKILL", Help: "Edit a skill by hand", Run: editSkill},
		{Name: "skills history", Args: "SKILL", Help: "List a skill's versions", Lists: true, Run: skillHistory},
		{Name: "skills diff", Args: "SKILL [FROM] [TO]", Help: "Compare two versions, by default the last two", Run: diffSkill},
		{Name: "skills rollback", Args: "SKILL [VERSION]", Help: "Go back to an earlier version", Run: rollbackSkill},
		{Name: "skills archive", Args: "SKILL", Help: "Put a skill away, with its versions", Run: archiveSkill},
		{Name: "skills restore", Args: "NAME", Help: "Bring an archived skill back", Run: restoreSkill},
		{Name: "skills test", Args: "SKILL [VERSION]", Help: "Replay a skill's past cases, against the version before or a named one", Lists: true, Run: testSkill},
		{Name: "skills check", Args: "[SKILL]", Help: "Name each broken skill, with its line", Run: checkSkills},
		{Name: "proposals list", Help: "List the proposals that wait for you", Lists: true, Run: listProposals},
		{Name: "proposals show", Args: "ID", Help: "Show a proposal, with its diff and evidence", Lists: true, Run: showProposal},
		{Name: "proposals approve", Args: "ID", Help: "Accept a proposal", Run: approve},
		{Name: "proposals edit", Args: "ID", Help: "Change a proposal's draft before deciding", Run: editProposal},
		{Name: "proposals reject", Args: "ID", Help: "Turn a proposal down for good", Run: reject},
		{Name: "memory show", For: Guests, Help: "Show what Hone remembers", Lists: true, Run: showMemory},
		{Name: "memory add", For: Guests, Args: "FACT...", Help: "Remember a fact; begin with preference: or entity: to file it there", Lists: true, Run: addMemory},
		{Name: "memory list", For: Guests, Help: "List the facts, with their ids and sources", Lists: true, Run: listFacts},
		{Name: "memory edit", For: Guests, Args: "FACT-ID TEXT...", Help: "Give a fact new words", Lists: true, Run: editFact},
		{Name: "memory history", For: Guests, Help: "List what was saved and replaced", Lists: true, Run: memoryHistory},
		{Name: "memory undo", For: Guests, Args: "[CHANGE]", Help: "Take back the last change to memory, or a numbered one", Lists: true, Run: undoMemory},
		{Name: "memory forget", For: Guests, Args: "TOPIC...", Help: "Erase a topic or a fact for good, with every copy", Lists: true, Confirms: true, Run: forget},
		{Name: "memory reset", For: Guests, Help: "Empty memory, with a backup", Lists: true, Confirms: true, Run: resetMemory},
		{Name: "memory search", For: Guests, Args: "TEXT...", Help: "Search facts and past messages", Place: InChat, Run: searchMemory},
		{Name: "reflect", Help: "Run all pending learning now", Run: reflect},
		{Name: "sessions list", For: Guests, Help: "List the latest conversations", Lists: true, Run: listSessions},
		{Name: "sessions show", Args: "SESSION [TURN]", Help: "Print a conversation, with every call to a model or tool", Lists: true, Run: showSession},
		{Name: "sessions delete", For: Guests, Args: "SESSION", Help: "Erase a conversation for good", Lists: true, Confirms: true, Run: deleteSession},
	}, agentCommands(), scheduleCommands(), targetCommands(), []Command{
		{Name: "tasks list", Help: "List the work that is waiting, running or has failed", Lists: true, Run: listTasks},
		{Name: "tasks show", Args: "TASK", Help: "Show a task, and the steps of a delegated one so far", Lists: true, Run: showTask},
		{Name: "tasks retry", Args: "TASK", Help: "Try a task again now", Run: byID("task", "Task %d is due now.", retryTask)},
		{Name: "tasks cancel", Args: "TASK", Help: "Remove a task, and end it if it is running", Run: byID("task", "Task %d is cancelled.", cancelTask)},
		{Name: "tools", Help: "List the tools", Lists: true, Run: listTools},
		{Name: "allow list", Help: "List the standing rules for tools", Lists: true, Run: listRules},
		{Name: "allow folder", Args: "PATH...", Help: "Let the file and shell tools work in a folder", Run: addRule(tools.FolderRule, "The file and shell tools may now read and write %s.")},
		{Name: "allow command", Args: "WORDS...", Help: "Run commands that begin with these words without asking", Run: addRule(tools.CommandRule, "Commands that begin with `%s` now run without asking, where there is a sandbox.")},
		{Name: "allow site", Args: "HOST", Help: "Fetch from a site without asking", Run: addRule(tools.SiteRule, "Hone may now fetch from %s without asking.")},
		{Name: "allow send", Args: "HOST", Help: "Send to a site without asking", Run: addRule(tools.SendRule, "Hone may now send to %s without asking.")},
		{Name: "allow target", Args: "TARGET", Help: "Notify a target without asking", Run: addRule(tools.TargetRule, "Hone may now notify %s without asking.")},
		{Name: "allow host", Args: "HOST", Help: "Fetch from a host even at a private address", Run: addRule(tools.HostRule, "Hone may now fetch from %s without asking, even at a private address.")},
		{Name: "allow tool", Args: "TOOL", Help: "Run a tool without asking; a trailing * matches several", Run: addRule(tools.ToolRule, "%s now runs without asking. Plugins and MCP servers run unconfined, with all your rights.")},
		{Name: "allow revoke", Args: "RULE", Help: "Remove a standing rule, by its id", Run: revokeRule},
		{Name: "deny tool", Args: "TOOL", Help: "Switch a tool off", Run: addRule(tools.DenyRule, "%s is switched off.")},
		{Name: "pair owner", Help: "Make a code that pairs a chat account of your own", Lists: true, Run: pairingCode(data.Owner, "Send it to your bot. Whoever sends it first can do all that you can.")},
		{Name: "pair guest", Help: "Make a code that lets a guest in", Lists: true, Run: pairingCode(data.Guest, "Your guest sends it to your bot.")},
		{Name: "pair list", Help: "List your accounts, your guests, groups, and the strangers who have written", Lists: true, Run: listAccounts},
		{Name: "pair admit", Args: "ACCOUNT", Help: "Let a stranger in as a guest, or all members of a group", Run: admit},
		{Name: "pair revoke", Args: "ACCOUNT", Help: "Make a stranger of an account", Run: dismiss},
		{Name: "safe", Args: "[on|off]", Help: "Switch off everything with effects", Run: safeMode},
		{Name: "model", Args: "[MODEL]", Help: "Show the model, or change it", Place: InChat, Run: model},
		{Name: "stats", Args: "[DAYS]", Help: "Count answers and ratings, and the cost by day, model, skill and turn", Lists: true, Run: stats},
		{Name: "stop", For: Everyone, Help: "Stop the answer", Place: InChat, Run: func(context.Context, *Chat, []string) (Reply, error) { return Reply{Stop: true}, nil }},
		{Name: "exit", Help: "Leave", Place: InChat, Run: func(context.Context, *Chat, []string) (Reply, error) { return Reply{Exit: true}, nil }},
	})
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
