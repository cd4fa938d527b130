package main

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"hone/llm"
	"hone/llm/llmtest"
)

// model is an instant scripted model. Each product has its own, so that its calls can be counted.
type model struct {
	*llmtest.Server
	turns atomic.Int64
	// before, if set, sees each call first. Its error becomes the reply, which fails the turn.
	before atomic.Pointer[func(llmtest.Call) error]
}

func startModel() (m *model, err error) {
	m = &model{}
	m.Server, err = llmtest.Start(m.script)
	return m, err
}

// reply differs in every turn, so that a stale or cached answer is a wrong one.
func (m *model) reply() string { return fmt.Sprintf("This is answer number %d.", m.turns.Load()) }

func (m *model) script(call llmtest.Call) llmtest.Response {
	if before := m.before.Load(); before != nil {
		if err := (*before)(call); err != nil {
			return llmtest.Response{Text: err.Error()}
		}
	}
	switch call.Format {
	case "":
		return llmtest.Response{Text: m.reply()}
	case "reflection":
		return llmtest.Response{Text: `{"statements": {}, "summary": "The owner asked about several unrelated things."}`}
	case "skill":
		return llmtest.Response{Text: `{"name": "quick-answer", "description": "Answers a recurring question. Use when it comes up again.",
			"triggers": ["answer my usual question"], "guidelines": ["Lead with the answer.", "Give one reason for it."]}`}
	case "agent":
		return llmtest.Response{Text: `{"name": "counter", "description": "Counts crates.", "instructions": ["Count twice."], "schedule": ""}`}
	case "revision":
		return llmtest.Response{Text: `{"fixes": {"1": {"rule": "Keep to one paragraph."}}}`}
	default:
		return llmtest.Response{Text: "{}"}
	}
}

// exchange sends a message to a product and returns its answer, and the time until that was complete.
type exchange func() (answer string, took time.Duration, err error)

// turn runs an exchange. It fails unless text reached the model and the model's
// reply came back, and with fresh also if the request carried earlier turns.
func (m *model) turn(text string, fresh bool, send exchange) (sample, error) {
	m.turns.Add(1)
	before := len(m.Calls())
	answer, took, err := send()
	if err != nil {
		return sample{}, err
	}
	if answer != m.reply() {
		return sample{}, fmt.Errorf("the answer to %q was %.300q, and the model said %q", text, answer, m.reply())
	}
	calls := m.Calls()[before:]
	i := slices.IndexFunc(calls, func(c llmtest.Call) bool { return c.Format == "" && strings.Contains(c.Last(), text) })
	if i < 0 {
		return sample{}, fmt.Errorf("%q never reached the model", text)
	}
	if fresh && slices.ContainsFunc(calls[i].Messages, func(m llm.Message) bool { return m.Role == llm.Assistant }) {
		return sample{}, fmt.Errorf("the request for %q carried earlier turns, so its session was not fresh", text)
	}
	return sample{took: took, request: calls[i].Body}, nil
}

// extraCalls counts the calls so far beyond one for each turn.
func (m *model) extraCalls() int { return len(m.Calls()) - int(m.turns.Load()) }
