package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

//go:embed interfaces.txt
var story string

// call is a line of the story.
type call struct {
	text          string
	untimed, once bool
	keep          string
	pattern       *regexp.Regexp
}

func readStory() (calls []call, untimed []string) {
	for line := range strings.Lines(story) {
		if names, are := strings.CutPrefix(strings.TrimSpace(line), "untimed "); are {
			untimed = append(untimed, strings.Split(names, ", ")...)
			continue
		}
		var c call
		line, c.untimed = strings.CutPrefix(strings.TrimSpace(line), "- ")
		line, c.once = strings.CutPrefix(line, "once ")
		line, capture, captures := strings.Cut(line, " => ")
		if name, pattern, _ := strings.Cut(capture, " "); captures {
			c.keep, c.pattern = name, regexp.MustCompile(pattern)
		}
		if c.text = line; line != "" && line[0] != '#' {
			calls = append(calls, c)
		}
	}
	return calls, untimed
}

// narrator tells the story to one installation, whose server is running.
type narrator struct {
	*hone
	url   string
	vars  map[string]string
	names []string // of the calls, in order
	times map[string][]time.Duration
}

// measureInterfaces times every command, route and page, on a new installation and on one with years of data.
func measureInterfaces(ctx context.Context, b *bench) (rows []row, err error) {
	empty, full, err := b.emptyAndFull(ctx)
	if err != nil {
		return nil, err
	}
	// Imported messages are no turns, so the full one also gets some to count.
	few, err := empty.narrator(ctx, 1)
	many, fullErr := full.narrator(ctx, min(b.scaled(1_000), 1_000))
	if err = errors.Join(err, fullErr); err != nil {
		return nil, err
	}
	calls, untimed := readStory()
	rounds := 1 + (b.runs+5)/6 // the first warms up, and most calls come twice in each
	for round := range rounds {
		for _, t := range []*narrator{few, many} {
			if err := errors.Join(t.tell(ctx, calls, round, rounds, false), t.tell(ctx, calls, round, rounds, true)); err != nil {
				return nil, err
			}
		}
	}
	for _, name := range few.names {
		rows = append(rows,
			newRow("interfaces.empty."+name, name+", empty", millis, medianMillis(few.times[name])),
			newRow("interfaces.full."+name, name+", full", millis, medianMillis(many.times[name])))
	}
	missing, err := few.missing(ctx, untimed)
	return append(rows, newRow("interfaces.missing", "Not in the story: "+cmp.Or(strings.Join(missing, ", "), "none"), counted, float64(len(missing))).atMost(0)), err
}

func (h *hone) narrator(ctx context.Context, turns int) (*narrator, error) {
	dir := filepath.Join(h.home, "things")
	h.env = append(h.env, `EDITOR=echo "One more line." >>`)
	err := cmp.Or(appendFile(h.path("config.yaml"), "timezone: UTC\n"), appendFile(filepath.Join(dir, "chat.jsonl"), `{"id": "one", "session": "old", "time": "2020-01-01T00:00:00Z", "role": "user", "text": "Hello."}`))
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	h.bench.later(func() error { hook.Close(); return nil })
	running, serveErr := h.serve(ctx)
	if err = errors.Join(err, serveErr); err != nil {
		return nil, err
	}
	for turn := range turns {
		if _, err := running.send(ctx, requests()[turn%len(requests())]); err != nil {
			return nil, err
		}
	}
	_, err = h.fetch(ctx, http.MethodPost, running.url+"/api/v1/reflections", "")
	return &narrator{hone: h, url: running.url, vars: map[string]string{"DIR": dir, "HOOK": hook.URL}, times: map[string][]time.Duration{}}, err
}

