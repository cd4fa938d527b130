package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"hone/llm"
	"hone/llm/llmtest"
)

// measureCrowd holds many conversations with one server at once. A turn is an error
// unless it gets its own answer, written with its own session's history and no other's.
func measureCrowd(ctx context.Context, b *bench) ([]row, error) {
	const sessions, turns = 200, 3
	h, err := b.installHone(ctx)
	if err != nil {
		return nil, err
	}
	err = h.rescriptChat(func(call llmtest.Call) llmtest.Response {
		return llmtest.Response{Text: marksIn(call.Messages), Delay: 20 * time.Millisecond} // so that the turns overlap
	})
	if err != nil {
		return nil, err
	}
	running, err := h.serve(ctx)
	if err != nil {
		return nil, err
	}
	var (
		clients  sync.WaitGroup
		failures [sessions * turns]error
	)
	start := time.Now()
	for i := range sessions {
		clients.Go(func() {
			want := ""
			for turn := range turns {
				mark := fmt.Sprintf("#%d-%d", i, turn)
				want = strings.TrimSpace(want + " " + mark)
				body := fmt.Sprintf(`{"session": "crowd-%d", "message": "What comes next? %s"}`, i, mark)
				text, err := h.fetch(ctx, http.MethodPost, running.url+"/api/v1/chat", body)
				if failures[i*turns+turn] = err; err == nil && !strings.Contains(text, `"answer":"`+want+`"`) {
					failures[i*turns+turn] = fmt.Errorf("want the answer %q, got %.200s", want, text)
				}
			}
		})
	}
	clients.Wait()
	took, failed := time.Since(start), 0.0
	for _, err := range failures {
		if err != nil {
			failed++
		}
	}
	name := fmt.Sprintf("%d sessions at once, %d turns each", sessions, turns)
	return []row{
		newRow("crowd.errors", name+": errors", perTurn, failed/float64(len(failures))).atMost(0),
		newRow("crowd.time", name+": all answered", millis, float64(took.Milliseconds())),
	}, ctx.Err()
}

var closingMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#\d+-\d+$`) })

func marksIn(messages []llm.Message) string {
	var marks []string
	for _, m := range messages {
		if mark := closingMark().FindString(m.Text); m.Role == llm.User && mark != "" {
			marks = append(marks, mark)
		}
	}
	return strings.Join(marks, " ")
}
