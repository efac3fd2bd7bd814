package openaitool

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/packages/param"

	"github.com/tooltag/tooltag/agent"
)

// A setting is one of an agent's sampling settings and its place in a request.
type setting struct {
	value *float64
	field *param.Opt[float64]
}

// sampling learns which settings a model does not support. That depends on the
// model and on its reasoning effort, so a list of names would soon be wrong.
type sampling struct {
	unsupported sync.Map // by parameter name
}

// try calls send with the settings in place, and again without any that the
// server says the model does not support.
func (s *sampling) try(req agent.Request, settings map[string]setting, send func() (agent.Response, error)) (agent.Response, error) {
	replaced := map[string]param.Opt[float64]{}
	for name, set := range settings {
		if _, skip := s.unsupported.Load(name); set.value != nil && !skip {
			replaced[name], *set.field = *set.field, param.NewOpt(*set.value)
		}
	}
	for {
		res, err := send()
		name := unsupportedParam(err)
		before, ours := replaced[name]
		if !ours {
			return res, err
		}
		*settings[name].field = before
		delete(replaced, name)
		if _, known := s.unsupported.LoadOrStore(name, true); !known {
			cmp.Or(req.Logger, slog.Default()).Warn("the model does not support a setting, so it is left out", "setting", name)
		}
	}
}

// unsupportedParam names the parameter that err refuses as unsupported, if
// any. A value that is out of range is the caller's mistake and does not count.
func unsupportedParam(err error) string {
	e, ok := errors.AsType[*openai.Error](err)
	if !ok || e.StatusCode != http.StatusBadRequest {
		return ""
	}
	// The Responses API may leave the code null.
	if strings.HasPrefix(e.Code, "unsupported_") || strings.HasPrefix(e.Message, "Unsupported ") {
		return e.Param
	}
	return ""
}
