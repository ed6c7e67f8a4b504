package kafkareceiver

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver"

	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/receiver/kafkareceiver/internal/metadata"
)

// NewFactory gives the factory of the Kafka receiver.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(metadata.Type, defaultConfig,
		receiver.WithLogs(createLogs, metadata.LogsStability),
		receiver.WithTraces(createTraces, metadata.TracesStability),
		receiver.WithMetrics(createMetrics, metadata.MetricsStability))
}

func createLogs(_ context.Context, set receiver.Settings, config component.Config, next consumer.Logs) (receiver.Logs, error) {
	cfg := config.(*Config)
	r, err := newReceiver(set, cfg, signal.Logs, cfg.Logs)
	if err != nil {
		return nil, err
	}
	specializeForLogs(r)
	r.consume = func(ctx context.Context, logs plog.Logs, items int) error {
		ctx = r.report.StartLogsOp(ctx)
		err := next.ConsumeLogs(ctx, logs)
		r.report.EndLogsOp(ctx, r.encoding, items, err)
		return err
	}
	return r, nil
}

func createTraces(_ context.Context, set receiver.Settings, config component.Config, next consumer.Traces) (receiver.Traces, error) {
	cfg := config.(*Config)
	r, err := newReceiver(set, cfg, signal.Traces, cfg.Traces)
	if err != nil {
		return nil, err
	}
	r.consume = func(ctx context.Context, traces ptrace.Traces, items int) error {
		ctx = r.report.StartTracesOp(ctx)
		err := next.ConsumeTraces(ctx, traces)
		r.report.EndTracesOp(ctx, r.encoding, items, err)
		return err
	}
	return r, nil
}

func createMetrics(_ context.Context, set receiver.Settings, config component.Config, next consumer.Metrics) (receiver.Metrics, error) {
	cfg := config.(*Config)
	r, err := newReceiver(set, cfg, signal.Metrics, cfg.Metrics)
	if err != nil {
		return nil, err
	}
	r.consume = func(ctx context.Context, metrics pmetric.Metrics, items int) error {
		ctx = r.report.StartMetricsOp(ctx)
		err := next.ConsumeMetrics(ctx, metrics)
		r.report.EndMetricsOp(ctx, r.encoding, items, err)
		return err
	}
	return r, nil
}
