package throttleprocessor

import (
	"context"
	"hash/maphash"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/pattern"
)

// outcome is what is decided for one record.
type outcome uint8

const (
	ignored outcome = iota
	passed
	novel
	overLimit
	overQuota
	outcomes
)

func (o outcome) isCut() bool { return o >= overLimit }

// limiter decides which records pass. A batch is charged when it is decided, so that concurrent
// batches cannot spend one allowance twice, and is settled when the pipeline has answered.
type limiter struct {
	cfg       *Config
	refs      []*field.Ref
	owner     *field.Ref
	standard  allowance
	overrides []override
	started   time.Time

	mu       sync.Mutex
	groups   groups
	books    group // only its events: the ledger entries and receipts of every group
	floods   []*flood
	others   *flood   // for the groups beyond max_summaries
	history  *history // nil if nothing passes as novel
	patterns hasher
	quota    *quota // nil if there is none
}

type override struct {
	matches matcher
	allowance
}

func newLimiter(cfg *Config, set component.TelemetrySettings) (*limiter, error) {
	l := &limiter{
		cfg: cfg, owner: field.NewRef(cfg.OwnerKey), patterns: hasher{seed: maphash.MakeSeed()},
		standard: allowance{valueOr(cfg.Limit, unlimited), int64(valueOr(cfg.ByteLimit, unlimited)), cfg.Period},
		started:  time.Now().Add(-1), // so that zero can mean never
		others:   &flood{identity: anonymous("(past max_summaries)"), quietAfter: 2 * cfg.Period},
	}
	l.groups = groups{byKey: map[groupKey]*group{}, capacity: cfg.MaxGroups, busy: l.busy}
	for _, name := range cfg.GroupBy {
		l.refs = append(l.refs, field.NewRef(name))
	}
	for _, o := range cfg.Overrides {
		matches, err := newMatcher(o.Match, set)
		if err != nil {
			return nil, err
		}
		l.overrides = append(l.overrides, override{matches, l.standard.overridden(o)})
	}
	if cfg.NovelLimit > 0 {
		l.history = newHistory()
	}
	if !cfg.Quota.HasValue() {
		return l, nil
	}
	var err error
	l.quota, err = newQuota(*cfg.Quota.Get(), time.Now())
	return l, err
}

func (l *limiter) busy(g *group) float64 {
	part := func(used, of int64) float64 { return float64(used) / float64(max(of, 1)) }
	busy := max(part(g.used.records, g.allowance.records), part(g.used.bytes, g.allowance.bytes),
		part(int64(g.used.events), int64(l.cfg.EventLimit)))
	if l.quota != nil {
		busy = max(busy, part(g.share.debt, l.quota.free()))
	}
	return busy
}

// decide fills in the outcome of each record, from its key.
func (l *limiter) decide(ctx context.Context, b *batch) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b.at = time.Now()
	b.now = b.at.Sub(l.started)
	if l.quota != nil {
		l.quota.advance(b.at)
	}
	var g *group
	var asked, key groupKey // of the record before, whose group is nearly always that of the next
	for i := range b.records {
		r := &b.records[i]
		if r.key != exempt {
			if r.key != asked {
				asked = r.key
				g, key = l.groups.get(asked, b.now)
			}
			r.outcome = l.decideOne(ctx, g, key, &r.located, b)
		}
		b.counts[r.outcome]++
	}
	if l.quota != nil {
		b.spending = l.quota.spending
	}
}

func (l *limiter) decideOne(ctx context.Context, g *group, key groupKey, r *located, b *batch) outcome {
	if b.now >= g.periodEnd {
		g.allowance = l.allowanceFor(ctx, r)
		g.periodEnd, g.used = b.now+g.allowance.period, usage{}
	}
	if event.IsOurs(r.record) && l.passesAsOurs(g, r.record, b) {
		return ignored
	}
	cost := usage{records: 1}
	if l.quota != nil || g.allowance.bytes != unlimited {
		cost.bytes = sizeOf(r.record)
	}
	decided := passed
	switch {
	case !g.allows(cost.bytes):
		decided = overLimit
	case l.quota != nil && !l.quota.allows(&g.share, cost.bytes, g.flood != nil):
		decided = overQuota
	}
	if decided.isCut() {
		if !l.passesAsNovel(g, key, r, cost.bytes, decided, b) {
			return decided
		}
		decided, cost.novel = novel, 1
	}
	if l.quota != nil {
		l.quota.spend(&g.share, cost.bytes, g.flood != nil)
	}
	before := g.passed
	if l.history != nil && l.isNearCut(g, cost.bytes) {
		g.passed = l.history.add(before, b.now, r.record)
	}
	b.charge(g, cost, before)
	return decided
}

