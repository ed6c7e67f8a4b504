package fluentforwardreceiver

import (
	"bytes"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// The attributes that the receiver adds.
const (
	attributeTag      = "fluent.tag"
	attributeMetadata = "fluent.metadata"
	attributeTime     = "fluent.time"
)

// spareAttributes is room for what our processors add: an id, a checksum and a schema version.
const spareAttributes = 3

// decode turns entries into pdata that shares nothing mutable with them, so it can be repeated.
func decode(entries []entry, cfg *Config, spare int, observed pcommon.Timestamp) plog.Logs {
	d := decoder{config: cfg, spare: spare, resources: resources{logs: plog.NewLogs(), expected: len(entries)}}
	for _, e := range entries {
		d.decodeEntry(e, observed)
	}
	return d.resources.logs
}

type decoder struct {
	config    *Config
	spare     int // attributes to leave room for
	resources resources
	shape     shape
}

func (d *decoder) decodeEntry(e entry, observed pcommon.Timestamp) {
	d.resources.enter(e.origin)
	time, metadata, fields := splitEntry(e.origin.keep(e.raw))
	when, _ := readInstant(time)
	timestamp, inRange := when.timestamp()
	// A plain entry's attributes are its record's keys and the tag, and nothing else.
	plain := inRange && e.origin.metadata == nil && (metadata == nil || metadata[0] == emptyMap)

	pod, sameShape := d.shape.match(fields, e.origin)
	if sameShape = sameShape && plain; !sameShape {
		pod = nil
		if d.config.KubernetesMetadata && e.origin.group.takesPods() {
			pod = findPod(fields)
		}
	}
	record := d.resources.records(pod).AppendEmpty()
	record.SetTimestamp(timestamp)
	record.SetObservedTimestamp(observed)
	if sameShape {
		d.shape.fill(record, d.spare)
		return
	}

	// The body's key leaves its place to the tag.
	attributes := newMapBuilder(record.Attributes(), int(readToken(fields).length)+d.spare)
	regular := d.decodeFields(fields, pod, record, &attributes)
	if !inRange {
		decodeValue(time, attributes.put(attributeTime))
	}
	if metadata != nil {
		decodeMetadata(metadata, record, &attributes)
	}
	if e.origin.metadata != nil {
		decodeMetadata(e.origin.keep(e.origin.metadata), record, &attributes)
	}
	// The tag goes last, so that a record cannot pose as another tag's: its own key is renamed.
	attributes.put(attributeTag).SetStr(e.origin.tag)
	if plain && regular && attributes.inOrder() {
		d.shape.adopt(record.Attributes(), e.origin)
	}
	attributes.finish(d.spare)
}

// decodeFields decodes a record's map, except for pod, and notes each pair in d.shape. It reports
// whether every pair stayed where it was first put.
func (d *decoder) decodeFields(b, pod []byte, record plog.LogRecord, attributes *mapBuilder) (regular bool) {
	d.shape.reset()
	bodyKeys := d.config.BodyKeys
	body := -1 // which of bodyKeys is in the body
	var severity severityChoice

	t := readToken(b)
	b, regular = b[t.head:], true
	for range t.length {
		key, value := decodeKey(b)
		s := slot{key: b[:len(b)-len(value)]}
		switch i := slices.Index(bodyKeys, key); {
		case pod != nil && &value[0] == &pod[0]:
			s.role, b = rolePod, value[len(pod):]
		case i >= 0 && (body < 0 || i <= body):
			if body >= 0 {
				record.Body().MoveTo(attributes.put(bodyKeys[body]))
				regular = false
			}
			s.role, body, b = roleBody, i, decodeValue(value, record.Body())
		default:
			attribute := attributes.put(key)
			b = decodeValue(value, attribute)
			if s.severityRank = severityRank(key); s.severityRank > 0 {
				severity.consider(record, s.severityRank, attribute.Str())
			}
		}
		s.value = value[:len(value)-len(b)]
		d.shape.note(s)
	}
	return regular
}

// keep returns b in memory that strings may point to.
func (o *origin) keep(b []byte) []byte {
	if o.borrowed {
		return bytes.Clone(b)
	}
	return b
}
