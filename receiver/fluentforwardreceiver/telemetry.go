package fluentforwardreceiver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/fresnel/fresnel/receiver/fluentforwardreceiver/internal/metadata"
)

// reason is a value of the metrics' one label. metadata.yaml lists those of each metric.
type reason string

const (
	reasonHandshake       reason = "handshake"
	reasonMalformed       reason = "malformed"
	reasonMaxConnections  reason = "max_connections"
	reasonMaxDepth        reason = "max_depth"
	reasonMaxExpandedSize reason = "max_expanded_size"
	reasonMaxFrameSize    reason = "max_frame_size"
	reasonMaxRecordSize   reason = "max_record_size"
	reasonNoSpace         reason = "no_space"
	reasonNotLogs         reason = "not_logs"
	reasonPipeline        reason = "pipeline"
	reasonReadTimeout     reason = "read_timeout"
	reasonShutdown        reason = "shutdown"
	reasonTLS             reason = "tls"
	reasonTruncated       reason = "truncated"
)

func (r reason) label() metric.AddOption {
	return metric.WithAttributes(attribute.String("reason", string(r)))
}

// refusal is an error that rejects a whole frame or connection.
type refusal struct {
	reason reason
	detail string
}

func refuse(why reason, format string, args ...any) *refusal {
	return &refusal{why, fmt.Sprintf(format, args...)}
}

func (r *refusal) Error() string { return r.detail }

// telemetry counts every fault, and logs few enough that a sender cannot flood the log.
type telemetry struct {
	*metadata.TelemetryBuilder
	logger *zap.Logger

	notLogsOnce sync.Once
	mu          sync.Mutex
	limiters    map[logKind]*rate.Limiter
}

type logKind struct {
	message string
	reason  reason
}

func newTelemetry(set component.TelemetrySettings) (*telemetry, error) {
	builder, err := metadata.NewTelemetryBuilder(set)
	return &telemetry{TelemetryBuilder: builder, logger: set.Logger, limiters: map[logKind]*rate.Limiter{}}, err
}

func (t *telemetry) refused(ctx context.Context, peer string, r *refusal) {
	t.FluentForwardRefusals.Add(ctx, 1, r.reason.label())
	t.warn("Refused a sender's input", peer, r.reason, r)
}

func (t *telemetry) dropped(ctx context.Context, peer string, why reason, records int64, err error) {
	if records > 0 {
		t.FluentForwardDroppedRecords.Add(ctx, records, why.label())
		t.warn("Dropped records", peer, why, err, zap.Int64("records", records))
	}
}

func (t *telemetry) notLogs(ctx context.Context, peer string, signal int64) {
	t.FluentForwardRefusals.Add(ctx, 1, reasonNotLogs.label())
	t.notLogsOnce.Do(func() {
		t.logger.Warn("Discarding Fluent Bit chunks that are not logs; send metrics and traces over OTLP",
			zap.String("peer", peer), zap.Int64("fluent_signal", signal))
	})
}

// warn logs the first ten of each message and reason, and then one in ten seconds.
// peer and why may be empty.
func (t *telemetry) warn(message, peer string, why reason, err error, fields ...zap.Field) {
	t.mu.Lock()
	limiter := t.limiters[logKind{message, why}]
	if limiter == nil {
		limiter = rate.NewLimiter(rate.Every(10*time.Second), 10)
		t.limiters[logKind{message, why}] = limiter
	}
	t.mu.Unlock()
	if !limiter.Allow() {
		return
	}
	if peer != "" {
		fields = append(fields, zap.String("peer", peer))
	}
	if why != "" {
		fields = append(fields, zap.String("reason", string(why)))
	}
	t.logger.Warn(message, append(fields, zap.Error(err))...)
}
