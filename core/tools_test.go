package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hone/core"
	"hone/core/tools"
	"hone/data"
	"hone/llm"
	"hone/llm/llmtest"
)

type argument struct {
	N int `json:"n,omitempty"`
}

func (w *world) give(name string, effect tools.Effect, run func(ctx context.Context, n int) string) {
	w.Tools.Core = append(w.Tools.Core, tools.New(name, "A tool.", effect, func(_ tools.Env, a argument) (tools.Call, error) {
		return tools.Call{Action: tools.Action{Effect: effect, Summary: name}, Run: func(ctx context.Context) (tools.Result, error) {
			return tools.Result{Text: run(ctx, a.N)}, nil
		}}, nil
	}))
}

func calling(name string, ns ...int) (response llmtest.Response) {
	for _, n := range ns {
		response.Calls = append(response.Calls, llm.ToolCall{Name: name, Args: fmt.Sprintf(`{"n": %d}`, n)})
	}
	return response
}

// inTurn plays the responses in order, and then answers.
func inTurn(responses ...llmtest.Response) func(llmtest.Call) llmtest.Response {
	var next atomic.Int32
	return func(llmtest.Call) llmtest.Response {
		if i := int(next.Add(1)) - 1; i < len(responses) {
			return responses[i]
		}
		return llmtest.Response{Text: "Done."}
	}
}

func (w *world) lastPrompt() string {
	calls := w.server.Calls()
	return fmt.Sprint(calls[len(calls)-1].Messages)
}

// Scenario L1.
func TestCodeWordSurvivesHugeResultsInAnEightKWindow(t *testing.T) {
	for _, serverWindow := range []int{8192, 2500} { // the second is smaller than Hone was told
		w := newWorld(t, inTurn(llmtest.Response{Text: "Noted."}, calling("dump", 1), calling("dump", 2, 3, 4), calling("dump", 5), calling("dump", 6)))
		w.server.SetWindow(serverWindow)
		w.give("dump", tools.Reads, func(_ context.Context, n int) string {
			return fmt.Sprintf("HEAD%d\n%sMIDDLE\n%[2]sTAIL%[1]d", n, strings.Repeat("a line of six or so tokens\n", 500))
		})
		w.say("s", "The code word is MARZIPAN.")
		w.say("s", "/proofread the dumps")
		prompt := w.lastPrompt()
		for _, want := range []string{"MARZIPAN", "Correct the spelling", "HEAD6", "TAIL6"} {
			if !strings.Contains(prompt, want) {
				t.Errorf("window %d: the prompt lost %s", serverWindow, want)
			}
		}
		spilled, err := os.ReadFile(w.DB.Home.Path("workspace", regexp.MustCompile(`\.results/\w+\.txt`).FindString(prompt)))
		if strings.Contains(prompt, "MIDDLE") || !strings.Contains(string(spilled), "MIDDLE") {
			t.Errorf("the middle belongs in the file alone: %v", err)
		}
		if refused := len(w.server.Calls()) - 6; (refused > 0) != (serverWindow < 8192) {
			t.Errorf("window %d: the server refused %d calls", serverWindow, refused)
		}
		if ran := must(w.DB.ToolCallsOf([]int64{2})); len(ran) != 6 {
			t.Errorf("%d calls ran, want each of 6 once", len(ran))
		}
	}
}

// Scenario L5, and the other limits.
func TestEndlessTasksAreStoppedWithTheReason(t *testing.T) {
	for reason, c := range map[string]struct {
		next  func(step int) llmtest.Response
		limit func(*core.Tools)
		runs  int32
	}{
		"repeating the same call to look": {next: func(int) llmtest.Response { return calling("look", 1) }, runs: 3},
		"repeating the same call":         {next: func(step int) llmtest.Response { return calling("look", step%2) }, runs: 5},
		"5 steps in a row failed":         {next: func(step int) llmtest.Response { return calling(fmt.Sprint("nope", step), 1) }},
		"limit of 4 steps":                {next: func(step int) llmtest.Response { return calling("look", step) }, limit: func(t *core.Tools) { t.Limits.Steps = 4 }, runs: 4},
		"limit of 10 tokens":              {next: func(step int) llmtest.Response { return calling("look", step) }, limit: func(t *core.Tools) { t.Limits.Tokens = 10 }, runs: 1},
		"time limit":                      {next: func(int) llmtest.Response { return calling("hang", 1) }, limit: func(t *core.Tools) { t.Limits.Time = 50 * time.Millisecond }},
	} {
		var step, runs atomic.Int32
		w := newWorld(t, func(llmtest.Call) llmtest.Response { return c.next(int(step.Add(1))) })
		w.give("look", tools.Reads, func(context.Context, int) string { runs.Add(1); return "nothing" })
		w.give("hang", tools.Reads, func(ctx context.Context, _ int) string { <-ctx.Done(); return "" })
		if c.limit != nil {
			c.limit(&w.Tools)
		}
		if answer := w.say("", "Go."); !strings.Contains(answer.Text, reason) || runs.Load() != c.runs {
			t.Errorf("%s: after %d runs, got %q", reason, runs.Load(), answer.Text)
		}
	}
}

