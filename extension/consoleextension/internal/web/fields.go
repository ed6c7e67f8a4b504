package web

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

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

// Flatten gives the members of a JSON object, in order of name.
func Flatten(object json.RawMessage) []Field {
	fields := flatten(nil, "", object, 0)
	slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	return fields
}

func flatten(fields []Field, name string, value json.RawMessage, depth int) []Field {
	var members map[string]json.RawMessage
	var text string
	switch spelled := bytes.HasPrefix(value, []byte(`{"$`)); {
	case depth < deepest && len(name) <= longestPrefix && !spelled && json.Unmarshal(value, &members) == nil && len(members) > 0:
		for key, member := range members {
			delete(members, key) // or else each level would hold its copy of a large value
			if depth > 0 {
				key = name + "." + key
			}
			fields = flatten(fields, key, member, depth+1)
		}
		return fields
	case depth == 0:
		return fields
	case value[0] == '"' && json.Unmarshal(value, &text) == nil:
		return append(fields, Field{name, text})
	default:
		return append(fields, Field{name, string(value)})
	}
}
