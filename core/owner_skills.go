package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hone/data"
	"hone/skills"
)

// Skills and proposals as an owner browses and edits them, with no state kept between two requests.

// SkillPage lists the skills whose name or description holds a text. Like ListSkills, it names the broken ones.
func (a *AgentCore) SkillPage(ctx context.Context, filter string, p data.Paging) (page data.Page[SkillSummary], problems []error, err error) {
	catalog, err := a.Skills.Scan(ctx)
	if err != nil {
		return page, nil, err
	}
	entries := catalog.Entries
	if filter = strings.ToLower(strings.TrimSpace(filter)); filter != "" {
		entries = slices.DeleteFunc(slices.Clone(entries), func(e skills.Entry) bool {
			return !strings.Contains(strings.ToLower(e.Name+"\n"+e.Description), filter)
		})
	}
	shown := data.Slice(entries, p)
	tallies, err := a.DB.TalliesOf(data.Convert(shown, func(e skills.Entry) string { return e.Name }).Items...)
	return data.Convert(shown, func(e skills.Entry) SkillSummary { return summaryOf(e, tallies) }), catalog.Problems, err
}

// SkillText is a skill as it is now. Problem says why a broken one cannot be used.
type SkillText struct {
	Name         string   `json:"name"`
	Version      int      `json:"version"`
	Description  string   `json:"description"`
	Triggers     []string `json:"triggers"`
	Instructions string   `json:"instructions"`
	Text         string   `json:"text"`
	Hash         string   `json:"hash"` // what an edit names as its base
	Problem      string   `json:"problem,omitempty"`
}

// SkillText reads a skill, or with a number one of its versions.
func (a *AgentCore) SkillText(ctx context.Context, name string, number int) (_ SkillText, err error) {
	v := skills.Version{Number: number}
	if number == 0 {
		v.Number, _ = a.Skills.Keep(ctx, name) // a read-only folder can still show it
		v.Text, err = a.Skills.Read(name)
	} else {
		v, err = a.Skills.Version(name, number)
	}
	skill, broken := skills.Parse(v.Text)
	found := SkillText{name, v.Number, skill.Description, append([]string{}, skill.Triggers...), skill.Body, v.Text, skills.Hash(v.Text), ""}
	if broken != nil {
		found.Problem = broken.Error()
	}
	return found, err
}

// SaveSkill makes text the next version of the skill whose Hash was base, or with no base a new skill.
// It fails with skills.ErrChanged if someone else has changed the file since.
func (a *AgentCore) SaveSkill(ctx context.Context, name, text, base string) (SkillText, error) {
	text, err := data.Text(strings.NewReader(text), skills.MaxSize)
	if err != nil {
		return SkillText{}, invalidf("the skill is %w", err)
	}
	current, save, err := a.SkillDraft(ctx, name, base == "")
	switch {
	case err != nil:
	case base == "" && text == current:
		err = invalidf("that is still the template; write the description and the instructions first")
	case base != "" && base != skills.Hash(current):
		err = fmt.Errorf("%s %w, so your text was not saved", name, skills.ErrChanged)
	default:
		_, err = save(text)
	}
	if err != nil {
		return SkillText{}, err
	}
	return a.SkillText(ctx, name, 0)
}

// SkillVersion is a version with its record.
type SkillVersion struct {
	skills.Version
	data.Tally
	SuccessRate *float64 `json:"success_rate"`
}

// SkillVersions returns a skill's history, the newest first.
func (a *AgentCore) SkillVersions(ctx context.Context, name string) ([]SkillVersion, error) {
	history, err := a.Skills.History(ctx, name)
	tallies, tallyErr := a.DB.TalliesOf(name)
	versions := make([]SkillVersion, 0, len(history))
	for _, v := range slices.Backward(history) {
		tally := tallies[name][v.Number]
		versions = append(versions, SkillVersion{v, tally, tally.Rate()})
	}
	return versions, errors.Join(err, tallyErr)
}

// DecidedProposals lists the proposals that no longer wait, the latest first.
func (a *AgentCore) DecidedProposals(p data.Paging) (data.Page[Proposal], error) {
	decided, err := a.DB.DecidedProposals(p)
	page := data.Convert(decided, func(p data.Proposal) Proposal {
		card, cardErr := a.card(p)
		err = errors.Join(err, cardErr)
		return card
	})
	return page, err
}

// Waiting counts the live proposals, without a look at any other skill.
func (a *AgentCore) Waiting() (count int, err error) {
	open, err := a.DB.AllOpenProposals()
	return len(slices.DeleteFunc(open, func(p data.Proposal) bool { return a.standing(p) != data.Live })), err
}

// SkillSummary is a skill with its record. Uses counts every version; the rate
// and the tally are those of the current one.
type SkillSummary struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Version     int      `json:"version"`
	Uses        int      `json:"uses"`
	SuccessRate *float64 `json:"success_rate"` // nil until a use is rated
	data.Tally
}

// ListSkills returns the usable skills, and a problem for each broken one.
func (a *AgentCore) ListSkills(ctx context.Context) (list []SkillSummary, problems []error, err error) {
	catalog, err := a.Skills.Scan(ctx)
	if err != nil {
		return nil, nil, err
	}
	tallies, err := a.DB.Tallies()
	list = make([]SkillSummary, len(catalog.Entries))
	for i, e := range catalog.Entries {
		list[i] = summaryOf(e, tallies)
	}
	return list, catalog.Problems, err
}

func summaryOf(e skills.Entry, tallies data.Tallies) SkillSummary {
	current := tallies[e.Name][e.Version]
	return SkillSummary{e.Name, e.Description, e.Version, tallies.Of(e.Name).Total(), current.Rate(), current}
}

// SkillDraft returns the text to edit for a skill, and a function that saves the
// edited text as its next version. With isNew the text is a template.
func (a *AgentCore) SkillDraft(ctx context.Context, name string, isNew bool) (text string, save func(edited string) (version int, err error), err error) {
	change := skills.Change{Author: skills.Owner, Reason: "written by hand"}
	if isNew {
		if err := a.checkNew(name); err != nil {
			return "", nil, err
		}
		text, err = skills.Skill{
			Name: name, Description: "What this does. Use when asked for …",
			Triggers: []string{strings.ReplaceAll(name, "-", " ")}, Body: "Instructions, short and specific.",
		}.Render()
	} else {
		text, err = a.Skills.Read(name)
		change.Reason, change.Base = "edited by hand", skills.Hash(text)
	}
	return text, func(edited string) (int, error) {
		if edited == text {
			return 0, nil
		}
		skill, err := a.parseOwn(edited)
		if err != nil {
			return 0, err
		}
		skill.Name = name
		return a.Skills.Save(context.WithoutCancel(ctx), skill, change)
	}, err
}

// parseOwn reads a skill that the owner wrote.
func (a *AgentCore) parseOwn(text string) (skills.Skill, error) {
	if a.redact(text) != text {
		return skills.Skill{}, invalidf("the skill holds one of your keys; take it out")
	}
	skill, err := skills.Parse(text)
	return skill, asInvalid(errors.Join(err, skill.Check()))
}

func (a *AgentCore) checkNew(name string) error {
	if err := skills.CheckName(name); err != nil {
		return invalid{err}
	}
	if a.Skills.Taken(name) {
		return data.Conflictf("there is already a skill %s, in use or archived; choose another name", name)
	}
	return nil
}
