package core

import (
	"context"
	"errors"
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
	"hone/memory"
	"hone/memory/claim"
	"hone/reflection"
	"hone/skills"
)

const maxReason = 4000

// Rating is what came of a verdict on a turn.
type Rating struct {
	Skill    string // the skill behind the answer, if it is still at that version
	Revising bool   // a proposal is now being drafted
	Wanting  int    // how many more failures a revision needs
	// Excused says why the failure does not count against the skill, if it does not.
	Excused string
}

// Rate stores the owner's verdict on an answer, and starts a revision if its skill is failing.
func (a *AgentCore) Rate(ctx context.Context, id int64, outcome data.Outcome, reason string) (rating Rating, err error) {
	if len(reason) > maxReason {
		return Rating{}, invalidf("the reason is %w of %d bytes; shorten it", data.ErrTooLarge, maxReason)
	}
	turn, err := a.DB.Turn(id)
	if err != nil {
		return Rating{}, err
	}
	if turn.State != data.TurnAnswered {
		return Rating{}, invalidf("turn %d has no answer to rate", id)
	}
	a = a.For(turn.Scope.Agent)
	catalog, err := a.Skills.Scan(ctx)
	if err != nil {
		return Rating{}, err
	}
	if outcome == data.Failed && turn.Skill == "" {
		a.readyToJudge(catalog)
	}
	err = a.DB.Write(func(s data.Store) error {
		if turn.Outcome == data.Failed && outcome != data.Failed {
			if err := s.Withdraw(turn.Proposal); err != nil {
				return err
			}
		}
		turn.Outcome, turn.Reason, turn.JudgedBy = outcome, a.redact(strings.TrimSpace(reason)), data.ByRating
		rating, err = a.judge(s, catalog, turn)
		return err
	})
	if err == nil {
		err = a.keepLesson(ctx, turn)
	}
	return rating, err
}

// judge is the one place where an outcome is stored, wherever it came from. A
// failure may make a proposal due.
func (a *AgentCore) judge(s data.Store, catalog *skills.Catalog, turn data.Turn) (rating Rating, err error) {
	switch {
	case turn.Outcome != data.Failed:
	case turn.Outage:
		turn.Outcome, rating.Excused = data.Unknown, "a service was down, which is nobody's failure"
	case turn.Skill != "" && turn.Mode != Forced && reflection.SaysWrongSkill(turn.Reason):
		turn.Mode, rating.Excused = Misrouted, "it counts against the choice of skill, not the skill"
	}
	entry, found := catalog.Find(turn.Skill)
	if err := s.Judge(turn); err != nil {
		return rating, err
	}
	if turn.Skill == "" && turn.Outcome == data.Failed && a.Learning.Enabled {
		rating.Revising, err = a.learnFromDirect(s, catalog, turn)
	}
	if !found || entry.Version != turn.SkillVersion {
		return rating, err
	}
	rating.Skill = turn.Skill
	if turn.Outcome != data.Failed || rating.Excused != "" || !a.Learning.Enabled {
		return rating, nil
	}
	if err := a.reopen(s, turn); err != nil {
		return rating, err
	}
	idea, failures, err := reflection.Failing(s, turn.Skill, turn.SkillVersion, a.Learning, a.Now())
	if failures > 0 {
		rating.Wanting = max(reflection.MinFailures-failures, 0)
	}
	if idea == nil {
		return rating, err
	}
	if free, err := a.makeWay(s, turn.Skill); !free {
		return Rating{Skill: turn.Skill}, err
	}
	text, _ := a.Skills.Read(turn.Skill) // unreadable, and the proposal is stale from the start
	rating.Revising, idea.BaseHash = true, skills.Hash(text)
	if err := a.preferRollback(s, idea, turn); err != nil {
		return rating, err
	}
	return rating, a.pursue(s, idea)
}

// reopen withdraws a waiting revision when a new lasting rule arrives, so that the next one holds both.
func (a *AgentCore) reopen(s data.Store, turn data.Turn) error {
	if !reflection.StatesRule(turn.Reason) {
		return nil
	}
	open, err := s.OpenProposals()
	for _, p := range open {
		if p.Skill == turn.Skill && len(p.Turns) > 0 {
			return s.Withdraw(p.ID)
		}
	}
	return err
}

// makeWay ends a skill's open proposal if that has lapsed, and reports whether there is now none.
func (a *AgentCore) makeWay(s data.Store, skill string) (free bool, err error) {
	open, err := s.OpenProposals()
	at := slices.IndexFunc(open, func(p data.Proposal) bool { return p.Skill == skill })
	if at < 0 {
		return err == nil, err
	}
	state := a.standing(open[at])
	if state == open[at].State {
		return false, nil
	}
	err = s.EndProposal(open[at].ID, state)
	return err == nil, err
}

