package disk_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/disk"
	"github.com/fresnel/fresnel/internal/disk/disktest"
)

func writeHello(fsys disk.FS) error {
	if err := disk.MkdirAll(fsys, "/a/b", 0o700); err != nil {
		return err
	}
	return disk.WriteFile(fsys, "/a/b/file", 0o600, func(w io.Writer) error {
		_, first := io.WriteString(w, "hel")
		_, second := io.WriteString(w, "lo")
		return errors.Join(first, second)
	})
}

func TestWriteFileIsWholeOrAbsentAtAnyPowerLoss(t *testing.T) {
	for seed := range uint64(20) {
		for moment, done := 0, false; !done; moment++ {
			fsys, left := disktest.New(), moment
			var after *disktest.FS
			fsys.Before(func(string, string) error {
				if left--; left == -1 {
					after = fsys.LosePower(rand.New(rand.NewPCG(seed, 0)))
				}
				return nil
			})
			if done = writeHello(fsys) == nil; done {
				after = fsys.LosePower(nil)
			}
			if data, there := after.Files("/")["/a/b/file"]; there || done {
				require.Equal(t, "hello", string(data), "seed %d, moment %d", seed, moment)
			}
		}
	}
}

func TestWriteFileLeavesNothingOnAFullDisk(t *testing.T) {
	fsys := disktest.New()
	fsys.SetFree(4)
	require.ErrorContains(t, writeHello(fsys), "no space left")
	assert.Empty(t, fsys.Files("/"))
}

// The tests that lean on the double prove nothing unless it really forgets.
func TestPowerLossDiscardsWhatWasNotSynced(t *testing.T) {
	fsys := disktest.New()
	for _, name := range []string{"/name-only", "/both", "/data-only"} {
		f, err := fsys.Create(name, 0o600)
		require.NoError(t, err)
		_, err = io.WriteString(f, "data")
		require.NoError(t, err)
		if name != "/name-only" {
			require.NoError(t, f.Sync())
		}
		if name != "/data-only" {
			require.NoError(t, disk.Sync(fsys, "/"))
		}
	}
	assert.Equal(t, map[string][]byte{"/name-only": nil, "/both": []byte("data")}, fsys.LosePower(nil).Files("/"))
}

func TestLockHasOneHolder(t *testing.T) {
	name := filepath.Join(t.TempDir(), "lock")
	held, err := disk.OS.Lock(name)
	require.NoError(t, err)
	_, err = disk.OS.Lock(name)
	require.ErrorIs(t, err, disk.ErrLocked)
	require.NoError(t, held.Close())
	held, err = disk.OS.Lock(name)
	require.NoError(t, err)
	require.NoError(t, held.Close())
}
