package pull

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/health"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/internal/sleep"
)

const (
	troubleSending = "The pipeline is pushing back. Work waits until it takes what has been fetched"
	// mostRefusals ends the search for a batch's good items, if none has been found by then.
	mostRefusals = 64
)

// Sink holds a batch until its pipeline takes it, which spares the source a second reading. A signal with no
// pipeline goes nowhere. It is safe for concurrent use.
type Sink struct {
	receiver.Settings
	NextLogs    consumer.Logs
	NextMetrics consumer.Metrics
	NextTraces  consumer.Traces
	Health      *health.Reporter

	report *receiverhelper.ObsReport
}

// Refusal is the part of a batch that the pipeline will never take.
type Refusal struct {
	Items int
	Cause error
}

// Open comes before any batch.
func (s *Sink) Open(host component.Host) (err error) {
	s.Health = health.New(s.Logger, host)
	s.report, err = receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{ReceiverID: s.ID, ReceiverCreateSettings: s.Settings})
	return err
}

// Logs gives an error only if ctx ends first. It may empty the batch.
func (s *Sink) Logs(ctx context.Context, logs plog.Logs) (Refusal, error) {
	if s.NextLogs == nil {
		return Refusal{}, nil
	}
	return send(ctx, s, signal.Logs, logs, func(ctx context.Context, part plog.Logs) error {
		ctx, items := s.report.StartLogsOp(ctx), part.LogRecordCount()
		err := s.NextLogs.ConsumeLogs(ctx, part)
		s.report.EndLogsOp(ctx, "", items, err)
		return err
	})
}

// Metrics is as Logs.
func (s *Sink) Metrics(ctx context.Context, metrics pmetric.Metrics) (Refusal, error) {
	if s.NextMetrics == nil {
		return Refusal{}, nil
	}
	return send(ctx, s, signal.Metrics, metrics, func(ctx context.Context, part pmetric.Metrics) error {
		ctx, items := s.report.StartMetricsOp(ctx), part.DataPointCount()
		err := s.NextMetrics.ConsumeMetrics(ctx, part)
		s.report.EndMetricsOp(ctx, "", items, err)
		return err
	})
}

// Traces is as Logs.
func (s *Sink) Traces(ctx context.Context, traces ptrace.Traces) (Refusal, error) {
	if s.NextTraces == nil {
		return Refusal{}, nil
	}
	return send(ctx, s, signal.Traces, traces, func(ctx context.Context, part ptrace.Traces) error {
		ctx, items := s.report.StartTracesOp(ctx), part.SpanCount()
		err := s.NextTraces.ConsumeTraces(ctx, part)
		s.report.EndTracesOp(ctx, "", items, err)
		return err
	})
}

func send[T any](ctx context.Context, s *Sink, kind *signal.Signal[T], batch T, consume func(context.Context, T) error) (Refusal, error) {
	items := kind.Count(batch)
	if items == 0 {
		return Refusal{}, nil
	}
	// insist gives the pipeline's last word, which is a refusal or nil, and false if there was none.
	insist := func(part func() T) (error, bool) {
		var attempts ledger.Attempts
		for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
			err := consume(attempts.Next(ctx), part())
			if err != nil && ctx.Err() != nil {
				return nil, false //nolint:nilerr // a call that a stop interrupted has no verdict
			}
			if err == nil || consumererror.IsPermanent(err) {
				s.Health.Report(troubleSending, nil)
				return err, true
			}
			if s.Health.Report(troubleSending, err); !sleep.For(ctx, pause) {
				return nil, false
			}
		}
	}
	cause, ok := insist(func() T { return kind.Cut(batch, 1)[0] })
	if !ok {
		return Refusal{}, ctx.Err()
	} else if cause == nil {
		return Refusal{}, nil
	}
	refusals, someTaken := 0, false
	refused, ok := kind.Sift(batch, func(part func() T) (error, bool) {
		refusal, ok := insist(part)
		someTaken = someTaken || refusal == nil
		refusals++
		return refusal, ok && (someTaken || refusals < mostRefusals)
	})
	if ok {
		items = kind.Count(refused)
	} else if ctx.Err() != nil {
		return Refusal{}, ctx.Err()
	}
	s.Logger.Warn("The pipeline refused some items for good", zap.String("signal", kind.Name), zap.Int("items", items), zap.Error(cause))
	return Refusal{items, cause}, nil
}

// Events starts a batch of the receiver's own records.
func (s *Sink) Events() (plog.Logs, plog.LogRecordSlice) {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", s.ID.String())
	return logs, resource.ScopeLogs().AppendEmpty().LogRecords()
}

// Alert sends one.
func (s *Sink) Alert(ctx context.Context, alert event.Alert) error {
	logs, records := s.Events()
	alert.Append(records, time.Now())
	_, err := s.Logs(ctx, logs)
	return err
}
