package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hone/cmd/hone/config"
	"hone/cmd/hone/service"
	"hone/facades/cli"
	"hone/facades/command"
)

func (a *app) serviceCommand() *cobra.Command {
	verb := func(use, short string, run func(*cobra.Command, service.Service) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err = cmp.Or(err, a.load()); err != nil {
				return err
			}
			return run(cmd, service.Service{OS: runtime.GOOS, Executable: self, Home: a.home, Getenv: a.getenv})
		}}
	}
	group := verb("service", "Keep `hone serve` running, with systemd or launchd", a.serviceStatus)
	status := verb("status", "Say whether the service is installed and a server is running", a.serviceStatus)
	install := verb("install", "Write the service's file, and start it now and at each login", a.installService)
	install.Flags().Bool("no-start", false, "only write the file")
	cli.JSONFlag(group)
	cli.JSONFlag(status)
	group.AddCommand(install, status, verb("uninstall", "Stop the service and remove its file", a.uninstallService))
	return group
}

func (a *app) installService(cmd *cobra.Command, s service.Service) error {
	text, err := s.Text()
	if err = cmp.Or(a.configErr, err); err != nil {
		return err
	}
	if a.redact(text) != text || strings.Contains(a.getenv("HONE_BASE_URL"), "@") {
		return errors.New("a variable that the service would get holds a key or password; move that setting into config.yaml and secrets.yaml")
	}
	if err := s.Write(); err != nil {
		return err
	}
	fmt.Fprintln(a.cli.Out, "Wrote", s.Path())
	if unshared := slices.DeleteFunc(config.SecretVariables(), func(name string) bool { return a.getenv(name) == "" }); len(unshared) > 0 {
		a.cli.Note(fmt.Sprintf("The service does not get %s from this shell. Put those that it needs in %s.", strings.Join(unshared, ", "), a.home.Path(config.SecretsFile)))
	}
	if only, _ := cmd.Flags().GetBool("no-start"); only {
		return nil
	}
	if err := s.Start(cmd.Context()); err != nil {
		return fmt.Errorf("the file is written, but the service did not start: %w", err)
	}
	fmt.Fprintln(a.cli.Out, "Started. Its log:", s.Log())
	if s.OS == "linux" {
		a.cli.Note("To keep it running while you are logged out: loginctl enable-linger")
	}
	return nil
}

func (a *app) uninstallService(cmd *cobra.Command, s service.Service) error {
	if !s.Installed() {
		fmt.Fprintln(a.cli.Out, "No service is installed.")
		return nil
	}
	if err := s.Stop(cmd.Context()); err != nil { // it may never have been started
		a.cli.Note(err.Error())
	}
	if err := s.Remove(); err != nil {
		return err
	}
	fmt.Fprintln(a.cli.Out, "Removed", s.Path())
	return nil
}

func (a *app) serviceStatus(cmd *cobra.Command, s service.Service) error {
	installed, running := s.Installed(), a.home.Held(serverLock)
	text := "No service is installed; `hone service install` makes one."
	if installed {
		text = "The service is " + s.Path() + ". Its log: " + s.Log()
	}
	if running {
		text += "\nA server is running on " + string(a.home)
	} else {
		text += "\nNo server is running on " + string(a.home)
	}
	return a.cli.Show(cmd, command.Reply{
		Blocks: []command.Block{{Text: text}}, Data: map[string]any{"installed": installed, "running": running, "file": s.Path()},
	})
}
