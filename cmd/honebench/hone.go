package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"hone/llm/llmtest"
)

// hone drives Hone through its public interface, with its default settings.
type hone struct {
	*install
	token  string
	client *http.Client
	// newSessions makes each message to the server begin a session.
	newSessions bool
}

func (b *bench) installHone(ctx context.Context) (*hone, error) {
	in, err := b.install(b.hone)
	if err != nil {
		return nil, err
	}
	h := &hone{install: in, token: rand.Text()}
	h.env = append(h.env, "HONE_MODEL=openai/"+llmtest.DefaultModel, "HONE_BASE_URL="+h.model.URL+"/v1", "HONE_WEB_TOKEN="+h.token)
	_, err = h.countSkills(ctx) // the first command lays out the starter files
	return h, err
}

// rescript gives Hone a model with another script, until the group ends.
func (h *hone) rescript(script func(llmtest.Call) llmtest.Response) error {
	model, err := llmtest.Start(script)
	if err != nil {
		return err
	}
	h.bench.later(func() error { model.Close(); return nil })
	h.env = append(h.env, "HONE_BASE_URL="+model.URL+"/v1")
	return nil
}

// rescriptChat is rescript for the replies in a chat alone.
func (h *hone) rescriptChat(script func(llmtest.Call) llmtest.Response) error {
	return h.rescript(func(call llmtest.Call) llmtest.Response {
		if call.Format != "" {
			return h.model.script(call)
		}
		return script(call)
	})
}

func (h *hone) path(parts ...string) string {
	return filepath.Join(h.home, ".hone", filepath.Join(parts...))
}

// query runs a command with --json, and decodes what it prints.
func (h *hone) query(ctx context.Context, result any, args ...string) error {
	out, _, err := h.run(ctx, "", append(args, "--json")...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(out), result); err != nil {
		return fmt.Errorf("hone %q printed %.200q: %w", args, out, err)
	}
	return nil
}

func (h *hone) ask(ctx context.Context, text string) (sample, error) {
	return h.model.turn(text, true, h.printed(ctx, "", "ask", text))
}

func (h *hone) askIn(ctx context.Context, session, text string) (sample, error) {
	return h.model.turn(text, false, h.printed(ctx, "", "ask", "--session", session, text))
}

// converse opens the REPL, sends one message and leaves.
func (h *hone) converse(ctx context.Context, text string) (sample, error) {
	return h.model.turn(text, true, h.printed(ctx, text+"\n"))
}

// printed is the exchange of a command that prints only the answer.
func (h *hone) printed(ctx context.Context, input string, args ...string) exchange {
	return func() (string, time.Duration, error) {
		out, took, err := h.run(ctx, input, args...)
		return strings.TrimSpace(out), took, err
	}
}

func (h *hone) countSkills(ctx context.Context) (int, error) {
	var listed []json.RawMessage
	err := h.query(ctx, &listed, "skills", "list")
	return len(listed), err
}

func (h *hone) addSkills(ctx context.Context, skills []skill) error {
	before, err := h.countSkills(ctx)
	if err != nil {
		return err
	}
	if err := writeSkills(h.path("skills"), skills); err != nil {
		return err
	}
	after, err := h.countSkills(ctx)
	if err == nil && after-before != len(skills) {
		err = fmt.Errorf("hone lists %d of the %d skills", after-before, len(skills))
	}
	return err
}

// addFacts shares the facts among the memory files. A small request proves nothing
// if they were dropped, so a search must then find the last of each file.
func (h *hone) addFacts(ctx context.Context, facts []string) error {
	files := []string{"user_profile.md", "preferences.md", "entities.md"}
	for i, file := range files {
		share := facts[i*len(facts)/len(files) : (i+1)*len(facts)/len(files)]
		if err := appendFile(h.path("memory", file), bullets(share)); err != nil {
			return err
		}
		if err := h.recalls(ctx, share[len(share)-1]); err != nil {
			return err
		}
	}
	return nil
}

func (h *hone) recalls(ctx context.Context, text string) error {
	type result struct{ Text string }
	var found struct{ Results []result }
	err := h.query(ctx, &found, "memory", "search", text)
	if err == nil && !slices.ContainsFunc(found.Results, func(r result) bool { return strings.Contains(r.Text, text) }) {
		err = fmt.Errorf("hone memory search does not find %q", text)
	}
	return err
}

func (h *hone) addMessages(ctx context.Context, messages []message) error {
	var lines strings.Builder
	encoder := json.NewEncoder(&lines)
	for _, m := range messages {
		if err := encoder.Encode(m); err != nil {
			return err
		}
	}
	file := filepath.Join(h.home, "chat.jsonl")
	if err := appendFile(file, lines.String()); err != nil {
		return err
	}
	var counts struct{ Imported int }
	err := h.query(ctx, &counts, "import", "chat", file)
	if err == nil && counts.Imported != len(messages) {
		err = fmt.Errorf("hone imported %d of the %d messages", counts.Imported, len(messages))
	}
	return err
}

func (h *hone) serve(ctx context.Context) (*server, error) {
	var url string
	listening := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)\D`)
	pid, err := h.start(ctx, func(log string) bool {
		if match := listening.FindStringSubmatch(log); match != nil {
			url = match[1]
		}
		return url != ""
	}, "serve", "--listen", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	h.client = &http.Client{Transport: &http.Transport{}} // one connection, kept open as the peer's is
	h.bench.later(func() error { h.client.CloseIdleConnections(); return nil })
	return &server{pid: pid, url: url, model: h.model, send: func(ctx context.Context, text string) (string, error) {
		return h.post(ctx, url+"/api/v1/chat", text)
	}}, nil
}

func (h *hone) post(ctx context.Context, url, text string) (string, error) {
	message := map[string]string{"message": text}
	if !h.newSessions {
		message["session"] = "bench"
	}
	body, err := json.Marshal(message)
	if err != nil {
		return "", err
	}
	answer, err := h.fetch(ctx, http.MethodPost, url, string(body))
	if err != nil {
		return "", err
	}
	var reply struct{ Answer string }
	err = json.Unmarshal([]byte(answer), &reply)
	return reply.Answer, err
}