func TestSameCallMayBeRepeatedAfterEachChange(t *testing.T) {
	var script []llmtest.Response
	for n := range 4 {
		script = append(script, calling("look", 0), calling("change", n))
	}
	w := newWorld(t, inTurn(script...))
	w.give("look", tools.Reads, func(context.Context, int) string { return "still failing" })
	w.give("change", tools.Writes, func(context.Context, int) string { return "changed" })
	if answer := w.say("", "Go."); answer.Text != "Done." {
		t.Fatalf("got %q", answer.Text)
	}
}

func TestReadsRunSideBySideAndWritesInOrder(t *testing.T) {
	w := newWorld(t, inTurn(llmtest.Response{Calls: slices.Concat(calling("look", 1, 2, 3).Calls, calling("change", 4, 5).Calls, calling("peek", 6).Calls)}))
	var together sync.WaitGroup
	var finished atomic.Int32
	together.Add(3)
	w.give("look", tools.Reads, func(context.Context, int) string { together.Done(); together.Wait(); finished.Add(1); return "" })
	inOrder := func(_ context.Context, n int) string { return fmt.Sprint("in order: ", int(finished.Add(1)) == n) }
	w.give("change", tools.Writes, inOrder)
	w.give("peek", tools.Reads, inOrder)
	if w.say("", "Go."); strings.Count(w.lastPrompt(), "in order: true") != 3 {
		t.Fatal(w.lastPrompt())
	}
}

// attend sends a message and answers each question with what answer returns.
func (w *world) attend(answer func(core.Step) core.Consent) (questions int) {
	must(w.Handle(w.t.Context(), core.Input{Session: "s", Text: "Go.", Attended: true}, func(e core.Event) {
		if e.Kind == core.Asking {
			if questions++; answer != nil && (!w.Consent(e.Step.ID, answer(*e.Step)) || w.Consent(e.Step.ID, core.AllowAlways)) {
				w.t.Error("the first answer must win, and only the first")
			}
		}
	}))
	return questions
}

func TestOwnerAllowsOnceAlwaysOrNever(t *testing.T) {
	w := newWorld(t, func(call llmtest.Call) llmtest.Response {
		if last := call.Messages[len(call.Messages)-1]; last.Role == llm.User && strings.HasSuffix(last.Text, "Go.") {
			return calling("mystery", 1)
		}
		return llmtest.Response{Text: "Done."}
	})
	runs := 0
	w.give("mystery", tools.Undeclared, func(context.Context, int) string { runs++; return "" })
	expect := func(what string, questions, wantQuestions, wantRuns int) {
		t.Helper()
		if questions != wantQuestions || runs != wantRuns {
			t.Fatalf("%s: %d questions and %d runs", what, questions, runs)
		}
	}
	say := func(c core.Consent) func(core.Step) core.Consent { return func(core.Step) core.Consent { return c } }
	w.say("s", "Go.")
	expect("with nobody to ask", 0, 0, 0)
	expect("deny", w.attend(say(core.Deny)), 1, 0)
	expect("once", w.attend(func(step core.Step) core.Consent {
		if stored := must(data.One[string](w.DB.Store, `SELECT decision FROM tool_calls WHERE id = ?`, step.ID)); stored != "asking" {
			t.Errorf("the question was announced before it was stored: %q", stored)
		}
		w.say("s", "Meanwhile, hello.") // the parked turn has freed its session
		return core.AllowOnce
	}), 1, 1)
	expect("always", w.attend(say(core.AllowAlways)), 1, 2)
	expect("by the stored rule", w.attend(nil), 0, 3)
	if err := w.Revoke(must(tools.LoadRules(w.DB.Store))[0]); err != nil {
		t.Fatal(err)
	}
	w.Tools.Patience = time.Millisecond
	expect("unanswered", w.attend(nil), 1, 3)
	if logged := must(data.Column[string](w.DB.Store, `SELECT decision FROM tool_calls`)); fmt.Sprint(logged) != "[denied refused approved approved allowed refused]" {
		t.Fatalf("the audit log has %v", logged)
	}
}

