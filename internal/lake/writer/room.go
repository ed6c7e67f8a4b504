package writer

import (
	"context"
	"errors"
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

// encode holds the most that a call may take until it is known what this one does, and that until store returns.
func (r room) encode(ctx context.Context, encode func() ([][]byte, error), store func([][]byte) error) error {
	if err := r.await(ctx); err != nil {
		return err
	}
	held := r.turn
	defer func() { r.free.Release(held) }()
	chunks, err := encode()
	if len(chunks) == 0 {
		return err
	}
	var size int64
	for _, c := range chunks {
		size += int64(cap(c))
	}
	held = min(size, r.turn)
	r.free.Release(r.turn - held)
	return store(chunks)
}

// await outlasts a deadline, which is for a spool that is full. The calls ahead then meet their own, and make way.
func (r room) await(ctx context.Context) error {
	if r.free.TryAcquire(r.turn) {
		return nil
	}
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})()
	return r.free.Acquire(patient, r.turn)
}
