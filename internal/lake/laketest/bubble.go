package laketest

import (
	"runtime"
	"testing"
	"testing/synctest"
)

// Bubble is synctest.Test for code that writes or reads Parquet. The compressors hold channels,
// which must not cross a bubble's edge, and wait in a sync.Pool, which two collections empty.
func Bubble(t *testing.T, test func(*testing.T)) {
	emptyPools := func() {
		runtime.GC()
		runtime.GC()
	}
	emptyPools()
	defer emptyPools()
	synctest.Test(t, test)
}
