package chat

import (
	"context"
	"strings"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat/rich"
)

// Speaker sends voice notes, which are Opus in Ogg.
type Speaker interface {
	SendVoice(ctx context.Context, to core.Address, audio []byte) error
}

// speak is the last step of an answer to a voice note, so the text is out whatever becomes of it. A
// failure of the speech model is told to the owner and not retried, as the chat's next messages wait.
func (d *delivery) speak(ctx context.Context) (func(data.Store) error, error) {
	var words strings.Builder
	for _, span := range d.note.Text {
		if span.Style&rich.Block == 0 { // code is for reading
			words.WriteString(span.Text)
		}
	}
	if strings.TrimSpace(words.String()) == "" {
		return nil, nil
	}
	audio, err := d.Agent.VoiceNote(ctx, words.String())
	if err == nil && audio != nil {
		if err = d.Messenger.(Speaker).SendVoice(ctx, d.To, audio); !tasks.IsPermanent(err) {
			return nil, err
		}
	}
	if err == nil || ctx.Err() != nil || d.who.Role != data.Owner || d.who.Group {
		return nil, ctx.Err()
	}
	_, err = d.Send(ctx, d.To, Post{Text: warning("I could not say that aloud: %s", d.Agent.Models().Secrets.Redact(err.Error())).Text, Quiet: true})
	return nil, err
}
