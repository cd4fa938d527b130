package reflection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"

	"hone/data"
	"hone/data/search"
	"hone/llm"
	"hone/reflection/check"
)

const lostColumn = "it drops the column "

// compare answers one case under both texts, and says what changed.
func (r *Replay) compare(ctx context.Context, use data.Turn, guidelines string) (c Case, err error) {
	c = Case{Turn: use.ID, Request: use.Input, Notes: []string{}, shifts: map[string]int{}}
	if c.Before, err = r.answer(ctx, use, r.Old); err != nil {
		return c, err
	}
	if c.After, err = r.answer(ctx, use, guidelines); err != nil {
		return c, err
	}
	mended := r.check(&c)
	if words, corrected := r.Suite.judged[use.ID]; corrected {
		preferred, err := r.prefer(ctx, c, []string{cmp.Or(words, "a better answer")})
		c.faulty = true
		if err != nil {
			return c, err
		}
		if preferred <= 0 {
			mended = false
			c.Notes = append(c.Notes, "a judge saw no gain on: "+cmp.Or(words, noReason))
		}
	}
	c.losses = r.losses(c)
	if !c.faulty && len(c.losses) == 0 && r.Old != "" {
		preferred, err := r.prefer(ctx, c, r.Suite.wishes())
		if err != nil {
			return c, err
		} else if preferred < 0 {
			c.losses = append(c.losses, "a judge prefers the old answer")
		}
	}
	worse := slices.Contains(slices.Collect(maps.Values(c.shifts)), -1)
	c.Notes = append(c.Notes, c.losses...)
	switch {
	case worse || len(c.losses) > 0:
		c.Verdict = Worse
	case !c.faulty:
		c.Verdict = Kept
	case mended:
		c.Verdict = Fixed
	default:
		c.Verdict = Unfixed
	}
	return c, nil
}

// check makes the checks that code can, and reports whether the case's own correction is now met.
func (r *Replay) check(c *Case) (mended bool) {
	mended = true
	lives := r.Suite.checksOf(c.Turn)
	var all []check.Check
	for _, live := range lives {
		all = append(all, live.Check)
	}
	for _, live := range lives {
		before, after, own := live.Among(all, c.Before), live.Among(all, c.After), live.from == c.Turn
		c.faulty = c.faulty || own && !before
		switch {
		case before && !after:
			c.shifts[live.Rule], c.Notes = -1, append(c.Notes, "now fails: "+live.Rule)
		case !before && after:
			c.shifts[live.Rule], c.Notes = 1, append(c.Notes, "now passes: "+live.Rule)
		case own && !after:
			mended, c.Notes = false, append(c.Notes, "still fails: "+live.Rule)
		}
	}
	return mended
}

// losses finds what the old answer had and the new one lacks, unless the owner asked for that.
func (r *Replay) losses(c Case) (losses []string) {
	wishes := r.Suite.wishes()
	unwanted := func(thing string) bool {
		return slices.ContainsFunc(wishes, func(wish string) bool {
			return search.Negates(wish) && search.Shares(search.Terms(thing), search.Terms(wish))
		})
	}
	if reshaped := r.Suite.changes("shape") && len(check.Columns(c.After)) == 0; !reshaped {
		for _, column := range check.Columns(c.Before) {
			if !search.Shares(search.Terms(column), search.Terms(c.After)) && len(search.Terms(column)) > 0 && !unwanted(column) {
				losses = append(losses, lostColumn+column)
			}
		}
	}
	if before, after := check.Language(c.Before), check.Language(c.After); before != after && before != "" && after != "" && !r.Suite.about("language") {
		losses = append(losses, "it changes the language")
	}
	rewrites := r.Suite.about("units", "temperature", "dates", "clock")
	for _, word := range particulars(c.Request) {
		rewritten := rewrites && (strings.ContainsFunc(word, unicode.IsDigit) || isMonth(word))
		if !rewritten && search.Contains(c.Before, word) && !search.Contains(c.After, word) && !unwanted(word) && !r.Suite.changes("size", "language") {
			return append(losses, "it loses names or numbers that the request gave")
		}
	}
	return losses
}

func isMonth(word string) bool {
	_, err := time.Parse("January", strings.Trim(word, ".,;:"))
	return err == nil
}

// prefer asks a judge, who does not know which answer is new, in both orders. It
// returns 1 if the new one wins both times, -1 if the old one does, and else 0.
func (r *Replay) prefer(ctx context.Context, c Case, wishes []string) (int, error) {
	if slices.Equal(search.Words(c.Before), search.Words(c.After)) {
		return 0, nil
	}
	if err := r.afford(2); err != nil {
		return 0, err
	}
	type verdict struct {
		Better string `json:"better"`
	}
	format := llm.FormatFor[verdict]("judge", func(s *jsonschema.Schema) { s.Properties["better"].Enum = []any{"same", "A", "B"} })
	limit, votes := r.Judge.share(3, 1500), ""
	for _, pair := range [][2]string{{c.Before, c.After}, {c.After, c.Before}} {
		input := fmt.Sprintf("Request: %s\nThe user wants: %s\n\nAnswer A:\n%s\n\nAnswer B:\n%s",
			search.Clip(c.Request, limit), cmp.Or(strings.Join(wishes, " "), "a good answer"), head(pair[0], limit), head(pair[1], limit))
		r.spent++
		v, err := ask[verdict](ctx, r.Judge, format, conversation(format.Name, input))
		if err != nil && !errors.Is(err, llm.ErrMalformed) && llm.KindOf(err) != llm.Empty {
			return 0, err
		}
		votes += v.Better
		if v.Better != "A" && v.Better != "B" {
			break // the orders can no longer agree
		}
	}
	return map[string]int{"BA": 1, "AB": -1}[votes], nil
}

// head is the start of a text, with its lines kept.
func head(text string, limit int) string {
	runes := []rune(text)
	return string(runes[:min(len(runes), limit)])
}
