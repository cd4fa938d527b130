package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"github.com/coder/websocket"

	"hone/facades/chat"
)

const (
	pingSeconds = 30
	pongSeconds = 60
	maxEnvelope = 4 << 20
	// backlog is how many envelopes may wait behind a catch-up before pongs go unread.
	backlog = 256
)

// envelope is what comes over the socket.
type envelope struct {
	ID           string `json:"envelope_id"`
	Type, Reason string
	Connections  int `json:"num_connections"`
	Payload      payload
}

// listener is one connection.
type listener struct {
	*App
	take func(chat.Incoming) error
	me   identity
	// mark is the time up to which all messages have been taken. It stays put while behind.
	mark   string
	behind bool
}

// Listen keeps a socket open until ctx ends.
func (a *App) Listen(ctx context.Context, take func(chat.Incoming) error) {
	chat.Reconnect(ctx, a.Log, "Slack", a.seconds(1), func(up func()) error {
		return (&listener{App: a, take: take}).listen(ctx, up)
	})
}

// socketAddress returns an address that is good for one connection.
func (a *App) socketAddress(ctx context.Context) (string, error) {
	var opened struct{ URL string }
	_, err := a.callWith(ctx, a.AppToken, "apps.connections.open", nil, &opened)
	return opened.URL, err
}

func (l *listener) connect(ctx context.Context) (socket *websocket.Conn, err error) {
	if l.mark, err = l.loadMark(); err != nil {
		return nil, err
	}
	if err := l.call(ctx, "auth.test", nil, &l.me); err != nil {
		return nil, err
	}
	address, err := l.socketAddress(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, chat.CallTime)
	defer cancel()
	if socket, _, err = websocket.Dial(ctx, address, nil); err != nil { //nolint:bodyclose // the library closes it
		if failed, ok := errors.AsType[*url.Error](err); ok { // whose address holds the ticket
			err = failed.Err
		}
		return nil, fmt.Errorf("cannot reach Slack: %w", err)
	}
	socket.SetReadLimit(maxEnvelope)
	return socket, nil
}

// listen returns nil when Slack asks for a new connection, as it does every few hours.
func (l *listener) listen(ctx context.Context, up func()) error {
	socket, err := l.connect(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = socket.CloseNow() }() // Slack is slow to answer a close
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	envelopes := make(chan envelope, backlog)
	go read(ctx, socket, envelopes, end)
	go l.ping(ctx, socket, end)
	for e := range envelopes {
		switch {
		case e.Type == "hello":
			if e.Connections > 1 {
				l.Log.Warn("Slack counts another connection of this app, and gives each message to only one; unless Hone has just restarted, stop the other program")
			}
			if err = l.catchUp(ctx); err == nil {
				l.Log.Info("connected to Slack", "bot", "@"+l.me.User)
				up()
			}
		case e.Type == "disconnect" && e.Reason == "link_disabled":
			return errors.New("the app's Socket Mode was turned off; turn it on in the app's settings")
		case e.Type == "disconnect":
			return nil
		case e.ID != "":
			err = l.accept(ctx, socket, e)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func read(ctx context.Context, socket *websocket.Conn, envelopes chan<- envelope, end func(error)) {
	defer close(envelopes)
	for {
		_, frame, err := socket.Read(ctx)
		if err != nil {
			end(errors.New("the connection to Slack was cut"))
			return
		}
		var e envelope
		_ = json.Unmarshal(frame, &e) // a field of an unexpected type costs only itself
		select {
		case envelopes <- e:
		case <-ctx.Done():
		}
	}
}

// ping finds out a connection that has died in silence, as after a suspend.
func (l *listener) ping(ctx context.Context, socket *websocket.Conn, end func(error)) {
	for chat.Pause(ctx, l.seconds(pingSeconds)) {
		waiting, cancel := context.WithTimeout(ctx, l.seconds(pongSeconds))
		if socket.Ping(waiting) != nil {
			end(errors.New("the connection to Slack fell silent"))
		}
		cancel()
	}
}

// accept acknowledges an envelope once what it holds is on disk. Slack sends an event again until then.
func (l *listener) accept(ctx context.Context, socket *websocket.Conn, e envelope) error {
	in, ok := l.translate(ctx, e)
	if ok {
		if err := l.take(in); err != nil {
			return err
		}
	}
	ack := map[string]any{"envelope_id": e.ID}
	if e.Type == "slash_commands" && !direct(e.Payload.ChannelID) {
		ack["payload"] = params{"text": "The reply is in your direct messages with me."} // only its sender sees this
	}
	frame, _ := json.Marshal(ack) // it holds only strings
	if err := socket.Write(ctx, websocket.MessageText, frame); err != nil {
		return errors.New("the connection to Slack was cut")
	}
	if ok && e.Type == "events_api" && in.Reaction == nil {
		return l.advance(in.Ref)
	}
	return nil
}
