package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"hone/llm/llmtest"
)

// hermes drives Hermes Agent, as of version 0.19.0. Its server needs the aiohttp package.
type hermes struct{ *install }

func (b *bench) installHermes() (product, error) {
	in, err := b.install(b.hermes)
	if err != nil {
		return nil, err
	}
	in.quit = os.Interrupt // it takes SIGTERM for a failure
	h, off := &hermes{in}, object{"enabled": false}
	// The defaults, but for the model and whatever could leave loopback. JSON is YAML too.
	return h, errors.Join(
		writeJSON(h.path("config.yaml"), object{
			"model":         object{"provider": "custom", "default": llmtest.DefaultModel, "base_url": in.model.URL + "/v1", "api_key": "not-a-real-key", "context_length": peerWindow},
			"model_catalog": off,
			"security":      object{"tirith_enabled": false, "allow_lazy_installs": false},
			"agent":         object{"disabled_toolsets": []string{"web", "browser"}},
		}),
		// While this is under an hour old, it fetches no list of models.
		writeJSON(h.path("models_dev_cache.json"), object{"none": object{}}))
}

func (h *hermes) path(parts ...string) string {
	return filepath.Join(h.home, ".hermes", filepath.Join(parts...))
}

func (h *hermes) ask(ctx context.Context, text string) (sample, error) {
	return h.model.turn(text, true, func() (string, time.Duration, error) {
		out, took, err := h.run(ctx, "", "-z", text)
		return lastLine(out), took, err
	})
}

func (h *hermes) addSkills(ctx context.Context, skills []skill) error {
	if err := writeSkills(h.path("skills"), skills); err != nil {
		return err
	}
	return sends(ctx, h, skills[len(skills)-1].name)
}

// addFacts goes far past the 2,200 characters to which Hermes Agent's own tool holds this file.
func (h *hermes) addFacts(ctx context.Context, facts []string) error {
	if err := appendFile(h.path("memories", "MEMORY.md"), strings.Join(facts, "\n§\n")); err != nil {
		return err
	}
	return sends(ctx, h, facts[len(facts)-1])
}

func (h *hermes) serve(ctx context.Context) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	key, address := rand.Text(), net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	h.env = append(h.env, "API_SERVER_ENABLED=true", "API_SERVER_HOST=127.0.0.1", "API_SERVER_PORT="+strconv.Itoa(port), "API_SERVER_KEY="+key)
	pid, err := h.start(ctx, func(log string) bool { return strings.Contains(log, "API server listening") }, "gateway", "run", "-v")
	return &server{pid: pid, model: h.model, send: func(ctx context.Context, text string) (string, error) {
		body, _ := json.Marshal(object{"messages": []object{{"role": "user", "content": text}}}) // strings always have a JSON form
		response, err := postJSON(ctx, "http://"+address+"/v1/chat/completions", body, "Authorization", "Bearer "+key, "X-Hermes-Session-Id", "bench")
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		var reply struct {
			Choices []struct{ Message struct{ Content string } }
		}
		if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || len(reply.Choices) == 0 {
			return "", errors.Join(fmt.Errorf("hermes gateway: %s, with no answer", response.Status), err)
		}
		return reply.Choices[0].Message.Content, nil
	}}, err
}
