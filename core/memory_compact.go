package core

import (
	"context"
	"slices"

	"hone/core/loop"
	"hone/core/tasks"
	"hone/data"
	"hone/llm"
)

// summaryTask summarises the start of a long session. Its subject is the session's first message.
const summaryTask = "summary"

// The shares of the chat model's window, in percent: the history at which a summary is begun,
// well before anything has to be dropped; the newest history that stays word for word; the summary.
const fullShare, keptShare, summaryShare = 45, 15, 10

// maxSummary is the longest summary in any window, in tokens.
const maxSummary = 1500

func costOf(m data.Message) int {
	return loop.Cost(llm.Message{Text: withMaterial(m.Text, m.Material)})
}

// loadSummary reads what stands for the start of the turn's session.
func (a *AgentCore) loadSummary(t *turn) (err error) {
	if t.previous.ID != 0 {
		t.notebook.summary, err = a.DB.For(t.Scope).Summary(t.Session)
	}
	t.untrusted = t.untrusted || t.notebook.summary.Text != "" && t.notebook.summary.Origin.Outside()
	return err
}

// recap is the summary as it opens the history. It changes only when the history does, so the prefix of the prompt stays as it is.
func (t *turn) recap() []llm.Message {
	if t.notebook.summary.Text == "" {
		return nil
	}
	return []llm.Message{{Role: llm.User, Text: "Notes on our conversation so far:\n" + t.notebook.summary.Text}, {Role: llm.Assistant, Text: "Noted."}}
}

// checkLength asks for a summary once a session has outgrown its share of the window.
func (a *AgentCore) checkLength(s data.Store, t *turn) error {
	if a.incognito || t.in.Relayed != nil || t.State != data.TurnAnswered || len(t.history) == 0 && t.windowStart == 0 {
		return nil
	}
	cost := costOf(data.Message{Text: t.Input + t.Output, Material: t.Material})
	for _, m := range t.history {
		cost += costOf(m)
	}
	if t.windowStart == 0 && 100*cost < fullShare*t.models.Chat.Window {
		return nil
	}
	first, err := s.For(t.Scope).FirstMessage(t.Session)
	if err != nil {
		return err
	}
	return tasks.Ensure(s, summaryTask, first, a.Now())
}

// compact folds the older part of a session into its summary, a call at a time. The transcript stays whole.
func (a *AgentCore) compact(ctx context.Context, first int64, emit func(Event)) error {
	session, scope, err := a.DB.SessionOf(first)
	if session == "" {
		return err
	}
	if a = a.For(scope.Agent); a.usable() != nil {
		return nil // the session's next turn asks again
	}
	store, window := a.DB.For(scope), a.Models().Chat.Window
	summary, err := store.Summary(session)
	if err != nil {
		return err
	}
	messages, err := store.Exchanges(session, summary.Through)
	for messages = older(messages, window*keptShare/100); len(messages) > 0 && err == nil; {
		emit(Event{Kind: Learning, Text: "summarising"})
		taken, stored := 0, false
		if summary.Text, taken, err = a.learner("summary").Summarise(ctx, summary.Text, messages, min(window*summaryShare/100, maxSummary)); err != nil {
			return err
		}
		outside := summary.Origin == data.FromOutside
		var ids []int64
		for _, m := range messages[:taken] {
			outside = outside || m.Origin.Outside() || m.Material != ""
			summary.Through = max(summary.Through, m.ID)
			ids = append(ids, m.ID)
		}
		summary.Origin, summary.Text = data.FromModel, a.redact(summary.Text)
		if outside {
			summary.Origin = data.FromOutside
		}
		stored, err = a.unlessErased(ctx, func() (bool, error) {
			now, err := store.Messages(ids)
			return slices.EqualFunc(now, messages[:taken], func(a, b data.Message) bool { return a.Text == b.Text && a.Material == b.Material }), err
		}, func() error {
			return a.DB.WriteFor(scope, func(s data.Store) error { return s.SaveSummary(session, summary) })
		})
		messages = messages[taken:]
		if !stored {
			break // the session's next turn asks again
		}
	}
	return err
}

// older returns the exchanges before the newest, which fit some tokens. The last exchange always stays.
func older(messages []data.Message, kept int) []data.Message {
	cut := len(messages)
	for i, m := range slices.Backward(messages) {
		if kept -= costOf(m); kept < 0 && cut < len(messages) {
			break
		}
		if m.Role == string(llm.User) && (i == 0 || messages[i-1].Role != m.Role) {
			cut = i
		}
	}
	return messages[:cut]
}
