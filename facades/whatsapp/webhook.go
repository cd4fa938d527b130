package whatsapp

import (
	"context"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"hone/facades/chat"
)

// maxPayload is the most that Meta posts at once.
const maxPayload = 3 << 20

// notification is what Meta posts to the webhook.
type notification struct {
	Entry []struct {
		Changes []struct {
			Field string
			Value change
		}
	}
}

type change struct {
	Metadata struct {
		Number string `json:"phone_number_id"`
	}
	Contacts []contact
	Messages []message
	Statuses []status
}

// Listen serves the webhook until ctx ends. It has a listener of its own, so that exposing it exposes nothing else.
func (n *Number) Listen(ctx context.Context, take func(chat.Incoming) error) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", n.verify)
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(n.receive(w, r, take)) })
	server := &http.Server{Handler: mux, ReadTimeout: chat.CallTime, MaxHeaderBytes: 16 << 10}
	chat.Reconnect(ctx, n.Log, "WhatsApp", n.seconds(1), func(func()) error {
		listener, err := listen(n.Address)
		if err != nil {
			return fmt.Errorf("%w; choose another address with whatsapp.listen", err)
		}
		n.Log.Info("WhatsApp's webhook is open", "address", listener.Addr())
		defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
		return server.Serve(listener)
	})
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = server.Shutdown(ending) // what has no answer, Meta posts again
}

func listen(address string) (net.Listener, error) {
	if !strings.HasPrefix(address, "/") {
		return net.Listen("tcp", address)
	}
	if left, err := os.Lstat(address); err == nil && left.Mode().Type() == os.ModeSocket { // by a kill
		_ = os.Remove(address)
	}
	return net.Listen("unix", address)
}

// verify answers the request that Meta makes when the webhook is saved in the app's dashboard.
func (n *Number) verify(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if query.Get("hub.mode") != "subscribe" || !hmac.Equal([]byte(query.Get("hub.verify_token")), []byte(n.VerifyToken)) {
		http.Error(w, "That is not the verify token.", http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	fmt.Fprint(w, query.Get("hub.challenge"))
}

// receive gives 200 only once all of a notification is on disk. After any other status Meta posts it again, for up to a week.
func (n *Number) receive(w http.ResponseWriter, r *http.Request, take func(chat.Incoming) error) (status int) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
	if err != nil {
		return http.StatusRequestEntityTooLarge
	}
	if !hmac.Equal([]byte(r.Header.Get("X-Hub-Signature-256")), []byte("sha256="+n.signature(body))) {
		n.unsigned.Do(func() {
			n.Log.Warn("a post to WhatsApp's webhook was not signed with the app's secret; `hone doctor` checks the secret")
		})
		return http.StatusForbidden
	}
	var got notification
	if err := json.Unmarshal(body, &got); err != nil { // the rest is of use, and it would be no better next time
		n.Log.Warn("part of a notification from WhatsApp could not be read", "cause", err)
	}
	for _, entry := range got.Entry {
		for _, c := range entry.Changes {
			if c.Field == "messages" && c.Value.Metadata.Number == n.ID { // an app gets those of all its numbers
				err = errors.Join(err, n.apply(c.Value, take))
			}
		}
	}
	if err != nil {
		n.Log.Warn("a notification from WhatsApp could not be stored, and will come again", "cause", err)
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}

func (n *Number) apply(c change, take func(chat.Incoming) error) error {
	for _, s := range c.Statuses {
		if err := n.settle(s); err != nil {
			return err
		}
	}
	for _, m := range c.Messages {
		if err := n.hear(m, c.Contacts, take); err != nil {
			return err
		}
	}
	return nil
}
