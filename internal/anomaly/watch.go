package anomaly

import (
	"math"
	"slices"
)

// The warm-up sees each day of the week twice in daily data, and each hour twice in hourly data.
const (
	leastWarmUp = 14
	mostWarmUp  = 600
)

// watch judges samples by a model, and decides what the model learns from each.
type watch struct {
	model    *model
	warmUp   []sample // held until there are enough to tell the wild ones
	warm     bool
	incident *incident
	excused  *excuse
}

// excuse keeps the model from before an expected jump, in case the values come back.
type excuse struct {
	former *model
	left   int // points until the jump counts as lasting
}

// judge gives a sample's bounds and, unless it is a gap, learns from it.
func (w *watch) judge(s sample) bounds {
	if !w.warm {
		w.warmWith(s)
		return unbounded
	}
	o := w.model.predict(s)
	if w.excused != nil {
		o = w.reconsider(s, o)
	}
	b := o.bounds
	if !math.IsNaN(s.value) {
		w.take(s, &o)
	}
	return b
}

// reconsider allows both levels after an expected jump, and goes back to the former if a sample does.
func (w *watch) reconsider(s sample, o outlook) outlook {
	former := w.excused.former.predict(s)
	either := o.union(former.bounds)
	nearer := math.Abs(s.value-former.forecast) < math.Abs(s.value-o.forecast)
	if nearer && !former.excludes(s.value) && s.teaches() {
		w.model, w.excused, o = w.excused.former, nil, former
	}
	o.bounds = either
	return o
}

func (w *watch) warmWith(s sample) {
	if !s.teaches() {
		return
	}
	w.warmUp = append(w.warmUp, s)
	span := s.at - w.warmUp[0].at + 1.5*w.model.rhythm.step
	if n := len(w.warmUp); n < leastWarmUp || n < mostWarmUp && span < 2*day {
		return
	}
	low, high := fences(w.warmUp)
	for _, s := range w.warmUp {
		o, standing := w.model.predict(s), ordinary
		if s.feedback != Expected && (s.value < low || s.value > high) {
			standing = suspect
		}
		w.model.learn(s, &o, standing)
	}
	w.model.review()
	w.warmUp, w.warm = nil, true
}

// fences stand in for bounds during the warm-up: a value beyond them is far from all the others.
func fences(samples []sample) (low, high float64) {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s.value
	}
	slices.Sort(values)
	low, high = values[1], values[len(values)-2]
	return low - (high - low), high + (high - low)
}

func (w *watch) take(s sample, o *outlook) {
	if w.excused != nil {
		if w.excused.left--; w.excused.left == 0 {
			w.excused = nil
		}
	}
	outside := o.excludes(s.value)
	if s.feedback == Expected {
		w.release()
		if s.teaches() {
			w.trust(s)
		}
		return
	}
	if outside && w.incident == nil {
		w.incident = &incident{}
	}
	switch {
	case w.incident == nil:
		if s.teaches() {
			w.model.learn(s, o, ordinary)
		}
	case w.incident.add(s, o, w.model.rhythm):
		w.release()
	case len(w.incident.held) >= w.model.rhythm.patience():
		w.accept()
	}
}

// release ends an incident as a passing fault.
func (w *watch) release() {
	if w.incident == nil {
		return
	}
	for _, h := range w.incident.held {
		o, standing := w.model.predict(h.sample), ordinary
		if h.outside {
			standing = suspect
		}
		w.model.learn(h.sample, &o, standing)
	}
	w.incident = nil
}

// accept ends an incident as a new level.
func (w *watch) accept() {
	w.model.relevel(w.incident.held)
	w.incident = nil
}

// trust learns an expected sample. A jump is taken both ways: as a new level, and as a passing peak.
func (w *watch) trust(s sample) {
	o := w.model.predict(s)
	if !o.excludes(s.value) {
		w.model.learn(s, &o, ordinary)
		return
	}
	former := w.model.clone()
	passing := former.predict(s)
	former.learn(s, &passing, vouched)
	if w.excused == nil {
		w.excused = &excuse{former: former}
	}
	w.excused.left = w.model.rhythm.patience()
	w.model.relevel([]heldSample{{sample: s, forecast: o.forecast, outside: true}})
}

// relevel moves the model to the level of the held samples, and learns them.
func (m *model) relevel(held []heldSample) {
	to := fitShift(held)
	for c := range m.seasons {
		m.seasons[c].remap(to)
	}
	before := m.noise
	m.noise.count = 0 // no bounds and no reviews meanwhile
	for _, h := range held {
		m.negative = m.negative || h.value < 0
		o := m.predict(h.sample)
		m.learn(h.sample, &o, ordinary)
	}
	// The old errors no longer serve if the new level is noisier.
	fresh := m.outcomes[len(m.outcomes)-len(held):]
	if values, forecasts := trusted(fresh, m.chosen); len(values) > 1 {
		if deviation(before.scale.errors(values, forecasts)) > (1+1/math.Sqrt(float64(len(values))))*before.sigma {
			m.current = len(fresh)
		}
	}
	m.review()
}
