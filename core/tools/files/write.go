package files

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"

	"hone/core/tools"
	"hone/data"
	"hone/data/wording"
)

// maxDiff bounds the texts that are compared for the owner; past it they see the new text whole.
const maxDiff = 1 << 20

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// change makes a file's new content from its old one.
type change func(old []byte) ([]byte, error)

func prepareWrite(env tools.Env, args writeArgs) (tools.Call, error) {
	if args.Path == "" || strings.HasSuffix(args.Path, "/") {
		return tools.Call{}, errors.New("path must name a file; the folders on its way are made as needed")
	}
	t, err := find(env, args.Path, tools.Writable)
	if err != nil {
		return tools.Call{}, err
	}
	detail := "new file:\n" + args.Content
	if old, err := t.read(); err == nil {
		if strings.Count(args.Content, data.Redacted) > strings.Count(string(old), data.Redacted) && env.Secrets.Redact(string(old)) != string(old) {
			return tools.Call{}, errors.New("the file holds a key that you see as " + data.Redacted + ", and this would destroy it; change the other lines with edit_file")
		}
		detail = replacement(old, args.Content)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return tools.Call{}, t.explain(err)
	}
	return t.call(t.writing("write", detail), func(ctx context.Context, t target) (tools.Result, error) {
		done := fmt.Sprintf("Wrote %s to %s.", wording.Count(countLines(args.Content), "line"), t.name)
		return t.apply(ctx, true, done, func([]byte) ([]byte, error) { return []byte(args.Content), nil })
	}), nil
}

func (t target) writing(verb, detail string) tools.Action {
	return tools.Action{Effect: tools.Writes, Summary: verb + " " + t.name, Detail: t.Path + "\n" + detail, Outside: t.Outside}
}

func replacement(old []byte, content string) string {
	text, _, err := decode(old)
	if err != nil || len(text)+len(content) > maxDiff {
		return fmt.Sprintf("replaces %s with:\n%s", wording.Size(len(old)), content)
	}
	return diff(text, content)
}

func diff(before, after string) string {
	return strings.TrimPrefix(udiff.Unified("old", "new", before, after), "--- old\n+++ new\n")
}

// apply replaces the file under a lock, so that two sessions cannot drop each other's edit.
func (t target) apply(ctx context.Context, create bool, done string, edit change) (tools.Result, error) {
	unlock, err := t.env.Scope.Home.Lock(ctx, "file tools")
	if err != nil {
		return tools.Result{}, err
	}
	defer unlock()
	dir, name, err := t.openParent(create)
	if err != nil {
		return tools.Result{}, err
	}
	defer dir.close()
	old, info, err := dir.read(name)
	if err != nil && (!create || !errors.Is(err, fs.ErrNotExist)) {
		return tools.Result{}, err
	}
	content, err := edit(old)
	switch {
	case err != nil:
		return tools.Result{}, err
	case info != nil && bytes.Equal(old, content):
		return tools.Result{Text: t.name + " already has this content.", Own: true}, nil
	case info != nil && info.Mode()&0o222 == 0:
		return tools.Result{}, errors.New("the file is read-only") // a rename would not notice
	case len(old) > 0:
		// Keep first: a crash between the two writes must not lose the old text.
		kept, err := keep(t.env.Scope.Home, name, old)
		if err != nil {
			return tools.Result{}, fmt.Errorf("not replaced, as its old content could not be kept: %w", err)
		}
		done += fmt.Sprintf(" The owner can find the old content in %s for up to %d days.", kept, keptDays)
	}
	if err := dir.replace(name, content, info, t.newMode(0o666)); err != nil {
		return tools.Result{}, err
	}
	return tools.Result{Text: done, Own: true}, nil
}

// replace writes a file atomically and durably, in the likeness of the old one if there is one.
func (f folder) replace(name string, content []byte, old fs.FileInfo, mode fs.FileMode) error {
	if old != nil {
		mode = 0o600
	}
	temp := ".hone-" + rand.Text()
	file, err := f.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if old != nil {
		owner := old.Sys().(*syscall.Stat_t)
		// Only root may give a file away, and some disks have neither owners nor modes.
		_ = file.Chown(int(owner.Uid), int(owner.Gid))
		_ = file.Chmod(old.Mode().Perm())
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = f.Rename(temp, name)
	}
	if err != nil {
		return errors.Join(err, f.Remove(temp))
	}
	dir, err := f.Open(".")
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
