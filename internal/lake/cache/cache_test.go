package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/lake/laketest"
	"github.com/fresnel/fresnel/internal/lake/store"
)

const fileSize = 100

// fixture is a lake of files named by a letter and filled with it, and a cache with room for three.
type fixture struct {
	Cache
	lake *laketest.Bucket
}

func newFixture(t *testing.T) fixture {
	contents := map[string][]byte{}
	for _, letter := range "abcdef" {
		contents[string(letter)] = bytes.Repeat([]byte{byte(letter)}, fileSize)
	}
	return fixture{Cache{Folder: t.TempDir(), MaxSize: 3 * fileSize}, laketest.NewBucket(contents)}
}

func entries(letters string) (files []store.Entry) {
	for _, letter := range letters {
		files = append(files, store.Entry{Name: string(letter), Size: fileSize})
	}
	return files
}

// hold fetches files, and checks when they are released that they are still whole.
func (f fixture) hold(t *testing.T, letters string) (release func()) {
	paths, done, err := f.Fetch(t.Context(), f.lake, entries(letters))
	if !assert.NoError(t, err) {
		return func() {}
	}
	return func() {
		defer done()
		for i, path := range paths {
			data, err := os.ReadFile(path)
			assert.NoError(t, err)
			assert.Equal(t, f.lake.Files[letters[i:i+1]].Data, data)
		}
	}
}

func (f fixture) downloaded() []string {
	_, opened := f.lake.Requests()
	return opened
}

func (f fixture) stored(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(f.Folder, pattern))
	require.NoError(t, err)
	return paths
}

func TestLeastRecentlyUsedCopyGoesFirst(t *testing.T) {
	f := newFixture(t)
	f.hold(t, "abc")()
	assert.Equal(t, []string{"a", "b", "c"}, f.downloaded())
	for _, path := range f.stored(t, "*.parquet") {
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}
	f.hold(t, "ac")()
	f.hold(t, "d")()
	f.hold(t, "acd")()
	assert.Equal(t, []string{"d"}, f.downloaded())
	assert.Len(t, f.stored(t, "*.parquet"), 3)
}

func TestReplacedFileIsFetchedAgain(t *testing.T) {
	f := newFixture(t)
	f.hold(t, "a")()
	_, release, err := f.Fetch(t.Context(), f.lake, []store.Entry{{Name: "a", Size: fileSize, Modified: time.Unix(1, 0)}})
	require.NoError(t, err)
	release()
	assert.Equal(t, []string{"a", "a"}, f.downloaded())
}

func TestTooMuchIsRefusedBeforeDownloading(t *testing.T) {
	f := newFixture(t)
	_, _, err := f.Fetch(t.Context(), f.lake, entries("abcd"))
	require.ErrorIs(t, err, ErrFull)
	require.ErrorContains(t, err, "take 400 B, and it holds 300 B")
	assert.Empty(t, f.downloaded())
}

func TestFailedDownloadLeavesNothing(t *testing.T) {
	f := newFixture(t)
	for _, file := range []store.Entry{{Name: "a", Size: fileSize + 1}, {Name: "a", Size: fileSize - 1}, {Name: "gone", Size: 1}} {
		_, _, err := f.Fetch(t.Context(), f.lake, []store.Entry{file})
		require.ErrorContains(t, err, "cannot fetch "+file.Name)
		assert.Equal(t, []string{filepath.Join(f.Folder, mutexName)}, f.stored(t, "*"))
	}
}

func TestReaderWaitsForRoomThatAnotherHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		release := f.hold(t, "ab")
		f.hold(t, "bc")() // a shared copy counts once

		_, _, err := f.Fetch(t.Context(), f.lake, entries("de"))
		require.ErrorIs(t, err, ErrFull)
		require.ErrorContains(t, err, "other queries")

		time.AfterFunc(patience/2, release)
		f.hold(t, "def")()
	})
}

func TestDeadReadersLeaseIsSweptAndOtherFilesStay(t *testing.T) {
	f := newFixture(t)
	other := filepath.Join(f.Folder, "holiday.parquet")
	require.NoError(t, os.WriteFile(other, make([]byte, 10*fileSize), 0o600))
	dead, err := f.reserve(t.Context(), sizes{"x": 3 * fileSize})
	require.NoError(t, err)
	require.NoError(t, dead.lock.Unlock())

	f.hold(t, "abc")()
	assert.NoDirExists(t, dead.folder)
	assert.FileExists(t, other)
}

func TestConcurrentReadersKeepTheirCopies(t *testing.T) {
	f := newFixture(t)
	var readers sync.WaitGroup
	for _, letters := range []string{"ab", "bc", "cd", "def", "a", "fa"} {
		readers.Go(func() {
			for range 10 {
				f.hold(t, letters)()
			}
		})
	}
	readers.Wait()
	assert.LessOrEqual(t, len(f.stored(t, "*.parquet")), 3)
}
