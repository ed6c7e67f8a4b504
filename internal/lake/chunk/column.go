// Package chunk holds rows as run-length columns, and turns them into Parquet and back.
//
// A chunk is built once, as records arrive. Its bytes are both the spool's entry and the writer's
// column buffer, so records are walked once and a file's schema can be bound after its last row.
// docs/spool.md gives the layout.
package chunk

import "github.com/parquet-go/parquet-go"

// Kind is the type of a column's values. The numbers are stored: never reuse one.
type Kind uint8

// The kinds.
const (
	Text      Kind = 1 // valid UTF-8
	Int       Kind = 2
	Double    Kind = 3
	Bool      Kind = 4
	Int32     Kind = 5
	Timestamp Kind = 6 // microseconds since 1970, UTC
	Struct    Kind = 7 // only as the element of a list
)

// Layout says what a column's values are like, where the values themselves do not show it.
type Layout uint8

// The layouts.
const (
	Repetitive Layout = iota // likely to repeat
	Ordered                  // each is close to the one before: times, sequence numbers, a shared prefix
	Varied                   // free text or documents, whose order means nothing
)

// Column describes one column.
type Column struct {
	Name   string
	Kind   Kind
	List   bool     // each row holds a list of Kind
	Fields []Column // of a Struct; all scalar
	Layout Layout
	// Required columns, of numbers only, hold zero where a row sets nothing; others hold null.
	Required bool
	// Source is set on columns added at run time. It says which field the column holds, in terms
	// that this package only carries.
	Source string
}

// leaves are the Parquet columns that store c.
func (c *Column) leaves() []Column {
	if c.Kind == Struct {
		return c.Fields
	}
	return []Column{*c}
}

// path is where Parquet keeps one of c's leaves.
func (c *Column) path(leaf *Column) []string {
	switch {
	case c.Kind == Struct:
		return []string{c.Name, "list", "element", leaf.Name}
	case c.List:
		return []string{c.Name, "list", "element"}
	default:
		return []string{c.Name}
	}
}

// Parquet's definition levels for the lists that node makes.
const (
	levelEmptyList = 1
	levelNullItem  = 2
	levelItem      = 3
)

func (c *Column) node() parquet.Node {
	switch {
	case c.Kind == Struct:
		return parquet.Optional(parquet.List(newGroup(c.Fields)))
	case c.List:
		return parquet.Optional(parquet.List(parquet.Optional(c.leafNode())))
	case c.Required:
		return c.leafNode()
	default:
		return parquet.Optional(c.leafNode())
	}
}

func (c *Column) leafNode() parquet.Node {
	switch c.Kind {
	case Text:
		return parquet.String()
	case Int:
		return parquet.Int(64)
	case Int32:
		return parquet.Int(32)
	case Timestamp:
		return parquet.Timestamp(parquet.Microsecond)
	case Double:
		return parquet.Leaf(parquet.DoubleType)
	default:
		return parquet.Leaf(parquet.BooleanType)
	}
}

// group keeps its fields in the order given. parquet.Group sorts them by name, which would
// shuffle the columns of SELECT *.
type group struct {
	parquet.Group
	fields []parquet.Field
}

func newGroup(columns []Column) group {
	g := group{Group: parquet.Group{}}
	for i := range columns {
		name, node := columns[i].Name, columns[i].node()
		g.Group[name] = node
		g.fields = append(g.fields, parquet.Group{name: node}.Fields()[0])
	}
	return g
}

func (g group) Fields() []parquet.Field { return g.fields }
