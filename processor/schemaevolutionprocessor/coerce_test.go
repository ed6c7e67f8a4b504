package schemaevolutionprocessor

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/schema"
)

func TestOnlyWhatLosesNothingIsCoerced(t *testing.T) {
	for _, c := range []struct {
		to        schema.Type
		from, got any // nil for a refusal
	}{
		{schema.Double, 5, 5.0},
		{schema.Double, 1 << 53, float64(1 << 53)},
		{schema.Double, 1<<53 + 2, nil},
		{schema.Double, math.MinInt64, nil},
		{schema.Double, "0.25", 0.25},
		{schema.Double, "5.0", 5.0},
		{schema.Double, "1.50", nil},
		{schema.Double, "9007199254740994", nil},
		{schema.Double, "NaN", nil},
		{schema.Int, "200", int64(200)},
		{schema.Int, "-9223372036854775808", int64(math.MinInt64)},
		{schema.Int, "007", nil},
		{schema.Int, "+7", nil},
		{schema.Int, "", nil},
		{schema.Int, "9223372036854775808", nil},
		{schema.Int, 5.0, int64(5)},
		{schema.Int, 5.5, nil},
		{schema.Int, math.Copysign(0, -1), nil},
		{schema.Int, 1e18, nil},
		{schema.Int, true, nil},
		{schema.Bool, "false", false},
		{schema.Bool, "yes", nil},
		{schema.Bool, 1, nil},
		{schema.String, 7, "7"},
		{schema.String, []byte("a"), nil},
		{schema.String, map[string]any{}, nil},
		{schema.DoubleList, []any{1, 2.5}, []any{1.0, 2.5}},
		{schema.IntList, []any{1, "x"}, nil},
		{schema.IntList, 1, nil},
	} {
		from, into := pcommon.NewValueEmpty(), pcommon.NewValueEmpty()
		require.NoError(t, from.FromRaw(c.from))
		var got any
		if coerce(from, c.to, into) {
			got = into.AsRaw()
		}
		assert.Equal(t, c.got, got, "%#v to %s", c.from, c.to)
	}
}
