package tableprofilerreceiver

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/health"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/tables/monitor"
	"github.com/fresnel/fresnel/receiver/tableprofilerreceiver/internal/metadata"
)

const troubleSending = "The pipeline is pushing back. No more tables are measured until it takes these results"

// sink passes a monitor's results on. A signal with no pipeline is left in the state only.
type sink struct {
	set       receiver.Settings
	report    *receiverhelper.ObsReport
	telemetry *metadata.TelemetryBuilder
	health    *health.Reporter

	logs    consumer.Logs
	metrics consumer.Metrics
}

func newSink(set receiver.Settings) (s *sink, err error) {
	s = &sink{set: set}
	if s.report, err = receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{ReceiverID: set.ID, ReceiverCreateSettings: set}); err != nil {
		return nil, err
	}
	s.telemetry, err = metadata.NewTelemetryBuilder(set.TelemetrySettings)
	return s, err
}

func (s *sink) Logs(ctx context.Context, logs plog.Logs) error {
	if s.logs == nil {
		return nil
	}
	var attempts ledger.Attempts
	return s.insist(ctx, func(ctx context.Context) error {
		offered := plog.NewLogs()
		logs.CopyTo(offered)
		ctx = s.report.StartLogsOp(attempts.Next(ctx))
		err := s.logs.ConsumeLogs(ctx, offered)
		s.report.EndLogsOp(ctx, "sql", logs.LogRecordCount(), err)
		return err
	})
}

func (s *sink) Metrics(ctx context.Context, metrics pmetric.Metrics) error {
	if s.metrics == nil {
		return nil
	}
	return s.insist(ctx, func(ctx context.Context) error {
		offered := pmetric.NewMetrics()
		metrics.CopyTo(offered)
		ctx = s.report.StartMetricsOp(ctx)
		err := s.metrics.ConsumeMetrics(ctx, offered)
		s.report.EndMetricsOp(ctx, "sql", metrics.DataPointCount(), err)
		return err
	})
}

// insist holds results until the pipeline takes them, which spares the source a second query.
func (s *sink) insist(ctx context.Context, offer func(context.Context) error) error {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		err := offer(ctx)
		if ctx.Err() != nil && err != nil {
			return ctx.Err()
		}
		if consumererror.IsPermanent(err) {
			s.set.Logger.Warn("The pipeline refused some results for good. They are kept in the state database only", zap.Error(err))
			err = nil
		}
		if s.health.Report(troubleSending, err); err == nil {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *sink) Trouble(step monitor.Step, subject, reason string) {
	level := zap.WarnLevel
	if step == monitor.Profiling {
		level = zap.InfoLevel // any large source has partitions and empty tables
	}
	s.set.Logger.Log(level, "Passed over", zap.String("step", string(step)), zap.String("subject", subject), zap.String("reason", reason))
	s.count(step, "passed_over")
}

func (s *sink) Done(step monitor.Step) { s.count(step, "done") }

func (s *sink) count(step monitor.Step, outcome string) {
	s.telemetry.TableProfilerSteps.Add(context.Background(), 1, metric.WithAttributes(
		attribute.String("receiver", s.set.ID.String()), attribute.String("step", string(step)), attribute.String("outcome", outcome)))
}
