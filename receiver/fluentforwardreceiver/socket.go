package fluentforwardreceiver

import (
	"net"
	"os"
	"sync/atomic"
	"time"
)

const (
	// pollTime is the wait for bytes that are probably there already.
	pollTime = 5 * time.Millisecond
	// drainTime is how long, at shutdown, bytes are still taken from a sender that keeps sending.
	drainTime = time.Second
)

// socket is a connection that can be asked for only what has already arrived. It lies beneath
// TLS, which gives one record for each read and so hides how much is waiting.
type socket struct {
	net.Conn

	deadline time.Time // for reads; zero means none
	polling  bool      // reads do not wait for the sender
	filled   bool      // the last read filled its buffer, so more may be waiting

	drainUntil atomic.Pointer[time.Time]
}

func (s *socket) Read(b []byte) (int, error) {
	deadline := s.deadline
	if s.polling {
		if !s.filled {
			return 0, os.ErrDeadlineExceeded
		}
		deadline = time.Now().Add(pollTime)
	}
	// A failure to set a deadline means a closed socket, which the read reports better.
	_ = s.SetReadDeadline(deadline)
	// This comes second so that the line above cannot undo a concurrent drain.
	if until := s.drainUntil.Load(); until != nil {
		if time.Now().After(*until) {
			return 0, os.ErrDeadlineExceeded
		}
		_ = s.SetReadDeadline(time.Now().Add(10 * pollTime))
	}
	n, err := s.Conn.Read(b)
	s.filled = n == len(b)
	return n, err
}

// drain makes reads time out once the bytes in flight are taken. A sender that asks for no acks
// believes those delivered. Any goroutine may call it.
func (s *socket) drain() {
	now := time.Now()
	until := now.Add(drainTime)
	s.drainUntil.Store(&until)
	_ = s.SetReadDeadline(now.Add(10 * pollTime))
}

func (s *socket) draining() bool { return s.drainUntil.Load() != nil }
