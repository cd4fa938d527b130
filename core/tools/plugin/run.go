package plugin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"hone/core/tools"
)

const (
	maxOutput = 1 << 20
	maxReason = 4 << 10
	// slack is read past a limit, so that a secret which straddles it is redacted whole.
	slack = 8 << 10
)

func (m *manifest) tool(name string, command []string) tools.Tool {
	return tools.Tool{
		Name: name, Description: m.description, Usual: m.effect, Triggers: m.triggers, Schema: func() json.RawMessage { return m.schema },
		Prepare: func(env tools.Env, args json.RawMessage) (tools.Call, error) {
			if len(args) == 0 || string(args) == "null" {
				args = json.RawMessage("{}")
			}
			var detail, input bytes.Buffer
			if err := cmp.Or(json.Indent(&detail, args, "", "  "), json.Compact(&input, args)); err != nil {
				return tools.Call{}, err
			}
			return tools.Call{
				Action: tools.Action{
					Effect: m.effect, Summary: "run the plugin " + name, Detail: detail.String(), Unconfined: true,
					Warning: fmt.Sprintf("The plugin %q runs unconfined, with your rights: Hone cannot limit what it reads, changes or sends.", name),
				},
				Run: func(ctx context.Context) (tools.Result, error) { return m.run(ctx, env, command, input.String()+"\n") },
			}, nil
		},
	}
}

func (m *manifest) run(caller context.Context, env tools.Env, command []string, input string) (tools.Result, error) {
	if err := os.MkdirAll(env.Scope.Workspace(), 0o700); err != nil {
		return tools.Result{}, err
	}
	ctx, cancel := context.WithTimeout(caller, m.timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	tools.Supervise(cmd)
	stdout, stderr := &head{}, &tail{}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = env.Scope.Workspace(), strings.NewReader(input), stdout, stderr
	if err := cmd.Start(); errors.Is(err, syscall.ENOEXEC) || errors.Is(err, fs.ErrNotExist) {
		return tools.Result{}, fmt.Errorf("%s cannot be run; a script needs Unix line ends, and a first line such as #!/bin/sh that names an installed program", command[0])
	} else if err != nil {
		return tools.Result{}, err
	}
	untether, _ := tools.Tether(cmd.Process.Pid) // without it, the plugin outlives only a Hone that is killed
	defer untether()
	err := cmd.Wait()
	_ = cmd.Cancel() // ends what it left running, and fails when that is nothing
	redact := env.Secrets.Redact
	switch {
	case cmd.ProcessState.Success():
		return tools.Result{Text: stdout.show(redact)}, nil
	case caller.Err() != nil:
		return tools.Result{}, caller.Err()
	case ctx.Err() != nil:
		err = fmt.Errorf("stopped at its timeout of %s", m.timeout)
	}
	return tools.Result{}, fmt.Errorf("the plugin failed (%w): %s", err, cmp.Or(stderr.show(redact), stdout.show(redact), "it wrote nothing"))
}

// head keeps the start of the output. It takes the rest too, since a plugin that is cut off may leave its work half done.
type head struct {
	text  []byte
	total int64
}

func (h *head) Write(p []byte) (int, error) {
	h.text = append(h.text, p[:min(len(p), maxOutput+slack-len(h.text))]...)
	h.total += int64(len(p))
	return len(p), nil
}

func (h *head) show(redact func(string) string) string {
	text := redact(string(h.text))
	if h.total > maxOutput {
		text = fmt.Sprintf("%s\n[cut: the output had %d bytes]", text[:min(len(text), maxOutput)], h.total)
	}
	return strings.TrimRight(strings.ToValidUTF8(text, "\uFFFD"), "\r\n")
}

// tail keeps the end of the errors, where the reason is.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-maxReason-slack, 0):]
	return len(p), nil
}

func (t *tail) show(redact func(string) string) string {
	text := strings.TrimSpace(redact(string(t.text)))
	return strings.ToValidUTF8(text[max(len(text)-maxReason, 0):], "\uFFFD")
}