func TestMessageInMidTurnSteersItOrComesNext(t *testing.T) {
	for name, c := range map[string]struct {
		second llmtest.Response
		joins  bool
	}{"steers": {llmtest.Response{Text: "In French."}, true}, "outlives a failed turn": {llmtest.Response{Status: 400}, false}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, inTurn(calling("slow", 1), c.second))
			var others sync.WaitGroup
			var answers [2]core.Answer
			w.give("slow", tools.Reads, func(context.Context, int) string {
				for i, text := range []string{"Use French.", "And be brief."} {
					accepted := make(chan struct{})
					others.Go(func() {
						answers[i] = must(w.Handle(t.Context(), core.Input{Session: "s", Text: text}, func(e core.Event) {
							if e.Kind == core.Accepted {
								close(accepted)
							}
						}))
					})
					<-accepted
				}
				return "read"
			})
			first, _ := w.Handle(t.Context(), core.Input{Session: "s", Text: "Go."}, ignore)
			others.Wait()
			if steered := fmt.Sprint(w.server.Calls()[1].Messages); !regexp.MustCompile(`(?s)read.*Use French.*And be brief`).MatchString(steered) {
				t.Fatal(steered)
			}
			if (answers[0].Turn == first.Turn) != c.joins || (answers[1].Text == "In French.") != c.joins {
				t.Fatalf("got %+v", answers)
			}
			if w.say("s", "Next."); !regexp.MustCompile(`(?s)Use French.*And be brief.*Next`).MatchString(w.lastPrompt()) {
				t.Fatal(w.lastPrompt())
			}
		})
	}
}

func TestRetryIsToldWhatHadAlreadyRun(t *testing.T) {
	w := newWorld(t, inTurn(calling("change", 1), llmtest.Response{Status: 400}))
	w.give("change", tools.Writes, func(context.Context, int) string { return "" })
	if _, err := w.Handle(t.Context(), core.Input{Session: "s", Text: "Pay the bill."}, ignore); err == nil {
		t.Fatal("the turn should have failed")
	}
	if w.say("s", "try again"); !regexp.MustCompile(`(?s)had begun.*"change".*Pay the bill`).MatchString(w.lastPrompt()) {
		t.Fatal(w.lastPrompt())
	}
}

func TestModelWithoutToolsIsGuidedOnlyWhenItNeedsThem(t *testing.T) {
	w := newWorld(t, inTurn(llmtest.Response{Text: "Hello."}, llmtest.Response{Text: "Fixed."}, llmtest.Response{Text: `{"tool": "look"}`}, llmtest.Response{Text: `{"tool": "done"}`}))
	w.give("look", tools.Reads, func(context.Context, int) string { return "It says QUINCE." })
	models := w.Models()
	models.Chat.Model = withoutTools{models.Chat.Model}
	w.SetModels(models)
	if chat, skill := w.say("", "Name a river"), w.say("", "proofread this: a tipo"); chat.Text != "Hello." || skill.Skill == nil {
		t.Fatalf("got %+v and %+v", chat, skill)
	}
	answer := w.say("", "What is in notes.txt?")
	var formats []string
	for _, call := range w.server.Calls() {
		formats = append(formats, call.Format+strings.Join(call.Tools, ""))
	}
	if shape, _ := json.Marshal(formats); answer.Text != "Done." || !strings.Contains(w.lastPrompt(), "QUINCE") || string(shape) != `["","","next_call","next_call",""]` {
		t.Fatalf("got %q after %s", answer.Text, shape)
	}
}

type withoutTools struct{ llm.Model }

func (withoutTools) NativeTools(context.Context) bool { return false }

func TestDailyCapPausesAPricedModelUntilMidnight(t *testing.T) {
	w := newWorld(t, scripted)
	w.Budget = core.Budget{DB: w.DB, Now: w.Now, DailyCap: 1, Prices: map[string]core.Price{"openai/scripted": {Input: 1e6}}}
	models := w.Models()
	models.Chat.Model = w.Budget.Guard("openai/scripted", models.Chat.Model)
	w.SetModels(models)
	first := w.say("", "hi")
	if _, err := w.Handle(t.Context(), core.Input{Text: "hi"}, ignore); err == nil || !strings.Contains(err.Error(), "daily cap") || len(w.server.Calls()) != 1 {
		t.Fatalf("got %v after %d calls", err, len(w.server.Calls()))
	}
	w.pass(24 * time.Hour)
	second := w.say("", "hi")
	if stats := must(w.Stats(30)); stats.Today != float64(second.InputTokens) || stats.Cost != float64(first.InputTokens+second.InputTokens) || len(stats.ByDay) != 2 {
		t.Fatalf("got %+v", stats)
	}
}

func TestCompactionTakesNoMoreThanItNeeds(t *testing.T) {
	w := newWorld(t, inTurn(calling("read", 1, 2, 3), calling("read", 4)))
	w.give("read", tools.Reads, func(_ context.Context, n int) string {
		return strings.Repeat(fmt.Sprintf("a line of paper%d\n", n), 400)
	})
	w.say("", "Go.")
	for n := 1; n <= 4; n++ {
		if lines := strings.Count(w.lastPrompt(), fmt.Sprint("paper", n)); lines < 150 {
			t.Errorf("%d lines of paper %d are left", lines, n)
		}
	}
}

