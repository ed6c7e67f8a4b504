package idset

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/seal"
)

// universe has both ends of the sequence numbers, where arithmetic can wrap.
func universe() (ids []seal.ID) {
	for stream := range seal.StreamID(2) {
		for n := range uint64(20) {
			ids = append(ids, seal.ID{Stream: stream, Sequence: n}, seal.ID{Stream: stream, Sequence: math.MaxUint64 - n})
		}
	}
	return ids
}

func drawBag(t *rapid.T) (*Bag, map[seal.ID]int) {
	bag, model := new(Bag), map[seal.ID]int{}
	for _, id := range rapid.SliceOfN(rapid.SampledFrom(universe()), 0, 150).Draw(t, "ids") {
		bag.Add(id)
		model[id]++
	}
	return bag, model
}

func requireHolds(t *rapid.T, s Set, wants func(seal.ID) bool) {
	var count uint64
	for _, id := range universe() {
		require.Equal(t, wants(id), s.Has(id), id)
		if wants(id) {
			count++
		}
	}
	require.Equal(t, count, s.Count())
	text, err := s.MarshalText()
	require.NoError(t, err)
	var again Set
	require.NoError(t, again.UnmarshalText(text))
	require.Equal(t, s, again, "no ranges touch, and no stream is empty")
}

func TestSetsAgreeWithMaps(t *testing.T) {
	otlptest.Check(t, func(t *rapid.T) {
		bagA, inA := drawBag(t)
		bagB, inB := drawBag(t)
		a, b := bagA.Set(), bagB.Set()
		requireHolds(t, a.Union(b), func(id seal.ID) bool { return inA[id]+inB[id] > 0 })
		requireHolds(t, a.Intersect(b), func(id seal.ID) bool { return inA[id] > 0 && inB[id] > 0 })
		requireHolds(t, a.Minus(b), func(id seal.ID) bool { return inA[id] > 0 && inB[id] == 0 })

		bagA.AddBag(bagB)
		repeats, extra := bagA.Repeats()
		requireHolds(t, repeats, func(id seal.ID) bool { return inA[id]+inB[id] > 1 })
		want := map[seal.StreamID]uint64{}
		for _, id := range universe() {
			if n := inA[id] + inB[id]; n > 1 {
				want[id.Stream] += uint64(n - 1)
			}
		}
		require.Equal(t, want, extra)
	})
}

func FuzzSetText(f *testing.F) {
	f.Add("3f9c2a71d04be856:0-99,120 0000000000000001:18446744073709551615")
	f.Add("3f9c2a71d04be856:5-4,,-")
	f.Fuzz(func(t *testing.T, text string) {
		var s Set
		if s.UnmarshalText([]byte(text)) == nil {
			var bag Bag
			bag.AddSet(s)
			require.Equal(t, s, bag.Set(), "what is read is in order")
		}
	})
}
