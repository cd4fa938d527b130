package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"hone/core/tools"
	"hone/core/tools/files/pdftext"
)

// ChildArg is the first argument of a process that must call Child. It looks like a
// flag so that a test binary that does not know it stops, and does not run its tests.
const ChildArg = "--pdf-child"

const (
	pdfTime   = 30 * time.Second
	pdfMemory = 1 << 30
	// pdfRefused is the child's exit status when its stderr holds a message for the model.
	pdfRefused = 3
)

// PDFText returns the text of a PDF. It works in a child process. A damaged file can send the PDF library into an
// endless loop, overflow its stack or exhaust memory, and Go recovers from none of these.
func PDFText(ctx context.Context, raw []byte) (string, error) {
	self, err := os.Executable()
	if runtime.GOOS == "linux" {
		self, err = "/proc/self/exe", nil // still this program after an upgrade has replaced its file
	}
	if err != nil {
		return "", err
	}
	timed, cancel := context.WithTimeout(ctx, pdfTime)
	defer cancel()
	var text, message strings.Builder
	cmd := exec.CommandContext(timed, self, ChildArg)
	tools.Supervise(cmd)
	cmd.Args[0], cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Args[0], bytes.NewReader(raw), &text, &message
	switch err := cmd.Run(); {
	case err == nil:
		return text.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case cmd.ProcessState == nil:
		return "", fmt.Errorf("cannot start the PDF reader: %w", err)
	case text.Len() > 0:
		return text.String() + "\n[The rest of this PDF is damaged or too large to read.]\n", nil
	case cmd.ProcessState.ExitCode() == pdfRefused:
		return "", errors.New(message.String())
	case timed.Err() != nil:
		return "", fmt.Errorf("this PDF is damaged or too complex: no text came in %.0f s", pdfTime.Seconds())
	}
	return "", pdftext.ErrDamaged
}

// Child is the whole life of a process started with ChildArg: it turns the PDF on
// stdin into text on stdout, and never returns.
func Child() {
	debug.SetMaxStack(16 << 20)
	go watch()
	raw, err := io.ReadAll(os.Stdin)
	if err == nil {
		err = pdftext.Write(os.Stdout, raw)
	}
	if err != nil {
		fmt.Fprint(os.Stderr, err)
		os.Exit(pdfRefused)
	}
	os.Exit(0)
}

// watch ends the child when it takes too much memory, or outlives a parent that was killed.
func watch() {
	var memory runtime.MemStats
	for end := time.Now().Add(2 * pdfTime); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		runtime.ReadMemStats(&memory)
		if memory.Sys > pdfMemory {
			break
		}
	}
	os.Exit(1)
}
