package fluentforwardreceiver

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"pgregory.net/rapid"
)

type object = map[string]any

// decodeAll decodes [time, record] pairs as one batch.
func decodeAll(cfg *Config, pairs ...list) plog.Logs {
	o := &origin{tag: "app"}
	entries := make([]entry, len(pairs))
	for i, pair := range pairs {
		entries[i] = entry{pack(pair...), o}
	}
	return decode(entries, cfg, spareAttributes, 1)
}

func decodeOne(time any, record kv) received {
	return flatten(decodeAll(defaultConfig(), list{time, record}))[0]
}

func TestEveryTypeAndWidth(t *testing.T) {
	for encoded, want := range map[raw]any{
		"\xc0": nil, "\xc2": false, "\xc3": true, "\x7f": int64(127), "\xe0": int64(-32),
		"\xcc\xff": int64(255), "\xcd\xff\xff": int64(65535), "\xce\xff\xff\xff\xff": int64(math.MaxUint32),
		"\xcf\x7f\xff\xff\xff\xff\xff\xff\xff": int64(math.MaxInt64),
		"\xcf\x80\x00\x00\x00\x00\x00\x00\x00": "9223372036854775808",
		"\xd0\x80":                             int64(-128), "\xd1\x80\x00": int64(-32768), "\xd2\x80\x00\x00\x00": int64(math.MinInt32),
		"\xd3\x80\x00\x00\x00\x00\x00\x00\x00": int64(math.MinInt64),
		"\xca\x3f\xc0\x00\x00":                 1.5, "\xcb\x7f\xf0\x00\x00\x00\x00\x00\x00": math.Inf(1),
		"\xa0": "", "\xd9\x01a": "a", "\xda\x00\x01a": "a", "\xdb\x00\x00\x00\x01a": "a",
		"\xc4\x01a": "a", "\xc5\x00\x01a": "a", "\xc6\x00\x00\x00\x01a": "a",
		"\xa2\xff\xfe": []byte{0xff, 0xfe}, "\xc4\x01\x80": []byte{0x80},
		"\x90": []any{}, "\xdc\x00\x01\xc0": []any{nil}, "\xdd\x00\x00\x00\x01\x01": []any{int64(1)},
		"\x80": object{}, "\xde\x00\x01\xa1k\xc3": object{"k": true}, "\xdf\x00\x00\x00\x01\xa1k\x80": object{"k": object{}},
		"\xd4\x05a":                          object{"ext_type": int64(5), "data": []byte("a")},
		"\xd8\xfe0123456789abcdef":           object{"ext_type": int64(-2), "data": []byte("0123456789abcdef")},
		"\xc8\x00\x03\x00abc":                object{"ext_type": int64(0), "data": []byte("abc")},
		"\xc9\x00\x00\x00\x01\x07a":          object{"ext_type": int64(7), "data": []byte("a")},
		"\xd7\x00iU\xb9\x00\x00\x00\x00\x07": "2026-01-01T00:00:00.000000007Z",
	} {
		h := start(t, options{})
		h.exchange(pack(list{"app", second, kv{"value", encoded, "after", 1}}))
		assert.Equal(t, object{"value": want, "after": int64(1), attributeTag: "app"}, h.only().Attributes().AsRaw(), "%q", encoded)
	}
}

func TestKeysOfAnyType(t *testing.T) {
	record := decodeOne(second, kv{"m", kv{1, "a", nil, "b", true, "c", 1.5, "d", list{1, "x"}, "e", "caf\xe9", "f", list{list{}}, "g"}})
	assert.Equal(t, object{"1": "a", "null": "b", "true": "c", "1.5": "d", `[1,"x"]`: "e", `caf\xe9`: "f", "9190": "g"},
		record.Attributes().AsRaw()["m"])
}

func TestNoKeyOverwritesAnother(t *testing.T) {
	record := decodeOne(second, kv{"a", "1st", "a_1", "own", "a", "2nd", "a", "3rd", attributeTag, "inner", "log", "x", "log", "y"})
	assert.Equal(t, "y", record.Body().Str())
	assert.Equal(t, object{
		"a": "3rd", "a_1": "own", "a_2": "1st", "a_3": "2nd", "log": "x", attributeTag: "app", attributeTag + "_1": "inner",
	}, record.Attributes().AsRaw())
}

