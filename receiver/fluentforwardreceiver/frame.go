package fluentforwardreceiver

import (
	"bytes"

	"github.com/tinylib/msgp/msgp"
)

// maxNameSize bounds a tag, which every record repeats, and a chunk id, which is sent back.
const maxNameSize = 8 << 10

type mode uint8

const (
	modeMessage mode = iota // [tag, time, record, options]
	modeForward             // [tag, [entry, ...], options]
	modePacked              // [tag, "entries, one after another", options]
)

// frame is one request. Its fields are views of the block that holds it.
type frame struct {
	mode mode
	tag  []byte
	// entries are msgpack arrays, one after another. In Message mode they are one time and one
	// record, with no array around them.
	entries []byte

	chunk       []byte // the msgpack value to ack with; nil if no ack is wanted
	compression string
	signal      int64  // Fluent Bit's fluent_signal: 0 is logs
	metadata    []byte // Fluent Bit puts a record's metadata in the options in Message mode
}

// readFrame reads the frame that b starts with. It can be skipped even if it is refused.
func readFrame(b []byte) (f frame, rest []byte, err error) {
	t := readToken(b)
	if t.kind != kindArray || t.length < 2 || kindOf(b[t.head:]) != kindText {
		_, rest = cut(b)
		return f, rest, refuse(reasonMalformed, "a frame is not an array of a tag and entries; it starts with byte %#02x", b[0])
	}
	// Up to four elements mean something: later ones are skipped.
	var elements [4][]byte
	rest = b[t.head:]
	for i := range t.length {
		var element []byte
		if element, rest = cut(rest); i < int64(len(elements)) {
			elements[i] = element
		}
	}

	f.tag = dataOf(elements[0])
	second, options := readToken(elements[1]), elements[2]
	switch {
	case second.kind == kindText:
		f.mode, f.entries = modePacked, elements[1][second.head:]
	case second.kind == kindArray && (t.length <= 2 || !isTimeWithMetadata(elements[1])):
		f.mode, f.entries = modeForward, elements[1][second.head:]
	case t.length < 3:
		return f, rest, refuse(reasonMalformed, "a message has no record")
	default:
		f.entries = b[int(t.head)+len(elements[0]):][:len(elements[1])+len(elements[2])]
		options = elements[3]
	}
	f.readOptions(options)
	if len(f.tag) > maxNameSize || len(f.chunk) > maxNameSize {
		return f, rest, refuse(reasonMalformed, "a tag or chunk id is over %d bytes", maxNameSize)
	}
	return f, rest, nil
}

// isTimeWithMetadata tells [time, metadata] from an array of two entries.
func isTimeWithMetadata(b []byte) bool {
	t := readToken(b)
	if t.length != 2 || kindOf(b[t.head:]) == kindArray {
		return false
	}
	_, second := cut(b[t.head:])
	return kindOf(second) == kindMap
}

// readOptions ignores "size": it is only a hint, and senders differ on what it counts.
func (f *frame) readOptions(options []byte) {
	for key, value := range pairs(options) {
		switch view(dataOf(key)) {
		case "chunk":
			if kindOf(value) != kindNil {
				f.chunk = value
			}
		case "compressed":
			if method := string(dataOf(value)); method != "text" && f.mode == modePacked && len(f.entries) > 0 {
				f.compression = method
			}
		case "fluent_signal":
			f.signal, _, _ = msgp.ReadInt64Bytes(value)
		case "metadata":
			if f.mode == modeMessage && kindOf(value) == kindMap {
				f.metadata = value
			}
		}
	}
}

// encodeAck returns the reply to a chunk id. Fluent Bit takes only a str, whatever it sent.
func encodeAck(chunk []byte, json bool) []byte {
	ack := msgp.AppendString(msgp.AppendMapHeader(make([]byte, 0, len(chunk)+8), 1), "ack")
	if kindOf(chunk) == kindText {
		ack = msgp.AppendStringFromBytes(ack, dataOf(chunk))
	} else {
		ack = append(ack, chunk...)
	}
	if !json {
		return ack
	}
	var text bytes.Buffer
	_, _ = msgp.UnmarshalAsJSON(&text, ack) // The id was translated from JSON, so it translates back.
	return text.Bytes()
}
