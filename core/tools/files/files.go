// Package files is the tools that read, write, edit, list and search files, within
// what tools.Scope allows. It may import core/tools, llm and data.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"hone/core/tools"
	"hone/llm"
)

const (
	// pageTokens is what the loop lets one result take of an 8K window.
	pageTokens = 2048
	noteTokens = 120 // for the note on how to go on
	maxFile    = 64 << 20
)

// Tools returns the file tools.
func Tools() []tools.Tool {
	return []tools.Tool{
		tools.New("read_file", "Read a text, PDF or image file. offset and limit count lines.", tools.Reads, prepareRead,
			"read this file", "summarise the PDF", "what does the document say", "look at this picture", "open my notes"),
		tools.New("write_file", "Create or replace a file. Relative paths are in the workspace.", tools.Writes, prepareWrite,
			"save it to a file", "write a summary file", "create a new document", "export this as CSV"),
		tools.New("edit_file", "Replace the one exact match of old with new in a file.", tools.Writes, prepareEdit,
			"fix the typo in the file", "change this line", "update my notes", "add an item to my list file"),
		tools.New("list_files", "List a folder, by default the workspace.", tools.Reads, prepareList,
			"what files are in my workspace", "list the folder", "show my documents"),
		tools.New("search_files", "Find files by name or content.", tools.Reads, prepareSearch,
			"find the file that mentions", "search my notes for", "which document contains", "find all PDF files"),
	}
}

// target is a path that a call may reach.
type target struct {
	tools.Place
	env   tools.Env
	reach *tools.Reach
	need  tools.Access
	room  int    // tokens for a result's text; more would be cut, and spilled to yet another file
	given string // as the model wrote it
	name  string // as results and the owner see it
}

func find(env tools.Env, path string, need tools.Access) (target, error) {
	reach, err := env.Scope.Reach()
	if err != nil {
		return target{}, err
	}
	place, err := reach.Find(cmp.Or(path, "."), need)
	if err != nil {
		return target{}, err
	}
	t := target{Place: place, env: env, reach: reach, need: need, room: cmp.Or(env.Room, pageTokens) - noteTokens, given: path, name: place.Path}
	if !place.Outside {
		t.name = t.relative()
	}
	return t, nil
}

func (t target) relative() string {
	return filepath.Clean("./" + strings.TrimPrefix(t.Path, t.Root))
}

// label names a folder in a sentence.
func (t target) label() string {
	if t.name == "." {
		return "the workspace"
	}
	return t.name
}

// call looks the path up again when it runs, as the disk may change while the owner decides.
func (t target) call(action tools.Action, run func(context.Context, target) (tools.Result, error)) tools.Call {
	return tools.Call{Action: action, Run: func(ctx context.Context) (tools.Result, error) {
		now, err := find(t.env, t.given, t.need)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return tools.Result{}, err
		}
		if now.Path != t.Path {
			return tools.Result{}, fmt.Errorf("%s now leads to another file; call again", t.given)
		}
		result, err := run(ctx, now)
		return result, now.explain(err)
	}}
}

// explain words a failure for the model, by the name that it knows.
func (t target) explain(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w; list_files and search_files show what is there", t.name, fs.ErrNotExist)
	}
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has its explanation
		err = inner.Err
	}
	return fmt.Errorf("%s: %w", t.label(), err)
}

// spend takes text from the room left, and reports whether it fitted.
func (t *target) spend(text string) bool {
	t.room -= llm.EstimateTokens(text)
	return t.room >= 0
}
