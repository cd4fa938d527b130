package core_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
)

func (c *calendar) unread() (text string) {
	c.t.Helper()
	if err := c.Unread(c.t.Context(), func(e core.Event) { text += e.Text }); err != nil {
		c.t.Fatal(err)
	}
	return text
}

func TestReminderComesAfterTheNextQuestionWithNoServer(t *testing.T) {
	c := newCalendar(t, echo)
	c.say("", "remind me in 20 minutes to stretch")
	c.say("", "every day at 11 tell me a joke")
	early := c.unread()
	c.set("Europe/Berlin", "2031-03-05 12:00")
	if text := c.unread(); early != "" || !strings.HasPrefix(text, "Reminder: stretch") || c.unread() != "" || len(c.server.Calls()) > 0 {
		t.Errorf("got %q and %q", early, text)
	}
}

func TestReminderWaitsAtTheTerminalThroughALongAbsence(t *testing.T) {
	c := newCalendar(t, echo)
	if err := c.Send(core.Outbound{To: core.Address{Channel: "terminal"}, Text: "Reminder: stretch"}); err != nil {
		t.Fatal(err)
	}
	c.set("Europe/Berlin", "2032-03-05 12:00")
	if text := c.unread(); text != "Reminder: stretch" {
		t.Errorf("got %q", text)
	}
}

func TestReminderForABlockedChatGoesToTheTerminal(t *testing.T) {
	c := newCalendar(t, echo)
	c.before = func(*core.Delivery) error { return tasks.Permanent(errors.New("the bot is blocked")) }
	must(c.RunSchedule(data.Scope{}, c.add("remind me at noon to eat").ID))
	c.serve()
	var text string
	if c.until(func() bool { text = c.unread(); return text != "" }); !strings.Contains(text, "Reminder: eat") || !strings.Contains(text, "blocked") {
		t.Errorf("got %q", text)
	}
}

func TestGuestsJobIsPausedWhenTheyBlockTheBot(t *testing.T) {
	c := newCalendar(t, echo)
	guest := data.Account{Channel: "test", ID: "7", Chat: "7", Role: data.Guest}
	c.admit(guest)
	c.before = func(*core.Delivery) error { return tasks.Permanent(errors.New("the bot is blocked")) }
	for _, sentence := range []string{"every day at 11 tell me a joke", "remind me every day at 11 to eat"} {
		job := must(c.ReadSchedule(sentence))
		job.Scope, job.To = guest.Scope(), at("7")
		must(c.AddSchedule(t.Context(), job))
	}
	c.set("Europe/Berlin", "2031-03-05 11:00")
	c.serve()
	c.until(func() bool {
		jobs := must(c.Schedules(guest.Scope()))
		return jobs[0].State == tasks.Paused && jobs[1].State == tasks.Paused
	})
	if text := c.unread(); text != "" {
		t.Errorf("the owner got the guest's %q", text)
	}
}

func TestRunAskedForInTheShellGoesToTheServersMessenger(t *testing.T) {
	c := newCalendar(t, echo)
	c.serve()
	c.submit("1", "hello there")
	c.expect("hello there")
	shell := core.New(core.Options{DB: c.DB, Now: c.Now})
	made := must(shell.AddSchedule(t.Context(), must(shell.ReadSchedule("remind me at noon to eat"))))
	must(shell.RunSchedule(data.Scope{}, made.ID))
	c.expect("Reminder: eat")
}

func TestTomorrowCountsFromWhenTheMessageWasWritten(t *testing.T) {
	c := newCalendar(t, echo)
	c.serve()
	for text, want := range map[string]string{"remind me tomorrow at 11 to pay": "Wednesday 5 March 2031 at 11:00", "remind me in 2 hours to pay": "Wednesday 5 March 2031 at 00:00"} {
		must(c.Submit(core.Inbound{Input: core.Input{Address: at("1"), Text: text}, Written: c.Now().Add(-12 * time.Hour)}))
		c.expect(want)
	}
	c.set("Europe/Berlin", "2031-03-05 10:01")
	c.expect("Reminder: pay")
}

func TestGroupsJobsAreBoundedAndEndWhenItIsRevoked(t *testing.T) {
	c := newCalendar(t, echo)
	group := data.Account{Channel: "test", ID: "-7", Chat: "-7", Group: true, Role: data.Stranger}
	c.admit(group)
	c.set("Europe/Berlin", "2031-03-05 10:58")
	job := must(c.ReadSchedule("* 10 * * * tell me a joke"))
	job.Scope, job.To = group.Scope(), at("-7")
	if _, err := c.AddSchedule(t.Context(), job); !errors.Is(err, core.ErrInvalid) {
		t.Fatalf("a job may run every minute of an hour: %v", err)
	}
	job.Timing = must(c.ParseTiming("hourly"))
	must(c.AddSchedule(t.Context(), job))
	if must(c.Dismiss(group.Handle())); must(c.Schedules(job.Scope))[0].State != tasks.Paused {
		t.Error("it goes on")
	}
}
