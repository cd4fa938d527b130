package loop

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"hone/core/loose"
	"hone/llm"
)

// Sizes, in tokens.
const (
	maxResult   = 8000
	oldResult   = 80 // what is left of a result once it is compacted
	leastResult = 200
	perMessage  = 8
	perImage    = 1200
)

// ReplyRoom is the part of a window that is kept free for the reply.
func ReplyRoom(window int) int { return min(1024, window/4) }

// ResultRoom is the most that one result may take of a window.
func ResultRoom(window int) int { return min(maxResult, window/4) }

// Cost estimates the tokens of messages.
func Cost(messages ...llm.Message) (cost int) {
	for _, m := range messages {
		cost += perMessage + llm.EstimateTokens(m.Text) + perImage*len(m.Images)
		for _, call := range m.Calls {
			cost += perMessage + llm.EstimateTokens(call.Args)
		}
	}
	return cost
}

// ToolCost estimates the tokens of the tools' schemas. Their keys are common words, so bytes are a fair guide.
func ToolCost(tools []llm.ToolSpec) (cost int) {
	for _, tool := range tools {
		cost += perMessage + (len(tool.Name)+len(tool.Description)+len(tool.Schema))/3
	}
	return cost
}

// entry is a message, and for a result the whole of it.
type entry struct {
	llm.Message
	cost    int
	whole   string
	spilled string
}

func newEntry(m llm.Message) *entry { return &entry{Message: m, cost: Cost(m), whole: m.Text} }

// prompt is the conversation as the model sees it, kept within its window.
type prompt struct {
	task            Task
	window          int
	system, opening *entry
	history         []*entry
	steps           [][]*entry
	refused         int
}

func newPrompt(task Task) prompt {
	entries := make([]*entry, len(task.Messages))
	for i, m := range task.Messages {
		entries[i] = newEntry(m)
	}
	last := len(entries) - 1
	return prompt{task: task, window: task.Window, system: entries[0], history: entries[1:last], opening: entries[last]}
}

func (p *prompt) entries() []*entry {
	return slices.Concat([]*entry{p.system}, p.history, []*entry{p.opening}, slices.Concat(p.steps...))
}

func (p *prompt) cost() int {
	cost := ToolCost(p.task.Tools)
	for _, e := range p.entries() {
		cost += e.cost
	}
	return cost
}

func (p *prompt) request() llm.Request {
	req := llm.Request{Tools: p.task.Tools}
	for _, e := range p.entries() {
		req.Messages = append(req.Messages, e.Message)
	}
	if p.task.Local { // it can ramble for ever, and local servers sample wildly by default
		req.Temperature = new(0.4)
		req.MaxTokens = min(p.window/2, max(p.window-p.cost(), ReplyRoom(p.window)))
	}
	return req
}

func (p *prompt) add(text string, calls []llm.ToolCall, outputs []output) {
	step := []*entry{newEntry(llm.Message{Role: llm.Assistant, Text: text, Calls: calls})}
	for i, call := range calls {
		result := newEntry(llm.Message{Role: llm.Tool, CallID: call.ID, ToolName: call.Name, Text: outputs[i].Text, Images: outputs[i].Images})
		p.shorten(result, ResultRoom(p.window))
		step = append(step, result)
	}
	p.steps = append(p.steps, step)
}

// say adds words of the user, or of Hone in the user's place, to the last step.
func (p *prompt) say(texts ...string) {
	for _, text := range texts {
		if last := len(p.steps) - 1; text != "" {
			p.steps[last] = append(p.steps[last], newEntry(llm.Message{Role: llm.User, Text: text}))
		}
	}
}

// fit gives up what matters least until the prompt fits, and no more: the arguments
// of calls that have run, the longest results, old steps, and the earlier conversation last of all.
func (p *prompt) fit() {
	over := func() int { return p.cost() + ReplyRoom(p.window) - p.window }
	last := len(p.steps) - 1
	for _, e := range slices.Concat(p.steps...) {
		if len(e.Calls) > 0 && over() > 0 {
			abridge(e)
		}
	}
	for limit := ResultRoom(p.window); last >= 0 && over() > 0 && limit > leastResult; {
		limit = max(limit*9/10, leastResult)
		for _, e := range slices.Concat(p.steps...) {
			p.shorten(e, limit)
		}
	}
	for i := 0; i < last && over() > 0; i++ {
		p.compact(p.steps[i])
	}
	for i := 0; i < last && over() > 0; i++ {
		p.steps[i] = slices.DeleteFunc(p.steps[i], func(e *entry) bool { return e.Role != llm.User }) // what the user said stays
	}
	for len(p.history) > 0 && (over() > 0 || p.history[0].Role != llm.User) {
		p.history = p.history[1:]
		if last < 0 {
			p.refused++
		}
	}
}

// tighten takes the server's word that the prompt is too long, and reports whether it could be made shorter.
func (p *prompt) tighten() bool {
	before := p.cost()
	p.window = min(p.window, before+ReplyRoom(p.window)) * 2 / 3
	p.fit()
	return p.cost() < before
}

func (p *prompt) compact(step []*entry) {
	for _, e := range step {
		if e.Role == llm.Tool {
			e.Images = nil
			e.cost = Cost(e.Message)
			p.shorten(e, oldResult)
		}
	}
}

// shorten keeps the head and tail of a result, and says where the whole of it is.
func (p *prompt) shorten(e *entry, limit int) {
	if e.Role != llm.Tool || e.cost-perImage*len(e.Images) <= limit+perMessage {
		return
	}
	if e.spilled == "" {
		e.spilled = p.task.Spill(e.whole)
	}
	gap := fmt.Sprintf("\n[Cut here. The result has %d lines", strings.Count(e.whole, "\n")+1)
	if e.spilled != "" {
		gap += ", all in " + e.spilled
	}
	gap += ".]\n"
	for keep := min(len(e.whole), 5*limit); ; keep = keep * 9 / 10 {
		head, tail := e.whole[:keep*2/3], e.whole[len(e.whole)-keep/3:]
		if e.Text = strings.ToValidUTF8(head+gap+tail, ""); keep == 0 || llm.EstimateTokens(e.Text) <= limit {
			e.cost = Cost(e.Message)
			return
		}
	}
}

// abridge cuts the long arguments of calls that have run, such as a file's content.
func abridge(e *entry) {
	const longest = 300
	e.Calls = slices.Clone(e.Calls)
	for i, call := range e.Calls {
		if len(call.Args) <= longest {
			continue
		}
		args, _ := loose.Object(call.Args) // unreadable arguments are of no more use
		for name, value := range args {
			if text := fmt.Sprint(value); len(text) > longest {
				args[name] = strings.ToValidUTF8(text[:longest/3], "") + " [the rest is not shown]"
			}
		}
		if short, err := json.Marshal(args); err == nil {
			e.Calls[i].Args = string(short)
		}
	}
	e.cost = Cost(e.Message)
}
