package scheduledimportreceiver

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/imports"
	"github.com/fresnel/fresnel/internal/pull"
	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/internal/state"
)

const (
	// cursorFormat is the version of what a cursor's value holds.
	cursorFormat = 1
	// bookkeeping is how long a shutdown waits to note what the pipeline has taken.
	bookkeeping = 5 * time.Second
)

// keeper is one run's task.Keeper.
type keeper struct {
	*claim
	definition *definition
	out        *pull.Sink
}

const ofTask = `receiver = $1 AND task = $2 AND kind = $3`

func (k keeper) args(more ...any) []any {
	return append([]any{k.receiver, k.task, k.definition.Kind}, more...)
}

func (k keeper) Cursor(ctx context.Context, key string) ([]byte, error) {
	found, err := k.read(ctx, ` AND name = $4`, []byte(key))
	return found[key], err
}

func (k keeper) CursorsFrom(ctx context.Context, key string, most int) (map[string][]byte, error) {
	return k.read(ctx, ` AND name >= $4 ORDER BY name LIMIT $5`, []byte(key), most)
}

func (k keeper) read(ctx context.Context, condition string, args ...any) (map[string][]byte, error) {
	found := map[string][]byte{}
	err := state.Each(ctx, k.db, func(rows *sql.Rows) error {
		var (
			name, value []byte
			format      int
		)
		if err := rows.Scan(&name, &value, &format); err != nil {
			return err
		}
		if found[string(name)] = value; format > cursorFormat {
			return fmt.Errorf("a later release stored the task's cursors in format %d, and this one knows up to %d: upgrade fresnel", format, cursorFormat)
		}
		return nil
	}, `SELECT name, value, format FROM import_cursors WHERE length(value) > 0 AND `+ofTask+condition, k.args(args...)...)
	return found, err
}

func (k keeper) Forget(ctx context.Context, key string) error {
	return k.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM import_cursors WHERE name = $4 AND `+ofTask, k.args([]byte(key))...)
		return err
	})
}

func (k keeper) Commit(ctx context.Context, key string, cursor []byte, logs plog.Logs, metrics pmetric.Metrics) (refused int, err error) {
	if logs.ResourceLogs().Len()+metrics.ResourceMetrics().Len() > 0 {
		if refused, err = k.send(ctx, key, logs, metrics); err != nil {
			return 0, err
		}
		// What was taken is noted even at a shutdown, so that a restart repeats nothing.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), bookkeeping)
		defer cancel()
	}
	return refused, k.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO import_cursors (receiver, task, kind, name, format, value, sending) VALUES ($1, $2, $3, $4, $5, $6, 0)
			ON CONFLICT (receiver, task, kind, name) DO UPDATE SET format = $5, value = $6, sending = 0`, k.args([]byte(key), cursorFormat, cursor)...)
		return err
	})
}

func (k keeper) send(ctx context.Context, key string, logs plog.Logs, metrics pmetric.Metrics) (refused int, err error) {
	records, points := logs.LogRecordCount(), metrics.DataPointCount()
	switch {
	case records > 0 && k.out.NextLogs == nil:
		return 0, fmt.Errorf("the task gives logs: add %s to a pipeline of logs", k.receiver)
	case points > 0 && k.out.NextMetrics == nil:
		return 0, fmt.Errorf("the task gives metrics: add %s to a pipeline of metrics", k.receiver)
	}
	isAgain, err := k.noteSending(ctx, key)
	if err != nil {
		return 0, err
	}
	for resource := range signal.Logs.Resources(logs) {
		k.label(resource.Attributes())
	}
	for resource := range signal.Metrics.Resources(metrics) {
		k.label(resource.Attributes())
	}
	if isAgain {
		for item := range signal.Logs.Items(logs) {
			item.Attributes.PutBool(imports.Again, true)
		}
	}
	ofLogs, err := k.out.Logs(ctx, logs)
	if err != nil {
		return 0, err
	}
	ofMetrics, err := k.out.Metrics(ctx, metrics)
	// A pipeline that takes nothing at all is more likely misconfigured than given nothing good.
	if err == nil && (records > 0 && ofLogs.Items == records || points > 0 && ofMetrics.Items == points) {
		err = fmt.Errorf("the pipeline refused a whole batch, which stays to be imported: %w", errors.Join(ofLogs.Cause, ofMetrics.Cause))
	}
	return ofLogs.Items + ofMetrics.Items, err
}

// noteSending reports whether an earlier batch from the same cursor may have got through.
func (k keeper) noteSending(ctx context.Context, key string) (isAgain bool, err error) {
	var attempts int64
	err = k.write(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `INSERT INTO import_cursors AS c (receiver, task, kind, name, format, value, sending) VALUES ($1, $2, $3, $4, $5, $6, 1)
			ON CONFLICT (receiver, task, kind, name) DO UPDATE SET sending = c.sending + 1 RETURNING sending`,
			k.args([]byte(key), cursorFormat, []byte{})...).Scan(&attempts)
	})
	return attempts > 1, err
}

func (k keeper) label(resource pcommon.Map) {
	d := k.definition
	if _, ok := resource.Get("service.name"); !ok {
		resource.PutStr("service.name", cmp.Or(d.Service, d.Name))
	}
	if d.Owner != "" {
		resource.PutStr(event.Owner, d.Owner)
	}
	resource.PutStr(imports.Task, d.Name)
	resource.PutStr(imports.Kind, d.Kind)
}
