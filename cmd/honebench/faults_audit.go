package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"hone/facades/telegram/telegramtest"
)

func ticketsIn(text string) []string { return regexp.MustCompile(`ticket-\d+`).FindAllString(text, -1) }

// replies is what the Bot API saw of the answers.
type replies struct {
	unanswered []string
	// A duplicate is excused if its first copy was the last message of a killed server to that chat. Hone
	// records each message before it sends the next, so only that one can be accepted and not recorded.
	excused   int
	unexcused []string
	longest   time.Duration // from the acceptance of an excused copy to the kill
}

func auditReplies(lives []life, sent []telegramtest.Message) (r replies) {
	copies := map[string][]int{} // by ticket and part
	for i, m := range sent {
		if m.Buttons != nil && !strings.HasPrefix(m.Text, "Done:") { // a question or a proposal
			continue
		}
		for paragraph := range strings.SplitSeq(m.Text, "\n\n") {
			part := "first"
			if strings.HasPrefix(paragraph, "Continued:") {
				part = "second"
			} else if !regexp.MustCompile(`^(Done:|ticket-\d+ is back to|⚠ I was restarted)`).MatchString(paragraph) {
				continue
			}
			for _, name := range ticketsIn(paragraph) {
				key := fmt.Sprint(name, " ", part, " ", m.Chat, " ", m.Topic)
				copies[key] = append(copies[key], i)
			}
		}
	}
	repeated := map[int]bool{}
	for _, l := range lives {
		for _, t := range l.tickets {
			parts := []string{"first"}
			if t.kind == "essay" {
				parts = append(parts, "second")
			}
			for _, part := range parts {
				found := copies[fmt.Sprint(t.name, " ", part, " ", cmp.Or(t.post.Chat, t.post.From), " ", t.post.Topic)]
				if len(found) == 0 {
					r.unanswered = append(r.unanswered, t.post.Text)
				}
				for _, i := range found[:max(len(found)-1, 0)] {
					repeated[i] = true
				}
			}
		}
	}
	for i := range repeated {
		if gap, last := lastBeforeKill(lives, sent, i); last {
			r.excused, r.longest = r.excused+1, max(r.longest, gap)
		} else {
			r.unexcused = append(r.unexcused, fmt.Sprintf("%.60q", sent[i].Text))
		}
	}
	return r
}

// lastBeforeKill reports whether a message was the last that a killed server sent to its chat, and how long before the kill.
func lastBeforeKill(lives []life, sent []telegramtest.Message, i int) (gap time.Duration, last bool) {
	lifeOf := func(m telegramtest.Message) int {
		return slices.IndexFunc(lives, func(l life) bool { return m.At.Before(l.ended) })
	}
	n := lifeOf(sent[i])
	if n < 0 || slices.ContainsFunc(sent[i+1:], func(m telegramtest.Message) bool { return m.Chat == sent[i].Chat && lifeOf(m) == n }) {
		return 0, false
	}
	return lives[n].killed.Sub(sent[i].At), true
}

// auditEffects returns the files that are not whole, and the effects that happened more than once.
func (f *faultRun) auditEffects(ctx context.Context) (effects int, torn, repeated []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	wholeSkill := regexp.MustCompile(`(?s)^---\nname: ticket.*\n---\nThe (first|second) text\.\n(\n<!--.*-->\n)?$`)
	for _, t := range f.tickets() {
		times := f.orders[t.name]
		if content, err := os.ReadFile(f.path("workspace", t.name)); err == nil {
			if times++; string(content) != fileFor(t.name) {
				torn = append(torn, t.name)
			}
		}
		if t.kind == "rollback" {
			versions, _ := filepath.Glob(f.path("skills", t.name, "versions", "v*.md")) // the pattern is good
			times = len(versions) - 2
			for _, path := range append(versions, f.path("skills", t.name, "SKILL.md")) {
				if content, _ := os.ReadFile(path); !wholeSkill.Match(content) {
					torn = append(torn, t.name+" "+filepath.Base(path))
				}
			}
		}
		if effects += min(times, 1); times > 1 {
			repeated = append(repeated, t.post.Text)
		}
	}
	var findings []struct {
		Name, Detail string
		OK           bool
	}
	out, _ := f.command(ctx, "doctor", "--json").Output() // it fails for other findings too
	if err := json.Unmarshal(out, &findings); err != nil || len(findings) == 0 {
		torn = append(torn, fmt.Sprintf("hone doctor printed %.200q", out))
	}
	for _, finding := range findings {
		if !finding.OK && slices.Contains([]string{"data folder", "skills", "memory"}, finding.Name) {
			torn = append(torn, finding.Detail)
		}
	}
	return effects, torn, repeated
}

func (f *faultRun) audit(ctx context.Context) ([]row, error) {
	sent := f.api.Sent(0)
	r := auditReplies(f.lives, sent)
	effects, torn, repeated := f.auditEffects(ctx)
	count := func(id, name string, n int) row { return newRow("faults."+id, name, counted, float64(n)) }
	none := func(id, name string, faults []string) row {
		if len(faults) > 0 {
			name += ", such as " + strings.Join(faults[:min(len(faults), 3)], "; ")
		}
		return count(id, name, len(faults)).atMost(0)
	}
	saying := func(start string) int {
		return len(slices.DeleteFunc(slices.Clone(sent), func(m telegramtest.Message) bool { return !strings.HasPrefix(m.Text, start) }))
	}
	return []row{
		count("kills", fmt.Sprint("Kills, with the seed ", f.bench.seed), len(f.lives)),
		count("messages", "Messages", len(f.tickets())),
		count("effects", "Orders placed, files written and skills rolled back", effects),
		count("asked", "Questions about a call after one that a kill cut short", saying("May I?")),
		count("interrupted", "Commands reported as cut short", saying("⚠ I was restarted")),
		none("unanswered", "Messages unanswered", r.unanswered),
		none("torn", "Files torn", torn),
		none("repeated", "Effects repeated", repeated),
		count("excused", "Duplicates of a killed server's last message to a chat", r.excused),
		newRow("faults.window", "Longest time from the acceptance of one to the kill", millis, r.longest.Seconds()*1000),
		none("duplicates", "Other duplicates", r.unexcused),
	}, f.saveTranscript(sent)
}

// saveTranscript lists what the Bot API accepted, between the kills, if there is a folder for it.
func (f *faultRun) saveTranscript(sent []telegramtest.Message) error {
	if f.bench.out == "" {
		return nil
	}
	var lines []string
	line := func(at time.Time, format string, args ...any) {
		lines = append(lines, fmt.Sprintf("%09.3f ", at.Sub(f.lives[0].began).Seconds())+fmt.Sprintf(format, args...)+"\n")
	}
	for _, m := range sent {
		line(m.At, "chat %d topic %d: %.120q", m.Chat, m.Topic, m.Text)
	}
	for _, l := range f.lives {
		var said []string
		for _, t := range l.tickets {
			said = append(said, t.kind+" "+t.name)
		}
		line(l.killed, "KILL, after %s", strings.Join(said, ", "))
	}
	slices.Sort(lines)
	path := filepath.Join(f.bench.out, fmt.Sprintf("faults-%d.txt", f.bench.seed))
	_ = os.Remove(path) // of an earlier run
	return appendFile(path, strings.Join(lines, ""))
}
