package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hone/llm"
	"hone/llm/llmtest"
)

// agentsWorld has a coach, who can only read files and delegate, and a model that does as a request's last line says:
// "TOOL ARGS" calls that tool and tells its result, "hang" never answers, and all else is said back with the persona.
func agentsWorld(t *testing.T) *chatWorld {
	t.Parallel()
	w := newChatWorld(t, startTelegram(t), true)
	w.write("agents/coach/AGENT.md", "---\ndescription: Plans runs.\ntools: [read_file, delegate]\n---\nCoach here.\n")
	w.write("workspace/note.txt", "Words of a stranger.")
	w.answers(obey)
	return w
}

func obey(request string, call llmtest.Call) *llmtest.Response {
	if tool, args, _ := strings.Cut(request, " "); strings.HasPrefix(args, "{") {
		return callsTool(call, tool, args)
	}
	persona, _, _ := strings.Cut(call.Messages[0].Text, " ")
	return &llmtest.Response{Text: fmt.Sprintf("%s/%s heard %s", persona, call.Model, request), Hang: request == "hang"}
}

func handTo(taker, task string) string { return "delegate " + jsonOf("to", taker, "task", task) }

func (w *chatWorld) lastChat() llmtest.Call { return lastOf(w.chatCalls()) }

func TestOneShotWaitsForWhatItDelegates(t *testing.T) {
	w := agentsWorld(t)
	w.prints([]string{"ask", "Ask the coach what to do"})
	if note := w.lastChat().Last(); !strings.Contains(note, "coach (Plans runs.)") {
		t.Errorf("naming an agent did not bring the tool: %s", note)
	}
	for request, wanted := range map[string]bool{
		"hi": false, "Tell me when the next coach leaves for Porto": false, "What does the coach agent think of rest days?": true,
		"Research heat pumps in the background": true, "Ask a stronger model whether this proof holds": true,
	} {
		if w.prints([]string{"ask", request}); strings.Contains(string(w.lastChat().Body), "delegate") != wanted {
			t.Errorf("%q came with the tool: %v", request, !wanted)
		}
	}
	w.prints([]string{"ask", "-s", "s", handTo("coach", "plan a run")}, "is with coach", "from coach: plan a run", "Coach/scripted heard plan a run")
	if out := w.prints([]string{"ask", "-s", "s", "and then?"}); strings.Contains(out, "from coach") {
		t.Errorf("the result came twice: %s", out)
	}
	if history := w.lastChat().Messages; !slices.ContainsFunc(history, func(m llm.Message) bool {
		return m.Role == llm.Assistant && strings.Contains(m.Text, "heard plan a run")
	}) {
		t.Errorf("the conversation lacks the result: %+v", history)
	}

	w.prints([]string{"ask", handTo("strong", "prove it")}, "set strong_model")
	w.write("agents/meal-planner/AGENT.md", "Meals here.")
	w.prints([]string{"ask", handTo("Meal_planner", "stew")}, "Meals/scripted heard stew")
	w.prints([]string{"ask", handTo("cook", "stew")}, `agent "cook" not found; there are: self, coach`)
	w.prints([]string{"ask", "--incognito", handTo("self", "think")}, `there is no tool "delegate"`)
	w.write("config.yaml", "strong_model: openai/large\n")
	w.prints([]string{"ask", "--json", handTo("strong", "prove it")}, `"results":[{`, "You/large heard prove it")

	w.prints([]string{"delegate", "self", "count sheep"}, "is with a subagent")
	w.until("a worker's result comes", func() bool { return strings.Contains(w.prints([]string{"ask", "hi"}), "heard count sheep") })
}

func TestASmallModelNeedNotCallTheTool(t *testing.T) {
	w := agentsWorld(t)
	w.write("config.yaml", "providers:\n  openai:\n    native_tools: false\n")
	w.prints([]string{"ask", "Ask the coach for a warm-up tip"}, "I have asked coach.", "Coach/scripted heard I ask you for a warm-up tip")
	w.prints([]string{"safe", "on"})
	if out := w.prints([]string{"ask", "Ask the coach for a warm-up tip"}); strings.Contains(out, "is with coach") {
		t.Errorf("safe mode let it through: %s", out)
	}
}

