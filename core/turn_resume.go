package core

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"hone/core/loop"
	"hone/core/tools"
	"hone/data"
	"hone/llm"
)

// stoppedCall is the error of a call that was ended halfway.
const stoppedCall = "stopped"

// unknownResult is what the model is told of a call with effects that was cut short.
const unknownResult = "Hone was interrupted while this ran, so nobody knows whether it took effect. Check if you can, and tell the user. It runs again only if the user agrees."

func hasEffects(call data.ToolCall) bool {
	return (call.Decision == allowed || call.Decision == approved) && call.Effect != tools.Reads.String() && call.Effect != tools.Fetches.String()
}

func cutShort(call data.ToolCall) bool { return !call.Finished || call.Error == stoppedCall }

// loadSteps reads the calls that a queued turn made before it was interrupted. Of
// those that were cut short it keeps the ones that may have had an effect.
func (a *AgentCore) loadSteps(t *turn) error {
	if t.queued == nil {
		return nil
	}
	calls, err := a.DB.ToolCallsOf([]int64{t.ID})
	t.steps = slices.DeleteFunc(calls, func(call data.ToolCall) bool { return cutShort(call) && !hasEffects(call) })
	for _, call := range t.steps {
		t.files = append(t.files, a.enclosed(call.ID)...)
	}
	return err
}

// pastSteps gives the recorded calls to the loop, so that the model goes on from them.
func (t *turn) pastSteps() (steps []loop.Step) {
	for _, call := range t.steps {
		output := loop.Output{Text: cmp.Or(call.Result, "(no output)"), Failed: call.Error != ""}
		if cutShort(call) {
			output.Text = unknownResult
		} else if output.Failed {
			output.Text = "Error: " + call.Error + "\n" + call.Result
		}
		written := llm.ToolCall{ID: fmt.Sprintf("call%05d", call.ID), Name: call.Tool, Args: call.Arguments}
		if !json.Valid([]byte(written.Args)) {
			written.Args = "{}"
		}
		steps, t.untrusted = append(steps, loop.Step{Call: written, Output: output}), true
	}
	return steps
}

// guardRepeat keeps a resumed turn from doing twice what it did before it was interrupted. It refuses a
// call that is known to have run, and has the owner asked about a tool whose result is unknown.
func (t *turn) guardRepeat(s *step) error {
	for _, past := range t.steps {
		switch {
		case !hasEffects(past) || past.Tool != s.Tool || s.call.Effect.ReadOnly():
		case cutShort(past):
			s.call.AlwaysAsk = true
			s.call.Warning = fmt.Sprintf("Hone was interrupted during %s, which may or may not have taken effect. %s", quote(past.Summary), s.call.Warning)
			return nil
		case past.Error == "" && sameJSON(past.Arguments, s.Arguments):
			s.Decision = invalidCall
			return fmt.Errorf("not run again, as this very call has already run for this request. It gave: %s", past.Result)
		}
	}
	return nil
}

func sameJSON(a, b string) bool {
	var x, y any
	return a == b || json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil && reflect.DeepEqual(x, y)
}
