package schemaevolutionprocessor

import (
	"math"
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/schema"
)

// exactInDouble is the largest integer up to which a double holds every one.
const exactInDouble = 1 << 53

// coerce gives a value another type, and reports false if anything would be lost.
func coerce(value pcommon.Value, want schema.Type, into pcommon.Value) bool {
	found := schema.TypeOf(value)
	switch {
	case found == want:
		value.CopyTo(into)
		return true
	case want.IsList():
		return value.Type() == pcommon.ValueTypeSlice && coerceItems(value.Slice(), want.Scalar(), into.SetEmptySlice())
	case found > schema.Bool:
		return false
	case want == schema.String:
		into.SetStr(value.AsString())
		return true
	case found == schema.String:
		return parseExactly(value.Str(), want, into)
	case found == schema.Int && want == schema.Double:
		into.SetDouble(float64(value.Int()))
		return -exactInDouble <= value.Int() && value.Int() <= exactInDouble
	case found == schema.Double && want == schema.Int:
		into.SetInt(int64(value.Double()))
		return math.Abs(value.Double()) <= exactInDouble && math.Float64bits(float64(into.Int())) == math.Float64bits(value.Double())
	default:
		return false
	}
}

func coerceItems(items pcommon.Slice, want schema.Type, into pcommon.Slice) bool {
	for _, item := range items.All() {
		if !coerce(item, want, into.AppendEmpty()) {
			return false
		}
	}
	return true
}

// parseExactly takes only text that the value would be written as again: "007" is not 7.
func parseExactly(text string, want schema.Type, into pcommon.Value) bool {
	switch want {
	case schema.Int:
		n, _ := strconv.ParseInt(text, 10, 64)
		into.SetInt(n)
		return strconv.FormatInt(n, 10) == text
	case schema.Double:
		f, _ := strconv.ParseFloat(text, 64)
		into.SetDouble(f)
		written := strconv.FormatFloat(f, 'f', -1, 64)
		return math.Abs(f) <= exactInDouble && (text == written || f == math.Trunc(f) && text == written+".0")
	default:
		into.SetBool(text == "true")
		return text == "true" || text == "false"
	}
}
