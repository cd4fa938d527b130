package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"hone/llm/llmtest"
)

//go:embed facts.yaml
var factsCases []byte

// requestsPart names the conversations that are mostly requests, with little worth keeping.
const requestsPart = "requests"

// teller is one user's conversations, in order.
type teller struct {
	Half          string
	Conversations []struct {
		Say, Keep []string
		Outdates  string
	}
}

// factTally counts what Hone made of some conversations.
type factTally struct{ saved, wanted, corrections share }

type savedFact struct{ Text string }

// states reports whether a fact holds every part of an entry of keep.
func (f savedFact) states(entry string) bool {
	return !slices.ContainsFunc(strings.Split(entry, "+"), func(part string) bool { return !strings.Contains(strings.ToLower(f.Text), part) })
}

// measureFacts has a scripted model answer, as answers support no fact, and the real one reflect.
func measureFacts(ctx context.Context, b *bench) ([]row, error) {
	var tellers []teller
	if err := yaml.Unmarshal(factsCases, &tellers); err != nil {
		return nil, err
	}
	model, err := b.startProxy()
	if err != nil {
		return nil, err
	}
	chat, err := llmtest.Start(func(llmtest.Call) llmtest.Response { return llmtest.Response{Text: "Here you are."} })
	if err != nil {
		return nil, err
	}
	defer chat.Close()
	chat.SetModels(b.model)
	var rows []row
	for _, half := range slices.DeleteFunc([]string{requestsPart, tuningHalf, heldOutHalf}, func(half string) bool { return !inHalf(half, b.half) }) {
		var tally factTally
		var log strings.Builder
		for _, t := range slices.DeleteFunc(slices.Clone(tellers), func(t teller) bool { return t.Half != half }) {
			saved, current, err := b.tell(ctx, t, chat.URL+"/v1", model.url, &log)
			if err != nil {
				return nil, err
			}
			tally.score(t, saved, current, &log)
		}
		fmt.Fprintf(&log, "%+v\n%s\n", tally, model.total())
		if err := os.WriteFile(filepath.Join(b.out, "facts-"+half+".txt"), []byte(log.String()), 0o644); err != nil {
			return nil, err
		}
		rows = append(rows, tally.rows(half)...)
	}
	return rows, nil
}

// tell holds a user's conversations in a new home, and returns every fact that was ever saved and those that stand at the end.
func (b *bench) tell(ctx context.Context, t teller, chatURL, modelURL string, log *strings.Builder) (saved, current []savedFact, err error) {
	const reflectEvery = 3
	off := object{"enabled": false} // so that reflection runs only when asked
	h, err := b.honeOn(ctx, chatURL, off, false)
	for i := 0; i < len(t.Conversations) && err == nil; i++ {
		for _, text := range t.Conversations[i].Say {
			if _, _, err := h.say(ctx, fmt.Sprint("c", i), text); err != nil {
				return nil, nil, err
			}
		}
		if (i+1)%reflectEvery != 0 {
			continue
		}
		if err := h.configure(modelURL, off, false); err != nil {
			return nil, nil, err
		}
		if _, _, err := h.run(ctx, "", "reflect"); err != nil { // its facts then count as missed
			fmt.Fprintf(log, "reflection failed: %v\n", err)
		}
		err = h.configure(chatURL, off, false)
	}
	var changes []struct{ Added savedFact }
	if err == nil {
		err = h.query(ctx, &changes, "memory", "history")
	}
	for _, change := range slices.Backward(changes) {
		saved = append(saved, change.Added)
	}
	if err == nil {
		err = h.query(ctx, &current, "memory", "list")
	}
	return saved, current, err
}

// score counts a fact as kept if it stands at the end or, where it was to be corrected, was ever saved.
// A correction is applied if the new fact stands and the old one does not.
func (tally *factTally) score(t teller, saved, current []savedFact, log *strings.Builder) {
	count := func(s *share, ok bool, what, text string) {
		s.add(ok)
		fmt.Fprintf(log, "%-5s %s: %s\n", mark(ok), what, text)
	}
	holds := func(facts []savedFact, entry string) bool {
		return slices.ContainsFunc(facts, func(f savedFact) bool { return f.states(entry) })
	}
	var wanted, outdated []string
	for _, c := range t.Conversations {
		if wanted = append(wanted, c.Keep...); c.Outdates != "" {
			outdated = append(outdated, c.Outdates)
			stale := slices.ContainsFunc(current, func(f savedFact) bool { return f.states(c.Outdates) && !f.states(c.Keep[0]) })
			count(&tally.corrections, holds(current, c.Keep[0]) && !stale, "correction", c.Outdates+" to "+c.Keep[0])
		}
	}
	for _, entry := range wanted {
		count(&tally.wanted, holds(current, entry) || slices.Contains(outdated, entry) && holds(saved, entry), "wanted", entry)
	}
	for _, fact := range saved {
		count(&tally.saved, slices.ContainsFunc(slices.Concat(wanted, outdated), fact.states), "saved", fact.Text)
	}
}

func (tally *factTally) rows(half string) (rows []row) {
	for _, m := range []struct {
		id, name string
		share
		target float64
	}{
		{"precision", "saved facts that were worth keeping", tally.saved, 95},
		{"recall", "facts worth keeping that were kept", tally.wanted, 85},
		{"corrections", "corrections applied", tally.corrections, 90},
	} {
		r := newRow("facts."+m.id+"."+half, fmt.Sprintf("%s, %s (%d of %d)", m.name, half, m.did, m.of), "%", m.percent())
		rows = append(rows, r.atLeast(m.target))
	}
	return rows
}
