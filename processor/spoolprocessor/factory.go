package spoolprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/processor/spoolprocessor/internal/metadata"
)

// NewFactory gives the factory of the spool processor.
func NewFactory() processor.Factory {
	return processor.NewFactory(metadata.Type, defaultConfig,
		processor.WithLogs(createLogs, metadata.LogsStability),
		processor.WithTraces(createTraces, metadata.TracesStability),
		processor.WithMetrics(createMetrics, metadata.MetricsStability))
}

type (
	logsQueue struct {
		*queue[plog.Logs]
		consumer.ConsumeLogsFunc
	}
	tracesQueue struct {
		*queue[ptrace.Traces]
		consumer.ConsumeTracesFunc
	}
	metricsQueue struct {
		*queue[pmetric.Metrics]
		consumer.ConsumeMetricsFunc
	}
)

func createLogs(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Logs) (processor.Logs, error) {
	q := newQueue(set, cfg.(*Config), signal.Logs, next.ConsumeLogs)
	q.tell = deadletter.Event
	return logsQueue{q, q.take}, nil
}

func createTraces(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Traces) (processor.Traces, error) {
	q := newQueue(set, cfg.(*Config), signal.Traces, next.ConsumeTraces)
	return tracesQueue{q, q.take}, nil
}

func createMetrics(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Metrics) (processor.Metrics, error) {
	q := newQueue(set, cfg.(*Config), signal.Metrics, next.ConsumeMetrics)
	return metricsQueue{q, q.take}, nil
}
