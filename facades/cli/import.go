package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"hone/core/importer"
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
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP) // to remove the copy of a database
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
	rows := [][]string{{"From " + term.OneLine(r.Folder), map[bool]string{false: "Imported", true: "To import"}[r.DryRun], "Already there"}}
	for i, tally := range []importer.Tally{r.Skills, r.Facts, r.Notes, r.Persona, r.Messages, r.Schedules} {
		rows = append(rows, []string{strings.Fields("skills facts notes persona messages schedules")[i], strconv.Itoa(tally.Imported), strconv.Itoa(tally.Known)})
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
