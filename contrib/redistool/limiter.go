package redistool

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tooltag/tooltag"
)

// takeScript takes a token from every bucket in KEYS or from none, and returns the microseconds to wait. ARGV holds a
// rate and a burst for each. A missing bucket is a full one, so a key expires once it has filled.
var takeScript = redis.NewScript(`
local century = 3.15e15 -- in microseconds; keeps the slowest rates within an integer
local clock = redis.call('TIME')
local now = clock[1] * 1e6 + clock[2]
local wait, buckets = 0, {}
for i, key in ipairs(KEYS) do
	local rate, burst = ARGV[2*i-1] / 1e6, tonumber(ARGV[2*i])
	local saved = redis.call('HMGET', key, 'tokens', 'at')
	local tokens = burst
	if saved[1] then
		tokens = math.min(burst, saved[1] + math.max(0, now - saved[2]) * rate)
	end
	if tokens < 1 then
		wait = math.max(wait, (1 - tokens) / rate)
	end
	buckets[i] = {tokens = tokens - 1, fullIn = (burst - tokens + 1) / rate}
end
if wait > 0 then
	return math.ceil(math.min(wait, century))
end
for i, key in ipairs(KEYS) do
	redis.call('HSET', key, 'tokens', buckets[i].tokens, 'at', now)
	redis.call('PEXPIRE', key, math.ceil(math.min(buckets[i].fullIn, century) / 1000) + 1)
end
return 0
`)

// NewLimiter returns a limiter whose buckets live in Redis, under keys that start with prefix. Processes that use the
// same prefix and declare the same limits share them. Time is read from Redis, so their clocks need not agree.
func NewLimiter(client redis.UniversalClient, prefix string) tooltag.Limiter {
	// One call can draw on any set of buckets, so the hash tag keeps them all in one slot of a cluster.
	return &limiter{client: client, prefix: prefix + ":{limit}:"}
}

type limiter struct {
	client redis.UniversalClient
	prefix string
}

func (l *limiter) Take(ctx context.Context, buckets []tooltag.Bucket) (time.Duration, error) {
	if len(buckets) == 0 {
		return 0, nil
	}
	keys := make([]string, len(buckets))
	args := make([]any, 0, 2*len(buckets))
	for i, b := range buckets {
		if usable := b.PerSecond > 0 && b.Burst > 0; !usable {
			return 0, fmt.Errorf("redistool: a bucket needs a rate and a burst above zero, not %v and %d", b.PerSecond, b.Burst)
		}
		keys[i] = l.prefix + b.Key
		args = append(args, min(b.PerSecond, math.MaxInt64), b.Burst) // infinity times no time is not a number
	}
	cmd, err := run(ctx, l.client, takeScript, keys, args...)
	if err != nil {
		return 0, err
	}
	micros, err := cmd.Int64()
	return time.Duration(micros) * time.Microsecond, err
}
