package web

import (
	"errors"
	"net/http"

	"github.com/fresnel/fresnel/internal/memory"
)

// A reply is held until its client has read it. Workers bound how fast replies are made, but not how many wait.
const (
	largeReply = 1 << 20
	mostUnsent = 128 << 20 // of large replies; one may pass it
)

// ErrCrowded refuses a large reply.
var ErrCrowded = errors.New("other clients have yet to read their large replies: try again, or ask for less")

// Send writes a whole reply, or else nothing, and gives ErrCrowded.
func (s *Site) Send(w http.ResponseWriter, status int, body []byte) error {
	if size := int64(len(body)); size >= largeReply {
		defer s.unsent.Add(-size)
		if s.unsent.Add(size)-size >= int64(memory.Budget(mostUnsent, 8)) {
			return ErrCrowded
		}
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // only a client that has gone fails it
	return nil
}
