package field

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const (
	year2000 = pcommon.Timestamp(946_684_800 * time.Second)
	// Ahead is how far a time may lie after its record's arrival, and still be believed.
	Ahead = 24 * time.Hour
)

// Time is the first of a record's times that is believable, or else when it arrived. A wrong
// clock would otherwise put records where no query, and no expiry, ever looks.
func Time(arrival, first, second pcommon.Timestamp) pcommon.Timestamp {
	for _, t := range [...]pcommon.Timestamp{first, second} {
		if t >= year2000 && t <= arrival+pcommon.Timestamp(Ahead) {
			return t
		}
	}
	return arrival
}
