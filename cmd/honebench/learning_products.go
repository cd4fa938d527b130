package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// pupil is a product that the scripted user talks to.
type pupil interface {
	// say returns the answer, and the skill behind it if the product names one.
	say(ctx context.Context, session, text string) (answer, skill string, err error)
	// learn ends a round, and returns an account of what was learned for the transcript.
	learn(ctx context.Context) (string, error)
}

// honeOn installs Hone on the chat model at url. learning is that section of its settings.
func (b *bench) honeOn(ctx context.Context, url string, learning object, embed bool) (*hone, error) {
	in, err := b.install(b.hone)
	if err != nil {
		return nil, err
	}
	h := &hone{install: in}
	if _, err := h.countSkills(ctx); err != nil { // the first command lays out the starter files
		return nil, err
	}
	return h, h.configure(url, learning, embed)
}

func (h *hone) configure(url string, learning object, embed bool) error {
	b := h.bench
	providers := object{"bench": object{"base_url": url, "native_tools": b.modelTools, "context_window": b.modelWindow}}
	config := object{"model": "bench/" + b.model, "providers": providers, "learning": learning}
	if embed {
		config["embed_model"], providers["vectors"] = "vectors/"+b.embed, object{"base_url": b.embedURL}
	}
	text, err := json.Marshal(config) // JSON is YAML
	if err != nil {
		return err
	}
	return os.WriteFile(h.path("config.yaml"), text, 0o600)
}

func (h *hone) say(ctx context.Context, session, text string) (answer, skill string, err error) {
	var reply struct{ Answer, Skill string }
	err = h.query(ctx, &reply, "ask", "--session", session, text)
	return reply.Answer, reply.Skill, err
}

// reflect returns an account of what was learned. A small model often fails a draft or a
// reflection, which is a result: it goes into the account, and the run goes on.
func (h *hone) reflect(ctx context.Context) string {
	account, _, err := h.run(ctx, "", "reflect")
	if err != nil {
		return "FAILED: " + err.Error()
	}
	return account
}

// learn approves every proposal.
func (h *hone) learn(ctx context.Context) (string, error) {
	var account strings.Builder
	account.WriteString(h.reflect(ctx))
	var proposals []struct {
		ID                json.RawMessage
		Kind, Skill, Diff string
	}
	if err := h.query(ctx, &proposals, "proposals", "list"); err != nil {
		return "", err
	}
	for _, p := range proposals {
		fmt.Fprintf(&account, "\nApproving %s %s:\n%s\n", p.Kind, p.Skill, p.Diff)
		if _, _, err := h.run(ctx, "", "proposals", "approve", strings.Trim(string(p.ID), `"`)); err != nil {
			account.WriteString("FAILED: " + err.Error())
		}
	}
	return account.String(), ctx.Err()
}

// unapproving is Hone with an owner who approves no skill, so that only its memory learns.
type unapproving struct{ *hone }

func (u unapproving) learn(ctx context.Context) (string, error) { return u.reflect(ctx), ctx.Err() }

// evolvingPeer is PicoClaw with evolution applied. It runs as a gateway, because its one-shot
// command cancels evolution on exit. By default it evolves after every turn, at several calls
// each. Here it records turns all through a round, and evolves once at the end, as Hone does.
type evolvingPeer struct {
	*picoClaw
	modelURL string
	address  string // of the gateway, while one runs
}

func (b *bench) evolvingPeerOn(ctx context.Context, url string) (*evolvingPeer, error) {
	p, err := b.installPicoClaw(ctx)
	if err != nil {
		return nil, err
	}
	p.bench = &bench{options: b.options, dir: b.dir} // its own clean-ups, so that it can be restarted
	p.env = append(p.env, "TZ=UTC")
	peer := &evolvingPeer{picoClaw: p, modelURL: url}
	b.later(peer.halt)
	return peer, nil
}

func (p *evolvingPeer) halt() error {
	p.address = ""
	return p.bench.unwind(0)
}

func (p *evolvingPeer) restart(ctx context.Context, trigger string, times ...string) error {
	config, name := p.config(), p.bench.model
	config["agents"] = object{"defaults": object{"model_name": name, "workspace": p.path("workspace")}}
	config["model_list"] = []object{{"model_name": name, "provider": "openai", "model": name, "api_base": p.modelURL,
		"api_keys": []string{"not-a-real-key"}, "request_timeout": int(patience.Seconds())}}
	config["gateway"] = object{"host": "127.0.0.1", "log_level": "debug"} // the end of a run that drafts nothing is logged only there
	config["evolution"] = object{"enabled": true, "mode": "apply", "cold_path_trigger": trigger, "cold_path_times": times}
	text, err := json.Marshal(config)
	if err = errors.Join(err, p.halt()); err != nil {
		return err
	}
	if err := os.WriteFile(p.path("config.json"), text, 0o600); err != nil {
		return err
	}
	_, p.address, err = p.gateway(ctx)
	return err
}

func (p *evolvingPeer) say(ctx context.Context, session, text string) (answer, skill string, err error) {
	if p.address == "" {
		if err := p.restart(ctx, "manual"); err != nil {
			return "", "", err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := p.connect(ctx, p.address, session)
	if err != nil {
		return "", "", err
	}
	defer conn.CloseNow() //nolint:errcheck // it fails only when already closed
	answer, err = picoChat(ctx, conn, text)
	return answer, "", err
}

// learn schedules evolution for the next minute, and waits for the log to say that it ended. The
// only other trigger is a turn, and the peer would make a skill of a turn sent for the purpose.
func (p *evolvingPeer) learn(ctx context.Context) (string, error) {
	file := p.path("logs", "gateway.log")
	before, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	const timeToRestart = 10 * time.Second
	due := time.Now().UTC().Add(timeToRestart + time.Minute).Format("15:04")
	// The last turn is recorded after its answer.
	if err := cmp.Or(sleep(ctx, time.Second), p.restart(ctx, "scheduled", due)); err != nil {
		return "", err
	}
	for deadline := time.Now().Add(2 * patience); time.Now().Before(deadline); {
		log, err := os.ReadFile(file)
		if err = errors.Join(err, sleep(ctx, 200*time.Millisecond)); err != nil {
			return "", err
		}
		if account, ended := evolutionIn(string(log[len(before):])); ended {
			return account, p.halt()
		}
	}
	return "", errors.New("picoclaw's evolution did not end")
}

func evolutionIn(log string) (account string, ended bool) {
	for line := range strings.Lines(log) {
		failed := strings.Contains(line, "Cold path run failed")
		if failed || strings.Contains(line, `"component":"evolution"`) {
			account += line
			ended = ended || failed || strings.Contains(line, "Finished cold path run")
		}
	}
	return account, ended
}
