package realtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"hone/llm"
)

const (
	maxRounds  = 6               // of calls, for one thing that the owner said
	speechWait = 2 * time.Minute // for one sentence
)

// begin readies the model's next reply, under the lock, and returns the work of making it.
func (s *chainSession) begin() func() {
	request := s.request()
	s.count++
	reply := &entry{Message: llm.Message{Role: llm.Assistant}, name: strconv.Itoa(s.count)}
	ctx, stop := context.WithCancel(s.ctx)
	s.history, s.current, s.stop, s.owed = append(s.history, reply), reply, stop, false
	return func() {
		defer stop()
		calls, err := s.generate(ctx, request, reply)
		if err != nil && ctx.Err() == nil {
			s.emit(Event{Kind: Trouble, Text: err.Error()})
		}
		for _, call := range s.settle(reply, calls, ctx.Err() != nil) {
			s.emit(Event{Kind: Called, Call: call})
		}
		s.emit(Event{Kind: TurnEnded})
	}
}

// request forgets the oldest exchanges that the window has no room for, and returns the rest.
func (s *chainSession) request() llm.Request {
	room, rounds, last := s.Window*3/4-llm.EstimateTokens(s.setup.Instructions), 0, len(s.history)
	for _, tool := range s.setup.Tools {
		room -= llm.EstimateTokens(tool.Description + string(tool.Schema))
	}
	for i, e := range slices.Backward(s.history) {
		if room -= llm.EstimateTokens(fmt.Sprint(e.Text, e.Calls)); room < 0 && last < len(s.history) {
			s.history = s.history[last:]
			break
		}
		if e.Role == llm.User {
			last = i
		} else if len(e.Calls) > 0 && last == len(s.history) {
			rounds++
		}
	}
	request := llm.Request{Messages: []llm.Message{{Role: llm.System, Text: s.setup.Instructions}}, Tools: s.setup.Tools}
	for _, e := range s.history {
		if e.Role != llm.Assistant || e.Text != "" || len(e.Calls) > 0 {
			request.Messages = append(request.Messages, e.Message)
		}
	}
	if rounds >= maxRounds {
		return request.WithoutTools()
	}
	return request
}

// generate asks the model, and has each sentence spoken while the next is written.
func (s *chainSession) generate(ctx context.Context, request llm.Request, reply *entry) ([]llm.ToolCall, error) {
	sentences := make(chan string, 64)
	var speaking sync.WaitGroup
	speaking.Go(func() { s.speak(ctx, reply, sentences) })
	defer speaking.Wait()
	defer close(sentences)
	var text string
	whole, err := llm.Collect(ctx, s.Model, request, func(chunk llm.Chunk) {
		if chunk.Attempt != nil && !errors.Is(chunk.Attempt.Err, llm.ErrReasoning) {
			s.emit(Event{Kind: Used, Attempt: *chunk.Attempt})
		}
		if chunk.Attempt != nil && chunk.Attempt.Err != nil { // what is not yet spoken can be taken back
			text = ""
			drain(sentences)
		}
		for text += chunk.Text; sentence(text) > 0; text = text[sentence(text):] {
			sentences <- text[:sentence(text)]
		}
	})
	sentences <- text
	return whole.Calls, err
}

func drain(sentences <-chan string) {
	for {
		select {
		case <-sentences:
		default:
			return
		}
	}
}

// speak says sentences until there are no more. Once speech fails, the words still reach the transcript.
func (s *chainSession) speak(ctx context.Context, reply *entry, sentences <-chan string) {
	var err error
	var gap string
	var asked int
	for text := range sentences {
		if text = plain(text); !wordy(text) || ctx.Err() != nil {
			continue
		}
		begin := sync.OnceFunc(func() {
			s.change(func() {
				if reply.sentences = append(reply.sentences, spokenSentence{text: text}); !reply.cut {
					reply.Text = strings.TrimSpace(reply.Text + " " + text)
				}
			})
			s.emit(Event{Kind: Said, Utterance: reply.name, Text: gap + text})
			gap = " "
		})
		if err == nil {
			asked += llm.EstimateTokens(text)
			err = Say(ctx, s.Speaker, text, s.Voice, func(pcm []byte) {
				begin()
				s.change(func() { reply.sentences[len(reply.sentences)-1].bytes += len(pcm) })
				s.emit(Event{Kind: Audio, Utterance: reply.name, PCM: pcm})
			})
		}
		if ctx.Err() == nil {
			begin()
		}
	}
	if asked > 0 {
		s.emit(Event{Kind: Used, Attempt: llm.Attempt{Model: s.SpeechModel, Usage: llm.Usage{Input: asked}, Estimated: true}})
	}
	if err != nil && ctx.Err() == nil {
		s.emit(Event{Kind: Trouble, Text: "The reply could not be spoken: " + err.Error()})
	}
}

// Say has a text spoken, and passes on the audio as it comes.
func Say(ctx context.Context, speaker Speaker, text, voice string, play func(pcm []byte)) error {
	ctx, cancel := context.WithTimeout(ctx, speechWait)
	defer cancel()
	file, err := speaker.Speak(ctx, text, voice, "wav")
	if err != nil {
		return Advise(err, "speech_model and speech_voice")
	}
	defer file.Close()
	return readWAV(file, func(pcm []byte) {
		if ctx.Err() == nil {
			play(pcm)
		}
	})
}

// settle ends a reply, and returns the calls that are to be made. One that was stopped makes
// none. If it had not said a word it is still owed, as what stopped it may have been a cough.
func (s *chainSession) settle(reply *entry, calls []llm.ToolCall, stopped bool) []llm.ToolCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stopped {
		s.owed = len(reply.sentences) == 0
		return nil
	}
	for i := range calls {
		calls[i].ID = fmt.Sprintf("c%05d%03d", s.count, i) // a model's own may repeat; Mistral wants nine characters
		place := &entry{Message: llm.Message{Role: llm.Tool, CallID: calls[i].ID, ToolName: calls[i].Name}}
		s.history, s.waiting[calls[i].ID] = append(s.history, place), place
	}
	reply.Calls = calls
	return calls
}
