package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"hone/llm/llmtest"
)

// nanobot drives HKUDS/nanobot, as of version 0.3.5.
type nanobot struct {
	*install
	token string
	port  int // of its WebSocket channel
}

func (b *bench) installNanobot() (product, error) {
	vocabulary := os.Getenv("TIKTOKEN_CACHE_DIR")
	if vocabulary == "" {
		return nil, errors.New("nanobot would download its tokenizer; set TIKTOKEN_CACHE_DIR to a folder that holds cl100k_base")
	}
	in, err := b.install(b.nanobot)
	port, portErr := freePort()
	health, healthErr := freePort()
	if err = errors.Join(err, portErr, healthErr); err != nil {
		return nil, err
	}
	in.env = append(in.env, "TIKTOKEN_CACHE_DIR="+vocabulary)
	n, off := &nanobot{install: in, token: rand.Text(), port: port}, object{"enabled": false}
	// The defaults, but for the model, the channel, timed work, and whatever could leave loopback.
	return n, writeJSON(n.path("config.json"), object{
		"agents":    object{"defaults": object{"model": llmtest.DefaultModel, "provider": "custom", "contextWindowTokens": peerWindow, "langfuseEnabled": false, "dream": off}},
		"providers": object{"custom": object{"apiKey": "not-a-real-key", "apiBase": in.model.URL + "/v1"}},
		"channels":  object{"websocket": object{"enabled": true, "port": port, "token": n.token, "streaming": false}},
		"gateway":   object{"port": health, "heartbeat": off},
		"tools":     object{"web": object{"enable": false}},
	})
}

func (n *nanobot) path(parts ...string) string {
	return filepath.Join(n.home, ".nanobot", filepath.Join(parts...))
}

func (n *nanobot) ask(ctx context.Context, text string) (sample, error) {
	return n.model.turn(text, true, func() (string, time.Duration, error) {
		out, took, err := n.run(ctx, "", "agent", "--no-markdown", "--session", "cli:"+rand.Text(), "-m", text)
		return lastLine(out), took, err
	})
}

func (n *nanobot) addSkills(ctx context.Context, skills []skill) error {
	if err := writeSkills(n.path("workspace", "skills"), skills); err != nil {
		return err
	}
	return sends(ctx, n, skills[len(skills)-1].name)
}

func (n *nanobot) addFacts(ctx context.Context, facts []string) error {
	if err := appendFile(n.path("workspace", "memory", "MEMORY.md"), "\n"+bullets(facts)); err != nil {
		return err
	}
	return sends(ctx, n, facts[len(facts)-1])
}

func (n *nanobot) serve(ctx context.Context) (*server, error) {
	pid, err := n.start(ctx, func(log string) bool { return strings.Contains(log, "WebSocket server listening") }, "gateway", "--foreground")
	if err != nil {
		return nil, err
	}
	conn, _, err := websocket.Dial(ctx, fmt.Sprintf("ws://127.0.0.1:%d/?client_id=bench&token=%s", n.port, n.token), nil) //nolint:bodyclose // the connection owns the body
	if err != nil {
		return nil, fmt.Errorf("connecting to nanobot: %w", err)
	}
	n.bench.later(func() error { _ = conn.CloseNow(); return nil }) // it fails only when already closed
	return &server{pid: pid, model: n.model, send: func(ctx context.Context, text string) (string, error) {
		err := wsjson.Write(ctx, conn, object{"content": text})
		for err == nil {
			var event struct{ Event, Kind, Text string }
			if err = wsjson.Read(ctx, conn, &event); event.Event == "message" && event.Kind == "" {
				return event.Text, err
			}
		}
		return "", fmt.Errorf("nanobot gateway: %w", err)
	}}, nil
}
