package jsontree

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"io"
)

// Parse reads exactly one JSON value.
func Parse(data []byte) (*Value, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data))
	v, err := parse(dec)
	if err != nil {
		return nil, err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return v, nil
}

func parse(dec *jsontext.Decoder) (*Value, error) {
	tok, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch tok.Kind() {
	case 'n':
		return NewNull(), nil
	case 't', 'f':
		return NewBool(tok.Bool()), nil
	case '"':
		return NewString(tok.String()), nil
	case '0':
		return NewNumber(tok.String()), nil
	}
	v := NewArray()
	if tok.Kind() == '{' {
		v.Kind = Object
	}
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		item, err := parse(dec)
		if err != nil {
			return nil, err
		}
		if v.Kind == Array {
			v.Items = append(v.Items, item)
			continue
		}
		value, err := parse(dec)
		if err != nil {
			return nil, err
		}
		v.Members = append(v.Members, Member{item.Text, value})
	}
	_, err = dec.ReadToken()
	return v, err
}

// Any returns v as encoding/json decodes it with UseNumber.
func (v *Value) Any() any {
	switch v.Kind {
	case Bool:
		return v.IsTrue()
	case Number:
		return json.Number(v.Text)
	case String:
		return v.Text
	case Array:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.Any()
		}
		return items
	case Object:
		members := make(map[string]any, len(v.Members))
		for _, m := range v.Members {
			members[m.Key] = m.Value.Any()
		}
		return members
	}
	return nil
}