// tell goes on after a failure, so that all are named.
func (t *narrator) tell(ctx context.Context, calls []call, round, rounds int, inChat bool) (failures error) {
	t.vars["N"] = fmt.Sprint(round, "s")
	if inChat {
		t.vars["N"] = fmt.Sprint(round, "c")
	}
	t.vars["REQUEST"] = strings.ReplaceAll(requests()[len(t.times["hone version"])%len(requests())], `"`, "'") // it stands inside JSON
	failures = appendFile(t.expand("$DIR/added$N/SKILL.md"), t.expand("---\nname: added$N\ndescription: Weighs crate $N.\n---\nBe brief.\n"))
	for _, c := range calls {
		if c.once && round < rounds-1 {
			continue
		}
		name, reply, took, err := t.make(ctx, c.text, inChat)
		if err == nil && c.pattern != nil {
			if matches := c.pattern.FindAllStringSubmatch(reply, -1); matches == nil {
				err = fmt.Errorf("%s is not in %.300s", c.pattern, reply)
			} else {
				t.vars[c.keep] = matches[len(matches)-1][1]
			}
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, err))
		} else if round > 0 && !c.untimed {
			if t.times[name] = append(t.times[name], took); len(t.times[name]) == 1 {
				t.names = append(t.names, name)
			}
		}
	}
	return failures
}

func (t *narrator) expand(text string) string {
	return os.Expand(text, func(name string) string { return t.vars[name] })
}

// make makes one call, and names it as the story does.
func (t *narrator) make(ctx context.Context, text string, inChat bool) (name, reply string, took time.Duration, err error) {
	first, rest, _ := strings.Cut(text, " ")
	start := time.Now()
	switch {
	case first == strings.ToUpper(first):
		path, body, _ := strings.Cut(rest, " ")
		reply, err = t.fetch(ctx, first, t.address(t.expand(path)), t.expand(body))
		return first + " " + path, reply, time.Since(start), err
	case first != "hone" && (inChat || text[0] == '/'):
		name = "/" + strings.TrimPrefix(text, "/")
		body, _ := json.Marshal(map[string]string{"line": t.expand(name), "session": t.expand("s$N")}) // strings always marshal
		reply, err = t.fetch(ctx, http.MethodPost, t.url+"/ui/chat/command", string(body))
		if _, problem, failed := strings.Cut(reply, `class="note bad">`); failed {
			err = fmt.Errorf("%.200s", problem)
		}
		return name, reply, time.Since(start), err
	}
	text = strings.TrimPrefix(text, "hone ")
	args := strings.Fields(text)
	for i := range args {
		args[i] = t.expand(strings.Trim(args[i], `"`))
	}
	if reply, took, err = t.run(ctx, "", args...); err != nil && strings.HasSuffix(strings.TrimSpace(err.Error()), "add --yes to go ahead") {
		took, err = time.Since(start), nil // it is a preview
	}
	return "hone " + text, reply, took, err
}

func (t *narrator) address(path string) string {
	if strings.HasPrefix(path, "//") || strings.HasPrefix(path, "/ui") {
		return t.url + "/" + strings.TrimLeft(path, "/")
	}
	return t.url + "/api/v1" + path
}

// missing names the routes and commands that the story neither times nor sets aside.
func (t *narrator) missing(ctx context.Context, untimed []string) ([]string, error) {
	all, err := t.commands(ctx)
	var api struct{ Paths map[string]map[string]any }
	text, fetchErr := t.fetch(ctx, http.MethodGet, t.address("/openapi.json"), "")
	err = errors.Join(err, fetchErr, json.Unmarshal([]byte(text), &api))
	for path, methods := range api.Paths {
		for method := range methods {
			all = append(all, strings.ToUpper(method)+" "+strings.TrimPrefix("/"+path, "//api/v1"))
		}
	}
	slices.Sort(all)
	return slices.DeleteFunc(all, func(name string) bool {
		pattern := regexp.MustCompile(`^(hone )?` + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(name, `[^/]+`) + `($|[ ?])`)
		return slices.ContainsFunc(t.names, pattern.MatchString) || slices.ContainsFunc(untimed, func(u string) bool { return strings.HasPrefix(name+" ", u+" ") })
	}), err
}

// commands lists the shell's commands below the given one, from its help.
func (t *narrator) commands(ctx context.Context, parent ...string) (names []string, err error) {
	help, _, err := t.run(ctx, "", append(slices.Clone(parent), "--help")...)
	_, list, _ := strings.Cut(help, "Available Commands:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	for line := range strings.Lines(list) {
		below, belowErr := t.commands(ctx, append(slices.Clone(parent), strings.Fields(line)[0])...)
		names, err = append(names, below...), errors.Join(err, belowErr)
	}
	if list == "" {
		names = []string{strings.Join(parent, " ")}
	}
	return names, err
}
