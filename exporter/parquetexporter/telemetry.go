package parquetexporter

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/exporter/parquetexporter/internal/metadata"
	"github.com/fresnel/fresnel/internal/spool"
)

// telemetry turns what happens after the ack into metrics, logs and the component's health.
type telemetry struct {
	*metadata.TelemetryBuilder
	logger   *zap.Logger
	host     component.Host
	exporter attribute.KeyValue
	// lastWarning is zero while the lake is well. Attempts come one at a time.
	lastWarning time.Time
}

func newTelemetry(set exporter.Settings, host component.Host) (*telemetry, error) {
	builder, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	return &telemetry{
		TelemetryBuilder: builder, host: host, exporter: attribute.String("exporter", set.ID.String()),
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
	if err == nil {
		if !t.lastWarning.IsZero() {
			t.lastWarning = time.Time{}
			t.logger.Info("The lake can be written again")
			componentstatus.ReportStatus(t.host, componentstatus.NewEvent(componentstatus.StatusOK))
		}
		return
	}
	t.ParquetStoreFailures.Add(context.Background(), 1, metric.WithAttributes(t.exporter))
	if time.Since(t.lastWarning) >= time.Minute {
		t.lastWarning = time.Now()
		t.logger.Warn("The lake cannot be written. Records wait in the spool, and senders are pushed back once it is full", zap.Error(err))
		componentstatus.ReportStatus(t.host, componentstatus.NewRecoverableErrorEvent(err))
	}
}

func (t *telemetry) Damaged(d spool.Damage) {
	where := []zap.Field{zap.String("file", d.Path), zap.Int64("offset", d.Offset), zap.Int64("bytes", d.Size)}
	if d.Torn {
		t.logger.Info("The spool ended in a torn write, which was never acked", where...)
		return
	}
	t.ParquetSpoolDamaged.Add(context.Background(), d.Size, metric.WithAttributes(t.exporter))
	t.logger.Error("Part of the spool is corrupt. The rest of the file is stored, and the file is set aside",
		append(where, zap.String("cause", d.Cause))...)
}
