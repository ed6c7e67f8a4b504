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

// reading is a value and its time.
type reading struct{ value, at float64 }

// slot holds the latest values at one place in a cycle.
type slot struct {
	readings [slotDepth]reading // in order of value
	seen     int                // how many of them are in use
	tick     int64              // of the latest
	typical  float64            // the mean of the middle half of the values
	at       float64            // the mean of all the times
	still    bool               // the middle values are equal, as on days with no business, so no trend applies
}

// add takes one value for each tick, so that frequent points do not crowd out earlier cycles.
func (s *slot) add(at, value float64, tick int64) {
	if s.seen > 0 && tick == s.tick {
		return
	}
	s.tick = tick
	if s.seen == slotDepth {
		oldest := 0
		for i := range s.readings {
			if s.readings[i].at < s.readings[oldest].at {
				oldest = i
			}
		}
		copy(s.readings[oldest:], s.readings[oldest+1:])
		s.seen--
	}
	i := s.seen
	for ; i > 0 && s.readings[i-1].value > value; i-- {
		s.readings[i] = s.readings[i-1]
	}
	s.readings[i] = reading{value, at}
	s.seen++

	trim := (s.seen + 1) / 4
	middle := s.readings[trim : s.seen-trim]
	var excess, times float64 // the excess over the least, so that equal values give an exact mean
	for _, r := range middle {
		excess += r.value - middle[0].value
	}
	for _, r := range s.readings[:s.seen] {
		times += r.at
	}
	s.typical, s.at = middle[0].value+excess/float64(len(middle)), times/float64(s.seen)
	s.still = excess == 0 && (len(middle) > 1 || s.typical == 0)
}

// trend is a running least-squares estimate of how far values move from their slot's typical
// value for each unit of lever. Its fields are fading sums.
type trend struct {
	moved  float64 // of lever × movement
	lever2 float64 // of lever²
	noise  float64 // of squared errors
	weight float64 // of 1
}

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
	slope := t.moved / t.lever2
	signal := slope * t.moved
	if signal == 0 {
		return 0
	}
	// A slope that chance could explain would only add noise, so it is shrunk: by half at
	// two standard errors.
	return slope * signal / (signal + 4*t.noise/t.weight)
}

// growth says how a trend acts on a slot.
type growth int

const (
	proportional growth = iota // every slot gains the same share
	linear                     // each gains the same amount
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

// span is the range of the slots' typical values.
func (s *season) span() bounds {
	span := bounds{largest, -largest}
	for i := range s.slots {
		if slot := &s.slots[i]; slot.seen > 0 {
			span = span.union(bounds{slot.typical, slot.typical})
		}
	}
	return span
}

// remap moves everything that the season remembers to a new level.
func (s *season) remap(to shift) {
	for i := range s.slots {
		slot := &s.slots[i]
		for j, r := range slot.readings {
			slot.readings[j].value = to.apply(r.value)
		}
		slot.typical = to.apply(slot.typical)
	}
	// After a huge jump, a trend scaled in full would be absurd.
	s.trends[linear].moved *= min(to.factor, 10)
}

// shift maps an old level to a new one.
type shift struct{ factor, offset float64 }

func (s shift) apply(v float64) float64 { return clamp(s.factor*v+s.offset, -largest, largest) }
