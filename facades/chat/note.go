package chat

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"hone/core"
	"hone/facades/chat/rich"
	"hone/facades/command"
)

// note is a message that is not the model's: a command's reply, a card, a question.
type note struct {
	Text    rich.Text `json:"text"`
	Buttons []Button  `json:"buttons,omitempty"`
	Edit    *edit     `json:"edit,omitempty"`
	Quiet   bool      `json:"quiet,omitempty"`
	// Asks is set on a question, which is worth sending only while it is open.
	Asks *asked `json:"asks,omitempty"`
	// Only, counted from 1, is the one step to send of a message that has gone out before.
	Only int `json:"only,omitempty"`
}

func notices(texts []string) note {
	return note{Text: rich.Styled(strings.Join(texts, "\n"), rich.Italic), Quiet: true}
}

// render lays out a command's reply.
func render(reply command.Reply) (n note) {
	var blocks []rich.Text
	for _, warning := range reply.Warnings {
		blocks = append(blocks, rich.Styled(warning.Error(), rich.Italic))
	}
	for _, b := range reply.Blocks {
		blocks = append(blocks, block(b))
	}
	if o := reply.Offer; o != nil {
		n.Buttons = slices.DeleteFunc([]Button{{"Approve", o.Approve}, {"Edit", o.Edit}, {"Reject", o.Reject}}, func(b Button) bool { return b.Line == "" })
	}
	n.Text = rich.Join("\n\n", blocks...)
	return n
}

func block(b command.Block) rich.Text {
	switch b.Kind {
	case command.Title:
		return rich.Styled(b.Text, rich.Bold)
	case command.Hint:
		return rich.Styled(b.Text, rich.Italic)
	case command.Markdown:
		return rich.Markdown(b.Text)
	case command.Diff:
		return rich.Exact(b.Text, "diff")
	case command.Table:
		rows := make([][]rich.Text, len(b.Rows))
		for i, row := range b.Rows {
			for _, cell := range row {
				rows[i] = append(rows[i], rich.Plain(cell))
			}
		}
		return rich.Table(rows)
	default:
		return rich.Plain(strings.TrimRight(b.Text, "\n"))
	}
}

func failure(err error) note { return warning("%v", err) }

func warning(format string, args ...any) note {
	return note{Text: rich.Plain("⚠ " + strings.TrimSuffix(fmt.Sprintf(format, args...), ".") + ".")}
}

// say queues a note, once for its key. An empty one only uses the key up.
func (h *Hub) say(to core.Address, key string, n note) error {
	if len(n.Text) == 0 {
		_, err := h.Agent.Once(to, key, nil)
		return err
	}
	out := h.outbound(to, n)
	out.Key = key
	return h.Agent.Send(out)
}

func (h *Hub) outbound(to core.Address, n note) core.Outbound {
	for i, s := range n.Text {
		n.Text[i].Text, n.Text[i].Link = h.Agent.Models().Secrets.Redact(s.Text), h.Agent.Models().Secrets.Redact(s.Link)
	}
	extra, _ := json.Marshal(n) // it holds nothing that JSON cannot
	return core.Outbound{To: to, Extra: extra}
}
