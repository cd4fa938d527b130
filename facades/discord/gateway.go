package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/time/rate"

	"hone/core/tasks"
	"hone/facades/chat"
)

// The gateway's opcodes.
const (
	opDispatch, opHeartbeat, opIdentify, opResume = 0, 1, 2, 6
	opReconnect, opInvalid, opHello               = 7, 9, 10
)

const (
	maxEvent     = 32 << 20 // a large server comes in one
	backlog      = 1024     // events that wait while the history is read
	longestPause = 30
	// mayReadContent are the flags of an app that has the Message Content intent switched on.
	mayReadContent = 1<<18 | 1<<19
)

// event is what comes from the gateway.
type event struct {
	Op   int             `json:"op"`
	Seq  int64           `json:"s"`
	Type string          `json:"t"`
	Data json.RawMessage `json:"d"`

	creator string // who made the app
}

// gateway keeps a session with Discord, and resumes it where it can.
type gateway struct {
	*Bot
	events chan<- event
	// starts keeps under 1,000 new sessions a day, after which Discord resets the token.
	starts *rate.Limiter

	app              application
	session, resumed string // its id, and the address to resume it at
	seq              atomic.Int64
}

// Listen hands over what arrives until ctx ends.
func (b *Bot) Listen(ctx context.Context, take func(chat.Incoming) error) {
	events := make(chan event, backlog)
	g := &gateway{Bot: b, events: events, starts: rate.NewLimiter(rate.Every(b.seconds(100)), 10)}
	go func() {
		defer close(events)
		chat.Reconnect(ctx, b.Log, "Discord", b.seconds(1), func(up func()) error {
			err := g.connect(ctx, up)
			if tasks.IsPermanent(err) || errors.Is(err, errToken) {
				b.Log.Error("Discord will not be tried again until Hone is restarted", "cause", err)
				<-ctx.Done()
			}
			return err
		})
	}()
	r := &reader{Bot: b, take: take}
	for e := range events {
		for pause := 1.0; ctx.Err() == nil; pause = min(2*pause, longestPause) {
			err := r.handle(ctx, e)
			if err != nil && pause == 1 && ctx.Err() == nil {
				b.Log.Warn("an event from Discord could not be dealt with", "event", e.Type, "cause", err, "again", !tasks.IsPermanent(err))
			}
			if err == nil || tasks.IsPermanent(err) {
				break
			}
			chat.Pause(ctx, max(b.seconds(pause), tasks.WaitOf(err)))
		}
	}
}

// connect runs one connection. The end of one that has worked is no error, as Discord ends them all.
func (g *gateway) connect(ctx context.Context, up func()) error {
	address, err := g.address(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	dialling, dialled := context.WithTimeout(ctx, chat.CallTime)
	defer dialled()
	conn, _, err := websocket.Dial(dialling, strings.TrimSuffix(address, "/")+"/?v=10&encoding=json", nil) //nolint:bodyclose // the connection owns it
	if err != nil {
		g.resumed = "" // that address may be gone for good
		return fmt.Errorf("cannot reach Discord's gateway: %w", err)
	}
	defer func() { _ = conn.CloseNow() }() // a normal close would end the session
	conn.SetReadLimit(maxEvent)
	worked := false
	err = g.read(ctx, conn, func() { worked = true; up() })
	switch code := websocket.CloseStatus(err); code {
	case 4004:
		return errToken
	case 4014:
		return tasks.Permanent(errors.New("the bot may not have the intents that it asks for; check Message Content Intent on the Bot page of Discord's Developer Portal"))
	case 4010, 4011, 4012, 4013:
		return tasks.Permanent(fmt.Errorf("the gateway refuses this version of Hone: %w", err))
	case 4003, 4007, 4009:
		g.session = ""
	}
	if worked {
		return nil
	}
	return err
}

// address returns where to resume the session, or else to start one.
func (g *gateway) address(ctx context.Context) (_ string, err error) {
	if g.session != "" && g.resumed != "" {
		return g.resumed, nil
	}
	if g.app, err = g.application(ctx); err != nil {
		return "", err
	}
	var at struct{ URL string }
	if err := g.call(ctx, http.MethodGet, "/gateway", nil, &at); err != nil || g.session != "" {
		return at.URL, err
	}
	g.seq.Store(0)
	return at.URL, g.starts.Wait(ctx)
}

// read passes events on until the connection ends, or has been silent for longer than a heartbeat's answer can take.
func (g *gateway) read(ctx context.Context, conn *websocket.Conn, up func()) (err error) {
	for patience := chat.CallTime; err == nil; {
		var e event
		waiting, cancel := context.WithTimeout(ctx, patience)
		err = wsjson.Read(waiting, conn, &e)
		if cancel(); err != nil {
			break
		}
		switch e.Op {
		case opHello:
			var hello struct {
				Interval int64 `json:"heartbeat_interval"`
			}
			_ = json.Unmarshal(e.Data, &hello) // without an interval there is the shortest
			interval := max(time.Duration(hello.Interval)*time.Millisecond, g.seconds(1))
			patience, err = max(2*interval, g.seconds(90)), wsjson.Write(ctx, conn, g.greeting())
			go g.beat(ctx, conn, interval)
		case opHeartbeat:
			err = g.heartbeat(ctx, conn)
		case opReconnect, opInvalid:
			if e.Op == opInvalid && string(e.Data) != "true" {
				g.session = ""
			}
			return errors.New("the gateway asks for a new connection")
		case opDispatch:
			up()
			g.dispatch(e)
		}
	}
	return err
}

// greeting resumes the session, or starts one. Only text that does not mention the bot needs the Message Content intent.
func (g *gateway) greeting() params {
	if g.session != "" {
		return params{"op": opResume, "d": params{"token": g.Token, "session_id": g.session, "seq": g.seq.Load()}}
	}
	intents := discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentDirectMessageReactions
	if g.app.Flags&mayReadContent != 0 {
		intents |= discordgo.IntentMessageContent
	}
	return params{"op": opIdentify, "d": params{"token": g.Token, "intents": intents, "properties": params{"os": runtime.GOOS, "browser": "hone", "device": "hone"}}}
}

func (g *gateway) dispatch(e event) {
	var ready struct {
		Session string `json:"session_id"`
		Address string `json:"resume_gateway_url"`
	}
	if e.Type == "READY" && json.Unmarshal(e.Data, &ready) == nil {
		g.session, g.resumed, e.creator = ready.Session, ready.Address, g.app.Owner.ID
	}
	g.seq.Store(e.Seq)
	g.events <- e
}

func (g *gateway) beat(ctx context.Context, conn *websocket.Conn, interval time.Duration) {
	for wait := rand.N(interval); chat.Pause(ctx, wait); wait = interval {
		_ = g.heartbeat(ctx, conn) // reading fails too
	}
}

func (g *gateway) heartbeat(ctx context.Context, conn *websocket.Conn) error {
	beat := params{"op": opHeartbeat, "d": nil}
	if seq := g.seq.Load(); seq != 0 {
		beat["d"] = seq
	}
	return wsjson.Write(ctx, conn, beat)
}
