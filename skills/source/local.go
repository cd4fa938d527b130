package source

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"hone/data"
	"hone/skills"
)

func openLocal(ctx context.Context, address string) (*tree, error) {
	name, err := filepath.Abs(address)
	if err != nil {
		return nil, err
	}
	var t *tree
	switch info, statErr := os.Stat(name); {
	case errors.Is(statErr, fs.ErrNotExist):
		return nil, fmt.Errorf("%s %w; give a folder, a SKILL.md, a zip, or a git URL such as https://github.com/OWNER/REPO", name, data.ErrNotFound)
	case statErr != nil:
		return nil, statErr
	case info.IsDir():
		t, err = openFolder(ctx, name)
	case !info.Mode().IsRegular():
		err = errors.New("it is not an ordinary file")
	case strings.EqualFold(filepath.Ext(name), ".md"):
		t, err = openMarkdown(ctx, name, info)
	case info.Size() > maxArchive:
		err = fmt.Errorf("it is %w of %d MiB; unpack it and give the skill's folder", data.ErrTooLarge, maxArchive>>20)
	default:
		t, err = openZip(name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	t.origin = name
	return t, nil
}

// openFolder reads through a root, so that a link made after the listing cannot lead outside either.
func openFolder(ctx context.Context, folder string) (*tree, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	t, count := &tree{name: filepath.Base(folder), close: func() { _ = root.Close() }}, 0
	err = fs.WalkDir(root.FS(), ".", func(name string, item fs.DirEntry, err error) error {
		count++
		switch {
		case err != nil:
			return err
		case count > maxEntries:
			return errTooMany()
		case item.IsDir() && isLitter(name):
			return fs.SkipDir
		case item.IsDir():
			return ctx.Err()
		}
		info, err := item.Info()
		if err == nil {
			t.entries = append(t.entries, listed(name, info, func() (io.ReadCloser, error) { return root.Open(name) }))
		}
		return err
	})
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// openMarkdown takes the files beside a SKILL.md only if their folder bears the
// skill's name: one saved to Downloads must not bring all of Downloads along.
func openMarkdown(ctx context.Context, name string, info fs.FileInfo) (*tree, error) {
	text, err := data.ReadText(name, skills.MaxSize)
	if err != nil {
		return nil, err
	}
	folder, title := filepath.Dir(name), strings.TrimSuffix(info.Name(), filepath.Ext(name))
	if strings.EqualFold(title, "SKILL") {
		title = filepath.Base(folder)
		if skill, err := skills.Parse(text); err == nil && skill.Name == title {
			return openFolder(ctx, folder)
		}
	}
	alone := listed("SKILL.md", info, func() (io.ReadCloser, error) { return os.Open(name) })
	return &tree{name: title, entries: []entry{alone}, close: func() {}}, nil
}

func openZip(name string) (*tree, error) {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return nil, fmt.Errorf("it is not a folder, a SKILL.md or a readable zip (%w)", err)
	}
	t := &tree{name: strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)), close: func() { _ = archive.Close() }}
	if len(archive.File) > maxEntries {
		t.close()
		return nil, errTooMany()
	}
	for _, file := range archive.File {
		inside := strings.TrimPrefix(strings.ReplaceAll(file.Name, `\`, "/"), "./") // some Windows archivers write backslashes
		if info := file.FileInfo(); !info.IsDir() && !strings.HasSuffix(inside, "/") {
			t.entries = append(t.entries, listed(inside, info, file.Open))
		}
	}
	return t, nil
}

// listed makes an entry that is never read beyond the size that the limits were checked against.
func listed(name string, info fs.FileInfo, open func() (io.ReadCloser, error)) entry {
	size := info.Size()
	if size < 0 { // a zip may claim more than an int64 holds
		size = maxSkillSize + 1
	}
	return entry{path: name, size: size, mode: info.Mode(), read: func() ([]byte, error) {
		file, err := open()
		if err != nil {
			return nil, err
		}
		defer file.Close()
		content, err := io.ReadAll(io.LimitReader(file, size+1))
		if err == nil && int64(len(content)) != size {
			err = errors.New("its size is not the one listed")
		}
		return content, err
	}}
}
