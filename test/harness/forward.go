package harness

import (
	"encoding/binary"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/tinylib/msgp/msgp"
)

// Frame is a Forward message that asks for an ack.
type Frame struct {
	bytes []byte
	chunk string
}

// Size is its bytes on the wire.
func (f Frame) Size() int { return len(f.bytes) }

// NewFrame packs count entries, each begun by AppendEntry. The id tells its ack from others'.
func NewFrame(tag string, id int, entries []byte, count int) Frame {
	b := msgp.AppendMapHeader(packed(tag, entries), 2)
	return withChunk(msgp.AppendInt(msgp.AppendString(b, "size"), count), id)
}

// NewCompressedFrame is NewFrame for entries that are compressed.
func NewCompressedFrame(tag string, id int, method string, compressed []byte) Frame {
	b := msgp.AppendMapHeader(packed(tag, compressed), 2)
	return withChunk(msgp.AppendString(msgp.AppendString(b, "compressed"), method), id)
}

// NewMessage sends one entry in Message mode, as loggers in applications do.
func NewMessage(tag string, id int, entry []byte) Frame {
	b := append(msgp.AppendString(msgp.AppendArrayHeader(nil, 4), tag), entry[1:]...)
	return withChunk(msgp.AppendMapHeader(b, 1), id)
}

func packed(tag string, payload []byte) []byte {
	b := msgp.AppendArrayHeader(make([]byte, 0, len(payload)+len(tag)+64), 3)
	return msgp.AppendBytes(msgp.AppendString(b, tag), payload)
}

func withChunk(b []byte, id int) Frame {
	chunk := "chunk-" + strconv.Itoa(id)
	return Frame{bytes: msgp.AppendString(msgp.AppendString(b, "chunk"), chunk), chunk: chunk}
}

// AppendEntry begins an entry. The caller appends the keys and values of its fields.
func AppendEntry(b []byte, at time.Time, fields uint32) []byte {
	const fixext8, eventTime = 0xd7, 0
	b = append(msgp.AppendArrayHeader(b, 2), fixext8, eventTime)
	b = binary.BigEndian.AppendUint32(b, uint32(at.Unix()))
	b = binary.BigEndian.AppendUint32(b, uint32(at.Nanosecond()))
	return msgp.AppendMapHeader(b, fields)
}

// Sender is one Forward connection. Unlike a real client it never resends, so that a record
// that is stored twice was doubled by the collector.
type Sender struct {
	conn    net.Conn
	replies *msgp.Reader
}

// Dial connects to a Forward receiver.
func Dial(endpoint string) (*Sender, error) {
	conn, err := net.DialTimeout("tcp", endpoint, Patience)
	if err != nil {
		return nil, err
	}
	return &Sender{conn: conn, replies: msgp.NewReader(conn)}, nil
}

// Send returns nil once the frame is acked.
func (s *Sender) Send(f Frame) error {
	if err := s.conn.SetDeadline(time.Now().Add(Patience)); err != nil {
		return err
	}
	if _, err := s.conn.Write(f.bytes); err != nil {
		return err
	}
	reply := map[string]any{}
	if err := s.replies.ReadMapStrIntf(reply); err != nil {
		return fmt.Errorf("no ack for %s: %w", f.chunk, err)
	}
	if reply["ack"] != f.chunk {
		return fmt.Errorf("the reply to %s is %v", f.chunk, reply)
	}
	return nil
}

// SendOnce sends a frame over a connection of its own, and returns nil once it is acked.
func SendOnce(endpoint string, f Frame) error {
	sender, err := Dial(endpoint)
	if err != nil {
		return err
	}
	defer sender.Close()
	return sender.Send(f)
}

// Close ends the connection, and any Send in progress.
func (s *Sender) Close() error { return s.conn.Close() }
