package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"hone/core"
	"hone/data"
	"hone/data/search"
	"hone/data/wording"
	"hone/skills"
)

func skillCommands() []Command {
	return []Command{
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
	}
}

func record(t data.Tally) string {
	if rate := t.Rate(); rate != nil {
		return fmt.Sprintf("%.0f%% (%s)", 100**rate, t)
	}
	if t.Unrated > 0 {
		return fmt.Sprintf("%d unrated", t.Unrated)
	}
	return "unused"
}

func listSkills(ctx context.Context, c *Chat, _ []string) (Reply, error) {
	list, problems, err := c.Agent.ListSkills(ctx)
	reply := listing(list, "No skills yet. Ask for the same kind of thing a few times, or try "+c.spell("skills new NAME")+".",
		[]string{"Skill", "Version", "Uses", "This version", "Description"}, func(s core.SkillSummary) []string {
			return []string{s.Name, fmt.Sprintf("v%d", s.Version), strconv.Itoa(s.Uses), record(s.Tally), search.Clip(s.Description, 100)}
		})
	reply.Warnings = problems
	return reply, err
}

func showSkill(ctx context.Context, c *Chat, args []string) (Reply, error) {
	wanted, err := number(args[1], "version")
	if err != nil {
		return Reply{}, err
	}
	skill, err := c.Agent.SkillText(ctx, args[0], int(wanted))
	return Reply{Blocks: []Block{{Text: skill.Text}}, Data: skill}, err
}

func newSkill(ctx context.Context, c *Chat, args []string) (Reply, error) {
	if args[1] == "" {
		return c.editor(ctx, args[0], true)
	}
	p, err := c.Agent.ProposeSkill(ctx, args[0], args[1])
	return c.Card(p), err
}

func improveSkill(ctx context.Context, c *Chat, args []string) (Reply, error) {
	p, err := c.Agent.ProposeRevision(ctx, args[0], args[1])
	return c.Card(p), err
}

func editSkill(ctx context.Context, c *Chat, args []string) (Reply, error) {
	return c.editor(ctx, args[0], false)
}

func (c *Chat) editor(ctx context.Context, name string, isNew bool) (Reply, error) {
	text, save, err := c.Agent.SkillDraft(ctx, name, isNew)
	if err != nil {
		return Reply{}, err
	}
	return Reply{Edit: &Edit{Name: name + ".md", Text: text, Save: func(edited string) (Reply, error) {
		version, err := save(edited)
		if version == 0 {
			return say("Nothing changed."), err
		}
		return c.saved(name, version), err
	}}}, nil
}

func (c *Chat) saved(name string, version int) Reply {
	reply := say("Saved %s v%d in %s", name, version, c.Agent.Skills.Path(name))
	if version > 1 {
		reply.Blocks = append(reply.Blocks, hint("%s goes back.", c.spell("skills rollback %s", name)))
	}
	return reply
}

func skillHistory(ctx context.Context, c *Chat, args []string) (Reply, error) {
	versions, err := c.Agent.Skills.History(ctx, args[0])
	if err != nil {
		return Reply{}, err
	}
	tallies, err := c.Agent.DB.Tallies()
	return listing(versions, "", []string{"Version", "Date", "Author", "Record", "Reason"}, func(v skills.Version) []string {
		return []string{fmt.Sprintf("v%d", v.Number), c.when(v.Date), v.Author, record(tallies[args[0]][v.Number]), v.Reason}
	}), err
}

func diffSkill(ctx context.Context, c *Chat, args []string) (Reply, error) {
	from, fromErr := number(args[1], "version")
	to, toErr := number(args[2], "version")
	if err := cmp.Or(fromErr, toErr); err != nil {
		return Reply{}, err
	}
	diff, err := c.Agent.Skills.Compare(ctx, args[0], int(from), int(to))
	if diff == "" {
		return Reply{Blocks: []Block{hint("The two versions say the same.")}}, err
	}
	return Reply{Blocks: []Block{{Kind: Diff, Text: diff}}}, err
}

func rollbackSkill(ctx context.Context, c *Chat, args []string) (Reply, error) {
	target, err := number(args[1], "version")
	if err != nil {
		return Reply{}, err
	}
	from, to, err := c.Agent.Skills.Rollback(ctx, args[0], int(target))
	return say("%s is back to the text of v%d, saved as v%d.", args[0], from, to), err
}

func archiveSkill(ctx context.Context, c *Chat, args []string) (Reply, error) {
	path, err := c.Agent.Skills.Archive(ctx, args[0])
	return say("Moved to %s. %s brings it back.", path, c.spell("skills restore %s", filepath.Base(path))), err
}

func restoreSkill(ctx context.Context, c *Chat, args []string) (Reply, error) {
	return say("%s is in use again.", args[0]), c.Agent.Skills.Restore(ctx, args[0])
}

func checkSkills(ctx context.Context, c *Chat, args []string) (Reply, error) {
	if args[0] != "" {
		_, _, err := c.Agent.Skills.Load(args[0])
		return say("%s is fine.", args[0]), err
	}
	list, problems, err := c.Agent.ListSkills(ctx)
	return say("%s, none broken.", wording.Count(len(list), "skill")), errors.Join(append(problems, err)...)
}
