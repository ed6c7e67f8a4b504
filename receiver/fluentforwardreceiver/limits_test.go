package fluentforwardreceiver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/forward"
)

func smallMemory(c *Config) { c.Limits.Memory = bytesize.MiB }

func numberedLines(n int) (entries []any, bodies []string) {
	for i := range n {
		bodies = append(bodies, fmt.Sprintf("line %d %s", i, strings.Repeat("x", i%200)))
		entries = append(entries, logLine(bodies[i]))
	}
	return entries, bodies
}

func TestInputPastALimitEndsTheConnectionAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		stream string
		why    reason
		text   string
	}{
		"huge string":    {"\x93\xa1t\xdb\xff\xff\xff\xff", reasonMaxFrameSize, "max_frame_size"},
		"huge array":     {"\x92\xa1t\xdd\xff\xff\xff\xff", reasonMaxFrameSize, "max_frame_size"},
		"huge map":       {"\x93\xa1t\x01\xdf\x7f\xff\xff\xff", reasonMaxFrameSize, "max_frame_size"},
		"long JSON":      {`["t",1,{"log":"` + strings.Repeat("x", 1024), reasonMaxFrameSize, "max_record_size"},
		"not msgpack":    {"\x93\xc1", reasonMalformed, "0xc1"},
		"HTTP":           {"GET / HTTP/1.1\r\n\r\n", reasonMalformed, "not an array"},
		"unexpected TLS": {"\x16\x03\x01", reasonTLS, "no tls setting"},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, options{config: func(c *Config) { c.Limits.MaxRecordSize = bytesize.KiB }})
			replies, err := io.ReadAll(h.dial([]byte(c.stream)))
			require.NoError(t, err)
			assert.Empty(t, replies)
			h.requireWarning(c.why, c.text)
			assert.Positive(t, h.count("refusals", c.why))
		})
	}
}

func TestFramesBeforeARefusedOneAreDelivered(t *testing.T) {
	h := start(t, options{})
	assert.Equal(t, []string{"c"}, h.exchange(message("a", "c"), []byte("\x93\xa1t\xdb\xff\xff\xff\xff")))
	assert.Equal(t, []string{"a"}, h.bodies())
}

func TestConnectionThatEndsInsideAFrame(t *testing.T) {
	h := start(t, options{})
	frame := message("a", "c")
	assert.Equal(t, []string{"c"}, h.exchange(frame, frame[:len(frame)-1]))
	h.requireWarning(reasonTruncated, "inside a frame")
}

func TestExpansionLimit(t *testing.T) {
	entries, _ := numberedLines(20_000)
	frames := inEveryMode(t, entries...)
	for _, method := range []string{"gzip", "zstd"} {
		h := start(t, options{config: func(c *Config) { c.Limits.MaxExpandedSize = bytesize.MiB }})
		assert.Empty(t, h.exchange(frames[method]))
		assert.Empty(t, h.records())
		h.requireWarning(reasonMaxExpandedSize, "max_expanded_size (1.0 MiB)")
	}
}

func TestRecordLimits(t *testing.T) {
	nested := func(depth int) list {
		return list{second, kv{"v", raw(strings.Repeat("\x91", depth-1) + "\x01")}}
	}
	for _, c := range []struct {
		entry list
		why   reason
	}{
		{nested(forward.DefaultMaxDepth + 1), reasonMaxDepth},
		{nested(400_000), reasonMaxDepth},
		{list{list{second, nested(1000)[1]}, kv{}}, reasonMaxDepth},
		{logLine(strings.Repeat("x", 2<<20)), reasonMaxRecordSize},
		{list{second, kv{"v", make(list, forward.MaxRecordValues)}}, reasonMaxRecordSize},
	} {
		h := start(t, options{config: func(c *Config) { c.Limits.MaxRecordSize = bytesize.MiB }})
		assert.Equal(t, []string{"with a neighbour"}, h.exchange(pack(
			list{"app", list{c.entry, nested(forward.DefaultMaxDepth)}, kv{"chunk", "with a neighbour"}},
			list{"app", list{c.entry}, kv{"chunk", "alone"}},
		)))
		assert.Len(t, h.records(), 1)
		assert.EqualValues(t, 2, h.count("dropped_records", c.why))
		h.requireWarning(c.why, string(c.why))
	}
}

func TestLargeFramesSpillAndArriveInSlices(t *testing.T) {
	entries, bodies := numberedLines(20_000)
	group := list{list{groupStart, kv{}}, kv{"scope", kv{"name", "lib"}}}
	for mode, frame := range inEveryMode(t, append([]any{group}, entries...)...) {
		t.Run(mode, func(t *testing.T) {
			h := start(t, options{config: smallMemory})
			assert.Equal(t, []string{"c", "next", "c"}, h.exchange(frame, message("next", "next"), frame))
			// The spill files are unmapped by now, so a string that pointed into one would crash.
			assert.Equal(t, append(append(bodies[:len(bodies):len(bodies)], "next"), bodies...), h.bodies())
			last := h.records()[2*len(bodies)]
			assert.Equal(t, "lib", last.scope.Scope().Name())
			assert.Equal(t, object{attributeTag: "app"}, last.Attributes().AsRaw())
			assert.Greater(t, len(h.sink.AllLogs()), 20)
			assert.Positive(t, h.count("spilled", ""))
			left, _ := os.ReadDir(h.server.config.Spill.Directory)
			assert.Empty(t, left)
		})
	}
}

