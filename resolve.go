package tooltag

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/tooltag/tooltag/internal/naming"
	"github.com/tooltag/tooltag/internal/repair"
)

const (
	defaultMaxArguments = 8 << 20
	defaultMaxOutput    = 100 << 10
)

// resolve returns the tool as a registration makes it, with every option worked out so that a call looks none up.
func (t *Tool) resolve(reg *registration) (*Tool, []error) {
	t.compile(reg.home.compiler)
	r := resolver{Tool: &Tool{declaration: t.declaration, def: t.base}, faults: slices.Clone(t.faults)}
	r.place(t, reg)
	r.settle()
	if r.input.Shape != nil {
		r.faults = append(r.faults, r.input.check(&r.binding)...)
	}
	r.policies(t, reg)
	if r.faults == nil {
		r.examples()
	}
	return r.Tool, r.faults
}

type resolver struct {
	*Tool
	faults []error
}

func (r *resolver) fault(format string, args ...any) {
	r.faults = append(r.faults, faultf(r.where, format, args...))
}

// narrowest returns the first scope that sets something, or an empty one.
func narrowest(scopes []*scope, sets func(*scope) bool) *scope {
	if i := slices.IndexFunc(scopes, sets); i >= 0 {
		return scopes[i]
	}
	return &scope{}
}

// place names the tool, and lines up its scopes.
func (r *resolver) place(from *Tool, reg *registration) {
	own, wider := from.scopes, []*scope{reg.scope, reg.home.scope}
	namers := slices.Concat(own, wider)
	if from.alone == nil { // it has a name from another registration
		own = slices.DeleteFunc(slices.Clone(own), func(s *scope) bool { return s == reg.home.scope })
		namers = wider[:2-len(from.scopes)+len(own)]
	}
	var opts []Option
	for _, option := range reg.scope.perTool {
		if bare, full := r.names(from, namers); option.name == bare || option.name == full || r.goName != "" && option.name == naming.Camel(r.goName) {
			opts, reg.used[option.name] = append(opts, option.opts...), true
		}
	}
	particular := newScope(opts)
	_, r.def.Name = r.names(from, slices.Concat([]*scope{particular}, namers))
	if !naming.Valid(r.def.Name) {
		r.fault("%q is not a name that every provider accepts; use at most 64 letters, digits, _ and -, starting with a letter or _", r.def.Name)
	}
	particular.id, particular.home, particular.single = "for:"+r.def.Name, reg.home, true
	if from.alone != nil {
		declared := *own[0]
		declared.id, declared.home, declared.timeout = "tool:"+r.def.Name, reg.home, cmp.Or(declared.timeout, r.limit)
		own = []*scope{&declared}
	}
	for _, s := range []*scope{particular, own[0]} {
		for _, fault := range s.faults {
			r.fault("%w", fault)
		}
		if s.perTool != nil {
			r.fault("For picks one tool of a service; give it to Register, and give this tool its options directly")
		}
	}
	r.scopes = slices.Concat([]*scope{particular}, own, wider)
}

// names returns the tool's name without and with its prefix.
func (r *resolver) names(from *Tool, scopes []*scope) (bare, full string) {
	bare = cmp.Or(from.def.Name, r.base.Name)
	if bare == "" && r.goName != "" {
		switch *cmp.Or(narrowest(scopes, func(s *scope) bool { return s.naming != nil }).naming, new(CamelCase)) {
		case SnakeCase:
			bare = naming.Join(r.goName, "_")
		case KebabCase:
			bare = naming.Join(r.goName, "-")
		default:
			bare = naming.Camel(r.goName)
		}
	}
	if prefix := narrowest(scopes, func(s *scope) bool { return s.prefix != nil }).prefix; prefix != nil && bare != "" {
		return bare, *prefix + bare
	}
	return bare, bare
}

