package keeperreceiver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configgrpc"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/forward"
	"github.com/fresnel/fresnel/internal/pull"
	"github.com/fresnel/fresnel/internal/send"
)

// sender returns once the canary with a timestamp is acked. Each has a new connection, which tries the way in
// as a new client would, and waits out no backoff after an outage.
type sender func(ctx context.Context, stamp time.Time) error

const canaryBody = "Keeper's canary, through "

func newEntries(ctx context.Context, cfg *Config, host component.Host, out *pull.Sink) (entries []*entry, err error) {
	add := func(name string, send sender, cause error) {
		if entries = append(entries, &entry{name: name, send: send}); cause != nil {
			err = errors.Join(err, fmt.Errorf("canaries::%s: %w", name, cause))
		}
	}
	if c := cfg.Canaries.Forward.Get(); c != nil {
		send, err := overForward(ctx, c, cfg.Timeout, out)
		add("fluent_forward", send, err)
	}
	if c := cfg.Canaries.GRPC.Get(); c != nil {
		send, err := overGRPC(ctx, c, host, out)
		add("otlp_grpc", send, err)
	}
	if c := cfg.Canaries.HTTP.Get(); c != nil {
		send, err := overHTTP(ctx, c, host, out)
		add("otlp_http", send, err)
	}
	return entries, err
}

func overForward(ctx context.Context, c *Forward, timeout time.Duration, out *pull.Sink) (_ sender, err error) {
	opts := send.Options{
		Endpoint: c.Endpoint, Tag: out.ID.String(), Timeout: timeout,
		SharedKey: string(c.SharedKey), User: forward.User{Name: c.Username, Password: string(c.Password)},
	}
	if c.TLS.HasValue() {
		opts.TLS, err = c.TLS.Get().LoadTLSConfig(ctx)
	}
	return func(ctx context.Context, stamp time.Time) error {
		return send.Event(ctx, event.CanaryName, stamp, canaryBody+"Forward", opts)
	}, err
}

func overGRPC(ctx context.Context, c *configgrpc.ClientConfig, host component.Host, out *pull.Sink) (sender, error) {
	// This dials nothing, and finds a missing certificate or authenticator at the start.
	trial, err := c.ToClientConn(ctx, host.GetExtensions(), out.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, stamp time.Time) error {
		conn, err := c.ToClientConn(ctx, host.GetExtensions(), out.TelemetrySettings)
		if err != nil {
			return err
		}
		defer conn.Close()
		response, err := plogotlp.NewGRPCClient(conn).Export(ctx, canaryRequest(out, stamp, "OTLP over gRPC"))
		if err != nil {
			return err
		}
		return rejection(response)
	}, trial.Close()
}

func overHTTP(ctx context.Context, c *confighttp.ClientConfig, host component.Host, out *pull.Sink) (sender, error) {
	client, err := c.ToClient(ctx, host.GetExtensions(), out.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	target, err := url.JoinPath(c.Endpoint, "v1/logs")
	return func(ctx context.Context, stamp time.Time) error {
		body, err := canaryRequest(out, stamp, "OTLP over HTTP").MarshalProto()
		if err != nil {
			return err
		}
		answer, err := call(ctx, client, http.MethodPost, target, body)
		if err != nil {
			return err
		}
		response := plogotlp.NewExportResponse()
		if err := response.UnmarshalProto(answer); err != nil {
			return errors.New("its answer is not OTLP")
		}
		return rejection(response)
	}, err
}

func canaryRequest(out *pull.Sink, stamp time.Time, way string) plogotlp.ExportRequest {
	logs, records := out.Events()
	event.Append(records, event.CanaryName, stamp, plog.SeverityNumberInfo, canaryBody+way)
	return plogotlp.NewExportRequestFromLogs(logs)
}

func rejection(response plogotlp.ExportResponse) error {
	if partial := response.PartialSuccess(); partial.RejectedLogRecords() > 0 {
		return fmt.Errorf("it rejected the record: %s", partial.ErrorMessage())
	}
	return nil
}

const maxAnswer = 16 << 20

// call gives the body of a 2xx answer.
func call(ctx context.Context, client *http.Client, method, target string, protobuf []byte) ([]byte, error) {
	return callAndRead(ctx, client, method, target, protobuf, io.ReadAll)
}

// callAndRead reads the body of a 2xx answer. Its errors leave out the URL, which may hold a secret.
func callAndRead[T any](ctx context.Context, client *http.Client, method, target string, protobuf []byte, read func(io.Reader) (T, error)) (none T, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(protobuf))
	if err != nil {
		return none, errors.New("its URL is malformed")
	}
	if request.Close = true; protobuf != nil {
		request.Header.Set("Content-Type", "application/x-protobuf")
	}
	response, err := client.Do(request)
	if err != nil {
		return none, errors.Unwrap(err) // always a url.Error
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return none, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	found, err := read(http.MaxBytesReader(nil, response.Body, maxAnswer))
	if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
		return none, fmt.Errorf("its answer has over %d MiB", maxAnswer>>20)
	}
	return found, err
}
