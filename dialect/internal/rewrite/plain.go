package rewrite

// Plain changes no more of a schema than any provider needs outside strict mode.
func Plain(schema []byte) Result {
	d := parse(schema)
	d.flattenRoot()
	return d.result()
}

// Inline is Plain with no references.
func Inline(schema []byte) Result { return inlined(schema).result() }

func inlined(schema []byte) *document {
	d := parse(schema)
	d.inlineAll()
	d.flattenRoot()
	return d
}

// Ollama keeps the few keywords that Ollama decodes. It has no references, and no description at the root.
func Ollama(schema []byte) Result {
	d := inlined(schema)
	subset{keeps: func(keyword string, _ *node) bool { return keyword == "enum" }}.restrict(d.root)
	description := d.root.Delete("description").Str()
	r := d.result()
	r.Remark = description
	return r
}
