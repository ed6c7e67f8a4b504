package query

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/lake/format"
	"github.com/fresnel/fresnel/internal/lake/store"
)

// localFile is a file of the lake, and where DuckDB can read it.
type localFile struct {
	catalog.File
	path string
}

// localFiles finds, fetches and checks the files of the named tables. They can be read until
// release is called.
func (l Lake) localFiles(ctx context.Context, named []string, within catalog.Range) (files []localFile, release func(), err error) {
	var remote []store.Entry
	for _, table := range format.Tables {
		if !slices.Contains(named, table.Name) {
			continue
		}
		listed, err := catalog.Files(ctx, l.Store, table.Name, within)
		if err != nil {
			return nil, nil, err
		}
		for _, f := range listed {
			path, isLocal := l.Store.LocalPath(f.Name)
			if !isLocal {
				remote = append(remote, f.Entry)
			}
			files = append(files, localFile{File: f, path: path})
		}
	}
	release = func() {}
	if len(remote) > 0 {
		var paths []string
		if paths, release, err = l.Cache.Fetch(ctx, l.Store, remote); err != nil {
			return nil, nil, err
		}
		for i, path := range paths {
			files[i].path = path
		}
	}
	if err := checkFooters(ctx, files); err != nil {
		release()
		return nil, nil, err
	}
	return files, release, nil
}

func checkFooters(ctx context.Context, files []localFile) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range files {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return catalog.CheckFooter(f.File, f.path)
		})
	}
	return group.Wait()
}
