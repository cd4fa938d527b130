package realtime

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"hone/llm"
)

const (
	geminiPath = "ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"
	replyWait  = 5 * time.Second
)

// Gemini is a model behind Google's Live protocol.
type Gemini struct {
	Endpoint llm.Endpoint // its base URL is the host's root, or the OpenAI-compatible path on it
	Voice    string       // empty leaves it to the provider
}

type geminiSession struct {
	socket
	ear detector // the server does not say when the owner speaks, and a note must not cut in

	turn    bool              // the model has the word
	due     time.Time         // until then, a reply to the owner's last words may begin
	barged  bool              // the owner has cut it short, and it has not answered yet
	stale   bool              // the last token is from before the last turn
	leaving bool              // the server is about to hang up
	waiting map[string]string // the tools of calls without a result
	results []object
	notes   []string
	aside   string // what the model has yet to learn about an interruption
	heard   string
	said    []geminiUtterance // named by their index; the last is the one under way
}

type geminiUtterance struct {
	text  string
	bytes int
	cut   bool
}

type geminiContent struct {
	ModelTurn struct {
		Parts []struct {
			InlineData struct{ Data []byte }
		}
	}
	InputTranscription, OutputTranscription struct {
		Text     string
		Finished bool
	}
	Interrupted, TurnComplete bool
}

type geminiMessage struct {
	SetupComplete, GoAway *struct{}
	ServerContent         geminiContent
	ToolCall              struct {
		FunctionCalls []struct {
			ID, Name string
			Args     json.RawMessage
		}
	}
	ToolCallCancellation    struct{ IDs []string }
	SessionResumptionUpdate *struct{ NewHandle string }
	UsageMetadata           struct{ PromptTokenCount, CachedContentTokenCount, ResponseTokenCount, ThoughtsTokenCount int }
}

// Dial implements Provider.
func (p Gemini) Dial(ctx context.Context, setup Setup) (Session, error) {
	s := &geminiSession{waiting: map[string]string{}, said: make([]geminiUtterance, 1)}
	s.endpoint, s.handle = p.Endpoint, s.receive
	s.endpoint.BaseURL, s.endpoint.KeyHeader = strings.TrimSuffix(p.Endpoint.BaseURL, "/v1beta/openai"), "x-goog-api-key"
	var turns []object
	for _, m := range spoken(setup.History) {
		turns = append(turns, object{"role": map[llm.Role]string{llm.User: "user", llm.Assistant: "model"}[m.Role], "parts": []object{{"text": m.Text}}})
	}
	first, seeded := p.setup(setup), setup.Resume == "" && len(turns) > 0
	if seeded {
		first["historyConfig"] = object{"initialHistoryInClientContent": true}
	}
	err := s.open(ctx, geminiPath, nil, object{"setup": first})
	switch {
	case err != nil && setup.Resume != "" && llm.KindOf(err) != llm.Unreachable: // the token may have expired
		setup.Resume = ""
		return p.Dial(ctx, setup)
	case err != nil:
		return nil, err
	case seeded:
		_ = s.send(object{"clientContent": object{"turns": turns, "turnComplete": true}}) // Next reports a failure
	}
	return s, nil
}

func (p Gemini) setup(setup Setup) object {
	generation, resumption := object{"responseModalities": []string{"AUDIO"}}, object{}
	if p.Voice != "" {
		generation["speechConfig"] = object{"voiceConfig": object{"prebuiltVoiceConfig": object{"voiceName": p.Voice}}}
	}
	if setup.Resume != "" {
		resumption["handle"] = setup.Resume
	}
	first := object{
		"model": "models/" + strings.TrimPrefix(p.Endpoint.Model, "models/"), "generationConfig": generation,
		"inputAudioTranscription": object{}, "outputAudioTranscription": object{}, "sessionResumption": resumption,
		"contextWindowCompression": object{"slidingWindow": object{}}, // without it a conversation ends after 15 minutes
	}
	if setup.Instructions != "" {
		first["systemInstruction"] = object{"parts": []object{{"text": setup.Instructions}}}
	}
	var functions []object
	for _, tool := range setup.Tools {
		var schema object
		_ = json.Unmarshal(tool.Schema, &schema) // without a schema, it takes no arguments
		function := object{"name": tool.Name, "description": tool.Description}
		if parameters := openAPI(schema); parameters["properties"] != nil { // an empty object is refused
			function["parameters"] = parameters
		}
		functions = append(functions, function)
		first["tools"] = []object{{"functionDeclarations": functions}}
	}
	return first
}

