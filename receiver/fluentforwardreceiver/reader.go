package fluentforwardreceiver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/forward"
)

const (
	// idleBufferSize is all that a connection holds between frames. It is not charged.
	idleBufferSize = forward.MaxMessageSize
	// spillBufferSize is how much is gathered for one write to a spill file.
	spillBufferSize = 64 << 10
	// gatherSize is how much of a backlog of small frames is taken at once.
	gatherSize = 512 << 10

	tlsHandshakeByte = 0x16
)

// reader gathers a connection's bytes into blocks of whole frames.
type reader struct {
	stream io.Reader // the socket, or TLS on top of it
	socket *socket
	space  *space
	config *Config

	scanner scanner // nil until the first byte has shown the encoding
	json    bool

	buf       buffer
	whole     int        // buf.data[:whole] is whole frames
	scanned   int        // buf.data[:scanned] has been through the scanner
	frameSize int64      // scanned bytes of the unfinished frame, spilled ones included
	lastSize  int64      // of the previous block: the best guess at the next
	spill     *spillFile // holds what came before buf.data
	err       error      // due once the whole frames before it have been handed out
}

// next returns at least one whole frame, and all those behind it that have already arrived,
// because each call to the pipeline may cost an fsync. The block must be released before the
// following call.
//
// It returns os.ErrDeadlineExceeded, and may be called again, if nothing is whole by wake (unless
// that is zero), or if the connection has been idle for idle_timeout.
func (r *reader) next(ctx context.Context, wake time.Time) (block, error) {
	for {
		r.scan()
		if r.whole > 0 && (r.err != nil || r.spill != nil || len(r.buf.data) >= gatherSize) {
			return r.take(ctx)
		}
		if r.err != nil {
			return block{}, r.failure()
		}
		if len(r.buf.data) == cap(r.buf.data) {
			if r.whole == 0 {
				if err := r.makeRoom(ctx); err != nil {
					return block{}, err
				}
			} else if !r.grow() {
				return r.take(ctx)
			}
		}
		if err := r.read(wake); err != nil {
			if r.whole > 0 {
				return r.take(ctx)
			}
			return block{}, err
		}
	}
}

// read appends to the buffer. It returns timeouts, and keeps other errors in r.err.
func (r *reader) read(wake time.Time) error {
	var deadline time.Time
	if r.inFrame() {
		deadline = time.Now().Add(r.config.ReadTimeout)
	} else if r.config.IdleTimeout > 0 {
		deadline = time.Now().Add(r.config.IdleTimeout)
	}
	waking := !wake.IsZero() && (!r.inFrame() || wake.Before(deadline))
	if waking {
		deadline = wake
	}
	r.socket.deadline, r.socket.polling = deadline, r.whole > 0

	data := r.buf.data
	n, err := r.stream.Read(data[len(data):cap(data)])
	r.buf.data = data[:len(data)+n]
	switch {
	case !errors.Is(err, os.ErrDeadlineExceeded):
		r.err = err
	case n > 0:
	case r.inFrame() && r.whole == 0 && !waking && !r.socket.draining():
		return refuse(reasonReadTimeout, "the sender stalled inside a frame for read_timeout (%v)", r.config.ReadTimeout)
	default:
		return os.ErrDeadlineExceeded
	}
	return nil
}

func (r *reader) inFrame() bool { return r.frameSize > 0 || len(r.buf.data) > r.whole }

// failure tells a connection that ended inside a frame from one that just ended.
func (r *reader) failure() error {
	if _, refused := errors.AsType[*refusal](r.err); !refused && r.inFrame() {
		return refuse(reasonTruncated, "the connection ended inside a frame: %v", r.err)
	}
	return r.err
}

