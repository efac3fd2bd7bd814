package tooltest_test

import (
	"testing"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tooltest"
)

func TestMemoryLimiterKeepsTheContract(t *testing.T) {
	tooltest.CheckLimiter(t, func(*testing.T) tooltag.Limiter { return tooltag.NewMemoryLimiter() })
}

func TestMemoryStoreKeepsTheContract(t *testing.T) {
	tooltest.CheckStore(t, func(*testing.T) tooltag.Store { return tooltag.NewMemoryStore(1 << 20) })
}
