// Package cache keeps local copies of an object store's files, within a bound that all the
// processes sharing its folder keep together.
package cache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/lake/store"
)

const downloads = 8

// ErrFull is wrapped by the error for files that do not fit within the bound.
var ErrFull = errors.New("the cache is too small")

// Cache is a folder of copies. The folder is created on first use.
type Cache struct {
	Folder  string
	MaxSize bytesize.Size
}

// Fetch returns the local path of a copy of each file, downloading those that it lacks. The
// copies stay until release is called or the process ends.
func (c Cache) Fetch(ctx context.Context, lake store.Store, files []store.Entry) (paths []string, release func(), err error) {
	if c.Folder, err = filepath.Abs(c.Folder); err != nil {
		return nil, nil, err
	}
	wanted := sizes{}
	for _, f := range files {
		name := copyName(lake, f)
		wanted[name] = f.Size
		paths = append(paths, filepath.Join(c.Folder, name))
	}
	held, err := c.reserve(ctx, wanted)
	if err != nil {
		return nil, nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(downloads)
	for i, f := range files {
		group.Go(func() error {
			if err := refresh(ctx, lake, f, paths[i], held.folder); err != nil {
				return fmt.Errorf("cannot fetch %s from the lake: %w", f.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		held.release()
		return nil, nil, err
	}
	return paths, held.release, nil
}

// copyName changes whenever the file is replaced, so a copy is never stale.
func copyName(lake store.Store, f store.Entry) string {
	identity := fmt.Appendf(nil, "%q %q %d %d", lake, f.Name, f.Size, f.Modified.UnixNano())
	return fmt.Sprintf("%x.parquet", sha256.Sum256(identity))
}

// refresh makes sure that a whole copy of f is at path, and marks it as just used.
func refresh(ctx context.Context, lake store.Store, f store.Entry, path, staging string) error {
	if info, err := os.Stat(path); err == nil && info.Size() == f.Size {
		return os.Chtimes(path, time.Time{}, time.Now())
	}
	remote, err := lake.Open(ctx, f.Name)
	if err != nil {
		return err
	}
	defer remote.Close()
	partial, err := os.CreateTemp(staging, "download")
	if err != nil {
		return err
	}
	n, err := io.Copy(partial, io.LimitReader(remote, f.Size+1))
	// Without the sync, power loss could leave a copy of the right size and the wrong content.
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if n != f.Size {
		return fmt.Errorf("it is not the %d bytes long that the store listed", f.Size)
	}
	return os.Rename(partial.Name(), path)
}
