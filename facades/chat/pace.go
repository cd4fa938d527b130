package chat

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// The messages that may go at once, before the pace holds.
const chatBurst, overallBurst = 3, 25

// room is what all the topics of one chat share.
type room struct {
	pace *rate.Limiter
	// posting is held from a call to the service until its result is on disk.
	posting sync.Mutex
	// closed is the end of a wait that the service named to a preview, which binds the answer too. posting guards it.
	closed time.Time
}

// pacer keeps a messenger within its rate limits.
type pacer struct {
	rules   Rules
	overall *rate.Limiter

	mu    sync.Mutex
	rooms map[string]*room
}

func newPacer(rules Rules) *pacer {
	return &pacer{rules: rules, overall: rate.NewLimiter(rate.Every(rules.Overall), overallBurst), rooms: map[string]*room{}}
}

func (p *pacer) room(chat string, group bool) *room {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rooms[chat] != nil {
		return p.rooms[chat]
	}
	if len(p.rooms) > 10_000 { // strangers could fill the memory
		maps.DeleteFunc(p.rooms, func(_ string, r *room) bool { return r.pace.Tokens() >= float64(r.pace.Burst()) })
	}
	every := map[bool]time.Duration{false: p.rules.Private, true: p.rules.Group}[group]
	p.rooms[chat] = &room{pace: rate.NewLimiter(rate.Every(every), cmp.Or(p.rules.Burst, chatBurst))}
	return p.rooms[chat]
}

// wait returns when a message may go to a room.
func (p *pacer) wait(ctx context.Context, r *room) error {
	if err := r.pace.Wait(ctx); err != nil {
		return err
	}
	return p.overall.Wait(ctx)
}

// spare reports whether a preview may go now without holding up any message that matters.
func (p *pacer) spare(r *room) bool {
	return r.pace.Tokens() >= chatBurst-1 && p.overall.Tokens() >= overallBurst/2 && r.pace.Allow() && p.overall.Allow()
}
