package repl

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"hone/core"
	"hone/facades/cli/term"
	"hone/facades/command"
)

// job is a running call to the chat.
type job struct {
	cancel context.CancelFunc
	label  string // beside the spinner; empty for a call that the owner did not ask for
	ticks  int
	answer answer

	line     entry    // what was sent, if anything
	echoed   bool     // the line is in scrollback
	accepted bool     // the core has stored the line, or never will
	kept     []func() // output that waits for the screen
	stopping bool

	steps     []*core.Step // running
	questions []*question  // not yet answered
	parked    []int64      // steps that were asked about, and have not yet begun or ended
}

type call func(ctx context.Context, emit func(core.Event)) (command.Reply, error)

// submit takes a line that the owner entered.
func (m *model) submit(line entry) {
	if m.answerQuestion(line.text) {
		return
	}
	if m.offer != nil {
		if c, ok := m.offer.answer(line.text); ok {
			m.decide(c)
			return
		}
	}
	m.postpone()
	m.input.remember(line)
	if m.waiting() && m.chat.Immediate(line.text) {
		m.sendBeside(line)
		return
	}
	m.queue = append(m.queue, line)
}

func (m *model) decide(c choice) {
	if c.line == "" {
		m.postpone()
		return
	}
	m.offer = nil
	m.queue = append(m.queue, entry{shown: c.line, text: c.line})
}

// waiting reports whether something that the owner asked for is running.
func (m *model) waiting() bool {
	return m.job != nil && m.job.label != ""
}

// advance starts the next thing, once nothing holds the conversation.
func (m *model) advance() tea.Cmd {
	m.rotate()
	m.ask()
	m.steer()
	if m.job != nil || m.beside > 0 || m.editing || m.gone {
		return nil
	}
	// A signal may have ended the turn before its own message gets here.
	m.leaving = m.leaving || m.ctx.Err() != nil
	printed := !m.printing && len(m.outbox) == 0
	switch {
	case m.leaving && len(m.queue) > 0:
		m.dropQueue()
	case m.leaving && printed:
		m.gone = true
		return tea.Quit
	case m.edit != nil && printed:
		return m.openEditor()
	case m.leaving, m.edit != nil: // both take the screen, so the outbox goes first
	case len(m.queue) > 0:
		m.front(m.send())
	case m.wantNews && m.offer == nil && len(m.errands) == 0:
		// Ask only when the reply can be shown: News counts it as seen, and it
		// must not take the place of an offer that the owner is reading.
		m.wantNews = false
		m.job = m.start("", func(ctx context.Context, _ func(core.Event)) (command.Reply, error) { return m.chat.News(ctx) })
	}
	return nil
}

// send starts the first line of the queue.
func (m *model) send() *job {
	line := m.queue[0]
	m.queue = m.queue[1:]
	label := "Thinking"
	if isCommand(line) {
		label = "Working"
	}
	m.wantNews = true
	j := m.start(label, func(ctx context.Context, emit func(core.Event)) (command.Reply, error) {
		return m.chat.Send(ctx, line.text, emit)
	})
	j.line = line
	return j
}

func (m *model) start(label string, run call) *job {
	ctx, cancel := context.WithCancel(m.ctx)
	j := &job{cancel: cancel, label: label}
	for _, q := range m.errands { // it is about to scroll out of sight, so it must be shown again
		q.printed, q.guard = false, guard{}
	}
	m.calls.Go(func() {
		defer cancel()
		reply, err := run(ctx, func(e core.Event) { m.mailbox.post(func() { m.receive(j, e) }) })
		wasStopped := stopped(ctx, err)
		m.mailbox.post(func() {
			j.accepted = true
			m.deliver(j, func() { m.finish(j, reply, err, wasStopped) })
		})
	})
	return j
}

func (m *model) receive(j *job, e core.Event) {
	if e.Kind == core.Accepted {
		j.accepted = true
	} else {
		m.deliver(j, func() { m.event(j, e) })
	}
}

func (m *model) finish(j *job, reply command.Reply, err error, wasStopped bool) {
	m.endAnswer(&j.answer)
	m.job = nil
	if !wasStopped {
		m.show(reply, err)
	} else if j.label != "" {
		m.hint("Stopped.")
	}
	for _, output := range m.held {
		output()
	}
	m.held = nil
}

// sendBeside runs an immediate command without waiting for the turn. A late /stop
// must not hit the next turn.
func (m *model) sendBeside(line entry) {
	meant := m.job
	m.beside++
	m.calls.Go(func() {
		reply, err := m.chat.Send(m.ctx, line.text, func(e core.Event) { m.mailbox.post(func() { m.background(e) }) })
		m.mailbox.post(func() {
			m.beside--
			m.leaving = m.leaving || reply.Exit // now, or a waiting line could be sent while the turn winds down
			if (reply.Stop || reply.Exit) && m.job == meant {
				m.stop()
			}
			output := func() { m.echo(line); m.show(reply, err) }
			if m.job == meant && (reply.Stop || reply.Exit || reply.Offer != nil || reply.Edit != nil) {
				m.held = append(m.held, output)
			} else {
				output()
			}
		})
	})
}

func (m *model) show(reply command.Reply, err error) {
	m.say(m.layout.Rows(reply.Blocks...))
	if err != nil {
		m.fail(err)
	}
	if reply.Offer != nil {
		m.offer = newOffer(reply.Offer)
		m.offer.shown = len(m.outbox) == 0 && !m.printing
	}
	if reply.Edit != nil {
		m.edit = reply.Edit
	}
	if reply.Exit {
		m.leave()
	}
}

// stop ends the turn, and the messages that were sent to steer it: alone, they would be misread.
func (m *model) stop() {
	if m.waiting() {
		for _, j := range m.behind {
			j.stopping, j.questions = true, nil
			j.cancel()
		}
		m.job.stopping, m.job.questions = true, nil
		m.job.cancel()
	}
}

func (m *model) leave() {
	m.leaving = true
	m.stop()
	m.cancel()
}

func (m *model) dropQueue() {
	for _, line := range m.queue {
		m.say(m.layout.Wrap(0, m.layout.Paint(term.Red, "Not sent: "), line.shown))
	}
	m.queue = nil
}

func (m *model) openEditor() tea.Cmd {
	draft, err := term.NewDraft(m.edit, m.getenv)
	m.edit = nil
	if err != nil {
		m.fail(err)
		return nil
	}
	m.editing = true
	return tea.ExecProcess(draft.Editor, func(err error) tea.Msg { return editedMsg{draft, err} })
}
