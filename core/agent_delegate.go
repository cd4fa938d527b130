package core

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hone/core/agents"
	"hone/core/tasks"
	"hone/core/tools"
	"hone/data"
	"hone/data/search"
)

const (
	delegateTool = "delegate"
	// maxDepth is how often a task may be handed on: by the assistant, and once more by its taker.
	maxDepth = 2
	// maxErrands is how many delegated tasks may be open at once.
	maxErrands = 8
	// agentsOffered is how many agents the tool's schema describes.
	agentsOffered = 5
)

//go:embed prompts/errand.md
var errandPrompt string

// Errand is the delegated task that a turn carries out. It runs in a session of its own.
type Errand struct {
	// Session is the conversation that gets the result.
	Session string
	Depth   int
	Taker   string       // as the owner reads it
	Model   string       `json:",omitempty"` // in place of its agent's
	Kits    []agents.Kit `json:",omitempty"` // of all who handed it down
	Host    string       `json:",omitempty"` // the flag of the process in which the owner can be asked, unless that is in a messenger
	Aloud   bool         `json:",omitempty"` // it comes straight from a spoken conversation
	// Origin is that of the task's words, and Given holds the addresses in them that the model did not compose.
	Origin data.Origin
	Given  []string `json:",omitempty"`
}

// Delegation is a task that has been handed over.
type Delegation struct {
	Task    int64  `json:"task"`
	Taker   string `json:"taker"`
	Session string `json:"session"` // that gets the result
}

// Delegate hands a task of the owner's, in.Text, to an agent, to agents.Self or to agents.Strong.
// The result goes to in.Session, and to in.Address or else the terminal.
func (a *AgentCore) Delegate(in Input, to string) (Delegation, error) {
	if IsIncognito(in.Session) {
		return Delegation{}, invalidf("a delegated task waits on disk, so it would outlast this incognito conversation")
	} else if err := cmp.Or(in.check(), a.address(&in)); err != nil {
		return Delegation{}, err
	}
	in.Session = cmp.Or(in.Session, NewSession(in.Scope.Agent))
	a = a.In(in.Session)
	asker := &turn{Turn: data.Turn{Session: in.Session, Scope: in.Scope}, in: in, models: a.Models(), emit: unheard}
	if err := a.brief(asker); err != nil {
		return Delegation{}, invalid{err}
	}
	job, err := a.errandFor(asker, to, in.Text)
	if err != nil {
		return Delegation{}, err
	}
	job.Errand.Origin = data.FromSchedule
	return a.handOver(job, "")
}

// errandFor words a task for its taker, with no more rights than the asker has.
func (a *AgentCore) errandFor(asker *turn, to, task string) (in Input, err error) {
	e := &Errand{Session: asker.Session, Depth: 1, Taker: "a subagent", Kits: asker.kits(), Origin: data.FromModel}
	if above := asker.in.Errand; above != nil {
		e.Session, e.Depth = above.Session, above.Depth+1
	}
	in = Input{Facade: "delegation", Scope: asker.Scope, Text: task, Material: asker.Material, OneShot: true, Errand: e, Address: asker.in.Address}
	in.Address.Channel, in.Attended = cmp.Or(in.Address.Channel, terminal), asker.in.Attended
	if in.Attended && in.Address.Channel == terminal {
		e.Host = a.hostFlag()
		in.Attended = e.Host != ""
	}
	switch to = strings.TrimSpace(to); strings.ToLower(to) {
	case "", agents.Self, "subagent":
	case agents.Strong:
		e.Model, e.Taker = asker.models.Strong, asker.models.Strong
		if e.Model == "" {
			err = invalidf("there is no stronger model; the owner can set strong_model in config.yaml")
		}
	default:
		if in.Scope.Agent, err = a.FindAgent(to); errors.Is(err, data.ErrNotFound) {
			err = fmt.Errorf("agent %q %w; there are: %s", to, data.ErrNotFound, search.Clip(strings.Join(append([]string{agents.Self}, a.Agents.Names()...), ", "), 500))
		}
		e.Taker = cmp.Or(in.Scope.Agent, "the default agent")
	}
	in.Session = data.SessionWith(in.Scope.Agent, "task-"+newSession())
	return in, cmp.Or(err, in.check())
}

