package skills

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"hone/data"
)

// FrontMatter reads any Markdown file's front matter as leniently as a skill's. Its errors are SyntaxErrors.
func FrontMatter(text string) (fields *yaml.Node, body string, err error) {
	front, body, err := cutFront(text)
	if err != nil {
		return nil, "", err
	}
	fields, err = decodeFront(front)
	return fields, body, err
}

// SyntaxError says where a SKILL.md is wrong.
type SyntaxError struct {
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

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
