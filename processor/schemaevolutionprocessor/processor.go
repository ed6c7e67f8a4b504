package schemaevolutionprocessor

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/schema/registry"
	"github.com/fresnel/fresnel/internal/state"
	"github.com/fresnel/fresnel/processor/schemaevolutionprocessor/internal/metadata"
)

// evolution is the processor of one pipeline.
type evolution struct {
	set        processor.Settings
	cfg        *Config
	datasetKey *field.Ref
	standard   *contract
	contracts  map[string]*contract
	telemetry  *metadata.TelemetryBuilder
	labels     metric.MeasurementOption
	batches    sync.Pool

	registry *registry.Registry
	outbox   *outbox
	next     consumer.Logs // takes our own records; nil in a pipeline of spans
	leave    func(context.Context)
}

func newEvolution(set processor.Settings, cfg *Config, next consumer.Logs) (e *evolution, err error) {
	e = &evolution{
		set: set, cfg: cfg, next: next, datasetKey: field.NewRef(cfg.DatasetKey), contracts: map[string]*contract{},
		labels: metric.WithAttributes(attribute.String("processor", set.ID.String())),
	}
	e.batches.New = func() any { return &batch{evolution: e} }
	if e.standard, err = newContract(cfg.Contract); err != nil {
		return nil, err
	}
	for name, own := range cfg.Datasets {
		if e.contracts[name], err = newContract(cfg.Contract.under(own)); err != nil {
			return nil, err
		}
	}
	e.telemetry, err = metadata.NewTelemetryBuilder(set.TelemetrySettings)
	return e, err
}

func (e *evolution) start(ctx context.Context, host component.Host) error {
	db, err := state.Find(host, e.cfg.State)
	if err != nil {
		return err
	}
	if e.registry, err = registry.Of(ctx, db, e.set.Logger); err != nil {
		return err
	}
	// A pipeline of spans cannot carry our records, so those on one registry share an outbox, which
	// any pipeline of logs empties.
	ofSpans, err := state.Share(db, "schema_evolution", func() (*outbox, error) { return newOutbox(), nil })
	if err != nil {
		return err
	}
	if e.outbox = ofSpans; e.next != nil {
		e.outbox = newOutbox()
		e.leave = serve(e.next, e.set.Logger, e.outbox, ofSpans)
	}
	return e.telemetry.RegisterSchemaRegistryUpCallback(func(_ context.Context, o metric.Int64Observer) error {
		up := int64(1)
		if e.registry.Down() {
			up = 0
		}
		o.Observe(up, e.labels)
		return nil
	})
}

func (e *evolution) shutdown(ctx context.Context) error {
	e.telemetry.Shutdown()
	if e.leave != nil {
		e.leave(ctx)
		e.leave = nil
	}
	return nil
}

func (e *evolution) logs(ctx context.Context, logs plog.Logs) (plog.Logs, error) {
	b := e.begin("logs")
	for _, resource := range logs.ResourceLogs().All() {
		b.enter(resource.Resource())
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				if !event.IsOurs(record) {
					b.visit(record.Attributes(), record.Body())
				}
			}
		}
	}
	b.finish(ctx)
	return logs, nil
}

// noBody is never changed.
var noBody = pcommon.NewValueEmpty()

func (e *evolution) traces(ctx context.Context, traces ptrace.Traces) (ptrace.Traces, error) {
	b := e.begin("spans")
	for _, resource := range traces.ResourceSpans().All() {
		b.enter(resource.Resource())
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				b.visit(span.Attributes(), noBody)
			}
		}
	}
	b.finish(ctx)
	return traces, nil
}
