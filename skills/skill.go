// Package skills owns SKILL.md files, their versions, and the router that
// matches a request to one. It may import llm and data.
package skills

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"hone/data"
	"hone/data/search"
)

// The limits of a skill. The first three come from the Agent Skills format.
const (
	maxName          = 64
	maxDescription   = 1024
	maxCompatibility = 500
	// MaxSize is the largest SKILL.md, in bytes.
	MaxSize = 256 << 10
	// The cost of front matter grows with the square of its keys, and of its depth.
	maxFront, maxDepth = 64 << 10, 32
)

const (
	versionKey  = "hone-version"
	triggersKey = "hone-triggers"
	// descriptionKey keeps the whole of a description that is too long for the format.
	descriptionKey = "hone-description"
)

// Skill is a parsed SKILL.md.
type Skill struct {
	Name        string
	Description string
	Triggers    []string
	Body        string
	Version     int
	// front is the front matter as read, so that keys we do not know survive a rewrite.
	front string
}

// SyntaxError says where a SKILL.md is wrong.
type SyntaxError struct {
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Parse reads a SKILL.md leniently. Its errors are SyntaxErrors.
func Parse(text string) (Skill, error) {
	front, body, err := cutFront(text)
	if err != nil {
		return Skill{}, err
	}
	fields, err := decodeFront(front)
	if err != nil {
		return Skill{}, err
	}
	metadata := lookup(fields, "metadata")
	s := Skill{Name: scalar(lookup(fields, "name")), Description: scalar(lookup(fields, "description")), Body: strings.TrimRight(body, " \t\n"), front: front}
	if whole := scalar(lookup(metadata, descriptionKey)); search.Clip(whole, maxDescription) == s.Description {
		s.Description = whole
	}
	s.Version, _ = strconv.Atoi(scalar(lookup(metadata, versionKey))) // the versions folder has the last word
	for _, node := range []*yaml.Node{lookup(metadata, triggersKey), lookup(fields, triggersKey), lookup(fields, "triggers")} {
		if s.Triggers, err = appendTriggers(s.Triggers, node); err != nil {
			return Skill{}, err
		}
	}
	closing := strings.Count(front, "\n") + 1
	switch {
	case s.Description == "":
		return Skill{}, &SyntaxError{cmp.Or(lookup(fields, "description").Line, closing), "the front matter needs a line such as `description: What this does and when to use it.`"}
	case s.Body == "":
		return Skill{}, &SyntaxError{closing, "there are no instructions after the front matter"}
	}
	return s, nil
}

// cutFront returns the front matter with an empty line in place of its opening
// mark, so that YAML's line numbers are the file's.
func cutFront(text string) (front, body string, err error) {
	lines := strings.SplitAfter(text, "\n")
	isMark := func(line string) bool { return strings.TrimRight(line, " \t\n\u00a0") == "---" }
	open := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if open < 0 || !isMark(strings.TrimSpace(lines[open])) {
		return "", "", &SyntaxError{max(open, 0) + 1, "a skill begins with a line `---`, then its name and description, then `---`"}
	}
	length := slices.IndexFunc(lines[open+1:], isMark)
	if length < 0 {
		return "", "", &SyntaxError{open + 1, "the front matter is never closed; add a line `---` before the instructions"}
	}
	end := open + 1 + length
	return strings.Repeat("\n", open+1) + strings.Join(lines[open+1:end], ""), strings.TrimLeft(strings.Join(lines[end+1:], ""), "\n"), nil
}

func decodeFront(front string) (*yaml.Node, error) {
	if len(front) > maxFront {
		return nil, &SyntaxError{2, fmt.Sprintf("the front matter is %v; move the rest below it", data.TooLarge(maxFront))}
	}
	var doc yaml.Node
	err := yaml.Unmarshal([]byte(front), &doc)
	if err != nil {
		err = yaml.Unmarshal([]byte(quoteSlips(front)), &doc)
	}
	if err != nil {
		line, problem := 2, strings.TrimPrefix(err.Error(), "yaml: ")
		if _, scanErr := fmt.Sscanf(problem, "line %d:", &line); scanErr == nil {
			_, problem, _ = strings.Cut(problem, ": ")
		}
		return nil, &SyntaxError{firstBadLine(front, line), "the front matter is not valid YAML: " + problem}
	}
	if len(doc.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	if doc.Content[0].Kind != yaml.MappingNode {
		return nil, &SyntaxError{doc.Content[0].Line, "the front matter must be lines of the form `key: value`"}
	}
	if deep := below(doc.Content[0], maxDepth); deep != nil {
		return nil, &SyntaxError{deep.Line, fmt.Sprintf("the front matter is nested more than %d deep", maxDepth)}
	}
	return doc.Content[0], nil
}

// below returns a node that lies deeper than some levels, or nil.
func below(node *yaml.Node, levels int) *yaml.Node {
	if levels < 0 {
		return node
	}
	for _, child := range node.Content {
		if deep := below(child, levels-1); deep != nil {
			return deep
		}
	}
	return nil
}

// firstBadLine corrects the library's line number, which may be that of the
// enclosing block: the fault is on the line after the longest start that parses.
func firstBadLine(front string, reported int) int {
	lines := strings.SplitAfter(quoteSlips(front), "\n")
	if len(lines) > 200 {
		return reported
	}
	for good := len(lines) - 1; good > 0; good-- {
		if yaml.Unmarshal([]byte(strings.Join(lines[:good], "")), new(yaml.Node)) == nil {
			return good + 1
		}
	}
	return reported
}

// quoteSlips repairs the commonest slip in published skills, a text that needs
// quotes: `description: Use when: travelling`, or `argument-hint: [from] [to]`.
func quoteSlips(front string) string {
	// A value goes on over indented lines. One that opens a quote or bracket must close it on its first.
	plain := regexp.MustCompile(`(?m)^([\w-]+: +)((?:[^\s"'\[{|>#]|".*"|'.*'|\[.*\]).*(?:\n +\S.*)*)`)
	return plain.ReplaceAllStringFunc(front, func(field string) string {
		parts := plain.FindStringSubmatch(field)
		if parts[2][0] == '*' && !strings.Contains(parts[2], " ") || yaml.Unmarshal([]byte(field), new(yaml.Node)) == nil {
			return field // an alias, or sound as it is
		}
		return parts[1] + "'" + strings.ReplaceAll(parts[2], "'", "''") + "'"
	})
}

// lookup returns the value of a key, or an empty node.
func lookup(mapping *yaml.Node, key string) *yaml.Node {
	if i := find(mapping, key); i >= 0 {
		return mapping.Content[i+1]
	}
	return &yaml.Node{}
}

func find(mapping *yaml.Node, key string) int {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if strings.EqualFold(mapping.Content[i].Value, key) {
			return i
		}
	}
	return -1
}

func scalar(node *yaml.Node) string {
	if node.Alias != nil {
		node = node.Alias
	}
	if node.Tag == "!!null" {
		return ""
	}
	return strings.Join(strings.Fields(node.Value), " ")
}

// appendTriggers reads a list, or a text with a trigger on each line.
func appendTriggers(triggers []string, node *yaml.Node) ([]string, error) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		if len(item.Content) > 0 {
			return nil, &SyntaxError{item.Line, "a trigger must be plain text; put it in quotes"}
		}
		for line := range strings.Lines(item.Value) {
			line = strings.Join(strings.Fields(strings.TrimPrefix(strings.TrimSpace(line), "- ")), " ")
			if line != "" && item.Tag != "!!null" && !slices.Contains(triggers, line) {
				triggers = append(triggers, line)
			}
		}
	}
	return triggers, nil
}

// AllowedTools returns the tools that the skill asks other clients to allow. Hone only shows them.
func (s Skill) AllowedTools() string {
	fields, err := decodeFront(s.front)
	if err != nil {
		return ""
	}
	tools := lookup(fields, "allowed-tools")
	names := []string{scalar(tools)}
	for _, item := range tools.Content {
		names = append(names, scalar(item))
	}
	return strings.TrimSpace(strings.Join(names, " "))
}
