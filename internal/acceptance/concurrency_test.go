package acceptance_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// StampTool writes to all that it binds, so the race detector sees anything that two calls share.
type StampTool struct {
	_      struct{}          `tool:"Stamps its defaults with a mark"`
	Mark   string            `json:"mark" param:"The mark"`
	List   []string          `json:"list" param:"A list" default:"[\"\"]"`
	Labels map[string]string `json:"labels" param:"A map" default:"{\"k\":\"\"}"`
	Box    *box              `json:"box" param:"An object" default:"{\"w\":1,\"h\":1}"`
	Calls  *atomic.Int64
}

func (s *StampTool) Execute() string {
	s.Calls.Add(1)
	s.List[0] += s.Mark
	s.Labels["k"] += s.Mark
	s.Box.W++
	return fmt.Sprint(s.List[0], " ", s.Labels["k"], " ", s.Box.W)
}

func TestCallingAndRegisteringAtOnce(t *testing.T) {
	const goroutines, rounds = 64, 10
	var calls atomic.Int64
	registry := register(t, &StampTool{Calls: &calls})
	require.NoError(t, registry.Register(echo[box]("swapped")))
	view := registry.Filter(func(*tooltag.Tool) bool { return true })

	var wg sync.WaitGroup
	for g := range goroutines {
		wg.Go(func() {
			for round := range rounds {
				mark := fmt.Sprintf("g%dr%d_", g, round)
				changed := registry.Changed()
				assert.NoError(t, registry.Register(&accounts{}, tooltag.Prefix(mark)))
				assert.NoError(t, registry.Register(&StampTool{Calls: &calls}, tooltag.Prefix(mark)))
				<-changed
				for _, name := range []string{"stamp", mark + "stamp"} {
					assert.Equal(t, mark+" "+mark+" 2", view.Invoke(t.Context(), name, map[string]string{"Mark": mark}).Text())
				}
				assert.Equal(t, mark, registry.Invoke(t.Context(), mark+"getUserByID", map[string]string{"id": mark}).Text())

				assert.NoError(t, registry.Replace([]string{"swapped", mark + "urlFetch"}, echo[box]("swapped")))
				assert.NoError(t, registry.Invoke(t.Context(), "swapped", box{}).Err(), "Replace is one step")
				assert.NotEmpty(t, view.Tools()[0].Definition().InputSchema)
			}
		})
	}
	wg.Wait()
	assert.Len(t, registry.Tools(), 2+2*goroutines*rounds)
	assert.EqualValues(t, 2*goroutines*rounds, calls.Load())
}

func TestOneOfManyRegistrationsOfANameWins(t *testing.T) {
	registry := tooltag.NewRegistry()
	var (
		wg  sync.WaitGroup
		won atomic.Int64
	)
	for g := range 64 {
		wg.Go(func() {
			if registry.Register(list(echo[box](fmt.Sprint("own", g)), echo[box]("contested"))) == nil {
				won.Add(1)
			}
		})
	}
	wg.Wait()
	assert.EqualValues(t, 1, won.Load())
	assert.Len(t, registry.Tools(), 2)
}
