package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/tooltag/tooltag"
)

// An offer is a list of tools as a model is shown it. It never changes, because providers cache on the list and
// bind thinking blocks to it.
type offer struct {
	tools  *tooltag.Registry
	digest string // tells whether a conversation, from any process, was held under the same list
	err    error

	// These are set where the answer is typed.
	answerName string
	answerKey  string
	answerTool *tooltag.Registry // holds that tool alone
}

func newOffer(tools []*tooltag.Tool) *offer {
	o := &offer{tools: tooltag.NewRegistry()}
	if len(tools) > 0 {
		o.err = o.tools.Register(tools)
	}
	sum := sha256.New()
	for _, tool := range tools {
		_ = json.NewEncoder(sum).Encode(tool.Definition()) // a registered definition is valid JSON
	}
	o.digest = hex.EncodeToString(sum.Sum(nil))
	return o
}

// A toolset is an agent's tools between two changes of its registry.
type toolset struct {
	source *offer            // the registry's share, which all its agents have in common
	all    *offer            // with the agent's own methods
	live   *tooltag.Registry // where calls go
	timed  *tooltag.Registry // live, under Config.Timeout
	typed  sync.Map          // reflect.Type of an answer -> *offer
}

type sourceKey struct{}

// currentTools returns the agent's tools as they are now.
func (a *Agent) currentTools() (*toolset, error) {
	source := tooltag.Memo(a.source, sourceKey{}, newOffer)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.tools != nil && a.tools.source == source {
		return a.tools, nil
	}
	set := &toolset{source: source, all: source, live: a.source}
	if len(a.service) > 0 && source.err == nil {
		set.all = newOffer(slices.Concat(a.service, source.tools.Tools()))
		set.live = set.all.tools
	}
	if set.all.err != nil {
		return nil, fmt.Errorf("agent: combining the tools: %w", set.all.err)
	}
	if a.cfg.Timeout > 0 {
		var err error
		if set.timed, err = timed(set.live); err != nil {
			return nil, fmt.Errorf("agent: putting the tools under the time limit: %w", err)
		}
	}
	for _, w := range set.live.Lint() {
		a.logger().Warn(w.Message, "agent", a.cfg.Name, "tool", w.Tool, "code", w.Code)
	}
	a.tools = set
	return set, nil
}

// offer returns the tools to show for a kind of answer, which is nil for text.
func (s *toolset) offer(kind answerKind, opts []tooltag.Option) (*offer, error) {
	if kind == nil {
		return s.all, nil
	}
	if o, ok := s.typed.Load(kind.goType()); ok {
		return o.(*offer), nil
	}
	name := answerToolName
	for n := 2; s.has(name); n++ {
		name = answerToolName + strconv.Itoa(n)
	}
	alone := tooltag.NewRegistry()
	if err := alone.Register(kind.tool(name), opts...); err != nil {
		return nil, fmt.Errorf("agent: %v cannot be an answer: %w", kind.goType(), err)
	}
	o := newOffer(slices.Concat(s.all.tools.Tools(), alone.Tools()))
	if o.err != nil {
		return nil, fmt.Errorf("agent: adding the tool for the answer: %w", o.err)
	}
	o.answerName, o.answerTool = alone.Tools()[0].Name(), alone
	if kind.boxed() {
		o.answerKey = boxKey
	}
	shared, _ := s.typed.LoadOrStore(kind.goType(), o)
	return shared.(*offer), nil
}

func (s *toolset) has(name string) bool {
	_, ok := s.all.tools.Lookup(name)
	return ok
}
