// Package loop measures what an agent loop itself costs for each step, in tooltag, Eino and Fantasy.
//
// Each loop runs the same script with the same tool, declared in its own library's usual way. The model replies at
// once, without reading the history: with one call in every step but the last, and then with text.
//
//	GOWORK=off go test -run '^$' -bench . -count 6
package loop
