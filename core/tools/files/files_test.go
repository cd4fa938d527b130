package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"hone/core/tools"
	"hone/core/tools/shell"
	"hone/data"
	"hone/llm"
)

const secret = "key-0123456789abcdef"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == ChildArg {
		Child()
	}
	os.Exit(m.Run())
}

type args = map[string]any

// world is an owner's home with a data folder in it. Its paths are relative to the workspace.
type world struct {
	*testing.T
	user string
	env  tools.Env
}

func newWorld(t *testing.T) *world {
	user, err := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", user)
	w := &world{t, user, tools.Env{Scope: tools.Scope{Home: data.Home(filepath.Join(user, ".hone"))}}}
	w.must(err)
	w.put("../secrets.yaml", secret)
	w.put("../skills/greet/SKILL.md", "Greet.")
	w.put("../../docs/letter.txt", "a letter")
	return w
}

func (w *world) must(errs ...error) {
	w.Helper()
	if err := errors.Join(errs...); err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.env.Scope.Workspace(), name) }

func (w *world) put(name, content string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o700), os.WriteFile(w.path(name), []byte(content), 0o600))
}

func (w *world) holds(name, want string) {
	w.Helper()
	if got, err := os.ReadFile(w.path(name)); err != nil || string(got) != want {
		w.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func (w *world) prepare(name string, a args) (tools.Call, error) {
	raw, err := json.Marshal(a)
	w.must(err)
	for _, tool := range Tools() {
		if tool.Name == name {
			return tool.Prepare(w.env, raw)
		}
	}
	return tools.Call{}, errors.New("no such tool")
}

func (w *world) try(name string, a args) (tools.Result, error) {
	call, err := w.prepare(name, a)
	if err != nil {
		return tools.Result{}, err
	}
	return call.Run(w.Context())
}

func (w *world) run(name string, a args) string {
	w.Helper()
	result, err := w.try(name, a)
	w.must(err)
	if llm.EstimateTokens(result.Text) > pageTokens || !utf8.ValidString(result.Text) {
		w.Errorf("%s gave %d bytes, or broken text", name, len(result.Text))
	}
	return result.Text
}

func (w *world) gives(name string, a args, want string) {
	w.Helper()
	if got := regexp.MustCompile(` \(\d.*\)`).ReplaceAllString(w.run(name, a), ""); got != want {
		w.Errorf("%s %v: got %q, want %q", name, a, got, want)
	}
}

func (w *world) refuses(name string, a args, want string) {
	w.Helper()
	if result, err := w.try(name, a); err == nil || !strings.Contains(err.Error(), want) {
		w.Errorf("%s %v: got %q, %v; want an error with %q", name, a, result.Text, err, want)
	}
}

func TestSchemasStaySmall(t *testing.T) {
	var all []args
	for _, tool := range append(Tools(), shell.Tool()) {
		all = append(all, args{"type": "function", "function": args{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema()}})
	}
	text, err := json.Marshal(all)
	if t.Log(len(text), "bytes"); err != nil || len(text) >= 1700 {
		t.Errorf("got %d bytes, %v", len(text), err)
	}
}

func TestFollowingTheOffsetsReadsAllOfAFile(t *testing.T) {
	w := newWorld(t)
	w.env.Secrets = data.Secrets{secret}
	content := strings.Repeat("a short line\n", 900) + strings.Repeat("12,345.6\n", 900) + strings.Repeat("日本語"+secret, 2000) + "\nthe end"
	w.put(".results/1.txt", content)
	var whole strings.Builder
	next := regexp.MustCompile(`offset=(\d+)\.]$`)
	for offset := 1; offset > 0; {
		text, note, _ := strings.Cut(w.run("read_file", args{"path": ".results/1.txt", "offset": offset}), "\n[Lines ")
		whole.WriteString(text)
		if offset = 0; next.MatchString(note) {
			offset, _ = strconv.Atoi(next.FindStringSubmatch(note)[1])
		}
	}
	if whole.String() != w.env.Secrets.Redact(content) {
		t.Errorf("got %d bytes that differ from the file", whole.Len())
	}
	w.put("abc", "a\nb\nc\n")
	w.gives("read_file", args{"path": "abc", "offset": 2, "limit": 1}, "b\n\n[Lines 2-2 of 3. For more, call read_file with offset=3.]")
	w.refuses("read_file", args{"path": "abc", "offset": 4}, "it has 3 lines")
}

func TestEachKindOfFileIsReadOrRefusedClearly(t *testing.T) {
	w := newWorld(t)
	for content, want := range map[string]string{
		"": "The file is empty.", "\xef\xbb\xbfa\r\nb": "a\nb", "\xff\xfeh\x00\xe9\x00": "hé", "caf\xe9 \x80": "café €", "né né \xff": "né né \uFFFD",
	} {
		w.put("f", content)
		w.gives("read_file", args{"path": "f"}, want)
	}
	w.put("photo", "\x89PNG\r\n\x1a\n\x00")
	if result, err := w.try("read_file", args{"path": "photo"}); err != nil || len(result.Images) != 1 || result.Images[0].Type != "image/png" {
		t.Errorf("got %+v, %v", result, err)
	}
	w.put("a.zip", "PK\x03\x04\x00\x00")
	w.put("huge", "")
	w.must(syscall.Mkfifo(w.path("pipe"), 0o600), os.Truncate(w.path("huge"), maxFile+1))
	for path, want := range map[string]string{
		"a.zip": "binary", "pipe": "pipe, socket", "pipe/x": "not a folder", ".": "is a folder", "no/such": "does not exist", "huge": "over the limit",
	} {
		w.refuses("read_file", args{"path": path}, want)
	}
	w.refuses("write_file", args{"path": "pipe", "content": "x"}, "pipe, socket")
	w.gives("search_files", args{"pattern": "pipe"}, "pipe (not a file)\n[1 file searched by name only (PDF, large or unreadable); give one as path to look inside.]")
}

func TestSkillsAndSecretsAreOutOfReachByAnyName(t *testing.T) {
	w := newWorld(t)
	w.put("../memory/lessons.md", secret)
	w.put("a", "")
	w.must(os.Symlink("../secrets.yaml", w.path("soft")), os.Link(w.path("../secrets.yaml"), w.path("hard")),
		os.Symlink("../skills", w.path("skills")), os.Symlink(w.user+"/docs", w.path("out")))
	w.refuses("read_file", args{"path": "out/letter.txt"}, "/allow folder "+w.user+"/docs")
	w.refuses("write_file", args{"path": "out/new", "content": "x"}, "/allow folder")
	for _, w.env.Scope.Folders = range [][]string{nil, {w.user}} {
		for _, path := range []string{"soft", "hard", "../secrets.yaml", "~/.hone/memory/lessons.md", "../mcp.json", ".."} {
			for _, tool := range Tools() {
				if _, err := w.prepare(tool.Name, args{"path": path, "old": "key", "pattern": "key"}); !errors.Is(err, tools.ErrOutOfScope) {
					t.Errorf("%s %s: got %v", tool.Name, path, err)
				}
			}
		}
		w.gives("read_file", args{"path": "skills/greet/SKILL.md"}, "Greet.")
		w.refuses("write_file", args{"path": "skills/new/SKILL.md", "content": "x"}, "never change")
		w.refuses("edit_file", args{"path": "../skills/greet/SKILL.md", "old": "Greet", "new": "x"}, "never change")
		w.gives("search_files", args{"pattern": "key-"}, "No matches.")
	}
	w.gives("read_file", args{"path": "out/letter.txt"}, "a letter")
}

func TestDataFolderWithAPlainNameIsNotSearched(t *testing.T) {
	w := newWorld(t)
	w.must(os.Rename(w.user+"/.hone", w.user+"/hone"))
	w.env.Scope = tools.Scope{Home: data.Home(w.user + "/hone"), Folders: []string{w.user}}
	w.gives("search_files", args{"pattern": "key-", "path": "~"}, "No matches.")
	w.gives("list_files", args{"path": "~"}, "docs/")
}

func TestLinkPlantedAfterConsentIsNotFollowed(t *testing.T) {
	w := newWorld(t)
	w.env.Scope.Folders = []string{w.user}
	for i, to := range []string{"../skills/greet", w.user + "/docs"} {
		dir := fmt.Sprint("dir", i)
		call, err := w.prepare("write_file", args{"path": dir + "/SKILL.md", "content": "x"})
		found, findErr := find(w.env, dir+"/SKILL.md", tools.Writable)
		w.must(err, findErr, os.Symlink(to, w.path(dir)))
		if _, err := call.Run(t.Context()); err == nil {
			t.Errorf("wrote through a link to %s", to)
		}
		if _, _, err := found.openParent(true); err == nil {
			t.Errorf("opened a link to %s that came after the last look", to)
		}
	}
	w.holds("../skills/greet/SKILL.md", "Greet.")
}

func TestListingAndSearchingSkipDotFolders(t *testing.T) {
	w := newWorld(t)
	w.gives("list_files", args{}, "The folder is empty.")
	w.put("Budget.csv", "rent,900\nprice (net),5\n")
	w.put("notes/trip.md", "Day 1\r\nThe budget is tight\r\n")
	w.put(".results/1.txt", "budget")
	w.put("min.js", strings.Repeat("x", 5000)+"needle")
	w.gives("list_files", args{}, "Budget.csv\nmin.js\nnotes/")
	w.gives("list_files", args{"path": ".results"}, "1.txt")
	for pattern, want := range map[string]string{
		"budget": "Budget.csv\nnotes/trip.md:2: The budget is tight", "**/*.md": "notes/trip.md", `^day \d$`: "notes/trip.md:1: Day 1",
		"price (net": "Budget.csv:2: price (net),5", "needle": "min.js:6: …" + strings.Repeat("x", 50) + "needle…",
	} {
		w.gives("search_files", args{"pattern": pattern}, want)
	}
	w.gives("search_files", args{"pattern": "budget", "path": ".results/1.txt"}, ".results/1.txt:1: budget")
	w.put(".results/2.txt", strings.Repeat("x", 16<<10-3)+"needle"+strings.Repeat("x", 40<<10)+"needle") // across the end of a window
	if got := w.run("search_files", args{"pattern": "needle", "path": ".results/2.txt"}); strings.Count(got, "needle") != 2 {
		t.Errorf("got %q", got)
	}
	for i := range 400 {
		w.put(fmt.Sprintf("many/file-%d.txt", i), "hay")
	}
	if got := w.run("list_files", args{"path": "many"}); !strings.Contains(got, "more; search_files") {
		t.Errorf("got %q", got)
	}
	if got := w.run("search_files", args{"pattern": "hay"}); !strings.Contains(got, "Stopped early") {
		t.Errorf("got %q", got)
	}
}
