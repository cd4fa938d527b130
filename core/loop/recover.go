package loop

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hone/core/loose"
	"hone/llm"
)

// maxCalls bounds the calls of one step.
const maxCalls = 32

const askAgain = "That looked like a tool call, but nothing ran. If you meant to call a tool, reply with the call alone, in valid JSON. If it was your answer, give it again."

// read splits a reply into its text and its calls, those written as text
// included. When it cannot tell a call from an answer, it returns a question for the model, once.
func (r *run) read(reply llm.Reply) (text string, calls []llm.ToolCall, doubt string) {
	text, calls = reply.Text, reply.Calls
	if len(calls) == 0 && !reply.Truncated {
		var unsure bool
		if text, calls, unsure = written(reply.Text, r.Knows, r.quoted); unsure && !r.nudged {
			r.nudged, doubt = true, askAgain
		}
		for i := range calls {
			calls[i].ID = fmt.Sprintf("text%02d%03d", len(r.prompt.steps)%100, i) // some servers want nine letters and digits
		}
	}
	return text, calls[:min(len(calls), maxCalls)], doubt
}

// quoted reports whether a call's text stands in something that the model was
// given. Then it is repeating a page or a message, and not acting.
func (r *run) quoted(call string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	return slices.ContainsFunc(r.prompt.entries(), func(e *entry) bool {
		return e.Role != llm.Assistant && strings.Contains(squeeze(e.whole), squeeze(call))
	})
}

// The marks with which the common model families begin a call.
var marks = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(<tool_call>|<\|tool_call\|>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=)`)
})

// written finds the calls in a reply. Only a reply that ends in them has any: a
// call in a sentence, in code, or with words after it is an example.
func written(reply string, knows, quoted func(string) bool) (text string, calls []llm.ToolCall, unsure bool) {
	trimmed := strings.TrimSpace(reply)
	if !strings.ContainsAny(trimmed, "{<") {
		return reply, nil, false
	}
	known := func(calls []llm.ToolCall) bool {
		return len(calls) > 0 && !slices.ContainsFunc(calls, func(c llm.ToolCall) bool { return !knows(c.Name) })
	}
	if fenced, ok := strings.CutPrefix(trimmed, "```"); ok && strings.Count(trimmed, "```") == 2 && strings.HasSuffix(fenced, "```") {
		_, code, _ := strings.Cut(strings.TrimSuffix(fenced, "```"), "\n")
		calls, _ := parseCalls(code)
		return reply, nil, known(calls) && !quoted(code) // both a call and an example look like this
	}
	start, marked := 0, false
	if at := marks().FindStringIndex(trimmed); at != nil {
		start, marked = at[0], true
	}
	before, tail := trimmed[:start], trimmed[start:]
	if strings.Count(before, "`")%2 == 1 || strings.Count(before, "~~~")%2 == 1 {
		return reply, nil, false
	}
	calls, bodies := parseCalls(tail)
	lead := strings.TrimSpace(before)
	// Words that announce a step lead into a call. Any others may lead into an example.
	acts := lead == "" || announces(strings.TrimSuffix(lead, ":")) && !example().MatchString(lead)
	switch {
	case slices.ContainsFunc(bodies, quoted):
		return reply, nil, false
	case len(calls) > 0 && acts && (marked || known(calls)):
		return lead, calls, false
	}
	return reply, nil, marked && (len(calls) > 0 || strings.HasSuffix(tail, ">") || !strings.Contains(tail, "</") && strings.Contains(tail, "{"))
}

var example = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(example|e\.g|like (this|so)|looks? like|format|syntax|show you|illustrate)\b`)
})

// parseCalls reads a text that is nothing but calls. It also returns the text of each.
func parseCalls(text string) (calls []llm.ToolCall, bodies []string) {
	unmark := strings.NewReplacer("<tool_call>", "\x00", "</tool_call>", "\x00", "<|tool_call|>", "\x00", "[TOOL_CALLS]", "\x00",
		"<|python_tag|>", "\x00", "<function=", "\x00<function=", "</function>", "\x00")
	for body := range strings.SplitSeq(unmark.Replace(text), "\x00") {
		if body = strings.TrimSpace(body); body == "" {
			continue
		}
		found := parseBody(body)
		bodies = append(bodies, body)
		if len(found) == 0 {
			return nil, bodies
		}
		calls = append(calls, found...)
	}
	return calls, bodies
}

// parseBody reads {"name": …, "arguments": …}, a list of those, or <function=name> and its arguments.
func parseBody(body string) (calls []llm.ToolCall) {
	if rest, ok := strings.CutPrefix(body, "<function="); ok {
		name, args, _ := strings.Cut(rest, ">")
		return []llm.ToolCall{{Name: name, Args: taggedArguments(args)}}
	}
	if !strings.HasPrefix(body, "[") {
		object, err := loose.Object(body)
		if err != nil {
			return nil
		}
		return asCalls([]any{object})
	}
	wrapped, err := loose.Object(`{"calls":` + body)
	if err != nil {
		return nil
	}
	list, _ := wrapped["calls"].([]any)
	return asCalls(list)
}

func asCalls(list []any) (calls []llm.ToolCall) {
	for _, item := range list {
		object, _ := item.(map[string]any)
		if function, ok := object["function"].(map[string]any); ok {
			object = function
		}
		name, _ := object["name"].(string)
		args, found := object["arguments"]
		if !found {
			args, found = object["parameters"]
		}
		text, err := json.Marshal(args)
		if name == "" || !found || err != nil || object["description"] != nil { // with a description it is a tool's definition
			return nil
		}
		calls = append(calls, llm.ToolCall{Name: name, Args: string(text)})
	}
	return calls
}

// taggedArguments turns <parameter=name>value</parameter> into JSON, and leaves JSON as it is.
func taggedArguments(text string) string {
	parts := strings.Split(text, "<parameter=")
	args := map[string]string{}
	for _, part := range parts[1:] {
		name, value, _ := strings.Cut(part, ">")
		value, _, closed := strings.Cut(value, "</parameter>")
		if !closed {
			return text
		}
		args[name] = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
	}
	if encoded, err := json.Marshal(args); err == nil && len(parts) > 1 {
		return string(encoded)
	}
	return text
}
