package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tooltest"
)

func Example() {
	main()
	// Output:
	// add {"value":9.5} repaired: false
	// power {"value":144} repaired: false
	// round {"value":3} repaired: true
}

// A method can be tested with no registry. Args applies the defaults and checks that a model's call would get.
func TestPowerSquaresByDefault(t *testing.T) {
	got, err := Calculator{}.Power(tooltest.Args[PowerArgs](t, `{"base":-3}`))
	require.NoError(t, err)
	assert.Equal(t, Answer{9}, got)
}

func TestTools(t *testing.T) {
	registry, err := newRegistry()
	require.NoError(t, err)
	tooltest.Snapshot(t, registry, "testdata/tools.json")
	assert.Empty(t, registry.Lint())

	assert.Equal(t, Answer{1}, tooltest.Call[Answer](t, registry, "power", `{"base":7,"exponent":0}`), "a zero is not replaced by the default")
	assert.Equal(t, Answer{3}, tooltest.Call[Answer](t, registry, "round", `{"value":2.5}`))
	assert.Equal(t, Answer{2}, tooltest.Call[Answer](t, registry, "round", `{"value":2.9,"direction":"down"}`))

	tooltest.Fail(t, registry, "add", `{"terms":[1]}`, tooltag.CodeValidationFailed)
	failure := tooltest.Fail(t, registry, "power", `{"base":-1,"exponent":0.5}`, tooltag.CodeExecutionFailed)
	assert.Contains(t, failure.Message, "not a finite real number")
}
