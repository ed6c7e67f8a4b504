package fluentforwardreceiver

import (
	"github.com/fresnel/fresnel/internal/forward"
)

// What pdata allocates, in bytes, rounded up. The budget for decoded records is kept in these.
const (
	recordCost    = 384
	valueCost     = 32
	containerCost = 64
	// maxCostPerByte is about the cost of the densest input: entries with empty records.
	maxCostPerByte = 192
)

// entry is a record that has passed the limits and is not decoded yet.
type entry struct {
	raw    []byte // a time, or [time, metadata], followed by a map
	origin *origin
}

// origin is what the entries of a frame, or of a group within it, have in common.
type origin struct {
	tag      string
	metadata []byte // from the frame's options
	group    *group
	receipt  *receipt // nil if no ack is wanted
	borrowed bool     // as in block
}

func (o origin) within(g *group) *origin {
	o.group = g
	return &o
}

// group is Fluent Bit's opening marker, which describes the entries up to the closing one.
type group struct {
	metadata, body []byte
	cost           int64
}

func (e extent) cost() int64 {
	return recordCost + e.size + e.values*valueCost + e.containers*containerCost
}

// splitEntry returns the parts of an entry's raw bytes. The metadata is nil if there is none.
func splitEntry(raw []byte) (time, metadata, record []byte) {
	t := readToken(raw)
	switch {
	case !t.isContainer():
		return raw[:t.head+t.length], nil, raw[t.head+t.length:]
	case t.kind == kindArray && t.length == 2:
		time, record = cut(raw[t.head:])
		metadata, record = cut(record)
		return time, metadata, record
	default:
		return nil, nil, nil
	}
}

// verdict is what an entry turned out to be.
type verdict uint8

const (
	isRecord verdict = iota
	isGroupStart
	isGroupEnd
	isMalformed
	isNoEntry // not even an array
	isTooDeep
	isTooLarge
	isBroken // not even msgpack, so the entries behind it cannot be found
	verdicts
)

// judge decides on an entry's raw bytes. size covers them and the frame's metadata, if any.
func judge(raw, frameMetadata []byte, size extent, limits *LimitsConfig) verdict {
	time, metadata, record := splitEntry(raw)
	when, isTime := readInstant(time)
	if !isTime || kindOf(record) != kindMap {
		return isMalformed
	}
	if size.size > int64(limits.MaxRecordSize) || size.values > forward.MaxRecordValues {
		return isTooLarge
	}
	// Few entries have enough containers to be worth a second walk.
	if size.containers > int64(limits.MaxDepth) {
		for _, part := range [][]byte{record, metadata, frameMetadata} {
			if _, ok := nestsWithin(part, limits.MaxDepth); !ok {
				return isTooDeep
			}
		}
	}
	// Inside Fluent Bit the markers are -1 and -2; they reach the wire as 32 unsigned bits.
	switch {
	case when.seconds == forward.GroupStartSeconds, when.seconds == -1 && metadata != nil:
		return isGroupStart
	case when.seconds == forward.GroupEndSeconds, when.seconds == -2 && metadata != nil:
		return isGroupEnd
	default:
		return isRecord
	}
}

// cutEntry takes the first entry off b, which is the unread part of f.entries. Only a packed
// payload can turn out to be broken: the scanner has walked the other modes.
func (f *frame) cutEntry(b []byte, limits *LimitsConfig) (raw []byte, size extent, v verdict, rest []byte) {
	if f.mode == modeMessage {
		size, _ = measure(b, 2)
		if f.metadata != nil {
			extra, _ := measure(f.metadata, 1)
			size = extent{size.size + extra.size, size.values + extra.values, size.containers + extra.containers}
		}
		return b, size, judge(b, f.metadata, size, limits), nil
	}
	size, ok := measure(b, 1)
	switch t := readToken(b); {
	case !ok:
		return nil, size, isBroken, nil
	case t.kind != kindArray:
		v = isNoEntry
	case t.length != 2:
		v = isMalformed
	default:
		raw = b[t.head:size.size]
		v = judge(raw, nil, size, limits)
	}
	return raw, size, v, b[size.size:]
}

// isWhole reports whether b is whole msgpack values.
func isWhole(b []byte) bool {
	for len(b) > 0 {
		e, ok := measure(b, 1)
		if !ok {
			return false
		}
		b = b[e.size:]
	}
	return true
}
