package realtimetest

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"hone/llm"
	"hone/llm/llmtest"
	"hone/llm/realtime"
)

// Ogg begins what the server gives when asked for Opus. The spoken text follows it.
const Ogg = "OggS\x00\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x13OpusHead"

func (s *Server) routeChain(mux *http.ServeMux) (err error) {
	if s.chat, err = llmtest.Start(s.answer); err != nil {
		return err
	}
	s.chat.SetKey(Key)
	chat, err := url.Parse(s.chat.URL)
	mux.Handle("/v1/", &httputil.ReverseProxy{
		Rewrite:  func(r *httputil.ProxyRequest) { r.SetURL(chat) },
		ErrorLog: log.New(io.Discard, "", 0), // clients hang up on purpose
	})
	mux.HandleFunc("POST /v1/audio/transcriptions", s.transcriptions)
	mux.HandleFunc("POST /v1/audio/speech", s.speech)
	return err
}

func (s *Server) reject(w http.ResponseWriter, why string) {
	s.refuse(why)
	w.WriteHeader(http.StatusBadRequest)
	_ = json.NewEncoder(w).Encode(object{"error": object{"type": "invalid_request_error", "message": why}})
}

func (s *Server) transcriptions(w http.ResponseWriter, r *http.Request) {
	if !authorized(w, r) {
		return
	}
	var audio []byte
	if file, _, err := r.FormFile("file"); err == nil {
		audio, _ = io.ReadAll(file) // what is cut short is refused below
	}
	pcm := audio[min(44, len(audio)):]
	switch {
	case r.FormValue("model") == "":
		s.reject(w, "you must provide a model parameter")
		return
	case bytes.HasPrefix(audio, []byte("OggS")):
	case !bytes.Equal(audio, realtime.WAV(pcm)) || realtime.Duration(len(pcm)) < 100*time.Millisecond:
		s.reject(w, "The audio file is too short, or of an invalid format.")
		return
	}
	s.locked(func() { s.record.Audio = append(s.record.Audio, pcm...) })
	_ = json.NewEncoder(w).Encode(object{"text": s.transcript()})
}

func (s *Server) answer(call llmtest.Call) llmtest.Response {
	last, setup := call.Messages[len(call.Messages)-1], realtime.Setup{Instructions: call.Messages[0].Text}
	cue := Cue{Text: last.Text}
	for i, m := range call.Messages {
		for _, made := range m.Calls {
			if made.ID == last.CallID {
				cue.Tool = made.Name
			}
		}
		if i > 0 && i < len(call.Messages)-1 {
			setup.History = append(setup.History, m)
		}
	}
	for _, name := range call.Tools {
		setup.Tools = append(setup.Tools, llm.ToolSpec{Name: name})
	}
	s.locked(func() { s.record.Setups = append(s.record.Setups, setup) })
	reply := s.reply(cue)
	s.locked(func() { s.last = reply })
	return llmtest.Response{Text: reply.Say + " ", Calls: reply.Calls, Hang: reply.Hold}
}

// speech gives each sentence of the last reply its share of that reply's sound, and any other text a tone.
func (s *Server) speech(w http.ResponseWriter, r *http.Request) {
	var ask struct {
		Model, Input, Voice string
		Format              string `json:"response_format"`
	}
	body, _ := io.ReadAll(r.Body) // what is cut short is refused below
	switch err := strictly(body, &ask); {
	case !authorized(w, r):
	case err != nil || ask.Model == "" || ask.Voice == "" || ask.Input == "" || utf8.RuneCountInString(ask.Input) > 4096:
		s.reject(w, "A model, a voice and an input of 1 to 4096 characters are required.")
	case ask.Format == "opus":
		_, _ = io.WriteString(w, Ogg+ask.Input)
	case ask.Format == "wav":
		var last Reply
		s.locked(func() { last = s.last })
		pcm := Tone(200 * time.Millisecond)
		if before, after, found := strings.Cut(last.Say, ask.Input); found {
			at := func(offset int) int { return len(last.PCM) / 2 * offset / len(last.Say) * 2 }
			pcm = last.PCM[at(len(before)):at(len(last.Say)-len(strings.TrimSpace(after)))]
		}
		_, _ = w.Write(append(realtime.WAV(nil)[:40], 0xff, 0xff, 0xff, 0xff)) // a stream's length is not known
		s.stream(r.Context(), pcm, func(piece []byte) {
			_, _ = w.Write(piece)
			_ = http.NewResponseController(w).Flush()
		})
	default:
		s.reject(w, "Invalid response_format.")
	}
}
