package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// patience bounds one command or turn. It is long, for imports at a large scale.
	patience  = 10 * time.Minute
	startTime = time.Minute
	stopTime  = 20 * time.Second
)

// install is a binary with a home, an environment and a model of its own.
type install struct {
	bench  *bench
	binary string
	home   string
	env    []string
	model  *model
	quit   os.Signal // asks its server to stop
}

func (b *bench) install(binary string) (*install, error) {
	home, err := os.MkdirTemp(b.dir, "home-")
	if err != nil {
		return nil, err
	}
	m, err := startModel()
	if err != nil {
		return nil, err
	}
	b.later(func() error { m.Close(); return nil })
	// Nothing is inherited, so that no key, proxy or setting of the caller's takes part.
	env := []string{"HOME=" + home, "TMPDIR=" + b.dir, "PATH=/usr/bin:/bin"}
	return &install{bench: b, binary: binary, home: home, env: env, model: m, quit: syscall.SIGTERM}, nil
}

func (in *install) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, in.binary, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = in.home, in.env, stopTime
	return cmd
}

// run times a command from its start to its exit, and returns its output. It then
// waits, off the clock, for any process that the command left behind, which would
// otherwise slow the next sample or write into a folder that is being deleted.
func (in *install) run(ctx context.Context, input string, args ...string) (string, time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// Descendants inherit the writing end, so the pipe ends when the last of them has.
	alive, held, err := os.Pipe()
	if err != nil {
		return "", 0, err
	}
	defer alive.Close()
	var stdout, stderr bytes.Buffer
	cmd := in.command(ctx, args...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &stdout, &stderr, []*os.File{held}
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	start := time.Now()
	err = cmd.Run()
	took := time.Since(start)
	if err = errors.Join(err, held.Close(), awaitEnd(alive)); err != nil {
		return "", 0, fmt.Errorf("%s %.100q: %w\n%s", filepath.Base(in.binary), args, err, tail(stderr.String()))
	}
	return stdout.String(), took, nil
}

func awaitEnd(pipe *os.File) error {
	if err := pipe.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, pipe); err != nil {
		return fmt.Errorf("waiting for its background work: %w", err)
	}
	return nil
}

// start runs a server until the group ends, and returns its process id once ready accepts its log.
func (in *install) start(ctx context.Context, ready func(log string) bool, args ...string) (int, error) {
	file, err := os.CreateTemp(in.bench.dir, "log-")
	if err != nil {
		return 0, err
	}
	defer file.Close()
	cmd := in.command(context.WithoutCancel(ctx), args...)
	cmd.Stdout, cmd.Stderr = file, file
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	running, exited := context.WithCancelCause(context.WithoutCancel(ctx))
	go func() { exited(cmd.Wait()) }()
	in.bench.later(func() error {
		if err := stop(running, cmd.Process, in.quit); err != nil {
			log, readErr := os.ReadFile(file.Name())
			return errors.Join(fmt.Errorf("%s %s: %w\n%s", filepath.Base(in.binary), args[0], err, tail(string(log))), readErr)
		}
		return nil
	})
	for deadline := time.Now().Add(startTime); running.Err() == nil && time.Now().Before(deadline); {
		log, err := os.ReadFile(file.Name())
		if err = errors.Join(err, sleep(ctx, 20*time.Millisecond)); err != nil || ready(string(log)) {
			return cmd.Process.Pid, err
		}
	}
	return 0, fmt.Errorf("%s %s did not start listening", filepath.Base(in.binary), args[0])
}

// stop ends a server, and fails unless it then exits cleanly. running ends with
// the process, with the error of its exit as the cause.
func stop(running context.Context, process *os.Process, quit os.Signal) error {
	if err := process.Signal(quit); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-running.Done():
	case <-time.After(stopTime):
		if err := process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return err
		}
		<-running.Done()
	}
	if err := context.Cause(running); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// tail is the end of a log, where the reason for a failure is.
func tail(log string) string { return strings.TrimSpace(log[max(0, len(log)-2000):]) }

// appendFile adds text to a file, and creates the file and its folders if need be.
func appendFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
