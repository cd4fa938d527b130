package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"hone/core/tools"
	"hone/llm"
)

// maxName is the longest tool name that every provider takes.
const maxName = 64

// Warning is what the owner must know before a server is started or called.
func Warning(name string) string {
	return fmt.Sprintf("The MCP server %q runs unconfined, with your rights: Hone cannot limit what it reads, changes or sends.", name)
}

// plainName keeps the characters that every provider takes.
func plainName(server, tool string) string {
	name := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, server+"_"+tool)
	if name[0] <= '9' { // a digit or a hyphen
		return "_" + name
	}
	return name
}

// offer gives each slot its tools. Where names meet, all of them get a suffix, so that a
// newcomer cannot take over a name, and with it the owner's rule for another tool.
func offer(slots []*slot) (all []tools.Tool) {
	uses := map[string]int{}
	for _, slot := range slots {
		for _, tool := range slot.listed() {
			uses[plainName(slot.name, tool.Name)]++
		}
	}
	for _, slot := range slots {
		slot.names = []string{}
		for _, tool := range slot.listed() {
			name := plainName(slot.name, tool.Name)
			for taken := uses[name] > 1 || len(name) > maxName; taken; uses[name]++ {
				sum := sha256.Sum256([]byte(name + "\x00" + slot.name + "\x00" + tool.Name))
				name = fmt.Sprintf("%.*s_%x", maxName-9, name, sum[:4])
				taken = uses[name] > 0
			}
			offered := slot.server.tool(name, tool)
			offered.Server = slot.name
			slot.names, all = append(slot.names, name), append(all, offered)
		}
	}
	return all
}

// tool leaves the effect undeclared: a server's hints about itself prove nothing.
func (s *server) tool(name string, tool listed) tools.Tool {
	return tools.Tool{
		Name: name, Description: tool.Description, Schema: func() json.RawMessage { return tool.Schema },
		Prepare: func(_ tools.Env, args json.RawMessage) (tools.Call, error) {
			if len(args) == 0 || string(args) == "null" {
				args = json.RawMessage("{}")
			}
			var detail bytes.Buffer
			if err := json.Indent(&detail, args, "", "  "); err != nil {
				return tools.Call{}, err
			}
			return tools.Call{
				Action: tools.Action{Summary: "call " + name, Detail: detail.String(), Warning: Warning(s.name), Unconfined: true},
				Run:    func(ctx context.Context) (tools.Result, error) { return s.call(ctx, tool.Name, args) },
			}, nil
		},
	}
}

// convert passes on all that a model can take, and names the rest.
func convert(answer *sdk.CallToolResult) (result tools.Result) {
	var parts []string
	binary := func(what, mediaType string, content []byte) string {
		// A provider refuses the whole request over an image that is not of its stated type.
		if image, ok := llm.AsImage(content); ok {
			result.Images = append(result.Images, image)
			return fmt.Sprintf("[%s: %s]", what, image.Type)
		}
		if len(content) > 0 && utf8.Valid(content) && !bytes.ContainsRune(content, 0) {
			return fmt.Sprintf("[%s]\n%s", what, content)
		}
		return fmt.Sprintf("[%s: %d bytes of %s, not shown]", what, len(content), cmp.Or(mediaType, "data"))
	}
	for _, content := range answer.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, c.Text)
		case *sdk.ImageContent:
			parts = append(parts, binary("image", c.MIMEType, c.Data))
		case *sdk.AudioContent:
			parts = append(parts, binary("audio", c.MIMEType, c.Data))
		case *sdk.ResourceLink:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("[link %s] %s %s", c.URI, cmp.Or(c.Title, c.Name), c.Description)))
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil && r.Blob != nil {
				parts = append(parts, binary("resource "+r.URI, r.MIMEType, r.Blob))
			} else if r != nil {
				parts = append(parts, fmt.Sprintf("[resource %s]\n%s", r.URI, r.Text))
			}
		}
	}
	if value := answer.StructuredContent; value != nil && !repeats(value, answer.Content, parts) {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		if encoder.Encode(value) == nil {
			parts = append(parts, strings.TrimSpace(text.String()))
		}
	}
	result.Text = strings.Join(parts, "\n")
	return result
}

// repeats reports whether structured content only says again what the other content
// says: as JSON text, which the protocol recommends, or wrapped in one key, as SDKs do.
func repeats(value any, content []sdk.Content, texts []string) bool {
	forms := []any{value}
	if wrapper, _ := value.(map[string]any); len(wrapper) == 1 {
		forms = slices.AppendSeq(forms, maps.Values(wrapper))
	}
	if whole, err := json.Marshal(content); err == nil {
		texts = append(slices.Clip(texts), string(whole))
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		var parsed any
		isJSON := json.Unmarshal([]byte(text), &parsed) == nil
		return slices.ContainsFunc(forms, func(form any) bool { return form == text || isJSON && reflect.DeepEqual(form, parsed) })
	})
}
