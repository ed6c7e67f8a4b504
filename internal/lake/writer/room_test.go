package writer

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"
)

func TestOnlyLargeCallsKeepOthersFromBeingEncoded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := room{semaphore.NewWeighted(120), 100}
		call := func(size int) (func(), error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			_, release, err := r.encode(ctx, func() ([][]byte, error) { return [][]byte{make([]byte, size)}, nil })
			return release, err
		}
		var release func()
		for _, size := range []int{10, 10, 1000} {
			var err error
			release, err = call(size)
			require.NoError(t, err)
		}
		_, err := call(1)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		release()
		_, err = call(1)
		require.NoError(t, err)
	})
}
