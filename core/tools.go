package core

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"hone/core/loop"
	"hone/core/tools"
	"hone/data"
	"hone/data/search"
	"hone/llm"
	"hone/skills"
)

// Tools is what the assistant can do besides talk.
type Tools struct {
	// Core tools are in every request. The others, and those of Sources, are picked
	// for a request or found by search, so that any number of them costs the same.
	Core, Others []tools.Tool
	// Sources are left alone in safe mode: a plugin, a server or a page's script can do anything.
	Sources []tools.Source
	// RuleFor returns the words that "always" would allow for a command.
	RuleFor func(words []string) (rule []string, ok bool)
	// TextOf reads an attached document.
	TextOf func(ctx context.Context, raw []byte) (string, error)
	Limits loop.Limits
	// Patience is how long a question waits for the owner; zero means ConsentLife.
	Patience time.Duration
	Safe     bool // safe mode, whatever the rules say
}

// Prepare does ahead what a process's first turn would wait for: the word lists, and the core tools' schemas.
func (t Tools) Prepare() {
	for _, tool := range t.Core {
		search.Terms(tool.Name)
		tool.Schema()
	}
}

const (
	dispatcher = "call_tool"
	maxPicked  = 3
	// picked is the router's score from which a tool's schema comes with the request.
	picked = 0.3
)

// toolbox is the tools of one turn.
type toolbox struct {
	own    []tools.Tool
	fixed  []tools.Tool
	picked []tools.Tool
	// all loads every tool and its index, on first use.
	all    func() ([]tools.Tool, *skills.Catalog)
	guided bool
}

// equip gathers the turn's tools. For small talk it looks at no source.
func (a *AgentCore) equip(ctx context.Context, t *turn) error {
	rules, err := tools.LoadRules(a.DB.Store)
	if err != nil {
		return err
	}
	permitted := func(list []tools.Tool) []tools.Tool {
		return slices.DeleteFunc(slices.Clone(list), func(tool tools.Tool) bool { return rules.Denies(tool.Name) || !t.mayUse(tool) })
	}
	fixed := a.Tools.Core
	if !t.Scope.Owner() {
		fixed = a.publicTools()
	}
	t.tools = toolbox{own: a.ownTools(t), fixed: permitted(fixed)}
	load := func(safe bool) ([]tools.Tool, *skills.Catalog) {
		all, problems := fixed, []error(nil)
		if t.Scope.Owner() {
			all, problems = a.wiredTools(ctx, safe)
		}
		a.warn(problems, t.emit)
		all = permitted(slices.Concat(all, a.scheduleTools(t), a.delegateTools(t)))
		return all, a.toolIndex.of(all)
	}
	if len(t.request.Terms) == 0 { // a later look-up must see safe mode as it is then
		t.tools.all = sync.OnceValues(func() ([]tools.Tool, *skills.Catalog) { return load(a.safeNow()) })
	} else {
		all, index := load(a.safeUnder(rules))
		t.tools.all = func() ([]tools.Tool, *skills.Catalog) { return all, index }
		found := t.tools.find(t.request, picked, maxPicked)
		t.tools.picked = slices.DeleteFunc(found, func(tool tools.Tool) bool { return named(t.tools.fixed, tool.Name) >= 0 })
	}
	t.native = llm.NativeTools(ctx, t.models.Chat.Model)
	wanted := a.offerDelegate(t) || !t.native && len(t.tools.picked) > 0 && len(t.tools.find(t.request, skills.Confident, 1)) > 0
	// A guided turn takes two calls at least, so plain talk is spared it.
	t.tools.guided = !t.native && (wanted || search.Wants(t.text, t.guidelines).Tools() || t.request.Kind == search.FollowUp && t.previous.OutputOrigin == data.FromOutside)
	return nil
}

// AllTools returns every tool, and a problem for each plugin or server that is broken.
func (a *AgentCore) AllTools(ctx context.Context) ([]tools.Tool, []error) {
	all, problems := a.wiredTools(ctx, a.safeNow())
	return slices.Concat(all, a.scheduleTools(nil), a.delegateTools(nil)), problems
}

func (a *AgentCore) safeUnder(rules tools.Rules) bool {
	return tools.Gate{Rules: rules, Safe: a.Tools.Safe}.SafeMode()
}

