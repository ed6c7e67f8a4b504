package schemaevolutionprocessor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/schema"
)

// contract is a Contract that is ready to use.
type contract struct {
	frozen, parseBody bool
	fields            []declared
}

type declared struct {
	names    []string // its own, and then its aliases
	want     schema.Type
	required bool
}

// violation is why a record breaks its contract. It never quotes a value.
type violation struct {
	field  string // if it is a declared one
	reason string
}

// or keeps the first violation.
func (v violation) or(later violation) violation {
	if v.reason != "" {
		return v
	}
	return later
}

func newContract(c Contract) (*contract, error) {
	ready := &contract{frozen: c.Mode == modeFrozen, parseBody: c.ParseJSONBody != nil && *c.ParseJSONBody}
	for _, name := range slices.Sorted(maps.Keys(c.Fields)) {
		f := c.Fields[name]
		want, err := f.parseType()
		if err != nil {
			return nil, err
		}
		ready.fields = append(ready.fields, declared{append([]string{name}, f.Aliases...), want, f.Required})
	}
	return ready, nil
}

func (c *contract) declares(keys []string) bool {
	return slices.ContainsFunc(c.fields, func(d declared) bool {
		return slices.ContainsFunc(d.names, func(name string) bool { return spells(keys, name) })
	})
}

// spells reports whether keys, joined by dots, are name.
func spells(keys []string, name string) bool {
	for _, key := range keys[:len(keys)-1] {
		if !leadsInto(key, name) {
			return false
		}
		name = name[len(key)+1:]
	}
	return name == keys[len(keys)-1]
}

func leadsInto(key, name string) bool {
	return len(key) < len(name) && name[len(key)] == '.' && name[:len(key)] == key
}

// find looks for a dotted name, and appends the keys that lead to it to b.keys. A null is absent.
func (b *batch) find(m pcommon.Map, name string) (pcommon.Value, bool) {
	for key, value := range m.All() {
		if key == name && value.Type() != pcommon.ValueTypeEmpty {
			b.keys = append(b.keys, key)
			return value, true
		}
		if value.Type() == pcommon.ValueTypeMap && leadsInto(key, name) {
			b.keys = append(b.keys, key)
			if found, ok := b.find(value.Map(), name[len(key)+1:]); ok {
				return found, true
			}
			b.keys = b.keys[:len(b.keys)-1]
		}
	}
	return pcommon.Value{}, false
}

// checkDeclared brings each declared field to its name and type, and gives the first that cannot be.
func (b *batch) checkDeclared(attributes pcommon.Map) (broken violation) {
	for i := range b.dataset.contract.fields {
		broken = broken.or(b.checkField(&b.dataset.contract.fields[i], attributes))
	}
	return broken
}

func (b *batch) checkField(d *declared, attributes pcommon.Map) violation {
	for alias, name := range d.names {
		b.keys = append(b.keys[:0], schema.InAttributes)
		value, found := b.find(attributes, name)
		if derived, ok := attributes.Get(event.SchemaValues); !found && ok && derived.Type() == pcommon.ValueTypeMap {
			value, found = b.find(derived.Map(), name)
		}
		if found {
			return b.conform(d, value, alias > 0, attributes)
		}
	}
	if d.required {
		return violation{d.names[0], d.names[0] + ": required, but absent"}
	}
	return violation{}
}

// conform takes the value at b.keys. The record keeps it as it is, and gains a derived one if need be.
func (b *batch) conform(d *declared, value pcommon.Value, renamed bool, attributes pcommon.Map) violation {
	if d.want.IsList() && value.Type() == pcommon.ValueTypeSlice && value.Slice().Len() == 0 {
		return violation{}
	}
	if b.goHome(d, renamed) || schema.TypeOf(value) != d.want {
		coerced := pcommon.NewValueEmpty()
		if !coerce(value, d.want, coerced) {
			return violation{d.names[0], fmt.Sprintf("%s: found %s, want %s", d.names[0], describe(value), d.want)}
		}
		m := submap(attributes, event.SchemaValues)
		for _, key := range b.keys[1 : len(b.keys)-1] {
			m = submap(m, key)
		}
		coerced.MoveTo(m.PutEmpty(b.keys[len(b.keys)-1]))
	}
	if !b.knows(b.dataset.known.Tree(), d.want) {
		b.wishFor(d.want, true)
	}
	return violation{}
}

func (b *batch) knows(node *typesNode, t schema.Type) bool {
	for _, key := range b.keys {
		node = node.Child(key)
	}
	return node != nil && node.Value.Has(t)
}

// goHome changes b.keys to the path that the dataset has for a declared field, so that it has one
// column however a sender nests it. It reports whether that is another path than the record's.
func (b *batch) goHome(d *declared, renamed bool) (moved bool) {
	trees := [2]*typesNode{b.dataset.known.Tree()}
	if w := b.wishes[b.dataset.name]; w != nil {
		trees[1] = &w.tree
	}
	if !renamed && (b.knows(trees[0], d.want) || b.knows(trees[1], d.want)) {
		return false
	}
	for _, tree := range trees {
		if keys := pathIn(tree.Child(schema.InAttributes), d.names[0], d.want); keys != nil {
			b.keys = append(b.keys[:1], keys...)
			return true
		}
	}
	if renamed {
		b.keys = append(b.keys[:1], d.names[0])
	}
	return renamed
}

// pathIn gives the keys by which a tree has a dotted name with a type, or nil.
func pathIn(node *typesNode, name string, t schema.Type) []string {
	if child := node.Child(name); child != nil && child.Value.Has(t) {
		return []string{name}
	}
	for i := 0; node != nil && i < len(name); i++ {
		if name[i] == '.' {
			if rest := pathIn(node.Child(name[:i]), name[i+1:], t); rest != nil {
				return append([]string{name[:i]}, rest...)
			}
		}
	}
	return nil
}

func submap(m pcommon.Map, key string) pcommon.Map {
	value, _ := m.GetOrPutEmpty(key)
	if value.Type() != pcommon.ValueTypeMap {
		return value.SetEmptyMap()
	}
	return value.Map()
}

func describe(value pcommon.Value) string {
	switch t := schema.TypeOf(value); {
	case t < schema.Other:
		return t.String()
	case value.Type() == pcommon.ValueTypeSlice:
		return "array"
	default:
		return strings.ToLower(value.Type().String())
	}
}
