// Package core is AgentCore: the turn, the prompt, approvals and the learning
// that follows from them. Every facade goes through it. It may import
// reflection, skills, memory, llm and data.
//
// Begin with Handle in turn.go. The first word of a file's name says which part it is of:
//
//	turn      one message, from its acceptance to its record
//	tools     a turn's tools, and each call's way through the gate
//	memory    recalling, remembering, forgetting, summarising and embedding
//	learn     outcomes, drafts, replay and proposals
//	queue     the work that waits on disk, and the channels that it comes from and goes to
//	schedule  reminders, jobs and the heartbeat
//	agent     further agents, and delegation
//	owner     what the owner browses and manages outside a conversation
package core

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"hone/core/agents"
	"hone/data"
	"hone/llm"
	"hone/memory"
	"hone/reflection"
	"hone/skills"
)

// Model is a model together with what the core must know about it.
type Model struct {
	llm.Model
	Name   string
	Window int  // its context, in tokens
	Local  bool // background calls to it give way to the user's turns
}

// Embedding is the embedding model. Its Embedder is nil when there is none.
type Embedding struct {
	llm.Embedder
	Name string
}

// Models are the models in use.
type Models struct {
	Chat, Reflection Model
	Embedding        Embedding
	Transcription    Transcription
	Speech           Speech
	// Err says why there are none, and what to do. All that needs no model still works.
	Err     error
	Secrets data.Secrets
	// Strong names the model for hard questions, if there is one. Connect gives that, or an agent's own.
	Strong  string
	Connect func(name string) (Model, error)
}

// Options is what an AgentCore is made of.
type Options struct {
	DB       *data.DB
	Models   Models
	Tools    Tools
	Budget   Budget
	Learning reflection.Settings
	Now      func() time.Time // in the owner's time zone
	Notifier Channel          // delivers to targets
}

// AgentCore is the assistant. It is safe for concurrent use, and several
// processes may each have one on the same data folder.
type AgentCore struct {
	DB       *data.DB
	Skills   *skills.Library
	Memory   *memory.Memory
	Tools    Tools
	Budget   Budget
	Learning reflection.Settings
	Now      func() time.Time
	Agents   *agents.Folder
	Grace    time.Duration // New sets it to the constant

	agent     string // empty for the default one
	toolIndex *toolIndex
	incognito bool // it is a shadow
	*common
}

// common is what all agents share.
type common struct {
	root        *AgentCore // the default agent
	belongings  sync.Map   // by agent
	models      atomic.Pointer[Models]
	channels    sync.Map // by name
	subscribers sync.Map
	running     sync.Map // the turns of this process
	warned      sync.Map // the problems that the owner has been told of
	questions   sync.Map // by step, the channel for the answer to each Asking event
	shadows     shadows
	host        atomic.Value // the flag under which this process hosts delegated tasks
	agentless   atomic.Bool  // the agents folder was empty at the last look, so nothing watches it
}

// New returns an assistant on an open data folder.
func New(o Options) *AgentCore {
	a := &AgentCore{
		DB: o.DB, Skills: skills.NewLibrary(o.DB, o.Now), Memory: memory.New(o.DB, o.Now),
		Tools: o.Tools, Budget: o.Budget, Learning: o.Learning, Now: o.Now, Grace: Grace,
		Agents: &agents.Folder{Home: o.DB.Home, Now: o.Now}, agent: o.DB.Scope().Agent, toolIndex: &toolIndex{},
	}
	a.common = &common{root: a}
	a.channels.Store(TargetChannel, o.Notifier)
	a.SetModels(o.Models)
	return a
}

// Models returns the models in use.
func (a *AgentCore) Models() Models {
	if a.agent == "" {
		return *a.models.Load()
	}
	agent, err := a.Agents.Load(a.agent)
	models := a.models.Load().withModel(agent.Model)
	if err != nil { // its words must not go to a model that it may not have
		models.Err, models.Chat.Model, models.Reflection.Model = err, Unusable{Err: err}, Unusable{Err: err}
	}
	return models
}

// SetModels changes the models for the turns that start from now on.
func (a *AgentCore) SetModels(m Models) {
	a.models.Store(&m)
	a.learnTargets()
}

func (a *AgentCore) redact(text string) string { return a.models.Load().Secrets.Redact(text) }

// warn tells the owner of each broken file, once.
func (a *AgentCore) warn(problems []error, emit func(Event)) {
	for _, problem := range problems {
		if _, told := a.warned.LoadOrStore(problem.Error(), true); !told {
			emit(Event{Kind: Notice, Text: problem.Error(), Log: problem.Error()})
		}
	}
}

// ErrInvalid marks a request that is wrong in itself, so that sending it again cannot help.
var ErrInvalid = errors.New("invalid request")

type invalid struct{ error }

func (e invalid) Unwrap() []error { return []error{e.error, ErrInvalid} }

// asInvalid marks an error, unless it is nil.
func asInvalid(err error) error {
	if err == nil {
		return nil
	}
	return invalid{err}
}

func invalidf(format string, args ...any) error { return invalid{fmt.Errorf(format, args...)} }
