package logevent

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/spell"
)

// Encoder writes LogEvents. The zero value is ready for Enter.
type Encoder struct {
	origin  []byte // the fields from resource_tags on
	service field.Service
	json    []byte
}

// Enter sets the resource and scope of the records that follow.
func (e *Encoder) Enter(resource plog.ResourceLogs, scope plog.ScopeLogs) {
	e.service = field.Service{}.With(resource.Resource().Attributes())

	b := e.appendTags(e.origin[:0], resource.Resource().Attributes(), noSeal)
	b = appendLong(b, resource.Resource().DroppedAttributesCount())
	refs := entity.ResourceEntityRefs(resource.Resource())
	b = beginArray(b, refs.Len())
	for _, ref := range refs.All() {
		b = appendText(appendText(b, ref.Type()), ref.SchemaUrl())
		b = appendTexts(appendTexts(b, ref.IdKeys()), ref.DescriptionKeys())
	}
	b = appendText(endArray(b), resource.SchemaUrl())

	b = appendText(appendText(b, scope.Scope().Name()), scope.Scope().Version())
	b = e.appendTags(b, scope.Scope().Attributes(), noSeal)
	b = appendLong(b, scope.Scope().DroppedAttributesCount())
	e.origin = appendText(b, scope.SchemaUrl())
}

// Append adds a record's LogEvent, with no framing.
func (e *Encoder) Append(b []byte, record plog.LogRecord) []byte {
	seal := findSeal(record.Attributes())
	b = seal.id.append(b)
	b = appendText(b, e.service.With(record.Attributes()).Name)
	b = appendLong(b, cmp.Or(record.Timestamp(), record.ObservedTimestamp())/1000)
	b = appendText(b, record.EventName())
	b = e.appendTags(b, record.Attributes(), seal)
	b, format := e.appendPayload(b, record.Body())
	b = seal.checksum.append(b)
	b = appendBytes(b, format)
	b = appendLong(append(b, second), record.Timestamp())
	b = appendLong(b, record.ObservedTimestamp())
	b = appendLong(b, record.SeverityNumber())
	b = appendText(b, record.SeverityText())
	traceID, spanID := record.TraceID(), record.SpanID()
	b = appendID(b, traceID[:], traceID.IsEmpty())
	b = appendID(b, spanID[:], spanID.IsEmpty())
	b = appendLong(b, record.Flags())
	b = appendLong(b, record.DroppedAttributesCount())
	return append(b, e.origin...)
}

// lifted is an attribute that has a field of its own.
type lifted struct {
	index int // among the attributes, or -1
	text  string
}

func (l lifted) append(b []byte) []byte {
	if l.index < 0 {
		return append(b, null)
	}
	return appendText(append(b, second), l.text)
}

type sealFields struct{ id, checksum lifted }

var noSeal = sealFields{lifted{index: -1}, lifted{index: -1}}

// findSeal takes the last of a repeated key, because decoding puts it back last.
func findSeal(attributes pcommon.Map) sealFields {
	seal, i := noSeal, 0
	for key, value := range attributes.All() {
		if key == event.ID || key == event.Checksum {
			found := lifted{index: -1}
			if value.Type() == pcommon.ValueTypeStr {
				found = lifted{i, value.Str()}
			}
			if key == event.ID {
				seal.id = found
			} else {
				seal.checksum = found
			}
		}
		i++
	}
	return seal
}

func (e *Encoder) appendTags(b []byte, attributes pcommon.Map, without sealFields) []byte {
	count := attributes.Len() - min(without.id.index+1, 1) - min(without.checksum.index+1, 1)
	b = beginArray(b, count)
	i := 0
	for key, value := range attributes.All() {
		if i != without.id.index && i != without.checksum.index {
			b = e.appendValue(appendText(b, key), value)
		}
		i++
	}
	return endArray(b)
}

var nulls [tagValues]byte

func (e *Encoder) appendValue(b []byte, value pcommon.Value) []byte {
	var set int
	begin := func(which int) []byte {
		set = which
		return append(append(b, nulls[:which]...), second)
	}
	switch value.Type() {
	case pcommon.ValueTypeStr:
		b = appendText(begin(stringValue), value.Str())
	case pcommon.ValueTypeInt:
		b = appendLong(begin(longValue), value.Int())
	case pcommon.ValueTypeDouble:
		b = binary.LittleEndian.AppendUint64(begin(doubleValue), math.Float64bits(value.Double()))
	case pcommon.ValueTypeBool:
		if b = append(begin(booleanValue), 0); value.Bool() {
			b[len(b)-1] = 1
		}
	case pcommon.ValueTypeBytes:
		b = appendBytes(begin(bytesValue), value.Bytes().AsRaw())
	case pcommon.ValueTypeMap, pcommon.ValueTypeSlice:
		b = e.appendJSON(begin(jsonValue), value)
	default:
		return append(b, nulls[:]...)
	}
	return append(b, nulls[set+1:]...)
}

func (e *Encoder) appendPayload(b []byte, body pcommon.Value) (_ []byte, format string) {
	switch body.Type() {
	case pcommon.ValueTypeEmpty:
		return append(b, null), ""
	case pcommon.ValueTypeStr:
		if utf8.ValidString(body.Str()) {
			return appendBytes(append(b, second), body.Str()), ""
		}
		// Escapes could take a record that is within the size limit to four times that.
		return appendBytes(append(b, third), body.Str()), formatText
	case pcommon.ValueTypeBytes:
		return appendBytes(append(b, third), body.Bytes().AsRaw()), ""
	default:
		return e.appendJSON(append(b, second), body), formatJSON
	}
}

func (e *Encoder) appendJSON(b []byte, value pcommon.Value) []byte {
	e.json = spell.AppendJSON(e.json[:0], value)
	return appendBytes(b, e.json)
}

// appendLong writes Avro's zigzag varint, which is also Go's.
func appendLong[N ~int | ~int32 | ~int64 | ~uint32 | ~uint64](b []byte, n N) []byte {
	return binary.AppendVarint(b, int64(n))
}

func appendBytes[S string | []byte](b []byte, s S) []byte { return append(appendLong(b, len(s)), s...) }

func appendText(b []byte, s string) []byte { return appendBytes(b, spell.Text(s)) }

func appendTexts(b []byte, texts pcommon.StringSlice) []byte {
	b = beginArray(b, texts.Len())
	for _, s := range texts.All() {
		b = appendText(b, s)
	}
	return endArray(b)
}

func appendID(b, id []byte, empty bool) []byte {
	if empty {
		return appendLong(b, 0)
	}
	return hex.AppendEncode(appendLong(b, 2*len(id)), id)
}

func beginArray(b []byte, items int) []byte {
	if items == 0 {
		return b
	}
	return appendLong(b, items)
}

func endArray(b []byte) []byte { return appendLong(b, 0) }
