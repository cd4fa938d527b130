package core

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"hone/core/targets"
	"hone/core/tasks"
	"hone/core/tools"
	"hone/data"
	"hone/data/search"
)

// TargetChannel is the channel of an Address whose Chat names a notification target. Every process can deliver to it.
const TargetChannel = "target"

const (
	maxNotification = 16 << 10
	// retryTime is how long a worker stays for a notification that has failed. After that, the next process tries it.
	retryTime = 2 * time.Minute
)

// TargetSummary is what may be shown of a target.
type TargetSummary struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Account string `json:"account,omitempty"` // of a chat
	Signed  bool   `json:"signed"`
}

func targetSummary(t targets.Target) TargetSummary {
	summary := TargetSummary{Name: t.Name, Kind: t.Kind, Signed: t.Secret != ""}
	if t.Kind == targets.Chat {
		summary.Account = t.Address
	}
	return summary
}

// Targets lists the notification targets. It also learns their secrets, as another process may have added one.
func (a *AgentCore) Targets() (list []TargetSummary, err error) {
	all, err := targets.Load(a.DB.Home)
	for _, t := range all {
		a.keepSecret(t.Secrets())
		list = append(list, targetSummary(t))
	}
	if err != nil {
		return nil, invalid{err}
	}
	return list, nil
}

// learnTargets is Targets for the secrets alone. A broken file is named when a turn looks for its tools.
func (a *AgentCore) learnTargets() { _, _ = a.Targets() }

func (a *AgentCore) keepSecret(secrets data.Secrets) {
	for {
		known := a.models.Load()
		more := *known
		more.Secrets = append(search.Lacking(secrets, known.Secrets), known.Secrets...)
		if len(more.Secrets) == len(known.Secrets) || a.models.CompareAndSwap(known, &more) {
			return
		}
	}
}

// AddTarget stores a target. A chat must be that of someone who is paired, or of a group in which Hone has been spoken to.
func (a *AgentCore) AddTarget(ctx context.Context, t targets.Target) (TargetSummary, error) {
	t = targets.Target{Name: strings.ToLower(t.Name), Kind: strings.ToLower(t.Kind), Address: strings.Trim(t.Address, " \t\r\n\"'`<>"), Secret: strings.TrimSpace(t.Secret)}
	if err := t.Check(); err != nil {
		return TargetSummary{}, invalid{err}
	}
	if t.Kind == targets.Chat {
		if _, err := chatOf(a.DB.Store, t); err != nil {
			return TargetSummary{}, err
		}
	}
	a.keepSecret(t.Secrets())
	return targetSummary(t), targets.Add(ctx, a.DB.Home, t)
}

func chatOf(s data.Store, t targets.Target) (Address, error) {
	channel, id, _ := strings.Cut(t.Address, ":")
	account, err := s.Account(channel, id)
	if err == nil && !account.Admitted() && !account.Group {
		err = invalidf("the chat of %s is not a paired account or a known group; `hone pair list` shows them, like telegram:123", t.Name)
	}
	return Address{Channel: account.Channel, Chat: account.Chat}, err
}

// RemoveTarget deletes a target, and the rule that allowed it. What is scheduled for it then comes to the owner.
func (a *AgentCore) RemoveTarget(ctx context.Context, name string) error {
	if err := targets.Remove(ctx, a.DB.Home, name); err != nil {
		return err
	}
	return a.Revoke(tools.Rule{Kind: tools.TargetRule, Value: strings.ToLower(name)})
}

// TestTarget sends a line at once, so that a refusal can be shown. To a chat it can only queue one.
func (a *AgentCore) TestTarget(ctx context.Context, name string) (outcome string, err error) {
	t, err := targets.Find(a.DB.Home, name)
	if err != nil {
		return "", err
	}
	const text = "This is a test from Hone."
	if t.Kind == targets.Chat {
		return a.notify(t, text)
	}
	test := &Delivery{ID: rand.Text(), Outbound: Outbound{To: Address{Channel: TargetChannel, Chat: t.Name}, Text: text}}
	if err := a.channel(TargetChannel).Deliver(ctx, test); err != nil {
		return "", invalid{err}
	}
	return t.Name + " took the test message.", nil
}

// notify queues a message, and says what will become of it.
func (a *AgentCore) notify(t targets.Target, text string) (outcome string, err error) {
	to := Address{Channel: TargetChannel, Chat: t.Name}
	outcome = "Queued for " + t.Name + "."
	if t.Kind == targets.Chat {
		if to, err = chatOf(a.DB.Store, t); err != nil {
			return "", err
		} else if !a.reaches(to.Channel) {
			outcome += " It waits until `hone serve` runs with " + to.Channel + "."
		}
	}
	return outcome, a.Send(Outbound{To: to, Text: text, Owed: true})
}

// redirect gives a message for a target the place where it is to go. Why a run failed is for the owner alone.
func (a *AgentCore) redirect(s data.Store, out *Outbound) error {
	if out.To.Channel != TargetChannel {
		return nil
	}
	t, err := targets.Find(a.DB.Home, out.To.Chat)
	to := out.To
	if t.Kind == targets.Chat {
		to, err = chatOf(s, t)
	}
	out.Turn = 0
	if err == nil && !out.Failed { // the turn is not of that chat
		out.To = to
		return nil
	} else if err != nil {
		out.Text += fmt.Sprintf("\n\n(This could not be sent to %s: %v.)", out.To.Chat, err)
	}
	out.To, err = a.destination(s, Address{})
	return err
}

