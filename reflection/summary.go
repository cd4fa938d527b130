package reflection

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"hone/data"
	"hone/data/search"
	"hone/llm"
	"hone/memory/claim"
)

// quotesMark parts a summary from the user's own words that follow it.
const quotesMark = "\nThe user said: "

// Summarise folds as many of some messages as fit one call into the summary of those before them.
// It returns the new summary, of about room tokens at most, and how many messages it took.
// A small model drops particulars, so what the user stated and the summary lacks is quoted after it.
func (l Learner) Summarise(ctx context.Context, earlier string, messages []data.Message, room int) (text string, taken int, err error) {
	earlier, quoted, _ := strings.Cut(earlier, quotesMark)
	quotes, lines := strings.Split(quoted, " / "), []string{}
	if earlier != "" {
		lines = append(lines, "Earlier notes: "+earlier)
	}
	for left := l.Window/2 - llm.EstimateTokens(earlier); taken < len(messages) && (left > 0 || taken == 0 || messages[taken].Role != string(llm.User)); taken++ {
		m := messages[taken]
		line := "Assistant: " + fit(m.Text, l.Window/32)
		if m.Role == string(llm.User) {
			line = "User: " + fit(m.Text+" "+m.Material, l.Window/16)
		}
		if m.Origin == data.FromUser {
			quotes = append(quotes, claim.Stated(m.Text)...)
		}
		lines, left = append(lines, line), left-llm.EstimateTokens(line)
	}
	if text, err = l.sumUp(ctx, lines); err != nil {
		return "", 0, err
	}
	text = fit(text, room*2/3)
	quotes = slices.DeleteFunc(search.Unique(quotes), func(quote string) bool {
		return len(search.Lacking(search.Terms(quote), search.Terms(text))) == 0 || claim.Passing(quote)
	})
	for len(quotes) > 0 && llm.EstimateTokens(text+quotesMark+strings.Join(quotes, " / ")) > room {
		quotes = slices.Delete(quotes, len(quotes)/2, len(quotes)/2+1) // how it began and how it stands matter most
	}
	if len(quotes) > 0 {
		text += quotesMark + strings.Join(quotes, " / ")
	}
	return text, taken, nil
}

// SumUpDay makes one note of a day's notes.
func (l Learner) SumUpDay(ctx context.Context, notes []string) (string, error) {
	lines := each(notes, func(note string) string { return "Earlier notes: " + fit(note, l.Window/2/len(notes)) })
	text, err := l.sumUp(ctx, lines)
	return search.Clip(strings.TrimLeft(text, "# "), 500), err
}

// sumUp returns the model's summary of some lines if it is about them, and else their beginnings.
func (l Learner) sumUp(ctx context.Context, lines []string) (string, error) {
	type answer struct {
		Summary string `json:"summary"`
	}
	format := llm.FormatFor[answer]("summary", func(s *jsonschema.Schema) { s.Properties["summary"].Pattern = `^The user [^"]+$` })
	input := strings.Join(lines, "\n")
	written, err := ask[answer](ctx, l, format, conversation(format.Name, input))
	if err != nil && !errors.Is(err, llm.ErrMalformed) {
		return "", err
	}
	terms := search.Telling(search.Terms(written.Summary))
	if prose(written.Summary) && 3*len(search.Shared(terms, search.Terms(input))) > len(terms) {
		return written.Summary, nil
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "Assistant: ") })
	return strings.Join(each(lines, func(line string) string {
		if notes, earlier := strings.CutPrefix(line, "Earlier notes: "); earlier {
			return search.Clip(notes, 300)
		}
		return search.Clip(line, 80)
	}), " "), nil
}

// fit puts a text on one line of at most some tokens.
func fit(text string, tokens int) string {
	limit := 4*tokens + 2
	for text = search.Clip(text, limit); llm.EstimateTokens(text) > tokens && limit > 8; text = search.Clip(text, limit) {
		limit = limit * 3 / 4
	}
	return text
}
