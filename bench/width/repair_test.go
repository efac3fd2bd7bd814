package width_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/bench/workload"
)

// BenchmarkDamage puts repaired and refused calls beside the valid one that they came from.
func BenchmarkDamage(b *testing.B) {
	contact := workload.Arguments("typical")
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(contact) }
	for _, c := range []struct {
		name, arguments string
		want            outcome
	}{
		{"none", contact, valid},
		{"quotedNumber", edit(`36`, `"36"`), repaired},
		{"enumCase", edit(`customer`, `Customer`), repaired},
		{"keyCase", edit(`"first"`, `"First"`), repaired},
		{"listInString", edit(`["maths","london"]`, strconv.Quote(`["maths","london"]`)), repaired},
		{"trailingComma", edit(`]}`, `],}`), repaired},
		{"python", edit(`"`, `'`, `true`, `True`), repaired},
		{"fence", "```json\n" + contact + "\n```", repaired},
		{"doubleEncoding", strconv.Quote(contact), repaired},
		{"wrapper", `{"arguments":` + contact + `}`, repaired},
		{"outOfRange", edit(`36`, `360`), tooltag.CodeValidationFailed},
		{"misspeltKey", edit(`"company"`, `"compny"`), tooltag.CodeValidationFailed},
		{"allMissing", `{}`, tooltag.CodeValidationFailed},
		{"cutOff", contact[:len(contact)-5], tooltag.CodeTruncatedArguments},
		{"prose", "Here you are: " + contact, tooltag.CodeMalformedArguments},
	} {
		goAndRaw(b, "damage="+c.name, accept[workload.ContactArgs]("save"), c.arguments, c.want)
	}
}

// BenchmarkSize should show the same MB/s, and the same bytes allocated for each byte read, at every size.
func BenchmarkSize(b *testing.B) {
	tool := accept[workload.OrderArgs]("price")
	for _, size := range []struct {
		name  string
		lines int
	}{{"80KB", 1300}, {"800KB", 13_000}, {"8MB", 130_000}} {
		order := workload.Order(size.lines)
		lastLine := func(line string) string { return strings.TrimSuffix(order, "]}") + "," + line + "]}" }
		for _, c := range []struct {
			name, arguments string
			want            outcome
		}{
			{"valid", order, valid},
			{"repairedOnce", lastLine(`{"sku":"SKU-1","quantity":"1","price":1,"unit":"kg"}`), repaired},
			{"repairedThroughout", strings.ReplaceAll(order, `"sku"`, `"SKU"`), repaired},
			{"refusedOnce", lastLine(`{"sku":"SKU-1","quantity":0,"price":1,"unit":"kg"}`), tooltag.CodeValidationFailed},
			{"refusedThroughout", strings.ReplaceAll(order, `"price":`, `"price":-`), tooltag.CodeValidationFailed},
			{"cutOff", order[:len(order)-2], tooltag.CodeTruncatedArguments},
		} {
			goAndRaw(b, "call="+c.name+"/size="+size.name, tool, c.arguments, c.want)
		}
	}
}

func BenchmarkPastLimit(b *testing.B) {
	tool := accept[struct {
		Value any `json:"value"`
	}]("store")
	for _, c := range []struct{ name, value string }{
		{"size", `"` + strings.Repeat("x", 9<<20) + `"`},
		{"depth", strings.Repeat("[", 1<<20) + strings.Repeat("]", 1<<20)},
		{"digits", strings.Repeat("7", 1<<20)},
		{"exponent", "1e999999999"},
	} {
		goAndRaw(b, "limit="+c.name, tool, `{"value":`+c.value+`}`, tooltag.CodeArgumentsTooLarge)
	}
}
