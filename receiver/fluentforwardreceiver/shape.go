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
	model  pcommon.Map // its attributes: the slots of roleAttribute in order, and then the tag
	owned  bool        // model is a copy, and no record's own
	stale  bool        // some slot is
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
	stale        bool // the model has an earlier value
	varies       bool // the model has none, and each record decodes its own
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
func (s *shape) adopt(attributes pcommon.Map, o *origin) {
	s.model, s.owned, s.stale, s.origin = attributes, false, false, o
}

// match reports whether the map fields has the last record's shape, and returns its pod if so.
// It takes in the new values as it goes, so either fill or reset must follow.
func (s *shape) match(fields []byte, o *origin) (pod []byte, ok bool) {
	t := readToken(fields)
	if s.origin == nil || t.length != int64(len(s.slots)) || s.origin.group != o.group || s.origin.tag != o.tag {
		return nil, false
	}
	b := fields[t.head:]
	wasted := 0 // bytes of containers that would be decoded, and then copied too
	for i := range s.slots {
		pair := &s.slots[i]
		if b, ok = bytes.CutPrefix(b, pair.key); !ok {
			return nil, false
		}
		// No msgpack value is a prefix of another, so this compares whole values.
		if b, ok = bytes.CutPrefix(b, pair.value); !ok {
			before := kindOf(pair.value)
			if pair.role == roleAttribute && !pair.varies {
				if pair.stale, s.stale = true, true; before >= kindArray {
					wasted += len(pair.value)
				}
			}
			pair.value, b = cut(b)
			// A kubernetes key is the pod only if it holds a map.
			if (before == kindMap) != (kindOf(pair.value) == kindMap) {
				return nil, false
			}
		}
		if pair.role == rolePod {
			pod = pair.value
		}
	}
	return pod, wasted < len(fields)/2
}

// fill decodes the record that match has accepted.
func (s *shape) fill(record plog.LogRecord, spare int) {
	if s.stale {
		s.remodel()
	}
	attributes := record.Attributes()
	attributes.EnsureCapacity(s.model.Len() + spare)
	s.model.CopyTo(attributes)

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
		if slots = slots[1:]; pair.varies {
			decodeValue(pair.value, attribute)
		}
		if pair.severityRank > 0 {
			severity.consider(record, pair.severityRank, attribute.Str())
		}
	}
}

// remodel empties the values that vary, which would be copied only to be replaced. A container that
// has changed is decoded once instead, since it will probably stay so for a while.
func (s *shape) remodel() {
	if !s.owned {
		own := pcommon.NewMap()
		s.model.CopyTo(own)
		s.model, s.owned = own, true
	}
	slots := s.slots
	for _, attribute := range s.model.All() {
		for len(slots) > 0 && slots[0].role != roleAttribute {
			slots = slots[1:]
		}
		if len(slots) == 0 {
			break
		}
		pair := &slots[0]
		if slots = slots[1:]; !pair.stale {
			continue
		}
		pcommon.NewValueEmpty().MoveTo(attribute)
		if pair.stale, pair.varies = false, kindOf(pair.value) < kindArray; !pair.varies {
			decodeValue(pair.value, attribute)
		}
	}
	s.stale = false
}
