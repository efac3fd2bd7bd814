package einotool

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/eino-contrib/jsonschema"
	orderedmap "github.com/wk8/go-ordered-map/v2"
)

// convertSchema reads a schema into Eino's type. That type's own decoding rounds large integers, drops the keywords
// that it lacks, fails on their older forms, and turns {} into true, which providers refuse.
func convertSchema(raw json.RawMessage) (*jsonschema.Schema, error) {
	s := &jsonschema.Schema{}
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil {
		return s, json.Unmarshal(raw, s) // true or false
	}
	s.Extras = map[string]any{} // being not nil keeps an empty schema an object
	plain := map[string]json.RawMessage{}
	var errs []error
	for key, value := range members {
		var err error
		switch {
		case string(value) == "null" || !fits(key, value):
			s.Extras[key] = value
		case key == "properties":
			s.Properties, err = convertProperties(value)
		case key == "items":
			s.Items, err = convertSchema(value)
		case key == "additionalProperties":
			s.AdditionalProperties, err = convertSchema(value)
		case key == "anyOf":
			s.AnyOf, err = convertList(value)
		case key == "oneOf":
			s.OneOf, err = convertList(value)
		case key == "allOf":
			s.AllOf, err = convertList(value)
		case key == "enum":
			err = decodeExact(value, &s.Enum)
		case key == "const":
			err = decodeExact(value, &s.Const)
		case key == "default":
			err = decodeExact(value, &s.Default)
		case key == "examples":
			err = decodeExact(value, &s.Examples)
		default:
			plain[key] = value
		}
		errs = append(errs, err)
	}
	rest, err := json.Marshal(plain)
	return s, errors.Join(append(errs, err, json.Unmarshal(rest, s))...)
}

// fits reports whether Eino's type has a field that holds a keyword's value. The rest are written as they are.
func fits(key string, value json.RawMessage) bool {
	switch key {
	case "properties", "additionalProperties", "anyOf", "oneOf", "allOf", "enum", "const", "default", "examples",
		"type", "title", "description", "format", "pattern", "required":
		return true
	case "items":
		return value[0] != '['
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return json.Unmarshal(value, new(json.Number)) == nil
	case "minLength", "maxLength", "minItems", "maxItems":
		return json.Unmarshal(value, new(uint64)) == nil
	}
	return false
}

func convertProperties(raw json.RawMessage) (*orderedmap.OrderedMap[string, *jsonschema.Schema], error) {
	members := orderedmap.New[string, json.RawMessage]()
	if err := json.Unmarshal(raw, members); err != nil {
		return nil, err
	}
	properties := orderedmap.New[string, *jsonschema.Schema]()
	for m := members.Oldest(); m != nil; m = m.Next() {
		s, err := convertSchema(m.Value)
		if err != nil {
			return nil, err
		}
		properties.Set(m.Key, s)
	}
	return properties, nil
}

func convertList(raw json.RawMessage) ([]*jsonschema.Schema, error) {
	var items []json.RawMessage
	if err := json.Unmarshal(raw, &items); err != nil {
		return nil, err
	}
	list := make([]*jsonschema.Schema, len(items))
	for i, item := range items {
		var err error
		if list[i], err = convertSchema(item); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func decodeExact(raw json.RawMessage, into any) error {
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber()
	return dec.Decode(into)
}
