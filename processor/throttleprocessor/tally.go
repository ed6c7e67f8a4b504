package throttleprocessor

import (
	"cmp"
	"slices"
	"time"
)

const (
	countedPatterns = 16
	shownPatterns   = 5
)

// tally is what a group has had cut since its last summary.
type tally struct {
	records, bytes, overQuota int64
	first, last               time.Time
	patterns                  []patternCount
}

// patternCount is a counter of the Space-Saving algorithm, which finds the frequent patterns among
// any number of rare ones.
type patternCount struct {
	hash      patternHash
	count     int64 // certain
	inherited int64 // from the pattern that it replaced; only ranks it
	sample    []byte
}

// merge adds other, whose samples it copies.
func (t *tally) merge(other tally) {
	if t.records == 0 || other.first.Before(t.first) {
		t.first = other.first
	}
	if other.last.After(t.last) {
		t.last = other.last
	}
	t.records, t.bytes, t.overQuota = t.records+other.records, t.bytes+other.bytes, t.overQuota+other.overQuota
	for _, p := range other.patterns {
		t.countPattern(p)
	}
}

func (t *tally) countPattern(p patternCount) {
	rarest := 0
	for i := range t.patterns {
		if t.patterns[i].hash == p.hash {
			t.patterns[i].count += p.count
			return
		}
		if t.patterns[i].rank() < t.patterns[rarest].rank() {
			rarest = i
		}
	}
	if len(t.patterns) < countedPatterns {
		rarest, t.patterns = len(t.patterns), append(t.patterns, patternCount{})
	}
	slot := &t.patterns[rarest]
	*slot = patternCount{hash: p.hash, count: p.count, inherited: slot.rank(), sample: append(slot.sample[:0], p.sample...)}
}

func (p *patternCount) rank() int64 { return p.count + p.inherited }

func (t *tally) top() []patternCount {
	slices.SortStableFunc(t.patterns, func(a, b patternCount) int { return cmp.Compare(b.count, a.count) })
	return t.patterns[:min(len(t.patterns), shownPatterns)]
}
