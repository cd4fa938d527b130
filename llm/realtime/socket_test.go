package realtime_test

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"hone/llm"
	"hone/llm/realtime"
	fake "hone/llm/realtime/realtimetest"
)

// pipes is a listener in memory, which a test's own clock needs.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p pipes) Close() error   { close(p); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// dialFrames opens a session with a server that sends some frames, and then answers pings for as long as alive says.
// It replaces the default transport, so its test cannot be parallel.
func dialFrames(t *testing.T, protocol string, alive func() bool, frames ...string) *talk {
	listener, usual := make(pipes), http.DefaultTransport
	http.DefaultTransport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		listener <- far
		return near, nil
	}}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OnPingReceived: func(context.Context, []byte) bool { return alive() }})
		for ; err == nil; frames = nil {
			_, _, err = conn.Read(t.Context())
			for _, frame := range frames {
				_ = conn.Write(t.Context(), websocket.MessageText, []byte(frame))
			}
		}
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _, http.DefaultTransport = server.Close(), usual })
	session, err := provider(protocol, "http://in-memory.invalid", fake.Key, "").Dial(t.Context(), setup)
	if err != nil {
		t.Fatal(err)
	}
	return &talk{T: t, Session: session}
}

func TestAConnectionThatDiesWithoutAWordIsNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dead atomic.Bool
		c := dialFrames(t, "openai", func() bool { return !dead.Load() }, `{"type": "session.updated"}`)
		start := time.Now()
		time.AfterFunc(time.Hour+time.Second, func() { dead.Store(true) })
		defer time.AfterFunc(2*time.Hour, func() { _ = c.Close() }).Stop()
		err := c.ended()
		if late := time.Since(start) - time.Hour; llm.KindOf(err) != llm.Stalled || !realtime.Reconnect(err) || late < 0 || late > 40*time.Second {
			t.Errorf("%v after it died, it ended with: %v", late, err)
		}
	})
}

func TestGeminiLosesNoWordsToADropOrToAnOldToken(t *testing.T) {
	const heard = `{"serverContent": {"inputTranscription": {"text": "My cat is Bo"}}}`
	for _, last := range []string{`{}`, `{"serverContent": {"outputTranscription": {"text": "Noted"}}}`} {
		synctest.Test(t, func(t *testing.T) {
			c := dialFrames(t, "gemini", func() bool { return false }, `{"setupComplete": {}}`, `{"sessionResumptionUpdate": {"newHandle": "old"}}`, heard, last)
			_ = c.ended()
			var token string
			for _, e := range c.events {
				if e.Kind == realtime.Resumable {
					token = e.Text
				}
			}
			if c.text(realtime.Heard) != "My cat is Bo" || token != "" {
				t.Errorf("after %s it has heard %q, and would resume from %q", last, c.text(realtime.Heard), token)
			}
		})
	}
}