// notifyTools has the one tool while there is a target. Only the owner's turns get it.
func (a *AgentCore) notifyTools() ([]tools.Tool, []error) {
	list, err := a.Targets()
	if err != nil {
		return nil, []error{err}
	} else if len(list) == 0 || a.incognito {
		return nil, nil
	}
	names, triggers := []string{}, []string{"send a notification", "notify the team", "alert the group"}
	for _, t := range list {
		names = append(names, t.Name)
		triggers = append(triggers, "notify "+t.Name, "send this to "+t.Name, "tell "+t.Name)
	}
	tool := tools.New("notify", `Send a message to one of the user's named targets now. For a schedule's results, end its text with "send it to target NAME".`,
		tools.Sends, a.prepareNotify, triggers...)
	tool.Schema = func() json.RawMessage {
		enum, _ := json.Marshal(names) // they are strings
		return fmt.Appendf(nil, `{"type":"object","properties":{"target":{"type":"string","enum":%s},"text":{"type":"string"}},"required":["target","text"]}`, enum)
	}
	return []tools.Tool{tool}, nil
}

func (a *AgentCore) prepareNotify(_ tools.Env, args struct{ Target, Text string }) (tools.Call, error) {
	if strings.HasPrefix(args.Text, "[Current time:") { // a small model copies the note above the request
		_, text, _ := strings.Cut(args.Text, "]")
		args.Text = strings.TrimSpace(text)
	}
	t, err := targets.Find(a.DB.Home, args.Target)
	if err == nil && (strings.TrimSpace(args.Text) == "" || len(args.Text) > maxNotification) {
		err = invalidf("a notification needs a text of at most %d KiB", maxNotification>>10)
	}
	action := tools.Action{Effect: tools.Sends, Target: t.Name, Summary: "notify " + t.Name, Detail: args.Text}
	return tools.Call{Action: action, Run: func(context.Context) (tools.Result, error) {
		outcome, err := a.notify(t, args.Text)
		return tools.Result{Text: outcome, Own: true}, err
	}}, err
}

var sendsTo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[,;.]?\s+(?:and\s+)?(?:then\s+)?(?:send|post)(?:\s+(?:it|this|that|them|the\s+results?|the\s+answer))?\s+to\s+(target\s+)?([\w-]+)\.?$`)
})

// aim reads a target from the end of a schedule's text, as in "… and send it to ops". Without
// the word "target", a name that is none of the owner's targets stays a part of the text.
func (a *AgentCore) aim(c tasks.Schedule) (tasks.Schedule, error) {
	c.Text = a.clean(c.Text)
	found := sendsTo().FindStringSubmatch(" " + c.Text)
	if found == nil || c.To.Channel == TargetChannel || !c.Scope.Owner() && found[1] == "" {
		return c, nil
	} else if !c.Scope.Owner() {
		return c, invalidf("only the owner can send to a target")
	}
	t, err := targets.Find(a.DB.Home, found[2])
	if err == nil {
		c.Text, c.To = strings.TrimSpace(strings.TrimSuffix(" "+c.Text, found[0])), Address{Channel: TargetChannel, Chat: t.Name}
	} else if found[1] != "" {
		return c, invalidf("%v", err)
	}
	return c, nil
}

// AimSchedule sends the results of one of the owner's schedules to a target, or with "me", to the owner again.
func (a *AgentCore) AimSchedule(id int64, name string) (tasks.Schedule, error) {
	return a.changeSchedule(data.Scope{}, id, func(s data.Store, c *tasks.Schedule) error {
		c.To = Address{}
		if name != "me" {
			t, err := targets.Find(a.DB.Home, name)
			if err != nil {
				return err
			}
			c.To = Address{Channel: TargetChannel, Chat: t.Name}
		}
		return s.Exec(`UPDATE schedules SET address = ? WHERE id = ?`, data.JSON(c.To), id)
	})
}

// retryNotifications keeps a worker running while a notification is soon to be tried again, and no long-lived process will.
func (a *AgentCore) retryNotifications(ctx context.Context, drain func() error) (err error) {
	for end := a.Now().Add(retryTime); ; {
		pending, listErr := tasks.List(a.DB.Store)
		soon := slices.DeleteFunc(pending, func(t tasks.Task) bool {
			return t.Kind != sendTask+TargetChannel || t.State != tasks.Waiting || t.Error == "" || t.Due.After(end)
		})
		if len(soon) == 0 || a.Now().After(end) || a.DB.Home.Held(learningFlag) {
			return errors.Join(err, listErr)
		}
		next := slices.MinFunc(soon, func(a, b tasks.Task) int { return a.Due.Compare(b.Due) })
		select {
		case <-ctx.Done():
			return cmp.Or(err, ctx.Err())
		case <-time.After(max(next.Due.Sub(a.Now()), time.Second)):
			err = drain()
		}
	}
}
