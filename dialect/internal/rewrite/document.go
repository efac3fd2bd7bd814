package rewrite

import (
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
)

const (
	defsPrefix = "#/$defs/"

	// maxGrowth bounds, in bytes, what copying definitions may add to a schema. Without it, a few definitions
	// that each use the next one twice would grow exponentially.
	maxGrowth = 128 << 10
)

// A document is a draft 2020-12 schema whose every reference is defsPrefix and the name of one of its defs.
type document struct {
	root   *node
	defs   map[string]*node
	sizes  map[string]int // of defs, in bytes
	room   int            // bytes of defs that may still be copied
	losses []string
}

// A Result is a rewritten schema.
type Result struct {
	JSON   []byte
	Losses []string // what the model can no longer see in the schema's structure
	Remark string   // text for the tool's description, where the schema has no place for it
	Cost   Cost     // of a strict schema
}

// Cost is what a strict schema takes from a budget for the whole request.
type Cost struct {
	Optional, Unions int
}

// parse reads a schema. One that is not a JSON object, which no registered tool has, lists no arguments.
func parse(schema []byte) *document {
	d := &document{defs: map[string]*node{}, sizes: map[string]int{}, room: len(schema) + maxGrowth}
	root, err := jsontree.Parse(schema)
	if err != nil || !root.Is(jsontree.Object) {
		root = jsontree.NewObject()
	}
	d.resolve(root)
	return d
}

// refName returns the name of the definition that n refers to, or "".
func refName(n *node) string { return strings.TrimPrefix(n.Get("$ref").Str(), defsPrefix) }

// each visits the root and then each definition that is in use once those before it have been visited.
func (d *document) each(visit func(name string, schema *node)) {
	queue, seen := []string{""}, map[string]bool{"": true}
	for i := 0; i < len(queue); i++ {
		schema := d.root
		if i > 0 {
			schema = d.defs[queue[i]]
		}
		visit(queue[i], schema)
		if len(d.defs) == 0 {
			return
		}
		walk(schema, func(n *node) {
			if name := refName(n); !seen[name] {
				seen[name] = true
				queue = append(queue, name)
			}
		})
	}
}

// walk visits every schema in use.
func (d *document) walk(visit func(*node)) {
	d.each(func(_ string, schema *node) { walk(schema, visit) })
}

func (d *document) lose(what string) {
	if !slices.Contains(d.losses, what) {
		d.losses = append(d.losses, what)
	}
}

// result writes the document, with the definitions that are still in use.
func (d *document) result() Result {
	defs := jsontree.NewObject()
	d.each(func(name string, schema *node) {
		if name != "" {
			defs.Members = append(defs.Members, jsontree.Member{Key: name, Value: schema})
		}
	})
	if defs.Members != nil {
		d.root.Set("$defs", defs)
	}
	return Result{JSON: d.root.Append(nil), Losses: d.losses}
}
