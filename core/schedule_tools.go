package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"hone/core/tasks"
	"hone/core/tasks/when"
	"hone/core/tools"
	"hone/data"
	"hone/data/search"
	"hone/llm"
)

const scheduleTool = "schedule"

// Scheduling is the mode of a turn that code answered by making a schedule.
const Scheduling = "scheduling"

// scheduleByAsking answers a request for a schedule that code can read, with no model, and reports whether it
// did. No approval is needed whatever the session holds, as every word of the schedule is the user's own.
func (a *AgentCore) scheduleByAsking(ctx context.Context, t *turn) (answered bool, err error) {
	if t.Origin != data.FromUser || t.Material != "" {
		return false, nil
	}
	if list, cancel := when.Asks(t.Input); list || cancel && !llm.NativeTools(ctx, t.models.Chat.Model) {
		text, err := a.listSchedules(t.Scope)
		if cancel {
			text += "\nNothing is cancelled yet. " + t.spell("schedules delete NUMBER") + " does that."
		}
		return t.answerAboutSchedules(text), err
	}
	request, err := when.Read(t.Input, t.Time)
	vague := request.Remind && pointsBack(request.Text) && len(t.history) > 0
	if errors.Is(err, when.ErrNoRequest) || (vague || errors.Is(err, when.ErrNoTime)) && llm.NativeTools(ctx, t.models.Chat.Model) {
		return false, nil
	}
	c := scheduleOf(request)
	if vague && request.Text != "" && t.previous.Origin == data.FromUser {
		c.Text += " (" + search.Clip(t.previous.Input, 200) + ")"
	}
	if err != nil {
		err = invalid{err}
	} else {
		c, err = a.scheduleAsked(ctx, t, c)
	}
	if errors.Is(err, ErrInvalid) {
		return t.answerAboutSchedules("Nothing is scheduled: " + err.Error() + "."), nil
	}
	return err == nil && t.answerAboutSchedules(a.Confirm(c)+" "+t.spell(fmt.Sprint("schedules delete ", c.ID))+" cancels it."), err
}

// scheduleAsked makes the schedule that code has read, unless a rule forbids it.
func (a *AgentCore) scheduleAsked(ctx context.Context, t *turn, c tasks.Schedule) (tasks.Schedule, error) {
	gate, err := a.gate(t)
	if err != nil {
		return c, err
	}
	if decision := gate.Judge(scheduleTool, tools.Action{Effect: tools.Writes}); decision.Verdict == tools.Deny {
		return c, invalidf("%s", decision.Reason)
	}
	return a.addSchedule(ctx, a.caughtUp(t.owning(c)), true)
}

// caughtUp makes a one-off due now if its time has passed while its message waited.
func (a *AgentCore) caughtUp(c tasks.Schedule) tasks.Schedule {
	if now := a.Now(); !c.Timing.Repeats() && !c.Timing.At.After(now) {
		c.Timing.At = now.Add(time.Second)
	}
	return c
}

func (t *turn) answerAboutSchedules(text string) bool {
	t.Mode, t.Output = Scheduling, strings.TrimSpace(text)
	t.emit(Event{Kind: Delta, Text: t.Output})
	return true
}

func (a *AgentCore) listSchedules(scope data.Scope) (string, error) {
	var text strings.Builder
	list, err := a.Schedules(scope)
	for _, c := range list {
		if c.State != tasks.Finished {
			fmt.Fprintf(&text, "- Schedule %d (%s), %s, %s\n", c.ID, c.State, c.Timing.Words, What(c))
		}
	}
	return cmp.Or(text.String(), "There are none."), err
}

// pointsBack reports whether a reminder's text needs the conversation to make sense.
func pointsBack(text string) bool {
	return text == "" || len(strings.Fields(text)) <= 3 && search.Mentions(text, "it|this|that|them")
}

// owning gives a schedule the turn's scope and address.
func (t *turn) owning(c tasks.Schedule) tasks.Schedule {
	c.Scope, c.To, c.Turn = t.Scope, t.in.Address, t.ID
	if t.askedAloud() {
		c.To = Address{} // wherever the owner is by then
	}
	return c
}

type scheduleArgs struct {
	When   string   `json:"when" jsonschema:"in English such as 'tomorrow at 9' or 'every weekday at 8', or 2031-03-05T14:30, or 5 cron fields; local time"`
	Remind string   `json:"remind,omitempty" jsonschema:"text to send then"`
	Do     string   `json:"do,omitempty" jsonschema:"instead of remind: a full request for you to carry out then"`
	Allow  []string `json:"allow,omitempty" jsonschema:"what do may do without asking, such as 'command git pull' or 'site example.com'"`
}

type schedulesArgs struct {
	Delete int64 `json:"delete,omitempty" jsonschema:"the id to cancel"`
}

