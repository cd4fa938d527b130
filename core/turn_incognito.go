package core

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"hone/data"
)

const (
	// incognitoLife is the silence after which an incognito conversation is dropped.
	incognitoLife = 12 * time.Hour
	maxIncognito  = 64 // conversations at a time; one more drops the one that has been silent longest
)

// ErrQueued says why a messenger has no incognito conversations.
var ErrQueued = invalidf("a messenger's messages wait on disk for their answer, so they cannot be incognito; delete the session afterwards")

// NewIncognito names a new session of which nothing is kept on disk.
func NewIncognito() string { return data.IncognitoMark + newSession() }

// IsIncognito reports whether nothing of a session is kept.
func IsIncognito(session string) bool { return strings.HasPrefix(session, data.IncognitoMark) }

// shadows holds an assistant for each incognito conversation. Each reads the real
// memory and skills, and writes to a database that lives only in this process.
type shadows struct {
	mu   sync.Mutex
	open []*shadow // the one used last comes last
}

type shadow struct {
	*AgentCore
	session string
	used    time.Time
}

func (a *AgentCore) shadowOf(session string) (*AgentCore, error) {
	a.shadows.mu.Lock()
	defer a.shadows.mu.Unlock()
	found := &shadow{session: session}
	left := len(a.shadows.open)
	a.shadows.open = slices.DeleteFunc(a.shadows.open, func(s *shadow) bool {
		switch {
		case s.session == session:
			found = s
		case left < maxIncognito && a.Now().Sub(s.used) < incognitoLife:
			return false
		default:
			_ = s.DB.Close() // there is nothing to lose
		}
		left--
		return true
	})
	if found.AgentCore == nil {
		db, err := a.DB.Transient()
		if err != nil {
			return nil, err
		}
		// Questions are answered by the id of their call, which must be no other's in this process.
		if err := db.Exec(`INSERT INTO sqlite_sequence VALUES ('tool_calls', ?)`, time.Now().UnixMicro()); err != nil {
			return nil, errors.Join(err, db.Close())
		}
		found.AgentCore = New(Options{DB: db, Tools: a.Tools, Budget: a.Budget, Now: a.Now})
		found.Skills, found.Memory, found.incognito = a.Skills, a.Memory, true
	}
	found.SetModels(a.root.Models())
	found.used, a.shadows.open = a.Now(), append(a.shadows.open, found)
	return found.AgentCore, nil
}

// EndIncognito drops an incognito conversation. Any other session is left alone.
func (a *AgentCore) EndIncognito(session string) {
	a.shadows.mu.Lock()
	defer a.shadows.mu.Unlock()
	if at := slices.IndexFunc(a.shadows.open, func(s *shadow) bool { return s.session == session }); at >= 0 {
		_ = a.shadows.open[at].DB.Close() // there is nothing to lose
		a.shadows.open = slices.Delete(a.shadows.open, at, at+1)
	}
}

// handleIncognito is Handle with nothing kept. Its turns have no number, as there is none to look up.
func (a *AgentCore) handleIncognito(ctx context.Context, in Input, emit func(Event)) (Answer, error) {
	if in.Session == "" {
		in.Session = data.SessionWith(a.agent, NewIncognito())
	}
	shadow, err := a.shadowOf(in.Session)
	if err != nil {
		return Answer{}, err
	}
	emit = a.published(emit)
	answer, err := shadow.Handle(ctx, in, func(e Event) {
		e.Turn = 0
		switch {
		case e.Answer != nil:
			e.Answer.Turn = 0
		case e.Kind == Asking:
			question, _ := shadow.questions.Load(e.Step.ID)
			a.questions.Store(e.Step.ID, question)
			e.Step.Always = ""
		case e.Step != nil:
			a.questions.Delete(e.Step.ID)
		}
		emit(e)
	})
	spent, spentErr := shadow.DB.CallsOf([]int64{answer.Turn})
	answer.Turn = 0
	return answer, errors.Join(err, spentErr, a.keepCost(spent))
}

// keepCost logs the tokens and price of some calls, and no word of them, so that the daily cap holds.
func (a *AgentCore) keepCost(calls []data.Call) error {
	calls = slices.DeleteFunc(calls, func(c data.Call) bool { return c.Cost == nil || *c.Cost == 0 })
	for i := range calls {
		calls[i].Turn, calls[i].Error = 0, ""
	}
	return a.logCalls(calls...)
}
