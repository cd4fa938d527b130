package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hone/data/wording"
	"hone/facades/cli/term"
	"hone/facades/command"
	"hone/skills"
	"hone/skills/source"
)

// offered is a skill of a source, as it is shown.
type offered struct {
	Name         string        `json:"name"`
	Folder       string        `json:"folder"`
	Description  string        `json:"description"`
	AllowedTools string        `json:"allowed_tools"`
	Files        []offeredFile `json:"files"`
	Text         string        `json:"text"`
	Notes        []string      `json:"notes"`
	Taken        bool          `json:"taken"`
	Problem      string        `json:"problem"`
	Installed    bool          `json:"installed"`
	files        []skills.File
}

type offeredFile struct {
	Path   string `json:"path"`
	Size   int    `json:"size"`
	Script bool   `json:"script"`
}

// offer is what a source holds.
type offer struct {
	Source string    `json:"source"`
	Skills []offered `json:"skills"`
	ready  int       // how many can be installed
}

func (c *CLI) addSkills() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add SOURCE [NAME...]", Short: "Show the skills in a folder, SKILL.md, zip or git URL, and install them if you agree", Args: cobra.MinimumNArgs(1),
		Example: "  hone skills add ~/Downloads/report.zip\n  hone skills add https://github.com/anthropics/skills pdf xlsx",
	}
	JSONFlag(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "install without asking")
	cmd.RunE = c.withChat(func(cmd *cobra.Command, chat *command.Chat, args []string) error {
		// Only reading catches signals, to end git and clear up. At the question, Ctrl-C just exits.
		ctx, stop := untilSignal(cmd)
		found, err := source.Read(ctx, args[0], args[1:], c.Getenv)
		if stop(); err != nil {
			return err
		}
		o := newOffer(found, chat.Agent.Skills)
		asking := !*yes && o.ready > 0 && term.IsTerminal(c.In) && term.IsTerminal(c.Err)
		if err := c.preview(cmd, o, asking); err != nil {
			return err
		}
		switch {
		case o.ready == 0:
			err = errors.New("nothing here can be installed")
		case *yes || asking && term.Confirm(cmd.Context(), "Install "+wording.Count(o.ready, "skill")+"?", c.In, term.New(c.Err, c.Getenv)):
			err = c.install(cmd, chat.Agent.Skills, o)
		case asking:
			c.Note("Nothing was installed.")
		default:
			c.Note("Nothing was installed. To install, run this in a terminal or add --yes.")
		}
		if wantsJSON(cmd) {
			err = errors.Join(err, c.printJSON(o))
		}
		return err
	})
	return cmd
}

func newOffer(found source.Source, library *skills.Library) *offer {
	o := &offer{Source: found.Origin}
	for _, s := range found.Skills {
		skill := offered{
			Name: s.Name, Folder: s.Folder, Description: s.Description, AllowedTools: s.AllowedTools, Text: s.Text,
			Notes: append([]string{}, s.Notes...), Taken: library.Occupied(s.Name), Files: []offeredFile{}, files: s.Files,
		}
		for _, f := range s.Files {
			skill.Files = append(skill.Files, offeredFile{f.Path, len(f.Content), source.IsScript(f)})
		}
		switch {
		case s.Problem != nil:
			skill.Problem, skill.Files = s.Problem.Error(), skill.Files[:0]
		case skill.Taken:
			skill.Problem = "the name is taken by a skill of yours, in use or archived; rename or delete that folder first"
		default:
			o.ready++
		}
		o.Skills = append(o.Skills, skill)
	}
	return o
}

// preview prints the offer, and makes sure that whoever is asked has it on the screen.
func (c *CLI) preview(cmd *cobra.Command, o *offer, asking bool) error {
	blocks := []command.Block{{Text: fmt.Sprintf("%s in %s", wording.Count(len(o.Skills), "skill"), term.OneLine(o.Source))}}
	for _, skill := range o.Skills {
		blocks = append(blocks, skill.blocks(len(o.Skills) == 1)...)
	}
	if len(o.Skills) > 1 {
		blocks = append(blocks, command.Block{Kind: command.Hint, Text: "To read a skill's instructions, put its name after the source."})
	}
	if asking && (wantsJSON(cmd) || !term.IsTerminal(c.Out)) {
		term.New(c.Err, c.Getenv).Print(blocks...)
	}
	if wantsJSON(cmd) {
		return nil
	}
	return c.Show(cmd, command.Reply{Blocks: blocks})
}

// blocks sets the source's own words behind a label or a bar, so that they cannot pass for Hone's.
func (s offered) blocks(withText bool) []command.Block {
	var lines []string
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, label+term.OneLine(text))
		}
	}
	if s.Folder != "." {
		add("Folder: ", s.Folder)
	}
	add("Description: ", s.Description)
	if s.AllowedTools != "" {
		add("allowed-tools (grants nothing in Hone): ", s.AllowedTools)
	}
	for _, f := range s.Files {
		kind := ""
		if f.Script {
			kind = "script"
		}
		add(fmt.Sprintf("%10s  %-6s  ", wording.Size(f.Size), kind), f.Path)
	}
	for _, note := range s.Notes {
		add("Note: ", note)
	}
	add("Will not be installed: ", s.Problem)
	blocks := []command.Block{{Kind: command.Title, Text: s.Name}, {Text: strings.Join(lines, "\n")}}
	if withText && s.Text != "" {
		// Not as Markdown, which would hide comments that the model still reads.
		blocks = append(blocks, command.Block{Text: "│ " + strings.ReplaceAll(strings.TrimRight(s.Text, "\n"), "\n", "\n│ ")})
	}
	return blocks
}

func (c *CLI) install(cmd *cobra.Command, library *skills.Library, o *offer) error {
	failed := 0
	for i := range o.Skills {
		skill := &o.Skills[i]
		if skill.Problem == "" {
			if err := library.Install(cmd.Context(), skill.Name, skill.files, "added from "+o.Source); err != nil {
				skill.Problem = err.Error()
			}
		}
		if skill.Installed = skill.Problem == ""; skill.Installed {
			c.Note("Installed " + skill.Name + ".")
		} else {
			failed++
			c.Note(fmt.Sprintf("Did not install %s: %s", skill.Name, term.OneLine(skill.Problem)))
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s could not be installed", failed, wording.Count(len(o.Skills), "skill"))
	}
	return nil
}
