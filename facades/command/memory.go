package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"hone/core"
	"hone/data"
	"hone/data/search"
	"hone/data/wording"
	"hone/memory"
)

func memoryCommands() []Command {
	return []Command{
		{Name: "memory show", For: Guests, Help: "Show what Hone remembers", Lists: true, Run: showMemory},
		{Name: "memory add", For: Guests, Args: "FACT...", Help: "Remember a fact; begin with preference:, entity: or lesson: to file it there", Lists: true, Run: addMemory},
		{Name: "memory list", For: Guests, Help: "List the facts, with their ids and sources", Lists: true, Run: listFacts},
		{Name: "memory edit", For: Guests, Args: "FACT-ID TEXT...", Help: "Give a fact new words", Lists: true, Run: editFact},
		{Name: "memory history", For: Guests, Help: "List what was saved and replaced", Lists: true, Run: memoryHistory},
		{Name: "memory undo", For: Guests, Args: "[CHANGE]", Help: "Take back the last change to memory, or a numbered one", Lists: true, Run: undoMemory},
		{Name: "memory forget", For: Guests, Args: "TOPIC...", Help: "Erase a topic or a fact for good, with every copy", Lists: true, Confirms: true, Run: forget},
		{Name: "memory reset", For: Guests, Help: "Empty memory, with a backup", Lists: true, Confirms: true, Run: resetMemory},
		{Name: "memory search", For: Guests, Args: "TEXT...", Help: "Search facts and past messages", Place: InChat, Run: searchMemory},
		{Name: "reflect", Help: "Run all pending learning now", Run: reflect},
	}
}

var errIncognito = errors.New("this conversation is incognito, so nothing of it is kept; /new ends it")

func (c *Chat) notes() *memory.Memory { return c.Agent.Memory.For(c.Scope) }

func showMemory(_ context.Context, c *Chat, _ []string) (Reply, error) {
	facts, problems := c.notes().All()
	reply := Reply{Data: facts, Warnings: problems}
	day, _, dayErr := c.notes().LatestContext()
	for _, file := range append(memory.Files(), memory.File(day)) {
		if text, _ := c.notes().Read(string(file)); file != "" && strings.TrimSpace(text) != "" { // All has named what cannot be read
			reply.Blocks = append(reply.Blocks, Block{Kind: Markdown, Text: text})
		}
	}
	switch {
	case len(reply.Blocks) == 0:
		reply.Blocks = []Block{hint(`Nothing yet. Hone notes what you tell it when it reflects, and "remember that…" or %s notes a fact at once.`, c.spell("memory add FACT"))}
	case c.Scope.Owner():
		reply.Blocks = append(reply.Blocks, hint("These are the files in %s. Edit them freely.", c.notes().Path("")))
	}
	return reply, dayErr
}

func listFacts(_ context.Context, c *Chat, _ []string) (Reply, error) {
	facts, problems := c.notes().All()
	reply := listing(facts, "Nothing yet.", []string{"Id", "File", "Date", "Source", "Fact"}, func(f memory.Fact) []string {
		date, source := f.Date.Format(time.DateOnly), "added"
		switch {
		case f.ByHand():
			date, source = "", "by hand"
		case f.Turn != 0:
			source = fmt.Sprintf("turn %d", f.Turn)
		case f.From != "":
			source = f.From
		}
		return []string{f.ID, string(f.File), date, source, search.Clip(f.Text, 200)}
	})
	reply.Warnings = problems
	return reply, nil
}

func addMemory(ctx context.Context, c *Chat, args []string) (Reply, error) {
	if core.IsIncognito(c.Session()) {
		return Reply{}, errIncognito
	}
	files := map[string]memory.File{"profile": memory.Profile, "preference": memory.Preferences, "entity": memory.Entities, "lesson": memory.Lessons}
	label, text, _ := strings.Cut(args[0], ":")
	file, labelled := files[strings.ToLower(label)]
	if !labelled {
		text = args[0]
	}
	saved, err := c.Agent.Remember(ctx, c.Scope, file, text)
	if err != nil {
		return Reply{}, err
	} else if len(saved.Changes) == 0 {
		return Reply{Data: saved, Blocks: []Block{{Text: fmt.Sprintf("That is in %s already.", saved.Known[0].File)}}}, nil
	}
	return c.changed(saved, saved.Changes[0]), nil
}

