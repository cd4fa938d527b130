package realtimetest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/coder/websocket"

	"hone/llm"
	"hone/llm/realtime"
)

type openaiPeer struct {
	peer
	quiet       int // milliseconds
	transcribes bool
	cue         Cue
	response    string            // the one under way
	begun       bool              // there has been one, so a message is no longer history
	audio       map[string]int    // bytes, by item
	calls       map[string]string // tools, by call
}

type openaiFormat struct {
	Type string
	Rate int
}

// openaiEvent has the fields of the GA protocol that Hone has a use for. Those of the beta are unknown to it.
type openaiEvent struct {
	Type         string
	Audio        []byte
	ResponseID   string `json:"response_id"`
	ItemID       string `json:"item_id"`
	ContentIndex *int   `json:"content_index"`
	AudioEnd     *int64 `json:"audio_end_ms"`
	Item         struct {
		Type, Role string
		CallID     string `json:"call_id"`
		Output     *string
		Content    []struct{ Type, Text string }
	}
	Session struct {
		Type, Instructions string
		Modalities         []string `json:"output_modalities"`
		Tools              []struct {
			Type, Name, Description string
			Parameters              object
		}
		Audio struct {
			Output struct {
				Format openaiFormat
				Voice  string
			}
			Input struct {
				Format        openaiFormat
				Transcription struct{ Model string }
				Detection     struct {
					Type      string
					Silence   int  `json:"silence_duration_ms"`
					Create    bool `json:"create_response"`
					Interrupt bool `json:"interrupt_response"`
				} `json:"turn_detection"`
			}
		}
	}
}

func authorized(w http.ResponseWriter, r *http.Request) bool {
	key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if key != Key {
		http.Error(w, fmt.Sprintf(`{"error":{"code":"invalid_api_key","message":%q}}`, "Incorrect API key provided: "+key), http.StatusUnauthorized)
	}
	return key == Key
}

func (s *Server) openai(w http.ResponseWriter, r *http.Request) {
	p := &openaiPeer{peer: peer{Server: s, frames: websocket.MessageText}, audio: map[string]int{}, calls: map[string]string{}}
	p.expire = func() {
		p.complain("session_expired", "Your session hit the maximum duration of 60 minutes.")
		_ = p.conn.Close(websocket.StatusGoingAway, "")
	}
	if r.URL.Query().Get("model") == "" {
		http.Error(w, `{"error":{"code":"missing_model","message":"You must provide a model parameter."}}`, http.StatusBadRequest)
	} else if authorized(w, r) {
		p.serve(w, r, func() { p.send(object{"type": "session.created"}) }, func(frame []byte) {
			if why := p.handle(frame); why != "" {
				p.refuse(why)
				p.complain("invalid_value", why)
			}
		})
	}
}

func (p *openaiPeer) complain(code, message string) {
	p.send(object{"type": "error", "error": object{"type": "invalid_request_error", "code": code, "message": message}})
}

// handle returns why an event is refused, or "".
func (p *openaiPeer) handle(frame []byte) string {
	var e openaiEvent
	switch err := strictly(frame, &e); {
	case err != nil:
		return "Invalid event: " + err.Error()
	case e.Type == "session.update":
		return p.update(e)
	case p.setup == 0:
		return "The session is not set up."
	case e.Type == "input_audio_buffer.append" && len(e.Audio) > 0 && len(e.Audio)%2 == 0:
		p.listen(e.Audio, p.quiet, p.started, p.stopped)
	case e.Type == "conversation.item.create":
		return p.create(e)
	case e.Type == "conversation.item.truncate" && e.ContentIndex != nil && e.AudioEnd != nil:
		bytes, found := p.audio[e.ItemID]
		if length := realtime.Duration(bytes).Milliseconds(); !found || *e.AudioEnd < 0 || *e.AudioEnd > length {
			return fmt.Sprintf("Audio content of %dms is already shorter than %dms", length, *e.AudioEnd)
		}
		p.cut(fmt.Sprint(*e.AudioEnd))
		p.send(object{"type": "conversation.item.truncated", "item_id": e.ItemID})
	case e.Type == "response.create":
		p.respond()
	case e.Type == "response.cancel" && (p.response == "" || cmp.Or(e.ResponseID, p.response) != p.response):
		p.complain("response_cancel_not_active", "Cancellation failed: no active response found")
	case e.Type == "response.cancel":
		p.finish("cancelled")
	default:
		return "Invalid event of type " + e.Type
	}
	return ""
}

