// Package skills owns SKILL.md files, their versions, and the router that
// matches a request to one. It may import llm and data.
package skills

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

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
