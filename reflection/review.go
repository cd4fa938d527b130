package reflection

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"hone/data"
	"hone/data/search"
	"hone/llm"
	"hone/memory"
)

const (
	// MaxReviewed is the most turns that one pass reads.
	MaxReviewed   = 40
	maxStatements = 30 // in one pass
	minDay        = 5  // the fewest turns of one day that are worth a pass of their own
)

// Findings is what one pass over some turns found.
type Findings struct {
	Turns   []data.Turn // those that were read
	Facts   []memory.Candidate
	Passing []memory.Fact // statements that were not worth keeping
	// Corrections holds the turns whose message, in the judge's view, corrects the answer before it.
	Corrections []data.Turn
	Tasks       map[int64]string // the name of the task that each countable request asks for
	Summary     string
}

type labelled struct {
	Text  string `json:"text"`
	Label string `json:"label"`
}

type reviewAnswer struct {
	Statements map[string]labelled `json:"statements"`
	Pairs      map[string]labelled `json:"pairs"`
	Replies    map[string]labelled `json:"replies"`
	Requests   map[string]struct {
		Task string `json:"task"`
	} `json:"requests"`
	Summary string `json:"summary"`
}

// reading is what code found in some turns, for the model to label.
type reading struct {
	requests []string
	askers   []data.Turn
	stated   []statement
	pairs    []pair
	replies  []data.Turn
	settled  []memory.Candidate // lessons and amendments, which need no label
}

// Review reads as many of one scope's turns as fit one call. Code picks out the user's
// words and the model only labels them, so a fact or a correction is always a
// quotation. With nothing but small talk it makes no call. Turns is set even on an error.
func (l Learner) Review(ctx context.Context, turns []data.Turn, notes *memory.Memory, zone *time.Location) (Findings, error) {
	found, r, err := l.gatherTurns(turns, notes, zone)
	found.Facts = r.settled
	if err != nil || len(r.requests)+len(r.stated)+len(r.replies) == 0 {
		return found, err
	}
	r.compare(notes)
	answer, err := l.label(ctx, r)
	if err != nil {
		return found, err
	}
	found.sort(r, answer)
	for i, turn := range r.replies {
		if answer.Replies[key(i)].Label == "correction" {
			found.Corrections = append(found.Corrections, turn)
		}
	}
	for i, turn := range r.askers {
		if task := answer.Requests[key(i)].Task; turn.Gist != "" && prose(task) {
			found.Tasks[turn.ID] = search.Clip(task, 60)
		}
	}
	found.Summary = summary(answer.Summary, slices.Concat(r.requests, each(r.stated, func(s statement) string { return s.Text })))
	return found, nil
}

func (l Learner) gatherTurns(turns []data.Turn, notes *memory.Memory, zone *time.Location) (found Findings, r reading, err error) {
	found.Tasks = map[int64]string{}
	room := l.Window / 5 // the answer repeats each statement
	for _, turn := range turns {
		turn.Time = turn.Time.In(zone)
		before, _, err := notes.Before(turn)
		if err != nil {
			return found, r, err
		}
		request, statements, settled := l.read(turn, before)
		unclear := Reaction(turn.Reaction) == Unclear && !l.Secrets.FoundIn(turn.Input)
		room -= llm.EstimateTokens(request) + 10
		if unclear {
			room -= llm.EstimateTokens(turn.Input) + 20
		}
		for _, statement := range statements {
			room -= llm.EstimateTokens(statement.Text) + 20
		}
		// Each day has its own notes.
		newDay := len(found.Turns) >= minDay && turn.Time.YearDay() != found.Turns[0].Time.YearDay()
		full := len(found.Turns) > 0 && (room < 0 || len(r.stated)+len(statements) > maxStatements)
		if newDay || full {
			break
		}
		found.Turns = append(found.Turns, turn)
		r.stated = append(r.stated, statements...)
		r.settled = append(r.settled, settled...)
		if unclear {
			r.replies = append(r.replies, turn)
		} else if request != "" {
			r.requests, r.askers = append(r.requests, request), append(r.askers, turn)
		}
	}
	return found, r, nil
}

// summary returns the model's summary if it is about what was said, and else quotes that.
func summary(written string, said []string) string {
	if len(said) == 0 {
		return ""
	}
	if !prose(written) || !search.Shares(search.Terms(written), search.Terms(strings.Join(said, " "))) {
		written = "The user said: " + strings.Join(each(said, func(s string) string { return search.Clip(s, 80) }), " / ")
	}
	return search.Clip(strings.TrimLeft(written, "# "), 400)
}

func (l Learner) label(ctx context.Context, r reading) (reviewAnswer, error) {
	sections := []struct {
		name   string
		texts  []string
		labels []any
	}{
		{"statements", each(r.stated, func(s statement) string { return s.Words }), []any{"profile", "preference", "entity", "passing"}},
		{"pairs", each(r.pairs, func(p pair) string { return "Before: " + p.old + " Later: " + r.stated[p.statement].Words }), []any{"both", "changed"}},
		{"replies", each(r.replies, func(t data.Turn) string { return search.Clip(t.Input, maxReaction) }), []any{"other", "correction"}},
		{"requests", r.requests, nil},
	}
	var input strings.Builder
	format := llm.FormatFor[reviewAnswer]("reflection", func(s *jsonschema.Schema) {
		s.Properties["summary"].Pattern = `^The user [^"]+$` // or a small model begins another JSON object in it
		for _, section := range sections {
			if len(section.texts) == 0 {
				delete(s.Properties, section.name) // not every provider takes an object with no properties
				continue
			}
			fmt.Fprintf(&input, "%s:\n", section.name)
			for i, text := range section.texts {
				fmt.Fprintf(&input, "%s. %s\n", key(i), text)
			}
			if label := s.Properties[section.name].AdditionalProperties.Properties["label"]; label != nil {
				label.Enum = section.labels
			}
			numbered(s.Properties[section.name], section.texts)
		}
	})
	return ask[reviewAnswer](ctx, l, format, conversation(format.Name, input.String()))
}
