package realtimetest

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"hone/llm"
	"hone/llm/realtime"
)

type geminiPeer struct {
	peer
	seeding, transcribes, resumes bool
	turn                          bool              // the model has the word
	calls                         map[string]string // tools, by call
	cancelled                     []string
}

type geminiContent struct {
	Role  string
	Parts []struct{ Text string }
}

type geminiSchema struct {
	Type, Description string
	Enum, Required    []string
	Minimum, Maximum  float64
	Items             *geminiSchema
	Properties        map[string]*geminiSchema
}

type geminiSetup struct {
	Model            string
	GenerationConfig struct {
		ResponseModalities []string
		SpeechConfig       struct {
			VoiceConfig struct{ PrebuiltVoiceConfig struct{ VoiceName string } }
		}
	}
	SystemInstruction geminiContent
	Tools             []struct {
		FunctionDeclarations []struct {
			Name, Description string
			Parameters        *geminiSchema
		}
	}
	InputAudioTranscription, OutputAudioTranscription *struct{}
	SessionResumption                                 *struct{ Handle string }
	ContextWindowCompression                          struct{ SlidingWindow struct{} }
	HistoryConfig                                     struct{ InitialHistoryInClientContent bool }
}

type geminiMessage struct {
	Setup         *geminiSetup
	ClientContent *struct {
		Turns        []geminiContent
		TurnComplete bool
	}
	RealtimeInput struct {
		Audio struct {
			Data     []byte
			MimeType string
		}
		AudioStreamEnd bool
		Text           string
	}
	ToolResponse struct {
		FunctionResponses []struct {
			ID, Name string
			Response struct{ Output string }
		}
	}
}

func (s *geminiSchema) valid() bool {
	for _, property := range s.Properties {
		if !property.valid() {
			return false
		}
	}
	return slices.Contains([]string{"STRING", "NUMBER", "INTEGER", "BOOLEAN"}, s.Type) ||
		s.Type == "ARRAY" && s.Items != nil && s.Items.valid() || s.Type == "OBJECT" && len(s.Properties) > 0
}

// gemini accepts any connection, and reports each error by closing it.
func (s *Server) gemini(w http.ResponseWriter, r *http.Request) {
	p := &geminiPeer{peer: peer{Server: s, frames: websocket.MessageBinary}, calls: map[string]string{}}
	p.expire = func() { p.send(object{"goAway": object{"timeLeft": "50s"}}) }
	p.serve(w, r, func() {}, func(frame []byte) {
		if r.Header.Get("x-goog-api-key") != Key {
			_ = p.conn.Close(websocket.StatusInvalidFramePayloadData, "API key not valid. Please pass a valid API key.")
		} else if why := p.handle(frame); why != "" {
			p.refuse(why)
			_ = p.conn.Close(websocket.StatusInvalidFramePayloadData, why[:min(len(why), 123)])
		}
	})
}

// handle returns why a message is refused, or "".
func (p *geminiPeer) handle(frame []byte) string {
	var m geminiMessage
	err := strictly(frame, &m)
	switch input := m.RealtimeInput; {
	case err != nil:
		return "Invalid JSON payload received: " + err.Error()
	case (m.Setup != nil) != (p.setup == 0):
		return "The setup must be the first message, and only that."
	case m.Setup != nil:
		return p.configure(m.Setup)
	case (m.ClientContent != nil) != p.seeding:
		return "clientContent is for the initial history, which must come first."
	case m.ClientContent != nil:
		for _, turn := range m.ClientContent.Turns {
			role, known := map[string]llm.Role{"user": llm.User, "model": llm.Assistant}[turn.Role]
			if !known || len(turn.Parts) == 0 {
				return "Please use a valid role: user, model."
			}
			p.remember(role, turn.Parts[0].Text)
		}
		p.seeding = !m.ClientContent.TurnComplete
	case input.Audio.MimeType == "audio/pcm;rate=24000" && len(input.Audio.Data)%2 == 0:
		p.listen(input.Audio.Data, 700, p.interrupt, p.stopped)
	case input.AudioStreamEnd:
		if p.run = 0; p.speaking {
			p.speaking = false
			p.stopped()
		}
	case input.Text != "":
		p.text(input.Text)
	case len(m.ToolResponse.FunctionResponses) > 0:
		return p.results(m)
	default:
		return "Request contains an invalid argument."
	}
	return ""
}

