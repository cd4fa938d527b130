package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"hone/core/tools"
	"hone/data"
	"hone/data/search"
	"hone/data/wording"
	"hone/llm"
	"hone/memory"
	"hone/memory/claim"
)

const (
	// A topic within these bounds is erased on a plain request. A wider one is shown first.
	fewFacts, fewMessages = 3, 12
	// everyday is in how many of the user's other messages a word must be for it to be no trace of a fact.
	everyday = 8
	sayYes   = `Say "yes" to erase it for good.`
)

// Forgetting is what forgetting a topic erases.
type Forgetting struct {
	Facts    []memory.Fact `json:"facts"`
	Messages int           `json:"messages"` // how many lose words
	// Excerpts shows how the first few of the user's own messages begin.
	Excerpts []string `json:"excerpts,omitempty"`
	// Copies names the backups, skills and other files that hold it too. They are the owner's to change.
	Copies []string `json:"copies,omitempty"`
	Erased bool     `json:"erased"`

	eraser *claim.Eraser
	edits  []data.Message
}

// Empty reports whether there is nothing to erase.
func (f Forgetting) Empty() bool { return len(f.Facts)+f.Messages == 0 }

// narrow reports whether there is little, none of it in a file that the owner added, and none only by standing under a heading.
func (f Forgetting) narrow() bool {
	return len(f.Facts) <= fewFacts && f.Messages <= fewMessages && !slices.ContainsFunc(f.Facts, func(fact memory.Fact) bool {
		return !f.eraser.Covers(fact.Text) || fact.File != memory.History && !fact.File.OfFacts()
	})
}

// Count words how much there is, and none of what.
func (f Forgetting) Count() string {
	return wording.Count(len(f.Facts), "fact") + ", and words in " + wording.Count(f.Messages, "message")
}

// List shows what there is, a line each.
func (f Forgetting) List() string {
	const most = 20
	var lines []string
	for _, fact := range f.Facts[:min(len(f.Facts), most)] {
		lines = append(lines, fmt.Sprintf("- %s (%s)", search.Clip(fact.Text, 200), fact.File))
	}
	if len(f.Facts) > most {
		lines = append(lines, fmt.Sprintf("- and %d more facts", len(f.Facts)-most))
	}
	for _, excerpt := range f.Excerpts {
		lines = append(lines, "- you wrote: "+excerpt)
	}
	return strings.Join(lines, "\n")
}

// Remainder says where it is still to be found, or is "".
func (f Forgetting) Remainder() string {
	if len(f.Copies) == 0 {
		return ""
	}
	return "It may still be in these, which Hone does not change: " + strings.Join(f.Copies, ", ")
}

func (f Forgetting) outcome() string {
	return strings.TrimSpace("Forgotten: " + f.Count() + ". " + f.Remainder())
}

// PreviewForget says what forgetting a topic would erase. The topic is some words, or the ID of a fact.
func (a *AgentCore) PreviewForget(scope data.Scope, topic string) (f Forgetting, err error) {
	if utf8.RuneCountInString(topic) > memory.MaxFact {
		return f, invalidf("what to forget is %w of %d characters; a few of its words are enough", data.ErrTooLarge, memory.MaxFact)
	}
	if f.Facts, f.eraser, err = a.Memory.For(scope).Find(topic); err != nil {
		return f, err
	} else if f.eraser.Empty() {
		return f, invalidf("say what to forget, such as a name or the words of a fact")
	}
	if f.Facts = append([]memory.Fact{}, f.Facts...); len(f.Facts) > 0 {
		err = spareEveryday(a.DB.For(scope), f.eraser)
	}
	if err = errors.Join(err, f.findMessages(a.DB.For(scope))); err == nil {
		f.Copies = a.copiesOf(scope, f.eraser)
	}
	return f, err
}

// spareEveryday keeps "I use Python" from taking the word out of every other conversation.
func spareEveryday(s data.Store, eraser *claim.Eraser) error {
	uses := map[string]int{}
	err := s.EachMessage(func(m data.Message) {
		if m.Role == string(llm.User) {
			for _, clue := range eraser.Clues(m.Text) {
				uses[clue]++
			}
		}
	})
	for clue, count := range uses {
		if count >= everyday {
			eraser.Spare(clue)
		}
	}
	return err
}

// findMessages works out the new text of each message that holds the topic.
func (f *Forgetting) findMessages(s data.Store) error {
	const excerpts = 5
	sources, shown := map[int64]bool{}, map[int64]bool{}
	for _, fact := range f.Facts {
		recalling, err := s.TurnsRecalling(fact.Text)
		sources[fact.Turn] = fact.Turn != 0
		if err != nil {
			return err
		}
		for _, turn := range recalling {
			shown[turn] = true
		}
	}
	told, emptied, asking := map[string]bool{}, map[int64]bool{}, map[int64]bool{} // by session, and by turn
	return s.EachMessage(func(m data.Message) {
		edit, user := m, m.Role == string(llm.User)
		inView := sources[m.Turn] || !user && (shown[m.Turn] || told[m.Session])
		edit.Text, edit.Material = f.eraser.Erase(m.Text, inView), f.eraser.Erase(m.Material, false)
		if !user && emptied[m.Turn] {
			edit.Text = claim.GoneSentence // it answers nothing else, and may say it in other words
		}
		if edit.Text == m.Text && edit.Material == m.Material {
			return
		}
		if user && m.Turn != 0 {
			told[m.Session], emptied[m.Turn], asking[m.Turn] = true, edit.Text == claim.GoneSentence, claim.ReadWish(m.Text).Forget
		}
		f.edits = append(f.edits, edit)
		if asking[m.Turn] {
			return
		}
		repeated := slices.ContainsFunc(f.Facts, func(fact memory.Fact) bool { return fact.Turn == m.Turn && m.Turn != 0 })
		f.Messages++
		if user && !repeated && len(f.Excerpts) < excerpts {
			f.Excerpts = append(f.Excerpts, search.Clip(m.Text, 80))
		}
	})
}

