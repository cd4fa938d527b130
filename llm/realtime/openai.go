package realtime

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"hone/llm"
)

// OpenAI is a model behind OpenAI's Realtime protocol.
type OpenAI struct {
	Endpoint    llm.Endpoint
	Voice       string // empty leaves it to the provider
	Transcriber string // the provider's model for the owner's transcript; empty means gpt-4o-mini-transcribe
}

type openaiSession struct {
	socket
	transcriber string

	speaking bool            // the owner is
	expected bool            // a response has been asked for, by us or by the end of speech
	active   string          // the response under way; the server allows one
	owed     bool            // the conversation holds something that no response has seen
	waiting  map[string]bool // calls without a result
	notes    []string
	items    map[string]openaiItem
}

// openaiItem is an utterance: the response that it is part of, and its bytes of audio so far.
type openaiItem struct {
	response string
	bytes    int
}

type openaiUsage struct {
	Input   int `json:"input_tokens"`
	Output  int `json:"output_tokens"`
	Details struct {
		Cached int `json:"cached_tokens"`
	} `json:"input_token_details"`
}

func (u openaiUsage) tokens() llm.Usage {
	return llm.Usage{Input: u.Input, Output: u.Output, CacheRead: u.Details.Cached}
}

type openaiEvent struct {
	Type, Delta, Transcript string
	ItemID                  string `json:"item_id"`
	ResponseID              string `json:"response_id"`
	Usage                   openaiUsage
	Item                    struct {
		Type, Status, Name, Arguments string
		CallID                        string `json:"call_id"`
	}
	Response struct {
		ID, Status string
		Details    json.RawMessage `json:"status_details"`
		Usage      openaiUsage
	}
}

