package fluentforwardreceiver

import (
	"encoding/hex"
	"math"

	"github.com/tinylib/msgp/msgp"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// Fluent Bit carries OTLP's fields in each entry's metadata, and the resource and scope in a
// group's opening marker. This file puts them back. Whatever has no place in OTLP is kept in the
// attribute fluent.metadata.

// leftovers gathers the pairs that have no place in OTLP.
type leftovers struct {
	value   pcommon.Value
	members mapBuilder
	used    bool
}

func (l *leftovers) add(prefix string, rawKey, value []byte) {
	if !l.used {
		l.value, l.used = pcommon.NewValueMap(), true
		l.members = newMapBuilder(l.value.Map(), 1)
	}
	key, _ := decodeKey(rawKey)
	decodeValue(value, l.members.put(prefix+key))
}

func (l *leftovers) moveTo(attributes *mapBuilder) {
	if l.used {
		l.members.finish(0)
		l.value.MoveTo(attributes.put(attributeMetadata))
	}
}

func decodeMetadata(metadata []byte, record plog.LogRecord, attributes *mapBuilder) {
	if k := kindOf(metadata); k != kindMap && k != kindNil {
		decodeValue(metadata, attributes.put(attributeMetadata))
		return
	}
	var rest leftovers
	for key, value := range pairs(metadata) {
		if view(dataOf(key)) != "otlp" || kindOf(value) != kindMap {
			rest.add("", key, value)
			continue
		}
		for key, value := range pairs(value) {
			if !setRecordField(view(dataOf(key)), value, record, attributes) {
				rest.add("otlp.", key, value)
			}
		}
	}
	rest.moveTo(attributes)
}

// setRecordField reports whether key and value are one of a log record's fields.
func setRecordField(key string, value []byte, record plog.LogRecord, attributes *mapBuilder) bool {
	switch key {
	case "attributes":
		return setAttributes(value, attributes)
	case "timestamp":
		return setNumber(value, math.MaxInt64, record.SetTimestamp)
	case "observed_timestamp":
		return setNumber(value, math.MaxInt64, func(ts pcommon.Timestamp) {
			if ts != 0 {
				record.SetObservedTimestamp(ts)
			}
		})
	case "severity_number":
		return setNumber(value, uint64(plog.SeverityNumberFatal4), record.SetSeverityNumber)
	case "severity_text":
		return setString(value, record.SetSeverityText)
	case "event_name":
		return setString(value, record.SetEventName)
	case "trace_flags":
		return setNumber(value, math.MaxUint32, record.SetFlags)
	case "dropped_attributes_count":
		return setNumber(value, math.MaxUint32, record.SetDroppedAttributesCount)
	case "trace_id":
		id, ok := readID(value, len(pcommon.TraceID{}))
		if ok {
			record.SetTraceID(pcommon.TraceID(id))
		}
		return ok
	case "span_id":
		id, ok := readID(value, len(pcommon.SpanID{}))
		if ok {
			record.SetSpanID(pcommon.SpanID(id))
		}
		return ok
	default:
		return false
	}
}

func decodeGroup(metadata, body []byte, resource plog.ResourceLogs, scope plog.ScopeLogs, attributes *mapBuilder) {
	var rest leftovers
	for key, value := range pairs(metadata) {
		// These only number the groups within a chunk.
		k := view(dataOf(key))
		if k != "resource_id" && k != "scope_id" && (k != "schema" || view(dataOf(value)) != "otlp") {
			rest.add("", key, value)
		}
	}
	scopeAttributes := newMapBuilder(scope.Scope().Attributes(), 0)
	for key, value := range pairs(body) {
		switch part := view(dataOf(key)); {
		case part == "resource" && kindOf(value) == kindMap:
			for key, value := range pairs(value) {
				if !setResourceField(view(dataOf(key)), value, resource, attributes) {
					rest.add("resource.", key, value)
				}
			}
		case part == "scope" && kindOf(value) == kindMap:
			for key, value := range pairs(value) {
				if !setScopeField(view(dataOf(key)), value, scope, &scopeAttributes) {
					rest.add("scope.", key, value)
				}
			}
		case part == "schema_url" && setString(value, resource.SetSchemaUrl):
		default:
			rest.add("", key, value)
		}
	}
	scopeAttributes.finish(0)
	rest.moveTo(attributes)
}

func setResourceField(key string, value []byte, resource plog.ResourceLogs, attributes *mapBuilder) bool {
	switch key {
	case "attributes":
		return setAttributes(value, attributes)
	case "dropped_attributes_count":
		return setNumber(value, math.MaxUint32, resource.Resource().SetDroppedAttributesCount)
	case "schema_url":
		return setString(value, resource.SetSchemaUrl)
	default:
		return false
	}
}

func setScopeField(key string, value []byte, scope plog.ScopeLogs, attributes *mapBuilder) bool {
	switch key {
	case "name":
		return setString(value, scope.Scope().SetName)
	case "version":
		return setString(value, scope.Scope().SetVersion)
	case "attributes":
		return setAttributes(value, attributes)
	case "dropped_attributes_count":
		return setNumber(value, math.MaxUint32, scope.Scope().SetDroppedAttributesCount)
	case "schema_url":
		return setString(value, scope.SetSchemaUrl)
	default:
		return false
	}
}

func setAttributes(value []byte, attributes *mapBuilder) bool {
	if kindOf(value) != kindMap {
		return false
	}
	attributes.putAll("", value)
	return true
}

func setString(value []byte, set func(string)) bool {
	if kindOf(value) != kindText {
		return false
	}
	set(name(dataOf(value)))
	return true
}

func setNumber[T ~int32 | ~uint32 | ~uint64](value []byte, most uint64, set func(T)) bool {
	n, _, err := msgp.ReadUint64Bytes(value)
	if err != nil || n > most {
		return false
	}
	set(T(n))
	return true
}

// readID takes an id as its bytes or in hex. An empty one is no id, as in OTLP.
func readID(value []byte, size int) (id []byte, ok bool) {
	switch id = dataOf(value); len(id) {
	case 0:
		return make([]byte, size), kindOf(value) == kindText
	case 2 * size:
		id, err := hex.AppendDecode(nil, id)
		return id, err == nil
	default:
		return id, len(id) == size
	}
}
