// Package doctest holds the test that compiles the Go code in the README and under docs/.
package doctest
