package task

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/fresnel/fresnel/internal/imports"
	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/tabular"
)

// turn is how long a run that is catching up keeps its worker from other tasks.
const turn = 5 * time.Second

// Keeper holds one task's cursors, and passes its batches on. It is safe for concurrent use.
type Keeper interface {
	// Cursor gives nil for a key that has none.
	Cursor(ctx context.Context, key string) ([]byte, error)
	// CursorsFrom gives the first few in the order of their keys' bytes, from a key on.
	CursorsFrom(ctx context.Context, key string, most int) (map[string][]byte, error)
	// Commit stores the cursor once the pipelines have taken the batch, but for items that they refuse for good.
	Commit(ctx context.Context, key string, cursor []byte, logs plog.Logs, metrics pmetric.Metrics) (refused int, err error)
	Forget(ctx context.Context, key string) error
}

// Lake runs a statement of `fresnel query` over the rows of a range of time.
type Lake interface {
	Run(ctx context.Context, sql string, within catalog.Range, out tabular.Writer) error
}

// Run is one run of a task. It is safe for concurrent use.
type Run struct {
	Keeper  Keeper
	Lake    Lake
	Started time.Time
	// Up is when this replica began to run tasks.
	Up time.Time

	mu      sync.Mutex
	outcome imports.Outcome
	resume  time.Time
}

// Cursor reads one, which is the zero value if there is none yet. Cursors are stored as JSON, and so their
// fields are a format that every later release must read.
func Cursor[C any](ctx context.Context, run *Run, key string) (cursor C, err error) {
	stored, err := run.Keeper.Cursor(ctx, key)
	if err != nil || stored == nil {
		return cursor, err
	}
	return decode[C](key, stored)
}

// cursorsAtOnce bounds the JSON that is held, and the time for which SQLite serves nobody else.
const cursorsAtOnce = 2000

// EachCursor visits those whose keys have a prefix, which is not empty, in no order.
func EachCursor[C any](ctx context.Context, run *Run, prefix string, visit func(key string, cursor C)) error {
	for from := prefix; strings.HasPrefix(from, prefix); from += "\x00" {
		page, err := run.Keeper.CursorsFrom(ctx, from, cursorsAtOnce)
		if err != nil {
			return err
		}
		for key, stored := range page {
			if from = max(from, key); !strings.HasPrefix(key, prefix) {
				continue
			}
			cursor, err := decode[C](key, stored)
			if err != nil {
				return err
			}
			visit(key, cursor)
		}
		if len(page) < cursorsAtOnce {
			break
		}
	}
	return nil
}

func decode[C any](key string, stored []byte) (cursor C, err error) {
	if err := json.Unmarshal(stored, &cursor); err != nil {
		return cursor, fmt.Errorf("the cursor %q is damaged: %w", key, err)
	}
	return cursor, nil
}

// Commit empties a batch into the pipelines, waiting out any back-pressure, and then moves a cursor. An error
// must end the run. If the process dies between the two, the records of the key's next batch are marked
// imports.Again, so that batch should start at the same place, and be no shorter.
func Commit[C any](ctx context.Context, run *Run, key string, cursor C, batch *Batch) error {
	encoded, err := json.Marshal(cursor)
	if err != nil {
		return err
	}
	logs, metrics := batch.Take()
	items := logs.LogRecordCount() + metrics.DataPointCount()
	refused, err := run.Keeper.Commit(ctx, key, encoded, logs, metrics)
	if err != nil {
		return err
	}
	run.note(func(o *imports.Outcome) { o.Rows += int64(items - refused) })
	if refused > 0 {
		run.Skip(refused, fmt.Sprintf("the pipeline refused %d items for good", refused))
	}
	return nil
}

// More reports whether the run may go on to another batch, when there is more to import. If not, Run
// should return nil, and the task is due again at once. Each run must commit once before it asks.
func (r *Run) More() bool {
	more := time.Since(r.Started) < turn
	r.note(func(o *imports.Outcome) { o.Behind = o.Behind || !more })
	return more
}

// Reached notes that a source is imported up to a time. The earliest of a run gives its lag.
func (r *Run) Reached(t time.Time) {
	r.note(func(o *imports.Outcome) {
		if o.Reached.IsZero() || t.Before(o.Reached) {
			o.Reached = t
		}
	})
}

// Skip counts rows or lines that are passed over for good. The reason says where and why, and quotes no data.
func (r *Run) Skip(count int, reason string) {
	r.note(func(o *imports.Outcome) { o.Skipped += int64(count); o.Tell(reason) })
}

// Postpone has the task run again at a time, unless it is due sooner, and tells why.
func (r *Run) Postpone(until time.Time, reason string) {
	r.note(func(o *imports.Outcome) { r.resume = until; o.Tell(reason) })
}

// Postponed gives the time that Postpone was given, or else zero.
func (r *Run) Postponed() (until time.Time) {
	r.note(func(*imports.Outcome) { until = r.resume })
	return until
}

// Fail notes that one of several sources could not be read. The run goes on, and the next is not hastened.
func (r *Run) Fail(err error) {
	r.note(func(o *imports.Outcome) { o.Fail(err) })
}

// Outcome gives what has been noted so far.
func (r *Run) Outcome() (outcome imports.Outcome) {
	r.note(func(o *imports.Outcome) { outcome = *o })
	return outcome
}

func (r *Run) note(change func(*imports.Outcome)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.outcome)
}
