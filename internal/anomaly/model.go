package anomaly

import (
	"math"
	"slices"
)

// largest limits values, in the rhythm's unit, so that sums of their products stay finite.
const largest = 1e60

var (
	TrendDays   = 21.0
	TrendMax    = 500.0
	MemoryDays  = 56.0
	MemoryMax   = 4096.0
	Advantage   = 0.9
	SteadyEvery = 3600.0
)

// forecaster is one cycle with one kind of growth.
type forecaster struct {
	cycle  cycle
	growth growth
}

// forecasts holds every forecaster's view of one point: NaN where its slot is still empty.
type forecasts [cycles][growths]float64

func (f *forecasts) by(who forecaster) float64 { return f[who.cycle][who.growth] }

// standing says how far a point is to be trusted.
type standing uint8

const (
	ordinary standing = iota
	suspect           // it lay outside its bounds
	vouched           // it did, but a person called it expected
)

// outcome is a value beside what was forecast for it.
type outcome struct {
	value     float64
	forecasts forecasts
	standing  standing
}

// model runs several forecasters side by side, and takes its bounds from the errors of the best.
type model struct {
	rhythm   rhythm
	strict   strictness
	seasons  [cycles]season
	outcomes []outcome
	memory   int     // how many outcomes are consulted
	keep     float64 // the share of a trend's evidence that outlives each point
	chosen   forecaster
	noise    noise
	stale    int // outcomes since the last review
	grain    grain
	negative bool // an ordinary value was below zero
}

func newModel(r rhythm, sensitivity Sensitivity) *model {
	m := &model{
		rhythm: r,
		strict: newStrictness(sensitivity, r),
		memory: r.points(MemoryDays*day, 90, int(MemoryMax)),
		keep:   1 - 1/float64(r.points(TrendDays*day, 14, int(TrendMax))),
	}
	perDay := int(day / r.tick)
	for c, days := range [cycles]int{daily: 1, workweek: 2, weekly: 7} {
		m.seasons[c].slots = make([]slot, max(1, days*perDay))
	}
	return m
}

func (m *model) clone() *model {
	c := *m
	c.outcomes = slices.Clone(m.outcomes)
	for i := range c.seasons {
		c.seasons[i].slots = slices.Clone(m.seasons[i].slots)
	}
	return &c
}

// learn takes in a sample. One that is not ordinary enters only the weekly slots, where it
// counts for something if it comes back.
func (m *model) learn(s sample, o *outlook, standing standing) {
	out := outcome{value: s.value, forecasts: o.forecasts, standing: standing}
	m.grain.add(s.value, m.rhythm.unit)
	m.record(out)
	if standing != ordinary {
		for _, slot := range o.slots[workweek:] {
			slot.add(s.at, s.value, o.tick)
		}
		return
	}
	m.negative = m.negative || s.value < 0
	reach := o.upper - o.lower
	for c, slot := range o.slots {
		if slot.seen > 0 {
			for g, lever := range slot.levers(s.at) {
				expected := o.forecasts[c][g] - slot.typical
				moved := clamp(s.value-slot.typical, expected-reach, expected+reach)
				m.seasons[c].trends[g].add(lever, moved, m.keep)
			}
		}
		tick := o.tick
		if cycle(c) == steady {
			tick /= max(1, int64(SteadyEvery/m.rhythm.tick))
		}
		slot.add(s.at, s.value, tick)
	}
}

// record keeps an outcome. Reviews thin out as outcomes gather, so their cost for each point is constant.
func (m *model) record(out outcome) {
	if len(m.outcomes) >= m.memory+m.memory/4 {
		m.outcomes = slices.Delete(m.outcomes, 0, len(m.outcomes)-m.memory)
	}
	m.outcomes = append(m.outcomes, out)
	if m.noise.count == 0 {
		return
	}
	m.noise.add(&out, m.chosen)
	if m.stale++; m.stale > len(m.outcomes)/8 {
		m.review()
	}
}

// review chooses the forecaster, and measures its errors afresh.
func (m *model) review() {
	outcomes := m.outcomes[max(0, len(m.outcomes)-m.memory):]
	m.chosen = choose(outcomes, m.chosen)
	m.noise = measure(outcomes, m.chosen, m.negative, m.rhythm.points(Episode*hour, 1, 36))
	m.stale = 0
}

var Episode = 6.0
var CapK = 5.0

// choose prefers the simpler of two forecasters unless the other erred clearly less, at the
// points where both had a view.
func choose(outcomes []outcome, incumbent forecaster) forecaster {
	// No error counts for more than the third largest, so that a wild point or two decide nothing.
	var worst peaks
	for i := range outcomes {
		if miss := math.Abs(outcomes[i].value - outcomes[i].forecasts.by(incumbent)); miss > worst[len(worst)-1] {
			worst.insert(miss)
		}
	}
	limit := CapK * worst[len(worst)-1]
	if limit == 0 {
		limit = largest
	}
	var best forecaster
	for c := range cycles {
		for g := range growths {
			rival := forecaster{c, g}
			var bestLoss, rivalLoss float64
			for i := range outcomes {
				o := &outcomes[i]
				if a, b := o.value-o.forecasts.by(best), o.value-o.forecasts.by(rival); !math.IsNaN(a + b) {
					a, b = clamp(a, -limit, limit), clamp(b, -limit, limit)
					bestLoss, rivalLoss = bestLoss+a*a, rivalLoss+b*b
				}
			}
			if rivalLoss < Advantage*bestLoss {
				best = rival
			}
		}
	}
	return best
}
