package tooltag

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/service"
)

// registration is one act of adding tools. They share its rate limits and its cache.
type registration struct {
	home   *state
	scope  *scope
	used   map[string]bool        // the names in For options that met their tool
	groups map[*scope]*cacheGroup // by the scope that gave the store
}

func newRegistration(home *state, opts []Option) *registration {
	s := newScope(opts)
	s.home = home
	return &registration{home: home, scope: s, used: map[string]bool{}, groups: map[*scope]*cacheGroup{}}
}

// declared returns the tools in what Register was given, and says what the registration holds.
func (reg *registration) declared(v any) (tools []*Tool, faults []error) {
	switch v := v.(type) {
	case *Tool:
		tools, reg.scope.single = []*Tool{v}, true
	case []*Tool:
		tools = v
	default:
		found, faults := service.Find(v)
		for _, d := range found {
			tools = append(tools, fromService(d))
		}
		if len(found) > 0 {
			t := reflect.Indirect(reflect.ValueOf(v)).Type()
			reg.scope.single = len(found) == 1 && found[0].In == t
			reg.identify(t.PkgPath() + " " + t.String())
		}
		return tools, faults
	}
	if slices.ContainsFunc(tools, func(t *Tool) bool { return t == nil || t.declaration == nil }) {
		return nil, []error{errors.New("a *Tool is nil or empty; make it with Func or Raw")}
	}
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = cmp.Or(t.def.Name, t.base.Name)
	}
	slices.Sort(names)
	reg.identify(strings.Join(names, ","))
	return tools, nil
}

// identify gives the registration a name that every process running the same program agrees on.
func (reg *registration) identify(what string) {
	sum := sha256.Sum256([]byte(what + "\x00" + reg.prefix()))
	reg.scope.id = fmt.Sprintf("%x", sum[:8])
}

func (reg *registration) prefix() string {
	return *cmp.Or(reg.scope.prefix, reg.home.scope.prefix, new(""))
}

// optionFaults reports what is wrong with the options themselves, once the tools have been resolved.
func (reg *registration) optionFaults(tools []*Tool) []error {
	faults := slices.Concat(reg.home.scope.faults, reg.scope.faults)
	if reg.home.scope.perTool != nil {
		faults = append(faults, errors.New("For names one tool of a service; give it to Register, not to NewRegistry"))
	}
	if own := reg.home.scope; own.description != "" || own.examples != nil ||
		len(tools) > 1 && (reg.scope.description != "" || reg.scope.examples != nil) {
		faults = append(faults, errors.New("Describe and Examples fit one tool; wrap them in For"))
	}
	for _, option := range reg.scope.perTool {
		if !reg.used[option.name] {
			faults = append(faults, fmt.Errorf("For(%q) names no tool here%s", option.name, suggest(option.name, tools)))
		}
	}
	return faults
}

// joinFaults makes one error of faults, each named once.
func joinFaults(faults []error) error {
	seen := map[string]bool{}
	return errors.Join(slices.DeleteFunc(faults, func(fault error) bool {
		repeated := seen[fault.Error()]
		seen[fault.Error()] = true
		return repeated
	})...)
}
