package admissionextension

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/test/harness"
)

// A rig is upstream's receiver behind a gate of 1 MiB. A call lasts until the test takes its logs.
type rig struct {
	t          *testing.T
	gate       *gate
	telemetry  *componenttest.Telemetry
	grpc, http string
	path       string
	entered    chan struct{}
	consumed   chan plog.Logs
}

func (r *rig) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID("admission"): r.gate}
}

func newRig(t *testing.T, path string, changes ...func(*gate)) *rig {
	r := &rig{t: t, telemetry: componenttest.NewTelemetry(), path: path, entered: make(chan struct{}, 10), consumed: make(chan plog.Logs)}
	set := extensiontest.NewNopSettings(NewFactory().Type())
	set.TelemetrySettings = r.telemetry.NewTelemetrySettings()
	made, err := NewFactory().Create(t.Context(), set, &Config{Memory: 1 << 20})
	require.NoError(t, err)
	r.gate = made.(*gate)
	for _, change := range changes {
		change(r.gate)
	}
	r.grpc, err = harness.FreeEndpoint()
	require.NoError(t, err)
	r.http, err = harness.FreeEndpoint()
	require.NoError(t, err)

	factory := otlpreceiver.NewFactory()
	cfg := factory.CreateDefaultConfig()
	require.NoError(t, otlptest.Configure(t, fmt.Sprintf(`protocols:
  grpc: {endpoint: %q, middlewares: [id: admission]}
  http: {endpoint: %q, middlewares: [id: admission], logs_url_path: %q}`, r.grpc, r.http, path), cfg))
	next, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		r.entered <- struct{}{}
		select {
		case r.consumed <- logs:
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	require.NoError(t, err)
	receiver, err := factory.CreateLogs(t.Context(), receivertest.NewNopSettings(factory.Type()), cfg, next)
	require.NoError(t, err)
	require.NoError(t, receiver.Start(t.Context(), r))
	t.Cleanup(func() {
		require.NoError(t, errors.Join(receiver.Shutdown(context.Background()), r.telemetry.Shutdown(context.Background())))
		assert.Zero(t, r.gate.waiting.Load())
		assert.True(t, r.gate.admitted.TryAcquire(1<<20), "every request gave back its weight")
	})
	return r
}

func (r *rig) refused() map[string]int64 {
	return otlptest.Counts(r.t, r.telemetry, "otelcol_admission_refused", "reason")
}

func (r *rig) awaitWaiting(want bool) {
	require.Eventually(r.t, func() bool { return r.gate.waiting.Load() > 0 == want }, time.Minute, time.Millisecond)
}

// post gives the answer as gRPC would.
func (r *rig) post(ctx context.Context, mediaType string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+r.http+r.path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", mediaType)
	transport := new(http.Transport)
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	var refusal spb.Status
	assert.NoError(r.t, map[string]func([]byte, proto.Message) error{protoType: proto.Unmarshal, jsonType: protojson.Unmarshal}[mediaType](body, &refusal))
	assert.Equal(r.t, map[codes.Code]int{codes.InvalidArgument: 400, codes.Unavailable: 503}[codes.Code(refusal.Code)], response.StatusCode)
	return status.ErrorProto(&refusal)
}

type sender func(context.Context, plog.Logs) error

func (r *rig) overHTTP(encoding, mediaType string) sender {
	return func(ctx context.Context, logs plog.Logs) error {
		body, err := signal.Logs.Marshal[encoding](logs)
		return errors.Join(err, r.post(ctx, mediaType, body))
	}
}

func (r *rig) overGRPC(ctx context.Context, logs plog.Logs) error {
	conn, err := grpc.NewClient(r.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = plogotlp.NewGRPCClient(conn).Export(ctx, plogotlp.NewExportRequestFromLogs(logs))
	return err
}

func (s sender) start(ctx context.Context, logs plog.Logs) <-chan error {
	answer := make(chan error, 1)
	go func() { answer <- s(ctx, logs) }()
	return answer
}

func eachWayIn(t *testing.T, test func(*testing.T, *rig, sender)) {
	t.Run("grpc", func(t *testing.T) { r := newRig(t, "/v1/logs"); test(t, r, r.overGRPC) })
	t.Run("protobuf", func(t *testing.T) { r := newRig(t, "/v1/logs"); test(t, r, r.overHTTP(signal.Proto, protoType)) })
	t.Run("json", func(t *testing.T) { r := newRig(t, "/v1/logs"); test(t, r, r.overHTTP(signal.JSON, jsonType)) })
	t.Run("own path", func(t *testing.T) { r := newRig(t, "/ingest"); test(t, r, r.overHTTP(signal.Proto, protoType)) })
}

func logsOf(records, bodySize int) plog.Logs {
	logs := plog.NewLogs()
	list := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for range records {
		list.AppendEmpty().Body().SetStr(strings.Repeat("x", bodySize))
	}
	return logs
}

func TestASmallRequestOfTooManyRecordsIsRefusedForGood(t *testing.T) {
	eachWayIn(t, func(t *testing.T, r *rig, send sender) {
		err := send(t.Context(), logsOf(6000, 0))
		assert.Equal(t, codes.InvalidArgument, status.Code(err))
		require.ErrorContains(t, err, "would take about 2 MiB, and admission's memory is 1.0 MiB")
		assert.Equal(t, map[string]int64{reasonTooHeavy: 1}, r.refused())

		answer := send.start(t.Context(), logsOf(2000, 10))
		assert.Equal(t, otlptest.LogRecords(logsOf(2000, 10)), otlptest.LogRecords(<-r.consumed))
		require.NoError(t, <-answer)
	})
}

func TestRequestsWaitTheirTurnUntilTheQueueIsFull(t *testing.T) {
	const size = 600 << 10
	eachWayIn(t, func(t *testing.T, r *rig, send sender) {
		first := send.start(t.Context(), logsOf(1, size))
		<-r.entered
		second := send.start(t.Context(), logsOf(2, size/2))
		require.Eventually(t, func() bool { return r.gate.waiting.Load() > size && !r.gate.admitted.TryAcquire(0) }, time.Minute, time.Millisecond)

		assert.Equal(t, codes.Unavailable, status.Code(send(t.Context(), logsOf(1, size))))
		assert.Equal(t, map[string]int64{reasonBusy: 1}, r.refused())
		assert.Empty(t, r.entered, "the second is not decoded yet")

		assert.Equal(t, 1, (<-r.consumed).LogRecordCount())
		assert.Equal(t, 2, (<-r.consumed).LogRecordCount())
		require.NoError(t, errors.Join(<-first, <-second))
	})
}

func TestASenderThatGivesUpLeavesTheQueue(t *testing.T) {
	eachWayIn(t, func(t *testing.T, r *rig, send sender) {
		first := send.start(t.Context(), logsOf(1, 600<<10))
		<-r.entered
		ctx, giveUp := context.WithCancel(t.Context())
		second := send.start(ctx, logsOf(1, 600<<10))
		r.awaitWaiting(true)
		giveUp()
		require.Error(t, <-second)
		r.awaitWaiting(false)
		<-r.consumed
		require.NoError(t, <-first)
	})
}

func TestAStalledSenderLosesItsPlace(t *testing.T) {
	r := newRig(t, "/v1/logs", func(g *gate) { g.readTimeout = 50 * time.Millisecond })
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", r.http)
	require.NoError(t, err)
	defer conn.Close()
	_, err = fmt.Fprint(conn, "POST /v1/logs HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 100\r\n\r\n{")
	require.NoError(t, err)
	answer, err := bufio.NewReader(conn).ReadString('\n')
	require.NoError(t, err)
	assert.Contains(t, answer, "503")
	assert.Equal(t, map[string]int64{reasonSlow: 1}, r.refused())
}

func TestAMalformedRequestIsRefusedForGood(t *testing.T) {
	r := newRig(t, "/v1/logs")
	deep := `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":` + strings.Repeat(`{"arrayValue":{"values":[`, 5000)
	require.ErrorContains(t, r.post(t.Context(), jsonType, []byte(deep)), "nests over 10,000")
	require.ErrorContains(t, newRig(t, "/ingest").post(t.Context(), jsonType, []byte(deep)), "nests over 10,000")
	assert.Equal(t, codes.InvalidArgument, status.Code(r.post(t.Context(), protoType, []byte{0xff})))

	logs := logsOf(1, 0)
	for value, i := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Body(), 0; i < 60; i++ {
		value = value.SetEmptySlice().AppendEmpty()
	}
	assert.Equal(t, codes.InvalidArgument, status.Code(r.overGRPC(t.Context(), logs)), "deeper than pdata reads")
	assert.Equal(t, map[string]int64{reasonMalformed: 3}, r.refused())
}

func TestMemoryHasALeastValue(t *testing.T) {
	require.ErrorContains(t, otlptest.Configure(t, "memory: 1KiB", defaultConfig()), "memory")
}
