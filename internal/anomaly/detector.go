package anomaly

import (
	"math"
	"slices"
)

const (
	// historyLength is how many points are kept, to build a new model from if the rhythm changes.
	historyLength = 1024
	// rhythmSpan is how many of them the rhythm is inferred from.
	rhythmSpan = 128
)

// Detector judges the points of one series. It is not safe for concurrent use.
type Detector struct {
	options Options
	history []sample
	fresh   int // points since the rhythm was inferred
	rhythm  rhythm
	watch   *watch
	last    sample // the latest point that was not a gap
	firing  bool
}

// New returns a Detector that has seen nothing.
func New(options Options) *Detector { return &Detector{options: options} }

// Observe judges a point by the earlier ones, then learns from it. Points should come in time order.
func (d *Detector) Observe(p Point) Verdict {
	s := newSample(p)
	if math.IsInf(s.value, 0) {
		s.value = math.NaN()
	}
	both := unbounded
	if d.watch != nil {
		both = d.judge(s)
	}
	b := both.watched(d.options.Side)
	v := Verdict{Lower: b.lower, Upper: b.upper, Firing: d.firing}
	if math.IsNaN(s.value) {
		return v
	}
	// The watch follows both sides, so that it learns alike whichever is reported.
	opens := b.excludes(s.value)
	goesOn := d.firing && !both.excludes(s.value)
	v.Firing = (opens || goesOn) && d.watch.incident != nil
	v.Alert = v.Firing && !d.firing
	d.firing = v.Firing
	d.remember(s)
	return v
}

// judge puts a sample to the watch, in the terms that the rhythm asks for, and converts the bounds back.
func (d *Detector) judge(s sample) bounds {
	last := d.last
	if !math.IsNaN(s.value) {
		d.last = s
	}
	s.repeat = s.at == last.at && s.value == last.value
	base, unit := 0.0, d.rhythm.unit
	if d.rhythm.total {
		steps := (s.at - last.at) / d.rhythm.step
		if s.offBeat = steps < 0.5 || steps > 1.5; s.offBeat {
			steps = max(1, math.Ceil(steps))
		}
		base, unit = last.value, min(unit*steps, math.MaxFloat64)
	}
	s.value, s.tolerance = clamp((s.value-base)/unit, -largest, largest), s.tolerance/unit
	b := d.watch.judge(s)
	return bounds{base + b.lower*unit, base + b.upper*unit}
}

// remember adds to the history, and now and then checks that the model still suits it.
func (d *Detector) remember(s sample) {
	if len(d.history) == 2*historyLength {
		d.history = slices.Delete(d.history, 0, historyLength)
	}
	d.history = append(d.history, s)
	d.fresh++
	if d.fresh < min(max(leastWarmUp, len(d.history)/3), rhythmSpan) || d.firing {
		return
	}
	d.fresh = 0
	r := inferRhythm(d.history[max(0, len(d.history)-rhythmSpan):])
	if d.watch != nil && d.rhythm.suits(r) {
		return
	}
	if d.watch != nil && !d.rhythm.sameStep(r) {
		// Values at the old step, such as counts of a day's rows, say little about those at the new.
		d.history = d.history[len(d.history)-min(len(d.history), rhythmSpan)/2:]
	}
	d.rhythm, d.last = r, sample{at: d.history[0].at - r.step, value: math.NaN()}
	d.watch = &watch{model: newModel(r, d.options.Sensitivity)}
	for _, s := range d.history {
		d.judge(s)
	}
}
