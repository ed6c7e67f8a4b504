package writer

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"
)

func TestOnlyLargeCallsKeepOthersFromBeingEncoded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := room{semaphore.NewWeighted(120), 100}, time.Now()
		call := func(ctx context.Context, size int, takes time.Duration) error {
			return r.encode(ctx, func() ([][]byte, error) { return [][]byte{make([]byte, size)}, nil },
				func([][]byte) error { time.Sleep(takes); return nil })
		}
		for _, size := range []int{10, 10, 1000} {
			go func() { assert.NoError(t, call(t.Context(), size, time.Minute)) }()
			synctest.Wait()
		}
		cancelled, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		require.ErrorIs(t, call(cancelled, 1, 0), context.Canceled)

		hasty, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.NoError(t, call(hasty, 1, 0), "its deadline is for a full spool")
		assert.Equal(t, time.Minute, time.Since(start))
	})
}

func TestAPanicGivesItsTurnBack(t *testing.T) {
	r := room{semaphore.NewWeighted(120), 100}
	require.Panics(t, func() { _ = r.encode(t.Context(), func() ([][]byte, error) { panic("a fault") }, nil) })
	assert.True(t, r.free.TryAcquire(120))
}
