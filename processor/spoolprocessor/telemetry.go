package spoolprocessor

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/spool"
	"github.com/fresnel/fresnel/processor/spoolprocessor/internal/metadata"
)

const (
	outcomeSpooled    = "spooled"
	outcomeSent       = "sent"
	outcomeDeadLetter = "dead_letter"
)

type telemetry struct {
	*metadata.TelemetryBuilder
	labels metric.MeasurementOption
	logger *zap.Logger
}

func newTelemetry(set processor.Settings, signal string) (*telemetry, error) {
	builder, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	labels := metric.WithAttributes(attribute.String("processor", set.ID.String()), attribute.String("signal", signal))
	return &telemetry{TelemetryBuilder: builder, labels: labels, logger: set.Logger}, err
}

func (t *telemetry) watch(size func() int64, capacity int64) error {
	return errors.Join(
		t.RegisterSpoolSizeCallback(func(_ context.Context, o metric.Int64Observer) error { o.Observe(size(), t.labels); return nil }),
		t.RegisterSpoolCapacityCallback(func(_ context.Context, o metric.Int64Observer) error { o.Observe(capacity, t.labels); return nil }))
}

func (t *telemetry) count(outcome string, items int) {
	t.SpoolItems.Add(context.Background(), int64(items), t.labels, metric.WithAttributes(attribute.String("outcome", outcome)))
}

func (t *telemetry) damaged(d spool.Damage) {
	if d.Log(t.logger); !d.Torn {
		t.SpoolDamaged.Add(context.Background(), d.Size, t.labels)
	}
}
