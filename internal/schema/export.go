package schema

import (
	"encoding/json"
	"slices"
	"strconv"
)

// Avro gives an Avro schema of fields as the lake has them: flat, named as their columns, and each
// optional, so that any version can read any other. Fields with no column are left out.
func Avro(key Key, version int, fields []Column) ([]byte, error) {
	type avroField struct {
		Name    string             `json:"name"`
		Type    [2]json.RawMessage `json:"type"`
		Default json.RawMessage    `json:"default"`
		Doc     string             `json:"doc"`
	}
	null, described := json.RawMessage(`"null"`), []avroField{}
	for _, c := range fields {
		if c.Name == "" {
			continue
		}
		spelled := strconv.Quote([...]string{String: "string", Int: "long", Double: "double", Bool: "boolean"}[c.Type.Scalar()])
		if c.Type.IsList() {
			spelled = `{"type":"array","items":` + spelled + `}`
		}
		described = append(described, avroField{c.Name, [2]json.RawMessage{null, []byte(spelled)}, []byte("null"), c.Path.Dotted()})
	}
	return json.MarshalIndent(struct {
		Type      string      `json:"type"`
		Name      string      `json:"name"`
		Namespace string      `json:"namespace"`
		Doc       string      `json:"doc"`
		Fields    []avroField `json:"fields"`
	}{"record", identifier("dataset_" + key.Name), "fresnel." + key.Table, title(key, version), described}, "", "  ")
}

func title(key Key, version int) string {
	return key.Name + " " + key.Table + ", version " + strconv.Itoa(version)
}

type jsonSchema struct {
	Dialect    string                 `json:"$schema,omitempty"`
	Title      string                 `json:"title,omitempty"`
	Type       []string               `json:"type,omitempty"`
	Items      *jsonSchema            `json:"items,omitempty"`
	Properties map[string]*jsonSchema `json:"properties,omitempty"`

	anything bool
}

// allow adds a type. Null is always one, as the registry takes no note of it.
func (s *jsonSchema) allow(name string) {
	if s.anything || slices.Contains(s.Type, name) {
		return
	}
	if s.Type == nil {
		s.Type = []string{"null"}
	}
	s.Type = append(s.Type, name)
}

// JSONSchema gives a JSON Schema of fields as senders have them: nested under attributes and resource.
func JSONSchema(key Key, version int, fields []Column) ([]byte, error) {
	root := &jsonSchema{Dialect: "https://json-schema.org/draft/2020-12/schema", Title: title(key, version), Type: []string{"object"}}
	for _, c := range fields {
		s := root
		for _, key := range c.Path.Keys() {
			if s.allow("object"); s.Properties == nil {
				s.Properties = map[string]*jsonSchema{}
			}
			if s.Properties[key] == nil {
				s.Properties[key] = new(jsonSchema)
			}
			s = s.Properties[key]
		}
		if c.Type == Other {
			s.anything, s.Type, s.Items = true, nil, nil
		}
		if c.Type.IsList() && !s.anything {
			if s.allow("array"); s.Items == nil {
				s.Items = new(jsonSchema)
			}
			s = s.Items
		}
		if !s.anything {
			s.allow([...]string{String: "string", Int: "integer", Double: "number", Bool: "boolean"}[c.Type.Scalar()])
		}
	}
	return json.MarshalIndent(root, "", "  ")
}
