package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"hone/data"
	"hone/reflection"
	"hone/skills"
)

const proposalLife = 30 * 24 * time.Hour

// Proposal is a proposed change, with its evidence, as the owner sees it.
type Proposal struct {
	ID       int64              `json:"id"`
	Kind     data.ProposalKind  `json:"kind"`
	Skill    string             `json:"skill"`
	Agent    string             `json:"agent,omitempty"` // whose skill it is
	State    data.ProposalState `json:"state"`
	Reason   string             `json:"reason"`
	Requests []string           `json:"requests"`
	// Complaints holds what the owner said of the answer to each request, if anything.
	Complaints []string `json:"complaints"`
	Diff       string   `json:"diff"`
	Draft      string   `json:"draft"`
	Hash       string   `json:"hash"` // of the draft, which an edit names as its base
	// Replay is nil when the guidelines do not change, or after the owner has edited them.
	Replay  *reflection.Proof `json:"replay"`
	Caution string            `json:"caution,omitempty"`
	Updated time.Time         `json:"updated"`
}

func (a *AgentCore) card(p data.Proposal) (Proposal, error) {
	card := Proposal{ID: p.ID, Kind: p.Kind, Skill: p.Skill, Agent: p.Scope.Agent, State: p.State, Reason: p.Reason, Draft: p.Draft, Updated: p.Updated, Requests: []string{}, Complaints: []string{}}
	if p.Kind == data.Create && p.Base != "" {
		card.Kind = data.Revise // the idea of a new skill became triggers for an old one
	}
	card.Diff, card.Hash = skills.Diff("current", "proposed", p.Base, p.Draft), skills.Hash(p.Draft)
	old, _ := skills.Parse(p.Base) // a text that is missing has nothing to lose
	if draft, err := skills.Parse(p.Draft); err == nil {
		card.Caution = reflection.Caution(old, draft)
	}
	if err := json.Unmarshal([]byte(cmp.Or(p.Proof, "null")), &card.Replay); err != nil {
		return card, err
	}
	turns, err := a.DB.For(p.Scope).Turns(p.Turns)
	for _, turn := range turns {
		card.Requests = append(card.Requests, turn.Input)
		card.Complaints = append(card.Complaints, turn.Reason)
	}
	return card, err
}

func (a *AgentCore) saveProposal(s data.Store, p *data.Proposal) error {
	p.Updated = a.Now()
	return s.SaveProposal(p)
}

// settle brings skills and proposals up to date with the files and the clock.
// It returns the agent's proposals that are still open.
func (a *AgentCore) settle(ctx context.Context) (*skills.Catalog, []data.Proposal, error) {
	catalog, err := a.Skills.Scan(ctx)
	if err != nil {
		return nil, nil, err
	}
	open, err := a.stillOpen()
	return catalog, slices.DeleteFunc(open, func(p data.Proposal) bool { return p.Scope.Agent != a.agent }), err
}

// stillOpen ends the proposals that have lapsed, and returns the others. It looks at no skill but theirs.
func (a *AgentCore) stillOpen() ([]data.Proposal, error) {
	open, err := a.DB.AllOpenProposals()
	open = slices.DeleteFunc(open, func(p data.Proposal) bool {
		state := a.standing(p)
		if state != p.State {
			// If this cannot be written, the next look comes to the same verdict.
			_ = a.DB.Write(func(s data.Store) error { return s.EndProposal(p.ID, state) })
		}
		return state != p.State
	})
	return open, err
}

// standing is the state that an open proposal should now have.
func (a *AgentCore) standing(p data.Proposal) data.ProposalState {
	a = a.For(p.Scope.Agent)
	current, _ := a.Skills.Read(p.Skill) // a file that cannot be read is not the one proposed for
	twin, _ := a.Skills.Read(p.Twin)
	switch {
	case p.State != data.Live && p.State != data.Drafting:
		return p.State
	case skills.Hash(current) != p.BaseHash || skills.Hash(twin) != p.TwinHash:
		return data.Stale
	case a.Now().Sub(p.Updated) > proposalLife:
		return data.Expired
	default:
		return p.State
	}
}

// Proposals returns those that wait for the owner, of every agent.
func (a *AgentCore) Proposals(context.Context) ([]Proposal, error) {
	open, err := a.stillOpen()
	cards := []Proposal{}
	for _, p := range open {
		if p.State == data.Live {
			card, cardErr := a.card(p)
			cards, err = append(cards, card), errors.Join(err, cardErr)
		}
	}
	return cards, err
}

