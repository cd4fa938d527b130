package importer

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hone/data"
)

const (
	maxFile     = 64 << 20 // of JSON that is read whole
	maxMarkdown = 16 << 20 // as of Hone's own memory files
)

var errOutside = errors.New("it is a link that is absolute or leads out of the folder; put a copy in its place")

// folder is another assistant's folder. All reading goes through root, which no link can lead out of.
type folder struct {
	product   Product
	root      *os.Root
	workspace string
	copies    map[string]string // the temporary folder of each database that has been read
}

func (f *folder) close() {
	for _, scratch := range f.copies {
		_ = os.RemoveAll(scratch)
	}
	_ = f.root.Close() // it was only read
}

// openFolder takes a product's folder, or the workspace inside it.
func openFolder(p Product, dir string, own data.Home) (*folder, error) {
	if user, err := os.UserHomeDir(); dir == "" && (p.Home == "" || err != nil) {
		return nil, fmt.Errorf("give the folder of %s: hone import %s DIR", p.Title, p.Name)
	} else if dir == "" {
		dir = filepath.Join(user, p.Home)
	}
	dir, err := filepath.Abs(dir)
	if _, missing := os.Stat(filepath.Join(filepath.Dir(dir), p.settings[0])); missing == nil && filepath.Base(dir) == p.workspace {
		dir = filepath.Dir(dir)
	}
	for _, other := range Products() {
		if other.Name != p.Name && other.Home == filepath.Base(dir) {
			err = fmt.Errorf("%s is the folder of %s; run: hone import %s", dir, other.Title, other.Name)
		}
	}
	source, _ := filepath.EvalSymlinks(dir)
	for _, part := range []string{"skills", "memory", "agents", ""} {
		written, _ := filepath.EvalSymlinks(own.Path(part))
		if inside, _ := filepath.Rel(source, written); source != "" && filepath.IsLocal(inside) {
			err = fmt.Errorf("%s, of Hone's own folder, lies in %s, which an import must not change; give the folder of %s, or part the two", own.Path(part), dir, p.Title)
		}
	}
	if err != nil {
		return nil, err
	}
	f := &folder{product: p, copies: map[string]string{}}
	if f.root, err = os.OpenRoot(dir); err != nil {
		return nil, fmt.Errorf("%w; give the folder of %s", err, p.Title)
	}
	if f.has(p.workspace) {
		f.workspace = p.workspace
	}
	if err := f.recognise(); err != nil {
		return nil, errors.Join(err, f.root.Close())
	}
	return f, nil
}

// recognise fails if the folder has none of the product's files.
func (f *folder) recognise() error {
	marks := slices.Concat(f.product.skills, f.product.notes, f.product.journals)
	for _, file := range f.product.facts {
		marks = append(marks, file.pattern)
	}
	for _, s := range slices.Concat(f.product.history, f.product.schedules) {
		marks = append(marks, s.pattern)
	}
	if len(f.product.persona) > 0 {
		marks = append(marks, "@/SOUL.md")
	}
	found := false
	for _, mark := range marks {
		found = len(f.glob(mark, func(string, error) { found = true })) > 0 || found
	}
	if !found {
		return fmt.Errorf("%s holds nothing of %s, such as %s or %s; give its folder, or the workspace that its settings name",
			f.root.Name(), f.product.Title, f.within(f.product.facts[0].pattern), f.within(f.product.skills[0]))
	}
	return nil
}

func (f *folder) has(name string) bool {
	_, err := f.root.Lstat(name)
	return err == nil
}

func (f *folder) within(pattern string) string {
	if rest, inWorkspace := strings.CutPrefix(pattern, "@/"); inWorkspace {
		return path.Join(f.workspace, rest)
	}
	return pattern
}

