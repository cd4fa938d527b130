package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"hone/core/tools"
	"hone/data"
)

// noOtherWay ends a refusal for the model, and is no part of what the owner is told.
const noOtherWay = "; do not try another way"

// ConsentLife is how long a question waits before it counts as denied.
const ConsentLife = 10 * time.Minute

// ask puts a call to the owner, and returns why it may not run. The turn is
// parked meanwhile, and its session is free.
func (a *AgentCore) ask(ctx context.Context, t *turn, s *step, decision tools.Decision) error {
	if !t.Scope.Owner() {
		return errors.New("denied: that needs the owner's consent, and this is not the owner's chat")
	}
	if !t.in.Attended {
		return a.nobodyToAsk(decision)
	}
	s.Decision = asking
	if err := errors.Join(a.log(t, s), a.stepAside(t)); err != nil {
		return err
	}
	t.leave()
	consent, answered := a.await(ctx, t, a.question(t, s, decision))
	s.Decision = refused
	switch err := a.hold(ctx, t); {
	case ctx.Err() != nil:
		return errors.New(stoppedCall)
	case err != nil:
		return err
	case !answered:
		return errors.New("denied: the owner did not answer in time")
	case consent == Deny:
		return errors.New("denied by the owner" + noOtherWay)
	}
	if gate, err := a.gate(t); err != nil || gate.Judge(s.Tool, s.call.Action).Verdict == tools.Deny {
		return cmp.Or(err, errors.New("denied: the owner switched it off while the question was open"))
	}
	s.Decision = approved
	if consent != AllowAlways {
		return nil
	}
	return a.Allow(decision.Always...)
}

// nobodyToAsk denies a call, and says how the owner could allow it.
func (a *AgentCore) nobodyToAsk(decision tools.Decision) error {
	how := "ask for it in the REPL"
	if len(decision.Always) > 0 && len(decision.Always.Values(tools.ExactRule)) == 0 {
		how += ", or run: hone allow " + a.spellRules(decision.Always, "; hone allow ")
	}
	return fmt.Errorf("denied: %s, and nobody is here to ask. The owner can %s", decision.Reason, how)
}

func (a *AgentCore) question(t *turn, s *step, decision tools.Decision) Event {
	question := s.event(Asking)
	question.Step.Detail = a.redact(cmp.Or(s.call.Detail, s.call.URL, s.Arguments))
	question.Step.Always = a.spellRules(decision.Always, ", ")
	question.Step.Reason = strings.TrimSpace("Asking because " + decision.Reason + ". " + s.call.Warning)
	if e := t.in.Errand; e != nil {
		question.Step.Reason = fmt.Sprintf("This is for task %d, which is with %s. %s", t.queued.task.ID, e.Taker, question.Step.Reason)
	}
	return question
}

func (a *AgentCore) spellRules(rules tools.Rules, between string) string {
	spelt := make([]string, len(rules))
	for i, rule := range rules {
		spelt[i] = rule.String()
	}
	return a.redact(strings.Join(spelt, between))
}

func (a *AgentCore) await(ctx context.Context, t *turn, question Event) (consent Consent, answered bool) {
	answer := make(chan Consent, 1)
	a.questions.Store(question.Step.ID, answer)
	defer a.questions.Delete(question.Step.ID)
	t.emit(question)
	select {
	case consent := <-answer:
		return consent, true
	case <-ctx.Done():
	case <-time.After(cmp.Or(a.Tools.Patience, ConsentLife)):
	}
	return Deny, false
}

// Consent answers an Asking event. The first answer wins; any other gets false.
func (a *AgentCore) Consent(step int64, consent Consent) bool {
	answer, waiting := a.questions.LoadAndDelete(step)
	if waiting {
		answer.(chan Consent) <- consent
	}
	return waiting
}

// Allow stores standing rules. They hold from the next call, in every process.
func (a *AgentCore) Allow(rules ...tools.Rule) error {
	return a.DB.Write(func(s data.Store) error {
		for _, rule := range rules {
			if a.redact(rule.Value) != rule.Value {
				continue // a rule that holds a key is not kept
			}
			if err := rule.Save(s); err != nil {
				return err
			}
		}
		return nil
	})
}

// Revoke removes a standing rule.
func (a *AgentCore) Revoke(rule tools.Rule) error { return a.DB.Write(rule.Revoke) }