func TestRecordLargerThanTheWholeBudget(t *testing.T) {
	h := start(t, options{config: smallMemory})
	text := strings.Repeat("é", 2<<20)
	assert.Equal(t, []string{"c"}, h.exchange(message(text, "c")))
	assert.Equal(t, `{"ack":"c"}`, string(h.exchangeBytes([]byte(`["app",1,{"log":"`+text+`"},{"chunk":"c"}]`))))
	assert.Equal(t, []string{text, text}, h.bodies())
}

func TestStalledSendersStarveNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, options{pipes: true, config: smallMemory})
		entries, bodies := numberedLines(1000)
		frame := inEveryMode(t, entries...)["packed"]
		for range 20 {
			h.dial(frame[:len(frame)-1])
		}
		began := time.Now()
		assert.Equal(t, "c", readAck(t, h.dial(frame)))
		assert.Less(t, time.Since(began), time.Second, "it waited for the stalled senders to time out")
		assert.Equal(t, bodies, h.bodies())

		time.Sleep(h.server.config.ReadTimeout + time.Second)
		assert.EqualValues(t, 20, h.count("refusals", reasonReadTimeout))
	})
}

func TestSenderThatTakesNoAcksIsDisconnected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, options{pipes: true})
		h.dial(message("a", "c"))
		time.Sleep(2 * h.server.config.ReadTimeout)
		h.requireWarning(reasonReadTimeout, "took no ack")
	})
}

func TestFullSpillSpaceIsBackPressure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recovery := time.Now().Add(5 * time.Minute)
		h := start(t, options{
			pipes: true,
			config: func(c *Config) {
				smallMemory(c)
				c.Limits.MaxFrameSize, c.Limits.MaxExpandedSize, c.Spill.MaxSize = bytesize.MiB, bytesize.KiB, bytesize.MiB+bytesize.KiB
			},
			gate: func(context.Context, plog.Logs) error {
				time.Sleep(time.Until(recovery))
				return nil
			},
		})
		frame := message(strings.Repeat("x", 700<<10), "c")
		first := h.dial(frame)
		second := h.dial(frame)
		assert.False(t, time.Now().Before(recovery), "both frames were taken at once")
		assert.Equal(t, "c", readAck(t, first))
		assert.Equal(t, "c", readAck(t, second))
	})
}

func TestFrameWithNowhereToGoIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, options{pipes: true, config: func(c *Config) {
			smallMemory(c)
			c.Spill.Directory += "/missing"
		}})
		_, err := h.dial().Write(message(strings.Repeat("x", 1<<20), "c"))
		require.ErrorIs(t, err, io.ErrClosedPipe)
		h.requireWarning(reasonNoSpace, "missing")
	})
}

func TestDecodedRecordsStayWithinTheBudget(t *testing.T) {
	const senders, records = 16, 20_000
	var inFlight, most, total atomic.Int64
	synctest.Test(t, func(t *testing.T) {
		h := start(t, options{pipes: true, config: smallMemory, gate: func(_ context.Context, logs plog.Logs) error {
			n := int64(logs.LogRecordCount())
			if now := inFlight.Add(n); now > most.Load() {
				most.Store(now)
			}
			time.Sleep(time.Millisecond)
			inFlight.Add(-n)
			total.Add(n)
			logs.ResourceLogs().RemoveIf(func(plog.ResourceLogs) bool { return true })
			return nil
		}})
		// Three bytes on the wire become some hundreds in pdata.
		frame := pack(list{"app", bytes.Repeat(pack(list{1, kv{}}), records), kv{"chunk", "c"}})
		var wg sync.WaitGroup
		for range senders {
			conn := h.dial(frame)
			wg.Go(func() { _, _ = conn.Read(make([]byte, 64)) })
		}
		wg.Wait()
		assert.EqualValues(t, senders*records, total.Load())
		assert.LessOrEqual(t, most.Load(), h.server.pipeline.capacity/recordCost)
	})
}

func TestATagCountsForEachOfItsRecords(t *testing.T) {
	h := start(t, options{config: smallMemory})
	h.exchange(pack(list{strings.Repeat("t", maxNameSize), bytes.Repeat(pack(list{1, kv{}}), 200), kv{"chunk", "c"}}))
	require.Len(t, h.records(), 200)
	for _, logs := range h.sink.AllLogs() {
		assert.LessOrEqual(t, int64(logs.LogRecordCount()*maxNameSize), h.server.pipeline.sliceCost)
	}
}

func TestConnectionLimit(t *testing.T) {
	const limit = 2000
	h := start(t, options{pipes: true, config: func(c *Config) { c.Limits.MaxConnections = limit }})
	for range limit {
		require.Equal(t, "c", readAck(t, h.dial(message("a", "c"))))
	}
	_, err := h.dial().Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)
	assert.EqualValues(t, limit, h.count("connections", ""))
	h.requireWarning(reasonMaxConnections, "max_connections (2000)")
}

func TestWarningsAreRateLimitedAndCountsAreNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, options{pipes: true})
		h.dial(bytes.Repeat(pack(list{"app", second, "no map"}), 500))
		synctest.Wait()
		assert.EqualValues(t, 500, h.count("dropped_records", reasonMalformed))
		assert.Equal(t, 10, h.logs.Len())
	})
}