// openAPI keeps of a JSON schema what Gemini's Schema has a field for, as it refuses any other.
func openAPI(schema object) object {
	out := object{}
	for key, value := range schema {
		inner, _ := value.(object)
		switch key {
		case "description", "required", "minimum", "maximum":
			out[key] = value
		case "items":
			out[key] = openAPI(inner)
		case "properties":
			properties := object{}
			for name, property := range inner {
				property, _ := property.(object)
				properties[name], out[key] = openAPI(property), properties
			}
		case "type":
			names, _ := value.([]any)
			for _, name := range append(names, value) {
				if name, _ := name.(string); name != "" && name != "null" {
					out[key] = strings.ToUpper(name)
				}
			}
		}
	}
	if out["type"] == "STRING" && schema["enum"] != nil {
		out["enum"] = schema["enum"]
	}
	return out
}

func (s *geminiSession) receive(frame []byte) error {
	var m geminiMessage
	if err := s.endpoint.Unmarshal(frame, &m); err != nil {
		return err
	}
	s.ready, s.leaving = s.ready || m.SetupComplete != nil, s.leaving || m.GoAway != nil
	usage := m.UsageMetadata
	s.used(s.endpoint.Model, llm.Usage{Input: usage.PromptTokenCount, CacheRead: usage.CachedContentTokenCount, Output: usage.ResponseTokenCount + usage.ThoughtsTokenCount})
	s.content(m.ServerContent)
	for _, call := range m.ToolCall.FunctionCalls {
		s.answering()
		s.waiting[call.ID] = call.Name
		s.emit(Event{Kind: Called, Call: llm.ToolCall{ID: call.ID, Name: call.Name, Args: cmp.Or(string(call.Args), "{}")}})
	}
	for _, id := range m.ToolCallCancellation.IDs {
		delete(s.waiting, id)
	}
	if update := m.SessionResumptionUpdate; update != nil { // an empty handle voids the last one, which would lose this turn
		s.stale = update.NewHandle == ""
		s.emit(Event{Kind: Resumable, Text: update.NewHandle})
	}
	_ = s.proceed()
	if s.leaving && !s.busy() && !s.stale {
		return s.endpoint.Fail(llm.Cut, "the connection reached its time limit")
	}
	return nil
}

func (s *geminiSession) content(c geminiContent) {
	if s.heard += c.InputTranscription.Text; c.InputTranscription.Finished {
		s.transcribed()
	}
	name, now := strconv.Itoa(len(s.said)), &s.said[len(s.said)-1]
	if text := c.OutputTranscription.Text; text != "" && !now.cut {
		s.answering()
		now.text += text
		s.emit(Event{Kind: Said, Utterance: name, Text: text})
	}
	for _, part := range c.ModelTurn.Parts { // a part with text is the model's reasoning
		if pcm := part.InlineData.Data; len(pcm) > 0 && !now.cut {
			s.answering()
			now.bytes += len(pcm)
			s.emit(Event{Kind: Audio, Utterance: name, PCM: pcm})
		}
	}
	if c.Interrupted {
		s.barged = true
		s.emit(Event{Kind: SpeechStarted})
	}
	if c.TurnComplete {
		if !s.barged { // or the owner is in mid-sentence
			s.transcribed()
		}
		s.barged = s.barged && s.turn // a second end is that of a turn in which the model chose to say nothing
		s.turn, s.said = false, append(s.said, geminiUtterance{})
		s.emit(Event{Kind: TurnEnded})
	}
}

