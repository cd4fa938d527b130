package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	tele "gopkg.in/telebot.v4"

	"hone/facades/chat"
)

const pollSeconds = 50 // the longest that Telegram holds a request

// poller takes updates. Its offset lives only from one answer to the next: Telegram
// itself remembers what is confirmed, and after a quiet week its ids start again
// anywhere, so an old offset could confirm messages that nobody has seen.
type poller struct {
	*Bot
	take   func(chat.Incoming) error
	me     tele.User
	album  string // the last that was addressed to the bot
	offset int
	since  time.Time // when offset was set
}

// Listen polls until ctx ends.
func (b *Bot) Listen(ctx context.Context, take func(chat.Incoming) error) {
	p := &poller{Bot: b, take: take}
	chat.Reconnect(ctx, b.Log, "Telegram", b.seconds(1), func(up func()) error {
		for {
			started := time.Now()
			got, err := p.poll(ctx)
			if err != nil {
				return err
			}
			if up(); got == 0 { // a server that does not hold requests must not be asked without pause
				chat.Pause(ctx, b.seconds(1)/4-time.Since(started))
			}
		}
	})
}

func (p *poller) poll(ctx context.Context) (got int, err error) {
	if p.me.ID == 0 {
		if p.me, err = p.identity(ctx); err != nil {
			return 0, err
		}
		p.Log.Info("connected to Telegram", "bot", "@"+p.me.Username)
	}
	if time.Now().Round(0).Sub(p.since) > time.Hour { // by the wall clock, which goes on while the machine sleeps
		p.offset = 0
	}
	var updates []json.RawMessage
	err = p.call(ctx, "getUpdates", params{
		"offset": p.offset, "timeout": pollSeconds, "allowed_updates": []string{"message", "edited_message", "callback_query", "message_reaction"},
	}, &updates)
	if err != nil {
		return 0, err
	}
	p.offset, p.since = 0, time.Now().Round(0)
	for _, raw := range updates {
		var update tele.Update
		err := json.Unmarshal(raw, &update)
		if _, partly := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !partly {
			p.Log.Warn("part of an update from Telegram could not be read", "update", update.ID, "cause", err)
		}
		if in, ok := p.translate(update); ok {
			if err := p.take(in); err != nil {
				return 0, err
			}
		}
		p.offset = update.ID + 1 // only now that it is on disk
	}
	return len(updates), nil
}
