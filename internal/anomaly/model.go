package anomaly

import "slices"

// largest limits values, in the rhythm's unit, so that sums of their products stay finite.
const largest = 1e60

// How far back errors and trends are drawn from. Both are also limited in points.
const (
	errorMemory = 8 * week
	trendMemory = 3 * week
)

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
	swing    float64 // the range of the chosen cycle
	current  int     // how many of the latest outcomes show the noise as it is now
	stale    int     // outcomes since the last review
	grain    grain
	negative bool // an ordinary value was below zero
}

func newModel(r rhythm, sensitivity Sensitivity) *model {
	m := &model{
		rhythm: r,
		strict: newStrictness(sensitivity, r),
		memory: r.points(errorMemory, 90, 4096),
		keep:   1 - 1/float64(r.points(trendMemory, 14, 500)),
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

// learn takes in a sample. One that is not ordinary moves no trend, and enters only the slots of
// the week's cycles, where it counts for something if it keeps coming back.
func (m *model) learn(s sample, o *outlook, standing standing) {
	m.grain.add(s.value, m.rhythm.unit)
	m.record(outcome{s.value, o.forecasts, standing})
	if standing != ordinary {
		o.slots[weekly].add(s.at, s.value, o.tick)
		if slot := o.slots[workweek]; slot.seen != 1 { // one value could not outvote it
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
			// At most one value an hour, lest a burst become the forecast within minutes.
			tick /= max(1, int64(hour/m.rhythm.tick))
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
	m.current = min(m.current+1, m.memory)
	if m.noise.count == 0 {
		return
	}
	m.noise.add(&out, m.chosen)
	if m.stale++; m.stale > m.current/6 {
		m.review()
	}
}

// review chooses the forecaster, and measures its errors afresh.
func (m *model) review() {
	outcomes := m.outcomes[max(0, len(m.outcomes)-m.memory):]
	m.chosen = choose(outcomes, m.chosen)
	m.noise = measure(outcomes[len(outcomes)-m.current:], m.chosen, m.negative, m.rhythm.points(6*hour, 1, 36))
	span := m.seasons[m.chosen.cycle].span()
	m.swing, m.stale = max(0, span.upper-span.lower), 0
}
