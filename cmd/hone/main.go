// Command hone is a personal assistant that gets better at its owner's
// recurring work. This package is its configuration and wiring, and the only
// one that names concrete providers and facades.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"hone/core/tools/files"
	"hone/core/tools/shell"
	"hone/facades/cli"
	"hone/facades/cli/term"
	"hone/facades/command"
)

func main() {
	// Hone runs itself as a child to confine a command, and to read a PDF that may be hostile.
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case shell.ChildArg:
			shell.Child(os.Args[2:])
		case files.ChildArg:
			files.Child()
		case "ask":
			debug.SetGCPercent(400) // most end before a first collection at 16 MB, and none need pay for one at 4
		}
	}
	os.Exit(run(os.Args[1:]))
}

// run returns the exit code: 0 for success, 1 for failure, 2 for wrong usage.
func run(args []string) int {
	app := &app{getenv: os.Getenv}
	app.cli = &cli.CLI{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv, Open: app.open, Models: app}
	root := app.root()
	parsed := false
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) { parsed, app.oneShot = true, cmd.Name() == "ask" }
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if err = errors.Join(err, app.finish(cmd, err)); err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "hone:", term.Clean(app.redact(err.Error())))
	if !parsed || errors.Is(err, command.ErrUsage) {
		fmt.Fprintf(os.Stderr, "Run `%s --help` for more.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use: "hone", Version: version(), SilenceErrors: true, SilenceUsage: true, RunE: a.cli.REPL,
		Short: "A personal assistant that learns your recurring work, with your consent",
		Long:  "Hone is a personal assistant that learns your recurring work, with your consent.\nWith no command, it opens a conversation.",
	}
	root.PersistentFlags().StringVarP(&a.modelFlag, "model", "m", "", "use this provider/model for this run")
	cli.IncognitoFlag(root)
	a.cli.AgentFlag(root)
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; put -- before text that begins with a dash", err)
	})
	root.AddCommand(a.initCommand(), a.modelCommand(), a.doctorCommand(), a.backupCommand(), a.restoreCommand(), a.mcpCommand(), a.serveCommand(), a.serviceCommand(), a.workCommand(), a.demoCommand(), &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Fprintln(a.cli.Out, "hone", version()) },
	})
	root.AddCommand(a.channelCommands()...)
	cli.RefuseAgent(root.Commands()...)
	root.AddCommand(a.cli.Commands()...)
	return root
}

// release is set by `make dist`. Other builds go by what Go knows of the commit.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version, "(devel)")
	}
	return "(devel)"
}
