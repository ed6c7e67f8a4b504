package throttleprocessor

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/fresnel/fresnel/processor/throttleprocessor/internal/metadata"
)

var outcomeNames = [outcomes]string{ignored: "ignored", passed: "passed", novel: "novel", overLimit: "over_limit", overQuota: "over_quota"}

// telemetry has no label that depends on the records: the summaries name the groups.
type telemetry struct {
	*metadata.TelemetryBuilder
	labels [outcomes][]metric.AddOption
}

func newTelemetry(set processor.Settings, l *limiter) (*telemetry, error) {
	builder, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	t, id := &telemetry{TelemetryBuilder: builder}, attribute.String("processor", set.ID.String())
	for o, name := range outcomeNames {
		t.labels[o] = []metric.AddOption{metric.WithAttributes(id, attribute.String("outcome", name))}
	}
	observe := func(value func() int64) metric.Int64Callback {
		return func(_ context.Context, o metric.Int64Observer) error {
			l.mu.Lock()
			defer l.mu.Unlock()
			o.Observe(value(), metric.WithAttributes(id))
			return nil
		}
	}
	err = errors.Join(
		t.RegisterThrottleGroupsCallback(observe(func() int64 { return int64(len(l.groups.byKey)) })),
		t.RegisterThrottleThrottledGroupsCallback(observe(func() int64 { return int64(len(l.floods)) })))
	if l.quota != nil {
		err = errors.Join(err, t.RegisterThrottleQuotaSpentCallback(observe(func() int64 { return l.quota.Spent })))
	}
	return t, err
}

func (t *telemetry) count(ctx context.Context, counts [outcomes]int64) {
	for o, records := range counts {
		if records > 0 {
			t.ThrottleRecords.Add(ctx, records, t.labels[o]...)
		}
	}
}