func TestDelegationGainsNoRightsAndEnds(t *testing.T) {
	w := agentsWorld(t)
	const write = `write_file {"path":"made.txt","content":"x"}`
	w.prints([]string{"ask", "-a", "coach", handTo("default", write)}, `there is no tool "write_file"`)
	w.prints([]string{"ask", "-a", "coach", handTo("default", handTo("self", write))}, `there is no tool "write_file"`)
	w.prints([]string{"ask", handTo("self", `schedule {"when":"every day at 9","do":"more"}`)}, `there is no tool "schedule"`)
	w.prints([]string{"ask", handTo("self", `shell {"command":"touch made.txt"}`)}, "(Not allowed: ", "nobody is here to ask")
	w.prints([]string{"ask", handTo("self", handTo("self", handTo("self", write)))}, `there is no tool "delegate"`)
	if _, err := os.Stat(filepath.Join(w.home, "workspace/made.txt")); err == nil {
		t.Error("a delegated task wrote what its asker could not")
	}

	// What a task has read stays outside text in the conversation that gets its result.
	w.prints([]string{"ask", "-s", "clean", handTo("coach", "plan")}, "heard plan")
	w.prints([]string{"ask", "-s", "clean", handTo("coach", "again")}, "heard again")
	w.prints([]string{"ask", "-s", "read", handTo("coach", `read_file {"path":"note.txt"}`)}, "Words of a stranger.")
	w.prints([]string{"ask", "-s", "read", handTo("coach", "again")}, "denied: no standing rule can cover this call")
}

func TestREPLGetsADelegatedResult(t *testing.T) {
	w := agentsWorld(t)
	repl := w.command()
	in, _ := repl.StdinPipe()
	repl.Stdout, repl.Stderr = &w.log, &w.log
	must(t, repl.Start())
	defer func() { _, _ = in.Close(), repl.Wait() }()
	fmt.Fprintln(in, "/delegate coach plan a run")
	w.until("the result is shown", func() bool { return strings.Contains(w.logged(), "Coach/scripted heard plan a run") })
}

func TestDelegatedWorkInAMessenger(t *testing.T) {
	w := agentsWorld(t)
	w.start()
	taskOf := func(m shown) string { return regexp.MustCompile(`Task (\d+)`).FindStringSubmatch(m.text)[1] }
	w.say(theOwner, theOwner, handTo("coach", "hang"))
	task := taskOf(w.expect(theOwner, "is with coach"))
	w.say(theOwner, theOwner, "still there?")
	w.expect(theOwner, "heard still there?")
	w.until("the task runs", func() bool {
		return strings.Contains(w.prints([]string{"tasks", "show", task}, "with coach: hang"), "running")
	})
	w.say(theOwner, theOwner, "/tasks cancel "+task)
	w.expect(theOwner, "from coach", "Stopped.")

	var begun atomic.Bool
	w.answers(func(request string, call llmtest.Call) *llmtest.Response {
		if request == "slow" && !begun.Swap(true) {
			return &llmtest.Response{Hang: true}
		}
		return obey(request, call)
	})
	w.say(theOwner, theOwner, "/delegate self slow")
	w.expect(theOwner, "is with a subagent")
	w.until("the task begins", begun.Load)
	w.kill()
	w.start()
	w.expect(theOwner, "from a subagent", "heard slow")

	w.say(theOwner, theOwner, `/delegate self shell {"command":"touch made.txt"}`)
	w.press(theOwner, w.expect(theOwner, "May I?", "touch made.txt"), "Deny")
	w.expect(theOwner, "from a subagent", "denied by the owner")
}

