package throttleprocessor

import (
	"cmp"
	"math"
	"time"

	"github.com/fresnel/fresnel/internal/bytesize"
)

// unlimited is a limit that is not set.
const unlimited = math.MaxInt64

// allowance is what a group may pass in each period.
type allowance struct {
	records, bytes int64
	period         time.Duration
}

func (a allowance) overridden(o Override) allowance {
	return allowance{valueOr(o.Limit, a.records), int64(valueOr(o.ByteLimit, bytesize.Size(a.bytes))), cmp.Or(o.Period, a.period)}
}

// group is kept small, because there may be very many. Times count from the processor's start.
type group struct {
	allowance *allowance
	periodEnd time.Duration
	used      usage // in this period
	share     quotaShare
	passed    position // of its newest message in the history
	flood     *flood   // while it has been throttled lately
}

// usage is what a group is charged.
type usage struct {
	records, bytes int64
	novel, events  int32
}

func (u *usage) add(more usage) {
	u.records += more.records
	u.bytes += more.bytes
	u.novel += more.novel
	u.events += more.events
}

func (u usage) negated() usage { return usage{-u.records, -u.bytes, -u.novel, -u.events} }

func (g *group) allows(size int64) bool {
	return g.used.records < g.allowance.records && size <= g.allowance.bytes-g.used.bytes
}

// groups is a bounded table that never forgets a busy group, which would give it a fresh allowance.
type groups struct {
	byKey    map[groupKey]*group
	capacity int
	// busy gives the largest part of any of its allowances that a group has used.
	busy      func(*group) float64
	nextSweep time.Duration
}

// get gives a key's group, and the key that it is counted under.
func (t *groups) get(key groupKey, now time.Duration) (*group, groupKey) {
	if g := t.byKey[key]; g != nil {
		return g, key
	}
	if key >= firstHashed && len(t.byKey) >= t.capacity && !t.makeRoom(now) {
		return t.get(overflow, now)
	}
	g := new(group)
	t.byKey[key] = g
	return g, key
}

// makeRoom frees a quarter of the table at a time, the quietest groups first.
func (t *groups) makeRoom(now time.Duration) bool {
	if now < t.nextSweep {
		return false
	}
	t.expire(now)
	goal := t.capacity - (t.capacity+3)/4
	for _, quiet := range [...]float64{1.0 / 32, 1.0 / 8, 1.0 / 2} {
		for key, g := range t.byKey {
			if len(t.byKey) <= goal {
				return true
			}
			if g.flood == nil && t.busy(g) < quiet {
				delete(t.byKey, key)
			}
		}
	}
	if len(t.byKey) > goal {
		t.nextSweep = now + time.Second // a sweep for each newcomer would take quadratic time
	}
	return len(t.byKey) < t.capacity
}

// expire removes the groups that have nothing to remember.
func (t *groups) expire(now time.Duration) {
	for key, g := range t.byKey {
		if now >= g.periodEnd {
			if g.used = (usage{}); g.flood == nil && g.share.debt == 0 {
				delete(t.byKey, key)
			}
		}
	}
}
