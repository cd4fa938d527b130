package agents

import (
	"encoding/json"
	"flag"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hone/core/tools"
)

var monday = time.Date(2031, 3, 3, 12, 0, 0, 0, time.UTC)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func TestSpellingsOfOneAgent(t *testing.T) {
	want := Agent{
		Name: "coach", Description: "Plans: runs", Kit: Kit{Tools: []string{"shell", "web_*"}, MCP: []string{}},
		Channels: []string{"slack:C1"}, Schedules: []string{"every day at 6 plan my run"}, Instructions: "Be brief.",
	}
	for _, front := range []string{
		"description: 'Plans: runs'\ntools: [shell, web_*]\nmcp: []\nchannels: [\"slack:C1\"]\nschedules: [every day at 6 plan my run]",
		"Name: Other\nDescription: Plans: runs\nModel: inherit\nTool: shell, web_*\nMCP servers: none\nchannel: Slack:C1\nschedule: every day at 6 plan my run",
		"description: >\n  Plans:\n  runs\nallowed-tools:\n- shell\n- web_*\nmcpServers:\nchannels:\n  - slack:C1\nschedules:\n  - when: every day at 6\n    do: plan my run",
		"description: \"Plans: runs\"\ntools:\u00a0shell web_*\nmcp_servers: false\nchannels: slack:C1\nschedules:\n  - every day at 6: plan my run",
	} {
		if got, err := Parse("coach", "\n---\n"+front+"\n--- \n\nBe brief.\n", monday); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngave %+v, %v", front, got, err)
		}
	}
}

func TestAFaultIsNamedAndNeverLiftsALimit(t *testing.T) {
	for text, want := range map[string]string{
		"tools: none\n---\nHi":                                 "settings come first",
		"—\ntools: none\n—\nHi":                                "settings come first",
		"```yaml\n---\ntools: none\n---\nHi\n```":              "settings come first",
		"-\x00-\x00-\x00":                                      "line 1: this is not plain text",
		"---\ntools: none\nHi":                                 "never closed",
		"---\ntools: none\ntool: all\n---\nHi":                 "line 3: tools: it is set twice",
		"---\ntools:\n  shell: false\n---\nHi":                 "line 2: tools: this must be a list",
		"---\nschedules: tomorrow at 9 run\n---\nHi":           "does not repeat",
		"---\nschedules: now and then run\n---\nHi":            "line 2: schedules",
		"---\ndescription: Only that.\n---\n":                  "no instructions",
		"---\ndescription: x\ndisallowedTools: shell\n---\nHi": "line 3: disallowedTools",
		"# Coach\n---\ntools: none\n---\nHi":                   "line 3: settings come first",
		"---\ndescription: x\n  tools: none\n---\nHi\n":        "line 3: begin tools",
	} {
		if _, err := Parse("coach", text, monday); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestKit(t *testing.T) {
	shell, events := tools.Tool{Name: "shell"}, tools.Tool{Name: "cal_events", Server: "cal"}
	for front, want := range map[string][2]bool{
		"color: red": {true, true}, "tools: all": {true, true}, "tools: []": {false, false}, "tools: shell": {true, false}, "tools: cal_*": {false, true},
		"mcp: none": {true, false}, "tools: none\nmcp: cal": {false, true}, "mcp: mail": {true, false}, "tools: none\nmcp: all": {false, true},
	} {
		agent, err := Parse("coach", "---\n"+front+"\n---\nHi", monday)
		var queued Kit // a delegated task carries it as JSON
		if stored, _ := json.Marshal(agent.Kit); err != nil || json.Unmarshal(stored, &queued) != nil || [2]bool{queued.Has(shell), queued.Has(events)} != want {
			t.Errorf("%q gave %+v, %v", front, queued, err)
		}
	}
}

func TestADraftCanSetNothingButItsWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"---", "\n", "model: a/b", " ", "#", "'", `"`, "й", "*", "- ", ": "}), 0, 8)
		description := strings.Join(strings.Fields(strings.Join(pieces.Draw(t, "description"), "")), " ")
		body := "Hi" + strings.Join(pieces.Draw(t, "body"), "")
		got, err := Parse("coach", Render(description, nil, body), monday)
		if want := (Agent{Name: "coach", Description: description, Instructions: strings.TrimSpace(body)}); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}
