package core

import (
	"strings"

	"hone/data"
	"hone/llm"
)

// Relayed is what comes with a message from a chat client that keeps the conversation itself. None of it is stored.
type Relayed struct {
	Instructions string        // the client's system prompt
	History      []llm.Message // in place of the session's own
	// Learn says that the message is the owner's own words. Otherwise it is answered and stored, and teaches nothing.
	Learn bool
}

func (r *Relayed) unlearned() bool { return r != nil && !r.Learn }

// instructions continues the system prompt.
func (t *turn) instructions() string {
	if r := t.in.Relayed; r != nil && strings.TrimSpace(r.Instructions) != "" {
		return "\n\n" + t.models.Secrets.Redact(strings.TrimSpace(r.Instructions))
	}
	return ""
}

// relay gives a turn its client's history. Nobody knows what the client put into it, so it counts as outside text.
func (a *AgentCore) relay(t *turn) {
	if t.in.Relayed == nil {
		return
	}
	t.history, t.notebook.summary, t.untrusted = nil, data.Summary{}, t.instructions() != ""
	for _, m := range t.in.Relayed.History {
		t.history = append(t.history, data.Message{Role: string(m.Role), Origin: data.FromClient, Text: a.clean(m.Text)})
	}
}
