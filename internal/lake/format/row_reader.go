package format

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"

	"github.com/fresnel/fresnel/internal/lake/chunk"
	"github.com/fresnel/fresnel/internal/spell"
)

// rowReader undoes what row does. It keeps the first error, so that a record's fields can be read
// one after another.
type rowReader struct {
	*chunk.Row
	common                             *commonColumns
	attrs, resource                    []typedReader
	lastResource, lastTyped, lastScope [][]parquet.Value
	err                                error
}

func (r *rowReader) check(err error) {
	if r.err == nil {
		r.err = err
	}
}

// differs reports whether a range of columns holds something other than last, and updates last.
func (r *rowReader) differs(last *[][]parquet.Value, from, to int) bool {
	same := len(*last) > 0
	for column := from; same && column <= to; column++ {
		same = slices.EqualFunc((*last)[column-from], r.Values(column), identical)
	}
	if !same {
		*last = (*last)[:0]
		for column := from; column <= to; column++ {
			*last = append(*last, parquet.Row(r.Values(column)).Clone())
		}
	}
	return !same
}

// identical tells 0 from -0, and takes NaN for itself.
func identical(a, b parquet.Value) bool {
	if a.Kind() == parquet.Double && b.Kind() == parquet.Double {
		return math.Float64bits(a.Double()) == math.Float64bits(b.Double())
	}
	return parquet.Equal(a, b)
}

func (r *rowReader) text(v parquet.Value) string {
	s, err := spell.ParseText(string(v.ByteArray()))
	r.check(err)
	return s
}

func (r *rowReader) object(v parquet.Value, into pcommon.Map) {
	if v.IsNull() {
		return
	}
	parsed := pcommon.NewValueEmpty()
	r.check(spell.ParseJSON(v.String(), parsed))
	if parsed.Type() != pcommon.ValueTypeMap {
		r.check(fmt.Errorf("found a %s where a JSON object belongs", parsed.Type()))
		return
	}
	parsed.Map().MoveTo(into)
}

func (r *rowReader) traceID(v parquet.Value) (id pcommon.TraceID) {
	r.id(v, id[:])
	return id
}

func (r *rowReader) spanID(v parquet.Value) (id pcommon.SpanID) {
	r.id(v, id[:])
	return id
}

func (r *rowReader) id(v parquet.Value, into []byte) {
	if digits := v.ByteArray(); len(digits) == hex.EncodedLen(len(into)) {
		_, err := hex.Decode(into, digits)
		r.check(err)
	} else if !v.IsNull() {
		r.check(fmt.Errorf("an id has %d hex digits, not %d", len(digits), hex.EncodedLen(len(into))))
	}
}

func timestamp(v parquet.Value) pcommon.Timestamp { return pcommon.Timestamp(v.Uint64()) }

// attributes reads a record's attributes, and puts them after those that were read from columns.
func (r *rowReader) attributes(claimed *xpdata.MapBuilder, into pcommon.Map) {
	r.join(r.attrs, r.common.attributes, into)
	for key, value := range into.All() {
		value.MoveTo(claimed.AppendEmpty(key))
	}
	claimed.UnsafeIntoMap(into)
}
