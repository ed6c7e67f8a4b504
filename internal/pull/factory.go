// Package pull is what the receivers that fetch their own data have in common: one worker behind all of their
// signals, which outlasts an absent state database and a pipeline that pushes back.
package pull

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/fresnel/fresnel/internal/health"
	"github.com/fresnel/fresnel/internal/sleep"
	"github.com/fresnel/fresnel/internal/state"
)

const troubleStarting = "The state database cannot be reached. Nothing is done until it can"

// Worker is a receiver that has started.
type Worker interface {
	// Prepare readies the state database. Run follows, and works until ctx ends. After an error both are
	// called again, unless it wraps state.ErrUnusable.
	Prepare(ctx context.Context) error
	Run(ctx context.Context) error
	Close() error
}

// Factory gives one worker to all signals of a config C, so that its work is done once.
type Factory[C any] struct {
	// Start is called once all pipelines are ready. It should succeed while a server is away.
	Start func(ctx context.Context, cfg *C, host component.Host, sink *Sink) (Worker, error)

	mu   sync.Mutex
	made map[*C]*shared[C]
}

// Logs is a receiver.CreateLogsFunc.
func (f *Factory[C]) Logs(_ context.Context, set receiver.Settings, cfg component.Config, next consumer.Logs) (receiver.Logs, error) {
	return f.share(set, cfg.(*C), func(s *Sink) { s.NextLogs = next })
}

// Metrics is a receiver.CreateMetricsFunc.
func (f *Factory[C]) Metrics(_ context.Context, set receiver.Settings, cfg component.Config, next consumer.Metrics) (receiver.Metrics, error) {
	return f.share(set, cfg.(*C), func(s *Sink) { s.NextMetrics = next })
}

// Traces is a receiver.CreateTracesFunc.
func (f *Factory[C]) Traces(_ context.Context, set receiver.Settings, cfg component.Config, next consumer.Traces) (receiver.Traces, error) {
	return f.share(set, cfg.(*C), func(s *Sink) { s.NextTraces = next })
}

func (f *Factory[C]) share(set receiver.Settings, cfg *C, connect func(*Sink)) (*shared[C], error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.made == nil {
		f.made = map[*C]*shared[C]{}
	}
	if f.made[cfg] == nil {
		f.made[cfg] = &shared[C]{factory: f, cfg: cfg, sink: &Sink{Settings: set}}
	}
	connect(f.made[cfg].sink)
	f.made[cfg].unstarted++
	return f.made[cfg], nil
}

// shared is started and stopped once for each signal, one call at a time.
type shared[C any] struct {
	factory   *Factory[C]
	cfg       *C
	sink      *Sink
	unstarted int

	worker  Worker
	stop    context.CancelFunc // nil unless running
	running sync.WaitGroup
}

func (s *shared[C]) Start(ctx context.Context, host component.Host) (err error) {
	if s.unstarted--; s.unstarted > 0 {
		return nil
	}
	if err := s.sink.Open(host); err != nil {
		return err
	}
	if s.worker, err = s.factory.Start(ctx, s.cfg, host, s.sink); err != nil {
		return err
	}
	ctx, s.stop = context.WithCancel(context.Background())
	s.running.Go(func() {
		if err := keep(ctx, s.worker, s.sink.Health); err != nil {
			componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
		}
	})
	return nil
}

// keep gives an error only if waiting would not mend it.
func keep(ctx context.Context, worker Worker, health *health.Reporter) error {
	for {
		err := worker.Prepare(ctx)
		if err == nil {
			health.Report(troubleStarting, nil)
			err = worker.Run(ctx)
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // whatever a stop interrupted has not failed
		}
		if errors.Is(err, state.ErrUnusable) {
			return err
		}
		health.Report(troubleStarting, err)
		if !sleep.For(ctx, 2*time.Second) {
			return nil
		}
	}
}

// Shutdown cancels the work under way, which stays due.
func (s *shared[C]) Shutdown(context.Context) error {
	s.factory.mu.Lock()
	delete(s.factory.made, s.cfg)
	s.factory.mu.Unlock()
	if s.stop == nil {
		return nil
	}
	s.stop()
	s.stop = nil
	s.running.Wait()
	return s.worker.Close()
}
