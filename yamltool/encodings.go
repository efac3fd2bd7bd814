package yamltool

import (
	"slices"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/placeholder"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

const mailEncoding = "mime_rfc2822_base64url"

// encoding is one entry of parameter_encoding: it makes a value out of several parameters.
type encoding struct {
	kind    string
	sources []*input
	target  *input
}

func (r *reader) encodings(n *yamldoc.Node) []encoding {
	var encodings []encoding
	for _, entry := range oneOrMore(n) {
		if !r.checkKeys(entry, "each parameter_encoding", encodingSection) {
			continue
		}
		e := encoding{kind: r.choice(r.need(entry, "encoding", "json_compact"), "encoding", "json_compact", "url_encoded", mailEncoding)}
		for _, source := range oneOrMore(r.need(entry, "source", "[to, subject, body]")) {
			e.sources = append(e.sources, r.resolve(r.text(source, "source"), source.Line))
		}
		if e.kind == mailEncoding {
			for _, name := range []string{"to", "subject", "body"} {
				if in := e.source(name); in != nil {
					in.required = true
				} else {
					r.fail(entry.Line, "%s needs a parameter named %s; add it to source", mailEncoding, name)
				}
			}
		}
		name := r.text(r.need(entry, "target", "raw"), "target")
		if name != "" && !placeholder.IsName(name) {
			r.fail(entry.Get("target").Line, "target takes a bare name, as in target: raw")
		}
		// Whatever a model gave for the target would be overwritten, so it is not asked.
		if in := r.byName[name]; in != nil && !slices.Contains(e.sources, in) {
			in.source, in.used = fromEncoding, true
		}
		e.target = &input{name: name, slot: len(r.all), source: fromEncoding,
			mediaType: map[string]string{"json_compact": jsonType, "url_encoded": formType}[e.kind]}
		r.all = append(r.all, e.target)
		r.encoded[name] = e.target
		encodings = append(encodings, e)
	}
	return encodings
}

func (e *encoding) source(name string) *input {
	if i := slices.IndexFunc(e.sources, func(in *input) bool { return in.name == name }); i >= 0 {
		return e.sources[i]
	}
	return nil
}

func (e *encoding) apply(v *values) error {
	fields := jsontree.NewObject()
	for _, in := range e.sources {
		if value := v.slots[in.slot]; value != nil {
			fields.Set(in.name, value)
		}
	}
	var text string
	var err error
	switch e.kind {
	case "json_compact":
		text = fields.String()
	case "url_encoded":
		text = formEncode(fields.Members)
	default:
		text, err = e.mail(fields)
	}
	v.slots[e.target.slot] = jsontree.NewString(text)
	return err
}
