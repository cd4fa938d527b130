package repl

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"hone/core"
	"hone/facades/cli/term"
)

func kind(k core.EventKind) core.Event { return core.Event{Kind: k} }

func step(k core.EventKind, id int64, summary string) core.Event {
	return core.Event{Kind: k, Step: &core.Step{ID: id, Summary: summary}}
}

func asking(id int64, detail, always string) core.Event {
	return core.Event{Kind: core.Asking, Step: &core.Step{ID: id, Summary: "Run", Detail: detail, Always: always}}
}

// begin starts a turn that the test plays.
func (u *user) begin() {
	u.write("wait\n")
	u.hear(kind(core.Accepted))
}

func (u *user) tick() {
	time.Sleep(tickEvery)
	synctest.Wait()
}

func (u *user) consented(want ...string) {
	u.Helper()
	if !slices.Equal(u.chat.consents, want) {
		u.Errorf("consents %q, want %q", u.chat.consents, want)
	}
}

func (u *user) seesNo(text string) {
	u.Helper()
	if view := u.model.View().Content; strings.Contains(view, text) {
		u.Errorf("%q is in\n%s", text, view)
	}
}

func TestStepsKeepTheirPlaceInTheText(t *testing.T) {
	sit(t, func(u *user) {
		u.begin()
		u.hear(delta("Let me look."), kind(core.Restarted), core.Event{Kind: core.Planned, Plan: []string{"Read", "Write"}},
			step(core.Stepping, 1, "Read a"), step(core.Stepping, 2, "Read b"))
		u.tick()
		u.sees("Read a and 1 more…")
		u.hear(step(core.Stepped, 1, "Read a"))
		u.sees("Read b…")
		u.hear(step(core.Stepped, 2, "Read b"))
		u.sees("Thinking…")
		u.hear(delta("Both read.\n\nNow\nto write."), kind(core.Restarted), step(core.Stepped, 3, "Write c"), answered("done"))
		u.scrollback("› wait", "Plan:", "  1. Read", "  2. Write", "✓ Read a", "✓ Read b", "Both read.", "Now", "to write.", "✓ Write c", "done", footer)
	})
}

func TestVoidTextIsMarkedWhenNoStepFollows(t *testing.T) {
	sit(t, func(u *user) {
		u.begin()
		u.hear(delta("a\n\nb\n"), kind(core.Restarted), answered("done"))
		u.scrollback("› wait", "a", "b", term.Discarded, "done", footer)
	})
}

func TestQuestionIsAnsweredOnlyOnPurpose(t *testing.T) {
	for _, c := range []struct {
		before, always, after string
		want                  []string
	}{
		{"", "", "y\n", []string{"1 once"}},
		{"", "", "\nNo \n", []string{"1 deny"}},
		{"", "ls *", "a\n", []string{"1 always"}},
		{"", "", "a\n", nil},
		{"", "", "y", nil},
		{"", "", "yes but not there\n", nil},
		{"y", "", "\n", nil},
		{"toda", "", "y\n", nil},
		{"toda", "", "y\nn\n", []string{"1 deny"}},
		{"y\n", "", "", nil},
	} {
		sit(t, func(u *user) {
			u.write("wait\n" + c.before)
			u.hear(kind(core.Accepted), asking(1, "ls", c.always))
			u.write(c.after)
			u.consented(c.want...)
		})
	}
}

func TestEscapeDeniesAndKeepsTheDraftAndTheTurn(t *testing.T) {
	sit(t, func(u *user) {
		u.begin()
		u.write("half a thou")
		u.hear(asking(1, "ls", ""))
		u.sees("first finish your line")
		u.do(key(tea.KeyEscape))
		u.consented("1 deny")
		u.sees("› half a thou")
		u.hear(answered("done"))
		u.scrollback("› wait", "Allow? Run", "  │ ls", "Denied.", "done", footer)
	})
}