func (c *Chat) changed(result any, change memory.Change) Reply {
	return Reply{Data: result, Blocks: []Block{{Text: change.String()}, hint("To take it back: %s", c.spell("memory undo"))}}
}

func editFact(ctx context.Context, c *Chat, args []string) (Reply, error) {
	if core.IsIncognito(c.Session()) {
		return Reply{}, errIncognito
	}
	change, err := c.Agent.EditFact(ctx, c.Scope, args[0], args[1])
	if errors.Is(err, data.ErrNotFound) {
		err = fmt.Errorf("%w; %s gives the ids", err, c.spell("memory list"))
	}
	return c.changed(change, change), err
}

func memoryHistory(_ context.Context, c *Chat, _ []string) (Reply, error) {
	changes, err := c.notes().Changes(100)
	return listing(changes, "Hone has changed nothing in memory.", []string{"Change", "When", "What", "Fact", "Before"}, func(change memory.Change) []string {
		var before []string
		for _, fact := range change.Removed {
			if before = append(before, fact.Text); !fact.ByHand() {
				before[len(before)-1] += fact.Date.Format(" (2006-01-02)")
			}
		}
		what := string(change.Kind)
		if change.Undone {
			what += ", undone"
		}
		return []string{strconv.FormatInt(change.ID, 10), c.when(change.Time), what, cmp.Or(change.Added.Text, change.Backup), strings.Join(before, " / ")}
	}), err
}

func undoMemory(ctx context.Context, c *Chat, args []string) (Reply, error) {
	id, err := number(args[0], "change")
	if err != nil {
		return Reply{}, err
	}
	change, err := c.notes().Undo(ctx, id)
	return Reply{Data: change, Blocks: []Block{{Text: change.Reversal()}}}, err
}

func forget(ctx context.Context, c *Chat, args []string) (Reply, error) {
	var f core.Forgetting
	var err error
	if args[1] == Yes {
		f, err = c.Agent.Forget(ctx, c.Scope, args[0])
	} else {
		f, err = c.Agent.PreviewForget(c.Scope, args[0])
	}
	lines := func(first string) string {
		return strings.TrimSpace(strings.Join([]string{first, f.List(), f.Remainder()}, "\n"))
	}
	switch {
	case f.Empty():
		return Reply{Data: f, Blocks: []Block{{Text: strings.TrimSpace("Hone holds nothing about that. " + f.Remainder())}}}, err
	case !f.Erased:
		return c.unconfirmed(f, lines("This would erase "+f.Count()+", for good:"), "memory forget", args[0]), err
	}
	return Reply{Data: f, Blocks: []Block{{Text: strings.TrimSpace("Forgotten: " + f.Count() + ". " + f.Remainder())}}}, err
}

func resetMemory(ctx context.Context, c *Chat, args []string) (Reply, error) {
	if args[0] != Yes {
		facts, _ := c.notes().All() // only to count them
		return c.unconfirmed(map[string]int{"facts": len(facts)}, fmt.Sprintf("This would move %s, and all notes and reports, to a backup. "+
			"Conversations stay, and come up only in a search; %s removes one.", wording.Count(len(facts), "fact"), c.spell("sessions delete")), "memory reset", ""), nil
	}
	change, err := c.notes().Clear(ctx)
	return c.changed(change, change), err
}

func searchMemory(ctx context.Context, c *Chat, args []string) (Reply, error) {
	return c.Search(ctx, args[0], 10)
}

// Search finds facts and past messages, with the turn's own index.
func (c *Chat) Search(ctx context.Context, query string, limit int) (Reply, error) {
	items, problems, err := c.Agent.Search(ctx, c.Scope, query, limit)
	reply := listing(items, "Nothing found.", []string{"Date", "Source", "Text"}, func(item memory.Item) []string {
		date := c.when(item.Time)
		if item.Speaker == "" && date != "" {
			date = item.Time.Format(time.DateOnly)
		}
		return []string{date, item.Source, search.Clip(item.Marked(), 200)}
	})
	reply.Data, reply.Warnings = map[string]any{"results": items}, problems
	return reply, err
}
