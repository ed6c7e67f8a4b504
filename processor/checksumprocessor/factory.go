package checksumprocessor

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/seal"
	"github.com/fresnel/fresnel/processor/checksumprocessor/internal/metadata"
)

// NewFactory gives the factory of the checksum processor.
func NewFactory() processor.Factory {
	return processor.NewFactory(metadata.Type, defaultConfig, processor.WithLogs(createLogs, metadata.LogsStability))
}

func defaultConfig() component.Config {
	return &Config{
		Mode: modeSeal, Algorithm: string(seal.XXH3), Cover: string(seal.CoverBody),
		Ledger: LedgerConfig{Enabled: true, Interval: 30 * time.Second},
	}
}

func createLogs(_ context.Context, set processor.Settings, config component.Config, next consumer.Logs) (processor.Logs, error) {
	cfg := config.(*Config)
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	s := stage{set: set, next: next, telemetry: telemetry, signer: ledger.NewSigner(cfg.signingKey(), cfg.keys())}
	if cfg.Mode == modeVerify {
		return newVerifying(cfg, s), nil
	}
	return newSealing(cfg, s), nil
}

// bookkeeping is the outcome of a ledger entry or a receipt, so that the others count only what was sent.
const bookkeeping = "bookkeeping"

// stage is what the modes share. They do without processorhelper, which would hide the next consumer's answer.
type stage struct {
	set       processor.Settings
	next      consumer.Logs
	telemetry *metadata.TelemetryBuilder
	signer    *ledger.Signer
}

func (stage) Capabilities() consumer.Capabilities { return consumer.Capabilities{MutatesData: true} }

func (s stage) pass(ctx context.Context, logs plog.Logs) error {
	if s.signer.HasKey() {
		ctx = ledger.WithSigner(ctx, s.signer)
	}
	return s.next.ConsumeLogs(ctx, logs)
}

func (s stage) label() attribute.KeyValue { return attribute.String("processor", s.set.ID.String()) }

func (s stage) count(ctx context.Context, outcome string, records int) {
	if records > 0 {
		s.telemetry.ChecksumRecords.Add(ctx, int64(records), metric.WithAttributes(s.label(), attribute.String("outcome", outcome)))
	}
}
