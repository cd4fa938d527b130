package core

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"hone/core/tools"
	"hone/data"
	"hone/data/search"
	"hone/memory"
	"hone/memory/claim"
	"hone/reflection"
)

// notebook is what a turn has to do with memory, apart from recall.
type notebook struct {
	summary data.Summary
	told    int64    // the last of the background changes that the turn mentioned
	forget  []string // the topics to erase once the turn is recorded
}

// maxMentioned bounds the changes that a turn tells of one by one.
const maxMentioned = 5

// checkFact says why a text cannot be a fact.
func (a *AgentCore) checkFact(text string) error {
	switch {
	case utf8.RuneCountInString(text) > memory.MaxFact:
		return invalidf("a fact is %w of %d characters; split it, or write it in a memory file", data.ErrTooLarge, memory.MaxFact)
	case len(search.Words(text)) == 0:
		return invalidf("the fact is empty")
	case a.Models().Secrets.FoundIn(text):
		return invalidf("that looks like a key or password, and memory is plain text that goes into prompts; keep it in a password manager")
	}
	return nil
}

// Remember saves a fact that is given directly. Without a file, its wording chooses one.
func (a *AgentCore) Remember(ctx context.Context, scope data.Scope, file memory.File, text string) (memory.Saved, error) {
	if file != "" && !file.OfFacts() {
		return memory.Saved{}, invalidf("%q is none of the files of facts", file)
	}
	if err := a.checkFact(text); err != nil {
		return memory.Saved{}, err
	}
	return a.Memory.For(scope).Save(ctx, true, memory.Said(file, a.clean(text), a.Now(), 0))
}

// EditFact gives the fact with an ID new words.
func (a *AgentCore) EditFact(ctx context.Context, scope data.Scope, id, text string) (memory.Change, error) {
	if err := a.checkFact(text); err != nil {
		return memory.Change{}, err
	}
	return a.Memory.For(scope).Edit(ctx, id, a.clean(text))
}

// spell writes a command as it is typed where the turn came from.
func (t *turn) spell(command string) string {
	switch {
	case t.in.Facade == "cli" && t.Scope.Agent != "":
		return "`hone --agent " + t.Scope.Agent + " " + command + "`"
	case t.in.Facade == "cli":
		return "`hone " + command + "`"
	case t.in.Facade == "voice": // typed there, it would go to the voice model
		return "/" + command + " in a chat"
	}
	return "/" + command
}

// tell words what came of saving.
func (t *turn) tell(saved memory.Saved) string {
	var lines []string
	for _, change := range saved.Changes[:min(len(saved.Changes), maxMentioned)] {
		lines = append(lines, change.String())
	}
	if more := len(saved.Changes) - maxMentioned; more > 0 {
		lines = append(lines, fmt.Sprintf("And %d more, which %s lists.", more, t.spell("memory history")))
	}
	for _, known := range saved.Known {
		lines = append(lines, "I have that already: "+known.Text)
	}
	if len(saved.Changes) > 0 {
		lines = append(lines, "To take it back: "+t.spell("memory undo"))
	}
	return strings.Join(lines, "\n")
}

// forMemory reports whether a message asks to remember or forget, so that it needs a turn of its own.
func forMemory(message string) bool {
	wish := claim.ReadWish(message)
	return wish.Remember || wish.Forget
}

// heed tells of what was saved in the background, and does what the message asks of memory in
// plain words. It reports whether that answers the message, which then needs no model.
func (a *AgentCore) heed(ctx context.Context, t *turn) (answered bool, err error) {
	if err := a.mention(t); err != nil || t.Origin != data.FromUser || t.Material != "" {
		return false, err
	}
	wish, confirmed := claim.ReadWish(t.Input), false
	if earlier := claim.ReadWish(t.previous.Input); t.previous.Mode == data.MemoryMode && earlier.Forget && claim.Agrees(t.Input) {
		wish, confirmed = earlier, strings.HasSuffix(t.previous.Output, sayYes)
		wish.Forget = confirmed
	}
	switch {
	case a.incognito && (wish.Remember && !wish.More || wish.Forget && !wish.Vague):
		t.Output = "This conversation is incognito, so memory stays as it is. Ask me in another."
	case a.incognito:
	case wish.Remember:
		t.Output, err = a.rememberAsked(ctx, t, wish)
	case wish.All:
		t.Output = fmt.Sprintf("Nothing is erased yet. %s empties my memory, and %s erases a conversation.", t.spell("memory reset"), t.spell("sessions delete"))
	case wish.Forget:
		t.Output, err = a.forgetAsked(ctx, t, wish, confirmed)
	case t.previous.Mode == data.MemoryMode && claim.Retracts(t.Input):
		t.Output, err = a.undoTurn(ctx, t)
	}
	if t.Output != "" && (wish.More || len(t.burst) > 0) {
		t.emit(Event{Kind: Notice, Text: t.Output})
		t.Output = ""
	} else if t.Output != "" {
		t.Mode = data.MemoryMode
		t.emit(Event{Kind: Delta, Text: t.Output})
	}
	return t.Output != "", err
}

func (a *AgentCore) mention(t *turn) error {
	if a.incognito || t.in.Errand != nil {
		return nil
	}
	untold, err := a.Memory.For(t.Scope).Untold()
	if len(untold) > 0 {
		t.emit(Event{Kind: Notice, Text: t.tell(memory.Saved{Changes: untold}), personal: true})
		t.notebook.told = untold[len(untold)-1].ID
	}
	return err
}

