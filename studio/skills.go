package studio

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"hone/core"
	"hone/data"
	"hone/skills"
)

func (s *Studio) proposals(c echo.Context, p data.Paging) error {
	p.Limit = 10
	live, err := s.agent.Proposals(c.Request().Context())
	decided, decidedErr := s.agent.DecidedProposals(p)
	return s.page(c, "proposals", "Proposals", view{"Live": live, "Decided": decided, "Learning": s.agent.Learning}, err, decidedErr)
}

func (s *Studio) proposal(c echo.Context, in byID) error {
	p, err := s.agent.Proposal(in.ID)
	return s.page(c, "proposals_one", "Proposal for "+p.Skill, view{"Proposal": p}, err)
}

func (s *Studio) skills(c echo.Context, in struct {
	data.Paging
	Query string `query:"q"`
	Try   string `query:"try"`
}) error {
	ctx := c.Request().Context()
	in.Limit = 24
	page, problems, err := s.of(c).SkillPage(ctx, in.Query, in.Paging)
	v := view{"Skills": page, "Problems": problems[:min(len(problems), 10)], "Query": in.Query, "Try": in.Try, "Archived": data.Slice(s.of(c).Skills.Shelved(), data.Paging{}).Items}
	if in.Try != "" && err == nil {
		var catalog *skills.Catalog
		if catalog, err = s.of(c).Skills.Scan(ctx); err == nil {
			v["Route"] = s.of(c).Route(ctx, catalog, in.Try)
		}
	}
	return s.page(c, "skills", "Skills", v, err)
}

type named struct {
	Name string `path:"name"`
}

// skill shows the current text, or with a version that one and what it changed.
func (s *Studio) skill(c echo.Context, in struct {
	named
	data.Paging
	Version int `query:"version"`
}) error {
	ctx := c.Request().Context()
	versions, err := s.of(c).SkillVersions(ctx, in.Name)
	if err != nil {
		return err
	}
	in.Limit = 20
	skill, err := s.of(c).SkillText(ctx, in.Name, in.Version)
	page := data.Slice(versions, in.Paging)
	v := view{"Skill": skill, "Versions": page, "Current": versions[0].Number, "Chart": byVersion(page.Items)}
	if at := slices.IndexFunc(versions, func(v core.SkillVersion) bool { return v.Number == skill.Version }); at >= 0 && at+1 < len(versions) {
		v["Before"], v["Diff"] = versions[at+1].Number, skills.Diff("before", "after", versions[at+1].Text, skill.Text)
	}
	return s.page(c, "skills_one", in.Name, v, err)
}

// byVersion charts the newest versions, the oldest on the left. One that nobody rated has no bar.
func byVersion(versions []core.SkillVersion) chart {
	versions = slices.Clone(versions[:min(len(versions), 10)])
	slices.Reverse(versions)
	c := chart{Label: "The share of rated answers that helped, by version", Top: "100%", Middle: "50%"}
	for i, v := range versions {
		if v.SuccessRate != nil {
			c.bar(i, len(versions), 0, max(*v.SuccessRate, 0.015), "skill", fmt.Sprintf("v%d: %s", v.Number, v.Tally))
		}
	}
	c.label(len(versions), 10, func(i int) string { return fmt.Sprintf("v%d", versions[i].Number) })
	return c
}

func (s *Studio) editSkill(c echo.Context, in named) error {
	if in.Name == "" {
		return s.page(c, "skills_edit", "New skill", view{})
	}
	skill, err := s.of(c).SkillText(c.Request().Context(), in.Name, 0)
	return s.page(c, "skills_edit", "Edit "+in.Name, view{"Skill": skill}, err)
}

// conflict shows what saving an edit would do to the text that someone else has saved meanwhile.
func (s *Studio) conflict(c echo.Context, in struct {
	named
	Body struct {
		Text string `json:"text"`
	}
}) error {
	theirs, err := s.of(c).SkillText(c.Request().Context(), in.Name, 0)
	if err != nil {
		return err
	}
	mine := in.Body.Text[:min(len(in.Body.Text), skills.MaxSize)]
	return s.send(c, http.StatusOK, "skills_edit", "conflict", view{"Skill": theirs, "Diff": skills.Diff("theirs", "mine", theirs.Text, mine)})
}