// scheduleTools are for what scheduleByAsking cannot read. A scheduled run or delegated task has none, so that it cannot multiply.
// A voice has no other way to them, and each change that it brings is put to the owner.
func (a *AgentCore) scheduleTools(t *turn) []tools.Tool {
	if t != nil && (t.in.Firing != nil || t.in.Errand != nil && !t.askedAloud()) {
		return nil
	}
	return []tools.Tool{
		tools.New(scheduleTool, "Set a reminder, or a job for later or recurring.", tools.Writes,
			func(_ tools.Env, args scheduleArgs) (tools.Call, error) { return a.prepareSchedule(t, args) },
			"remind me tomorrow", "set a reminder", "schedule a recurring job", "wake me up at", "notify me every week", "ping me later", "напомни мне", "erinnere mich", "recuérdame"),
		tools.New("list_schedules", "List the reminders and scheduled jobs, or cancel one.", tools.Writes,
			func(_ tools.Env, args schedulesArgs) (tools.Call, error) { return a.prepareSchedules(t, args.Delete) },
			"what reminders do I have", "cancel the reminder", "stop reminding me", "list my scheduled jobs"),
	}
}

// guarding makes a change to later work need consent while the model may be acting on someone else's words.
func (t *turn) guarding(action tools.Action) tools.Action {
	action.Effect = tools.Writes
	if t.untrusted {
		action.AlwaysAsk, action.Warning = true, "Outside text is in the conversation, and it could be what asked for this."
	} else if t.askedAloud() {
		action.AlwaysAsk, action.Warning = true, "The voice model put this in its own words."
	}
	return action
}

func (a *AgentCore) prepareSchedule(t *turn, args scheduleArgs) (call tools.Call, err error) {
	// A small model may give only the time. The request itself then says what the reminder is for.
	c := t.owning(scheduleOf(when.Request{Remind: args.Do == "", Text: cmp.Or(args.Do, args.Remind, search.Clip(t.Input, 200))}))
	if c.Timing, err = when.Parse(args.When, t.Time); err != nil {
		return call, invalid{err}
	}
	if said := numbers(args.When); !t.native && len(said) > 0 && !search.Shares(said, numbers(t.Input)) { // such a model copies the examples
		return call, invalidf("the user did not name that time; ask them for it")
	}
	if c.Grants, err = a.ParseGrants(args.Allow); err != nil {
		return call, err
	}
	if c, err = a.aim(c); err != nil {
		return call, err
	}
	detail := []string{fmt.Sprintf("%s (%s), %s: %s", c.Timing.Words, c.Timing.Zone, c.Action, c.Text)}
	sends := c.To.Channel == TargetChannel
	if sends {
		detail = append(detail, "Its results go to the target "+c.To.Chat)
	}
	for _, grant := range c.Grants {
		detail = append(detail, "Without asking: "+grant.String())
	}
	call.Action = t.guarding(tools.Action{Summary: "schedule " + c.Timing.Words, Detail: strings.Join(detail, "\n"), AlwaysAsk: sends || len(c.Grants) > 0})
	call.Run = func(ctx context.Context) (tools.Result, error) {
		c, err := a.AddSchedule(ctx, a.caughtUp(c))
		if err != nil {
			return tools.Result{}, err
		}
		t.caveats = append(t.caveats, a.Confirm(c)) // the model may misstate the time
		return tools.Result{Text: "Scheduled " + c.Timing.Words + ". The user is shown the details.", Own: true}, nil
	}
	return call, nil
}

// numbers returns those in a text, without leading zeros.
func numbers(text string) (found []string) {
	for digits := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		if digits = strings.TrimLeft(digits, "0"); digits != "" {
			found = append(found, digits)
		}
	}
	return found
}

func (a *AgentCore) prepareSchedules(t *turn, id int64) (tools.Call, error) {
	if id != 0 {
		c, err := tasks.GetSchedule(a.DB.For(t.Scope), id)
		action := t.guarding(tools.Action{Summary: fmt.Sprint("delete schedule ", id), Detail: c.Timing.Words + ", " + What(c)})
		return tools.Call{Action: action, Run: func(context.Context) (tools.Result, error) {
			if _, err := a.DeleteSchedule(t.Scope, id); err != nil {
				return tools.Result{}, err
			}
			t.caveats = append(t.caveats, fmt.Sprintf("Schedule %d is deleted: %s", id, action.Detail))
			return tools.Result{Text: scheduleDeleted, Own: true}, nil
		}}, err
	}
	return tools.Call{Action: tools.Action{Effect: tools.Reads, Summary: "list the schedules"}, Run: func(context.Context) (tools.Result, error) {
		text, err := a.listSchedules(t.Scope)
		return tools.Result{Text: text, Own: true}, err
	}}, nil
}
