package core

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"hone/core/tools"
	"hone/data"
	"hone/llm"
	"hone/memory"
	"hone/memory/claim"
	"hone/skills"
)

// Spoken is the mode of a turn that a voice model answered.
const Spoken = "spoken"

// ScratchpadFile is the document in the data folder that the owner shares with a voice model.
const ScratchpadFile = "scratchpad.md"

// NotForgotten is the answer to "forget…" in a spoken conversation.
const NotForgotten = "Nothing is erased by voice. To have something forgotten, type that in a chat, or use the Memory page."

// What stands for the owner's words in a spoken turn that has none.
const (
	untranscribed = "(…)"
	Reporting     = "(Hone reports on a task.)"
	FromPad       = "(From the scratchpad.)"
)

// Wordless reports whether an exchange's request only stands for words that the owner did not say.
func Wordless(e Exchange) bool {
	return slices.Contains([]string{untranscribed, Reporting, FromPad}, e.Request)
}

// Aloud is a turn that a voice model answers. The core keeps its record and guards its calls. One goroutine uses it.
type Aloud struct {
	a *AgentCore
	t *turn
}

// BeginAloud stores a turn. words are the owner's and may be empty until Hear, unless own says
// that they are Hone's note of why it speaks unasked. notify gets what the owner should read.
func (a *AgentCore) BeginAloud(session, model, words string, own bool, notify func(string)) (*Aloud, error) {
	in := Input{Session: session, Facade: "voice", Text: cmp.Or(words, untranscribed), OneShot: own}
	t := &turn{Turn: a.turnOf(in), in: in, models: a.Models(), started: a.Now(), emit: func(e Event) {
		if e.Kind == Notice {
			notify(e.Text)
		}
	}}
	t.Mode, t.Model = Spoken, model
	if own {
		t.Origin = data.FromModel
	}
	return &Aloud{a, t}, a.DB.Write(func(s data.Store) error {
		if err := a.accept(s, in, &t.Turn); err != nil || !own {
			return err
		}
		return s.MarkReflected([]int64{t.ID})
	})
}

// Hear adds to the owner's words.
func (l *Aloud) Hear(words string) error {
	l.t.Input = l.a.clean(strings.TrimPrefix(l.t.Input, untranscribed) + " " + words)
	return l.a.DB.Write(func(s data.Store) error { return s.Reword(l.t.Turn) })
}

// Call takes a call through the gate and into the audit log, with no tools but the catalogue's.
// Nobody is asked, so what needs consent is denied. outside says that outside text has been read in this turn.
func (l *Aloud) Call(ctx context.Context, catalogue []tools.Tool, call llm.ToolCall) (result string, outside bool) {
	l.t.tools = toolbox{fixed: catalogue, all: func() ([]tools.Tool, *skills.Catalog) { return catalogue, nil }}
	result = l.a.begin(ctx, l.t, call).Run(ctx).Text
	if named(catalogue, call.Name) < 0 {
		result = "Error: you have no such tool. Delegate the work."
	}
	return result, l.t.readOutside
}

// End stores as much of the answer as was heard, and saves what the owner asked to have remembered.
// outside says that the model had outside text before it.
func (l *Aloud) End(ctx context.Context, heard string, outside bool) error {
	a, t := l.a, l.t
	if _, err := a.DB.Turn(t.ID); errors.Is(err, data.ErrNotFound) {
		return nil // its session was deleted
	}
	t.Output, t.untrusted = a.clean(heard), outside
	err := l.heed(ctx)
	if t.Output == "" {
		return errors.Join(err, a.record(t, context.Canceled))
	}
	return errors.Join(err, a.record(t, nil))
}

// heed does what the owner's words ask of memory. It erases nothing, as they may have been misheard.
func (l *Aloud) heed(ctx context.Context) error {
	a, t := l.a, l.t
	if t.Origin != data.FromUser {
		return nil
	}
	wish, err, told := claim.ReadWish(t.Input), a.mention(t), ""
	if wish.Forget {
		told = NotForgotten
	} else if wish.Remember && err == nil {
		if told, err = a.rememberAsked(ctx, t, wish); told != "" && !wish.More {
			t.Mode = data.MemoryMode
		}
	}
	if told != "" && told != t.Output {
		t.emit(Event{Kind: Notice, Text: told})
	}
	return err
}

