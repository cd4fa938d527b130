package whatsapptest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"time"
)

const incoming = "wamid.in"

// Post is a message by a person.
type Post struct {
	From string // a phone number, or an id such as US.1 for a person who shows none
	// Type and Content are as in the webhook's message. With no Type, it is Text.
	Type, Text string
	Content    object
	File       *File // to be the Content's medium
	Context    object
	Ago        time.Duration // how long ago it was written
	Number     string        // another number of the same app
}

// Say queues a message for the webhook, and returns its id.
func (s *Server) Say(p Post) (id string) {
	s.locked(func() {
		if p.Type == "" {
			p.Type, p.Content = "text", object{"body": p.Text}
		}
		if p.File != nil {
			medium := object{"id": s.newID("5"), "mime_type": p.File.Type}
			maps.Copy(medium, p.Content)
			s.media[medium["id"].(string)], p.Content = *p.File, medium
		}
		written := time.Now().Add(-p.Ago)
		id, s.heard[p.From] = s.newID(incoming), written
		m := object{"id": id, "timestamp": fmt.Sprint(written.Unix()), "type": p.Type, p.Type: p.Content, "context": p.Context}
		who := object{"profile": object{"name": "Person " + p.From}}
		if userID.MatchString(p.From) {
			m["from_user_id"], who["user_id"] = p.From, p.From
		} else {
			m["from"], who["wa_id"] = p.From, p.From
		}
		if p.Number == "" {
			p.Number = NumberID
		}
		s.notify(p.Number, object{"contacts": []object{who}, "messages": []object{m}})
	})
	return id
}

func (s *Server) notify(number string, value object) {
	value["messaging_product"], value["metadata"] = "whatsapp", object{"phone_number_id": number}
	body, _ := json.Marshal(object{"object": "whatsapp_business_account", "entry": []object{{"changes": []object{{"field": "messages", "value": value}}}}})
	s.unposted = append(s.unposted, body)
}

// Repeat posts again all that the webhook has taken, as Meta may.
func (s *Server) Repeat() { s.locked(func() { s.unposted = append(s.unposted, s.posted...) }) }

// Drained reports whether the webhook has answered 200 to every notification.
func (s *Server) Drained() (is bool) {
	s.locked(func() { is = len(s.unposted) == 0 })
	return is
}

// Call makes one request of the webhook. The status is 0 if there was no answer.
func (s *Server) Call(method, query, signature string, body []byte) (status int, answer string) {
	request, _ := http.NewRequest(method, "http://webhook/"+strings.TrimPrefix(query, "/"), bytes.NewReader(body))
	request.Header.Set("X-Hub-Signature-256", signature)
	response, err := s.hook.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// startPosting posts each notification until it gets 200.
func (s *Server) startPosting(socket string) {
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.hook = &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}}
	go func() {
		for ctx.Err() == nil {
			if !s.postNext() {
				time.Sleep(s.second / 5)
			}
		}
	}()
}

func (s *Server) postNext() bool {
	var body []byte
	s.locked(func() {
		if len(s.unposted) > 0 && !s.cut {
			body = s.unposted[0]
		}
	})
	if body == nil {
		return false
	}
	if status, _ := s.Call(http.MethodPost, "", "sha256="+Sign(body), body); status != http.StatusOK {
		return false
	}
	s.locked(func() { s.unposted, s.posted = s.unposted[1:], append(s.posted, body) })
	return true
}