func (r *reader) scan() {
	if r.scanner == nil && !r.detect() {
		return
	}
	limit, key := r.config.Limits.MaxFrameSize, "max_frame_size"
	if r.json && r.config.Limits.MaxRecordSize < limit {
		limit, key = r.config.Limits.MaxRecordSize, "max_record_size, which bounds JSON frames"
	}
	for r.scanned < len(r.buf.data) {
		n, done, err := r.scanner.scan(r.buf.data[r.scanned:])
		r.scanned, r.frameSize = r.scanned+n, r.frameSize+int64(n)
		missing, _ := r.scanner.promised()
		switch size := bytesize.Size(r.frameSize + missing); {
		case err != nil:
			r.abandon(refuse(reasonMalformed, "a frame is broken: %v", err))
		case size > limit:
			r.abandon(refuse(reasonMaxFrameSize, "a frame of %v or more is over %v (limits::%s)", size, limit, key))
		case done:
			r.whole, r.frameSize = r.scanned, 0
		default:
			return
		}
	}
}

// abandon gives up on everything after the last whole frame.
func (r *reader) abandon(err error) {
	r.buf.data, r.scanned, r.err = r.buf.data[:r.whole], r.whole, err
}

// detect chooses the connection's encoding from its first byte, as Fluentd does.
func (r *reader) detect() bool {
	r.buf.data = r.buf.data[len(r.buf.data)-len(bytes.TrimLeft(r.buf.data, jsonSpace)):]
	if len(r.buf.data) == 0 {
		return false
	}
	switch r.buf.data[0] {
	case tlsHandshakeByte:
		r.abandon(refuse(reasonTLS, "the sender speaks TLS, and the receiver has no tls setting"))
		return false
	case '[', '{':
		r.scanner, r.json = &jsonScanner{}, true
	default:
		r.scanner = &msgpackScanner{}
	}
	return true
}

// grow enlarges the buffer in proportion to what the sender has really sent, never to what it
// merely declares.
func (r *reader) grow() bool {
	have := int64(len(r.buf.data))
	if have < idleBufferSize/2 && r.buf.charged == 0 {
		r.buf.data = append(make([]byte, 0, idleBufferSize), r.buf.data...)
		return true
	}
	size := max(min(4*have, have+1<<20), 2*have, r.lastSize+r.lastSize/4, 16<<10)
	missing, stringLength := r.scanner.promised()
	if stringLength >= have {
		// This is a packed payload, and only the options will follow it.
		const optionsRoom = 256
		size = min(max(size, 2*r.lastSize), have+missing+optionsRoom)
	}
	size = min(size, r.space.maxBuffer)
	return have+missing < r.space.maxBuffer && r.space.resize(&r.buf, size)
}

// makeRoom makes room for more of a frame that fills the buffer.
func (r *reader) makeRoom(ctx context.Context) error {
	opening := r.spill == nil
	if opening {
		err := r.space.await(ctx, func() (err error) {
			if !r.grow() {
				r.spill, err = r.space.newSpillFile()
			}
			return err
		})
		if r.spill == nil {
			return err
		}
	}
	if err := r.spill.append(ctx, r.buf.data[:r.scanned]); err != nil {
		return err
	}
	tail := r.buf.data[r.scanned:]
	r.scanned = 0
	if !opening {
		// No record has seen this buffer, so it may be overwritten.
		r.buf.data = append(r.buf.data[:0], tail...)
		return nil
	}
	r.buf.data = tail
	if !r.space.resize(&r.buf, spillBufferSize) {
		r.shrink()
	}
	return nil
}

// take hands out the whole frames.
func (r *reader) take(ctx context.Context) (block, error) {
	frames := r.buf.data[:r.whole:r.whole]
	r.buf.data, r.scanned, r.whole = r.buf.data[r.whole:], r.scanned-r.whole, 0
	r.lastSize = int64(len(frames))
	if r.spill == nil {
		return block{data: frames}, nil
	}
	if err := r.spill.append(ctx, frames); err != nil {
		return block{}, err
	}
	return r.spill.block()
}

// release ends the life of the last block, and gives back the memory that is no longer needed.
func (r *reader) release() {
	r.spill.close()
	r.spill = nil
	if r.buf.charged > 0 && len(r.buf.data) < idleBufferSize {
		r.shrink()
	}
}

func (r *reader) shrink() {
	data := append(make([]byte, 0, idleBufferSize), r.buf.data...)
	r.space.release(&r.buf)
	r.buf.data = data
}

func (r *reader) close() {
	r.spill.close()
	r.space.release(&r.buf)
}
