package throttleprocessor

import (
	"context"
	"hash/maphash"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/ledger"
)

// reportTimeout bounds the wait for a pipeline that is pushing back on a summary.
const reportTimeout = 10 * time.Second

// throttle does without processorhelper, which would hide the next consumer's answer from it.
type throttle struct {
	set       processor.Settings
	cfg       *Config
	next      consumer.Logs
	ignore    []matcher
	limiter   *limiter
	telemetry *telemetry
	batches   sync.Pool
	store     *quotaStore // nil unless the quota has storage

	stop    context.CancelFunc // nil until started
	running sync.WaitGroup
}

func newThrottle(set processor.Settings, cfg *Config, next consumer.Logs) (*throttle, error) {
	limiter, err := newLimiter(cfg, set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	t := &throttle{set: set, cfg: cfg, next: next, limiter: limiter}
	for _, m := range cfg.Ignore {
		matches, err := newMatcher(m, set.TelemetrySettings)
		if err != nil {
			return nil, err
		}
		t.ignore = append(t.ignore, matches)
	}
	if cfg.Action == actionMark {
		t.ignore = append(t.ignore, isMarked)
	}
	seed := maphash.MakeSeed()
	t.batches.New = func() any { return &batch{keyer: keyer{seed: seed, refs: limiter.refs}} }
	t.telemetry, err = newTelemetry(set, limiter)
	return t, err
}

// isMarked matches what an earlier hop has sent the cheap way already.
func isMarked(_ context.Context, l *located) bool {
	mark, ok := l.record.Attributes().Get(event.Throttled)
	return ok && mark.Bool()
}

func (t *throttle) Capabilities() consumer.Capabilities {
	return consumer.Capabilities{MutatesData: false}
}

func (t *throttle) Start(ctx context.Context, host component.Host) (err error) {
	if q := t.cfg.Quota.Get(); q != nil && q.Storage != nil {
		if t.store, err = openQuotaStore(ctx, host, t.set, *q); err != nil {
			return err
		}
		t.limiter.restore(t.store.saved)
	}
	ctx, t.stop = context.WithCancel(context.WithoutCancel(ctx))
	t.every(ctx, t.cfg.SummaryInterval, func() {
		_, _ = t.report(context.WithoutCancel(ctx)) // what is refused goes into the next one
	})
	if q := t.cfg.Quota.Get(); q != nil {
		t.every(ctx, payInterval(q.Period), t.limiter.payDebts)
	}
	return nil
}

func (t *throttle) every(ctx context.Context, interval time.Duration, do func()) {
	t.running.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				do()
			case <-ctx.Done():
				return
			}
		}
	})
}

func (t *throttle) Shutdown(ctx context.Context) error {
	t.telemetry.Shutdown()
	if t.stop == nil {
		return nil
	}
	t.stop()
	t.stop = nil
	t.running.Wait()
	if r, err := t.report(ctx); err != nil {
		for _, s := range r.summaries {
			t.set.Logger.Warn("The pipeline refused a group's last summary",
				zap.String("group", s.flood.subject), zap.Int64("dropped", s.cut.records), zap.Error(err))
		}
	}
	if t.store != nil {
		return t.store.close(ctx, t.limiter.spending())
	}
	return nil
}

// report sends the summaries and alerts that are due.
func (t *throttle) report(ctx context.Context) (r report, err error) {
	r = t.limiter.takeReport()
	if logs := r.logs(t.cfg, t.set.ID); logs.LogRecordCount() > 0 {
		ctx, cancel := context.WithTimeout(ctx, reportTimeout)
		defer cancel()
		err = t.next.ConsumeLogs(ctx, logs)
	}
	t.limiter.settleReport(r, err == nil)
	return r, err
}

func (t *throttle) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	b := t.batches.Get().(*batch)
	defer t.batches.Put(b)
	defer b.reset()
	t.classify(ctx, logs, b)
	t.limiter.decide(ctx, b)
	if t.store != nil {
		t.store.cover(ctx, b.spending)
	}
	out := logs
	if len(b.cuts) > 0 && t.cfg.Action != actionDryRun {
		ctx = ledger.Unrepeatable(ctx)
		out = t.act(ctx, b.records)
	}
	if out.ResourceLogs().Len() > 0 {
		if err := t.next.ConsumeLogs(ctx, out); err != nil {
			t.limiter.refund(b)
			if out != logs {
				return consumererror.NewLogs(err, logs) // in place of any part of the copy that err holds
			}
			return err
		}
	}
	t.limiter.commit(b)
	t.telemetry.count(ctx, b.counts)
	return nil
}

// classify gives each record its key. It takes no lock, so conditions run in parallel.
func (t *throttle) classify(ctx context.Context, logs plog.Logs, b *batch) {
	for _, resource := range logs.ResourceLogs().All() {
		b.keyer.enter(resource.Resource().Attributes())
		for _, scope := range resource.ScopeLogs().All() {
			for records, i := scope.LogRecords(), 0; i < records.Len(); i++ {
				b.records = append(b.records, entrant{})
				r := &b.records[len(b.records)-1]
				if r.resource, r.scope, r.record = resource, scope, records.At(i); !t.ignores(ctx, &r.located) {
					r.key = b.keyer.key(r.record.Attributes())
				}
			}
		}
	}
}

func (t *throttle) ignores(ctx context.Context, r *located) bool {
	for _, matches := range t.ignore {
		if matches(ctx, r) {
			return true
		}
	}
	return false
}

var receiptReasons = [outcomes]string{overLimit: "throttle.over_limit", overQuota: "throttle.over_quota"}

// act gives the batch with its cuts marked, or dropped for a receipt. That is a copy, because a receiver
// may offer the original again, and its cuts must then be judged and counted anew.
func (t *throttle) act(ctx context.Context, decided []entrant) plog.Logs {
	out := plog.NewLogs()
	var drops ledger.Drops
	var from located
	var resource plog.ResourceLogs
	var scope plog.ScopeLogs
	for i := range decided {
		r := &decided[i]
		if r.outcome.isCut() && t.cfg.Action == actionDrop {
			drops.Add(receiptReasons[r.outcome], r.record)
			continue
		}
		if r.resource != from.resource {
			resource = out.ResourceLogs().AppendEmpty()
			resource.SetSchemaUrl(r.resource.SchemaUrl())
			r.resource.Resource().CopyTo(resource.Resource())
		}
		if r.scope != from.scope {
			scope = resource.ScopeLogs().AppendEmpty()
			scope.SetSchemaUrl(r.scope.SchemaUrl())
			r.scope.Scope().CopyTo(scope.Scope())
		}
		record := scope.LogRecords().AppendEmpty()
		if r.record.CopyTo(record); r.outcome.isCut() {
			record.Attributes().PutBool(event.Throttled, true)
		}
		from = r.located
	}
	drops.AppendTo(out, ledger.SignerOf(ctx), "processors::"+t.set.ID.String())
	return out
}
