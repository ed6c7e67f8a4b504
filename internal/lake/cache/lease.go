package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/fresnel/fresnel/internal/bytesize"
)

const (
	// patience is how long a reader waits for others to release the room that it needs.
	patience = time.Minute
	retry    = 50 * time.Millisecond

	mutexName   = "fresnel-cache.lock"
	leasePrefix = "fresnel-lease-"
)

// The folder may be one that holds other things. Only names of these shapes are ever removed.
var (
	copyPattern  = regexp.MustCompile(`^[0-9a-f]{64}\.parquet$`)
	leasePattern = regexp.MustCompile(`^` + leasePrefix + `\d+$`)
)

var errBusy = errors.New("other readers hold the room")

// sizes gives the bytes of each copy, by name.
type sizes map[string]int64

func (s sizes) total() (sum bytesize.Size) {
	for _, n := range s {
		sum += bytesize.Size(n)
	}
	return sum
}

// A lease keeps copies from eviction and counts them against the bound before they are
// downloaded. It is a folder with a list of copies, downloads in progress, and a lock that the
// system frees if the holder dies.
type lease struct {
	folder string
	lock   *flock.Flock
}

func leaseAt(folder string) lease {
	return lease{folder: folder, lock: flock.New(filepath.Join(folder, "lock"))}
}

func (l lease) list() string { return filepath.Join(l.folder, "copies.json") }

// release cannot fail in a way that matters: the next reader sweeps up what is left.
func (l lease) release() {
	_ = l.lock.Unlock()
	_ = os.RemoveAll(l.folder)
}

// reserve makes room for the wanted copies and leases them.
func (c Cache) reserve(ctx context.Context, wanted sizes) (lease, error) {
	if need := wanted.total(); need > c.MaxSize {
		return lease{}, fmt.Errorf("%w: the files to read take %s, and it holds %s", ErrFull, need, c.MaxSize)
	}
	for start := time.Now(); time.Since(start) < patience; {
		held, err := c.tryReserve(wanted)
		if err == nil {
			return held, nil
		}
		if !errors.Is(err, errBusy) {
			return lease{}, fmt.Errorf("cannot use the cache in %s: %w", c.Folder, err)
		}
		select {
		case <-ctx.Done():
			return lease{}, ctx.Err()
		case <-time.After(retry):
		}
	}
	return lease{}, fmt.Errorf("%w: other queries kept too much of its %s in use for %s", ErrFull, c.MaxSize, patience)
}

func (c Cache) tryReserve(wanted sizes) (lease, error) {
	// Telemetry is private to the user who could read it from the store.
	if err := os.MkdirAll(c.Folder, 0o700); err != nil {
		return lease{}, err
	}
	mutex := flock.New(filepath.Join(c.Folder, mutexName))
	if locked, err := mutex.TryLock(); err != nil {
		return lease{}, err
	} else if !locked {
		return lease{}, errBusy
	}
	defer mutex.Close()

	entries, err := os.ReadDir(c.Folder)
	if err != nil {
		return lease{}, err
	}
	pinned, err := c.leased(entries)
	if err != nil {
		return lease{}, err
	}
	maps.Copy(pinned, wanted)
	room := c.MaxSize - pinned.total()
	if room < 0 {
		return lease{}, errBusy
	}
	if err := c.evict(entries, pinned, room); err != nil {
		return lease{}, err
	}
	return c.newLease(wanted)
}

// leased returns the copies that live readers hold, and removes the leases of dead ones.
func (c Cache) leased(entries []fs.DirEntry) (sizes, error) {
	pinned := sizes{}
	for _, entry := range entries {
		if !leasePattern.MatchString(entry.Name()) {
			continue
		}
		other := leaseAt(filepath.Join(c.Folder, entry.Name()))
		abandoned, err := other.lock.TryLock()
		if abandoned {
			other.release()
			continue
		}
		var list []byte
		if err == nil {
			list, err = os.ReadFile(other.list())
		}
		if err == nil {
			err = json.Unmarshal(list, &pinned)
		}
		// Leases are released without the mutex, so one may vanish at any point.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return pinned, nil
}

// evict keeps the most recently used copies that fit in room, beside the pinned ones.
func (c Cache) evict(entries []fs.DirEntry, pinned sizes, room bytesize.Size) error {
	var idle []fs.FileInfo
	for _, entry := range entries {
		if _, ok := pinned[entry.Name()]; ok || !copyPattern.MatchString(entry.Name()) {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		idle = append(idle, info)
	}
	slices.SortFunc(idle, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range idle {
		if room -= bytesize.Size(info.Size()); room < 0 {
			if err := os.Remove(filepath.Join(c.Folder, info.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c Cache) newLease(wanted sizes) (lease, error) {
	list, err := json.Marshal(wanted)
	if err != nil {
		return lease{}, err
	}
	folder, err := os.MkdirTemp(c.Folder, leasePrefix)
	if err != nil {
		return lease{}, err
	}
	held := leaseAt(folder)
	if err := errors.Join(held.lock.Lock(), os.WriteFile(held.list(), list, 0o600)); err != nil {
		held.release()
		return lease{}, err
	}
	return held, nil
}
