package anomaly

import "math"

// cycle says which earlier points are a point's like.
type cycle int

// The cycles, simplest first.
const (
	steady   cycle = iota // any of late
	daily                 // those at the same time of day
	workweek              // the same, with weekends apart from working days
	weekly                // those at the same time of the week
	cycles
)

// slotDepth is how many values a slot remembers.
const slotDepth = 10

// slot holds the latest values at one place in a cycle.
type slot struct {
	values, times [slotDepth]float64
	seen          int
	tick          int64   // of the latest value
	typical       float64 // the mean of the middle values
	at            float64 // the mean of the times
	still         bool    // the middle values are equal, as on days with no business, so no trend applies
}

// add takes one value for each tick, so that frequent points do not crowd out earlier cycles.
func (s *slot) add(at, value float64, tick int64) {
	if s.seen > 0 && tick == s.tick {
		return
	}
	s.values[s.seen%slotDepth], s.times[s.seen%slotDepth] = value, at
	s.seen++
	s.tick = tick

	n := min(s.seen, slotDepth)
	sorted := s.values
	for i := 1; i < n; i++ {
		for j := i; j > 0 && sorted[j] < sorted[j-1]; j-- {
			sorted[j], sorted[j-1] = sorted[j-1], sorted[j]
		}
	}
	trim := (n + 1) / 4
	s.still = sorted[trim] == sorted[n-trim-1] && (n > 1 || value == 0)
	s.typical, s.at = mean(sorted[trim:n-trim]), mean(s.times[:n])
}

// mean is exact when the values are equal.
func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values[1:] {
		sum += v - values[0]
	}
	return values[0] + sum/float64(len(values))
}

// trend is a running least-squares estimate of how far values move from their slot's typical
// value for each unit of lever.
type trend struct{ moved, lever2, noise, weight float64 }

func (t *trend) add(lever, moved, keep float64) {
	miss := moved - lever*t.slope()
	t.moved = keep*t.moved + lever*moved
	t.lever2 = keep*t.lever2 + lever*lever
	t.noise = keep*t.noise + miss*miss
	t.weight = keep*t.weight + 1
}

func (t *trend) slope() float64 {
	if t.lever2 < 1e-200 {
		return 0
	}
	return t.moved / t.lever2
}

// growth says how a trend acts on a slot.
type growth int

const (
	linear       growth = iota // every slot gains the same amount
	proportional               // each gains the same share
	growths
)

// season forecasts a value from its slot, carried forward by a trend.
type season struct {
	slots  []slot
	trends [growths]trend
}

// levers gives what each kind of trend is multiplied by, at a time.
func (s *slot) levers(at float64) [growths]float64 {
	if s.still {
		return [growths]float64{}
	}
	age := math.Abs(at-s.at) / day
	return [growths]float64{linear: age, proportional: age * s.typical}
}

// remap moves everything that the season remembers to a new level.
func (s *season) remap(to shift) {
	for i := range s.slots {
		slot := &s.slots[i]
		for j, v := range slot.values {
			slot.values[j] = to.apply(v)
		}
		slot.typical = to.apply(slot.typical)
	}
	s.trends[linear].moved *= to.factor
}

// shift maps an old level to a new one.
type shift struct{ factor, offset float64 }

func (s shift) apply(v float64) float64 { return clamp(s.factor*v+s.offset, -largest, largest) }
