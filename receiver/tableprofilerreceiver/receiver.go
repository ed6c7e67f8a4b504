package tableprofilerreceiver

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/fresnel/fresnel/internal/health"
	"github.com/fresnel/fresnel/internal/jobs"
	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/state"
	"github.com/fresnel/fresnel/internal/tables/monitor"
	"github.com/fresnel/fresnel/internal/tables/store"
)

const troubleStarting = "The state database cannot be reached. No table is watched until it can"

// profiler is started and stopped once for each signal, one call at a time.
type profiler struct {
	cfg       *Config
	sink      *sink
	forget    func()
	unstarted int

	source  *source.Source
	stop    context.CancelFunc // nil unless running
	running sync.WaitGroup
}

// Start waits for its last call, by which both pipelines are ready. It comes up while the source or the state is away.
func (p *profiler) Start(_ context.Context, host component.Host) error {
	if p.unstarted--; p.unstarted > 0 {
		return nil
	}
	db, err := state.Find(host, p.cfg.State)
	if err != nil {
		return err
	}
	if p.source, err = source.Open(string(p.cfg.Source), p.cfg.Limits); err != nil {
		return err
	}
	p.sink.health = health.New(p.sink.set.Logger, host)
	var ctx context.Context
	ctx, p.stop = context.WithCancel(context.Background())
	p.running.Go(func() {
		for ticks := time.Tick(2 * time.Second); ; {
			err := p.run(ctx, db)
			if ctx.Err() != nil {
				return
			}
			if errors.Is(err, state.ErrUnusable) {
				componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
				return
			}
			p.sink.health.Report(troubleStarting, err)
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	return nil
}

func (p *profiler) run(ctx context.Context, db *state.Database) (err error) {
	id := p.sink.set.ID
	m := &monitor.Monitor{Name: cmp.Or(id.Name(), id.String()), Config: p.cfg.Monitoring, Source: p.source, Sink: p.sink, Now: time.Now}
	if m.Store, err = store.Open(ctx, db); err != nil {
		return err
	}
	if err := m.Register(ctx); err != nil {
		return err
	}
	p.sink.health.Report(troubleStarting, nil)
	queue := jobs.Queue{Name: id.String(), Workers: p.cfg.Limits.MaxConnections, Due: m.Due, Work: m.Work, Report: p.sink.health.Report, Tick: time.Second}
	return queue.Run(ctx, db)
}

// Shutdown cancels the jobs under way. Their tables stay due.
func (p *profiler) Shutdown(context.Context) error {
	if p.forget(); p.stop == nil {
		return nil
	}
	p.stop()
	p.stop = nil
	p.running.Wait()
	return p.source.Close()
}
