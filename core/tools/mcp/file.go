package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"hone/data"
)

const (
	// File is the configuration, in the data folder.
	File = "mcp.json"
	// MaxFile is its largest size, in bytes. Other programs keep much else in theirs.
	MaxFile = 8 << 20
)

// Definition is one server as it is written, with the keys that Hone does not know.
type Definition struct {
	Name string
	JSON json.RawMessage // an Entry

	file string
	line int // where JSON begins
}

// member is a key of a JSON object, with the line on which its value begins.
type member struct {
	key   string
	value json.RawMessage
	line  int
}

// members returns the keys of valid JSON in order, or false if it is no object.
func members(object []byte, line int) (list []member, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return nil, false
	}
	for counted := 0; decoder.More(); {
		var m member
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&m.value) != nil {
			return nil, false
		}
		begins := int(decoder.InputOffset()) - len(m.value)
		line += bytes.Count(object[counted:begins], []byte("\n"))
		m.key, m.line, counted = fmt.Sprint(key), line, begins
		list = append(list, m)
	}
	return list, true
}

func object(list []member) json.RawMessage {
	var pairs []string
	for _, m := range list {
		key, _ := json.Marshal(m.key) // a string always has a JSON form
		pairs = append(pairs, string(key)+":"+string(m.value))
	}
	return json.RawMessage("{" + strings.Join(pairs, ",") + "}")
}

// document is a configuration file, in a form that can be written back whole.
type document struct {
	top     []member
	at      int // the member of top that holds the servers
	servers []Definition
}

// Parse returns the servers in the text of a file, which it names in its errors.
func Parse(file, text string) ([]Definition, error) {
	doc, err := parse(file, text)
	return doc.servers, err
}

func parse(file, text string) (doc document, err error) {
	if trimmed := strings.TrimSpace(text); trimmed == "" || trimmed == "{}" {
		return document{top: []member{{key: "mcpServers"}}}, nil
	}
	if err := checkSyntax(file, text); err != nil {
		return doc, err
	}
	doc.top, _ = members([]byte(text), 1)
	doc.at = -1
	for i, m := range doc.top {
		if m.key != "mcpServers" && m.key != "servers" { // the second is VS Code's word
			continue
		}
		list, ok := members(m.value, m.line)
		if !ok {
			return document{}, fmt.Errorf(`%s:%d: %q must be an object, as in {"NAME": {"command": "..."}}`, file, m.line, m.key)
		}
		if doc.at >= 0 {
			return document{}, fmt.Errorf("%s:%d: this is a second list of servers; move them into the first", file, m.line)
		}
		doc.at = i
		for _, server := range list {
			doc.servers = append(doc.servers, Definition{server.key, server.value, file, server.line})
		}
	}
	if doc.at < 0 {
		return doc, fmt.Errorf(`%s:1: there is no "mcpServers"; write {"mcpServers": {"NAME": {"command": "..."}}}`, file)
	}
	return doc, nil
}

// checkSyntax names the usual slips of pasting. It quotes no text, which may hold a key.
func checkSyntax(file, text string) error {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", file)
	}
	syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage)))
	if !broken {
		return nil
	}
	at := max(int(syntax.Offset)-1, 0)
	before, rest := strings.TrimSpace(text[:at]), text[at:]
	next, _ := utf8.DecodeRuneInString(rest)
	fix := "check the commas, quotes and brackets here and on the line before"
	switch {
	case strings.Contains(syntax.Error(), "end of JSON"):
		fix = "the text ends early; close every quote and bracket"
	case strings.Contains(syntax.Error(), "escape"):
		fix = `write each backslash twice, as \\`
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"), next == '#':
		fix = "remove the comment"
	case next == '`':
		fix = "remove the ``` lines"
	case strings.ContainsRune("'“”‘’", next):
		fix = `use straight double quotes (")`
	case next == '\u00a0':
		fix = "this line holds a no-break space; type its spaces again"
	case strings.HasSuffix(before, ",") && (next == '}' || next == ']'):
		at, fix = strings.LastIndex(text[:at], ","), "remove the comma after the last item"
	case strings.Contains(syntax.Error(), "after top-level"):
		fix = `the file must be one object; put every server inside one {"mcpServers": {...}}`
	}
	return fmt.Errorf("%s:%d: broken JSON: %s", file, 1+strings.Count(text[:at], "\n"), fix)
}

// read returns the data folder's file, which is empty if there is none.
func read(home data.Home) (document, error) {
	text, err := data.ReadOptional(home.Path(File), MaxFile)
	if err != nil {
		return document{}, err
	}
	return parse(home.Path(File), text)
}

func find(servers []Definition, name string) int {
	return slices.IndexFunc(servers, func(d Definition) bool { return d.Name == name })
}

// edit replaces the servers in the file, and keeps all else in its order.
func edit(ctx context.Context, home data.Home, change func([]Definition) ([]Definition, error)) error {
	unlock, err := home.Lock(ctx, "mcp")
	if err != nil {
		return err
	}
	defer unlock()
	doc, err := read(home)
	if err != nil {
		return err
	}
	servers, err := change(doc.servers)
	if err != nil {
		return err
	}
	var list []member
	for _, d := range servers {
		list = append(list, member{key: d.Name, value: d.JSON})
	}
	doc.top[doc.at].value = object(list)
	var text bytes.Buffer
	if err := json.Indent(&text, object(doc.top), "", "  "); err != nil {
		return err
	}
	return data.WriteFile(home.Path(File), append(text.Bytes(), '\n'))
}
