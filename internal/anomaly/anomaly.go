// Package anomaly learns bounds for a metric from its own past, and says when a value leaves them.
// It is deterministic and does no I/O, so replaying a history always gives the same verdicts.
// docs/thresholds.md describes the method.
package anomaly

import (
	"fmt"
	"time"
)

// Sensitivity says how narrow the bounds are. The empty value means Medium.
type Sensitivity string

// The sensitivities, from the widest bounds to the narrowest.
const (
	Low     Sensitivity = "low"
	Medium  Sensitivity = "medium"
	High    Sensitivity = "high"
	Highest Sensitivity = "highest"
)

// Validate refuses an unknown sensitivity.
func (s Sensitivity) Validate() error {
	switch s {
	case "", Low, Medium, High, Highest:
		return nil
	}
	return fmt.Errorf("%q is not a sensitivity: give low, medium, high or highest", string(s))
}

// Side says which bounds are watched. The empty value means Both.
type Side string

// The sides.
const (
	Both  Side = "both"
	Above Side = "above" // only high values alert
	Below Side = "below" // only low values alert
)

// Validate refuses an unknown side.
func (s Side) Validate() error {
	switch s {
	case "", Both, Above, Below:
		return nil
	}
	return fmt.Errorf("%q is not a side: give both, above or below", string(s))
}

// Feedback is a person's word on a point. The empty value means that there is none.
type Feedback string

// The kinds of feedback.
const (
	Expected Feedback = "expected" // the point is normal: learn it at once, as a new level too
	Real     Feedback = "real"     // the point is a fault: never learn it
)

// Validate refuses an unknown kind of feedback.
func (f Feedback) Validate() error {
	switch f {
	case "", Expected, Real:
		return nil
	}
	return fmt.Errorf("%q is not a kind of feedback: give expected or real", string(f))
}

// Options are a Detector's settings. The zero value holds the defaults.
type Options struct {
	Sensitivity Sensitivity
	Side        Side
}

// Point is one measurement.
type Point struct {
	Time time.Time
	// Value is a gap if it is NaN or infinite.
	Value float64
	// Tolerance is a least distance from the forecast to each bound, for a caller that knows this
	// point's sampling noise or resolution. With 0 the detector's own least width holds.
	Tolerance float64
	Feedback  Feedback
}

// Verdict is the judgement of one Point.
type Verdict struct {
	// Lower and Upper come from earlier points only. They are -Inf and +Inf during the warm-up,
	// and on a side that is not watched.
	Lower, Upper float64
	// Firing says that an incident is open after this point.
	Firing bool
	// Alert says that this point opened the incident, so it lies outside the bounds.
	Alert bool
}