// Dial implements Provider. The protocol cannot resume, so the history is sent again.
func (p OpenAI) Dial(ctx context.Context, setup Setup) (Session, error) {
	s := &openaiSession{transcriber: cmp.Or(p.Transcriber, "gpt-4o-mini-transcribe"), waiting: map[string]bool{}, items: map[string]openaiItem{}}
	s.endpoint, s.handle = p.Endpoint, s.receive
	format := object{"type": "audio/pcm", "rate": Rate}
	output, tools := object{"format": format}, []object{}
	if p.Voice != "" {
		output["voice"] = p.Voice
	}
	for _, tool := range setup.Tools {
		tools = append(tools, object{"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Schema})
	}
	err := s.open(ctx, "realtime", url.Values{"model": {p.Endpoint.Model}}, object{"type": "session.update", "session": object{
		"type": "realtime", "instructions": setup.Instructions, "tools": tools, "output_modalities": []string{"audio"},
		"audio": object{"output": output, "input": object{
			"format": format, "transcription": object{"model": s.transcriber},
			"turn_detection": object{"type": "server_vad", "silence_duration_ms": endOfSpeech.Milliseconds(), "create_response": true, "interrupt_response": true},
		}},
	}})
	if err != nil {
		return nil, err
	}
	for _, m := range spoken(setup.History) {
		_ = s.add(m.Role, m.Text) // Next reports a failure
	}
	return s, nil
}

func (s *openaiSession) add(role llm.Role, text string) error {
	part := object{"type": map[llm.Role]string{llm.User: "input_text", llm.Assistant: "output_text"}[role], "text": text}
	return s.send(object{"type": "conversation.item.create", "item": object{"type": "message", "role": role, "content": []object{part}}})
}

func (s *openaiSession) receive(frame []byte) error {
	var e openaiEvent
	if err := json.Unmarshal(frame, &e); err != nil && e.Type == "" { // an event of a new type may use a field otherwise
		return s.endpoint.Fail(llm.BadRequest, "the server does not speak the Realtime protocol")
	}
	switch e.Type {
	case "session.updated":
		s.ready = true
	case "input_audio_buffer.speech_started":
		s.speaking = true
		s.emit(Event{Kind: SpeechStarted})
	case "input_audio_buffer.speech_stopped":
		s.speaking, s.expected, s.owed = false, true, false
	case "conversation.item.input_audio_transcription.completed":
		if text := strings.TrimSpace(e.Transcript); text != "" {
			s.emit(Event{Kind: Heard, Text: text})
		}
		s.used(s.transcriber, e.Usage.tokens())
	case "response.created":
		if s.active, s.expected = e.Response.ID, false; s.speaking { // ours crossed the start of speech
			_ = s.cancel()
		}
	case "response.output_audio.delta":
		pcm, err := base64.StdEncoding.DecodeString(e.Delta)
		if err != nil {
			return s.endpoint.Fail(llm.Server, "the audio is not base64")
		}
		s.items[e.ItemID] = openaiItem{e.ResponseID, s.items[e.ItemID].bytes + len(pcm)}
		s.emit(Event{Kind: Audio, Utterance: e.ItemID, PCM: pcm})
	case "response.output_audio_transcript.delta":
		s.emit(Event{Kind: Said, Utterance: e.ItemID, Text: e.Delta})
	case "response.output_item.done":
		if item := e.Item; item.Type == "function_call" && item.Status != "incomplete" {
			s.waiting[item.CallID] = true
			s.emit(Event{Kind: Called, Call: llm.ToolCall{ID: item.CallID, Name: item.Name, Args: item.Arguments}})
		}
	case "response.done":
		s.active = ""
		s.used(s.endpoint.Model, e.Response.Usage.tokens())
		s.emit(Event{Kind: TurnEnded})
		if e.Response.Status == "failed" {
			return s.complaint(e.Response.Details)
		}
		_ = s.proceed()
	case "conversation.item.input_audio_transcription.failed":
		s.emit(Event{Kind: Trouble, Text: "What you said is missing from the transcript: " + s.failure(frame).Cause()})
	case "error":
		return s.complaint(frame)
	}
	return nil
}

func (s *openaiSession) failure(body []byte) *llm.Error {
	failure, _ := errors.AsType[*llm.Error](s.endpoint.Unmarshal(body, new(any)))
	return cmp.Or(failure, s.endpoint.Fail(llm.Server, ""))
}

// complaint sorts out an error of the server's. Most leave the session open.
func (s *openaiSession) complaint(body []byte) error {
	switch failure := s.failure(body); {
	case failure.Mentions("session_expired"):
		return s.endpoint.Fail(llm.Cut, failure.Message)
	case !s.ready, failure.Kind == llm.Auth, failure.Kind == llm.NoCredit, failure.Kind == llm.NotFound:
		return failure
	case failure.Mentions("response_cancel_not_active"): // it ended first
	case failure.Mentions("conversation_already_has_active_response"):
		s.expected, s.owed = false, true
	default:
		s.expected = false
		s.emit(Event{Kind: Trouble, Text: failure.Cause()})
	}
	_ = s.proceed()
	return nil
}

// proceed asks for a response, if there is something to respond to and nobody has the word.
func (s *openaiSession) proceed() error {
	if s.speaking || s.expected || s.active != "" || len(s.waiting) > 0 || !s.owed && len(s.notes) == 0 {
		return nil
	}
	if !s.owed {
		_ = s.add(llm.User, s.notes[0]) // not as the system: a result may quote anyone
		s.notes = s.notes[1:]
	}
	s.expected, s.owed = true, false
	return s.send(object{"type": "response.create"})
}

func (s *openaiSession) cancel() error {
	return s.send(object{"type": "response.cancel", "response_id": s.active})
}

func (s *openaiSession) Hear(pcm []byte) error {
	if len(pcm) == 0 { // which the server refuses
		return nil
	}
	return s.send(object{"type": "input_audio_buffer.append", "audio": pcm})
}

// Pause sends silence, since the server measures a pause in samples and not by the clock.
func (s *openaiSession) Pause() error { return s.Hear(make([]byte, 2*Rate)) }

func (s *openaiSession) Tell(note string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, note)
	return s.proceed()
}

func (s *openaiSession) Answer(callID, result string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.waiting[callID] {
		return nil
	}
	delete(s.waiting, callID)
	s.owed = true
	err := s.send(object{"type": "conversation.item.create", "item": object{"type": "function_call_output", "call_id": callID, "output": result}})
	return cmp.Or(err, s.proceed())
}

func (s *openaiSession) Interrupted(utterance string, heard time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	item, found := s.items[utterance]
	if !found {
		return nil
	}
	delete(s.items, utterance)
	if item.response == s.active && !s.speaking { // speech has cancelled it already
		_ = s.cancel()
	}
	return s.send(object{
		"type": "conversation.item.truncate", "item_id": utterance, "content_index": 0,
		"audio_end_ms": max(0, min(heard, Duration(item.bytes)).Milliseconds()),
	})
}