// settle works out the plain settings, from the widest scope to the narrowest.
func (r *resolver) settle() {
	r.maxArguments, r.maxOutput, r.repair = defaultMaxArguments, defaultMaxOutput, repair.Options{Tool: r.def.Name}
	for _, s := range slices.Backward(r.scopes) {
		r.def.Description, r.def.Hints = cmp.Or(s.description, r.def.Description), r.def.Hints.plus(s.hints)
		r.maxArguments, r.maxOutput = cmp.Or(s.maxArgs, r.maxArguments), cmp.Or(s.maxOutput, r.maxOutput)
		r.timeout, r.logger, r.repair.Zone = cmp.Or(s.timeout, r.timeout), cmp.Or(s.logger, r.logger), cmp.Or(s.zone, r.repair.Zone)
		r.repair.Exact = r.repair.Exact || s.exact
		if s.ignore != nil {
			r.repair.Ignore = s.ignore
		}
		if s.approver != nil {
			r.approver = s.approver
		}
		if s.rules != nil && r.binding.Rules == nil {
			r.binding.Rules = map[string]func(any) error{}
		}
		maps.Copy(r.binding.Rules, s.rules)
	}
	r.binding.Exact, r.repair.ReadOnly = r.repair.Exact, r.def.Hints.ReadOnly
	if r.def.Hints.ReadOnly && r.def.Hints.Destructive {
		r.fault("a tool cannot be both readonly and destructive; remove one hint")
	}
}

// policies works out the steps of the call path, each of which must fit the tool.
func (r *resolver) policies(from *Tool, reg *registration) {
	for _, s := range r.scopes {
		for _, c := range s.conditions {
			if r.conditions = append(r.conditions, c); !c.fits(r.declaration) {
				r.fault("NeedsApproval takes %s, which is not this tool's argument type; wrap it in For, or take a map[string]any", c.takes)
			}
		}
	}
	r.modelOutput()
	if s := narrowest(r.scopes, func(s *scope) bool { return s.retry != nil }); r.def.Hints.repeatable() {
		r.retry = s.retry
	} else if s.single {
		r.fault("Retry could repeat a write; add the readonly or idempotent hint if it is true, or remove Retry")
	}
	r.cache, r.invalidates = from.cache, slices.Clone(from.invalidates)
	if r.cache != nil && !slices.Equal(r.view.functions(), from.view.functions()) {
		r.cache = r.cache.apart()
	}
	if s := narrowest(r.scopes, func(s *scope) bool { return s.cache != nil }); s.cache != nil {
		if group := reg.cacheGroup(r.scopes); r.def.Hints.ReadOnly && (r.cache == nil || r.cache.cacheOptions != s.cache) {
			r.cache = newToolCache(r.Tool, s.cache, group)
		} else if s.single && !r.def.Hints.ReadOnly {
			r.fault("Cache would swallow a repeated write; add the readonly hint if it is true, or remove Cache")
		}
	}
	r.gates = newGates(r.scopes)
	var err error
	if r.middleware, err = chain(r.scopes, r.handle); err != nil {
		r.fault("%w", err)
	}
}

// chain wraps inner in the scopes' middleware, or returns nil if they have none.
func chain(scopes []*scope, inner Handler) (outer Handler, err error) {
	err = guard(func() error {
		for _, s := range scopes {
			for _, middleware := range slices.Backward(s.middleware) {
				if inner = middleware(inner); inner == nil {
					return errors.New("a middleware returned no Handler")
				}
				outer = inner
			}
		}
		return nil
	})
	return outer, err
}

// examples publishes the examples that the tool would accept as they are.
func (r *resolver) examples() {
	fits := func(example json.RawMessage) error {
		return guard(func() error { return r.accepts(example) })
	}
	given := narrowest(r.scopes, func(s *scope) bool { return s.examples != nil }).examples
	if given == nil {
		r.def.Examples = slices.DeleteFunc(slices.Clone(r.def.Examples), func(e json.RawMessage) bool { return fits(e) != nil })
		return
	}
	r.def.Examples = nil
	for i, example := range given {
		text, err := argumentText(example)
		if err == nil {
			err = fits(text)
		}
		if err != nil {
			r.fault("example %d breaks the tool's own rules (%w); correct it", i+1, err)
		}
		r.def.Examples = append(r.def.Examples, slices.Clone(text))
	}
}
