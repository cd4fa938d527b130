package web

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/labstack/echo/v4"
	"golang.org/x/time/rate"

	"hone/core/voice"
	"hone/llm/realtime"
)

const (
	maxVoiceMessage = 32 << 10
	// A client may send twice as fast as anyone speaks, and catch up on ten seconds at once.
	voiceBytes    = 4 * realtime.Rate
	voiceMessages = 300
	voiceBurst    = 10
	// voicePatience is how long a client may take to accept a message or answer a ping.
	voicePatience = 20 * time.Second
)

type (
	voiceQuery struct {
		Session string `query:"session" doc:"any new name starts a conversation"`
	}
	// voiceOrder is what a client sends besides the microphone's audio.
	voiceOrder struct {
		Type     string `json:"type" enum:"played,cleared,interrupt,mute,message"`
		Position int64  `json:"position,omitempty"`
		Text     string `json:"text,omitempty" max:"4000"`
	}
	voiceTask struct {
		Session string `json:"session"`
		Text    string `json:"text"`
	}
	taskReceipt struct {
		Task int64 `json:"task"`
	}
)

func (s *Server) voiceRoutes() []route {
	return []route{
		socketRoute("GET /voice", "Hold a spoken conversation over a WebSocket", s.voiceSocket),
		op("POST /voice/tasks", "Hand over text from the scratchpad as a task of a conversation", func(ctx context.Context, in struct{ Body voiceTask }) (r taskReceipt, err error) {
			r.Task, err = s.Voice.Send(ctx, in.Body.Session, in.Body.Text)
			return r, err
		}),
		op("GET /scratchpad", "Read the scratchpad or, with a path, a workspace file as its text", func(_ context.Context, in atPath) (voice.Pad, error) {
			if in.Path != "" {
				return s.Voice.ReadForPad(in.Path)
			}
			return s.Voice.Pad()
		}),
		op("PUT /scratchpad", "Replace the scratchpad's text", func(ctx context.Context, in struct{ Body voice.Pad }) (voice.Pad, error) {
			return s.Voice.SetPad(ctx, in.Body)
		}),
	}
}

// listener is a voice.Client at the other end of a WebSocket. A write that fails closes that, which ends the call.
type listener struct {
	conn *websocket.Conn
	life context.Context
}

func (l listener) within(write func(context.Context) error) {
	ctx, cancel := context.WithTimeout(l.life, voicePatience)
	defer cancel()
	if write(ctx) != nil {
		_ = l.conn.CloseNow()
	}
}

func (l listener) Play(pcm []byte) {
	l.within(func(ctx context.Context) error { return l.conn.Write(ctx, websocket.MessageBinary, pcm) })
}

func (l listener) Show(u voice.Update) {
	l.within(func(ctx context.Context) error { return wsjson.Write(ctx, l.conn, u) })
}

// voiceSocket ends with the update "ended" if trying again would not help. After any other end, a client reconnects.
func (s *Server) voiceSocket(c echo.Context, in voiceQuery) error {
	if !c.IsWebSocket() {
		return failf(http.StatusUpgradeRequired, "this route is for a WebSocket")
	} else if err := voice.CheckSession(in.Session); err != nil {
		return err
	}
	s.busy.Add(1)
	defer s.busy.Done()
	conn, err := accept(c, maxVoiceMessage)
	if err != nil {
		return err
	}
	ctx, cancel := s.whileWelcome(s.life, c)
	defer cancel()
	client, fault := listener{conn, s.life}, make(chan error, 1)
	call := s.Voice.Call(ctx, in.Session, client)
	s.busy.Go(func() {
		defer cancel()
		fault <- client.relay(call)
	})
	s.busy.Go(func() { client.ping(ctx) })
	if err = call.Run(); len(fault) > 0 {
		err = cmp.Or(err, <-fault)
	}
	if err != nil {
		client.Show(voice.Update{Type: "ended", Text: s.describe(err).Detail})
		_ = conn.Close(websocket.StatusNormalClosure, "") // so that the words arrive
	}
	_ = conn.CloseNow()
	return nil
}

// ping keeps a muted call open through a proxy, and ends one whose client has gone without a word.
func (l listener) ping(ctx context.Context) {
	for {
		select {
		case <-time.After(heartbeat):
			l.within(l.conn.Ping)
		case <-ctx.Done():
			return
		}
	}
}

// relay passes the client's messages on until it leaves, or breaks a rule.
func (l listener) relay(call *voice.Call) error {
	bytes, messages := rate.NewLimiter(voiceBytes, voiceBurst*voiceBytes), rate.NewLimiter(voiceMessages, voiceBurst*voiceMessages)
	typed := rate.NewLimiter(1, 2*voiceBurst)
	for {
		kind, content, err := l.conn.Read(l.life)
		if err != nil {
			return nil
		}
		var o voiceOrder
		if kind == websocket.MessageText {
			err = decode(content, &o)
		} else if len(content)%2 != 0 {
			err = failf(http.StatusBadRequest, "audio comes in whole samples of 16 bits")
		}
		switch {
		case err != nil:
			return err
		case !messages.Allow() || !bytes.AllowN(time.Now(), len(content)) || o.Type == "message" && !typed.Allow():
			return failf(http.StatusTooManyRequests, "the client sent more than anyone can speak or type")
		case kind == websocket.MessageBinary:
			call.Hear(content)
		case o.Type == "played":
			call.Played(o.Position)
		case o.Type == "cleared":
			call.Cleared(o.Position)
		case o.Type == "interrupt":
			call.Interrupt()
		case o.Type == "mute":
			call.Mute()
		default:
			call.Type(o.Text)
		}
	}
}
