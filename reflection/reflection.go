// Package reflection decides what is worth learning: it notices repeats and
// failures, drafts skills and revisions, and reads finished turns for facts. It
// returns proposals and never writes a skill. It may import skills, memory, llm and data.
package reflection

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"hone/data"
	"hone/llm"
)

// Settings are the thresholds of learning.
type Settings struct {
	Enabled              bool
	CreationThreshold    int           // direct requests of one kind before a skill is proposed
	ImprovementThreshold float64       // the success rate below which a revision is proposed
	EvaluationWindow     int           // how many of the latest judged uses make up that rate
	ReflectEvery         int           // unreflected turns that start a reflection
	Idle                 time.Duration // the silence after which a chat is reflected on
}

// ErrRefused marks a draft that failed the checks. Trying again later would not help.
var ErrRefused = errors.New("the model's draft was refused")

// Learner asks a model for drafts and findings, and checks what comes back.
type Learner struct {
	Model   llm.Model
	Window  int // the model's context, in tokens
	Secrets data.Secrets
}

//go:embed prompts/*.md
var prompts embed.FS

// conversation returns a prompt file as messages, followed by the real input.
// The file holds instructions, an example input and its answer, between "---"
// lines: a small model follows an example far better than a description.
// Its JSON has no spaces, which some imported tokenisers split so that the model garbles its strings.
func conversation(name, input string) []llm.Message {
	file, _ := prompts.ReadFile("prompts/" + name + ".md") // embedded, so it is there
	parts := strings.Split(strings.TrimSpace(string(file)), "\n---\n")
	return []llm.Message{
		{Role: llm.System, Text: parts[0]},
		{Role: llm.User, Text: parts[1]},
		{Role: llm.Assistant, Text: parts[2]},
		{Role: llm.User, Text: input},
	}
}

// ask makes one structured call.
func ask[T any](ctx context.Context, l Learner, format *llm.Format, messages []llm.Message) (T, error) {
	reply, err := llm.Collect(ctx, l.Model, llm.Request{Messages: messages, Format: format, MaxTokens: min(l.Window/3, 4096), Temperature: new(0.2)}, nil)
	if err != nil {
		var zero T
		return zero, err
	}
	return llm.Decode[T](reply.Text)
}

// draftTries is how often a model may try to write one draft.
const draftTries = 2

// draft asks until accept takes the answer, telling the model what was wrong with the last one.
func draft[T any](ctx context.Context, l Learner, format *llm.Format, input string, accept func(T) error) error {
	var fault error
	for range draftTries {
		hint := ""
		if fault != nil {
			hint = fmt.Sprintf("\n(Your last answer was refused: %v.)", fault)
		}
		answer, err := ask[T](ctx, l, format, conversation(format.Name, input+hint))
		fault = err
		if err == nil {
			if fault = accept(answer); fault == nil {
				return nil
			}
		} else if !errors.Is(err, llm.ErrMalformed) {
			return err
		}
	}
	return fmt.Errorf("%w: %w", ErrRefused, fault)
}

// share is how many characters each of n texts may take in a prompt. It counts
// a token for each character, which holds in any script.
func (l Learner) share(n, most int) int { return max(40, min(most, l.Window/3/max(n, 1))) }

// retrial tells the drafter what the replay of its last draft found.
func retrial(findings string) string {
	if findings == "" {
		return ""
	}
	return "\n(Your last draft was tested, and " + findings + ". Word it more plainly.)"
}

// count returns for how many items something holds.
func count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

// each returns a line for each item.
func each[T any](items []T, line func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return lines
}