// Forget erases a topic for good: its facts, the words behind them and all that was derived from either.
func (a *AgentCore) Forget(ctx context.Context, scope data.Scope, topic string) (f Forgetting, err error) {
	err = a.erasing(ctx, func() error {
		if f, err = a.PreviewForget(scope, topic); err != nil {
			return err
		}
		var turns []int64
		for _, m := range f.edits {
			if m.Turn != 0 && m.Role == string(llm.User) {
				turns = append(turns, m.Turn)
			}
		}
		// The facts go last, so that after a kill the same request finds all that is left.
		notes, erase := a.Memory.For(scope), func(text string) string { return f.eraser.Erase(text, false) }
		if err := notes.DropNotes(ctx, turns); err != nil {
			return err
		}
		if err := a.DB.WriteFor(scope, func(s data.Store) error {
			return errors.Join(s.Rewrite(f.edits), dropDerived(s, turns), s.Sweep(erase))
		}); err != nil {
			return err
		}
		return errors.Join(notes.Erase(ctx, f.Facts, f.eraser), a.dropResults(scope, f.eraser))
	})
	f.Erased = err == nil
	return f, err
}

// forgetAsked returns what to tell the user, or "" if the message is for the model after all.
// The answer is stored, so what was erased is shown only in a notice.
func (a *AgentCore) forgetAsked(ctx context.Context, t *turn, wish claim.Wish, confirmed bool) (string, error) {
	if wish.Text == "" {
		before, _, err := a.Memory.For(t.Scope).Before(t.Turn)
		if before = slices.DeleteFunc(before, func(m string) bool { return claim.ReadWish(m).Forget }); len(before) == 0 {
			return "", err
		}
		wish.Text = search.Clip(before[len(before)-1], 200)
		if inner := claim.ReadWish(wish.Text); inner.Text != "" {
			wish.Text = inner.Text
		}
		wish.Vague = len(claim.Stated(wish.Text)) == 0
	}
	if wish.Vague { // most such messages mean "never mind", so the history is not searched for them
		if facts, _, _ := a.Memory.For(t.Scope).Find(wish.Text); len(facts) == 0 { // recall tells of a broken file
			return "", nil
		}
	}
	f, err := a.PreviewForget(t.Scope, wish.Text)
	switch asked := claim.ReadWish(t.Input); {
	case errors.Is(err, ErrInvalid):
		return "", nil
	case err != nil:
		return "", err
	case !confirmed && !f.Empty() && (asked.Vague || !f.narrow() || len(f.Facts) == 0 && !search.Personal(wish.Text)): // "what I said about the budget" may be "never mind"
		return fmt.Sprintf("This would erase %s:\n%s\n\n%s", f.Count(), f.List(), sayYes), nil
	}
	if f, err = a.Forget(ctx, t.Scope, wish.Text); err != nil {
		return "", err
	} else if f.Empty() {
		return strings.TrimSpace(fmt.Sprintf("I found nothing in those words; %s shows what I hold. %s", t.spell("memory list"), f.Remainder())), nil
	} else if !confirmed && f.List() != "" {
		t.emit(Event{Kind: Notice, Text: "Erased:\n" + f.List()})
	}
	return f.outcome(), nil
}

// forgetCall is the model's way to forget. Erasing cannot be undone, so it goes unasked
// only when the user has just asked for as much, in words that name the topic.
func (a *AgentCore) forgetCall(t *turn, topic string) (tools.Call, error) {
	f, err := a.PreviewForget(t.Scope, topic)
	if err != nil {
		return tools.Call{}, err
	} else if f.Empty() {
		return tools.Call{}, errors.New("nothing is stored about that; try the words of the fact")
	}
	wanted := t.Origin == data.FromUser && search.Mentions(t.Input, "forget|erase|delete|remove|забудь|удали|vergiss|lösche|olvida|borra|忘") &&
		!search.Negates(strings.NewReplacer("remove", "", "Remove", "").Replace(t.Input)) && len(search.Lacking(search.Terms(topic), search.Terms(t.Input))) == 0
	action := tools.Action{
		Effect: tools.Writes, Summary: "forget " + f.Count(), Detail: f.List(), Warning: "It cannot be undone.",
		AlwaysAsk: t.untrusted || !wanted || !f.narrow() || len(f.Facts) == 0,
	}
	return tools.Call{Action: action, Run: func(context.Context) (tools.Result, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.notebook.forget = append(t.notebook.forget, topic)
		return tools.Result{Text: "It is erased as this answer ends. Do not repeat it.", Own: true}, nil
	}}, nil
}

// forgetAfter erases what the model was asked to, now that the turn's own record can go with it.
func (a *AgentCore) forgetAfter(ctx context.Context, t *turn) error {
	for _, topic := range t.notebook.forget {
		f, err := a.Forget(context.WithoutCancel(ctx), t.Scope, topic)
		if err != nil {
			return fmt.Errorf("forgetting failed, so ask for it again: %w", err)
		}
		t.emit(Event{Kind: Notice, Text: f.outcome()})
	}
	return nil
}
