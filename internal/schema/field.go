// Package schema says what a field is: its path, its type and the name of its column.
package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// The first key of every path.
const (
	InAttributes = "attributes"
	InResource   = "resource"
)

// Path leads to a value through nested maps. It is a JSON array of keys, such as
// ["attributes","http","status"], because a key may itself hold dots.
type Path string

// NewPath gives the path of keys that are valid UTF-8.
func NewPath(keys ...string) Path {
	text, _ := json.Marshal(keys) // strings always can be
	return Path(text)
}

// Keys gives the keys, from InAttributes or InResource on. It gives nil if the path is malformed.
func (p Path) Keys() (keys []string) {
	if json.Unmarshal([]byte(p), &keys) != nil || len(keys) < 2 || keys[0] != InAttributes && keys[0] != InResource {
		return nil
	}
	return keys
}

// Dotted gives the path as people write it: attributes.http.status.
func (p Path) Dotted() string { return strings.Join(p.Keys(), ".") }

// MarshalJSON writes the array, not a string of it.
func (p Path) MarshalJSON() ([]byte, error) { return []byte(p), nil }

// UnmarshalJSON reads what MarshalJSON writes, however it is spaced.
func (p *Path) UnmarshalJSON(text []byte) error {
	keys := Path(text).Keys()
	if keys == nil {
		return fmt.Errorf("%s is not a field's path", text)
	}
	*p = NewPath(keys...)
	return nil
}

// Type is the type of a field. Only its name is stored.
type Type uint8

// The types. Each list follows its scalar at the same distance.
const (
	String Type = iota
	Int
	Double
	Bool
	StringList
	IntList
	DoubleList
	BoolList
	// Other is bytes, and arrays of anything but one scalar type. It never has a column.
	Other
	// None is what says nothing of a field's type: null, an empty array, or a map.
	None
)

var typeNames = [...]string{"string", "int", "double", "bool", "string_list", "int_list", "double_list", "bool_list", "other", "none"}

func (t Type) String() string { return typeNames[t] }

// MarshalText gives the name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a name.
func (t *Type) UnmarshalText(name []byte) error {
	i := slices.Index(typeNames[:None], string(name))
	if i < 0 {
		return fmt.Errorf("found the type %q, want one of %s", name, strings.Join(typeNames[:Other], ", "))
	}
	*t = Type(i)
	return nil
}

// IsList reports whether t is one of the four lists.
func (t Type) IsList() bool { return StringList <= t && t <= BoolList }

// Scalar gives the type of a list's items, and any other type itself.
func (t Type) Scalar() Type {
	if t.IsList() {
		return t - StringList
	}
	return t
}

// List gives the list of a scalar.
func (t Type) List() Type { return t + StringList }

// TypeOf gives a value's type.
func TypeOf(v pcommon.Value) Type {
	switch v.Type() {
	case pcommon.ValueTypeStr:
		return String
	case pcommon.ValueTypeInt:
		return Int
	case pcommon.ValueTypeDouble:
		return Double
	case pcommon.ValueTypeBool:
		return Bool
	case pcommon.ValueTypeBytes:
		return Other
	case pcommon.ValueTypeSlice:
		return typeOfArray(v.Slice())
	default:
		return None
	}
}

func typeOfArray(items pcommon.Slice) Type {
	if items.Len() == 0 {
		return None
	}
	first := items.At(0)
	for _, item := range items.All() {
		if item.Type() != first.Type() || item.Type() == pcommon.ValueTypeSlice {
			return Other
		}
	}
	if t := TypeOf(first); t <= Bool {
		return t.List()
	}
	return Other
}

// Types is a set of types.
type Types uint16

// Has reports whether t is in the set.
func (s Types) Has(t Type) bool { return s&(1<<t) != 0 }

// Add puts t in the set.
func (s *Types) Add(t Type) { *s |= 1 << t }

// Field is a path with one of its types.
type Field struct {
	Path Path `json:"path"`
	Type Type `json:"type"`
}

// Column is a field with the name of its column, which is "" if it has none.
type Column struct {
	Field
	Name string `json:"column,omitempty"`
}
