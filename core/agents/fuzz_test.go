package agents

import (
	"errors"
	"strings"
	"testing"
	"time"

	"hone/data"
	"hone/skills"
)

// FuzzParse holds that a refusal names a line of the file, and that a new file reads as it was meant.
func FuzzParse(f *testing.F) {
	f.Add("---\ndescription: Finds: things\ntools: [read_file, web_*]\nmcp: []\nchannels: telegram\nschedules:\n  - every day at 8 check the news\n---\nBe brief.\n")
	f.Add("Just instructions.\ntools: none")
	f.Add("---\nx: &a [*a]\ntools: *a\n model: b\n---\nc")
	now := time.Date(2031, 3, 5, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, file string) {
		text, err := data.Text(strings.NewReader(file), MaxSize)
		if err != nil {
			return
		}
		agent, err := Parse("a", text, now)
		if err != nil {
			if syntax, ok := errors.AsType[*skills.SyntaxError](err); !ok || syntax.Line < 1 || syntax.Line > strings.Count(text, "\n")+1 {
				t.Fatal(err)
			}
			return
		}
		again, err := Parse("a", Render(agent.Description, agent.Schedules, agent.Instructions), now)
		if err != nil || again.Instructions != agent.Instructions || again.Description != agent.Description || len(again.Schedules) != len(agent.Schedules) {
			t.Fatalf("%#v came back as %#v, %v", agent, again, err)
		}
	})
}
