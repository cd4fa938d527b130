package core

import (
	"context"
	"fmt"
	"strings"
	"time"

	"hone/core/loop"
	"hone/core/tools"
	"hone/data"
	"hone/data/search"
	"hone/llm"
	"hone/memory"
)

// maxRecall is the most that recalled text may take, in tokens.
const maxRecall = 800

// queryText is what a message is recalled for: its instruction first, and then how it opens.
func queryText(request search.Request, message string) string {
	const opening = 400
	if len(message) <= opening {
		return message
	}
	return request.Wording + "\n" + strings.ToValidUTF8(message[:opening], "")
}

// query leaves out the messages that the turn's prompt holds already.
func (t *turn) query(text string, vector []float32) memory.Query {
	q := memory.Query{Text: text, Vector: vector, Model: t.models.Embedding.Name, Session: t.Session}
	if len(t.history) > 0 {
		q.Since = t.history[0].ID
	}
	return q
}

func (a *AgentCore) recall(t *turn) (err error) {
	text := queryText(t.request, t.text)
	if t.request.Kind == search.SmallTalk && t.request.Instruction == "" && !strings.Contains(text, "?") {
		text = "" // a greeting looks for nothing
	}
	q := t.query(text, t.routing.vector)
	q.Stored = true
	t.recalled, err = a.Memory.For(t.Scope).Recall(q, min(t.models.Chat.Window/8, maxRecall))
	a.warn(t.recalled.Problems, t.emit)
	return err
}

// Search finds what a turn would for a text, before the turn's limits. Unlike a turn, it first embeds a small backlog.
func (a *AgentCore) Search(ctx context.Context, scope data.Scope, text string, limit int) (items []memory.Item, problems []error, err error) {
	request := search.Read(text, false)
	q, behind := memory.Query{Text: queryText(request, text), Model: a.Models().Embedding.Name}, error(nil)
	if a.Models().Embedding.Embedder != nil && strings.TrimSpace(text) != "" {
		behind = a.catchUp(ctx, scope)
		if q.Vector = a.vectorOf(ctx, request); q.Vector == nil {
			behind = fmt.Errorf("this search went by words alone: %w", errNoVectors)
		}
	}
	items, problems, err = a.Memory.For(scope).Search(q, limit)
	if behind != nil {
		problems = append(problems, behind)
	}
	return items, problems, err
}

// searchFor lets the model look further than the turn's recall did.
func (a *AgentCore) searchFor(ctx context.Context, t *turn, text string) (tools.Result, error) {
	const most = 8
	request := search.Read(text, false)
	items, _, err := a.Memory.For(t.Scope).Search(t.query(queryText(request, text), a.vectorOf(ctx, request)), most) // recall has told of the problems
	result, room := tools.Result{Own: true}, loop.ResultRoom(t.models.Chat.Window)
	for _, item := range items {
		item.Text = search.Excerpt(item.Text, search.Keys(text), memory.MaxFact)
		line := cite(item, t.Time.Location()) + "\n"
		if cost := llm.EstimateTokens(line); cost < room && (item.Speaker == "" || !t.models.Secrets.FoundIn(item.Text)) {
			room, result.Text, result.Own = room-cost, result.Text+line, result.Own && !item.Outside()
		}
	}
	if result.Text == "" {
		result.Text = "Nothing found."
	}
	return result, err
}

// cite words an item for a prompt.
func cite(item memory.Item, zone *time.Location) string {
	text := quote(strings.Join(strings.Fields(item.Headed()), " "))
	if item.Speaker == "" {
		zone = time.UTC // the date of a fact has none
	} else {
		text = search.Clip(item.Speaker, 40) + " " + text
	}
	switch day := item.Time.In(zone).Format(time.DateOnly); {
	case item.Outdated:
		return fmt.Sprintf("%s (%s, outdated)", text, day)
	case item.Time.IsZero():
		return text
	default:
		return fmt.Sprintf("%s (%s)", text, day)
	}
}

func (t *turn) cited(items []memory.Item) (cited []string) {
	for _, item := range items {
		cited = append(cited, cite(item, t.Time.Location()))
	}
	return cited
}
