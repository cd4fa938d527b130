package core

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"hone/core/loop"
	"hone/core/loose"
	"hone/core/tools"
	"hone/data/search"
	"hone/llm"
)

const maxPlanSteps = 8

// ownTools are the tools through which the model works with its turn. They
// touch nothing else but its memory, and pass the gate like any other.
func (a *AgentCore) ownTools(t *turn) []tools.Tool {
	return []tools.Tool{
		own("use_skill", `Load a skill on offer. Pass "none" if the guidelines given do not fit the request.`, "name", `{"type":"string"}`,
			func(_ context.Context, name string) (tools.Result, error) { return a.useSkill(t, name) }),
		own("plan", "Show the user a short plan. Only for long tasks, together with the first call.", "steps", `{"type":"array","items":{"type":"string"}}`,
			t.plan),
		own("find_tools", "Find more tools, such as reminders, delegation, sending files, a browser and connected services.", "query", `{"type":"string"}`,
			t.findTools),
		a.memoryTool(t),
		own("search_memory", "Search the user's notes and past chats. The query may name a time.", "query", `{"type":"string"}`,
			func(ctx context.Context, query string) (tools.Result, error) { return a.searchFor(ctx, t, query) }),
		{
			Name: dispatcher, Description: "Call a tool that find_tools or a note gave.",
			Schema: func() json.RawMessage {
				return json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object"}},"required":["name"]}`)
			},
			Prepare: func(tools.Env, json.RawMessage) (tools.Call, error) { // only a call that unwrap left as it was comes here
				return tools.Call{}, errors.New("name the tool to call")
			},
		},
	}
}

// own makes a tool of one argument. Its schema is written out, as it is built on every turn.
func own[A any](name, description, argument, schema string, run func(context.Context, A) (tools.Result, error)) tools.Tool {
	return tools.Tool{
		Name: name, Description: description,
		Schema: func() json.RawMessage {
			return fmt.Appendf(nil, `{"type":"object","properties":{%q:%s},"required":[%[1]q]}`, argument, schema)
		},
		Prepare: func(_ tools.Env, raw json.RawMessage) (tools.Call, error) {
			var args map[string]A
			if err := json.Unmarshal(raw, &args); err != nil {
				return tools.Call{}, err
			}
			action := tools.Action{Effect: tools.Reads, Summary: fmt.Sprintf("%s: %v", strings.ReplaceAll(name, "_", " "), args[argument])}
			return tools.Call{Action: action, Run: func(ctx context.Context) (tools.Result, error) { return run(ctx, args[argument]) }}, nil
		},
	}
}

// unwrap turns a call of the dispatcher into the call that it stands for.
func unwrap(call llm.ToolCall) llm.ToolCall {
	if call.Name != dispatcher {
		return call
	}
	args, err := loose.Object(call.Args)
	name, _ := args["name"].(string)
	if err != nil || name == "" {
		return call
	}
	inner, nested := args["arguments"]
	delete(args, "name")
	if !nested {
		inner = args // a small model puts them beside the name
	}
	if inner == nil {
		inner = map[string]any{}
	}
	text, _ := json.Marshal(inner) // it was just decoded
	return llm.ToolCall{ID: call.ID, Name: name, Args: string(text)}
}

// useSkill loads a skill from the shortlist, or declines the router's match.
func (a *AgentCore) useSkill(t *turn, name string) (tools.Result, error) {
	switch {
	case t.Mode == Forced || name == t.Skill && name != "":
		return tools.Result{Text: "Follow the guidelines that you were given.", Own: true}, nil
	case name == "none" || name == "":
		if t.Skill != "" {
			t.drop(Declined)
		}
		return tools.Result{Text: "Answer without a skill.", Own: true}, nil
	}
	if err := a.use(t, name, Loaded); err != nil {
		return tools.Result{}, err
	}
	if llm.EstimateTokens(t.guidelines) > loop.ResultRoom(t.models.Chat.Window) {
		t.drop(TooLong)
		return tools.Result{}, errors.New("that skill is too long for this model; answer without it")
	}
	return tools.Result{Text: t.guidelines, Own: true}, nil
}

func (t *turn) plan(_ context.Context, steps []string) (tools.Result, error) {
	steps = steps[:min(len(steps), maxPlanSteps)]
	for i, step := range steps {
		steps[i] = search.Clip(t.models.Secrets.Redact(step), 120)
	}
	t.emit(Event{Kind: Planned, Plan: steps})
	return tools.Result{Text: "The user has seen the plan. Carry it out.", Own: true}, nil
}

// findTools gives the tools that match, or else every name, so that each can be reached.
func (t *turn) findTools(_ context.Context, query string) (tools.Result, error) {
	room := loop.ResultRoom(t.models.Chat.Window) - 50
	found := t.tools.find(search.Request{Kind: search.Task, Terms: search.Terms(query)}, 0, maxPicked+2)
	if exact, ok := t.tools.lookup(strings.TrimSpace(query)); ok {
		found, room = []tools.Tool{exact}, t.models.Chat.Window
	}
	if lines := describe(found, room); len(lines) > 0 {
		return tools.Result{Text: strings.Join(lines, "\n") + "\nCall one with " + dispatcher + ".", Own: true}, nil
	}
	all, _ := t.tools.all()
	names := make([]string, len(all))
	for i, tool := range all {
		names[i] = tool.Name
	}
	return tools.Result{Text: "No match. Ask again with one of these names:\n" + strings.Join(names, "\n"), Own: true}, nil
}
