package width_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/bench/workload"
)

type (
	labels struct {
		Labels map[string]string `json:"labels"`
		Counts map[string]int    `json:"counts"`
	}
	patch struct {
		Name   *string                  `json:"name"`
		Age    *int                     `json:"age"`
		Active *bool                    `json:"active"`
		Line   *workload.Line           `json:"line"`
		Phone  tooltag.Nullable[string] `json:"phone"`
	}
	meeting struct {
		From   time.Time     `json:"from"`
		Until  time.Time     `json:"until" validate:"gtfield=From"`
		Remind time.Duration `json:"remind"`
	}
	codes struct {
		Branch string `json:"branch" pattern:"^[a-z][a-z0-9/-]*$"`
		Commit string `json:"commit" pattern:"^[0-9a-f]{40}$"`
	}
	formats struct {
		ID   string `json:"id" validate:"uuid"`
		Link string `json:"link" validate:"url"`
	}
	search struct {
		Query  string   `json:"query"`
		Limit  int      `json:"limit" default:"10"`
		Order  string   `json:"order" default:"asc" enum:"asc,desc"`
		Fields []string `json:"fields" default:"[\"id\",\"name\"]"`
	}
	tree struct {
		Name     string `json:"name"`
		Children []tree `json:"children,omitempty"`
	}
	list[T any] struct {
		Items []T `json:"items"`
	}
	uniqueList struct {
		Items []int `json:"items" validate:"unique"`
	}
	document struct {
		Body any `json:"body"`
	}
)

// join writes n numbered copies of format with commas between them.
func join(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func BenchmarkInput(b *testing.B) {
	file := func(piece string) string {
		return `{"path":"a.txt","content":"` + strings.Repeat(piece, 64<<10/len(piece)) + `"}`
	}
	var indented bytes.Buffer
	require.NoError(b, json.Indent(&indented, []byte(workload.Order(200)), "", "  "))
	branches := `{"name":"leaf"}`
	for range 7 {
		branches = `{"name":"fork","children":[` + branches + "," + branches + `]}`
	}
	contact, write := accept[workload.ContactArgs]("t"), accept[workload.WriteArgs]("t")
	for _, c := range []struct {
		name      string
		tool      *tooltag.Tool
		arguments string
	}{
		{"keysInOrder", contact, workload.Arguments("typical")},
		{"keysOutOfOrder", contact, `{"tags":["maths","london"],"age":36,"last":"Lovelace","stage":"customer",` +
			`"first":"Ada","active":true,"company":"Analytical Engines","email":"ada@example.com"}`},
		{"nonASCIIFields", contact, strings.NewReplacer("Ada", "美咲", "Lovelace", "Łukasiewicz", "Analytical", "Αναλυτική").Replace(workload.Arguments("typical"))},
		{"plainText", write, file("The quick brown fox jumps over the lazy dog. ")},
		{"nonASCIIText", write, file("Grüße aus Köln, 東京からこんにちは, привет 🙂 ")},
		{"escapedUnicode", write, file(`Gr\u00fc\u00dfe \u6771\u4eac \ud83d\ude42 `)},
		{"indented", accept[workload.OrderArgs]("t"), indented.String()},
		{"maps", accept[labels]("t"), `{"labels":{` + join(100, `"key%[1]d":"value %[1]d"`) + `},"counts":{` + join(100, `"key%[1]d":%[1]d`) + `}}`},
		{"pointers", accept[patch]("t"), `{"name":"Ada","age":36,"active":false,"line":{"sku":"SKU-1","quantity":1,"price":2,"unit":"kg"},"phone":null}`},
		{"times", accept[meeting]("t"), `{"from":"2027-03-04T10:00:00+01:00","until":"2027-03-04T11:30:00.5Z","remind":"15m"}`},
		{"patterns", accept[codes]("t"), `{"branch":"feature/fast-path","commit":"` + strings.Repeat("0a1b", 10) + `"}`},
		{"formats", accept[formats]("t"), `{"id":"3f2b8c1e-5d4a-4e7b-9c6d-1a2b3c4d5e6f","link":"https://example.com/a?b=c"}`},
		{"defaults", accept[search]("t"), `{"query":"engines"}`},
		{"recursive", accept[tree]("t"), branches},
		{"floats", accept[list[float64]]("t"), `{"items":[` + join(1536, `-0.0%d4817263`) + `]}`},
		{"strings", accept[list[string]]("t"), `{"items":[` + join(1000, `"src/file%d.go"`) + `]}`},
		{"unique", accept[uniqueList]("t"), `{"items":[` + join(1000, `%d`) + `]}`},
		{"any", accept[document]("t"), `{"body":` + workload.Order(200) + `}`},
	} {
		goAndRaw(b, "shape="+c.name, c.tool, c.arguments, valid)
	}
}

func returning[Out any](out Out, err error) *tooltag.Tool {
	return tooltag.Func("t", "Returns a fixed result", func(context.Context, struct{}) (Out, error) { return out, err })
}

func BenchmarkOutput(b *testing.B) {
	var object map[string]any
	require.NoError(b, json.Unmarshal([]byte(workload.Order(200)), &object))
	now := time.Date(2027, 3, 4, 10, 0, 0, 0, time.UTC)
	line := workload.Line{SKU: "Grüße 東京 🙂", Quantity: 2, Price: 1.5, Unit: "kg"}
	for _, c := range []struct {
		name string
		tool *tooltag.Tool
		want outcome
	}{
		{"string", returning(strings.Repeat("A line of a file.\n", 3600), nil), valid},
		{"map", returning(object, nil), valid},
		{"rawJSON", returning(json.RawMessage(workload.Order(200)), nil), valid},
		{"times", returning(slices.Repeat([]meeting{{now, now.Add(time.Hour), time.Minute}}, 200), nil), valid},
		{"nonASCIIPointers", returning(slices.Repeat([]*workload.Line{&line}, 200), nil), valid},
		{"image", returning(tooltag.Content{MIMEType: "image/png", Data: make([]byte, 1<<20)}, nil), valid},
		{"cutToLimit", returning(slices.Repeat([]workload.Line{line}, 15_000), nil), valid},
		{"error", returning("", errors.New("no such contact")), tooltag.CodeExecutionFailed},
	} {
		b.Run("result="+c.name, func(b *testing.B) {
			registry, call := register(b, c.tool), newCall("t", `{}`)
			measure(b, c.want, func(ctx context.Context) tooltag.ToolResult { return registry.Dispatch(ctx, call) })
		})
	}
}
