package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"hone/llm/llmtest"
)

// picoClaw drives the peer, sipeed/picoclaw, as it was at commit cf67dd38.
type picoClaw struct {
	*install
	token string
}

type object = map[string]any

func (b *bench) installPicoClaw(ctx context.Context) (*picoClaw, error) {
	in, err := b.install(b.picoclaw)
	if err != nil {
		return nil, err
	}
	p := &picoClaw{install: in, token: rand.Text()}
	if err := writeJSON(p.path("config.json"), p.config()); err != nil {
		return nil, err
	}
	// Its first-run command keeps these settings, and adds the workspace that it ships.
	_, _, err = p.run(ctx, "", "onboard")
	return p, err
}

// config is the defaults, but for the model, the channel, and whatever could leave loopback.
func (p *picoClaw) config() object {
	const name = llmtest.DefaultModel
	off, local := object{"enabled": false}, object{"enabled": true, "base_url": p.model.URL}
	return object{
		"version":      3,
		"agents":       object{"defaults": object{"model_name": name}},
		"model_list":   []object{{"model_name": name, "provider": "openai", "model": name, "api_base": p.model.URL + "/v1", "api_keys": []string{"not-a-real-key"}}},
		"channel_list": object{"pico": object{"enabled": true, "type": "pico", "settings": object{"token": p.token}}},
		"gateway":      object{"host": "127.0.0.1"},
		"heartbeat":    off,
		"tools":        object{"web": off, "web_fetch": off, "skills": object{"registries": object{"clawhub": local, "github": local}}},
	}
}

func (p *picoClaw) path(parts ...string) string {
	return filepath.Join(p.home, ".picoclaw", filepath.Join(parts...))
}

func (p *picoClaw) ask(ctx context.Context, text string) (sample, error) {
	// A key of any other form is ignored, and every run would then share one session.
	session := "agent:main:" + strings.ToLower(rand.Text())
	return p.model.turn(text, true, func() (string, time.Duration, error) {
		out, took, err := p.run(ctx, "", "agent", "--session", session, "-m", text)
		// The answer is the last line, after a banner and a logo.
		_, answer, _ := strings.Cut(lastLine(out), " ")
		return answer, took, err
	})
}

func (p *picoClaw) addSkills(ctx context.Context, skills []skill) error {
	if err := writeSkills(p.path("workspace", "skills"), skills); err != nil {
		return err
	}
	return sends(ctx, p, skills[len(skills)-1].name)
}

func (p *picoClaw) addFacts(ctx context.Context, facts []string) error {
	if err := appendFile(p.path("workspace", "memory", "MEMORY.md"), bullets(facts)); err != nil {
		return err
	}
	return sends(ctx, p, facts[len(facts)-1])
}

func (p *picoClaw) serve(ctx context.Context) (*server, error) {
	pid, address, err := p.gateway(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := p.connect(ctx, address, "bench")
	if err != nil {
		return nil, err
	}
	p.bench.later(func() error { _ = conn.CloseNow(); return nil }) // it fails only when already closed
	return &server{pid: pid, model: p.model, send: func(ctx context.Context, text string) (string, error) {
		return picoChat(ctx, conn, text)
	}}, nil
}

func (p *picoClaw) gateway(ctx context.Context) (pid int, address string, err error) {
	port, err := freePort()
	if err != nil {
		return 0, "", err
	}
	address, p.env = fmt.Sprint("127.0.0.1:", port), append(p.env, fmt.Sprint("PICOCLAW_GATEWAY_PORT=", port))
	pid, err = p.start(ctx, func(log string) bool { return strings.Contains(log, "Gateway started on "+address) }, "gateway")
	return pid, address, err
}

func (p *picoClaw) connect(ctx context.Context, address, session string) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, "ws://"+address+"/pico/ws?session_id="+session, //nolint:bodyclose // the connection owns the body
		&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + p.token}}})
	if err != nil {
		return nil, fmt.Errorf("connecting to picoclaw: %w", err)
	}
	return conn, nil
}

// picoChat sends a message, and reads past the typing notices to the answer.
func picoChat(ctx context.Context, conn *websocket.Conn, text string) (string, error) {
	err := wsjson.Write(ctx, conn, object{"type": "message.send", "id": rand.Text(), "payload": object{"content": text}})
	for err == nil {
		var event struct {
			Type    string
			Payload struct {
				Content, Message string
				Placeholder      bool
			}
		}
		switch err = wsjson.Read(ctx, conn, &event); {
		case event.Type == "error":
			err = errors.New(event.Payload.Message)
		case err == nil && event.Payload.Content != "" && !event.Payload.Placeholder:
			return event.Payload.Content, nil
		}
	}
	return "", fmt.Errorf("picoclaw gateway: %w", err)
}