func TestBody(t *testing.T) {
	for _, c := range []struct {
		record     kv
		body       any
		attributes object
	}{
		{kv{"log", "l", "message", "m"}, "m", object{"log": "l"}},
		{kv{"message", "m", "log", "l"}, "m", object{"log": "l"}},
		{kv{"message", kv{"k", "v"}}, object{"k": "v"}, object{}},
		{kv{"msg", "m"}, nil, object{"msg": "m"}},
		{kv{}, nil, object{}},
	} {
		record := decodeOne(second, c.record)
		c.attributes[attributeTag] = "app"
		assert.Equal(t, c.body, record.Body().AsRaw())
		assert.Equal(t, c.attributes, record.Attributes().AsRaw())
	}
}

func TestTimeForms(t *testing.T) {
	const base = second * nanosPerSecond
	for _, c := range []struct {
		time any
		want pcommon.Timestamp
	}{
		{second, base},
		{uint64(second), base},
		{nil, 0},
		{second + 0.123, base + 123_000_000},
		{float32(1024.5), 1024_500_000_000},
		{raw("\xd7\x00iU\xb9\x00\x00\x00\x00\x07"), base + 7},
		{raw("\xc7\x08\x00iU\xb9\x00\x00\x00\x00\x07"), base + 7},
		{raw("\xd7\x00\xf0\x00\x00\x00\x00\x00\x00\x00"), 0xf0000000 * nanosPerSecond},
		{raw("\xd6\xffiU\xb9\x00"), base},
		{raw("\xd7\xff\x00\x00\x00\x1ciU\xb9\x00"), base + 7},
		{raw("\xc7\x0c\xff\x00\x00\x00\x07\x00\x00\x00\x00iU\xb9\x00"), base + 7},
		{list{second, kv{}}, base},
	} {
		record := decodeOne(c.time, kv{})
		assert.Equal(t, c.want, record.Timestamp(), "%v", c.time)
		assert.Equal(t, 1, record.Attributes().Len())
	}
	for _, outOfRange := range []any{int64(-5), int64(second * 1000), -0.5, math.Inf(1)} {
		record := decodeOne(outOfRange, kv{})
		assert.Zero(t, record.Timestamp())
		assert.Equal(t, outOfRange, record.Attributes().AsRaw()[attributeTime])
	}
}

func TestSeverity(t *testing.T) {
	for _, c := range []struct {
		record kv
		text   string
		number plog.SeverityNumber
	}{
		{kv{"level", "info"}, "info", plog.SeverityNumberInfo},
		{kv{"LEVEL", "WaRnInG"}, "WaRnInG", plog.SeverityNumberWarn},
		{kv{"Severity", "CRITICAL"}, "CRITICAL", plog.SeverityNumberFatal},
		{kv{"severity", "error", "level", "debug"}, "debug", plog.SeverityNumberDebug},
		{kv{"severity", "error", "level", "basement"}, "error", plog.SeverityNumberError},
		{kv{"level", "the thirteenth floor"}, "the thirteenth floor", plog.SeverityNumberUnspecified},
		{kv{"level", 30}, "", plog.SeverityNumberUnspecified},
	} {
		record := decodeOne(second, c.record)
		assert.Equal(t, c.text, record.SeverityText())
		assert.Equal(t, c.number, record.SeverityNumber())
		assert.Equal(t, len(c.record)/2+1, record.Attributes().Len(), "the key stays an attribute")
	}
}

func TestWideRecords(t *testing.T) {
	const keys = 50_000
	var distinct, repeated kv
	for i := range keys {
		distinct, repeated = append(distinct, "k"+strconv.Itoa(i), i), append(repeated, "k", i)
	}
	h := start(t, options{})
	h.exchange(pack(list{"app", list{list{second, distinct}, list{second, kv{"inner", repeated}}}}))
	require.Len(t, h.records(), 2)

	attributes := h.records()[0].Attributes().AsRaw()
	require.Len(t, attributes, keys+1)
	for i := range keys {
		require.Equal(t, int64(i), attributes["k"+strconv.Itoa(i)])
	}
	inner := h.records()[1].Attributes().AsRaw()["inner"].(object)
	assert.Len(t, inner, keys)
	assert.Equal(t, int64(keys-1), inner["k"])
}

