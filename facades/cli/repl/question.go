package repl

import (
	"slices"
	"strings"

	"hone/core"
	"hone/facades/cli/term"
)

// question is a step that awaits the owner's consent. Only a job's first is on the screen.
type question struct {
	step    *core.Step
	turn    int64 // of a delegated task
	printed bool  // it has gone to the outbox
	guard
}

// questions returns the line whose first may be on the screen.
func (m *model) questions() *[]*question {
	if m.job != nil {
		return &m.job.questions
	}
	return &m.errands
}

// question returns the one that the owner is being asked, if any.
func (m *model) question() *question {
	if open := *m.questions(); len(open) > 0 && (m.job != nil || len(m.queue) == 0 && m.edit == nil && !m.editing && !m.leaving) {
		return open[0]
	}
	return nil
}

// withdraw ends a delegated task's question that the owner has not answered here.
func (m *model) withdraw(turn int64) {
	if q := m.question(); q != nil && q.turn == turn && q.printed {
		m.hint("That question is no longer open.")
	}
	m.errands = slices.DeleteFunc(m.errands, func(q *question) bool { return q.turn == turn })
}

// ask puts the request in scrollback, where it can be whole at any length.
func (m *model) ask() {
	if q := m.question(); q != nil && !q.printed {
		q.printed = true
		m.postpone()
		m.say(m.layout.Question(q.step, m.height))
	}
}

// answerQuestion reports whether a submitted line was an answer to the open question.
func (m *model) answerQuestion(text string) bool {
	q := m.question()
	if q == nil || !q.armed {
		return false
	}
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "y", "yes":
		m.consent(core.AllowOnce, "Allowed once.")
	case "n", "no":
		m.consent(core.Deny, "Denied.")
	case "a", "always":
		if q.step.Always == "" {
			m.hint("This can only be allowed once.")
		} else {
			m.consent(core.AllowAlways, "Allowed from now on.")
		}
	default:
		return false
	}
	return true
}

func (m *model) consent(answer core.Consent, outcome string) {
	q, open := m.question(), m.questions()
	*open = (*open)[1:]
	if !m.chat.Consent(q.step.ID, answer) {
		outcome = "Too late: the question had expired, or was answered elsewhere."
	}
	m.hint(outcome)
}

// settle ends the wait for a step, whoever decided.
func (j *job) settle(step *core.Step) {
	j.questions = slices.DeleteFunc(j.questions, func(q *question) bool { return q.step.ID == step.ID })
	j.parked = slices.DeleteFunc(j.parked, func(id int64) bool { return id == step.ID })
}

// prompt shows the answers, unless the line being typed is too old to give one.
func (q *question) prompt(l term.Layout, typing bool) []string {
	if typing && !q.armed {
		return l.Wrap(term.Bold, "", "To answer, first finish your line with Enter. It will wait.")
	}
	answers := []choice{{label: "allow once", words: []string{"y"}}}
	if q.step.Always != "" {
		answers = append(answers, choice{label: "always", words: []string{"a"}})
	}
	return letters(l, append(answers, choice{label: "deny", words: []string{"n"}}))
}
