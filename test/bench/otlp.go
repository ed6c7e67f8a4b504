package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

const (
	otlpReceiver = `
receivers:
  otlp: {protocols: {grpc: {endpoint: "${env:ENDPOINT}"}}}
`
	otlpToNothing = otlpReceiver + `
exporters:
  nop:
service:
  pipelines:
    %s: {receivers: [otlp], exporters: [nop]}
`
	otlpToLake = otlpReceiver + `
extensions:
  state: {url: ./state.db}
processors:
  checksum: {mode: seal}
  schema_evolution: {}
exporters:
  parquet: {url: ./lake, spool: {directory: ./spool}, state: state}
service:
  extensions: [state]
  pipelines:
    %s: {receivers: [otlp], processors: [%s], exporters: [parquet]}
`
)

// otlp sets the all-in-one example's pipelines against upstream's receiver and nop exporter alone.
func (b bench) otlp() (figures []figure, err error) {
	for _, s := range []struct {
		name, processors string
		signal           signal
		export           export
	}{
		{"logs", "checksum, schema_evolution", logSignal, b.workload.exportLogs},
		{"traces", "schema_evolution", spanSignal, b.workload.exportSpans},
	} {
		side := func(p pipeline) func() (usage, error) {
			p.signal = s.signal
			offer := func(endpoint string) error { return sendOTLP(endpoint, b.records, s.export) }
			return func() (usage, error) {
				return trial{binary: b.fresnel, pipeline: p, records: b.records, env: sameCollection, offer: offer}.run(b.workload)
			}
		}
		toLake := pipeline{config: fmt.Sprintf(otlpToLake, s.name, s.processors), filled: []string{"*", "trace_id", "DISTINCT attr_n"}}
		ratio, last, err := b.alternate(side(toLake), side(pipeline{config: fmt.Sprintf(otlpToNothing, s.name)}), noTarget)
		if err != nil {
			return nil, err
		}
		ratio.name = "CPU, ratio to nop"
		ratio.detail = fmt.Sprintf("%s: %s; %.0f bytes each in the lake", s.name, ratio.detail, float64(last.lakeBytes)/float64(b.records))
		figures = append(figures, ratio)
	}
	return figures, nil
}

// export sends count items of one pod, numbered from first.
type export func(conn *grpc.ClientConn, first, count int) error

func sendOTLP(endpoint string, items int, send export) error {
	var senders errgroup.Group
	for connection := range connections {
		senders.Go(func() error {
			conn, err := grpc.NewClient(endpoint, grpc.WithTransportCredentials(insecure.NewCredentials()))
			if err != nil {
				return err
			}
			defer conn.Close()
			for first := connection * perFrame; first < items && err == nil; first += connections * perFrame {
				err = send(conn, first, min(perFrame, items-first))
			}
			return err
		})
	}
	return senders.Wait()
}

func (w workload) exportLogs(conn *grpc.ClientConn, first, count int) error {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	records, s := resource.ScopeLogs().AppendEmpty().LogRecords(), w.service(resource.Resource(), first)
	for n := first; n < first+count; n++ {
		record := records.AppendEmpty()
		at, trace, span := s.item(n, record.Attributes())
		record.SetTimestamp(pcommon.NewTimestampFromTime(at))
		record.SetTraceID(trace)
		record.SetSpanID(span)
		record.SetSeverityText(pick(s.random, levels))
		record.Body().SetStr(string(pick(s.random, s.app.lines).append(nil, s.random, at)))
	}
	_, err := plogotlp.NewGRPCClient(conn).Export(context.Background(), plogotlp.NewExportRequestFromLogs(logs))
	return err
}

var operations = []string{"GET /api/v2/cart", "POST /api/v2/cart", "GET /api/v2/orders/{id}", "SELECT orders", "publish invoices"}

func (w workload) exportSpans(conn *grpc.ClientConn, first, count int) error {
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	spans, s := resource.ScopeSpans().AppendEmpty().Spans(), w.service(resource.Resource(), first)
	var parent pcommon.SpanID
	for n := first; n < first+count; n++ {
		span := spans.AppendEmpty()
		at, trace, id := s.item(n, span.Attributes())
		span.SetTraceID(trace)
		span.SetSpanID(id)
		if n%perTrace == 0 {
			parent = id
		} else {
			span.SetParentSpanID(parent)
		}
		span.SetName(pick(s.random, operations))
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(at))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(at.Add(time.Duration(s.random.ExpFloat64() * 2e7))))
	}
	_, err := ptraceotlp.NewGRPCClient(conn).Export(context.Background(), ptraceotlp.NewExportRequestFromTraces(traces))
	return err
}

const perTrace = 5

// service is a pod with an OpenTelemetry SDK.
type service struct {
	workload
	random *rand.Rand
	app    app
	trace  pcommon.TraceID
}

func (w workload) service(resource pcommon.Resource, first int) *service {
	s := &service{workload: w, random: rand.New(rand.NewPCG(w.seed, uint64(first)))}
	s.app = pick(s.random, w.apps)
	resource.Attributes().PutStr("service.name", s.app.name)
	resource.Attributes().PutStr("service.version", "2.7.1")
	resource.Attributes().PutStr("k8s.namespace.name", "prod")
	resource.Attributes().PutStr("k8s.pod.name", fmt.Sprintf("%s-5c47d96fb8-%05d", s.app.name, s.random.IntN(podsPerApp)))
	return s
}

func (s *service) item(n int, attributes pcommon.Map) (at time.Time, trace pcommon.TraceID, span pcommon.SpanID) {
	attributes.PutInt("n", int64(n))
	attributes.PutStr("http.request.method", pick(s.random, []string{"GET", "GET", "GET", "POST"}))
	attributes.PutInt("http.response.status_code", int64(pick(s.random, statuses)))
	attributes.PutDouble("duration_ms", math.Round(s.random.ExpFloat64()*2000)/100)
	if n%perTrace == 0 {
		binary.BigEndian.PutUint64(s.trace[:], s.random.Uint64())
		binary.BigEndian.PutUint64(s.trace[8:], s.random.Uint64())
	}
	binary.BigEndian.PutUint64(span[:], s.random.Uint64())
	return s.start.Add(time.Duration(n)*s.spacing + time.Duration(s.random.Int64N(int64(s.spacing)))), s.trace, span
}
