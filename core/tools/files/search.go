package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"hone/core/tools"
	"hone/data/wording"
)

// The bounds of one search.
const (
	searchEntries  = 20000
	searchBytes    = 128 << 20
	searchFile     = 4 << 20
	searchTime     = 30 * time.Second
	matchesPerFile = 5
	snippetBytes   = 200
)

var errEnough = errors.New("the search reached a bound")

type searchArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty"`
}

// search is one search under way.
type search struct {
	target
	glob    string
	pattern *regexp.Regexp
	out     strings.Builder
	entries int
	bytes   int64
	unread  int // files whose content was passed over
}

func prepareSearch(env tools.Env, args searchArgs) (tools.Call, error) {
	// Models write plain text, regular expressions and globs alike, so each reading counts.
	expression := regexp.QuoteMeta(args.Pattern)
	if asWritten, err := regexp.Compile(args.Pattern); err == nil && !asWritten.MatchString("") && expression != args.Pattern {
		expression += "|(?:" + asWritten.String() + ")"
	}
	pattern, err := regexp.Compile("(?i)" + expression)
	if err != nil || args.Pattern == "" || len(args.Pattern) > 1000 {
		return tools.Call{}, errors.New("pattern must be a few words, a regular expression, or a name such as *.pdf")
	}
	t, err := find(env, args.Path, tools.Readable)
	if err != nil {
		return tools.Call{}, err
	}
	summary := fmt.Sprintf("search %s for %q", t.label(), clip(t.env.Secrets.Redact(args.Pattern), 60))
	action := tools.Action{Effect: tools.Reads, Summary: summary, Detail: t.Path + "\n" + args.Pattern}
	return t.call(action, func(ctx context.Context, t target) (tools.Result, error) {
		s := &search{target: t, pattern: pattern, glob: strings.ToLower(strings.TrimPrefix(args.Pattern, "**/"))}
		bounded, cancel := context.WithTimeout(ctx, searchTime) // an expression may take microseconds for each byte
		defer cancel()
		err := s.start(bounded)
		if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
			err = errEnough
		}
		return s.report(err)
	}), nil
}

func (s *search) start(ctx context.Context) error {
	dir, name, err := s.openParent(false)
	if err != nil {
		return err
	}
	defer dir.close()
	raw, _, err := dir.read(name)
	if errors.Is(err, errFolder) {
		return s.walk(ctx, dir, name, s.name)
	}
	if err != nil {
		return err
	}
	text, err := TextOf(ctx, raw)
	if err != nil {
		return err
	}
	return s.scan(ctx, s.name, text, math.MaxInt)
}

func (s *search) report(err error) (tools.Result, error) {
	if err != nil && !errors.Is(err, errEnough) {
		return tools.Result{}, err
	}
	nothing := s.out.Len() == 0
	if nothing {
		s.out.WriteString("No matches.\n")
	}
	if err != nil {
		s.out.WriteString("[Stopped early; narrow the pattern or the path.]\n")
	}
	if s.unread > 0 {
		fmt.Fprintf(&s.out, "[%s searched by name only (PDF, large or unreadable); give one as path to look inside.]", wording.Count(s.unread, "file"))
	}
	return tools.Result{Text: strings.TrimSuffix(s.out.String(), "\n"), Own: nothing}, nil
}

// walk follows no links, and takes a folder's files before its folders, as the nearest are the likeliest.
func (s *search) walk(ctx context.Context, above folder, name, shown string) error {
	dir, err := above.enter(name)
	if err != nil {
		return err
	}
	defer dir.close()
	entries, err := dir.entries()
	if err != nil {
		return err
	}
	var folders []string
	for _, entry := range entries {
		if s.entries++; s.entries > searchEntries || s.bytes > searchBytes {
			return errEnough
		}
		info, err := dir.look(entry.Name())
		if err != nil || hidden(info) || entry.Name() == "node_modules" {
			continue
		}
		if info.IsDir() {
			folders = append(folders, entry.Name())
		}
		if err := errors.Join(ctx.Err(), s.visit(ctx, dir, info, path.Join(shown, entry.Name()))); err != nil {
			return err
		}
	}
	for _, name := range folders {
		if err := s.walk(ctx, dir, name, path.Join(shown, name)); errors.Is(err, errEnough) || ctx.Err() != nil {
			return err
		} else if err != nil {
			s.unread++
		}
	}
	return nil
}

func (s *search) visit(ctx context.Context, dir folder, info fs.FileInfo, shown string) error {
	// A pattern that is no glob matches no name as one.
	byName, _ := path.Match(s.glob, strings.ToLower(info.Name()))
	byPath, _ := path.Match(s.glob, strings.ToLower(shown))
	if byName || byPath || s.pattern.MatchString(info.Name()) {
		if err := s.add(describe(shown, info)); err != nil {
			return err
		}
	}
	if !info.Mode().IsRegular() || strings.HasPrefix(s.glob, "*") {
		return nil
	}
	if info.Size() > searchFile {
		s.unread++
		return nil
	}
	s.bytes += info.Size()
	raw, _, err := dir.read(info.Name())
	if err != nil || isPDF(raw) {
		s.unread++
	} else if text, _, err := decode(raw); err == nil {
		return s.scan(ctx, shown, text, matchesPerFile)
	}
	return nil
}

// scan numbers its matches as read_file counts lines.
func (s *search) scan(ctx context.Context, shown, text string, limit int) error {
	before, found := 0, 0
	for line := range strings.Lines(s.shown(text)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, at := range s.matches(ctx, strings.TrimSuffix(line, "\n")) {
			if found++; found > limit {
				return s.add(printable(shown) + ": more matches; give it as path to see them")
			}
			if err := s.add(fmt.Sprintf("%s:%d: %s", printable(shown), before+countLines(line[:at+1]), snippet(line, at))); err != nil {
				return err
			}
		}
		before += countLines(line)
	}
	return ctx.Err()
}

// matches returns where a line matches: once, or in a long line once for each snippet.
// A very long one is read in overlapping windows, as matching cannot be interrupted.
func (s *search) matches(ctx context.Context, line string) (starts []int) {
	const window, overlap, most = 16 << 10, 1 << 10, 1000
	for from, to := 0, 0; to < len(line) && len(starts) < most && ctx.Err() == nil; from += window - overlap {
		to = min(from+window, len(line))
		for _, match := range s.pattern.FindAllStringIndex(line[from:to], most) {
			if at := from + match[0]; at < to && (starts == nil || at-starts[len(starts)-1] > snippetBytes) {
				starts = append(starts, at)
			}
		}
	}
	return starts
}

func snippet(line string, at int) string {
	if len(line) <= snippetBytes {
		return strings.TrimSpace(line)
	}
	start := max(at-snippetBytes/4, 0)
	for !utf8.RuneStart(line[start]) {
		start--
	}
	return "…" + strings.TrimSpace(clip(line[start:], snippetBytes)) + "…"
}

func (s *search) add(line string) error {
	if !s.spend(line + "\n") {
		return errEnough
	}
	s.out.WriteString(line + "\n")
	return nil
}
