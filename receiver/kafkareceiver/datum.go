package kafkareceiver

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

// setDatum stores what the Avro library decoded. Logical types become text that keeps every digit.
func setDatum(into pcommon.Value, datum any) error {
	switch datum := datum.(type) {
	case map[string]any:
		var members xpdata.MapBuilder
		members.EnsureCapacity(len(datum))
		for _, key := range slices.Sorted(maps.Keys(datum)) {
			if err := setDatum(members.AppendEmpty(key), datum[key]); err != nil {
				return err
			}
		}
		members.UnsafeIntoMap(into.SetEmptyMap())
	case []any:
		items := into.SetEmptySlice()
		for _, item := range datum {
			if err := setDatum(items.AppendEmpty(), item); err != nil {
				return err
			}
		}
	case time.Time:
		into.SetStr(datum.Format(time.RFC3339Nano))
	case *big.Rat:
		digits, _ := datum.FloatPrec()
		into.SetStr(datum.FloatString(digits))
	case [16]byte:
		into.SetStr(uuid.UUID(datum).String())
	case fmt.Stringer: // times of day and durations
		into.SetStr(datum.String())
	default:
		return into.FromRaw(datum)
	}
	return nil
}
