package redistool

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tooltag/tooltag"
)

// An entry counts only while its group still has the generation that it was stored under. Generations are random
// rather than counted, so a group's key that expires or is evicted can only lose entries, never bring one back.
// In each script KEYS[1] is the group and KEYS[2] the entry.
var (
	// ARGV: a generation for a group that has none. Returns the generation, then the value if there is one.
	getScript = redis.NewScript(`
local generation = redis.call('GET', KEYS[1])
if not generation then
	redis.call('SET', KEYS[1], ARGV[1], 'EX', 3600)
	return {ARGV[1]}
end
if redis.call('HGET', KEYS[2], 'generation') ~= generation then
	return {generation}
end
return {generation, redis.call('HGET', KEYS[2], 'value')}
`)
	// ARGV: the generation, the value and its life in milliseconds.
	setScript = redis.NewScript(`
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
	return 0
end
redis.call('HSET', KEYS[2], 'generation', ARGV[1], 'value', ARGV[2])
redis.call('PEXPIRE', KEYS[2], ARGV[3])
if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[3]) then
	redis.call('PEXPIRE', KEYS[1], ARGV[3])
end
return 1
`)
	invalidateScript = redis.NewScript(`return redis.call('DEL', KEYS[1])`)
)

// settleInterval is the pause between attempts at an invalidation that failed.
const settleInterval = 100 * time.Millisecond

// NewStore returns a cache whose entries live in Redis, under keys that start with prefix. Processes that use the same
// prefix and register the same tools share the entries, and a write in one drops them for all.
//
// An invalidation that cannot reach Redis is repeated in the background until it does or the client is closed. Until
// then this store reads nothing from that group.
func NewStore(client redis.UniversalClient, prefix string) tooltag.Store {
	return &store{client: client, prefix: prefix, owed: map[string]uint64{}}
}

type store struct {
	client redis.UniversalClient
	prefix string

	mu   sync.Mutex
	owed map[string]uint64 // for each group, the failed invalidations that have not been made good
}

// groupKey holds a group's generation. Its hash tag keeps the group's entries in the same slot of a cluster.
func (s *store) groupKey(group string) string {
	sum := sha256.Sum256([]byte(group))
	return fmt.Sprintf("%s:cache:{%x}", s.prefix, sum[:16])
}

// keys hashes an entry's key, which is of any length and may hold a call's arguments.
func (s *store) keys(group, key string) []string {
	groupKey := s.groupKey(group)
	return []string{groupKey, fmt.Sprintf("%s:%x", groupKey, sha256.Sum256([]byte(key)))}
}

func (s *store) Get(ctx context.Context, group, key string) ([]byte, uint64, error) {
	if s.debt(group) > 0 {
		return nil, 0, errors.New("redistool: an invalidation has yet to reach Redis")
	}
	cmd, err := run(ctx, s.client, getScript, s.keys(group, key), rand.Uint64())
	if err != nil {
		return nil, 0, err
	}
	reply, err := cmd.StringSlice()
	if err != nil {
		return nil, 0, err
	}
	generation, err := strconv.ParseUint(reply[0], 10, 64)
	if err != nil || len(reply) == 1 {
		return nil, generation, err
	}
	return []byte(reply[1]), generation, nil
}

func (s *store) Set(ctx context.Context, group, key string, generation uint64, value []byte, ttl time.Duration) error {
	// The value is copied because the command may outlive this call.
	_, err := run(ctx, s.client, setScript, s.keys(group, key), generation, string(value), ttl.Milliseconds())
	return err
}

func (s *store) Invalidate(ctx context.Context, group string) error {
	err := s.drop(ctx, group)
	if err != nil { // even if ctx has ended, the write has happened
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.owed[group]++; s.owed[group] == 1 {
			go s.settle(group)
		}
	}
	return err
}

func (s *store) drop(ctx context.Context, group string) error {
	_, err := run(ctx, s.client, invalidateScript, []string{s.groupKey(group)})
	return err
}

func (s *store) debt(group string) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.owed[group]
}

// settle repeats a group's invalidation until one that began after the last failure succeeds.
func (s *store) settle(group string) {
	for {
		debt := s.debt(group)
		err := s.drop(context.Background(), group)
		if errors.Is(err, redis.ErrClosed) || err == nil && s.forgive(group, debt) {
			return
		}
		time.Sleep(settleInterval)
	}
}

// forgive clears a group's debt unless it has grown.
func (s *store) forgive(group string, debt uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owed[group] != debt {
		return false
	}
	delete(s.owed, group)
	return true
}
