package spoolprocessor

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/processor"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/disk"
	"github.com/fresnel/fresnel/internal/health"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/internal/spool"
)

// segmentAge only bounds a segment that fills slowly behind others. The drain ends the one that it waits for.
const segmentAge = time.Hour

// queue is the processor for one signal.
type queue[T any] struct {
	set    processor.Settings
	cfg    *Config
	fsys   disk.FS
	signal *signal.Signal[T]
	next   func(context.Context, T) error
	// tell gives the event for a dead letter and its items. Only logs have it.
	tell func(ctx context.Context, letters []deadletter.Letter, held T) T

	spool     *spool.Spool
	box       *deadletter.Box
	telemetry *telemetry
	health    *health.Reporter
	signer    atomic.Pointer[ledger.Signer] // the last one lent that had a key

	closing  chan struct{}
	stopping sync.Once
	abort    context.CancelFunc
	drained  chan error // gives why the spool is not empty, or nil
}

func newQueue[T any](set processor.Settings, cfg *Config, s *signal.Signal[T], next func(context.Context, T) error) *queue[T] {
	return &queue[T]{set: set, cfg: cfg, fsys: disk.OS, signal: s, next: next, closing: make(chan struct{}), drained: make(chan error, 1)}
}

func (*queue[T]) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (q *queue[T]) folder() string {
	return filepath.Join(q.cfg.Directory, q.signal.Name+spool.OTLPFolderSuffix)
}

// Start passes on what an earlier run left, too. The stages after this one are running by now.
func (q *queue[T]) Start(_ context.Context, host component.Host) (err error) {
	if q.telemetry, err = newTelemetry(q.set, q.signal.Name); err != nil {
		return err
	}
	// A segment is one round of requests, which is all that a crash makes us send twice.
	limits := spool.Limits{MaxSize: int64(q.cfg.MaxSize), SegmentSize: int64(q.cfg.RequestSize) * int64(q.cfg.Concurrency), SegmentAge: segmentAge}
	if q.spool, err = spool.Open(q.fsys, q.folder(), limits); err != nil {
		return err
	}
	from := deadletter.Note{Component: "processors::" + q.set.ID.String(), Signal: q.signal.Name}
	q.box = deadletter.NewBox(q.cfg.DeadLetter, q.fsys, from, q.set.Logger)
	q.health = health.New(q.set.Logger, host)

	ctx, abort := context.WithCancel(context.Background())
	q.abort = abort
	go func() { q.drained <- q.drain(ctx) }()
	return q.telemetry.watch(q.spool.Used, limits.MaxSize)
}

// take returns nil once the batch would survive power loss.
func (q *queue[T]) take(ctx context.Context, batch T) error {
	items := q.signal.Count(batch)
	if items == 0 {
		return nil
	}
	if signer := ledger.SignerOf(ctx); signer.HasKey() { // a stage between sends its own records with none
		q.signer.Store(signer)
	}
	entries, err := encode(q.signal, batch, int(q.cfg.RequestSize))
	if err != nil {
		return consumererror.NewPermanent(err)
	}
	ctx, cancel := context.WithTimeout(ctx, q.cfg.Timeout)
	defer cancel()
	switch err = q.spool.Append(ctx, entries, func(*spool.Segment, []spool.Place) {}); {
	case errors.Is(err, spool.ErrTooLarge):
		return consumererror.NewPermanent(err)
	case err == nil:
		q.telemetry.count(outcomeSpooled, items)
	}
	q.health.Report("The spool takes nothing for now, so senders are pushed back", err)
	return err
}

// Shutdown passes on what it can. It gives up at the first failure, or after shutdown_timeout.
func (q *queue[T]) Shutdown(ctx context.Context) (err error) {
	if q.spool == nil {
		return nil
	}
	q.stopping.Do(func() {
		defer q.telemetry.Shutdown()
		ctx, cancel := context.WithTimeout(ctx, q.cfg.ShutdownTimeout)
		defer cancel()
		context.AfterFunc(ctx, q.abort)
		q.spool.Seal()
		close(q.closing)
		if cause := <-q.drained; cause != nil {
			q.set.Logger.Warn("Data is left in the spool. The next start passes it on",
				zap.String("spool", q.folder()), zap.Int64("bytes", q.spool.Used()), zap.Error(cause))
		}
		err = q.spool.Close()
	})
	return err
}