// safeNow reports whether safe mode is on, or may be.
func (a *AgentCore) safeNow() bool {
	rules, err := tools.LoadRules(a.DB.Store)
	return err != nil || a.safeUnder(rules)
}

// wiredTools are those that the wiring gave.
func (a *AgentCore) wiredTools(ctx context.Context, safe bool) (all []tools.Tool, problems []error) {
	all, problems = a.notifyTools()
	all = slices.Concat(a.Tools.Core, a.Tools.Others, all)
	if safe {
		return all, problems
	}
	taken := map[string]bool{}
	for _, tool := range slices.Concat(a.ownTools(nil), a.scheduleTools(nil), a.delegateTools(nil), all) {
		taken[tool.Name] = true
	}
	for _, source := range a.Tools.Sources {
		found, broken := source.Tools(ctx)
		problems = append(problems, broken...)
		for _, tool := range found {
			if taken[tool.Name] {
				problems = append(problems, fmt.Errorf("two tools are named %s, and the later is left out; rename its plugin or server", tool.Name))
				continue
			}
			all, taken[tool.Name] = append(all, tool), true
		}
	}
	return all, problems
}

func named(list []tools.Tool, name string) int {
	return slices.IndexFunc(list, func(tool tools.Tool) bool { return tool.Name == name })
}

// find returns the tools that fit a request.
func (b *toolbox) find(request search.Request, least float64, most int) (found []tools.Tool) {
	all, index := b.all()
	for _, candidate := range index.Route(request).Shortlist {
		if candidate.Score >= least && len(found) < most {
			found = append(found, all[named(all, candidate.Name)])
		}
	}
	return found
}

func (b *toolbox) lookup(name string) (tools.Tool, bool) {
	list := slices.Concat(b.own, b.fixed)
	if named(list, name) < 0 {
		list, _ = b.all()
	}
	if at := named(list, name); at >= 0 {
		return list[at], true
	}
	return tools.Tool{}, false
}

// specs are the tools of the request. For a model with tools of its own they are the same on every turn.
func (t *turn) specs() (specs []llm.ToolSpec) {
	var offered []tools.Tool
	switch {
	case t.native:
		offered = slices.Concat(t.tools.own, t.tools.fixed)
	case t.tools.guided:
		offered = slices.Concat(t.calledFor(), t.tools.picked)
	}
	for _, tool := range offered {
		specs = append(specs, llm.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.Schema()})
	}
	return specs
}

// calledFor returns the core tools of the kinds that the request asks for. A model
// too small for tools of its own uses whatever it is shown, and would edit a file that it was to read.
func (t *turn) calledFor() []tools.Tool {
	wants := search.Wants(t.text, t.guidelines)
	allowed := map[tools.Effect]bool{tools.Reads: true, tools.Writes: wants.Change, tools.Runs: wants.Run, tools.Fetches: wants.Web}
	return slices.DeleteFunc(slices.Clone(t.tools.fixed), func(tool tools.Tool) bool { return !allowed[tool.Usual] })
}

// guide wraps a model that has no tools of its own.
func (t *turn) guide(model llm.Model) llm.Model {
	if !t.tools.guided {
		return model
	}
	return loop.Guided{Model: model, Request: t.text, Reads: func(name string) bool {
		tool, _ := t.tools.lookup(name)
		return tool.Usual == tools.Reads
	}}
}

// describe writes tools as text, as many as fit in a number of tokens.
func describe(list []tools.Tool, room int) (lines []string) {
	for _, tool := range list {
		line := fmt.Sprintf("%s: %s Arguments: %s", tool.Name, search.Clip(tool.Description, 300), tool.Schema())
		if room -= llm.EstimateTokens(line); room < 0 {
			break
		}
		lines = append(lines, line)
	}
	return lines
}

// toolIndex keeps the router's index of the tools until they change.
type toolIndex struct {
	mu      sync.Mutex
	entries []skills.Skill
	catalog *skills.Catalog
}

func (x *toolIndex) of(all []tools.Tool) *skills.Catalog {
	entries := make([]skills.Skill, len(all))
	for i, tool := range all {
		entries[i] = skills.Skill{Name: tool.Name, Description: tool.Description[:min(len(tool.Description), 400)], Triggers: tool.Triggers}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.catalog == nil || !reflect.DeepEqual(entries, x.entries) {
		x.entries, x.catalog = entries, skills.NewCatalog(entries)
	}
	return x.catalog
}
