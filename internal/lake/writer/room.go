package writer

import (
	"context"
	"fmt"
	"math"

	"golang.org/x/sync/semaphore"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/memory"
)

// encoding is what one call may take while it is encoded: a record's escapes, or a resource in many
// hours, can make far more of it than its receiver has allowed for.
const encoding = 256 * bytesize.MiB

// room bounds the memory of the calls that are on their way to the spool. With no limit on Go's, none waits.
type room struct {
	free *semaphore.Weighted
	turn int64
}

func newRoom() room {
	half := memory.Budget(math.MaxInt64, 2)
	return room{semaphore.NewWeighted(int64(half + half/2)), int64(min(encoding, half+half/4))}
}

// encode holds the most that a call may take until it is known what this one does, and that until release.
func (r room) encode(ctx context.Context, encode func() ([][]byte, error)) (chunks [][]byte, release func(), err error) {
	if !r.free.TryAcquire(r.turn) {
		if err := r.free.Acquire(ctx, r.turn); err != nil {
			return nil, func() {}, fmt.Errorf("other calls are still waiting for the spool: %w", err)
		}
	}
	chunks, err = encode()
	var held int64
	for _, c := range chunks {
		held = min(held+int64(cap(c)), r.turn)
	}
	r.free.Release(r.turn - held)
	return chunks, func() { r.free.Release(held) }, err
}
