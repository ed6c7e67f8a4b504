package kafkareceiver

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/twmb/avro"
)

// What a message may cost to decode: so much for any, and so much more for each of its bytes.
const (
	baseValues, valuesPerByte = 1000, 8
	baseCopies, copiesPerByte = 1 << 20, 64
)

// deepestDatum is as for JSON.
const deepestDatum = 100

var errCutShort = errors.New("it ends too soon")

// A shape is as much of a writer's schema as it takes to walk a message. The Avro library allocates
// for the counts that a message declares, at every level, and copies an array anew for each of its
// blocks. So a message is walked first, which allocates nothing.
type shape struct {
	kind  string
	size  int64    // of a fixed
	parts []*shape // fields, branches, or the type of the items
}

// shapeOf reads the canonical form, in which every name is a full one and is defined before its use.
func shapeOf(schema *avro.Schema) (*shape, error) {
	var root any
	if err := json.Unmarshal(schema.Canonical(), &root); err != nil {
		return nil, err
	}
	return namedShapes{}.read(root), nil
}

type namedShapes map[string]*shape

func (named namedShapes) read(node any) *shape {
	s := &shape{kind: "union"}
	parts, _ := node.([]any)
	switch node := node.(type) {
	case string:
		if defined := named[node]; defined != nil {
			return defined
		}
		s.kind = node
	case map[string]any:
		s.kind, _ = node["type"].(string)
		if name, ok := node["name"].(string); ok {
			named[name] = s
		}
		size, _ := node["size"].(float64)
		s.size = int64(size)
		fields, _ := node["fields"].([]any)
		for _, field := range fields {
			parts = append(parts, field.(map[string]any)["type"])
		}
		switch s.kind {
		case "array":
			parts = []any{node["items"]}
		case "map":
			parts = []any{node["values"]}
		}
	}
	for _, part := range parts {
		s.parts = append(s.parts, named.read(part))
	}
	return s
}

func mostValuesIn(message []byte) int64 {
	return min(mostValues, baseValues+valuesPerByte*int64(len(message)))
}

// check counts a message's values. It refuses one that is not whole, or would cost out of all proportion to its size.
func (s *shape) check(message []byte) (values int64, err error) {
	w := walk{rest: message, values: mostValuesIn(message), copies: baseCopies + copiesPerByte*int64(len(message))}
	if w.value(s, 0); len(w.rest) > 0 {
		return 0, fmt.Errorf("%d bytes follow its end", len(w.rest))
	}
	return mostValuesIn(message) - w.values, w.err
}

// A walk reads zeros after its first error.
type walk struct {
	rest           []byte
	values, copies int64 // still allowed
	err            error
}

func (w *walk) fail(err error) {
	if w.err == nil {
		w.rest, w.err = nil, err
	}
}

func (w *walk) long() int64 {
	n, size := binary.Varint(w.rest)
	if size <= 0 {
		w.fail(errCutShort)
		return 0
	}
	w.rest = w.rest[size:]
	return n
}

func (w *walk) skip(n int64) {
	if n < 0 || n > int64(len(w.rest)) {
		w.fail(errCutShort)
		return
	}
	w.rest = w.rest[n:]
}

func (w *walk) value(s *shape, depth int) {
	if w.values--; w.values < 0 {
		w.fail(fmt.Errorf("it declares over %d values for each of its bytes, or over %d in all", valuesPerByte, mostValues))
	} else if depth > deepestDatum {
		w.fail(fmt.Errorf("it nests deeper than %d levels", deepestDatum))
	}
	if w.err != nil {
		return
	}
	switch s.kind {
	case "null":
	case "boolean":
		w.skip(1)
	case "int", "long", "enum":
		w.long()
	case "float":
		w.skip(4)
	case "double":
		w.skip(8)
	case "string", "bytes":
		w.skip(w.long())
	case "fixed":
		w.skip(s.size)
	case "union":
		if branch := w.long(); branch >= 0 && branch < int64(len(s.parts)) {
			w.value(s.parts[branch], depth)
		} else {
			w.fail(fmt.Errorf("a union of %d types has branch %d", len(s.parts), branch))
		}
	case "record", "error":
		for _, field := range s.parts {
			w.value(field, depth+1)
		}
	case "array", "map":
		w.blocks(s, depth+1)
	default:
		w.fail(fmt.Errorf("its schema does not define %s", s.kind))
	}
}

func (w *walk) blocks(s *shape, depth int) {
	var items int64
	for count := w.long(); count != 0; count = w.long() {
		sized, size := count < 0, int64(0)
		if sized {
			count, size = -count, w.long()
		}
		if s.kind == "array" {
			if w.copies -= items; w.copies < 0 {
				w.fail(errors.New("its arrays come in too many blocks"))
			}
		}
		before := len(w.rest)
		for ; count != 0 && w.err == nil; count, items = count-1, items+1 {
			if s.kind == "map" {
				w.skip(w.long())
			}
			w.value(s.parts[0], depth)
		}
		// The library trusts the size when it skips a field, and would then read what was not walked.
		if sized && size != int64(before-len(w.rest)) {
			w.fail(errors.New("a block's size is wrong"))
		}
	}
}
