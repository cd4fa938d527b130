package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
	"hone/reflection"
	"hone/skills"
)

// maxDrafts is how many drafts of one proposal are replayed.
const maxDrafts = 2

// draftIdea writes the draft for a proposal that a threshold began.
func (a *AgentCore) draftIdea(ctx context.Context, id int64, emit func(Event)) error {
	p, err := a.DB.Proposal(id)
	if err != nil || p.State != data.Drafting {
		return err
	}
	a = a.For(p.Scope.Agent)
	evidence, err := reflection.Evidence(a.DB.Store, p.Turns)
	if err != nil {
		return err
	}
	emit(Event{Kind: Learning, Text: "drafting and testing " + cmp.Or(p.Skill, "a skill")})
	err = a.draft(ctx, &p, evidence, "")
	switch {
	case errors.Is(err, reflection.ErrRefused):
		p.State, p.Reason = data.Refused, err.Error()
		emit(Event{Kind: Notice, Text: fmt.Sprintf("No proposal for %s, as %v.", cmp.Or(p.Skill, "a new skill"), err), Log: "a draft was refused"})
	case errors.Is(err, skills.ErrChanged):
		p.State = data.Stale
	case err != nil:
		return err
	}
	err = a.DB.Write(func(s data.Store) error {
		open, err := s.OpenProposals()
		if !slices.ContainsFunc(open, func(o data.Proposal) bool { return o.ID == id }) {
			p.State = data.Stale // it was withdrawn, or the owner asked for a draft of their own meanwhile
			return err
		}
		if slices.ContainsFunc(open, func(o data.Proposal) bool { return o.ID != id && o.Skill == p.Skill && p.Skill != "" }) {
			p.State = data.Stale
		}
		return a.saveProposal(s, &p)
	})
	if err == nil && p.State == data.Live {
		emit(Event{Kind: Proposed})
	}
	return err
}

// drafter writes a proposal's skill. findings says what the replay of its last draft found.
type drafter func(findings string) (skills.Skill, error)

// draft has p's text written and replayed, and makes p live.
func (a *AgentCore) draft(ctx context.Context, p *data.Proposal, evidence []reflection.Exchange, wish string) error {
	if p.Kind == data.Create && p.BaseHash != "" {
		return a.widen(ctx, p, p.Skill, evidence)
	} else if p.Kind == data.Create {
		return a.draftSkill(ctx, p, evidence)
	}
	current, text, err := a.Skills.Load(p.Skill)
	if err != nil || skills.Hash(text) != p.BaseHash {
		return fmt.Errorf("%s %w", p.Skill, skills.ErrChanged)
	}
	p.Base = text
	write := func(findings string) (skills.Skill, error) {
		return a.learner("revision").Revise(ctx, current, evidence, findings)
	}
	if p.Draft != "" { // a rollback or a merge, which code wrote
		write = func(string) (skills.Skill, error) { return skills.Parse(p.Draft) }
	}
	return a.prove(ctx, p, current.Body, wish, write)
}

// prove replays drafts until one mends every case or the tries run out, and
// proposes the best. A change that breaks what worked is not proposed.
func (a *AgentCore) prove(ctx context.Context, p *data.Proposal, old, wish string, write drafter) error {
	replay, err := a.replayOf(p.Skill, old, p.Turns, wish)
	if err != nil {
		return err
	}
	var best, last skills.Skill
	var bestProof, proof reflection.Proof
	for try := 0; try == 0 || try < maxDrafts && proof.Findings() != ""; try++ {
		skill, err := write(proof.Findings())
		if try > 0 && (errors.Is(err, reflection.ErrRefused) || err == nil && skill.Body == last.Body) {
			break
		}
		last = skill
		if err == nil {
			proof, err = replay.Try(ctx, skill.Body)
		}
		if err != nil {
			return err
		}
		if try == 0 || proof.Passed && (!bestProof.Passed || proof.Count(reflection.Fixed) > bestProof.Count(reflection.Fixed)) {
			best, bestProof = skill, proof
		}
	}
	bestProof.Calls = proof.Calls
	// A new skill has no earlier text to break, and a rollback answers what happened in real use.
	if !bestProof.Passed && p.Base != "" && p.Kind != data.Rollback {
		return fmt.Errorf("%w: in replay, %s", reflection.ErrRefused, strings.Join(bestProof.Breaks, "; "))
	}
	return offer(p, best, &bestProof)
}

