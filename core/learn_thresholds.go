package core

import (
	"errors"
	"time"

	"hone/core/tasks"
	"hone/data"
	"hone/llm"
	"hone/reflection"
)

// The kinds of background task.
const (
	draftTask   = "draft" // its subject is a proposal
	reflectTask = "reflect"
	routerTask  = "router"
)

// maxWaiting keeps proposals few: with this many open, no new skill is thought up.
const maxWaiting = 5

// checkThresholds is cheap. Whatever needs a model becomes a task.
func (a *AgentCore) checkThresholds(s data.Store, t *turn) error {
	if !a.Learning.Enabled {
		return nil
	}
	if err := a.checkRepeats(s, t); err != nil {
		return err
	}
	if unread, err := s.Untried(a.Learning.ReflectEvery); unread < a.Learning.ReflectEvery {
		return err
	}
	return tasks.Ensure(s, reflectTask, 0, a.Now())
}

// pursue stores an idea, if there is one, with the task that will draft it.
func (a *AgentCore) pursue(s data.Store, idea *data.Proposal) error {
	if idea == nil {
		return nil
	}
	if open, err := s.OpenProposals(); err != nil || idea.Kind == data.Create && len(open) >= maxWaiting {
		return err // its requests stay unclaimed, so the next one brings it back
	}
	return a.queueDraft(s, idea)
}

func (a *AgentCore) queueDraft(s data.Store, idea *data.Proposal) error {
	if err := s.SaveProposal(idea); err != nil {
		return err
	}
	return tasks.Add(s, draftTask, idea.ID, a.Now(), a.Now())
}

func (a *AgentCore) reflectAfter(s data.Store, wait time.Duration) error {
	return tasks.Add(s, reflectTask, 0, a.Now(), a.Now().Add(wait))
}

func (a *AgentCore) reflectWhenIdle(s data.Store, in Input) error {
	if in.OneShot || !a.Learning.Enabled {
		return nil
	}
	return a.reflectAfter(s, a.Learning.Idle)
}

// EndChat makes reflection due, as a conversation has ended.
func (a *AgentCore) EndChat() error {
	unread, err := a.DB.UnreflectedScopes()
	if len(unread) == 0 || !a.Learning.Enabled {
		return err
	}
	return a.DB.Write(func(s data.Store) error { return a.reflectAfter(s, 0) })
}

// noteRequest decides whether a turn counts towards a repeat.
func (a *AgentCore) noteRequest(t *turn) {
	if t.State == data.TurnAnswered && t.Origin == data.FromUser && t.text == t.Input && (t.Mode == Direct || t.Mode == Declined) {
		t.Gist = reflection.Gist(t.request, t.text, t.previous, t.earlier())
	}
}

func (a *AgentCore) repeats() reflection.Repeats {
	return reflection.Repeats{Threshold: a.Learning.CreationThreshold, Now: a.Now(), Archived: a.Skills.Archived}
}

// checkRepeats begins a proposal if the turn completes a repeat.
func (a *AgentCore) checkRepeats(s data.Store, t *turn) error {
	idea, err := a.repeats().Check(s, t.Turn, t.request, reflection.Embedding{Model: t.models.Embedding.Name, Vector: t.routing.vector})
	return errors.Join(err, a.pursue(s, idea))
}

// groupRequests takes the name that reflection gave to the task of each request,
// and begins proposals for the repeats that checkRepeats missed.
func (a *AgentCore) groupRequests(s data.Store, labels map[int64]string) error {
	return a.repeats().Group(s, labels, func(idea *data.Proposal) error { return a.pursue(s, idea) })
}

// earlier returns the user's last few messages in this session.
func (t *turn) earlier() (texts []string) {
	for _, m := range t.history[max(len(t.history)-20, 0):] {
		if m.Role == string(llm.User) {
			texts = append(texts, m.Text)
		}
	}
	return texts
}
