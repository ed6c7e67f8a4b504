// Package catalog finds the files that make up a lake's tables.
package catalog

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/internal/lake/format"
	"github.com/fresnel/fresnel/internal/lake/store"
)

// listings is how many folders are listed at once. Each is a round trip to an object store.
const listings = 16

// Range is the times from Since up to, but not including, Until. A zero end is open.
type Range struct {
	Since, Until time.Time
}

func (r Range) overlaps(start time.Time, length time.Duration) bool {
	return (r.Since.IsZero() || start.Add(length).After(r.Since)) &&
		(r.Until.IsZero() || start.Before(r.Until))
}

// File is one Parquet file of a table.
type File struct {
	store.Entry
	Partition format.Partition
}

// Files lists a table's files that can hold rows within a range, sorted by name. It does not
// open the folders of other days and hours, and passes over whatever is not part of the layout.
func Files(ctx context.Context, lake store.Store, table string, within Range) ([]File, error) {
	isClass := func(f *File, base string) (ok bool) {
		f.Partition.Class, ok = strings.CutPrefix(base, "retention=")
		return ok && f.IsFolder
	}
	isDay := func(f *File, base string) bool {
		day, err := time.Parse("date="+time.DateOnly, base)
		f.Partition.Hour = day
		return err == nil && f.IsFolder && within.overlaps(day, 24*time.Hour)
	}
	isHour := func(f *File, base string) bool {
		digits, ok := strings.CutPrefix(base, "hour=")
		hour, err := strconv.ParseUint(digits, 10, 8)
		f.Partition.Hour = f.Partition.Hour.Add(time.Duration(hour) * time.Hour)
		return ok && err == nil && hour < 24 && f.IsFolder && within.overlaps(f.Partition.Hour, time.Hour)
	}
	isData := func(f *File, base string) bool {
		// A leading "." or "_" marks work in progress, by our writer's convention and by Spark's.
		return !f.IsFolder && strings.HasSuffix(base, ".parquet") && base[0] != '.' && base[0] != '_'
	}

	level := []File{{Entry: store.Entry{Name: table}, Partition: format.Partition{Table: table}}}
	for _, keep := range []func(*File, string) bool{isClass, isDay, isHour, isData} {
		var err error
		if level, err = descend(ctx, lake, level, keep); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(level, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return level, nil
}

// descend lists folders and returns the entries that keep accepts. Each entry starts with its
// folder's partition, which keep narrows.
func descend(ctx context.Context, lake store.Store, folders []File, keep func(f *File, base string) bool) ([]File, error) {
	found := make([][]File, len(folders))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(listings)
	for i, folder := range folders {
		group.Go(func() error {
			for entry, err := range lake.List(ctx, folder.Name) {
				if err != nil {
					return fmt.Errorf("cannot list the lake's folder %s: %w", folder.Name, err)
				}
				if f := (File{Entry: entry, Partition: folder.Partition}); keep(&f, path.Base(entry.Name)) {
					found[i] = append(found[i], f)
				}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

// HasTables reports whether the lake holds a folder of any table. It tells a lake from a
// mistyped path.
func HasTables(ctx context.Context, lake store.Store) (bool, error) {
	for _, table := range format.Tables {
		for _, err := range lake.List(ctx, table.Name) {
			if err != nil {
				return false, fmt.Errorf("cannot list the lake: %w", err)
			}
			return true, nil
		}
	}
	return false, nil
}
