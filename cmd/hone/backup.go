package main

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"hone/core/targets"
	"hone/core/tasks"
	"hone/data"
	"hone/data/backup"
	"hone/data/wording"
	"hone/facades/cli"
	"hone/facades/command"
)

func (a *app) now() time.Time { return time.Now().In(a.config.Location()) }

func (a *app) backupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "backup [FILE]", Short: "Save the data folder as one file, even while Hone runs", Args: cobra.MaximumNArgs(1)}
	cli.JSONFlag(cmd)
	noKeys := cmd.Flags().Bool("no-keys", false, "leave out the files of keys, and redact keys in all the others")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.load(); err != nil {
			return err
		} else if _, err := os.Stat(string(a.home)); err != nil {
			return fmt.Errorf("there is nothing to save: %w; check HONE_HOME", err)
		}
		db, err := data.OpenToRead(a.home)
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		o := backup.Options{File: strings.Join(args, ""), NoKeys: *noKeys, Secrets: a.secrets()}
		places, _ := targets.Load(a.home) // a broken file is left out all the same
		for _, target := range places {
			o.Secrets = append(o.Secrets, target.Secrets()...)
		}
		saved, err := backup.Write(ctx, db, o, a.now())
		if err := cmp.Or(err, db.Close()); err != nil {
			return err
		}
		keys := "It holds no file of keys."
		if *noKeys {
			keys = "It holds no keys that Hone knows, or can tell by their shape."
		} else if len(saved.Keys) > 0 {
			keys = fmt.Sprintf("It holds your keys (%s), unencrypted; --no-keys leaves them out.", strings.Join(saved.Keys, ", "))
		}
		return a.report(cmd, saved, saved.File, append(saved.Notes, fmt.Sprintf("Saved %s in %s. %s", wording.Count(saved.Files, "file"), wording.Size(saved.Bytes), keys)))
	}
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "restore FILE", Short: "Bring back a backup, and keep what it replaces", Args: cobra.ExactArgs(1)}
	cli.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := a.load(); err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		var done struct {
			backup.Restored
			tasks.Held
		}
		if done.Restored, err = backup.Restore(ctx, a.home, args[0], a.now(), a.hold(&done.Held)); err != nil {
			return err
		}
		notes := heldNotes(done.Held)
		if done.Kept != "" {
			notes = append(notes, "What it replaced is in "+done.Kept)
		}
		if len(done.Keys) == 0 {
			notes = append(notes, "The backup holds no keys, so secrets.yaml, mcp.json and targets.json were left as they are.")
		}
		return a.report(cmd, done, fmt.Sprintf("Restored %s as it was on %s.", a.home, done.Made.Format("2 January 2006 at 15:04")), notes)
	}
	return cmd
}

// hold keeps the queue of a database that is brought back from doing its work twice.
func (a *app) hold(held *tasks.Held) func(data.Store) error {
	return func(s data.Store) (err error) {
		*held, err = tasks.Hold(s, a.now())
		return err
	}
}

func heldNotes(held tasks.Held) (notes []string) {
	if held.Tasks > 0 {
		notes = append(notes, fmt.Sprintf("Queued messages held back, as they may have gone out since: %d. See `hone tasks`; `hone tasks retry ID` lets one go.", held.Tasks))
	}
	if held.Schedules > 0 {
		notes = append(notes, fmt.Sprintf("One-off schedules paused, as their time has passed: %d. See `hone schedules`.", held.Schedules))
	}
	return notes
}

// report prints a result on stdout, and notes about it on stderr.
func (a *app) report(cmd *cobra.Command, result any, text string, notes []string) error {
	reply := command.Reply{Data: result, Blocks: []command.Block{{Text: text}}}
	for _, note := range notes {
		reply.Blocks = append(reply.Blocks, command.Block{Kind: command.Hint, Text: note})
	}
	return a.cli.Show(cmd, reply)
}
