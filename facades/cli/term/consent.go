package term

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	tty "golang.org/x/term"

	"hone/core"
)

// Question shows all that the owner needs to judge a step, for a screen of the given height.
func (l Layout) Question(step *core.Step, height int) []string {
	// The detail comes last, so that nothing else can push it off the screen.
	rows := l.labelled(Bold, l.Paint(Bold|Magenta, "Allow? "), cmp.Or(step.Summary, step.Tool))
	if step.Reason != "" {
		rows = append(rows, l.labelled(0, l.Paint(Faint, "  Why: "), step.Reason)...)
	}
	if step.Detail != "" {
		rows = append(rows, l.exact(step.Detail)...)
	}
	if step.Always != "" {
		rows = append(rows, l.Wrap(Faint, "  ", `"Always" would allow from now on:`)...)
		rows = append(rows, l.exact(step.Always)...)
	}
	const promptRows = 6 // what a facade may put below
	if height > 0 && len(rows)+promptRows > height {
		rows = append(rows, l.Wrap(Bold|Red, "", fmt.Sprintf("This request is %d rows long. Scroll up and read all of it.", len(rows)))...)
	}
	return rows
}

// labelled is exact for a sentence, which hangs behind its label.
func (l Layout) labelled(style Style, label, text string) []string {
	spans := reveal(strings.NewReplacer("\n", " ", "\t", " ").Replace(strings.Trim(text, " \t\n")))
	for i := range spans {
		spans[i].style |= style
	}
	if l.Width == 0 {
		return []string{label + l.paintSpans(spans)}
	}
	return hang(label, l.wrap(spans, l.Width-Width(label), breakAll))
}

// Consent asks the owner about a step, and waits for a line or the end of ctx.
// Only "y", or "a" where the step has a rule to store, allows it. Unless in and
// out are both terminals, nobody can see and answer, so it denies without asking.
func Consent(ctx context.Context, step *core.Step, in *os.File, out *Printer) core.Consent {
	if screen, ok := out.w.(*os.File); !ok || !IsTerminal(screen) || !IsTerminal(in) || ctx.Err() != nil {
		return core.Deny
	}
	l, height := out.screen()
	out.write("\n" + joinRows(l.Question(step, height)))
	if err := dropTyped(in); err != nil {
		out.write(joinRows(l.Wrap(0, "", "Denied, as the terminal cannot be read: "+err.Error())))
		return core.Deny
	}
	keys := "y once · n deny: "
	if step.Always != "" {
		keys = "y once · a always · n deny: "
	}
	if out.write(l.Paint(Bold, keys)); out.Err() != nil {
		return core.Deny
	}
	line, ok := awaitLine(ctx, in)
	if !ok {
		out.write("\n")
		return core.Deny
	}
	switch word := strings.ToLower(strings.TrimSpace(line)); {
	case word == "y", word == "yes":
		return core.AllowOnce
	case step.Always != "" && (word == "a" || word == "always"):
		return core.AllowAlways
	}
	return core.Deny
}

// Confirm asks a question, and takes only a yes that was typed after it appeared.
func Confirm(ctx context.Context, question string, in *os.File, out *Printer) bool {
	if dropTyped(in) != nil {
		return false
	}
	out.write("\n" + question + " [y/N] ")
	line, ok := awaitLine(ctx, in)
	word := strings.ToLower(strings.TrimSpace(line))
	return ok && (word == "y" || word == "yes")
}

// dropTyped discards what was typed so far. Raw mode makes an unfinished line readable too.
func dropTyped(in *os.File) error {
	state, err := tty.MakeRaw(int(in.Fd()))
	if err != nil {
		return err
	}
	for ready := true; ready && err == nil; {
		if ready, err = readable(in, 0); ready {
			_, err = in.Read(make([]byte, 1024))
		}
	}
	return errors.Join(err, tty.Restore(int(in.Fd()), state))
}

// awaitLine reads only when there is input, since a read left waiting after ctx
// ended would swallow the answer to the next question.
func awaitLine(ctx context.Context, in *os.File) (line string, ok bool) {
	const patience = 50 * time.Millisecond
	buffer := make([]byte, 1024)
	for ctx.Err() == nil && !strings.HasSuffix(line, "\n") {
		ready, err := readable(in, patience)
		n := 0
		if ready {
			n, err = in.Read(buffer)
		}
		if err != nil {
			return "", false
		}
		line += string(buffer[:n])
	}
	return line, ctx.Err() == nil
}

// readable uses select, as poll does not work on terminals under macOS.
func readable(in *os.File, wait time.Duration) (bool, error) {
	for {
		var set unix.FdSet
		set.Set(int(in.Fd()))
		timeout := unix.NsecToTimeval(wait.Nanoseconds())
		if n, err := unix.Select(int(in.Fd())+1, &set, nil, nil, &timeout); !errors.Is(err, unix.EINTR) {
			return err == nil && n > 0, err
		}
	}
}
