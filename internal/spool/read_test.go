package spool

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/disk/disktest"
)

var three = []string{"first", "the second", "third"}

// damaged writes entries, changes the file, and reads it.
func damaged(t testing.TB, entries []string, change func([]byte) []byte) ([]string, []Damage) {
	t.Helper()
	fsys := disktest.New()
	s := open(t, fsys, roomy)
	require.NoError(t, add(t.Context(), s, entries...))
	s.Seal()
	fsys.Damage(s.segments[0].path, change)
	return contents(t, fsys)
}

// Released spools must stay readable, so these bytes never change.
func TestVersion1Layout(t *testing.T) {
	damaged(t, []string{"a", "bc"}, func(file []byte) []byte {
		assert.Equal(t, "f7465245010000003043d0c1af4610bd61f746524502000000ac022e24a7f50a7c6263", hex.EncodeToString(file))
		return file
	})
}

func TestAnyCutIsATornTail(t *testing.T) {
	ends := []int{0, headerSize + 5, 2*headerSize + 15, 3*headerSize + 20}
	for size := range ends[3] {
		entries, damage := damaged(t, three, func(file []byte) []byte { return file[:size] })
		whole, atEnd := slices.BinarySearch(ends, size)
		if atEnd {
			assert.Empty(t, damage)
		} else {
			whole--
			require.Len(t, damage, 1)
			assert.True(t, damage[0].Torn, "cut at %d", size)
			assert.EqualValues(t, ends[whole], damage[0].Offset)
		}
		assert.Equal(t, strings.Join(three[:whole], ","), strings.Join(entries, ","))
	}
}

func TestZerosAtTheEndAreATornTail(t *testing.T) {
	entries, damage := damaged(t, three, func(file []byte) []byte { return append(file, make([]byte, 4096)...) })
	assert.Equal(t, three, entries)
	require.Len(t, damage, 1)
	assert.True(t, damage[0].Torn)
}

func TestAnyFlippedByteCostsOneEntryAndIsReported(t *testing.T) {
	start := 0
	for i, entry := range three {
		size := headerSize + len(entry)
		for at := start; at < start+size; at++ {
			entries, damage := damaged(t, three, func(file []byte) []byte {
				file[at] ^= 0x10
				return file
			})
			assert.Equal(t, slices.Delete(slices.Clone(three), i, i+1), entries)
			require.Len(t, damage, 1)
			assert.Equal(t, Damage{Path: damage[0].Path, Offset: int64(start), Size: int64(size), Cause: damage[0].Cause}, damage[0])
			assert.Contains(t, damage[0].Error(), folder)
		}
		start += size
	}
}

func TestEntryQuotedInAnotherIsNotRevived(t *testing.T) {
	quoted := string(appendHeader(nil, 0, []byte("ghost"))) + "ghost"
	entries, _ := damaged(t, []string{quoted, "real"}, func(file []byte) []byte {
		file[0] = 0
		return file
	})
	assert.Equal(t, []string{"real"}, entries)
}

// Whatever a file holds, each of its bytes is in exactly one entry or one stretch of damage.
func FuzzScan(f *testing.F) {
	f.Add(append(appendHeader(nil, 0, []byte("a")), 'a', 0, 0))
	f.Fuzz(func(t *testing.T, file []byte) {
		entries, damage := damaged(t, three, func([]byte) []byte { return file })
		accounted := len(entries)*headerSize + len(strings.Join(entries, ""))
		for _, d := range damage {
			accounted += int(d.Size)
		}
		require.Equal(t, len(file), accounted)
	})
}