// handOver queues an errand, unless it has had this key.
func (a *AgentCore) handOver(in Input, key string) (d Delegation, err error) {
	d.Taker, d.Session = in.Errand.Taker, in.Errand.Session
	err = a.once(in.Address, key, func(s data.Store) error {
		queue, err := tasks.List(s)
		if len(slices.DeleteFunc(queue, func(t tasks.Task) bool { return !isErrand(t) || t.GaveUp() })) >= maxErrands || err != nil {
			return cmp.Or(err, invalidf("%d delegated tasks are open, which is the limit; wait for one, or cancel it", maxErrands))
		}
		id, err := a.queueTurn(s, Inbound{Input: in}, tasks.Scheduled)
		if err != nil {
			return err
		}
		task, err := tasks.Find(s, turnTask, id)
		d.Task = task.ID
		return errors.Join(err, s.MarkReflected([]int64{id})) // these are not the user's words
	})
	return d, err
}

// isErrand tells a delegated turn from a message, by its priority, and from a scheduled run, by its line.
func isErrand(t tasks.Task) bool {
	return t.Kind == turnTask && t.Priority == tasks.Scheduled && strings.HasPrefix(t.Line, turnLine(""))
}

// delegateTools holds the tool, where a result has somewhere to come back to and the task may be handed on.
func (a *AgentCore) delegateTools(t *turn) []tools.Tool {
	if t != nil && (!t.Scope.Owner() || a.incognito || t.in.Relayed != nil || t.in.Errand != nil && t.in.Errand.Depth >= maxDepth) {
		return nil
	}
	return []tools.Tool{{
		Name: delegateTool, Description: "Hand a task to a background subagent, another agent or a stronger model. Its result reaches the user later.", Usual: tools.Writes,
		Triggers: []string{
			"delegate this task", "do this in the background", "hand this to a subagent", "ask the agent", "have another agent do it",
			"ask a stronger model", "use the smarter model", "get a second opinion from a bigger model",
		},
		Schema: func() json.RawMessage { return a.delegateSchema(t) },
		Prepare: func(_ tools.Env, raw json.RawMessage) (tools.Call, error) {
			var args struct{ Task, To string }
			if err := json.Unmarshal(raw, &args); err != nil {
				return tools.Call{}, err
			}
			return a.prepareErrand(t, args.To, args.Task)
		},
	}}
}

// delegateSchema names the takers, and first those that the request names. Only now are their files read.
func (a *AgentCore) delegateSchema(t *turn) json.RawMessage {
	takers, names := []string{agents.Self + " (a subagent)"}, a.Agents.Names()
	if a.Models().Strong != "" {
		takers = append(takers, agents.Strong+" (a stronger model, for a hard question)")
	}
	if t != nil {
		names = search.Unique(append(t.calledOn(names), names...))
	}
	for _, name := range names[:min(len(names), agentsOffered)] {
		if agent, err := a.Agents.Load(name); err == nil && name != a.agent {
			takers = append(takers, strings.TrimSuffix(name+" ("+search.Clip(agent.Description, 60)+")", " ()"))
		}
	}
	to, _ := json.Marshal("one of: " + strings.Join(takers, ", ")) // a string always has a JSON form
	return fmt.Appendf(nil, `{"type":"object","properties":{"task":{"type":"string","description":"the whole task, as the taker sees nothing of this chat"},"to":{"type":"string","description":%s}},"required":["task","to"]}`, to)
}

