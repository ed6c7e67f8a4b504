// Package sdkapp is a small application that reports through the OpenTelemetry Go SDK.
package sdkapp

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploggrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/fresnel/fresnel/test/harness"
)

// App is one run of the application.
type App struct {
	service string
	logs    sdklog.Exporter
	spans   sdktrace.SpanExporter
	metrics sdkmetric.Exporter
}

// OverGRPC returns an application that exports to an OTLP gRPC endpoint.
func OverGRPC(t *testing.T, service, endpoint string) App {
	logs, err1 := otlploggrpc.New(t.Context(), otlploggrpc.WithEndpoint(endpoint), otlploggrpc.WithInsecure())
	spans, err2 := otlptracegrpc.New(t.Context(), otlptracegrpc.WithEndpoint(endpoint), otlptracegrpc.WithInsecure())
	metrics, err3 := otlpmetricgrpc.New(t.Context(), otlpmetricgrpc.WithEndpoint(endpoint), otlpmetricgrpc.WithInsecure())
	require.NoError(t, errors.Join(err1, err2, err3))
	return App{service, logs, spans, metrics}
}

// OverHTTP returns an application that exports to an OTLP HTTP endpoint.
func OverHTTP(t *testing.T, service, endpoint string) App {
	logs, err1 := otlploghttp.New(t.Context(), otlploghttp.WithEndpoint(endpoint), otlploghttp.WithInsecure())
	spans, err2 := otlptracehttp.New(t.Context(), otlptracehttp.WithEndpoint(endpoint), otlptracehttp.WithInsecure())
	metrics, err3 := otlpmetrichttp.New(t.Context(), otlpmetrichttp.WithEndpoint(endpoint), otlpmetrichttp.WithInsecure())
	require.NoError(t, errors.Join(err1, err2, err3))
	return App{service, logs, spans, metrics}
}

// Emit handles one request, which gives a log record, two spans and three metrics, and shuts
// the SDK down. It returns the trace's id.
func (a App) Emit(t *testing.T) string {
	t.Helper()
	res := resource.NewSchemaless(attribute.String("service.name", a.service), attribute.String("region", "north"))
	loggers := sdklog.NewLoggerProvider(sdklog.WithResource(res), sdklog.WithProcessor(sdklog.NewBatchProcessor(a.logs)))
	tracers := sdktrace.NewTracerProvider(sdktrace.WithResource(res), sdktrace.WithBatcher(a.spans))
	meters := sdkmetric.NewMeterProvider(sdkmetric.WithResource(res), sdkmetric.WithReader(sdkmetric.NewPeriodicReader(a.metrics)))

	ctx, request := tracers.Tracer("shop").Start(t.Context(), "POST /orders", trace.WithSpanKind(trace.SpanKindServer))
	ctx, charge := tracers.Tracer("shop").Start(ctx, "charge")
	var record log.Record
	record.SetSeverity(log.SeverityError)
	record.SetBody(attribute.StringValue("card declined"))
	record.AddAttributes(attribute.Int64("order", 1<<53+1))
	loggers.Logger("shop").Emit(ctx, record)
	charge.SetStatus(codes.Error, "declined")
	charge.End()
	request.End()

	orders, err1 := meters.Meter("shop").Int64Counter("orders")
	queue, err2 := meters.Meter("shop").Float64Gauge("queue")
	latency, err3 := meters.Meter("shop").Float64Histogram("latency")
	require.NoError(t, errors.Join(err1, err2, err3))
	orders.Add(ctx, 3)
	queue.Record(ctx, 0.5)
	latency.Record(ctx, 12)

	require.NoError(t, errors.Join(loggers.Shutdown(ctx), tracers.Shutdown(ctx), meters.Shutdown(ctx)))
	return request.SpanContext().TraceID().String()
}

// CheckStored checks that the site's lake holds what Emit sent.
func (a App) CheckStored(t *testing.T, s *harness.Site, traceID string) {
	t.Helper()
	ofService := " WHERE service = '" + a.service + "' "

	type logRow struct {
		Body, Region, Trace, Span string
		Order, Severity           int64
		Sealed                    bool
	}
	require.Equal(t, []logRow{{"card declined", "north", traceID, "charge", 1<<53 + 1, int64(log.SeverityError), true}}, harness.Query[logRow](s, `
		SELECT body, res('region') AS region, trace_id AS trace,
			(SELECT name FROM spans WHERE spans.span_id = logs.span_id) AS span, attr('order')::BIGINT AS "order",
			severity_number AS severity, id IS NOT NULL AND checksum IS NOT NULL AS sealed
		FROM logs`+ofService))

	type spanRow struct{ Name, Parent, Trace string }
	require.Equal(t, []spanRow{{"POST /orders", "", traceID}, {"charge", "POST /orders", traceID}}, harness.Query[spanRow](s, `
		SELECT name, (SELECT name FROM spans AS p WHERE p.span_id = spans.parent_span_id) AS parent, trace_id AS trace
		FROM spans`+ofService+`AND duration_nano > 0 ORDER BY name`))

	type metricRow struct {
		Name, Type string
		Value      float64
	}
	require.Equal(t, []metricRow{{"latency", "histogram", 12}, {"orders", "sum", 3}, {"queue", "gauge", 0.5}}, harness.Query[metricRow](s, `
		SELECT name, type, coalesce(value, sum) AS value FROM metrics`+ofService+`ORDER BY name`))
}
