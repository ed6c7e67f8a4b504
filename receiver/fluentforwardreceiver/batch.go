package fluentforwardreceiver

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"golang.org/x/sync/semaphore"

	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/sleep"
)

// maxSliceCost bounds one call to the pipeline, unless a single record is larger.
const maxSliceCost = 4 << 20

// pipeline is the next consumer, and the budget for the decoded records on their way into it.
//
// Connections queue for this budget in order. That is safe because no holder waits for its
// sender, or for more budget: only the consumer can hold them up.
type pipeline struct {
	next      consumer.Logs
	config    *Config
	report    *receiverhelper.ObsReport
	telemetry *telemetry

	budget    *semaphore.Weighted
	capacity  int64
	sliceCost int64
	lists     sync.Pool // of *[]entry

	busy         atomic.Int64 // batches being delivered
	lastAccepted atomic.Int64 // Unix nanoseconds
}

func newPipeline(cfg *Config, next consumer.Logs, report *receiverhelper.ObsReport, t *telemetry) *pipeline {
	capacity := int64(cfg.Limits.Memory) / 2
	return &pipeline{
		next: next, config: cfg, report: report, telemetry: t,
		budget: semaphore.NewWeighted(capacity), capacity: capacity, sliceCost: min(maxSliceCost, capacity/4),
		lists: sync.Pool{New: func() any { return new([]entry) }},
	}
}

// stuck reports whether records are waiting and none have been accepted lately.
func (p *pipeline) stuck() bool {
	return p.busy.Load() > 0 && time.Since(time.Unix(0, p.lastAccepted.Load())) > time.Second
}

// receipt follows the records of a frame that wants an ack.
type receipt struct {
	ack      []byte
	accepted bool // the pipeline took at least one
	refused  bool // at least one was refused by the pipeline or a limit
	failed   bool // the frame is broken, or was interrupted
}

// due reports whether the frame may be acked. One that was taken in part is: sent again, it would
// only double the good records and block its sender's queue. One that was refused whole is not.
func (r *receipt) due() bool { return !r.failed && (r.accepted || !r.refused) }

// batch is one connection's entries on their way to the pipeline.
type batch struct {
	pipeline *pipeline
	peer     string

	entries  *[]entry // nil while the batch is empty
	cost     int64
	limit    int64 // for cost
	reserved int64
	group    *group // of the last entry
}

// price returns what e adds to the batch's cost, and what its group adds besides.
func (b *batch) price(e entry, cost int64) (own, shared int64) {
	cost += int64(len(e.origin.tag)) // Records share its bytes, but only until they are encoded.
	switch g := e.origin.group; {
	case g != nil && b.pipeline.config.KubernetesMetadata && g.takesPods():
		return cost + g.cost, 0 // Each record may need a resource of its own.
	case g != nil && g != b.group:
		return cost, g.cost
	default:
		return cost, 0
	}
}

// fits reports whether add would take e without delivering anything.
func (b *batch) fits(e entry, cost int64) bool {
	own, shared := b.price(e, cost)
	return b.entries == nil || b.cost+own+shared <= b.limit
}

// add appends e, after delivering the batch if it is full. upcoming is the number of bytes that
// e and the entries which may follow it in this batch take on the wire.
func (b *batch) add(ctx context.Context, e entry, cost, upcoming int64) {
	if !b.fits(e, cost) {
		b.flush(ctx)
	}
	own, shared := b.price(e, cost)
	if b.entries == nil {
		// The budget is taken before entries are listed, so a connection that queues holds nothing.
		// A group is counted on top, or a large one would leave room for one record at a time.
		b.limit = max(own, min(upcoming*maxCostPerByte, b.pipeline.sliceCost)) + shared
		b.reserved = min(b.limit, b.pipeline.capacity)
		if b.pipeline.budget.Acquire(ctx, b.reserved) != nil {
			b.reserved = 0 // Shutdown has run out of time; deliver accounts for the entries.
		}
		b.entries = b.pipeline.lists.Get().(*[]entry)
	}
	*b.entries = append(*b.entries, e)
	b.cost, b.group = b.cost+own+shared, e.origin.group
}

// discard takes back the last n entries.
func (b *batch) discard(n int) {
	if n > 0 {
		*b.entries = slices.Delete(*b.entries, len(*b.entries)-n, len(*b.entries))
	}
}

// flush returns when every entry has been accepted, refused for good, or given up at shutdown.
func (b *batch) flush(ctx context.Context) {
	if b.entries == nil {
		return
	}
	p := b.pipeline
	held := min(b.cost, b.reserved)
	p.budget.Release(b.reserved - held)

	if len(*b.entries) > 0 {
		p.busy.Add(1)
		b.deliver(ctx, *b.entries, pcommon.NewTimestampFromTime(time.Now()))
		p.busy.Add(-1)
	}

	p.budget.Release(held)
	clear(*b.entries)
	*b.entries = (*b.entries)[:0]
	p.lists.Put(b.entries)
	b.entries, b.cost, b.group = nil, 0, nil
}

func (b *batch) deliver(ctx context.Context, entries []entry, observed pcommon.Timestamp) {
	err := b.offer(ctx, entries, observed)
	switch {
	case err == nil:
		for _, e := range entries {
			if r := e.origin.receipt; r != nil {
				r.accepted = true
			}
		}
	case !consumererror.IsPermanent(err):
		var lost int64
		for _, e := range entries {
			if r := e.origin.receipt; r != nil {
				r.failed = true // Its sender still has it.
			} else {
				lost++
			}
		}
		b.pipeline.telemetry.dropped(ctx, b.peer, reasonShutdown, lost, err)
	case len(entries) > 1:
		// Halving finds the records that are refused, and lets the others through.
		b.deliver(ctx, entries[:len(entries)/2], observed)
		b.deliver(ctx, entries[len(entries)/2:], observed)
	default:
		if r := entries[0].origin.receipt; r != nil {
			r.refused = true
		}
		b.pipeline.telemetry.dropped(ctx, b.peer, reasonPipeline, 1, err)
	}
}

// offer calls the pipeline until it accepts, refuses for good, or ctx ends. Closing the connection
// instead would lose data: Fluent Bit sends a chunk again only once, and Docker never does.
func (b *batch) offer(ctx context.Context, entries []entry, observed pcommon.Timestamp) error {
	p := b.pipeline
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 50 * time.Millisecond, MaxInterval: 2 * time.Second, Multiplier: 2, RandomizationFactor: 0.5,
	}
	var attempts ledger.Attempts
	for ctx.Err() == nil {
		// The last try's pdata belongs to the consumer, which may have changed it.
		spare := 0
		if p.next.Capabilities().MutatesData {
			spare = spareAttributes
		}
		logs := decode(entries, p.config, spare, observed)
		opCtx := p.report.StartLogsOp(attempts.Next(ctx))
		err := p.next.ConsumeLogs(opCtx, logs)
		p.report.EndLogsOp(opCtx, "fluent", len(entries), err)
		if err == nil {
			p.lastAccepted.Store(time.Now().UnixNano())
		}
		if err == nil || consumererror.IsPermanent(err) {
			return err
		}
		p.telemetry.FluentForwardRetries.Add(ctx, 1)
		p.telemetry.warn("The pipeline is pushing back; holding records to try again", b.peer, "", err)
		sleep.For(ctx, pauses.NextBackOff())
	}
	return context.Cause(ctx)
}
