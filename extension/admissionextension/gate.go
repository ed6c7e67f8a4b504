package admissionextension

import (
	"context"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fresnel/fresnel/extension/admissionextension/internal/metadata"
	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/weight"
)

const (
	reasonBusy      = "busy"
	reasonMalformed = "malformed"
	reasonSlow      = "slow"
	reasonTooHeavy  = "too_heavy"
)

// A gate lets requests be decoded in the order in which they were read, as memory allows.
type gate struct {
	component.StartFunc
	component.ShutdownFunc

	memory      bytesize.Size
	admitted    *semaphore.Weighted // by weight
	waiting     atomic.Int64        // bytes that are read but not admitted
	readTimeout time.Duration       // for an HTTP server that has none
	logger      *zap.Logger
	telemetry   *metadata.TelemetryBuilder
}

// A ticket is one request's share of a gate. Only the request's own goroutine uses it.
type ticket struct {
	*gate
	bytes, weight int64
}

// queue counts more bytes as waiting. It never waits itself, since requests that are half read would wait for one another.
func (t *ticket) queue(ctx context.Context, bytes int) error {
	t.bytes += int64(bytes)
	if all := t.waiting.Add(int64(bytes)); all > int64(t.memory) {
		if err := weight.Check(t.bytes, t.memory, "admission's memory"); err != nil {
			return t.refuse(ctx, reasonTooHeavy, err)
		}
		t.leave() // at once, so that the others are not refused too
		return t.busy(ctx)
	}
	return nil
}

// admit weighs a whole request, and waits until there is room to decode it.
func (t *ticket) admit(ctx context.Context, weigh func([]byte) (int64, error), request []byte) error {
	n, malformed := weigh(request)
	if err := weight.Check(n, t.memory, "admission's memory"); err != nil {
		return t.refuse(ctx, reasonTooHeavy, err)
	}
	if malformed != nil {
		return t.refuse(ctx, reasonMalformed, malformed)
	}
	if t.admitted.Acquire(ctx, n) != nil {
		return t.busy(ctx)
	}
	t.waiting.Add(-t.bytes)
	t.bytes, t.weight = 0, n
	return nil
}

func (t *ticket) leave() {
	t.waiting.Add(-t.bytes)
	t.admitted.Release(t.weight)
	t.bytes, t.weight = 0, 0
}

// refuse gives an error that OTLP senders do not retry.
func (g *gate) refuse(ctx context.Context, reason string, cause error) error {
	g.count(ctx, reason)
	if reason == reasonTooHeavy { // the sender drops these records, and a setting would let them in
		g.logger.Warn("An OTLP request is refused", zap.Error(cause))
	}
	return status.Errorf(codes.InvalidArgument, "the request is refused: %v", cause)
}

// busy gives one that they do.
func (g *gate) busy(ctx context.Context) error {
	g.count(ctx, reasonBusy)
	return status.Errorf(codes.Unavailable, "other requests hold all of admission's memory of %s; try again", g.memory)
}

func (g *gate) count(ctx context.Context, reason string) {
	g.telemetry.AdmissionRefused.Add(ctx, 1, metric.WithAttributes(attribute.String("reason", reason)))
}
