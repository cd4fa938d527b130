package chat

import (
	"context"
	"strings"
	"sync"
	"time"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat/rich"
)

// A preview's beat is the time between private messages, about a second.
const (
	typingBeats = 4  // the status lasts five seconds
	draftBeats  = 20 // a draft lasts thirty
	restBeats   = 5  // after a failure
	showTime    = 5 * time.Second
)

// preview shows a turn while it runs. Nothing depends on it: its failures are ignored, and it gives way to real messages.
type preview struct {
	at    core.Address
	turn  int64
	ended func()

	mu      sync.Mutex
	text    strings.Builder
	doing   string // the latest step
	plan    []string
	asking  map[int64]bool
	notices []string
}

// previewRef is where the id of a preview that is a message is stored, so that it is replaced even after a restart.
func previewRef(at core.Address) string { return "preview " + at.Thread }

// Show follows a turn.
func (c *channel) Show(at core.Address, e core.Event) {
	found, running := c.previews.Load(e.Turn)
	if !running && e.Kind == core.Accepted {
		ctx, ended := context.WithCancel(c.life)
		p := &preview{at: at, turn: e.Turn, ended: ended, asking: map[int64]bool{}}
		c.previews.Store(e.Turn, p)
		go c.animate(ctx, p)
	}
	if !running {
		return
	}
	var err error
	switch p := found.(*preview); e.Kind {
	case core.Answered, core.Failed, core.Joined:
		c.previews.Delete(e.Turn)
		if p.ended(); len(p.notices) > 0 {
			err = c.say(at, "", notices(p.notices))
		}
		if e.Scope.Owner() {
			c.announce()
		}
	case core.Asking:
		p.follow(e)
		err = c.say(at, "", question(e.Turn, *e.Step))
	default:
		p.follow(e)
	}
	if err != nil {
		c.Log.Warn("a question or notice could not be queued", "turn", e.Turn, "cause", err)
	}
}

func (c *channel) endPreview(turn int64) {
	if p, running := c.previews.Load(turn); running {
		p.(*preview).ended()
	}
}

// isOpen reports whether a question still waits for its answer. None does after a restart, as its turn asks anew.
func (c *channel) isOpen(question asked) bool {
	found, running := c.previews.Load(question.Turn)
	if !running {
		return false
	}
	p := found.(*preview)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.asking[question.Step]
}

func (p *preview) follow(e core.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e.Kind {
	case core.Accepted, core.Restarted:
		p.text.Reset()
	case core.Delta:
		p.doing = ""
		p.text.WriteString(e.Text)
	case core.Notice:
		p.notices = append(p.notices, e.Text)
	case core.Planned:
		p.plan = e.Plan
	case core.Asking:
		p.asking[e.Step.ID] = true
	case core.Stepping, core.Stepped:
		p.doing = "⚙ " + e.Step.Summary
		delete(p.asking, e.Step.ID)
	}
}

// now returns what there is to show, and whether the turn waits for the owner.
func (p *preview) now() (answer, status string, parked bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.doing != "" {
		status = strings.TrimSpace(strings.Join(p.plan, "\n") + "\n" + p.doing)
	}
	return p.text.String(), status, len(p.asking) > 0
}

// animate shows typing, and from the second beat the text so far, until ctx ends. A quick answer gets neither.
func (c *channel) animate(ctx context.Context, p *preview) {
	if !Pause(ctx, c.rules.Private/10) {
		return
	}
	who, _ := c.Agent.DB.AccountAt(p.at.Channel, p.at.Chat)
	room := c.pace.room(p.at.Chat, who.Group)
	_, drafts := c.Messenger.(Drafter)
	drafts = drafts && !who.Group
	shown, due := "", 1
	for beat := 0; beat == 0 || Pause(ctx, c.rules.Private); beat++ {
		answer, status, parked := p.now()
		if typist, able := c.Messenger.(Typist); able && !parked && beat%typingBeats == 0 {
			_ = c.aside(ctx, room, func(ctx context.Context) error { return typist.Typing(ctx, p.at) })
		}
		fading := drafts && beat >= due+draftBeats
		if parked || beat < due || answer+status == shown && !fading {
			continue
		}
		// Of a long answer it shows the end, where the writing is.
		parts := rich.Split(rich.Join("\n\n", rich.Markdown(answer), rich.Styled(status, rich.Italic)), c.rules.Limit)
		if len(parts) == 0 || !c.pace.spare(room) {
			continue
		}
		err := c.aside(ctx, room, func(ctx context.Context) error {
			err := c.draw(ctx, p, parts[len(parts)-1], drafts)
			if wait := tasks.WaitOf(err); wait > 0 && !drafts { // a draft has a limit of its own
				room.closed = time.Now().Add(wait)
			}
			return err
		})
		shown, due = answer+status, beat+1
		if drafts && tasks.IsPermanent(err) {
			shown, drafts = "", false // an older server
		} else if err != nil {
			shown, due = "", beat+max(restBeats, int(tasks.WaitOf(err)/c.rules.Private)+1)
		}
	}
}

// aside makes a call unless ctx has ended. Once begun, the call finishes before the answer goes out, which it would else cover.
func (c *channel) aside(ctx context.Context, r *room, call func(context.Context) error) error {
	r.posting.Lock()
	defer r.posting.Unlock()
	if ctx.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), showTime)
	defer cancel()
	return call(ctx)
}

// draw shows text as a draft, or else as a message that is edited.
func (c *channel) draw(ctx context.Context, p *preview, text rich.Text, asDraft bool) error {
	editor, edits := c.Messenger.(Editor)
	if asDraft {
		return c.Messenger.(Drafter).Draft(ctx, p.at, p.turn, text)
	} else if !edits {
		return nil
	}
	var ref string
	if found, err := c.Agent.DB.Post(p.at.Channel, p.at.Chat, previewRef(p.at), &ref); err != nil {
		return err
	} else if found {
		return editor.Edit(ctx, p.at, ref, Post{Text: text, Unfinished: true})
	}
	ref, err := c.Send(ctx, p.at, Post{Text: text, Unfinished: true})
	if err != nil {
		return err
	}
	return c.Agent.DB.Write(func(s data.Store) error { return s.SavePost(p.at.Channel, p.at.Chat, previewRef(p.at), ref) })
}
