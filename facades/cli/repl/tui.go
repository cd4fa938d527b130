package repl

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"hone/core"
	"hone/facades/cli/term"
	"hone/facades/command"
)

// model is the state of the terminal interface. Only the event loop touches it.
// Other goroutines post changes to its mailbox.
type model struct {
	ctx     context.Context // ends with the interface
	cancel  context.CancelFunc
	chat    Chat
	getenv  func(string) string
	mailbox *mailbox
	calls   sync.WaitGroup // every goroutine that may be inside chat

	layout term.Layout
	height int
	input  *input
	menu   menu

	job      *job        // the one call that holds the conversation
	behind   []*job      // messages sent in mid-turn, oldest first
	beside   int         // immediate commands that are running
	queue    []entry     // lines that wait for their turn
	held     []func()    // output that waits, so as not to split an answer
	errands  []*question // of delegated tasks; they wait until the conversation is idle
	edit     *command.Edit
	offer    *offer
	wantNews bool
	learning string

	outbox   []string // rows on their way to scrollback
	listing  bool     // the last of them is a step's line
	printing bool
	ticking  bool
	editing  bool
	warned   bool // one more Ctrl-C exits
	leaving  bool
	gone     bool // the last frame is empty, so that no prompt is left behind
}

type (
	// changes are applied to the model in order.
	changes    []func()
	printedMsg struct{}
	tickMsg    struct{}
	editedMsg  struct {
		draft *term.Draft
		err   error
	}
)

func newModel(ctx context.Context, chat Chat, layout term.Layout, getenv func(string) string) *model {
	m := &model{chat: chat, getenv: getenv, mailbox: newMailbox(), layout: layout, input: newInput(layout), wantNews: true}
	m.ctx, m.cancel = context.WithCancel(ctx)
	m.resize(layout.Width, 24)
	return m
}

func runTUI(ctx context.Context, m *model, in, out *os.File, interrupts <-chan os.Signal) error {
	defer m.close()
	m.calls.Go(func() {
		for {
			select {
			case <-interrupts:
				m.mailbox.post(m.stop)
			case <-m.ctx.Done():
				// Leave by the usual way, which shows what was not sent and restores the terminal.
				m.mailbox.post(m.leave)
				return
			}
		}
	})
	// Naming the profile saves detecting it, which runs tmux. Layout has already honoured NO_COLOR.
	program := tea.NewProgram(m, tea.WithInput(in), tea.WithOutput(out),
		tea.WithoutSignalHandler(), tea.WithColorProfile(colorprofile.ANSI))
	if _, err := program.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("use the terminal: %w", err)
	}
	return nil
}

// close stops the calls to chat and waits for them.
func (m *model) close() {
	m.cancel()
	m.calls.Wait()
	close(m.mailbox.closed)
}

// Init greets, and starts learning.
func (m *model) Init() tea.Cmd {
	m.job = m.start("", m.greet)
	m.calls.Go(func() {
		err := m.chat.Learn(m.ctx, func(e core.Event) { m.mailbox.post(func() { m.background(e) }) })
		if err != nil && !stopped(m.ctx, err) {
			m.mailbox.post(func() {
				m.learning = ""
				m.between(func() { m.fail(fmt.Errorf("learning stopped: %w", err)) })
			})
		}
	})
	return m.mailbox.wait
}

func (m *model) greet(ctx context.Context, _ func(core.Event)) (command.Reply, error) {
	earlier, err := m.chat.History(ctx)
	m.mailbox.post(func() {
		m.input.preload(earlier)
		if err != nil && !stopped(m.ctx, err) {
			m.fail(fmt.Errorf("read earlier messages: %w", err))
		}
	})
	return m.chat.Greeting(ctx)
}

// Update applies msg, then starts whatever has become possible.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case changes:
		for _, change := range msg {
			change()
		}
		cmd = m.mailbox.wait
	case tea.KeyPressMsg:
		cmd = m.key(msg)
	case tea.PasteMsg:
		m.touch()
		m.input.paste(msg.Content)
		m.menu = menu{}
	case tea.WindowSizeMsg:
		m.resize(msg.Width, msg.Height)
	case printedMsg:
		m.printing = false
		if g := m.guard(); g != nil && len(m.outbox) == 0 {
			g.shown = true
		}
	case tickMsg:
		m.ticking = false
		if m.job != nil {
			m.job.ticks++
		}
	case editedMsg:
		m.editing = false
		m.job = m.start("Saving", func(context.Context, func(core.Event)) (command.Reply, error) { return msg.draft.Finish(msg.err) })
	}
	return m, tea.Batch(cmd, m.advance(), m.flush(), m.tick())
}

func (m *model) resize(width, height int) {
	m.layout.Width, m.height = max(width, 1), max(height, 1)
	m.input.resize(m.layout.Width, m.height)
}

// flush prints the outbox. Commands run concurrently, so only one print may be
// under way if rows are to keep their order.
func (m *model) flush() tea.Cmd {
	if m.printing || len(m.outbox) == 0 {
		return nil
	}
	rows := m.outbox
	m.outbox, m.printing = nil, true
	for i, row := range rows {
		// The renderer makes room for a long row by its width alone. Wide
		// characters that do not fit at an edge would take more than that.
		if folded := m.layout.Fold(rows[i : i+1]); len(folded) > 1 && term.Width(row) <= (len(folded)-1)*m.layout.Width {
			rows[i] = strings.Join(folded, "\n")
		}
	}
	text := strings.Join(rows, "\n")
	if text == "" {
		text = " " // an empty print is ignored
	}
	return tea.Sequence(tea.Println(text), func() tea.Msg { return printedMsg{} })
}

// mailbox carries changes to the event loop. Posting never blocks, since the
// loop stands still for as long as an editor is open.
type mailbox struct {
	mu      sync.Mutex
	pending changes
	ready   chan struct{}
	closed  chan struct{}
}

func newMailbox() *mailbox {
	return &mailbox{ready: make(chan struct{}, 1), closed: make(chan struct{})}
}

func (b *mailbox) post(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending = append(b.pending, change)
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

// wait takes all that is pending, so a burst of deltas costs one frame.
func (b *mailbox) wait() tea.Msg {
	select {
	case <-b.ready:
	case <-b.closed:
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	pending := b.pending
	b.pending = nil
	return pending
}
