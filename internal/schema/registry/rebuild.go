package registry

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/lake/format"
	"github.com/fresnel/fresnel/internal/lake/store"
	"github.com/fresnel/fresnel/internal/schema"
)

// filesAtOnce hides an object store's latency.
const filesAtOnce = 16

// ErrNotEmpty is Rebuild's refusal to overwrite another lake's registry.
var ErrNotEmpty = errors.New("the database holds another registry, which has fields")

// Rebuild adds what a lake knows and the registry lacks: columns from the files' footers, and
// history from the events table. It gives what it added.
func (r *Registry) Rebuild(ctx context.Context, lake store.Store, replace bool) (added Contents, err error) {
	id, err := claim(ctx, lake, r.Snapshot().ID)
	if err != nil {
		return added, err
	}
	found, err := survey(ctx, lake, id)
	if err != nil {
		return added, err
	}
	// A failure must leave the database as it was, so all of this is one transaction.
	tx, err := r.db.BeginTx(ctx, nil)
	if err != nil {
		return added, err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	known, err := adopt(ctx, tx, id, replace)
	if err != nil {
		return added, err
	}
	if added, err = known.lacks(found); err != nil {
		return added, fmt.Errorf("the lake and the registry disagree: %w", err)
	}
	if err := writeRows(ctx, tx, added); err != nil {
		return added, err
	}
	return added, tx.Commit()
}

// adopt makes the database that of the registry id, and gives what it holds of that.
func adopt(ctx context.Context, tx *sql.Tx, id string, replace bool) (*Snapshot, error) {
	if err := lock(ctx, tx); err != nil {
		return nil, err
	}
	known, err := catchUp(ctx, tx, emptySnapshot())
	switch {
	case err != nil:
		return nil, err
	case replace:
		if _, err := tx.ExecContext(ctx, `DELETE FROM schema_columns; DELETE FROM schema_versions`); err != nil {
			return nil, err
		}
		known = emptySnapshot()
	case known.ID != id && len(known.Columns)+len(known.Datasets) > 0:
		return nil, ErrNotEmpty
	}
	_, err = tx.ExecContext(ctx, `UPDATE schema_registry SET id = $1, epoch = $2`, id, rand.Text())
	return known, err
}

// lacks gives the part of found that s does not have, each column and version once.
func (s *Snapshot) lacks(found Contents) (Contents, error) {
	lacking, names := Contents{Columns: map[string][]schema.Column{}}, s.names.Clone()
	include := func(table string, c schema.Column) error {
		err := names.Keep(c)
		if err == nil && !slices.Contains(s.Columns[table], c) && !slices.Contains(lacking.Columns[table], c) {
			lacking.Columns[table] = append(lacking.Columns[table], c)
		}
		return err
	}
	for table, columns := range found.Columns {
		for _, c := range columns {
			if err := include(table, c); err != nil {
				return lacking, err
			}
		}
	}
	latest := map[schema.Key]int{}
	for _, v := range found.Versions {
		if v.Number <= max(latest[v.Key], s.Datasets[v.Key].Latest()) {
			continue
		}
		latest[v.Key] = v.Number
		for i, c := range v.Added {
			// A sender can fake an event, so one may not overrule a footer, or name a column as it likes.
			if c.Name != "" && (!schema.IsWellNamed(c) || include(v.Table, c) != nil) {
				v.Added[i].Name = ""
			}
		}
		lacking.Versions = append(lacking.Versions, v)
	}
	return lacking, nil
}

// survey reads a lake. The versions come in order of number.
func survey(ctx context.Context, lake store.Store, id string) (found Contents, err error) {
	var mu sync.Mutex
	columns := map[string]map[schema.Column]bool{format.Logs.Name: {}, format.Spans.Name: {}}
	for table, seen := range columns {
		err = errors.Join(err, eachFile(ctx, lake, table, func(ctx context.Context, f catalog.File) error {
			typed, err := format.ReadColumns(lake.ReaderAt(ctx, f.Name), f.Size)
			mu.Lock()
			defer mu.Unlock()
			for _, c := range typed {
				seen[c] = true
			}
			return err
		}))
	}
	err = errors.Join(err, eachFile(ctx, lake, format.Events.Name, func(ctx context.Context, f catalog.File) error {
		logs, err := format.ReadLogs(lake.ReaderAt(ctx, f.Name), f.Size)
		mu.Lock()
		defer mu.Unlock()
		for _, record := range field.Records(logs) {
			if v, ok := schema.Announced(record, id); ok && columns[v.Table] != nil && v.Name == schema.DatasetName(v.Name) {
				found.Versions = append(found.Versions, v)
			}
		}
		return err
	}))
	found.Columns = map[string][]schema.Column{}
	for table, seen := range columns {
		found.Columns[table] = slices.SortedFunc(maps.Keys(seen), func(a, b schema.Column) int { return strings.Compare(a.Name, b.Name) })
	}
	slices.SortFunc(found.Versions, func(a, b schema.Version) int { return cmp.Or(a.Number-b.Number, a.At.Compare(b.At)) })
	return found, err
}

func eachFile(ctx context.Context, lake store.Store, table string, visit func(context.Context, catalog.File) error) error {
	files, err := catalog.Files(ctx, lake, table, catalog.Range{})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	for _, f := range files {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(ctx, f); err != nil {
				return fmt.Errorf("reading %s: %w", f.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}
