package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
)

// The gateway takes no acknowledgement, and a new session gets nothing that came before it.
// So Hone stores how far it has read each channel, and reads on from there in the history.

const (
	lookBack = 7 * 24 * time.Hour
	// firstLookBack is for the very first start. It is the life of the pairing code, which may have been sent already.
	firstLookBack = time.Hour
	pageSize      = 100
	forEver       = 100 * 365 * 24 * time.Hour
)

// progress is how far Hone has read. Ids grow with time.
type progress struct {
	Floor uint64            `json:"floor"` // nothing older is read
	Read  map[string]uint64 `json:"read"`  // by channel
}

func number(id string) uint64 {
	n, _ := strconv.ParseUint(id, 10, 64) // a channel with no message has none
	return n
}

// idAgo is the first id that was given out so long ago.
func idAgo(d time.Duration) uint64 {
	const epoch = 1420070400000
	return uint64(max(time.Now().Add(-d).UnixMilli()-epoch, 0)) << 22
}

func (r *reader) save() error {
	r.Floor = max(r.Floor, idAgo(lookBack))
	maps.DeleteFunc(r.Read, func(_ string, id uint64) bool { return id <= r.Floor })
	return r.DB.Write(func(s data.Store) error { return s.Keep(Name, "progress", r.progress, time.Now(), forEver) })
}

// catchUpPrivately reads the chats with the owner, with guests, and with the app's creator, who may be about to pair. A bot cannot list its chats.
func (r *reader) catchUpPrivately(ctx context.Context, creator string) error {
	if r.Read == nil {
		stored := progress{Floor: idAgo(firstLookBack), Read: map[string]uint64{}}
		if _, err := r.DB.Kept(Name, "progress", &stored); err != nil {
			return err
		}
		stored.Floor = max(stored.Floor, idAgo(time.Since(r.DB.Rewound())))
		r.progress = stored
	}
	accounts, err := r.DB.Accounts()
	if err = errors.Join(err, r.save()); err != nil {
		return err
	}
	for _, a := range append(accounts, data.Account{Channel: Name, ID: creator, Role: data.Guest}) {
		if a.Channel != Name || a.Group || !a.Admitted() || a.ID == "" {
			continue
		}
		id, err := r.channelAt(ctx, core.Address{Chat: a.ID})
		if err == nil {
			err = r.catchUp(ctx, id, "")
		}
		if err != nil && !tasks.IsPermanent(err) {
			return err
		}
	}
	return nil
}

// catchUpIn reads those of a server's channels that have something new.
func (r *reader) catchUpIn(ctx context.Context, server string, channels []discordgo.Channel) error {
	for _, c := range channels {
		r.channels[c.ID] = placeOf(c)
		if c.Type == discordgo.ChannelTypeGuildForum { // its last message is a thread
			continue
		}
		if number(c.LastMessageID) > max(r.Read[c.ID], r.Floor) {
			delete(r.caught, c.ID) // a server comes again after an outage of its own
			if err := r.catchUp(ctx, c.ID, server); err != nil {
				return err
			}
		}
	}
	return r.save()
}

// catchUp takes what a channel has got since Hone last read it, once in a session.
func (r *reader) catchUp(ctx context.Context, channel, server string) error {
	for _, done := r.caught[channel]; !done; {
		var page []message
		after := max(r.Read[channel], r.Floor)
		err := r.call(ctx, http.MethodGet, fmt.Sprintf("/channels/%s/messages?limit=%d&after=%d", channel, pageSize, after), nil, &page)
		if err != nil && !tasks.IsPermanent(err) { // or else the bot may not see it
			return err
		}
		slices.SortFunc(page, func(a, b message) int { return cmp.Compare(number(a.ID), number(b.ID)) })
		for _, m := range page {
			m.Server = server // which the history leaves out
			if err := r.hear(ctx, m); err != nil {
				return err
			}
		}
		if done = len(page) < pageSize; done {
			r.caught[channel] = r.Read[channel]
		}
	}
	return nil
}

// hear takes a new message, and then notes that it is read. For one that is not for Hone, that is stored with the next that is.
func (r *reader) hear(ctx context.Context, m message) error {
	taken, err := r.message(ctx, m, false)
	if err != nil {
		return err
	}
	r.Read[m.Channel] = max(r.Read[m.Channel], number(m.ID))
	if !taken {
		return nil
	}
	return r.save()
}
