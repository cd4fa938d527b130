package main

import (
	"context"
	"fmt"
	"io"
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
	echo, err := llmtest.Start(func(call llmtest.Call) llmtest.Response {
		if call.Format != "" {
			return h.model.script(call)
		}
		return llmtest.Response{Text: marksIn(call.Messages), Delay: 20 * time.Millisecond} // so that the turns overlap
	})
	if err != nil {
		return nil, err
	}
	defer echo.Close()
	h.env = append(h.env, "HONE_BASE_URL="+echo.URL+"/v1")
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

// fetch returns the body of a request that must succeed.
func (h *hone) fetch(ctx context.Context, method, url, body string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header.Set("Authorization", "Bearer "+h.token)
	resp, err := h.client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if resp.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("hone serve answered %s: %.300s", resp.Status, text)
	}
	return string(text), err
}
