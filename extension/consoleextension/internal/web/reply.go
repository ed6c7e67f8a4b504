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
	r := reply{site: s, pieces: [][]byte{body}}
	defer r.release()
	if err := r.grow(len(body)); err != nil {
		return err
	}
	r.send(w, status)
	return nil
}

// A reply counts as unsent while it is being written too, since a page may be many times the size of its data.
type reply struct {
	site          *Site
	pieces        [][]byte
	size, counted int64
}

func (r *reply) Write(p []byte) (int, error) {
	if len(r.pieces) == 0 || len(r.pieces[len(r.pieces)-1]) >= largeReply {
		r.pieces = append(r.pieces, nil)
	}
	last := &r.pieces[len(r.pieces)-1]
	*last = append(*last, p...)
	return len(p), r.grow(len(p))
}

func (r *reply) grow(n int) error {
	if r.size += int64(n); r.size-r.counted < largeReply {
		return nil
	}
	all := r.site.unsent.Add(r.size - r.counted)
	if r.counted = r.size; all-r.size >= int64(memory.Budget(mostUnsent, 8)) {
		return ErrCrowded
	}
	return nil
}

func (r *reply) send(w http.ResponseWriter, status int) {
	w.WriteHeader(status)
	for _, piece := range r.pieces {
		_, _ = w.Write(piece) // only a client that has gone fails it
	}
}

func (r *reply) release() { r.site.unsent.Add(-r.counted) }
