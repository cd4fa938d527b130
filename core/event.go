package core

import "hone/data"

// EventKind names what an Event reports.
type EventKind string

// The kinds of event. Deltas may be merged or dropped; the rest are reliable.
const (
	Accepted  EventKind = "accepted"  // the message is on disk; Session and Turn are set
	Routed    EventKind = "routed"    // Text names the skill in use, or is empty for a direct answer
	Delta     EventKind = "delta"     // Text is the next piece of the answer
	Restarted EventKind = "restarted" // the deltas so far are void; Text may say why
	Notice    EventKind = "notice"    // Text is something that the owner should know
	Planned   EventKind = "planned"   // Plan is the model's plan for a long task; a later one replaces it
	Stepping  EventKind = "stepping"  // Step has begun; several may run at once
	Stepped   EventKind = "stepped"   // Step has ended, or was refused without beginning
	Asking    EventKind = "asking"    // Step waits for the owner's answer, until its Stepping or Stepped
	Joined    EventKind = "joined"    // the message steered the running turn, whose answer serves both
	Answered  EventKind = "answered"  // Answer is whole and stored
	Failed    EventKind = "failed"    // the turn has ended without an answer; Text says why
	Learning  EventKind = "learning"  // Text is the background work now running; empty when it ends
	Reflected EventKind = "reflected" // Text says which turns were read, and where the report is
	Proposed  EventKind = "proposed"  // a new proposal is stored
)

// Event is what every facade renders.
type Event struct {
	Kind    EventKind  `json:"kind"`
	Session string     `json:"session,omitempty"`
	Turn    int64      `json:"turn,omitempty"`
	Scope   data.Scope `json:"scope,omitzero"` // whose turn it is
	Text    string     `json:"text,omitempty"`
	Answer  *Answer    `json:"answer,omitempty"`
	Step    *Step      `json:"step,omitempty"`
	Plan    []string   `json:"plan,omitempty"`
	// Log is what a log may say of a Notice, whose Text may quote the user. Without it, the log says nothing.
	Log string `json:"-"`

	personal bool // a Notice that is about the user's own data, and so is for a guest too
}

// Step is one call of a tool. Its texts come from a model or from outside, and a facade must show them as text.
type Step struct {
	ID      int64  `json:"id"`
	Tool    string `json:"tool"`
	Summary string `json:"summary"`
	// With Asking: Detail is what would be done, to be shown whole; Reason is why it
	// needs consent; Always is the rule that "always" would store, if there is one.
	Detail string `json:"detail,omitempty"`
	Reason string `json:"reason,omitempty"`
	Always string `json:"always,omitempty"`
	// With Stepped: Problem says why it was refused or failed.
	Problem string `json:"problem,omitempty"`
	Millis  int64  `json:"ms,omitempty"`
}

// Consent is the owner's answer to an Asking event.
type Consent int

// The answers.
const (
	Deny Consent = iota
	AllowOnce
	AllowAlways
)

// Answer is the result of a turn.
type Answer struct {
	Text    string `json:"answer"`
	Session string `json:"session"`
	Turn    int64  `json:"turn"`
	// Skill is nil for a direct answer.
	Skill        *string `json:"skill"`
	SkillVersion int     `json:"skill_version,omitempty"`
	Model        string  `json:"model"`
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	Millis       int64   `json:"ms"`
	// Halted says why the task was ended before it was done. Denied lists the calls that were not allowed.
	Halted string   `json:"halted,omitempty"`
	Denied []string `json:"denied,omitempty"`
	Files  []File   `json:"files,omitempty"` // that the model sent along
	Tasks  []int64  `json:"tasks,omitempty"` // that it delegated
}

// Subscribe calls see with every event of this process until stop is called: those of all
// turns, whoever's they are (Event.Scope tells), and those of background work, such as
// Notice and Proposed, which are the owner's. see is called from many goroutines, and must not block.
func (a *AgentCore) Subscribe(see func(Event)) (stop func()) {
	a.subscribers.Store(&see, nil)
	return func() { a.subscribers.Delete(&see) }
}

// publish tells the subscribers of an event.
func (a *AgentCore) publish(e Event) {
	a.subscribers.Range(func(see, _ any) bool {
		(*see.(*func(Event)))(e)
		return true
	})
}

// published returns an emit that tells the subscribers too.
func (a *AgentCore) published(emit func(Event)) func(Event) {
	return func(e Event) {
		emit(e)
		a.publish(e)
	}
}

// unheard is the emit of work that nobody watches.
func unheard(Event) {}
