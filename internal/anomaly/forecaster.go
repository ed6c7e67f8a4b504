package anomaly

import "math"

// forecaster is one cycle with one kind of growth.
type forecaster struct {
	cycle  cycle
	growth growth
}

// forecasts holds every forecaster's view of one point: NaN where its slot is still empty.
type forecasts [cycles][growths]float64

func (f *forecasts) by(who forecaster) float64 { return f[who.cycle][who.growth] }

// advantage is the share of a simpler forecaster's squared errors that a rival must stay under.
const advantage = 0.9

// choose gives the simplest forecaster that no other has clearly beaten.
func choose(outcomes []outcome, incumbent forecaster) forecaster {
	// Errors are limited by the third largest, so that a wild point or two decide nothing.
	var worst peaks
	for i := range outcomes {
		if miss := math.Abs(outcomes[i].value - outcomes[i].forecasts.by(incumbent)); miss > worst.third() {
			worst.insert(miss)
		}
	}
	limit := 5 * worst.third()
	if limit == 0 {
		limit = largest
	}
	var best forecaster
	for c := range cycles {
		for g := range growths {
			if rival := (forecaster{c, g}); rival != best && rival.beats(best, outcomes, limit) {
				best = rival
			}
		}
	}
	return best
}

// beats compares two forecasters at the points where both had a view.
func (f forecaster) beats(other forecaster, outcomes []outcome, limit float64) bool {
	var ourLoss, theirLoss float64
	for i := range outcomes {
		o := &outcomes[i]
		ours := clamp(o.value-o.forecasts.by(f), -limit, limit)
		theirs := clamp(o.value-o.forecasts.by(other), -limit, limit)
		if ours, theirs = ours*ours, theirs*theirs; math.IsNaN(ours + theirs) {
			continue
		}
		if o.standing != ordinary {
			// A fault that both missed must not drown the difference between them.
			common := min(ours, theirs)
			if 4*common > max(ours, theirs) {
				continue
			}
			ours, theirs = ours-common, theirs-common
		}
		ourLoss, theirLoss = ourLoss+ours, theirLoss+theirs
	}
	return ourLoss < advantage*theirLoss
}
