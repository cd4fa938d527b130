// Package realtime is Hone's view of a model that listens and speaks: one
// interface, with adapters for OpenAI Realtime, Gemini Live, and a chain of
// transcription, a chat model and speech. Of Hone it imports only llm.
//
// Audio is mono PCM, 16-bit little-endian, at Rate, both ways and for every
// provider. The provider decides when the owner has begun and finished speaking.
package realtime

import (
	"context"
	"errors"
	"strings"
	"time"

	"hone/llm"
)

// Rate is the samples in a second of audio.
const Rate = 24000

// Duration is how long so many bytes of audio last.
func Duration(bytes int) time.Duration { return time.Duration(bytes/2) * time.Second / Rate }

// Provider opens spoken conversations.
type Provider interface {
	// Dial returns once the provider has accepted the setup. The session lasts until Close or the end of ctx.
	Dial(ctx context.Context, setup Setup) (Session, error)
}

// Setup is what a session starts from.
type Setup struct {
	Instructions string
	Tools        []llm.ToolSpec
	// History is the conversation so far. Only the Text of User and Assistant messages is used.
	History []llm.Message
	// Resume is the last token of a session that dropped. Pass History as well,
	// for providers that have no tokens and for a token that has expired.
	Resume string
}

// Session is one connection. One goroutine calls Next, and keeps calling it; the
// other methods are safe from any goroutine, that one included. None of them waits
// for the model, and when one fails Next reports the cause, so its error may be dropped.
type Session interface {
	// Next waits for an event. An error ends the session: see Reconnect.
	Next() (Event, error)
	// Hear takes microphone audio, in pieces of whole samples and any size, silence included. It keeps no reference to pcm.
	Hear(pcm []byte) error
	// Pause says that the microphone is off, which ends any speech under way. The next Hear resumes.
	Pause() error
	// Tell has the model speak about a note, such as a task's result, once nobody is talking.
	Tell(note string) error
	// Answer gives a call its result. The model goes on when all its calls have one.
	// A result for a call that this session does not wait for is dropped.
	Answer(callID, result string) error
	// Interrupted says that playback stopped after so much of an utterance, so that the
	// model does not believe the rest was heard. No more of that utterance is generated,
	// but events on their way still come. Call it with 0 for one that never began to play.
	Interrupted(utterance string, heard time.Duration) error
	Close() error
}

// Kind says what an event reports, and so which of its fields are set.
type Kind int

// The kinds of event.
const (
	// SpeechStarted: the owner speaks. Stop playback, and call Interrupted if any was left.
	// Gemini reports it only when that cuts a reply short.
	SpeechStarted Kind = iota + 1
	// Heard: Text is one whole thing that the owner said. It may come after the reply has begun.
	// It is empty if what began like speech was only a noise.
	Heard
	// Audio: PCM is the next piece of Utterance. It comes faster than it plays.
	Audio
	// Said: Text is the next piece of Utterance's words, to be joined as it is.
	Said
	// Called: the model asks for Call, and waits for Answer.
	Called
	// TurnEnded: the model has stopped generating, whether it finished or was cut short, so
	// every utterance so far is whole. It may or may not come between a call and its answer.
	TurnEnded
	// Used: Attempt is what a call to the provider used, for the budget.
	Used
	// Resumable: Text is the token for Setup.Resume. It is empty once the last token would lose something.
	Resumable
	// Trouble: Text tells the owner why something was not heard or answered. The session goes on.
	Trouble
)

// Event is one thing that happened in a session.
type Event struct {
	Kind      Kind
	Utterance string // names one stretch of the model's speech, uniquely within the session
	PCM       []byte
	Text      string
	Call      llm.ToolCall
	Attempt   llm.Attempt
}

// Reconnect reports whether to dial again after an error of Dial or Next: the connection
// dropped or reached the provider's time limit. Any other error is for the owner to read.
func Reconnect(err error) bool {
	kind := llm.KindOf(err)
	return !errors.Is(err, context.Canceled) && (kind == llm.Cut || kind == llm.Unreachable || kind == llm.Server || kind == llm.Stalled)
}

// Advise replaces an error's usual next step, which is about the chat model, with one about these settings.
func Advise(err error, settings string) error {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind == llm.Auth {
		return err
	}
	advised := *failure
	switch failure.Kind {
	case llm.NotFound, llm.BadRequest:
		advised.Advice = "Check " + settings + " in config.yaml"
	case llm.Unreachable:
		advised.Advice = "Check that its server runs, and the base URL"
	case llm.NoCredit:
		advised.Advice = "Add credit with the provider"
	default:
		advised.Advice = "Try again later"
	}
	return &advised
}

// spoken returns the messages of a history that hold words of the owner or the model.
func spoken(history []llm.Message) (words []llm.Message) {
	for _, m := range history {
		if (m.Role == llm.User || m.Role == llm.Assistant) && strings.TrimSpace(m.Text) != "" {
			words = append(words, llm.Message{Role: m.Role, Text: m.Text})
		}
	}
	return words
}
