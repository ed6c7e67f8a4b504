package admissionextension

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	"github.com/fresnel/fresnel/internal/weight"
)

var shapeByMethod = map[string]func() *weight.Shape{
	"/opentelemetry.proto.collector.logs.v1.LogsService/Export":       weight.Logs,
	"/opentelemetry.proto.collector.trace.v1.TraceService/Export":     weight.Traces,
	"/opentelemetry.proto.collector.metrics.v1.MetricsService/Export": weight.Metrics,
}

var _ extensionmiddleware.GRPCServer = (*gate)(nil)

// GetGRPCServerOptions moves decoding into an interceptor. gRPC decodes before any runs, in a codec that
// can neither wait with the call's context nor choose the call's status.
func (g *gate) GetGRPCServerOptions(context.Context) ([]grpc.ServerOption, error) {
	late := &lateCodec{CodecV2: encoding.GetCodecV2(proto.Name), gate: g}
	return []grpc.ServerOption{grpc.ForceServerCodecV2(late), grpc.StatsHandler(late), grpc.ChainUnaryInterceptor(late.intercept)}, nil
}

// request is what pdata's messages have, and others' lack.
type request interface{ UnmarshalProto([]byte) error }

// lateCodec keeps a request's bytes from Unmarshal to intercept.
type lateCodec struct {
	encoding.CodecV2
	gate   *gate
	unread sync.Map // request to mem.Buffer; whoever deletes one frees it
}

func (c *lateCodec) Unmarshal(data mem.BufferSlice, into any) error {
	if _, ok := into.(request); !ok {
		return c.CodecV2.Unmarshal(data, into)
	}
	c.unread.Store(into, data.MaterializeToBuffer(mem.DefaultBufferPool()))
	return nil
}

func (c *lateCodec) intercept(ctx context.Context, message any, call *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	if into, ok := message.(request); ok {
		t := &ticket{gate: c.gate}
		defer t.leave()
		if err := c.decode(ctx, t, call.FullMethod, into); err != nil {
			return nil, err
		}
	}
	return next(ctx, message)
}

func (c *lateCodec) decode(ctx context.Context, t *ticket, method string, into request) error {
	kept, ok := c.unread.LoadAndDelete(into)
	if !ok { // going on would ack an empty request in its place
		return status.Error(codes.Unavailable, "admission lacks the request: the call has ended, or a later middleware has its own codec")
	}
	buffer := kept.(mem.Buffer)
	defer buffer.Free()
	weigh := func(body []byte) (int64, error) { return int64(len(body)), nil } // profiles
	if shape := shapeByMethod[method]; shape != nil {
		weigh = shape().Proto
	}
	if err := t.queue(ctx, buffer.Len()); err != nil {
		return err
	}
	if err := t.admit(ctx, weigh, buffer.ReadOnlyData()); err != nil {
		return err
	}
	if err := into.UnmarshalProto(buffer.ReadOnlyData()); err != nil {
		return t.refuse(ctx, reasonMalformed, err)
	}
	return nil
}

// HandleRPC frees the bytes of a call that never reaches intercept, as when its sender is not authenticated.
func (c *lateCodec) HandleRPC(ctx context.Context, event stats.RPCStats) {
	if read, ok := event.(*stats.InPayload); ok {
		message := read.Payload
		context.AfterFunc(ctx, func() {
			if kept, ok := c.unread.LoadAndDelete(message); ok {
				kept.(mem.Buffer).Free()
			}
		})
	}
}

func (*lateCodec) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (*lateCodec) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (*lateCodec) HandleConn(context.Context, stats.ConnStats)                       {}
