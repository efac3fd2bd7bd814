package acceptance_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// outcomes holds a Go tool and its Raw twin to what the handler should get for each call. "" means a refusal.
func outcomes[In any](t *testing.T, want map[string]string, opts ...tooltag.Option) {
	t.Helper()
	for kind, tool := range echoes[In]("t", opts...) {
		registry := register(t, tool)
		for arguments, got := range want {
			t.Run(kind+" "+arguments, func(t *testing.T) {
				res := registry.Invoke(t.Context(), "t", arguments)
				if got == "" {
					assert.False(t, res.Success, res.Text())
					assert.Zero(t, res.Metadata.Attempts)
					return
				}
				sameJSON(t, got, succeeded(t, res))
			})
		}
	}
}

type node struct {
	Value    int    `json:"value"`
	Children []node `json:"children,omitempty"`
}

func TestRepairAtAnyDepth(t *testing.T) {
	outcomes[struct {
		Boxes map[string][]box `json:"boxes,omitempty"`
		Tree  *node            `json:"tree,omitempty"`
		Free  any              `json:"free,omitempty"`
		Ratio float64          `json:"ratio,omitempty"`
		IDs   []int            `json:"ids,omitempty"`
	}](t, map[string]string{
		`{"boxes":{"A-b":[{"W":"1","h":2}],"a_B":{"w":3,"h":4}}}`:                  `{"boxes":{"A-b":[{"w":1,"h":2}],"a_B":[{"w":3,"h":4}]}}`,
		`{"boxes":"{\"k\":\"[{\\\"w\\\":1,\\\"h\\\":2}]\"}"}`:                      `{"boxes":{"k":[{"w":1,"h":2}]}}`,
		`{"tree":{"value":"1","Children":[{"value":2,"children":{"VALUE":"3"}}]}}`: `{"tree":{"value":1,"children":[{"value":2,"children":[{"value":3}]}]}}`,
		`{"ratio":"-1.5e2","free":{"N":"1","big":123456789012345678901.5}}`:        `{"ratio":-150,"free":{"N":"1","big":123456789012345678901.5}}`,
		`{"ids":7}`:                              `{"ids":[7]}`,
		`{"ids":"7"}`:                            `{"ids":[7]}`,
		`{"ids":"1,2"}`:                          ``,
		`{"ratio":"Infinity"}`:                   ``,
		`{"ratio":"1,5"}`:                        ``,
		`{"free":{"a":1,"a":2}}`:                 ``,
		`{"boxes":{"k":[],"k":[{"w":1,"h":2}]}}`: ``,
	})
}

func TestRepairNeedsOneReading(t *testing.T) {
	outcomes[struct {
		A    int    `json:"user_id,omitempty"`
		B    int    `json:"userId,omitempty"`
		Unit string `json:"unit,omitempty" enum:"mb,MB,kb"`
	}](t, map[string]string{
		`{"user_id":"1","userId":2}`: `{"user_id":1,"userId":2}`,
		`{"USERID":1}`:               ``,
		`{"unit":"KB"}`:              `{"unit":"kb"}`,
		`{"unit":"Mb"}`:              ``,
	})
}

func TestADeclaredKeyIsNoWrapper(t *testing.T) {
	outcomes[struct {
		Input map[string]string `json:"input,omitempty"`
		Query string            `json:"query"`
	}](t, map[string]string{`{"input":{"query":"x"}}`: ``, `{"args":{"query":"x"}}`: `{"query":"x"}`})
}

func TestBlanksNeverWidenAWrite(t *testing.T) {
	type filter struct {
		Owner *string `json:"owner,omitempty"`
		Age   *int    `json:"age,omitempty"`
	}
	t.Run("read-only", func(t *testing.T) {
		outcomes[filter](t, map[string]string{
			``: `{}`, ` `: `{}`, `null`: `{}`, `{"age":""}`: `{}`, `{"owner":"","age":"null"}`: `{"owner":""}`,
		}, readOnly())
	})
	t.Run("write", func(t *testing.T) {
		outcomes[filter](t, map[string]string{``: ``, `null`: ``, `{"age":""}`: ``, `{"arguments":null}`: ``, `{"arguments":""}`: ``, `{}`: `{}`}, idempotent())
	})
	t.Run("no parameters", func(t *testing.T) {
		outcomes[struct{}](t, map[string]string{``: `{}`, `null`: `{}`, `{"all":true}`: ``})
	})
}