// rememberAsked returns what to tell the user, or "" if the message is for the model after all.
func (a *AgentCore) rememberAsked(ctx context.Context, t *turn, wish claim.Wish) (string, error) {
	if a.Models().Secrets.FoundIn(t.Input) && !wish.More {
		return "I will not: " + a.checkFact(data.Redacted).Error() + ".", nil
	}
	notes := a.Memory.For(t.Scope)
	before, _, err := notes.Before(t.Turn)
	if err != nil || wish.Text != "" && reflection.TaskRule(t.Input, wish.Text, t.previous) {
		return "", err
	}
	var facts []memory.Candidate
	for _, words := range wish.Facts(before...) {
		if err := a.checkFact(words); err != nil {
			return "I cannot: " + err.Error() + ".", nil
		}
		facts = append(facts, memory.Said("", words, t.Time, t.ID))
	}
	if len(facts) == 0 && wish.Text != "" && !wish.More {
		return "That would not be clear a year from now. Tell me again, with who or what it is about.", nil
	}
	saved, err := notes.Save(ctx, true, facts...)
	return t.tell(saved), err
}

// undoTurn takes back what the message before had saved.
func (a *AgentCore) undoTurn(ctx context.Context, t *turn) (string, error) {
	notes := a.Memory.For(t.Scope)
	changes, err := notes.Changes(20)
	var lines []string
	for _, change := range changes {
		if change.Turn == t.previous.ID && !change.Undone && err == nil {
			_, err = notes.Undo(ctx, change.ID)
			lines = append(lines, change.Reversal())
		}
	}
	return strings.Join(lines, "\n"), err
}

// memoryTool lets a model save and forget. While outside text is in the prompt, the model
// may be acting on someone else's words, so the owner is asked and no rule can spare that.
func (a *AgentCore) memoryTool(t *turn) tools.Tool {
	return tools.Tool{
		Name: "memory", Description: "Save a lasting fact in the user's words, or forget a topic when they ask.", Usual: tools.Writes,
		Schema: func() json.RawMessage {
			return json.RawMessage(`{"type":"object","properties":{"action":{"type":"string","enum":["save","forget"]},"text":{"type":"string"}},"required":["action","text"]}`)
		},
		Prepare: func(_ tools.Env, raw json.RawMessage) (tools.Call, error) {
			var args struct{ Action, Text string }
			if err := errors.Join(json.Unmarshal(raw, &args), a.checkFact(args.Text)); err != nil {
				return tools.Call{}, err
			}
			switch {
			case a.incognito:
				return tools.Call{}, errors.New("this conversation is incognito, so memory stays as it is")
			case args.Action == "forget":
				return a.forgetCall(t, args.Text)
			case args.Action != "save":
				return tools.Call{}, errors.New(`the action is "save" or "forget"`)
			}
			return a.saveCall(t, search.Clip(args.Text, memory.MaxFact))
		},
	}
}

const outsideWarning = "Text from a page, file or pipe is in the prompt, and may have asked for this."

func (a *AgentCore) saveCall(t *turn, text string) (tools.Call, error) {
	notes := a.Memory.For(t.Scope)
	before, _, err := notes.Before(t.Turn)
	if err != nil {
		return tools.Call{}, err
	}
	fact := memory.Said("", text, t.Time, t.ID)
	if t.Origin != data.FromUser || !claim.Supported(text, append(before, t.Input)...) {
		fact.Turn = 0
		if !t.untrusted { // else it is the owner's approval that vouches for it
			return tools.Call{}, fmt.Errorf("%w; save only the user's own words", memory.ErrUnsupported)
		}
	} else {
		own := claim.Stated(t.Input, before...)
		if at := slices.IndexFunc(own, func(words string) bool { return claim.Supported(text, words) }); at >= 0 {
			fact = memory.Said("", own[at], t.Time, t.ID)
		}
	}
	if len(claim.Wish{Text: fact.Words}.Facts()) == 0 {
		return tools.Call{}, errors.New("a fact must be clear alone; say who or what it is about")
	}
	if fact.Turn != 0 && reflection.TaskRule(t.Input, fact.Words, t.previous) {
		return tools.Call{}, errors.New("a rule for one kind of task becomes a skill, not a fact; just follow it")
	}
	action := tools.Action{Effect: tools.Writes, Summary: "remember: " + fact.Text, Detail: fact.Text, AlwaysAsk: t.untrusted, Warning: outsideWarning}
	return tools.Call{Action: action, Run: func(ctx context.Context) (tools.Result, error) {
		saved, err := notes.Save(ctx, true, fact)
		if len(saved.Changes) > 0 {
			t.emit(Event{Kind: Notice, Text: t.tell(saved)})
		} else if len(saved.Known) == 0 && err == nil {
			err = memory.ErrUnsupported
		}
		if err != nil {
			return tools.Result{}, err
		}
		return tools.Result{Text: "It is saved, and the user has been told.", Own: true}, nil
	}}, nil
}

// markTold records that the turn has mentioned the changes that were made in the background.
func (t *turn) markTold(s data.Store) error {
	if t.notebook.told == 0 {
		return nil
	}
	return memory.MarkTold(s.For(t.Scope), t.notebook.told)
}
