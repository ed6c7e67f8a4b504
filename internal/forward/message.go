package forward

import (
	"errors"
	"io"

	"github.com/tinylib/msgp/msgp"
)

// MaxMessageSize bounds HELO, PING, PONG and acks, which may come from a peer that is not trusted.
const MaxMessageSize = 2048

var errUnexpected = errors.New("the peer sent something else")

// ReadValue reads one msgpack value of up to MaxMessageSize, and returns any bytes read past it.
func ReadValue(r io.Reader) (value, rest []byte, err error) {
	buf := make([]byte, 0, MaxMessageSize)
	for {
		n, readErr := r.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		switch rest, err = msgp.Skip(buf); {
		case err == nil:
			return buf[:len(buf)-len(rest)], rest, nil
		case !errors.Is(err, msgp.ErrShortBytes) || len(buf) == cap(buf):
			return nil, nil, errUnexpected
		case readErr != nil:
			return nil, nil, readErr
		}
	}
}

// IsHelo reports whether value is a receiver's demand for the handshake.
func IsHelo(value []byte) bool {
	_, err := fieldsOf(value, "HELO", 1)
	return err == nil
}

// TextUnder returns the text under key in a msgpack map, or "".
func TextUnder(pairs []byte, key string) (text string) {
	_ = readStrings(msgp.Locate(key, pairs), &text)
	return text
}

// message starts the array [name, fields...].
func message(name string, fields uint32) []byte {
	return msgp.AppendString(msgp.AppendArrayHeader(nil, 1+fields), name)
}

// readMessage reads the array [name, fields...], and returns its fields and whatever followed it.
func readMessage(r io.Reader, name string, fields uint32) (body, rest []byte, err error) {
	value, rest, err := ReadValue(r)
	if err != nil {
		return nil, nil, err
	}
	body, err = fieldsOf(value, name, fields)
	return body, rest, err
}

func fieldsOf(value []byte, name string, fields uint32) ([]byte, error) {
	count, body, err := msgp.ReadArrayHeaderBytes(value)
	if err != nil || count != 1+fields {
		return nil, errUnexpected
	}
	got, body, err := msgp.ReadMapKeyZC(body)
	if err != nil || string(got) != name {
		return nil, errUnexpected
	}
	return body, nil
}

func appendStrings(b []byte, values ...string) []byte {
	for _, value := range values {
		b = msgp.AppendString(b, value)
	}
	return b
}

// readStrings takes str and bin alike: implementations differ on which a salt is.
func readStrings(b []byte, into ...*string) error {
	for _, target := range into {
		value, rest, err := msgp.ReadMapKeyZC(b)
		if err != nil {
			return errUnexpected
		}
		*target, b = string(value), rest
	}
	return nil
}