func TestStoppingEndsTheQuestion(t *testing.T) {
	for _, stop := range []func(*user){func(u *user) { u.do(ctrl('c')) }, func(u *user) { u.write("/stop\n") }} {
		sit(t, func(u *user) {
			u.begin()
			u.hear(asking(1, "ls", ""))
			stop(u)
			u.write("y\n")
			u.consented()
			if all := strings.Join(u.printed, "\n"); !strings.Contains(all, "Stopped.") || !strings.Contains(all, "re: y") {
				u.Errorf("the turn was not stopped in\n%s", all)
			}
		})
	}
}

func TestAnswerToAnExpiredQuestionDoesNotReachTheNext(t *testing.T) {
	sit(t, func(u *user) {
		u.begin()
		u.hear(asking(1, "ls", ""))
		u.write("y")
		u.hear(step(core.Stepped, 1, "Run"))
		u.seesNo("allow once")
		u.hear(asking(2, "rm a", ""))
		u.write("\n")
		u.consented()
	})
}

func TestQuestionsComeOneAtATime(t *testing.T) {
	sit(t, func(u *user) {
		u.begin()
		u.hear(asking(1, "ls", "ls *"), asking(2, "rm a", ""))
		first := "Allow? Run\n  │ ls\n  \"Always\" would allow from now on:\n  │ ls *"
		u.scrollback("› wait", first)
		u.sees("y allow once · a always · n deny")
		u.write("y\n")
		u.sees("y allow once · n deny")
		u.chat.expired = true
		u.write("y\n")
		u.consented("1 once", "2 once")
		u.scrollback("› wait", first, "Allowed once.", "Allow? Run", "  │ rm a", "Too late: the question had expired, or was answered elsewhere.")
	})
}

func hostileSteps() []core.Event {
	const text = "a\x1b[2J\r\u009b\u202e\a<b>"
	s := &core.Step{ID: 1, Tool: text, Summary: text, Detail: text, Reason: text, Always: text, Problem: text}
	return []core.Event{
		{Kind: core.Planned, Plan: []string{text}}, {Kind: core.Asking, Step: s}, {Kind: core.Stepping, Step: s}, {Kind: core.Stepped, Step: s},
	}
}

func wantText(t *testing.T, shown string, times int) {
	t.Helper()
	active := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf) }
	if strings.ContainsFunc(shown, active) || strings.Count(shown, "<b>") != times {
		t.Errorf("want the text %d times and no control in %q", times, shown)
	}
}

func TestStepTextsAreShownAsText(t *testing.T) {
	sit(t, func(u *user) {
		u.begin()
		u.tick()
		events := hostileSteps()
		u.hear(events[:3]...)
		wantText(u.T, u.model.activity()[0], 1)
		u.hear(events[3])
		wantText(u.T, strings.Join(u.printed, "\n"), 7)
	})
}

func TestPipeIsUnattendedAndGetsStepsOnStderr(t *testing.T) {
	chat := newFakeChat()
	go func() {
		for _, e := range slices.Concat([]core.Event{kind(core.Accepted)}, hostileSteps(), []core.Event{answered("done")}) {
			chat.turn <- e
		}
	}()
	out, errOut, err := runPiped(t, chat, "wait\ny\n")
	if err != nil || !slices.Equal(chat.attended, []bool{false}) || len(chat.consents) > 0 {
		t.Errorf("error %v, attended %v, consents %q", err, chat.attended, chat.consents)
	}
	equal(t, out, "done\nre: y\n")
	wantText(t, errOut, 3)
}

func TestDelegatedQuestionWaitsUntilItIsInSight(t *testing.T) {
	sit(t, func(u *user) {
		background := func(e core.Event, turn int64) {
			e.Turn = turn
			u.chat.learn <- e
			synctest.Wait()
		}
		u.begin()
		background(asking(1, "ls", ""), 7)
		u.seesNo("allow once")
		u.hear(answered("done"))
		u.sees("allow once")
		u.write("hello\n")
		if all := strings.Join(u.printed, "\n"); strings.Count(all, "Allow? Run") != 2 {
			u.Errorf("it was not shown again after the answer:\n%s", all)
		}
		background(asking(2, "rm a", ""), 8)
		u.write("y")
		background(kind(core.Joined), 7)
		u.write("\n")
		u.consented()
		u.write("n\n")
		u.consented("2 deny")
		u.seesNo("allow once")
	})
}
