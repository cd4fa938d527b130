// Package realtimetest is a scripted voice model on loopback. One server speaks OpenAI Realtime,
// Gemini Live, and the transcription, chat and speech endpoints of the chain. It finds speech in
// the audio that it is sent, and refuses what the providers document that they refuse.
package realtimetest

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"hone/llm"
	"hone/llm/llmtest"
	"hone/llm/realtime"
)

// Key is the only key that the server takes.
const Key = "sk-realtimetest-key"

// Script is what the model hears and does. It is the same in every protocol.
type Script struct {
	// Heard is the transcript of each stretch of speech, in order. Speech beyond them is noise, and gets no answer.
	Heard []string
	// Reply is called each time that the model has the word.
	Reply func(Cue) Reply
	// Listen, if set, is given the audio of a WebSocket as it arrives.
	Listen func(pcm []byte)
	// Jitter, if set, sends audio no faster than it plays, and each piece late by up to this much.
	Jitter time.Duration
	Seed   uint64
}

// Cue is what the model is to answer: a transcript or a note, or with Tool the result of a call.
type Cue struct{ Text, Tool string }

// Reply is words, calls or both.
type Reply struct {
	Say   string
	PCM   []byte         // the sound of Say; without it, a tone of 10 ms for each byte
	Calls []llm.ToolCall // without ids
	Hold  bool           // go on generating until interrupted
}

// Record is what the server has been sent, over all connections.
type Record struct {
	// Setups has one for each connection, or for each chat request of the chain. Tools have only their names.
	Setups []realtime.Setup
	Audio  []byte // from the microphone; the chain sends only speech
	Cues   []Cue
	// Cuts is what the model was told of interruptions: OpenAI's milliseconds, or Gemini's aside.
	// The chain tells it by the History of its next request.
	Cuts    []string
	Refused []string // what broke the protocol; a test should want none
}

// Server is a running scripted model. Its methods are safe for concurrent use.
type Server struct {
	// URL is the root, which is Gemini's base URL. OpenAI's and the chain's have /v1 after it.
	URL string

	script Script
	http   *httptest.Server
	chat   *llmtest.Server

	mu      sync.Mutex
	record  Record
	heard   int
	ids     int
	random  *rand.Rand
	peers   map[*peer]bool
	handles map[string]bool
	last    Reply // of the chain
}

// Start serves a script on a free loopback port.
func Start(script Script) (s *Server, err error) {
	s = &Server{script: script, random: rand.New(rand.NewPCG(script.Seed, 0)), peers: map[*peer]bool{}, handles: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/realtime", s.openai)
	mux.HandleFunc("GET /ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent", s.gemini)
	if err := s.routeChain(mux); err != nil {
		return nil, err
	}
	s.http = httptest.NewUnstartedServer(mux)
	defer s.http.Start() // once all that its handlers read is set
	s.URL = "http://" + s.http.Listener.Addr().String()
	return s, nil
}

// Protocols names the three ways to talk to a Server.
func Protocols() []string { return []string{"openai", "gemini", "chain"} }

// Got returns the record so far.
func (s *Server) Got() (record Record) {
	s.locked(func() { record = s.record; record.Setups = slices.Clone(record.Setups) })
	return record
}

// Open counts the WebSockets, for each of which a provider would be charging.
func (s *Server) Open() (count int) {
	s.locked(func() { count = len(s.peers) })
	return count
}

// Drop cuts every WebSocket without a word.
func (s *Server) Drop() { s.each(func(p *peer) { _ = p.conn.CloseNow() }) }

// Expire has every WebSocket reach its time limit, in its protocol's way.
func (s *Server) Expire() { s.each(func(p *peer) { p.expire() }) }

// Close stops the server.
func (s *Server) Close() {
	s.Drop()
	s.chat.Close()
	s.http.CloseClientConnections()
	s.http.Close()
}

// Tone is a sound that counts as speech, for up to three seconds.
func Tone(length time.Duration) (pcm []byte) {
	for i := range int(length * realtime.Rate / time.Second) {
		pcm = binary.LittleEndian.AppendUint16(pcm, uint16(int16(8000*math.Sin(2*math.Pi*220*float64(i)/realtime.Rate))))
	}
	return pcm
}

// Silence is so much of it. A second ends a stretch of speech.
func Silence(length time.Duration) []byte { return make([]byte, 2*(length*realtime.Rate/time.Second)) }

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Server) refuse(why string) {
	s.locked(func() { s.record.Refused = append(s.record.Refused, why) })
}

func (s *Server) id(prefix string) (id string) {
	s.locked(func() { s.ids++; id = fmt.Sprint(prefix, "_", s.ids) })
	return id
}

func (s *Server) transcript() (text string) {
	s.locked(func() {
		if s.heard++; s.heard <= len(s.script.Heard) {
			text = s.script.Heard[s.heard-1]
		}
	})
	return text
}

func (s *Server) reply(cue Cue) Reply {
	if cue == (Cue{}) {
		return Reply{}
	}
	s.locked(func() { s.record.Cues = append(s.record.Cues, cue) })
	reply := s.script.Reply(cue)
	if reply.PCM == nil {
		reply.PCM = Tone(time.Duration(len(reply.Say)) * 10 * time.Millisecond)
	}
	reply.Calls = slices.Clone(reply.Calls)
	for i, call := range reply.Calls {
		reply.Calls[i].ID, reply.Calls[i].Args = s.id("call"), cmp.Or(call.Args, "{}")
	}
	return reply
}

// stream sends audio in pieces of 40 ms, until ctx ends.
func (s *Server) stream(ctx context.Context, pcm []byte, send func(piece []byte)) {
	due := time.Now()
	for piece := range slices.Chunk(pcm, 2*realtime.Rate/25) {
		if s.script.Jitter > 0 {
			var late time.Duration
			s.locked(func() { late = time.Duration(s.random.Int64N(int64(s.script.Jitter))) })
			sleepUntil(ctx, due.Add(late))
			due = due.Add(realtime.Duration(len(piece)))
		}
		if ctx.Err() == nil {
			send(piece)
		}
	}
}

func sleepUntil(ctx context.Context, t time.Time) {
	select {
	case <-time.After(time.Until(t)):
	case <-ctx.Done():
	}
}
