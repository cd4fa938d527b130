package core

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
	"hone/reflection"
	"hone/skills"
)

// learnFromDirect acts on the correction of an answer that had no skill: it belongs to a
// proposal that cites the request, to a skill that the request missed, or to a new skill.
func (a *AgentCore) learnFromDirect(s data.Store, catalog *skills.Catalog, turn data.Turn) (proposing bool, err error) {
	if turn.Origin != data.FromUser || turn.Reason == "" || turn.JudgedBy == data.ByTools || turn.Mode == TooLong || turn.Mode == Declined || search.Debugging(turn.Input) {
		return false, nil
	}
	if reflection.General(turn.Reason, turn.Input) {
		return false, nil
	}
	if turn.Proposal != 0 {
		return a.redraft(s, turn.Proposal)
	}
	idea, err := reflection.Corrected(s, turn, a.Now())
	if err != nil {
		return false, err
	}
	if name, text := a.missed(catalog, turn); name != "" {
		ideas, err := s.Ideas(data.Create)
		if err != nil || slices.ContainsFunc(ideas, func(p data.Proposal) bool { return p.State == data.Rejected && p.BaseHash == skills.Hash(text) }) {
			return false, err
		}
		if free, err := a.makeWay(s, name); !free {
			return false, err
		}
		return true, a.queueDraft(s, &data.Proposal{Kind: data.Create, State: data.Drafting, Skill: name, BaseHash: skills.Hash(text), Turns: []int64{turn.ID}, Updated: a.Now()})
	}
	err = a.pursue(s, idea)
	return idea != nil && idea.ID != 0, err
}

// redraft begins an open proposal again, as one of its requests has been corrected since.
func (a *AgentCore) redraft(s data.Store, id int64) (bool, error) {
	p, err := s.Proposal(id)
	if err != nil || p.Kind != data.Create || p.State != data.Drafting && (p.State != data.Live || p.Told != 0) {
		return false, err
	}
	if err := s.EndProposal(id, data.Withdrawn); err != nil {
		return false, err
	}
	again := data.Proposal{Kind: data.Create, State: data.Drafting, Turns: p.Turns, Gist: p.Gist, Reason: p.Reason, BaseHash: p.BaseHash, Updated: a.Now()}
	if p.BaseHash != "" {
		again.Skill = p.Skill
	}
	return true, a.queueDraft(s, &again)
}

// nearly is the part of the threshold from which a request has come close to a skill.
const nearly = 0.66

// readyToJudge does the slow part of missed before the transaction in which a direct answer is failed, as that holds up every writer.
func (a *AgentCore) readyToJudge(catalog *skills.Catalog) {
	if a.Learning.Enabled && catalog != nil {
		catalog.Prepare()
	}
}

// missed returns the skill that a corrected request was meant for, and its text, if there is one.
func (a *AgentCore) missed(catalog *skills.Catalog, turn data.Turn) (name, text string) {
	var why Why
	_ = json.Unmarshal([]byte(turn.Why), &why) // without it there are fewer candidates
	terms := reflection.Subject(turn.Input)
	candidates := slices.Concat(why.Candidates, catalog.Route(search.Request{Kind: search.Task, Terms: terms}).Shortlist)
	for _, candidate := range candidates {
		shared := strings.Fields(candidate.Terms)
		if len(shared) < 2 && len(search.Telling(shared)) == 0 && (why.Threshold == 0 || candidate.Score < nearly*why.Threshold) {
			continue // many tasks share a rule, and "write" is no sign of this one
		}
		if skill, text, err := a.Skills.Load(candidate.Name); err == nil && reflection.Meant(skill, turn) {
			return candidate.Name, text
		}
	}
	return "", ""
}

// widen turns the idea of a new skill into a revision of the one that the requests
// were meant for: their wordings become triggers, and their corrections rules.
func (a *AgentCore) widen(ctx context.Context, p *data.Proposal, name string, missed []reflection.Exchange) error {
	current, text, err := a.Skills.Load(name)
	if err != nil {
		return skills.ErrChanged
	}
	wider, err := a.vetTriggers(reflection.Widen(current, missed), p.Turns)
	if err != nil {
		return err
	}
	if wider.Triggers = search.Unique(slices.Concat(current.Triggers, wider.Triggers)); len(wider.Triggers) == len(current.Triggers) && wider.Body == current.Body {
		return fmt.Errorf("%w: it repeats %s", reflection.ErrRefused, name)
	}
	p.Skill, p.Base, p.BaseHash, p.Reason = name, text, skills.Hash(text), "a request for it did not set it off"
	if len(missed) > 1 {
		p.Reason = fmt.Sprintf("%d requests for it did not set it off", len(missed))
	}
	if wider.Body == current.Body {
		return offer(p, wider, nil)
	}
	return a.prove(ctx, p, current.Body, "", func(string) (skills.Skill, error) { return wider, nil })
}
