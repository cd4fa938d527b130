package skills

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"hone/data/search"
)

// Render writes the skill strictly in the Agent Skills format, as its reference
// validator takes it. Without a version, it leaves that key out.
func (s Skill) Render() (string, error) {
	fields, err := decodeFront(s.front)
	if err != nil {
		return "", err
	}
	budget := 10_000
	fields = simplify(fields, &budget)
	metadata := metadataOf(fields)
	set(fields, "triggers", text(""))
	set(fields, triggersKey, text(""))
	moveForeign(fields, metadata)
	version, description, whole := "", s.Description, ""
	if s.Version > 0 {
		version = strconv.Itoa(s.Version)
	}
	if utf8.RuneCountInString(description) > maxDescription {
		description, whole = search.Clip(description, maxDescription), description
	}
	set(metadata, versionKey, text(version))
	set(metadata, triggersKey, text(strings.Join(append(slices.Clone(s.Triggers), ""), "\n")))
	set(metadata, descriptionKey, text(whole))
	set(fields, "name", text(s.Name))
	set(fields, "description", text(description))
	set(fields, "metadata", metadata)
	quoteMarks(fields)
	var front bytes.Buffer
	encoder := yaml.NewEncoder(&front)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(fields), encoder.Close()); err != nil {
		return "", err
	}
	written := strings.ReplaceAll(front.String(), "---", `--\x2d`)
	if _, err := decodeFront("\n" + written); err != nil { // it may have grown past a limit
		return "", err
	}
	return "---\n" + written + "---\n" + s.Body + "\n", nil
}

// simplify copies a node without what the validator's YAML lacks: inline `{}`
// and `[]`, tags, anchors and repeated keys. An alias becomes null if it names
// one of the nodes around it, or once the budget for copies is spent.
func simplify(node *yaml.Node, budget *int, around ...*yaml.Node) *yaml.Node {
	null := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	if node.Alias != nil {
		if *budget -= weight(node.Alias); *budget < 0 || slices.Contains(around, node.Alias) {
			return null
		}
		node = node.Alias
	}
	around = append(around, node)
	out := *node
	out.Anchor, out.Content, out.Style = "", nil, node.Style&^(yaml.FlowStyle|yaml.TaggedStyle)
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" || node.Tag == "!!merge" {
		out.Tag = ""
	}
	for i := 0; i < len(node.Content); i++ {
		child := simplify(node.Content[i], budget, around...)
		if node.Kind != yaml.MappingNode {
			out.Content = append(out.Content, child)
		} else if i++; child.Value != "" && find(&out, child.Value) < 0 {
			out.Content = append(out.Content, child, simplify(node.Content[i], budget, around...))
		}
	}
	if node.Kind != yaml.ScalarNode && len(out.Content) == 0 {
		return null // an empty collection can only be written inline
	}
	return &out
}

// weight is roughly the bytes that a node takes, without what its aliases stand for.
func weight(node *yaml.Node) int {
	sum := 10 + len(node.Value)
	for _, child := range node.Content {
		sum += weight(child)
	}
	return sum
}

// metadataOf returns the metadata as a mapping whose single values are strings.
// Nested values stay nested: the validator takes them, and other clients read them so.
func metadataOf(fields *yaml.Node) *yaml.Node {
	if fields.Kind != yaml.MappingNode {
		*fields = yaml.Node{Kind: yaml.MappingNode}
	}
	metadata := lookup(fields, "metadata")
	if inner, err := decodeFront(metadata.Value); err == nil && strings.HasPrefix(metadata.Value, "{") { // JSON in quotes
		metadata = simplify(inner, new(int))
	}
	if metadata.Kind != yaml.MappingNode {
		other := metadata
		metadata = &yaml.Node{Kind: yaml.MappingNode}
		set(metadata, "metadata", asText(other))
	}
	for _, node := range metadata.Content {
		if node.Kind == yaml.ScalarNode {
			node.Tag = "!!str"
		}
	}
	return metadata
}

// moveForeign moves under metadata, as strings, the keys that the format does not allow at the top.
func moveForeign(fields, metadata *yaml.Node) {
	var kept []*yaml.Node
	for pair := range slices.Chunk(fields.Content, 2) {
		key, value := pair[0], pair[1]
		name := strings.ToLower(key.Value)
		fits := name == "compatibility" && value.Kind == yaml.ScalarNode && utf8.RuneCountInString(value.Value) <= maxCompatibility
		if fits || slices.Contains([]string{"name", "description", "license", "allowed-tools", "metadata"}, name) {
			key.Value, kept = name, append(kept, key, value)
			continue
		}
		for key.Tag = "!!str"; find(metadata, key.Value) >= 0; {
			key.Value = "top-level-" + key.Value
		}
		metadata.Content = append(metadata.Content, key, asText(value))
	}
	fields.Content = kept
}

// asText returns a single value as a string, and a collection as a string of JSON.
func asText(node *yaml.Node) *yaml.Node {
	out := text(node.Value)
	out.LineComment = node.LineComment
	if len(node.Content) == 0 {
		return out
	}
	var value any
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if node.Decode(&value) != nil || encoder.Encode(value) != nil {
		return node // JSON has no form for it, and the validator takes it nested too
	}
	out.Value = strings.TrimSpace(encoded.String())
	return out
}

// quoteMarks puts in double quotes each text with "---", so that Render can
// escape it. The validator ends the front matter at those three, wherever they stand.
func quoteMarks(node *yaml.Node) {
	if strings.Contains(node.Value, "---") {
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, comment := range []*string{&node.HeadComment, &node.LineComment, &node.FootComment} {
		*comment = strings.ReplaceAll(*comment, "---", "—")
	}
	for _, child := range node.Content {
		quoteMarks(child)
	}
}

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// set gives a key its value, or removes the key when the value is empty.
func set(mapping *yaml.Node, key string, value *yaml.Node) {
	i, empty := find(mapping, key), value.Value == "" && len(value.Content) == 0
	switch {
	case i >= 0 && empty:
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	case i >= 0:
		value.LineComment = mapping.Content[i+1].LineComment
		mapping.Content[i].Value, mapping.Content[i+1] = key, value
	case !empty:
		mapping.Content = append(mapping.Content, text(key), value)
	}
}
