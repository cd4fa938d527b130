package core

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"
	"time"

	"hone/core/tasks"
	"hone/data"
	"hone/data/search"
)

// ChecklistFile is what the heartbeat works through. It is in the data folder, where no tool can write.
const ChecklistFile = "HEARTBEAT.md"

const (
	maxChecklist = 16 << 10
	// reportLife is how long the heartbeat keeps from saying the same again.
	reportLife = 24 * time.Hour
)

//go:embed prompts/heartbeat.md
var heartbeatPrompt string

// checklist returns the open lines of the heartbeat's file, or "" if it has only headings, comments and ticked boxes.
func (a *AgentCore) checklist() (string, error) {
	text, err := data.ReadOptional(a.DB.Home.Path(ChecklistFile), maxChecklist)
	for strings.Contains(text, "<!--") {
		before, comment, _ := strings.Cut(text, "<!--")
		_, after, _ := strings.Cut(comment, "-->")
		text = before + after
	}
	kept, open := "", false
	for line := range strings.Lines(text) {
		item := strings.TrimLeft(line, " \t-*+0123456789.)")
		if !strings.HasPrefix(strings.ToLower(item), "[x]") {
			kept += line
			open = open || !strings.HasPrefix(item, "#") && strings.Trim(item, "[]_= \t\n") != ""
		}
	}
	if !open {
		return "", err
	}
	return strings.TrimSpace(kept), err
}

// Checklist adds an item to the heartbeat's checklist, unless it is empty, and returns the list as the heartbeat reads it.
func (a *AgentCore) Checklist(ctx context.Context, item string) (string, error) {
	if item = strings.Join(strings.Fields(a.clean(item)), " "); item == "" {
		return a.checklist()
	}
	unlock, err := a.DB.Home.Lock(ctx, ChecklistFile)
	if err != nil {
		return "", err
	}
	defer unlock()
	text, err := data.ReadOptional(a.DB.Home.Path(ChecklistFile), maxChecklist)
	if err != nil {
		return "", err
	}
	if text = strings.TrimLeft(strings.TrimRight(text, "\n")+"\n- [ ] "+item+"\n", "\n"); len(text) > maxChecklist {
		return "", invalidf("the checklist would be %w of %d KiB", data.ErrTooLarge, maxChecklist>>10)
	}
	if err := data.WriteFile(a.DB.Home.Path(ChecklistFile), []byte(text)); err != nil {
		return "", err
	}
	return a.checklist()
}

// beat words a heartbeat's request, and reports whether there is one. An empty checklist costs nothing.
func (a *AgentCore) beat(s data.Store, c *tasks.Schedule, in *Input) (due bool, err error) {
	list, problem := a.checklist()
	if list == "" && problem == nil {
		return false, nil
	}
	runs, err := c.Runs(s)
	if problem != nil {
		if len(runs) == 0 || runs[0].Outcome != tasks.Broke {
			err = errors.Join(err, a.QueueOutbound(s, Outbound{To: in.Address, Text: "The heartbeat cannot read its checklist: " + problem.Error()}))
		}
		return false, errors.Join(err, c.Record(s, tasks.Run{Due: a.Now(), Started: a.Now(), Outcome: tasks.Broke}))
	}
	in.Text = heartbeatPrompt + "\n" + list
	if last := a.lastReport(runs); last != "" {
		in.Material = "Your last report:\n" + search.Clip(last, 1000)
	}
	return err == nil, err
}

func (a *AgentCore) lastReport(runs []tasks.Run) string {
	if i := slices.IndexFunc(runs, func(r tasks.Run) bool { return r.Outcome == tasks.Sent }); i >= 0 && a.Now().Sub(runs[i].Started) < reportLife {
		return runs[i].Text
	}
	return ""
}

// saysNothing allows for a model that cannot leave it at one word.
func saysNothing(answer string) bool {
	bare := strings.Trim(answer, " \n.!*`\"")
	return strings.HasSuffix(bare, "NOTHING") || slices.Contains([]string{"", "nothing", "nothing to report", "nothing needs your attention", "nothing new"}, strings.ToLower(bare))
}
