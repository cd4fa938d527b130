package core

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
	"hone/reflection"
	"hone/skills"
)

// askedFor is the reason of a proposal that the owner asked for.
const askedFor = "you asked for it"

// ProposeSkill has the model draft the skill that the owner describes.
func (a *AgentCore) ProposeSkill(ctx context.Context, name, wish string) (Proposal, error) {
	if err := a.checkNew(name); err != nil {
		return Proposal{}, err
	}
	return a.propose(ctx, data.Proposal{Kind: data.Create, Skill: name}, wish, []reflection.Exchange{{Request: a.redact(wish)}})
}

// ProposeRevision has the model draft the change that the owner describes or,
// with no wish, one aimed at the skill's recent failures.
func (a *AgentCore) ProposeRevision(ctx context.Context, name, wish string) (Proposal, error) {
	_, text, err := a.Skills.Load(name)
	if err != nil {
		return Proposal{}, err
	}
	p := data.Proposal{Kind: data.Revise, Skill: name, BaseHash: skills.Hash(text)}
	if wish != "" {
		return a.propose(ctx, p, wish, []reflection.Exchange{{Correction: a.redact(wish)}})
	}
	version, err := a.Skills.Keep(ctx, name)
	if err != nil {
		return Proposal{}, err
	}
	uses, err := a.DB.Uses(name, version, reflection.RecentUses)
	failures := slices.DeleteFunc(uses, func(t data.Turn) bool { return t.Outcome != data.Failed })
	if len(failures) == 0 {
		return Proposal{}, cmp.Or(err, invalidf("%s has no recent failure to learn from; say what to change after its name", name))
	}
	p.Turns = ids(failures[:min(len(failures), a.Learning.EvaluationWindow)])
	return a.proposeFrom(ctx, p)
}

// ProposeFromChat drafts a skill from a session's last request, with the tools
// that it used and the corrections that followed. The model names it unless name is given.
func (a *AgentCore) ProposeFromChat(ctx context.Context, session, name string) (Proposal, error) {
	p, err := a.ideaFromChat(a.DB.Store, session, math.MaxInt64)
	if err == nil && name != "" && p.Kind == data.Create {
		p.Skill, err = name, a.checkNew(name)
	}
	if err != nil {
		return Proposal{}, err
	}
	return a.proposeFrom(ctx, p)
}

// ideaFromChat finds the last request of a session that is a task of its own.
func (a *AgentCore) ideaFromChat(s data.Store, session string, before int64) (data.Proposal, error) {
	for range 20 {
		turn, err := s.TurnBefore(session, before)
		if before = turn.ID; before == 0 {
			break
		}
		request := search.Read(turn.Input, false)
		if turn.State != data.TurnAnswered || !standsAlone(turn) || request.Kind != search.Task || reflection.AsksForSkill(turn.Input) {
			continue
		}
		if turn.Skill != "" && turn.Mode != Misrouted {
			return data.Proposal{}, invalidf("that was answered with the skill %s; `/skills improve %[1]s` changes it", turn.Skill)
		}
		return data.Proposal{Kind: data.Create, State: data.Drafting, Turns: []int64{turn.ID}, Gist: strings.Join(request.Task(), " "), Reason: askedFor, Updated: a.Now()}, err
	}
	return data.Proposal{}, invalidf("this conversation has no answered request to make a skill of")
}

// learnByAsking answers "make that a skill" without a model, and leaves the draft to a task.
func (a *AgentCore) learnByAsking(t *turn) error {
	t.Mode, t.Output = Direct, "I am drafting a skill from that. Unless it repeats one that you have, it will come as a proposal."
	return a.DB.Write(func(s data.Store) error {
		idea, err := a.ideaFromChat(s, t.Session, t.ID)
		if errors.Is(err, ErrInvalid) {
			t.Output = "I cannot: " + err.Error() + "."
			return nil
		}
		return cmp.Or(err, a.queueDraft(s, &idea))
	})
}

func (a *AgentCore) proposeFrom(ctx context.Context, p data.Proposal) (Proposal, error) {
	evidence, err := reflection.Evidence(a.DB.Store, p.Turns)
	if err != nil {
		return Proposal{}, err
	}
	return a.propose(ctx, p, "", evidence)
}

// propose drafts while the owner waits. The result replaces any open proposal for the skill.
func (a *AgentCore) propose(ctx context.Context, p data.Proposal, wish string, evidence []reflection.Exchange) (Proposal, error) {
	if err := a.Models().Err; err != nil {
		return Proposal{}, err
	}
	wish, p.Reason, p.Told = a.redact(wish), askedFor, data.Offered
	if wish != "" {
		p.Reason = "you asked: " + search.Clip(wish, 200)
		p.Gist = strings.Join(search.Unique(search.Terms(search.Clip(wish, 200))), " ")
	}
	if err := a.draft(ctx, &p, evidence, wish); err != nil {
		return Proposal{}, err
	}
	err := a.DB.Write(func(s data.Store) error { return errors.Join(s.Supersede(p.Skill), a.saveProposal(s, &p)) })
	if err != nil {
		return Proposal{}, err
	}
	return a.card(p)
}
