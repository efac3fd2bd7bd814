// Package redistool keeps rate limits and cached results in Redis, so that many processes share one budget and one
// cache. Pass [NewLimiter] to [tooltag.WithLimiter] and [NewStore] to [tooltag.WithStore].
//
// No operation waits for Redis longer than a second, or half of the time that its context has left, whatever the
// client's own timeouts are. While Redis is down, a limited call is refused as retryable and a cached tool just runs.
package redistool

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// patience is the longest that one operation waits for Redis.
const patience = time.Second

// errSilent is not context.DeadlineExceeded, which would read as the end of the caller's own time.
var errSilent = errors.New("no answer from Redis in time")

// run runs a script, and returns when it does, when ctx ends or when patience runs out. The script gets a goroutine
// because go-redis, by default, does not let a context interrupt a read from a server that has gone silent.
func run(ctx context.Context, client redis.Scripter, script *redis.Script, keys []string, args ...any) (*redis.Cmd, error) {
	wait := patience
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2) // the tool needs some of the time
	}
	ctx, cancel := context.WithTimeoutCause(ctx, wait, errSilent)
	defer cancel()
	done := make(chan *redis.Cmd, 1)
	go func() { done <- script.Run(ctx, client, keys, args...) }()
	select {
	case cmd := <-done:
		if cmd.Err() == nil {
			return cmd, nil
		}
		if ctx.Err() == nil {
			return nil, fmt.Errorf("redistool: %w", cmd.Err())
		}
	case <-ctx.Done():
	}
	return nil, fmt.Errorf("redistool: %w", context.Cause(ctx))
}