// booksFactor times event_limit is the allowance for ledger entries and receipts. A whole fleet's fall
// in one group, and to cut them would blind the audit.
const booksFactor = 100

// passesAsOurs charges one of Fresnel's own records to an allowance for those, if there is any left.
func (l *limiter) passesAsOurs(g *group, record plog.LogRecord, b *batch) bool {
	if b.now >= l.books.periodEnd {
		l.books.periodEnd, l.books.used = b.now+l.standard.period, usage{}
	}
	if l.books.used.events/booksFactor < l.cfg.EventLimit && ledger.IsBookkeeping(record) {
		g = &l.books
	} else if g.used.events >= l.cfg.EventLimit {
		return false
	}
	b.charge(g, usage{events: 1}, g.passed)
	return true
}

// isNearCut reports whether a message that passes now could be read back: only the last few before a cut are.
func (l *limiter) isNearCut(g *group, size int64) bool {
	return g.flood != nil || g.allowance.records-g.used.records < maxLearned ||
		g.allowance.bytes-g.used.bytes < maxLearned*size ||
		l.quota != nil && l.quota.free()-g.share.debt < 2*maxLearned*size
}

func sizeOf(record plog.LogRecord) int64 {
	return int64(new(plog.ProtoMarshaler).LogRecordSize(record))
}

func (l *limiter) allowanceFor(ctx context.Context, r *located) *allowance {
	for i := range l.overrides {
		if l.overrides[i].matches(ctx, r) {
			return &l.overrides[i].allowance
		}
	}
	return &l.standard
}

// passesAsNovel gives a record that is over its allowance a last chance, and otherwise notes the cut.
func (l *limiter) passesAsNovel(g *group, key groupKey, r *located, size int64, why outcome, b *batch) bool {
	f, start := l.floodOf(g, key, r), len(b.messages)
	b.messages = pattern.AppendMessage(b.messages, r.record)
	hash := l.patterns.hash(b.messages[start:], r.record.SeverityNumber())
	if l.history != nil && f != l.others {
		f.novelty.learn(g, l.history, &l.patterns, b.now)
		if g.used.novel < l.cfg.NovelLimit && f.novelty.isNew(hash, b.now) && (l.quota == nil || size <= l.quota.free()) {
			b.messages = b.messages[:start]
			return true
		}
	}
	if size == 0 {
		size = sizeOf(r.record)
	}
	b.cut(f, hash, start, size, why)
	return false
}

func (l *limiter) floodOf(g *group, key groupKey, r *located) *flood {
	if g.flood == nil {
		if len(l.floods) >= l.cfg.MaxSummaries && key >= firstHashed {
			return l.others
		}
		g.flood = &flood{
			identity: identify(key, r, l.refs, l.owner), key: key, group: g,
			novelty: novelty{known: map[patternHash]sighting{}},
			// Cuts come at the end of each period, so those of two in a row may be nearly two apart.
			quietAfter: 2 * g.allowance.period,
		}
		l.floods = append(l.floods, g.flood)
	}
	return g.flood
}

// commit settles a batch that the pipeline accepted.
func (l *limiter) commit(b *batch) {
	if len(b.cuts) == 0 && l.quota == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var wanted int64
	for _, c := range b.cuts {
		c.flood.inFlight--
		cut := tally{records: c.records, bytes: c.bytes, first: b.at, last: b.at}
		cut.patterns = []patternCount{{hash: c.pattern, count: c.records, sample: b.messages[c.sampleFrom:c.sampleTo]}}
		if c.why == overQuota {
			cut.overQuota, wanted = c.records, wanted+c.bytes
		}
		c.flood.count(cut, b.now)
	}
	if l.quota != nil {
		for _, c := range b.charges {
			wanted += c.cost.bytes
		}
		l.quota.wanted += wanted
	}
}

// refund settles a batch that the pipeline refused: its sender will offer it again.
func (l *limiter) refund(b *batch) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range b.cuts {
		c.flood.inFlight--
	}
	for _, c := range b.charges {
		g := c.group
		if g.periodEnd == c.periodEnd {
			g.used.add(c.cost.negated())
		}
		if l.quota != nil && l.quota.End.Equal(b.spending.End) {
			l.quota.refund(&g.share, c.cost.bytes, g.flood != nil)
		}
		if l.history == nil {
			continue
		}
		for _, e := range l.history.chain(c.through, c.after) {
			e.refuse()
		}
		if g.flood != nil {
			g.flood.novelty.forget(c.after, c.through)
		}
	}
}
