package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The conditions of the learning curve.
const (
	learningOff  = "off"
	toldOutright = "ceiling"
	memoryOnly   = "memory"
	everythingOn = "on"
	withVectors  = "embed"
	peerEvolving = "picoclaw"
)

func learningConditions() []string {
	return []string{learningOff, toldOutright, memoryOnly, everythingOn, withVectors, peerEvolving}
}

// isFlat reports whether a condition learns nothing, so that one round on each side of the change will do.
func isFlat(condition string) bool { return condition == learningOff || condition == toldOutright }

// attempt is one task in one round.
type attempt struct {
	Round                  int
	Task, Half             string
	Changed                bool // it is judged by the task's second preference
	Request, Answer, Skill string
	Passed                 bool
	Correction, Retry      string
	RetryPassed            bool
}

// course is the record of one condition. It is saved after every round.
type course struct {
	Condition string
	Terms     string // what must be the same for two courses to be compared
	Half      string
	Rounds    int // finished so far
	Attempts  []attempt
	Learned   []string // after each round
	Spent     spending
}

func measureLearning(ctx context.Context, b *bench) ([]row, error) {
	chores, err := loadChores(b.half)
	if err != nil {
		return nil, err
	}
	chosen, err := b.chosenConditions(len(chores[0].Requests))
	if err != nil {
		return nil, err
	}
	all := courses{}
	for _, name := range learningConditions() {
		c, err := b.savedCourse(name)
		if err == nil && slices.Contains(chosen, name) && (c.Rounds < b.rounds || !inHalf(b.half, c.Half)) {
			c, err = b.teach(ctx, name, chores)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if c.Rounds > 0 {
			all[name] = c
		}
	}
	return all.rows(b.half), errors.Join(
		replaceFile(filepath.Join(b.out, "learning.md"), []byte(all.tables(b.half))),
		replaceFile(filepath.Join(b.out, "learning.svg"), []byte(all.plot(b.half))))
}

func (b *bench) chosenConditions(maxRounds int) ([]string, error) {
	if b.out == "" || b.rounds < 1 || b.rounds > maxRounds {
		return nil, fmt.Errorf("give a folder with -out, and -rounds from 1 to %d", maxRounds)
	}
	absent := func(name string) bool {
		return name == withVectors && (b.embed == "" || b.embedURL == "") || name == peerEvolving && b.picoclaw == ""
	}
	if b.conditions == "" {
		return slices.DeleteFunc(learningConditions(), absent), nil
	}
	chosen := strings.Split(b.conditions, ",")
	for _, name := range chosen {
		if !slices.Contains(learningConditions(), name) || absent(name) {
			return nil, fmt.Errorf("cannot run %q; choose from %s (embed needs -embed and -embed-url, and picoclaw -picoclaw)",
				name, strings.Join(learningConditions(), ","))
		}
	}
	return chosen, nil
}

func (b *bench) terms() string {
	return fmt.Sprintf("%s, replies of at most %d tokens, cases %.4x", b.model, b.replyCap, sha256.Sum256(learningCases))
}

func (b *bench) courseFile(name string) string { return filepath.Join(b.out, "learning-"+name+".json") }

// savedCourse returns an empty course if none was saved.
func (b *bench) savedCourse(name string) (c course, err error) {
	text, err := os.ReadFile(b.courseFile(name))
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err == nil {
		err = json.Unmarshal(text, &c)
	}
	if err == nil && c.Terms != b.terms() {
		err = fmt.Errorf("%s was measured with %s; delete it, or give another -out", b.courseFile(name), c.Terms)
	}
	return c, err
}

// teach runs one condition from its first round.
func (b *bench) teach(ctx context.Context, name string, chores []chore) (course, error) {
	c := course{Condition: name, Terms: b.terms(), Half: b.half}
	model, err := b.startProxy()
	if err != nil {
		return c, err
	}
	var p pupil
	for round := 1; round <= b.rounds; round++ {
		if !isFlat(name) || round == 1 || round == lastRoundBeforeChange+1 {
			if p == nil || isFlat(name) {
				if p, err = b.enrol(ctx, name, model.url); err != nil {
					return c, err
				}
			}
			if err := c.play(ctx, p, chores, round, round == b.rounds); err != nil {
				return c, fmt.Errorf("round %d: %w", round, err)
			}
		}
		c.Rounds, c.Spent = round, model.total()
		if err := b.saveCourse(c); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (b *bench) enrol(ctx context.Context, name, url string) (pupil, error) {
	learning := object{"reflect_every": 1000} // the round's end is the only reflection
	switch name {
	case peerEvolving:
		return b.evolvingPeerOn(ctx, url)
	case learningOff, toldOutright:
		learning["enabled"] = false
	case memoryOnly:
		learning["creation_threshold"] = 1000
		h, err := b.honeOn(ctx, url, learning, false)
		return unapproving{h}, err
	}
	return b.honeOn(ctx, url, learning, name == withVectors)
}

// play is one round. Learning after the last could change no figure, so it is left out.
func (c *course) play(ctx context.Context, p pupil, chores []chore, round int, last bool) error {
	for _, task := range chores {
		a, err := c.try(ctx, p, task, round)
		if err != nil {
			return fmt.Errorf("%s: %w", task.Name, err)
		}
		c.Attempts = append(c.Attempts, a)
	}
	if isFlat(c.Condition) || last {
		return nil
	}
	account, err := p.learn(ctx)
	c.Learned = append(c.Learned, account)
	return err
}

// try asks for a task, and corrects a wrong answer once, unless nothing could be learned from that.
func (c *course) try(ctx context.Context, p pupil, task chore, round int) (a attempt, err error) {
	want, session := task.wants(round), fmt.Sprintf("chat-%d", len(c.Attempts)+1)
	a = attempt{Round: round, Task: task.Name, Half: task.Half, Changed: task.changedBy(round), Request: task.Requests[round-1]}
	if c.Condition == toldOutright {
		a.Request += " " + want.Told
	}
	a.Answer, a.Skill, err = p.say(ctx, session, a.Request)
	if a.Passed = want.accepts(a.Answer); err != nil || a.Passed || isFlat(c.Condition) {
		return a, err
	}
	misses := c.score(func(past attempt) bool { return past.Task == a.Task && past.Changed == a.Changed }).misses()
	a.Correction = want.Corrections[misses%len(want.Corrections)]
	a.Retry, _, err = p.say(ctx, session, a.Correction)
	a.RetryPassed = want.accepts(a.Retry)
	return a, err
}

func (b *bench) saveCourse(c course) error {
	text, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	write := func(part, text string) error {
		return replaceFile(filepath.Join(b.out, "learning-"+c.Condition+"-"+part+".txt"), []byte(text))
	}
	var learned strings.Builder
	for i, account := range c.Learned {
		fmt.Fprintf(&learned, "== After round %d\n%s\n\n", i+1, account)
	}
	// What was learned mixes the halves, so it has a file of its own.
	return errors.Join(replaceFile(b.courseFile(c.Condition), text), write("learned", learned.String()),
		write(tuningHalf, c.transcript(tuningHalf)), write(heldOutHalf, c.transcript(heldOutHalf)))
}

func (c *course) transcript(half string) string {
	var text strings.Builder
	for _, a := range c.Attempts {
		if a.Half != half {
			continue
		}
		fmt.Fprintf(&text, "== Round %d, %s, skill %q\nUser: %s\nAnswer (%s): %s\n", a.Round, a.Task, a.Skill, a.Request, mark(a.Passed), a.Answer)
		if a.Correction != "" {
			fmt.Fprintf(&text, "User: %s\nAnswer (%s): %s\n", a.Correction, mark(a.RetryPassed), a.Retry)
		}
		text.WriteString("\n")
	}
	return text.String()
}
