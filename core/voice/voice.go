// Package voice is the spoken conversation: a realtime model keeps the owner company, and hands
// all work to the core. It knows no provider's protocol and no browser, and may import core.
package voice

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"hone/core"
	"hone/data"
	"hone/data/search"
	"hone/llm"
	"hone/llm/realtime"
)

const (
	// PromptFile in the data folder replaces the built-in prompt.
	PromptFile = "VOICE.md"
	maxPrompt  = 16 << 10
	// historyRoom is how much of a conversation a model is told again, in tokens.
	historyRoom = 3000
	// maxTold is how much of one result or message the model is given, in characters.
	maxTold = 4000
)

//go:embed prompt.md
var builtInPrompt string

// ErrMoved ends a call when another begins.
var ErrMoved = errors.New("the conversation goes on in another window")

// Model is a voice model, and its name as provider/model.
type Model struct {
	realtime.Provider
	Name string
}

// Line holds the owner's one spoken conversation. Between calls it does nothing.
type Line struct {
	Agent *core.AgentCore
	// Model returns the voice model, or says how to set one up.
	Model func() (Model, error)

	mu   sync.Mutex
	last *Call
}

// Client is the owner's screen and loudspeaker. Its methods are called from several goroutines, and keep their order.
type Client interface {
	// Play queues audio. A position is the count of all samples that came before it.
	Play(pcm []byte)
	Show(Update)
}

// Update is something for the client to show or do.
type Update struct {
	// Type is one of:
	//   - connected, reconnecting: of the provider
	//   - line: Text is all of line ID so far, and Owner says whose it is
	//   - end: the audio so far is whole
	//   - clear: drop the audio that waits, and answer with Cleared
	//   - tasks, scratchpad: they have changed
	//   - notice: Text is for the owner to read
	Type  string `json:"type"`
	ID    int    `json:"id,omitempty"`
	Owner bool   `json:"owner,omitempty"`
	Text  string `json:"text,omitempty"`
}

// CheckSession says why a conversation cannot be held aloud.
func CheckSession(session string) error {
	if session == "" || core.IsIncognito(session) || data.AgentOf(session) != "" {
		return fmt.Errorf("%w: voice needs a session with the default agent, and none that is incognito", core.ErrInvalid)
	}
	return core.CheckSession(session)
}

// Call prepares a call in a session, which may be new. Its Run must follow.
func (l *Line) Call(ctx context.Context, session string, client Client) *Call {
	c := &Call{line: l, agent: l.Agent, session: session, client: client, inbox: make(chan func() error, 1024), news: make(chan struct{}, 1), ended: make(chan struct{})}
	c.ctx, c.hangUp = context.WithCancelCause(ctx)
	c.speaker = speaker{client: client, settled: c.wake}
	l.mu.Lock()
	defer l.mu.Unlock()
	if before := l.last; before != nil {
		before.hangUp(ErrMoved)
		<-before.ended // so that its last words are in the session
	}
	l.last = c
	return c
}

// Send is the owner's handing over of the scratchpad, or of a part. That may hold a model's or a file's words, so it counts as outside text.
func (l *Line) Send(ctx context.Context, session, text string) (task int64, err error) {
	if err := CheckSession(session); err != nil {
		return 0, err
	}
	first, err := l.Agent.DB.FirstMessage(session)
	if first == 0 && err == nil && strings.TrimSpace(text) != "" { // a result needs a session to come back to
		var opening *core.Aloud
		if opening, err = l.Agent.BeginAloud(session, "", core.FromPad, true, func(string) {}); err == nil {
			err = opening.End(ctx, search.Clip(text, 200), true)
		}
	}
	if err != nil {
		return 0, err
	}
	return l.Agent.DelegateAloud(session, text, data.FromOutside, nil)
}

// setup gathers what a new connection starts from.
func (c *Call) setup() (realtime.Setup, error) {
	prompt, err := data.ReadText(c.agent.DB.Home.Path(PromptFile), maxPrompt)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(prompt) == "" {
		prompt, err = builtInPrompt, nil
	}
	briefing, briefErr := c.agent.Brief(c.session, historyRoom)
	prompt = strings.TrimSpace(prompt) + "\n\nThis call began on " + c.agent.Now().Format("Monday, 2 January 2006, at 15:04 MST.")
	if len(briefing.Facts) > 0 {
		prompt += "\n\nWhat you know from before:\n" + strings.Join(briefing.Facts, "\n")
	}
	setup := realtime.Setup{Instructions: c.redact(prompt), History: c.recall(briefing), Resume: c.resume}
	for _, tool := range c.catalogue() {
		setup.Tools = append(setup.Tools, llm.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.Schema()})
	}
	return setup, errors.Join(err, briefErr)
}

// recall returns the conversation so far, and notes whose words it holds.
func (c *Call) recall(briefing core.Briefing) (history []llm.Message) {
	c.outside = c.outside || briefing.Outside
	for _, m := range briefing.History {
		history = append(history, llm.Message{Role: llm.Role(m.Role), Text: shorten(m.Text)})
		if m.Origin == data.FromUser {
			c.given = append(c.given, m.Text)
		}
	}
	if c.current != nil && len(c.current.replies) > 0 { // they are stored once they have been played
		words, _ := c.heard(c.current)
		history = append(history, llm.Message{Role: llm.Assistant, Text: words})
	}
	if last := len(history) - 1; last >= 0 && history[last].Role == llm.User { // or the model would act on it a second time
		history = append(history, llm.Message{Role: llm.Assistant, Text: "(The call broke off here.)"})
	}
	return history
}

// shorten keeps a text's lines, and says when there is more.
func shorten(text string) string {
	if letters := []rune(text); len(letters) > maxTold {
		return string(letters[:maxTold]) + "… (The rest is on the screen.)"
	}
	return text
}

func (c *Call) redact(text string) string { return c.agent.Models().Secrets.Redact(text) }