func (p *geminiPeer) configure(s *geminiSetup) string {
	if !strings.HasPrefix(s.Model, "models/") || !slices.Equal(s.GenerationConfig.ResponseModalities, []string{"AUDIO"}) {
		return "Invalid model name or response modalities."
	}
	if voice := s.GenerationConfig.SpeechConfig.VoiceConfig.PrebuiltVoiceConfig.VoiceName; !slices.Contains(strings.Split(",Puck,Charon,Kore,Fenrir,Aoede,Leda,Orus,Zephyr", ","), voice) {
		return "Requested voice is not available: " + voice
	}
	var setup realtime.Setup
	for _, part := range s.SystemInstruction.Parts {
		setup.Instructions += part.Text
	}
	for _, tool := range s.Tools {
		for _, function := range tool.FunctionDeclarations {
			if setup.Tools = append(setup.Tools, llm.ToolSpec{Name: function.Name}); function.Parameters != nil && !function.Parameters.valid() {
				return "Invalid parameters of function " + function.Name
			}
		}
	}
	known := true
	if p.resumes = s.SessionResumption != nil; p.resumes {
		setup.Resume = s.SessionResumption.Handle
		p.locked(func() { known = setup.Resume == "" || p.handles[setup.Resume] })
	}
	if !known {
		_ = p.conn.Close(websocket.StatusPolicyViolation, "BidiGenerateContent session not found")
		return ""
	}
	p.seeding, p.transcribes = s.HistoryConfig.InitialHistoryInClientContent, s.InputAudioTranscription != nil && s.OutputAudioTranscription != nil
	p.begin(setup)
	p.send(object{"setupComplete": object{}})
	return ""
}

// text takes what is in brackets for an aside, and the rest for a note, which interrupts as speech does.
func (p *geminiPeer) text(text string) {
	if strings.HasPrefix(text, "[Playback") {
		var aside string
		aside, text, _ = strings.Cut(text, "\n")
		p.cut(aside)
	}
	if text != "" {
		p.interrupt()
		p.respond(Cue{Text: text})
	}
}

func (p *geminiPeer) results(m geminiMessage) string {
	for _, result := range m.ToolResponse.FunctionResponses {
		if slices.Contains(p.cancelled, result.ID) { // the two crossed
			continue
		} else if p.calls[result.ID] != result.Name || result.Name == "" {
			return "No function call of that id and name is waiting."
		}
		if delete(p.calls, result.ID); len(p.calls) == 0 {
			p.respond(Cue{Text: result.Response.Output, Tool: result.Name})
		}
	}
	return ""
}

func (p *geminiPeer) content(content object) { p.send(object{"serverContent": content}) }

func (p *geminiPeer) transcribe(field, text string) {
	for word := range strings.SplitAfterSeq(text, " ") {
		if word != "" && p.transcribes {
			p.content(object{field: object{"text": word}})
		}
	}
}

func (p *geminiPeer) interrupt() {
	if !p.turn {
		return
	}
	if ids := slices.Sorted(maps.Keys(p.calls)); len(ids) > 0 {
		p.send(object{"toolCallCancellation": object{"ids": ids}})
		p.cancelled = append(p.cancelled, ids...)
		clear(p.calls)
	}
	p.content(object{"interrupted": true})
	p.finish()
}

func (p *geminiPeer) stopped() {
	text := p.transcript()
	p.interrupt()
	p.transcribe("inputTranscription", text)
	p.respond(Cue{Text: text})
}

func (p *geminiPeer) respond(cue Cue) {
	ctx, stop := context.WithCancel(p.ctx)
	if p.turn, p.stop = true, stop; p.resumes {
		p.send(object{"sessionResumptionUpdate": object{}})
	}
	go func() {
		reply := p.reply(cue)
		played := time.Now().Add(realtime.Duration(len(reply.PCM)))
		p.inTurn(ctx, func() {
			p.content(object{"modelTurn": object{"parts": []object{{"text": "Hidden reasoning.", "thought": true}}}})
			p.transcribe("outputTranscription", reply.Say)
		})
		p.stream(ctx, reply.PCM, func(piece []byte) {
			p.inTurn(ctx, func() {
				p.content(object{"modelTurn": object{"parts": []object{{"inlineData": object{"mimeType": "audio/pcm;rate=24000", "data": piece}}}}})
			})
		})
		if len(reply.Calls) > 0 {
			p.inTurn(ctx, func() { p.call(reply.Calls) })
		} else if !reply.Hold {
			p.inTurn(ctx, func() { p.content(object{"generationComplete": true}) })
			sleepUntil(ctx, played) // the turn lasts as long as the server takes playback to
			p.inTurn(ctx, p.finish)
		}
	}()
}

func (p *geminiPeer) call(calls []llm.ToolCall) {
	var functions []object
	for _, call := range calls {
		p.calls[call.ID] = call.Name
		functions = append(functions, object{"id": call.ID, "name": call.Name, "args": json.RawMessage(call.Args)})
	}
	p.send(object{"toolCall": object{"functionCalls": functions}})
}

func (p *geminiPeer) finish() {
	p.stop()
	p.send(object{"serverContent": object{"turnComplete": true}, "usageMetadata": object{"promptTokenCount": 100, "responseTokenCount": 50, "cachedContentTokenCount": 20}})
	if p.turn = false; p.resumes {
		handle := p.id("handle")
		p.locked(func() { p.handles[handle] = true })
		p.send(object{"sessionResumptionUpdate": object{"newHandle": handle, "resumable": true}})
	}
}
