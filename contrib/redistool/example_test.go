package redistool_test

import (
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/redistool"
)

// Every process that builds this registry shares one budget and one cache.
func Example() {
	client := redis.NewClient(&redis.Options{Addr: "localhost:6379"})
	defer client.Close()

	registry := tooltag.NewRegistry(
		tooltag.WithLimiter(redistool.NewLimiter(client, "crm")),
		tooltag.WithStore(redistool.NewStore(client, "crm")),
		tooltag.RateLimit(tooltag.Limit{PerSecond: 100}),
		tooltag.Cache(time.Minute, nil),
	)
	_ = registry // register tools as usual
}
