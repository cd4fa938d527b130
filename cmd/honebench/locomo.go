package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const recallDepth = 10

// conversation is one of LoCoMo (Maharana and others, 2024), with its questions of categories 1 to 4.
type conversation struct {
	messages  []message
	questions []string
	evidence  [][]string // for each question, the ids of the messages that answer it
}

// loadLocomo reads a folder with a file for each conversation, or the one file that holds them all.
func loadLocomo(path string) (all []conversation, err error) {
	if path == "" {
		return nil, errors.New("give LoCoMo's file or folder with -locomo")
	}
	files, _ := filepath.Glob(filepath.Join(path, "*.json")) // fails only on a bad pattern
	if files == nil {
		files = []string{path}
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		records := make([]map[string]json.RawMessage, 1)
		if json.Unmarshal(text, &records[0]) != nil && json.Unmarshal(text, &records) != nil {
			return nil, fmt.Errorf("%s is not LoCoMo's JSON", file)
		}
		for _, record := range records {
			c, err := readConversation(record)
			if err != nil || len(c.questions) == 0 {
				return nil, errors.Join(fmt.Errorf("%s holds no conversation with questions", file), err)
			}
			all = append(all, c)
		}
	}
	return all, nil
}

func readConversation(record map[string]json.RawMessage) (c conversation, err error) {
	if nested := record["conversation"]; nested != nil {
		err = json.Unmarshal(nested, &record)
	}
	for n := 1; record[fmt.Sprint("session_", n)] != nil; n++ {
		session, date := fmt.Sprint("session_", n), ""
		var turns []struct {
			Speaker, Text string
			ID            string `json:"dia_id"`
		}
		err = errors.Join(err, json.Unmarshal(record[session], &turns), json.Unmarshal(record[session+"_date_time"], &date))
		at, dateErr := time.Parse("3:04 pm on 2 January, 2006", date)
		err = errors.Join(err, dateErr)
		for _, turn := range turns {
			c.messages = append(c.messages, message{ID: turn.ID, Session: session, Time: at, Role: "user", Name: turn.Speaker, Text: turn.Text})
		}
	}
	var questions []struct {
		Question string
		Evidence []string
		Category int
	}
	err = errors.Join(err, json.Unmarshal(record["qa"], &questions))
	id := regexp.MustCompile(`D\d+:\d+`)
	for _, q := range questions {
		evidence := slices.DeleteFunc(id.FindAllString(strings.Join(q.Evidence, " "), -1), func(id string) bool {
			return !slices.ContainsFunc(c.messages, func(m message) bool { return m.ID == id })
		})
		if q.Category <= 4 && len(evidence) > 0 {
			c.questions = append(c.questions, strings.Join(strings.Fields(q.Question), " "))
			c.evidence = append(c.evidence, slices.Compact(slices.Sorted(slices.Values(evidence))))
		}
	}
	return c, err
}

// finder gives the ids of the best messages for each question of a conversation.
type finder func(conversation) ([][]string, error)

// recallOf is the share of a question's evidence that is found, in percent, averaged over all questions.
func recallOf(conversations []conversation, find finder) (float64, error) {
	var sum, count float64
	for _, c := range conversations {
		found, err := find(c)
		if err != nil {
			return 0, err
		}
		for i, evidence := range c.evidence {
			for _, id := range evidence {
				if slices.Contains(found[i][:min(len(found[i]), recallDepth)], id) {
					sum += 1 / float64(len(evidence))
				}
			}
			count++
		}
	}
	return 100 * sum / count, nil
}

// measureRecall follows the protocol on LoCoMo, for plain BM25 and then for Hone without and with embeddings.
func measureRecall(ctx context.Context, b *bench) (rows []row, err error) {
	conversations, err := loadLocomo(b.locomo)
	if err != nil {
		return nil, err
	}
	embedder, err := b.startEmbedder()
	if err != nil {
		return nil, err
	}
	type condition struct {
		id, name string
		target   float64
		find     finder
	}
	conditions := []condition{
		{"bm25", "plain BM25", 0, plainBM25},
		{"words", "Hone", 78, b.throughHone(ctx, nil, true)},
		{"words_unboosted", "Hone without the speaker boost", 0, b.throughHone(ctx, nil, false)},
	}
	if embedder != nil {
		conditions = append(conditions,
			condition{"embeddings", "Hone with embeddings", 82, b.throughHone(ctx, embedder, true)},
			condition{"embeddings_unboosted", "Hone with embeddings, without the speaker boost", 0, b.throughHone(ctx, embedder, false)})
	}
	for _, c := range conditions {
		share, err := recallOf(conversations, c.find)
		if err != nil {
			return nil, err
		}
		r := newRow("recall."+c.id, "Recall@10 on LoCoMo, "+c.name, "%", share)
		if c.target > 0 {
			r = r.atLeast(c.target)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// throughHone imports a conversation and searches it. Unless named, a speaker is only the first word of a message.
func (b *bench) throughHone(ctx context.Context, embedder *embedder, named bool) finder {
	return func(c conversation) (found [][]string, err error) {
		messages, texts := slices.Clone(c.messages), slices.Clone(c.questions)
		for i, m := range messages {
			spoken := strings.Join(strings.Fields(m.Name+": "+m.Text), " ")
			if texts = append(texts, spoken); !named {
				messages[i].Name, messages[i].Text = "", spoken
			}
		}
		if embedder != nil {
			_, err = embedder.embed(ctx, texts)
		}
		h, installErr := b.installHone(ctx)
		if err = cmp.Or(err, installErr); err != nil {
			return nil, err
		}
		if err := errors.Join(embedder.equip(h), h.addMessages(ctx, messages)); err != nil {
			return nil, err
		}
		return h.search(ctx, c.questions)
	}
}

// search returns the ids of the results for each query.
func (h *hone) search(ctx context.Context, queries []string) ([][]string, error) {
	out, _, err := h.run(ctx, strings.Join(queries, "\n")+"\n", "memory", "search", "--json", "--limit", fmt.Sprint(recallDepth))
	found, lines := make([][]string, len(queries)), json.NewDecoder(strings.NewReader(out))
	for i := 0; i < len(found) && err == nil; i++ {
		var line struct{ Results []struct{ ID string } }
		err = lines.Decode(&line)
		for _, result := range line.Results {
			found[i] = append(found[i], result.ID)
		}
	}
	return found, err
}

// plainBM25 ranks the messages by their words as they stand, with no stems and no stop words.
func plainBM25(c conversation) (found [][]string, err error) {
	messages := draw{triggers: map[string][]string{}}
	for _, m := range c.messages {
		messages.skills, messages.triggers[m.ID] = append(messages.skills, m.ID), []string{m.Text}
	}
	score := bm25(messages)
	for _, question := range c.questions {
		scores := map[string]float64{}
		for i, s := range score(question) {
			scores[messages.skills[i]] = s
		}
		found = append(found, slices.SortedStableFunc(slices.Values(messages.skills), func(a, b string) int { return cmp.Compare(scores[b], scores[a]) }))
	}
	return found, nil
}
