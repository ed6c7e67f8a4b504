package format

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/lake/chunk"
	"github.com/fresnel/fresnel/internal/schema"
	"github.com/fresnel/fresnel/internal/spell"
)

// Typed is a table's attr_* and res_* columns, ready for encoding. It never changes.
type Typed struct {
	attributes, resource *fieldNode
	nodes, columns       int
}

type fieldNode = schema.Node[fieldColumns]

type fieldColumns struct {
	id     int // from 1
	byType [schema.Other]*typedColumn
	// derived marks the attribute that holds fields from elsewhere, which share the attributes' columns.
	derived bool
}

type typedColumn struct {
	chunk.Column
	id int
}

var kinds = [...]chunk.Kind{schema.String: chunk.Text, schema.Int: chunk.Int, schema.Double: chunk.Double, schema.Bool: chunk.Bool}

func storedColumn(c schema.Column) chunk.Column {
	return chunk.Column{Name: c.Name, Kind: kinds[c.Type.Scalar()], List: c.Type.IsList(), Source: string(c.Path)}
}

// NewTyped gives nil for no columns.
func NewTyped(columns []schema.Column) *Typed {
	if len(columns) == 0 {
		return nil
	}
	t, root := &Typed{columns: len(columns)}, new(fieldNode)
	reach := func(keys ...string) *fieldNode {
		node := root
		for _, key := range keys {
			if node = node.Make(key); node.Value.id == 0 {
				t.nodes++
				node.Value.id = t.nodes
			}
		}
		return node
	}
	for i, c := range columns {
		reach(c.Path.Keys()...).Value.byType[c.Type] = &typedColumn{storedColumn(c), i}
	}
	reach(schema.InAttributes, event.SchemaValues).Value.derived = true
	t.attributes, t.resource = reach(schema.InAttributes), reach(schema.InResource)
	return t
}

// splitter moves a map's values into typed columns, and writes the rest as JSON.
type splitter struct {
	typed   *Typed
	visits  [2][]visit // by node, for the record's own fields and for derived ones
	serial  uint64     // of the map being split
	derived bool
	set     []int  // the columns that it has set
	names   []byte // those of them that are derived
}

// visit notices a key that repeats. OTLP forbids that, but the row must still come back as it was.
type visit struct {
	serial   uint64
	vanished bool // it held a map, all of which went to columns
}

func (s *splitter) use(t *Typed) {
	if s.typed = t; t != nil && len(s.visits[0]) <= t.nodes {
		s.visits = [2][]visit{make([]visit, t.nodes+1), make([]visit, t.nodes+1)}
	}
}

func (s *splitter) begin() { s.serial, s.set, s.names = s.serial+1, s.set[:0], s.names[:0] }

// member appends a pair to the object that dst ends in, less what has columns under parent.
func (r row) member(dst []byte, parent *fieldNode, key string, value pcommon.Value) []byte {
	s, node := &r.e.splitter, parent.Child(key)
	if node == nil {
		return spell.AppendJSON(spell.AppendJSONKey(dst, key), value)
	}
	v := &s.visits[0][node.Value.id]
	if s.derived {
		v = &s.visits[1][node.Value.id]
	}
	if v.serial == s.serial {
		if v.vanished { // a reader would put the first one's values into this one
			dst, v.vanished = append(spell.AppendJSONKey(dst, key), "{}"...), false
		}
		return spell.AppendJSON(spell.AppendJSONKey(dst, key), value)
	}
	*v = visit{serial: s.serial}
	t := schema.TypeOf(value)
	if t == schema.None && value.Type() == pcommon.ValueTypeMap && value.Map().Len() > 0 {
		dst, v.vanished = r.nested(dst, node, key, value.Map())
		return dst
	}
	if t < schema.Other && node.Value.byType[t] != nil && r.typed(node.Value.byType[t], t, value) {
		return dst
	}
	return spell.AppendJSON(spell.AppendJSONKey(dst, key), value)
}

func (r row) nested(dst []byte, node *fieldNode, key string, m pcommon.Map) (_ []byte, vanished bool) {
	if s := &r.e.splitter; node.Value.derived && !s.derived {
		node, s.derived = s.typed.attributes, true
		defer func() { s.derived = false }()
	}
	before := len(dst)
	dst = append(spell.AppendJSONKey(dst, key), '{')
	opened := len(dst)
	for key, value := range m.All() {
		dst = r.member(dst, node, key, value)
	}
	if len(dst) == opened {
		return dst[:before], true
	}
	return append(dst, '}'), false
}

// typed sets a column, unless this row already has.
func (r row) typed(c *typedColumn, t schema.Type, value pcommon.Value) bool {
	s, slots := &r.e.splitter, r.open.slots
	if slots[c.id] == 0 {
		slots[c.id] = r.Add(&c.Column)
	}
	column := slots[c.id]
	if r.IsSet(column) {
		return false
	}
	switch t {
	case schema.String:
		r.spell(column, value.Str())
	case schema.Int:
		r.Int(column, value.Int())
	case schema.Double:
		r.Double(column, value.Double())
	case schema.Bool:
		r.Bool(column, value.Bool())
	default:
		r.list(column, func(l chunk.List) chunk.List { return appendItems(l, value.Slice()) })
	}
	if s.set = append(s.set, column); s.derived {
		s.names = append(append(s.names, c.Name...), ' ')
	}
	return true
}

func appendItems(l chunk.List, items pcommon.Slice) chunk.List {
	for _, item := range items.All() {
		switch item.Type() {
		case pcommon.ValueTypeStr:
			l = l.Text(spell.Text(item.Str()))
		case pcommon.ValueTypeInt:
			l = l.Int(item.Int())
		case pcommon.ValueTypeDouble:
			l = l.Double(item.Double())
		default:
			l = l.Bool(item.Bool())
		}
	}
	return l
}