// Proposal returns one proposal, in whatever state.
func (a *AgentCore) Proposal(id int64) (Proposal, error) {
	p, err := a.DB.Proposal(id)
	if err != nil {
		return Proposal{}, err
	}
	p.State = a.standing(p)
	return a.card(p)
}

// Announce returns the next proposal that the owner has not been told this much
// about, or nil. Each is returned once, so that the owner is not nagged.
func (a *AgentCore) Announce(how data.Told) (*Proposal, error) {
	open, err := a.DB.AllOpenProposals()
	for _, p := range open {
		if p.Told < how && a.standing(p) == data.Live {
			card, err := a.card(p)
			return &card, errors.Join(err, a.DB.Write(func(s data.Store) error { return s.MarkTold(p.ID, how) }))
		}
	}
	return nil, err
}

// behind returns the agent whose skill a proposal is for.
func (a *AgentCore) behind(id int64) *AgentCore {
	p, _ := a.DB.Proposal(id) // decide meets the same failure
	return a.For(p.Scope.Agent)
}

// decide runs a verdict on a live proposal, one at a time, so that the first answer wins.
func (a *AgentCore) decide(ctx context.Context, id int64, verdict func(p *data.Proposal) error) (data.Proposal, error) {
	unlock, err := a.DB.Home.Lock(ctx, "proposals")
	if err != nil {
		return data.Proposal{}, err
	}
	defer unlock()
	if _, _, err := a.settle(ctx); err != nil {
		return data.Proposal{}, err
	}
	p, err := a.DB.Proposal(id)
	switch {
	case err != nil:
		return p, err
	case p.State == data.Stale:
		return p, data.Conflictf("proposal %d is stale: %s has changed since it was drafted, and stays as it is; `hone skills improve %s WHAT` drafts a new one", id, p.Skill, p.Skill)
	case p.State != data.Live:
		return p, data.Conflictf("proposal %d is %s; `hone proposals list` shows the live ones", id, p.State)
	}
	if err := verdict(&p); err != nil {
		return p, err
	}
	p.Told = data.Offered
	return p, a.DB.Write(func(s data.Store) error { return a.saveProposal(s, &p) })
}

// Approve carries a proposal out, and returns the version that it wrote, if it wrote one.
func (a *AgentCore) Approve(ctx context.Context, id int64) (version int, err error) {
	a = a.behind(id)
	_, err = a.decide(ctx, id, func(p *data.Proposal) error {
		p.State = data.Approved
		if p.Kind == data.Archive {
			_, err := a.Skills.Archive(ctx, p.Skill)
			return err
		}
		skill, err := skills.Parse(p.Draft)
		if err != nil {
			return err
		}
		version, err = a.Skills.Save(ctx, skill, skills.Change{Author: "hone, approved by the owner", Reason: p.Reason, Base: p.BaseHash})
		if err == nil && p.Twin != "" {
			_, err = a.Skills.Archive(ctx, p.Twin)
		}
		return err
	})
	return version, err
}

// Reject turns a proposal down, and its idea with it.
func (a *AgentCore) Reject(ctx context.Context, id int64) error {
	_, err := a.behind(id).decide(ctx, id, func(p *data.Proposal) error {
		p.State = data.Rejected
		return nil
	})
	return err
}

// EditProposal replaces the draft whose Hash was base with the owner's text. A new skill may be renamed.
func (a *AgentCore) EditProposal(ctx context.Context, id int64, text, base string) (Proposal, error) {
	a = a.behind(id)
	p, err := a.decide(ctx, id, func(p *data.Proposal) error {
		if skills.Hash(p.Draft) != base {
			return data.Conflictf("the draft of proposal %d has changed since you opened it, so your text was not saved; open it again", id)
		}
		skill, err := a.parseOwn(text)
		if err != nil {
			return err
		}
		if p.Base == "" && skill.Name != "" && skill.Name != p.Skill {
			if err := a.checkNew(skill.Name); err != nil {
				return err
			}
			p.Skill = skill.Name
		}
		if before, _ := skills.Parse(p.Draft); before.Body != skill.Body {
			p.Proof = "" // it was of another text
		}
		skill.Name = p.Skill
		if note := "; edited by the owner"; !strings.HasSuffix(p.Reason, note) && text != p.Draft {
			p.Reason += note
		}
		p.Draft, err = skill.Render()
		return err
	})
	if err != nil {
		return Proposal{}, err
	}
	return a.card(p)
}
