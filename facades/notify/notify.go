// Package notify delivers the messages that are queued for webhooks, and for the group
// robots of Feishu, WeCom and DingTalk. It is output only, and may import what a facade may.
package notify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"hone/core"
	"hone/core/targets"
	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

// longestWait is in seconds, whatever Retry-After says.
const longestWait = 3600

// Sender is the core's channel for targets.
type Sender struct {
	DB *data.DB
	// Second is how long a service's second lasts. Only tests shorten it.
	Second time.Duration
}

// Show implements core.Channel. A target sees only results.
func (Sender) Show(core.Address, core.Event) {}

// Deliver sends a message's parts, from where the last attempt stopped.
func (s Sender) Deliver(ctx context.Context, d *core.Delivery) error {
	t, err := targets.Find(s.DB.Home, d.To.Chat)
	if errors.Is(err, data.ErrNotFound) || t.Kind == targets.Chat {
		return tasks.Permanent(fmt.Errorf("the target %s has been removed", d.To.Chat))
	} else if err != nil {
		return err
	}
	text, service := d.Text, serviceOf(t.Kind)
	for _, file := range d.Files {
		text += "\n\n(The file " + file.Name + " cannot be sent here.)"
	}
	for parts := service.split(text); d.Sent < len(parts); {
		if err := s.pace(ctx, t.Name, service); err != nil {
			return err
		}
		id := fmt.Sprintf("msg_%.12x", sha256.Sum256(fmt.Append(nil, d.ID, " ", d.Sent)))
		if err := s.post(ctx, t, service, service.request(t, id, parts[d.Sent], time.Now())); err != nil {
			return err
		}
		if err := d.Progress(d.Sent+1, nil); err != nil {
			return err
		}
	}
	return nil
}

// split gives a robot plain text that mentions nobody, and a webhook the Markdown whole.
func (service service) split(text string) (parts []string) {
	if service.maxBytes == 0 {
		return []string{text}
	}
	const apart = "<" + rich.Apart
	text = strings.NewReplacer("<@", apart+"@", "<at", apart+"at", "<At", apart+"At", "<aT", apart+"aT", "<AT", apart+"AT").Replace(rich.Markdown(text).String())
	inBytes := func(part rich.Text) string { return strings.Repeat(" ", len(encode(part.String()))) }
	for _, part := range rich.Split(rich.Plain(text), rich.Limit{Length: service.maxBytes, Marks: math.MaxInt, Written: inBytes}) {
		parts = append(parts, part.String())
	}
	return parts
}

func encode(value any) []byte {
	text, _ := json.Marshal(value) // it holds only strings
	return text
}

// pace waits for a target's turn. The count is on disk, as each one-shot is a process of its own.
func (s Sender) pace(ctx context.Context, name string, service service) error {
	if service.burst == 0 {
		return nil
	}
	gap, now := time.Duration(service.gap*float64(s.Second)), time.Now()
	var paid time.Time // when all that has been sent would have gone at the steady rate
	err := s.DB.Write(func(store data.Store) error {
		_, err := store.Kept(core.TargetChannel, name, &paid)
		paid = now.Add(min(max(paid.Sub(now), 0), 60*s.Second) + gap) // the clock may have been set back
		return errors.Join(err, store.Keep(core.TargetChannel, name, paid, now, time.Hour))
	})
	if err == nil && !chat.Pause(ctx, paid.Sub(now)-time.Duration(service.burst)*gap) {
		return ctx.Err()
	}
	return err
}

// post sends one request. Its errors are stored and shown, so they hold no part of the address.
func (s Sender) post(ctx context.Context, t targets.Target, service service, r chat.Request) error {
	response, err := r.Do(ctx, t.Name)
	if err == nil {
		return s.judge(t, service, response)
	} else if tasks.IsPermanent(err) {
		return err
	}
	address, _ := url.Parse(t.Address) // the target has been checked
	return errors.New(strings.ReplaceAll(t.Secrets().Redact(err.Error()), address.Hostname(), "its host"))
}

// judge tells the queue whether to try again. A robot refuses inside an answer of status 200.
func (s Sender) judge(t targets.Target, service service, response chat.Answer) error {
	var answer struct {
		Code, Errcode *int
		Msg, Errmsg   string
	}
	_ = json.Unmarshal(response.Body, &answer) // without a code, the status decides
	status, code := response.Code, cmp.Or(answer.Code, answer.Errcode)
	failure := fmt.Errorf("%s answered %d %s", t.Name, status, http.StatusText(status))
	coded := service.maxBytes > 0 && code != nil && *code != 0
	if coded {
		failure = fmt.Errorf("%s answered %d: %.200s", t.Name, *code, t.Secrets().Redact(answer.Msg+answer.Errmsg))
	}
	switch wait, _ := strconv.Atoi(response.Header.Get("Retry-After")); {
	case coded && slices.Contains(service.tooFast, *code):
		return tasks.RetryAfter(time.Duration(service.penalty)*s.Second, failure)
	case (status == http.StatusTooManyRequests || status >= 500) && wait > 0:
		return tasks.RetryAfter(time.Duration(min(wait, longestWait))*s.Second, failure)
	case status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status >= 500, coded && *code == -1: // busy
		return failure
	case coded, status >= 300:
		return tasks.Permanent(failure)
	case service.maxBytes > 0 && code == nil:
		return fmt.Errorf("the answer of %s is not that of a %s robot; check its address and any proxy", t.Name, t.Kind)
	}
	return nil
}
