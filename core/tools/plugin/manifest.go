package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"hone/core/tools"
	"hone/data"
)

const (
	maxManifest    = 64 << 10
	defaultTimeout = time.Minute
	maxTimeout     = 10 * time.Minute
)

// manifest is a valid plugin.yaml.
type manifest struct {
	path        string
	description string
	command     []string
	commandLine int
	schema      json.RawMessage
	effect      tools.Effect
	triggers    []string
	timeout     time.Duration
}

func read(path string) (*manifest, error) {
	text, err := data.ReadText(path, maxManifest)
	if err != nil {
		return nil, err
	}
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return nil, syntaxError(path, text)
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s:1: expected `key: value` lines, with a `description:` and a `command:`", path)
	}
	m := &manifest{path: path, schema: json.RawMessage(`{"type":"object","properties":{}}`), timeout: defaultTimeout}
	seen := map[string]bool{}
	for pair := range slices.Chunk(doc.Content[0].Content, 2) {
		key, value := pair[0], pair[1]
		if seen[key.Value] {
			return nil, fmt.Errorf("%s:%d: `%s` is there twice; keep one", path, key.Line, key.Value)
		}
		seen[key.Value] = true
		if value.Tag == "!!null" {
			continue
		}
		if err := m.set(key.Value, value); err != nil {
			return nil, fmt.Errorf("%s:%d: `%s` %w", path, key.Line, key.Value, err)
		}
	}
	switch {
	case m.description == "":
		return nil, fmt.Errorf("%s:1: add a `description:` that tells the model what the tool does", path)
	case len(m.command) == 0:
		return nil, fmt.Errorf("%s:1: add a `command:`, such as ./run.sh", path)
	}
	return m, nil
}

// syntaxError names the line after the longest start that parses. The parser itself
// often names the line where the enclosing block began.
func syntaxError(path, text string) error {
	lines := strings.SplitAfter(text, "\n")
	good := min(len(lines)-1, 500)
	for good > 0 && yaml.Unmarshal([]byte(strings.Join(lines[:good], "")), new(yaml.Node)) != nil {
		good--
	}
	fix := "indent with spaces, close each quote and bracket, and quote a value that holds `: `"
	if pasted := slices.IndexFunc(lines[:good+1], func(line string) bool { return strings.Contains(line, "\u00a0") }); pasted >= 0 {
		good, fix = pasted, "this line holds a no-break space, so type its spaces again"
	} else if strings.HasPrefix(lines[good], "```") {
		fix = "remove the ``` lines"
	}
	return fmt.Errorf("%s:%d: broken YAML; %s", path, good+1, fix)
}

func (m *manifest) set(key string, value *yaml.Node) (err error) {
	text := strings.TrimSpace(value.Value)
	switch key {
	case "description":
		m.description = text
		if value.Kind != yaml.ScalarNode {
			return errors.New("must be text; put it in quotes")
		}
	case "command":
		m.commandLine = value.Line
		m.command, err = words(value, strings.Fields)
		if value.Kind == yaml.ScalarNode && strings.ContainsAny(text, `"'|&;<>$`) {
			return errors.New("is not run by a shell; write its words as a list, or put the line in a script")
		}
	case "triggers":
		m.triggers, err = words(value, func(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") })
	case "arguments":
		m.schema, err = schemaOf(value)
	case "effect":
		for _, m.effect = range []tools.Effect{tools.Reads, tools.Fetches, tools.Writes, tools.Sends, tools.Runs} {
			if strings.EqualFold(text, m.effect.String()) {
				return nil
			}
		}
		return errors.New("must be reads, fetches, writes, sends or runs")
	case "timeout":
		if strings.Trim(text, "0123456789.") == "" {
			text += "s"
		}
		if m.timeout, err = time.ParseDuration(text); err != nil || m.timeout <= 0 || m.timeout > maxTimeout {
			return fmt.Errorf("must be a time such as 30s or 2m, of at most %.0f minutes", maxTimeout.Minutes())
		}
	default:
		return errors.New("is not a key; use description, command, arguments, effect, triggers or timeout")
	}
	return err
}

// words reads a list, or splits a text into one.
func words(value *yaml.Node, split func(string) []string) (list []string, err error) {
	if value.Kind == yaml.ScalarNode {
		return split(value.Value), nil
	}
	if value.Decode(&list) != nil {
		return nil, errors.New("must be text or a list of texts; quote an item that holds `: `")
	}
	return list, nil
}

// schemaOf checks a schema now, as a provider would refuse every request that carried a wrong one.
func schemaOf(value *yaml.Node) (json.RawMessage, error) {
	const form = "must be a JSON Schema of an object, with each argument under `properties:`"
	var fields map[string]any
	if value.Decode(&fields) != nil {
		return nil, errors.New(form)
	}
	fields["type"] = cmp.Or[any](fields["type"], "object")
	var schema jsonschema.Schema
	text, err := json.Marshal(fields)
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	if err == nil {
		_, err = schema.Resolve(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("%s, and `required:` as a list beside it (%w)", form, err)
	}
	if schema.Type != "object" || len(schema.Extra) > 0 {
		return nil, errors.New(form)
	}
	for _, name := range schema.Required {
		if schema.Properties[name] == nil {
			return nil, fmt.Errorf("requires %s, which is not under `properties:`", name)
		}
	}
	return text, checkTypes(&schema)
}

func checkTypes(schema *jsonschema.Schema) error {
	if schema == nil {
		return nil
	}
	for _, name := range append([]string{schema.Type}, schema.Types...) {
		if !slices.Contains([]string{"", "string", "number", "integer", "boolean", "array", "object", "null"}, name) {
			return fmt.Errorf("has the type %s; use string, number, integer, boolean, array or object", name)
		}
	}
	err := checkTypes(schema.Items)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		err = cmp.Or(err, checkTypes(schema.Properties[name]))
	}
	return err
}

// resolve gives the whole path of each word that names a file beside the manifest. The
// plugin runs in the workspace, where the model could otherwise put a script of that name.
func (m *manifest) resolve() ([]string, error) {
	dir, command := filepath.Dir(m.path), slices.Clone(m.command)
	for i, word := range command {
		beside := filepath.Join(dir, word)
		if info, err := os.Stat(beside); err == nil && !info.IsDir() && !filepath.IsAbs(word) {
			command[i] = beside
		} else if strings.HasPrefix(word, "./") || i == 0 && strings.Contains(word, "/") && !filepath.IsAbs(word) {
			return nil, fmt.Errorf("%s:%d: there is no file %s; correct `command`", m.path, m.commandLine, beside)
		}
	}
	program, err := exec.LookPath(command[0])
	if errors.Is(err, os.ErrPermission) {
		return nil, fmt.Errorf("%s:%d: the command is not executable; run `chmod +x %s`", m.path, m.commandLine, command[0])
	} else if err != nil {
		return nil, fmt.Errorf("%s:%d: there is no program %s, beside this file or on PATH", m.path, m.commandLine, command[0])
	}
	command[0] = program
	return command, nil
}
