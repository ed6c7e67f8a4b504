package parquetexporter

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/exporter/parquetexporter/internal/metadata"
	"github.com/fresnel/fresnel/internal/health"
	"github.com/fresnel/fresnel/internal/spool"
)

// telemetry turns what happens after the ack into metrics, logs and the component's health.
type telemetry struct {
	*metadata.TelemetryBuilder
	logger   *zap.Logger
	health   *health.Reporter
	exporter attribute.KeyValue
}

func newTelemetry(set exporter.Settings, host component.Host) (*telemetry, error) {
	builder, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	return &telemetry{
		TelemetryBuilder: builder, health: health.New(set.Logger, host), exporter: attribute.String("exporter", set.ID.String()),
		logger: set.Logger.WithOptions(zap.AddStacktrace(zap.FatalLevel)), // these errors are the world's, not the code's
	}, err
}

func (t *telemetry) watchSpool(size func() int64, capacity int64) error {
	observe := func(value func() int64) metric.Int64Callback {
		return func(_ context.Context, o metric.Int64Observer) error {
			o.Observe(value(), metric.WithAttributes(t.exporter))
			return nil
		}
	}
	return errors.Join(
		t.RegisterParquetSpoolSizeCallback(observe(size)),
		t.RegisterParquetSpoolCapacityCallback(observe(func() int64 { return capacity })))
}

func (t *telemetry) Stored(table string, rows, bytes int64) {
	ctx, labels := context.Background(), metric.WithAttributes(t.exporter, attribute.String("table", table))
	t.ParquetStoredFiles.Add(ctx, 1, labels)
	t.ParquetStoredRows.Add(ctx, rows, labels)
	t.ParquetStoredSize.Add(ctx, bytes, labels)
}

func (t *telemetry) Attempted(err error) {
	if err != nil {
		t.ParquetStoreFailures.Add(context.Background(), 1, metric.WithAttributes(t.exporter))
	}
	t.health.Report("The lake cannot be written. Records wait in the spool, and senders are pushed back once it is full", err)
}

func (t *telemetry) Damaged(d spool.Damage) {
	if d.Log(t.logger); !d.Torn {
		t.ParquetSpoolDamaged.Add(context.Background(), d.Size, metric.WithAttributes(t.exporter))
	}
}