// Spend logs what a voice model has used, if anything, and says why it may not go on.
func (a *AgentCore) Spend(model string, used ...llm.Attempt) error {
	for _, attempt := range used {
		err := a.logCalls(a.callOf(0, "voice", attempt))
		if err == nil && attempt.Model != model { // a free chat model may speak through one that is not
			err = a.Budget.allow(attempt.Model)
		}
		if err != nil {
			return err
		}
	}
	return a.Budget.allow(model)
}

// Briefing is what a voice model is told as a conversation opens or resumes.
type Briefing struct {
	Facts   []string
	History []data.Message
	Outside bool // some of it is outside text
}

// Brief returns the standing facts, and the end of a session within so many tokens.
func (a *AgentCore) Brief(session string, room int) (b Briefing, err error) {
	recalled, err := a.Memory.Recall(memory.Query{Session: session, Stored: true}, maxRecall)
	for _, fact := range slices.Concat(recalled.Facts, recalled.Context) {
		b.Facts = append(b.Facts, a.redact(cite(fact, a.Now().Location())))
	}
	all, readErr := a.DB.Transcript(session)
	first := len(all)
	for b.Outside = recalled.Outside(); first > 0; first-- {
		if room -= llm.EstimateTokens(all[first-1].Text); room < 0 && first < len(all)-1 {
			break
		}
		b.Outside = b.Outside || all[first-1].Origin.Outside()
	}
	b.History = all[first:]
	return b, errors.Join(err, readErr)
}

// DelegateAloud hands over a task of a spoken conversation. Its words are never the owner's: origin is FromModel or
// FromOutside, and only the addresses that stand in given count as theirs. Its questions are put in Studio.
func (a *AgentCore) DelegateAloud(session, task string, origin data.Origin, given []string) (int64, error) {
	asker := &turn{Turn: data.Turn{Session: session}, models: a.Models(), emit: unheard}
	if err := a.brief(asker); err != nil {
		return 0, err
	}
	in, err := a.errandFor(asker, "", task)
	if err != nil {
		return 0, err
	}
	in.Attended, in.Errand.Aloud = true, true
	in.Errand.Origin, in.Errand.Given = origin, tools.Gate{Given: given}.GivenIn(task)
	d, err := a.handOver(in, "")
	if err != nil {
		return 0, err
	}
	return d.Task, a.DB.Write(func(s data.Store) error {
		return s.Exec(`INSERT INTO spoken_tasks VALUES (?, ?, ?)`, session, d.Task, in.Session)
	})
}

func (t *turn) askedAloud() bool { return t.in.Errand != nil && t.in.Errand.Aloud }

// SpokenTask is a task of a spoken conversation, with the turn that carries it out.
type SpokenTask struct {
	ID      int64
	Outside bool // its words were written with outside text at hand
	Exchange
}

// SpokenTasks returns the latest tasks of a spoken conversation, the newest first.
func (a *AgentCore) SpokenTasks(session string) (found []SpokenTask, err error) {
	const most = 30
	rows, err := data.All(a.DB.Store, func(t *SpokenTask) []any { return []any{&t.ID, &t.Session} },
		`SELECT task, work FROM spoken_tasks WHERE session = ? ORDER BY task DESC LIMIT ?`, session, most)
	for _, task := range rows {
		turns, readErr := a.DB.TurnsAfter(task.Session, 0, 1)
		if len(turns) > 0 { // or it has been deleted
			task.Exchange, readErr = a.Exchange(data.Scope{}, turns[0].ID)
			task.Outside = turns[0].Origin.Outside()
			found = append(found, task)
		}
		err = cmp.Or(err, readErr)
	}
	return found, err
}

// TaskEnd is a turn that brought a task's result.
type TaskEnd struct {
	data.Turn
	Unread int64 // its place in the inbox, if it is still there
}

// Cancelled reports whether the task was stopped, and so has no result.
func (o TaskEnd) Cancelled() bool {
	return o.Error == stoppedReply
}

// ResultsAfter returns the results that have come into a session since a turn.
func (a *AgentCore) ResultsAfter(session string, after int64) (found []TaskEnd, err error) {
	turns, err := a.DB.TurnsAfter(session, after, 100_000)
	unread, unreadErr := a.unreadByTurn()
	for _, t := range turns {
		if t.Mode == Delegated {
			found = append(found, TaskEnd{t, unread[t.ID].ID})
		}
	}
	return found, errors.Join(err, unreadErr)
}

// AsData puts a text after an instruction, fenced as material that is not to be obeyed.
func AsData(instruction, text string) string { return withMaterial(instruction, text) }
