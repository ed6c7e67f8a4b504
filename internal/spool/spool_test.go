package spool

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/disk/disktest"
)

const folder = "/data/spool"

var roomy = Limits{MaxSize: 1 << 30, SegmentSize: 1 << 20, SegmentAge: time.Hour}

func open(t testing.TB, fsys *disktest.FS, limits Limits) *Spool {
	t.Helper()
	s, err := Open(fsys, folder, limits)
	require.NoError(t, err)
	t.Cleanup(s.Seal)
	return s
}

func add(ctx context.Context, s *Spool, entries ...string) error {
	var raw [][]byte
	for _, entry := range entries {
		raw = append(raw, []byte(entry))
	}
	return s.Append(ctx, raw, func(*Segment, []Place) {})
}

// contents reads every segment on a disk.
func contents(t testing.TB, fsys *disktest.FS) (entries []string, damage []Damage) {
	t.Helper()
	segments, err := List(fsys, folder)
	require.NoError(t, err)
	for _, segment := range segments {
		reader, err := segment.Open()
		require.NoError(t, err)
		found, err := reader.Scan(func(_ Place, entry []byte) error {
			entries = append(entries, string(entry))
			return nil
		})
		require.NoError(t, errors.Join(err, reader.Close()))
		damage = append(damage, found...)
	}
	return entries, damage
}

func isSegmentSync(op, name string) bool {
	return op == "sync" && strings.HasSuffix(name, segmentSuffix)
}

func TestConcurrentCallsShareOneSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := disktest.New()
		s := open(t, fsys, roomy)
		var syncs, returned atomic.Int32
		finish := make(chan struct{})
		fsys.Before(func(op, name string) error {
			if isSegmentSync(op, name) {
				syncs.Add(1)
				<-finish
			}
			return nil
		})
		for i := range 50 {
			go func() {
				assert.NoError(t, add(t.Context(), s, fmt.Sprint(i)))
				returned.Add(1)
			}()
			synctest.Wait()
		}
		assert.Zero(t, returned.Load())
		finish <- struct{}{}
		synctest.Wait()
		assert.EqualValues(t, 1, returned.Load(), "the first sync began before the others wrote")
		close(finish)
		synctest.Wait()
		assert.EqualValues(t, 50, returned.Load())
		assert.EqualValues(t, 2, syncs.Load())
		entries, _ := contents(t, fsys.LosePower(nil))
		assert.Len(t, entries, 50)
	})
}

func TestRefusedEntriesAreTakenBack(t *testing.T) {
	for name, fail := range map[string]func(*disktest.FS){
		"full disk": func(fsys *disktest.FS) { fsys.SetFree(headerSize + 7 + 3) },
		"failed sync": func(fsys *disktest.FS) {
			fsys.Before(func(op, name string) error {
				if isSegmentSync(op, name) {
					return syscall.EIO
				}
				return nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			fsys := disktest.New()
			s := open(t, fsys, roomy)
			require.NoError(t, add(t.Context(), s, "before"))
			fail(fsys)
			require.Error(t, add(t.Context(), s, "refused", "also refused"))
			fsys.Before(nil)
			fsys.SetFree(1000)
			require.NoError(t, add(t.Context(), s, "after"))

			entries, damage := contents(t, fsys.Kill())
			assert.ElementsMatch(t, []string{"before", "after"}, entries)
			assert.Empty(t, damage)
			assert.EqualValues(t, 2*headerSize+len("beforeafter"), s.Used())
		})
	}
}

func TestRefusalsLeaveNoFiles(t *testing.T) {
	fsys := disktest.New()
	s := open(t, fsys, roomy)
	fsys.SetFree(3)
	for range 10 {
		require.ErrorIs(t, add(t.Context(), s, "refused"), syscall.ENOSPC)
	}
	assert.Empty(t, fsys.Files(folder))
	assert.Empty(t, s.segments)
}

func TestFullSpoolWaitsForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, disktest.New(), Limits{MaxSize: 400, SegmentSize: 1 << 20, SegmentAge: time.Hour})
		entry := strings.Repeat("x", 100-headerSize)
		for range 4 {
			require.NoError(t, add(t.Context(), s, entry))
		}
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := add(brief, s, entry)
		require.ErrorIs(t, err, ErrFull)
		require.ErrorContains(t, err, folder)

		var waiting sync.WaitGroup
		waiting.Go(func() { assert.NoError(t, add(t.Context(), s, entry)) })
		synctest.Wait()
		oldest, err := s.Oldest(t.Context())
		require.NoError(t, err)
		require.NoError(t, s.Remove(oldest))
		waiting.Wait()
		assert.EqualValues(t, 400, s.Used())
	})
}

func TestBatchLargerThanTheSpoolIsTaken(t *testing.T) {
	s := open(t, disktest.New(), Limits{MaxSize: 400, SegmentSize: 100, SegmentAge: time.Hour})
	require.NoError(t, add(t.Context(), s, strings.Repeat("x", 1000)))
}

func TestSegmentEndsByAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, started := open(t, disktest.New(), roomy), time.Now()
		var place Place
		require.NoError(t, s.Append(t.Context(), [][]byte{[]byte("a"), []byte("b")}, func(_ *Segment, places []Place) { place = places[1] }))
		segment, err := s.Oldest(t.Context())
		require.NoError(t, err)
		assert.Equal(t, roomy.SegmentAge, time.Since(started))

		reader, err := segment.Open()
		require.NoError(t, err)
		entry, err := reader.Read(place)
		require.NoError(t, err)
		assert.Equal(t, "b", string(entry))
	})
}

func TestSealedSpoolRefusesAndRunsDry(t *testing.T) {
	s := open(t, disktest.New(), roomy)
	require.NoError(t, add(t.Context(), s, "a"))
	s.Seal()
	require.ErrorIs(t, add(t.Context(), s, "b"), ErrClosed)
	segment, err := s.Oldest(t.Context())
	require.NoError(t, err)
	require.NoError(t, s.Remove(segment))
	_, err = s.Oldest(t.Context())
	require.ErrorIs(t, err, ErrClosed)
}

func TestOneWriterAtATime(t *testing.T) {
	fsys := disktest.New()
	first := open(t, fsys, roomy)
	_, err := Open(fsys, folder, roomy)
	require.ErrorIs(t, err, ErrInUse)
	require.NoError(t, first.Close())
	inUse, err := InUse(fsys, folder)
	require.NoError(t, err)
	assert.False(t, inUse)
}

func TestLaterFormatIsRefused(t *testing.T) {
	fsys := disktest.New()
	require.NoError(t, open(t, fsys, roomy).Close())
	_, err := fsys.Create(folder+"/x.v2.spool", 0o600)
	require.NoError(t, err)
	_, err = Open(fsys, folder, roomy)
	require.ErrorContains(t, err, "x.v2.spool is in a later release's format")
}
