package reflection

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
	"hone/reflection/check"
)

// ReplayBudget is the most model calls that the replays for one proposal may make.
const ReplayBudget = 60

// ErrInconclusive marks a case that cannot be replayed, such as for a tool call with no recording.
var ErrInconclusive = errors.New("inconclusive")

// Runner answers a past request again under other guidelines, with the real
// prompt, recorded tool results and no side effects. It makes at most budget calls.
type Runner interface {
	Rerun(ctx context.Context, use data.Turn, guidelines string, budget int) (answer string, calls int, err error)
}

// What became of a case.
const (
	Fixed        = "fixed"
	Unfixed      = "not fixed"
	Kept         = "kept"
	Worse        = "worse"
	Inconclusive = "inconclusive"
)

// Case is one past request, answered under the old text and the new.
type Case struct {
	Turn    int64    `json:"turn"`
	Request string   `json:"request"`
	Before  string   `json:"before"`
	After   string   `json:"after"`
	Verdict string   `json:"verdict"`
	Notes   []string `json:"notes"`

	faulty bool           // the old text still gets it wrong
	shifts map[string]int // for each check, 1 if it now passes and -1 if it now fails
	losses []string       // the kinds of harm that no check names
}

// Proof is the result of a replay.
type Proof struct {
	Passed  bool     `json:"passed"` // nothing that worked is broken
	Summary string   `json:"summary"`
	Breaks  []string `json:"breaks,omitempty"`
	Retired []string `json:"retired,omitempty"`
	Calls   int      `json:"calls"`
	Cases   []Case   `json:"cases"`
}

// Count returns how many cases have a verdict.
func (p Proof) Count(verdict string) int {
	return count(p.Cases, func(c Case) bool { return c.Verdict == verdict })
}

// Findings tells the drafter what to do better, or is "" when nothing is left to do.
func (p Proof) Findings() string {
	findings := slices.Clone(p.Breaks)
	for _, c := range p.Cases {
		if c.Verdict == Unfixed {
			findings = append(findings, c.Notes...)
		}
	}
	return strings.Join(search.Unique(findings), "; ")
}

// Replay compares texts for one skill, within one budget.
type Replay struct {
	Suite  Suite
	Old    string // the present guidelines; empty for a direct answer
	Runner Runner
	Judge  Learner

	spent   int
	answers map[[2]string]string
}

// Try replays the cases under new guidelines.
func (r *Replay) Try(ctx context.Context, guidelines string) (Proof, error) {
	proof := Proof{Retired: r.Suite.Retired, Cases: []Case{}}
	for _, use := range r.Suite.Cases {
		c, err := r.compare(ctx, use, guidelines)
		if errors.Is(err, ErrInconclusive) {
			c.Verdict, c.Notes = Inconclusive, []string{strings.TrimPrefix(err.Error(), Inconclusive+": ")}
		} else if err != nil {
			return proof, err
		}
		proof.Cases = append(proof.Cases, c)
	}
	proof.Calls = r.spent
	proof.Breaks = append(breaks(proof.Cases, rulesIn(guidelines)), r.drift(proof.Cases, guidelines)...)
	proof.Passed, proof.Summary = len(proof.Breaks) == 0, proof.summarise()
	return proof, nil
}

func (r *Replay) answer(ctx context.Context, use data.Turn, guidelines string) (string, error) {
	if guidelines == "" && use.Skill == "" {
		return use.Output, nil // the direct answer that was really given
	}
	key := [2]string{fmt.Sprint(use.ID), guidelines}
	if answer, known := r.answers[key]; known {
		return answer, nil
	}
	if err := r.afford(1); err != nil {
		return "", err
	}
	answer, calls, err := r.Runner.Rerun(ctx, use, guidelines, ReplayBudget-r.spent)
	r.spent += calls
	if err == nil {
		if r.answers == nil {
			r.answers = map[[2]string]string{}
		}
		r.answers[key] = answer
	}
	return answer, err
}

func (r *Replay) afford(calls int) error {
	if r.spent+calls > ReplayBudget {
		return fmt.Errorf("%w: the budget of %d calls is spent", ErrInconclusive, ReplayBudget)
	}
	return nil
}

// breaks names the harm that is more than a model's noise: a check that fails on more
// cases than it gains, or one kind of loss in at least half of the cases. Where the
// new text still asks for what a check tests, one lost case among several is noise.
func breaks(cases []Case, asked []string) (found []string) {
	shifts, losses, compared := map[string]int{}, map[string]int{}, 0
	for _, c := range cases {
		if c.Verdict == Inconclusive {
			continue
		}
		compared++
		for rule, shift := range c.shifts {
			shifts[rule] += shift
		}
		for _, loss := range c.losses {
			losses[loss]++
		}
	}
	for rule, shift := range shifts {
		if shift < 0 && (!slices.Contains(asked, rule) || -2*shift >= compared) {
			found = append(found, "it no longer does this: "+rule)
		}
	}
	for loss, n := range losses {
		if 2*n >= compared || strings.HasPrefix(loss, lostColumn) {
			found = append(found, loss)
		}
	}
	slices.Sort(found)
	return found
}

func rulesIn(guidelines string) (rules []string) {
	for line := range strings.Lines(guidelines) {
		rules = append(rules, each(check.Read(unmarked(line)), func(c check.Check) string { return c.Rule })...)
	}
	return rules
}

func (p Proof) summarise() string {
	unsure := p.Count(Inconclusive)
	faulty := count(p.Cases, func(c Case) bool { return c.faulty && c.Verdict != Inconclusive })
	var parts []string
	if faulty > 0 {
		parts = append(parts, fmt.Sprintf("fixes %d of %d", p.Count(Fixed), faulty))
	}
	if sound := len(p.Cases) - unsure - faulty; sound > 0 {
		parts = append(parts, fmt.Sprintf("keeps %d of %d", p.Count(Kept), sound))
	}
	if len(p.Cases)-unsure < 2 {
		parts = append(parts, "too few cases")
	}
	if unsure > 0 {
		parts = append(parts, fmt.Sprintf("%d inconclusive", unsure))
	}
	return strings.Join(parts, ", ")
}
