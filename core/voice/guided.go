package voice

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"hone/core/loose"
	"hone/data/search"
	"hone/llm"
)

//go:embed guided.md
var sortPrompt string

// maxReadOut is how much of a result is read out, in characters.
const maxReadOut = 500

// Guided lets a chat model that has no tools of its own be the voice. It only sorts what the owner
// says, and chats. Code makes the calls, with the owner's own words, and reads results out as they are.
type Guided struct{ llm.Model }

// Stream implements llm.Model.
func (g Guided) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	if llm.NativeTools(ctx, g.Model) {
		return g.Model.Stream(ctx, req)
	}
	return func(yield func(llm.Chunk, error) bool) {
		words, news := unanswered(req.Messages)
		if news != "" && !yield(llm.Chunk{Text: news}, nil) {
			return
		}
		if words == "" {
			yield(llm.Chunk{Finish: &llm.Finish{}}, nil)
			return
		}
		task := taskMeant(words, req.Messages)
		sorted, err := llm.Collect(ctx, g.Model, sorting(words, task), nil)
		for _, attempt := range sorted.Attempts {
			if !yield(llm.Chunk{Attempt: &attempt}, nil) {
				return
			}
		}
		switch call := callFor(sorted.Text, words, task); {
		case err != nil:
			yield(llm.Chunk{}, err)
		case call == nil:
			g.Model.Stream(ctx, chatting(req))(yield)
		case yield(llm.Chunk{Call: call}, nil):
			yield(llm.Chunk{Finish: &llm.Finish{}}, nil)
		}
	}
}

// ownWords returns what the owner said or typed in a message, or "" for any other.
func ownWords(m llm.Message) string {
	if m.Role != llm.User || strings.HasPrefix(m.Text, taskEnded) || strings.Contains(m.Text, taskAsks) {
		return ""
	}
	return strings.TrimPrefix(m.Text, typedNote)
}

// unanswered returns the owner's words since the last reply, and what is to be read out of the results and notes among them.
func unanswered(messages []llm.Message) (words, news string) {
	for _, m := range slices.Backward(messages) {
		if m.Role == llm.Assistant || m.Role == llm.System {
			break
		} else if own := ownWords(m); own != "" {
			words = strings.TrimSpace(own + " " + words)
		} else {
			news = readOut(m.Text) + "\n" + news
		}
	}
	return words, news
}

// readOut takes from a note or a result what is meant for the owner: its fenced material, and what it says of a task.
func readOut(text string) string {
	var out, block, fence string
	for line := range strings.SplitSeq(text, "\n") {
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = line
		case fence != "" && line == fence:
			if short := search.Clip(block, maxReadOut); short != search.Clip(block, 2*maxTold) {
				block = short + " The rest is on the screen."
			}
			out, block, fence = out+block+"\n", "", ""
		case fence != "":
			if name, _, found := strings.Cut(line, ", from "); found && block == "" && strings.HasPrefix(name, "Task ") {
				line = name + " has ended."
			}
			block += line + "\n"
		case strings.HasPrefix(line, "Task ") || !strings.Contains(text, "\n```"):
			out += strings.NewReplacer("Error: ", "", "denied: ", "", taskAsks, " waits for your approval on the screen.").Replace(line) + "\n"
		}
	}
	return out
}

// taskMeant returns the task that the owner names, or else the last one begun, or 0.
func taskMeant(words string, messages []llm.Message) int64 {
	_, after, _ := strings.Cut(strings.ToLower(words), "task ")
	after, _, _ = strings.Cut(after, " ")
	task, _ := strconv.ParseInt(strings.TrimRight(after, ".,!?"), 10, 64)
	for _, m := range slices.Backward(messages) {
		var begun int64
		if _, err := fmt.Sscanf(m.Text, "Task %d is", &begun); err == nil && task == 0 {
			return begun
		}
	}
	return task
}

// sorting asks for the kind of the owner's words, and allows only the kinds that could apply.
func sorting(words string, task int64) llm.Request {
	var messages []llm.Message
	for i, part := range append(strings.Split(strings.TrimSpace(sortPrompt), "\n---\n"), words) {
		messages = append(messages, llm.Message{Role: []llm.Role{llm.Assistant, llm.User}[i%2], Text: part})
	}
	messages[0].Role = llm.System
	kinds, writing := `"work"`, ""
	names := func(cues ...string) bool {
		return slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(strings.ToLower(words), cue) })
	}
	if !search.Wants(words, "").Tools() && !names("news", "weather") { // or it would make the answer up
		kinds += `,"chat"`
	}
	if task != 0 {
		kinds += `,"progress"`
	}
	if task != 0 && names("cancel", "abort", "task", "job", "work") { // a bare "stop" is about its talking
		kinds += `,"cancel"`
	}
	if names("scratch") {
		kinds += `,"read_scratchpad"`
		writing = `,{"type":"object","properties":{"kind":{"enum":["write_scratchpad"]},"text":{"type":"string"}},"required":["kind","text"]}`
	}
	schema := `{"title":"kind","anyOf":[{"type":"object","properties":{"kind":{"enum":[` + kinds + `]}},"required":["kind"]}` + writing + `]}`
	return llm.Request{Messages: messages, Format: &llm.Format{Name: "kind", Schema: json.RawMessage(schema)}, MaxTokens: 200, Temperature: new(0.0)}
}

// callFor turns the model's sorting into a call, or nil for chat.
func callFor(sorted, words string, task int64) *llm.ToolCall {
	answer, _ := loose.Object(sorted) // what cannot be read is chat
	text, _ := answer["text"].(string)
	call := func(name string, args any) *llm.ToolCall {
		written, _ := json.Marshal(args) // of plain values
		return &llm.ToolCall{Name: name, Args: string(written)}
	}
	switch answer["kind"] {
	case "work":
		return call("delegate", delegateArgs{words})
	case "progress":
		return call("task_status", statusArgs{task})
	case "cancel":
		return call("cancel_task", taskArgs{task})
	case "read_scratchpad":
		return call("scratchpad", padArgs{Action: "read"})
	case "write_scratchpad":
		return call("scratchpad", padArgs{Action: "append", Text: text})
	}
	return nil
}

// chatting leaves of a request what was said aloud. Told of tools that it cannot call, a small model pretends to.
func chatting(req llm.Request) llm.Request {
	opening, rest, _ := strings.Cut(strings.TrimSpace(builtInPrompt), "\n\n")
	messages := []llm.Message{{Role: llm.System, Text: strings.Replace(req.Messages[0].Text, opening+"\n\n"+rest, opening, 1)}}
	for _, m := range req.Messages[1:] {
		if m.Role != llm.Assistant {
			m = llm.Message{Role: llm.User, Text: ownWords(m)}
		}
		messages = append(messages, llm.Message{Role: m.Role, Text: m.Text})
	}
	return llm.Request{Messages: llm.Repair(messages), MaxTokens: 200}
}
