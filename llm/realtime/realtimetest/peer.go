package realtimetest

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/coder/websocket"

	"hone/llm"
	"hone/llm/realtime"
)

type object = map[string]any

// peer is one WebSocket.
type peer struct {
	*Server
	conn   *websocket.Conn
	ctx    context.Context
	frames websocket.MessageType
	expire func()

	state    sync.Mutex // held while a frame is handled
	stop     context.CancelFunc
	setup    int // its place in Record.Setups, from 1
	speaking bool
	run      int // the samples of sound, or of quiet while speaking
}

// serve handles frames until the connection ends.
func (p *peer) serve(w http.ResponseWriter, r *http.Request, greet func(), handle func(frame []byte)) {
	var err error
	if p.conn, err = websocket.Accept(w, r, nil); err != nil {
		return
	}
	defer p.conn.CloseNow() //nolint:errcheck // it is over
	p.ctx = r.Context()
	p.conn.SetReadLimit(15 << 20)
	p.locked(func() { p.peers[p] = true })
	defer p.locked(func() { delete(p.peers, p) })
	for greet(); ; {
		_, frame, err := p.conn.Read(p.ctx)
		if err != nil {
			return
		}
		p.inTurn(p.ctx, func() { handle(frame) })
	}
}

// inTurn does something between frames, unless ctx has ended.
func (p *peer) inTurn(ctx context.Context, do func()) {
	p.state.Lock()
	defer p.state.Unlock()
	if ctx.Err() == nil {
		do()
	}
}

func (s *Server) each(do func(*peer)) {
	var peers []*peer
	s.locked(func() { peers = slices.Collect(maps.Keys(s.peers)) })
	for _, p := range peers {
		do(p)
	}
}

func (p *peer) send(frame object) {
	data, _ := json.Marshal(frame)          // of plain values
	_ = p.conn.Write(p.ctx, p.frames, data) // the reader notices
}

func (p *peer) begin(setup realtime.Setup) {
	p.locked(func() { p.record.Setups = append(p.record.Setups, setup); p.setup = len(p.record.Setups) })
}

func (p *peer) remember(role llm.Role, text string) {
	p.locked(func() {
		setup := &p.record.Setups[p.setup-1]
		setup.History = append(setup.History, llm.Message{Role: role, Text: text})
	})
}

func (p *peer) cut(what string) { p.locked(func() { p.record.Cuts = append(p.record.Cuts, what) }) }

// listen calls started after 100 ms of sound, and stopped after so many milliseconds of quiet.
func (p *peer) listen(pcm []byte, quiet int, started, stopped func()) {
	p.locked(func() { p.record.Audio = append(p.record.Audio, pcm...) })
	if p.script.Listen != nil {
		p.script.Listen(pcm)
	}
	for sample := range slices.Chunk(pcm, 2) {
		value := int16(binary.LittleEndian.Uint16(sample))
		switch loud := value > 700 || value < -700; {
		case loud && p.speaking:
			p.run = 0
		case loud:
			p.run += 2 // a wave is near zero for part of each cycle
		case p.speaking:
			p.run++
		default:
			p.run = max(p.run-1, 0)
		}
		if !p.speaking && p.run > realtime.Rate/10 {
			p.speaking, p.run = true, 0
			started()
		} else if p.speaking && p.run > quiet*realtime.Rate/1000 {
			p.speaking, p.run = false, 0
			stopped()
		}
	}
}

// strictly decodes a frame that may hold no field but those of out.
func strictly(frame []byte, out any) error {
	decoder := json.NewDecoder(bytes.NewReader(frame))
	decoder.DisallowUnknownFields()
	return decoder.Decode(out)
}
