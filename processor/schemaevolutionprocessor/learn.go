package schemaevolutionprocessor

import (
	"strings"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/schema"
)

// What is past these is data rather than structure, and stays in JSON.
const (
	maxDepth   = 8
	longestKey = 128
	// maxMembers stops a nested map whose keys are ids from using up its dataset's fields.
	maxMembers = 64
)

type typesNode = schema.Node[schema.Types]

// wish is the fields that a batch would add to one dataset.
type wish struct {
	declared, learned []schema.Field
	tree              typesNode
}

// walkRoot looks for new fields in the attributes or the resource. In a frozen dataset it gives the first.
func (b *batch) walkRoot(root string, m pcommon.Map) (unknown violation) {
	node := b.dataset.known.Tree().Child(root)
	b.keys = append(b.keys[:0], root)
	for key, value := range m.All() {
		if key == event.SchemaValues && root == schema.InAttributes && value.Type() == pcommon.ValueTypeMap {
			unknown = unknown.or(b.walkMap(node, value.Map()))
		} else {
			unknown = unknown.or(b.walk(node, key, value))
		}
	}
	return unknown
}

func (b *batch) walkMap(node *typesNode, m pcommon.Map) (unknown violation) {
	for key, value := range m.All() {
		unknown = unknown.or(b.walk(node, key, value))
	}
	return unknown
}

func (b *batch) walk(parent *typesNode, key string, value pcommon.Value) (unknown violation) {
	if len(b.keys) == 1 && strings.HasPrefix(key, event.Prefix) {
		return unknown
	}
	node, t := parent.Child(key), schema.TypeOf(value)
	if node != nil && node.Value.Has(t) || t == schema.None && value.Type() != pcommon.ValueTypeMap {
		return unknown
	}
	b.keys = append(b.keys, key)
	switch {
	case len(key) > longestKey || len(b.keys) > 1+maxDepth || node == nil && !utf8.ValidString(key):
	case t == schema.None:
		unknown = b.walkMap(node, value.Map())
	case b.keys[0] == schema.InAttributes && b.dataset.contract.declares(b.keys[1:]):
		// It is of the wrong type or under an alias. Learning it would take the declared column's name.
	case b.dataset.contract.frozen && b.isSenders():
		unknown = b.notInSchema(t)
	default:
		b.wishFor(t, false)
	}
	b.keys = b.keys[:len(b.keys)-1]
	return unknown
}

// isSenders reports whether the path is the application's own. What describes where it runs is not
// its owner's to promise.
func (b *batch) isSenders() bool {
	return b.keys[0] == schema.InAttributes && b.keys[1] != field.KubernetesKey && !strings.HasPrefix(b.keys[1], "fluent.")
}

func (b *batch) notInSchema(t schema.Type) violation {
	if b.snapshot.ID == "" {
		return violation{} // the schema is not known yet
	}
	return violation{reason: strings.Join(b.keys[1:], ".") + ": found " + t.String() + ", which is not in the frozen schema"}
}

// hasRoom reports whether the field at b.keys may be learned, beside what is wished for already.
func (b *batch) hasRoom(w *wish) bool {
	fields, known, wished := b.dataset.known.Size(), b.dataset.known.Tree(), (*typesNode)(nil)
	if w != nil {
		fields, wished = fields+len(w.learned), &w.tree
	}
	for depth, key := range b.keys {
		if depth > 1 && known.Child(key) == nil && wished.Child(key) == nil && known.Children()+wished.Children() >= maxMembers {
			return false
		}
		known, wished = known.Child(key), wished.Child(key)
	}
	return fields < b.cfg.MaxFields && b.snapshot.HasRoom(b.dataset.known, b.limits())
}

// wishFor asks for the field at b.keys.
func (b *batch) wishFor(t schema.Type, declared bool) {
	w := b.wishes[b.dataset.name]
	if !b.learning || !declared && !b.hasRoom(w) || w == nil && len(b.wishes) >= b.cfg.MaxDatasets {
		return
	}
	if w == nil {
		if w = new(wish); b.wishes == nil {
			b.wishes = map[string]*wish{}
		}
		b.wishes[b.dataset.name] = w
	}
	node := w.tree.Make(b.keys...)
	if node.Value.Has(t) {
		return
	}
	node.Value.Add(t)
	if f := (schema.Field{Path: schema.NewPath(b.keys...), Type: t}); declared {
		w.declared = append(w.declared, f)
	} else {
		w.learned = append(w.learned, f)
	}
}
