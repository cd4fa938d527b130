package files

import (
	"context"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"hone/core/tools"
	"hone/data/wording"
)

type listArgs struct {
	Path string `json:"path,omitempty"`
}

func prepareList(env tools.Env, args listArgs) (tools.Call, error) {
	t, err := find(env, args.Path, tools.Readable)
	if err != nil {
		return tools.Call{}, err
	}
	return t.call(tools.Action{Effect: tools.Reads, Summary: "list " + t.label(), Detail: t.Path}, list), nil
}

func list(_ context.Context, t target) (tools.Result, error) {
	above, name, err := t.openParent(false)
	if err != nil {
		return tools.Result{}, err
	}
	defer above.close()
	if info, err := above.look(name); err == nil && !info.IsDir() {
		return tools.Result{Text: describe(t.name, info)}, nil
	}
	dir, err := above.enter(name)
	if err != nil {
		return tools.Result{}, err
	}
	defer dir.close()
	entries, err := dir.entries()
	if err != nil {
		return tools.Result{}, err
	}
	others := ""
	if folders := t.env.Scope.Folders; t.name == "." && len(folders) > 0 {
		others = "\n[Also allowed: " + clip(strings.Join(folders, ", "), 1000) + "]"
	}
	var out strings.Builder
	left := 0
	t.spend(others)
	for _, entry := range entries {
		info, err := dir.look(entry.Name())
		if err != nil || hidden(info) {
			continue
		}
		if line := describe(entry.Name(), info) + "\n"; t.spend(line) {
			out.WriteString(line)
		} else {
			left++
		}
	}
	if left > 0 {
		fmt.Fprintf(&out, "[%d more; search_files finds them by name.]", left)
	}
	if out.Len() == 0 {
		return tools.Result{Text: "The folder is empty." + others, Own: true}, nil
	}
	return tools.Result{Text: strings.TrimSuffix(out.String(), "\n") + others}, nil
}

// hidden reports a dot-folder, which is shown only when it is asked for by name.
func hidden(info fs.FileInfo) bool { return info.IsDir() && strings.HasPrefix(info.Name(), ".") }

func describe(name string, info fs.FileInfo) string {
	name = printable(name)
	switch {
	case info.IsDir():
		return name + "/"
	case info.Mode().IsRegular():
		return fmt.Sprintf("%s (%s, %s)", name, wording.Size(info.Size()), info.ModTime().Format(time.DateOnly))
	case info.Mode()&fs.ModeSymlink != 0:
		return name + " (link)"
	}
	return name + " (not a file)"
}

// printable keeps a name with a line break in it from posing as two entries.
func printable(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
