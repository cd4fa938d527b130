package core

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"hone/data"
	"hone/data/search"
	"hone/llm"
	"hone/llm/realtime"
)

const (
	maxSpoken    = 4000 // characters; OpenAI takes 4,096
	maxRecording = 20 << 20
	speakWait    = 2 * time.Minute
)

// Speech is the model that speaks, with its voice. Its Speaker is nil when there is none, and Err may say why.
type Speech struct {
	realtime.Speaker
	Name, Voice string
	Err         error
}

// wantsVoice reports whether a turn's answer is to be spoken as well, because it was asked for in a voice note.
func (t *turn) wantsVoice() bool {
	return t.State == data.TurnAnswered && t.models.Speech.Name != "" && slices.ContainsFunc(append([]*turn{t}, t.burst...), func(m *turn) bool {
		return slices.ContainsFunc(m.in.Attachments, func(file Attachment) bool { return file.Voice })
	})
}

// VoiceNote returns the start of a text, spoken, as Opus in Ogg. It returns nil when no speech model is set.
func (a *AgentCore) VoiceNote(ctx context.Context, text string) (audio []byte, err error) {
	model, start := a.Models().Speech, time.Now()
	if model.Speaker == nil {
		return nil, model.Err
	} else if err := a.Budget.allow(model.Name); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, speakWait)
	defer cancel()
	text = search.Clip(text, maxSpoken)
	recording, err := model.Speak(ctx, text, model.Voice, "opus")
	if err != nil {
		return nil, realtime.Advise(err, "speech_model and speech_voice")
	}
	defer recording.Close()
	if audio, err = io.ReadAll(io.LimitReader(recording, maxRecording)); err == nil && (len(audio) < 36 || string(audio[:4])+string(audio[28:36]) != "OggSOpusHead") {
		err = errors.New(model.Name + " did not answer with Opus in Ogg")
	}
	used := llm.Attempt{Model: model.Name, Usage: llm.Usage{Input: llm.EstimateTokens(text)}, Estimated: true, Duration: time.Since(start), Err: err}
	return audio, errors.Join(err, a.logCalls(a.callOf(0, "speech", used)))
}
