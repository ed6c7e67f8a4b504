package fluentforwardreceiver

import (
	"bytes"
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/fresnel/fresnel/receiver/fluentforwardreceiver/internal/metadatatest"
)

// The tests write msgpack as Go literals. A kv is a map's keys and values in turn, so that they
// may repeat and have any type; raw is msgpack already.
type (
	list []any
	kv   []any
	raw  string
)

const second = 1767225600

func pack(values ...any) (b []byte) {
	for _, value := range values {
		switch v := value.(type) {
		case list:
			b = append(msgp.AppendArrayHeader(b, uint32(len(v))), pack(v...)...)
		case kv:
			b = append(msgp.AppendMapHeader(b, uint32(len(v)/2)), pack(v...)...)
		case raw:
			b = append(b, v...)
		default:
			var err error
			if b, err = msgp.AppendIntf(b, v); err != nil {
				panic(err)
			}
		}
	}
	return b
}

func logLine(text string) list { return list{second, kv{"log", text}} }
func message(text, chunk string) []byte {
	return pack(list{"app", second, kv{"log", text}, kv{"chunk", chunk}})
}
func blindMessage(text string) []byte { return pack(list{"app", second, kv{"log", text}}) }

func gzipped(b []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(b)
	_ = w.Close()
	return out.Bytes()
}

// harness is a running receiver and what it has delivered, counted and logged.
type harness struct {
	t       *testing.T
	server  *server
	sink    *consumertest.LogsSink
	metrics *componenttest.Telemetry
	logs    *observer.ObservedLogs
	pipes   *pipeListener
}

// options adjusts a harness.
type options struct {
	config func(*Config)
	// gate sees each call to the pipeline first, and may refuse it.
	gate func(context.Context, plog.Logs) error
	// pipes replaces sockets, which testing/synctest cannot wait on.
	pipes bool
}

func start(t *testing.T, opts options) *harness {
	t.Helper()
	cfg := defaultConfig()
	cfg.Endpoint, cfg.Spill.Directory = "127.0.0.1:0", t.TempDir()
	if opts.config != nil {
		opts.config(cfg)
	}
	require.NoError(t, confmap.Validate(cfg))

	h := &harness{t: t, sink: new(consumertest.LogsSink), metrics: componenttest.NewTelemetry()}
	set := metadatatest.NewSettings(h.metrics)
	core, logs := observer.New(zap.WarnLevel)
	set.Logger, h.logs = zap.New(core), logs
	next, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		if opts.gate != nil {
			if err := opts.gate(ctx, logs); err != nil {
				return err
			}
		}
		return h.sink.ConsumeLogs(ctx, logs)
	})
	require.NoError(t, err)
	h.server, err = newServer(set, cfg, next)
	require.NoError(t, err)
	if opts.pipes {
		h.pipes = &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
		h.server.run(h.pipes)
	} else {
		require.NoError(t, h.server.Start(t.Context(), componenttest.NewNopHost()))
	}
	t.Cleanup(func() {
		h.stop()
		s := h.server
		assert.True(t, s.space.memory.TryAcquire(int64(cfg.Limits.Memory)/2), "memory for received bytes leaked")
		assert.True(t, s.lineRoom.memory.TryAcquire(int64(cfg.PartialLines.Memory)), "memory for split lines leaked")
		assert.True(t, s.pipeline.budget.TryAcquire(s.pipeline.capacity), "budget for decoded records leaked")
		assert.True(t, s.space.disk.TryAcquire(int64(cfg.Spill.MaxSize)), "spill space leaked")
		assert.NoError(t, h.metrics.Shutdown(context.Background()))
	})
	return h
}

func (h *harness) stop() { require.NoError(h.t, h.server.Shutdown(context.Background())) }

func (h *harness) address() string { return h.server.listener.Addr().String() }

func (h *harness) dial(first ...[]byte) (conn net.Conn) {
	h.t.Helper()
	if h.pipes != nil {
		var far net.Conn
		conn, far = net.Pipe()
		h.pipes.conns <- far
	} else {
		var err error
		conn, err = new(net.Dialer).DialContext(h.t.Context(), h.server.listener.Addr().Network(), h.address())
		require.NoError(h.t, err)
		require.NoError(h.t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	}
	h.t.Cleanup(func() { _ = conn.Close() })
	for _, b := range first {
		write(h.t, conn, b)
	}
	return conn
}

func write(t *testing.T, conn net.Conn, b []byte) {
	t.Helper()
	_, err := conn.Write(b)
	require.NoError(t, err)
}

// exchange sends a whole stream, waits for the receiver to finish with it, and returns the acks.
func (h *harness) exchange(stream ...[]byte) []string {
	h.t.Helper()
	replies := msgp.NewReader(bytes.NewReader(h.exchangeBytes(stream...)))
	acks := []string{}
	for _, err := replies.NextType(); err == nil; _, err = replies.NextType() {
		acks = append(acks, readAck(h.t, replies))
	}
	return acks
}

func (h *harness) exchangeBytes(stream ...[]byte) []byte {
	conn := h.dial()
	// A receiver that refuses the stream resets the connection, which fails any of these.
	_, _ = conn.Write(bytes.Join(stream, nil))
	_ = conn.(interface{ CloseWrite() error }).CloseWrite()
	replies, _ := io.ReadAll(conn)
	return replies
}

func readAck(t *testing.T, r io.Reader) string {
	t.Helper()
	reader, ok := r.(*msgp.Reader)
	if !ok {
		reader = msgp.NewReader(r)
	}
	reply := map[string]any{}
	require.NoError(t, reader.ReadMapStrIntf(reply))
	require.IsType(t, "", reply["ack"])
	return reply["ack"].(string)
}

// received is a record with its surroundings.
type received struct {
	plog.LogRecord
	resource plog.ResourceLogs
	scope    plog.ScopeLogs
}

func flatten(batches ...plog.Logs) (records []received) {
	for _, logs := range batches {
		for _, resource := range logs.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					records = append(records, received{record, resource, scope})
				}
			}
		}
	}
	return records
}

func (h *harness) records() []received { return flatten(h.sink.AllLogs()...) }

func (h *harness) only() received {
	h.t.Helper()
	require.Len(h.t, h.records(), 1)
	return h.records()[0]
}

func (h *harness) bodies() (bodies []string) {
	for _, record := range h.records() {
		bodies = append(bodies, record.Body().AsString())
	}
	return bodies
}

// count returns one of the receiver's metrics. why is empty for those with no label.
func (h *harness) count(name string, why reason) int64 {
	m, err := h.metrics.GetMetric("otelcol_fluent_forward_" + name)
	if err != nil {
		return 0
	}
	for _, point := range m.Data.(metricdata.Sum[int64]).DataPoints {
		if label, _ := point.Attributes.Value("reason"); label.AsString() == string(why) {
			return point.Value
		}
	}
	return 0
}

// requireWarning waits for a warning that gives this reason, names the peer and has the text.
func (h *harness) requireWarning(why reason, text string) {
	h.t.Helper()
	// A connection that ends while the receiver stops is not worth a warning, so this waits first.
	require.Eventually(h.t, func() bool { return h.logs.FilterField(zap.String("reason", string(why))).Len() > 0 }, time.Minute, time.Millisecond)
	h.stop()
	warnings := h.logs.FilterField(zap.String("reason", string(why))).All()
	assert.Contains(h.t, warnings[0].ContextMap()["error"], text)
	assert.NotEmpty(h.t, warnings[0].ContextMap()["peer"])
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	select {
	case <-l.closed:
	default:
		close(l.closed)
	}
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.UnixAddr{} }
