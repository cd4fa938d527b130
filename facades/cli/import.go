package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hone/core/importer"
	"hone/data/wording"
	"hone/facades/cli/term"
	"hone/facades/command"
)

func (c *CLI) imports() *cobra.Command {
	group := &cobra.Command{Use: "import", Short: "Bring in chats, or all that another assistant has kept", Args: cobra.NoArgs}
	group.AddCommand(c.importChat())
	var names []string
	for _, product := range importer.Products() {
		group.AddCommand(c.importProduct(product))
		names = append(names, product.Name)
	}
	group.RunE = func(*cobra.Command, []string) error {
		return fmt.Errorf("%w: hone import chat FILE, or hone import %s [DIR]", command.ErrUsage, strings.Join(names, "|"))
	}
	return group
}

func (c *CLI) importProduct(product importer.Product) *cobra.Command {
	cmd := &cobra.Command{Use: product.Name + " [DIR]", Short: "Import from " + product.Title + ", by default from ~/" + product.Home, Args: cobra.MaximumNArgs(1)}
	if product.Home == "" {
		cmd.Use, cmd.Short, cmd.Args = product.Name+" DIR", "Import from the data folder of "+product.Title, cobra.ExactArgs(1)
	}
	JSONFlag(cmd)
	var o importer.Options
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "only show what would be imported")
	cmd.Flags().StringSliceVar(&o.Me, "me", nil, "a `chat` that is yours, such as telegram:4242; * matches anything")
	cmd.RunE = c.withChat(func(cmd *cobra.Command, chat *command.Chat, args []string) error {
		ctx, stop := untilSignal(cmd) // to remove the copy of a database
		defer stop()
		o.Dir = strings.Join(args, "")
		report, err := importer.Import(ctx, chat.Agent, product, o)
		if err != nil && report.Folder != "" {
			return fmt.Errorf("%w; the import stopped part of the way, and the same command goes on from there", err)
		} else if err != nil {
			return err
		}
		if slices.ContainsFunc(report.LeftOut, func(r importer.Remark) bool { return r.Broken }) {
			err = errors.New("some files could not be read; mend them and import again, which adds no duplicates")
		}
		return errors.Join(c.Show(cmd, command.Reply{Data: report, Blocks: importBlocks(report)}), err)
	})
	return cmd
}

func importBlocks(r importer.Report) []command.Block {
	done := "Imported"
	if r.DryRun {
		done = "To import"
	}
	row := func(name string, t importer.Tally) []string {
		return []string{name, strconv.Itoa(t.Imported), strconv.Itoa(t.Known)}
	}
	rows := [][]string{
		{"From " + term.OneLine(r.Folder), done, "Already there"},
		row("skills", r.Skills), row("facts", r.Facts), row("notes", r.Notes),
		row("persona", r.Persona), row("messages", r.Messages), row("schedules", r.Schedules),
	}
	blocks := slices.Concat([]command.Block{{Kind: command.Table, Rows: rows}}, remarkBlocks("Left out", r.LeftOut), remarkBlocks("Changed", r.Changed))
	hint := func(applies bool, text string) {
		if applies {
			blocks = append(blocks, command.Block{Kind: command.Hint, Text: text})
		}
	}
	hint(r.DryRun, "This was a dry run, and nothing was changed.")
	hint(!r.DryRun && r.Schedules.Imported > 0, "The schedules are paused: see `hone schedules`, and `hone schedules resume ID`.")
	hint(!r.DryRun && r.Persona.Imported > 0, "Guests talk to the persona too: read it with `hone agents show default`.")
	return blocks
}

func remarkBlocks(title string, remarks []importer.Remark) []command.Block {
	var lines []string
	for _, r := range remarks {
		if r.Count > 1 {
			r.What += fmt.Sprintf(" (%d)", r.Count)
		}
		if r.Broken {
			r.What += " cannot be read"
		}
		lines = append(lines, term.OneLine(r.What+": "+r.Why))
	}
	if lines == nil {
		return nil
	}
	return []command.Block{{Kind: command.Title, Text: title}, {Text: strings.Join(lines, "\n")}}
}

func (c *CLI) importChat() *cobra.Command {
	cmd := &cobra.Command{Use: "chat FILE", Short: "Import JSON lines of {id, session, time, role, name, text}; - reads standard input", Args: cobra.ExactArgs(1)}
	JSONFlag(cmd)
	cmd.RunE = c.withChat(func(cmd *cobra.Command, chat *command.Chat, args []string) (err error) {
		file := c.In
		if args[0] != "-" {
			if file, err = os.Open(args[0]); err != nil {
				return err
			}
			defer file.Close()
		}
		const named = 20 // a file of the wrong kind would otherwise fill the screen
		complaints, shown := 0, 0
		counts, err := importer.Chat(cmd.Context(), chat.Agent, file, func(so importer.Counts) {
			const step = 10_000 // for a log, in which no line can be written over
			if read := so.Imported + so.Known; term.IsTerminal(c.Err) {
				fmt.Fprintf(c.Err, "\x1b[K%d messages read\r", read)
			} else if read >= shown+step {
				shown = read
				c.Note(fmt.Sprintf("%d messages read", read))
			}
		}, func(line int, err error) {
			if complaints++; complaints <= named {
				c.Note(fmt.Sprintf("%s:%d: %v", args[0], line, err))
			}
		})
		if term.IsTerminal(c.Err) {
			fmt.Fprint(c.Err, "\x1b[K")
		}
		if err == nil && counts.Bad > 0 {
			err = fmt.Errorf("%d of the lines could not be imported; fix them and import the file again, which adds no duplicates", counts.Bad)
		}
		summary := fmt.Sprintf("Imported %s, and skipped %d already there.", wording.Count(counts.Imported, "message"), counts.Known)
		return errors.Join(c.Show(cmd, command.Reply{Data: counts, Blocks: []command.Block{{Text: summary}}}), err)
	})
	return cmd
}
