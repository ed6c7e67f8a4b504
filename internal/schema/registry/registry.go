// Package registry keeps the fields of every dataset, and the names of their columns, in the state
// database. Readers work from a snapshot in memory, so a known shape never waits for the database.
package registry

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/schema"
	"github.com/fresnel/fresnel/internal/state"
)

//go:embed migrations
var migrations embed.FS

const (
	// refreshInterval is how soon another replica's change shows, and how soon an outage is seen to end.
	refreshInterval = 2 * time.Second
	refreshTimeout  = 10 * time.Second
	// extendTimeout is how long a batch may wait for a database that hangs, once in each outage.
	extendTimeout = 5 * time.Second
)

// Registry is safe for concurrent use.
type Registry struct {
	db       *state.Database
	logger   *zap.Logger
	snapshot atomic.Pointer[Snapshot]
	down     atomic.Bool
	turn     chan struct{} // held while the snapshot is replaced; unlike a mutex, waiting for it can end

	stop    context.CancelFunc
	running sync.WaitGroup
}

func newRegistry(db *state.Database, logger *zap.Logger) *Registry {
	r := &Registry{db: db, logger: logger, turn: make(chan struct{}, 1)}
	r.snapshot.Store(emptySnapshot())
	return r
}

// Open reads a database's registry once, and makes it if there is none.
func Open(ctx context.Context, db *state.Database) (*Registry, error) {
	r := newRegistry(db, zap.NewNop())
	return r, r.refresh(ctx)
}

// Of gives the registry that all of a database's users share, which keeps itself up to date. It
// fails only if the database can never work.
func Of(ctx context.Context, db *state.Database, logger *zap.Logger) (*Registry, error) {
	return state.Share(db, "schema", func() (*Registry, error) {
		r := newRegistry(db, logger)
		if err := r.refresh(ctx); errors.Is(err, state.ErrUnusable) {
			return nil, err
		}
		ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
		r.running.Go(func() {
			for {
				select {
				case <-time.After(refreshInterval):
					_ = r.refresh(ctx) // it logs an outage
				case <-ctx.Done():
					return
				}
			}
		})
		return r, nil
	})
}

// Close stops a registry that Of gave. Its database does that.
func (r *Registry) Close() error {
	r.stop()
	r.running.Wait()
	return nil
}

// Snapshot gives what is known now.
func (r *Registry) Snapshot() *Snapshot { return r.snapshot.Load() }

// Down reports whether the database failed when it was last tried.
func (r *Registry) Down() bool { return r.down.Load() }

// update replaces the snapshot with what change gives, and notes whether the database answered.
func (r *Registry) update(ctx context.Context, timeout time.Duration, change func(context.Context) (*Snapshot, error)) (err error) {
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
		var next *Snapshot
		if next, err = change(bounded); err == nil {
			r.snapshot.Store(next)
		}
	case <-bounded.Done():
		err = bounded.Err()
	}
	switch {
	case ctx.Err() != nil: // the caller left, which says nothing of the database
	case err != nil && !r.down.Swap(true):
		r.logger.Warn("The schema registry is not available. Known fields keep their columns, and new ones stay in attributes", zap.Error(err))
	case err == nil && r.down.Swap(false):
		r.logger.Info("The schema registry is available again")
	}
	return err
}

func (r *Registry) refresh(ctx context.Context) error {
	return r.update(ctx, refreshTimeout, func(ctx context.Context) (*Snapshot, error) {
		if r.Snapshot().ID == "" {
			if err := r.create(ctx); err != nil {
				return nil, err
			}
		}
		if !r.Down() {
			return catchUp(ctx, r.db, r.Snapshot())
		}
		// An outage is over only once writing works, or each batch would wait to find that it does not.
		return r.change(ctx, r.Snapshot(), func(*sql.Tx, *Snapshot) error { return nil })
	})
}

func (r *Registry) create(ctx context.Context) error {
	if err := r.db.Migrate(ctx, "schema", migrations); err != nil {
		return err
	}
	_, err := r.db.ExecContext(ctx, `INSERT INTO schema_registry (only_row, id, epoch, serial) VALUES (1, $1, $1, 0) ON CONFLICT DO NOTHING`, rand.Text())
	return err
}

// change calls write as the only writer, with everything that came before, and gives the result.
func (r *Registry) change(ctx context.Context, known *Snapshot, write func(*sql.Tx, *Snapshot) error) (*Snapshot, error) {
	tx, err := r.db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	if err := lock(ctx, tx); err != nil {
		return nil, err
	}
	if known, err = catchUp(ctx, tx, known); err != nil {
		return nil, err
	}
	if err := write(tx, known); err != nil {
		return nil, err
	}
	if known, err = catchUp(ctx, tx, known); err != nil {
		return nil, err
	}
	return known, tx.Commit()
}

// Extend adds fields to datasets, and gives the versions that this call made. Of replicas that
// race to add a field, one makes the version and all get its column.
func (r *Registry) Extend(ctx context.Context, requests []Request, limits Limits) (made []schema.Version, err error) {
	err = r.update(ctx, extendTimeout, func(ctx context.Context) (*Snapshot, error) {
		if r.Down() {
			return nil, errors.New("it failed while this call waited its turn")
		}
		return r.change(ctx, r.Snapshot(), func(tx *sql.Tx, known *Snapshot) error {
			planned := known.plan(requests, limits, time.Now().UTC())
			if made = planned.Versions; len(made) == 0 {
				return nil
			}
			return writeRows(ctx, tx, planned)
		})
	})
	if err != nil {
		return nil, err
	}
	return made, nil
}
