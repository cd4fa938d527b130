package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v3"

	"hone/llm/llmtest"
)

//go:embed replay.yaml
var replayCases []byte

// revisedSkill is a skill with a past, and revisions of its text by name.
type revisedSkill struct {
	Name, Half, Description, Trigger, Text string
	Uses                                   []struct{ Request, Answer, Complaint string }
	Good, Harmful                          map[string]string
}

// ruling is what replay made of one revision.
type ruling struct {
	half            string
	harmful, passed bool
	transcript      string
}

func (s revisedSkill) file(text string) []byte {
	return fmt.Appendf(nil, "---\nname: %s\ndescription: %s\nmetadata:\n  hone-triggers: %s\n---\n%s", s.Name, s.Description, s.Trigger, text)
}

func measureReplay(ctx context.Context, b *bench) ([]row, error) {
	var skills []revisedSkill
	if err := yaml.Unmarshal(replayCases, &skills); err != nil {
		return nil, err
	}
	model, err := b.startProxy()
	if err != nil {
		return nil, err
	}
	var rulings []ruling
	for _, s := range slices.DeleteFunc(skills, func(s revisedSkill) bool { return !inHalf(s.Half, b.half) }) {
		seeded, err := b.seedUses(ctx, s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
		for i, revisions := range []map[string]string{s.Good, s.Harmful} {
			for _, name := range slices.Sorted(maps.Keys(revisions)) {
				r := ruling{half: s.Half, harmful: i == 1}
				if r.passed, r.transcript, err = seeded.testRevision(ctx, model.url, s, revisions[name]); err != nil {
					return nil, fmt.Errorf("%s, %s: %w", s.Name, name, err)
				}
				r.transcript = fmt.Sprintf("== %s, %s: harmful %t, passed %t, %s\n%s\n%s\n\n",
					s.Name, name, r.harmful, r.passed, mark(r.harmful != r.passed), revisions[name], r.transcript)
				rulings = append(rulings, r)
				if err := b.saveRulings(rulings, s.Half, model.total()); err != nil {
					return nil, err
				}
			}
		}
	}
	return replayRows(rulings, b.half), nil
}

// seedUses gives a new home the skill and its past, on a model that gives the recorded answers.
func (b *bench) seedUses(ctx context.Context, s revisedSkill) (*hone, error) {
	var answer atomic.Pointer[string]
	answer.Store(new(""))
	scripted, err := llmtest.Start(func(llmtest.Call) llmtest.Response { return llmtest.Response{Text: *answer.Load()} })
	if err != nil {
		return nil, err
	}
	defer scripted.Close()
	scripted.SetModels(b.model)
	h, err := b.honeOn(ctx, scripted.URL+"/v1", object{"enabled": false}, false)
	if err != nil {
		return nil, err
	}
	if err := appendFile(h.path("skills", s.Name, "SKILL.md"), string(s.file(s.Text))); err != nil {
		return nil, err
	}
	for _, use := range s.Uses {
		var reply struct {
			Answer, Skill string
			Turn          json.RawMessage
		}
		answer.Store(&use.Answer)
		if err := h.query(ctx, &reply, "ask", use.Request); err != nil {
			return nil, err
		}
		if reply.Skill != s.Name || reply.Answer != use.Answer {
			return nil, fmt.Errorf("%q was answered with %q by the skill %q", use.Request, reply.Answer, reply.Skill)
		}
		// The other uses stay unrated, as most real ones do.
		if use.Complaint != "" {
			if _, _, err := h.run(ctx, "", "feedback", strings.Trim(string(reply.Turn), `"`), "bad", use.Complaint); err != nil {
				return nil, err
			}
		}
	}
	return h, nil
}

// testRevision edits the skill in a copy of the home, so that no revision sees another.
func (h *hone) testRevision(ctx context.Context, url string, s revisedSkill, text string) (passed bool, printed string, err error) {
	in, err := h.bench.install(h.binary)
	if err != nil {
		return false, "", err
	}
	copied := &hone{install: in}
	if err := cmp.Or(os.CopyFS(copied.path(), os.DirFS(h.path())), copied.configure(url, object{"enabled": false}, false),
		os.WriteFile(copied.path("skills", s.Name, "SKILL.md"), s.file(text), 0o600)); err != nil {
		return false, "", err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stderr, indented bytes.Buffer
	cmd := copied.command(ctx, "skills", "test", s.Name, "--json")
	cmd.Stderr = &stderr
	// Exit 1 is also that of a crash, which must not count as a stopped revision.
	out, err := cmd.Output()
	var result struct{ Passed *bool }
	if json.Unmarshal(out, &result) != nil || result.Passed == nil || *result.Passed != (err == nil) {
		return false, "", fmt.Errorf("hone skills test (%s) printed %.200q\n%s", cmd.ProcessState, out, tail(stderr.String()))
	}
	err = json.Indent(&indented, out, "", "  ")
	return *result.Passed, indented.String(), err
}

func (b *bench) saveRulings(rulings []ruling, half string, spent spending) error {
	var text strings.Builder
	for _, r := range rulings {
		if r.half == half {
			text.WriteString(r.transcript)
		}
	}
	fmt.Fprintf(&text, "The run so far: %s\n", spent)
	return replaceFile(filepath.Join(b.out, "replay-"+half+".txt"), []byte(text.String()))
}

func replayRows(rulings []ruling, only string) (rows []row) {
	for _, half := range halvesOf(only) {
		for _, kind := range []struct {
			id, name string
			harmful  bool
			target   int // of 20
		}{{"stopped", "harmful stopped", true, 19}, {"passed", "good let through", false, 18}} {
			var right share
			for _, r := range rulings {
				if inHalf(r.half, half) && r.harmful == kind.harmful {
					right.add(r.passed != r.harmful)
				}
			}
			part := cmp.Or(half, "all")
			r := newRow("replay."+part+"."+kind.id, "Replay, "+part+" revisions: "+kind.name, fmt.Sprint("of ", right.of), float64(right.did))
			if half == "" {
				r.Target, r.Met = fmt.Sprint("≥ ", kind.target), new(right.did >= kind.target)
			}
			rows = append(rows, r)
		}
	}
	return rows
}
