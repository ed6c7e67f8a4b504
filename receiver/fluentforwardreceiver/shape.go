package fluentforwardreceiver

import (
	"bytes"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// shape is the decoder's shortcut. Neighbouring records nearly always have the same keys, and
// many of the same values, such as their pod's description. Copying the last record's attributes
// and decoding only the values that differ saves checking each key for UTF-8 and for repeats.
// The result is the same as decodeFields gives.
type shape struct {
	slots  []slot      // the pairs of the last record, in the order that they were sent
	last   pcommon.Map // its attributes: the slots of roleAttribute in order, and then the tag
	origin *origin     // nil if the last record is no model for the next
}

type role uint8

const (
	roleAttribute role = iota
	roleBody
	rolePod
)

// slot is one pair of a record, in msgpack.
type slot struct {
	key, value   []byte
	role         role
	changed      bool // from the record before
	severityRank int
}

func (s *shape) reset() { s.slots, s.origin = s.slots[:0], nil }

func (s *shape) note(pair slot) {
	// Past this, the attributes are not in order and the shape will not be adopted.
	if len(s.slots) < 2*wideMap {
		s.slots = append(s.slots, pair)
	}
}

// adopt makes the record whose pairs were just noted the model for the next.
func (s *shape) adopt(attributes pcommon.Map, o *origin) { s.last, s.origin = attributes, o }

// match reports whether the map fields has the last record's shape, and returns its pod if so.
// It takes in the new values as it goes, so either fill or reset must follow.
func (s *shape) match(fields []byte, o *origin) (pod []byte, ok bool) {
	t := readToken(fields)
	if s.origin == nil || t.length != int64(len(s.slots)) || s.origin.group != o.group || s.origin.tag != o.tag {
		return nil, false
	}
	b := fields[t.head:]
	wasted := 0 // bytes of containers that would be copied only to be replaced
	for i := range s.slots {
		pair := &s.slots[i]
		if b, ok = bytes.CutPrefix(b, pair.key); !ok {
			return nil, false
		}
		// No msgpack value is a prefix of another, so this compares whole values.
		if b, ok = bytes.CutPrefix(b, pair.value); !ok {
			before := kindOf(pair.value)
			if before >= kindArray && pair.role == roleAttribute {
				wasted += len(pair.value)
			}
			pair.value, b = cut(b)
			// A kubernetes key is the pod only if it holds a map.
			if (before == kindMap) != (kindOf(pair.value) == kindMap) {
				return nil, false
			}
		}
		if pair.changed = !ok; pair.role == rolePod {
			pod = pair.value
		}
	}
	return pod, wasted < len(fields)/2
}

// fill decodes the record that match has accepted.
func (s *shape) fill(record plog.LogRecord, spare int) {
	attributes := record.Attributes()
	attributes.EnsureCapacity(s.last.Len() + spare)
	s.last.CopyTo(attributes)
	s.last = attributes

	var severity severityChoice
	slots := s.slots
	for _, attribute := range attributes.All() {
		for ; len(slots) > 0 && slots[0].role != roleAttribute; slots = slots[1:] {
			if slots[0].role == roleBody {
				decodeValue(slots[0].value, record.Body())
			}
		}
		if len(slots) == 0 {
			break // This attribute is the tag.
		}
		pair := &slots[0]
		if slots = slots[1:]; pair.changed {
			decodeValue(pair.value, attribute)
		}
		if pair.severityRank > 0 {
			severity.consider(record, pair.severityRank, attribute.Str())
		}
	}
}
