package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hone/data"
	"hone/reflection"
	"hone/skills"
)

const (
	// unusedFor is how long a skill lies unused before archiving is proposed.
	unusedFor = 90 * 24 * time.Hour
	// upkeepEvery is the least time between two proposals that only tidy up.
	upkeepEvery = 7 * 24 * time.Hour
)

// preferRollback turns a revision into a rollback, where the version before did better.
func (a *AgentCore) preferRollback(s data.Store, idea *data.Proposal, failed data.Turn) error {
	if failed.SkillVersion == 1 || reflection.StatesRule(failed.Reason) {
		return nil
	}
	tallies, err := s.Tallies()
	current, previous := tallies[failed.Skill][failed.SkillVersion], tallies[failed.Skill][failed.SkillVersion-1]
	if !reflection.Regressed(current, previous) {
		return err
	}
	earlier, err := s.Ideas(data.Rollback)
	old, oldErr := a.Skills.Version(failed.Skill, failed.SkillVersion-1)
	if _, parseErr := skills.Parse(old.Text); oldErr != nil || parseErr != nil || slices.ContainsFunc(earlier, func(p data.Proposal) bool {
		return p.State == data.Rejected && p.BaseHash == idea.BaseHash
	}) {
		return err
	}
	idea.Kind, idea.Draft = data.Rollback, old.Text
	idea.Reason = fmt.Sprintf("v%d does worse (%s) than v%d did (%s)", failed.SkillVersion, current, old.Number, previous)
	return err
}

// upkeep proposes to merge two twins or to archive an unused skill, at most once a week. It follows a reflection,
// so an owner who is away is never asked.
func (a *AgentCore) upkeep(ctx context.Context, emit func(Event)) error {
	catalog, open, err := a.settle(ctx)
	merges, mergeErr := a.DB.Ideas(data.Merge)
	archives, archiveErr := a.DB.Ideas(data.Archive)
	earlier := slices.Concat(merges, archives)
	if err := cmp.Or(err, mergeErr, archiveErr); err != nil || !a.Learning.Enabled || slices.ContainsFunc(earlier, func(p data.Proposal) bool {
		return p.State == data.Live || p.State == data.Drafting || a.Now().Sub(p.Updated) < upkeepEvery
	}) {
		return err
	}
	// A skill is left alone once the owner has said no, and while something else is proposed for it.
	spared := map[string]bool{}
	for _, p := range slices.Concat(open, slices.DeleteFunc(earlier, func(p data.Proposal) bool { return p.State == data.Approved || p.State == data.Stale })) {
		spared[p.Skill], spared[p.Twin] = true, true
	}
	lastUsed, err := a.DB.LastUses()
	if err != nil {
		return err
	}
	if idea := a.twins(catalog, lastUsed, spared); idea != nil {
		return a.DB.Write(func(s data.Store) error { return a.pursue(s, idea) })
	}
	idea := a.unused(catalog, lastUsed, spared)
	if idea == nil {
		return nil
	}
	defer emit(Event{Kind: Proposed})
	return a.DB.Write(func(s data.Store) error { return a.saveProposal(s, idea) })
}

// twins returns a merge of two skills that do one job, into the one used last.
func (a *AgentCore) twins(catalog *skills.Catalog, lastUsed map[string]time.Time, spared map[string]bool) *data.Proposal {
	for _, pair := range reflection.AlikePairs(catalog.Entries) {
		if lastUsed[pair[1]].After(lastUsed[pair[0]]) {
			pair[0], pair[1] = pair[1], pair[0]
		}
		kept, keptText, keptErr := a.Skills.Load(pair[0])
		twin, twinText, twinErr := a.Skills.Load(pair[1])
		if _, hasFiles := a.Skills.Resources(pair[1]); hasFiles || spared[pair[0]] || spared[pair[1]] || keptErr != nil || twinErr != nil || !reflection.Twins(kept, twin) {
			continue
		}
		if draft, err := reflection.Merge(kept, twin).Render(); err == nil {
			return &data.Proposal{
				Kind: data.Merge, State: data.Drafting, Skill: kept.Name, BaseHash: skills.Hash(keptText), Draft: draft, Updated: a.Now(),
				Twin: twin.Name, TwinHash: skills.Hash(twinText), Reason: twin.Name + " is a near copy of it, and would be archived",
			}
		}
	}
	return nil
}

func (a *AgentCore) unused(catalog *skills.Catalog, lastUsed map[string]time.Time, spared map[string]bool) *data.Proposal {
	for _, entry := range catalog.Entries {
		if spared[entry.Name] || a.Now().Sub(lastUsed[entry.Name]) < unusedFor {
			continue
		}
		if v, err := a.Skills.Version(entry.Name, entry.Version); err == nil && a.Now().Sub(v.Date) >= unusedFor {
			return &data.Proposal{
				Kind: data.Archive, State: data.Live, Skill: entry.Name, Base: v.Text, BaseHash: skills.Hash(v.Text),
				Reason: fmt.Sprintf("it has not been used or changed for %.0f days", unusedFor.Hours()/24),
			}
		}
	}
	return nil
}