func TestKubernetesMetadataGivesOneResourceForEachPod(t *testing.T) {
	cart := kv{"pod_name", "cart-0", "host", "n1", "labels", kv{"app.kubernetes.io/name", "cart"}, "master_url", "https://k"}
	cfg := defaultConfig()
	cfg.KubernetesMetadata = true
	logs := decodeAll(cfg,
		list{second, kv{"log", "1", "kubernetes", cart}},
		list{second, kv{"log", "2", "kubernetes", kv{"pod_name", "db-0"}}},
		list{second, kv{"kubernetes", cart, "log", "3"}},
		list{second, kv{"kubernetes", "yes", "log", "4"}},
	)
	require.Equal(t, 3, logs.ResourceLogs().Len())
	records := flatten(logs)
	assert.Equal(t, object{
		"k8s.pod.name": "cart-0", "k8s.node.name": "n1", "k8s.pod.label.app.kubernetes.io/name": "cart", "k8s.master_url": "https://k",
	}, records[1].resource.Resource().Attributes().AsRaw())
	assert.Equal(t, "3", records[1].Body().Str())
	assert.Equal(t, object{attributeTag: "app"}, records[1].Attributes().AsRaw())
	assert.Equal(t, object{"k8s.pod.name": "db-0"}, records[2].resource.Resource().Attributes().AsRaw())
	assert.Equal(t, object{attributeTag: "app", "kubernetes": "yes"}, records[3].Attributes().AsRaw())
}

// A record that is decoded alone has no neighbour whose shape it could borrow.
func TestShapeChangesNoResult(t *testing.T) {
	keys := rapid.SampledFrom([]any{"log", "message", "level", "severity", "kubernetes", "a", "b", attributeTag, 7})
	values := rapid.SampledFrom([]any{
		nil, 1, 2.5, true, "", "info", "error", "\xff", list{1}, kv{"pod_name", "a"}, kv{"pod_name", "b"}, raw("\xd4\x05a"),
	})
	times := rapid.SampledFrom([]any{second, second, second + 1, -1, list{second, kv{}}, list{second, kv{"m", 1}}})
	rapid.Check(t, func(t *rapid.T) {
		cfg := defaultConfig()
		cfg.KubernetesMetadata = rapid.Bool().Draw(t, "kubernetes")
		layouts := rapid.SliceOfN(rapid.SliceOfN(keys, 0, 4), 1, 2).Draw(t, "layouts")
		pairs := make([]list, 20)
		for i := range pairs {
			record := kv{"n", i, "padding", "so that containers are a small part of it"}
			for _, key := range rapid.SampledFrom(layouts).Draw(t, "layout") {
				record = append(record, key, values.Draw(t, "value"))
			}
			pairs[i] = list{times.Draw(t, "time"), record}
		}
		describe := func(r received) []any {
			return []any{r.Timestamp(), r.Body().AsRaw(), r.Attributes().AsRaw(), r.SeverityText(), r.SeverityNumber(), r.resource.Resource().Attributes().AsRaw()}
		}
		together := flatten(decodeAll(cfg, pairs...))
		require.Len(t, together, len(pairs))
		for _, record := range together {
			n, _ := record.Attributes().Get("n")
			require.Equal(t, describe(flatten(decodeAll(cfg, pairs[n.Int()]))[0]), describe(record))
		}
	})
}

func TestRecordsShareNothingMutable(t *testing.T) {
	pair := list{second, kv{"m", kv{"k", "v"}}}
	records := flatten(decodeAll(defaultConfig(), pair, pair))
	m, _ := records[0].Attributes().Get("m")
	m.Map().PutStr("k", "changed")
	records[0].Attributes().PutStr(attributeTag, "changed")
	assert.Equal(t, object{"m": object{"k": "v"}, attributeTag: "app"}, records[1].Attributes().AsRaw())
}
