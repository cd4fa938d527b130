// Package agents owns the agents folder, and reads AGENT.md. It knows no turns,
// and may import core/tools, core/tasks/when, skills and data.
package agents

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"hone/core/tasks/when"
	"hone/core/tools"
	"hone/skills"
)

// The names that stand for something other than a further agent.
const (
	Default = "default" // its folder holds only a persona and schedules
	Self    = "self"    // as the taker of a task
	Strong  = "strong"
)

const (
	// MaxSize is the largest AGENT.md, in bytes.
	MaxSize      = 32 << 10
	maxSchedules = 50
)

// Agent is a parsed AGENT.md.
type Agent struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Model       string `json:"model"` // empty is the default agent's
	Kit
	Channels     []string `json:"channels,omitempty"`  // such as telegram, or telegram:CHAT
	Schedules    []string `json:"schedules,omitempty"` // a sentence each
	Instructions string   `json:"instructions"`
	// Ignored says what in the file has no effect.
	Ignored []string `json:"ignored,omitempty"`
}

// Kit is the tools that an agent may use. A list that is nil sets no limit, and an empty one allows nothing.
type Kit struct {
	Tools []string `json:"tools"` // names, in which * matches anything
	MCP   []string `json:"mcp"`   // servers
}

// Has reports whether a tool is in the kit. The list of servers, if there is one, decides on their tools.
func (k Kit) Has(tool tools.Tool) bool {
	if tool.Server != "" && k.MCP != nil {
		return matches(k.MCP, tool.Server)
	}
	return k.Tools == nil || matches(k.Tools, tool.Name)
}

// Unknown returns the entries that name none of the tools there are.
func (k Kit) Unknown(all []tools.Tool) (entries []string) {
	for i, entry := range slices.Concat(k.Tools, k.MCP) {
		alone := Kit{Tools: []string{entry}}
		if i >= len(k.Tools) {
			alone = Kit{Tools: []string{}, MCP: []string{entry}}
		}
		if entry != "*" && !slices.ContainsFunc(all, alone.Has) {
			entries = append(entries, entry)
		}
	}
	return entries
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)) // a bad pattern allows nothing
		return matched
	})
}

// keyOf gives the usual name of a key that people spell in several ways, or "".
func keyOf(written string) string {
	key := strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(written))
	return map[string]string{
		"name": "name", "description": "description", "model": "model", "tool": "tools", "allowedtool": "tools",
		"mcp": "mcp", "mcpserver": "mcp", "channel": "channels", "schedule": "schedules",
	}[strings.TrimSuffix(key, "s")]
}

// Parse reads an AGENT.md leniently. The folder names the agent, whatever the file says. Its errors are skills.SyntaxErrors.
func Parse(name, text string, now time.Time) (Agent, error) {
	if before, _, binary := strings.Cut(text, "\x00"); binary {
		return Agent{Name: name}, &skills.SyntaxError{Line: strings.Count(before, "\n") + 1, Problem: "this is not plain text; save it as UTF-8"}
	}
	text = strings.ReplaceAll(text, "\u00a0", " ") // as copied from a page
	a := Agent{Name: name, Instructions: strings.TrimSpace(text)}
	if first, _, _ := strings.Cut(a.Instructions, "\n"); strings.TrimSpace(first) == "---" {
		fields, body, err := skills.FrontMatter(text)
		a.Instructions = strings.TrimSpace(body)
		if err == nil {
			err = cmp.Or(indentedSetting(text[:len(text)-len(body)], fields), a.readFields(fields, now))
		}
		if err != nil {
			return Agent{Name: name}, err
		}
	} else if err := straySettings(text); err != nil {
		return Agent{Name: name}, err
	}
	if a.Instructions == "" && name != Default {
		return a, &skills.SyntaxError{Line: strings.Count(strings.TrimRight(text, "\n"), "\n") + 1, Problem: "there are no instructions; write them after the settings"}
	}
	return a, nil
}

// straySettings finds settings that are not marked as such. Reading them as instructions would drop their limits.
func straySettings(text string) error {
	lines := strings.Split(text, "\n")
	for i, line := range lines[:min(len(lines), 10)] {
		if key, _, isField := strings.Cut(line, ":"); isField && keyOf(key) != "" && keyOf(key) != "name" {
			return &skills.SyntaxError{Line: i + 1, Problem: "settings come first in the file, with a line `---` above them and one below"}
		}
	}
	return nil
}

// indentedSetting finds a limit that YAML would read as part of the setting above it.
func indentedSetting(front string, fields *yaml.Node) error {
	for i, line := range strings.Split(front, "\n") {
		key, _, isField := strings.Cut(line, ":")
		read := slices.ContainsFunc(fields.Content, func(node *yaml.Node) bool { return node.Line == i+1 && node.Value == strings.TrimSpace(key) })
		if key = keyOf(strings.TrimSpace(key)); isField && !read && (key == "tools" || key == "mcp" || key == "model") {
			return &skills.SyntaxError{Line: i + 1, Problem: "begin " + key + " at the start of its line, with a space after the colon"}
		}
	}
	return nil
}

// limiting reports whether an unknown key, such as another program's disallowedTools, looks meant to limit the agent.
func limiting(written string) bool {
	key := strings.ToLower(written)
	return strings.Contains(key, "tool") || strings.Contains(key, "mcp") || strings.Contains(key, "permission")
}

