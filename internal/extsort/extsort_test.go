package extsort

import (
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOrderIsThatOfAStableSortWhateverTheMemory(t *testing.T) {
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	t.Setenv("TMPDIR", folder)
	var pairs [][2]string
	for i := range 3000 {
		pairs = append(pairs, [2]string{strconv.Itoa(random.IntN(300))[1:], strconv.Itoa(i) + strings.Repeat("x", i%1000/999*3*blockSize)})
	}
	want := slices.SortedStableFunc(slices.Values(pairs), func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	for _, memory := range []int{1000, 50_000, 1 << 30} {
		s, seen := New(memory), 0
		for _, pair := range pairs {
			require.NoError(t, s.Add([]byte(pair[0]), []byte(pair[1])))
		}
		require.NoError(t, s.Each(func(value []byte) error {
			require.Equal(t, want[seen][1], string(value))
			seen++
			return nil
		}))
		require.Equal(t, len(want), seen)
		left, err := os.ReadDir(folder)
		require.NoError(t, err)
		require.Empty(t, left)
		require.NoError(t, s.Close())
	}
}

func TestAMergeHoldsOneValueAtATime(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	const runs, size = 32, 1 << 20
	s := New(size)
	for i := range runs {
		require.NoError(t, s.Add([]byte{byte(i)}, make([]byte, size)))
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, s.Each(func([]byte) error { return nil }))
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(runs*size/2))
	require.NoError(t, s.Close())
}
