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

const hour = pcommon.Timestamp(time.Hour)