func (p *openaiPeer) update(e openaiEvent) string {
	audio, pcm := e.Session.Audio, openaiFormat{"audio/pcm", 24000}
	switch {
	case e.Session.Type != "realtime":
		return "Missing required parameter: 'session.type'."
	case audio.Input.Format != pcm || audio.Output.Format != pcm || len(e.Session.Modalities) > 1:
		return "Invalid audio format or modalities."
	case !slices.Contains(strings.Split(",alloy,ash,ballad,coral,echo,sage,shimmer,verse,marin,cedar", ","), audio.Output.Voice):
		return "Invalid value for 'session.audio.output.voice': " + audio.Output.Voice
	}
	setup := realtime.Setup{Instructions: e.Session.Instructions}
	for _, tool := range e.Session.Tools {
		if setup.Tools = append(setup.Tools, llm.ToolSpec{Name: tool.Name}); tool.Type != "function" || tool.Name == "" || tool.Parameters["type"] != "object" {
			return "Invalid schema for function " + tool.Name
		}
	}
	p.quiet, p.transcribes = cmp.Or(audio.Input.Detection.Silence, 500), audio.Input.Transcription.Model != ""
	p.begin(setup)
	p.send(object{"type": "session.updated"})
	return ""
}

func (p *openaiPeer) create(e openaiEvent) string {
	item, parts := e.Item, map[string]string{"user": "input_text", "system": "input_text", "assistant": "output_text"}
	switch {
	case item.Type == "function_call_output" && item.Output != nil && p.calls[item.CallID] != "":
		p.cue = Cue{Text: *item.Output, Tool: p.calls[item.CallID]}
		delete(p.calls, item.CallID)
	case item.Type == "message" && len(item.Content) == 1 && item.Content[0].Type == parts[item.Role]:
		if p.cue = (Cue{Text: item.Content[0].Text}); !p.begun {
			p.remember(llm.Role(item.Role), p.cue.Text)
		}
	default:
		return "Invalid item of type " + item.Type
	}
	p.send(object{"type": "conversation.item.added"})
	return ""
}

func (p *openaiPeer) started() {
	if p.send(object{"type": "input_audio_buffer.speech_started"}); p.response != "" {
		p.finish("cancelled")
	}
}

func (p *openaiPeer) stopped() {
	text := p.transcript()
	p.send(object{"type": "input_audio_buffer.speech_stopped"})
	p.send(object{"type": "input_audio_buffer.committed"})
	p.cue = Cue{Text: text}
	if p.respond(); p.transcribes { // it runs beside the response
		p.send(object{
			"type": "conversation.item.input_audio_transcription.completed", "transcript": text,
			"usage": object{"type": "tokens", "input_tokens": 10, "output_tokens": 5},
		})
	}
}

func (p *openaiPeer) respond() {
	if p.response != "" { // no fault of the client's, when its request crossed the end of speech
		p.complain("conversation_already_has_active_response", "Conversation already has an active response in progress: "+p.response)
		return
	}
	ctx, stop := context.WithCancel(p.ctx)
	cue, id, item := p.cue, p.id("resp"), p.id("item")
	p.cue, p.response, p.stop, p.begun = Cue{}, id, stop, true
	p.send(object{"type": "response.created", "response": object{"id": id, "status": "in_progress"}})
	go func() {
		reply := p.reply(cue)
		for word := range strings.SplitAfterSeq(reply.Say, " ") {
			if word != "" {
				p.inTurn(ctx, func() {
					p.send(object{"type": "response.output_audio_transcript.delta", "response_id": id, "item_id": item, "delta": word})
				})
			}
		}
		p.stream(ctx, reply.PCM, func(piece []byte) {
			p.inTurn(ctx, func() {
				p.audio[item] += len(piece)
				p.send(object{"type": "response.output_audio.delta", "response_id": id, "item_id": item, "delta": piece})
			})
		})
		p.inTurn(ctx, func() {
			for _, call := range reply.Calls {
				p.calls[call.ID] = call.Name
				p.send(object{"type": "response.output_item.done", "response_id": id, "item": object{
					"type": "function_call", "status": "completed", "call_id": call.ID, "name": call.Name, "arguments": call.Args,
				}})
			}
			if !reply.Hold {
				p.finish("completed")
			}
		})
	}()
}

func (p *openaiPeer) finish(status string) {
	p.stop()
	p.send(object{"type": "response.done", "response": object{"id": p.response, "status": status, "usage": object{
		"input_tokens": 100, "output_tokens": 50, "input_token_details": object{"cached_tokens": 20},
	}}})
	p.response = ""
}
