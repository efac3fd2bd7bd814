package acceptance_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tooltag/tooltag"
)

// If each level tried both alternatives to the end, these calls would take hours.
func TestATaggedUnionThatHoldsItself(t *testing.T) {
	node := func(op string) string {
		return `{"type":"object","properties":{"op":{"const":"` + op + `"},"args":{"type":"array","items":{"$ref":"#/$defs/F"}}},"required":["op","args"]}`
	}
	for _, union := range []string{"oneOf", "anyOf"} {
		registry := register(t, echoRaw("t", `{"properties":{"f":{"$ref":"#/$defs/F"}},"$defs":{"Or":`+node("or")+`,
			"F":{"`+union+`":[`+node("and")+`,{"$ref":"#/$defs/Or"},{"type":"string"}]}}}`))
		nested := func(op, leaf string) string {
			return `{"f":` + strings.Repeat(`{"op":"`+op+`","args":[`, 30) + leaf + strings.Repeat("]}", 30) + "}"
		}
		for _, op := range []string{"or", "OR"} {
			assert.Equal(t, nested("or", `"x"`), succeeded(t, registry.Invoke(t.Context(), "t", nested(op, `"x"`))))
		}
		refused := failed(t, registry.Invoke(t.Context(), "t", nested("or", "true")), tooltag.CodeValidationFailed)
		assert.Equal(t, "/f"+strings.Repeat("/args/0", 30), refused.Issues[0].Path)
		refused = failed(t, registry.Invoke(t.Context(), "t", nested("xor", `"x"`)), tooltag.CodeValidationFailed)
		assert.Contains(t, refused.Issues[0].Message, `/op expected "and", got "xor"; or /op expected "or"`)
	}
}
