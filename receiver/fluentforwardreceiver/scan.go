package fluentforwardreceiver

import "errors"

var errBadByte = errors.New("it has the byte 0xc1, which is not msgpack")

// A scanner finds where a frame ends in bytes that arrive in any pieces. It looks at each byte at
// most once and keeps none, so a frame can pass through it on its way to disk.
type scanner interface {
	// scan consumes b up to the end of the current frame. Short of that end, it leaves only the
	// bytes of an incomplete header, which must be offered again.
	scan(b []byte) (n int, done bool, err error)
	// promised returns the least number of bytes that the frame still needs, and the whole length
	// of the string that is arriving, if one is.
	promised() (missing, stringLength int64)
}

type msgpackScanner struct {
	values int64 // values that have not begun
	data   int64 // bytes that the current string still lacks
	length int64 // of the current string
}

func (s *msgpackScanner) scan(b []byte) (n int, done bool, err error) {
	if s.values == 0 && s.data == 0 {
		s.values = 1
	}
	// The position runs past the end of b while a string is incomplete.
	position, end, values := s.data, int64(len(b)), s.values
	for values > 0 && position < end {
		t := readToken(b[position:])
		if t.head == 0 {
			break
		}
		if t.kind == kindInvalid {
			return 0, false, errBadByte
		}
		position, values = position+t.head, values-1
		if t.isContainer() {
			values += t.members()
		} else {
			position, s.length = position+t.length, t.length
		}
	}
	s.values, s.data = values, max(position-end, 0)
	return int(min(position, end)), s.values == 0 && s.data == 0, nil
}

func (s *msgpackScanner) promised() (missing, stringLength int64) {
	if s.data == 0 {
		return s.values, 0
	}
	return s.values + s.data, s.length
}

// jsonScanner only matches brackets; the frame is checked when it is whole. Each byte between
// frames counts as a frame of its own, so that a trailing newline does not look like a stall.
type jsonScanner struct {
	depth             int
	inString, escaped bool
}

func (s *jsonScanner) scan(b []byte) (n int, done bool, err error) {
	for i, c := range b {
		switch {
		case s.escaped:
			s.escaped = false
		case s.inString:
			s.escaped, s.inString = c == '\\', c != '"'
		case c == '[' || c == '{':
			s.depth++
		case s.depth == 0:
		case c == '"':
			s.inString = true
		case c == ']' || c == '}':
			s.depth--
		}
		if s.depth == 0 {
			return i + 1, true, nil
		}
	}
	return len(b), false, nil
}

func (*jsonScanner) promised() (missing, stringLength int64) { return 0, 0 }
