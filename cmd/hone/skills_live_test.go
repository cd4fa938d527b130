//go:build live

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// pythonWith returns a Python that has a package, whose module is named like it.
func pythonWith(t *testing.T, name string) string {
	venv := liveCache(t, name)
	python := filepath.Join(venv, "bin", "python")
	if exec.Command(python, "-c", "import "+strings.ReplaceAll(name, "-", "_")).Run() == nil {
		return python
	}
	for _, args := range [][]string{{"python3", "-m", "venv", venv}, {python, "-m", "pip", "install", name}} {
		if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("cannot install %s, which needs Python 3.11 or later: %v\n%s", name, err, out)
		}
	}
	return python
}

// rejected gives the validator's line for each skill that it rejects.
func rejected(t *testing.T, python string, h *hone) []string {
	const script = `import pathlib, sys, skills_ref
for file in pathlib.Path(sys.argv[1]).glob("*/SKILL.md"):
    if problems := skills_ref.validate(file.parent):
        print(file.parent.name, problems)`
	out, err := exec.Command(python, "-X", "utf8", "-c", script, filepath.Join(h.home, "skills")).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

func (h *hone) pipe(text string, args ...string) {
	h.t.Helper()
	cmd := h.command(args...)
	cmd.Stdin = strings.NewReader(text)
	if out, err := cmd.CombinedOutput(); err != nil {
		h.t.Fatalf("%v: %v\n%s", args, err, out)
	}
}

func TestLiveOwnSkillsPassTheReferenceValidator(t *testing.T) {
	python, h := pythonWith(t, "skills-ref"), scriptedHone(t)
	valid := func(after string) {
		t.Helper()
		if problems := rejected(t, python, h); len(problems) > 0 {
			t.Fatalf("after %s: %s", after, strings.Join(problems, "\n"))
		}
	}
	for _, name := range []string{"standup", "café", "отчёт", "週報", "2027", "null"} {
		h.pipe("---\ndescription: Use when: it's 🌧 --- or \"worse\"\ntriggers: [a --- b, '# c']\n---\nText\n", "skills", "new", name)
	}
	valid("the starters and new skills")
	h.run("skills", "new", "gratitude", "write thank-you notes")
	h.run("proposals", "approve", "1")
	valid("a draft")
	h.run("skills", "improve", "gratitude", "you did not sign it as Ada")
	h.run("proposals", "approve", "2")
	valid("a revision")
	h.run("skills", "rollback", "gratitude")
	valid("a rollback")
}

func TestLiveRewrittenSkillsPassTheReferenceValidator(t *testing.T) {
	python, h, source := pythonWith(t, "skills-ref"), scriptedHone(t), t.TempDir()
	fronts := []string{
		"description: D\nversion: 1.0\nuser-invocable: false\ntags: [a, b]\nhooks:\n  stop:\n    - run: x\nempty: {}\nargument-hint: [a] [b]",
		`description: D` + "\n" + `metadata: {"bot": {"emoji": "🐙", "needs": {"bins": [], "env": {}}, "install": [{"id": 1}, []]}, "count": 3}`,
		"description: D\nmetadata: [a, b]\nallowed-tools: []",
		"description: " + strings.Repeat("long text ", 120) + "--- end",
		"description: D\ncompatibility: " + strings.Repeat("x", 501),
		"Description: &d !!str D\nLicense: *d\nmetadata:\n  base: &b {x: !custom 1}\n  more:\n    <<: *b\n  base: again\n  loop: &l [*l]",
		"description: Use when: far # a --- remark\nallowed-tools: [Read, Bash]",
	}
	for i, front := range fronts {
		file := filepath.Join(source, fmt.Sprint(i, ".md"))
		must(t, os.WriteFile(file, fmt.Appendf(nil, "---\nname: s%d\n%s\n---\nFirst.\n", i, front), 0o600))
		h.run("skills", "add", file, "--yes")
	}
	if problems := rejected(t, python, h); len(problems) != len(fronts) {
		t.Fatalf("as installed, each should be rejected; got %q", problems)
	}
	for _, action := range []string{"edit", "rollback"} {
		for i := range fronts {
			name := fmt.Sprint("s", i)
			h.pipe(h.read("skills/"+name+"/SKILL.md")+"Second.\n", "skills", action, name)
		}
		if problems := rejected(t, python, h); len(problems) > 0 {
			t.Fatalf("after %s: %s", action, strings.Join(problems, "\n"))
		}
	}
}
