package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"hone/data"
)

const (
	sizeLimit   = 64 << 10
	maxProblems = 20 // that are named in one file
)

// Problem is a mistake at one line of a file.
type Problem struct {
	Path string
	Line int
	Err  error // what is wrong, and the fix
}

// Error gives file and line in the form that editors follow.
func (p *Problem) Error() string { return fmt.Sprintf("%s:%d: %v", p.Path, p.Line, p.Err) }

// Unwrap returns the mistake without its place.
func (p *Problem) Unwrap() error { return p.Err }

// document is one YAML file being read. It gathers every mistake, so that the
// owner mends them in one go.
type document struct {
	path     string
	text     string
	tree     yaml.Node // zero when the file holds only comments
	problems []error
}

func load(path string, read func(*document)) error {
	text, err := readFile(path)
	if err != nil || text == "" {
		return err
	}
	return examine(path, text, read)
}

func examine(path, text string, read func(*document)) error {
	doc, err := parse(path, text)
	if err != nil {
		return err
	}
	read(doc)
	return errors.Join(doc.problems[:min(len(doc.problems), maxProblems)]...)
}

func readFile(path string) (string, error) {
	text, err := data.ReadText(path, sizeLimit)
	if encoding, ok := errors.AsType[data.EncodingError](err); ok {
		return "", &Problem{Path: path, Line: encoding.Line, Err: errNotText}
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return text, nil
	}
	return "", fmt.Errorf("%w; make it a small text file that you can read, or remove it", err)
}

func parse(path, text string) (*document, error) {
	doc := &document{path: path, text: text}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for into := &doc.tree; ; into = new(yaml.Node) {
		err := decoder.Decode(into)
		switch {
		case errors.Is(err, io.EOF):
			return doc, nil
		case err != nil:
			return nil, doc.syntax(err)
		case into != &doc.tree && !empty(into.Content[0]):
			return nil, &Problem{path, into.Line, errors.New("a second document would be ignored; remove this `---` line")}
		}
	}
}

// syntax explains a parser's error. The parser often names the line where the
// enclosing block began, so the line is found by parsing ever less of the file.
func (d *document) syntax(err error) error {
	lines := strings.SplitAfter(d.text, "\n")
	reason := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(reason, "line ") {
		_, reason, _ = strings.Cut(reason, ": ")
	}
	good := len(lines) - 1
	for tries := 0; good > 0 && tries < 500; good, tries = good-1, tries+1 {
		if yaml.Unmarshal([]byte(strings.Join(lines[:good], "")), new(yaml.Node)) == nil {
			break
		}
	}
	// Text copied from a page has these, and they derail the parser only further down.
	if at := slices.IndexFunc(lines[:good+1], func(line string) bool {
		setting, _, _ := strings.Cut(line, "#")
		return strings.Contains(setting, "\u00a0")
	}); at >= 0 {
		return &Problem{d.path, at + 1, errors.New("this line holds a no-break space; type its spaces again")}
	}
	line := lines[good]
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case strings.Contains(indent, "\t"):
		err = errors.New("a tab is used to indent; use spaces")
	case strings.HasPrefix(line, "```"):
		err = errors.New("a Markdown fence was pasted with the settings; remove the ``` lines")
	case strings.Contains(line, "\x00"):
		err = errNotText
	case filepath.Base(d.path) == SecretsFile: // the parser's words may quote a secret
		err = errors.New("broken YAML; write `key: \"value\"`, with the value in quotes")
	default:
		err = fmt.Errorf("broken YAML (%s); check the indentation, the quotes and the space after `:`", reason)
	}
	return &Problem{d.path, good + 1, err}
}

func (d *document) root() *yaml.Node {
	if len(d.tree.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode}
	}
	return d.tree.Content[0]
}

func (d *document) fail(at *yaml.Node, err error) {
	d.problems = append(d.problems, &Problem{d.path, at.Line, err})
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func empty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && (node.Tag == "!!null" || strings.TrimSpace(node.Value) == "")
}

// entries visits the pairs of a mapping, which is at the dotted path.
func (d *document) entries(node *yaml.Node, path string, visit func(key, value *yaml.Node)) {
	if empty(node) {
		return
	}
	if node.Kind != yaml.MappingNode {
		want := errors.New("expected `key: value` lines, with a space after the colon")
		if path != "" {
			want = fmt.Errorf("%s: expected indented `key: value` lines below it", path)
		}
		d.fail(node, want)
		return
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if line, twice := seen[key.Value]; twice {
			d.fail(key, fmt.Errorf("%s is already set on line %d; remove one of the two", join(path, key.Value), line))
		}
		seen[key.Value] = key.Line
		visit(key, resolve(pair[1]))
	}
}

// field reads the value of one key, which is at the dotted path.
type field struct {
	key  string
	read func(value *yaml.Node, path string) error
}

// section reads a mapping whose keys are fixed. A key with no value keeps its default.
func (d *document) section(node *yaml.Node, path string, fields []field) {
	d.entries(node, path, func(key, value *yaml.Node) {
		at := slices.IndexFunc(fields, func(f field) bool { return f.key == key.Value })
		if at < 0 {
			d.fail(key, d.unknown(key.Value, path, fields))
			return
		}
		if empty(value) {
			return
		}
		name := join(path, key.Value)
		if err := fields[at].read(value, name); err != nil {
			d.fail(key, fmt.Errorf("%s: %w", name, err))
		}
	})
}

// nested reads a key whose value is a section.
func (d *document) nested(fields []field) func(*yaml.Node, string) error {
	return func(value *yaml.Node, path string) error {
		d.section(value, path, fields)
		return nil
	}
}

func (d *document) unknown(key, path string, fields []field) error {
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.key)
	}
	name := join(path, key)
	near := nearest(key, keys)
	// max_token is a slip, though it ends like a secret.
	if filepath.Base(d.path) == File && secretName(key) && near != key+"s" {
		return misplacedSecret(name)
	}
	if near != "" {
		return fmt.Errorf("unknown key %q; did you mean %q?", name, join(path, near))
	}
	if place := d.placeOf(key); place != "" {
		return fmt.Errorf("unknown key %q; it belongs %s", name, place)
	}
	if filepath.Base(d.path) == SecretsFile { // a secret may have been pasted in a name's place
		return fmt.Errorf("unknown key; the keys here are %s", strings.Join(keys, ", "))
	}
	return fmt.Errorf("unknown key %q; the keys here are %s", name, strings.Join(keys, ", "))
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

// nearest returns the choice that word is a slip for, if there is one.
func nearest(word string, choices []string) string {
	best, limit := "", 2+len(word)/4
	for _, choice := range choices {
		if d := distance(strings.ToLower(word), choice); d < limit {
			best, limit = choice, d
		}
	}
	return best
}

// distance counts the insertions, deletions and replacements between two words.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

var errNotText = errors.New("this is not UTF-8 text; save the file as UTF-8")
