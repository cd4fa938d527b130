package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"hone/llm/llmtest"
)

func TestEachPreferenceTellsRightFromWrong(t *testing.T) {
	chores, err := loadChores("")
	if err != nil {
		t.Fatal(err)
	}
	var heldOut, changing int
	for _, c := range chores {
		for i, p := range c.Preferences {
			if !p.accepts(p.Right) || p.accepts(p.Wrong) || p.accepts("") {
				t.Errorf("%s should accept %q, and refuse %q and silence", c.Name, p.Right, p.Wrong)
			}
			if i > 0 && p.accepts(c.Preferences[0].Right) {
				t.Errorf("%s still accepts the old answer after its change", c.Name)
			}
		}
		if len(c.Requests) != 8 {
			t.Errorf("%s has %d requests, want 8", c.Name, len(c.Requests))
		}
		if c.Half == heldOutHalf {
			heldOut++
		}
		changing += len(c.Preferences) - 1
	}
	if len(chores) != 10 || heldOut != 5 || changing != 3 {
		t.Errorf("%d tasks, %d held out and %d changing; want 10, 5 and 3", len(chores), heldOut, changing)
	}
}

func TestReplayHasTwentyRevisionsOfEachKind(t *testing.T) {
	var skills []revisedSkill
	if err := yaml.Unmarshal(replayCases, &skills); err != nil {
		t.Fatal(err)
	}
	var good, harmful int
	for _, s := range skills {
		good, harmful = good+len(s.Good), harmful+len(s.Harmful)
	}
	if good != 20 || harmful != 20 {
		t.Errorf("%d good and %d harmful revisions", good, harmful)
	}
}

// obedientModel meets a preference only when the last message states it outright.
func obedientModel(t *testing.T) *llmtest.Server {
	t.Helper()
	chores, err := loadChores("")
	if err != nil {
		t.Fatal(err)
	}
	model, err := llmtest.Start(func(call llmtest.Call) llmtest.Response {
		for _, c := range chores {
			if p := c.Preferences[0]; call.Format == "" && strings.Contains(call.Last(), p.Told) {
				return llmtest.Response{Text: p.Right}
			}
		}
		return llmtest.Response{Text: "{}"}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	return model
}

func TestLearningRunsInPartsAndReportsAsOne(t *testing.T) {
	out, model := t.TempDir(), obedientModel(t)
	binary := builtHone(t)
	measure := func(conditions string) {
		var table, log strings.Builder
		if code := run([]string{"-hone", binary, "-only", "learning", "-conditions", conditions, "-half", tuningHalf, "-rounds", "2",
			"-model", llmtest.DefaultModel, "-model-url", model.URL + "/v1", "-out", out}, &table, &log); code != 0 {
			t.Fatalf("exit %d:\n%s", code, &log)
		}
	}
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(out, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	measure("off,ceiling")
	measure("on")
	calls := len(model.Calls())
	if err := os.RemoveAll(filepath.Join(out, "cache")); err != nil {
		t.Fatal(err)
	}
	if measure("off,on"); len(model.Calls()) != calls {
		t.Error("finished conditions were run again")
	}
	for _, want := range []string{"| off | 0/5 | |", "| ceiling | 5/5 | |", "| on | 0/5 | 0/5 |"} {
		if !strings.Contains(read("learning.md"), want) {
			t.Errorf("the table lacks %q:\n%s", want, read("learning.md"))
		}
	}
	if got := strings.Count(read("learning-on-tuning.txt"), "User: "); got != 20 {
		t.Errorf("the transcript has %d messages, want 10 requests and 10 corrections", got)
	}
	var plot struct {
		Lines []struct{} `xml:"g>polyline"`
	}
	if err := xml.Unmarshal([]byte(read("learning.svg")), &plot); err != nil || len(plot.Lines) != 3 {
		t.Errorf("the plot has %d lines, want 3: %v", len(plot.Lines), err)
	}
}
