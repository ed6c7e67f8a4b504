package fluentforwardreceiver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/receiver/fluentforwardreceiver/internal/metadata"
)

// replayConn plays a recorded stream to the receiver, with no goroutine or system call.
type replayConn struct {
	net.Conn
	stream io.Reader
}

func (c replayConn) Read(b []byte) (int, error)     { return c.stream.Read(b) }
func (replayConn) Write(b []byte) (int, error)      { return len(b), nil }
func (replayConn) Close() error                     { return nil }
func (replayConn) LocalAddr() net.Addr              { return &net.UnixAddr{Net: "unix"} }
func (replayConn) SetReadDeadline(time.Time) error  { return nil }
func (replayConn) SetWriteDeadline(time.Time) error { return nil }

func replayer(tb testing.TB, cfg *Config, next consumer.Logs) (*server, func(io.Reader)) {
	s, err := newServer(receivertest.NewNopSettings(metadata.Type), cfg, next)
	require.NoError(tb, err)
	return s, func(stream io.Reader) { serve(context.Background(), s, &socket{Conn: replayConn{stream: stream}}) }
}

func validText(value pcommon.Value) bool {
	switch value.Type() {
	case pcommon.ValueTypeMap:
		return validKeys(value.Map())
	case pcommon.ValueTypeSlice:
		for _, member := range value.Slice().All() {
			if !validText(member) {
				return false
			}
		}
		return true
	default:
		return utf8.ValidString(value.Str())
	}
}

func validKeys(m pcommon.Map) bool {
	seen := map[string]bool{}
	for key, value := range m.All() {
		if seen[key] || !utf8.ValidString(key) || !validText(value) {
			return false
		}
		seen[key] = true
	}
	return true
}

// Whatever arrives, the records are valid OTLP, their number does not depend on how the bytes
// were divided, and all memory is given back.
func FuzzStream(f *testing.F) {
	for _, c := range streamCases(f) {
		f.Add(c.stream, false)
		f.Add(c.stream, true)
	}
	f.Fuzz(func(t *testing.T, stream []byte, kubernetes bool) {
		cfg := defaultConfig()
		cfg.KubernetesMetadata, cfg.Limits.MaxExpandedSize, cfg.Limits.MaxFrameSize = kubernetes, bytesize.MiB, bytesize.MiB
		sink := new(consumertest.LogsSink)
		s, replay := replayer(t, cfg, sink)
		replay(bytes.NewReader(stream))
		whole := sink.LogRecordCount()
		replay(iotest.OneByteReader(bytes.NewReader(stream)))
		require.Equal(t, 2*whole, sink.LogRecordCount())

		for _, r := range flatten(sink.AllLogs()...) {
			require.True(t, validText(r.Body()) && validKeys(r.Attributes()) && validKeys(r.resource.Resource().Attributes()))
		}
		require.True(t, s.space.memory.TryAcquire(int64(cfg.Limits.Memory)/2))
		require.True(t, s.pipeline.budget.TryAcquire(s.pipeline.capacity))
	})
}

const benchmarkRecords = 1000

// podEntries are like those that a node agent forwards for one pod.
func podEntries() (entries list) {
	pod := kv{"pod_name", "cart-0", "namespace_name", "prod", "container_name", "cart", "host", "n1", "labels", kv{"app", "cart", "version", "1.4"}}
	for n := range benchmarkRecords {
		entries = append(entries, list{second + n, kv{
			"log", fmt.Sprintf("GET /cart/%d took longer than the budget allows, and the client had already gone away", n),
			"stream", "stdout", "level", "info", "n", n, "status", 200, "duration_ms", float64(n) / 8, "kubernetes", pod,
		}})
	}
	return entries
}

func TestAllocationsAreOnlyThoseOfPdata(t *testing.T) {
	cfg := defaultConfig()
	cfg.KubernetesMetadata = true
	_, replay := replayer(t, cfg, consumertest.NewNop())
	frame := pack(list{"app", pack(podEntries()...), kv{"chunk", "c"}})
	// A record, its attribute list, its body and six attributes.
	const perRecord = 9
	require.Less(t, testing.AllocsPerRun(5, func() { replay(bytes.NewReader(frame)) }), (perRecord+0.5)*benchmarkRecords)
}

// BenchmarkReceive reports the cost of a frame of benchmarkRecords.
func BenchmarkReceive(b *testing.B) {
	entries := podEntries()
	var messages []byte
	for _, e := range entries {
		messages = append(messages, pack(append(list{"app"}, e.(list)...))...)
	}
	packed := pack(list{"app", pack(entries...), kv{"chunk", "c"}})
	for _, c := range []struct {
		name       string
		frame      []byte
		kubernetes bool
	}{
		{"packed", packed, false},
		{"packed with kubernetes_metadata", packed, true},
		{"forward", pack(list{"app", entries, kv{"chunk", "c"}}), false},
		{"gzip", pack(list{"app", gzipped(pack(entries...)), kv{"chunk", "c", "compressed", "gzip"}}), false},
		{"messages", messages, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			cfg := defaultConfig()
			cfg.KubernetesMetadata = c.kubernetes
			_, replay := replayer(b, cfg, consumertest.NewNop())
			b.ReportAllocs()
			b.SetBytes(int64(len(c.frame)))
			for b.Loop() {
				replay(bytes.NewReader(c.frame))
			}
		})
	}
}
