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

// partitions lists a table's folders of hours within a range. It does not open those of other days, and
// passes over whatever is not part of the layout.
func partitions(ctx context.Context, lake store.Store, table string, within Range) ([]File, error) {
	isClass := func(f *File, base string) (ok bool) {
		f.Partition.Class, ok = strings.CutPrefix(base, "retention=")
		return ok && f.IsFolder
	}
	isDay := func(f *File, base string) bool {
		day, err := time.Parse("date="+time.DateOnly, base)
		f.Partition.Hour = day
		return err == nil && f.IsFolder && within.Overlaps(day, 24*time.Hour)
	}
	isHour := func(f *File, base string) bool {
		digits, ok := strings.CutPrefix(base, "hour=")
		hour, err := strconv.ParseUint(digits, 10, 8)
		f.Partition.Hour = f.Partition.Hour.Add(time.Duration(hour) * time.Hour)
		return ok && err == nil && hour < 24 && f.IsFolder && within.Overlaps(f.Partition.Hour, time.Hour)
	}

	level := []File{{Entry: store.Entry{Name: table}, Partition: format.Partition{Table: table}}}
	for _, keep := range []func(*File, string) bool{isClass, isDay, isHour} {
		var err error
		if level, err = descend(ctx, lake, level, keep); err != nil {
			return nil, err
		}
	}
	return level, nil
}

// Stored lists every file in a table's folders of hours within a range, whether or not it is part of the table.
func Stored(ctx context.Context, lake store.Store, table string, within Range) ([]File, error) {
	folders, err := partitions(ctx, lake, table, within)
	if err != nil {
		return nil, err
	}
	return descend(ctx, lake, folders, func(f *File, _ string) bool { return !f.IsFolder })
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
// mistyped path, which may well have some other folder named logs.
func HasTables(ctx context.Context, lake store.Store) (bool, error) {
	for _, table := range format.Tables {
		for entry, err := range lake.List(ctx, table.Name) {
			if err != nil {
				return false, fmt.Errorf("cannot list the lake: %w", err)
			}
			if base := path.Base(entry.Name); entry.IsFolder && (strings.HasPrefix(base, "retention=") || base == "metadata") {
				return true, nil
			}
		}
	}
	return false, nil
}