// glob is fs.Glob, except that it tells of what it cannot look into.
func (f *folder) glob(pattern string, complain func(name string, err error)) []string {
	names := []string{"."}
	for part := range strings.SplitSeq(f.within(pattern), "/") {
		var inner []string
		for _, dir := range names {
			if info, err := f.root.Stat(dir); err != nil || !info.IsDir() {
				continue
			}
			entries, err := fs.ReadDir(f.root.FS(), dir)
			if err != nil {
				complain(dir, err)
			}
			for _, entry := range entries {
				name := path.Join(dir, entry.Name())
				if matched, _ := path.Match(part, entry.Name()); !matched { // the patterns are ours
					continue
				} else if _, err := f.root.Stat(name); err != nil && entry.Type() == fs.ModeSymlink {
					complain(name, errOutside)
				} else {
					inner = append(inner, name)
				}
			}
		}
		names = inner
	}
	return names
}

// open refuses a pipe or a device, on which reading could wait for ever.
func (f *folder) open(name string) (*os.File, error) {
	if info, err := f.root.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not an ordinary file")
	}
	return f.root.Open(name)
}

func (f *folder) text(name string) (string, error) {
	file, err := f.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	limit := int64(maxFile)
	if path.Ext(name) == ".md" {
		limit = maxMarkdown
	}
	text, err := data.Text(file, limit)
	if strings.ContainsRune(text, 0) {
		return "", errors.New("not plain text; save it as UTF-8")
	}
	return text, err
}

// modified is when a file was last written, which dates whatever in it has no date.
func (f *folder) modified(name string) time.Time {
	if info, err := f.root.Stat(name); err == nil {
		return info.ModTime()
	}
	return time.Now()
}

// lines visits the lines of a file of any size. It goes on past those that are bad, and its error names the first.
func (f *folder) lines(ctx context.Context, name string, visit func(line []byte) error) error {
	file, err := f.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var first error
	bad, lines := 0, bufio.NewReaderSize(data.Decode(file), int(min(2*info.Size()+64<<10, maxFile))) // UTF-16 may grow, as may the file
	for number, done := 1, false; !done && ctx.Err() == nil; number++ {
		line, err := readLine(lines)
		if done = errors.Is(err, io.EOF); err != nil && !done && !errors.Is(err, data.ErrTooLarge) {
			return err
		} else if len(line) > 0 {
			err = visit(line)
		} else if done {
			break
		}
		if err != nil {
			bad, first = bad+1, cmp.Or(first, fmt.Errorf("line %d: %w", number, err))
		}
	}
	if bad > 1 {
		first = fmt.Errorf("%w (%d lines are bad)", first, bad)
	}
	return first
}

// rows visits what a query finds. It reads a copy of the database, as SQLite
// writes beside even one that it only reads, and the newest rows may be in the log.
func (f *folder) rows(ctx context.Context, name string, queries []string, visit func(chat string, record []byte) error) error {
	if f.copies[name] == "" {
		scratch, err := os.MkdirTemp("", "hone-import-")
		if err != nil {
			return err
		} else if err := f.snapshot(name, filepath.Join(scratch, "copy")); err != nil {
			return errors.Join(err, os.RemoveAll(scratch))
		}
		f.copies[name] = scratch
	}
	db, err := sql.Open("sqlite3", filepath.Join(f.copies[name], "copy"))
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	var rows *sql.Rows
	for _, query := range queries {
		if rows, err = db.QueryContext(ctx, query); err == nil {
			break
		}
	}
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var chat string
		var record []byte
		if rowErr := rows.Scan(&chat, &record); rowErr != nil {
			err = cmp.Or(err, rowErr)
		} else {
			err = cmp.Or(err, visit(chat, record))
		}
	}
	return cmp.Or(rows.Err(), err)
}

// snapshot copies a database with its logs, and begins again if the program wrote to it meanwhile.
func (f *folder) snapshot(name, to string) error {
	suffixes := []string{"", "-wal", "-journal"}
	stamp := func() (all string) {
		for _, suffix := range suffixes {
			one, _ := data.Stamp(filepath.Join(f.root.Name(), name+suffix)) // a log may be absent
			all += one + " "
		}
		return all
	}
	for range 3 {
		before := stamp()
		for _, suffix := range suffixes {
			_ = os.Remove(to + suffix) // of the last try
			if err := f.copy(name+suffix, to+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if stamp() == before {
			return nil
		}
	}
	return fmt.Errorf("it keeps changing; stop %s and import again", f.product.Title)
}

func (f *folder) copy(name, to string) error {
	from, err := f.open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Close())
}
