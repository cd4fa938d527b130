package web

import (
	"context"
	"path/filepath"

	"hone/core"
	"hone/data"
	"hone/reflection"
	"hone/skills"
)

type (
	named struct {
		Name string `path:"name"`
	}
	newSkill struct {
		Name string `json:"name"`
		Text string `json:"text" doc:"the whole SKILL.md"`
	}
	skillEdit struct {
		Text string `json:"text" doc:"the whole SKILL.md"`
		Base string `json:"base" doc:"the hash of the text that was edited; 409 if the skill has changed since"`
	}
	draftEdit struct {
		Text string `json:"text" doc:"the whole SKILL.md"`
		Base string `json:"base" doc:"the hash of the draft that was edited; 409 if it has changed since"`
	}
	someVersion struct {
		Version int `json:"version,omitempty" doc:"the one before the current, unless given"`
	}
	withVersion struct {
		named
		Body someVersion
	}
	versionSaved struct {
		Version int `json:"version" doc:"0 if none was written"`
	}
	text struct {
		Text string `json:"text"`
	}
	archived struct {
		Name string `json:"name" doc:"by which it is restored"`
	}
	routed struct {
		Skill     *string            `json:"skill"`
		Shortlist []skills.Candidate `json:"shortlist"`
		Threshold float64            `json:"threshold"`
	}
	wish struct {
		Skill string `json:"skill" doc:"a skill to revise, or the name of a new one"`
		Wish  string `json:"wish,omitempty" doc:"what it should do; without it, a revision aims at recent failures"`
	}
)

func (s *Server) skillRoutes() []route {
	return append([]route{
		op("GET /skills", "List the skills and their records", func(ctx context.Context, in searching) (data.Page[core.SkillSummary], error) {
			page, _, err := s.AgentIn(ctx).SkillPage(ctx, in.Query, in.Paging)
			return page, err
		}),
		op("POST /skills", "Write a new skill", func(ctx context.Context, in struct{ Body newSkill }) (core.SkillText, error) {
			return s.AgentIn(ctx).SaveSkill(ctx, in.Body.Name, in.Body.Text, "")
		}),
		op("GET /skills/{name}", "Read a skill", func(ctx context.Context, in named) (core.SkillText, error) {
			return s.AgentIn(ctx).SkillText(ctx, in.Name, 0)
		}),
		op("PUT /skills/{name}", "Save an edit as the next version", func(ctx context.Context, in struct {
			named
			Body skillEdit
		}) (core.SkillText, error) {
			return s.AgentIn(ctx).SaveSkill(ctx, in.Name, in.Body.Text, in.Body.Base)
		}),
		op("POST /skills/{name}/archive", "Put a skill away, with its versions", func(ctx context.Context, in named) (archived, error) {
			path, err := s.AgentIn(ctx).Skills.Archive(ctx, in.Name)
			return archived{filepath.Base(path)}, err
		}),
		act("POST /skills/{name}/restore", "Bring an archived skill back", func(ctx context.Context, in named) error { return s.AgentIn(ctx).Skills.Restore(ctx, in.Name) }),
		op("POST /skills/{name}/test", "Replay a skill's past cases against an earlier version", func(ctx context.Context, in withVersion) (reflection.Proof, error) {
			proof, _, err := s.AgentIn(ctx).TestSkill(ctx, in.Name, in.Body.Version)
			return proof, err
		}),
		op("POST /route", "Show which skill a request would get, and record nothing", s.route),
	}, s.versionRoutes()...)
}

func (s *Server) versionRoutes() []route {
	return []route{
		op("GET /skills/{name}/versions", "List a skill's versions and their records, the newest first", func(ctx context.Context, in struct {
			named
			data.Paging
		}) (data.Page[core.SkillVersion], error) {
			versions, err := s.AgentIn(ctx).SkillVersions(ctx, in.Name)
			return data.Slice(versions, in.Paging), err
		}),
		op("GET /skills/{name}/versions/{version}", "Read one version", func(ctx context.Context, in struct {
			named
			Version int `path:"version"`
		}) (core.SkillText, error) {
			return s.AgentIn(ctx).SkillText(ctx, in.Name, in.Version)
		}),
		op("GET /skills/{name}/diff", "Compare two versions, by default the last two", func(ctx context.Context, in struct {
			named
			From int `query:"from"`
			To   int `query:"to"`
		}) (diff text, err error) {
			diff.Text, err = s.AgentIn(ctx).Skills.Compare(ctx, in.Name, in.From, in.To)
			return diff, err
		}),
		op("POST /skills/{name}/rollback", "Bring an earlier version back, as a new one", func(ctx context.Context, in withVersion) (saved versionSaved, err error) {
			_, saved.Version, err = s.AgentIn(ctx).Skills.Rollback(ctx, in.Name, in.Body.Version)
			return saved, err
		}),
	}
}

func (s *Server) route(ctx context.Context, in struct{ Body text }) (routed, error) {
	catalog, err := s.AgentIn(ctx).Skills.Scan(ctx)
	if err != nil {
		return routed{}, err
	}
	route := s.AgentIn(ctx).Route(ctx, catalog, in.Body.Text)
	found := routed{Shortlist: append([]skills.Candidate{}, route.Shortlist...), Threshold: route.Threshold}
	if route.Skill != "" {
		found.Skill = &route.Skill
	}
	return found, nil
}

func (s *Server) proposalRoutes() []route {
	return []route{
		op("GET /proposals", "List the proposals that wait, or those that no longer do", func(ctx context.Context, in struct {
			data.Paging
			State string `query:"state" enum:"live,decided" doc:"live unless given"`
		}) (data.Page[core.Proposal], error) {
			if in.State == "decided" {
				return s.Agent.DecidedProposals(in.Paging)
			}
			live, err := s.Agent.Proposals(ctx)
			return data.Slice(live, in.Paging), err
		}),
		s.perAgent(op("POST /proposals", "Have the model draft a skill or a revision, and wait for it", func(ctx context.Context, in struct{ Body wish }) (core.Proposal, error) {
			if in.Body.Wish != "" && !s.AgentIn(ctx).Skills.Taken(in.Body.Skill) {
				return s.AgentIn(ctx).ProposeSkill(ctx, in.Body.Skill, in.Body.Wish)
			}
			return s.AgentIn(ctx).ProposeRevision(ctx, in.Body.Skill, in.Body.Wish)
		})),
		op("GET /proposals/{id}", "Read a proposal, with its evidence and replay", func(_ context.Context, in byID) (core.Proposal, error) { return s.Agent.Proposal(in.ID) }),
		op("PUT /proposals/{id}", "Replace a proposal's draft", func(ctx context.Context, in struct {
			byID
			Body draftEdit
		}) (core.Proposal, error) {
			return s.Agent.EditProposal(ctx, in.ID, in.Body.Text, in.Body.Base)
		}),
		op("POST /proposals/{id}/approve", "Carry a proposal out", func(ctx context.Context, in byID) (saved versionSaved, err error) {
			saved.Version, err = s.Agent.Approve(ctx, in.ID)
			return saved, err
		}),
		act("POST /proposals/{id}/reject", "Turn a proposal down for good", func(ctx context.Context, in byID) error { return s.Agent.Reject(ctx, in.ID) }),
	}
}