func TestAnswerWrittenBesideACallIsKeptAndStreamedWithoutItsKey(t *testing.T) {
	beside := func(text string) llmtest.Response {
		return llmtest.Response{Text: text, Calls: calling("change", len(text)).Calls}
	}
	w := newWorld(t, inTurn(beside("Let me look."), beside("It is dummy key one."), llmtest.Response{Text: "Saved."}))
	w.give("change", tools.Writes, func(context.Context, int) string { return "" })
	models := w.Models()
	models.Secrets = data.Secrets{"dummy key one"}
	w.SetModels(models)
	var all, shown string
	answer := must(w.Handle(t.Context(), core.Input{Text: "Go."}, func(e core.Event) {
		if all, shown = all+e.Text, shown+e.Text; e.Kind == core.Restarted {
			shown = ""
		}
	}))
	if want := "It is [redacted].\n\nSaved."; answer.Text != want || shown != want || strings.Contains(all, "dummy") {
		t.Fatalf("got %q, shown as %q, of %q", answer.Text, shown, all)
	}
}

func TestPagingOnIsNoLoop(t *testing.T) {
	w := newWorld(t, inTurn(slices.Repeat([]llmtest.Response{calling("next", 1)}, 10)...))
	page := 0
	w.give("next", tools.Writes, func(context.Context, int) string { page++; return fmt.Sprint("page ", page) })
	if answer := w.say("", "Go."); answer.Halted != "" || page != 10 {
		t.Fatalf("got %+v at page %d", answer, page)
	}
}

func TestMessageSentWhileTheModelThinksHoldsBackItsWrite(t *testing.T) {
	var w *world
	var other sync.WaitGroup
	var first sync.Once
	w = newWorld(t, func(llmtest.Call) (response llmtest.Response) {
		response.Text = "Done."
		first.Do(func() {
			accepted := make(chan core.Event, 8)
			other.Go(func() {
				must(w.Handle(t.Context(), core.Input{Session: "s", Text: "Wait, do not."}, func(e core.Event) { accepted <- e }))
			})
			<-accepted
			response = calling("change", 1)
		})
		return response
	})
	w.give("change", tools.Writes, func(context.Context, int) string { t.Error("it ran"); return "" })
	w.say("s", "Go.")
	if other.Wait(); !strings.Contains(w.lastPrompt(), "Not run") {
		t.Fatal(w.lastPrompt())
	}
}

func TestSafeModeHoldsForAQuestionThatWasAlreadyOpen(t *testing.T) {
	w := newWorld(t, inTurn(calling("mystery", 1)))
	w.give("mystery", tools.Undeclared, func(context.Context, int) string { t.Error("it ran"); return "" })
	questions := w.attend(func(core.Step) core.Consent {
		if err := w.Allow(tools.Rule{Kind: tools.SafeRule}); err != nil {
			t.Error(err)
		}
		return core.AllowOnce
	})
	if questions != 1 {
		t.Fatalf("%d questions", questions)
	}
}

func TestCallWithoutUsageIsNotFree(t *testing.T) {
	w := newWorld(t, inTurn(llmtest.Response{Body: "data: {\"choices\":[{\"delta\":{\"content\":\"Hi.\"},\"finish_reason\":\"stop\"}]}\n\n"}))
	w.Budget.Prices = map[string]core.Price{"openai/scripted": {Input: 1}}
	w.say("", "hi")
	w.Budget.Prices = nil
	if stats := must(w.Stats(1)); stats.Cost == 0 || stats.ByModel[0].Estimated != 1 {
		t.Fatalf("got %+v", stats)
	}
}

// countedSource has no tools, and counts how often it was asked for them.
type countedSource struct{ asked atomic.Int32 }

func (s *countedSource) Tools(context.Context) ([]tools.Tool, []error) {
	s.asked.Add(1)
	return nil, nil
}

func TestSafeModeKeepsALateLookUpFromStartingSources(t *testing.T) {
	for _, safe := range []bool{false, true} {
		var w *world
		script := inTurn(calling("unknown", 1))
		w = newWorld(t, func(call llmtest.Call) llmtest.Response {
			if safe {
				if err := w.Allow(tools.Rule{Kind: tools.SafeRule}); err != nil {
					t.Error(err)
				}
			}
			return script(call)
		})
		source := &countedSource{}
		w.Tools.Sources = []tools.Source{source}
		w.say("", "hi")
		if asked := source.asked.Load() > 0; asked == safe {
			t.Errorf("safe mode %v: the source was asked %d times", safe, source.asked.Load())
		}
	}
}
