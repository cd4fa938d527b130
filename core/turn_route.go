package core

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"hone/core/tasks"
	"hone/data"
	"hone/data/search"
	"hone/skills"
)

// How a turn came to its skill, or to none.
const (
	Direct    = "direct"
	Matched   = "matched"   // the router was confident
	Forced    = "forced"    // the user named it
	Kept      = "kept"      // a follow-up kept the last turn's skill
	Loaded    = "loaded"    // the model took it from the shortlist
	Declined  = "declined"  // the model turned the router's match down
	Misrouted = "misrouted" // the owner said that it was the wrong skill
	TooLong   = "too-long"  // the match did not fit the model's window
)

// routing is what routing leaves for the rest of a turn.
type routing struct {
	vector []float32 // of the instruction; nil without an embedding model, and for small talk
	fresh  embedded

	redo      string // the request to answer again, in place of its correction
	rewritten string // the rules for which the answer was written again
}

// recordRoute stores the turn's embedding along with its answer, which spares a sync.
func (a *AgentCore) recordRoute(s data.Store, t *turn) error {
	// The turn had a vector and the router could not use it, so the skills are still to be embedded.
	if t.routing.vector != nil && t.route.Threshold > 0 && !t.route.Embedded && a.Learning.Enabled {
		if err := tasks.Ensure(s, routerTask, 0, a.Now()); err != nil {
			return err
		}
	}
	if t.route.Patched { // the wait gathers several changes into one training
		if err := tasks.Ensure(s, routerTask, 0, a.Now().Add(time.Minute)); err != nil {
			return err
		}
	}
	return t.routing.fresh.store(s)
}

// trainRouters does the training and embedding that a turn had no time for.
func (a *AgentCore) trainRouters(ctx context.Context) (err error) {
	for _, agent := range append(a.Agents.Names(), "") {
		err = cmp.Or(err, a.For(agent).trainRouter(ctx))
	}
	return err
}

func (a *AgentCore) trainRouter(ctx context.Context) error {
	catalog, err := a.Skills.Scan(ctx)
	if err != nil || len(catalog.Entries) == 0 {
		return err
	}
	return a.Skills.Train(ctx, catalog, a.meaning())
}

func (a *AgentCore) meaning() skills.Meaning {
	if model := a.Models().Embedding; model.Embedder != nil {
		return skills.Meaning{Model: model.Name, Embed: a.embed}
	}
	return skills.Meaning{}
}

// vetTriggers drops the new triggers of a draft that past unrelated requests would have set off.
func (a *AgentCore) vetTriggers(draft skills.Skill, cited []int64) (skills.Skill, error) {
	turns, err := a.DB.Turns(cited)
	if err != nil {
		return draft, err
	}
	draft.Triggers, err = a.Skills.Vet(draft, turns)
	return draft, err
}

// Route shows where a request would go, and records no turn. Unlike a turn, it waits until every example is embedded.
func (a *AgentCore) Route(ctx context.Context, catalog *skills.Catalog, text string) skills.Route {
	if name, _, ok := forced(catalog, text); ok {
		return skills.Route{Skill: name, Shortlist: []skills.Candidate{{Name: name, Score: 1}}}
	}
	request := search.Read(text, false)
	if !catalog.Routable(request) {
		return skills.Route{}
	}
	vector := a.vectorOf(ctx, request)
	if vector != nil {
		_ = a.Skills.Train(ctx, catalog, a.meaning()) // Route meets the same failure, and copes
	}
	route, _ := a.Skills.Route(ctx, catalog, request, vector, a.meaning()) // which then goes by phrases
	return route
}

// forced reads "/<skill-name> text".
func forced(catalog *skills.Catalog, text string) (name, rest string, ok bool) {
	name, ok = strings.CutPrefix(strings.TrimSpace(text), "/")
	if space := strings.IndexFunc(name, unicode.IsSpace); space >= 0 {
		name, rest = name[:space], strings.TrimSpace(name[space:])
	}
	_, found := catalog.Find(name)
	return name, rest, ok && found
}

// route picks the turn's skill, with no model call.
func (a *AgentCore) route(ctx context.Context, t *turn) (err error) {
	if t.catalog, err = a.Skills.Scan(ctx); err != nil {
		return err
	}
	a.warn(t.catalog.Problems, t.emit)
	name, rest, isForced := forced(t.catalog, t.text)
	if isForced {
		t.text = cmp.Or(rest, "Use the skill.")
	}
	t.request = search.Read(t.text, len(t.history) > 0 && t.Material == "")
	a.match(ctx, t)
	_, stillThere := t.catalog.Find(t.previous.Skill)
	switch {
	case isForced:
		err = a.use(t, name, Forced)
	case t.route.Skill != "" && (t.request.Kind != search.FollowUp || t.route.Skill != t.previous.Skill):
		err = a.use(t, t.route.Skill, Matched)
	case t.request.Kind == search.FollowUp && stillThere:
		err = a.use(t, t.previous.Skill, Kept)
	default:
		t.drop(Direct)
	}
	return err
}

func (a *AgentCore) embedRequest(ctx context.Context, t *turn) {
	if t.request.Kind != search.SmallTalk || t.catalog.Routable(t.request) {
		var vectors [][]float32
		if vectors, t.routing.fresh = a.fetchVectors(ctx, t.ID, []string{t.request.Wording}); vectors != nil {
			t.routing.vector = vectors[0]
		}
	}
}

// match scores the skills for a turn's request.
func (a *AgentCore) match(ctx context.Context, t *turn) {
	a.embedRequest(ctx, t)
	var err error
	if t.route, err = a.Skills.Route(ctx, t.catalog, t.request, t.routing.vector, a.meaning()); err != nil {
		a.warn([]error{fmt.Errorf("skills are matched by their triggers alone: %w", err)}, t.emit)
	}
}

func (a *AgentCore) use(t *turn, name, mode string) error {
	entry, found := t.catalog.Find(name)
	if !found {
		return fmt.Errorf("there is no skill %q; answer without one", name)
	}
	skill, _, err := a.Skills.Load(name)
	if err != nil {
		return err
	}
	t.Mode, t.Skill, t.SkillVersion = mode, name, entry.Version
	t.guidelines = a.guidelinesOf(name, skill.Body)
	t.emit(Event{Kind: Routed, Text: name})
	return nil
}

func (t *turn) drop(mode string) {
	t.guidelines, t.Mode, t.Skill, t.SkillVersion = "", mode, "", 0
	t.emit(Event{Kind: Routed})
}
