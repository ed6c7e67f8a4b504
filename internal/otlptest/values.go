// Package otlptest helps test components: it makes awkward OTLP, compares it record by record, and
// reads configs and counters.
package otlptest

import (
	"flag"
	"math"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"pgregory.net/rapid"
)

// Check is rapid.Check with a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
		_ = seed.Value.Set("1") // a valid number
	}
	rapid.Check(t, property)
}

// Now is when the generated records arrive.
var Now = time.Date(2026, time.March, 14, 9, 30, 0, 0, time.UTC)

var (
	texts = rapid.OneOf(
		rapid.SampledFrom([]string{
			"", "a", "A", "a.b", "a_b", "time", "200", "007", "1.0", "null", `\x41`, `"`, "\x00", "caf\xe9", "\uFDD0", "\uFDD0\\", "$bytes", "$double",
			"service.name", "fresnel.id", "fresnel.checksum", "fresnel.retention", "fresnel.alert", "kubernetes",
		}),
		rapid.StringN(0, 12, -1),
		rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 6), func(b []byte) string { return string(b) }),
	)
	// There is one NaN: text cannot carry the difference between them.
	doubles = rapid.OneOf(
		rapid.SampledFrom([]float64{0, math.Copysign(0, -1), 1, 1e21, 1e-7, math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64}),
		rapid.Float64(),
	)
	ints  = rapid.OneOf(rapid.SampledFrom([]int64{0, 200, 1<<53 + 1, math.MinInt64}), rapid.Int64())
	times = rapid.Map(rapid.OneOf(
		rapid.Uint64Range(uint64(Now.Add(-2*time.Hour).UnixNano()), uint64(Now.UnixNano())),
		rapid.SampledFrom([]uint64{0, 1, math.MaxUint64}),
	), func(n uint64) pcommon.Timestamp { return pcommon.Timestamp(n) })
)

// source draws the parts of records.
type source struct{ *rapid.T }

func (s source) text() string            { return texts.Draw(s.T, "text") }
func (s source) double() float64         { return doubles.Draw(s.T, "double") }
func (s source) int64() int64            { return ints.Draw(s.T, "int") }
func (s source) int32() int32            { return rapid.Int32().Draw(s.T, "int32") }
func (s source) uint32() uint32          { return rapid.Uint32().Draw(s.T, "uint32") }
func (s source) uint64() uint64          { return rapid.Uint64().Draw(s.T, "uint64") }
func (s source) bool() bool              { return rapid.Bool().Draw(s.T, "bool") }
func (s source) time() pcommon.Timestamp { return times.Draw(s.T, "time") }
func (s source) upTo(n int) int          { return rapid.IntRange(0, n).Draw(s.T, "count") }

func (s source) traceID() pcommon.TraceID {
	return pcommon.TraceID{0: byte(s.upTo(1)), 15: byte(s.upTo(255))}
}
func (s source) spanID() pcommon.SpanID { return pcommon.SpanID{0: byte(s.upTo(255))} }

func (s source) value(v pcommon.Value, depth int) {
	switch s.upTo(5 + 2*min(depth, 1)) {
	case 0:
		v.SetStr(s.text())
	case 1:
		v.SetInt(s.int64())
	case 2:
		v.SetDouble(s.double())
	case 3:
		v.SetBool(s.bool())
	case 4:
		v.SetEmptyBytes().FromRaw([]byte(s.text()))
	case 6:
		s.members(v.SetEmptyMap(), depth-1)
	case 7:
		items := v.SetEmptySlice()
		for range s.upTo(3) {
			s.value(items.AppendEmpty(), depth-1)
		}
	}
}

func (s source) members(m pcommon.Map, depth int) {
	for range s.upTo(4) {
		s.value(m.PutEmpty(s.text()), depth)
	}
}

func (s source) attributes(m pcommon.Map) { s.members(m, 2) }

type hasResource interface {
	Resource() pcommon.Resource
	SetSchemaUrl(string)
}

func (s source) resource(holder hasResource) {
	holder.SetSchemaUrl(s.text())
	s.attributes(holder.Resource().Attributes())
	holder.Resource().SetDroppedAttributesCount(s.uint32())
	s.entities(holder.Resource())
}

type hasScope interface {
	Scope() pcommon.InstrumentationScope
	SetSchemaUrl(string)
}

func (s source) scope(holder hasScope) {
	holder.SetSchemaUrl(s.text())
	holder.Scope().SetName(s.text())
	holder.Scope().SetVersion(s.text())
	s.attributes(holder.Scope().Attributes())
	holder.Scope().SetDroppedAttributesCount(s.uint32())
}
