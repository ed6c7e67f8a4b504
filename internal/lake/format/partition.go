package format

import (
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/event"
)

// DefaultClass is the retention class of a record that names none.
const DefaultClass = "default"

// Partition is one folder of the lake.
type Partition struct {
	Table string
	Class string
	Hour  time.Time
}

// Folder is the partition's path in the lake.
func (p Partition) Folder() string {
	return p.Table + "/retention=" + p.Class + p.Hour.UTC().Format("/date=2006-01-02/hour=15")
}

// TableOf gives the table of a folder that Partition.Folder named.
func TableOf(folder string) (*Table, error) {
	name, _, _ := strings.Cut(folder, "/")
	for _, t := range Tables {
		if t.Name == name {
			return t, nil
		}
	}
	return nil, fmt.Errorf("%q is in no table of the lake", folder)
}

// classOf gives the retention class that attributes name, or else fallback. A class becomes a
// folder's name, so one that would be unsafe there counts as none.
func classOf(attributes pcommon.Map, fallback string) string {
	value, ok := attributes.Get(event.Retention)
	if !ok {
		return fallback
	}
	class := strings.ToLower(value.Str())
	if class == "" || len(class) > 64 || strings.Trim(class, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return fallback
	}
	return class
}

const (
	year2000 = pcommon.Timestamp(946_684_800 * time.Second)
	day      = pcommon.Timestamp(24 * time.Hour)
	hour     = pcommon.Timestamp(time.Hour)
)

// filingTime is the first of a record's times that is believable, or else when it arrived. A wrong
// clock would otherwise put records where no query, and no expiry, ever looks.
func filingTime(arrival, first, second pcommon.Timestamp) pcommon.Timestamp {
	for _, t := range [...]pcommon.Timestamp{first, second} {
		if t >= year2000 && t <= arrival+day {
			return t
		}
	}
	return arrival
}
