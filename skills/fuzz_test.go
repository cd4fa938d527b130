package skills

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"hone/data"
)

// FuzzParse holds that a refusal names a line of the file, and that what is read survives being written.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"---\nname: a\ndescription: Does a.\nmetadata:\n  hone-version: \"3\"\n  hone-triggers: |\n    do a\n    a again\n---\nBody\n",
		"\n---\ndescription: Use when: travelling\nargument-hint: [from] [to]\ntriggers:\n  - 'one --- two'\n  - 2\n---\n\n---\nBody",
		"---\nx: &a {b: [*a, !!binary AA==]}\ndescription: >\n  folded\n  text\nlicense: *a\nmetadata: ~\n---\n  Body",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		text, err := data.Text(strings.NewReader(file), MaxSize)
		if err != nil {
			return
		}
		skill, err := Parse(text)
		if err != nil {
			if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Line < 1 || syntax.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("%v", err)
			}
			return
		}
		skill.Name, skill.Version = "a", 2
		written, err := skill.Render()
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse(written)
		if err != nil || again.Description != skill.Description || again.Body != skill.Body || again.Version != 2 || !slices.Equal(again.Triggers, skill.Triggers) {
			t.Fatalf("%#v came back as %#v, %v, from\n%s", skill, again, err, written)
		}
	})
}