func TestAgentsInAMessenger(t *testing.T) {
	w := agentsWorld(t)
	w.start()
	w.say(theGuest, theGuest, "let me in")
	w.expect(theGuest)
	w.prints([]string{"pair", "admit", fmt.Sprint(theGuest)})
	asks := func(who member, text, persona string) {
		t.Helper()
		w.say(who, who, text)
		w.expect(who, persona+"/scripted heard "+text)
	}
	w.say(theOwner, theOwner, "/agent coach")
	w.expect(theOwner, "You are talking to coach")
	asks(theOwner, "one", "Coach")
	w.say(theGuest, theGuest, "/agent coach")
	w.expect(theGuest, "not available")
	w.say(theGuest, theGuest, handTo("coach", "plan"))
	w.expect(theGuest, `there is no tool "delegate"`)
	w.say(theOwner, theOwner, "/agent default")
	w.expect(theOwner, "the default agent")

	// A folder that is dropped in takes its channel and its schedule, with no restart.
	w.write("agents/broken/AGENT.md", "---\n")
	w.write("agents/desk/AGENT.md", "---\nchannels: telegram\nschedules: every day at 6 sum up\n---\nDesk here.\n")
	w.until("the schedule is there", func() bool { return strings.Contains(w.prints([]string{"schedules"}), "have desk run: sum up") })
	w.until("the broken one is named", func() bool { return strings.Contains(w.logged(), "broken/AGENT.md:1") })
	asks(theOwner, "two", "Desk")
	asks(theGuest, "three", "You")
	w.say(theOwner, theOwner, "/agent default")
	w.expect(theOwner, "the default agent")
	w.say(theOwner, theOwner, "/schedules run 1")
	w.expect(theOwner, "Desk/scripted heard sum up")
	asks(theOwner, "four", "You")

	w.write("agents/desk/AGENT.md", fmt.Sprintf("---\nchannels: telegram:%d\n---\nChanged here.\n", theGuest))
	w.until("the schedule is gone", func() bool { return !strings.Contains(w.prints([]string{"schedules"}), "desk") })
	asks(theGuest, "five", "Changed")
	w.say(theOwner, theOwner, "/agent coach")
	w.expect(theOwner, "You are talking to coach")
	w.say(theOwner, theOwner, "hang")
	w.until("its turn runs", func() bool { return strings.HasSuffix(w.lastChat().Last(), "hang") })
	w.prints([]string{"agents", "delete", "coach"})
	w.expect(theOwner, "Stopped.")
	asks(theOwner, "six", "You")
}

func TestFirstAgentTakesItsChannelWithNobodyPolling(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, startTelegram(t), true)
	w.answers(obey)
	w.start()
	w.say(theOwner, theOwner, "one")
	w.expect(theOwner, "You/scripted heard one")
	w.write("ready/desk/AGENT.md", "---\nchannels: telegram\nschedules: every day at 6 sum up\n---\nDesk here.\n")
	must(t, os.MkdirAll(filepath.Join(w.home, "agents"), 0o700))
	must(t, os.Rename(filepath.Join(w.home, "ready", "desk"), filepath.Join(w.home, "agents", "desk"))) // a folder that is seen half made waits for the poll
	w.say(theOwner, theOwner, "two")
	w.expect(theOwner, "Desk/scripted heard two")
	w.prints([]string{"schedules"}, "have desk run: sum up")
}

func TestServersLogQuotesNobody(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, startTelegram(t), false)
	lacks := func(awaited, secret string) {
		t.Helper()
		if w.until(awaited, func() bool { return strings.Contains(w.logged(), awaited) }); strings.Contains(w.logged(), secret) {
			t.Errorf("the log has:\n%s", w.logged())
		}
	}
	w.start()
	w.prints([]string{"schedules", "add", "remind me in 1 second to feed the walrus"})
	lacks("a message waits", "walrus")

	w.kill()
	w.env = append(w.env, w.settings(true)...)
	w.start()
	w.say(theOwner, theOwner, "Remember that my otter is called Pim")
	w.expect(theOwner, "Pim")
	w.say(theOwner, theOwner, "Forget my otter")
	lacks("turn=2", "otter")
}
