package core

import (
	"cmp"
	"context"
	"slices"

	"hone/core/tools"
	"hone/data/search"
	"hone/skills"
)

// A guest's turn, and a group's, has its own memory and the public web, and nothing of the owner's.

// choose picks the turn's skill. The skills are the owner's, so anyone else is answered directly.
func (a *AgentCore) choose(ctx context.Context, t *turn) error {
	if t.Scope.Owner() {
		return cmp.Or(a.route(ctx, t), t.lostSkill())
	}
	t.catalog, t.request = skills.NewCatalog(nil), search.Read(t.text, len(t.history) > 0 && t.Material == "")
	for i, m := range t.history {
		t.history[i].Text = said(m.Name, m.Text)
	}
	t.text = said(t.Speaker, t.text)
	a.embedRequest(ctx, t)
	t.drop(Direct)
	return nil
}

// rulesFor reads the standing rules afresh, as the owner may change them at any time.
// What the owner has forbidden binds everyone; what they have allowed is theirs alone.
func (a *AgentCore) rulesFor(t *turn) (tools.Rules, error) {
	rules, err := tools.LoadRules(a.DB.Store)
	if t.Scope.Owner() && t.in.Firing != nil {
		return append(rules, t.in.Firing.Schedule.Grants...), err
	} else if t.Scope.Owner() {
		return rules, err
	}
	return slices.DeleteFunc(rules, func(r tools.Rule) bool { return r.Kind != tools.DenyRule && r.Kind != tools.SafeRule }), err
}

// publicTools are those that only read the web.
func (a *AgentCore) publicTools() []tools.Tool {
	return slices.DeleteFunc(slices.Clone(a.Tools.Core), func(tool tools.Tool) bool { return tool.Usual != tools.Fetches })
}

// discreet keeps from a guest the events that tell of the owner's set-up: its files, models and errors.
func (t *turn) discreet(emit func(Event)) func(Event) {
	if t.Scope.Owner() {
		return emit
	}
	return func(e Event) {
		if e.Kind == Failed {
			e.Text = t.apology()
		}
		if e.Kind != Notice || e.personal {
			emit(e)
		}
	}
}

// said puts the speaker's name before a message in a group.
func said(speaker, text string) string {
	if speaker == "" {
		return text
	}
	return speaker + ": " + text
}
