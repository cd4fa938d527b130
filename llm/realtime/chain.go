package realtime

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"hone/llm"
)

// maxClips bounds the speech that waits for a slow transcriber.
const maxClips = 8

// Transcriber turns speech into text. The file's name tells its format, and the attempt holds any failure.
type Transcriber interface {
	Transcribe(ctx context.Context, name string, audio []byte) (string, llm.Attempt)
}

// Speaker turns text into a recording of the given format.
type Speaker interface {
	Speak(ctx context.Context, text, voice, format string) (io.ReadCloser, error)
}

// Chain makes a voice model of three others: it finds speech, has it transcribed,
// asks a chat model, and has the reply spoken a sentence at a time.
type Chain struct {
	Transcriber Transcriber
	Speaker     Speaker
	SpeechModel string // its name, for the budget
	Voice       string
	Model       llm.Model
	Window      int // the model's context, in tokens
}

type chainSession struct {
	Chain
	setup  Setup
	ctx    context.Context
	end    context.CancelFunc
	events chan Event
	wake   chan struct{}

	mu      sync.Mutex
	ear     detector
	began   bool     // speech has, and it is not yet reported
	clips   [][]byte // speech that is not yet transcribed
	notes   []string
	history []*entry
	waiting map[string]*entry // the places of the results that are to come
	owed    bool              // the history ends with something that the model has not answered
	count   int               // of utterances
	current *entry            // the reply under way, which stop ends
	stop    context.CancelFunc
}

// entry is a message of the conversation. A reply has a name and sentences, and its Text is what was heard of them.
type entry struct {
	llm.Message
	name      string
	sentences []spokenSentence
	cut       bool
}

type spokenSentence struct {
	text  string
	bytes int
}

// Dial implements Provider. It calls no model.
func (c Chain) Dial(ctx context.Context, setup Setup) (Session, error) {
	s := &chainSession{Chain: c, setup: setup, events: make(chan Event, 16), wake: make(chan struct{}, 1), waiting: map[string]*entry{}, stop: func() {}}
	s.ctx, s.end = context.WithCancel(ctx)
	for _, m := range spoken(setup.History) {
		s.history = append(s.history, &entry{Message: m})
	}
	go s.run()
	return s, nil
}

// run does one piece of work after another, so events come in the order of the conversation.
func (s *chainSession) run() {
	for s.ctx.Err() == nil {
		if work := s.due(); work != nil {
			work()
			continue
		}
		select {
		case <-s.wake:
		case <-s.ctx.Done():
		}
	}
}

func (s *chainSession) due() func() {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.began:
		s.began = false
		return func() { s.emit(Event{Kind: SpeechStarted}) }
	case len(s.clips) > 0:
		clip := s.clips[0]
		s.clips = s.clips[1:]
		return func() { s.transcribe(clip) }
	case s.ear.speaking, len(s.waiting) > 0, !s.owed && len(s.notes) == 0:
		return nil
	case !s.owed:
		s.history = append(s.history, &entry{Message: llm.Message{Role: llm.User, Text: s.notes[0]}})
		s.notes = s.notes[1:]
	}
	return s.begin()
}

func (s *chainSession) transcribe(clip []byte) {
	text, used := s.Transcriber.Transcribe(s.ctx, "speech.wav", WAV(clip))
	defer s.emit(Event{Kind: Used, Attempt: used}) // last, as it may end the call
	switch text = strings.TrimSpace(text); {
	case used.Err != nil:
		s.emit(Event{Kind: Trouble, Text: "What you said was not understood: " + Advise(used.Err, "transcribe_model").Error()})
	case noise(text):
		s.emit(Event{Kind: Heard})
	default:
		s.change(func() {
			s.history, s.owed = append(s.history, &entry{Message: llm.Message{Role: llm.User, Text: text}}), true
		})
		s.emit(Event{Kind: Heard, Text: text})
	}
}

func (s *chainSession) emit(e Event) {
	select {
	case s.events <- e:
	case <-s.ctx.Done():
	}
}

// change alters the state, and has run look at it.
func (s *chainSession) change(alter func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	alter()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *chainSession) Next() (Event, error) {
	select {
	case e := <-s.events:
		return e, s.ctx.Err()
	case <-s.ctx.Done():
		return Event{}, s.ctx.Err()
	}
}

func (s *chainSession) Hear(pcm []byte) error {
	s.change(func() {
		began, clips := s.ear.hear(pcm)
		if s.queue(clips); began {
			s.began = true
			s.stop()
		}
	})
	return s.ctx.Err()
}

func (s *chainSession) queue(clips [][]byte) {
	s.clips = append(s.clips, clips...)
	s.clips = s.clips[max(len(s.clips)-maxClips, 0):]
}

func (s *chainSession) Pause() error {
	s.change(func() { s.queue(s.ear.pause()) })
	return s.ctx.Err()
}

func (s *chainSession) Tell(note string) error {
	s.change(func() { s.notes = append(s.notes, note) })
	return s.ctx.Err()
}

func (s *chainSession) Answer(callID, result string) error {
	s.change(func() {
		if place := s.waiting[callID]; place != nil {
			place.Text, s.owed = result, true
			delete(s.waiting, callID)
		}
	})
	return s.ctx.Err()
}

func (s *chainSession) Interrupted(utterance string, heard time.Duration) error {
	s.change(func() {
		at := slices.IndexFunc(s.history, func(e *entry) bool { return e.name == utterance && e.name != "" && !e.cut })
		if at < 0 {
			return
		}
		reply, text := s.history[at], ""
		for _, sentence := range reply.sentences {
			if heard > 0 {
				text += " " + Portion(sentence.text, heard, Duration(sentence.bytes))
			}
			heard -= Duration(sentence.bytes)
		}
		if reply.Text, reply.cut = strings.TrimSpace(text), true; reply == s.current {
			s.stop()
		}
	})
	return s.ctx.Err()
}

func (s *chainSession) Close() error {
	s.end()
	return nil
}
