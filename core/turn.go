package core

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"hone/core/agents"
	"hone/data"
	"hone/data/search"
	"hone/llm"
	"hone/memory"
	"hone/reflection"
	"hone/skills"
)

const (
	// MaxMessage is the largest message, piped text included, in bytes.
	MaxMessage     = 1 << 20
	maxSessionName = 200
)

// Input is one message to the assistant.
type Input struct {
	Session string // empty starts a new one
	Facade  string
	Scope   data.Scope
	Text    string
	// Material is outside text to work on. Piped says that Text itself came through
	// a pipe. Neither can support a fact.
	Material string
	Piped    bool
	// Attended says that the facade can put an Asking event to the owner. Without it, such a call is denied.
	Attended bool
	// OneShot says that no conversation goes on, so there is no silence to reflect after.
	OneShot bool
	// Incognito keeps the conversation in this process only. A session named by NewIncognito always is.
	Incognito bool
	// Address is where in a messenger the message was written, if it was.
	Address Address
	// Speaker is the writer's name, in a group.
	Speaker string
	// Attachments may stand in for Text, and so may Material in a messenger, where it is quoted or forwarded text.
	Attachments []Attachment
	// Firing is set by the core, for a scheduled run.
	Firing *Firing
	// Errand is set by the core, for a delegated task.
	Errand *Errand `json:",omitempty"`
	// Relayed is set for a message from a client that keeps the conversation itself.
	Relayed *Relayed `json:"-"`
}

// turn is the state of one Handle.
type turn struct {
	data.Turn
	in      Input
	agent   agents.Agent
	models  Models
	emit    func(Event) // safe for concurrent use
	started time.Time

	stop      func()
	queued    *queued         // nil for a turn that came through Handle
	suspended atomic.Bool     // it was stopped in order to run again
	recorded  bool            // its end is on disk
	invalid   bool            // it failed through a fault of the message
	steps     []data.ToolCall // the calls that it made before it was interrupted

	burst    []*turn     // the queued messages that it answers besides its own
	reworded []data.Turn // its messages that had attachments, with what those said
	images   []llm.Image
	caveats  []string // what Hone adds to the answer itself, such as what the model was not shown

	stopWaiting, leave func() // each may be called more than once
	previous           data.Turn
	history            []data.Message
	windowStart        int64    // set when older messages no longer fit
	done               []string // the last turn's calls: all if it was answered, else those with effects
	joined             []int64  // the turns whose messages this one answers too

	text       string // the message without a forced skill's name
	request    search.Request
	catalog    *skills.Catalog
	route      skills.Route
	routing    routing
	guidelines string // of the skill in use
	recalled   memory.Recalled
	notebook   notebook

	tools     toolbox
	native    bool     // the model has tools of its own
	untrusted bool     // outside text is in the prompt
	given     []string // the texts whose addresses the model did not compose

	mu          sync.Mutex // for what calls that run side by side note
	readOutside bool
	found       []string
	files       []File
	burstEnd    int64 // a message after this one that comes before burstUntil restarts the turn
	burstUntil  time.Time

	stuck        string // why the loop gave up on the model's calls
	halted       string
	denied       []string
	delegated    []int64
	kept, unsent string      // the start of the answer from earlier steps, and its end that is not yet streamed
	shown        bool        // some text has been streamed
	failure      error       // of the last attempt, until the owner is told
	calls        []data.Call // not yet logged
	lastCall     int64
}

// Handle answers one message while the caller waits; Submit queues one for the same
// steps. The message is stored first, so whatever fails after that loses nothing.
func (a *AgentCore) Handle(ctx context.Context, in Input, emit func(Event)) (Answer, error) {
	if err := cmp.Or(in.check(), a.address(&in)); err != nil {
		return Answer{}, err
	}
	if a = a.For(in.Scope.Agent); (in.Incognito || IsIncognito(in.Session)) && !a.incognito {
		return a.handleIncognito(ctx, in, emit)
	}
	t := &turn{Turn: a.turnOf(in), in: in, started: time.Now()}
	if err := a.DB.Write(func(s data.Store) error { return a.accept(s, in, &t.Turn) }); err != nil {
		return Answer{}, err
	}
	return a.conduct(ctx, t, emit)
}

// conduct takes an accepted turn to its end. Every turn comes this way.
func (a *AgentCore) conduct(ctx context.Context, t *turn, emit func(Event)) (Answer, error) {
	a = a.For(t.Scope.Agent)
	ctx, end, err := a.start(ctx, t, emit)
	if err != nil {
		return Answer{}, err
	}
	defer end()
	err = a.enter(ctx, t)
	if answer, hostErr := a.hosted(t); answer != nil {
		t.emit(Event{Kind: Joined})
		return *answer, hostErr
	}
	if err == nil {
		err = a.respond(ctx, t)
	}
	if err != nil && t.suspended.Load() {
		return Answer{}, a.suspend(t)
	}
	if err := errors.Join(err, a.record(t, err), a.forgetAfter(ctx, t)); err != nil {
		t.emit(Event{Kind: Failed, Text: cmp.Or(t.Error, a.redact(err.Error()))})
		return Answer{Session: t.Session, Turn: t.ID}, err
	}
	answer := answerOf(t.Turn)
	answer.Halted, answer.Denied, answer.Files, answer.Tasks = t.halted, t.denied, t.files, t.delegated
	t.emit(Event{Kind: Answered, Answer: &answer})
	return answer, nil
}

func (a *AgentCore) respond(ctx context.Context, t *turn) error {
	if err := errors.Join(a.brief(t), a.loadSteps(t), a.gather(t), a.loadSummary(t), a.read(ctx, t)); err != nil {
		return err
	}
	a.relay(t)
	if answered, err := a.heed(ctx, t); answered || err != nil {
		return err
	}
	if answered, err := a.scheduleByAsking(ctx, t); answered || err != nil {
		return err
	}
	if t.models.Err != nil {
		return t.models.Err
	}
	if t.previous.ID != 0 && t.Scope.Owner() && t.Origin == data.FromUser && a.Learning.Enabled && reflection.AsksForSkill(t.Input) {
		return a.learnByAsking(t)
	}
	if err := a.resume(t); err != nil {
		return err
	}
	if err := a.choose(ctx, t); err != nil {
		return err
	}
	if err := a.react(t); err != nil {
		return err
	}
	if err := a.recall(t); err != nil {
		return err
	}
	if err := a.equip(ctx, t); err != nil {
		return err
	}
	defer t.qualify(ctx)
	if answered, err := a.delegateByAsking(t); answered || err != nil {
		return err
	}
	return a.answer(ctx, t)
}

func answerOf(t data.Turn) Answer {
	answer := Answer{
		Text: t.Output, Session: t.Session, Turn: t.ID, SkillVersion: t.SkillVersion,
		Model: t.Model, InputTokens: t.InputTokens, OutputTokens: t.OutputTokens, Millis: t.Millis,
	}
	if t.Skill != "" {
		answer.Skill = &t.Skill
	}
	return answer
}
