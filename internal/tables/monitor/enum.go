package monitor

import (
	"slices"

	"github.com/fresnel/fresnel/internal/anomaly"
	"github.com/fresnel/fresnel/internal/tables/profile"
	"github.com/fresnel/fresnel/internal/tables/store"
)

// mostKnown bounds an enum's values, with all that it has learned since its profile.
const mostKnown = 500

// learnFromAlerts makes a value new only once, or a rare one would alert each time that it came.
// One that a person has called a fault is never known.
func (v *visit) learnFromAlerts() {
	for _, a := range v.alerts {
		switch column := a.Metric.Column; {
		case len(a.Digests) == 0:
		case a.Feedback == anomaly.Real:
			if known, ok := v.table.Known[column]; ok {
				v.table.Known[column] = slices.DeleteFunc(known, func(digest string) bool { return slices.Contains(a.Digests, digest) })
			}
		case a.Feedback == anomaly.Expected || !a.IsOpen():
			v.learn(column, a.Digests)
		}
	}
}

// learn takes values for part of an enum, unless a person has called them a fault.
func (v *visit) learn(column string, digests []string) {
	for _, digest := range digests {
		isFault := func(a *store.Alert) bool {
			return a.Feedback == anomaly.Real && a.Metric.Column == column && slices.Contains(a.Digests, digest)
		}
		if known := v.table.Known[column]; len(known) < mostKnown && !slices.Contains(known, digest) && !slices.ContainsFunc(v.alerts, isFault) {
			if v.table.Known == nil {
				v.table.Known = map[string][]string{}
			}
			v.table.Known[column] = append(known, digest)
		}
	}
}

// discountKnown takes out the values that were learned after the window was measured.
func (v *visit) discountKnown(window profile.Window) {
	for column, digests := range window.NewDigests {
		digests = slices.DeleteFunc(digests, func(digest string) bool { return slices.Contains(v.table.Known[column], digest) })
		window.NewDigests[column], window.Values[profile.ID{Column: column, Name: profile.NewValues}] = digests, float64(len(digests))
	}
}
