package throttleprocessor

import (
	"iter"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
)

// batch is what was decided in one call. The records are off limits once they are handed on, so it
// holds all that is needed to settle them. Its buffers are reused.
type batch struct {
	keyer   keyer
	records []entrant // in order, until they are handed on
	counts  [outcomes]int64

	at       time.Time
	now      time.Duration // the same, from the processor's start
	spending spending
	charges  []charge
	cuts     []cut
	messages []byte // the samples of cuts
}

type entrant struct {
	located
	key     groupKey
	outcome outcome
}

// charge is a run of one group's records that passed.
type charge struct {
	group          *group
	periodEnd      time.Duration
	cost           usage
	after, through position // the run's messages in the history
}

// cut is a run of like records that did not.
type cut struct {
	flood                *flood
	pattern              patternHash
	why                  outcome
	records, bytes       int64
	sampleFrom, sampleTo int
}

func (b *batch) reset() {
	b.keyer.service.Name = "" // a view of the records
	clear(b.records)
	*b = batch{keyer: b.keyer, records: b.records[:0], charges: b.charges[:0], cuts: b.cuts[:0], messages: b.messages[:0]}
}

// charge follows a pass. The group's newest message was at before.
func (b *batch) charge(g *group, cost usage, before position) {
	g.used.add(cost)
	if last := len(b.charges) - 1; last >= 0 && b.charges[last].group == g {
		b.charges[last].cost.add(cost)
		b.charges[last].through = g.passed
		return
	}
	b.charges = append(b.charges, charge{group: g, periodEnd: g.periodEnd, cost: cost, after: before, through: g.passed})
}

// cut notes a record whose message ends b.messages, from start.
func (b *batch) cut(f *flood, pattern patternHash, start int, size int64, why outcome) {
	if len(b.cuts) > 0 {
		if last := &b.cuts[len(b.cuts)-1]; last.flood == f && last.pattern == pattern && last.why == why {
			last.records, last.bytes, b.messages = last.records+1, last.bytes+size, b.messages[:start]
			return
		}
	}
	f.inFlight++
	b.cuts = append(b.cuts, cut{flood: f, pattern: pattern, why: why, records: 1, bytes: size, sampleFrom: start, sampleTo: len(b.messages)})
}

func locate(logs plog.Logs) iter.Seq[located] {
	return func(yield func(located) bool) {
		for _, resource := range logs.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					if !yield(located{resource, scope, record}) {
						return
					}
				}
			}
		}
	}
}