func (a *Agent) readFields(fields *yaml.Node, now time.Time) error {
	seen := map[string]bool{}
	for pair := range slices.Chunk(fields.Content, 2) {
		key, value, err := keyOf(pair[0].Value), resolve(pair[1]), error(nil)
		switch {
		case key == "" && limiting(pair[0].Value):
			key, err = pair[0].Value, errors.New("this limit would not hold; list what it may use under tools and mcp")
		case key == "":
			a.Ignored = append(a.Ignored, fmt.Sprintf("line %d: %q is not one of description, model, tools, mcp, channels and schedules", pair[0].Line, pair[0].Value))
		case seen[key]:
			err = errors.New("it is set twice")
		case a.Name == Default && !slices.Contains([]string{"name", "description", "schedules"}, key):
			a.Ignored = append(a.Ignored, fmt.Sprintf("line %d: the default agent has no %s of its own; see `hone model` and `hone deny tool`", pair[0].Line, key))
		default:
			err = a.readField(key, value, now)
		}
		seen[key] = true
		if err != nil {
			return &skills.SyntaxError{Line: pair[0].Line, Problem: key + ": " + err.Error()}
		}
	}
	return nil
}

func (a *Agent) readField(key string, value *yaml.Node, now time.Time) (err error) {
	switch key {
	case "description":
		a.Description, err = line(value)
	case "model":
		if a.Model, err = line(value); strings.EqualFold(a.Model, "inherit") || strings.EqualFold(a.Model, Default) {
			a.Model = ""
		} else if a.Model != "" && !strings.Contains(a.Model, "/") {
			err = errors.New("write it as provider/model, such as ollama/qwen3:4b")
		}
	case "tools":
		a.Tools, err = limit(value)
	case "mcp":
		if a.MCP, err = limit(value); a.MCP == nil {
			a.MCP = []string{"*"}
		}
	case "channels":
		a.Channels, err = names(value)
		for i, place := range a.Channels {
			channel, chat, _ := strings.Cut(place, ":")
			a.Channels[i] = strings.TrimSuffix(strings.ToLower(channel)+":"+chat, ":")
		}
	case "schedules":
		a.Schedules, err = schedules(value, now)
	}
	return err
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func line(node *yaml.Node) (string, error) {
	if node = resolve(node); node.Kind != yaml.ScalarNode {
		return "", errors.New("this must be plain text; put it in quotes")
	} else if node.Tag == "!!null" {
		return "", nil
	}
	return strings.Join(strings.Fields(node.Value), " "), nil
}

func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

// names reads a list, or words parted by commas or spaces. It is never nil.
func names(node *yaml.Node) ([]string, error) {
	found := []string{}
	for _, item := range items(node) {
		text, err := line(item)
		if err != nil {
			return nil, errors.New("this must be a list of names, such as [one, another]")
		}
		for _, name := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,;“”‘’", r) }) {
			if !slices.Contains([]string{"none", "false", "no", "off", "-"}, strings.ToLower(name)) {
				found = append(found, name)
			}
		}
	}
	return found, nil
}

// limit is names, with nil for "all".
func limit(node *yaml.Node) ([]string, error) {
	found, err := names(node)
	if len(found) == 1 && slices.Contains([]string{"all", "*", "true", "yes"}, strings.ToLower(found[0])) {
		return nil, err
	}
	return found, err
}

func schedules(node *yaml.Node, now time.Time) (sentences []string, err error) {
	for _, item := range items(node) {
		for text := range strings.Lines(sentence(resolve(item))) {
			if text = strings.Join(strings.Fields(strings.TrimPrefix(strings.TrimSpace(text), "- ")), " "); text == "" || slices.Contains(sentences, text) {
				continue
			}
			if err := CheckSchedule(text, now); err != nil {
				return nil, err
			}
			if sentences = append(sentences, text); len(sentences) > maxSchedules {
				return nil, fmt.Errorf("there are more than %d", maxSchedules)
			}
		}
	}
	return sentences, nil
}

// sentence joins what YAML has taken apart: {when: …, do: …}, and "every day at 8: do this".
func sentence(node *yaml.Node) string {
	if node.Kind != yaml.MappingNode {
		if node.Tag == "!!null" {
			return ""
		}
		return node.Value
	}
	var timing, job, to string
	for pair := range slices.Chunk(node.Content, 2) {
		value := strings.Join(strings.Fields(resolve(pair[1]).Value), " ")
		switch key := strings.ToLower(pair[0].Value); key {
		case "when", "cron":
			timing = value
		case "do", "prompt", "task":
			job = value
		case "remind":
			job = "remind me " + value
		case "to", "target", "notify":
			to = ", and send it to target " + value
		case "name":
		default:
			job += "\n" + pair[0].Value + " " + value
		}
	}
	return timing + " " + job + to
}

// CheckSchedule says why a sentence cannot be among an agent's schedules.
func CheckSchedule(text string, now time.Time) error {
	request, err := when.ReadOrder(text, now)
	if err != nil {
		return fmt.Errorf("%q: %w", text, err)
	} else if !request.Timing.Repeats() {
		return fmt.Errorf(`%q does not repeat; write it like "every weekday at 8 sum up the news"`, text)
	}
	return nil
}

// Render writes a new AGENT.md.
func Render(description string, schedules []string, instructions string) string {
	front, _ := yaml.Marshal(struct { // strings always have a YAML form
		Description string
		Schedules   []string `yaml:",omitempty"`
	}{description, schedules})
	return "---\n" + string(front) + "---\n" + strings.TrimSpace(instructions) + "\n"
}