// react notes what a message says of the answer before it. A correction stays with that answer's skill.
func (a *AgentCore) react(t *turn) error {
	if t.previous.State != data.TurnAnswered || t.Origin != data.FromUser || t.Material != "" || t.Mode == Forced {
		return nil
	}
	reaction := reflection.React(t.text, t.previous.Input, t.previous.Output)
	if t.previous.Skill != "" && slices.Equal(search.Words(t.text), search.Words(t.previous.Input)) && t.previous.Material == "" && t.previous.OutputOrigin == data.FromModel {
		reaction = reflection.Retry
	}
	t.Reaction = int(reaction)
	if !reaction.Fails() {
		return nil
	}
	t.request.Kind = search.FollowUp
	if _, stillThere := t.catalog.Find(t.previous.Skill); stillThere && reaction != reflection.WrongSkill {
		return a.use(t, t.previous.Skill, Kept)
	}
	t.drop(Direct)
	return nil
}

// corrects reports whether the message shows that the answer before it failed.
func (t *turn) corrects() bool { return reflection.Reaction(t.Reaction).Fails() }

// judgeTurn stores the outcomes that a turn has shown: its own, and that of the answer before it.
func (a *AgentCore) judgeTurn(s data.Store, t *turn) error {
	if t.stuck != "" && t.State == data.TurnAnswered {
		t.Outcome, t.Reason, t.JudgedBy = data.Failed, t.stuck, data.ByTools
		if _, err := a.judge(s, t.catalog, t.Turn); err != nil {
			return err
		}
	}
	if !t.corrects() {
		return nil
	}
	return a.judgeCorrected(s, t.catalog, t.Turn)
}

// judgeCorrected fails the request that a message corrects, in the message's own words.
func (a *AgentCore) judgeCorrected(s data.Store, catalog *skills.Catalog, correction data.Turn) error {
	turn := correction
	for back := 0; back == 0 || back < 5 && !standsAlone(turn); back++ {
		before, err := s.TurnBefore(turn.Session, turn.ID)
		if before.State != data.TurnAnswered && back == 0 || err != nil {
			return err
		} else if before.State != data.TurnAnswered {
			break
		}
		turn = before
	}
	// A rating stands, except that a lasting rule says more about the answer than it did.
	rated := turn.JudgedBy == data.ByRating && (turn.Outcome == data.Helped || turn.Reason != "")
	if rated && reflection.Reaction(correction.Reaction) != reflection.LastingRule || strings.Contains(turn.Reason, correction.Input) {
		return nil
	}
	if turn.Outcome == data.Helped {
		turn.Reason = ""
	}
	turn.Outcome, turn.JudgedBy = data.Failed, data.ByCorrection
	if reflection.Reaction(correction.Reaction) == reflection.Retry {
		turn.JudgedBy = data.ByRetry
	} else {
		turn.Reason = strings.TrimSpace(turn.Reason + "\n" + correction.Input)
	}
	_, err := a.judge(s, catalog, turn)
	return err
}

// standsAlone reports whether a turn is a request of its own, and not thanks for one or more about it.
func standsAlone(turn data.Turn) bool {
	kind := search.Read(turn.Input, true).Kind
	return !reflection.Reaction(turn.Reaction).Fails() && kind != search.FollowUp && kind != search.SmallTalk
}

// judgeFindings stores what reflection's pass found out about outcomes and repeats.
func (a *AgentCore) judgeFindings(s data.Store, catalog *skills.Catalog, found reflection.Findings) error {
	var errs []error
	for _, correction := range found.Corrections {
		errs = append(errs, a.judgeCorrected(s, catalog, correction))
	}
	if a.Learning.Enabled {
		errs = append(errs, a.groupRequests(s, found.Tasks))
	}
	return errors.Join(errs...)
}

// keepLesson saves the reason for a bad rating if it is a general rule, such as "never use emojis". The next turn tells of it.
func (a *AgentCore) keepLesson(ctx context.Context, turn data.Turn) error {
	if turn.Outcome != data.Failed || turn.Skill != "" || !turn.Scope.Owner() || a.incognito || !a.Learning.Enabled {
		return nil
	}
	var lessons []memory.Candidate
	for _, words := range claim.Stated(turn.Reason) {
		if reflection.StatesRule(words) && claim.General(words, turn.Input) && a.checkFact(words) == nil {
			lessons = append(lessons, memory.Said(memory.Lessons, words, a.Now(), 0))
		}
	}
	_, err := a.Memory.For(turn.Scope).Save(ctx, false, lessons...)
	return err
}