// offer makes a proposal live. Its proof is nil when the guidelines do not change.
func offer(p *data.Proposal, skill skills.Skill, proof *reflection.Proof) (err error) {
	p.State, p.Skill, p.Proof = data.Live, cmp.Or(p.Skill, skill.Name), ""
	if proof != nil {
		encoded, err := json.Marshal(proof)
		p.Proof = string(encoded)
		if err != nil {
			return err
		}
	}
	skill.Name = p.Skill
	p.Draft, err = skill.Render()
	return err
}

func (a *AgentCore) draftSkill(ctx context.Context, p *data.Proposal, evidence []reflection.Exchange) error {
	catalog, open, err := a.settle(ctx)
	if err != nil {
		return err
	}
	near := a.neighbours(ctx, catalog, open, evidence)
	switch {
	case p.Skill == "" && near.covered:
		return skills.ErrChanged // a skill for these requests has arrived meanwhile
	case p.Skill == "" && near.meant != "":
		return a.widen(ctx, p, near.meant, evidence)
	}
	return a.prove(ctx, p, "", "", func(findings string) (skills.Skill, error) {
		skill, err := a.learner("draft").Create(ctx, p.Skill, evidence, near.rivals, findings)
		if err == nil && p.Skill == "" {
			err = a.checkName(skill.Name, p.Reason == askedFor)
		}
		if err != nil {
			return skill, err
		}
		return a.vetTriggers(skill, p.Turns)
	})
}

// checkName refuses the name of a skill that the owner has, has turned down or is deciding on.
func (a *AgentCore) checkName(name string, asked bool) error {
	ideas, err := a.DB.Ideas(data.Create)
	if a.Skills.Taken(name) || slices.ContainsFunc(ideas, func(other data.Proposal) bool {
		return other.Skill == name && (other.State == data.Rejected && !asked || other.State == data.Live)
	}) {
		return fmt.Errorf("%w: it repeats %s", reflection.ErrRefused, name)
	}
	return err
}

// neighbourhood is what already exists around some requests.
type neighbourhood struct {
	rivals  []skills.Skill // a new skill must not copy these
	covered bool           // every request has a match
	meant   string         // the skill that every request comes close to
}

func (a *AgentCore) neighbours(ctx context.Context, catalog *skills.Catalog, open []data.Proposal, evidence []reflection.Exchange) neighbourhood {
	const few = 50 // up to here, comparing with every skill costs nothing
	near, firsts := neighbourhood{covered: true}, map[string]int{}
	var names []string
	for _, exchange := range evidence {
		route := a.Route(ctx, catalog, exchange.Request)
		near.covered = near.covered && route.Skill != ""
		for i, candidate := range route.Shortlist {
			names = append(names, candidate.Name)
			if i == 0 && candidate.Score >= nearly*route.Threshold {
				firsts[candidate.Name]++
			}
		}
	}
	for _, entry := range catalog.Entries[:min(len(catalog.Entries), few)] {
		names = append(names, entry.Name)
	}
	for _, name := range search.Unique(names) {
		skill, _, err := a.Skills.Load(name)
		if err != nil {
			continue
		}
		near.rivals = append(near.rivals, skill)
		if firsts[name] == len(evidence) && !reflection.Rivals(skill, evidence) {
			near.meant = name
		}
	}
	for _, other := range open {
		if waiting, err := skills.Parse(other.Draft); err == nil && other.Kind == data.Create {
			near.rivals = append(near.rivals, waiting)
		}
	}
	return near
}