// answering notes that the model has taken the word, so the owner's sentence is whole.
func (s *geminiSession) answering() {
	if !s.turn {
		s.due = time.Time{}
		s.transcribed()
	}
	if !s.stale {
		s.emit(Event{Kind: Resumable})
	}
	s.turn, s.barged, s.stale = true, false, true
}

func (s *geminiSession) transcribed() {
	if text := strings.TrimSpace(s.heard); text != "" {
		s.emit(Event{Kind: Heard, Text: text})
	}
	s.heard = ""
}

// Next gives up the owner's unfinished sentence before it reports the end.
func (s *geminiSession) Next() (Event, error) {
	e, err := s.socket.Next()
	if err == nil || s.heard == "" { // only this goroutine uses it
		return e, err
	}
	s.transcribed()
	s.emit(Event{Kind: Resumable})
	return s.socket.Next()
}

func (s *geminiSession) busy() bool {
	return s.turn || len(s.waiting) > 0 || s.ear.speaking || time.Now().Before(s.due)
}

// proceed sends what has been waiting for its moment. Text goes as realtime input, since newer
// models take clientContent only as history. It counts as the owner's activity, so an aside
// goes beside their speech or a note, where it starts no reply of its own.
func (s *geminiSession) proceed() error {
	if len(s.results) > 0 && len(s.waiting) == 0 {
		results := s.results
		s.results = nil
		return s.send(object{"toolResponse": object{"functionResponses": results}})
	}
	var text string
	switch {
	case len(s.notes) > 0 && !s.busy():
		text, s.notes, s.turn = strings.TrimSpace(s.aside+"\n"+s.notes[0]), s.notes[1:], true
	case s.aside != "" && (s.barged || s.ear.speaking):
		text = s.aside
	default:
		return nil
	}
	s.aside = ""
	return s.send(object{"realtimeInput": object{"text": text}})
}

func (s *geminiSession) Hear(pcm []byte) error {
	if len(pcm) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, clips := s.ear.hear(pcm)
	s.await(clips)
	// The server resamples to its own 16 kHz.
	err := s.send(object{"realtimeInput": object{"audio": object{"data": pcm, "mimeType": "audio/pcm;rate=" + strconv.Itoa(Rate)}}})
	return cmp.Or(err, s.proceed())
}

// await holds notes back after speech has ended, until the reply begins or it seems that none will.
func (s *geminiSession) await(speech [][]byte) {
	if len(speech) == 0 {
		return
	}
	s.due = time.Now().Add(replyWait)
	time.AfterFunc(replyWait, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		_ = s.proceed()
	})
}

func (s *geminiSession) Pause() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.await(s.ear.pause())
	return cmp.Or(s.send(object{"realtimeInput": object{"audioStreamEnd": true}}), s.proceed())
}

func (s *geminiSession) Tell(note string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, note)
	return s.proceed()
}

func (s *geminiSession) Answer(callID, result string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if name, found := s.waiting[callID]; found {
		delete(s.waiting, callID)
		s.results = append(s.results, object{"id": callID, "name": name, "response": object{"output": result}})
	}
	return s.proceed()
}

// Interrupted tells the model in words: the protocol cannot truncate, and keeps all that was sent.
func (s *geminiSession) Interrupted(utterance string, heard time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, _ := strconv.Atoi(utterance)
	if n < 1 || n > len(s.said) || s.said[n-1].cut {
		return nil
	}
	u := &s.said[n-1]
	u.cut = true
	whole := max(Duration(u.bytes), Shortest(u.text))
	s.aside += fmt.Sprintf("[Playback was cut off. Of your reply that begins %q, the user heard about this much: %q]",
		Portion(u.text, time.Second, whole), Portion(u.text, heard, whole))
	return s.proceed()
}