// addressed returns the words that follow "ask the", "hand this to my" and the like, and those before "agent".
func addressed(text string) (places []string) {
	words := slices.DeleteFunc(search.Words(text[:min(len(text), 400)]), func(word string) bool { return word == "the" || word == "my" || word == "our" })
	cues := strings.Fields("ask have let tell agent спроси попроси frag frage")
	if search.Mentions(text, "delegate|forward|give|hand|pass|send") {
		cues = append(cues, "to")
	}
	for i, word := range words {
		if slices.Contains(cues, word) {
			places = append(places, strings.Join(words[i+1:], " ")+" ")
		}
		for start := max(i-3, 0); word == "agent" && start < i; start++ {
			places = append(places, strings.Join(words[start:i], " ")+" ")
		}
	}
	return places
}

// calledOn returns the other agents that a request turns to.
func (t *turn) calledOn(names []string) []string {
	places := addressed(t.text)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == t.Scope.Agent || !slices.ContainsFunc(places, func(place string) bool { return strings.HasPrefix(place, strings.Join(search.Words(name), " ")+" ") })
	})
}

// offerDelegate picks the tool for "ask the coach", which the router cannot know, and reports whether it did.
func (a *AgentCore) offerDelegate(t *turn) bool {
	if len(addressed(t.text)) == 0 || len(t.calledOn(a.Agents.Names())) == 0 {
		return false
	}
	tool, found := t.tools.lookup(delegateTool)
	if found {
		t.tools.picked = append([]tools.Tool{tool}, slices.DeleteFunc(t.tools.picked, func(other tools.Tool) bool { return other.Name == delegateTool })...)
	}
	return found
}

func (t *turn) noteDelegation(d Delegation) {
	t.delegated = append(t.delegated, d.Task)
	t.caveats = append(t.caveats, fmt.Sprintf("Task %d is with %s. %s follows it, and %s stops it",
		d.Task, d.Taker, t.spell(fmt.Sprint("tasks show ", d.Task)), t.spell(fmt.Sprint("tasks cancel ", d.Task))))
}

// delegateByAsking carries out "ask the coach to …" for a model too small to call the tool, and
// reports whether it did. No approval is needed, as every word of the task is the user's own.
func (a *AgentCore) delegateByAsking(t *turn) (answered bool, err error) {
	words := strings.Fields(t.text)
	if t.native || t.Origin != data.FromUser || t.Material != "" || named(t.tools.picked, delegateTool) < 0 || !strings.EqualFold(words[0], "ask") {
		return false, nil
	}
	start := 1
	if len(words) > 1 && slices.Contains([]string{"the", "my"}, strings.ToLower(words[1])) {
		start++
	}
	for end := min(len(words)-1, start+4); end > start; end-- {
		in, err := a.errandFor(t, strings.TrimRight(strings.Join(words[start:end], " "), ":,"), "I ask you "+strings.Join(words[end:], " "))
		if err != nil || in.Scope.Agent == a.agent {
			continue
		}
		if gate, err := a.gate(t); err != nil || gate.Judge(delegateTool, tools.Action{Effect: tools.Writes}).Verdict != tools.Allow {
			return false, err
		}
		in.Errand.Origin = data.FromSchedule
		d, err := a.handOver(in, fmt.Sprint("errand ", t.ID))
		if d.Task != 0 { // or the turn has been resumed
			t.noteDelegation(d)
		}
		t.drop(Delegating)
		t.Output = "I have asked " + d.Taker + "."
		return true, err
	}
	return false, nil
}

func (a *AgentCore) prepareErrand(t *turn, to, task string) (call tools.Call, err error) {
	in, err := a.errandFor(t, to, task)
	if err != nil {
		return call, err
	}
	if t.untrusted {
		in.Errand.Origin = data.FromOutside
	}
	in.Errand.Given = tools.Gate{Given: t.given}.GivenIn(task)
	call.Action = t.guarding(tools.Action{Summary: "delegate to " + in.Errand.Taker, Detail: task})
	call.Run = func(context.Context) (tools.Result, error) {
		d, err := a.handOver(in, "")
		if err != nil {
			return tools.Result{}, err
		}
		t.noteDelegation(d)
		return tools.Result{Text: "It is handed over, and its result will reach the user by itself. Say so, and do not do it yourself.", Own: true}, nil
	}
	return call, nil
}
