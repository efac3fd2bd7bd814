package tooltag

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/tooltag/tooltag/internal/naming"
)

// Source is a changing set of tools from elsewhere, such as an MCP server's, under one set of options.
// Unlike Register, it leaves out a tool that cannot be used and keeps the others.
type Source struct {
	registry *Registry
	id       string
	opts     []Option

	mu      sync.Mutex
	started bool
	tools   []*Tool
}

// NewSource returns a source with no tools yet. Its id keeps its rate limits and its cache apart from those of
// other sources, and should be the same in every process.
func (r *Registry) NewSource(id string, opts ...Option) *Source {
	return &Source{registry: r, id: id, opts: opts}
}

// Prefix returns what the options prepend to each name.
func (s *Source) Prefix() string { return newRegistration(s.registry.state, s.opts).prefix() }

// Logger returns the logger that the options or the registry give, or nil.
func (s *Source) Logger() *slog.Logger {
	return cmp.Or(newScope(s.opts).logger, s.registry.scope.logger)
}

// Set replaces the source's tools in one step; Set(nil) removes them. A tool that cannot be used is logged, and Lint
// shows it. Only the first Set that has tools fails: on a bad option, or on a name that the registry already has.
func (s *Source) Set(tools []*Tool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	reg := newRegistration(s.registry.state, s.opts)
	reg.identify("source " + s.id)
	var usable, all []*Tool
	var skipped []Warning
	var faults []error
	for _, t := range tools {
		resolved, own := t.resolve(reg)
		if all = append(all, resolved); own == nil {
			usable = append(usable, resolved)
		} else {
			skipped = append(skipped, unusable(resolved, joinFaults(own)))
		}
		if len(t.faults) == 0 && naming.Valid(resolved.def.Name) { // then the options are at fault, not the tool
			faults = append(faults, own...)
		}
	}
	faults = append(faults, reg.optionFaults(all)...)
	reg.linkWrites(usable)
	first := !s.started && len(tools) > 0
	err := s.registry.change(func(current *catalog) (gone, added []*Tool, err error) {
		gone = slices.DeleteFunc(slices.Clone(s.tools), func(t *Tool) bool { return current.byName[t.def.Name] != t })
		added, clashes := current.admit(gone, usable)
		for _, t := range clashes {
			if skipped = append(skipped, unusable(t, t.clash())); current.byName[t.def.Name] != nil {
				faults = append(faults, t.clash())
			}
		}
		if first && faults != nil {
			return nil, nil, joinFaults(faults)
		}
		if s.tools, s.registry.skipped[s] = added, skipped; skipped == nil {
			delete(s.registry.skipped, s)
		}
		return gone, added, nil
	})
	if err == nil && len(tools) > 0 {
		s.started = true
		s.log(skipped)
	}
	return err
}

func unusable(t *Tool, err error) Warning {
	return Warning{Tool: t.def.Name, Code: "unusable-tool", Message: "left out: " + err.Error()}
}

func (s *Source) log(skipped []Warning) {
	logger := s.Logger()
	if logger == nil || !logger.Enabled(context.Background(), slog.LevelWarn) {
		return
	}
	for _, t := range s.tools {
		logger.Info("tool received", "source", s.id, "tool", t.def.Name, "parameters", len(t.input.doc().Root.Properties))
		logger.Debug("tool definition", "source", s.id, "tool", t.def.Name, "description", t.def.Description, "schema", string(t.def.InputSchema))
	}
	for _, w := range slices.Concat(skipped, lint(s.tools)) {
		logger.Warn(w.Message, "source", s.id, "tool", w.Tool, "code", w.Code)
	}
}
