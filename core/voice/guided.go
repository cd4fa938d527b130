package voice

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"hone/core"
	"hone/core/loose"
	"hone/data/search"
	"hone/llm"
	"hone/memory/claim"
)

// sortPrompt has a part for each kind: its line, and pairs of lines that are examples.
//
//go:embed guided.md
var sortPrompt string

// maxReadOut is how much of a result is read out, in characters.
const maxReadOut = 500

var errLeft = errors.New("the reader has left")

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
		kind, text, err := g.sort(ctx, words, kindsFor(words, task), yield)
		switch call := callFor(kind, text, words, task); {
		case errors.Is(err, errLeft):
		case err != nil:
			yield(llm.Chunk{}, err)
		case kind == "chat":
			g.Model.Stream(ctx, chatting(req))(yield)
		case yield(call, nil):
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

// kindsFor returns the kinds that the owner's words could be of. The first is taken when the model names none.
func kindsFor(words string, task int64) []string {
	said := strings.FieldsFunc(strings.ToLower(words), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	has := func(cues string) bool {
		return slices.ContainsFunc(said, func(word string) bool { return strings.Contains(" "+cues+" ", " "+word+" ") })
	}
	stops, named := has("cancel abort stop drop"), task != 0 && has("task job")
	kinds := []string{"chat", "work"}
	switch wish := claim.ReadWish(words); {
	case wish.Forget && !named: // in chat it would say that it has
		return []string{"forget"}
	case wish.Remember && !wish.More:
		return []string{"remember"}
	case len(said) <= 4 && stops && named: // at once: the task may be keeping the model busy
		return []string{"cancel"}
	case len(said) <= 4 && has("enough quiet") || len(said) == 1 && has("stop wait"):
		return []string{"hush"}
	case has("scratchpad scratch"):
		return append(kinds, "read_scratchpad", "write_scratchpad")
	case search.Wants(words, "").Tools() || has("news weather remind"): // in chat it would make the answer up
		kinds = kinds[1:]
	}
	if named || task != 0 && has("progress status going done finished ready yet") {
		kinds = append(kinds, "progress")
	}
	// "Cancel my appointment" is work, which a small model does not see.
	if task != 0 && stops && (named || has("working") || has("cancel abort") && slices.Contains([]string{"it", "that"}, said[len(said)-1])) {
		kinds = append(kinds, "cancel")
	}
	return kinds
}

// sort has the model choose among kinds, if there are several. It sees only their lines
// and examples, as a server on a CPU reads the prompt anew after each other request.
func (g Guided) sort(ctx context.Context, words string, kinds []string, yield func(llm.Chunk, error) bool) (kind, text string, err error) {
	if len(kinds) == 1 {
		return kinds[0], "", nil
	}
	parts := strings.Split(strings.TrimSpace(sortPrompt), "\n---\n")
	messages := []llm.Message{{Role: llm.System, Text: parts[0]}}
	var options []string
	for _, part := range parts[1:] {
		lines := strings.Split(part, "\n")
		name, _, _ := strings.Cut(lines[0], ":")
		if !slices.Contains(kinds, name) {
			continue
		}
		messages[0].Text += "\n- " + lines[0]
		for pair := range slices.Chunk(lines[1:], 2) {
			messages = append(messages, llm.Message{Role: llm.User, Text: pair[0]}, llm.Message{Role: llm.Assistant, Text: pair[1]})
		}
		options = append(options, schemaOf(name))
	}
	reply, err := llm.Collect(ctx, g.Model, llm.Request{
		Messages: append(messages, llm.Message{Role: llm.User, Text: words}), MaxTokens: 200, Temperature: new(0.0),
		Format: &llm.Format{Name: "kind", Schema: json.RawMessage(`{"title":"kind","anyOf":[` + strings.Join(options, ",") + `]}`)},
	}, nil)
	for _, attempt := range reply.Attempts {
		if !yield(llm.Chunk{Attempt: &attempt}, nil) {
			return "", "", errLeft
		}
	}
	answer, _ := loose.Object(reply.Text) // what cannot be read names no kind
	kind, _ = answer["kind"].(string)
	text, _ = answer["text"].(string)
	return kinds[max(slices.Index(kinds, kind), 0)], text, err
}

func schemaOf(kind string) string {
	start := `{"type":"object","properties":{"kind":{"enum":["` + kind + `"]}`
	if kind == "write_scratchpad" {
		return start + `,"text":{"type":"string"}},"required":["kind","text"]}`
	}
	return start + `},"required":["kind"]}`
}

// callFor is what follows from any kind but chat.
func callFor(kind, text, words string, task int64) llm.Chunk {
	call := func(name string, args any) llm.Chunk {
		written, _ := json.Marshal(args) // of plain values
		return llm.Chunk{Call: &llm.ToolCall{Name: name, Args: string(written)}}
	}
	return map[string]llm.Chunk{
		"hush":             {Text: "Okay."},
		"forget":           {Text: core.NotForgotten},
		"remember":         {Text: "The screen will show what I keep of that."},
		"work":             call("delegate", delegateArgs{words}),
		"progress":         call("task_status", statusArgs{task}),
		"cancel":           call("cancel_task", taskArgs{task}),
		"read_scratchpad":  call("scratchpad", padArgs{Action: "read"}),
		"write_scratchpad": call("scratchpad", padArgs{Action: "append", Text: text}),
	}[kind]
}

// chatting leaves of a request the talk and the results. Shown tools or what came of calls, a small model pretends to make them.
func chatting(req llm.Request) llm.Request {
	opening, rest, _ := strings.Cut(strings.TrimSpace(builtInPrompt), "\n\n")
	messages := []llm.Message{{Role: llm.System, Text: strings.Replace(req.Messages[0].Text, opening+"\n\n"+rest, opening, 1)}}
	for i, m := range req.Messages[1:] {
		switch last := len(messages) - 1; {
		case len(m.Calls) > 0 && messages[last].Role == llm.User:
			messages = messages[:last]
		case m.Role == llm.Assistant && req.Messages[i].Role != llm.Tool:
			messages = append(messages, llm.Message{Role: m.Role, Text: m.Text})
		case m.Role == llm.User:
			messages = append(messages, llm.Message{Role: m.Role, Text: cmp.Or(ownWords(m), "Any news?")})
		}
	}
	return llm.Request{Messages: llm.Repair(messages), MaxTokens: 200}
}
