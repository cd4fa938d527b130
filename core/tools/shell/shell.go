// Package shell is the tool that runs a bash command: it says what the command
// would start, and confines it with Landlock on Linux. It may import core/tools.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"hone/core/tools"
)

// ChildArg is the first argument of a process that must call Child. It looks like a
// flag so that a test binary that does not know it stops, and does not run its tests.
const ChildArg = "--shell-child"

const (
	defaultSeconds = 60
	maxSeconds     = 600
	maxCommand     = 64 << 10 // Linux takes no argument over 128 KiB
)

type arguments struct {
	Command string `json:"command"`
	Network bool   `json:"network,omitempty"`
	Timeout int    `json:"timeout_seconds,omitempty"`
}

// job is one command, with all that a child process needs to confine it.
type job struct {
	Shell, Command, Temp string
	Network              bool
	ABI                  abi
	Grants               []tools.Grant
}

// Tool returns the shell tool.
func Tool() tools.Tool { return toolFor(kernelABI) }

func toolFor(kernel func() abi) tools.Tool {
	return tools.New("shell", "Run a bash command in the workspace. Offline unless network is true.", tools.Runs,
		func(env tools.Env, args arguments) (tools.Call, error) { return prepare(env, args, kernel()) },
		"run this command", "run the script", "run the tests", "check the git status",
		"how much disk space is free", "unzip this archive", "move, rename or delete these files", "calculate it with python")
}

// Sandbox reports whether commands are confined on this machine, and how far.
func Sandbox() (ok bool, description string) {
	version := kernelABI()
	return version > 0, version.describe()
}

func prepare(env tools.Env, args arguments, version abi) (tools.Call, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return tools.Call{}, errors.New("the command is empty")
	case len(args.Command) > maxCommand || strings.ContainsRune(args.Command, 0):
		return tools.Call{}, errors.New("the command is over 64 KiB or holds a NUL byte; put it in a script with write_file")
	case args.Timeout < 0:
		return tools.Call{}, fmt.Errorf("timeout_seconds must be between 1 and %d", maxSeconds)
	case args.Timeout == 0:
		args.Timeout = defaultSeconds
	}
	commands, plain := analyse(args.Command)
	action := tools.Action{
		Effect: tools.Runs, Summary: "run " + firstLine(env.Secrets.Redact(args.Command)), Detail: args.Command,
		Commands: commands, AlwaysAsk: !plain || args.Network || version == 0, Warning: version.warning(args.Network),
	}
	if args.Network {
		action.Detail = "With network access:\n" + args.Command
	}
	limit := time.Duration(min(args.Timeout, maxSeconds)) * time.Second
	return tools.Call{Action: action, Run: func(ctx context.Context) (tools.Result, error) {
		return run(ctx, env, job{Command: args.Command, Network: args.Network, ABI: version}, limit)
	}}, nil
}

func firstLine(command string) string {
	line, _, more := strings.Cut(strings.TrimSpace(command), "\n")
	if runes := []rune(line); len(runes) > 70 {
		line, more = string(runes[:70]), true
	}
	if more {
		line += "…"
	}
	return line
}

// run gives a command's failure as text, as the model needs the output most then.
func run(ctx context.Context, env tools.Env, j job, limit time.Duration) (result tools.Result, err error) {
	if j.Shell, err = findBash(); err != nil {
		return result, err
	}
	if j.Grants, err = grants(ctx, env.Scope); err != nil {
		return result, err
	}
	if j.Temp, err = os.MkdirTemp("", "hone-shell-"); err != nil {
		return result, err
	}
	defer discard(j.Temp)
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd, release, err := j.command(timed)
	if err != nil {
		return result, err
	}
	defer release()
	out := &output{}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = env.Scope.Workspace(), j.environ(cmd.Env), out, out
	err = cmd.Run()
	if cmd.ProcessState == nil {
		return result, fmt.Errorf("cannot start the shell: %w", err)
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails when nothing is left, which is the aim
	result.Text = out.text(env.Secrets.Redact)
	status := exitStatus(cmd.ProcessState.Sys().(syscall.WaitStatus))
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case timed.Err() != nil && status != 0:
		result.Problem = fmt.Sprintf("killed after %.0f s", limit.Seconds())
		result.Text += fmt.Sprintf("[%s; timeout_seconds can be up to %d]", result.Problem, maxSeconds)
		return result, nil
	case status != 0:
		result.Problem = fmt.Sprint("exit status ", status)
	}
	result.Text += j.verdict(status, result.Text)
	return result, nil
}

// findBash prefers the system's own, as the PATH may hold a folder that commands can write.
func findBash() (string, error) {
	for _, name := range []string{"/bin/bash", "/usr/bin/bash", "bash"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("bash is not installed; the owner must install it before commands can run")
}

// argv has --norc because bash reads ~/.bashrc when it believes that sshd started it.
func (j job) argv() []string { return []string{"bash", "--norc", "-c", "--", j.Command} }

func exitStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// verdict explains the sandbox when it is the likely cause, or a model would reach for sudo.
func (j job) verdict(status int, text string) string {
	verdict := fmt.Sprintf("[exit status %d]", status)
	if status == 0 || j.ABI == 0 {
		return verdict
	}
	text = strings.ToLower(text)
	denied := strings.Contains(text, "permission denied")
	if denied {
		verdict += "\nCommands reach only the workspace, $TMPDIR, and folders that the owner allows with `/allow folder PATH`."
	}
	if !j.Network && (denied || strings.Contains(text, "resol") || strings.Contains(text, "connect")) {
		verdict += "\nThe network is off unless network is true."
	}
	return verdict
}

// discard removes a temporary folder, also where a program made parts of it read-only, as Go's module cache is.
func discard(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	// Errors leave litter among the temporary files, which is no failure of the command.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
