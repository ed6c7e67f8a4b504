package fluentforwardreceiver

import (
	"bytes"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
)

const (
	groupStart = raw("\xd7\x00\xff\xff\xff\xff\x00\x00\x00\x00")
	groupEnd   = raw("\xd7\x00\xff\xff\xff\xfe\x00\x00\x00\x00")
)

// inEveryMode returns a frame of the entries in each mode that carries several.
func inEveryMode(t *testing.T, entries ...any) map[string][]byte {
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	payload := pack(entries...)
	return map[string][]byte{
		"forward": pack(list{"app", list(entries), kv{"chunk", "c"}}),
		"packed":  pack(list{"app", payload, kv{"size", 99, "chunk", "c"}}),
		"gzip":    pack(list{"app", gzipped(payload), kv{"chunk", "c", "compressed", "gzip"}}),
		"zstd":    pack(list{"app", encoder.EncodeAll(payload, nil), kv{"compressed", []byte("zstd"), 5, kv{}, "chunk", []byte("c")}}),
	}
}

func TestMetadataIsKeptInEveryMode(t *testing.T) {
	metadata := kv{"origin", "edge", "otlp", kv{"severity_number", 13, "trace_id", "short"}}
	frames := inEveryMode(t, list{list{second, metadata}, kv{"log", "x"}})
	frames["message"] = pack(list{"app", list{second, metadata}, kv{"log", "x"}, kv{"chunk", "c"}})
	frames["message options"] = pack(list{"app", second, kv{"log", "x"}, kv{"chunk", "c", "metadata", metadata}})
	for mode, frame := range frames {
		h := start(t, options{})
		assert.Equal(t, []string{"c"}, h.exchange(frame), mode)
		assert.Equal(t, plog.SeverityNumberWarn, h.only().SeverityNumber(), mode)
		assert.Equal(t, object{"origin": "edge", "otlp.trace_id": "short"}, h.only().Attributes().AsRaw()[attributeMetadata], mode)
	}
}

func TestGroups(t *testing.T) {
	open := func(service string) list {
		return list{list{groupStart, kv{"schema", "otlp", "resource_id", 0, "scope_id", 0}}, kv{
			"resource",
			kv{"attributes", kv{"service.name", service}, "dropped_attributes_count", 2, "schema_url", "https://r"},
			"scope",
			kv{"name", "lib", "version", "1", "attributes", kv{"k", "v"}, "schema_url", "https://s"},
		}}
	}
	closing := list{list{groupEnd, kv{}}, kv{}}
	full := list{list{second, kv{"otlp", kv{
		"observed_timestamp", 5, "timestamp", 6, "severity_number", 17, "severity_text", "E", "event_name", "paid", "trace_flags", 1,
		"span_id", "0102030405060708", "attributes",
		kv{"n", 1},
	}}}, kv{"log", "a", "level", "info"}}
	for mode, frame := range inEveryMode(t, logLine("before"), open("a"), full, closing, logLine("between"), open("b"), logLine("b")) {
		h := start(t, options{})
		h.exchange(frame, blindMessage("next frame"))
		require.Equal(t, []string{"before", "a", "between", "b", "next frame"}, h.bodies(), mode)
		for i, service := range []any{nil, "a", nil, "b", nil} {
			assert.Equal(t, service, h.records()[i].resource.Resource().Attributes().AsRaw()["service.name"], mode)
		}
		r := h.records()[1]
		assert.Equal(t, 1, r.resource.Resource().Attributes().Len())
		assert.EqualValues(t, 2, r.resource.Resource().DroppedAttributesCount())
		assert.Equal(t, []string{"https://r", "https://s", "lib", "1", "E", "paid", "0102030405060708"}, []string{
			r.resource.SchemaUrl(), r.scope.SchemaUrl(), r.scope.Scope().Name(), r.scope.Scope().Version(),
			r.SeverityText(), r.EventName(), r.SpanID().String(),
		})
		assert.Equal(t, []int{5, 6, 17, 1}, []int{int(r.ObservedTimestamp()), int(r.Timestamp()), int(r.SeverityNumber()), int(r.Flags())})
		assert.Equal(t, object{"k": "v"}, r.scope.Scope().Attributes().AsRaw())
		assert.Equal(t, object{"n": int64(1), "level": "info", attributeTag: "app"}, r.Attributes().AsRaw())
	}
}

