package seal

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
)

// The byte that starts each value. Stored checksums depend on these, and on all of this file.
const (
	tagEmpty  = 0
	tagString = 1
	tagInt    = 2
	tagDouble = 3
	tagBool   = 4
	tagMap    = 5
	tagArray  = 6
	tagBytes  = 7
)

// canonicalNaN stands for every NaN: JSON, for one, cannot carry the difference.
const canonicalNaN = 0x7ff8_0000_0000_0000

// encoder builds the bytes that a checksum is taken over.
type encoder struct {
	bytes   []byte
	members []member // a stack: the maps being encoded, each sorted
}

type member struct {
	key   string
	value pcommon.Value
}

func (e *encoder) record(m *method, id string, record plog.LogRecord, resource pcommon.Resource) []byte {
	e.bytes = e.bytes[:0]
	e.text(m.label)
	e.text(id)
	e.fixed(uint64(record.Timestamp()))
	e.value(record.Body())
	if m.Cover == CoverRecord {
		e.fixed(uint64(record.SeverityNumber()))
		e.text(record.SeverityText())
		e.pairs(record.Attributes(), true)
		e.pairs(resource.Attributes(), true)
	}
	return e.bytes
}

func (e *encoder) tag(t byte)     { e.bytes = append(e.bytes, t) }
func (e *encoder) length(n int)   { e.bytes = binary.BigEndian.AppendUint32(e.bytes, uint32(n)) }
func (e *encoder) fixed(n uint64) { e.bytes = binary.BigEndian.AppendUint64(e.bytes, n) }

func (e *encoder) text(s string) {
	e.length(len(s))
	e.bytes = append(e.bytes, s...)
}

func (e *encoder) value(v pcommon.Value) {
	switch v.Type() {
	case pcommon.ValueTypeStr:
		e.tag(tagString)
		e.text(v.Str())
	case pcommon.ValueTypeInt:
		e.tag(tagInt)
		e.fixed(uint64(v.Int()))
	case pcommon.ValueTypeDouble:
		e.tag(tagDouble)
		if math.IsNaN(v.Double()) {
			e.fixed(canonicalNaN)
		} else {
			e.fixed(math.Float64bits(v.Double()))
		}
	case pcommon.ValueTypeBool:
		e.tag(tagBool)
		if v.Bool() {
			e.tag(1)
		} else {
			e.tag(0)
		}
	case pcommon.ValueTypeMap:
		e.tag(tagMap)
		e.pairs(v.Map(), false)
	case pcommon.ValueTypeSlice:
		e.tag(tagArray)
		e.length(v.Slice().Len())
		for _, item := range v.Slice().All() {
			e.value(item)
		}
	case pcommon.ValueTypeBytes:
		e.tag(tagBytes)
		e.length(v.Bytes().Len())
		e.bytes = append(e.bytes, v.Bytes().AsRaw()...)
	default:
		e.tag(tagEmpty)
	}
}

// pairs writes a map in order of key, since hops are free to reorder one.
func (e *encoder) pairs(m pcommon.Map, withoutOurs bool) {
	start := len(e.members)
	for key, value := range m.All() {
		if !withoutOurs || !strings.HasPrefix(key, event.Prefix) {
			e.members = append(e.members, member{key, value})
		}
	}
	end := len(e.members)
	slices.SortStableFunc(e.members[start:], func(a, b member) int { return strings.Compare(a.key, b.key) })
	e.length(end - start)
	for i := start; i < end; i++ {
		e.text(e.members[i].key)
		e.value(e.members[i].value)
	}
	clear(e.members[start:]) // the records are not ours to keep
	e.members = e.members[:start]
}
