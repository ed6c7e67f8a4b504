package weight

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

var errGroup = errors.New("it has a protobuf group, which OTLP does not use")

// Proto gives the bytes of a request, plus what decoding adds to them. With an error, that is of the
// part before the fault.
func (s *Shape) Proto(request []byte) (int64, error) {
	added, err := s.proto(request, mostDepth)
	return int64(len(request)) + added, err
}

func (s *Shape) proto(message []byte, depth int) (added int64, err error) {
	if depth == 0 {
		return 0, errDeep
	}
	for added = s.own; len(message) > 0; {
		number, kind, n := protowire.ConsumeTag(message)
		if n < 0 {
			return added, protowire.ParseError(n)
		}
		message = message[n:]
		var value []byte
		switch kind {
		case protowire.BytesType:
			value, n = protowire.ConsumeBytes(message)
		case protowire.StartGroupType: // pdata skips one differently, and would read what is not weighed
			return added, errGroup
		default:
			n = protowire.ConsumeFieldValue(number, kind, message)
		}
		if n < 0 {
			return added, protowire.ParseError(n)
		}
		if message = message[n:]; int(number) >= len(s.byNumber) {
			continue
		}
		switch f := &s.byNumber[number]; {
		case f.message != nil:
			inner, err := f.message.proto(value, depth-1)
			if added += inner; err != nil {
				return added, err
			}
		case f.packed > 0:
			added += slot * int64(max(1, len(value)/f.packed))
		case f.list:
			added += slot
		}
	}
	return added, nil
}