func TestIgnoreKeys(t *testing.T) {
	outcomes[box](t, map[string]string{
		`{"w":1,"h":2,"reason":{"why":[1]}}`: `{"w":1,"h":2}`,
		`{"w":"1","h":2,"reason":"x"}`:       `{"w":1,"h":2}`,
		`{"reason":1,"args":{"w":1,"h":2}}`:  `{"w":1,"h":2}`,
		`{"w":3,"args":{"w":1,"h":2}}`:       ``,
		`{"w":1,"h":2,"other":1}`:            ``,
	}, tooltag.IgnoreKeys("reason", "w"))
}

func TestEachRepairIsListed(t *testing.T) {
	for kind, tool := range echoes[caseArgs]("t") {
		res := register(t, tool).Invoke(t.Context(), "t", "```\n"+`{"query":"x","max_rows":"3","order":"ASC","box":{"w":"1","h":1}}`+"\n```")
		succeeded(t, res)
		require.Len(t, res.Metadata.Repairs, 4, kind)
		for _, place := range []string{"max_rows", "order", "box"} {
			assert.Contains(t, encode(t, res.Metadata.Repairs), place, kind)
		}
	}
}

func TestTimeZone(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	require.NoError(t, err)
	type when struct {
		At time.Time `json:"at"`
	}
	registry := register(t, echo[when]("t"), tooltag.TimeZone(paris))
	for sent, want := range map[string]string{
		"2027-03-04T10:00:00":       "2027-03-04T09:00:00Z",
		"2027-07-04 10:00:00":       "2027-07-04T08:00:00Z",
		"2027-03-04":                "2027-03-03T23:00:00Z",
		"2027-03-04T10:00:00-05:00": "2027-03-04T15:00:00Z",
		"03/04/2027":                "",
		"2027-03-28T02:30:00":       "", // the clocks skip this time
		"2027-10-31T02:30:00":       "", // and pass this one twice
	} {
		got, err := tooltag.As[when](registry.Invoke(t.Context(), "t", map[string]string{"at": sent}))
		if want == "" {
			assert.Error(t, err, sent)
		} else if assert.NoError(t, err, sent) {
			assert.Equal(t, want, got.At.UTC().Format(time.RFC3339), sent)
		}
	}
}

func TestToolNames(t *testing.T) {
	registry := register(t, list(echo[struct{}]("listUsers"), echo[struct{}]("getUser"), echo[struct{}]("getuser")))
	for _, name := range []string{"ListUsers", "functions.listUsers", "functions.LISTUSERS"} {
		res := registry.Invoke(t.Context(), name, nil)
		succeeded(t, res)
		assert.Equal(t, "listUsers", res.Metadata.Tool)
		assert.NotEmpty(t, res.Metadata.Repairs)
	}
	assert.Equal(t, "getuser", registry.Invoke(t.Context(), "getuser", nil).Metadata.Tool)
	failed(t, registry.Invoke(t.Context(), "GETUSER", nil), tooltag.CodeToolNotFound)

	res := registry.Invoke(t.Context(), "listUser", nil)
	failed(t, res, tooltag.CodeToolNotFound)
	assert.Contains(t, res.Text(), "listUsers")

	strict := register(t, echo[struct{}]("listUsers"), tooltag.ExactArguments())
	failed(t, strict.Invoke(t.Context(), "ListUsers", nil), tooltag.CodeToolNotFound)
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	for kind, tool := range echoes[caseArgs]("t") {
		registry := register(t, tool)
		for arguments, want := range map[string]string{
			`{"query":"x","purje":"y"}`:    `purge`,
			`{"query":"x","order":"up"}`:   `asc.*desc`,
			`{"query":"x","max_rows":500}`: `100`,
			`{"query":"x","id":"many"}`:    `integer`,
			`{"query":"x`:                  `cut off`,
		} {
			assert.Regexp(t, want, registry.Invoke(t.Context(), "t", arguments).Text(), kind)
		}
	}
}
