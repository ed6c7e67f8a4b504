package parquetexporter

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/lake/format"
	"github.com/fresnel/fresnel/internal/lake/store"
	"github.com/fresnel/fresnel/internal/schema/registry"
	"github.com/fresnel/fresnel/internal/state"
)

const (
	bindTimeout  = 10 * time.Second
	bindInterval = 2 * time.Second
)

// columns follows the schema registry. It gives none until the lake is known to be that registry's.
type columns struct {
	registry *registry.Registry
	lake     store.Store
	bound    atomic.Bool
	latest   atomic.Pointer[typedTables]

	stop    context.CancelFunc
	binding sync.WaitGroup
}

type typedTables struct {
	from        *registry.Snapshot
	logs, spans *format.Typed
}

// openColumns gives nil for an exporter with no state.
func openColumns(ctx context.Context, cfg *Config, host component.Host, logger *zap.Logger) (*columns, error) {
	if cfg.State == nil {
		return nil, nil
	}
	db, err := state.Find(host, *cfg.State)
	if err != nil {
		return nil, err
	}
	c := new(columns)
	if c.registry, err = registry.Of(ctx, db, logger); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	if c.lake, err = store.Open(ctx, cfg.URL); err != nil {
		return nil, err
	}
	ctx, c.stop = context.WithCancel(ctx)
	switch err := c.bind(ctx); {
	case errors.Is(err, registry.ErrOtherRegistry):
		return nil, errors.Join(err, c.close())
	case err != nil:
		logger.Warn("Fields stay in attributes until the lake and the schema registry can both be reached", zap.Error(err))
		c.binding.Go(func() { c.keepTrying(ctx, host) })
	}
	return c, nil
}

func (c *columns) bind(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bindTimeout)
	defer cancel()
	err := c.registry.Bind(ctx, c.lake)
	c.bound.Store(err == nil)
	return err
}

func (c *columns) keepTrying(ctx context.Context, host component.Host) {
	for !c.bound.Load() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(bindInterval):
		}
		if err := c.bind(ctx); errors.Is(err, registry.ErrOtherRegistry) {
			// The Collector may block this call while it shuts down, which waits for this goroutine.
			go componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
			return
		}
	}
}

func (c *columns) now() typedTables {
	if c == nil || !c.bound.Load() {
		return typedTables{}
	}
	tables, snapshot := c.latest.Load(), c.registry.Snapshot()
	if tables == nil || tables.from != snapshot {
		tables = &typedTables{snapshot, format.NewTyped(snapshot.Columns[format.Logs.Name]), format.NewTyped(snapshot.Columns[format.Spans.Name])}
		c.latest.Store(tables)
	}
	return *tables
}

func (c *columns) close() error {
	if c == nil {
		return nil
	}
	c.stop()
	c.binding.Wait()
	return c.lake.Close()
}
