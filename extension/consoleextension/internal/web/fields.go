package web

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/tabular"
)

// Field is an attribute, under the name that attr() or res() finds it by.
type Field struct{ Name, Value string }

// Fields gives a row's attributes or resource, as root says, in order of name. The statement must have
// selected that column and the typed ones under their own names, as * does.
func Fields(columns []tabular.Column, row []tabular.Cell, root string) (fields []Field) {
	for i, column := range columns {
		switch {
		case row[i].Null:
		case column.Root == root:
			fields = append(fields, Field{column.Field, row[i].Text})
		case column.Name == root:
			fields = append(fields, Flatten([]byte(row[i].Text))...)
		}
	}
	for i := range fields {
		fields[i].Name = strings.TrimPrefix(fields[i].Name, event.SchemaValues+".")
	}
	slices.SortStableFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(fields)
}

// deepest is how many levels of maps become dotted names. Below that a map stays JSON.
const deepest = 6

// longestPrefix is the longest name of a map that is flattened, in bytes: each member gets a copy of it.
const longestPrefix = 256

// MostFields is how many Flatten gives. It does not read the rest, as a record may have a million.
const MostFields = 10_000

// Flatten gives the members of a JSON object, in order of name.
func Flatten(object json.RawMessage) (fields []Field) {
	if json.Valid(object) {
		fields = flatten(nil, "", bytes.TrimSpace(object), 0)
	}
	slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	return fields
}

// flatten takes valid JSON, so reading it cannot fail.
func flatten(fields []Field, name string, value []byte, depth int) []Field {
	if value[0] == '{' && depth < deepest && len(name) <= longestPrefix && !bytes.HasPrefix(value, []byte(`{"$`)) {
		// It reads a Buffer in place.
		members, before := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), len(fields)
		for _, _ = members.ReadToken(); members.PeekKind() == '"' && len(fields) < MostFields; {
			token, _ := members.ReadToken()
			key := token.String()
			if depth > 0 {
				key = name + "." + key
			}
			member, _ := members.ReadValue()
			fields = flatten(fields, key, member, depth+1)
		}
		if len(fields) > before {
			return fields
		}
	}
	var text string
	switch {
	case depth == 0:
		return fields
	case value[0] == '"' && json.Unmarshal(value, &text) == nil:
		return append(fields, Field{name, text})
	default:
		return append(fields, Field{name, string(value)})
	}
}