func TestPodsWithinAGroup(t *testing.T) {
	h := start(t, options{config: func(c *Config) { c.KubernetesMetadata = true }})
	h.exchange(pack(list{"app", list{
		list{list{groupStart, kv{"schema", "other"}}, kv{"resource", kv{"attributes", kv{"zone", "z"}}}},
		list{second, kv{"kubernetes", kv{"pod_name", "a"}}},
		list{second, kv{"kubernetes", kv{"pod_name", "b"}}},
	}}))
	require.Len(t, h.records(), 2)
	for i, pod := range []string{"a", "b"} {
		assert.Equal(t, object{"zone": "z", "k8s.pod.name": pod, attributeMetadata: object{"schema": "other"}},
			h.records()[i].resource.Resource().Attributes().AsRaw())
	}
}

func TestBadEntriesCostNoNeighbour(t *testing.T) {
	bad := []any{42, nil, "text", list{}, list{second}, list{second, list{}}, list{"noon", kv{}}, list{list{second}, kv{}}, list{second, kv{}, 1}}
	for mode, frame := range inEveryMode(t, append(append([]any{bad[0], logLine("a")}, bad[1:]...), logLine("b"))...) {
		h := start(t, options{})
		assert.Equal(t, []string{"c"}, h.exchange(frame), mode)
		assert.Equal(t, []string{"a", "b"}, h.bodies(), mode)
		assert.EqualValues(t, len(bad), h.count("dropped_records", reasonMalformed), mode)
	}
}

func TestBrokenFrameIsNotAckedAndCostsNoOtherFrame(t *testing.T) {
	good := pack(logLine("lost"))
	damaged := gzipped(good)
	damaged[len(damaged)-5]++
	long := bytes.Repeat(good, 50_000) // more than one slice
	for name, frame := range map[string]any{
		"cut short":           list{"app", append(good[:len(good):len(good)], 0x92, 0x01), kv{"chunk", "c"}},
		"long and cut short":  list{"app", long[:len(long)-1], kv{"chunk", "c"}},
		"not msgpack":         list{"app", append(good[:len(good):len(good)], 0xc1), kv{"chunk", "c"}},
		"plain text":          list{"app", "just some words", kv{"chunk", "c"}},
		"bad gzip checksum":   list{"app", damaged, kv{"chunk", "c", "compressed", "gzip"}},
		"gzip cut short":      list{"app", gzipped(good)[:15], kv{"chunk", "c", "compressed", "gzip"}},
		"gzip header only":    list{"app", gzipped(good)[:10], kv{"chunk", "c", "compressed", "gzip"}},
		"not zstd":            list{"app", good, kv{"chunk", "c", "compressed", "zstd"}},
		"unknown compression": list{"app", good, kv{"chunk", "c", "compressed", "lzma"}},
		"no tag":              list{1, list{logLine("lost")}},
		"no record":           list{"app", second},
		"no array":            kv{"log", "lost"},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, options{})
			assert.Equal(t, []string{"1", "2"}, h.exchange(message("a", "1"), pack(frame), message("b", "2")))
			assert.Equal(t, []string{"a", "b"}, h.bodies())
			h.requireWarning(reasonMalformed, "")
		})
	}
}

func TestEmptyFramesAndOtherSignalsAreAcked(t *testing.T) {
	h := start(t, options{})
	assert.Equal(t, []string{"1", "2", "3", "4"}, h.exchange(pack(
		list{"app", list{}, kv{"chunk", "1"}},
		list{"app", "", kv{"chunk", "2", "compressed", "gzip"}},
		list{"app", "metrics", kv{"fluent_signal", 1, "chunk", "3"}},
		list{"app", "traces", kv{"chunk", "4", "fluent_signal", 2, "compressed", "gzip"}},
	)))
	assert.Empty(t, h.sink.AllLogs())
	assert.EqualValues(t, 2, h.count("refusals", reasonNotLogs))
	assert.Equal(t, 1, h.logs.Len())
}

func TestJSONFraming(t *testing.T) {
	h := start(t, options{})
	replies := h.exchangeBytes([]byte(` ["app", 1767225600.25, {"log": "a \"]\\", "n": 12345678901234567890123}, {"chunk": "1\n"}]
		null ["app", [[1, {"log": "b"}], [[2, {"m": 1}], {"log": "\u00e9\ud83d\ude00"}]], {"chunk": "2"}]
		["app", 1, {"log": oops}]["app", 3, {"log": "c"}]` + "\n"))
	assert.Equal(t, `{"ack":"1\n"}{"ack":"2"}`, string(replies))
	require.Equal(t, []string{`a "]\`, "b", "é😀", "c"}, h.bodies())
	assert.EqualValues(t, second*nanosPerSecond+250_000_000, h.records()[0].Timestamp())
	assert.Equal(t, "12345678901234567890123", h.records()[0].Attributes().AsRaw()["n"])
	assert.EqualValues(t, 1, h.count("refusals", reasonMalformed))
	assert.Equal(t, 1, h.logs.Len())
}
