package chat

import (
	"context"
	"log/slog"
	"time"

	"hone/core/tasks"
)

const longestPause = 30 // seconds

// Reconnect runs connect again and again until ctx ends; connect calls up once messages flow. After a
// failure it waits from 1 to 30 seconds, or longer if the service says so, and logs each new cause once.
func Reconnect(ctx context.Context, log *slog.Logger, service string, second time.Duration, connect func(up func()) error) {
	var wait time.Duration
	cause := ""
	up := func() {
		if cause != "" {
			log.Info("messages are coming from " + service + " again")
		}
		wait, cause = 0, ""
	}
	for {
		err := connect(up)
		if err != nil && ctx.Err() == nil && err.Error() != cause {
			log.Warn("no messages are coming from "+service+"; trying again", "cause", err)
			cause = err.Error()
		}
		wait = min(max(2*wait, second), longestPause*second)
		if !Pause(ctx, max(wait, tasks.WaitOf(err))) {
			return
		}
	}
}

// Pause reports false if ctx ends first.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
