package slack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat"
)

// Slack gives up on an event after five minutes, so what was written in a longer gap is read from history.
const (
	longestGap = 7 * 24 * time.Hour
	markLife   = 1000 * longestGap // the mark of a quiet workspace is old, and still needed
)

// stamp is a time as Slack writes it. Stamps sort as text.
func stamp(t time.Time) string { return fmt.Sprintf("%d.%06d", t.Unix(), t.Nanosecond()/1000) }

// loadMark returns the time up to which all messages have been taken. At first that is now, as what is older was not written to this Hone.
func (a *App) loadMark() (mark string, err error) {
	if found, err := a.DB.Kept(Name, "mark", &mark); found || err != nil {
		return max(mark, stamp(a.DB.Rewound()), stamp(time.Now().Add(-longestGap))), err
	}
	mark = stamp(time.Now())
	return mark, a.saveMark(mark)
}

func (a *App) saveMark(mark string) error {
	return a.DB.Write(func(s data.Store) error { return s.Keep(Name, "mark", mark, time.Now(), markLife) })
}

func (l *listener) advance(to string) error {
	if l.behind || to <= l.mark {
		return nil
	}
	l.mark = to
	return l.saveMark(to)
}

// page is one answer of a method that lists.
type page struct {
	Messages []message
	Channels []struct{ ID string }
	Metadata struct {
		Next string `json:"next_cursor"`
	} `json:"response_metadata"`
}

// list gathers a method's pages, up to the one that is enough. It waits out a rate limit if ctx allows.
func (a *App) list(ctx context.Context, method string, p params, enough func(page) bool) (all page, err error) {
	for p["limit"] = "200"; ; {
		var next page
		if err := a.call(ctx, method, p, &next); tasks.WaitOf(err) > 0 && chat.Pause(ctx, tasks.WaitOf(err)) {
			continue
		} else if err != nil {
			return all, err
		}
		all.Messages, all.Channels = append(all.Messages, next.Messages...), append(all.Channels, next.Channels...)
		if p["cursor"] = next.Metadata.Next; p["cursor"] == "" || enough != nil && enough(next) {
			return all, nil
		}
	}
}

// catchUp takes what was written since the mark. A conversation that cannot be read now is tried at the next connection.
func (l *listener) catchUp(ctx context.Context) error {
	started, newest := stamp(time.Now()), ""
	lapse := func(err error) {
		if err != nil && ctx.Err() == nil {
			l.Log.Warn("what was written in Slack while Hone was away could not all be read", "cause", err)
		}
		l.behind = l.behind || err != nil && !tasks.IsPermanent(err)
	}
	joined, err := l.list(ctx, "users.conversations", params{"types": "im,mpim,private_channel,public_channel", "exclude_archived": "true"}, nil)
	lapse(err)
	for _, c := range joined.Channels {
		missed, err := l.since(ctx, c.ID)
		lapse(err)
		for _, m := range missed {
			m.Channel, newest = c.ID, max(newest, m.TS)
			if in, ok := l.message(ctx, m); ok {
				if err := l.take(in); err != nil {
					return err
				}
			}
		}
	}
	// A conversation may have had a message since it was read, which is yet to come by the socket.
	return l.advance(min(started, newest))
}

// since returns a conversation's messages after the mark, in order. Replies are found by the message that
// began their thread, which must be among the latest 200, or else itself be new.
func (l *listener) since(ctx context.Context, channel string) ([]message, error) {
	old := func(m message) bool { return m.TS <= l.mark }
	history, err := l.list(ctx, "conversations.history", params{"channel": channel}, func(p page) bool { return slices.ContainsFunc(p.Messages, old) })
	all := slices.Clone(history.Messages)
	for _, m := range history.Messages {
		if m.LatestReply > l.mark {
			thread, threadErr := l.list(ctx, "conversations.replies", params{"channel": channel, "ts": m.TS, "oldest": l.mark}, nil)
			all, err = append(all, thread.Messages...), cmp.Or(err, threadErr)
		}
	}
	all = slices.DeleteFunc(all, old)
	slices.SortFunc(all, func(a, b message) int { return cmp.Compare(a.TS, b.TS) })
	return slices.CompactFunc(all, func(a, b message) bool { return a.TS == b.TS }), err
}
